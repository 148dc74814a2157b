#include "bench/rank/conditions.h"
#include "bench/rank/block.h"
#include "impl/util/clock.h"
#include "results/stats/stats.h"
#include <math.h>
#include <sched.h>
#include <stdio.h>

/* A rank that waits for a processor for more than this share of a block is disturbed. */
#define WAITING_SHARE 0.25
#define COARSE_NS 200
#define PLACES_LISTED 16
#define PACE_TURNS 4096
#define MOST_CACHES 8
#define REST (5 * MB_MS)
#define ASSUMED_CACHE ((size_t)64 << 20)

static const char kept_waiting[] = MB_DISTURBED;

struct place {
    int host;
    int processor;
    int core;       /* its lowest processor */
    int processors; /* that the rank may use */
    double waiting; /* the share of the block in which it was kept from running */
    double pace;
    struct mb_kernel_counts kernel;
};

uint64_t mb_conditions_read(const char *path, int index, uint64_t fallback)
{
    char line[128];
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return fallback;
    char *at = fgets(line, sizeof line, file);
    fclose(file);
    uint64_t number = fallback;
    for (int i = 0; at != NULL && i <= index; i++)
        number = strtoull(at, &at, 10);
    return number;
}

/* Not from sysconf(), which on AMD gives the whole package's caches together, and on Arm none. */
size_t mb_conditions_last_cache(void)
{
    size_t kib = 0;
    for (int cache = 0; cache < MOST_CACHES; cache++) {
        char path[96];
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/size", cache);
        kib = mb_max(kib, mb_conditions_read(path, 0, 0));
    }
    return kib != 0 ? kib << 10 : ASSUMED_CACHE;
}

double mb_conditions_pace(void)
{
    uint64_t a = 0, b = 0, c = 0, d = 0;
    uint64_t start = mb_clock_ns();
    for (uint64_t turn = 0; turn < PACE_TURNS; turn++) {
        a += turn, b += turn, c += turn, d += turn;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
        a ^= turn, b ^= turn, c ^= turn, d ^= turn;
        __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    }
    return (double)(mb_clock_ns() - start);
}

static double measure_pace(void)
{
    double tries[5];
    for (size_t i = 0; i < MB_COUNT(tries); i++)
        tries[i] = mb_conditions_pace();
    return mb_stats_median(tries, MB_COUNT(tries));
}

struct mb_conditions mb_conditions_start(void)
{
    return (struct mb_conditions){mb_clock_ns(),
                                  mb_conditions_read("/proc/thread-self/schedstat", 1, 0),
                                  measure_pace(), mb_kernel_read()};
}

static struct place find_place(const struct mb_block *block, struct mb_conditions start)
{
    struct mb_conditions now = mb_conditions_start();
    struct place place = {.host = mb_ep_host(block->ep, block->rank), .processor = sched_getcpu()};
    char path[96];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
             place.processor);
    place.core = (int)mb_conditions_read(path, 0, (uint64_t)place.processor);
    cpu_set_t allowed;
    place.processors =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    place.waiting =
        (double)(now.kept_waiting - start.kept_waiting) / (double)(now.started - start.started);
    const struct mb_block_timed *timed = &block->state->timed;
    place.pace = timed->slices > 0 ? timed->paces / timed->slices : (start.pace + now.pace) / 2;
    place.kernel = timed->kernel;
    if (timed->slices == 0)
        mb_kernel_add_since(start.kernel, &place.kernel);
    return place;
}

static const char *judge_places(const struct mb_block *block, const struct place *places)
{
    bool siblings = false;
    bool disturbed = false;
    for (int a = 0; a < block->ranks; a++) {
        if ((uint64_t)places[a].processors < mb_block_number(block, "threads"))
            return "too few cores: a rank's threads take turns on a processor";
        disturbed |= places[a].waiting > WAITING_SHARE;
        for (int b = 0; b < a; b++) {
            if (places[a].host == places[b].host && places[a].processor == places[b].processor)
                return "too few cores: ranks take turns on a processor";
            siblings |= places[a].host == places[b].host && places[a].core == places[b].core;
        }
    }
    if (disturbed)
        return kept_waiting;
    return siblings ? "shared cores: ranks are hardware threads of one core" : NULL;
}

static json_t *describe_places(const struct place *places, int ranks)
{
    char text[PLACES_LISTED * 16 + 32] = "host:processor";
    size_t used = sizeof "host:processor" - 1;
    for (int i = 0; i < ranks && i < PLACES_LISTED; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, " %d:%d", places[i].host,
                                 places[i].processor);
    return json_sprintf("%s%s", text, ranks > PLACES_LISTED ? " ..." : "");
}

static json_t *sum_kernel_counts(const struct place *places, int ranks)
{
    json_t *sums = json_array();
    for (size_t k = 0; k < MB_KERNEL_COUNTS; k++) {
        double sum = 0;
        for (int i = 0; i < ranks; i++)
            sum += places[i].kernel.at[k];
        json_array_append_new(sums, isnan(sum) ? json_null() : json_integer(llround(fmax(sum, 0))));
    }
    return sums;
}

void mb_conditions_finish(struct mb_block *block, struct mb_conditions start)
{
    struct place mine = find_place(block, start);
    struct place *places = mb_block_memory(block, (size_t)block->ranks * sizeof mine);
    mb_rank_allgather(block->harness, &mine, sizeof mine, places);
    if (block->rank != 0)
        return;
    mb_block_method(block, "placement", describe_places(places, block->ranks));
    mb_block_method(block, "timer_ns", json_integer(lround(mb_block_timer_cost())));
    const char *trouble = judge_places(block, places);
    json_t *warnings = json_object_get(block->state->reply, "warnings");
    json_object_set_new(block->state->reply, "disturbed", json_boolean(trouble == kept_waiting));
    json_object_set_new(block->state->reply, "paces",
                        json_pack("[f, f]", places[0].pace, places[block->ranks > 1].pace));
    json_object_set_new(block->state->reply, "kernel", sum_kernel_counts(places, block->ranks));
    if (trouble != NULL)
        json_array_append_new(warnings, json_string(trouble));
    struct timespec step = {0};
    clock_getres(CLOCK_MONOTONIC, &step);
    if (step.tv_nsec > COARSE_NS || mb_block_timer_cost() > COARSE_NS)
        json_array_append_new(warnings, json_string("coarse timer: operations that are timed "
                                                    "singly, and so tails, are not exact"));
}

/* Whether the rank uses a processor while it has no task, as a library's polling thread does. */
MB_TASK(bench_rest)
{
    (void)args;
    mb_rank_barrier_still(rank);
    uint64_t before = mb_clock_read(CLOCK_PROCESS_CPUTIME_ID);
    mb_clock_sleep(REST);
    return json_boolean(mb_clock_read(CLOCK_PROCESS_CPUTIME_ID) - before > REST / 10);
}
