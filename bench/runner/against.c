/* Two runs do not take turns, so the machine may treat them differently in two ways. It may be in
 * another state, and then the new run waits for the old one's floor. Or other work may slow a
 * figure for a while, unseen by floor and pace; a figure that looks worse gets the time to recover.
 *
 * The added rounds are whole ones with no pause between them, like the old run's first. After a
 * pause, a long copy can be a third slower for tens of milliseconds. */
#include "bench/runner/against.h"
#include "bench/runner/state.h"
#include "impl/util/clock.h"
#include "results/compare/compare.h"
#include "results/compare/pairs.h"
#include "results/stats/series.h"
#include "support/json.h"
#include <math.h>

#define USUAL_WAIT (300 * MB_SECOND) /* or as long again as the first rounds took */
#define CONFIRMING_TIME (40 * MB_SECOND)
#define COMPARING_PERIOD (2 * MB_SECOND)
#define LIKE_SHARE 3 /* one in this many of the first rounds must have a like in the old run */

/* A figure's estimate wanders, so it gets rounds until that is well within the tolerance. */
#define SUSPECT (MB_COMPARE_TOLERANCE / 2)

/* A new object with each target's name as a key. */
static json_t *name_targets(const struct mb_bench_request *request)
{
    json_t *targets = json_object();
    for (size_t i = 0; i < request->target_count; i++) {
        json_t *name = mb_json_text(request->targets[i].name);
        json_object_set_new(targets, json_string_value(name), json_null());
        json_decref(name);
    }
    return targets;
}

bool mb_against_has_figures(const struct mb_bench_request *request)
{
    json_t *targets = name_targets(request), *pairs = json_array(), *measure;
    json_t *benches = mb_json_group_by(request->wanted, "bench");
    mb_pairs_complete(request->against->targets, targets, pairs);
    bool found = false;
    size_t i;
    json_array_foreach (request->against->measures, i, measure)
        found |= json_is_number(json_object_get(measure, "median")) &&
                 mb_pairs_have(pairs, 0, mb_field_text(measure, "target")) &&
                 json_object_get(benches, mb_field_text(measure, "bench")) != NULL;
    json_decref(benches);
    json_decref(pairs);
    json_decref(targets);
    return found;
}

/* A new array with the "measure" records that the run would have if it ended now. */
static json_t *list_figures(struct mb_rounds *runner)
{
    json_t *measures = json_array();
    mb_targets_find_states(runner);
    for (size_t k = 0; k < runner->request->target_count; k++) {
        for (size_t i = 0; i < runner->plan.count; i++) {
            if (!mb_targets_can_run(&runner->tested[k], i))
                continue;
            struct mb_measured *point = &runner->tested[k].points[i];
            mb_measured_sum_up(point);
            for (size_t n = 0; n < point->count; n++)
                json_array_append_new(measures, mb_measure_record(point, &point->figures[n]));
        }
    }
    return measures;
}

/* Count a record's rounds in each state. Returns the state of the last. */
static int count_states(const struct mb_states *states, const json_t *measure,
                        size_t rounds[MB_MOST_STATES])
{
    int state = MB_NO_STATE;
    size_t i;
    json_t *ends;
    json_array_foreach (json_object_get(measure, "floors"), i, ends) {
        state =
            mb_states_of(states, (struct mb_sample){NAN, json_number_value(json_array_get(ends, 0)),
                                                    json_number_value(json_array_get(ends, 1))});
        if (state != MB_NO_STATE)
            rounds[state]++;
    }
    return state;
}

/* Counts of figures. */
struct needs {
    size_t unlike;  /* that have too few rounds at the old run's floors */
    size_t suspect; /* of the others, that look worse */
    size_t away;    /* of those, whose last round has few likes in the old run */
};

static void add_needs(const struct mb_rounds *runner, const struct mb_shift *shift,
                      struct needs *needs)
{
    const struct mb_states *old_states = &runner->against.old_states;
    size_t old[MB_MOST_STATES] = {0}, new[MB_MOST_STATES] = {0}, like = 0, most = 0;
    int state = count_states(old_states, shift->new, new);
    if (mb_field_number(shift->old, "floor") > 0 && mb_field_number(shift->new, "floor") > 0)
        count_states(old_states, shift->old, old);
    for (int i = 0; i < MB_MOST_STATES; i++) {
        like += mb_min(old[i], new[i]);
        most = mb_max(most, old[i]);
    }
    size_t wanted =
        mb_min(most, mb_max(MB_SERIES_FEWEST, (size_t)runner->against.first_rounds / LIKE_SHARE));
    if (like < wanted) {
        needs->unlike++;
    } else if (shift->kind == MB_SHIFT_SLOWER || !mb_shift_was_compared(shift, SUSPECT)) {
        needs->suspect++;
        needs->away += (state == MB_NO_STATE ? 0 : old[state]) < wanted;
    }
}

static struct mb_states find_states(const json_t *measures)
{
    struct mb_states states = {0};
    size_t i, k;
    json_t *measure, *ends;
    json_array_foreach (measures, i, measure) {
        json_array_foreach (json_object_get(measure, "floors"), k, ends)
            mb_states_add_floors(&states, ends);
    }
    mb_states_find(&states);
    return states;
}

static struct needs find_needs(struct mb_rounds *runner)
{
    struct mb_stored_run new = {.targets = name_targets(runner->request),
                                .measures = list_figures(runner)};
    struct mb_compare_request request = {MB_COMPARE_TOLERANCE,
                                         .leave_out = ~(unsigned)MB_COMPARE_FIGURES};
    struct mb_comparison comparison;
    mb_compare(runner->request->against, &new, &request, &comparison);
    struct needs needs = {0};
    for (size_t i = 0; i < comparison.shift_count; i++)
        add_needs(runner, &comparison.shifts[i], &needs);
    mb_compare_free(&comparison);
    mb_stored_run_free(&new);
    return needs;
}

bool mb_against_needs_round(struct mb_rounds *runner, uint64_t now)
{
    struct mb_against *against = &runner->against;
    bool is_first = against->first_rounds == 0;
    if (is_first) {
        uint64_t wait = mb_max(USUAL_WAIT, now - runner->started);
        *against = (struct mb_against){
            .first_rounds = runner->round,
            .until = runner->deadline != UINT64_MAX ? runner->deadline : now + wait,
            .compared_at = now,
            .old_states = find_states(runner->request->against->measures)};
    }
    if (now + runner->round_ns > against->until)
        return false;
    if (!is_first && now < against->compared_at + COMPARING_PERIOD)
        return true;
    struct needs needs = find_needs(runner);
    if (2 * needs.away < needs.suspect)
        against->confirmed_ns += now - against->compared_at;
    against->compared_at = now;
    return needs.unlike > 0 || (needs.suspect > 0 && against->confirmed_ns < CONFIRMING_TIME);
}
