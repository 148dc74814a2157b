/* What one message carries: its bytes and its envelope, at every size. */
#include "conformance/rank/stream.h"
#include <sys/mman.h>
#include <unistd.h>

#define DENSE_SIZES 16600 /* every size below this is sent */
#define SPARSE_SIZES 240  /* and then this many, from 16 KiB to 4 MiB */
#define ROUND_SIZES 201   /* in all the series of shape_round() */

MB_CASE(message, arrives_whole, .rule = "message.data",
        .vary = MB_VARY_ALL_SIZES | MB_VARY_ARRIVAL | MB_VARY_MODE)
{
    mb_scene_play(c, &(struct mb_scene){.count = 1,
                                        .sends = {{.tag = 0, .len = mb_case_size(c)}},
                                        .recvs = {{.gets = 0}}});
}

MB_CASE(message, envelope_is_reported, .rule = "message.envelope", .vary = MB_VARY_USUAL)
{
    /* Both ways, so that neither rank's number can pass for a field that is always the same. */
    int peer = 1 - mb_case_rank(c);
    size_t size = mb_case_size(c);
    struct mb_key key = mb_case_key(c, peer, 0);
    struct mb_case_op *op = NULL;
    if (!mb_case_view(c)->unexpected) {
        op = mb_case_irecv(c, mb_case_opened(c, key), size);
        mb_case_barrier(c);
    }
    mb_case_isend(c, key, mb_case_payload(c, mb_case_rank(c), size));
    if (op == NULL) {
        mb_case_before_recvs(c, key);
        op = mb_case_irecv(c, mb_case_opened(c, key), size);
    }
    mb_expect_message(c, op, mb_case_sent(c, peer, 0, peer, size));
}

MB_CASE(message, longer_buffer_keeps_its_rest, .rule = "message.bounds",
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    size_t size = mb_case_size(c);
    const size_t spare[] = {1, mb_case_spread(c, 2, 64), mb_case_spread(c, 65, 300 * MB_KIB)};
    struct mb_case_op *ops[MB_COUNT(spare)];
    if (mb_case_sends(c)) {
        mb_case_before_sends(c);
        for (size_t i = 0; i < MB_COUNT(spare); i++)
            mb_give(c, i, i, size);
        mb_case_after_sends(c);
        return;
    }
    mb_case_before_recvs(c, mb_exact(c, MB_COUNT(spare) - 1));
    for (size_t i = 0; i < MB_COUNT(spare); i++)
        ops[i] = mb_case_irecv(c, mb_exact(c, i), mb_case_fit(c, size + spare[i]));
    mb_case_after_recvs(c);
    for (size_t i = 0; i < MB_COUNT(spare); i++)
        mb_expect_message(c, ops[i], mb_given(c, i, i, size));
}

static void shape_dense(const struct mb_case *c, size_t number, struct mb_item *item)
{
    item->len = number;
    item->form = mb_stream_random(c, number) % 4;
}

MB_CASE(message, every_small_size, .rule = "message.data", .needs = MB_CAP_ORDER)
{
    struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, DENSE_SIZES, 300), 0, 0);
    stream.shape = shape_dense;
    mb_stream_sweep(c, stream);
}

/* 48 steps for each doubling up to 256 KiB, then 12, each at a seeded place within its step. */
static void shape_sparse(const struct mb_case *c, size_t number, struct mb_item *item)
{
    size_t steps = number < 192 ? 48 : 12;
    size_t place = number < 192 ? number : number - 192;
    size_t base = (number < 192 ? 16 : 256) * MB_KIB << place / steps;
    uint64_t random = mb_stream_random(c, number);
    item->len = base + base * (place % steps) / steps + (random >> 2) % (base / steps);
    item->form = random % 4;
}

