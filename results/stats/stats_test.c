/* The statistics, against tables and in seeded simulations. */
#include "results/compare/significance.h"
#include "results/stats/simulation.h"
#include "support/json.h"
#include "tests/unit.h"
#include <math.h>

#define ROUNDS 15
#define FIGURES 100
#define TRIALS 100

/* A shared machine: the floor is near or far by turns, the figure follows it, and one round in
 * twelve is disturbed. */
static json_t *simulate(double cost, double share_far)
{
    struct mb_sample rounds[ROUNDS] = {0};

    for (size_t i = 0; i < ROUNDS; i++) {
        double floor = uniform() < share_far ? 240 : 60;
        double value = cost * (50 + floor) * exp(0.04 * normal());
        rounds[i].value = uniform() < 1.0 / 12 ? value * (1 + uniform()) : value;
        rounds[i].floor_before = floor * exp(0.03 * normal());
        rounds[i].floor_after = floor * exp(0.03 * normal());
    }
    json_t *measure = json_pack("{ss}", "unit", "ns");
    mb_stats_record(rounds, ROUNDS, measure);
    return measure;
}

/* Compare two runs, of which the second has far floors more often and some slower figures. */
static void compare(size_t count, size_t slowed, double cost, double tolerance,
                    size_t kinds[MB_SHIFT_KINDS])
{
    struct mb_shift shifts[FIGURES];
    for (size_t i = 0; i < count; i++) {
        shifts[i].old = simulate(1, 0.3);
        double drift = exp(0.015 * normal());
        shifts[i].new = simulate(drift * (i < slowed ? cost : 1), 0.6);
    }
    mb_significance_judge(shifts, count, tolerance);
    memset(kinds, 0, MB_SHIFT_KINDS * sizeof *kinds);
    for (size_t i = 0; i < count; i++) {
        kinds[shifts[i].kind]++;
        json_decref((json_t *)shifts[i].old);
        json_decref((json_t *)shifts[i].new);
    }
}

static int count_alarms(size_t count, size_t slowed, double cost, double tolerance)
{
    int alarms = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t kinds[MB_SHIFT_KINDS];
        compare(count, slowed, cost, tolerance, kinds);
        alarms += kinds[MB_SHIFT_SLOWER] > 0;
    }
    return alarms;
}

START_TEST(student_agrees_with_the_tables)
{
    static const double table[][3] = {{0.05, 1, 12.706}, {0.05, 2, 4.303},  {0.05, 9, 2.262},
                                      {0.001, 5, 6.869}, {0.01, 30, 2.750}, {0.05, 120, 1.980}};
    for (size_t i = 0; i < MB_COUNT(table); i++) {
        ck_assert_double_eq_tol(mb_stats_student(table[i][0], table[i][1]), table[i][2], 0.002);
        ck_assert_double_eq_tol(2 * mb_stats_student_tail(table[i][2], table[i][1]) / table[i][0],
                                1, 0.005);
    }
}
END_TEST

START_TEST(what_was_not_measured_is_left_out)
{
    ck_assert_double_eq(mb_stats_median((double[]){4, NAN, 1, 2, 10}, 5), 3);
    ck_assert_double_eq(mb_stats_percentile((double[]){0, 10, 20}, 3, 0.75), 15);
    ck_assert(isnan(mb_stats_estimate((double[]){5}, 1).low));
    json_t *measure = json_object();
    mb_stats_record(NULL, 0, measure);
    ck_assert(json_is_null(json_object_get(measure, "median")));
    ck_assert(json_is_null(json_object_get(measure, "floor")));
    json_decref(measure);
}
END_TEST

START_TEST(the_interval_holds_the_true_median_95_times_in_100)
{
    static const size_t counts[] = {2, 3, 5, 6, 9, 10, 15, 40};
    for (size_t k = 0; k < MB_COUNT(counts); k++) {
        int held = 0;
        for (int trial = 0; trial < 2000; trial++) {
            double values[40];
            for (size_t i = 0; i < counts[k]; i++)
                values[i] = exp(normal());
            struct mb_estimate estimate = mb_stats_estimate(values, counts[k]);
            held += estimate.low <= 1 && 1 <= estimate.high;
        }
        ck_assert_msg(held >= 1870 && held <= 1980, "%zu samples: %d of 2000", counts[k], held);
    }
}
END_TEST

