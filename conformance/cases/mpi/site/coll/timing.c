/* Collectives in time: many at once, started in any order, restarted, and waiting for each other.
 */
#include "conformance/cases/mpi/site/coll/sweep.h"
#include <stdio.h>

#define MOST_PARTS 96
#define LATE_NS 5000000

struct batch {
    int count;
    struct part *parts[MOST_PARTS];
};

static void add(struct mb_case *c, struct batch *batch, const struct trial *t)
{
    struct part *p = coll_open(c, t);
    if (p == NULL)
        return;
    coll_init(c, p);
    batch->parts[batch->count++] = p;
}

static void each(struct mb_case *c, struct batch *batch,
                 void (*step)(struct mb_case *, struct part *))
{
    for (int i = 0; i < batch->count; i++)
        step(c, batch->parts[i]);
}

static void fill(struct batch *batch)
{
    for (int i = 0; i < batch->count; i++)
        coll_fill(batch->parts[i]);
}

/* Into an order of this rank's own. */
static void shuffle(struct batch *batch, uint64_t seed)
{
    for (int i = batch->count - 1; i > 0; i--) {
        int other = (int)(coll_hash(seed, i) % (i + 1));
        struct part *p = batch->parts[i];
        batch->parts[i] = batch->parts[other];
        batch->parts[other] = p;
    }
}

/* Alike, so that one could be taken for another, and with others between if the batch is mixed. */
static void add_many(struct mb_case *c, struct batch *batch, struct trial t, int count, bool mixed)
{
    for (int i = 0; i < count; i++) {
        struct trial next = t;
        if (mixed && i % 2 == 1) {
            next = (struct trial){.kind = mb_case_random(c) % KINDS,
                                  .form = t.form,
                                  .ranks = t.ranks,
                                  .type = MB_BASIC_INT,
                                  .op = MB_REDUCE_SUM,
                                  .layout = LAYOUT_BASIC};
            next.bytes = mb_case_spread(c, 4, 2048);
        }
        next.root = mixed ? i / 2 % t.ranks : t.root;
        next.in_place &= !mixed || t.kind != REDUCE;
        if (mb_mpi_has(coll_function(&next)))
            add(c, batch, &next);
    }
}

/* No message of a collective may match a receive for any source and tag, nor the other way round.
 */
static void run_beside_messages(struct mb_case *c, struct batch *batch)
{
    const struct place *me = &batch->parts[0]->place;
    MPI_Request requests[2];
    MPI_Status status;
    int left = (me->rank + me->size - 1) % me->size, done = 0;
    void *in = mb_case_buffer(c, 64), *out = mb_case_buffer(c, 64);
    mb_buffer_fill(out, mb_case_payload(c, me->rank, 64));
    fill(batch);
    CALL(MPI_Irecv, in, 64, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, me->comm, &requests[0]);
    each(c, batch, coll_start);
    CALL(MPI_Isend, out, 64, MPI_BYTE, (me->rank + 1) % me->size, 0, me->comm, &requests[1]);
    shuffle(batch, batch->parts[0]->seed + me->rank);
    each(c, batch, coll_finish);
    mb_mpi_wait(c, &requests[0], &status);
    mb_mpi_wait(c, &requests[1], MPI_STATUS_IGNORE);
    mb_case_expect_equal(c, "source", "source", status.MPI_SOURCE, left);
    mb_case_expect_bytes(c, in, 64, mb_case_payload(c, left, 64));
    CALL(MPI_Iprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, me->comm, &done, MPI_STATUS_IGNORE);
    mb_case_expect(c, "stray", !done, "no other message", "one");
}

MB_MPI_BODY(outstanding)
{
    for (struct sweep s = {c, ALL_KINDS, .forms = ALL_FORMS, .no_large = true}; coll_next(&s);) {
        for (int i = 0; i < 3; i++) {
            bool blocks = s.function.form == BLOCKING;
            int count = i == 0 ? 6 : i == 1 ? (blocks ? 8 : 24) : MOST_PARTS;
            struct trial t = coll_dealt(&s, COMM_FIRST, 4 - i, i == 0 ? SIZE_LARGE : SIZE_SMALL);
            struct batch batch = {0};
            char more[32];
            snprintf(more, sizeof more, " count=%d", count);
            t.in_place &= t.kind != REDUCE;
            if (!coll_row(&s, &t, i == 1 ? " uses=mixed" : more))
                continue;
            add_many(c, &batch, t, count, i == 1);
            if (batch.count > 0)
                run_beside_messages(c, &batch);
            each(c, &batch, coll_close);
        }
    }
}

/* One rank starts collectives on two communicators before the others start theirs, the other way
 * round. A blocking collective comes between the starts and the waits. */
