/* The predefined operators by their definitions, and operands on which they are exact. */
#include "conformance/cases/mpi/model/reduce.h"
#include "impl/util/random.h"
#include <float.h>
#include <math.h>

#define OF(group) (1U << MB_CLASS_##group)
#define INTEGERS (OF(C_INTEGER) | OF(FORTRAN_INTEGER) | OF(MULTI_LANGUAGE))
#define OPERATOR(id, classes) [MB_REDUCE_##id] = {"MPI_" #id, (classes)}

static const struct {
    const char *name;
    unsigned classes;
} operators[MB_REDUCE_OPS] = {
    OPERATOR(MAX, INTEGERS | OF(FLOATING)),
    OPERATOR(MIN, INTEGERS | OF(FLOATING)),
    OPERATOR(SUM, INTEGERS | OF(FLOATING) | OF(COMPLEX)),
    OPERATOR(PROD, INTEGERS | OF(FLOATING) | OF(COMPLEX)),
    OPERATOR(LAND, OF(C_INTEGER) | OF(LOGICAL)),
    OPERATOR(LOR, OF(C_INTEGER) | OF(LOGICAL)),
    OPERATOR(LXOR, OF(C_INTEGER) | OF(LOGICAL)),
    OPERATOR(BAND, INTEGERS | OF(BYTE)),
    OPERATOR(BOR, INTEGERS | OF(BYTE)),
    OPERATOR(BXOR, INTEGERS | OF(BYTE)),
    OPERATOR(MAXLOC, OF(PAIR)),
    OPERATOR(MINLOC, OF(PAIR)),
    OPERATOR(REPLACE, ~OF(NONE)),
    OPERATOR(NO_OP, ~OF(NONE)),
};

const char *mb_reduce_name(enum mb_reduce_op op)
{
    return operators[op].name;
}

bool mb_reduce_allows(enum mb_reduce_op op, enum mb_basic type)
{
    return operators[op].classes >> mb_basic_info(type)->class & 1;
}

/* The type itself, or that of a pair's value. */
static const struct mb_basic_info *number_of(enum mb_basic type)
{
    const struct mb_basic_info *info = mb_basic_info(type);
    return info->class == MB_CLASS_PAIR ? mb_basic_info(info->value) : info;
}

static bool is_real(const struct mb_basic_info *info)
{
    return info->class == MB_CLASS_FLOATING || info->class == MB_CLASS_COMPLEX;
}

static bool less(const struct mb_basic_info *info, struct mb_basic_value a, struct mb_basic_value b)
{
    if (is_real(info))
        return a.real < b.real;
    return info->is_signed ? (int64_t)a.bits < (int64_t)b.bits : a.bits < b.bits;
}

static struct mb_basic_value combine(enum mb_reduce_op op, const struct mb_basic_info *info,
                                     struct mb_basic_value a, struct mb_basic_value b)
{
    switch (op) {
    case MB_REDUCE_MAX:
    case MB_REDUCE_MAXLOC:
        return less(info, b, a) || (!less(info, a, b) && a.index < b.index) ? a : b;
    case MB_REDUCE_MIN:
    case MB_REDUCE_MINLOC:
        return less(info, a, b) || (!less(info, b, a) && a.index < b.index) ? a : b;
    case MB_REDUCE_SUM:
        return (struct mb_basic_value){a.bits + b.bits, a.real + b.real, a.imaginary + b.imaginary,
                                       0};
    case MB_REDUCE_PROD:
        return (struct mb_basic_value){a.bits * b.bits, a.real * b.real - a.imaginary * b.imaginary,
                                       a.real * b.imaginary + a.imaginary * b.real, 0};
    case MB_REDUCE_LAND: return (struct mb_basic_value){.bits = a.bits && b.bits};
    case MB_REDUCE_LOR: return (struct mb_basic_value){.bits = a.bits || b.bits};
    case MB_REDUCE_LXOR: return (struct mb_basic_value){.bits = !a.bits != !b.bits};
    case MB_REDUCE_BAND: return (struct mb_basic_value){.bits = a.bits & b.bits};
    case MB_REDUCE_BOR: return (struct mb_basic_value){.bits = a.bits | b.bits};
    case MB_REDUCE_BXOR: return (struct mb_basic_value){.bits = a.bits ^ b.bits};
    case MB_REDUCE_REPLACE: return a;
    default: return b;
    }
}

