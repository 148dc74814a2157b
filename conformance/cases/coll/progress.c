/* Cases: does a collective move while nobody calls the library, and at what cost?
 *
 * The members start an allreduce one after another, keep still, and then test it once, in the same
 * order. Member 0's result needs work that the others can do only after they have all started, so
 * its test finds the collective finished only if that work was done without any call. */
#include "conformance/cases/coll/fixture.h"
#include "impl/util/clock.h"
#include <dirent.h>

#define FIRST_STILLNESS (50 * MB_MS)
#define LONGEST_STILLNESS (4 * MB_SECOND)
#define NAP (50 * MB_MS)
/* Processor time, on the busiest member, in which no software could have done the work. */
#define NEXT_TO_NONE (20 * MB_US)

enum { RANKS = 4, MOST_BYTES = 256 << 10, LEAST_BYTES = 64 };

struct finding {
    bool independent;
    size_t bytes;
    uint64_t stillness;
    uint64_t threads; /* on one member, besides the caller's */
    uint64_t used;    /* their processor time, on the busiest member */
};

static uint64_t other_threads(void)
{
    uint64_t threads = 0;
    DIR *dir = opendir("/proc/self/task");
    if (dir == NULL)
        return 0;
    for (const struct dirent *entry; (entry = readdir(dir)) != NULL;)
        threads += entry->d_name[0] != '.';
    closedir(dir);
    return threads != 0 ? threads - 1 : 0;
}

/* The least of several readings, since the caller's own time runs on between the two clocks. */
static int64_t others_time(void)
{
    int64_t least = INT64_MAX;
    for (int reading = 0; reading < 4; reading++) {
        uint64_t own = mb_clock_read(CLOCK_THREAD_CPUTIME_ID);
        int64_t others = (int64_t)(mb_clock_read(CLOCK_PROCESS_CPUTIME_ID) - own);
        least = others < least ? others : least;
    }
    return least;
}

static void keep_still(struct mb_coll_fixture *p, const struct mb_coll_trial *trial,
                       struct finding *finding)
{
    struct mb_coll_buffers part;
    mb_coll *coll = NULL;
    mb_case_barrier(p->c);
    int64_t before = others_time();
    for (int turn = 0; turn < RANKS; turn++) {
        mb_case_barrier_still(p->c);
        if (turn == p->rank)
            coll = mb_coll_fixture_post(p, p->group, trial, &part);
    }
    mb_case_barrier_still(p->c);
    for (uint64_t slept = 0; slept < finding->stillness; slept += NAP) {
        mb_clock_sleep(NAP);
        mb_case_step(p->c);
    }
    int64_t used = others_time() - before;
    uint64_t threads = other_threads();
    mb_status status = MB_PENDING;
    for (int turn = 0; turn < RANKS; turn++) {
        mb_case_barrier_still(p->c);
        if (turn == p->rank)
            status = mb_coll_test(coll);
    }
    mb_case_barrier_still(p->c);
    bool finished = status != MB_PENDING;
    mb_coll_fixture_judge(p, &part, MB_FORM_POSTED,
                          finished ? status : mb_coll_fixture_wait(p, coll));
    mb_coll_buffers_close(&part);
    finding->independent = mb_case_least(p->c, finished) != 0;
    finding->used = mb_case_greatest(p->c, used > 0 ? (uint64_t)used : 0);
    finding->threads = mb_case_greatest(p->c, threads);
}

/* Halve the trial until the engine takes it. */
static bool fit(struct mb_coll_fixture *p, struct mb_coll_trial *trial)
{
    struct mb_coll_refusal refusal;
    for (; trial->bytes > LEAST_BYTES; trial->bytes /= 2) {
        if (mb_coll_fixture_offers(p, trial, &refusal))
            return true;
    }
    return mb_coll_fixture_takes(p, trial);
}

/* A short trial may be too cheap to show in processor time, so any thread then counts. */
static bool by_hardware(const struct finding *finding)
{
    return finding->independent && finding->used <= NEXT_TO_NONE &&
           (finding->bytes == MOST_BYTES || finding->threads == 0);
}

