/* Every predefined datatype of MPI, as plain data. site/basic.h gives a library's handle for each.
 * Fortran's types are described as its compilers make them by default. */
#ifndef MB_CONFORMANCE_CASES_MPI_MODEL_BASIC_H
#define MB_CONFORMANCE_CASES_MPI_MODEL_BASIC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
/* MB_BASIC_INT is MPI_INT. Every library has those before MB_BASIC_FIRST_OPTIONAL. */
enum mb_basic {
    MB_BASIC_CHAR, MB_BASIC_SIGNED_CHAR, MB_BASIC_UNSIGNED_CHAR, MB_BASIC_WCHAR, MB_BASIC_BYTE,
    MB_BASIC_SHORT, MB_BASIC_UNSIGNED_SHORT, MB_BASIC_INT, MB_BASIC_UNSIGNED, MB_BASIC_LONG,
    MB_BASIC_UNSIGNED_LONG, MB_BASIC_LONG_LONG_INT, MB_BASIC_LONG_LONG, MB_BASIC_UNSIGNED_LONG_LONG,
    MB_BASIC_INT8_T, MB_BASIC_INT16_T, MB_BASIC_INT32_T, MB_BASIC_INT64_T,
    MB_BASIC_UINT8_T, MB_BASIC_UINT16_T, MB_BASIC_UINT32_T, MB_BASIC_UINT64_T,
    MB_BASIC_AINT, MB_BASIC_OFFSET, MB_BASIC_COUNT, MB_BASIC_C_BOOL,
    MB_BASIC_FLOAT, MB_BASIC_DOUBLE, MB_BASIC_LONG_DOUBLE, MB_BASIC_C_COMPLEX,
    MB_BASIC_C_FLOAT_COMPLEX, MB_BASIC_C_DOUBLE_COMPLEX, MB_BASIC_C_LONG_DOUBLE_COMPLEX,
    MB_BASIC_PACKED,
    MB_BASIC_FLOAT_INT, MB_BASIC_DOUBLE_INT, MB_BASIC_LONG_INT, MB_BASIC_2INT, MB_BASIC_SHORT_INT,
    MB_BASIC_LONG_DOUBLE_INT,

    MB_BASIC_CXX_BOOL, MB_BASIC_CXX_FLOAT_COMPLEX, MB_BASIC_CXX_DOUBLE_COMPLEX,
    MB_BASIC_CXX_LONG_DOUBLE_COMPLEX,
    MB_BASIC_CHARACTER, MB_BASIC_LOGICAL, MB_BASIC_INTEGER, MB_BASIC_REAL,
    MB_BASIC_DOUBLE_PRECISION, MB_BASIC_COMPLEX, MB_BASIC_DOUBLE_COMPLEX,
    MB_BASIC_INTEGER1, MB_BASIC_INTEGER2, MB_BASIC_INTEGER4, MB_BASIC_INTEGER8, MB_BASIC_INTEGER16,
    MB_BASIC_REAL2, MB_BASIC_REAL4, MB_BASIC_REAL8, MB_BASIC_REAL16,
    MB_BASIC_COMPLEX4, MB_BASIC_COMPLEX8, MB_BASIC_COMPLEX16, MB_BASIC_COMPLEX32,
    MB_BASIC_2INTEGER, MB_BASIC_2REAL, MB_BASIC_2DOUBLE_PRECISION,

    MB_BASICS,
    MB_BASIC_FIRST_OPTIONAL = MB_BASIC_CXX_BOOL,
};
/* clang-format on */

/* The groups of MPI 4.1 §6.9.2, which decide the operators that a type allows. */
enum mb_basic_class {
    MB_CLASS_NONE, /* characters, MPI_PACKED, and numbers for which C has no portable type */
    MB_CLASS_C_INTEGER,
    MB_CLASS_FORTRAN_INTEGER,
    MB_CLASS_MULTI_LANGUAGE, /* MPI_AINT, MPI_OFFSET and MPI_COUNT */
    MB_CLASS_FLOATING,
    MB_CLASS_COMPLEX,
    MB_CLASS_LOGICAL,
    MB_CLASS_BYTE,
    MB_CLASS_PAIR,
};

struct mb_basic_info {
    const char *name;   /* "MPI_INT" */
    const char *c_type; /* "int"; NULL for a pair, and where C has none */
    size_t size;        /* as MPI_Type_size() gives it */
    size_t extent;      /* from one element to the next: more than size only for some pairs */
    size_t align;
    enum mb_basic_class class;
    bool is_signed; /* of an integer */
    /* A pair is a value at 0 and an index at index_at. Its other bytes are holes. */
    enum mb_basic value;
    enum mb_basic index;
    size_t index_at;
};

#define MB_BASIC_MOST_EXTENT 32

/* An element, for a message: mb_basic_text(type, element).text. */
struct mb_basic_text {
    char text[72];
};

/* An element as numbers. An integer is in bits, with its sign extended, and so is a pair's value if
 * it is an integer. */
struct mb_basic_value {
    uint64_t bits;
    long double real;
    long double imaginary;
    int index;
};

#pragma GCC visibility push(default)

const struct mb_basic_info *mb_basic_info(enum mb_basic type);

/* Elements are in ordinary memory, at any alignment. Writing one leaves its holes alone. */
struct mb_basic_value mb_basic_read(enum mb_basic type, const void *element);
void mb_basic_write(enum mb_basic type, struct mb_basic_value value, void *element);

/* The number of the first of count elements whose values differ, or else count. Holes and the
 * padding of a long double are not compared. It is for numbers: random bytes may be a NaN. */
size_t mb_basic_compare(enum mb_basic type, const void *one, const void *other, size_t count);

struct mb_basic_text mb_basic_text(enum mb_basic type, const void *element);

#pragma GCC visibility pop

#endif
