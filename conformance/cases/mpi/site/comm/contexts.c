/* Communicators in time: side by side, made beside pending messages, and freed while in use. */
#include "conformance/cases/mpi/site/comm/comm.h"

#define MOST_COMMS 64
#define LONG_MESSAGE 300000

/* Each communicator has a message with one envelope, and they are received in the other order. */
static void expect_apart(struct mb_case *c, const MPI_Comm *comms, int count)
{
    int sent[MOST_COMMS], got[MOST_COMMS], rank, size;
    MPI_Request requests[2 * MOST_COMMS];
    for (int i = 0; i < count; i++) {
        sent[i] = i;
        got[i] = UNSET;
        CALL(MPI_Comm_rank, comms[i], &rank);
        CALL(MPI_Comm_size, comms[i], &size);
        CALL(MPI_Isend, &sent[i], 1, MPI_INT, (rank + 1) % size, 0, comms[i], &requests[i]);
    }
    for (int i = count - 1; i >= 0; i--)
        CALL(MPI_Irecv, &got[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i],
             &requests[count + i]);
    mb_mpi_wait_all(c, 2 * count, requests);
    mb_mpi_expect_ints(c, "data.context", "the messages of communicators", got, sent, count);
}

static void free_all(struct mb_case *c, MPI_Comm *comms, int count)
{
    for (int i = 0; i < count; i++)
        mb_mpi_comm_free(c, &comms[i]);
}

/* Each rank has its own number of private communicators, and so its own idea of a free context. */
static void check_side_by_side(struct mb_case *c, enum maker maker, int copies)
{
    MPI_Comm comms[MOST_COMMS] = {mb_mpi_world()};
    int count = 1 + copies;
    for (int i = 0; i < 3 * mb_case_rank(c) + 1; i++)
        CALL(MPI_Comm_dup, MPI_COMM_SELF, &comms[count++]);
    for (int i = 1; i <= copies; i++)
        comm_make(c, maker, comms[i / 2], &comms[i], NULL);
    expect_apart(c, comms, count);
    mb_mpi_comm_free(c, &comms[1]);
    comm_make(c, maker, comms[copies], &comms[1], NULL);
    expect_apart(c, comms, count);
    free_all(c, comms + 1, count - 1);
}

/* The constructor's own messages must not meet the program's. */
static void check_pending(struct mb_case *c, enum maker maker, bool posted)
{
    int me = mb_case_rank(c), sent = 100 + me, got = UNSET;
    MPI_Request requests[2];
    MPI_Comm parent = mb_mpi_world(), made;
    for (int before = 1; before >= 0; before--) {
        if (posted == before)
            CALL(MPI_Irecv, &got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, parent, &requests[0]);
        else
            CALL(MPI_Isend, &sent, 1, MPI_INT, 1 - me, 0, parent, &requests[1]);
        if (before)
            comm_make(c, maker, parent, &made, NULL);
    }
    mb_mpi_wait_all(c, 2, requests);
    mb_mpi_expect_int(c, "data.pending", "the message", got, 101 - me);
    comm_finish(c, &(struct known){made, mb_mpi_members_first(2)});
}

MB_MPI_BODY(contexts)
{
    for (enum maker maker = 0; maker < MAKERS; maker++) {
        int copies = mb_case_view(c)->quick ? 3 : maker == DUP ? 40 : 6;
        if (mb_mpi_variant(c, comm_maker_name(maker), "count=%d", copies))
            check_side_by_side(c, maker, copies);
    }
    for (enum maker maker = 0; maker < MAKERS; maker++)
        for (int posted = 0; posted < 2; posted++)
            if (mb_mpi_variant(c, comm_maker_name(maker), "arrival=%s",
                               posted ? "expected" : "unexpected"))
                check_pending(c, maker, posted);
}

enum overlap { ONE_PARENT, TWO_PARENTS, LATE_RANK, BESIDE_BLOCKING, OVERLAPS };

static void check_overlap(struct mb_case *c, enum maker maker, enum overlap overlap)
{
    enum { PARENT_COUNT = 2, COPIES = 4 };
    MPI_Comm comms[PARENT_COUNT + COPIES + 1] = {mb_mpi_world()}, *copies = comms + PARENT_COUNT;
    MPI_Request requests[COPIES];
    int me = mb_case_rank(c), count = PARENT_COUNT + COPIES;
    CALL(MPI_Comm_dup, comms[0], &comms[1]);
    if (overlap == LATE_RANK && me == 0)
        mb_case_barrier(c);
    for (int i = 0; i < COPIES; i++) {
        /* Only the calls on one parent have to be in the same order on all ranks. */
        int n = overlap == TWO_PARENTS ? i ^ me % 2 : i;
        comm_make(c, maker, comms[overlap == TWO_PARENTS ? n % 2 : 0], &copies[n], &requests[n]);
    }
    if (overlap == LATE_RANK && me != 0)
        mb_case_barrier(c);
    if (overlap == BESIDE_BLOCKING) {
        int sum = 1;
        CALL(MPI_Allreduce, MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comms[0]);
        mb_mpi_expect_int(c, "data.reduction", "the sum", sum, mb_case_ranks(c));
        CALL(MPI_Comm_dup, comms[1], &comms[count++]);
    }
    for (int i = 0; i < COPIES; i++)
        mb_mpi_wait(c, &requests[(i + me) % COPIES], MPI_STATUS_IGNORE);
    expect_apart(c, comms, count);
    free_all(c, comms + 1, count - 1);
}

