/* Seeded operands, and their reduction one rank after another. */
#include "conformance/cases/coll/serial.h"
#include "impl/util/random.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The matrix with rows (a, b) and (0, c). */
struct triangle {
    uint32_t a, b, c;
};

static void multiply(void *context, const void *in, void *inout, size_t count)
{
    (void)context;
    for (size_t at = 0; at < count * sizeof(struct triangle); at += sizeof(struct triangle)) {
        struct triangle x;
        struct triangle y;
        memcpy(&x, (const char *)in + at, sizeof x);
        memcpy(&y, (char *)inout + at, sizeof y);
        struct triangle product = {x.a * y.a, x.a * y.b + x.b * y.c, x.c * y.c};
        memcpy((char *)inout + at, &product, sizeof product);
    }
}

static void add_bytes(void *context, const void *in, void *inout, size_t count)
{
    (void)context;
    for (size_t at = 0; at < count * sizeof(struct triangle); at++)
        ((unsigned char *)inout)[at] += ((const unsigned char *)in)[at];
}

struct mb_reduction mb_serial_user_operator(bool commutative)
{
    return (struct mb_reduction){.op = MB_OP_USER,
                                 .function = commutative ? add_bytes : multiply,
                                 .element_size = sizeof(struct triangle),
                                 .commutative = commutative};
}

size_t mb_serial_element_size(const struct mb_reduction *reduction)
{
    return reduction->op == MB_OP_USER ? reduction->element_size : mb_type_size(reduction->type);
}

static bool is_signed(enum mb_type type)
{
    return type == MB_TYPE_INT8 || type == MB_TYPE_INT16 || type == MB_TYPE_INT32 ||
           type == MB_TYPE_INT64;
}

/* One element of one rank, before it has a value. */
struct draw {
    uint64_t shared; /* random, and the same on every rank */
    uint64_t own;    /* random */
    int turn;        /* ranks take turns to hold the value that decides the result: 0 has it */
};

static struct draw draw_for(const struct mb_operands *operands, uint64_t shared, int rank)
{
    int chosen = (int)(((shared >> 32) * (uint64_t)operands->ranks) >> 32);
    return (struct draw){shared, mb_random_mix(shared + (uint64_t)rank + 1),
                         rank >= chosen ? rank - chosen : rank - chosen + operands->ranks};
}

/* Integers are held in the top bits of a word, where they wrap and compare as their type does. */
struct integers {
    enum mb_op op;
    bool is_signed;
    bool wrapping;
    unsigned shift;
};

static uint64_t term_of(const struct integers *kind, struct draw draw)
{
    uint64_t top = UINT64_C(1) << 63;
    if (draw.turn != 0)
        return ((draw.own & 3) - (kind->is_signed ? 2 : 0)) << kind->shift;
    return kind->is_signed ? (draw.own >> 1) - top / 2 : (draw.own >> 2) | (draw.own << 63);
}

static uint64_t factor_of(const struct integers *kind, struct draw draw)
{
    bool triples = (draw.shared & 1) != 0;
    if (draw.turn == 0 && kind->is_signed)
        return (draw.own >> 2) - (UINT64_C(1) << 61);
    if (draw.turn == 0)
        return triples ? draw.own >> 2 : draw.own;
    uint64_t factor = draw.turn == 1 && triples ? 3 : 1;
    return (kind->is_signed && (draw.own & 1) != 0 ? -factor : factor) << kind->shift;
}

static uint64_t integer_of(const struct integers *kind, struct draw draw)
{
    uint64_t one_bit = UINT64_C(1) << (kind->shift + draw.own % (64 - kind->shift));
    bool decides = draw.turn == 0 && (draw.shared & 1) != 0;
    switch (kind->op) {
    case MB_OP_SUM: return kind->wrapping ? draw.own : term_of(kind, draw);
    case MB_OP_PROD:
        return kind->wrapping ? draw.own | UINT64_C(1) << kind->shift : factor_of(kind, draw);
    case MB_OP_BAND: return draw.turn == 0 ? draw.own : ~one_bit;
    case MB_OP_BOR: return draw.turn == 0 ? draw.own : one_bit;
    case MB_OP_LAND: return decides ? 0 : one_bit;
    case MB_OP_LOR: return decides ? one_bit : 0;
    case MB_OP_LXOR: return (draw.own >> 63) != 0 ? one_bit : 0;
    default: return draw.own;
    }
}

static uint64_t combine_integers(const struct integers *kind, uint64_t x, uint64_t y)
{
    uint64_t bias = kind->is_signed ? UINT64_C(1) << 63 : 0;
    switch (kind->op) {
    case MB_OP_SUM: return x + y;
    case MB_OP_PROD: return x * (y >> kind->shift);
    case MB_OP_MIN: return x + bias < y + bias ? x : y;
    case MB_OP_MAX: return x + bias > y + bias ? x : y;
    case MB_OP_BAND: return x & y;
    case MB_OP_BOR: return x | y;
    case MB_OP_BXOR: return x ^ y;
    case MB_OP_LAND: return (uint64_t)(x != 0 && y != 0) << kind->shift;
    case MB_OP_LOR: return (uint64_t)(x != 0 || y != 0) << kind->shift;
    default: return (uint64_t)((x != 0) != (y != 0)) << kind->shift;
    }
}

