/* The supervisor's view of a job's ranks. */
#ifndef MB_HARNESS_SUPERVISOR_STATE_H
#define MB_HARNESS_SUPERVISOR_STATE_H

#include "harness/control/protocol.h"
#include "harness/job.h"
#include "harness/settings.h"
#include "harness/supervisor/launch.h"
#include "harness/supervisor/launcher_guard.h"

enum mb_job_rank_state {
    MB_JOB_RANK_WORKING,
    MB_JOB_RANK_GATHERING, /* in a barrier or allgather */
    MB_JOB_RANK_FINISHING, /* its task has returned, and it waits for the others' to */
    MB_JOB_RANK_IDLE,      /* it has sent its result */
    MB_JOB_RANK_ABANDONED,
};

struct mb_job_rank {
    struct mb_channel monitor;
    struct mb_channel rank;
    struct mb_caller who; /* its monitor's hello */
    int host;             /* numbered in order of lowest rank */
    enum mb_job_rank_state state;
    struct mb_channel_buffer share; /* its bytes for the current allgather */
    json_t *result;
    struct mb_rank_opened opened;
    struct mb_rank_status status; /* the latest from its monitor */
    struct mb_output_tail output;
    char *stack;          /* its monitor's answer to MB_MSG_STACK, or NULL */
    unsigned death_order; /* 1 for the first rank that was seen to die; 0 while it lives */
    unsigned probes;      /* that its monitor has yet to answer */
    uint64_t asked_at;    /* since when its monitor has owed an answer */
    uint64_t sampled_at;
    uint64_t stalled; /* time since the job's last step in which this rank could have made one */
};

struct mb_job {
    char *target; /* as the user typed it; NULL for a job with no endpoints */
    int ranks;
    int hosts;
    struct mb_job_rank *members;
    struct pollfd *polls; /* the launcher guard, then each member's monitor and rank */
    struct mb_launch launch;
    struct mb_launcher_guard guard;
    struct mb_harness_values settings;
    json_t *site_settings; /* borrowed */
    json_t *environment;   /* what the ranks are given once their hosts are known */
    uint64_t timeout;      /* nanoseconds */
    uint64_t open_allowance;
    uint64_t stepped_at;
    uint64_t watched_at;
    uint64_t paused; /* how long some rank has been stopped, or its host silent, without a break */
    bool was_paused; /* that has happened in this task, or the supervisor has been stopped */
    unsigned deaths;
    bool launch_failed; /* the launcher ended before the ranks called, and may do better again */
    bool usable;
    bool ended;
    mb_job_event_fn *on_event;
    void *event_context;
};

/* Start the processes, number them, and tell them to open the target. */
mb_status mb_startup_gather(struct mb_job *job, const struct mb_job_spec *spec);

/* Wait for news from any process, for at most that long, and take it in. */
void mb_loop_listen(struct mb_job *job, uint64_t ns);

/* Whether a rank has died, or is lost with its monitor, and all that it said has been read. */
bool mb_job_rank_is_gone(const struct mb_job_rank *member);

/* Whether a rank died, or was lost, without having announced it. */
bool mb_job_rank_crashed(const struct mb_job_rank *member);

/* Whether a rank is stopped or its host silent, so that the target cannot be asked to move. */
bool mb_job_rank_is_paused(const struct mb_job_rank *member);

/* Serve barriers until every living rank is idle, one has failed to open, or the job fails. */
enum mb_job_state mb_loop_await(struct mb_job *job, uint64_t timeout);

/* Wait for every rank to exit, unless they hang first or the user asks to stop. */
enum mb_job_state mb_loop_await_exit(struct mb_job *job, uint64_t timeout);

/* Get a fresh status from each monitor that still answers. */
void mb_loop_refresh(struct mb_job *job);

/* Get each rank's stack, after which the job can only end. */
void mb_loop_ask_stacks(struct mb_job *job);

/* Kill the ranks, and wait until nothing of the job is left. */
void mb_loop_end(struct mb_job *job);

/* Say which rank brought the job to this state, and how. A silent host outranks a crash, and
 * that any other state. After a crash or a hang, the job can only end. */
void mb_blame_rank(struct mb_job *job, enum mb_job_state state, struct mb_job_outcome *outcome);

#endif
