/* MPI_Parrived gives a flag for a null request (MPI 4.1, 4.2.2).
 *
 *   mpicc parrived-null.c -o parrived-null
 *   mpiexec -n 1 ./parrived-null
 *
 * Dies if the call crashes, and exits 1 if it gives no flag. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int flag = 0;
    MPI_Init(&argc, &argv);
    MPI_Parrived(MPI_REQUEST_NULL, 0, &flag);
    printf("flag %d\n", flag);
    MPI_Finalize();
    return !flag;
}
