/* The supervisor's loop: take in the ranks' messages, serve their barriers, and notice a hang. */
#include "harness/supervisor/state.h"
#include "impl/util/clock.h"
#include "support/memory.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROBE_PERIOD (250 * MB_MS)
#define ANSWER_PATIENCE (5 * MB_SECOND)

/* Time counts towards a hang in full while a rank runs or sleeps, and not while any is paused.
 * While it waits for a processor, time counts more slowly, so that every wait has an end. */
#define STARVED_SLOWDOWN 10

/* A monitor that takes this long to answer, or a supervisor to come round, has been held up. */
#define LATE (4 * PROBE_PERIOD)

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')

static void note_step(struct mb_job *job)
{
    job->stepped_at = mb_clock_ns();
    for (int i = 0; i < job->ranks; i++) {
        job->members[i].stalled = 0;
        job->members[i].sampled_at = job->stepped_at;
    }
}

/* The time since a member was last sampled, less any in which the supervisor was not running. */
static uint64_t sample(struct mb_job_rank *member)
{
    uint64_t now = mb_clock_ns();
    uint64_t elapsed = mb_min(now - member->sampled_at, 2 * PROBE_PERIOD);
    member->sampled_at = now;
    return elapsed;
}

static void take_status(struct mb_job *job, struct mb_job_rank *member,
                        const struct mb_frame *frame)
{
    struct mb_rank_status before = member->status;
    struct mb_rank_status *status = &member->status;
    memcpy(status, frame->data, sizeof *status);
    END_TEXT(status->place.rule);
    END_TEXT(status->place.check);
    END_TEXT(status->place.variant);
    END_TEXT(status->place.activity);
    END_TEXT(status->crash.frame);
    member->probes -= member->probes > 0;
    member->asked_at = mb_clock_ns();
    uint64_t elapsed = sample(member);
    uint64_t ran = mb_min(status->cpu_ns - before.cpu_ns, elapsed);
    if (status->stopped || status->resumed != before.resumed)
        job->was_paused = true;
    else if (job->paused == 0)
        member->stalled += status->runnable ? mb_max(ran, elapsed / STARVED_SLOWDOWN) : elapsed;
    if (status->steps != before.steps)
        note_step(job);
}

static void hear_monitor(struct mb_job *job, struct mb_job_rank *member)
{
    for (struct mb_frame frame; mb_channel_take(&member->monitor, &frame);) {
        if (frame.kind == MB_MSG_STATUS && frame.len == sizeof member->status) {
            take_status(job, member, &frame);
        } else if (frame.kind == MB_MSG_STACK) {
            free(member->stack);
            member->stack = mb_memory_or_exit(strndup(frame.len ? frame.data : "", frame.len));
        } else if (frame.kind == MB_MSG_OUTPUT) {
            mb_output_tail_add(&member->output, frame.data, frame.len);
            if (job->settings.show_output)
                fwrite(frame.data, 1, frame.len, stderr);
        } else {
            mb_channel_close(&member->monitor);
        }
    }
    if (member->death_order == 0 && (member->status.died || member->monitor.fd < 0))
        member->death_order = ++job->deaths;
}

static void take_event(struct mb_job *job, struct mb_job_rank *member, const struct mb_frame *frame)
{
    json_t *event = mb_frame_json(frame);
    if (event != NULL && job->on_event != NULL)
        job->on_event(job->event_context, (int)(member - job->members), event);
    json_decref(event);
}

static bool take_opened(struct mb_job_rank *member, const struct mb_frame *frame)
{
    struct mb_rank_opened *opened = &member->opened;
    if (frame->len != sizeof *opened)
        return false;
    memcpy(opened, frame->data, sizeof *opened);
    END_TEXT(opened->error);
    END_TEXT(opened->processors);
    END_TEXT(opened->attr.library);
    END_TEXT(opened->attr.version);
    END_TEXT(opened->attr.file);
    END_TEXT(opened->attr.device);
    END_TEXT(opened->attr.notes);
    member->state = opened->status == MB_OK ? MB_JOB_RANK_IDLE : MB_JOB_RANK_ABANDONED;
    mb_channel_send(&member->monitor, MB_MSG_OPENED, NULL, 0);
    return true;
}

/* False if the message makes no sense. */
static bool take_message(struct mb_job *job, struct mb_job_rank *member,
                         const struct mb_frame *frame)
{
    switch (frame->kind) {
    case MB_MSG_GATHER:
    case MB_MSG_FINISH:
        member->state =
            frame->kind == MB_MSG_GATHER ? MB_JOB_RANK_GATHERING : MB_JOB_RANK_FINISHING;
        member->share.end = 0;
        mb_channel_buffer_append(&member->share, frame->data, frame->len);
        return true;
    case MB_MSG_RESULT:
        member->state = MB_JOB_RANK_IDLE;
        json_decref(member->result);
        member->result = mb_frame_json(frame);
        return frame->len == 0 || member->result != NULL;
    case MB_MSG_OPENED: return take_opened(member, frame);
    case MB_MSG_EVENT: take_event(job, member, frame); return true;
    case MB_MSG_CLOSED: job->usable = false; return true;
    case MB_MSG_ABANDON: member->state = MB_JOB_RANK_ABANDONED; return true;
    default: return false;
    }
}

