/* How long a run measures. Every point gets the first rounds, and later ones go only to the points
 * whose intervals are still wide. */
#include "bench/runner/state.h"
#include "impl/util/clock.h"
#include "results/stats/series.h"
#include <math.h>

#define LEAST_AIM_NS (MB_MS / 2)

/* With its warm-up, floors, checks and share of the job's start, a block takes about this many
 * times its timed part. */
#define BLOCK_OVERHEAD 5

/* However long the first rounds took, the whole run may take this many times as long. */
#define LEAST_EXTENSION 1.5

/* A run is patient while one point in this many is not within this share. */
#define WIDE_POINTS 20
#define WIDE 0.1

struct effort {
    int rounds;
    int most_rounds;
    uint64_t aim_ns;
    double precision; /* the share of a figure within which it is settled */
    /* For each target, the time up to which a run with no budget takes more rounds. */
    uint64_t usual_ns;
    uint64_t patient_ns;
};

static struct effort effort_of(const struct mb_rounds *runner)
{
    return runner->request->choices.quick
               ? (struct effort){MB_SERIES_FEWEST, 12, 2 * MB_MS, 0.1, 5 * MB_SECOND, 5 * MB_SECOND}
               : (struct effort){10, 50, 3 * MB_MS, 0.09, 20 * MB_SECOND, 55 * MB_SECOND};
}

void mb_effort_choose(struct mb_rounds *runner)
{
    const struct mb_bench_request *request = runner->request;
    struct effort effort = effort_of(runner);
    runner->rounds = request->rounds > 0 ? request->rounds : effort.rounds;
    runner->most_rounds = request->rounds > 0   ? request->rounds
                          : request->budget > 0 ? MB_BENCH_MOST_ROUNDS
                                                : effort.most_rounds;
    runner->aim_ns = effort.aim_ns;
    runner->started = mb_clock_ns();
    runner->deadline = UINT64_MAX;
    if (request->budget > 0) {
        double blocks =
            (double)runner->rounds * (double)(runner->plan.count * request->target_count);
        double fair = request->budget * MB_SECOND / (blocks * BLOCK_OVERHEAD);
        runner->aim_ns = (uint64_t)fmax(LEAST_AIM_NS, fmin((double)runner->aim_ns, fair));
        runner->deadline = runner->started + (uint64_t)(request->budget * MB_SECOND);
    }
    runner->more_until = runner->deadline;
    if (request->block_seconds > 0)
        runner->aim_ns = (uint64_t)(request->block_seconds * MB_SECOND);
}

static bool is_settled(const struct mb_target_state *tested, size_t index, double share)
{
    return mb_measured_is_settled(&tested->points[index], share) &&
           mb_measured_is_settled_in(&tested->points[index], tested->prevailing, share);
}

/* Returns whether the point is settled on every target. A ratio needs the blocks of both sides. */
static bool settle_point(struct mb_rounds *runner, size_t index)
{
    double precision = effort_of(runner).precision;
    struct mb_target_state *end = runner->tested + runner->request->target_count;
    for (struct mb_target_state *tested = runner->tested; tested < end; tested++) {
        mb_measured_sum_up(&tested->points[index]);
        tested->settled[index] =
            !mb_targets_can_run(tested, index) || is_settled(tested, index, precision);
    }
    struct mb_target_state *baseline = runner->baseline;
    bool all = true;
    for (struct mb_target_state *tested = runner->tested; tested < end; tested++) {
        if (baseline != NULL && tested != baseline && mb_targets_can_run(tested, index) &&
            mb_targets_can_run(baseline, index) &&
            !mb_measured_ratios_are_settled(&tested->points[index], &baseline->points[index],
                                            precision))
            tested->settled[index] = baseline->settled[index] = false;
        all &= tested->settled[index];
    }
    return all;
}

static bool many_are_wide(const struct mb_rounds *runner)
{
    size_t points = 0, wide = 0;
    for (size_t k = 0; k < runner->request->target_count; k++) {
        for (size_t i = 0; i < runner->plan.count; i++) {
            if (!mb_targets_can_run(&runner->tested[k], i))
                continue;
            points++;
            wide += !is_settled(&runner->tested[k], i, WIDE);
        }
    }
    return WIDE_POINTS * wide >= points;
}

/* The state of most of the last round's blocks, on the targets for which this one prevails. */
static int latest_state(const struct mb_rounds *runner, int prevailing)
{
    size_t blocks[MB_MOST_STATES] = {0};
    for (size_t k = 0; k < runner->request->target_count; k++) {
        if (runner->tested[k].prevailing == prevailing)
            mb_targets_count_states(runner, &runner->tested[k], runner->round - 1, blocks);
    }
    int most = 0;
    for (int state = 1; state < MB_MOST_STATES; state++)
        most = blocks[state] > blocks[most] ? state : most;
    return blocks[most] > 0 ? most : MB_NO_STATE;
}

/* A state can last for minutes, and its blocks narrow no figure of another. So once the machine has
 * moved, every point is measured in the new state too, which may then come to prevail. */
static void follow_machine(struct mb_rounds *runner)
{
    for (size_t k = 0; k < runner->request->target_count; k++) {
        struct mb_target_state *tested = &runner->tested[k];
        int state = latest_state(runner, tested->prevailing);
        for (size_t i = 0; i < runner->plan.count; i++) {
            if (mb_targets_can_run(tested, i) &&
                !mb_measured_is_settled_in(&tested->points[i], state, effort_of(runner).precision))
                tested->settled[i] = false;
        }
    }
}

/* Returns whether any point needs a later round, and sets until when it may have one. */
static bool plan_later_round(struct mb_rounds *runner)
{
    if (runner->round == runner->rounds)
        runner->first_rounds_ns = mb_clock_ns() - runner->started;
    /* Another state may now prevail, so a settled point can need rounds again. */
    mb_targets_find_states(runner);
    bool all = true;
    for (size_t i = 0; i < runner->plan.count; i++)
        all &= settle_point(runner, i);
    struct effort effort = effort_of(runner);
    bool patient = many_are_wide(runner);
    if (patient)
        follow_machine(runner);
    uint64_t each = patient ? effort.patient_ns : effort.usual_ns;
    if (runner->deadline == UINT64_MAX)
        runner->more_until =
            runner->started + mb_max(each * runner->request->target_count,
                                     (uint64_t)(LEAST_EXTENSION * (double)runner->first_rounds_ns));
    return !all;
}

bool mb_effort_goes_on(struct mb_rounds *runner)
{
    if (runner->request->against != NULL && runner->round == runner->rounds &&
        mb_against_needs_round(runner, mb_clock_ns())) {
        runner->rounds++;
        runner->most_rounds++;
        return true;
    }
    if (runner->round >= runner->most_rounds ||
        (runner->round >= runner->rounds && !plan_later_round(runner)))
        return false;
    /* After the first, a round that cannot end in time would favour some points. */
    return runner->round <= 1 || mb_clock_ns() + runner->round_ns <= runner->more_until;
}
