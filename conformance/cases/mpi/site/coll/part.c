/* The life of a part, from its variant's name to its last check. */
#include "conformance/cases/mpi/site/coll/trial.h"
#include <stdio.h>
#include <string.h>

#define APPEND(text, ...) snprintf(text + strlen(text), sizeof text - strlen(text), __VA_ARGS__)

static const char *layout_name(int layout)
{
    static const char *const names[] = {"whole", "bottom", "basic"};
    return layout < MB_LAYOUTS ? mb_layout_name(layout) : names[layout - MB_LAYOUTS];
}

bool coll_variant(struct mb_case *c, const struct trial *t, const char *more)
{
    static const char *const forms[] = {"blocking", "nonblocking", "persistent"};
    static const char *const vias[] = {"all", "send", "receive", "odd"};
    static const char *const shapes[] = {"even",   "uneven", "gaps", "negative",
                                         "single", "idle",   "far"};
    static const char *const user_ops[] = {"commuting", "ordered", "commuting_c", "ordered_c"};
    const struct mb_basic_info *type = mb_basic_info(t->type);
    char terms[200] = "";
    APPEND(terms, "form=%s", forms[t->form]);
    if (IS(t, WITH_DATA))
        APPEND(terms, " type=%s size=%zu layout=%s", type->name,
               (size_t)coll_elements(t) * type->size, layout_name(t->layout));
    if (IS(t, MOVES) && t->layout != LAYOUT_BASIC)
        APPEND(terms, " via=%s", vias[t->via]);
    if (IS(t, REDUCTIONS))
        APPEND(terms, " op=%s",
               t->op < OP_COMMUTING ? mb_reduce_name(t->op)
                                    : user_ops[t->op - OP_COMMUTING + 2 * t->large_op]);
    if (IS(t, WITH_LISTS))
        APPEND(terms, " shape=%s", shapes[t->shape]);
    if (IS(t, WITH_IN_PLACE) && !coll_is_inter(t->comm))
        APPEND(terms, " in_place=%s", t->in_place ? "yes" : "no");
    if (IS(t, ROOTED))
        APPEND(terms, " root=%d", t->root);
    APPEND(terms, " ranks=%d", coll_members(t->comm, t->ranks));
    if (t->comm != COMM_FIRST)
        APPEND(terms, " comm=%s", coll_comm_name(t->comm));
    return mb_mpi_variant(c, coll_function(t), "%s%s", terms, more) &&
           (!coll_is_inter(t->comm) || mb_mpi_needs(c, "MPI_Intercomm_create")) &&
           (!t->large_op || mb_mpi_needs(c, "MPI_Op_create_c"));
}

static void take_role(struct part *p)
{
    const struct trial *t = &p->trial;
    const struct place *me = &p->place;
    int first = coll_first_group(t->comm, t->ranks), group = t->root >= first;
    p->root = t->root - group * first;
    p->is_root = group == me->group && p->root == me->rank;
    bool faces_root = group == me->peer_group;
    if (!faces_root)
        p->root = p->is_root ? MPI_ROOT : MPI_PROC_NULL;
    p->in_place = t->in_place && (p->is_root || !IS(t, ROOTED));
    p->significant[SEND] = IS(t, FROM_ROOT) ? p->is_root : faces_root || !IS(t, TO_ROOT);
    p->significant[RECEIVE] = IS(t, TO_ROOT) ? p->is_root : faces_root || !IS(t, FROM_ROOT);
    if ((t->kind == BCAST && p->is_root) || (t->kind == EXSCAN && me->rank == 0))
        p->significant[RECEIVE] = false;
}

struct part *coll_open(struct mb_case *c, const struct trial *t)
{
    uint64_t seed = mb_case_random(c);
    struct place place = coll_place(c, t->comm, t->ranks);
    if (place.comm == MPI_COMM_NULL)
        return NULL;
    struct part *p = mb_case_scratch(c, sizeof *p);
    p->trial = *t;
    p->place = place;
    p->seed = seed >> 1;
    p->request = MPI_REQUEST_NULL;
    p->op = MPI_OP_NULL;
    take_role(p);
    if (IS(t, WITH_DATA))
        coll_lay_out(c, p);
    if (IS(t, REDUCTIONS))
        p->op = t->op < OP_COMMUTING ? mb_mpi_op(t->op) : coll_op_create(c, t->op, t->large_op);
    return p;
}

void coll_init(struct mb_case *c, struct part *p)
{
    if (p->trial.form == PERSISTENT)
        coll_call(c, p);
}

void coll_start(struct mb_case *c, struct part *p)
{
    if (p->trial.form == PERSISTENT)
        CALL(MPI_Start, &p->request);
    else
        coll_call(c, p);
}

void coll_finish(struct mb_case *c, struct part *p)
{
    /* In a larger job a library that spins would hold up the ranks that it waits for. */
    if (p->trial.form != BLOCKING && mb_case_ranks(c) == 2 && (p->seed + p->round) % 2 == 0)
        CALL(MPI_Wait, &p->request, MPI_STATUS_IGNORE);
    else if (p->trial.form != BLOCKING)
        mb_mpi_wait(c, &p->request, MPI_STATUS_IGNORE);
    bool stays = p->trial.form == PERSISTENT;
    mb_case_require(c, mb_case_expect(c, "request", (p->request != MPI_REQUEST_NULL) == stays,
                                      stays ? "the request to stay" : "MPI_REQUEST_NULL",
                                      stays ? "MPI_REQUEST_NULL" : "another handle"));
    coll_check(c, p);
}

void coll_close(struct mb_case *c, struct part *p)
{
    if (p->trial.form == PERSISTENT)
        CALL(MPI_Request_free, &p->request);
    if (p->trial.op >= OP_COMMUTING && p->op != MPI_OP_NULL)
        CALL(MPI_Op_free, &p->op);
    coll_free_types(c, p);
    /* A rank that had nothing to do must have counted the collective all the same. */
    if (p->trial.form != BLOCKING && IS(&p->trial, WITH_DATA) &&
        (p->trial.bytes == 0 || (IS(&p->trial, WITH_LISTS) && p->trial.shape >= SHAPE_GAPS))) {
        MPI_Request barrier;
        CALL(MPI_Ibarrier, p->place.comm, &barrier);
        mb_mpi_wait(c, &barrier, MPI_STATUS_IGNORE);
    }
}

void coll_run(struct mb_case *c, const struct trial *t, int rounds)
{
    struct part *p = coll_open(c, t);
    if (p == NULL)
        return;
    coll_init(c, p);
    for (int round = 0; round < rounds; round++) {
        coll_fill(p);
        coll_start(c, p);
        coll_finish(c, p);
    }
    coll_close(c, p);
}
