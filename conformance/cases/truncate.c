/* Messages that are longer than their buffers. Libraries promise different parts of the outcome,
 * so each case judges one part, and whatever else goes wrong falls under that part's own rule. */
#include "conformance/cases/common.h"

#define TRUNCATION .aftermath = "error.continues", .min_size = 8

#define ROOMS 3

enum way { BY_RECEIVE, BY_CLAIM, BY_IOVEC };

static struct mb_op *post_short(struct mb_case *c, size_t number, size_t size, size_t room,
                                enum way way)
{
    struct mb_op_spec spec = {.key = mb_varied(c, number), .payload.len = room, .slack = size};
    size_t cuts[] = {room / 3, room - room / 3};
    if (way == BY_CLAIM)
        mb_case_find_message(c, spec.key, &spec.claimed);
    if (way == BY_IOVEC) {
        spec.cuts = cuts;
        spec.cut_count = MB_COUNT(cuts);
    }
    return mb_op_start(c, &spec);
}

static void send_long(struct mb_case *c, size_t number, size_t size)
{
    struct mb_op_spec spec = {
        .key = mb_case_key(c, MB_RECEIVER, number),
        .payload = mb_case_payload(c, number, size),
        .sends = true,
        .synchronous = mb_case_view(c)->synchronous,
        .may_fail = true,
    };
    mb_case_before_sends(c);
    struct mb_op *op = mb_op_start(c, &spec);
    mb_case_after_sends(c);
    mb_case_rule(c, "truncate.sender");
    mb_case_require(
        c, mb_case_expect_status(c, "a send's result", mb_op_wait(c, op)->envelope.error, MB_OK));
}

typedef void judge_fn(struct mb_case *c, struct mb_op *op, struct mb_sent sent);

/* judge, which may be NULL, sees the truncated receive under the given rule. */
static void truncate_one(struct mb_case *c, size_t number, size_t size, size_t room, enum way way,
                         const char *rule, judge_fn *judge)
{
    if (mb_case_sends(c)) {
        send_long(c, number, size);
    } else {
        mb_case_rule(c, "truncate.error");
        mb_case_before_recvs(c, mb_exact(c, number));
        struct mb_op *op = post_short(c, number, size, room, way);
        mb_case_after_recvs(c);
        mb_status result = mb_op_wait(c, op)->envelope.error;
        bool truncated = mb_case_expect_status(c, "a receive's result", result, MB_ERR_TRUNCATED);
        mb_case_rule(c, rule);
        if (truncated && judge != NULL)
            judge(c, op, mb_given(c, number, number, size));
        mb_case_rule(c, "truncate.bounds");
        mb_op_free(c, op);
    }
    /* A library that cannot go on after an error must not be blamed for the next truncation. */
    mb_case_rule(c, "error.continues");
    mb_round_trip(c, ROOMS + number);
}

/* The variant's size, into room that falls short by one byte, by much, and wholly. */
static void truncate_all(struct mb_case *c, enum way way, const char *rule, judge_fn *judge)
{
    size_t size = mb_case_size(c);
    const size_t rooms[ROOMS] = {size - 1, mb_case_spread(c, 1, size - 2), 0};
    for (size_t i = 0; i < ROOMS; i++)
        truncate_one(c, i, size, rooms[i], way, rule, judge);
}

static void judge_length(struct mb_case *c, struct mb_op *op, struct mb_sent sent)
{
    mb_case_expect_equal(c, "length", op->envelope.length, op->len);
    if (op->envelope.full_length != MB_LENGTH_UNKNOWN)
        mb_case_expect_equal(c, "full length", op->envelope.full_length, sent.payload.len);
}

static void judge_envelope(struct mb_case *c, struct mb_op *op, struct mb_sent sent)
{
    mb_case_expect_equal(c, "source", op->envelope.source, sent.source);
    mb_case_expect_equal(c, "tag", op->envelope.tag, sent.tag);
}

static void judge_data(struct mb_case *c, struct mb_op *op, struct mb_sent sent)
{
    mb_expect_prefix(c, op, op->len, sent.payload);
}

static void judge_all(struct mb_case *c, struct mb_op *op, struct mb_sent sent)
{
    mb_case_rule(c, "truncate.length");
    judge_length(c, op, sent);
    mb_case_rule(c, "truncate.envelope");
    judge_envelope(c, op, sent);
    mb_case_rule(c, "truncate.data");
    judge_data(c, op, sent);
}

MB_CASE(truncate, is_an_error, .rule = "truncate.error", .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL,
        TRUNCATION)
{
    truncate_all(c, BY_RECEIVE, "truncate.error", NULL);
}

MB_CASE(truncate, reports_lengths, .rule = "truncate.length",
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL, TRUNCATION)
{
    truncate_all(c, BY_RECEIVE, "truncate.length", judge_length);
}

MB_CASE(truncate, reports_the_envelope, .rule = "truncate.envelope", .vary = MB_VARY_USUAL,
        TRUNCATION)
{
    truncate_all(c, BY_RECEIVE, "truncate.envelope", judge_envelope);
}

MB_CASE(truncate, keeps_the_start, .rule = "truncate.data", .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL,
        TRUNCATION)
{
    truncate_all(c, BY_RECEIVE, "truncate.data", judge_data);
}

MB_CASE(truncate, of_a_synchronous_send, .rule = "truncate.sender", .needs = MB_CAP_SSEND,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL, .synchronous = true, TRUNCATION)
{
    truncate_all(c, BY_RECEIVE, "truncate.sender", judge_all);
}

MB_CASE(truncate, of_a_claimed_message, .rule = "truncate.error", .needs = MB_CAP_CLAIM,
        .vary = MB_VARY_SIZE, .unexpected = true, TRUNCATION)
{
    truncate_all(c, BY_CLAIM, "truncate.error", judge_all);
}

static bool takes_two_entries(const struct mb_attr *attr)
{
    return (attr->capabilities & MB_CAP_IOVEC) == 0 || attr->max_iov >= 2;
}

MB_CASE(truncate, stays_inside_an_iovec, .rule = "truncate.bounds", .needs = MB_CAP_IOVEC,
        .applies = takes_two_entries, .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL, TRUNCATION)
{
    truncate_all(c, BY_IOVEC, "truncate.bounds", judge_all);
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
        struct mb_op *cut = post_short(c, 0, size, mb_min(size / 2, 1000), BY_RECEIVE);
        struct mb_op *whole = mb_case_irecv(c, mb_exact(c, 0), size);
        mb_case_after_recvs(c);
        mb_op_wait(c, cut);
        mb_expect_message(c, whole, mb_given(c, 0, 1, size));
        mb_case_rule(c, "truncate.bounds");
        mb_op_free(c, cut);
        mb_case_rule(c, "error.continues");
    }
    for (size_t i = 0; i < 10; i++)
        mb_round_trip(c, 2 + i);
}

/* Only the parts that the target owes are judged here; the other cases report the rest. */
MB_CASE(truncate, sizes_between_the_edges, .rule = "truncate.error",
        .vary = MB_VARY_SIZE | MB_VARY_LADDER | MB_VARY_ARRIVAL, .slow = true, TRUNCATION)
{
    bool owes_all = mb_case_owes(c, "truncate.data");
    size_t size = mb_case_size(c);
    size_t room = size - mb_case_spread(c, 1, size - 1);
    truncate_one(c, 0, size, room, BY_RECEIVE, "truncate.error", owes_all ? judge_all : NULL);
}
