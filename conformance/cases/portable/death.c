/* A rank that is killed while others work with it. */
#include "conformance/rank/stream.h"
#include <math.h>

#define DEATH .fresh_ranks = true, .no_exchange_after = true, .one_source_mode = true
#define VICTIM MB_SENDER
#define BYSTANDER 2

static struct mb_case_op *try_start(struct mb_case *c, bool sends, bool synchronous, uint64_t tag,
                                    size_t len)
{
    struct mb_case_op_spec spec = {.key = mb_case_key(c, VICTIM, tag),
                                   .payload = mb_case_payload(c, tag, mb_case_fit(c, len)),
                                   .sends = sends,
                                   .synchronous = synchronous,
                                   .may_fail = true,
                                   .try_once = true};
    return mb_case_op_start(c, &spec);
}

/* Other libraries owe no notice of a death, so they are not given long. */
static double patience(const struct mb_case *c)
{
    return mb_case_view(c)->timeout * (mb_case_owes(c, "death.ends") ? 3 : 0.1);
}

/* Operations that stay in flight cannot be waited for, so the ranks end there. */
static void expect_end(struct mb_case *c, struct mb_case_op *op, const char *expected)
{
    bool ended = mb_case_op_wait_for(c, op, (uint64_t)(patience(c) * MB_SECOND));
    mb_case_require(c, mb_case_expect(c, MB_CHECK_TIMED "end", ended, expected,
                                      "it still in flight after %.1f s", patience(c)));
}

static void expect_error(struct mb_case *c, struct mb_case_op *op, const char *expected)
{
    expect_end(c, op, expected);
    mb_case_expect(c, "fails", op->envelope.error < 0, expected, "success");
}

/* A caller that is told to try again for ever hangs, as one that waits for ever does. */
static void expect_new_error(struct mb_case *c, bool sends, uint64_t tag, size_t len,
                             const char *expected)
{
    double seconds = fmin(patience(c), mb_case_view(c)->timeout / 2);
    uint64_t end = mb_clock_ns() + (uint64_t)(seconds * MB_SECOND);
    struct mb_case_op *op;
    while ((op = try_start(c, sends, false, tag, len)) == NULL && mb_clock_ns() < end)
        mb_case_linger(c, MB_MS);
    if (op != NULL)
        expect_error(c, op, expected);
    else
        mb_case_require(c, mb_case_expect(c, MB_CHECK_TIMED "start", false, expected,
                                          "'try again' for %.1f s", seconds));
}

/* The victim starts a long send and dies, having made at most a little progress on it. */
static void die_in_mid_transfer(struct mb_case *c, size_t len)
{
    mb_give(c, 1, 1, len);
    mb_case_barrier(c);
    mb_progress(mb_case_ep(c));
    mb_case_die(c);
}

static void expect_whole_or_error(struct mb_case *c, struct mb_case_op *op, size_t len)
{
    expect_end(c, op, "a receive in mid-transfer from a dead rank to end");
    if (op->envelope.error == MB_OK)
        mb_expect_message(c, op, mb_given(c, 1, 1, len));
}

MB_CASE(death, ends_what_is_in_flight, .rule = "death.ends", DEATH)
{
    size_t len = mb_case_fit(c, mb_case_amount(c, 16, 1) * MB_MIB);
    mb_round_trip(c, 9);
    if (mb_case_rank(c) == VICTIM)
        die_in_mid_transfer(c, len);
    struct mb_case_op *recv = try_start(c, false, false, 0, 8);
    struct mb_case_op *send = try_start(c, true, false, 2, len);
    struct mb_case_op *ssend = mb_case_has(c, MB_CAP_SSEND) ? try_start(c, true, true, 3, 8) : NULL;
    mb_case_barrier(c);
    expect_whole_or_error(c,
                          mb_case_op_start(c, &(struct mb_case_op_spec){.key = mb_exact(c, 1),
                                                                        .payload.len = len,
                                                                        .may_fail = true}),
                          len);
    if (recv != NULL)
        expect_error(c, recv, "a receive from a dead rank to fail");
    if (send != NULL)
        expect_end(c, send, "a send to a dead rank to end");
    if (ssend != NULL)
        expect_error(c, ssend, "a synchronous send to a dead rank to fail");
    expect_new_error(c, false, 4, 8, "a later receive from a dead rank to fail");
    expect_new_error(c, true, 5, len, "a later send to a dead rank to fail");
}

MB_CASE(death, of_a_rank_that_never_spoke, .rule = "death.ends", DEATH)
{
    mb_case_barrier_still(c);
    if (mb_case_rank(c) == VICTIM)
        mb_case_die(c);
    expect_new_error(c, false, 0, 8, "a receive from a dead rank to fail");
}

MB_CASE(death, leaves_the_others_working, .rule = "death.survives", .ranks = 3,
        .needs = MB_CAP_ORDER, DEATH)
{
    int me = mb_case_rank(c);
    size_t len = mb_case_fit(c, MB_MIB);
    if (me == VICTIM)
        die_in_mid_transfer(c, len);
    struct mb_case_op *open = NULL;
    if (me == MB_RECEIVER)
        open = mb_case_irecv(c, mb_key_in_form(c, mb_case_key(c, BYSTANDER, 2), MB_OPEN_SOURCE), 8);
    mb_case_barrier(c);
    mb_case_barrier(c); /* this one ends only when the victim has gone */
    mb_case_linger(c, 20 * MB_MS);
    struct mb_case_op *doomed = try_start(c, true, false, 3, len);
    if (open != NULL)
        mb_expect_message(c, open, mb_case_sent(c, BYSTANDER, 2, 2, 8));
    else
        mb_case_op_wait(c, mb_give(c, 2, 2, 8));
    struct mb_stream streams[2] = {mb_stream_of(c, mb_case_amount(c, 300, 20), 1, 256 * MB_KIB)};
    streams[0].peer = BYSTANDER - me;
    streams[1] = streams[0];
    streams[1].sends = !streams[0].sends;
    mb_streams_run(c, streams, 2);
    mb_case_barrier(c);
    mb_case_rule(c, "death.ends");
    if (doomed != NULL)
        expect_end(c, doomed, "a send to a dead rank to end");
    /* Both have now been told of the death, which must not take the other with it. */
    mb_case_barrier(c);
    mb_case_rule(c, "death.survives");
    streams[0].count *= 2;
    streams[1].count *= 2;
    mb_streams_run(c, streams, 2);
}
