/* Streams: bytes in order, however the two sides cut them. */
#include "conformance/cases/ucx/message.h"
#include "impl/util/random.h"

MB_UCP_BODY(stream, send_flags)
{
    mb_ucp_vary_flags(p, MB_UCP_STREAM_SEND);
}

MB_UCP_BODY(stream, receive_flags)
{
    mb_ucp_vary_flags(p, MB_UCP_STREAM_RECV);
}

#define PIECES 40

enum way { ANY_AMOUNT, WAIT_ALL, QUEUED, LIBRARY_BUFFER, MIXED, WAYS };

struct flow {
    struct mb_ucp_pair *p;
    enum mb_ucp_type type; /* of the receives */
    size_t longest;        /* piece */
    struct mb_payload payload;
    size_t done;
    uint64_t random;
};

static size_t next_length(struct flow *f, size_t from, size_t unit)
{
    return mb_min(mb_round_up(mb_spread(&f->random, 1, f->longest), unit), f->payload.len - from);
}

/* Pieces of every type, all in flight at once. They end anywhere, also inside a receiver's word. */
static void send_all(struct flow *f)
{
    struct mb_ucp_pair *p = f->p;
    unsigned char *bytes = mb_case_scratch(p->c, f->payload.len);
    struct mb_ucp_op *ops[PIECES];
    size_t count = 0;
    mb_buffer_fill(bytes, f->payload);
    for (; f->done < f->payload.len; count++) {
        size_t len = count == PIECES - 1 ? f->payload.len - f->done : next_length(f, f->done, 1);
        enum mb_ucp_type type = mb_random_below(&f->random, MB_UCP_USUAL_TYPES);
        struct mb_ucp_data *data =
            mb_ucp_data_new(p, mb_ucp_type_fits(type, len) ? type : MB_UCP_BYTES, len);
        mb_ucp_data_write(data, bytes + f->done, len);
        ops[count] = mb_ucp_start(p, (struct mb_ucp_args){MB_UCP_STREAM_SEND, .data = data});
        f->done += len;
    }
    for (size_t i = 0; i < count; i++)
        mb_ucp_finish(ops[i]);
}

/* The two sides cannot keep in step after a wrong length or byte. */
static void expect_next(struct flow *f, const void *bytes, size_t len)
{
    struct mb_case *c = f->p->c;
    size_t at = mb_buffer_check_part(bytes, f->payload, f->done, len);
    mb_case_require(c, mb_case_expect(c, "data", at == len, "the stream's bytes in order",
                                      "a wrong value at byte %zu", f->done + at));
    f->done += len;
}

static struct mb_ucp_op *post(struct flow *f, size_t from, bool waits_for_all)
{
    size_t room = next_length(f, from, f->type == MB_UCP_WORDS ? 8 : 1);
    return mb_ucp_start(
        f->p, (struct mb_ucp_args){.call = MB_UCP_STREAM_RECV,
                                   .flags = MB_UCP_CALLBACK,
                                   .own_flags = waits_for_all ? UCP_STREAM_RECV_FLAG_WAITALL : 0,
                                   .data = mb_ucp_data_new(f->p, f->type, room)});
}

static void take(struct flow *f, struct mb_ucp_op *op)
{
    struct mb_case *c = f->p->c;
    struct mb_ucp_data *data = op->args.data;
    mb_ucp_await_success(op);
    size_t len = mb_ucp_length(op);
    bool lawful = op->args.own_flags != 0 ? len == data->len
                                          : len <= data->len && mb_ucp_type_fits(f->type, len);
    mb_case_require(c, mb_case_expect(c, "length", lawful,
                                      op->args.own_flags != 0 ? "a full buffer"
                                                              : "whole elements within the buffer",
                                      "%zu bytes of %zu", len, data->len));
    void *bytes = mb_case_scratch(c, len);
    mb_ucp_data_read(data, bytes, len);
    expect_next(f, bytes, len);
    mb_ucp_data_expect_clean_after(data, len);
    mb_ucp_expect_reports(op, len);
    mb_ucp_end(op);
}

static void take_queued(struct flow *f)
{
    struct mb_ucp_op *ops[8];
    size_t count = 0;
    for (size_t from = f->done; count < MB_COUNT(ops) && from < f->payload.len; count++) {
        ops[count] = post(f, from, true);
        from += ops[count]->args.data->len;
    }
    for (size_t i = 0; i < count; i++)
        take(f, ops[i]);
}

static void take_library_buffer(struct flow *f)
{
    struct mb_ucp_pair *p = f->p;
    struct mb_spin spin = {.check = "stream_data", .what = "ucp_stream_recv_data_nb"};
    size_t len = 0;
    void *bytes;
    while ((bytes = mb_ucp.stream_recv_data_nb(p->ep, &len)) == NULL)
        mb_ucp_poll(p, &spin);
    mb_ucp_must(p, spin.what, UCS_PTR_IS_ERR(bytes) ? UCS_PTR_STATUS(bytes) : UCS_OK);
    mb_case_require(p->c, mb_case_expect(p->c, "length", len <= f->payload.len - f->done,
                                         "no more than was sent", "%zu bytes", len));
    expect_next(f, bytes, len);
    mb_ucp.stream_data_release(p->ep, bytes);
    mb_case_step(p->c);
}

