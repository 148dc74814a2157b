/* The main() of a reproducer. It runs scenario() on each rank, and exits 1 if an EXPECT() fails or
 * the ranks hang. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static int rank, wrong;

#define EXPECT(holds, ...)                                                                         \
    do {                                                                                           \
        if (!(holds) && wrong++ < 3)                                                               \
            fprintf(stderr, __VA_ARGS__);                                                          \
    } while (0)

static void scenario(void);

static void report_hang(int number)
{
    (void)number;
    (void)!write(2, "no end after 5 s\n", 17);
    _exit(1);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    signal(SIGALRM, report_hang);
    alarm(5);
    scenario();
    alarm(0);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return wrong != 0;
}
