/* MPI_PROC_NULL as a peer. */
#include "conformance/cases/mpi/site/site.h"

MB_MPI_BODY(null_process)
{
    if (!mb_mpi_variant(c, "MPI_Recv", "form=blocking"))
        return;
    MPI_Status status;
    void *buf = mb_case_buffer(c, 8);
    CALL(MPI_Recv, buf, 8, MPI_BYTE, MPI_PROC_NULL, 0, mb_mpi_world(), &status);
    mb_case_expect_equal(c, "source", "source", status.MPI_SOURCE, MPI_PROC_NULL);
    mb_case_expect_untouched(c, buf, 8);
}
