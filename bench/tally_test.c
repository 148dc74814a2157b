/* From the replies of a point's rounds to its record. */
#include "bench/tally.h"
#include "results/value.h"
#include "tests/unit.h"
#include <math.h>

/* The "p99" of a point whose rounds gave these tails. NAN is a round that timed nothing singly. */
static double tail_of(const double *tails, size_t rounds)
{
    const struct mb_bench bench = {.name = "latency", .summary = ""};
    const struct mb_planned item = {&bench, {.params = json_object(), .unit = "ns"}};
    struct mb_tally tally = {0};
    for (size_t i = 0; i < rounds; i++) {
        json_t *reply = json_pack("{s:[{s:n, s:f, s:o}]}", "figures", "params", "value", 1.0, "p99",
                                  mb_value_number(tails[i]));
        mb_tally_add(&tally, reply);
        json_decref(reply);
    }
    json_t *measures = json_array();
    mb_tally_records(&tally, &item, "shm", measures);
    ck_assert_double_eq(mb_field_number(json_array_get(measures, 0), "median"), 1);
    double tail = mb_field_number(json_array_get(measures, 0), "p99");
    json_decref(measures);
    json_decref(item.point.params);
    mb_tally_free(&tally);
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

MB_UNIT_MAIN("tally", NULL, NULL, the_tail_is_the_median_of_the_rounds_tails,
             a_round_too_slow_for_a_tail_counts_as_the_slowest)
