/* The benchmark "overlap". A collective is timed alone, and then with work between its post and its
 * wait. Whatever the work does not get of the whole time is exposed: the post, the tests, the wait,
 * and the time for which the engine took the core. The rest of the time alone was overlapped. */
#include "bench/benches/coll_fixture.h"
#include "impl/util/clock.h"
#include "support/json.h"
#include <math.h>
#include <string.h>
#include <sys/prctl.h>

/* The work lasts this many times the collective alone, and polls this often. */
#define WORK_FACTOR 2
#define LEAST_WORK (100 * MB_US)
#define POLLS 32
/* A longer gap between two readings of the clock means that busy work had lost the core. */
#define LONGEST_TICK (2 * MB_US)

enum figure { POST, WAIT, EXPOSED, CPU, FIGURES };

struct trial {
    struct mb_bench_fixture fixture;
    bool busy;
    bool polling;
    uint64_t work;
    double figures[FIGURES];
};

static void plan_point(struct mb_plan *plan, const char *op, uint64_t bytes, const char *engine)
{
    static const char *const metrics[] = {"overlap", "alone", "post", "wait", "cpu", NULL};
    for (int choice = 0; choice < (mb_plan_choices(plan)->quick ? 2 : 4); choice++)
        mb_bench_fixture_plan(plan, op, bytes, engine,
                              json_pack("{s:s, s:s}", "calls", choice < 2 ? "none" : "polling",
                                        "work", choice % 2 == 0 ? "idle" : "busy"),
                              metrics);
}

static void plan(struct mb_plan *plan)
{
    static const char *const allreduce[] = {"allreduce", NULL};
    const struct mb_bench_choices *choices = mb_plan_choices(plan);
    struct mb_values lengths = mb_plan_bytes(plan, MB_VALUES(1 << 20), MB_VALUES(1 << 20));
    for (const char *const *op = choices->ops != NULL ? choices->ops : allreduce; *op != NULL;
         op++) {
        size_t count = strcmp(*op, "barrier") == 0 ? 1 : lengths.count;
        for (const char *const *at = mb_bench_fixture_engines(plan); *at != NULL; at++) {
            for (size_t i = 0; i < count; i++)
                plan_point(plan, *op, lengths.at[i], *at);
        }
    }
}

/* Work for about ns, and return how long the work had. */
static uint64_t work_for(const struct trial *trial, uint64_t ns)
{
    uint64_t last = mb_clock_ns();
    if (!trial->busy) {
        mb_clock_sleep(ns);
        return mb_clock_ns() - last;
    }
    uint64_t worked = 0;
    while (worked < ns) {
        uint64_t now = mb_clock_ns();
        worked += now - last <= LONGEST_TICK ? now - last : 1;
        last = now;
    }
    return worked;
}

static void iterate(void *context)
{
    struct trial *trial = context;
    struct mb_bench_fixture *fixture = &trial->fixture;
    mb_bench_fixture_start(fixture);
    uint64_t cpu = mb_clock_read(CLOCK_THREAD_CPUTIME_ID);
    uint64_t began = mb_clock_ns();
    mb_coll *coll = NULL;
    mb_status status = mb_coll_post(fixture->group, &fixture->desc, &coll);
    uint64_t posted = mb_clock_ns();
    uint64_t worked = 0;
    while (worked < trial->work) {
        bool polls = trial->polling && status == MB_PENDING;
        worked += work_for(trial, polls ? trial->work / POLLS : trial->work - worked);
        if (polls)
            status = mb_coll_test(coll);
    }
    uint64_t waiting = mb_clock_ns();
    if (status == MB_PENDING)
        status = mb_coll_wait(coll);
    uint64_t ended = mb_clock_ns();
    cpu = mb_clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu;
    mb_block_must(fixture->block, status);
    trial->figures[POST] = (double)(posted - began);
    trial->figures[WAIT] = (double)(ended - waiting);
    trial->figures[EXPOSED] = (double)(ended - began - worked);
    trial->figures[CPU] = fmax((double)cpu - (trial->busy ? (double)worked : 0), 0);
}

static double other_threads_time(void)
{
    return (double)mb_clock_read(CLOCK_PROCESS_CPUTIME_ID) -
           (double)mb_clock_read(CLOCK_THREAD_CPUTIME_ID);
}

/* The median of each figure on the slowest rank. Returns the least exposed time. */
static double measure(struct trial *trial, double share, double medians[FIGURES])
{
    size_t count = mb_bench_fixture_iterations(&trial->fixture, share, iterate, trial);
    double *values = mb_block_memory(trial->fixture.block, FIGURES * count * sizeof *values);
    double others = other_threads_time();
    for (size_t i = 0; i < count; i++) {
        iterate(trial);
        for (size_t figure = 0; figure < FIGURES; figure++)
            values[figure * count + i] = trial->figures[figure];
    }
    others = fmax(other_threads_time() - others, 0) / (double)count;
    for (size_t i = 0; i < count; i++)
        values[CPU * count + i] += others;
    for (size_t figure = 0; figure < FIGURES; figure++)
        medians[figure] = mb_bench_fixture_median(&trial->fixture, &values[figure * count], count);
    return values[EXPOSED * count];
}

static void run(struct mb_block *block)
{
    struct trial trial = {.busy = mb_block_is(block, "work", "busy"),
                          .polling = mb_block_is(block, "calls", "polling")};
    if (!mb_bench_fixture_open(block, &trial.fixture))
        return;
    double alone[FIGURES];
    double overlapped[FIGURES];
    double quickest = measure(&trial, 0.3, alone);
    trial.work = mb_max((uint64_t)(WORK_FACTOR * alone[EXPOSED]), LEAST_WORK);
    prctl(PR_SET_TIMERSLACK, 1); /* so that idle work ends on time; 0 restores the default */
    measure(&trial, 1, overlapped);
    prctl(PR_SET_TIMERSLACK, 0);
    mb_block_method(block, "work_ns", json_integer((json_int_t)trial.work));
    /* Noise that slows the collective alone would pass for overlap, so take its quickest run. */
    double again[FIGURES];
    trial.work = 0;
    quickest = fmin(quickest, measure(&trial, 0.3, again));
    mb_block_extra(block, "overlap", "%", 100 * fmax(1 - overlapped[EXPOSED] / quickest, 0));
    mb_block_extra(block, "alone", "ns", alone[EXPOSED]);
    mb_block_extra(block, "post", "ns", overlapped[POST]);
    mb_block_extra(block, "wait", "ns", overlapped[WAIT]);
    mb_block_extra(block, "cpu", "ns", overlapped[CPU]);
    mb_bench_fixture_close(&trial.fixture);
}

static void conclude(const struct mb_measured *point, json_t *findings)
{
    for (size_t i = 0; i < point->count; i++) {
        const json_t *params = point->figures[i].params;
        double median = point->figures[i].median.value;
        if (mb_field_is(params, "metric", "overlap") && mb_field_is(params, "engine", "thread") &&
            mb_field_is(params, "work", "busy") && mb_field_is(params, "calls", "none") &&
            median < 50)
            json_array_append_new(
                findings,
                json_pack("{s:o}", "text",
                          mb_json_textf("The thread engine overlaps %.0f%% of %s with busy work: a "
                                        "helper thread needs a spare core for that.",
                                        median, mb_field_text(params, "op"))));
    }
}

MB_BENCH(overlap,
         .summary =
             "the share of a non-blocking collective that work between its post and its wait "
             "hides, and what it costs",
         .order = 210, .plan = plan, .run = run, .on_device = true, .conclude = conclude)
