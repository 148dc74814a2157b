/* A job's life: start, tasks and stop. */
#include "harness/mpi/cache.h"
#include "harness/supervisor/state.h"
#include "impl/util/clock.h"
#include "support/memory.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Opening or closing a library takes longer than a step of a task, however short those are. */
#define OPEN_ALLOWANCE (30 * MB_SECOND)

#define LAUNCH_TRIES 3
#define LAUNCH_PAUSE (500 * MB_MS) /* times the tries so far */

double mb_site_timeout(const struct mb_site *site)
{
    struct mb_harness_values settings;
    if (site->timeout > 0)
        return site->timeout;
    return mb_harness_settings_read(&settings) == MB_OK ? (double)settings.timeout
                                                        : MB_DEFAULT_TIMEOUT;
}

static void free_job(struct mb_job *job)
{
    for (int i = 0; i < job->ranks; i++) {
        json_decref(job->members[i].result);
        free(job->members[i].share.data);
        free(job->members[i].stack);
    }
    mb_launch_free(&job->launch);
    json_decref(job->environment);
    free(job->members);
    free(job->polls);
    free(job->target);
    free(job);
}

static struct mb_job *new_job(const struct mb_job_spec *spec)
{
    struct mb_job *job = mb_memory_or_exit(calloc(1, sizeof *job));
    job->guard.channel = mb_channel_of(-1);
    job->members = mb_memory_or_exit(calloc((size_t)spec->ranks, sizeof *job->members));
    job->polls = mb_memory_or_exit(calloc(2 * (size_t)spec->ranks + 1, sizeof *job->polls));
    job->target = spec->target != NULL ? mb_memory_or_exit(strdup(spec->target)) : NULL;
    for (; job->ranks < spec->ranks; job->ranks++) {
        job->members[job->ranks].monitor = mb_channel_of(-1);
        job->members[job->ranks].rank = mb_channel_of(-1);
    }
    return job;
}

/* Find out why a job failed, and end it. */
static void fail_job(struct mb_job *job, enum mb_job_state state, struct mb_job_outcome *outcome)
{
    if (state != MB_JOB_INTERRUPTED)
        mb_loop_refresh(job);
    mb_blame_rank(job, mb_interrupted() ? MB_JOB_INTERRUPTED : state, outcome);
    job->was_paused |= outcome->state == MB_JOB_SUSPENDED;
    mb_loop_end(job);
}

static mb_status await_open(struct mb_job *job)
{
    enum mb_job_state state = mb_loop_await(job, job->timeout + job->open_allowance);
    if (state == MB_JOB_DONE)
        return MB_OK;
    struct mb_job_outcome outcome;
    fail_job(job, state, &outcome);
    if (outcome.state == MB_JOB_INTERRUPTED)
        return mb_fail(MB_ERR_CANCELLED, "interrupted");
    if (outcome.state != MB_JOB_ABANDONED)
        return mb_fail(MB_ERR_TRANSPORT, "while the target opened, %s", outcome.detail);
    struct mb_job_rank *member = &job->members[outcome.rank];
    mb_status status = member->opened.status < 0 ? member->opened.status : MB_ERR_TRANSPORT;
    mb_text_clean(member->opened.error, sizeof member->opened.error);
    if (job->hosts == 1)
        return mb_fail(status, "%s", member->opened.error);
    return mb_fail(status, "%s (rank %d on %s)", member->opened.error, outcome.rank,
                   member->who.name.text);
}

bool mb_job_was_refused(mb_status status)
{
    return status == MB_ERR_UNAVAILABLE || status == MB_ERR_UNSUPPORTED;
}

static mb_status try_start(const struct mb_job_spec *spec, bool *launch_failed, struct mb_job **out)
{
    struct mb_job *job = new_job(spec);
    mb_status status = mb_harness_settings_read(&job->settings);
    job->timeout = (uint64_t)(mb_site_timeout(spec->site) * MB_SECOND);
    job->open_allowance = OPEN_ALLOWANCE;
    if (spec->site->patience != 0) {
        job->settings.launch_timeout = spec->site->patience;
        job->open_allowance = spec->site->patience * MB_SECOND;
    }
    if (status == MB_OK)
        status = mb_startup_gather(job, spec);
    if (mb_job_was_refused(status)) /* the target has not been asked yet */
        status = MB_ERR_SYSTEM;
    if (status == MB_OK)
        status = await_open(job);
    if (status != MB_OK) {
        *launch_failed = job->launch_failed;
        mb_job_stop(job);
        return status;
    }
    job->timeout += spec->unconnected ? job->open_allowance : 0;
    job->usable = true;
    *out = job;
    return MB_OK;
}

