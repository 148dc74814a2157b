/* Which figures are said to be slower than they need be. */
#include "results/compare/anomaly.h"
#include "support/json.h"
#include "tests/unit.h"

static json_t *measures;

static void setup(void)
{
    measures = json_array();
}

static void teardown(void)
{
    json_decref(measures);
}

/* A figure within 5%, which the caller may change. op may be NULL. */
static json_t *add(const char *bench, const char *op, int bytes, double median, const char *unit)
{
    json_t *measure = json_pack("{ss ss s{ss* si} ss sf s[ff] si}", "target", "t", "bench", bench,
                                "params", "op", op, "bytes", bytes, "unit", unit, "median", median,
                                "ci95", median * 0.95, median * 1.05, "floor", 60);
    json_array_append_new(measures, measure);
    return measure;
}

/* kind is NULL for no finding. */
static void expect(const char *kind, const char *text)
{
    json_t *findings = mb_anomalies(measures), *first = json_array_get(findings, 0);
    ck_assert_uint_eq(json_array_size(findings), kind != NULL);
    ck_assert_str_eq(mb_field_text(first, "kind"), kind != NULL ? kind : "");
    ck_assert_str_eq(mb_field_text(first, "text"), text);
    json_decref(findings);
}

START_TEST(a_larger_message_that_is_quicker_is_named)
{
    add("latency", NULL, 8, 200, "ns");
    add("latency", NULL, 64, 180, "ns");
    add("latency", NULL, 4096, 3000, "ns");
    expect(NULL, "");
    add("latency", NULL, 16384, 2000, "ns");
    expect("larger_is_quicker", "latency, 4 KiB takes 3 µs, and 16 KiB only 2 µs");
    add("latency", NULL, 8192, 5000, "ns");
    expect("larger_is_quicker", "2 figures are slower than a larger message; at worst, latency, "
                                "8 KiB takes 5 µs, and 16 KiB only 2 µs");
}
END_TEST

START_TEST(bandwidth_is_judged_by_the_time_of_a_message)
{
    add("bandwidth", NULL, 1024, 1.024e9, "B/s");
    add("bandwidth", NULL, 4096, 4e9, "B/s");
    add("unexpected", NULL, 8, 900, "ns");
    add("unexpected", NULL, 64, 100, "ns");
    expect(NULL, "");
    add("bandwidth", NULL, 2048, 4.096e9, "B/s");
    expect("larger_is_quicker", "bandwidth, 1 KiB takes 1 µs a message, and 2 KiB only 500 ns");
}
END_TEST

START_TEST(figures_that_are_unlike_or_unsure_show_nothing)
{
    static const char *const changes[] = {
        "{\"ci95\": [1000, 2900]}",
        "{\"ci95\": null}",
        "{\"floor\": 30}",
        "{\"unknown\": true}",
        "{\"target\": \"u\"}",
        "{\"warnings\": [\"busy\"]}",
        "{\"params\": {\"bytes\": 16384, \"buffers\": \"rotated\"}}"};
    add("latency", NULL, 4096, 3000, "ns");
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        json_t *change = json_loads(changes[i], 0, NULL);
        ck_assert_int_eq(json_object_update(add("latency", NULL, 16384, 2000, "ns"), change), 0);
        expect(NULL, "");
        json_decref(change);
        json_array_remove(measures, 1);
    }
}
END_TEST

START_TEST(a_collective_is_held_against_the_sum_of_its_parts)
{
    add("coll", "allreduce", 8, 900, "ns");
    add("coll", "reduce", 8, 300, "ns");
    expect(NULL, "");
    add("coll", "bcast", 8, 500, "ns");
    expect(NULL, "");
    json_array_remove(measures, 2);
    add("coll", "bcast", 8, 200, "ns");
    expect("equivalent_is_quicker",
           "coll, allreduce, 8 B takes 900 ns, and reduce plus bcast only 500 ns");
}
END_TEST

START_TEST(only_the_blocking_form_is_held_against_the_other)
{
    json_t *first = json_object_get(add("mpi_coll", "scan", 8, 900, "ns"), "params");
    json_t *second = json_object_get(add("mpi_coll", "scan", 8, 300, "ns"), "params");
    json_object_set_new(first, "form", json_string("nonblocking"));
    json_object_set_new(second, "form", json_string("blocking"));
    expect(NULL, "");
    json_object_set_new(first, "form", json_string("blocking"));
    json_object_set_new(second, "form", json_string("nonblocking"));
    expect("equivalent_is_quicker",
           "mpi_coll, scan, 8 B, form blocking takes 900 ns, and its nonblocking form only 300 ns");
}
END_TEST

MB_UNIT_MAIN("anomalies", setup, teardown, a_larger_message_that_is_quicker_is_named,
             bandwidth_is_judged_by_the_time_of_a_message,
             figures_that_are_unlike_or_unsure_show_nothing,
             a_collective_is_held_against_the_sum_of_its_parts,
             only_the_blocking_form_is_held_against_the_other)
