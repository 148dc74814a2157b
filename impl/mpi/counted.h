/* For the files that define calls with counts. Each is compiled twice: as it is, and with
 * MB_MPI_LARGE for the forms that end in _c. */
#ifndef MB_MPI_COUNTED_H
#define MB_MPI_COUNTED_H

#include "impl/mpi/library.h"
#include <limits.h>

#ifdef MB_MPI_LARGE
#define MB_MPI_COUNTED(name, ...) MB_MPI_CALL(name##_c, __VA_ARGS__)
#define MB_MPI_COUNT_MAX INT64_MAX
#define MB_MPI_IS_LARGE true
typedef MPI_Count mb_count;
typedef MPI_Aint mb_displ;
typedef MPI_Count mb_bytes;
#else
#define MB_MPI_COUNTED(name, ...) MB_MPI_CALL(name, __VA_ARGS__)
#define MB_MPI_COUNT_MAX INT_MAX
#define MB_MPI_IS_LARGE false
typedef int mb_count;
typedef int mb_displ;
typedef MPI_Aint mb_bytes;
#endif

static inline mb_count mb_count_or_undefined(MPI_Count value)
{
    return value < 0 || value > MB_MPI_COUNT_MAX ? MPI_UNDEFINED : (mb_count)value;
}

#endif
