/* The rounds that a stored run asks for, on a simulated machine with a round every second. */
#include "bench/runner/state.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "results/compare/compare.h"
#include "tests/unit.h"

enum { POINTS = 4, FIRST_ROUNDS = 20, NEAR = 60, FAR = 240, NEVER = 10000 };

struct machine {
    int far_from, far_until; /* the rounds in which its cores are far */
    int slow_until;          /* the round until which the first point takes 30% longer */
    int budget;              /* in rounds, or 0 */
};

struct outcome {
    int rounds;
    size_t kinds[MB_SHIFT_KINDS];
};

static void run_block(struct mb_rounds *runner, struct machine machine, int index)
{
    static uint64_t seed = 1;
    int round = runner->round;
    double floor = round >= machine.far_from && round < machine.far_until ? FAR : NEAR;
    double value = floor * (index == 0 && round < machine.slow_until ? 1.3 : 1) *
                   (3 + (double)mb_random_below(&seed, 100) / 1000);
    json_t *reply = json_pack("{s:[{s:n, s:f}], s:[f, f]}", "figures", "params", "value", value,
                              "floors", floor, floor);
    mb_measured_add(&runner->tested->points[index], (struct mb_measure_turn){round}, reply);
    mb_states_add(&runner->states, reply);
    json_decref(reply);
}

static bool goes_on(struct mb_rounds *runner)
{
    return runner->round < FIRST_ROUNDS ||
           (runner->request->against != NULL &&
            mb_against_needs_round(runner, (uint64_t)runner->round * MB_SECOND));
}

static struct mb_stored_run run(struct machine machine, const struct mb_stored_run *against,
                                struct outcome *outcome)
{
    struct mb_measured points[POINTS];
    struct mb_target_state tested = {.points = points};
    struct mb_bench_request request = {
        .targets = &(struct mb_bench_target){"t"}, .target_count = 1, .against = against};
    struct mb_rounds runner = {&request, .plan.count = POINTS, .tested = &tested};
    runner.deadline = machine.budget > 0 ? (uint64_t)machine.budget * MB_SECOND : UINT64_MAX;
    runner.round_ns = MB_SECOND;
    for (int i = 0; i < POINTS; i++)
        points[i] = (struct mb_measured){"t", "latency", .unit = "ns",
                                         json_pack("{s:i}", "bytes", i), &runner.states};
    for (; goes_on(&runner); runner.round++) {
        for (int i = 0; i < POINTS; i++)
            run_block(&runner, machine, i);
    }
    *outcome = (struct outcome){runner.round};
    mb_targets_find_states(&runner);
    struct mb_stored_run stored = {.targets = json_pack("{s:n}", "t"), .measures = json_array()};
    for (struct mb_measured *point = points; point < points + POINTS; point++) {
        mb_measured_finish(point);
        json_array_append_new(stored.measures, mb_measure_record(point, point->figures));
        json_decref(point->params);
        mb_measured_free(point);
    }
    mb_states_free(&runner.states);
    mb_states_free(&runner.against.old_states);
    return stored;
}

static struct outcome run_both(struct machine before, struct machine machine)
{
    struct outcome outcome;
    struct mb_stored_run old = run(before, NULL, &outcome);
    struct mb_stored_run new = run(machine, &old, &outcome);
    struct mb_comparison comparison;
    mb_compare(&old, &new, &(struct mb_compare_request){MB_COMPARE_TOLERANCE}, &comparison);
    memcpy(outcome.kinds, comparison.kinds, sizeof outcome.kinds);
    mb_compare_free(&comparison);
    mb_stored_run_free(&old);
    mb_stored_run_free(&new);
    return outcome;
}

/* Against a quiet run with near cores. */
static struct outcome run_against(struct machine machine)
{
    return run_both((struct machine){0}, machine);
}

START_TEST(a_run_that_agrees_takes_no_more_rounds)
{
    struct outcome outcome = run_against((struct machine){0});
    ck_assert_int_eq(outcome.rounds, FIRST_ROUNDS);
    ck_assert_uint_eq(outcome.kinds[MB_SHIFT_SAME], POINTS);
}
END_TEST

START_TEST(a_run_waits_for_the_old_floor)
{
    struct outcome outcome = run_against((struct machine){.far_until = 100});
    ck_assert_int_eq(outcome.rounds, 100 + 6);
    ck_assert_uint_eq(outcome.kinds[MB_SHIFT_SAME], POINTS);
}
END_TEST

START_TEST(any_state_in_which_the_old_run_has_enough_rounds_will_do)
{
    struct machine near = {.budget = 50};
    ck_assert_int_eq(run_both((struct machine){7, NEVER}, near).rounds, FIRST_ROUNDS);
    ck_assert_int_eq(run_both((struct machine){2, NEVER}, near).rounds, 50);
}
END_TEST

START_TEST(the_wait_ends_after_five_minutes_or_with_the_budget)
{
    struct outcome outcome = run_against((struct machine){.far_until = NEVER});
    ck_assert_int_eq(outcome.rounds, FIRST_ROUNDS + 300);
    ck_assert_uint_eq(outcome.kinds[MB_SHIFT_NOISY], POINTS);
    ck_assert_int_eq(run_against((struct machine){.far_until = NEVER, .budget = 50}).rounds, 50);
}
END_TEST

START_TEST(a_slowdown_that_passes_is_no_regression)
{
    ck_assert_uint_eq(run_against((struct machine){.slow_until = 50}).kinds[MB_SHIFT_SLOWER], 0);
}
END_TEST

START_TEST(a_slowdown_that_lasts_is_confirmed)
{
    struct outcome outcome = run_against((struct machine){.slow_until = NEVER});
    ck_assert_uint_eq(outcome.kinds[MB_SHIFT_SLOWER], 1);
    ck_assert_int_eq(outcome.rounds, FIRST_ROUNDS + 40);
}
END_TEST

START_TEST(time_at_another_floor_confirms_nothing)
{
    struct outcome outcome = run_against((struct machine){25, 125, .slow_until = 140});
    ck_assert_uint_eq(outcome.kinds[MB_SHIFT_SLOWER], 0);
}
END_TEST

MB_UNIT_MAIN("against", NULL, NULL, a_run_that_agrees_takes_no_more_rounds,
             a_run_waits_for_the_old_floor,
             any_state_in_which_the_old_run_has_enough_rounds_will_do,
             the_wait_ends_after_five_minutes_or_with_the_budget,
             a_slowdown_that_passes_is_no_regression, a_slowdown_that_lasts_is_confirmed,
             time_at_another_floor_confirms_nothing)
