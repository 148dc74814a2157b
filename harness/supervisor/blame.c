/* Saying which rank made a job fail, and how. */
#include "harness/host/process.h"
#include "harness/supervisor/state.h"
#include "impl/util/clock.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#define BYSTANDERS 3 /* other ranks that the report of a hang describes */

static MB_PRINTF(2, 3) void say(struct mb_job_outcome *outcome, const char *format, ...)
{
    size_t len = strlen(outcome->detail);
    va_list args;
    va_start(args, format);
    vsnprintf(outcome->detail + len, sizeof outcome->detail - len, format, args);
    va_end(args);
}

static void say_rank(struct mb_job_outcome *outcome, const struct mb_job *job, int rank)
{
    say(outcome, "rank %d", rank);
    if (job->hosts > 1)
        say(outcome, " on %s", job->members[rank].who.name.text);
}

/* A rank that fell with its monitor or launcher is a consequence sooner than a cause. */
static int first_to_crash(const struct mb_job *job)
{
    int found = -1;
    unsigned best = 0;
    for (int i = 0; i < job->ranks; i++) {
        const struct mb_job_rank *member = &job->members[i];
        unsigned order = member->death_order + (member->status.died ? 0 : job->deaths);
        if (mb_job_rank_crashed(member) && (found < 0 || order < best)) {
            found = i;
            best = order;
        }
    }
    return found;
}

static bool is_silent(const struct mb_job_rank *member)
{
    return mb_job_rank_is_paused(member) && member->probes > 0;
}

/* What the other ranks do about a host that has gone is no fault of the target. */
static int first_silent(const struct mb_job *job)
{
    for (int i = 0; i < job->ranks; i++)
        if (is_silent(&job->members[i]))
            return i;
    return -1;
}

static int suspicion(const struct mb_job_rank *member)
{
    if (mb_job_rank_is_gone(member))
        return 0;
    if (member->state == MB_JOB_RANK_ABANDONED)
        return 5;
    if (mb_job_rank_is_paused(member) || member->rank.fd < 0)
        return 4;
    if (member->state == MB_JOB_RANK_WORKING)
        return 3;
    return member->state == MB_JOB_RANK_GATHERING ? 1 : 2;
}

/* The supervisor is not told of a wait on the shared barrier, but it shows in the count of
 * barriers. */
static void find_shm_barrier_waiters(struct mb_job *job)
{
    for (int i = 0; i < job->ranks; i++) {
        struct mb_job_rank *member = &job->members[i];
        for (int j = 0; j < job->ranks && member->state == MB_JOB_RANK_WORKING; j++)
            if (!mb_job_rank_is_gone(&job->members[j]) &&
                (int32_t)(member->status.barriers - job->members[j].status.barriers) > 0)
                member->state = MB_JOB_RANK_GATHERING;
    }
}

static int most_suspect(const struct mb_job *job)
{
    int found = 0;
    for (int i = 1; i < job->ranks; i++)
        if (suspicion(&job->members[i]) > suspicion(&job->members[found]))
            found = i;
    return found;
}

static const char *doing(const struct mb_job_rank *member)
{
    if (mb_job_rank_is_gone(member))
        return "had ended";
    if (member->state == MB_JOB_RANK_WORKING)
        return "was waiting too";
    return member->state == MB_JOB_RANK_GATHERING ? "was in a barrier" : "had finished";
}