/* Close to half the rounds are twice as slow, so the median lies at the edge of a gap. */
START_TEST(the_interval_holds_where_rounds_have_two_speeds)
{
    const double median = 1 + 0.01 * 0.5 / 0.55;
    for (size_t count = 6; count <= 12; count++) {
        int held = 0;
        for (int trial = 0; trial < 2000; trial++) {
            double values[12];
            for (size_t i = 0; i < count; i++)
                values[i] = 1 + 0.01 * uniform() + (uniform() < 0.45);
            struct mb_estimate estimate = mb_stats_estimate(values, count);
            held += estimate.low <= median && median <= estimate.high;
        }
        ck_assert_msg(held >= 1890, "%zu samples: %d of 2000", count, held);
    }
}
END_TEST

START_TEST(the_ratio_is_true_although_the_floors_moved)
{
    int held = 0;
    for (int trial = 0; trial < 1000; trial++) {
        json_t *top = simulate(1.5, 0.7);
        json_t *bottom = simulate(1, 0.3);
        struct mb_estimate ratio = mb_stats_ratio(top, bottom, 0.05);
        held += !(ratio.low > 1.5 || ratio.high < 1.5) && !isnan(ratio.low);
        json_decref(top);
        json_decref(bottom);
    }
    ck_assert_int_ge(held, 930);
}
END_TEST

/* A figure that follows its floor, and whose level is higher by `step` in the second half. */
static json_t *simulate_long(double usual_floor, double cost, double step)
{
    struct mb_sample rounds[100] = {0};
    for (size_t i = 0; i < MB_COUNT(rounds); i++) {
        double floor = usual_floor * exp(0.04 * normal());
        double level = 2 * i < MB_COUNT(rounds) ? cost : cost * step;
        rounds[i] = (struct mb_sample){level * floor * exp(0.02 * normal()), floor, floor};
    }
    json_t *measure = json_pack("{ss}", "unit", "ns");
    mb_stats_record(rounds, MB_COUNT(rounds), measure);
    return measure;
}

static struct mb_shift judge(json_t *old, json_t *new)
{
    struct mb_shift shift = {.old = old, .new = new};
    mb_significance_judge(&shift, 1, 0.05);
    json_decref(old);
    json_decref(new);
    return shift;
}

START_TEST(a_small_gap_between_floors_is_no_change)
{
    struct mb_shift shift = judge(simulate_long(60, 1, 1), simulate_long(66, 1, 1));
    ck_assert_double_eq_tol(shift.ratio.value, 1, 0.02);
}
END_TEST

START_TEST(a_figure_that_wanders_needs_a_larger_change)
{
    ck_assert_int_eq(judge(simulate_long(60, 1, 1), simulate_long(60, 1.12, 1)).kind,
                     MB_SHIFT_SLOWER);
    ck_assert_int_eq(judge(simulate_long(60, 1, 1.15), simulate_long(60, 1.12, 1.15)).kind,
                     MB_SHIFT_NOISY);
}
END_TEST

static json_t *at_pace(json_t *measure, double pace)
{
    for (size_t i = 0; i < json_array_size(json_object_get(measure, "samples")); i++)
        json_array_append_new(mb_json_group(measure, "paces"), mb_stats_pair(1, pace));
    return measure;
}

START_TEST(a_change_that_the_paces_explain_is_not_slower)
{
    ck_assert_int_eq(
        judge(at_pace(simulate_long(60, 1, 1), 1), at_pace(simulate_long(60, 1.12, 1), 1)).kind,
        MB_SHIFT_SLOWER);
    ck_assert_int_eq(
        judge(at_pace(simulate_long(60, 1, 1), 1), at_pace(simulate_long(60, 1.12, 1), 1.15)).kind,
        MB_SHIFT_NOISY);
}
END_TEST

START_TEST(a_moment_in_another_state_does_not_speak_for_a_long_run)
{
    for (size_t near = 15; near <= 30; near += 15) {
        struct mb_sample rounds[100];
        for (size_t i = 0; i < MB_COUNT(rounds); i++) {
            double floor = i < near ? 60 : 240;
            rounds[i] = (struct mb_sample){1.5 * floor * exp(0.02 * normal()), floor, floor};
        }
        json_t *new = json_pack("{ss}", "unit", "ns");
        mb_stats_record(rounds, MB_COUNT(rounds), new);
        ck_assert_int_eq(judge(simulate_long(60, 1, 1), new).kind,
                         near == 15 ? MB_SHIFT_NOISY : MB_SHIFT_SLOWER);
    }
}
END_TEST

