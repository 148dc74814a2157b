/* The order in which messages and receives match. */
#include "conformance/rank/stream.h"

MB_CASE(order, equal_sends_keep_order, .rule = "order.sends", .needs = MB_CAP_ORDER,
        .vary = MB_VARY_USUAL)
{
    size_t size = mb_case_size(c);
    struct mb_scene scene = {
        .count = 3,
        .sends = {{.tag = 0, .len = size}, {.tag = 0, .len = size}, {.tag = 0, .len = size}},
        .recvs = {{.gets = 0, .form = MB_AS_VARIED},
                  {.gets = 1, .form = MB_AS_VARIED},
                  {.gets = 2, .form = MB_AS_VARIED}}};
    mb_scene_play(c, &scene);
}

MB_CASE(order, small_and_large_do_not_overtake, .rule = "order.sends", .needs = MB_CAP_ORDER,
        .vary = MB_VARY_USUAL, .min_size = 9)
{
    struct mb_scene scene = {
        .count = 3,
        .sends = {{.tag = 0, .len = 4}, {.tag = 0, .len = mb_case_size(c)}, {.tag = 0, .len = 1}},
        .recvs = {{.gets = 0, .form = MB_AS_VARIED},
                  {.gets = 1, .form = MB_AS_VARIED},
                  {.gets = 2, .form = MB_AS_VARIED}}};
    mb_scene_play(c, &scene);
}

MB_CASE(order, open_tag_takes_the_earliest, .rule = "order.sends",
        .needs = MB_CAP_ORDER | MB_CAP_ANY_TAG, .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    struct mb_scene scene = {.count = 4,
                             .sends = {{.tag = 2, .len = mb_case_size(c)},
                                       {.tag = 3, .len = 8},
                                       {.tag = 0, .len = 8},
                                       {.tag = 1, .len = 8}},
                             .recvs = {{.gets = 0, .form = MB_OPEN_TAG},
                                       {.gets = 1, .form = MB_OPEN_BOTH},
                                       {.gets = 2, .form = MB_OPEN_BOTH},
                                       {.gets = 3, .form = MB_OPEN_TAG}}};
    mb_scene_play(c, &scene);
}

MB_CASE(order, holds_across_send_modes, .rule = "order.sends", .needs = MB_CAP_ORDER | MB_CAP_SSEND,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    size_t size = mb_case_size(c);
    struct mb_scene scene = {.count = 4,
                             .sends = {{.tag = 0, .len = size, .synchronous = true},
                                       {.tag = 0, .len = 8},
                                       {.tag = 0, .len = size},
                                       {.tag = 0, .len = 8, .synchronous = true}},
                             .recvs = {{.gets = 0}, {.gets = 1}, {.gets = 2}, {.gets = 3}}};
    mb_scene_play(c, &scene);
}

MB_CASE(order, survives_a_removal_from_the_middle, .rule = "order.sends", .needs = MB_CAP_ORDER,
        .vary = MB_VARY_ARRIVAL | MB_VARY_WILDCARD)
{
    struct mb_scene scene = {.count = 6,
                             .sends = {{.tag = 0, .len = 8},
                                       {.tag = 1, .len = 8},
                                       {.tag = 0, .len = 8},
                                       {.tag = 2, .len = 8},
                                       {.tag = 0, .len = 8},
                                       {.tag = 3, .len = 8}},
                             .recvs = {{.gets = 3},
                                       {.gets = 5},
                                       {.gets = 1},
                                       {.gets = 0, .form = MB_AS_VARIED},
                                       {.gets = 2, .form = MB_AS_VARIED},
                                       {.gets = 4, .form = MB_AS_VARIED}}};
    mb_scene_play(c, &scene);
}

static void shape_mixed(const struct mb_case *c, size_t number, struct mb_item *item)
{
    uint64_t random = mb_stream_random(c, number);
    item->tag = mb_case_tag(c, random % 3);
    item->form = (random >> 8) % 4;
    item->synchronous = (random >> 16) % 8 == 0;
}

