/* Starting and ending the library, and questions about it. */
#include "impl/mpi/environment/session.h"
#include "impl/mpi/p2p/request.h"
#include "impl/util/clock.h"
#include "impl/util/gpu/gpu.h"
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A libfabric provider may drop what it has not yet put on the wire when it is closed. */
#define CLOSING_GRACE (20 * MB_MS)

struct mb_mpi_state mb_mpi = {
    .last_error_code = MPI_ERR_LASTCODE,
    .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
};

static atomic_bool initialized;
static atomic_bool finalized;
static int thread_level;
static pthread_t main_thread;

/* Opening the endpoint is collective, and sessions start and end locally. So once there has been
 * a session, the endpoint stays open until the process exits. */
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static int sessions;
static pid_t session_process;

int mb_mpi_copy_text(const char *text, size_t room, char *into)
{
    size_t length = strnlen(text, room - 1);
    memcpy(into, text, length);
    into[length] = '\0';
    return (int)length;
}

static int name_command(MPI_Info info, const char *command)
{
    return PMPI_Info_set(info, "command", strlen(command) < MPI_MAX_INFO_VAL ? command : "");
}

static int describe_job(MPI_Info info)
{
    char ranks[16];
    MB_TRY(name_command(info, program_invocation_name));
    snprintf(ranks, sizeof ranks, "%d", mb_mpi_world.size);
    MB_TRY(PMPI_Info_set(info, "maxprocs", ranks));
    return PMPI_Info_set(info, "thread_level", mb_mpi_thread_level_name(thread_level));
}

/* Lowers *level to what the endpoint allows. */
static int open_endpoint(int *level)
{
    if (mb_mpi.ep != NULL) {
        if (*level == MPI_THREAD_MULTIPLE && !mb_mpi.threaded)
            *level = MPI_THREAD_SERIALIZED;
        return MPI_SUCCESS;
    }
    struct mb_config config = MB_CONFIG_INIT;
    config.flags = *level == MPI_THREAD_MULTIPLE ? MB_OPEN_THREADS : 0;
    mb_status status = mb_open(&config, &mb_mpi.ep);
    if (status == MB_ERR_UNSUPPORTED && *level == MPI_THREAD_MULTIPLE) {
        *level = MPI_THREAD_SERIALIZED;
        status = mb_open(NULL, &mb_mpi.ep);
    }
    MB_TRY(mb_mpi_class_of(status));
    const struct mb_attr *attr = mb_ep_attr(mb_mpi.ep);
    unsigned on_device = attr->memory_kinds & MB_GPU_KINDS & ~MB_KIND(MB_MEMORY_CUDA_PINNED);
    if (on_device != 0)
        MB_TRY(mb_mpi_class_of(mb_gpu_open(on_device, &mb_mpi.gpu)));
    mb_mpi.tag_ub = (int)mb_min(attr->max_tag, INT_MAX);
    mb_mpi.threaded = *level == MPI_THREAD_MULTIPLE;
    mb_mpi.framed = !(attr->capabilities & MB_CAP_SSEND);
    mb_mpi.plain = !mb_mpi.threaded && !mb_mpi.framed;
    mb_mpi_transfers_open();
    mb_mpi_types_open();
    main_thread = pthread_self();
    thread_level = *level;
    MB_TRY(mb_mpi_comms_open());
    return describe_job(MPI_INFO_ENV);
}

static void close_endpoint(void)
{
    if (mb_ep_attr(mb_mpi.ep)->family != MB_FAMILY_REFERENCE) {
        uint64_t end = mb_clock_ns() + CLOSING_GRACE;
        for (unsigned polls = 0; mb_clock_ns() < end;)
            mb_mpi_idle(&polls);
    }
    mb_close(mb_mpi.ep);
    mb_gpu_close(mb_mpi.gpu);
    mb_mpi.gpu = NULL;
    mb_mpi.ep = NULL;
    mb_mpi.plain = false;
}

