/* Which messages a receive selects: by tag and by context, over their whole ranges. */
#include "conformance/rank/stream.h"

#define DENSE_TAGS 33000 /* MPI promises tags up to 32,767 */
#define SPREAD_TAGS 3000
#define ROUND_TAGS (180 * 6)
#define SPARSE_TAGS 6200 /* which reach past 17 bits */
#define DENSE_CONTEXTS 4200
#define LEN 8

MB_CASE(match, tag_selects, .rule = "match.selects", .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    size_t size = mb_case_size(c);
    mb_scene_play(
        c, &(struct mb_scene){
               .count = 3,
               .sends = {{.tag = 0, .len = size}, {.tag = 1, .len = size}, {.tag = 2, .len = size}},
               .recvs = {{.gets = 2}, {.gets = 0}, {.gets = 1}}});
}

MB_CASE(match, open_source_still_selects_the_tag, .rule = "match.wildcard",
        .needs = MB_CAP_ANY_SOURCE, .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    mb_scene_play(c, &(struct mb_scene){.count = 3,
                                        .sends = {{.tag = 0, .len = mb_case_size(c)},
                                                  {.tag = 1, .len = LEN},
                                                  {.tag = 2, .len = LEN}},
                                        .recvs = {{.gets = 2, .form = MB_OPEN_SOURCE},
                                                  {.gets = 1, .form = MB_OPEN_SOURCE},
                                                  {.gets = 0, .form = MB_OPEN_SOURCE}}});
}

MB_CASE(match, receive_with_no_message_waits, .rule = "match.selects", .vary = MB_VARY_SIZE)
{
    size_t size = mb_case_size(c);
    if (mb_case_sends(c)) {
        mb_give(c, 1, 0, size);
        mb_case_barrier(c);
        mb_give(c, 0, 1, size);
        return;
    }
    struct mb_case_op *op = mb_case_irecv(c, mb_exact(c, 0), size);
    mb_take(c, mb_exact(c, 1), mb_given(c, 1, 0, size));
    mb_expect_pending(c, op, "a receive for another tag to stay posted");
    mb_expect_untouched(c, op, 0);
    mb_case_barrier(c);
    mb_expect_message(c, op, mb_given(c, 0, 1, size));
}

/* Send to a and then to b, and receive b first: a target that confuses them swaps the two. */
static void tell_apart(struct mb_case *c, struct mb_key a, struct mb_key b, enum mb_wildcard form)
{
    if (mb_case_sends(c)) {
        a.rank = b.rank = MB_RECEIVER;
        mb_case_before_sends(c);
        mb_case_isend(c, a, mb_case_payload(c, 0, LEN));
        mb_case_isend(c, b, mb_case_payload(c, 1, LEN));
        mb_case_after_sends(c);
        return;
    }
    mb_case_before_recvs(c, b);
    struct mb_case_op *second = mb_case_irecv(c, mb_key_in_form(c, b, form), LEN);
    struct mb_case_op *first = mb_case_irecv(c, mb_key_in_form(c, a, form), LEN);
    mb_case_after_recvs(c);
    mb_expect_message(c, second, (struct mb_sent){MB_SENDER, b.tag, mb_case_payload(c, 1, LEN)});
    mb_expect_message(c, first, (struct mb_sent){MB_SENDER, a.tag, mb_case_payload(c, 0, LEN)});
}

/* A seeded value that is at most max with this bit set, and has it clear. */
static uint64_t without_bit(struct mb_case *c, uint64_t bit, uint64_t max)
{
    return mb_case_spread(c, 0, max - bit) & ~bit;
}

MB_CASE(match, every_tag_bit_counts, .rule = "match.selects", .vary = MB_VARY_ARRIVAL)
{
    uint64_t max = mb_case_view(c)->attr->max_tag;
    for (uint64_t bit = 1; bit != 0 && bit <= max; bit <<= 1) {
        struct mb_key clear = mb_key_of(mb_case_context(c), MB_SENDER, without_bit(c, bit, max));
        struct mb_key set = clear;
        set.tag |= bit;
        tell_apart(c, clear, set, MB_EXACT);
        tell_apart(c, set, clear, MB_OPEN_SOURCE);
    }
}

/* 0 and the highest tag are ordinary tags, and neither means "any". */
MB_CASE(match, lowest_and_highest_tag, .rule = "match.selects", .vary = MB_VARY_ARRIVAL)
{
    uint64_t max = mb_case_view(c)->attr->max_tag;
    const uint64_t tags[] = {0, 1, max - 1, max};
    for (size_t i = 0; i < MB_COUNT(tags) * MB_COUNT(tags); i++) {
        struct mb_key a = mb_key_of(mb_case_context(c), MB_SENDER, tags[i / MB_COUNT(tags)]);
        struct mb_key b = mb_key_of(mb_case_context(c), MB_SENDER, tags[i % MB_COUNT(tags)]);
        if (a.tag != b.tag && a.tag <= max && b.tag <= max)
            tell_apart(c, a, b, MB_EXACT);
    }
}

/* 10, 11 ... 99 times each power of ten, and the tag after. */
static uint64_t round_tag(size_t number)
{
    uint64_t tag = 10 + number / 2 % 90;
    for (size_t zeros = 3 + number / 180; zeros > 0; zeros--)
        tag *= 10;
    return tag + number % 2;
}

/* The powers of two and their neighbours, seeded tags of every width, round ones, every low tag,
 * and then some of every few. */