static void note(struct mb_case *c, const struct finding *finding)
{
    mb_case_note_flag(c, "independent_progress", finding->independent);
    mb_case_note_flag(c, "hardware_offload", by_hardware(finding));
    mb_case_note_number(c, "library_threads", (int64_t)finding->threads);
    mb_case_note_number(c, "processor_ns", (int64_t)finding->used);
    mb_case_note_number(c, "still_ns", (int64_t)finding->stillness);
    mb_case_note_number(c, "bytes", (int64_t)finding->bytes);
}

/* False if the case is a skip. */
static bool observe(struct mb_coll_fixture *p, struct finding *finding)
{
    mb_coll_fixture_open_group(p, RANKS);
    struct mb_coll_trial trial = mb_coll_fixture_trial(p, MB_COLL_ALLREDUCE, MOST_BYTES);
    if (!fit(p, &trial))
        return false;
    mb_coll_fixture_run(p, &trial, MB_FORM_POSTED); /* to make the connections */
    mb_case_barrier(p->c);
    uint64_t began = mb_clock_ns();
    mb_coll_fixture_run(p, &trial, MB_FORM_POSTED);
    uint64_t enough = mb_case_greatest(p->c, 4 * (mb_clock_ns() - began));
    *finding = (struct finding){.bytes = trial.bytes, .stillness = FIRST_STILLNESS};
    /* A busy machine is no reason to say no: try for longer while something may be at work. */
    for (;; finding->stillness *= 4) {
        keep_still(p, &trial, finding);
        bool at_work = p->engine == MB_ENGINE_THREAD ||
                       (p->offloaded && (finding->used > MB_MS || finding->stillness < enough));
        if (finding->independent || !at_work || finding->stillness * 4 > LONGEST_STILLNESS)
            break;
    }
    note(p->c, finding);
    return true;
}

static void driven_progress(struct mb_coll_fixture *p)
{
    struct finding finding;
    if (observe(p, &finding))
        mb_case_expect(p->c, "needs_calls", !finding.independent,
                       "a collective that waits for calls", "it finished while no member made any");
}

/* No library promises either of the next two, so its lack is a missing capability. */
static void independent_progress(struct mb_coll_fixture *p)
{
    struct finding finding;
    if (!observe(p, &finding))
        return;
    double still = (double)finding.stillness / MB_MS;
    if (p->offloaded && !finding.independent)
        mb_case_skip(p->c, "no independent progress: not finished after %.0f ms with no call",
                     still);
    else
        mb_case_expect(p->c, MB_CHECK_TIMED "independent", finding.independent,
                       "a collective that is finished at the first test",
                       "it was not, after %.0f ms with no call", still);
}

static void hardware_offload(struct mb_coll_fixture *p)
{
    struct finding finding;
    if (!observe(p, &finding) || by_hardware(&finding))
        return;
    if (finding.independent)
        mb_case_skip(p->c,
                     "no hardware offload: %d of the library's threads used %.2f ms on a rank",
                     (int)finding.threads, (double)finding.used / MB_MS);
    else
        mb_case_skip(p->c, "no hardware offload: the collective moves only during calls");
}

MB_ON_HOST(driven_progress, .rule = "coll.driven", .ranks = RANKS)
MB_ON_CHAIN(driven_progress, .rule = "coll.driven", .ranks = RANKS)
MB_ON_THREAD(independent_progress, .rule = "coll.independent", .ranks = RANKS)
MB_ON_TRIGGER(independent_progress, .rule = "coll.independent", .ranks = RANKS)
MB_ON_NATIVE(independent_progress, .rule = "coll.independent", .ranks = RANKS)
MB_ON_TRIGGER(hardware_offload, .rule = "coll.offloaded", .ranks = RANKS)
MB_ON_NATIVE(hardware_offload, .rule = "coll.offloaded", .ranks = RANKS)