void mb_reduce_apply(enum mb_reduce_op op, enum mb_basic type, const void *in, void *inout,
                     size_t count)
{
    size_t extent = mb_basic_info(type)->extent;
    for (size_t at = 0; at < count * extent; at += extent) {
        struct mb_basic_value a = mb_basic_read(type, (const char *)in + at);
        struct mb_basic_value b = mb_basic_read(type, (char *)inout + at);
        mb_basic_write(type, combine(op, number_of(type), a, b), (char *)inout + at);
    }
}

/* What one operand is drawn from. */
struct draw {
    const struct mb_basic_info *info;
    unsigned contributors;
    unsigned place;  /* of the contributor, counted from one that the element picks */
    uint64_t shared; /* by the element's contributors */
    uint64_t own;    /* a generator's state */
    unsigned digits; /* how many binary digits of magnitude the type holds exactly */
    bool negatives;
};

static unsigned exact_digits(const struct mb_basic_info *info)
{
    if (!is_real(info))
        return 8 * (unsigned)info->size - info->is_signed;
    size_t size = info->class == MB_CLASS_COMPLEX ? info->size / 2 : info->size;
    return size == sizeof(float) ? FLT_MANT_DIG : size == sizeof(double) ? DBL_MANT_DIG : 63;
}

static uint64_t ones(unsigned digits)
{
    return digits == 0 ? 0 : UINT64_MAX >> (64 - digits);
}

static uint64_t up_to(struct draw *d, uint64_t most)
{
    return most == UINT64_MAX ? mb_random_next(&d->own) : mb_random_below(&d->own, most + 1);
}

static uint64_t either_sign(struct draw *d, uint64_t magnitude)
{
    return d->negatives && up_to(d, 1) ? -magnitude : magnitude;
}

static uint64_t term(struct draw *d)
{
    uint64_t most = ones(d->digits), share = most / d->contributors;
    if (d->shared % 8 == 0 || share == 0)
        return d->place == 0 ? either_sign(d, most) : 0;
    return either_sign(d, d->shared % 8 == 1 ? share : up_to(d, share));
}

/* Up to three contributors share the digits, and the rest give units. */
static uint64_t factor(struct draw *d)
{
    unsigned large = d->shared % 8 == 0 ? 1 : d->contributors < 3 ? d->contributors : 3;
    if (d->place >= large)
        return either_sign(d, 1);
    /* The sums within a complex product need room too. */
    unsigned digits = d->digits - (d->info->class == MB_CLASS_COMPLEX ? 4 : 0);
    return either_sign(d, up_to(d, ones(digits / large)));
}

/* Extremes, values that tie or differ only in their last digits, and any others. */
static uint64_t comparand(struct draw *d)
{
    uint64_t most = ones(d->digits);
    uint64_t least = !d->negatives ? 0 : is_real(d->info) ? -most : ~most;
    const uint64_t extremes[] = {least, most, 0, 1, most / 2 + 1, d->negatives ? UINT64_MAX : 2};
    switch (d->shared % 4) {
    case 0: return extremes[up_to(d, 5)];
    case 1: return (d->shared >> 2 & most) ^ up_to(d, 1);
    default: return either_sign(d, up_to(d, most));
    }
}

static long double real_extreme(struct draw *d)
{
    size_t size = d->info->size;
    long double most = size == sizeof(float)    ? FLT_MAX
                       : size == sizeof(double) ? DBL_MAX
                                                : LDBL_MAX;
    long double tiny = size == sizeof(float)    ? FLT_MIN
                       : size == sizeof(double) ? DBL_MIN
                                                : LDBL_MIN;
    const long double extremes[] = {most, -most, tiny, -tiny, INFINITY, -INFINITY};
    return extremes[up_to(d, 5)];
}

