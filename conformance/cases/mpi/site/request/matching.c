/* Which receive gets which message: order among the send modes, probes, cancels, freed requests. */
#include "conformance/cases/mpi/site/request/calls.h"

enum { TAG = 3, MESSAGES = 12 };

struct stream {
    struct data data[MESSAGES];
    MPI_Request requests[MESSAGES];
};

/* Short and long messages take turns, so that a short one may overtake. */
static struct stream *make_stream(struct mb_case *c)
{
    struct stream *s = mb_case_scratch(c, sizeof *s);
    for (int i = 0; i < MESSAGES; i++) {
        size_t size = i % 2 ? mb_case_spread(c, 1, 200) : mb_case_spread(c, 1000, 300000);
        s->data[i] = data_bytes(c, size, mb_case_rank(c) == RECEIVER ? 300000 - (int)size : 0);
        s->requests[i] = MPI_REQUEST_NULL;
        if (mb_case_rank(c) == SENDER)
            data_fill(c, &s->data[i], i);
    }
    return s;
}

static void end_stream(struct mb_case *c, struct stream *s)
{
    mb_mpi_wait_all(c, MESSAGES, s->requests);
    for (int i = 0; i < MESSAGES; i++) {
        free_request(c, &s->requests[i]);
        data_expect(c, mb_case_rank(c) == SENDER ? "data.send_buffer" : "data", &s->data[i], i);
    }
}

/* The call under test sends every third message, and seeded ones that do not block the rest. */
static void send_mixed(struct mb_case *c, struct stream *s, const struct call *tested)
{
    size_t room = 0;
    for (int i = 0; i < MESSAGES; i++)
        room += buffered_size(c, &s->data[i]);
    attach_buffer(c, room);
    for (int i = 0; i < MESSAGES; i++) {
        uint64_t bits = mb_case_random(c);
        struct call other = send_call((int)(3 * (bits / 2 % READY) + NONBLOCKING + bits % 2));
        begin_send(c, i % 3 == 1 ? tested : &other, &s->data[i],
                   (struct address){RECEIVER, TAG, mb_mpi_world()}, &s->requests[i]);
    }
}

/* Persistent receives are made in one order and started in the other. */
static void post_mixed(struct mb_case *c, struct stream *s)
{
    struct address from[MESSAGES];
    for (int i = MESSAGES - 1; i >= 0; i--) {
        uint64_t bits = mb_case_random(c);
        from[i] = (struct address){bits & 1 ? MPI_ANY_SOURCE : SENDER, bits & 2 ? MPI_ANY_TAG : TAG,
                                   mb_mpi_world()};
        if (bits & 4)
            CALL(MPI_Recv_init, s->data[i].buf, s->data[i].count, MPI_BYTE, from[i].peer,
                 from[i].tag, from[i].comm, &s->requests[i]);
    }
    for (int i = 0; i < MESSAGES; i++) {
        struct call call =
            receive_call(s->requests[i] == MPI_REQUEST_NULL ? NONBLOCKING : PERSISTENT);
        begin_receive(c, &call, &s->data[i], from[i], &s->requests[i], NULL);
    }
}

MB_MPI_BODY(order)
{
    for (int i = 0; i < 2 * SEND_CALLS; i += mb_case_view(c)->quick ? 7 : 1) {
        struct call call = send_call(i / 2);
        bool unexpected = i % 2, may_block = call.form == BLOCKING && call.mode != BUFFERED;
        if ((unexpected && (may_block || call.mode == READY)) ||
            !mb_mpi_variant(c, call.name, "form=%s arrival=%s", call.form_name,
                            unexpected ? "unexpected" : "expected"))
            continue;
        struct stream *s = make_stream(c);
        bool sends = mb_case_rank(c) == SENDER;
        if (sends != unexpected)
            mb_case_barrier(c);
        if (sends)
            send_mixed(c, s, &call);
        else
            post_mixed(c, s);
        if (sends == unexpected)
            mb_case_barrier(c);
        end_stream(c, s);
        if (sends)
            detach_buffer(c);
    }
}

enum { IMMEDIATE = 1, MATCHES = 2 }; /* bits of a place in this list */
static const char *const probes[] = {"MPI_Probe", "MPI_Iprobe", "MPI_Mprobe", "MPI_Improbe"};

static bool probe_once(struct mb_case *c, int call, struct address from, MPI_Message *message,
                       MPI_Status *status)
{
    int flag = !(call & IMMEDIATE);
    switch (call) {
    case 0: CALL(MPI_Probe, from.peer, from.tag, from.comm, status); break;
    case IMMEDIATE: POLL(MPI_Iprobe, from.peer, from.tag, from.comm, &flag, status); break;
    case MATCHES: CALL(MPI_Mprobe, from.peer, from.tag, from.comm, message, status); break;
    default: POLL(MPI_Improbe, from.peer, from.tag, from.comm, &flag, message, status); break;
    }
    return flag;
}

