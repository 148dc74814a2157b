/* Elements are widened, so that each operation is written once for integers and once for the rest.
 */
#include "conformance/cases/ofi/direct/atomic_model.h"
#include "impl/util/compiler.h"
#include "impl/util/random.h"
#include <string.h>

typedef unsigned __int128 bits;

struct number {
    long double real, imaginary;
};

const struct mb_fi_type *mb_fi_type_named(const char *name)
{
    static const struct mb_fi_type types[] = {
        {"int8", FI_INT8, MB_FI_SIGNED, 1},
        {"uint8", FI_UINT8, MB_FI_UNSIGNED, 1},
        {"int16", FI_INT16, MB_FI_SIGNED, 2},
        {"uint16", FI_UINT16, MB_FI_UNSIGNED, 2},
        {"int32", FI_INT32, MB_FI_SIGNED, 4},
        {"uint32", FI_UINT32, MB_FI_UNSIGNED, 4},
        {"int64", FI_INT64, MB_FI_SIGNED, 8},
        {"uint64", FI_UINT64, MB_FI_UNSIGNED, 8},
#if FI_MAJOR_VERSION > 1 || FI_MINOR_VERSION >= 13
        {"int128", FI_INT128, MB_FI_SIGNED, 16},
        {"uint128", FI_UINT128, MB_FI_UNSIGNED, 16},
#endif
        {"float", FI_FLOAT, MB_FI_REAL, sizeof(float)},
        {"double", FI_DOUBLE, MB_FI_REAL, sizeof(double)},
        {"long_double", FI_LONG_DOUBLE, MB_FI_REAL, sizeof(long double)},
        {"float_complex", FI_FLOAT_COMPLEX, MB_FI_COMPLEX, 2 * sizeof(float)},
        {"double_complex", FI_DOUBLE_COMPLEX, MB_FI_COMPLEX, 2 * sizeof(double)},
        {"long_double_complex", FI_LONG_DOUBLE_COMPLEX, MB_FI_COMPLEX, 2 * sizeof(long double)},
    };
    for (size_t i = 0; i < MB_COUNT(types); i++)
        if (strcmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}

enum fi_op mb_fi_op_named(const char *name)
{
    static const char *const names[] = {
        [FI_MIN] = "min",           [FI_MAX] = "max",           [FI_SUM] = "sum",
        [FI_PROD] = "prod",         [FI_LOR] = "lor",           [FI_LAND] = "land",
        [FI_BOR] = "bor",           [FI_BAND] = "band",         [FI_LXOR] = "lxor",
        [FI_BXOR] = "bxor",         [FI_ATOMIC_READ] = "read",  [FI_ATOMIC_WRITE] = "write",
        [FI_CSWAP] = "cswap",       [FI_CSWAP_NE] = "cswap_ne", [FI_CSWAP_LE] = "cswap_le",
        [FI_CSWAP_LT] = "cswap_lt", [FI_CSWAP_GE] = "cswap_ge", [FI_CSWAP_GT] = "cswap_gt",
        [FI_MSWAP] = "mswap"};
    enum fi_op op = FI_MIN;
    while (op < FI_MSWAP && strcmp(names[op], name) != 0)
        op++;
    return op;
}

static bool is_integer(const struct mb_fi_type *type)
{
    return type->kind == MB_FI_SIGNED || type->kind == MB_FI_UNSIGNED;
}

bool mb_fi_model_defines(const struct mb_fi_type *type, enum fi_op op)
{
    if (op == FI_BOR || op == FI_BAND || op == FI_BXOR || op == FI_MSWAP)
        return is_integer(type);
    bool orders = op == FI_MIN || op == FI_MAX || (op >= FI_CSWAP_LE && op <= FI_CSWAP_GT);
    return !orders || type->kind != MB_FI_COMPLEX;
}

/* ---- Loading and storing ---- */

static size_t low_bytes(size_t size)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : sizeof(bits) - size;
}

static bits load_bits(const struct mb_fi_type *type, const void *element)
{
    bits value = 0;
    memcpy((char *)&value + low_bytes(type->size), element, type->size);
    return value;
}

static void store_bits(const struct mb_fi_type *type, bits value, void *element)
{
    memcpy(element, (char *)&value + low_bytes(type->size), type->size);
}

union part {
    float single;
    double twice;
    long double extended;
};

static struct number load_number(const struct mb_fi_type *type, const void *element)
{
    long double parts[2] = {0, 0};
    size_t count = type->kind == MB_FI_COMPLEX ? 2 : 1, size = type->size / count;
    for (size_t i = 0; i < count; i++) {
        union part part = {0};
        memcpy(&part, (const char *)element + i * size, size);
        parts[i] = size == sizeof(float)    ? part.single
                   : size == sizeof(double) ? part.twice
                                            : part.extended;
    }
    return (struct number){parts[0], parts[1]};
}

