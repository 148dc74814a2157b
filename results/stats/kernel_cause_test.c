/* Which figures the kernel's counts are said to explain. */
#include "results/stats/kernel_cause.h"
#include "support/json.h"
#include "tests/unit.h"
#include <string.h>

struct figure {
    const char *target;
    int bytes;
    double median;
    int system_ms, switches, faults, calls; /* in 100 ms */
    const char *floor;
    double floor_ns;
};

/* The findings for these figures, which end with no target, as one text. */
static const char *explain(const struct figure *figure)
{
    static char text[2048];
    json_t *measures = json_array(), *finding;
    for (; figure->target != NULL; figure++)
        json_array_append_new(
            measures,
            json_pack("{s:s, s:s, s:{s:i}, s:s, s:f, s:f, s:{s:i, s:s}, s:[[i, i, i, i, n, n], "
                      "[i, i, i, i, i, i]]}",
                      "target", figure->target, "bench", "latency", "params", "bytes",
                      figure->bytes, "unit", "ns", "median", figure->median, "floor",
                      figure->floor_ns, "method", "timed_ns", 1, "floor",
                      figure->floor != NULL ? figure->floor : "cache line", "kernel", 90000000,
                      figure->system_ms * 1000000, figure->switches, figure->faults, 10000000, 0, 0,
                      0, figure->calls / 10, figure->calls / 10));
    json_t *findings = mb_kernel_causes(measures);
    size_t i, used = 0;
    text[0] = '\0';
    json_array_foreach (findings, i, finding)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s %s: %s\n",
                                 mb_field_text(finding, "target"), mb_field_text(finding, "kind"),
                                 mb_field_text(finding, "text"));
    json_decref(findings);
    json_decref(measures);
    return text;
}

START_TEST(small_messages_in_the_kernel_get_one_finding)
{
    ck_assert_str_eq(explain((struct figure[]){{"a", 8, 200},
                                               {"b", 8, 1800, 60, .calls = 200000},
                                               {"b", 64, 1900, 60, .calls = 200000},
                                               {0}}),
                     "b system_time: in latency, 8 B (9.0 times as slow as a) and 1 more figure, "
                     "about 60% of the time goes to the kernel, with a system call every 500 ns on "
                     "each rank, 100% of them sched_yield\n");
}
END_TEST

START_TEST(the_kernels_usual_work_gets_none)
{
    ck_assert_str_eq(explain((struct figure[]){{"a", 1 << 20, 50e3, 80},
                                               {"b", 1 << 20, 90e3, 90},
                                               {"a", 8, 200, 8, 20, 20},
                                               {"tcp", 8, 5000, 90, .floor = "socket"},
                                               {0}}),
                     "");
}
END_TEST

START_TEST(a_large_message_is_odd_beside_a_target_that_needs_no_kernel)
{
    ck_assert_str_eq(explain((struct figure[]){{"a", 16384, 1000}, {"b", 16384, 2000, 80}, {0}}),
                     "b system_time: in latency, 16 KiB (2.0 times as slow as a), about 80% of the "
                     "time goes to the kernel\n");
    ck_assert_str_eq(explain((struct figure[]){{"a", 16384, 1000, .floor_ns = 60},
                                               {"b", 16384, 2000, 80, .floor_ns = 240},
                                               {0}}),
                     "");
}
END_TEST

START_TEST(faults_and_switches_are_named)
{
    ck_assert_str_eq(
        explain((struct figure[]){
            {"a", 1 << 20, 9e5, .faults = 50000}, {"b", 1 << 20, 9e5, .switches = 10000}, {0}}),
        "a page_faults: in latency, 1 MiB, each rank has a page fault every 2 µs\n"
        "b context_switches: in latency, 1 MiB, each rank has a context switch every 10 µs\n");
}
END_TEST

MB_UNIT_MAIN("kernel causes", NULL, NULL, small_messages_in_the_kernel_get_one_finding,
             the_kernels_usual_work_gets_none,
             a_large_message_is_odd_beside_a_target_that_needs_no_kernel,
             faults_and_switches_are_named)
