/* Point-to-point calls from several threads. */
#include "conformance/cases/mpi/site/thread/team.h"
#include <sched.h>

static void ask_level(struct worker *w)
{
    int level = -1, is_main = -1;
    DO(MPI_Query_thread, &level);
    DO(MPI_Is_thread_main, &is_main);
    expect(w, "level", "level", level, MPI_THREAD_MULTIPLE);
    expect(w, "main", "in another thread, the flag", is_main, 0);
}

MB_MPI_BODY(level)
{
    if (!mb_mpi_variant(c, "MPI_Is_thread_main", "via=MPI_Query_thread"))
        return;
    int level = -1, is_main = 0;
    run_team(c, ask_level, NULL, false);
    CALL(MPI_Query_thread, &level);
    CALL(MPI_Is_thread_main, &is_main);
    mb_case_expect_equal(c, "level", "level", level, MPI_THREAD_MULTIPLE);
    mb_case_expect_equal(c, "main", "in the main thread, the flag", is_main != 0, true);
}

/* ---- Blocking calls. Even threads send, each to the next thread of the peer. ---- */

enum { SEND, SSEND, BSEND, SENDRECV, BLOCKING_CALLS };
enum { SHARED, OWN, OWN_RANK, PATHS };
#define STREAM 48

struct blocking {
    int call, path;
    MPI_Comm comms[THREADS / 2];
};

static void send_blocking(struct worker *w)
{
    const struct blocking *b = w->shared;
    int pair = w->index / 2, tag = b->path == OWN ? 0 : pair, bytes;
    int peer = b->path == OWN_RANK ? w->rank : w->peer;
    bool sends = w->index % 2 == 0;
    MPI_Comm comm = b->comms[pair];
    char *out = buffer_of(w, LONGEST), *in = buffer_of(w, LONGEST);
    for (int i = 0; i < rounds_of(w, b->call == SEND || b->call == BSEND ? STREAM : 8); i++) {
        int number = THREADS * i + w->index;
        MPI_Status status;
        mb_buffer_fill(out, message(w, number));
        bytes = (int)message(w, number).len;
        if (b->call == SENDRECV)
            DO(MPI_Sendrecv, out, bytes, MPI_BYTE, peer, 2 * tag + sends, in, LONGEST, MPI_BYTE,
               peer, 2 * tag + !sends, comm, &status);
        else if (!sends)
            DO(MPI_Recv, in, LONGEST, MPI_BYTE, peer, 2 * tag + 1, comm, &status);
        else if (b->call == SEND)
            DO(MPI_Send, out, bytes, MPI_BYTE, peer, 2 * tag + 1, comm);
        else if (b->call == SSEND)
            DO(MPI_Ssend, out, bytes, MPI_BYTE, peer, 2 * tag + 1, comm);
        else
            DO(MPI_Bsend, out, bytes, MPI_BYTE, peer, 2 * tag + 1, comm);
        if (sends && b->call != SENDRECV)
            continue;
        expect(w, "status", "source", status.MPI_SOURCE, peer);
        expect(w, "status", "tag", status.MPI_TAG, 2 * tag + !sends);
        expect_message(w, in, &status, number ^ 1);
    }
}

MB_MPI_BODY(blocking)
{
    static const char *const calls[] = {"MPI_Send", "MPI_Ssend", "MPI_Bsend", "MPI_Sendrecv"};
    static const char *const paths[] = {"shared", "own", "own_rank"};
    for (int n = 0; n < BLOCKING_CALLS * PATHS; n++) {
        struct blocking b = {.call = n / PATHS, .path = n % PATHS};
        if (!mb_mpi_variant(c, calls[b.call], "form=blocking comm=%s", paths[b.path]))
            continue;
        int room = THREADS / 2 * scaled(c, STREAM) * (LONGEST + 64 + MPI_BSEND_OVERHEAD);
        void *space;
        for (int i = 0; i < THREADS / 2; i++) {
            b.comms[i] = mb_mpi_world();
            if (b.path == OWN)
                CALL(MPI_Comm_dup, mb_mpi_world(), &b.comms[i]);
        }
        if (b.call == BSEND)
            CALL(MPI_Buffer_attach, mb_case_scratch(c, room), room);
        run_team(c, send_blocking, &b, false);
        if (b.call == BSEND)
            CALL(MPI_Buffer_detach, &space, &room);
        for (int i = 0; i < THREADS / 2 && b.path == OWN; i++)
            CALL(MPI_Comm_free, &b.comms[i]);
    }
}

/* ---- Rank 0's threads share the messages of rank 1's. A message's tag is its number. ---- */

enum { RECV, IRECV, MPROBE, IMPROBE, SHARING_CALLS };

struct sharing {
    int call, total;
    atomic_int tickets;
    atomic_int *arrivals;
};

