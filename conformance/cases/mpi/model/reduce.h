/* MPI's predefined operators, operands that any rank can work out, and their reduction. Elements
 * are in ordinary memory, an extent apart, at any alignment. */
#ifndef MB_CONFORMANCE_CASES_MPI_MODEL_REDUCE_H
#define MB_CONFORMANCE_CASES_MPI_MODEL_REDUCE_H

#include "conformance/cases/mpi/model/basic.h"

enum mb_reduce_op {
    MB_REDUCE_MAX,
    MB_REDUCE_MIN,
    MB_REDUCE_SUM,
    MB_REDUCE_PROD,
    MB_REDUCE_LAND,
    MB_REDUCE_LOR,
    MB_REDUCE_LXOR,
    MB_REDUCE_BAND,
    MB_REDUCE_BOR,
    MB_REDUCE_BXOR,
    MB_REDUCE_MAXLOC,
    MB_REDUCE_MINLOC,
    MB_REDUCE_REPLACE, /* this and the next are for windows only */
    MB_REDUCE_NO_OP,
    MB_REDUCE_OPS,
    MB_REDUCE_COLLECTIVE_OPS = MB_REDUCE_REPLACE,
};

/* Names an endless array of operands for each of so many contributors: ranks, or accesses to a
 * window and its first contents. They have ties and the type's extremes, yet no subset of the
 * contributors, in any order, overflows or is rounded. */
struct mb_reduce_operands {
    enum mb_reduce_op op;
    enum mb_basic type;
    int contributors;
    uint64_t seed;
};

#pragma GCC visibility push(default)

const char *mb_reduce_name(enum mb_reduce_op op); /* "MPI_SUM" */

/* MPI_REPLACE and MPI_NO_OP allow every type that some other operator allows. */
bool mb_reduce_allows(enum mb_reduce_op op, enum mb_basic type);

/* inout[i] = in[i] op inout[i]. MPI_REPLACE takes in[i], and MPI_NO_OP keeps inout[i]. */
void mb_reduce_apply(enum mb_reduce_op op, enum mb_basic type, const void *in, void *inout,
                     size_t count);

/* Write count of one contributor's operands, from number first on. */
void mb_reduce_fill(const struct mb_reduce_operands *operands, int contributor, size_t first,
                    size_t count, void *out);

/* The same for what comes of applying contributors from + 1 to to - 1, in turn, to from's. */
void mb_reduce_result(const struct mb_reduce_operands *operands, int from, int to, size_t first,
                      size_t count, void *out);

#pragma GCC visibility pop

#endif
