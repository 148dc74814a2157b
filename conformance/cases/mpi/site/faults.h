/* What the wrappers of planted faults ask the library, past any wrapper. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_FAULTS_H
#define MB_CONFORMANCE_CASES_MPI_SITE_FAULTS_H

#include "conformance/cases/mpi/site/site.h"

static inline int rank_in(MPI_Comm comm)
{
    int rank;
    PMPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size;
    PMPI_Comm_size(comm, &size);
    return size;
}

#endif
