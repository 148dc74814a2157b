/* A stride in bytes need not be a multiple of the element's size (MPI 4.1, 5.1.2). This receives
 * the complex member of each struct in an array.
 *
 *   mpicc complex-stride.c -o complex-stride
 *   mpiexec -n 1 ./complex-stride
 *
 * Exits 1, or crashes, if the defect shows. */
#include <complex.h>
#include <mpi.h>
#include <stdio.h>

struct item {
    float complex value;
    float weight;
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    _Alignas(16) struct item items[4] = {{0}};
    _Alignas(16) float complex sent[4] = {1 + 2 * I, 3 + 4 * I, 5 + 6 * I, 7 + 8 * I};
    MPI_Datatype values;
    MPI_Type_create_hvector(4, 1, sizeof *items, MPI_C_FLOAT_COMPLEX, &values);
    MPI_Type_commit(&values);
    MPI_Sendrecv(sent, 4, MPI_C_FLOAT_COMPLEX, 0, 0, items, 1, values, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    int wrong = 0;
    for (int i = 0; i < 4; i++)
        wrong += items[i].value != sent[i] || items[i].weight != 0;
    printf("%d of 4 structs are wrong\n", wrong);
    MPI_Finalize();
    return wrong != 0;
}
