/* The root's own block of a gather must arrive whole when its two datatypes differ (MPI 4.1, 6.5).
 *
 *   mpicc own-block-cut-short.c -o own-block-cut-short
 *   mpiexec -n 1 ./own-block-cut-short
 *
 * Exits 0 only on a sound library. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, faulty = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    enum { ITEMS = 10923, ELEMENTS = 6 * ITEMS };
    static double padded[9 * ITEMS], plain[ELEMENTS];
    MPI_Datatype six, item;
    MPI_Request request;
    MPI_Type_contiguous(6, MPI_DOUBLE, &six);
    MPI_Type_create_resized(six, 0, 9 * sizeof(double), &item);
    MPI_Type_commit(&item);
    for (int i = 0; i < ELEMENTS; i++)
        padded[i / 6 * 9 + i % 6] = i + 1;
    MPI_Igather(padded, ITEMS, item, plain, ELEMENTS, MPI_DOUBLE, 0, MPI_COMM_SELF, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < ELEMENTS && !faulty; i++)
        if ((faulty = plain[i] != i + 1))
            printf("element %d is %g\n", i, plain[i]);
    printf("rank %d: %s\n", rank, faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