MB_MPI_BODY(starts_are_local)
{
    for (struct sweep s = {c, ALL_KINDS, .forms = OF(NONBLOCKING) | OF(PERSISTENT)};
         coll_next(&s);) {
        for (int i = 0; i < 4; i++) {
            struct trial t = coll_dealt(&s, COMM_FIRST, 2, i < 2 ? SIZE_SMALL : SIZE_LARGE);
            struct trial between = {ALLREDUCE,           .ranks = 2,  .type = MB_BASIC_INT,
                                    .op = MB_REDUCE_SUM, .bytes = 40, .layout = LAYOUT_BASIC};
            struct batch batch = {0};
            bool early = mb_case_rank(c) == i % 2;
            if (!coll_row(&s, &t, i % 2 == 0 ? " sync=0_first" : " sync=1_first"))
                continue;
            add(c, &batch, &t);
            t.comm = COMM_REVERSED;
            add(c, &batch, &t);
            fill(&batch);
            if (!early)
                mb_case_barrier(c);
            coll_start(c, batch.parts[early]);
            coll_start(c, batch.parts[!early]);
            if (early)
                mb_case_barrier(c);
            coll_run(c, &between, 1);
            each(c, &batch, coll_finish);
            each(c, &batch, coll_close);
        }
    }
}

static void start_all(struct mb_case *c, struct batch *batch)
{
    MPI_Request requests[MOST_PARTS];
    for (int i = 0; i < batch->count; i++)
        requests[i] = batch->parts[i]->request;
    CALL(MPI_Startall, batch->count, requests);
    for (int i = 0; i < batch->count; i++)
        batch->parts[i]->request = requests[i];
}

MB_MPI_BODY(start_order)
{
    for (struct sweep s = {c, ALL_KINDS, .forms = OF(PERSISTENT)}; coll_next(&s);) {
        for (int i = 0; i < 4; i++) {
            struct trial t =
                coll_dealt(&s, COMM_FIRST, i < 2 ? 2 : 4, i == 1 ? SIZE_LARGE : SIZE_SMALL);
            struct batch batch = {0};
            bool together = coll_deal(&s, 2);
            const char *more = i == 3 ? " uses=mixed" : together ? " sync=startall" : " sync=start";
            if (!coll_row(&s, &t, more))
                continue;
            add_many(c, &batch, t, i == 3 ? 8 : 3, i == 3);
            for (int round = 0; round < 3 && batch.count > 0; round++) {
                /* Neighbours differ in the first round, whatever the seed. */
                struct part *first = batch.parts[0];
                batch.parts[0] = batch.parts[first->place.rank % 2];
                batch.parts[first->place.rank % 2] = first;
                fill(&batch);
                if (together)
                    start_all(c, &batch);
                else
                    each(c, &batch, coll_start);
                shuffle(&batch, first->seed + 9 * round + first->place.rank);
                each(c, &batch, coll_finish);
            }
            each(c, &batch, coll_close);
        }
    }
}

/* A request that is not active is complete, and does nothing. */
static void check_inactive(struct mb_case *c, struct part *p)
{
    struct side *side = &p->sides[RECEIVE];
    int done = 0;
    if (side->buffer != NULL)
        mb_buffer_set(side->buffer, MB_POISON, side->len);
    mb_case_barrier(c);
    CALL(MPI_Test, &p->request, &done, MPI_STATUS_IGNORE);
    mb_case_expect(c, "inactive", done && p->request != MPI_REQUEST_NULL,
                   "an inactive request to be complete, and to stay", "flag %d", done);
    if (side->buffer != NULL)
        mb_case_expect_untouched(c, side->buffer, side->len);
}

MB_MPI_BODY(restarts)
{
    static const int starts[] = {5, 0, 3, 260};
    for (struct sweep s = {c, ALL_KINDS, .forms = OF(PERSISTENT)}; coll_next(&s);) {
        for (size_t i = 0; i < COUNT(starts) - s.function.large; i++) {
            struct trial t = coll_dealt(&s, COMM_FIRST, 2, i == 2 ? SIZE_LARGE : SIZE_SMALL);
            char more[32];
            snprintf(more, sizeof more, " count=%d", starts[i]);
            t.shape %= SHAPE_GAPS;
            if (!coll_row(&s, &t, more))
                continue;
            struct part *p = coll_open(c, &t);
            coll_init(c, p);
            check_inactive(c, p);
            for (int round = 0; round < starts[i]; round++) {
                coll_fill(p);
                coll_start(c, p);
                coll_finish(c, p);
            }
            check_inactive(c, p);
            coll_close(c, p);
            mb_case_expect(c, "freed", p->request == MPI_REQUEST_NULL, "MPI_REQUEST_NULL",
                           "another handle");
        }
    }
}

