/* Preloaded by tests/reproducers.sh, to make a real MPI library faulty through its profiling
 * interface: a standard send of 5,000 bytes or more loses its last byte. */
#include <mpi.h>

static int shortened(MPI_Count count, MPI_Datatype type)
{
    return (int)(type == MPI_BYTE && count >= 5000 ? count - 1 : count);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return PMPI_Isend(buf, shortened(count, type), type, to, tag, comm, request);
}

#if MPI_VERSION >= 4
int MPI_Isend_c(const void *buf, MPI_Count count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                MPI_Request *request)
{
    return PMPI_Isend(buf, shortened(count, type), type, to, tag, comm, request);
}
#endif
