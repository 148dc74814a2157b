/* <mpi.h>, with the functions of MPI 4 that the benchmarks call. One that the library lacks has no
 * prototype and a null address. Its version does not tell: Open MPI 5 has them, and claims 3.1. */
#ifndef MB_BENCH_MPI_SITE_OPTIONAL_H
#define MB_BENCH_MPI_SITE_OPTIONAL_H
#pragma GCC system_header

#include <mpi.h>

/* clang-format off */
extern __attribute__((weak)) int
    MPI_Psend_init(), MPI_Precv_init(), MPI_Pready(), MPI_Barrier_init(), MPI_Bcast_init(),
    MPI_Reduce_init(), MPI_Allreduce_init(), MPI_Gather_init(), MPI_Gatherv_init(),
    MPI_Scatter_init(), MPI_Scatterv_init(), MPI_Allgather_init(), MPI_Allgatherv_init(),
    MPI_Alltoall_init(), MPI_Alltoallv_init(), MPI_Alltoallw_init(), MPI_Reduce_scatter_init(),
    MPI_Reduce_scatter_block_init(), MPI_Scan_init(), MPI_Exscan_init(),
    MPI_Neighbor_allgather_init(), MPI_Neighbor_allgatherv_init(), MPI_Neighbor_alltoall_init(),
    MPI_Neighbor_alltoallv_init(), MPI_Neighbor_alltoallw_init();
/* clang-format on */

#endif
