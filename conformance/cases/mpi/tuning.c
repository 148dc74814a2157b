/* The runner's question to an MPI library about its control variables. It judges nothing. */
#include "conformance/cases/mpi/declare.h"

MB_CASE(mpi_tuning, variables, .rule = "mpi_coll.forced_algorithm", .site = "tuning",
        .only = MB_OF_NONE, .role = MB_CASE_READS_VARIABLES, .no_exchange_after = true)
{
    mb_case_site_function(c, "mb_mpi_body_variables")(c);
}

MB_RULES(MB_MPI_ADVISORY(coll, forced_algorithm, "6.1", "1.0",
                         "A collective gives the same result under each algorithm that the "
                         "library lets a site choose."))