/* Message i has the tag i % 3. Matched messages are all held, and received last to first. */
static void probe_stream(struct mb_case *c, struct stream *s, int call, int wildcard)
{
    MPI_Message messages[MESSAGES], none;
    for (int n = 0; n < MESSAGES; n++) {
        int i = wildcard & 2 ? n : n / 3 * 3 + 2 - n % 3;
        struct address from = {wildcard & 1 ? MPI_ANY_SOURCE : SENDER,
                               wildcard & 2 ? MPI_ANY_TAG : i % 3, mb_mpi_world()};
        for (int times = call & MATCHES ? 1 : 2; times > 0; times--) {
            struct mb_spin spin = {.check = probes[call], .what = "a message"};
            MPI_Status status = unset_status();
            while (!probe_once(c, call, from, &messages[i], &status))
                mb_case_spin(c, &spin);
            expect_status(c, &status, SENDER, i % 3, &s->data[i]);
        }
        if (!(call & MATCHES))
            CALL(MPI_Irecv, s->data[i].buf, s->data[i].count, MPI_BYTE, from.peer, from.tag,
                 from.comm, &s->requests[i]);
    }
    struct address any = {MPI_ANY_SOURCE, MPI_ANY_TAG, mb_mpi_world()};
    mb_case_expect(c, "hidden", !probe_once(c, call | IMMEDIATE, any, &none, MPI_STATUS_IGNORE),
                   "no message, since all are matched", "a probe found one");
    for (int i = MESSAGES - 1; i >= 0 && (call & MATCHES); i--)
        CALL(MPI_Imrecv, s->data[i].buf, s->data[i].count, MPI_BYTE, &messages[i], &s->requests[i]);
}

MB_MPI_BODY(probes)
{
    static const char *const wildcards[] = {"none", "source", "tag", "both"};
    for (int n = 0; n < 16; n += mb_case_view(c)->quick ? 5 : 1) {
        if (!mb_mpi_variant(c, probes[n / 4], "wildcard=%s", wildcards[n % 4]))
            continue;
        struct stream *s = make_stream(c);
        if (mb_case_rank(c) == RECEIVER)
            probe_stream(c, s, n / 4, n % 4);
        for (int i = 0; i < MESSAGES && mb_case_rank(c) == SENDER; i++)
            CALL(MPI_Isend, s->data[i].buf, s->data[i].count, MPI_BYTE, RECEIVER, i % 3,
                 mb_mpi_world(), &s->requests[i]);
        end_stream(c, s);
    }
}

static bool was_cancelled(struct mb_case *c, const MPI_Status *status)
{
    int flag = 0;
    CALL(MPI_Test_cancelled, status, &flag);
    return flag;
}

/* The first round cancels a receive that nothing matches, and the second one that may be matched.
 * The third has no cancel, and must see nothing of those. */
static void cancel_receive(struct mb_case *c, const struct call *call, const struct completion *how,
                           struct address from, size_t size)
{
    struct data data = data_bytes(c, size, 0);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    for (int round = 0; round < 3; round++) {
        mb_buffer_set(data.buf, MB_POISON, size);
        begin_receive(c, call, &data, from, &request, NULL);
        if (round > 0)
            mb_case_barrier(c);
        if (round == 1)
            mb_case_linger(c, mb_case_spread(c, 1, 200000));
        if (round < 2)
            CALL(MPI_Cancel, &request);
        finish(c, how, call->form, &request, &status);
        if (round != 1)
            expect_cancelled(c, &status, round == 0);
        if (round < 2 && was_cancelled(c, &status)) {
            mb_case_expect_untouched(c, data.buf, size);
            CALL(MPI_Wait, &request, &status);
            expect_empty_status(c, &status);
            if (round == 1)
                CALL(MPI_Recv, data.buf, data.count, MPI_BYTE, SENDER, TAG, from.comm, &status);
        }
        if (round > 0) {
            expect_status(c, &status, SENDER, TAG, &data);
            data_expect(c, "data", &data, round);
        }
    }
    free_request(c, &request);
}

