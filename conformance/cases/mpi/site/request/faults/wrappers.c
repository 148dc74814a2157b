/* Planted faults in point-to-point calls. */
#include "conformance/cases/mpi/site/site.h"

int MPI_Recv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    int code = PMPI_Recv(buf, count, type, source, tag, comm, status);
    if (PLANTED(null_source) && source == MPI_PROC_NULL && status != MPI_STATUS_IGNORE)
        status->MPI_SOURCE = 0;
    return code;
}
