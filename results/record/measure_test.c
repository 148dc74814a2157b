/* From the replies of a point's rounds to its record. */
#include "results/record/figure.h"
#include "results/record/measure.h"
#include "support/json.h"
#include "tests/unit.h"
#include <math.h>

/* The "p99" of a point whose rounds gave these tails. NAN is a round that timed nothing singly. */
static double tail_of(const double *tails, size_t rounds)
{
    struct mb_measured point = {"shm", "latency", .unit = "ns", json_object()};
    for (size_t i = 0; i < rounds; i++) {
        json_t *reply = json_pack("{s:[{s:n, s:f, s:o}]}", "figures", "params", "value", 1.0, "p99",
                                  mb_json_number(tails[i]));
        mb_measured_add(&point, (struct mb_measure_turn){(int)i}, reply);
        json_decref(reply);
    }
    mb_measured_finish(&point);
    json_t *record = mb_measure_record(&point, &point.figures[0]);
    ck_assert_double_eq(mb_field_number(record, "median"), 1);
    double tail = mb_field_number(record, "p99");
    json_decref(record);
    mb_measured_free(&point);
    json_decref(point.params);
    return tail;
}

START_TEST(the_tail_is_the_median_of_the_rounds_tails)
{
    ck_assert_double_eq(tail_of((double[]){40, 10, 30, 20}, 4), 25);
    ck_assert_double_eq(tail_of((double[]){10}, 1), 10);
}
END_TEST

START_TEST(a_round_too_slow_for_a_tail_counts_as_the_slowest)
{
    ck_assert_double_eq(tail_of((double[]){NAN, 10, 20, NAN, 30}, 5), 30);
    ck_assert_double_nan(tail_of((double[]){NAN, 10, NAN, 20}, 4));
}
END_TEST

static struct mb_states states;
static double pace = 1;

static struct mb_measured new_point(const char *target)
{
    return (struct mb_measured){target, "latency", .unit = "ns", json_object(), &states};
}

static void add(struct mb_measured *point, int round, double value, double floor, bool disturbed)
{
    json_t *reply = json_pack("{s:[{s:n, s:f}], s:[f, f], s:[f, f], s:b, s:[s*]}", "figures",
                              "params", "value", value, "floors", floor, floor, "paces", 1.0, pace,
                              "disturbed", disturbed, "warnings", disturbed ? MB_DISTURBED : NULL);
    mb_measured_add(point, (struct mb_measure_turn){round}, reply);
    mb_states_add(&states, reply);
    json_decref(reply);
}

static json_t *record_of(struct mb_measured *point)
{
    mb_states_find(&states);
    mb_measured_finish(point);
    return mb_measure_record(point, &point->figures[0]);
}

static void release(struct mb_measured *point, json_t *record)
{
    json_decref(record);
    mb_measured_free(point);
    json_decref(point->params);
    mb_states_free(&states);
}

static size_t length(const json_t *record, const char *key)
{
    return json_array_size(json_object_get(record, key));
}

/* Most of the second point's own rounds are far, but most of the run's are near. */
START_TEST(figures_are_for_the_runs_commonest_state_and_give_the_other)
{
    struct mb_measured near = new_point("a"), mixed = new_point("b");
    for (int round = 0; round < 18; round++) {
        add(&near, round, 100, 60, false);
        add(&mixed, round, round % 3 == 0 ? 200 : 700, round % 3 == 0 ? 62 : 240, false);
    }
    json_t *record = record_of(&mixed);
    const json_t *other = json_array_get(json_object_get(record, "states"), 0);
    ck_assert_double_eq(mb_field_number(record, "median"), 200);
    ck_assert_double_eq(mb_field_number(record, "floor"), 62);
    ck_assert_uint_eq(length(record, "samples"), 18);
    ck_assert_uint_eq(mb_json_count_true(json_object_get(record, "counted")), 6);
    ck_assert_uint_eq(length(record, "warnings"), 0);
    ck_assert_double_eq(mb_field_number(other, "median"), 700);
    ck_assert_double_eq(mb_field_number(other, "floor"), 240);
    ck_assert(mb_measured_is_settled(&mixed, 0.1));
    release(&near, NULL);
    release(&mixed, record);
}
END_TEST

