/* If any member of a struct has explicit bounds, those alone decide the struct's (MPI 4.1, 5.1.6).
 *
 *   mpicc struct-markers.c -o struct-markers
 *   mpiexec -n 1 ./struct-markers
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int lengths[] = {1, 1, 1};
    MPI_Aint displs[] = {-8, 0, 16}, lb, extent;
    MPI_Datatype olds[] = {MPI_INT, MPI_DATATYPE_NULL, MPI_INT}, type;
    MPI_Type_create_resized(MPI_INT, 0, 8, &olds[1]);
    MPI_Type_create_struct(3, lengths, displs, olds, &type);
    MPI_Type_get_extent(type, &lb, &extent);
    printf("a lower bound of %ld and an extent of %ld; 0 and 8 are right\n", (long)lb,
           (long)extent);
    MPI_Finalize();
    return lb != 0 || extent != 8;
}
