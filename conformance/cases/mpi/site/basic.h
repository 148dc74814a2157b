/* The library's handles for the predefined datatypes and operators. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_BASIC_H
#define MB_CONFORMANCE_CASES_MPI_SITE_BASIC_H

#include "conformance/cases/mpi/model/reduce.h"
#include "conformance/cases/mpi/site/site.h"

/* MPI_DATATYPE_NULL for an optional type that the library lacks, or that its Fortran compiler gives
 * another size. The answer is the same on every rank, and may be had before the first variant. */
MPI_Datatype mb_mpi_basic(enum mb_basic type);

MPI_Op mb_mpi_op(enum mb_reduce_op op);

/* Check count elements of a test buffer against expected, which is ordinary memory, by value: see
 * mb_basic_compare(). check is the check's id. */
bool mb_mpi_expect_values(struct mb_case *c, const char *check, enum mb_basic type, const void *buf,
                          const void *expected, size_t count);

#endif
