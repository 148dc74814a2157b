/* Messages that are gathered from, or scattered into, several pieces. */
#include "conformance/rank/scene.h"

#define IOVEC .rule = "message.iovec"
#define MANY 1100 /* more than the kernel takes in one call */

/* How one side cuts a message. No entries means the plain call. libfabric does not say that an
 * entry may be empty, so unless the list is hollow, only the one entry of an empty message is. */
struct cutting {
    size_t entries;
    bool hollow;  /* about half of the entries are empty, the first and last among them */
    size_t spare; /* bytes of room beyond the message */
};

static void cut(struct mb_case *c, struct cutting cutting, struct mb_case_op_spec *spec)
{
    size_t count = mb_min(cutting.entries, mb_case_view(c)->attr->max_iov);
    if (count == 0)
        return;
    size_t left = spec->payload.len;
    if (!cutting.hollow)
        count = mb_min(count, mb_max(left, 1));
    size_t *cuts = mb_case_scratch(c, count * sizeof *cuts);
    for (size_t i = 0; i < count; i++) {
        bool empty = cutting.hollow && (i == 0 || i == count - 1 || mb_case_random(c) % 2 == 0);
        size_t kept = cutting.hollow ? 0 : count - 1 - i; /* a byte for each later entry */
        size_t share = mb_min(left - kept, 2 * left / (count - i) + 1);
        cuts[i] = empty || left == 0 ? 0 : mb_case_spread(c, 1, share);
        left -= cuts[i];
    }
    cuts[count / 2] += left;
    spec->cuts = cuts;
    spec->cut_count = count;
}

static void move(struct mb_case *c, struct cutting sender, struct cutting receiver, bool claims)
{
    struct mb_sent sent = mb_given(c, 0, 0, mb_case_size(c));
    struct mb_case_op_spec send = {.key = mb_case_key(c, MB_RECEIVER, 0),
                                   .payload = sent.payload,
                                   .sends = true,
                                   .synchronous = mb_case_view(c)->synchronous};
    struct mb_case_op_spec recv = {
        .key = mb_varied(c, 0), .payload.len = mb_case_fit(c, sent.payload.len + receiver.spare)};
    cut(c, sender, &send);
    cut(c, receiver, &recv);
    if (mb_case_sends(c)) {
        mb_case_before_sends(c);
        mb_case_op_start(c, &send);
        mb_case_after_sends(c);
        return;
    }
    mb_case_before_recvs(c, mb_exact(c, 0));
    if (claims)
        recv.claimed = mb_expect_claim(c, recv.key, sent);
    struct mb_case_op *op = mb_case_op_start(c, &recv);
    mb_case_after_recvs(c);
    mb_expect_message(c, op, sent);
}

#define ENTRIES(count) ((struct cutting){.entries = (count)})

MB_CASE(iovec, send_gathers, IOVEC, .needs = MB_CAP_IOVEC,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL | MB_VARY_MODE)
{
    move(c, ENTRIES(mb_case_spread(c, 2, 9)), ENTRIES(0), false);
}

MB_CASE(iovec, receive_scatters, IOVEC, .needs = MB_CAP_IOVEC, .vary = MB_VARY_USUAL)
{
    move(c, ENTRIES(0), ENTRIES(mb_case_spread(c, 2, 9)), false);
}

MB_CASE(iovec, sides_cut_differently, IOVEC, .needs = MB_CAP_IOVEC,
        .vary = MB_VARY_ALL_SIZES | MB_VARY_LADDER | MB_VARY_ARRIVAL)
{
    size_t entries = mb_case_spread(c, 1, 40);
    move(c, ENTRIES(entries), ENTRIES(mb_case_spread(c, 1, 40)), false);
}

MB_CASE(iovec, empty_entries_count_for_nothing, .rule = "message.empty_entry",
        .needs = MB_CAP_IOVEC, .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    size_t entries = mb_case_spread(c, 3, 12);
    move(c, (struct cutting){.entries = entries, .hollow = true},
         (struct cutting){.entries = 15 - entries, .hollow = true}, false);
}

MB_CASE(iovec, as_many_entries_as_allowed, IOVEC, .needs = MB_CAP_IOVEC,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    move(c, ENTRIES(MANY), ENTRIES(MANY), false);
}

MB_CASE(iovec, later_entries_stay_untouched, .rule = "message.bounds", .needs = MB_CAP_IOVEC,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    move(c, ENTRIES(2), (struct cutting){.entries = 6, .spare = mb_case_size(c) + 100}, false);
}

MB_CASE(iovec, takes_a_claimed_message, IOVEC, .needs = MB_CAP_IOVEC | MB_CAP_CLAIM,
        .vary = MB_VARY_SIZE, .unexpected = true)
{
    move(c, ENTRIES(3), ENTRIES(mb_case_spread(c, 2, 9)), true);
}

MB_CASE(iovec, keeps_order_with_plain_calls, .rule = "order.sends",
        .needs = MB_CAP_IOVEC | MB_CAP_ORDER, .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    enum { COUNT = 4 };
    bool sends = mb_case_sends(c);
    struct mb_case_op *ops[COUNT];
    sends ? mb_case_before_sends(c) : mb_case_before_recvs(c, mb_exact(c, 0));
    for (size_t i = 0; i < COUNT; i++) {
        struct mb_case_op_spec spec = {.key = mb_case_key(c, 1 - mb_case_rank(c), 0),
                                       .payload = mb_case_payload(c, i, mb_case_size(c)),
                                       .sends = sends};
        cut(c, ENTRIES((sends ? i % 2 : i / 2) == 0 ? 3 : 0), &spec);
        ops[i] = mb_case_op_start(c, &spec);
    }
    sends ? mb_case_after_sends(c) : mb_case_after_recvs(c);
    for (size_t i = 0; i < COUNT && !sends; i++)
        mb_expect_message(c, ops[i], mb_given(c, 0, i, mb_case_size(c)));
}
