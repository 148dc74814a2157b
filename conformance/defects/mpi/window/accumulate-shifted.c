/* An accumulate takes its operands from the places in the origin's type map (MPI 4.1, 12.3.4). Here
 * they begin after the buffer's address.
 *
 *   mpicc accumulate-shifted.c -o accumulate-shifted
 *   OMPI_MCA_osc=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any mpiexec -n 2
 * ./accumulate-shifted
 *
 * Exits 1, or crashes, if the defect shows. */
#include "two-ranks.h"

static void scenario(void)
{
    _Alignas(64) int memory[16] = {0}, operands[] = {0, 0, 1, 2, 3, 4};
    int length = 4, displ = 2;
    MPI_Datatype shifted;
    MPI_Type_indexed(1, &length, &displ, MPI_INT, &shifted);
    MPI_Type_commit(&shifted);
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Accumulate(operands, 1, shifted, 1 - rank, 0, 4, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(0, win);
    EXPECT(memory[0] == 1 && memory[3] == 4, "the sums begin with %d and end with %d\n", memory[0],
           memory[3]);
    MPI_Win_free(&win);
}