static void close_at_exit(void)
{
    if (mb_mpi.ep != NULL && sessions == 0 && initialized == finalized &&
        getpid() == session_process)
        close_endpoint();
}

int mb_mpi_session_enter(int required, int *provided)
{
    pthread_mutex_lock(&starting);
    int result = open_endpoint(&required);
    if (result == MPI_SUCCESS && sessions++ == 0 && session_process == 0) {
        session_process = getpid();
        atexit(close_at_exit);
    }
    pthread_mutex_unlock(&starting);
    *provided = required;
    return result;
}

void mb_mpi_session_leave(void)
{
    pthread_mutex_lock(&starting);
    sessions--;
    pthread_mutex_unlock(&starting);
}

static int start(int required, int *provided)
{
    MB_TRY(MB_GIVEN(provided));
    MB_TRY(MB_REQUIRE(!initialized, MPI_ERR_OTHER, "MPI has been started already"));
    MB_TRY(MB_REQUIRE(mb_mpi_thread_level_name(required) != NULL, MPI_ERR_ARG,
                      "%d is not a thread level", required));
    pthread_mutex_lock(&starting);
    int result = open_endpoint(&required);
    pthread_mutex_unlock(&starting);
    MB_TRY(result);
    *provided = thread_level = required;
    main_thread = pthread_self();
    initialized = true;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Init, int *argc, char ***argv)
{
    (void)argc, (void)argv;
    return MB_RAISE(NULL, start(MPI_THREAD_SINGLE, &(int){0}));
}

MB_MPI_CALL(Init_thread, int *argc, char ***argv, int required, int *provided)
{
    (void)argc, (void)argv;
    return MB_RAISE(NULL, start(required, provided));
}

MB_MPI_CALL(Finalize, void)
{
    MB_CHECK(NULL, MB_REQUIRE(initialized && !finalized, MPI_ERR_OTHER,
                              "called before MPI_Init or after MPI_Finalize"));
    MB_CHECK(MPI_COMM_SELF,
             mb_mpi_attributes_delete(MB_MPI_COMMS, MPI_COMM_SELF, &mb_mpi_self.extras));
    MB_CHECK(MPI_COMM_WORLD,
             mb_mpi_attributes_delete(MB_MPI_COMMS, MPI_COMM_WORLD, &mb_mpi_world.extras));
    /* Once every rank has had its receives, no send that the program let go is still needed. */
    MB_TRY(PMPI_Barrier(MPI_COMM_WORLD));
    pthread_mutex_lock(&starting);
    if (session_process == 0)
        close_endpoint();
    pthread_mutex_unlock(&starting);
    finalized = true;
    return MPI_SUCCESS;
}

/* The launcher ends the other ranks when it sees this one fail. */
MB_MPI_CALL(Abort, MPI_Comm comm, int code)
{
    (void)comm;
    fprintf(stderr, "matchbench MPI, rank %d: aborting with code %d\n", mb_mpi_world.rank, code);
    exit((code & 0xff) != 0 ? code : EXIT_FAILURE);
}

MB_MPI_CALL(Initialized, int *flag)
{
    return MB_RAISE(NULL, mb_mpi_answer(flag, initialized));
}

MB_MPI_CALL(Finalized, int *flag)
{
    return MB_RAISE(NULL, mb_mpi_answer(flag, finalized));
}

MB_MPI_CALL(Query_thread, int *provided)
{
    MB_CHECK(NULL, MB_RUNNING());
    return MB_RAISE(NULL, mb_mpi_answer(provided, thread_level));
}

MB_MPI_CALL(Is_thread_main, int *flag)
{
    MB_CHECK(NULL, MB_RUNNING());
    return MB_RAISE(NULL, mb_mpi_answer(flag, pthread_equal(pthread_self(), main_thread) != 0));
}

MB_MPI_CALL(Get_version, int *major, int *minor)
{
    MB_CHECK(NULL, mb_mpi_answer(major, MPI_VERSION));
    return MB_RAISE(NULL, mb_mpi_answer(minor, MPI_SUBVERSION));
}