static void hear_rank(struct mb_job *job, struct mb_job_rank *member)
{
    for (struct mb_frame frame; mb_channel_take(&member->rank, &frame);)
        if (!take_message(job, member, &frame))
            mb_channel_close(&member->rank);
}

void mb_loop_listen(struct mb_job *job, uint64_t ns)
{
    struct pollfd *next = job->polls;
    *next++ = mb_channel_poll(&job->guard.channel);
    for (int i = 0; i < job->ranks; i++) {
        /* A message can arrive together with the hello that came before it. */
        hear_rank(job, &job->members[i]);
        *next++ = mb_channel_poll(&job->members[i].monitor);
        *next++ = mb_channel_poll(&job->members[i].rank);
    }
    if (poll(job->polls, (nfds_t)(next - job->polls), (int)((ns + MB_MS - 1) / MB_MS)) <= 0)
        return;
    next = job->polls;
    if (next++->revents != 0)
        mb_launcher_guard_listen(&job->guard);
    for (int i = 0; i < job->ranks; i++) {
        struct mb_job_rank *member = &job->members[i];
        if (next++->revents != 0)
            mb_channel_move(&member->monitor);
        if (next++->revents != 0)
            mb_channel_move(&member->rank);
        hear_monitor(job, member);
        hear_rank(job, member);
    }
}

bool mb_job_rank_is_gone(const struct mb_job_rank *member)
{
    return member->monitor.fd < 0 || (member->status.died && member->rank.fd < 0);
}

bool mb_job_rank_crashed(const struct mb_job_rank *member)
{
    return member->status.died ? !member->status.announced : member->monitor.fd < 0;
}

static void ask(struct mb_job_rank *member, uint32_t kind)
{
    if (member->probes++ == 0)
        member->asked_at = mb_clock_ns();
    mb_channel_send(&member->monitor, kind, NULL, 0);
}

bool mb_job_rank_is_paused(const struct mb_job_rank *member)
{
    return !mb_job_rank_is_gone(member) &&
           (member->status.stopped ||
            (member->probes > 0 && mb_clock_ns() - member->asked_at > LATE));
}

static void probe(struct mb_job *job)
{
    for (int i = 0; i < job->ranks; i++)
        if (job->members[i].probes == 0 && !mb_job_rank_is_gone(&job->members[i]))
            ask(&job->members[i], MB_MSG_PROBE);
}

/* Listen once, and probe when it is time. Returns MB_JOB_DONE while the job may go on. */
static enum mb_job_state watch(struct mb_job *job, uint64_t timeout, uint64_t *probed_at)
{
    uint64_t period = mb_min(PROBE_PERIOD, timeout / 8);
    if (mb_clock_ns() - mb_max(*probed_at, job->stepped_at) >= period) {
        probe(job);
        *probed_at = mb_clock_ns();
    }
    mb_loop_listen(job, period);
    int living = 0, stalled = 0, paused = 0, unanswered = 0;
    for (int i = 0; i < job->ranks; i++) {
        const struct mb_job_rank *member = &job->members[i];
        bool lives = !mb_job_rank_is_gone(member);
        living += lives;
        stalled += lives && member->stalled >= timeout;
        unanswered += lives && member->probes > 0;
        paused += mb_job_rank_is_paused(member);
    }
    uint64_t elapsed = mb_clock_ns() - job->watched_at;
    job->watched_at += elapsed;
    job->was_paused |= paused > 0 || elapsed > LATE;
    job->paused = paused > 0 ? job->paused + mb_min(elapsed, LATE) : 0;
    if (paused > 0)
        return job->paused > job->settings.launch_timeout * MB_SECOND ? MB_JOB_SUSPENDED
                                                                      : MB_JOB_DONE;
    return living > 0 && stalled == living && unanswered == 0 ? MB_JOB_HUNG : MB_JOB_DONE;
}

static void begin_watch(struct mb_job *job)
{
    note_step(job);
    job->watched_at = job->stepped_at;
    job->was_paused = false;
}

/* Release the living ranks, which all wait. False if they are not in the same call. */
static bool release(struct mb_job *job)
{
    const struct mb_job_rank *first = job->members;
    while (mb_job_rank_is_gone(first))
        first++;
    struct mb_channel_payload *all = mb_channel_payload_new();
    bool fine = true;
    for (int i = 0; i < job->ranks && fine; i++) {
        const struct mb_job_rank *member = &job->members[i];
        bool lives = !mb_job_rank_is_gone(member);
        fine = !lives || (member->state == first->state && member->share.end == first->share.end);
        if (fine)
            mb_channel_buffer_append(&all->bytes, lives ? member->share.data : NULL,
                                     first->share.end);
    }
    for (int i = 0; i < job->ranks && fine; i++) {
        job->members[i].state = MB_JOB_RANK_WORKING;
        mb_channel_send_shared(&job->members[i].rank, MB_MSG_RELEASE, all);
    }
    mb_channel_payload_drop(all);
    if (fine)
        note_step(job);
    return fine;
}

