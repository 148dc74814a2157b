/* MPI_MIN and MPI_MAX must compare unsigned integers as unsigned (MPI 4.1, 6.9.2).
 *
 *   mpicc unsigned-extremes.c -o unsigned-extremes
 *   mpiexec -n 2 ./unsigned-extremes
 *
 * Exits 1 on a faulty library, and 0 on a sound one. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

static int rank;
static int faulty;

/* Rank 0 gives 1, and the others the type's greatest value. */
#define TRY(type, datatype)                                                                        \
    do {                                                                                           \
        type mine = rank == 0 ? 1 : (type)UINT64_MAX;                                              \
        type least = 0;                                                                            \
        type most = 0;                                                                             \
        MPI_Allreduce(&mine, &least, 1, datatype, MPI_MIN, MPI_COMM_WORLD);                        \
        MPI_Allreduce(&mine, &most, 1, datatype, MPI_MAX, MPI_COMM_WORLD);                         \
        faulty |= least != 1 || most != (type)UINT64_MAX;                                          \
        if (rank == 0)                                                                             \
            printf("%s: min %ju, max %ju\n", #datatype, (uintmax_t)least, (uintmax_t)most);        \
    } while (0)

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    TRY(uint8_t, MPI_UINT8_T);
    TRY(uint16_t, MPI_UINT16_T);
    TRY(uint32_t, MPI_UINT32_T);
    TRY(uint64_t, MPI_UINT64_T);
    if (rank == 0)
        puts(faulty ? "FAIL" : "PASS");
    MPI_Finalize();
    return faulty;
}
