/* A code that is added to a predefined class must have the string that it is given (MPI 4.1,
 * 9.5.1).
 *
 *   mpicc added-code-string.c -o added-code-string
 *   mpiexec -n 1 ./added-code-string
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char text[MPI_MAX_ERROR_STRING];
    int code, len;
    MPI_Add_error_code(MPI_ERR_ARG, &code);
    MPI_Add_error_string(code, "our own");
    MPI_Error_string(code, text, &len);
    faulty = strcmp(text, "our own") != 0;
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
