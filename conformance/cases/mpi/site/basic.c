/* Handles for the predefined datatypes and operators. */
#include "conformance/cases/mpi/site/basic.h"

#define TYPE(id)                                                                                   \
    case MB_BASIC_##id: return MPI_##id;

static MPI_Datatype declared(enum mb_basic type)
{
    /* NOLINTBEGIN(bugprone-branch-clone): some names are synonyms. */
    /* clang-format off */
    switch (type) {
    TYPE(CHAR) TYPE(SIGNED_CHAR) TYPE(UNSIGNED_CHAR) TYPE(WCHAR) TYPE(BYTE) TYPE(SHORT)
    TYPE(UNSIGNED_SHORT) TYPE(INT) TYPE(UNSIGNED) TYPE(LONG) TYPE(UNSIGNED_LONG) TYPE(LONG_LONG_INT)
    TYPE(LONG_LONG) TYPE(UNSIGNED_LONG_LONG) TYPE(INT8_T) TYPE(INT16_T) TYPE(INT32_T) TYPE(INT64_T)
    TYPE(UINT8_T) TYPE(UINT16_T) TYPE(UINT32_T) TYPE(UINT64_T) TYPE(AINT) TYPE(OFFSET) TYPE(COUNT)
    TYPE(C_BOOL) TYPE(FLOAT) TYPE(DOUBLE) TYPE(LONG_DOUBLE) TYPE(C_COMPLEX) TYPE(C_FLOAT_COMPLEX)
    TYPE(C_DOUBLE_COMPLEX) TYPE(C_LONG_DOUBLE_COMPLEX) TYPE(PACKED) TYPE(FLOAT_INT) TYPE(DOUBLE_INT)
    TYPE(LONG_INT) TYPE(2INT) TYPE(SHORT_INT) TYPE(LONG_DOUBLE_INT)
#ifdef MPI_CXX_BOOL
    TYPE(CXX_BOOL) TYPE(CXX_FLOAT_COMPLEX) TYPE(CXX_DOUBLE_COMPLEX) TYPE(CXX_LONG_DOUBLE_COMPLEX)
#endif
#ifdef MPI_INTEGER
    TYPE(CHARACTER) TYPE(LOGICAL) TYPE(INTEGER) TYPE(REAL) TYPE(DOUBLE_PRECISION) TYPE(COMPLEX)
    TYPE(2INTEGER) TYPE(2REAL) TYPE(2DOUBLE_PRECISION)
#endif
#ifdef MPI_DOUBLE_COMPLEX
    TYPE(DOUBLE_COMPLEX)
#endif
#ifdef MPI_INTEGER1
    TYPE(INTEGER1)
#endif
#ifdef MPI_INTEGER2
    TYPE(INTEGER2)
#endif
#ifdef MPI_INTEGER4
    TYPE(INTEGER4)
#endif
#ifdef MPI_INTEGER8
    TYPE(INTEGER8)
#endif
#ifdef MPI_INTEGER16
    TYPE(INTEGER16)
#endif
#ifdef MPI_REAL2
    TYPE(REAL2)
#endif
#ifdef MPI_REAL4
    TYPE(REAL4)
#endif
#ifdef MPI_REAL8
    TYPE(REAL8)
#endif
#ifdef MPI_REAL16
    TYPE(REAL16)
#endif
#ifdef MPI_COMPLEX4
    TYPE(COMPLEX4)
#endif
#ifdef MPI_COMPLEX8
    TYPE(COMPLEX8)
#endif
#ifdef MPI_COMPLEX16
    TYPE(COMPLEX16)
#endif
#ifdef MPI_COMPLEX32
    TYPE(COMPLEX32)
#endif
    default: return MPI_DATATYPE_NULL;
    }
    /* clang-format on */
    /* NOLINTEND(bugprone-branch-clone) */
}

MPI_Datatype mb_mpi_basic(enum mb_basic type)
{
    MPI_Datatype handle = declared(type);
    if (type < MB_BASIC_FIRST_OPTIONAL || handle == MPI_DATATYPE_NULL)
        return handle;
    int size = 0;
    bool usable =
        MPI_Type_size(handle, &size) == MPI_SUCCESS && (size_t)size == mb_basic_info(type)->size;
    return usable ? handle : MPI_DATATYPE_NULL;
}

MPI_Op mb_mpi_op(enum mb_reduce_op op)
{
    const MPI_Op handles[MB_REDUCE_OPS] = {MPI_MAX,    MPI_MIN,    MPI_SUM,     MPI_PROD, MPI_LAND,
                                           MPI_LOR,    MPI_LXOR,   MPI_BAND,    MPI_BOR,  MPI_BXOR,
                                           MPI_MAXLOC, MPI_MINLOC, MPI_REPLACE, MPI_NO_OP};
    return handles[op];
}

bool mb_mpi_expect_values(struct mb_case *c, const char *check, enum mb_basic type, const void *buf,
                          const void *expected, size_t count)
{
    size_t extent = mb_basic_info(type)->extent;
    char seen[4096];
    for (size_t done = 0, step = sizeof seen / extent; done < count; done += step) {
        size_t part = count - done < step ? count - done : step;
        const char *right = (const char *)expected + done * extent;
        mb_buffer_read((const char *)buf + done * extent, seen, part * extent);
        size_t at = mb_basic_compare(type, seen, right, part);
        if (at < part)
            return mb_case_expect(c, check, false, mb_basic_text(type, right + at * extent).text,
                                  "%s in element %zu of %zu",
                                  mb_basic_text(type, seen + at * extent).text, done + at, count);
    }
    return mb_case_expect(c, check, true, "the right values", "them");
}
