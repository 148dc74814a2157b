/* Does a send's completion mean what its level says? FI_MATCH_COMPLETE is the synchronous send,
 * which has cases of its own. */
#include "conformance/cases/ofi/raw_ops.h"

MB_RULES(
    {.id = "ofi.level.reuse",
     .text = "At every completion level that a provider offers, a send of any length "
             "completes, and its buffer is not read after that.",
     .cites = "fi_cq(3), COMPLETION EVENT SEMANTICS",
     .required = MB_OF_LIBFABRIC},
    {.id = "ofi.level.transmit",
     .text = "After FI_TRANSMIT_COMPLETE or a stronger completion, the message arrives with no "
             "further call by its sender.",
     .cites = "fi_cq(3), FI_TRANSMIT_COMPLETE",
     .required = MB_OF_LIBFABRIC},
    {.id = "ofi.level.delivery",
     .text = "After FI_DELIVERY_COMPLETE, the data is in the buffer of a receive that was "
             "already posted.",
     .cites = "fi_cq(3), FI_DELIVERY_COMPLETE",
     .required = MB_OF_LIBFABRIC})

/* How long a send gets to complete while its receiver makes no call. */
#define ALONE_NS (10 * MB_MS)

typedef void level_fn(const struct mb_raw *raw, struct mb_ofi_send how, size_t size);

static void each_level(struct mb_case *c, enum mb_ofi_level first, enum mb_ofi_level last,
                       level_fn *body)
{
    static const char *const names[] = {[MB_OFI_INJECT_COMPLETE] = "inject",
                                        [MB_OFI_TRANSMIT_COMPLETE] = "transmit",
                                        [MB_OFI_DELIVERY_COMPLETE] = "delivery",
                                        [MB_OFI_MATCH_COMPLETE] = "match"};
    static const size_t sizes[] = {0, 8, 1000, 4097, 65537, 1048577};
    struct mb_raw raw;
    if (!mb_raw_open(c, &raw))
        return;
    bool offered = false;
    for (enum mb_ofi_level level = first; level <= last; level++) {
        if (!raw.claims->levels[level])
            continue;
        offered = true;
        for (size_t i = 0; i < MB_COUNT(sizes); i++) {
            if (sizes[i] > mb_case_view(c)->attr->max_message ||
                !mb_case_variant(c, "level=%s size=%zu", names[level], sizes[i]))
                continue;
            struct mb_ofi_send how = {.rank = MB_RECEIVER,
                                      .bits = mb_raw_bits(&raw),
                                      .call = MB_OFI_SENDMSG,
                                      .level = level};
            body(&raw, how, sizes[i]);
        }
    }
    if (!offered)
        mb_case_skip(c, "the provider offers no such completion level");
}

static void pass_both_ways(const struct mb_raw *raw, struct mb_ofi_send how, size_t size)
{
    mb_raw_pass(raw, how, mb_case_payload(raw->c, 0, size), false);
    mb_raw_pass(raw, how, mb_case_payload(raw->c, 1, 8), false);
    mb_raw_pass(raw, how, mb_case_payload(raw->c, 2, size), true);
    mb_raw_pass(raw, how, mb_case_payload(raw->c, 3, 8), true);
}

MB_CASE(ofi, completion_frees_the_buffer, .rule = "ofi.level.reuse", .only = MB_OF_LIBFABRIC,
        .one_source_mode = true)
{
    each_level(c, MB_OFI_INJECT_COMPLETE, MB_OFI_MATCH_COMPLETE, pass_both_ways);
}

/* The receiver posts and goes to sleep, and the sender gives its send a chance to complete. Both
 * return with no call made since then. */
static struct mb_raw_op send_to_a_sleeper(const struct mb_raw *raw, struct mb_ofi_send how,
                                          struct mb_payload payload)
{
    struct mb_case *c = raw->c;
    struct mb_raw_op op = {0};
    /* Making a connection may need calls on both sides. */
    mb_raw_pass(raw, (struct mb_ofi_send){.bits = how.bits, .call = MB_OFI_SEND},
                mb_case_payload(c, 1, 8), false);
    if (mb_case_rank(c) == MB_RECEIVER)
        op = mb_raw_recv(raw, (struct mb_ofi_match){MB_ANY_SOURCE, how.bits, 0}, payload.len);
    mb_case_barrier(c);
    mb_case_barrier_still(c);
    if (mb_case_rank(c) == MB_SENDER) {
        op = mb_raw_send(raw, how, payload);
        uint64_t until = mb_clock_ns() + ALONE_NS;
        while (!mb_raw_test(raw, &op) && mb_clock_ns() < until)
            continue;
    }
    mb_case_barrier_still(c);
    return op;
}

static void fall_silent(const struct mb_raw *raw, struct mb_ofi_send how, size_t size)
{
    struct mb_payload payload = mb_case_payload(raw->c, 0, size);
    struct mb_raw_op op = send_to_a_sleeper(raw, how, payload);
    if (op.sends) {
        mb_raw_wait(raw, &op);
        mb_case_barrier_still(raw->c);
    } else {
        mb_raw_expect(raw, &op, how.bits, payload);
        mb_case_barrier(raw->c);
    }
}

MB_CASE(ofi, transmit_complete_needs_no_sender, .rule = "ofi.level.transmit",
        .only = MB_OF_LIBFABRIC, .one_source_mode = true)
{
    each_level(c, MB_OFI_TRANSMIT_COMPLETE, MB_OFI_MATCH_COMPLETE, fall_silent);
}

static void look_at_once(const struct mb_raw *raw, struct mb_ofi_send how, size_t size)
{
    struct mb_case *c = raw->c;
    struct mb_payload payload = mb_case_payload(c, 0, size);
    struct mb_raw_op op = send_to_a_sleeper(raw, how, payload);
    size_t placed = op.sends ? 0 : mb_buffer_check(op.buf, payload, size);
    bool completed = mb_case_greatest(c, op.sends && op.request == NULL) != 0;
    if (op.sends) {
        mb_raw_wait(raw, &op);
        return;
    }
    mb_case_expect(c, "data_placed", !completed || placed == size,
                   "the data in place once the send has completed", "%zu of %zu bytes", placed,
                   size);
    mb_raw_expect(raw, &op, how.bits, payload);
}

MB_CASE(ofi, delivery_complete_means_placed, .rule = "ofi.level.delivery", .only = MB_OF_LIBFABRIC,
        .one_source_mode = true)
{
    each_level(c, MB_OFI_DELIVERY_COMPLETE, MB_OFI_DELIVERY_COMPLETE, look_at_once);
}
