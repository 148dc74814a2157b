/* The buffers of buffered sends: for the process, for a communicator and for a session. */
#include "conformance/cases/mpi/site/request/calls.h"
#include <stdio.h>

#ifndef MPI_SESSION_NULL
#define MPI_Session int
#endif

enum { MESSAGES = 5, ROUNDS = 3 };
enum scope { PROCESS, COMMUNICATOR, SESSION };
enum { ATTACH, DETACH, FLUSH, IFLUSH };

static const char *const names[][4] = {
    {"MPI_Buffer_attach", "MPI_Buffer_detach", "MPI_Buffer_flush", "MPI_Buffer_iflush"},
    {"MPI_Comm_attach_buffer", "MPI_Comm_detach_buffer", "MPI_Comm_flush_buffer",
     "MPI_Comm_iflush_buffer"},
    {"MPI_Session_attach_buffer", "MPI_Session_detach_buffer", "MPI_Session_flush_buffer",
     "MPI_Session_iflush_buffer"},
};

struct buffer {
    enum scope scope;
    bool large, automatic;
    MPI_Session session;
    MPI_Comm comm;
    void *space;
    MPI_Count size;
};

static void attach(struct mb_case *c, const struct buffer *b)
{
    if (b->scope == PROCESS)
        EITHER(b->large, MPI_Buffer_attach, b->space, b->size);
    else if (b->scope == COMMUNICATOR)
        EITHER(b->large, MPI_Comm_attach_buffer, b->comm, b->space, b->size);
    else
        EITHER(b->large, MPI_Session_attach_buffer, b->session, b->space, b->size);
}

static void detach(struct mb_case *c, const struct buffer *b)
{
    void *space = NULL;
    int narrow = -1;
    MPI_Count wide = -1;
    void *size = b->large ? (void *)&wide : &narrow;
    if (b->scope == PROCESS)
        EITHER(b->large, MPI_Buffer_detach, &space, size);
    else if (b->scope == COMMUNICATOR)
        EITHER(b->large, MPI_Comm_detach_buffer, b->comm, &space, size);
    else
        EITHER(b->large, MPI_Session_detach_buffer, b->session, &space, size);
    mb_case_expect(c, "address", space == b->space, "the address that was attached", "another");
    if (b->automatic)
        return;
    mb_case_expect_equal(c, "size", "size", b->large ? wide : narrow, b->size);
    mb_buffer_set(b->space, 0, b->size);
}

static void flush(struct mb_case *c, const struct buffer *b, bool waits)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (b->scope == PROCESS)
        waits ? CALL(MPI_Buffer_flush) : CALL(MPI_Buffer_iflush, &request);
    else if (b->scope == COMMUNICATOR)
        waits ? CALL(MPI_Comm_flush_buffer, b->comm)
              : CALL(MPI_Comm_iflush_buffer, b->comm, &request);
    else
        waits ? CALL(MPI_Session_flush_buffer, b->session)
              : CALL(MPI_Session_iflush_buffer, b->session, &request);
    mb_mpi_wait(c, &request, MPI_STATUS_IGNORE);
}

/* Each round fills the buffer before any receive begins, so it fits only if the last has left. */
static void send_rounds(struct mb_case *c, struct buffer *b, int emptied_by, struct data *data)
{
    b->size = (MPI_Count)(MESSAGES * buffered_size(c, data));
    size_t skew = mb_case_random(c) % 8;
    b->space = (char *)mb_case_buffer(c, skew + b->size) + skew;
#ifdef MPI_BUFFER_AUTOMATIC
    if (b->automatic) {
        b->space = MPI_BUFFER_AUTOMATIC;
        b->size = 0;
    }
#endif
    for (int round = 0; round < ROUNDS; round++) {
        if (round == 0 || emptied_by == DETACH)
            attach(c, b);
        for (int i = 0; i < MESSAGES; i++) {
            struct call call = send_call(3 * BUFFERED + i % 3);
            MPI_Request request = MPI_REQUEST_NULL;
            data_fill(c, data, round * MESSAGES + i);
            begin_send(c, &call, data, (struct address){RECEIVER, i, b->comm}, &request);
            mb_mpi_wait(c, &request, MPI_STATUS_IGNORE);
            free_request(c, &request);
        }
        mb_case_barrier(c);
        if (emptied_by != DETACH)
            flush(c, b, emptied_by == FLUSH);
        if (round == ROUNDS - 1 || emptied_by == DETACH)
            detach(c, b);
    }
}

static void receive_rounds(struct mb_case *c, const struct buffer *b, struct data *data)
{
    for (int round = 0; round < ROUNDS; round++) {
        mb_case_barrier(c);
        mb_case_linger(c, 200000);
        for (int i = MESSAGES - 1; i >= 0; i--) {
            CALL(MPI_Recv, data->buf, data->count, data->type, SENDER, i, b->comm,
                 MPI_STATUS_IGNORE);
            data_expect(c, "data", data, round * MESSAGES + i);
        }
    }
}

static void use_buffer(struct mb_case *c, struct buffer *b, int emptied_by, size_t size)
{
    struct data data = data_bytes(c, size, 0);
    b->comm = mb_mpi_world();
    if (b->scope == SESSION) {
        MPI_Group group;
        CALL(MPI_Session_init, MPI_INFO_NULL, MPI_ERRORS_RETURN, &b->session);
        CALL(MPI_Group_from_session_pset, b->session, "mpi://WORLD", &group);
        CALL(MPI_Comm_create_from_group, group, "matchbench.buffers", MPI_INFO_NULL,
             MPI_ERRORS_RETURN, &b->comm);
        CALL(MPI_Group_free, &group);
    }
    int rank = -1;
    CALL(MPI_Comm_rank, b->comm, &rank);
    if (rank == SENDER)
        send_rounds(c, b, emptied_by, &data);
    else
        receive_rounds(c, b, &data);
    if (b->scope == SESSION) {
        CALL(MPI_Comm_disconnect, &b->comm);
        CALL(MPI_Session_finalize, &b->session);
    }
}

MB_MPI_BODY(buffers)
{
    static const size_t sizes[] = {1, 1001, 100003};
    for (int n = 0; n < 3 * 3 * 2 * 4; n++) {
        int emptied_by = DETACH + n / 8 % 3;
        struct buffer b = {.scope = n / 24, .large = n & 4, .automatic = n % 4 == 3};
        size_t size = sizes[b.automatic ? 2 : n % 4];
        char call[40];
        snprintf(call, sizeof call, "%s%s", names[b.scope][ATTACH], b.large ? "_c" : "");
        /* Automatic buffering came with the calls that flush. */
        if ((mb_case_view(c)->quick && n % 4 != 2) ||
            !mb_mpi_variant(c, call, "sync=%s shape=%s size=%zu", names[b.scope][emptied_by],
                            b.automatic ? "automatic" : "exact", size) ||
            !mb_mpi_needs(c, names[b.scope][emptied_by]) ||
            (b.automatic && !mb_mpi_needs(c, names[b.scope][FLUSH])))
            continue;
        use_buffer(c, &b, emptied_by, size);
    }
}
