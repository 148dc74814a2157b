/* <mpi.h>, with every function of MPI 4.1 declared whether or not the library has it. One that it
 * lacks has no prototype and a null address, so the same source builds and loads everywhere. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_LIBRARY_H
#define MB_CONFORMANCE_CASES_MPI_SITE_LIBRARY_H
#pragma GCC system_header

#include <mpi.h>

#define F(since, name) extern __attribute__((weak)) int(MPI_##name)(), (PMPI_##name)();
#define V(since, name)
#include "conformance/cases/mpi/site/functions.def"
#undef F
#undef V

#endif
