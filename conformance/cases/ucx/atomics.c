/* Atomic operations. */
#include "conformance/cases/ucx/region.h"
#include <inttypes.h>

#define REGION_BYTES 256

static const char *const op_names[] = {"add", "swap", "cswap", "and", "or", "xor"};

struct kind {
    ucp_atomic_op_t opcode;
    size_t width;
    bool fetches;
    unsigned flags;
};

static uint64_t narrowed(size_t width, uint64_t value)
{
    return width == 4 ? (uint32_t)value : value;
}

static void store(void *at, size_t width, uint64_t value)
{
    mb_buffer_write(at, width == 4 ? (void *)&(uint32_t){value} : (void *)&value, width);
}

static uint64_t load(const void *at, size_t width)
{
    uint32_t half = 0;
    uint64_t whole = 0;
    mb_buffer_read(at, width == 4 ? (void *)&half : (void *)&whole, width);
    return half | whole;
}

/* The names are those of the table in ucp.h: y is in the target's memory. */
struct values {
    uint64_t x, y, z;
};

static uint64_t result_of(struct kind kind, struct values v)
{
    switch (kind.opcode) {
    case UCP_ATOMIC_OP_ADD: return narrowed(kind.width, v.y + v.x);
    case UCP_ATOMIC_OP_SWAP: return v.x;
    case UCP_ATOMIC_OP_CSWAP: return v.x == v.y ? v.z : v.y;
    case UCP_ATOMIC_OP_AND: return v.y & v.x;
    case UCP_ATOMIC_OP_OR: return v.y | v.x;
    default: return v.y ^ v.x;
    }
}

static struct mb_ucp_op *start(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                               size_t offset, struct kind kind, struct values v)
{
    struct mb_ucp_args args = mb_ucp_access(region, MB_UCP_ATOMIC, offset, NULL);
    args.flags = kind.flags;
    args.opcode = kind.opcode;
    args.width = kind.width;
    args.operand = mb_case_buffer(p->c, kind.width);
    store(args.operand, kind.width, v.x);
    if (kind.fetches) {
        args.reply = mb_case_buffer(p->c, kind.width);
        store(args.reply, kind.width, v.z);
    }
    struct mb_ucp_op *op = mb_ucp_start(p, args);
    if (!kind.fetches)
        store(args.operand, kind.width, ~v.x); /* ucp.h frees it as soon as the call returns */
    return op;
}

static uint64_t finish(struct mb_ucp_op *op)
{
    mb_ucp_await_success(op);
    return op->args.reply != NULL ? load(op->args.reply, op->args.width) : 0;
}

static void expect_value(struct mb_case *c, const char *check, const char *what, uint64_t seen,
                         uint64_t expected)
{
    mb_case_expect(c, check, seen == expected, what, "%#" PRIx64 ", not %#" PRIx64, seen, expected);
}

/* Seeded values, equal ones, ones that differ only at either end, and a carry through every bit. */
#define TRIALS 5

static struct values draw(struct mb_case *c, size_t width, size_t trial)
{
    struct values v = {mb_case_random(c), mb_case_random(c), mb_case_random(c)};
    const uint64_t xs[TRIALS] = {v.x, v.y, v.y ^ 1, v.y ^ UINT64_C(1) << (8 * width - 1), -v.y};
    return (struct values){narrowed(width, xs[trial]), narrowed(width, v.y), narrowed(width, v.z)};
}

/* Each trial has its own word, between poisoned ones, and on every alignment that its width has. */
static void operate(struct mb_ucp_pair *p, const struct mb_ucp_region *region, struct kind kind)
{
    struct mb_case *c = p->c;
    size_t stride = 3 * kind.width;
    struct values values[TRIALS];
    struct mb_ucp_op *ops[TRIALS];
    mb_buffer_set(region->base, MB_POISON, region->len);
    for (size_t i = 0; i < TRIALS; i++) {
        values[i] = draw(c, kind.width, i);
        store(region->base + i * stride + kind.width, kind.width, values[i].y);
    }
    mb_case_barrier(c);
    if (!p->is_target) {
        for (size_t i = 0; i < TRIALS; i++)
            ops[i] = start(p, region, i * stride + kind.width, kind, values[i]);
        for (size_t i = 0; i < TRIALS; i++)
            expect_value(c, "data.fetched", "the word's earlier value", finish(ops[i]),
                         kind.fetches ? values[i].y : 0);
        for (size_t i = 0; i < TRIALS; i++)
            mb_ucp_end(ops[i]);
        mb_ucp_flush(p);
    }
    mb_case_barrier(c);
    for (size_t i = 0; i < TRIALS && p->is_target; i++) {
        unsigned char *word = region->base + i * stride + kind.width;
        expect_value(c, "data", "the operation's result", load(word, kind.width),
                     result_of(kind, values[i]));
        mb_case_expect_untouched(c, word - kind.width, kind.width);
        mb_case_expect_untouched(c, word + kind.width, kind.width);
    }
}

/* The kinds in turn. False for a swap that does not fetch, which ucp.h does not allow. */
#define KINDS (4 * MB_COUNT(op_names))

static bool kind_at(size_t i, struct kind *kind)
{
    *kind = (struct kind){i / 4, i % 2 == 0 ? 4 : 8, i / 2 % 2 == 1};
    return kind->fetches ||
           (kind->opcode != UCP_ATOMIC_OP_SWAP && kind->opcode != UCP_ATOMIC_OP_CSWAP);
}

