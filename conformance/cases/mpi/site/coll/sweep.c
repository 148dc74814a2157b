/* Dealing trials. */
#include "conformance/cases/mpi/site/coll/sweep.h"

#define FUNCTIONS (KINDS * FORMS * 2)
#define THOROUGH_PASSES 4
#define QUICK_SHARE 7
#define MOST_BYTES (3 << 20) /* in all blocks of a buffer */

bool coll_next(struct sweep *s)
{
    unsigned passes = mb_case_view(s->c)->thorough && !s->one_pass ? THOROUGH_PASSES : 1;
    if (s->next == 0)
        s->seed = mb_case_random(s->c);
    while (s->next < passes * FUNCTIONS) {
        unsigned n = s->next++ % FUNCTIONS;
        struct trial t = {.kind = n / 2 / FORMS, .form = n / 2 % FORMS, .large = n % 2};
        if (!IS(&t, s->kinds) || !(OF(t.form) & s->forms) ||
            (t.large && (s->no_large || t.kind == BARRIER)))
            continue;
        s->function = t;
        s->row = s->axis = 0;
        return true;
    }
    return false;
}

int coll_deal(struct sweep *s, int n)
{
    uint64_t salt = coll_hash(s->next > FUNCTIONS ? s->seed : 0, s->next);
    return (int)((s->row + coll_hash(salt + s->axis++, s->row / n) % n) % n);
}

static size_t draw_size(struct sweep *s, enum size size, size_t element)
{
    static const size_t lows[SIZES] = {0, 0, 32, 512, 4096, 32768, 524288};
    static const size_t spans[SIZES] = {1, 1, 200, 1500, 8000, 65536, 131072};
    uint64_t drawn = coll_hash(s->seed + s->next, s->row);
    bool power_of_two = coll_deal(s, 4) == 0;
    if (size == SIZE_FEW)
        return element * (1 + coll_deal(s, 3));
    return lows[size] + (power_of_two ? 0 : drawn % spans[size]);
}

struct trial coll_dealt(struct sweep *s, enum comm comm, int ranks, enum size size)
{
    /* Every pair has its turn in the case of operators. These only have to show a wrong schedule.
     */
    static const struct {
        enum mb_reduce_op op;
        enum mb_basic type;
    } pairs[] = {
        {MB_REDUCE_SUM, MB_BASIC_INT},           {MB_REDUCE_SUM, MB_BASIC_DOUBLE},
        {MB_REDUCE_BXOR, MB_BASIC_BYTE},         {MB_REDUCE_MAX, MB_BASIC_LONG},
        {MB_REDUCE_SUM, MB_BASIC_FLOAT},         {MB_REDUCE_PROD, MB_BASIC_C_DOUBLE_COMPLEX},
        {MB_REDUCE_MINLOC, MB_BASIC_DOUBLE_INT},
    };
    static const enum mb_basic moved[] = {MB_BASIC_INT, MB_BASIC_BYTE, MB_BASIC_DOUBLE,
                                          MB_BASIC_SHORT, MB_BASIC_LONG};
    struct trial t = s->function;
    int members = coll_members(comm, ranks), pair = coll_deal(s, COUNT(pairs));
    t.comm = comm;
    t.ranks = ranks;
    t.root = coll_deal(s, members);
    t.in_place = coll_deal(s, 2);
    t.shape = coll_deal(s, SHAPE_FAR);
    t.layout = LAYOUT_BASIC;
    t.op = IS(&t, REDUCTIONS) ? pairs[pair].op : 0;
    t.type = IS(&t, REDUCTIONS) ? pairs[pair].type : moved[coll_deal(s, COUNT(moved))];
    t.bytes = draw_size(s, size, mb_basic_info(t.type)->size);
    if (!IS(&t, OF(BCAST) | OF(REDUCE) | OF(ALLREDUCE) | SCANS) &&
        t.bytes > (size_t)MOST_BYTES / members)
        t.bytes = MOST_BYTES / members;
    return t;
}

void coll_use_user_op(struct sweep *s, struct trial *t, int op)
{
    t->op = op;
    t->type = MB_BASIC_UINT64_T;
    t->large_op = coll_deal(s, 3) == 0 && mb_mpi_has("MPI_Op_create_c");
}

bool coll_starts_at_origin(int layout)
{
    return layout == MB_LAYOUT_CONTIGUOUS || layout == MB_LAYOUT_VECTOR ||
           layout == MB_LAYOUT_BLOCKS || layout == MB_LAYOUT_SWAPPED || layout >= MB_LAYOUTS;
}

void coll_use_layout(struct sweep *s, struct trial *t, int layout)
{
    while (IS(t, REDUCTIONS) && !coll_starts_at_origin(layout))
        layout++;
    t->layout = layout;
    t->via = IS(t, REDUCTIONS) ? VIA_ALL : coll_deal(s, VIAS);
    if (IS(t, REDUCTIONS) && t->op < OP_COMMUTING)
        coll_use_user_op(s, t, OP_COMMUTING + coll_deal(s, 2));
}

bool coll_row(struct sweep *s, struct trial *t, const char *more)
{
    unsigned row = s->row++;
    s->axis = 0;
    t->in_place &= IS(t, WITH_IN_PLACE) && !coll_is_inter(t->comm);
    /* Several libraries hang on these, which should cost a run the timeouts of only one case. */
    if (IS(t, OF(ALLTOALLV) | OF(ALLTOALLW)) && t->in_place && t->form != BLOCKING &&
        !s->all_shapes && t->shape != SHAPE_FAR)
        t->shape = t->kind == ALLTOALLW ? SHAPE_EVEN : t->shape % SHAPE_GAPS;
    /* On one rank some libraries ignore the displacement, which must not take them off the buffer.
     */
    if (coll_members(t->comm, t->ranks) == 1 && t->shape == SHAPE_NEGATIVE)
        t->shape = SHAPE_GAPS;
    if (mb_case_view(s->c)->quick && row != 0 && (row + s->next) % QUICK_SHARE != 0)
        return false;
    /* One variant is enough to say that a function is missing. */
    return (row == 0 || mb_mpi_has(coll_function(t))) && coll_variant(s->c, t, more);
}

void coll_try(struct sweep *s, struct trial t)
{
    if (coll_row(s, &t, ""))
        coll_run(s->c, &t, t.form == PERSISTENT ? 2 : 1);
}
