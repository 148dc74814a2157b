/* Atomic operations. */
#include "conformance/cases/ofi/direct/atomic_model.h"
#include "conformance/cases/ofi/rig/rig.h"

MB_RULES(MB_FI_RULE("ofi_atomic.updates", "fi_atomic(3), Atomic Operations",
                    "Each operation on each type that fi_query_atomic admits leaves the target as "
                    "the manual's expression does."),
         MB_FI_RULE("ofi_atomic.fetches", "fi_atomic(3), Fetch-Atomic Functions",
                    "Each fetching operation that is admitted does the same, and returns the "
                    "target's earlier value."),
         MB_FI_RULE("ofi_atomic.compares", "fi_atomic(3), Compare-Atomic Functions",
                    "Each comparing operation that is admitted swaps exactly when its condition "
                    "holds, and returns the target's earlier value."),
         MB_FI_RULE("ofi_atomic.forms", "fi_atomic(3), Base Atomic Functions and FLAGS",
                    "The vector, message and inject forms of an atomic operation pair up the "
                    "elements of all their lists."),
         MB_FI_RULE("ofi_atomic.count", "fi_atomic(3), Atomic Valid Functions",
                    "An atomic operation takes as many elements as fi_query_atomic says."),
         MB_FI_RULE("ofi_atomic.contention", "fi_atomic(3), DESCRIPTION",
                    "Atomic operations of two processes on one element lose no update, and no two "
                    "fetch the same value."))

#define TYPES                                                                                      \
    "type: int8 uint64 double_complex / uint8 int16 uint16 int32 uint32 int64 int128 uint128 "     \
    "float double long_double float_complex long_double_complex"
#define ARITHMETIC "operator: min max sum prod lor land bor band lxor bxor write"
#define ELEMENTS 24
#define MOST_BYTES (1 << 20)

struct operation {
    const char *call;
    const struct mb_fi_type *type;
    enum fi_op op;
    size_t count, pieces, remote_pieces;
    uint64_t flags;
};

/* The greatest count. The domain and the endpoint must agree on whether there is one. */
static size_t admitted(struct mb_fi *t, const struct operation *o)
{
    enum mb_fi_verb verb = mb_fi_call(o->call)->verb;
    enum fi_datatype type = o->type->type;
    struct fi_atomic_attr attr = {0};
    size_t count = 0;
    int queried = fi_query_atomic(t->a->domain, type, o->op, &attr,
                                  verb == MB_FI_FETCHES    ? FI_FETCH_ATOMIC
                                  : verb == MB_FI_COMPARES ? FI_COMPARE_ATOMIC
                                                           : 0);
    int valid = verb == MB_FI_UPDATES   ? fi_atomicvalid(t->a->ep, type, o->op, &count)
                : verb == MB_FI_FETCHES ? fi_fetch_atomicvalid(t->a->ep, type, o->op, &count)
                                        : fi_compare_atomicvalid(t->a->ep, type, o->op, &count);
    if (valid != 0 || (queried == 0 && attr.size != o->type->size && o->type->size > 8))
        mb_fi_skip(t, "some variants are not among the provider's atomic operations");
    if (queried == -FI_ENOSYS)
        return count;
    mb_fi_expect_result(t, "fi_query_atomic", queried, 0);
    mb_fi_expect_equal(t, "query_size", "an element size of", attr.size, o->type->size);
    return mb_min(count, attr.count);
}

static void expect_elements(struct mb_fi *t, const char *check, const struct operation *o,
                            struct mb_buffer_list list, const char *expected)
{
    size_t size = o->type->size, index = 0;
    for (size_t i = 0; i < list.count; i++) {
        for (size_t at = 0; at < list.iov[i].iov_len; at += size, index++) {
            char element[MB_FI_LARGEST_ELEMENT];
            mb_buffer_read((char *)list.iov[i].iov_base + at, element, size);
            MB_FI_EXPECT(t, check, mb_fi_model_equal(o->type, element, expected + index * size),
                         "the values that the manual gives", "another in element %zu of %zu", index,
                         o->count);
        }
    }
    MB_FI_EXPECT(t, MB_CHECK_OVERRUN, mb_buffer_list_clean_after(list, o->count * size),
                 "untouched memory beside the elements", "a write there");
}

