/* The state of a run, shared by the part that measures and the part that writes the summary. */
#ifndef MB_BENCH_RUNNER_STATE_H
#define MB_BENCH_RUNNER_STATE_H

#include "bench/runner/against.h"
#include "bench/runner/plan.h"
#include "bench/runner/rounds.h"

struct mb_target_state {
    const struct mb_bench_target *target;
    struct mb_measured *points; /* one for each point of the plan */
    bool *settled;              /* for each, whether it needs no more rounds */
    int prevailing;             /* the state that its figures are for, or MB_NO_STATE */
    bool retired;               /* it takes part in no more rounds */
    bool restless;              /* its ranks use a processor while they have no task */
    bool has_started;
    bool has_threads; /* it has started with them */
    bool has_traffic; /* its "traffic" record is written */
    bool corrupts;
    uint64_t capabilities;
    char *ruled_out; /* why it gets no figure at all, or NULL */
    char **doubts;   /* a sentence for each thing that went wrong, or was left unfinished */
    size_t doubt_count;
};

struct mb_rounds {
    const struct mb_bench_request *request;
    struct mb_writer *log;
    struct mb_plan plan;
    struct mb_target_state *tested;
    struct mb_target_state *baseline; /* among those, or NULL */
    struct mb_states states;
    struct mb_against against;
    int rounds;      /* that every point gets */
    int most_rounds; /* that one gets while it is not settled */
    int round;
    uint64_t aim_ns;
    uint64_t started;
    uint64_t first_rounds_ns;
    uint64_t deadline;
    uint64_t more_until; /* when the rounds for points that are not settled must end */
    uint64_t round_started;
    uint64_t round_ns;    /* how long a round takes; 0 until one has ended */
    size_t blocks_passed; /* in this round */
    mb_status stopped;    /* why the run cannot go on, or MB_OK */
};

/* Whether the run must end now: the budget is spent, the user has asked, or the log has failed. */
bool mb_rounds_must_stop(struct mb_rounds *runner);

/* Write a record, and stop the run if that fails. Takes the reference. */
void mb_rounds_log(struct mb_rounds *runner, json_t *record);

/* A sentence, as a value. */
struct mb_rounds_reason {
    char text[4096];
};
struct mb_rounds_reason mb_rounds_reason(const char *format, ...) MB_PRINTF(1, 2);

/* The run is no clean one for this target. It records a warning. */
void mb_rounds_doubt(struct mb_rounds *runner, struct mb_target_state *tested, const char *why);

/* The target gets no figure at all. The latest reason stands. */
void mb_rounds_rule_out(struct mb_target_state *tested, const char *why);

/* Whether two points of the plan run in the same job. */
bool mb_rounds_same_job(const struct mb_rounds *runner, size_t a, size_t b);

/* Whether a point can have more rounds on a target. */
bool mb_targets_can_run(const struct mb_target_state *tested, size_t index);

/* Add a target's blocks in each state, from this round on. */
void mb_targets_count_states(const struct mb_rounds *runner, const struct mb_target_state *tested,
                             int from_round, size_t blocks[MB_MOST_STATES]);

/* Find the machine's states so far, and the one that prevails for each target. */
void mb_targets_find_states(struct mb_rounds *runner);

/* Set the rounds, the length of a block and the deadline. */
void mb_effort_choose(struct mb_rounds *runner);

/* Before each round: mark the points that are settled, and say whether the round is to be run. */
bool mb_effort_goes_on(struct mb_rounds *runner);

/* Start a job on each of these targets, and run the blocks of first and of each later point in that
 * job. The targets take turns at each point, and their other jobs wait meanwhile. */
void mb_turns_take(struct mb_rounds *runner, struct mb_target_state *const *tested, size_t count,
                   size_t first);

/* Write the run's "measure", "finding" and "warning" records. */
mb_status mb_summary_write(struct mb_rounds *runner);

#endif