MB_MPI_CALL(Abi_get_version, int *major, int *minor)
{
    MB_CHECK(NULL, mb_mpi_answer(major, MPI_ABI_VERSION));
    return MB_RAISE(NULL, mb_mpi_answer(minor, MPI_ABI_SUBVERSION));
}

MB_MPI_CALL(Abi_get_info, MPI_Info *info)
{
    MB_TRY(PMPI_Info_create(info));
    MB_TRY(PMPI_Info_set(*info, "mpi_aint_size", sizeof(MPI_Aint) == 8 ? "8" : "4"));
    MB_TRY(PMPI_Info_set(*info, "mpi_count_size", "8"));
    return PMPI_Info_set(*info, "mpi_offset_size", "8");
}

/* No Fortran binding has described itself. */
MB_MPI_CALL(Abi_get_fortran_info, MPI_Info *info)
{
    MB_CHECK(NULL, MB_GIVEN(info));
    *info = MPI_INFO_NULL;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Abi_get_fortran_booleans, int size, void *true_value, void *false_value, int *known)
{
    (void)size, (void)true_value, (void)false_value;
    return MB_RAISE(NULL, mb_mpi_answer(known, false));
}

/* It holds only what is known before the library starts, so that every call gives the same. */
MB_MPI_CALL(Info_create_env, int argc, char *argv[], MPI_Info *info)
{
    MB_TRY(PMPI_Info_create(info));
    return name_command(*info, argc > 0 && argv != NULL ? argv[0] : program_invocation_name);
}

/* The only hardware that the library tells apart is the host, to which a process keeps. */
MB_MPI_CALL(Get_hw_resource_info, MPI_Info *info)
{
    MB_TRY(PMPI_Info_create(info));
    return PMPI_Info_set(*info, "mpi_shared_memory", "true");
}

MB_MPI_CALL(Get_library_version, char *text, int *length)
{
    MB_CHECK(NULL, MB_GIVEN(text));
    return MB_RAISE(NULL, mb_mpi_answer(length, snprintf(text, MPI_MAX_LIBRARY_VERSION_STRING,
                                                         "matchbench %s", mb_version())));
}

MB_MPI_CALL(Get_processor_name, char *text, int *length)
{
    char name[MPI_MAX_PROCESSOR_NAME] = "";
    MB_CHECK(NULL, MB_GIVEN(text));
    MB_CHECK(NULL, MB_REQUIRE(gethostname(name, sizeof name - 1) == 0, MPI_ERR_OTHER,
                              "the host's name cannot be read"));
    return MB_RAISE(NULL, mb_mpi_answer(length, mb_mpi_copy_text(name, sizeof name, text)));
}

MB_MPI_DEFINE(double, Wtime, void)
{
    return (double)mb_clock_ns() * 1e-9;
}

MB_MPI_DEFINE(double, Wtick, void)
{
    struct timespec tick = {0, 1};
    clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)tick.tv_sec + (double)tick.tv_nsec * 1e-9;
}

MB_MPI_CALL(Alloc_mem, MPI_Aint size, MPI_Info info, void *base)
{
    MB_CHECK(NULL, MB_GIVEN(base));
    MB_CHECK(NULL, mb_mpi_info_check(info));
    MB_CHECK(NULL, MB_REQUIRE(size >= 0, MPI_ERR_ARG, "the size is negative"));
    size_t alignment = mb_mpi_info_alignment(info);
    void *memory = aligned_alloc(alignment, mb_round_up((size_t)size + 1, alignment));
    MB_CHECK(NULL, MB_ALLOCATED(memory));
    *(void **)base = memory;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Free_mem, void *base)
{
    free(base);
    return MPI_SUCCESS;
}

/* The standard leaves this call to profilers. */
MB_MPI_CALL(Pcontrol, const int level, ...)
{
    (void)level;
    return MPI_SUCCESS;
}
