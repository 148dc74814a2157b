/* Starting, describing and ending the MPI library. */
#include "adapter.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* MPI never says whether progress did anything, so callers may rest after each call. A library
 * that takes one message a poll would then crawl through a flood. */
#define POLLS 16

mb_status mb_mpi_fail(const char *call, int code)
{
    char text[MPI_MAX_ERROR_STRING] = "no description";
    int length = 0;
    int kind = MPI_ERR_OTHER;
    MPI_Error_class(code, &kind);
    MPI_Error_string(kind, text, &length);
    mb_status status = MB_ERR_TRANSPORT;
    if (kind == MPI_ERR_TRUNCATE)
        status = MB_ERR_TRUNCATED;
    else if (kind == MPI_ERR_NO_MEM)
        status = MB_ERR_NOMEM;
    else if (kind == MPI_ERR_UNSUPPORTED_OPERATION)
        status = MB_ERR_UNSUPPORTED;
    return mb_fail(status, "mpi: %s: %s", call, text);
}

/* Where the first word that is a version starts, as in "Open MPI v4.1.4" or "MPICH Version: 4". */
static const char *find_version(const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        const char *digit = at[1] == 'v' ? at + 2 : at + 1;
        if (isspace((unsigned char)*at) && isdigit((unsigned char)*digit))
            return digit;
    }
    return text + strlen(text);
}

static void name_library(const char *text, struct mb_attr *attr)
{
    static const char *const fillers[] = {" Version", " VERSION", " version", " v", "\n"};
    const char *version = find_version(text);
    const char *end = version;
    for (size_t i = 0; i < sizeof fillers / sizeof *fillers; i++) {
        const char *filler = strstr(text, fillers[i]);
        if (filler != NULL && filler < end)
            end = filler;
    }
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    snprintf(attr->library, sizeof attr->library, "%.*s", (int)(end - text), text);
    snprintf(attr->version, sizeof attr->version, "%.*s", (int)strcspn(version, " ,\t\n"), version);
}

/* Extensions that Open MPI, MPICH and those derived from them have, some without declaring them. */
extern int MPIX_Query_cuda_support(void) __attribute__((weak));
extern int MPIX_Query_rocm_support(void) __attribute__((weak));
extern int MPIX_Query_hip_support(void) __attribute__((weak));

static void describe_gpu_support(const struct mb_setup *setup, struct mb_attr *attr)
{
    uint64_t cuda = 1U << MB_MEMORY_CUDA | 1U << MB_MEMORY_CUDA_MANAGED,
             rocm = 1U << MB_MEMORY_ROCM;
    if (setup->memory_kinds == 0)
        return;
    int (*query)(void) = MPIX_Query_cuda_support;
    const char *name = "MPIX_Query_cuda_support";
    if (setup->memory_kinds & rocm) {
        query = MPIX_Query_hip_support ? MPIX_Query_hip_support : MPIX_Query_rocm_support;
        name = MPIX_Query_hip_support ? "MPIX_Query_hip_support" : "MPIX_Query_rocm_support";
    }
    int answer = query != NULL ? query() : 0;
    if (query != NULL)
        snprintf(attr->gpu_support, sizeof attr->gpu_support, "%s() gives %d", name, answer);
    else
        snprintf(attr->gpu_support, sizeof attr->gpu_support, "it has no %s()", name);
    attr->memory_kinds = answer != 0 ? setup->memory_kinds & (cuda | rocm) : 0;
}

static void describe(struct mb_attr *attr)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(text, &length);
    name_library(text, attr);
    mb_attr_set_file(attr, (const void *)MPI_Get_library_version);

    int major = 0;
    int minor = 0;
    MPI_Get_version(&major, &minor);
    char device[64] = "";
    const char *line = strstr(text, "Device:");
    bool has_device = line != NULL && sscanf(line, "Device: %63s", device) == 1;
    snprintf(attr->notes, sizeof attr->notes, "standard=%d.%d iovec=hindexed%s%s", major, minor,
             has_device ? " mpi_device=" : "", device);

    int *tag_bound = NULL;
    int found = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, (void *)&tag_bound, &found);
    attr->max_tag = found ? (uint64_t)*tag_bound : 32767;
    attr->max_context = MB_MPI_CONTEXTS - 1;
    attr->max_message = sizeof(mb_mpi_count) > sizeof(int) ? SIZE_MAX / 2 : INT_MAX;
    attr->max_iov = INT_MAX;
    attr->family = MB_FAMILY_MPI;
    attr->capabilities = MB_CAP_ORDER | MB_CAP_ANY_SOURCE | MB_CAP_ANY_TAG | MB_CAP_PROBE |
                         MB_CAP_CLAIM | MB_CAP_CANCEL | MB_CAP_SSEND | MB_CAP_IOVEC | MB_CAP_SELF |
                         MB_CAP_THREADS;
}