/* The result is visible at the target once a later message has arrived there. */
static void run(struct mb_fi *t, const struct operation *o)
{
    if (!t->has_traffic) /* ofi_rma.first_contact has the rule on that */
        mb_fi_pass(t->a, t->b, 1);
    size_t size = o->type->size, len = o->count * size;
    char *before = mb_case_scratch(t->c, 4 * len), *after = before + len;
    char *operand = after + len, *compare = operand + len;
    for (size_t at = 0; at < len; at += size) {
        uint64_t random = mb_case_random(t->c);
        mb_fi_model_draw(o->type, o->op, random, before + at);
        mb_fi_model_draw(o->type, o->op, random + 1, operand + at);
        mb_fi_model_draw(o->type, o->op, random + (random % 3 == 0 ? 0 : 2), compare + at);
        memcpy(after + at, before + at, size);
        mb_fi_model_apply(o->type, o->op, after + at, operand + at, compare + at);
    }
    struct mb_fi_region *window = mb_fi_register(t->b, mb_fi_list(t, len, o->remote_pieces, size),
                                                 FI_REMOTE_READ | FI_REMOTE_WRITE);
    for (size_t i = 0, at = 0; i < window->list.count; at += window->list.iov[i++].iov_len)
        mb_buffer_write(window->list.iov[i].iov_base, before + at, window->list.iov[i].iov_len);
    struct mb_fi_op *op = MB_FI_POST(t->a, o->call, t->b, len, o->pieces, o->flags,
                                     .region = window, .type = o->type->type, .op = o->op,
                                     .unit = size, .operand = operand, .compare = compare);
    mb_fi_finish(op);
    if (op->call->verb != MB_FI_UPDATES)
        expect_elements(t, "data.fetched", o, op->result, before);
    mb_fi_pass(t->a, t->b, 1);
    /* An inject has no completion after which to send that message. */
    for (struct mb_fi_wait wait = {0}; op->args.silent &&
                                       mb_buffer_compare(window->start, after, len) != len &&
                                       mb_fi_poll(t, &wait);)
        continue;
    expect_elements(t, "data", o, window->list, after);
}

static bool is_undefined(const struct mb_fi *t)
{
    const struct mb_fi_type *type = mb_fi_type_named(mb_fi_value(t, "type"));
    return type == NULL || !mb_fi_model_defines(type, mb_fi_op_named(mb_fi_value(t, "operator")));
}

static void run_pairing(struct mb_fi *t, const char *call)
{
    struct operation o = {call, mb_fi_type_named(mb_fi_value(t, "type")),
                          mb_fi_op_named(mb_fi_value(t, "operator")), .count = 1};
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | FI_ATOMIC});
    size_t most = mb_min(admitted(t, &o), ELEMENTS);
    run(t, &o);
    o.count = most;
    for (size_t done = 0; most > 0 && done < ELEMENTS; done += most)
        run(t, &o);
}

MB_FI_CASE(ofi_atomic, updates, .keeps_pair = true, .leaves_out = is_undefined,
           .axes = {ARITHMETIC, TYPES})
{
    run_pairing(t, "fi_atomic");
}

MB_FI_CASE(ofi_atomic, fetches, .keeps_pair = true, .leaves_out = is_undefined,
           .axes = {ARITHMETIC " read", TYPES})
{
    run_pairing(t, "fi_fetch_atomic");
}

MB_FI_CASE(ofi_atomic, compares, .keeps_pair = true, .leaves_out = is_undefined,
           .axes = {"operator: cswap cswap_ne cswap_le cswap_lt cswap_ge cswap_gt mswap", TYPES})
{
    run_pairing(t, "fi_compare_atomic");
}

static struct operation usual_operation(const struct mb_fi *t)
{
    const char *call = mb_fi_value(t, "call");
    return (struct operation){call, mb_fi_type_named(mb_fi_value(t, "type")),
                              mb_fi_call(call)->verb == MB_FI_COMPARES ? FI_CSWAP : FI_SUM};
}

static bool lacks_shape(const struct mb_fi *t)
{
    return !mb_fi_is(t, "call=*msg") && !mb_fi_is(t, "shape=local");
}

MB_FI_CASE(ofi_atomic, forms, .keeps_pair = true, .leaves_out = lacks_shape,
           .axes = {"endpoint: rdm / msg",
                    "call: fi_inject_atomic fi_atomicv fi_atomicmsg fi_fetch_atomicv "
                    "fi_fetch_atomicmsg fi_compare_atomicv fi_compare_atomicmsg",
                    "shape: local remote both inject", "type: uint32 / uint8 int64"})
{
    struct operation o = usual_operation(t);
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | FI_ATOMIC});
    const struct fi_tx_attr *limits = t->info->tx_attr;
    bool injects = mb_fi_is(t, "call=fi_inject_atomic") || mb_fi_is(t, "shape=inject");
    o.count = mb_min(admitted(t, &o), ELEMENTS);
    if (injects)
        o.count = mb_max(mb_min(o.count, limits->inject_size / (2 * o.type->size)), 1);
    o.flags = injects ? FI_INJECT : 0;
    o.pieces = injects || mb_fi_is(t, "shape=remote") ? 1 : limits->iov_limit;
    o.remote_pieces = mb_fi_is(t, "shape=remote|both") ? limits->rma_iov_limit : 1;
    run(t, &o);
}

