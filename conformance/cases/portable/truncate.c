/* Messages that are longer than their buffers. Libraries promise different parts of the outcome,
 * so each case judges one part, and whatever else goes wrong falls under that part's own rule. */
#include "conformance/rank/scene.h"

#define TRUNCATION .aftermath = "error.continues", .min_size = 8

#define VARY_ROOMS (MB_VARY_SIZE | MB_VARY_ROOM)

enum way { BY_RECEIVE, BY_CLAIM, BY_IOVEC };

static struct mb_case_op *post_short(struct mb_case *c, size_t size, size_t room, enum way way)
{
    struct mb_case_op_spec spec = {.key = mb_varied(c, 0), .payload.len = room, .slack = size};
    size_t cuts[] = {room / 3, room - room / 3};
    if (way == BY_CLAIM)
        mb_case_find_message(c, spec.key, &spec.claimed);
    if (way == BY_IOVEC) {
        size_t empty = cuts[0] == 0 && !mb_case_owes(c, "message.empty_entry");
        spec.cuts = cuts + empty;
        spec.cut_count = MB_COUNT(cuts) - empty;
    }
    return mb_case_op_start(c, &spec);
}

static struct mb_case_op *send_long(struct mb_case *c, size_t size)
{
    struct mb_case_op_spec spec = {
        .key = mb_case_key(c, MB_RECEIVER, 0),
        .payload = mb_case_payload(c, 0, size),
        .sends = true,
        .synchronous = mb_case_view(c)->synchronous,
        .may_fail = true,
    };
    mb_case_before_sends(c);
    struct mb_case_op *op = mb_case_op_start(c, &spec);
    mb_case_after_sends(c);
    return op;
}

typedef void judge_fn(struct mb_case *c, struct mb_case_op *op, struct mb_sent sent);

static void receive_short(struct mb_case *c, size_t room, enum way way, const char *rule,
                          judge_fn *judge)
{
    size_t size = mb_case_size(c);
    mb_case_before_recvs(c, mb_exact(c, 0));
    struct mb_case_op *op = post_short(c, size, room, way);
    mb_case_after_recvs(c);
    mb_status result = mb_case_op_wait(c, op)->envelope.error;
    mb_case_rule(c, "truncate.error");
    bool truncated =
        mb_case_expect_status(c, "receive_result", "a receive's result", result, MB_ERR_TRUNCATED);
    mb_case_rule(c, rule);
    if (truncated && judge != NULL)
        judge(c, op, mb_given(c, 0, 0, size));
    mb_case_rule(c, "truncate.bounds");
    mb_case_op_free(c, op);
}

/* A variant truncates once, and barriers keep its parts in order, so that a hang in a part that
 * the target does not owe hides none that it does. judge, which may be NULL, sees the truncated
 * receive under the given rule. */
static void truncate_into(struct mb_case *c, size_t room, enum way way, const char *rule,
                          judge_fn *judge)
{
    mb_case_rule(c, mb_case_owes(c, "truncate.error") && !mb_case_owes(c, "truncate.ends")
                        ? "truncate.error"
                        : "truncate.ends");
    struct mb_case_op *send = mb_case_sends(c) ? send_long(c, mb_case_size(c)) : NULL;
    if (send == NULL)
        receive_short(c, room, way, rule, judge);
    mb_case_barrier(c);
    mb_case_rule(c, "truncate.sender");
    if (!mb_case_owes(c, "truncate.sender") && !mb_case_owes(c, "error.continues"))
        mb_case_required_checks_done(c);
    if (send != NULL)
        mb_case_require_status(c, "send_result", "a send's result",
                               mb_case_op_wait(c, send)->envelope.error, MB_OK);
    mb_case_barrier(c);
    /* A library that cannot go on after an error must not be blamed for the next truncation. */
    mb_case_rule(c, "error.continues");
    if (!mb_case_owes(c, "error.continues"))
        mb_case_required_checks_done(c);
    mb_round_trip(c, 1);
}

static void truncate_as_varied(struct mb_case *c, enum way way, const char *rule, judge_fn *judge)
{
    size_t size = mb_case_size(c);
    const size_t rooms[MB_ROOM_COUNT] = {size - 1, mb_case_spread(c, 1, size - 2), 0};
    truncate_into(c, rooms[mb_case_view(c)->room], way, rule, judge);
}

static void judge_length(struct mb_case *c, struct mb_case_op *op, struct mb_sent sent)
{
    mb_case_expect_equal(c, "length", "length", op->envelope.length, op->len);
    if (op->envelope.full_length != MB_LENGTH_UNKNOWN)
        mb_case_expect_equal(c, "full_length", "full length", op->envelope.full_length,
                             sent.payload.len);
}

static void judge_envelope(struct mb_case *c, struct mb_case_op *op, struct mb_sent sent)
{
    mb_case_expect_equal(c, "source", "source", op->envelope.source, sent.source);
    mb_case_expect_equal(c, "tag", "tag", op->envelope.tag, sent.tag);
}