static const char *name_level(int level)
{
    if (level >= MPI_THREAD_SERIALIZED)
        return "MPI_THREAD_SERIALIZED";
    return level >= MPI_THREAD_FUNNELED ? "MPI_THREAD_FUNNELED" : "MPI_THREAD_SINGLE";
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static mb_status start_library(const struct mb_setup *setup, bool threads, uint64_t *init_ns)
{
    int started = 0;
    MPI_Initialized(&started);
    if (started)
        return mb_fail(MB_ERR_UNSUPPORTED, "mpi: a process can start its MPI library only once");
    int level = MPI_THREAD_SINGLE;
    uint64_t began = now_ns();
    int code =
        threads ? MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level) : MPI_Init(NULL, NULL);
    *init_ns = now_ns() - began;
    if (code != MPI_SUCCESS)
        return mb_fail(MB_ERR_UNAVAILABLE, "mpi: MPI_Init failed with code %d", code);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int rank = -1;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank != setup->rank || ranks != setup->ranks)
        return mb_fail(MB_ERR_UNAVAILABLE,
                       "mpi: rank %d of %d is rank %d of %d to the library: the launcher does not "
                       "belong to this MPI",
                       setup->rank, setup->ranks, rank, ranks);
    if (threads && level < MPI_THREAD_MULTIPLE)
        return mb_fail(MB_ERR_UNSUPPORTED,
                       "mpi: asked for MPI_THREAD_MULTIPLE, MPI_Init_thread provides %s",
                       name_level(level));
    return MB_OK;
}

/* Context 0 is MPI_COMM_WORLD itself, for which some libraries have a shorter path. */
static mb_status make_contexts(struct mb_mpi *mpi, int rank)
{
    mpi->comms[0] = MPI_COMM_WORLD;
    for (int i = 0; i < MB_MPI_CONTEXTS; i++) {
        int code = MPI_Comm_dup(MPI_COMM_WORLD, i == 0 ? &mpi->own : &mpi->comms[i]);
        if (code != MPI_SUCCESS)
            return mb_mpi_fail("MPI_Comm_dup", code);
    }
    return mb_mpi_check("MPI_Irecv", MPI_Irecv(NULL, 0, MPI_BYTE, rank, 0, mpi->own, &mpi->idle));
}

mb_status mb_mpi_open(const struct mb_setup *setup, struct mb_attr *attr, void **self)
{
    bool threads = (setup->flags & MB_OPEN_THREADS) != 0;
    uint64_t init_ns = 0;
    mb_status status = start_library(setup, threads, &init_ns);
    struct mb_mpi *mpi = calloc(1, sizeof *mpi);
    if (mpi == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "mpi: no memory for an endpoint"));
    status = mb_setup_agree(setup, status);
    if (status == MB_OK)
        status = make_contexts(mpi, setup->rank);
    if (status != MB_OK) {
        free(mpi);
        return status;
    }
    mpi->threads = threads;
    mpi->crowded = setup->crowded;
    mpi->init_ns = init_ns;
    pthread_mutex_init(&mpi->requests_lock, NULL);
    pthread_mutex_init(&mpi->idle_lock, NULL);
    describe(attr);
    describe_gpu_support(setup, attr);
    *self = mpi;
    return MB_OK;
}

void mb_mpi_close(void *self)
{
    struct mb_mpi *mpi = self;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Send(NULL, 0, MPI_BYTE, rank, 0, mpi->own);
    MPI_Wait(&mpi->idle, MPI_STATUS_IGNORE);
    MPI_Finalize();
    while (mpi->all_requests != NULL) {
        struct mb_request *request = mpi->all_requests;
        mpi->all_requests = request->next_made;
        free(request);
    }
    pthread_mutex_destroy(&mpi->requests_lock);
    pthread_mutex_destroy(&mpi->idle_lock);
    free(mpi);
}

/* MPI_Iprobe would make progress too, but it may search every waiting message each time. */
unsigned mb_mpi_progress(void *self)
{
    struct mb_mpi *mpi = self;
    if (mpi->threads && pthread_mutex_trylock(&mpi->idle_lock) != 0)
        return 0;
    int done = 0;
    for (int i = 0; i < POLLS; i++)
        MPI_Test(&mpi->idle, &done, MPI_STATUS_IGNORE);
    if (mpi->threads)
        pthread_mutex_unlock(&mpi->idle_lock);
    return 0;
}
