/* The free_fn of a generalized request runs in MPI_Request_free or MPI_Grequest_complete,
 * whichever comes last (MPI 4.1, 13.2).
 *
 *   mpicc grequest-free.c -o grequest-free
 *   mpiexec -n 1 ./grequest-free
 *
 * Exits 1 if it runs before the request is complete. */
#include <mpi.h>
#include <stdio.h>

static int query(void *frees, MPI_Status *status)
{
    return MPI_SUCCESS;
}

static int release(void *frees)
{
    ++*(int *)frees;
    return MPI_SUCCESS;
}

static int cancel(void *frees, int complete)
{
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    int frees = 0;
    MPI_Request request, copy;
    MPI_Init(&argc, &argv);
    MPI_Grequest_start(query, release, cancel, &frees, &request);
    copy = request;
    MPI_Request_free(&request);
    int early = frees;
    MPI_Grequest_complete(copy);
    printf("free_fn ran %d times before MPI_Grequest_complete, and %d in all\n", early, frees);
    MPI_Finalize();
    return early != 0 || frees != 1;
}