static void judge_data(struct mb_case *c, struct mb_case_op *op, struct mb_sent sent)
{
    mb_expect_prefix(c, op, op->len, sent.payload);
}

static void judge_all(struct mb_case *c, struct mb_case_op *op, struct mb_sent sent)
{
    mb_case_rule(c, "truncate.length");
    judge_length(c, op, sent);
    mb_case_rule(c, "truncate.envelope");
    judge_envelope(c, op, sent);
    mb_case_rule(c, "truncate.data");
    judge_data(c, op, sent);
}

MB_CASE(truncate, comes_to_an_end, .rule = "truncate.ends", .vary = VARY_ROOMS | MB_VARY_ARRIVAL,
        TRUNCATION)
{
    truncate_as_varied(c, BY_RECEIVE, "truncate.ends", NULL);
}

MB_CASE(truncate, is_an_error, .rule = "truncate.error", .also = "truncate.bounds",
        .vary = VARY_ROOMS | MB_VARY_ARRIVAL, TRUNCATION)
{
    truncate_as_varied(c, BY_RECEIVE, "truncate.error", NULL);
}

MB_CASE(truncate, reports_lengths, .rule = "truncate.length", .vary = VARY_ROOMS | MB_VARY_ARRIVAL,
        TRUNCATION)
{
    truncate_as_varied(c, BY_RECEIVE, "truncate.length", judge_length);
}

MB_CASE(truncate, reports_the_envelope, .rule = "truncate.envelope",
        .vary = MB_VARY_USUAL | MB_VARY_ROOM, TRUNCATION)
{
    truncate_as_varied(c, BY_RECEIVE, "truncate.envelope", judge_envelope);
}

MB_CASE(truncate, keeps_the_start, .rule = "truncate.data", .vary = VARY_ROOMS | MB_VARY_ARRIVAL,
        TRUNCATION)
{
    truncate_as_varied(c, BY_RECEIVE, "truncate.data", judge_data);
}

MB_CASE(truncate, of_a_synchronous_send, .rule = "truncate.sender", .needs = MB_CAP_SSEND,
        .vary = VARY_ROOMS | MB_VARY_ARRIVAL, .synchronous = true, TRUNCATION)
{
    truncate_as_varied(c, BY_RECEIVE, "truncate.sender", judge_all);
}

MB_CASE(truncate, of_a_claimed_message, .rule = "truncate.error", .also = "truncate.bounds",
        .needs = MB_CAP_CLAIM, .vary = VARY_ROOMS, .unexpected = true, TRUNCATION)
{
    truncate_as_varied(c, BY_CLAIM, "truncate.error", judge_all);
}

static bool takes_two_entries(const struct mb_attr *attr)
{
    return (attr->capabilities & MB_CAP_IOVEC) == 0 || attr->max_iov >= 2;
}

MB_CASE(truncate, stays_inside_an_iovec, .rule = "truncate.bounds", .needs = MB_CAP_IOVEC,
        .applies = takes_two_entries, .vary = VARY_ROOMS | MB_VARY_ARRIVAL, TRUNCATION)
{
    truncate_as_varied(c, BY_IOVEC, "truncate.bounds", judge_all);
}

/* The rest of the long message must go neither to the next receive nor into the queue. */
MB_CASE(truncate, spares_the_next_message, .rule = "error.continues", .needs = MB_CAP_ORDER,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL, TRUNCATION)
{
    size_t size = mb_case_size(c);
    if (mb_case_sends(c)) {
        mb_case_before_sends(c);
        mb_give(c, 0, 0, size);
        mb_give(c, 0, 1, size);
        mb_case_after_sends(c);
    } else {
        mb_case_before_recvs(c, mb_exact(c, 0));
        struct mb_case_op *cut = post_short(c, size, mb_min(size / 2, 1000), BY_RECEIVE);
        struct mb_case_op *whole = mb_case_irecv(c, mb_exact(c, 0), size);
        mb_case_after_recvs(c);
        mb_case_op_wait(c, cut);
        mb_expect_message(c, whole, mb_given(c, 0, 1, size));
        mb_case_rule(c, "truncate.bounds");
        mb_case_op_free(c, cut);
        mb_case_rule(c, "error.continues");
    }
    for (size_t i = 0; i < 10; i++)
        mb_round_trip(c, 2 + i);
}

/* Only the parts that the target owes are judged here; the other cases report the rest. */
MB_CASE(truncate, sizes_between_the_edges, .rule = "truncate.error", .also = "truncate.bounds",
        .vary = MB_VARY_SIZE | MB_VARY_LADDER | MB_VARY_ARRIVAL, .slow = true, TRUNCATION)
{
    bool owes_all = mb_case_owes(c, "truncate.data");
    size_t size = mb_case_size(c);
    size_t room = size - mb_case_spread(c, 1, size - 1);
    truncate_into(c, room, BY_RECEIVE, "truncate.error", owes_all ? judge_all : NULL);
}
