/* How a benchmark is written: one file that ends with MB_BENCH. Its plan lists the points to
 * measure. In each round, every rank then calls its run once for each point, which is one block.
 * The runner measures the floor round each block, and makes one record of each point's rounds. */
#ifndef MB_BENCH_BENCH_H
#define MB_BENCH_BENCH_H

#include "bench/rank/block_calls.h"
#include "harness/rank.h"
#include "impl/util/compiler.h"
#include "results/record/measure.h"
#include "support/pairing.h"

/* ---- Planning, in the supervisor ---- */

#define MB_MAX_VALUES 64

struct mb_values {
    size_t count;
    uint64_t at[MB_MAX_VALUES];
};

/* A list of numbers, as a value: MB_VALUES(8, 4096). */
#define MB_VALUES(...)                                                                             \
    ((struct mb_values){sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t), {__VA_ARGS__}})

/* What the user asked for. An empty list, 0 and NULL leave the choice to each benchmark. */
struct mb_bench_choices {
    struct mb_values bytes;
    struct mb_values depths;
    const char *const *engines; /* these two end with NULL */
    const char *const *ops;
    int ranks;
    bool quick;
    unsigned memory; /* a set of kinds */
};

/* One thing to measure. Points with the same ranks, threads and memory share a job. */
struct mb_point {
    json_t *params;             /* an object of integers and strings */
    const char *unit;           /* "ns", "B/s", "msg/s", "%" or "B" */
    int ranks;                  /* 0 means 2 */
    bool threads;               /* the endpoint is opened with MB_OPEN_THREADS */
    bool fresh;                 /* it needs a job to itself */
    uint64_t needs;             /* without one of these capabilities the figure is null */
    const char *const *metrics; /* all that run adds to params as "metric", then NULL; or NULL */
    struct mb_memory_pairing memory; /* mb_plan_add() sets it. The even ranks are the senders */
};

struct mb_planned {
    const struct mb_bench *bench;
    struct mb_point point;
};

struct mb_plan {
    struct mb_planned *items;
    size_t count;
    int hosts; /* that a job can span */
    /* While a benchmark adds its points: */
    const struct mb_bench *bench;
    struct mb_bench_choices choices;
};

const struct mb_bench_choices *mb_plan_choices(const struct mb_plan *plan);

/* The user's list, or else the benchmark's own for a full or a quick run. */
struct mb_values mb_plan_bytes(const struct mb_plan *plan, struct mb_values full,
                               struct mb_values quick);
struct mb_values mb_plan_depths(const struct mb_plan *plan, struct mb_values full,
                                struct mb_values quick);

/* The size of a job that needs more than a pair: the user's, or else 4. */
int mb_plan_group(const struct mb_plan *plan);

/* Add the point for each pairing of the kinds of memory. Takes the reference to point.params. */
void mb_plan_add(struct mb_plan *plan, struct mb_point point);

/* ---- Measuring, on every rank ---- */

struct mb_block_state;

struct mb_block {
    struct mb_rank *harness;
    mb_ep *ep;
    int rank;
    int ranks;
    json_t *params;  /* the point's */
    uint64_t aim_ns; /* how long the timed part should take; the same on every rank */
    struct mb_block_state *state;
    json_t *site; /* for bench/mpi/load.h; NULL unless the benchmark has code for this target */
};

/* Warm up, choose a count that fills aim_ns, and time the loop in slices. Every rank calls this,
 * and gets rank 0's median slice, as nanoseconds for one iteration. */
double mb_block_time(struct mb_block *block, mb_loop_fn *loop, void *context);

/* The same between this rank and peer alone, which agree over the target; the lower one's time. */
double mb_block_time_pair(struct mb_block *block, int peer, mb_loop_fn *loop, void *context);

/* What one reading of the clock costs, in nanoseconds. */
double mb_block_timer_cost(void);

/* What rank 0 gives to the calls below is recorded; on other ranks they do nothing. A value of
 * NAN is recorded as not measured. */

/* The point's figure, in its unit. */
void mb_block_figure(struct mb_block *block, double value);

/* Instead of that, one of several figures. Each becomes a record of its own, whose parameters are
 * the point's and more_params. Takes the reference. */
void mb_block_figure_of(struct mb_block *block, json_t *more_params, const char *unit,
                        double value);

/* The same, where the one further parameter is "metric". */
void mb_block_extra(struct mb_block *block, const char *metric, const char *unit, double value);

/* Which way the latest figure is better, where its unit misleads: "lower", "higher" or "none". */
void mb_block_better(struct mb_block *block, const char *direction);

/* Why the latest figure is NAN. */
void mb_block_detail(struct mb_block *block, const char *format, ...) MB_PRINTF(2, 3);

/* The latest figure's "p99", from operations that were timed singly. It sorts them. */
void mb_block_tail(struct mb_block *block, double *ns, size_t count);

/* A field of "method" in the point's records, such as the window. Takes the reference. */
void mb_block_method(struct mb_block *block, const char *name, json_t *value);

/* Which of mb_block_fail(), mb_block_corrupt() and mb_block_refuse() ended a block. */
enum mb_block_failure { MB_BLOCK_SOUND, MB_BLOCK_FAILED, MB_BLOCK_CORRUPT, MB_BLOCK_REFUSED };

/* Fail the block if status is an error. */
static inline void mb_block_must(struct mb_block *block, mb_status status)
{
    if (MB_UNLIKELY(status < 0))
        mb_block_fail(block, "%s: %s", mb_status_name(status), mb_last_error());
}

/* ---- Registering ---- */

struct mb_bench {
    const char *name;
    const char *summary; /* what the figure is, in one sentence; it is recorded with the method */
    int order;           /* place in lists and tables, lowest first */
    void (*plan)(struct mb_plan *plan);
    void (*run)(struct mb_block *block);
    /* May be NULL. Given one finished point on one target, append to findings an object for each
     * thing that its figures show, with a sentence as its "text". */
    void (*conclude)(const struct mb_measured *point, json_t *findings);
    /* May be NULL. The file of bench/mpi/site, less ".c", that an MPI target's mpicc builds. */
    const char *site;
    bool on_device; /* its buffers may be in device memory */
    bool only_mpi;  /* other targets have no figure */
    int most_ranks; /* a run on more is refused; 0 for no limit */
    struct mb_bench *next;
};

void mb_bench_register(struct mb_bench *bench);

/* Every benchmark in order, through next; and the one of this name, or NULL. */
const struct mb_bench *mb_bench_first(void);
const struct mb_bench *mb_bench_find(const char *name);

/* The words that --op and --engine take. Each list ends with NULL. */
#define MB_BENCH_OWN_ENGINE "own" /* host on the reference stack, and native on the rest */
extern const char *const mb_bench_ops[];
const char *const *mb_bench_engines(void);

/* MB_BENCH(latency, .summary = "...", .order = 10, .plan = plan, .run = run) */
#define MB_BENCH(id, ...)                                                                          \
    __attribute__((constructor)) static void register_bench_##id(void)                             \
    {                                                                                              \
        static struct mb_bench bench = {.name = #id, __VA_ARGS__};                                 \
        mb_bench_register(&bench);                                                                 \
    }

#endif
