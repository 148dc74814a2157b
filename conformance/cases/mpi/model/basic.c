/* The table of predefined datatypes, and their elements as numbers. */
#include "conformance/cases/mpi/model/basic.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define TYPE(id, type, group, sign)                                                                \
    [MB_BASIC_##id] = {"MPI_" #id,         #type,          sizeof(type),                           \
                       sizeof(type),       _Alignof(type), MB_CLASS_##group,                       \
                       .is_signed = (sign)}
#define OPAQUE(id, bytes, aligned)                                                                 \
    [MB_BASIC_##id] = {"MPI_" #id, NULL, bytes, bytes, aligned, .class = MB_CLASS_NONE}
#define BOTH(first, second)                                                                        \
    struct {                                                                                       \
        first value;                                                                               \
        second index;                                                                              \
    }
#define PAIR(id, value_id, first, index_id, second)                                                \
    [MB_BASIC_##id] = {.name = "MPI_" #id,                                                         \
                       .size = sizeof(first) + sizeof(second),                                     \
                       .extent = sizeof(BOTH(first, second)),                                      \
                       .align = _Alignof(BOTH(first, second)),                                     \
                       .class = MB_CLASS_PAIR,                                                     \
                       .value = MB_BASIC_##value_id,                                               \
                       .index = MB_BASIC_##index_id,                                               \
                       .index_at = offsetof(BOTH(first, second), index)}

static const struct mb_basic_info table[MB_BASICS] = {
    TYPE(CHAR, char, NONE, false),
    TYPE(SIGNED_CHAR, signed char, C_INTEGER, true),
    TYPE(UNSIGNED_CHAR, unsigned char, C_INTEGER, false),
    TYPE(WCHAR, wchar_t, NONE, false),
    TYPE(BYTE, unsigned char, BYTE, false),
    TYPE(SHORT, short, C_INTEGER, true),
    TYPE(UNSIGNED_SHORT, unsigned short, C_INTEGER, false),
    TYPE(INT, int, C_INTEGER, true),
    TYPE(UNSIGNED, unsigned, C_INTEGER, false),
    TYPE(LONG, long, C_INTEGER, true),
    TYPE(UNSIGNED_LONG, unsigned long, C_INTEGER, false),
    TYPE(LONG_LONG_INT, long long, C_INTEGER, true),
    TYPE(LONG_LONG, long long, C_INTEGER, true),
    TYPE(UNSIGNED_LONG_LONG, unsigned long long, C_INTEGER, false),
    TYPE(INT8_T, int8_t, C_INTEGER, true),
    TYPE(INT16_T, int16_t, C_INTEGER, true),
    TYPE(INT32_T, int32_t, C_INTEGER, true),
    TYPE(INT64_T, int64_t, C_INTEGER, true),
    TYPE(UINT8_T, uint8_t, C_INTEGER, false),
    TYPE(UINT16_T, uint16_t, C_INTEGER, false),
    TYPE(UINT32_T, uint32_t, C_INTEGER, false),
    TYPE(UINT64_T, uint64_t, C_INTEGER, false),
    TYPE(AINT, intptr_t, MULTI_LANGUAGE, true),
    TYPE(OFFSET, int64_t, MULTI_LANGUAGE, true),
    TYPE(COUNT, int64_t, MULTI_LANGUAGE, true),
    TYPE(C_BOOL, _Bool, LOGICAL, false),
    TYPE(FLOAT, float, FLOATING, false),
    TYPE(DOUBLE, double, FLOATING, false),
    TYPE(LONG_DOUBLE, long double, FLOATING, false),
    TYPE(C_COMPLEX, float _Complex, COMPLEX, false),
    TYPE(C_FLOAT_COMPLEX, float _Complex, COMPLEX, false),
    TYPE(C_DOUBLE_COMPLEX, double _Complex, COMPLEX, false),
    TYPE(C_LONG_DOUBLE_COMPLEX, long double _Complex, COMPLEX, false),
    TYPE(PACKED, unsigned char, NONE, false),
    PAIR(FLOAT_INT, FLOAT, float, INT, int),
    PAIR(DOUBLE_INT, DOUBLE, double, INT, int),
    PAIR(LONG_INT, LONG, long, INT, int),
    PAIR(2INT, INT, int, INT, int),
    PAIR(SHORT_INT, SHORT, short, INT, int),
    PAIR(LONG_DOUBLE_INT, LONG_DOUBLE, long double, INT, int),
    TYPE(CXX_BOOL, _Bool, LOGICAL, false),
    TYPE(CXX_FLOAT_COMPLEX, float _Complex, COMPLEX, false),
    TYPE(CXX_DOUBLE_COMPLEX, double _Complex, COMPLEX, false),
    TYPE(CXX_LONG_DOUBLE_COMPLEX, long double _Complex, COMPLEX, false),
    TYPE(CHARACTER, char, NONE, false),
    TYPE(LOGICAL, int32_t, LOGICAL, true),
    TYPE(INTEGER, int32_t, FORTRAN_INTEGER, true),
    TYPE(REAL, float, FLOATING, false),
    TYPE(DOUBLE_PRECISION, double, FLOATING, false),
    TYPE(COMPLEX, float _Complex, COMPLEX, false),
    TYPE(DOUBLE_COMPLEX, double _Complex, COMPLEX, false),
    TYPE(INTEGER1, int8_t, FORTRAN_INTEGER, true),
    TYPE(INTEGER2, int16_t, FORTRAN_INTEGER, true),
    TYPE(INTEGER4, int32_t, FORTRAN_INTEGER, true),
    TYPE(INTEGER8, int64_t, FORTRAN_INTEGER, true),
    OPAQUE(INTEGER16, 16, 16),
    OPAQUE(REAL2, 2, 2),
    TYPE(REAL4, float, FLOATING, false),
    TYPE(REAL8, double, FLOATING, false),
    OPAQUE(REAL16, 16, 16),
    OPAQUE(COMPLEX4, 4, 2),
    TYPE(COMPLEX8, float _Complex, COMPLEX, false),
    TYPE(COMPLEX16, double _Complex, COMPLEX, false),
    OPAQUE(COMPLEX32, 32, 16),
    PAIR(2INTEGER, INTEGER, int32_t, INTEGER, int32_t),
    PAIR(2REAL, REAL, float, REAL, float),
    PAIR(2DOUBLE_PRECISION, DOUBLE_PRECISION, double, DOUBLE_PRECISION, double),
};

union number {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f;
    double d;
    long double ld;
};

const struct mb_basic_info *mb_basic_info(enum mb_basic type)
{
    return &table[type];
}

static long double read_real(const char *at, size_t size)
{
    union number n;
    memcpy(&n, at, size);
    return size == sizeof n.f ? n.f : size == sizeof n.d ? n.d : n.ld;
}

static void write_real(long double real, size_t size, char *at)
{
    union number n;
    memset(&n, 0, sizeof n);
    if (size == sizeof n.f)
        n.f = (float)real;
    else if (size == sizeof n.d)
        n.d = (double)real;
    else
        n.ld = real;
    memcpy(at, &n, size);
}

static uint64_t read_integer(const char *at, const struct mb_basic_info *info)
{
    union number n;
    size_t size = info->size;
    memcpy(&n, at, size);
    uint64_t bits = size == 1 ? n.u8 : size == 2 ? n.u16 : size == 4 ? n.u32 : n.u64;
    uint64_t sign = info->is_signed ? UINT64_C(1) << (8 * size - 1) : 0;
    return (bits ^ sign) - sign;
}

static void write_integer(uint64_t bits, size_t size, char *at)
{
    union number n = {.u64 = bits};
    if (size == 1)
        n.u8 = (uint8_t)bits;
    else if (size == 2)
        n.u16 = (uint16_t)bits;
    else if (size == 4)
        n.u32 = (uint32_t)bits;
    memcpy(at, &n, size);
}

static struct mb_basic_value read_number(const struct mb_basic_info *info, const char *at)
{
    struct mb_basic_value value = {0};
    if (info->class == MB_CLASS_FLOATING) {
        value.real = read_real(at, info->size);
    } else if (info->class == MB_CLASS_COMPLEX) {
        value.real = read_real(at, info->size / 2);
        value.imaginary = read_real(at + info->size / 2, info->size / 2);
    } else if (info->c_type != NULL) {
        value.bits = read_integer(at, info);
    }
    return value;
}

static void write_number(const struct mb_basic_info *info, struct mb_basic_value value, char *at)
{
    if (info->class == MB_CLASS_FLOATING) {
        write_real(value.real, info->size, at);
    } else if (info->class == MB_CLASS_COMPLEX) {
        write_real(value.real, info->size / 2, at);
        write_real(value.imaginary, info->size / 2, at + info->size / 2);
    } else if (info->c_type != NULL) {
        write_integer(value.bits, info->size, at);
    }
}

struct mb_basic_value mb_basic_read(enum mb_basic type, const void *element)
{
    const struct mb_basic_info *info = &table[type];
    if (info->class != MB_CLASS_PAIR)
        return read_number(info, element);
    struct mb_basic_value value = read_number(&table[info->value], element);
    struct mb_basic_value index =
        read_number(&table[info->index], (const char *)element + info->index_at);
    if (table[info->index].class != MB_CLASS_FLOATING)
        value.index = (int)index.bits;
    else
        value.index =
            index.real > INT32_MIN && index.real < INT32_MAX ? (int)index.real : INT32_MIN;
    return value;
}

void mb_basic_write(enum mb_basic type, struct mb_basic_value value, void *element)
{
    const struct mb_basic_info *info = &table[type];
    if (info->class != MB_CLASS_PAIR) {
        write_number(info, value, element);
        return;
    }
    struct mb_basic_value index = {.bits = (uint64_t)value.index, .real = value.index};
    write_number(&table[info->value], value, element);
    write_number(&table[info->index], index, (char *)element + info->index_at);
}

static bool same_number(enum mb_basic type, const char *one, const char *other)
{
    const struct mb_basic_info *info = &table[type];
    if (info->c_type == NULL)
        return memcmp(one, other, info->size) == 0;
    struct mb_basic_value a = read_number(info, one), b = read_number(info, other);
    /* Fortran compilers differ in the value of .TRUE. */
    if (type == MB_BASIC_LOGICAL)
        return a.bits == b.bits || (a.bits == UINT64_MAX && b.bits == 1) ||
               (a.bits == 1 && b.bits == UINT64_MAX);
    return a.bits == b.bits && a.real == b.real && a.imaginary == b.imaginary;
}

size_t mb_basic_compare(enum mb_basic type, const void *one, const void *other, size_t count)
{
    const struct mb_basic_info *info = &table[type];
    if (count == 0 || memcmp(one, other, count * info->extent) == 0)
        return count;
    const char *a = one, *b = other;
    for (size_t i = 0; i < count; i++, a += info->extent, b += info->extent) {
        bool same = info->class != MB_CLASS_PAIR
                        ? same_number(type, a, b)
                        : same_number(info->value, a, b) &&
                              same_number(info->index, a + info->index_at, b + info->index_at);
        if (!same)
            return i;
    }
    return count;
}

struct mb_basic_text mb_basic_text(enum mb_basic type, const void *element)
{
    bool pair = table[type].class == MB_CLASS_PAIR;
    const struct mb_basic_info *info = &table[pair ? table[type].value : type];
    struct mb_basic_value value = mb_basic_read(type, element);
    struct mb_basic_text out;
    int len;
    if (info->class == MB_CLASS_COMPLEX)
        len = snprintf(out.text, sizeof out.text, "%.20Lg%+.20Lgi", value.real, value.imaginary);
    else if (info->class == MB_CLASS_FLOATING)
        len = snprintf(out.text, sizeof out.text, "%.20Lg", value.real);
    else if (info->is_signed)
        len = snprintf(out.text, sizeof out.text, "%" PRId64, (int64_t)value.bits);
    else
        len = snprintf(out.text, sizeof out.text, "%" PRIu64, value.bits);
    if (pair)
        snprintf(out.text + len, sizeof out.text - (size_t)len, " at %d", value.index);
    return out;
}