MB_FI_CASE(ofi_atomic, count, .keeps_pair = true,
           .axes = {"call: fi_atomic fi_fetch_atomic fi_compare_atomic", "type: uint64 / uint8"})
{
    struct operation o = usual_operation(t);
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | FI_ATOMIC});
    o.count = mb_min(admitted(t, &o), MOST_BYTES / o.type->size);
    run(t, &o);
}

/* One attempt to raise a counter by 1. Returns whether it did, from *seen. */
static bool raise_once(struct mb_fi *t, struct mb_fi_args args, uint64_t *seen)
{
    bool swaps = mb_fi_call(args.call)->verb == MB_FI_COMPARES;
    uint64_t guess = *seen, operand = swaps ? guess + 1 : 1;
    args.op = swaps ? FI_CSWAP : FI_SUM;
    args.operand = &operand;
    args.compare = &guess;
    struct mb_fi_op *op = mb_fi_post(t->a, args);
    mb_fi_finish(op);
    if (op->call->verb != MB_FI_UPDATES)
        mb_buffer_read(op->result.iov->iov_base, seen, sizeof *seen);
    return !swaps || *seen == guess;
}

/* Both ranks connect to the target first, so that they start together. */
static void greet(struct mb_fi *t, const struct mb_fi_ep *target)
{
    struct mb_fi_op *in[2] = {NULL, NULL};
    for (size_t i = 0; i < 2 && target == t->b; i++)
        in[i] = MB_FI_POST(t->b, "fi_recv", .len = 1);
    mb_fi_finish(MB_FI_POST(t->a, "fi_send", target, 1));
    for (size_t i = 0; i < 2 && target == t->b; i++)
        mb_fi_finish(in[i]);
    mb_fi_barrier(t);
}

MB_FI_CASE(ofi_atomic, contention, .on_both_ranks = true, .keeps_pair = true,
           .axes = {"call: fi_fetch_atomic fi_compare_atomic / fi_atomicmsg"})
{
    struct mb_fi_ep *b[2];
    size_t rounds = mb_case_view(t->c)->quick ? 16 : 200;
    bool fetches = !mb_fi_is(t, "call=fi_atomicmsg");
    mb_fi_pair_ranks(
        t, (struct mb_fi_needs){FI_MSG | FI_ATOMIC, .tx_flags = fetches ? 0 : FI_DELIVERY_COMPLETE},
        b);
    greet(t, b[0]);
    struct mb_fi_region *window = mb_fi_window(t->b, sizeof(uint64_t)), all[2];
    mb_buffer_set(window->start, 0, sizeof(uint64_t));
    mb_case_allgather(t->c, window, sizeof *window, all);
    struct mb_fi_region counter = {.address = all[0].address, .key = all[0].key};
    struct mb_fi_args args = {mb_fi_value(t, "call"),  b[0],
                              sizeof(uint64_t),        .flags = FI_DELIVERY_COMPLETE,
                              .region = &counter,      .type = FI_UINT64,
                              .unit = sizeof(uint64_t)};
    uint64_t *mine = mb_case_scratch(t->c, 3 * rounds * sizeof *mine), *both = mine + rounds,
             seen = 0;
    /* An attempt fails only if the other rank has got one in. */
    for (size_t i = 0, failures = 0; i < rounds;) {
        if (raise_once(t, args, &seen))
            mine[i++] = seen++;
        else
            failures++;
        MB_FI_EXPECT(t, "data.fetched", failures <= rounds,
                     "no more failed swaps than the other rank's swaps", "%zu", failures);
    }
    mb_fi_barrier(t);
    mb_case_allgather(t->c, mine, rounds * sizeof *mine, both);
    bool *taken = mb_case_scratch(t->c, 2 * rounds);
    for (size_t i = 0; fetches && i < 2 * rounds; i++) {
        MB_FI_EXPECT(t, "data.fetched", both[i] < 2 * rounds && !taken[both[i]],
                     "each earlier value to be fetched once", "%" PRIu64 " out of turn", both[i]);
        taken[both[i]] = true;
    }
    mb_buffer_read(window->start, &seen, sizeof seen);
    mb_fi_expect_equal(t, "data", "a total of", seen, mb_case_rank(t->c) == 0 ? 2 * rounds : 0);
}