enum mb_job_state mb_loop_await(struct mb_job *job, uint64_t timeout)
{
    uint64_t probed_at = 0;
    begin_watch(job);
    for (;;) {
        int in_state[MB_JOB_RANK_ABANDONED + 1] = {0};
        int living = 0;
        for (int i = 0; i < job->ranks; i++) {
            const struct mb_job_rank *member = &job->members[i];
            hear_rank(job, &job->members[i]);
            if (!mb_job_rank_is_gone(member)) {
                in_state[member->state]++;
                living++;
            } else if (mb_job_rank_crashed(member)) {
                return mb_interrupted() ? MB_JOB_INTERRUPTED : MB_JOB_CRASHED;
            }
        }
        if (mb_interrupted())
            return MB_JOB_INTERRUPTED;
        if (in_state[MB_JOB_RANK_ABANDONED] > 0)
            return MB_JOB_ABANDONED;
        if (in_state[MB_JOB_RANK_IDLE] == living)
            return MB_JOB_DONE;
        if (in_state[MB_JOB_RANK_GATHERING] + in_state[MB_JOB_RANK_FINISHING] == living &&
            !release(job))
            return MB_JOB_HUNG;
        enum mb_job_state state = watch(job, timeout, &probed_at);
        if (state != MB_JOB_DONE)
            return state;
    }
}

static bool all_members(const struct mb_job *job, bool (*test)(const struct mb_job_rank *member))
{
    for (int i = 0; i < job->ranks; i++)
        if (!test(&job->members[i]))
            return false;
    return true;
}

enum mb_job_state mb_loop_await_exit(struct mb_job *job, uint64_t timeout)
{
    uint64_t probed_at = 0;
    begin_watch(job);
    while (!all_members(job, mb_job_rank_is_gone)) {
        if (mb_interrupted())
            return MB_JOB_INTERRUPTED;
        enum mb_job_state state = watch(job, timeout, &probed_at);
        if (state != MB_JOB_DONE)
            return state;
    }
    return MB_JOB_DONE;
}

/* A monitor that has been silent for long already is not waited for again. */
static void ask_monitors(struct mb_job *job, uint32_t kind,
                         bool (*has_answered)(const struct mb_job_rank *member))
{
    for (int i = 0; i < job->ranks; i++)
        ask(&job->members[i], kind);
    for (int i = 0; i < job->ranks; i++) {
        const struct mb_job_rank *member = &job->members[i];
        while (!has_answered(member) && mb_clock_ns() - member->asked_at < ANSWER_PATIENCE)
            mb_loop_listen(job, PROBE_PERIOD);
    }
}

static bool is_fresh(const struct mb_job_rank *member)
{
    return mb_job_rank_is_gone(member) || (member->probes == 0 && !member->status.died);
}

static int count_abandoned(const struct mb_job *job)
{
    int count = 0;
    for (int i = 0; i < job->ranks; i++)
        count += job->members[i].state == MB_JOB_RANK_ABANDONED;
    return count;
}

/* A rank that gives up after its monitor has answered may be blamed, so its place is asked again.
 */
void mb_loop_refresh(struct mb_job *job)
{
    int abandoned;
    do {
        abandoned = count_abandoned(job);
        ask_monitors(job, MB_MSG_PROBE, is_fresh);
    } while (count_abandoned(job) != abandoned);
}

static bool has_sent_stack(const struct mb_job_rank *member)
{
    return member->stack != NULL || member->monitor.fd < 0;
}

void mb_loop_ask_stacks(struct mb_job *job)
{
    ask_monitors(job, MB_MSG_STACK, has_sent_stack);
}

static bool is_cleaned(const struct mb_job_rank *member)
{
    return member->status.cleaned;
}

static bool is_cleaned_or_lost(const struct mb_job_rank *member)
{
    return member->status.cleaned || member->monitor.fd < 0;
}

void mb_loop_end(struct mb_job *job)
{
    if (job->ended)
        return;
    job->ended = true;
    job->usable = false;
    job->on_event = NULL;
    /* Every monitor cleans up before any exits, since a launcher may then kill the others. */
    ask_monitors(job, MB_MSG_END, is_cleaned_or_lost);
    bool hurry = job->launch.may_be_killed && job->hosts == 1 && all_members(job, is_cleaned);
    for (int i = 0; i < job->ranks; i++) {
        mb_channel_close(&job->members[i].monitor);
        mb_channel_close(&job->members[i].rank);
    }
    mb_launcher_guard_stop(&job->guard, hurry);
}