MB_CASE(order, holds_in_a_mixed_stream, .rule = "order.sends", .needs = MB_CAP_ORDER)
{
    struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, 2000, 100), 0, 128 * MB_KIB);
    stream.shape = shape_mixed;
    mb_stream_sweep(c, stream);
}

/* A sender that has had to queue messages must not let a later one take a slot that comes free. */
MB_CASE(order, holds_while_the_receiver_pauses, .rule = "order.sends", .needs = MB_CAP_ORDER)
{
    struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, 6000, 300), 1, 8 * MB_KIB);
    if (stream.sends) {
        stream.window = 1500;
        mb_streams_run(c, &stream, 1);
        return;
    }
    size_t total = stream.count;
    for (size_t part = 1; part <= 6; part++) {
        mb_clock_sleep(5 * MB_MS);
        stream.count = total * part / 6;
        mb_streams_run(c, &stream, 1);
    }
}

/* Every pair of forms, in both orders, with the same message fitting both. */
MB_CASE(order, earliest_receive_wins_in_any_form, .rule = "order.receives", .needs = MB_CAP_ORDER,
        .vary = MB_VARY_USUAL)
{
    size_t size = mb_case_size(c);
    for (enum mb_wildcard later = MB_EXACT; later <= MB_OPEN_BOTH; later++) {
        struct mb_scene scene = {
            .count = 2,
            .sends = {{.tag = 0, .len = later == MB_EXACT ? size : 8}, {.tag = 0, .len = 9}},
            .recvs = {{.gets = 0, .form = MB_AS_VARIED}, {.gets = 1, .form = later}}};
        mb_scene_play(c, &scene);
    }
}

MB_CASE(order, receives_in_seeded_forms, .rule = "order.receives", .needs = MB_CAP_ORDER)
{
    for (size_t round = 0; round < mb_case_amount(c, 40, 4); round++) {
        struct mb_scene scene = {.count = MB_SCENE_MAX};
        for (size_t i = 0; i < scene.count; i++) {
            scene.sends[i].len = 8;
            scene.recvs[i].gets = i;
            scene.recvs[i].form = mb_case_random(c) % 4;
        }
        mb_scene_play(c, &scene);
    }
}

/* Matching must not look at lengths, for a best fit or otherwise. */
MB_CASE(order, buffer_length_plays_no_part, .rule = "order.receives", .needs = MB_CAP_ORDER,
        .vary = MB_VARY_WILDCARD)
{
    const size_t rooms[] = {mb_case_fit(c, MB_MIB), 8, 4 * MB_KIB, 9};
    struct mb_case_op *ops[MB_COUNT(rooms)] = {0};
    bool sends = mb_case_sends(c);
    for (size_t i = 0; i < MB_COUNT(rooms) && !sends; i++)
        ops[i] = mb_case_irecv(c, mb_varied(c, 0), rooms[i]);
    mb_case_barrier(c);
    for (size_t i = 0; i < MB_COUNT(rooms); i++) {
        if (sends)
            mb_give(c, 0, i, 8);
        else
            mb_expect_message(c, ops[i], mb_given(c, 0, i, 8));
    }
}

MB_CASE(order, late_receive_waits_its_turn, .rule = "order.receives", .needs = MB_CAP_ORDER,
        .vary = MB_VARY_SIZE | MB_VARY_WILDCARD)
{
    size_t size = mb_case_size(c);
    if (mb_case_sends(c)) {
        mb_case_barrier(c);
        mb_give(c, 0, 0, size);
        mb_give(c, 0, 1, 8);
        mb_case_barrier(c);
        return;
    }
    /* The messages are on their way, and unseen, when the second receive is posted. */
    struct mb_case_op *first = mb_case_irecv(c, mb_varied(c, 0), mb_max(size, 8));
    mb_case_barrier(c);
    mb_clock_sleep(200 * MB_US);
    struct mb_case_op *second = mb_case_irecv(c, mb_exact(c, 0), mb_max(size, 8));
    mb_case_barrier(c);
    mb_expect_message(c, first, mb_given(c, 0, 0, size));
    mb_expect_message(c, second, mb_given(c, 0, 1, 8));
}