union element {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    struct triangle triangle;
};

static union element reduce_integers(const struct mb_operands *operands, size_t size,
                                     uint64_t shared, int from, int to)
{
    struct integers kind = {operands->reduction.op, is_signed(operands->reduction.type),
                            operands->flavour == MB_FLAVOUR_WRAPPING, (64 - 8 * size) % 64};
    uint64_t result = 0;
    for (int rank = from; rank < to; rank++) {
        uint64_t value = integer_of(&kind, draw_for(operands, shared, rank));
        value = value >> kind.shift << kind.shift;
        result = rank == from ? value : combine_integers(&kind, result, value);
    }
    result >>= kind.shift;
    switch (size) {
    case 1: return (union element){.u8 = (uint8_t)result};
    case 2: return (union element){.u16 = (uint16_t)result};
    case 4: return (union element){.u32 = (uint32_t)result};
    default: return (union element){.u64 = result};
    }
}

static double real_of(const struct mb_operands *operands, struct draw draw)
{
    static const double factors[] = {0.25, 0.5, 1.5, 3};
    double sign = (draw.own >> 63) != 0 ? -1 : 1;
    if (operands->flavour == MB_FLAVOUR_ROUNDED)
        return sign * (double)(draw.own % 999983 + 1) / (double)(7 << (draw.own >> 32 & 15));
    if (operands->reduction.op == MB_OP_PROD)
        return sign * factors[draw.own & 3];
    return sign * (double)((draw.own & 1023) + 1) / 8;
}

static union element reduce_reals(const struct mb_operands *operands, uint64_t shared, int from,
                                  int to)
{
    enum mb_op op = operands->reduction.op;
    double result = real_of(operands, draw_for(operands, shared, from));
    for (int rank = from + 1; rank < to; rank++) {
        double value = real_of(operands, draw_for(operands, shared, rank));
        if (op == MB_OP_SUM)
            result += value;
        else if (op == MB_OP_PROD)
            result *= value;
        else if (op == MB_OP_MIN ? value < result : value > result)
            result = value;
    }
    if (operands->reduction.type == MB_TYPE_FLOAT)
        return (union element){.f32 = (float)result};
    return (union element){.f64 = result};
}

static union element reduce_triangles(const struct mb_operands *operands, uint64_t shared, int from,
                                      int to)
{
    struct triangle result = {0};
    for (int rank = from; rank < to; rank++) {
        uint64_t bits = draw_for(operands, shared, rank).own;
        struct triangle next = {(uint32_t)bits | 1, (uint32_t)(bits >> 32),
                                (uint32_t)(bits >> 16) | 1};
        if (rank != from)
            operands->reduction.function(NULL, &result, &next, 1);
        result = next;
    }
    return (union element){.triangle = result};
}

static bool is_real(enum mb_type type)
{
    return type == MB_TYPE_FLOAT || type == MB_TYPE_DOUBLE;
}

void mb_serial_reduce(const struct mb_operands *operands, int from, int to, size_t first,
                      size_t count, void *out)
{
    const struct mb_reduction *reduction = &operands->reduction;
    size_t size = mb_serial_element_size(reduction);
    uint64_t seed = mb_random_mix(operands->seed);
    for (size_t i = 0; i < count; i++) {
        uint64_t shared = mb_random_mix(seed + first + i);
        union element result;
        if (reduction->op == MB_OP_USER)
            result = reduce_triangles(operands, shared, from, to);
        else if (is_real(reduction->type))
            result = reduce_reals(operands, shared, from, to);
        else
            result = reduce_integers(operands, size, shared, from, to);
        memcpy((char *)out + i * size, &result, size);
    }
}

struct mb_element_text mb_serial_text(const struct mb_reduction *reduction, const void *element)
{
    struct mb_element_text out;
    union element value = {.triangle = {0}};
    size_t size = mb_serial_element_size(reduction);
    memcpy(&value, element, size);
    uint64_t bits = size == 1   ? value.u8
                    : size == 2 ? value.u16
                    : size == 4 ? value.u32
                                : value.u64;
    uint64_t top = UINT64_C(1) << (8 * size - 1) % 64;
    if (reduction->op == MB_OP_USER)
        snprintf(out.text, sizeof out.text, "(%" PRIu32 ", %" PRIu32 ", %" PRIu32 ")",
                 value.triangle.a, value.triangle.b, value.triangle.c);
    else if (is_real(reduction->type))
        snprintf(out.text, sizeof out.text, "%.17g", size == sizeof(float) ? value.f32 : value.f64);
    else if (is_signed(reduction->type))
        snprintf(out.text, sizeof out.text, "%" PRId64, (int64_t)((bits ^ top) - top));
    else
        snprintf(out.text, sizeof out.text, "%" PRIu64, bits);
    return out;
}
