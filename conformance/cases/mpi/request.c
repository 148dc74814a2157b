/* The cases, rules and planted faults of site/request/. */
#include "conformance/cases/mpi/declare.h"

MB_RULES(MB_MPI_RULE(request, null_process, "3.10", "1.0",
                     "A receive from MPI_PROC_NULL writes nothing, and its status has that source, "
                     "MPI_ANY_TAG and a count of 0."))

MB_MPI_CASE(request, null_process, .rule = "mpi_request.null_process")

static struct mb_fault faults[] = {
    MB_MPI_FAULT(request, null_source, "mpi_request/null_process",
                 "a receive from MPI_PROC_NULL reports source 0"),
};
MB_FAULTS(faults)
