/* A child process for each item, which hands back its result in shared memory. */
#include "conformance/runner/workers.h"
#include "harness/job.h"
#include "impl/util/clock.h"
#include <matchbench/transport.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEAD_START (400 * MB_MS)
#define POLL (2 * MB_MS)

enum { MOST_WORKERS = 8 };

struct reply {
    bool succeeded;
    char error[1024];
    max_align_t result[];
};

struct worker {
    pid_t pid;
    struct reply *reply;
    size_t item;
    uint64_t began;
};

struct pool {
    const struct mb_work *work;
    struct worker workers[MOST_WORKERS]; /* oldest first */
    size_t busy;
};

static _Noreturn void work_on(const struct mb_work *work, size_t item, struct reply *reply)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    reply->succeeded = work->run(work->context, item, reply->result) == MB_OK;
    snprintf(reply->error, sizeof reply->error, "%s", mb_last_error());
    _exit(0);
}

static mb_status start_worker(struct pool *pool, size_t item)
{
    size_t size = sizeof(struct reply) + pool->work->result_size;
    struct reply *reply =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (reply == MAP_FAILED)
        return mb_fail(MB_ERR_SYSTEM, "mmap: %s", strerror(errno));
    snprintf(reply->error, sizeof reply->error, "a worker process ended with no result");
    fflush(NULL);
    pid_t pid = fork();
    if (pid == 0)
        work_on(pool->work, item, reply);
    if (pid < 0) {
        mb_fail(MB_ERR_SYSTEM, "fork: %s", strerror(errno));
        munmap(reply, size);
        return MB_ERR_SYSTEM;
    }
    pool->workers[pool->busy++] = (struct worker){pid, reply, item, mb_clock_ns()};
    return MB_OK;
}

/* After an error, results are dropped, so that the first cause stands. */
static mb_status reap(struct pool *pool, mb_status status)
{
    size_t kept = 0;
    for (size_t i = 0; i < pool->busy; i++) {
        const struct worker *worker = &pool->workers[i];
        if (waitpid(worker->pid, NULL, WNOHANG) == 0) {
            pool->workers[kept++] = *worker;
            continue;
        }
        if (status == MB_OK && worker->reply->succeeded)
            pool->work->done(pool->work->context, worker->item, worker->reply->result);
        else if (status == MB_OK)
            status = mb_fail(MB_ERR_SYSTEM, "%s", worker->reply->error);
        munmap(worker->reply, sizeof *worker->reply + pool->work->result_size);
    }
    pool->busy = kept;
    return status;
}

static bool has_room(const struct pool *pool)
{
    return pool->busy == 0 || (pool->busy < MOST_WORKERS &&
                               mb_clock_ns() - pool->workers[pool->busy - 1].began > HEAD_START);
}

mb_status mb_workers_run(const struct mb_work *work)
{
    struct pool pool = {.work = work};
    mb_status status = MB_OK;
    size_t next = 0;
    while (status == MB_OK && !mb_interrupted() && (next < work->count || pool.busy != 0)) {
        if (next < work->count && has_room(&pool))
            status = start_worker(&pool, next++);
        mb_clock_sleep(POLL);
        status = reap(&pool, status);
    }
    if (mb_interrupted())
        status = mb_fail(MB_ERR_CANCELLED, "interrupted");
    for (size_t i = 0; i < pool.busy; i++)
        kill(pool.workers[i].pid, SIGTERM);
    while (pool.busy != 0) {
        mb_clock_sleep(POLL);
        reap(&pool, status);
    }
    return status;
}