static bool begin(struct mb_ucp_pair *p, struct kind kind, const char *memory)
{
    return mb_ucp_variant(p, "call=ucp_atomic_op_nbx op=%s%s size=%zu flags=%s memory=%s",
                          kind.fetches ? "fetch_" : "", op_names[kind.opcode], kind.width,
                          mb_ucp_flag_names(kind.flags).text, memory);
}

static void vary_operations(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                            const char *memory)
{
    struct kind kind;
    for (size_t i = 0; i < KINDS; i++) {
        if (!kind_at(i, &kind))
            continue;
        MB_UCP_EACH_FLAGS (flags, p, MB_UCP_ATOMIC, MB_UCP_WORDS) {
            kind.flags = flags;
            if ((flags == 0 || mb_ucp_sample(p, 3)) && begin(p, kind, memory))
                operate(p, region, kind);
        }
    }
}

MB_UCP_BODY(atomic, operations)
{
    mb_ucp_with_regions(p, REGION_BYTES, vary_operations);
}

/* ---- Two ranks at one word ---- */

#define IN_FLIGHT 25

/* The operand that sets, clears or flips a bit that only this rank changes. */
static uint64_t bit_operand(struct kind kind, unsigned bit)
{
    return kind.opcode == UCP_ATOMIC_OP_AND ? ~(UINT64_C(1) << bit) : UINT64_C(1) << bit;
}

/* Add 1 so many times. Gives the sum of what was fetched. */
static uint64_t count_up(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                         struct kind kind, size_t times)
{
    uint64_t sum = 0, guess = 0;
    for (size_t done = 0; done < times;) {
        struct mb_ucp_op *ops[IN_FLIGHT];
        size_t count = kind.opcode == UCP_ATOMIC_OP_CSWAP ? 1 : IN_FLIGHT;
        struct values v = {kind.opcode == UCP_ATOMIC_OP_CSWAP ? guess : 1, 0, guess + 1};
        for (size_t i = 0; i < count; i++)
            ops[i] = start(p, region, 0, kind, v);
        for (size_t i = 0; i < count; i++) {
            uint64_t old = finish(ops[i]);
            bool took = kind.opcode != UCP_ATOMIC_OP_CSWAP || old == guess;
            mb_ucp_end(ops[i]);
            sum += took ? old : 0;
            done += took;
            guess = old + took;
        }
    }
    return sum;
}

/* Swap in the numbers from first on. Gives the sum of what came out. */
static uint64_t swap_in(struct mb_ucp_pair *p, const struct mb_ucp_region *region, struct kind kind,
                        uint64_t first, size_t times)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < times; i++) {
        struct mb_ucp_op *op = start(p, region, 0, kind, (struct values){first + i});
        sum += finish(op);
        mb_ucp_end(op);
    }
    return sum;
}

/* Each of the two ranks changes every other bit, once. */
static void change_bits(struct mb_ucp_pair *p, const struct mb_ucp_region *region, struct kind kind,
                        unsigned first)
{
    for (unsigned bit = first; bit < 8 * kind.width; bit += 2)
        mb_ucp_finish(start(p, region, 0, kind, (struct values){bit_operand(kind, bit)}));
}

/* Whatever the order, the values that come out and the one that stays are 0 to 2 * times. */
static void contend(struct mb_ucp_pair *p, const struct mb_ucp_region *region, struct kind kind)
{
    struct mb_case *c = p->c;
    size_t times = p->quick ? IN_FLIGHT : 8 * IN_FLIGHT;
    bool on_bits = kind.opcode >= UCP_ATOMIC_OP_AND, second = mb_case_rank(c) > MB_UCP_TARGET;
    uint64_t ones = narrowed(kind.width, UINT64_MAX), sums[3], mine = 0;
    uint64_t initial = kind.opcode == UCP_ATOMIC_OP_AND ? ones : 0;
    store(region->base, kind.width, initial);
    mb_case_barrier(c);
    if (!p->is_target) {
        if (on_bits)
            change_bits(p, region, kind, second);
        else if (kind.opcode == UCP_ATOMIC_OP_SWAP)
            mine = swap_in(p, region, kind, 1 + second * times, times);
        else
            mine = count_up(p, region, kind, times);
        mb_ucp_flush(p);
    }
    mb_case_allgather(c, &mine, sizeof mine, sums);
    if (!p->is_target)
        return;
    uint64_t last = load(region->base, kind.width);
    if (kind.opcode != UCP_ATOMIC_OP_SWAP)
        expect_value(c, "data", "the effect of every operation", last,
                     on_bits ? initial ^ ones : 2 * times);
    if (kind.fetches && !on_bits)
        expect_value(c, "data.fetched", "each value to be fetched once", sums[0] + sums[2] + last,
                     times * (2 * times + 1));
}

static void vary_contention(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                            const char *memory)
{
    struct kind kind;
    for (size_t i = 0; i < KINDS; i++)
        if (kind_at(i, &kind) && begin(p, kind, memory))
            contend(p, region, kind);
}

MB_UCP_BODY(atomic, contention)
{
    mb_ucp_with_regions(p, REGION_BYTES, vary_contention);
}