START_TEST(a_run_that_once_reaches_the_old_speed_is_in_doubt_and_not_slower)
{
    json_t *new = simulate_long(60, 1.6, 1);
    json_array_set_new(json_object_get(new, "samples"), 50, json_real(58));
    struct mb_shift shift = {.old = simulate_long(60, 1, 1), .new = new};
    mb_significance_judge(&shift, 1, 0.1);
    ck_assert_int_eq(shift.kind, MB_SHIFT_NOISY);
    ck_assert(mb_shift_is_unconfirmed(&shift, 0.1));
    ck_assert(!mb_shift_is_unconfirmed(&shift, 0.7));
    json_decref((json_t *)shift.old);
    json_decref(new);
}
END_TEST

START_TEST(one_lucky_round_does_not_confirm_a_change)
{
    for (int is_rate = 0; is_rate <= 1; is_rate++) {
        json_t *runs[] = {simulate_long(60, 1, 1), simulate_long(60, is_rate ? 0.6 : 1.6, 1)};
        for (int i = 0; i < 2; i++) {
            json_array_set_new(json_object_get(runs[i], "samples"), 50,
                               json_real(i == 1    ? 60
                                         : is_rate ? 120
                                                   : 30));
            json_object_set_new(runs[i], "unit", json_string(is_rate ? "B/s" : "ns"));
        }
        ck_assert_int_eq(judge(json_incref(runs[0]), json_incref(runs[1])).kind, MB_SHIFT_NOISY);
        ck_assert_int_eq(judge(runs[1], runs[0]).kind, MB_SHIFT_NOISY);
    }
}
END_TEST

START_TEST(floors_that_never_agree_give_no_ratio)
{
    json_t *far = simulate(1, 1);
    json_t *near = simulate(1, 0);
    ck_assert(isnan(mb_stats_ratio(far, near, 0.05).value));
    json_decref(far);
    json_decref(near);
}
END_TEST

START_TEST(a_hundred_unchanged_figures_seldom_raise_an_alarm)
{
    ck_assert_int_le(count_alarms(FIGURES, 0, 1, 0.1), 5);
    ck_assert_int_le(count_alarms(FIGURES, 0, 1, 0), 5);
}
END_TEST

START_TEST(a_slowdown_of_a_fifth_is_caught)
{
    ck_assert_int_ge(count_alarms(4, 4, 1.2, 0.1), 95);
    ck_assert_int_ge(count_alarms(FIGURES, 10, 1.2, 0.1), 95);
}
END_TEST

START_TEST(the_tolerance_and_the_direction_decide_the_word)
{
    size_t kinds[MB_SHIFT_KINDS];
    compare(20, 20, 1.2, 0.6, kinds);
    ck_assert_uint_eq(kinds[MB_SHIFT_SLOWER], 0);
    ck_assert_uint_ge(kinds[MB_SHIFT_SAME], 18);
    compare(20, 20, 0.5, 0.1, kinds);
    ck_assert_uint_eq(kinds[MB_SHIFT_SLOWER], 0);
    ck_assert_uint_ge(kinds[MB_SHIFT_FASTER], 18);
}
END_TEST

MB_UNIT_MAIN("statistics", NULL, NULL, student_agrees_with_the_tables,
             what_was_not_measured_is_left_out, the_interval_holds_the_true_median_95_times_in_100,
             the_interval_holds_where_rounds_have_two_speeds,
             the_ratio_is_true_although_the_floors_moved, floors_that_never_agree_give_no_ratio,
             a_small_gap_between_floors_is_no_change, a_figure_that_wanders_needs_a_larger_change,
             a_change_that_the_paces_explain_is_not_slower,
             a_moment_in_another_state_does_not_speak_for_a_long_run,
             a_run_that_once_reaches_the_old_speed_is_in_doubt_and_not_slower,
             one_lucky_round_does_not_confirm_a_change,
             a_hundred_unchanged_figures_seldom_raise_an_alarm, a_slowdown_of_a_fifth_is_caught,
             the_tolerance_and_the_direction_decide_the_word)