MB_CASE(message, sizes_between_the_edges, .rule = "message.data", .needs = MB_CAP_ORDER,
        .slow = true)
{
    struct mb_stream stream = mb_stream_of(c, SPARSE_SIZES, 0, 0);
    stream.shape = shape_sparse;
    mb_stream_sweep(c, stream);
}

/* A threshold that someone has typed is a round number, in decimal or in binary. */
static void shape_round(const struct mb_case *c, size_t number, struct mb_item *item)
{
    static const struct {
        size_t unit;
        size_t first;
        size_t count;
    } series[] = {
        {1000, 17, 84}, {MB_KIB, 17, 80}, {10000, 11, 20}, {16 * MB_KIB, 7, 10}, {100000, 4, 7}};
    item->form = mb_stream_random(c, number) % 4;
    size_t place = number / 2, i = 0;
    for (; i + 1 < MB_COUNT(series) && place >= series[i].count; i++)
        place -= series[i].count;
    item->len = (series[i].first + place) * series[i].unit + number % 2;
}

MB_CASE(message, round_sizes, .rule = "message.data", .needs = MB_CAP_ORDER, .slow = true)
{
    struct mb_stream stream = mb_stream_of(c, 2 * ROUND_SIZES, 0, 0);
    stream.shape = shape_round;
    mb_stream_sweep(c, stream);
}

/* Contents that a transport might take for a flag, a terminator or an empty slot. */
MB_CASE(message, any_byte_values, .rule = "message.data", .vary = MB_VARY_SIZE, .min_size = 1)
{
    static const unsigned char fills[] = {0x00, 0xff, 0x80, '\n'};
    size_t size = mb_case_size(c);
    unsigned char *buf = mb_case_buffer(c, size);
    for (size_t i = 0; i < MB_COUNT(fills); i++) {
        mb_buffer_set(buf, mb_case_sends(c) ? fills[i] : MB_POISON, size);
        struct mb_case_op *op = mb_move(c, i, buf, size);
        if (op->sends)
            continue;
        mb_expect_envelope(c, &op->envelope, mb_given(c, i, 0, size));
        mb_case_expect(c, "data", mb_buffer_check_value(buf, fills[i], size) == size,
                       "the bytes that were sent", "other bytes than %#x", fills[i]);
    }
}

/* Buffers that touch an inaccessible page show a read past either end, which guards cannot. */
MB_CASE(message, buffer_at_the_edge_of_its_pages, .rule = "message.bounds", .vary = MB_VARY_SIZE,
        .min_size = 1)
{
    size_t size = mb_case_size(c);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t inner = mb_round_up(size, page);
    unsigned char *map = mb_case_map(c, inner + 2 * page);
    mprotect(map, page, PROT_NONE);
    mprotect(map + page + inner, page, PROT_NONE);
    for (int at_end = 0; at_end < 2; at_end++)
        mb_move_payload(c, at_end, map + page + (at_end ? inner - size : 0), size);
    munmap(map, inner + 2 * page);
}

MB_CASE(message, one_buffer_feeds_several_sends, .rule = "message.data", .vary = MB_VARY_SIZE)
{
    enum { COPIES = 3 };
    struct mb_payload payload = mb_case_payload(c, 0, mb_case_size(c));
    if (!mb_case_sends(c)) {
        for (int i = 0; i < COPIES; i++)
            mb_take(c, mb_exact(c, i), mb_given(c, i, 0, payload.len));
        return;
    }
    struct mb_case_op_spec spec = {.payload = payload, .sends = true, .borrow = true};
    spec.buf = mb_case_buffer(c, payload.len);
    mb_buffer_fill(spec.buf, payload);
    for (int i = 0; i < COPIES; i++) {
        spec.key = mb_case_key(c, MB_RECEIVER, i);
        mb_case_op_start(c, &spec);
    }
}

