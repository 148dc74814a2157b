/* Preloaded over a real MPI library, this gives it the faults that the variable FAULTS names. It is
 * not linked with the library, so that launchers and the supervisor can load it too. */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGE (1 << 19)
#define SMALL 4096
#define SLOW_CONNECTION_SECONDS 2

static char *latest_buffer;
static int latest_room;
static int claimed_length;
static bool has_claimed;
static bool is_stuck;

static bool has(const char *fault)
{
    const char *faults = getenv("FAULTS");
    return faults != NULL && strstr(faults, fault) != NULL;
}

static void hang_if(bool condition)
{
    if (!condition)
        return;
    for (;;)
        pause();
}

int MPI_Init(int *argc, char ***argv)
{
    if (has("open-crash"))
        abort();
    return PMPI_Init(argc, argv);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    if (has("serialized") && required > MPI_THREAD_SERIALIZED)
        required = MPI_THREAD_SERIALIZED;
    return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Finalize(void)
{
    if (has("close-crash") && has_claimed)
        abort();
    return PMPI_Finalize();
}

int MPI_Isend(const void *buf, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    static bool is_connected;
    if (has("slow-connection") && !is_connected)
        sleep(SLOW_CONNECTION_SECONDS);
    is_connected = true;
    return PMPI_Isend(buf, count, type, to, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    hang_if(is_stuck);
    latest_buffer = buf;
    latest_room = count;
    return PMPI_Irecv(buf, count, type, from, tag, comm, request);
}

int MPI_Improbe(int from, int tag, MPI_Comm comm, int *hit, MPI_Message *message,
                MPI_Status *status)
{
    int code = PMPI_Improbe(from, tag, comm, hit, message, status);
    if (*hit && status != MPI_STATUS_IGNORE)
        PMPI_Get_count(status, MPI_BYTE, &claimed_length);
    return code;
}

int MPI_Imrecv(void *buf, int count, MPI_Datatype type, MPI_Message *message, MPI_Request *request)
{
    hang_if(has("claim-into-nothing") && count == 0 && claimed_length > 0);
    has_claimed = true;
    return PMPI_Imrecv(buf, count, type, message, request);
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status)
{
    int code = PMPI_Test(request, done, status), kind = MPI_SUCCESS;
    if (code != MPI_SUCCESS)
        PMPI_Error_class(code, &kind);
    if (kind != MPI_ERR_TRUNCATE)
        return code;
    if (has("large-overrun") && latest_room >= LARGE)
        latest_buffer[latest_room] ^= 1;
    is_stuck = has("stuck-after-error") && latest_room < SMALL;
    return code;
}
