/* Jobs side by side. A job's supervisor blocks, so each gets a process. */
#include "accept/runner/runner.h"
#include "harness/settings.h"
#include "harness/supervisor/agents.h"
#include "harness/supervisor/launch.h"
#include "impl/util/clock.h"
#include <matchbench/transport.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL (10 * MB_MS)
#define MOST_AT_ONCE 256
#define JOBS_FOR_A_PROCESSOR 6 /* where the hosts are containers on one machine */
#define SPARE_FILES 64

struct worker {
    pid_t pid;
    int result; /* a file in memory */
    const struct mb_trial *trial;
};

struct pool {
    const struct mb_accept_runner *runner;
    struct mb_course *course;
    struct worker *workers;
    size_t busy, done;
};

static mb_status start_agents(struct mb_accept_runner *runner, const struct mb_cluster *cluster)
{
    const char **names = mb_cluster_alloc((size_t)cluster->host_count, sizeof *names);
    int count = 0;
    for (int i = 0; i < cluster->host_count; i++)
        if (!cluster->hosts[i].absent)
            names[count++] = cluster->hosts[i].name;
    struct mb_agents *agents = NULL;
    mb_status status = mb_agents_start(&runner->site, names, count, &agents);
    runner->site.agents = agents;
    free(names);
    return status;
}

mb_status mb_accept_runner_start(struct mb_accept_runner *runner, const struct mb_cluster *cluster)
{
    /* This compiles an MPI library's adapter once, for all the children. */
    struct mb_launch launch = {0};
    mb_status status = mb_launch_prepare(
        &launch, &(struct mb_job_spec){&runner->site, runner->cases.target, .ranks = 2});
    mb_launch_free(&launch);
    const char *launcher = runner->site.launcher;
    if (status == MB_OK && launcher != NULL && strstr(launcher, "{hosts}") == NULL)
        return start_agents(runner, cluster);
    return status;
}

void mb_accept_runner_stop(struct mb_accept_runner *runner)
{
    mb_agents_stop(runner->site.agents);
    runner->site.agents = NULL;
}

/* Each job that is starting holds a port. */
static size_t most_at_once(const struct mb_accept_runner *runner, const struct mb_cluster *cluster)
{
    size_t most = cluster->share_machine
                      ? JOBS_FOR_A_PROCESSOR * (size_t)sysconf(_SC_NPROCESSORS_ONLN)
                      : MOST_AT_ONCE;
    most = runner->most_at_once != 0 ? runner->most_at_once : most;
    struct mb_harness_values settings;
    if (mb_harness_settings_read(&settings) == MB_OK && settings.first_port != 0)
        most = mb_min(most, settings.last_port - settings.first_port + 1);
    return most;
}

static mb_status start_worker(struct pool *pool, const struct mb_trial *trial)
{
    int result = memfd_create("matchbench-trial", MFD_CLOEXEC);
    fflush(NULL);
    pid_t parent = getpid(), pid = result >= 0 ? fork() : -1;
    if (pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(EXIT_FAILURE);
        json_t *found = mb_accept_run_trial(pool->runner, &pool->course->cluster, trial);
        _exit(mb_interrupted() || json_dumpfd(found, result, JSON_COMPACT) != 0);
    }
    if (pid < 0) {
        mb_fail(MB_ERR_SYSTEM, "cannot start a process for a job: %s; give fewer --jobs",
                strerror(errno));
        if (result >= 0)
            close(result);
        return MB_ERR_SYSTEM;
    }
    pool->workers[pool->busy++] = (struct worker){pid, result, trial};
    return MB_OK;
}

static mb_status record(struct pool *pool, const struct worker *worker)
{
    json_t *result =
        lseek(worker->result, 0, SEEK_SET) == 0 ? json_loadfd(worker->result, 0, NULL) : NULL;
    pool->done++;
    return mb_course_record(pool->course, worker->trial,
                            result ?: mb_trial_result(MB_TRIAL_VOID, "its supervisor was killed"));
}

/* Whatever stops the run may also have ended the jobs, so their results are then dropped. */
static mb_status reap(struct pool *pool, mb_status status)
{
    size_t kept = 0;
    for (size_t i = 0; i < pool->busy; i++) {
        const struct worker *worker = &pool->workers[i];
        if (waitpid(worker->pid, NULL, WNOHANG) == 0) {
            pool->workers[kept++] = *worker;
            continue;
        }
        if (status == MB_OK && !mb_interrupted())
            status = record(pool, worker);
        close(worker->result);
    }
    pool->busy = kept;
    return status;
}

mb_status mb_accept_run_round(void *context, struct mb_course *course, const struct mb_round *round)
{
    const struct mb_accept_runner *runner = context;
    struct pool pool = {runner, course, mb_cluster_alloc(round->count, sizeof *pool.workers)};
    mb_status status = mb_files_reserve(
        mb_min(round->count, most_at_once(runner, &course->cluster)) + SPARE_FILES);
    size_t next = 0, shown = SIZE_MAX;
    while (status == MB_OK && !mb_interrupted() && pool.done < round->count) {
        if (shown != pool.done)
            runner->on_trial(course, round, shown = pool.done);
        if (next < round->count &&
            pool.busy < mb_min(round->most_at_once, most_at_once(runner, &course->cluster)))
            status = start_worker(&pool, &round->trials[next++]);
        else
            mb_clock_sleep(POLL);
        status = reap(&pool, status);
    }
    if (status == MB_OK && mb_interrupted())
        status = mb_fail(MB_ERR_CANCELLED, "interrupted");
    for (size_t i = 0; i < pool.busy; i++)
        kill(pool.workers[i].pid, SIGTERM);
    for (; pool.busy != 0; mb_clock_sleep(POLL))
        reap(&pool, MB_ERR_CANCELLED);
    free(pool.workers);
    return status;
}
