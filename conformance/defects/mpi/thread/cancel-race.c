/* A receive is either cancelled or filled, never both (MPI 4.1, 3.8.4). One thread cancels while
 * another matches the message. Many other receives make the match slow.
 *
 *   mpicc -pthread cancel-race.c -o cancel-race
 *   mpiexec -n 1 ./cancel-race
 *
 * Exits 1 if a cancelled receive holds the message, and 0 if none of 2,000 does. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { QUEUED = 10000, ROUNDS = 2000, TAG = 0, OTHER_TAG = 1 };

static void *cancel_late(void *request)
{
    nanosleep(&(struct timespec){.tv_nsec = rand() % 50000}, NULL);
    MPI_Cancel(request);
    return NULL;
}

static int goes_wrong(int out)
{
    int in = -1, cancelled;
    MPI_Request receive, send;
    MPI_Status status;
    pthread_t thread;
    MPI_Irecv(&in, 1, MPI_INT, 0, TAG, MPI_COMM_SELF, &receive);
    pthread_create(&thread, NULL, cancel_late, &receive);
    MPI_Isend(&out, 1, MPI_INT, 0, TAG, MPI_COMM_SELF, &send);
    pthread_join(thread, NULL);
    MPI_Wait(&receive, &status);
    MPI_Test_cancelled(&status, &cancelled);
    if (cancelled && in == out)
        return 1;
    if (cancelled)
        MPI_Recv(&in, 1, MPI_INT, 0, TAG, MPI_COMM_SELF, &status);
    MPI_Wait(&send, &status);
    return 0;
}

int main(int argc, char **argv)
{
    static MPI_Request queue[QUEUED];
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    if (level < MPI_THREAD_MULTIPLE)
        MPI_Abort(MPI_COMM_WORLD, 77);
    for (int i = 0; i < QUEUED; i++)
        MPI_Irecv(NULL, 0, MPI_INT, 0, OTHER_TAG, MPI_COMM_SELF, &queue[i]);
    for (int round = 0; round < ROUNDS; round++) {
        if (goes_wrong(round)) {
            fprintf(stderr, "round %d: a cancelled receive holds the message\n", round);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
    }
    for (int i = 0; i < QUEUED; i++)
        MPI_Cancel(&queue[i]);
    MPI_Waitall(QUEUED, queue, MPI_STATUSES_IGNORE);
    puts("no cancelled receive held a message");
    MPI_Finalize();
    return 0;
}
