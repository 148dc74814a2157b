/* The rounds that a run takes on a simulated machine whose cores move apart. */
#include "bench/runner/state.h"
#include "impl/util/random.h"
#include "tests/unit.h"

enum { TARGETS = 2, POINTS = 20, PASSES = 4, NEAR = 60, FAR = 240, SOCKET = 5000, NEVER = 1000 };

struct machine {
    int moves_at;    /* the round from which its cores are far */
    int wide_points; /* of the first target, which scatter too much to settle in the first rounds */
    bool has_socket; /* the second target's floor is one, and never moves */
};

struct outcome {
    int rounds;
    size_t settled;           /* figures within 10% */
    size_t at_floor[TARGETS]; /* figures at the floor of the target's first */
    double floor;             /* of the very first */
    size_t last_points_blocks;
};

static void run_block(struct mb_rounds *runner, struct machine machine, int target, int index,
                      int pass)
{
    static uint64_t seed = 1;
    double floor = target == 1 && machine.has_socket  ? SOCKET
                   : runner->round < machine.moves_at ? NEAR
                                                      : FAR;
    double scatter = target == 0 && index < machine.wide_points ? 0.15 : 0.01;
    double value = 3 * floor * (1 + scatter * ((double)mb_random_below(&seed, 201) / 100 - 1));
    json_t *reply = json_pack("{s:[{s:n, s:f}], s:[f, f]}", "figures", "params", "value", value,
                              "floors", floor, floor);
    mb_measured_add(&runner->tested[target].points[index],
                    (struct mb_measure_turn){runner->round, pass}, reply);
    mb_states_add(&runner->states, reply);
    json_decref(reply);
}

static void run_round(struct mb_rounds *runner, struct machine machine)
{
    for (int pass = 0; pass < (runner->round < runner->rounds ? 1 : PASSES); pass++) {
        for (int i = 0; i < TARGETS * POINTS; i++) {
            if (!runner->tested[i % TARGETS].settled[i / TARGETS])
                run_block(runner, machine, i % TARGETS, i / TARGETS, pass);
        }
    }
}

static struct outcome run(struct machine machine)
{
    struct mb_measured points[TARGETS][POINTS];
    bool settled[TARGETS][POINTS] = {0};
    struct mb_target_state tested[TARGETS] = {{.points = points[0], .settled = settled[0]},
                                              {.points = points[1], .settled = settled[1]}};
    struct mb_bench_request request = {.target_count = TARGETS};
    struct mb_rounds runner = {&request, .plan.count = POINTS, .tested = tested};
    json_t *params = json_object();
    for (int i = 0; i < TARGETS * POINTS; i++)
        points[i / POINTS][i % POINTS] =
            (struct mb_measured){"t", "latency", .unit = "ns", params, &runner.states};
    for (mb_effort_choose(&runner); mb_effort_goes_on(&runner); runner.round++)
        run_round(&runner, machine);

    struct outcome outcome = {runner.round, .last_points_blocks = points[1][POINTS - 1].blocks};
    mb_targets_find_states(&runner);
    for (int target = 0; target < TARGETS; target++) {
        for (struct mb_measured *point = points[target]; point < points[target] + POINTS; point++) {
            mb_measured_finish(point);
            outcome.settled += mb_measured_is_settled(point, 0.1);
            outcome.at_floor[target] += point->figures->floor == points[target]->figures->floor;
        }
    }
    outcome.floor = points[0]->figures->floor;
    for (int i = 0; i < TARGETS * POINTS; i++)
        mb_measured_free(&points[i / POINTS][i % POINTS]);
    mb_states_free(&runner.states);
    json_decref(params);
    return outcome;
}

START_TEST(settled_points_get_no_more_rounds_on_a_steady_machine)
{
    struct outcome outcome = run((struct machine){NEVER, .wide_points = 10});
    ck_assert_uint_eq(outcome.settled, (size_t)TARGETS * POINTS);
    ck_assert_int_gt(outcome.rounds, 10);
    ck_assert_uint_eq(outcome.last_points_blocks, 10);
}
END_TEST

START_TEST(all_figures_are_for_one_state_whenever_the_machine_moves)
{
    for (int round = 1; round <= 12; round++) {
        for (int has_socket = 0; has_socket <= 1; has_socket++) {
            struct outcome outcome = run((struct machine){round, 10, has_socket});
            ck_assert_uint_eq(outcome.at_floor[0], POINTS);
            ck_assert_uint_eq(outcome.at_floor[1], POINTS);
            ck_assert_uint_ge(outcome.settled, (size_t)TARGETS * POINTS - 1);
            ck_assert(round > 10 || outcome.floor == FAR);
            ck_assert(!has_socket || outcome.last_points_blocks == 10);
        }
    }
}
END_TEST

START_TEST(later_rounds_of_one_wide_point_do_not_change_its_state)
{
    struct outcome outcome = run((struct machine){10, .wide_points = 1});
    ck_assert_double_eq(outcome.floor, NEAR);
    ck_assert_uint_eq(outcome.at_floor[0], POINTS);
    ck_assert_uint_eq(outcome.last_points_blocks, 10);
}
END_TEST

START_TEST(the_usual_floor_is_one_that_was_met)
{
    ck_assert_double_eq(mb_states_usual_floor((double[]){FAR, NEAR, NEAR, FAR}, 4), NEAR);
}
END_TEST

MB_UNIT_MAIN("effort", NULL, NULL, settled_points_get_no_more_rounds_on_a_steady_machine,
             all_figures_are_for_one_state_whenever_the_machine_moves,
             later_rounds_of_one_wide_point_do_not_change_its_state,
             the_usual_floor_is_one_that_was_met)
