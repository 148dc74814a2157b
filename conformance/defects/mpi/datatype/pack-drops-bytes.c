/* MPI_Pack packs every element of a contiguous datatype (MPI 4.1, 5.2), however many other
 * datatypes exist.
 *
 *   mpicc pack-drops-bytes.c -o pack-drops-bytes
 *   mpiexec -n 1 ./pack-drops-bytes
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>

#define TYPES 2000

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    static MPI_Datatype fives[TYPES];
    int wrong = 0;
    for (int i = 0; i < TYPES; i++) {
        char unit[64];
        int packed = 0;
        MPI_Type_contiguous(5, MPI_CHAR, &fives[i]);
        MPI_Type_commit(&fives[i]);
        MPI_Pack("abcdefghijklmno", 3, fives[i], unit, sizeof unit, &packed, MPI_COMM_SELF);
        if (packed < 15 && wrong++ == 0)
            printf("datatype %d packed %d bytes of 15\n", i, packed);
    }
    MPI_Finalize();
    return wrong != 0;
}