static void say_hang(struct mb_job_outcome *outcome, const struct mb_job *job)
{
    const struct mb_job_rank *member = &job->members[outcome->rank];
    uint64_t since = is_silent(member) ? member->asked_at : job->stepped_at;
    double seconds = (double)(mb_clock_ns() - since) / MB_SECOND;
    if (is_silent(member))
        say(outcome, " has not answered for %.1f s: its host is down, cut off or frozen", seconds);
    else if (member->status.stopped)
        say(outcome, " has been stopped by a signal for %.1f s", seconds);
    else if (member->rank.fd < 0)
        say(outcome, " broke its connection to the supervisor");
    else if (member->state == MB_JOB_RANK_WORKING)
        say(outcome, " made no step for %.1f s", seconds);
    else
        say(outcome, " %s, out of step with the others", doing(member));
    for (int i = 0, said = 0; i < job->ranks && said < BYSTANDERS; i++) {
        const struct mb_job_rank *other = &job->members[i];
        if (other == member)
            continue;
        say(outcome, "; rank %d %s", i, doing(other));
        if (other->state == MB_JOB_RANK_WORKING && other->status.place.activity[0] != '\0' &&
            strcmp(other->status.place.activity, member->status.place.activity) != 0)
            say(outcome, " (%.80s)", other->status.place.activity);
        said++;
    }
}

static void say_crash(struct mb_job_outcome *outcome, const struct mb_job_rank *member)
{
    int status = member->status.wait_status;
    outcome->crash = member->status.crash;
    mb_text_clean(outcome->crash.frame, sizeof outcome->crash.frame);
    outcome->ending = !member->status.died  ? "lost"
                      : WIFSIGNALED(status) ? mb_signal_name(WTERMSIG(status))
                                            : "exit";
    if (member->status.died)
        say(outcome, " %s", mb_exit_text(member->status.wait_status).text);
    else
        say(outcome, " was lost: it was killed from outside, or its host is cut off");
}

static void add_stack(struct mb_job_stacks *stacks, const struct mb_job *job, int rank)
{
    const char *text = job->members[rank].stack ?: "(no stack: its monitor did not answer)\n";
    size_t size = strlen(text) + 1;
    if (stacks->count == MB_COUNT(stacks->of) || size > sizeof stacks->text - stacks->used)
        return;
    stacks->of[stacks->count++] = (struct mb_job_stack){rank, stacks->used};
    memcpy(stacks->text + stacks->used, text, size);
    stacks->used += size;
}

static void take_stacks(struct mb_job *job, struct mb_job_outcome *outcome)
{
    mb_loop_ask_stacks(job);
    add_stack(&outcome->stacks, job, outcome->rank);
    for (int i = 0; i < job->ranks; i++)
        if (i != outcome->rank)
            add_stack(&outcome->stacks, job, i);
}

void mb_blame_rank(struct mb_job *job, enum mb_job_state state, struct mb_job_outcome *outcome)
{
    *outcome = (struct mb_job_outcome){.state = state, .rank = -1};
    if (state == MB_JOB_INTERRUPTED) {
        say(outcome, "interrupted");
        return;
    }
    find_shm_barrier_waiters(job);
    int silent = first_silent(job);
    int crashed = first_to_crash(job);
    outcome->state = silent >= 0 ? MB_JOB_SUSPENDED : crashed >= 0 ? MB_JOB_CRASHED : state;
    outcome->rank = silent >= 0 ? silent : crashed >= 0 ? crashed : most_suspect(job);
    const struct mb_job_rank *member = &job->members[outcome->rank];
    say_rank(outcome, job, outcome->rank);
    if (outcome->state == MB_JOB_CRASHED)
        say_crash(outcome, member);
    else if (outcome->state == MB_JOB_HUNG || outcome->state == MB_JOB_SUSPENDED)
        say_hang(outcome, job);
    else
        say(outcome, " gave up");
    struct mb_output_tail output = mb_output_tail_line(&member->output);
    if (output.len != 0)
        say(outcome, "; its last output: %s", output.text);
    else if (outcome->state == MB_JOB_CRASHED &&
             (output = mb_output_tail_line(&job->guard.output)).len != 0)
        say(outcome, "; the launcher said: %s", output.text);
    outcome->place = member->status.place;
    mb_text_clean(outcome->place.variant, sizeof outcome->place.variant);
    mb_text_clean(outcome->place.activity, sizeof outcome->place.activity);
    mb_text_clean(outcome->detail, sizeof outcome->detail);
    if (outcome->state == MB_JOB_CRASHED || outcome->state == MB_JOB_HUNG)
        take_stacks(job, outcome);
}