/* One contributor decides half of the elements, however many there are. A true integer may have
 * any one bit. */
static uint64_t truth(struct draw *d, enum mb_reduce_op op)
{
    bool by_chance = op == MB_REDUCE_LXOR || d->place == 0 || d->shared % 4 == 0;
    if (by_chance ? up_to(d, 1) : op == MB_REDUCE_LOR)
        return 0;
    return d->info->class == MB_CLASS_LOGICAL ? 1 : UINT64_C(1) << up_to(d, 8 * d->info->size - 1);
}

/* So few bits that a union of many is not all ones. */
static uint64_t sparse_bits(struct draw *d)
{
    uint64_t bits = UINT64_MAX;
    for (unsigned n = d->contributors; n > 0; n /= 2)
        bits &= mb_random_next(&d->own);
    return bits;
}

static uint64_t integer(struct draw *d, enum mb_reduce_op op)
{
    switch (op) {
    case MB_REDUCE_SUM: return term(d);
    case MB_REDUCE_PROD: return factor(d);
    case MB_REDUCE_LAND:
    case MB_REDUCE_LOR:
    case MB_REDUCE_LXOR: return truth(d, op);
    case MB_REDUCE_BAND: return ~sparse_bits(d);
    case MB_REDUCE_BOR: return sparse_bits(d);
    case MB_REDUCE_BXOR: return mb_random_next(&d->own);
    default: return d->info->class == MB_CLASS_LOGICAL ? up_to(d, 1) : comparand(d);
    }
}

static struct mb_basic_value operand(const struct mb_reduce_operands *operands, int contributor,
                                     size_t number)
{
    struct draw d = {.info = number_of(operands->type), .contributors = operands->contributors};
    d.shared = mb_random_mix(mb_random_mix(operands->seed) + number);
    d.own = mb_random_mix(d.shared + (unsigned)contributor + 1);
    d.place = ((unsigned)(d.shared >> 40) + (unsigned)contributor) % d.contributors;
    d.digits = exact_digits(d.info);
    d.negatives = d.info->is_signed || is_real(d.info);

    enum mb_reduce_op op = operands->op;
    struct mb_basic_value value = {.bits = integer(&d, op)};
    if (mb_basic_info(operands->type)->class == MB_CLASS_PAIR)
        value.index = (int)up_to(&d, 200000) - 1000;
    if (!is_real(d.info))
        return value;
    /* A power of two gives fractions, and rounds nothing. */
    long double scale = op == MB_REDUCE_PROD ? 1 : 1.0L / (1 << (d.shared >> 32) % 16);
    value.real = (long double)(int64_t)value.bits * scale;
    value.bits = 0;
    if (d.info->class == MB_CLASS_COMPLEX) {
        value.imaginary = (long double)(int64_t)integer(&d, op) * scale;
        /* 1 + i is no unit, and its powers would grow. */
        if (op == MB_REDUCE_PROD && value.real * value.real == 1)
            *(up_to(&d, 1) ? &value.real : &value.imaginary) = 0;
    } else if (op != MB_REDUCE_SUM && op != MB_REDUCE_PROD && d.shared % 8 == 0) {
        value.real = real_extreme(&d);
    }
    return value;
}

void mb_reduce_result(const struct mb_reduce_operands *operands, int from, int to, size_t first,
                      size_t count, void *out)
{
    size_t extent = mb_basic_info(operands->type)->extent;
    for (size_t i = 0; i < count; i++) {
        struct mb_basic_value value = operand(operands, from, first + i);
        for (int next = from + 1; next < to; next++)
            value = combine(operands->op, number_of(operands->type),
                            operand(operands, next, first + i), value);
        mb_basic_write(operands->type, value, (char *)out + i * extent);
    }
}

void mb_reduce_fill(const struct mb_reduce_operands *operands, int contributor, size_t first,
                    size_t count, void *out)
{
    mb_reduce_result(operands, contributor, contributor + 1, first, count, out);
}
