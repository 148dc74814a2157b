/* A child process for each errand, which hands back its result in a file in memory. */
#include "conformance/runner/workers.h"
#include "harness/job.h"
#include "impl/util/clock.h"
#include <matchbench/transport.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEAD_START (400 * MB_MS)
#define POLL (2 * MB_MS)

enum { MOST_WORKERS = 8 };

struct worker {
    pid_t pid;
    int file;
    size_t errand;
    uint64_t began;
};

struct crew {
    const struct mb_errands *errands;
    struct worker workers[MOST_WORKERS]; /* oldest first */
    size_t busy;
};

static _Noreturn void work(const struct mb_errands *errands, size_t errand, int file)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    json_t *result = errands->run(errands->context, errand);
    if (result == NULL)
        result = json_string_nocheck(mb_last_error());
    _exit(json_dumpfd(result, file, JSON_ENCODE_ANY) == 0 ? 0 : 1);
}

static mb_status hire(struct crew *crew, size_t errand)
{
    int file = memfd_create("matchbench-selftest", MFD_CLOEXEC);
    if (file < 0)
        return mb_fail(MB_ERR_SYSTEM, "memfd_create: %s", strerror(errno));
    fflush(NULL);
    pid_t pid = fork();
    if (pid == 0)
        work(crew->errands, errand, file);
    if (pid < 0) {
        mb_fail(MB_ERR_SYSTEM, "fork: %s", strerror(errno));
        close(file);
        return MB_ERR_SYSTEM;
    }
    crew->workers[crew->busy++] = (struct worker){pid, file, errand, mb_clock_ns()};
    return MB_OK;
}

static mb_status hand_over(const struct mb_errands *errands, const struct worker *worker)
{
    json_t *result = lseek(worker->file, 0, SEEK_SET) == 0
                         ? json_loadfd(worker->file, JSON_DECODE_ANY, NULL)
                         : NULL;
    mb_status status = MB_OK;
    if (json_is_object(result))
        errands->done(errands->context, worker->errand, result);
    else
        status = mb_fail(MB_ERR_SYSTEM, "%s",
                         json_is_string(result) ? json_string_value(result)
                                                : "a worker process ended with no result");
    json_decref(result);
    return status;
}

/* After an error, results are dropped, so that the first cause stands. */
static mb_status reap(struct crew *crew, mb_status status)
{
    size_t kept = 0;
    for (size_t i = 0; i < crew->busy; i++) {
        const struct worker *worker = &crew->workers[i];
        if (waitpid(worker->pid, NULL, WNOHANG) == 0) {
            crew->workers[kept++] = *worker;
            continue;
        }
        if (status == MB_OK)
            status = hand_over(crew->errands, worker);
        close(worker->file);
    }
    crew->busy = kept;
    return status;
}

static bool has_room(const struct crew *crew)
{
    return crew->busy == 0 || (crew->busy < MOST_WORKERS &&
                               mb_clock_ns() - crew->workers[crew->busy - 1].began > HEAD_START);
}

mb_status mb_errands_run(const struct mb_errands *errands)
{
    struct crew crew = {.errands = errands};
    mb_status status = MB_OK;
    size_t next = 0;
    while (status == MB_OK && !mb_interrupted() && (next < errands->count || crew.busy != 0)) {
        if (next < errands->count && has_room(&crew))
            status = hire(&crew, next++);
        mb_clock_sleep(POLL);
        status = reap(&crew, status);
    }
    if (mb_interrupted())
        status = mb_fail(MB_ERR_CANCELLED, "interrupted");
    for (size_t i = 0; i < crew.busy; i++)
        kill(crew.workers[i].pid, SIGTERM);
    while (crew.busy != 0) {
        mb_clock_sleep(POLL);
        reap(&crew, status);
    }
    return status;
}