START_TEST(disturbed_rounds_count_only_if_too_few_others_are_left)
{
    for (int sound = 5; sound <= 6; sound++) {
        struct mb_measured point = new_point("a");
        for (int round = 0; round < 14; round++)
            add(&point, round, round < sound ? 100 : 105, 60, round >= sound);
        json_t *record = record_of(&point);
        ck_assert_double_eq(mb_field_number(record, "median"), sound == 6 ? 100 : 105);
        ck_assert_uint_eq(length(record, "warnings"), sound != 6);
        release(&point, record);
    }
}
END_TEST

START_TEST(rounds_on_a_slowed_core_do_not_count)
{
    struct mb_measured other = new_point("a"), point = new_point("b");
    for (int round = 0; round < 30; round++) {
        pace = 1;
        add(&other, round, 100, 60, false);
        pace = round < 24 ? 1.5 : 1;
        add(&point, round, 100 * pace, 60, false);
        mb_states_find(&states);
        mb_measured_sum_up(&point);
        ck_assert_int_eq(mb_measured_is_settled(&point, 0.1), round == 29);
    }
    json_t *record = record_of(&point);
    ck_assert_double_eq(mb_field_number(record, "median"), 100);
    release(&other, NULL);
    release(&point, record);
}
END_TEST

/* One round in five is at the usual pace. Those scatter or agree, and the slowed ones agree. */
START_TEST(slowed_rounds_prevail_only_if_the_others_tell_little)
{
    for (int scatter = 0; scatter <= 1; scatter++) {
        struct mb_measured point = new_point("a");
        for (int round = 0; round < 40; round++) {
            pace = round % 5 == 0 ? 1 : 1.2;
            add(&point, round, pace > 1 ? 130 : 100 + scatter * (round % 10) * 5, 60, false);
        }
        mb_states_find(&states);
        mb_measured_vote(&point, &states);
        mb_measured_finish(&point);
        json_t *record = mb_measure_record(&point, &point.figures[0]);
        ck_assert_double_eq(mb_field_number(record, "median"), scatter ? 130 : 100);
        ck_assert_uint_eq(point.figures[0].counted, scatter ? 32 : 8);
        ck_assert_int_eq(mb_figure_is_slowed(record), scatter);
        ck_assert_int_eq(mb_measured_is_settled(&point, 0.1), !scatter);
        release(&point, record);
    }
}
END_TEST

START_TEST(a_figure_that_stays_wide_is_shown_with_no_number)
{
    struct mb_measured point = new_point("a");
    for (int round = 0; round < 20; round++)
        add(&point, round, round % 2 == 0 ? 100 : 300, 60, false);
    json_t *record = record_of(&point);
    ck_assert(!mb_measured_is_settled(&point, 0.1));
    ck_assert_str_eq(mb_figure_value_text(record).text, "unknown");
    release(&point, record);
}
END_TEST

/* Both targets slow down from round to round, and the baseline misses every third. */
START_TEST(a_ratio_is_of_blocks_from_the_same_round)
{
    struct mb_measured top = new_point("a"), bottom = new_point("b");
    for (int round = 0; round < 12; round++) {
        add(&top, round, 150 * (1 + round), 60, false);
        if (round % 3 != 0)
            add(&bottom, round, (round == 1 ? 7 : 100) * (1 + round), 60, round == 1);
    }
    json_t *record = record_of(&top);
    mb_measured_finish(&bottom);
    mb_measure_record_ratio(&top.figures[0], &bottom, record);
    struct mb_estimate ratio = mb_figure_ratio(record);
    ck_assert(ratio.value == 1.5 && ratio.low == 1.5 && ratio.high == 1.5);
    ck_assert_int_eq(mb_field_integer(json_object_get(record, "baseline"), "pairs"), 7);
    ck_assert(mb_measured_ratios_are_settled(&top, &bottom, 0.01));
    ck_assert(!mb_measured_is_settled(&top, 0.1));
    release(&bottom, NULL);
    release(&top, record);
}
END_TEST

MB_UNIT_MAIN("measure", NULL, NULL, the_tail_is_the_median_of_the_rounds_tails,
             a_round_too_slow_for_a_tail_counts_as_the_slowest,
             figures_are_for_the_runs_commonest_state_and_give_the_other,
             disturbed_rounds_count_only_if_too_few_others_are_left,
             rounds_on_a_slowed_core_do_not_count,
             slowed_rounds_prevail_only_if_the_others_tell_little,
             a_figure_that_stays_wide_is_shown_with_no_number,
             a_ratio_is_of_blocks_from_the_same_round)
