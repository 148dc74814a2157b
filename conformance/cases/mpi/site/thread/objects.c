/* Collectives, and making communicators, datatypes and attributes, from several threads. */
#include "conformance/cases/mpi/site/thread/team.h"
#include <sched.h>

#define MOST 20000

/* What a rank gives at a place, in one round of one thread. */
static int given(const struct worker *w, int rank, int round, int at)
{
    return (int)(w->seed % 1000) + 1000003 * rank + 10007 * w->index + 101 * round + at;
}

enum { ALLREDUCE, BCAST, REDUCE, SCAN, ALLGATHER, ALLTOALL, COLLECTIVES };

static int due(const struct worker *w, int call, int round, int count, int at)
{
    switch (call) {
    case BCAST: return given(w, round % 2, round, at);
    case SCAN: return given(w, 0, round, at) + w->rank * given(w, 1, round, at);
    case ALLGATHER: return given(w, at / count, round, at % count);
    case ALLTOALL: return given(w, at / count, round, w->rank * count + at % count);
    default: return given(w, 0, round, at) + given(w, 1, round, at);
    }
}

#define COLLECTIVE(blocking, nonblocking, ...)                                                     \
    (waits ? DO(blocking, __VA_ARGS__, w->comm) : DO(nonblocking, __VA_ARGS__, w->comm, &request))

static void run_collectives(struct worker *w)
{
    int call = *(int *)w->shared / 2, waits = *(int *)w->shared % 2 == 0;
    int *out = buffer_of(w, 2 * MOST * sizeof(int)), *in = buffer_of(w, 2 * MOST * sizeof(int));
    int values[2 * MOST];
    for (int round = 0; round < rounds_of(w, waits ? 6 : 24); round++) {
        int n = (round + w->index) % 4 == 0 ? MOST : 1 + round % 50, root = round % 2, wrong = 0;
        MPI_Request request = MPI_REQUEST_NULL;
        for (int i = 0; i < 2 * n; i++)
            values[i] = given(w, w->rank, round, i);
        mb_buffer_write(out, values, 2 * n * sizeof(int));
        mb_buffer_write(in, values, 2 * n * sizeof(int));
        switch (call) {
        case ALLREDUCE:
            COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, out, in, n, MPI_INT, MPI_SUM);
            break;
        case BCAST: COLLECTIVE(MPI_Bcast, MPI_Ibcast, in, n, MPI_INT, root); break;
        case REDUCE: COLLECTIVE(MPI_Reduce, MPI_Ireduce, out, in, n, MPI_INT, MPI_SUM, root); break;
        case SCAN: COLLECTIVE(MPI_Scan, MPI_Iscan, out, in, n, MPI_INT, MPI_SUM); break;
        case ALLGATHER:
            COLLECTIVE(MPI_Allgather, MPI_Iallgather, out, n, MPI_INT, in, n, MPI_INT);
            break;
        default: COLLECTIVE(MPI_Alltoall, MPI_Ialltoall, out, n, MPI_INT, in, n, MPI_INT); break;
        }
        await(w, &request, MPI_STATUS_IGNORE);
        mb_buffer_read(in, values, 2 * n * sizeof(int));
        for (int i = 0; i < (call >= ALLGATHER ? 2 * n : n); i++)
            wrong += values[i] != due(w, call, round, n, i);
        if (call != REDUCE || w->rank == root)
            expect(w, "data", "wrong elements:", wrong, 0);
    }
}

MB_MPI_BODY(collectives)
{
    static const char *const calls[] = {"MPI_Allreduce",  "MPI_Iallreduce", "MPI_Bcast",
                                        "MPI_Ibcast",     "MPI_Reduce",     "MPI_Ireduce",
                                        "MPI_Scan",       "MPI_Iscan",      "MPI_Allgather",
                                        "MPI_Iallgather", "MPI_Alltoall",   "MPI_Ialltoall"};
    for (int n = 0; n < 2 * COLLECTIVES; n++)
        if (mb_mpi_variant(c, calls[n], "form=%s", n % 2 ? "nonblocking" : "blocking"))
            run_team(c, run_collectives, &n, true);
}

enum { DUP, IDUP, SPLIT, CREATE, CREATE_GROUP, CONSTRUCTORS };

static MPI_Comm construct(struct worker *w, int call)
{
    MPI_Comm made = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Group group;
    DO(MPI_Comm_group, w->comm, &group);
    switch (call) {
    case DUP: DO(MPI_Comm_dup, w->comm, &made); break;
    case IDUP: DO(MPI_Comm_idup, w->comm, &made, &request); break;
    case SPLIT: DO(MPI_Comm_split, w->comm, w->index, 0, &made); break;
    case CREATE: DO(MPI_Comm_create, w->comm, group, &made); break;
    default: DO(MPI_Comm_create_group, w->comm, group, w->index, &made); break;
    }
    await(w, &request, MPI_STATUS_IGNORE);
    DO(MPI_Group_free, &group);
    return made;
}

/* The threads send in one order and receive in the other, so two new communicators that share a
 * context swap their messages. */
