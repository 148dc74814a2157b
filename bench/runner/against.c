/* Two runs do not take turns, so the machine may treat them differently in two ways. It may be in
 * another state, and then the new run waits for the old one's floor. Or other work may slow a
 * figure for a while, unseen by floor and pace; a figure that looks worse gets the time to recover.
 */
#include "bench/runner/against.h"
#include "bench/runner/state.h"
#include "impl/util/clock.h"
#include "results/compare/compare.h"
#include "results/compare/pairs.h"
#include "support/json.h"
#include "support/memory.h"

#define USUAL_WAIT (300 * MB_SECOND) /* or as long again as the first rounds took */
#define CONFIRMING_TIME (40 * MB_SECOND)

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

/* A new array with the records so far of the points that can still run. Each also has the indices
 * of its target and point, as "tested" and "point". */
static json_t *list_figures(const struct mb_rounds *runner)
{
    json_t *measures = json_array();
    for (size_t k = 0; k < runner->request->target_count; k++) {
        for (size_t i = 0; i < runner->plan.count; i++) {
            const struct mb_measured *point = &runner->tested[k].points[i];
            for (size_t n = 0; mb_rounds_can_run(&runner->tested[k], i) && n < point->count; n++) {
                json_t *record = mb_measure_record(point, &point->figures[n]);
                json_object_set_new(record, "tested", json_integer((json_int_t)k));
                json_object_set_new(record, "point", json_integer((json_int_t)i));
                json_array_append_new(measures, record);
            }
        }
    }
    return measures;
}

/* Of the old figures of one pair of targets. */
static double usual_floor(const struct mb_shift *shifts, size_t count)
{
    double *floors = mb_memory_or_exit(calloc(count, sizeof *floors));
    for (size_t i = 0; i < count; i++)
        floors[i] = mb_field_number(shifts[i].old, "floor");
    double usual = mb_states_usual_floor(floors, count);
    free(floors);
    return usual;
}

/* True also where there is no floor. */
static bool is_at(const json_t *measure, size_t round, double floor)
{
    const json_t *ends = json_array_get(json_object_get(measure, "floors"), round);
    return !mb_floors_differ(mb_json_as_number(json_array_get(ends, 0)), floor) &&
           !mb_floors_differ(mb_json_as_number(json_array_get(ends, 1)), floor);
}

static size_t rounds_of(const json_t *measure)
{
    return json_array_size(json_object_get(measure, "samples"));
}

static size_t rounds_at(const json_t *measure, double floor)
{
    size_t count = 0;
    for (size_t i = 0; i < rounds_of(measure); i++)
        count += is_at(measure, i, floor);
    return count;
}

static bool lacks_like_rounds(const struct mb_shift *shift, double floor)
{
    size_t like = rounds_at(shift->new, floor);
    return like < rounds_of(shift->new) && 2 * like < rounds_at(shift->old, floor);
}

static bool looks_worse(const struct mb_shift *shift)
{
    return shift->kind == MB_SHIFT_SLOWER || !mb_shift_was_compared(shift, SUSPECT);
}

/* Counts of figures. */
struct needs {
    size_t unlike;   /* that lack rounds at the old floor */
    size_t suspect;  /* of the others, that look worse */
    size_t at_floor; /* of both kinds, whose latest round was at the old floor */
};

static void unsettle_target(struct mb_rounds *runner, const struct mb_shift *shifts, size_t count,
                            struct needs *needs)
{
    double floor = usual_floor(shifts, count);
    for (const struct mb_shift *shift = shifts; shift < shifts + count; shift++) {
        if (lacks_like_rounds(shift, floor))
            needs->unlike++;
        else if (runner->against.confirmed_ns < CONFIRMING_TIME && looks_worse(shift))
            needs->suspect++;
        else
            continue;
        needs->at_floor += is_at(shift->new, rounds_of(shift->new) - 1, floor);
        runner->tested[mb_field_integer(shift->new, "tested")]
            .settled[mb_field_integer(shift->new, "point")] = false;
    }
}

static struct needs unsettle(struct mb_rounds *runner)
{
    struct mb_stored_run run = {.targets = name_targets(runner->request),
                                .measures = list_figures(runner)};
    struct mb_compare_request request = {MB_COMPARE_TOLERANCE,
                                         .leave_out = ~(unsigned)MB_COMPARE_FIGURES};
    struct mb_comparison comparison;
    mb_compare(runner->request->against, &run, &request, &comparison);
    struct needs needs = {0};
    const struct mb_shift *shifts = comparison.shifts;
    for (size_t first = 0, end = 0; first < comparison.shift_count; first = end) {
        while (end < comparison.shift_count && mb_compare_same_pair(&shifts[first], &shifts[end]))
            end++;
        unsettle_target(runner, shifts + first, end - first, &needs);
    }
    mb_compare_free(&comparison);
    mb_stored_run_free(&run);
    return needs;
}

uint64_t mb_against_unsettle(struct mb_rounds *runner, uint64_t now)
{
    struct mb_against *against = &runner->against;
    if (against->until == 0)
        against->until = runner->deadline != UINT64_MAX
                             ? runner->deadline
                             : now + mb_max(USUAL_WAIT, now - runner->started);
    if (now + runner->round_ns > against->until)
        return 0;
    struct needs needs = unsettle(runner);
    size_t open = needs.unlike + needs.suspect;
    bool is_back = 2 * needs.at_floor > open;
    if (is_back && needs.suspect > 0 && against->asked_at != 0)
        against->confirmed_ns += now - against->asked_at;
    against->asked_at = open > 0 ? now : 0;
    if (open == 0)
        return 0;
    uint64_t left = CONFIRMING_TIME - mb_min(against->confirmed_ns, CONFIRMING_TIME);
    return is_back ? mb_min(now + left, against->until) : against->until;
}
