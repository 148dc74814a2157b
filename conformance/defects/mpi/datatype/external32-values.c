/* In external32, numbers are big-endian, a long double is IEEE binary128, a complex number is its
 * real part and then its imaginary part, and a wide character has 2 bytes (MPI 4.1, 14.5.2).
 *
 *   mpicc external32-values.c -o external32-values
 *   mpiexec -n 1 ./external32-values
 *
 * Exits 1, or crashes, if the defect shows. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static int differs(const char *name, const void *value, MPI_Datatype type, const char *right,
                   int len)
{
    unsigned char out[64] = {0};
    MPI_Aint position = 0;
    MPI_Pack_external("external32", value, 1, type, out, sizeof out, &position);
    int wrong = position != len || memcmp(out, right, len) != 0;
    printf("%s is %s:", name, wrong ? "wrong" : "right");
    for (int i = 0; i < position; i++)
        printf(" %02x", out[i]);
    printf("\n");
    return wrong;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    static const char one[32] = "\x3f\xff";
    long double parts[2] = {1, 0};
    int wrong = differs("MPI_LONG_DOUBLE", parts, MPI_LONG_DOUBLE, one, 16);
    wrong |= differs("MPI_CXX_LONG_DOUBLE_COMPLEX", parts, MPI_CXX_LONG_DOUBLE_COMPLEX, one, 32);
    wrong |= differs("MPI_COMPLEX", (float[]){1, 2}, MPI_COMPLEX, "\x3f\x80\0\0\x40\0\0\0", 8);
    fflush(stdout);
    wrong |= differs("MPI_WCHAR", L"\x1234", MPI_WCHAR, "\x12\x34", 2);
    MPI_Finalize();
    return wrong;
}