mb_status mb_job_start(const struct mb_job_spec *given, struct mb_job **out)
{
    static const struct mb_site plain;
    struct mb_job_spec spec = *given;
    spec.site = spec.site != NULL ? spec.site : &plain;
    if (spec.ranks < 1 || spec.ranks > MB_JOB_MAX_RANKS)
        return mb_fail(MB_ERR_ARG, "a job has 1 to %d ranks, not %d", MB_JOB_MAX_RANKS, spec.ranks);
    for (unsigned tries = 1;; tries++) {
        bool launch_failed = false;
        mb_status status = try_start(&spec, &launch_failed, out);
        if (!launch_failed || tries == LAUNCH_TRIES || mb_interrupted())
            return status;
        mb_clock_sleep(tries * LAUNCH_PAUSE);
    }
}

const struct mb_attr *mb_job_attr(const struct mb_job *job)
{
    return &job->members[0].opened.attr;
}

json_t *mb_job_host_names(const struct mb_job *job)
{
    json_t *names = json_object();
    for (int i = 0; i < job->ranks; i++)
        json_object_set_new(names, job->members[i].who.host.text,
                            mb_json_text(job->members[i].who.name.text));
    return names;
}

json_t *mb_job_pack_file(const struct mb_job *job, const char *path)
{
    return path != NULL && job->launch.may_leave_host ? mb_mpi_cache_pack(path) : NULL;
}

bool mb_job_was_paused(struct mb_job *job)
{
    if (!job->ended)
        mb_loop_refresh(job);
    return job->was_paused;
}

bool mb_job_usable(const struct mb_job *job)
{
    return job->usable && job->deaths == 0;
}

static json_t *take_results(struct mb_job *job)
{
    json_t *results = json_array();
    for (int i = 0; i < job->ranks; i++) {
        json_t **result = &job->members[i].result;
        json_array_append_new(results, *result != NULL ? *result : json_null());
        *result = NULL;
    }
    return results;
}

static void run_task(struct mb_job *job, const char *task, json_t *args, uint64_t timeout,
                     struct mb_job_outcome *outcome)
{
    json_t *order = json_pack("{ss}", "task", task);
    if (args != NULL)
        json_object_set(order, "args", args);
    for (int i = 0; i < job->ranks; i++) {
        struct mb_job_rank *member = &job->members[i];
        member->state = MB_JOB_RANK_WORKING;
        member->output = (struct mb_output_tail){.len = 0};
        mb_channel_send_json(&member->rank, MB_MSG_TASK, order);
    }
    json_decref(order);
    enum mb_job_state state = mb_loop_await(job, timeout);
    if (state == MB_JOB_DONE)
        *outcome =
            (struct mb_job_outcome){.state = state, .rank = -1, .results = take_results(job)};
    else
        fail_job(job, state, outcome);
}

void mb_job_run(struct mb_job *job, const char *task, json_t *args, mb_job_event_fn *on_event,
                void *context, struct mb_job_outcome *outcome)
{
    job->on_event = on_event;
    job->event_context = context;
    run_task(job, task, args, job->timeout, outcome);
    job->on_event = NULL;
}

void mb_job_connect(struct mb_job *job, struct mb_job_outcome *outcome)
{
    run_task(job, "connect", NULL, job->timeout + job->open_allowance, outcome);
    json_decref(outcome->results);
    outcome->results = NULL;
}

static void close_politely(struct mb_job *job, struct mb_job_outcome *outcome)
{
    for (int i = 0; i < job->ranks; i++) {
        job->members[i].state = MB_JOB_RANK_WORKING;
        mb_channel_send(&job->members[i].rank, MB_MSG_STOP, NULL, 0);
    }
    enum mb_job_state state = mb_loop_await_exit(job, job->timeout + job->open_allowance);
    if (state == MB_JOB_HUNG || state == MB_JOB_SUSPENDED)
        mb_loop_refresh(job);
    for (int i = 0; i < job->ranks; i++) {
        struct mb_rank_status *status = &job->members[i].status;
        status->announced = status->died && status->wait_status == 0;
        state = mb_job_rank_crashed(&job->members[i]) ? MB_JOB_CRASHED : state;
    }
    if (state != MB_JOB_DONE)
        mb_blame_rank(job, mb_interrupted() ? MB_JOB_INTERRUPTED : state, outcome);
}

void mb_job_finish(struct mb_job *job, struct mb_job_outcome *outcome)
{
    *outcome = (struct mb_job_outcome){.state = MB_JOB_DONE, .rank = -1};
    if (mb_job_usable(job))
        close_politely(job, outcome);
    mb_loop_end(job);
}

void mb_job_stop(struct mb_job *job)
{
    if (job == NULL)
        return;
    struct mb_job_outcome outcome;
    mb_job_finish(job, &outcome);
    if (outcome.state == MB_JOB_CRASHED || outcome.state == MB_JOB_HUNG)
        fprintf(stderr, "matchbench: warning: while %s closed, %s\n",
                job->target != NULL ? job->target : "the job", outcome.detail);
    free_job(job);
}

void mb_job_kill(struct mb_job *job)
{
    if (job != NULL)
        job->usable = false;
    mb_job_stop(job);
}
