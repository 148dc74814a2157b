/* A message carries all 16 bytes of each MPI_REAL16, whatever its layout (MPI 4.1, 3.2.2).
 *
 *   mpicc real16-cut.c -o real16-cut
 *   mpiexec -n 1 ./real16-cut
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    _Alignas(16) unsigned char sent[3][16], received[2][16] = {{0}};
    memset(sent, 0x41, sizeof sent);
    MPI_Datatype spaced;
    MPI_Type_vector(2, 1, 2, MPI_REAL16, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Sendrecv(sent, 1, spaced, 0, 0, received, 2, MPI_REAL16, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    int wrong = 0;
    for (int i = 0; i < 16; i++)
        wrong += received[0][i] != 0x41;
    printf("%d bytes of the first number are wrong\n", wrong);
    MPI_Finalize();
    return wrong != 0;
}