static void receive_any(struct worker *w, int call, char *buf, MPI_Status *status)
{
    MPI_Request request;
    MPI_Message held;
    MPI_Status probed = {0};
    if (call == RECV)
        DO(MPI_Recv, buf, LONGEST, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, w->comm, status);
    if (call == IRECV)
        DO(MPI_Irecv, buf, LONGEST, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, w->comm, &request);
    if (call == MPROBE) {
        DO(MPI_Mprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, w->comm, &held, &probed);
        sched_yield();
        DO(MPI_Mrecv, buf, LONGEST, MPI_BYTE, &held, status);
    }
    if (call == IMPROBE) {
        for (int found = 0;
             ASK(MPI_Improbe, 1, MPI_ANY_TAG, w->comm, &found, &held, &probed), !found;)
            sched_yield();
        DO(MPI_Imrecv, buf, LONGEST, MPI_BYTE, &held, &request);
    }
    if (call == IRECV || call == IMPROBE)
        await(w, &request, status);
    if (call >= MPROBE)
        expect(w, "probed", "the probe's tag", status->MPI_TAG, probed.MPI_TAG);
}

static void share_messages(struct worker *w)
{
    struct sharing *s = w->shared;
    char *buf = buffer_of(w, LONGEST);
    for (int last[THREADS] = {0}; w->rank == 0 && s->tickets++ < s->total;) {
        MPI_Status status = {0};
        receive_any(w, s->call, buf, &status);
        int number = status.MPI_TAG;
        require(w,
                expect(w, "status", "a tag that was sent:", number >= 0 && number < s->total, 1));
        expect(w, "once", "earlier copies of a message:", s->arrivals[number]++, 0);
        expect(w, "order", "one thread's messages in order:", number >= last[number % THREADS], 1);
        expect_message(w, buf, &status, number);
        last[number % THREADS] = number;
    }
    for (int number = w->index; w->rank == 1 && number < s->total; number += THREADS) {
        MPI_Request request;
        mb_buffer_fill(buf, message(w, number));
        DO(MPI_Isend, buf, (int)message(w, number).len, MPI_BYTE, 0, number, w->comm, &request);
        await(w, &request, MPI_STATUS_IGNORE);
    }
}

MB_MPI_BODY(sharing)
{
    static const char *const calls[] = {"MPI_Recv", "MPI_Irecv", "MPI_Mprobe", "MPI_Improbe"};
    for (int call = 0; call < SHARING_CALLS; call++) {
        if (!mb_mpi_variant(c, calls[call], "form=%s", call % 2 ? "nonblocking" : "blocking"))
            continue;
        struct sharing s = {.call = call, .total = scaled(c, call % 2 ? 2000 : 400)};
        s.arrivals = mb_case_scratch(c, s.total * sizeof *s.arrivals);
        run_team(c, share_messages, &s, false);
    }
}

/* ---- Threads mark, or wait for, their own partitions of one message ---- */

#define PARTITIONS (4 * THREADS)

struct partitioned {
    char *buf;
    size_t each;
    MPI_Request request;
};

static void use_partitions(struct worker *w)
{
    struct partitioned *p = w->shared;
    for (int round = 0; round < rounds_of(w, 30); round++) {
        struct mb_payload whole = {w->seed + round, PARTITIONS * p->each};
        if (w->index == round % THREADS)
            DO(MPI_Start, &p->request);
        meet(w);
        for (int i = w->index; i < PARTITIONS; i += THREADS) {
            size_t at = i * p->each;
            if (w->rank == 1) {
                mb_buffer_fill_part(p->buf + at, whole, at, p->each);
                DO(MPI_Pready, i, p->request);
                continue;
            }
            for (int flag = 0; ASK(MPI_Parrived, p->request, i, &flag), !flag;)
                sched_yield();
            expect(w, "data", "right bytes in a partition:",
                   (int64_t)mb_buffer_check_part(p->buf + at, whole, at, p->each),
                   (int64_t)p->each);
        }
        meet(w);
        if (w->index == round % THREADS)
            await(w, &p->request, MPI_STATUS_IGNORE);
        meet(w);
    }
}

MB_MPI_BODY(partitions)
{
    for (size_t each = 16; each <= 65536; each *= 64) {
        if (!mb_mpi_variant(c, "MPI_Pready", "form=partitioned size=%zu", PARTITIONS * each))
            continue;
        struct partitioned p = {.buf = mb_case_buffer(c, PARTITIONS * each), .each = each};
        if (mb_case_rank(c) == 1)
            CALL(MPI_Psend_init, p.buf, PARTITIONS, (MPI_Count)each, MPI_BYTE, 0, 0, mb_mpi_world(),
                 MPI_INFO_NULL, &p.request);
        else
            CALL(MPI_Precv_init, p.buf, PARTITIONS, (MPI_Count)each, MPI_BYTE, 1, 0, mb_mpi_world(),
                 MPI_INFO_NULL, &p.request);
        run_team(c, use_partitions, &p, false);
        CALL(MPI_Request_free, &p.request);
    }
}