MB_MPI_BODY(overlapping_dups)
{
    static const char *const names[OVERLAPS] = {"one_parent", "two_parents", "0_last",
                                                "beside_blocking"};
    for (enum maker maker = IDUP; maker <= IDUP_WITH_INFO; maker++)
        for (enum overlap overlap = 0; overlap < OVERLAPS; overlap++)
            if (mb_mpi_variant(c, comm_maker_name(maker), "sync=%s", names[overlap]))
                check_overlap(c, maker, overlap);
}

enum user { MESSAGES, PERSISTENT, COLLECTIVE, USERS };

/* Another communicator is made in between, which may take the first one's memory or context. */
static void check_freed_in_use(struct mb_case *c, enum user user, int size)
{
    int me = mb_case_rank(c);
    void *in = mb_case_buffer(c, size), *out = mb_case_buffer(c, size);
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status status;
    MPI_Comm comm, other;
    mb_buffer_fill(out, mb_case_payload(c, me, size));
    CALL(MPI_Comm_split, mb_mpi_world(), 0, -me, &comm);
    if (user == MESSAGES) {
        CALL(MPI_Irecv, in, size, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, &requests[0]);
        CALL(MPI_Isend, out, size, MPI_BYTE, me, 0, comm, &requests[1]);
    } else if (user == PERSISTENT) {
        CALL(MPI_Recv_init, in, size, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, &requests[0]);
        CALL(MPI_Send_init, out, size, MPI_BYTE, me, 0, comm, &requests[1]);
    } else {
        CALL(MPI_Ibcast, me == 0 ? out : in, size, MPI_BYTE, 1, comm, &requests[0]);
    }
    mb_mpi_comm_free(c, &comm);
    CALL(MPI_Comm_dup, mb_mpi_world(), &other);
    if (user == PERSISTENT)
        CALL(MPI_Startall, 2, requests);
    expect_apart(c, &other, 1);
    mb_mpi_wait(c, &requests[0], &status);
    mb_mpi_wait(c, &requests[1], MPI_STATUS_IGNORE);
    if (user != COLLECTIVE)
        mb_mpi_expect_int(c, "source", "source", status.MPI_SOURCE, me);
    if (user != COLLECTIVE || me == 1)
        mb_case_expect_bytes(c, in, size, mb_case_payload(c, 1 - me, size));
    for (int i = 0; i < 2 && user == PERSISTENT; i++)
        CALL(MPI_Request_free, &requests[i]);
    mb_mpi_comm_free(c, &other);
}

/* More than a library has contexts, one after another. */
static void check_reuse(struct mb_case *c, MPI_Comm parent, int count)
{
    for (int i = 0; i < count; i++) {
        MPI_Comm comm;
        comm_make(c, parent == MPI_COMM_SELF ? DUP : IDUP, parent, &comm, NULL);
        if (i % 16 == 0)
            expect_apart(c, &comm, 1);
        mb_mpi_comm_free(c, &comm);
    }
}

MB_MPI_BODY(free)
{
    static const char *const users[USERS] = {"messages", "persistent", "collective"};
    const struct mb_case_view *view = mb_case_view(c);
    int count = view->quick ? 100 : view->thorough ? 70000 : 4200;
    if (mb_mpi_variant(c, "MPI_Comm_free", "comm=self count=%d", count))
        check_reuse(c, MPI_COMM_SELF, count);
    if (mb_mpi_variant(c, "MPI_Comm_free", "comm=world count=%d", count / 16))
        check_reuse(c, mb_mpi_world(), count / 16);
    for (enum parent from = PARENT_SHUFFLED; from < PARENTS; from += 2) {
        if (!mb_mpi_variant(c, "MPI_Comm_disconnect", "comm=%s", comm_parent_name(from)))
            continue;
        struct known known = comm_parent(c, from, 2);
        mb_mpi_expect_comm(c, known.comm, &known.local, &known.remote);
        CALL(MPI_Comm_disconnect, &known.comm);
        mb_case_expect(c, "freed", known.comm == MPI_COMM_NULL, "MPI_COMM_NULL", "another handle");
    }
    for (enum user user = 0; user < USERS; user++)
        for (int size = 8; size <= LONG_MESSAGE; size += LONG_MESSAGE - 8)
            if (mb_mpi_variant(c, "MPI_Comm_free", "uses=%s size=%d", users[user], size))
                check_freed_in_use(c, user, size);
}

MB_MPI_BODY(stale_message)
{
    if (!mb_mpi_variant(c, "MPI_Comm_free", "uses=unreceived"))
        return;
    MPI_Comm comm;
    int stale = UNSET;
    CALL(MPI_Comm_dup, mb_mpi_world(), &comm);
    if (mb_case_rank(c) == 0)
        CALL(MPI_Send, &stale, 1, MPI_INT, 1, 0, comm);
    else
        CALL(MPI_Probe, 0, 0, comm, MPI_STATUS_IGNORE);
    /* A library may refuse. */
    TRY(MPI_Comm_free, &comm);
    CALL(MPI_Comm_dup, mb_mpi_world(), &comm);
    expect_apart(c, &comm, 1);
    mb_mpi_comm_free(c, &comm);
}