MB_CASE(empty, needs_no_buffer, .rule = "message.empty", .needs = MB_CAP_ORDER,
        .vary = MB_VARY_ARRIVAL | MB_VARY_WILDCARD | MB_VARY_MODE)
{
    struct mb_case_op_spec spec = {.borrow = true, .synchronous = mb_case_view(c)->synchronous};
    if (mb_case_sends(c)) {
        spec.key = mb_case_key(c, MB_RECEIVER, 0);
        spec.sends = true;
        mb_case_before_sends(c);
        mb_case_op_start(c, &spec);
        mb_give(c, 0, 1, 8);
        mb_case_after_sends(c);
        return;
    }
    spec.key = mb_varied(c, 0);
    mb_case_before_recvs(c, mb_exact(c, 0));
    struct mb_case_op *empty = mb_case_op_start(c, &spec);
    struct mb_case_op *next = mb_case_irecv(c, spec.key, 8);
    mb_case_after_recvs(c);
    mb_expect_message(c, empty, mb_given(c, 0, 0, 0));
    mb_expect_message(c, next, mb_given(c, 0, 1, 8));
}

MB_CASE(empty, keeps_its_place, .rule = "message.empty", .needs = MB_CAP_ORDER,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL, .min_size = 1)
{
    size_t size = mb_case_size(c);
    struct mb_scene scene = {.count = 4,
                             .sends = {{.tag = 0, .len = size},
                                       {.tag = 0, .len = 0},
                                       {.tag = 0, .len = 0},
                                       {.tag = 0, .len = 8}},
                             .recvs = {{.gets = 0}, {.gets = 1}, {.gets = 2}, {.gets = 3}}};
    mb_scene_play(c, &scene);
}

MB_CASE(empty, by_the_thousand, .rule = "message.empty", .needs = MB_CAP_ORDER)
{
    mb_stream_sweep(c, mb_stream_of(c, mb_case_amount(c, 3000, 200), 0, 1));
}

MB_CASE(self, message_arrives, .rule = "message.self", .needs = MB_CAP_SELF,
        .vary = MB_VARY_USUAL | MB_VARY_MODE)
{
    size_t size = mb_case_size(c);
    struct mb_key key = mb_case_key(c, mb_case_rank(c), 0);
    struct mb_case_op *op = NULL;
    if (!mb_case_view(c)->unexpected)
        op = mb_case_irecv(c, mb_case_opened(c, key), size);
    mb_case_isend(c, key, mb_case_payload(c, 0, size));
    if (op == NULL) {
        mb_case_await(c, key);
        op = mb_case_irecv(c, mb_case_opened(c, key), size);
    }
    mb_expect_message(c, op, mb_case_sent(c, key.rank, 0, 0, size));
}

MB_CASE(self, stream_keeps_order, .rule = "message.self", .needs = MB_CAP_SELF | MB_CAP_ORDER)
{
    struct mb_stream out = mb_stream_of(c, mb_case_amount(c, 1000, 50), 0, 128 * MB_KIB);
    out.peer = mb_case_rank(c);
    out.sends = true;
    struct mb_stream both[] = {out, out};
    both[1].sends = false;
    both[1].window = 3;
    mb_streams_run(c, both, 2);
}

MB_CASE(self, is_told_from_a_peer, .rule = "message.self", .needs = MB_CAP_SELF,
        .vary = MB_VARY_SIZE)
{
    int me = mb_case_rank(c), peer = 1 - me;
    size_t size = mb_case_size(c);
    struct mb_case_op *from_peer = mb_case_irecv(c, mb_case_key(c, peer, 0), size);
    mb_case_isend(c, mb_case_key(c, me, 0), mb_case_payload(c, 0, size));
    mb_case_await(c, mb_case_key(c, me, 0));
    mb_case_barrier(c);
    mb_case_isend(c, mb_case_key(c, peer, 0), mb_case_payload(c, 1, size));
    mb_expect_message(c, from_peer, mb_case_sent(c, peer, 0, 1, size));
    mb_take(c, mb_case_key(c, me, 0), mb_case_sent(c, me, 0, 0, size));
}
