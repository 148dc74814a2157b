/* Synchronous sends, which complete only when a receive has matched them. */
#include "conformance/rank/stream.h"

#define SYNCHRONOUS .rule = "ssend.waits", .synchronous = true
#define SETTLE (300 * MB_US)

/* The receiver has done whatever must not complete the send. Both ranks call this. */
static void expect_still_waiting(struct mb_case *c, struct mb_case_op *send, const char *expected)
{
    mb_case_barrier(c);
    if (send != NULL) {
        mb_case_linger(c, SETTLE);
        mb_expect_pending(c, send, expected);
    }
    mb_case_barrier(c);
}

MB_CASE(ssend, waits_for_its_receive, SYNCHRONOUS, .needs = MB_CAP_SSEND,
        .vary = MB_VARY_ALL_SIZES | MB_VARY_LADDER)
{
    struct mb_sent sent = mb_given(c, 0, 0, mb_case_size(c));
    struct mb_case_op *send = mb_case_sends(c) ? mb_give(c, 0, 0, sent.payload.len) : NULL;
    if (send == NULL)
        mb_case_await(c, mb_exact(c, 0));
    expect_still_waiting(c, send, "a synchronous send to wait for its receive");
    if (send == NULL)
        mb_take(c, mb_exact(c, 0), sent);
}

MB_CASE(ssend, completes_on_any_match, SYNCHRONOUS, .needs = MB_CAP_SSEND, .vary = MB_VARY_USUAL)
{
    struct mb_scene scene = {.count = 1,
                             .sends = {{.tag = 0, .len = mb_case_size(c)}},
                             .recvs = {{.gets = 0, .form = MB_AS_VARIED}}};
    mb_scene_play(c, &scene);
}

MB_CASE(ssend, only_the_matched_one_completes, SYNCHRONOUS, .needs = MB_CAP_SSEND | MB_CAP_ORDER,
        .vary = MB_VARY_SIZE, .waits_behind_unreceived = true)
{
    static const uint64_t tags[] = {0, 1, 0};
    static const size_t order[] = {1, 0, 2};
    size_t size = mb_case_size(c);
    struct mb_case_op *sends[MB_COUNT(tags)] = {0};
    for (size_t i = 0; i < MB_COUNT(tags) && mb_case_sends(c); i++)
        sends[i] = mb_give(c, tags[i], i, size);
    for (size_t step = 0; step < MB_COUNT(order); step++) {
        size_t i = order[step];
        if (sends[i] != NULL)
            mb_case_op_wait(c, sends[i]);
        else
            mb_take(c, mb_exact(c, tags[i]), mb_given(c, tags[i], i, size));
        for (size_t later = step + 1; later < MB_COUNT(order) && sends[i] != NULL; later++)
            mb_expect_pending(c, sends[order[later]],
                              "a synchronous send to wait while another is received");
        mb_case_barrier(c);
    }
}

MB_CASE(ssend, ignores_a_cancelled_receive, SYNCHRONOUS, .needs = MB_CAP_SSEND | MB_CAP_CANCEL,
        .vary = MB_VARY_WILDCARD)
{
    if (!mb_case_sends(c)) {
        struct mb_case_op *op = mb_case_irecv(c, mb_varied(c, 0), 8);
        mb_case_op_cancel(c, op);
        mb_case_op_wait(c, op);
    }
    mb_case_barrier(c);
    struct mb_case_op *send = mb_case_sends(c) ? mb_give(c, 0, 0, 8) : NULL;
    if (send == NULL)
        mb_case_await(c, mb_exact(c, 0));
    expect_still_waiting(c, send, "a synchronous send to wait, since the receive was cancelled");
    if (send == NULL)
        mb_take(c, mb_exact(c, 0), mb_given(c, 0, 0, 8));
}

MB_CASE(ssend, to_self_waits_too, SYNCHRONOUS, .needs = MB_CAP_SSEND | MB_CAP_SELF,
        .vary = MB_VARY_SIZE)
{
    struct mb_key key = mb_case_key(c, mb_case_rank(c), 0);
    struct mb_case_op *send = mb_case_isend(c, key, mb_case_payload(c, 0, mb_case_size(c)));
    mb_case_await(c, key);
    mb_expect_pending(c, send, "a synchronous send to wait for its receive");
    mb_take(c, key, mb_case_sent(c, key.rank, 0, 0, mb_case_size(c)));
}

MB_CASE(ssend, iovec_form_waits_too, SYNCHRONOUS, .needs = MB_CAP_SSEND | MB_CAP_IOVEC,
        .vary = MB_VARY_SIZE)
{
    size_t size = mb_case_size(c);
    size_t cuts[] = {size / 2, size - size / 2};
    struct mb_case_op_spec spec = {.key = mb_case_key(c, MB_RECEIVER, 0),
                                   .payload = mb_case_payload(c, 0, size),
                                   .sends = true,
                                   .synchronous = true,
                                   .cuts = cuts,
                                   .cut_count = 2};
    if (mb_case_view(c)->attr->max_iov < 2 ||
        (cuts[0] == 0 && !mb_case_owes(c, "message.empty_entry"))) {
        cuts[0] = size;
        spec.cut_count = 1;
    }
    struct mb_case_op *send = mb_case_sends(c) ? mb_case_op_start(c, &spec) : NULL;
    if (send == NULL)
        mb_case_await(c, mb_exact(c, 0));
    expect_still_waiting(c, send, "a synchronous send to wait for its receive");
    if (send == NULL)
        mb_take(c, mb_exact(c, 0), mb_given(c, 0, 0, size));
}

static void shape_synchronous(const struct mb_case *c, size_t number, struct mb_item *item)
{
    item->synchronous = true;
    item->form = mb_stream_random(c, number) % 4;
}

MB_CASE(ssend, by_the_thousand, .rule = "ssend.waits", .needs = MB_CAP_SSEND | MB_CAP_ORDER)
{
    struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, 2000, 100), 0, 16 * MB_KIB);
    stream.shape = shape_synchronous;
    mb_stream_sweep(c, stream);
}
