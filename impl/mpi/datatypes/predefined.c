/* The predefined datatypes, and reductions for those that the stack has no type for. Fortran's
 * types have the sizes that its usual compilers give them. */
#include "impl/mpi/datatypes/type.h"
#include <stdalign.h>
#include <string.h>

struct mb_mpi_type mb_mpi_predefined[MB_MPI_PREDEFINED_TYPES];
unsigned char mb_mpi_plain_sizes[MB_MPI_PREDEFINED_TYPES];

/* Packed elements need not be aligned, so each is copied out and back. */
#define KERNEL(name, type, result)                                                                 \
    static void name(void *context, const void *in, void *inout, size_t count)                     \
    {                                                                                              \
        MPI_Op op = context;                                                                       \
        for (size_t at = 0; at < count * sizeof(type); at += sizeof(type)) {                       \
            type a;                                                                                \
            type b;                                                                                \
            memcpy(&a, (const char *)in + at, sizeof a);                                           \
            memcpy(&b, (char *)inout + at, sizeof b);                                              \
            b = (result);                                                                          \
            memcpy((char *)inout + at, &b, sizeof b);                                              \
        }                                                                                          \
    }

#define SUM_OR_PRODUCT (op == MPI_SUM ? a + b : a * b)
#define PAIR_KERNEL(name, value_type, index_type)                                                  \
    struct __attribute__((packed)) name##_pair {                                                   \
        value_type value;                                                                          \
        index_type index;                                                                          \
    };                                                                                             \
    KERNEL(name, struct name##_pair,                                                               \
           (a.value == b.value ? a.index < b.index : (a.value < b.value) == (op == MPI_MINLOC))    \
               ? a                                                                                 \
               : b)

#define ARITHMETIC                                                                                 \
    (op == MPI_MIN || op == MPI_MAX ? ((a < b) == (op == MPI_MIN) ? a : b) : SUM_OR_PRODUCT)

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

static wide combine_wide(MPI_Op op, wide a, wide b)
{
    if (op == MPI_SUM || op == MPI_PROD)
        return (wide)(op == MPI_SUM ? (unsigned_wide)a + (unsigned_wide)b
                                    : (unsigned_wide)a * (unsigned_wide)b);
    if (op == MPI_MIN || op == MPI_MAX)
        return (a < b) == (op == MPI_MIN) ? a : b;
    if (op == MPI_LAND || op == MPI_LOR || op == MPI_LXOR) {
        a = a != 0;
        b = b != 0;
    }
    return op == MPI_BAND || op == MPI_LAND ? a & b
           : op == MPI_BOR || op == MPI_LOR ? a | b
                                            : a ^ b;
}

struct two_quads {
    mb_mpi_quad re, im;
};