static void store_number(const struct mb_fi_type *type, struct number number, void *element)
{
    const long double parts[] = {number.real, number.imaginary};
    size_t count = type->kind == MB_FI_COMPLEX ? 2 : 1, size = type->size / count;
    for (size_t i = 0; i < count; i++) {
        union part part;
        memset(&part, 0, sizeof part);
        if (size == sizeof(float))
            part.single = (float)parts[i];
        else if (size == sizeof(double))
            part.twice = (double)parts[i];
        else
            part.extended = parts[i];
        memcpy((char *)element + i * size, &part, size);
    }
}

void mb_fi_model_draw(const struct mb_fi_type *type, enum fi_op op, uint64_t random, void *element)
{
    uint64_t choice = mb_random_next(&random) % 8;
    if (!is_integer(type)) {
        struct number number = {(long double)(mb_random_next(&random) % 65) / 4 - 8,
                                (long double)(mb_random_next(&random) % 9) / 2 - 2};
        number.real = choice <= 1 ? 0 : number.real;
        number.imaginary = choice == 0 ? 0 : number.imaginary;
        store_number(type, number, element);
        return;
    }
    unsigned width = 8 * (unsigned)type->size;
    bits top = (bits)1 << (width - 1), value = (bits)mb_random_next(&random) << 64;
    value |= mb_random_next(&random);
    value = choice == 0 ? 0 : choice == 1 ? top : choice == 2 ? top - 1 : value;
    if (type->kind == MB_FI_SIGNED && (op == FI_SUM || op == FI_PROD)) {
        bits half = (bits)1 << (op == FI_SUM ? width - 2 : width / 2 - 1);
        value = value % (2 * half) - half;
    }
    store_bits(type, value, element);
}

/* ---- Operations ---- */

/* Negative, 0 or positive. Complex numbers that differ count as positive. */
static int order_of(const struct mb_fi_type *type, const void *one, const void *other)
{
    if (!is_integer(type)) {
        struct number a = load_number(type, one), b = load_number(type, other);
        return a.imaginary != b.imaginary ? 1 : (a.real > b.real) - (a.real < b.real);
    }
    bits sign = type->kind == MB_FI_SIGNED ? (bits)1 << (8 * type->size - 1) : 0;
    bits a = load_bits(type, one) ^ sign, b = load_bits(type, other) ^ sign;
    return (a > b) - (a < b);
}

bool mb_fi_model_equal(const struct mb_fi_type *type, const void *one, const void *other)
{
    if (is_integer(type))
        return order_of(type, one, other) == 0;
    struct number a = load_number(type, one), b = load_number(type, other);
    return a.real == b.real && a.imaginary == b.imaginary;
}

static bool replaces(const struct mb_fi_type *type, enum fi_op op, const void *target,
                     const void *operand, const void *compare)
{
    int order = order_of(type, op >= FI_CSWAP ? compare : operand, target);
    switch (op) {
    case FI_MIN:
    case FI_CSWAP_LT: return order < 0;
    case FI_MAX:
    case FI_CSWAP_GT: return order > 0;
    case FI_CSWAP: return order == 0;
    case FI_CSWAP_NE: return order != 0;
    case FI_CSWAP_LE: return order <= 0;
    case FI_CSWAP_GE: return order >= 0;
    default: return op == FI_ATOMIC_WRITE;
    }
}

static bits combine_bits(enum fi_op op, bits target, bits operand, bits mask)
{
    switch (op) {
    case FI_SUM: return target + operand;
    case FI_PROD: return target * operand;
    case FI_BOR: return target | operand;
    case FI_BAND: return target & operand;
    case FI_BXOR: return target ^ operand;
    default: return (operand & mask) | (target & ~mask);
    }
}

static struct number combine_numbers(enum fi_op op, struct number a, struct number b)
{
    if (op == FI_SUM)
        return (struct number){a.real + b.real, a.imaginary + b.imaginary};
    return (struct number){a.real * b.real - a.imaginary * b.imaginary,
                           a.real * b.imaginary + a.imaginary * b.real};
}

void mb_fi_model_apply(const struct mb_fi_type *type, enum fi_op op, void *target,
                       const void *operand, const void *compare)
{
    static const char zero[MB_FI_LARGEST_ELEMENT];
    if (op == FI_LOR || op == FI_LAND || op == FI_LXOR) {
        bool a = order_of(type, target, zero) != 0, b = order_of(type, operand, zero) != 0;
        bool truth = op == FI_LOR ? a || b : op == FI_LAND ? a && b : a != b;
        if (is_integer(type))
            store_bits(type, truth, target);
        else
            store_number(type, (struct number){truth, 0}, target);
    } else if (op != FI_SUM && op != FI_PROD && op != FI_BOR && op != FI_BAND && op != FI_BXOR &&
               op != FI_MSWAP) {
        if (replaces(type, op, target, operand, compare))
            memcpy(target, operand, type->size);
    } else if (is_integer(type)) {
        store_bits(type,
                   combine_bits(op, load_bits(type, target), load_bits(type, operand),
                                load_bits(type, compare)),
                   target);
    } else {
        store_number(type,
                     combine_numbers(op, load_number(type, target), load_number(type, operand)),
                     target);
    }
}
