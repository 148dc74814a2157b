/* The calls that exist only so that programs link. */
#include "impl/mpi/library.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define MB_MPI_ABSENT(name, comm, parameters)                                                      \
    MB_MPI_CALL(name, MB_UNPARENTHESISED parameters)                                               \
    {                                                                                              \
        return MB_RAISE(comm, mb_mpi_fault(MPI_ERR_UNSUPPORTED_OPERATION,                          \
                                           "matchbench's MPI library does not offer this call"));  \
    }
#include "impl/mpi/include/mpi_absent.h"
