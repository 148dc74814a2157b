/* A vector with a stride of -1 byte runs backwards through memory (MPI 4.1, 5.1.2).
 *
 *   mpicc stride-minus-one.c -o stride-minus-one
 *   mpiexec -n 1 ./stride-minus-one
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    char text[] = "abcdefg", seen[5] = "";
    MPI_Datatype backwards;
    MPI_Type_vector(4, 1, -1, MPI_CHAR, &backwards);
    MPI_Type_commit(&backwards);
    MPI_Sendrecv(&text[3], 1, backwards, 0, 0, seen, 4, MPI_CHAR, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    printf("received %s; dcba is right\n", seen);
    MPI_Type_free(&backwards);
    MPI_Finalize();
    return strcmp(seen, "dcba") != 0;
}
