/* Part of <mpi.h>: declares every call through MB_MPI_NAMES. Those that take counts are listed
 * once and declared twice, with int and, under names that end in _c, with MPI_Count. */
#define MB_MPI(name, parameters) MB_MPI_NAMES(int, name, parameters)
#include "mpi_calls.h"

#define MB_MPI_ABSENT(error, name, parameters) MB_MPI_NAMES(int, name, parameters)
#include "mpi_absent.h"

#define MB_COUNT_T int
#define MB_DISPL_T int
#define MB_BYTES_T MPI_Aint
#include "mpi_counted.h"
#undef MB_MPI
#undef MB_COUNT_T
#undef MB_DISPL_T
#undef MB_BYTES_T

#define MB_MPI(name, parameters) MB_MPI_NAMES(int, name##_c, parameters)
#define MB_COUNT_T MPI_Count
#define MB_DISPL_T MPI_Aint
#define MB_BYTES_T MPI_Count
#include "mpi_counted.h"
#undef MB_MPI
#undef MB_COUNT_T
#undef MB_DISPL_T
#undef MB_BYTES_T
#undef MB_MPI_ABSENT
#undef MB_MPI_NAMES
