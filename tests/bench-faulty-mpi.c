/* Preloaded, this gives an MPI library the one trait that FAULT names. */
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PENDING = 64, SLOW_SECONDS = 4 };

static bool is(const char *fault)
{
    const char *chosen = getenv("FAULT");
    return chosen != NULL && strcmp(chosen, fault) == 0;
}

/* The file FAULT_FILE is made as a job closes, and taken by the next one that opens. */
static const char *file(void)
{
    const char *path = getenv("FAULT_FILE");
    return path != NULL ? path : "";
}

int MPI_Init(int *argc, char ***argv)
{
    if (is("open") || (is("second_open") && unlink(file()) == 0))
        abort();
    return is("refuse") ? MPI_ERR_OTHER : PMPI_Init(argc, argv);
}

int MPI_Init_thread(int *argc, char ***argv, int wanted, int *provided)
{
    if (is("open_threads"))
        abort();
    return PMPI_Init_thread(argc, argv, is("serialized") ? MPI_THREAD_SERIALIZED : wanted,
                            provided);
}

int MPI_Finalize(void)
{
    if (is("close"))
        abort();
    int fd = is("second_open") ? creat(file(), 0600) : -1;
    if (fd >= 0)
        close(fd);
    return PMPI_Finalize();
}

int MPI_Send(const void *buf, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    static bool connected;
    int rank = 0;
    PMPI_Comm_rank(comm, &rank);
    if (is("slow_connection") && rank == 0 && !connected)
        sleep(SLOW_SECONDS);
    connected = true;
    if (is("large_send") && count > 1000)
        abort();
    return PMPI_Send(buf, count, type, to, tag, comm);
}

/* "overlap" aborts if receives that were posted in a row, and so are all pending, share a byte. */
static struct {
    const char *start;
    const char *end;
} pending[MOST_PENDING];
static size_t pending_count;

int MPI_Irecv(void *buf, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    if (is("overlap") && count > 0 && pending_count < MOST_PENDING) {
        const char *start = buf;
        for (size_t i = 0; i < pending_count; i++) {
            if (start < pending[i].end && pending[i].start < start + count)
                abort();
        }
        pending[pending_count].start = start;
        pending[pending_count++].end = start + count;
    }
    return PMPI_Irecv(buf, count, type, from, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    pending_count = 0;
    return PMPI_Waitall(count, requests, statuses);
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status)
{
    pending_count = 0;
    return PMPI_Test(request, done, status);
}