/* Free what the collective uses, and make others, which may take the same memory. */
static void replace_handles(struct mb_case *c, struct part *p, MPI_Datatype *type, MPI_Op *op)
{
    if (IS(&p->trial, REDUCTIONS))
        CALL(MPI_Op_free, &p->op);
    coll_free_types(c, p);
    CALL(MPI_Type_vector, 3, 1, 5, MPI_CHAR, type);
    CALL(MPI_Type_commit, type);
    *op = coll_op_create(c, p->trial.op == OP_ORDERED ? OP_COMMUTING : OP_ORDERED, false);
}

static void run_with_freed_handles(struct mb_case *c, const struct trial *t, bool early)
{
    MPI_Datatype type;
    MPI_Op op;
    struct part *p = coll_open(c, t);
    coll_init(c, p);
    coll_fill(p);
    if (!early)
        mb_case_barrier(c);
    if (t->form == NONBLOCKING)
        coll_start(c, p);
    replace_handles(c, p, &type, &op);
    if (t->form == PERSISTENT)
        coll_start(c, p);
    if (early)
        mb_case_barrier(c);
    coll_finish(c, p);
    if (t->form == PERSISTENT) {
        coll_fill(p);
        coll_start(c, p);
        coll_finish(c, p);
    }
    coll_close(c, p);
    CALL(MPI_Type_free, &type);
    CALL(MPI_Op_free, &op);
}

MB_MPI_BODY(freed_handles)
{
    for (struct sweep s = {c, WITH_DATA, .forms = OF(NONBLOCKING) | OF(PERSISTENT)};
         coll_next(&s);) {
        for (int i = 0; i < 4; i++) {
            struct trial t = coll_dealt(&s, COMM_FIRST, 2, i < 2 ? SIZE_SMALL : SIZE_LARGE);
            t.shape %= SHAPE_GAPS;
            if (IS(&t, REDUCTIONS))
                coll_use_user_op(&s, &t, OP_COMMUTING + coll_deal(&s, 2));
            else
                t.layout = MB_LAYOUT_VECTOR;
            if (coll_row(&s, &t, i % 2 == 0 ? " sync=0_first" : " sync=1_first"))
                run_with_freed_handles(c, &t, mb_case_rank(c) == i % 2);
        }
    }
}

/* Each rank that must wait for the late one tells it when it has left. So a slow rank can hide a
 * fault, but nothing can feign one. */
static void run_barrier(struct mb_case *c, struct part *p)
{
    const struct place *me = &p->place;
    int tellers = me->peers - !coll_is_inter(p->trial.comm), left = 0;
    MPI_Request request;
    if (p->is_root) {
        for (int i = 0; i < 4 && !left; i++) {
            mb_case_linger(c, LATE_NS / 4);
            CALL(MPI_Iprobe, MPI_ANY_SOURCE, 0, me->comm, &left, MPI_STATUS_IGNORE);
        }
        mb_case_expect(c, "left_early", !left, "every rank to wait for the last",
                       "one that had left");
    }
    coll_start(c, p);
    coll_finish(c, p);
    for (int i = 0; p->is_root && i < tellers; i++) {
        CALL(MPI_Irecv, NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, me->comm, &request);
        mb_mpi_wait(c, &request, MPI_STATUS_IGNORE);
    }
    if (!p->is_root && p->root != MPI_PROC_NULL) {
        CALL(MPI_Isend, NULL, 0, MPI_BYTE, p->root, 0, me->comm, &request);
        mb_mpi_wait(c, &request, MPI_STATUS_IGNORE);
    }
}

/* The trial's root is the rank that comes late. */
static void try_late_ranks(struct sweep *s, enum comm comm, int ranks)
{
    for (int late = 0; late < ranks; late++) {
        struct trial t = coll_dealt(s, comm, ranks, SIZE_ZERO);
        char more[32];
        snprintf(more, sizeof more, " sync=%d_last", late);
        t.root = late;
        if (!coll_row(s, &t, more))
            continue;
        struct part *p = coll_open(s->c, &t);
        if (p != NULL)
            coll_init(s->c, p);
        for (int round = 0; round <= (t.form == PERSISTENT); round++) {
            mb_case_barrier(s->c);
            if (p != NULL)
                run_barrier(s->c, p);
        }
        if (p != NULL)
            coll_close(s->c, p);
    }
}

MB_MPI_BODY(barrier)
{
    for (struct sweep s = {c, OF(BARRIER), .forms = ALL_FORMS}; coll_next(&s);) {
        for (int ranks = 2; ranks <= 9; ranks++)
            try_late_ranks(&s, COMM_FIRST, ranks);
        try_late_ranks(&s, COMM_INTER_HALVES, 5);
    }
}
