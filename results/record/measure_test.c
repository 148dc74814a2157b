/* From the replies of a point's rounds to its record. */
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
        mb_measured_add(&point, reply);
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

MB_UNIT_MAIN("measure", NULL, NULL, the_tail_is_the_median_of_the_rounds_tails,
             a_round_too_slow_for_a_tail_counts_as_the_slowest)