static uint64_t swept_tag(size_t number, uint64_t state, uint64_t max)
{
    if (number < 64 * 3)
        return (UINT64_C(1) << number / 3) + number % 3 - 1;
    if (number < SPREAD_TAGS)
        return number % 4 == 0 ? max - mb_spread(&state, 0, max) : mb_spread(&state, 0, max);
    number -= SPREAD_TAGS;
    if (number < ROUND_TAGS)
        return round_tag(number);
    number -= ROUND_TAGS;
    return number < DENSE_TAGS ? number : DENSE_TAGS + (number - DENSE_TAGS) * 16 + state % 16;
}

static void shape_tags(const struct mb_case *c, size_t number, struct mb_item *item)
{
    uint64_t max = mb_case_view(c)->attr->max_tag;
    uint64_t random = mb_stream_random(c, number);
    item->tag = mb_min(swept_tag(number, random >> 8, max), max);
    item->form = random % 4;
    item->synchronous = (random >> 2) % 16 == 0;
}

MB_CASE(match, whole_tag_range, .rule = "message.envelope", .needs = MB_CAP_ORDER)
{
    size_t count =
        SPREAD_TAGS + ROUND_TAGS + mb_min(DENSE_TAGS + SPARSE_TAGS, mb_case_view(c)->attr->max_tag);
    struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, count, 300), LEN, LEN);
    stream.shape = shape_tags;
    mb_stream_sweep(c, stream);
}

MB_CASE(context, separates_equal_keys, .rule = "match.context", .vary = MB_VARY_USUAL)
{
    if (mb_case_has_contexts(c, 2))
        mb_scene_play(
            c,
            &(struct mb_scene){
                .count = 2,
                .sends = {{.tag = 0, .len = mb_case_size(c), .context = 1}, {.tag = 0, .len = LEN}},
                .recvs = {{.gets = 1, .form = MB_AS_VARIED}, {.gets = 0, .form = MB_AS_VARIED}}});
}

MB_CASE(context, every_bit_counts, .rule = "match.context",
        .vary = MB_VARY_ARRIVAL | MB_VARY_WILDCARD)
{
    uint64_t max = mb_case_view(c)->attr->max_context;
    if (!mb_case_has_contexts(c, 2))
        return;
    for (uint64_t bit = 1; bit <= max; bit <<= 1) {
        struct mb_key clear = mb_key_of(without_bit(c, bit, max), MB_SENDER, mb_case_tag(c, 0));
        struct mb_key set = clear;
        set.context |= bit;
        bool swap = mb_case_random(c) % 2 == 0;
        tell_apart(c, swap ? set : clear, swap ? clear : set, MB_AS_VARIED);
    }
}

/* Where context and tag share a word or a hash, one must not stand in for the other. */
MB_CASE(context, is_not_mixed_with_the_tag, .rule = "match.context", .vary = MB_VARY_ARRIVAL)
{
    const struct mb_attr *attr = mb_case_view(c)->attr;
    if (!mb_case_has_contexts(c, 2))
        return;
    tell_apart(c, mb_key_of(1, MB_SENDER, 0), mb_key_of(0, MB_SENDER, 1), MB_EXACT);
    tell_apart(c, mb_key_of(1, MB_SENDER, 0), mb_key_of(0, MB_SENDER, attr->max_tag), MB_OPEN_TAG);
    tell_apart(c, mb_key_of(0, MB_SENDER, attr->max_tag),
               mb_key_of(attr->max_context, MB_SENDER, attr->max_tag), MB_OPEN_BOTH);
    for (uint64_t bit = 1; bit != 0 && bit <= attr->max_tag; bit <<= 1)
        tell_apart(c, mb_key_of(0, MB_SENDER, bit), mb_key_of(1, MB_SENDER, 0), MB_EXACT);
}

static void shape_contexts(const struct mb_case *c, size_t number, struct mb_item *item)
{
    uint32_t max = mb_case_view(c)->attr->max_context;
    uint64_t state = mb_stream_random(c, number);
    item->form = state % 4;
    item->context =
        number % 2 == 0 && number / 2 <= max ? number / 2 : max - mb_spread(&state, 0, max);
}

MB_CASE(context, whole_range, .rule = "match.context", .needs = MB_CAP_ORDER)
{
    size_t count = 2 * mb_min(DENSE_CONTEXTS, mb_case_view(c)->attr->max_context + 64ULL);
    struct mb_stream stream = mb_stream_of(c, mb_case_amount(c, count, 100), LEN, LEN);
    stream.shape = shape_contexts;
    mb_stream_sweep(c, stream);
}

/* Each rank keeps an open receive while its own send is acknowledged or pulled. */
MB_CASE(match, open_receive_ignores_protocol_traffic, .rule = "match.private",
        .needs = MB_CAP_WILDCARDS, .vary = MB_VARY_SIZE | MB_VARY_MODE)
{
    size_t size = mb_case_size(c);
    struct mb_key open = mb_key_of(mb_case_context(c), MB_ANY_SOURCE, MB_ANY_TAG);
    if (!mb_case_sends(c)) {
        mb_case_await(c, mb_exact(c, 0));
        mb_take(c, mb_exact(c, 0), mb_given(c, 0, 0, size));
        if (mb_case_has(c, MB_CAP_PROBE))
            mb_expect_miss(c, open, "nothing to be left of a message that has been received");
        mb_case_barrier(c);
        mb_case_isend(c, mb_case_key(c, MB_SENDER, 1), mb_case_payload(c, 1, LEN));
        return;
    }
    struct mb_case_op *op = mb_case_irecv(c, open, 256);
    mb_case_op_wait(c, mb_give(c, 0, 0, size));
    mb_expect_pending(c, op, "an open receive to stay posted while a send completes");
    mb_case_barrier(c);
    mb_expect_message(c, op, mb_case_sent(c, MB_RECEIVER, 1, 1, LEN));
}