static void make_communicators(struct worker *w)
{
    for (int round = 0; round < rounds_of(w, 3); round++) {
        MPI_Comm made = construct(w, *(int *)w->shared);
        MPI_Request requests[2];
        int out = given(w, w->rank, round, 0), in = -1;
        for (int turn = 0; turn < THREADS; turn++) {
            if (turn == w->index)
                DO(MPI_Isend, &out, 1, MPI_INT, w->peer, 0, made, &requests[0]);
            if (turn == THREADS - 1 - w->index)
                DO(MPI_Irecv, &in, 1, MPI_INT, w->peer, 0, made, &requests[1]);
            meet(w);
        }
        await(w, &requests[0], MPI_STATUS_IGNORE);
        await(w, &requests[1], MPI_STATUS_IGNORE);
        expect(w, "data.context", "the value", in, given(w, w->peer, round, 0));
        DO(MPI_Comm_free, &made);
    }
}

MB_MPI_BODY(communicators)
{
    static const char *const calls[] = {"MPI_Comm_dup", "MPI_Comm_idup", "MPI_Comm_split",
                                        "MPI_Comm_create", "MPI_Comm_create_group"};
    /* Tags tell concurrent calls of MPI_Comm_create_group on one communicator apart. */
    for (int call = 0; call < CONSTRUCTORS; call++)
        if (mb_mpi_variant(c, calls[call], "comm=%s", call == CREATE_GROUP ? "shared" : "own"))
            run_team(c, make_communicators, &call, call != CREATE_GROUP);
}

/* Every thread builds on one type, which is two ints with a gap between, and packs with both. */
static void make_datatypes(struct worker *w)
{
    MPI_Datatype pair = *(MPI_Datatype *)w->shared, made[8];
    int from[512], packed[128];
    for (int i = 0; i < (int)COUNT(from); i++)
        from[i] = i;
    for (int round = 0; round < rounds_of(w, 400); round++) {
        int stride = 2 + w->index;
        for (int i = 0; i < (int)COUNT(made); i++) {
            DO(MPI_Type_vector, 1 + i, 1, stride, pair, &made[i]);
            DO(MPI_Type_commit, &made[i]);
        }
        for (int i = 0; i < (int)COUNT(made); i++) {
            int size = -1, wrong = 0, bytes = 0, at = 0, to[2 * COUNT(made)];
            DO(MPI_Type_size, made[i], &size);
            require(w, expect(w, "size", "size", size, (1 + i) * 2 * (int)sizeof(int)));
            DO(MPI_Pack, from, 1, made[i], packed, (int)sizeof packed, &bytes, w->comm);
            DO(MPI_Unpack, packed, bytes, &at, to, 2 * (1 + i), MPI_INT, w->comm);
            for (int k = 0; k < 2 * (1 + i); k++)
                wrong += to[k] != k / 2 * 3 * stride + k % 2 * 2;
            expect(w, "data", "wrong elements:", wrong, 0);
            DO(MPI_Type_free, &made[i]);
        }
    }
}

MB_MPI_BODY(datatypes)
{
    MPI_Datatype pair;
    if (!mb_mpi_variant(c, "MPI_Type_vector", "via=MPI_Pack"))
        return;
    CALL(MPI_Type_vector, 2, 1, 2, MPI_INT, &pair);
    /* The ranks take turns, so that the threads of each run at once where there are few cores. */
    for (int rank = 0; rank < 2; rank++) {
        if (mb_case_rank(c) == rank)
            run_team(c, make_datatypes, &pair, false);
        mb_case_barrier_still(c);
    }
    CALL(MPI_Type_free, &pair);
}

static int count_deletion(MPI_Comm comm, int key, void *value, void *deletions)
{
    (void)comm, (void)key, (void)value;
    ++*(atomic_int *)deletions;
    return MPI_SUCCESS;
}

static void cache_attributes(struct worker *w)
{
    for (int round = 0; round < rounds_of(w, 600); round++) {
        int keys[6], found;
        atomic_int deletions = 0;
        void *value;
        for (size_t i = 0; i < COUNT(keys); i++) {
            DO(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, count_deletion, &keys[i], &deletions);
            DO(MPI_Comm_set_attr, w->comm, keys[i], &keys[i]);
        }
        if (round % 16 == 0)
            sched_yield();
        for (size_t i = 0; i < COUNT(keys); i++) {
            DO(MPI_Comm_get_attr, w->comm, keys[i], &value, &found);
            require(w, expect(w, "attribute", "the thread's own value:", found && value == &keys[i],
                              1));
            DO(MPI_Comm_delete_attr, w->comm, keys[i]);
            DO(MPI_Comm_get_attr, w->comm, keys[i], &value, &found);
            expect(w, "attribute", "after its deletion, the flag", found, 0);
            DO(MPI_Comm_free_keyval, &keys[i]);
        }
        expect(w, "deletions", "calls of the delete function:", deletions, COUNT(keys));
    }
}

MB_MPI_BODY(attributes)
{
    if (!mb_mpi_variant(c, "MPI_Comm_set_attr", "comm=shared"))
        return;
    if (mb_case_rank(c) == 0)
        run_team(c, cache_attributes, NULL, false);
    mb_case_barrier_still(c);
}
