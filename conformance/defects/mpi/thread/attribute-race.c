/* MPI calls are thread-safe (MPI 4.1, 11.6.1). Four threads set, get and delete attributes of one
 * communicator, each with keys of its own.
 *
 *   mpicc -pthread attribute-race.c -o attribute-race
 *   mpiexec -n 1 ./attribute-race
 *
 * Exits 1 if an attribute is wrong, dies if a call crashes or hangs, and exits 0 after 4 s. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 4, KEYS = 6, SECONDS = 4 };

/* A library may let go of its lock while this runs. */
static int forget(MPI_Comm comm, int key, void *value, void *state)
{
    return MPI_SUCCESS;
}

static void *work(void *unused)
{
    int keys[KEYS], found;
    void *value;
    for (time_t start = time(NULL); time(NULL) - start < SECONDS;) {
        for (int i = 0; i < KEYS; i++) {
            MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &keys[i], NULL);
            MPI_Comm_set_attr(MPI_COMM_SELF, keys[i], &keys[i]);
        }
        for (int i = 0; i < KEYS; i++) {
            MPI_Comm_get_attr(MPI_COMM_SELF, keys[i], &value, &found);
            if (!found || value != &keys[i]) {
                fprintf(stderr, "an attribute is %s\n", found ? "wrong" : "missing");
                _exit(1);
            }
            MPI_Comm_delete_attr(MPI_COMM_SELF, keys[i]);
            MPI_Comm_free_keyval(&keys[i]);
        }
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    if (level < MPI_THREAD_MULTIPLE)
        MPI_Abort(MPI_COMM_WORLD, 77);
    alarm(3 * SECONDS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("every attribute was right");
    MPI_Finalize();
    return 0;
}