MB_MPI_BODY(cancel)
{
    for (int i = 0; i < 8 * COMPLETING_CALLS; i += mb_case_view(c)->quick ? 9 : 1) {
        struct call call = receive_call(i & 1 ? PERSISTENT : NONBLOCKING);
        size_t size = i & 4 ? 200000 : 40;
        if (!mb_mpi_variant(c, "MPI_Cancel", "form=%s wildcard=%s size=%zu sync=%s", call.form_name,
                            i & 2 ? "source" : "none", size, completions[i / 8].name))
            continue;
        struct address from = {i & 2 ? MPI_ANY_SOURCE : SENDER, TAG, mb_mpi_world()};
        if (mb_case_rank(c) == RECEIVER)
            cancel_receive(c, &call, &completions[i / 8], from, size);
        for (int round = 1; round < 3 && mb_case_rank(c) == SENDER; round++) {
            struct data data = data_bytes(c, size, 0);
            data_fill(c, &data, round);
            mb_case_barrier(c);
            CALL(MPI_Send, data.buf, data.count, MPI_BYTE, RECEIVER, TAG, from.comm);
        }
    }
}

/* The receiver takes the message if it comes, so the wait ends whether or not the cancel works. */
MB_MPI_BODY(cancel_send)
{
    for (int i = 0; i < 2 * 3 * READY; i++) {
        struct call call = send_call(i / 2);
        size_t size = i % 2 ? 200000 : 40;
        if (call.form == BLOCKING || !mb_mpi_variant(c, "MPI_Cancel", "form=%s via=%s size=%zu",
                                                     call.form_name, call.name, size))
            continue;
        struct address peer = {!mb_case_rank(c), TAG, mb_mpi_world()};
        struct data data = data_bytes(c, size, 0);
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Status status;
        bool sends = mb_case_rank(c) == SENDER;
        if (sends) {
            data_fill(c, &data, 0);
            attach_buffer(c, buffered_size(c, &data));
            begin_send(c, &call, &data, peer, &request);
            CALL(MPI_Cancel, &request);
        }
        mb_case_barrier(c);
        if (sends)
            finish(c, &completions[0], call.form, &request, &status);
        else
            CALL(MPI_Irecv, data.buf, data.count, MPI_BYTE, SENDER, TAG, peer.comm, &request);
        bool cancelled = mb_case_greatest(c, sends && was_cancelled(c, &status));
        if (sends && cancelled) {
            data_fill(c, &data, 1);
            CALL(MPI_Send, data.buf, data.count, MPI_BYTE, RECEIVER, TAG, peer.comm);
        }
        mb_mpi_wait(c, &request, MPI_STATUS_IGNORE);
        data_expect(c, "data", &data, cancelled);
        free_request(c, &request);
        if (sends)
            detach_buffer(c);
    }
}

/* The sender frees each request and its datatype at once, so new ones may take their places. */
static void send_and_free(struct mb_case *c, const struct call *call, struct content content,
                          enum mb_layout layout)
{
    struct stream *s = mb_case_scratch(c, sizeof *s);
    struct address peer = {!mb_case_rank(c), TAG, MPI_COMM_NULL};
    struct call receive = receive_call(NONBLOCKING);
    bool sends = mb_case_rank(c) == SENDER, early = call->mode == READY;
    CALL(MPI_Comm_dup, mb_mpi_world(), &peer.comm);
    for (int i = 0; i < MESSAGES; i++) {
        s->data[i] = data_make(c, content, layout, 0);
        s->requests[i] = MPI_REQUEST_NULL;
    }
    if (sends)
        attach_buffer(c, MESSAGES * buffered_size(c, &s->data[0]));
    if (sends == early)
        mb_case_barrier(c);
    for (int i = 0; i < MESSAGES; i++) {
        if (sends) {
            data_fill(c, &s->data[i], i);
            begin_send(c, call, &s->data[i], peer, &s->requests[i]);
            free_request(c, &s->requests[i]);
        } else {
            begin_receive(c, &receive, &s->data[i], peer, &s->requests[i], NULL);
        }
        data_free_type(c, &s->data[i]);
    }
    if (sends != early)
        mb_case_barrier(c);
    end_stream(c, s);
    mb_case_barrier(c);
    CALL(MPI_Comm_free, &peer.comm);
    if (sends)
        detach_buffer(c);
}

MB_MPI_BODY(freed)
{
    for (int i = 0; i < 4 * SEND_CALLS / 2; i += mb_case_view(c)->quick ? 7 : 1) {
        struct call call = send_call(i / 4);
        struct content content = {MB_BASIC_INT, 2, i & 1 ? 9000 : 5};
        if (call.form != BLOCKING &&
            mb_mpi_variant(c, "MPI_Request_free", "form=%s via=%s type=%s size=%zu", call.form_name,
                           call.name, i & 2 ? "vector" : "MPI_INT", content_size(content)))
            send_and_free(c, &call, content, i & 2 ? MB_LAYOUT_VECTOR : NO_LAYOUT);
    }
}