static struct two_quads combine_two_quads(MPI_Op op, struct two_quads a, struct two_quads b)
{
    if (op == MPI_SUM)
        return (struct two_quads){a.re + b.re, a.im + b.im};
    return (struct two_quads){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

KERNEL(wide_integer, wide, combine_wide(op, a, b))
KERNEL(long_double, long double, ARITHMETIC)
KERNEL(quad_real, mb_mpi_quad, ARITHMETIC)
KERNEL(quad_complex, struct two_quads, combine_two_quads(op, a, b))
KERNEL(float_complex, float _Complex, SUM_OR_PRODUCT)
KERNEL(double_complex, double _Complex, SUM_OR_PRODUCT)
KERNEL(long_complex, long double _Complex, SUM_OR_PRODUCT)
PAIR_KERNEL(short_int, short, int)
PAIR_KERNEL(int_int, int, int)
PAIR_KERNEL(long_int, long, int)
PAIR_KERNEL(float_int, float, int)
PAIR_KERNEL(double_int, double, int)
PAIR_KERNEL(long_double_int, long double, int)
PAIR_KERNEL(float_float, float, float)
PAIR_KERNEL(double_double, double, double)

struct basic {
    MPI_Datatype handle;
    const char *name;
    unsigned char size;
    unsigned char alignment;
    enum mb_mpi_family family;
    enum mb_type scalar;
    mb_user_fn *kernel;
};

#define BASIC(name, type, family, scalar, kernel)                                                  \
    {                                                                                              \
        MPI_##name, "MPI_" #name, sizeof(type), alignof(type), MB_MPI_##family, scalar, kernel     \
    }
#define WHOLE(name, type, family)                                                                  \
    BASIC(name, type, family,                                                                      \
          (sizeof(type) == 1   ? MB_TYPE_INT8                                                      \
           : sizeof(type) == 2 ? MB_TYPE_INT16                                                     \
           : sizeof(type) == 4 ? MB_TYPE_INT32                                                     \
                               : MB_TYPE_INT64) +                                                  \
              ((type)-1 > 0),                                                                      \
          NULL)
#define OPAQUE(name, size, alignment)                                                              \
    {                                                                                              \
        MPI_##name, "MPI_" #name, size, alignment, MB_MPI_OPAQUE, 0, NULL                          \
    }

static const struct basic basics[] = {
    WHOLE(BYTE, uint8_t, BYTES),
    WHOLE(CHAR, char, INTEGER),
    WHOLE(SIGNED_CHAR, signed char, INTEGER),
    WHOLE(UNSIGNED_CHAR, unsigned char, INTEGER),
    WHOLE(SHORT, short, INTEGER),
    WHOLE(UNSIGNED_SHORT, unsigned short, INTEGER),
    WHOLE(INT, int, INTEGER),
    WHOLE(UNSIGNED, unsigned, INTEGER),
    WHOLE(LONG, long, INTEGER),
    WHOLE(UNSIGNED_LONG, unsigned long, INTEGER),
    WHOLE(LONG_LONG_INT, long long, INTEGER),
    WHOLE(UNSIGNED_LONG_LONG, unsigned long long, INTEGER),
    WHOLE(INT8_T, int8_t, INTEGER),
    WHOLE(UINT8_T, uint8_t, INTEGER),
    WHOLE(INT16_T, int16_t, INTEGER),
    WHOLE(UINT16_T, uint16_t, INTEGER),
    WHOLE(INT32_T, int32_t, INTEGER),
    WHOLE(UINT32_T, uint32_t, INTEGER),
    WHOLE(INT64_T, int64_t, INTEGER),
    WHOLE(UINT64_T, uint64_t, INTEGER),
    WHOLE(AINT, MPI_Aint, INTEGER),
    WHOLE(COUNT, MPI_Count, INTEGER),
    WHOLE(OFFSET, MPI_Offset, INTEGER),
    WHOLE(INTEGER, int32_t, INTEGER),
    WHOLE(INTEGER1, int8_t, INTEGER),
    WHOLE(INTEGER2, int16_t, INTEGER),
    WHOLE(INTEGER4, int32_t, INTEGER),
    WHOLE(INTEGER8, int64_t, INTEGER),
    WHOLE(C_BOOL, uint8_t, LOGICAL),
    WHOLE(CXX_BOOL, uint8_t, LOGICAL),
    WHOLE(LOGICAL, int32_t, LOGICAL),
    WHOLE(LOGICAL1, int8_t, LOGICAL),
    WHOLE(LOGICAL2, int16_t, LOGICAL),
    WHOLE(LOGICAL4, int32_t, LOGICAL),
    WHOLE(LOGICAL8, int64_t, LOGICAL),
    BASIC(FLOAT, float, REAL, MB_TYPE_FLOAT, NULL),
    BASIC(REAL, float, REAL, MB_TYPE_FLOAT, NULL),
    BASIC(REAL4, float, REAL, MB_TYPE_FLOAT, NULL),
    BASIC(DOUBLE, double, REAL, MB_TYPE_DOUBLE, NULL),
    BASIC(DOUBLE_PRECISION, double, REAL, MB_TYPE_DOUBLE, NULL),
    BASIC(REAL8, double, REAL, MB_TYPE_DOUBLE, NULL),
    BASIC(LONG_DOUBLE, long double, REAL, 0, long_double),
    BASIC(C_COMPLEX, float _Complex, COMPLEX, 0, float_complex),
    BASIC(CXX_FLOAT_COMPLEX, float _Complex, COMPLEX, 0, float_complex),
    BASIC(COMPLEX, float _Complex, COMPLEX, 0, float_complex),
    BASIC(COMPLEX8, float _Complex, COMPLEX, 0, float_complex),
    BASIC(C_DOUBLE_COMPLEX, double _Complex, COMPLEX, 0, double_complex),
    BASIC(CXX_DOUBLE_COMPLEX, double _Complex, COMPLEX, 0, double_complex),
    BASIC(DOUBLE_COMPLEX, double _Complex, COMPLEX, 0, double_complex),
    BASIC(COMPLEX16, double _Complex, COMPLEX, 0, double_complex),
    BASIC(C_LONG_DOUBLE_COMPLEX, long double _Complex, COMPLEX, 0, long_complex),
    BASIC(CXX_LONG_DOUBLE_COMPLEX, long double _Complex, COMPLEX, 0, long_complex),
    BASIC(WCHAR, wchar_t, OPAQUE, 0, NULL),
    OPAQUE(PACKED, 1, 1),
    OPAQUE(CHARACTER, 1, 1),
    BASIC(INTEGER16, wide, INTEGER, 0, wide_integer),
    BASIC(LOGICAL16, wide, LOGICAL, 0, wide_integer),
    OPAQUE(REAL2, 2, 2),
    BASIC(REAL16, mb_mpi_quad, REAL, 0, quad_real),
    OPAQUE(COMPLEX4, 4, 2),
    BASIC(COMPLEX32, struct two_quads, COMPLEX, 0, quad_complex),
};

static struct pair {
    MPI_Datatype handle;
    const char *name;
    MPI_Datatype halves[2];
    mb_user_fn *kernel;
    struct mb_mpi_part parts[2];
} pairs[] = {
    {MPI_SHORT_INT, "MPI_SHORT_INT", {MPI_SHORT, MPI_INT}, .kernel = short_int},
    {MPI_2INT, "MPI_2INT", {MPI_INT, MPI_INT}, .kernel = int_int},
    {MPI_LONG_INT, "MPI_LONG_INT", {MPI_LONG, MPI_INT}, .kernel = long_int},
    {MPI_FLOAT_INT, "MPI_FLOAT_INT", {MPI_FLOAT, MPI_INT}, .kernel = float_int},
    {MPI_DOUBLE_INT, "MPI_DOUBLE_INT", {MPI_DOUBLE, MPI_INT}, .kernel = double_int},
    {MPI_LONG_DOUBLE_INT,
     "MPI_LONG_DOUBLE_INT",
     {MPI_LONG_DOUBLE, MPI_INT},
     .kernel = long_double_int},
    {MPI_2INTEGER, "MPI_2INTEGER", {MPI_INTEGER, MPI_INTEGER}, .kernel = int_int},
    {MPI_2REAL, "MPI_2REAL", {MPI_REAL, MPI_REAL}, .kernel = float_float},
    {MPI_2DOUBLE_PRECISION,
     "MPI_2DOUBLE_PRECISION",
     {MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION},
     .kernel = double_double},
};

static struct mb_mpi_type *define(MPI_Datatype handle, const char *name, enum mb_mpi_family family,
                                  mb_user_fn *kernel)
{
    struct mb_mpi_type *type = &mb_mpi_predefined[mb_mpi_predefined_index(handle)];
    type->object = (struct mb_mpi_object){(uintptr_t)handle, 1, 1, NULL};
    type->committed = type->predefined = true;
    type->family = family;
    type->kernel = kernel;
    type->recipe.combiner = MPI_COMBINER_NAMED;
    mb_mpi_copy_text(name, sizeof type->extras.name, type->extras.name);
    return type;
}

static MPI_Count external_size(const struct basic *basic)
{
    if (basic->handle == MPI_LONG || basic->handle == MPI_UNSIGNED_LONG)
        return 4;
    if (basic->kernel == long_double || basic->kernel == long_complex)
        return basic->family == MB_MPI_COMPLEX ? 32 : 16;
    return basic->handle == MPI_WCHAR ? 2 : basic->size;
}

void mb_mpi_types_open(void)
{
    if (mb_mpi_type_lookup(MPI_BYTE) != NULL)
        return;
    for (const struct basic *basic = basics; basic < basics + MB_COUNT(basics); basic++) {
        struct mb_mpi_type *type = define(basic->handle, basic->name, basic->family, basic->kernel);
        type->size = type->extent = type->true_extent = basic->size;
        type->external_size = external_size(basic);
        type->extended = basic->kernel == long_double || basic->kernel == long_complex;
        type->alignment = basic->alignment;
        type->scalar = basic->scalar;
        type->solid = true;
        type->elements = 1;
        type->runs = 1;
        mb_mpi_plain_sizes[mb_mpi_predefined_index(basic->handle)] = basic->size;
    }
    for (struct pair *pair = pairs; pair < pairs + MB_COUNT(pairs); pair++) {
        struct mb_mpi_type *type = define(pair->handle, pair->name, MB_MPI_PAIR, pair->kernel);
        size_t at = 0;
        for (size_t i = 0; i < 2; i++) {
            struct mb_mpi_type *half = &mb_mpi_predefined[mb_mpi_predefined_index(pair->halves[i])];
            at = mb_round_up(at, (size_t)half->alignment);
            pair->parts[i] = (struct mb_mpi_part){(MPI_Aint)at, 1, 0, 1, half};
            at += (size_t)half->size;
        }
        type->parts = pair->parts;
        type->part_count = 2;
        mb_mpi_type_measure(type, true);
    }
}

MB_MPI_CALL(Type_match_size, int family, int size, MPI_Datatype *type)
{
    const char *prefix = family == MPI_TYPECLASS_INTEGER   ? "MPI_INTEGER"
                         : family == MPI_TYPECLASS_REAL    ? "MPI_REAL"
                         : family == MPI_TYPECLASS_COMPLEX ? "MPI_COMPLEX"
                                                           : NULL;
    MB_CHECK(NULL, MB_GIVEN(type));
    for (size_t i = 0; prefix != NULL && i < MB_COUNT(basics); i++) {
        if (basics[i].size == size && strncmp(basics[i].name, prefix, strlen(prefix)) == 0) {
            *type = basics[i].handle;
            return MPI_SUCCESS;
        }
    }
    return MB_RAISE(NULL, mb_mpi_fault(MPI_ERR_ARG, "no type of that class has %d bytes", size));
}

/* Only the named pairs can be reduced, so any other is MPI_DATATYPE_NULL. */
MB_MPI_CALL(Type_get_value_index, MPI_Datatype value, MPI_Datatype index, MPI_Datatype *type)
{
    MB_CHECK(NULL, mb_mpi_type_find(value, &(struct mb_mpi_type *){NULL}));
    MB_CHECK(NULL, mb_mpi_type_find(index, &(struct mb_mpi_type *){NULL}));
    MB_CHECK(NULL, MB_GIVEN(type));
    *type = MPI_DATATYPE_NULL;
    for (const struct pair *pair = pairs; pair < pairs + MB_COUNT(pairs); pair++) {
        if (pair->halves[0] == value && pair->halves[1] == index)
            *type = pair->handle;
    }
    return MPI_SUCCESS;
}
