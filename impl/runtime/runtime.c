/* Finding out who the ranks are: from `matchbench run`, from PMIx, or one rank alone. */
#include "impl/runtime/runtime.h"
#include "impl/base/module.h"
#include "impl/runtime/local.h"
#include "impl/runtime/pmix.h"
#include "impl/util/compiler.h"
#include <fcntl.h>
#include <limits.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct runtime {
    struct mb_runtime base;
    int socket;
    int broken; /* the errno with which the socket failed, or 0 */
    const struct mb_pmix_ops *pmix;
};

static mb_status allgather_alone(void *context, const void *mine, size_t len, void *all)
{
    (void)context;
    if (len != 0)
        memmove(all, mine, len);
    return MB_OK;
}

static void exchange(struct runtime *runtime, const void *mine, size_t len, void *all)
{
    uint64_t length = len;
    errno = 0;
    if (mb_local_write(runtime->socket, &length, sizeof length) &&
        mb_local_write(runtime->socket, mine, len) &&
        mb_local_read(runtime->socket, &length, sizeof length) &&
        mb_local_read(runtime->socket, all, len * (size_t)runtime->base.ranks))
        return;
    bool ended = errno == 0 || errno == EINTR || errno == ECONNRESET;
    runtime->broken = ended ? EPIPE : errno;
    /* The stream may have stopped inside a message, and the other ranks wait for the rest. */
    shutdown(runtime->socket, SHUT_RDWR);
}

static mb_status allgather_local(void *context, const void *mine, size_t len, void *all)
{
    struct runtime *runtime = context;
    if (runtime->broken == 0)
        exchange(runtime, mine, len, all);
    if (runtime->broken == 0)
        return MB_OK;
    if (runtime->broken == EPIPE)
        return mb_fail(MB_ERR_PEER, "the job ended while its ranks were swapping addresses");
    return mb_fail(MB_ERR_SYSTEM, "cannot swap addresses through 'matchbench run': %s",
                   strerror(runtime->broken));
}

/* Read a number that ends with the given character, and move past both. -1 if there is none. */
static int take_number(const char **text, char ending)
{
    char *end;
    long value = strtol(*text, &end, 10);
    if (end == *text || *end != ending || value < 0 || value > INT_MAX)
        return -1;
    *text = end + (ending != '\0');
    return (int)value;
}

static mb_status join_local(struct runtime *runtime, const char *text)
{
    runtime->socket = take_number(&text, ',');
    runtime->base.rank = take_number(&text, ',');
    runtime->base.ranks = take_number(&text, '\0');
    runtime->base.allgather = allgather_local;
    if (runtime->socket < 0 || runtime->base.rank < 0 || runtime->base.rank >= runtime->base.ranks)
        return mb_fail(MB_ERR_ARG, "%s was not set by 'matchbench run': unset it",
                       MB_LOCAL_VARIABLE);
    struct stat file;
    int error = fstat(runtime->socket, &file) != 0 ? errno : S_ISSOCK(file.st_mode) ? 0 : ENOTSOCK;
    if (error != 0)
        return mb_fail(MB_ERR_ARG,
                       "%s is set, but the socket from 'matchbench run' is not open: %s",
                       MB_LOCAL_VARIABLE, strerror(error));
    fcntl(runtime->socket, F_SETFD, FD_CLOEXEC);
    return MB_OK;
}

static mb_status join_pmix(struct runtime *runtime)
{
    const void *entry;
    mb_status status = mb_module_symbol("pmix", "mb_pmix_entry", &entry);
    if (status != MB_OK)
        return status;
    runtime->pmix = entry;
    return runtime->pmix->join(&runtime->base);
}

/* Under a launcher without PMIx, each rank would quietly take itself for the whole job. */
static mb_status check_alone(void)
{
    static const char *const sizes[] = {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < MB_COUNT(sizes); i++) {
        const char *text = getenv(sizes[i]);
        if (text != NULL && take_number(&text, '\0') > 1)
            return mb_fail(MB_ERR_UNAVAILABLE,
                           "the launcher started several ranks (%s) but offers no PMIx: use "
                           "'srun --mpi=pmix', Open MPI's mpirun, or 'matchbench run'",
                           sizes[i]);
    }
    return MB_OK;
}

mb_status mb_runtime_open(struct mb_runtime **out)
{
    struct runtime *runtime = calloc(1, sizeof *runtime);
    if (runtime == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for the runtime");
    runtime->base = (struct mb_runtime){sizeof runtime->base, 0, 1, runtime, allgather_alone};
    const char *local = getenv(MB_LOCAL_VARIABLE);
    mb_status status;
    if (local != NULL)
        status = join_local(runtime, local);
    else if (getenv("PMIX_NAMESPACE") != NULL)
        status = join_pmix(runtime);
    else
        status = check_alone();
    if (status != MB_OK) {
        free(runtime);
        return status;
    }
    *out = &runtime->base;
    return MB_OK;
}

void mb_runtime_close(struct mb_runtime *base)
{
    if (base == NULL)
        return;
    struct runtime *runtime = base->context;
    if (runtime->pmix != NULL)
        runtime->pmix->leave();
    free(runtime);
}