static void take_all(struct flow *f, enum way way)
{
    while (f->done < f->payload.len) {
        enum way now = way == MIXED ? mb_random_below(&f->random, MIXED) : way;
        if (now == QUEUED)
            take_queued(f);
        else if (now == LIBRARY_BUFFER)
            take_library_buffer(f);
        else
            take(f, post(f, f->done, now == WAIT_ALL));
    }
}

static void flow(struct flow f, enum way way, bool unexpected)
{
    struct mb_ucp_pair *p = f.p;
    f.payload = mb_case_payload(p->c, 0, mb_round_up(f.longest * PIECES / 8, 8));
    f.random = f.payload.seed + p->is_target;
    mb_case_barrier(p->c);
    if (!p->is_target)
        send_all(&f);
    if (unexpected)
        mb_case_barrier(p->c);
    if (p->is_target)
        take_all(&f, way);
}

MB_UCP_BODY(stream, pieces)
{
    static const char *const names[WAYS] = {"any_amount", "wait_all", "queued", "library_buffer",
                                            "mixed"};
    static const size_t longest[] = {20, 3000, 100000};
    for (enum way way = 0; way < WAYS; way++)
        for (enum mb_ucp_type type = 0; type < MB_UCP_TYPES; type++)
            for (size_t i = 0; i < 2 * MB_COUNT(longest); i++) {
                /* The library's buffers have no type, and may end inside a word. */
                bool suits = way == LIBRARY_BUFFER ? type == MB_UCP_BYTES
                                                   : way != MIXED || type != MB_UCP_WORDS;
                if (suits && mb_ucp_sample(p, 3) &&
                    mb_ucp_variant(p, "call=ucp_stream_recv_nbx by=%s type=%s size=%zu arrival=%s",
                                   names[way], mb_ucp_type_names[type], longest[i / 2],
                                   mb_ucp_arrival_name(i % 2)))
                    flow((struct flow){p, type, longest[i / 2]}, way, i % 2);
            }
}

#define ENDPOINTS 3

/* Each endpoint that has data is polled, and no other. Its user data is its place in eps. */
static void poll_and_take(struct mb_ucp_pair *p, ucp_ep_h *eps, unsigned due, size_t size,
                          size_t most)
{
    struct mb_case *c = p->c;
    struct mb_spin spin = {.check = "stream_poll", .what = "ucp_stream_worker_poll"};
    while (due != 0) {
        ucp_stream_poll_ep_t ready[ENDPOINTS];
        ssize_t count = mb_ucp.stream_worker_poll(p->worker, ready, most, 0);
        mb_case_require(c, mb_case_expect(c, "poll_count", count >= 0 && (size_t)count <= most,
                                          "at most max_eps endpoints", "%zd", count));
        for (ssize_t i = 0; i < count; i++) {
            size_t n = 0;
            while (n < ENDPOINTS && (ready[i].ep != eps[n] || ready[i].user_data != &eps[n]))
                n++;
            mb_case_require(c, mb_case_expect(c, "polled_endpoint", (due & 1U << n) != 0,
                                              "an endpoint that has data, with its user data",
                                              "another"));
            due &= ~(1U << n);
            struct mb_ucp_args args = {MB_UCP_STREAM_RECV, .ep = eps[n],
                                       .own_flags = UCP_STREAM_RECV_FLAG_WAITALL,
                                       .data = mb_ucp_data_new(p, MB_UCP_BYTES, size)};
            mb_ucp_finish_with(mb_ucp_start(p, args), mb_case_payload(c, n, size));
        }
        mb_ucp_poll(p, &spin);
    }
}

MB_UCP_BODY(stream, poll)
{
    ucp_ep_h eps[ENDPOINTS];
    for (size_t n = 0; n < ENDPOINTS; n++)
        if ((eps[n] = mb_ucp_connect(p, false, &eps[n])) == NULL)
            return;
    for (size_t i = 1; i < MB_UCP_SIZE_COUNT; i++)
        for (unsigned due = 1; due < 1U << ENDPOINTS; due++) {
            size_t size = mb_ucp_sizes[i];
            if (!mb_ucp_variant(p, "call=ucp_stream_worker_poll shape=%u size=%zu", due, size))
                continue;
            mb_case_barrier(p->c);
            if (p->is_target)
                poll_and_take(p, eps, due, size, i % 2 == 0 ? 1 : ENDPOINTS);
            for (size_t n = 0; n < ENDPOINTS && !p->is_target; n++)
                if ((due & 1U << n) != 0)
                    mb_ucp_finish(
                        mb_ucp_start(p, (struct mb_ucp_args){
                                            MB_UCP_STREAM_SEND, .ep = eps[n],
                                            .data = mb_ucp_data_filled(p, MB_UCP_BYTES, size, n)}));
        }
}
