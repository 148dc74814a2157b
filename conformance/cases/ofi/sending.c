/* Does each way of sending do what a provider advertises: remote CQ data, inject, and flags? */
#include "conformance/cases/ofi/raw_ops.h"
#include <inttypes.h>

MB_RULES({.id = "ofi.data",
          .text = "A receive's completion carries all cq_data_size bytes of the sender's remote CQ "
                  "data, and has FI_REMOTE_CQ_DATA set only if there was any.",
          .cites = "fi_cq(3), COMPLETION FIELDS; fi_domain(3), cq_data_size",
          .required = MB_OF_LIBFABRIC},
         {.id = "ofi.inject",
          .text = "An inject of up to inject_size bytes frees its buffer as the call returns, and "
                  "fi_tinject writes no completion.",
          .cites = "fi_msg(3), fi_inject; fi_tagged(3), FI_INJECT",
          .required = MB_OF_LIBFABRIC},
         {.id = "ofi.flags",
          .text = "A tagged operation's completion has FI_TAGGED set, with FI_SEND or FI_RECV.",
          .cites = "fi_cq(3), COMPLETION FIELDS: flags are set for all relevant completions",
          .required = MB_OF_LIBFABRIC})

#define BURST 200

static bool can_send(const struct mb_raw *raw, enum mb_ofi_call call, size_t size)
{
    return !mb_raw_injects(call) ||
           (raw->claims->inject_size > 0 && size <= raw->claims->inject_size);
}

static void pass_data(const struct mb_raw *raw, struct mb_ofi_send how)
{
    struct mb_case *c = raw->c;
    size_t bytes = raw->claims->data_bytes;
    uint64_t carried = bytes >= sizeof(uint64_t) ? UINT64_MAX : (UINT64_C(1) << (8 * bytes)) - 1;
    how.bits = mb_raw_bits(raw);
    how.data &= carried;
    struct mb_ofi_completion got =
        mb_raw_pass(raw, how, mb_case_payload(c, how.bits, mb_case_size(c)),
                    mb_case_view(c)->unexpected)
            .completion;
    if (mb_case_rank(c) != MB_RECEIVER)
        return;
    if (!how.has_data) {
        mb_case_expect(c, "stray_cq_data", !got.has_data, "no FI_REMOTE_CQ_DATA without data",
                       "the flag after %s", mb_raw_call_name(how.call));
        return;
    }
    mb_case_expect(c, "cq_data_flag", got.has_data, "FI_REMOTE_CQ_DATA", "no such flag after %s",
                   mb_raw_call_name(how.call));
    mb_case_expect(c, "cq_data", (got.data & carried) == how.data, "the sender's CQ data",
                   "%#" PRIx64 ", not %#" PRIx64 ", after %s", got.data, how.data,
                   mb_raw_call_name(how.call));
}

/* It runs for both ways of carrying the source, since psm3 has CQ data only when it is asked to. */
MB_CASE(ofi, remote_cq_data, .rule = "ofi.data", .only = MB_OF_LIBFABRIC,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL)
{
    struct mb_raw raw;
    if (!mb_raw_open(c, &raw))
        return;
    if (raw.claims->data_bytes == 0) {
        mb_case_skip(c, "the provider's cq_data_size is 0");
        return;
    }
    for (enum mb_ofi_call call = MB_OFI_SENDMSG; call <= MB_OFI_INJECT; call++) {
        if (!can_send(&raw, call, mb_case_size(c)))
            continue;
        const uint64_t values[] = {UINT64_MAX, 0, mb_case_random(c)};
        for (size_t i = 0; i < MB_COUNT(values); i++)
            pass_data(&raw,
                      (struct mb_ofi_send){.call = call, .has_data = true, .data = values[i]});
        pass_data(&raw, (struct mb_ofi_send){.call = call});
    }
}

/* So many in a row that the provider cannot put them all on the wire at once. */
static void inject_burst(const struct mb_raw *raw, enum mb_ofi_call call, size_t size)
{
    struct mb_case *c = raw->c;
    struct mb_ofi_send to = {.rank = MB_RECEIVER, .bits = mb_raw_bits(raw), .call = call};
    struct mb_ofi_match from = {.rank = MB_ANY_SOURCE, .bits = to.bits};
    unsigned strays = raw->ops->strays(raw->self);
    struct mb_raw_op ops[BURST];
    for (unsigned i = 0; i < BURST; i++) {
        if (mb_case_rank(c) == MB_SENDER) {
            ops[i] = mb_raw_send(raw, to, mb_case_payload(c, i, size));
        } else {
            ops[i] = mb_raw_recv(raw, from, size);
            mb_raw_expect(raw, &ops[i], to.bits, mb_case_payload(c, i, size));
        }
    }
    for (unsigned i = 0; i < BURST; i++)
        mb_raw_wait(raw, &ops[i]);
    mb_case_barrier(c);
    mb_case_expect_equal(c, "stray_completion", "completions that name no operation",
                         raw->ops->strays(raw->self) - strays, 0);
}

MB_CASE(ofi, inject_size, .rule = "ofi.inject", .only = MB_OF_LIBFABRIC, .one_source_mode = true)
{
    static const enum mb_ofi_call calls[] = {MB_OFI_INJECT, MB_OFI_SENDMSG_INJECT};
    struct mb_raw raw;
    if (!mb_raw_open(c, &raw))
        return;
    size_t most = raw.claims->inject_size;
    if (most == 0) {
        mb_case_skip(c, "the provider's inject_size is 0");
        return;
    }
    const size_t sizes[] = {0, 1, most / 2, most - 1, most};
    for (size_t i = 0; i < MB_COUNT(calls); i++)
        for (size_t j = 0; j < MB_COUNT(sizes); j++)
            if (mb_case_variant(c, "call=%s size=%zu", mb_raw_call_name(calls[i]), sizes[j]))
                inject_burst(&raw, calls[i], sizes[j]);
}

MB_CASE(ofi, completion_flags, .rule = "ofi.flags", .only = MB_OF_LIBFABRIC,
        .vary = MB_VARY_SIZE | MB_VARY_ARRIVAL, .one_source_mode = true)
{
    struct mb_raw raw;
    if (!mb_raw_open(c, &raw))
        return;
    struct mb_ofi_send how = {.bits = mb_raw_bits(&raw), .call = MB_OFI_SEND};
    struct mb_raw_op op =
        mb_raw_pass(&raw, how, mb_case_payload(c, 0, mb_case_size(c)), mb_case_view(c)->unexpected);
    const struct mb_ofi_completion *got = &op.completion;
    mb_case_expect(c, "cq_flags",
                   got->tagged && got->sent == op.sends && got->received == !op.sends,
                   op.sends ? "FI_TAGGED and FI_SEND" : "FI_TAGGED and FI_RECV", "these:%s%s%s",
                   got->tagged ? " FI_TAGGED" : "", got->sent ? " FI_SEND" : "",
                   got->received ? " FI_RECV" : "");
}
