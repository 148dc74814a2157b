/* The points of the benchmarks that only MPI libraries have. Their loops are in site/. */
#include "bench/mpi/run.h"
#include <string.h>

#define WORD 8 /* the bytes of an integer that is accumulated, and of a double */

static int ranks_of(const struct mb_plan *plan)
{
    return mb_plan_choices(plan)->ranks != 0 ? mb_plan_choices(plan)->ranks : 2;
}

static const char *unit_of(const char *metric)
{
    return strcmp(metric, "latency") == 0 ? "ns" : "B/s";
}

/* Add a point for each size that is a positive multiple of grain, with like's parameters and then
 * "bytes". Takes the reference to those. */
static void add_sizes(struct mb_plan *plan, struct mb_point like, struct mb_values sizes,
                      uint64_t grain)
{
    for (size_t i = 0; i < sizes.count; i++) {
        if (sizes.at[i] == 0 || sizes.at[i] % grain != 0)
            continue;
        struct mb_point point = like;
        point.params = json_copy(like.params);
        json_object_set_new(point.params, "bytes", json_integer((json_int_t)sizes.at[i]));
        mb_plan_add(plan, point);
    }
    json_decref(like.params);
}

/* ---- mpi_coll ---- */

static void plan_form(struct mb_plan *plan, const char *op, const char *form,
                      struct mb_values sizes)
{
    int ranks = ranks_of(plan);
    struct mb_point point = {json_pack("{s:s, s:s, s:i}", "op", op, "form", form, "ranks", ranks),
                             "ns", ranks};
    if (strcmp(op, "barrier") == 0) {
        json_object_set_new(point.params, "bytes", json_integer(0));
        mb_plan_add(plan, point);
        return;
    }
    bool reduces = strstr(op, "reduce") != NULL || strstr(op, "scan") != NULL;
    add_sizes(plan, point, sizes, reduces ? sizeof(float) : 1);
}

static void plan_coll(struct mb_plan *plan)
{
    const struct mb_bench_choices *choices = mb_plan_choices(plan);
    struct mb_values one = mb_plan_bytes(plan, MB_VALUES(4 << 10), MB_VALUES(4 << 10));
    struct mb_values several = mb_plan_bytes(plan, MB_VALUES(8, 4 << 10, 256 << 10), one);
    for (const char *const *op = choices->ops != NULL ? choices->ops : mb_bench_ops; *op != NULL;
         op++) {
        plan_form(plan, *op, "blocking", several);
        if (choices->quick)
            continue;
        plan_form(plan, *op, "nonblocking", one);
        plan_form(plan, *op, "persistent", one);
    }
}

/* ---- mpi_rma ---- */

struct access {
    const char *call;
    uint64_t grain;
    bool one_word;
};

static void plan_access(struct mb_plan *plan, struct access access, const char *sync,
                        const char *memory, const char *metric)
{
    struct mb_values sizes = MB_VALUES(strcmp(metric, "latency") == 0 ? WORD : 64 << 10);
    json_t *params = json_pack("{s:s, s:s, s:s, s:s}", "call", access.call, "sync", sync, "memory",
                               memory, "metric", metric);
    add_sizes(plan, (struct mb_point){params, unit_of(metric)},
              access.one_word ? sizes : mb_plan_bytes(plan, sizes, sizes), access.grain);
}

static void plan_epoch(struct mb_plan *plan, const char *sync, const char *memory)
{
    static const struct access accesses[] = {
        {"put", 1},
        {"get", 1},
        {"accumulate", WORD},
        {"get_accumulate", WORD},
        {"fetch_and_op", WORD, .one_word = true},
        {"compare_and_swap", WORD, .one_word = true},
    };
    for (size_t i = 0; i < MB_COUNT(accesses); i++) {
        plan_access(plan, accesses[i], sync, memory, "latency");
        /* A stream's bytes have not arrived when they are complete only locally. */
        if (!accesses[i].one_word && strcmp(sync, "flush_local") != 0)
            plan_access(plan, accesses[i], sync, memory, "bandwidth");
    }
    if (strcmp(sync, "fence") == 0 || strcmp(sync, "pscw") == 0)
        plan_access(plan, accesses[0], sync, memory, "bibandwidth");
}

static void plan_rma(struct mb_plan *plan)
{
    static const char *const others[] = {"flush_local", "lock", "lock_all", "fence", "pscw"};
    plan_epoch(plan, "flush", "allocate");
    if (mb_plan_choices(plan)->quick)
        return;
    for (size_t i = 0; i < MB_COUNT(others); i++)
        plan_epoch(plan, others[i], "allocate");
    plan_epoch(plan, "flush", "create");
    plan_epoch(plan, "flush", "dynamic");
}

/* ---- mpi_persistent and mpi_partitioned ---- */

static void plan_requests(struct mb_plan *plan, const char *metric)
{
    static const char *const forms[] = {"persistent", "nonblocking"};
    for (size_t i = 0; i < MB_COUNT(forms); i++) {
        json_t *params = json_pack("{s:s, s:s}", "form", forms[i], "metric", metric);
        add_sizes(plan, (struct mb_point){params, unit_of(metric)},
                  mb_plan_bytes(plan, MB_VALUES(8, 4 << 10, 256 << 10), MB_VALUES(8)), 1);
    }
}

static void plan_persistent(struct mb_plan *plan)
{
    plan_requests(plan, "latency");
    plan_requests(plan, "bandwidth");
}

static void plan_partitioned(struct mb_plan *plan)
{
    for (int partitions = 1; partitions <= 64; partitions *= 8)
        add_sizes(plan, (struct mb_point){json_pack("{s:i}", "partitions", partitions), "ns"},
                  mb_plan_bytes(plan, MB_VALUES(4 << 10, 256 << 10), MB_VALUES(256 << 10)),
                  (uint64_t)partitions);
}

/* ---- mpi_datatype and mpi_halo ---- */

static void plan_datatype(struct mb_plan *plan)
{
    static const struct {
        const char *name;
        uint64_t grain;
    } layouts[] = {{"column", WORD}, {"rows", 64 * WORD}, {"indexed", WORD}, {"struct", 4 * WORD}};
    static const char *const packings[] = {"datatype", "mpi_pack", "hand"};
    struct mb_values sizes =
        mb_plan_bytes(plan, MB_VALUES(4 << 10, 256 << 10), MB_VALUES(256 << 10));
    for (size_t i = 0; i < MB_COUNT(layouts); i++) {
        for (size_t k = 0; k < MB_COUNT(packings); k++) {
            json_t *params =
                json_pack("{s:s, s:s}", "layout", layouts[i].name, "packing", packings[k]);
            add_sizes(plan, (struct mb_point){params, "ns"}, sizes, layouts[i].grain);
        }
    }
}

static void plan_halo(struct mb_plan *plan)
{
    static const char *const exchanges[] = {"hand", "datatype", "neighbor"};
    struct mb_values edges = mb_plan_choices(plan)->quick ? MB_VALUES(64) : MB_VALUES(16, 64, 128);
    for (size_t i = 0; i < MB_COUNT(exchanges); i++) {
        for (size_t k = 0; k < edges.count; k++) {
            json_t *params = json_pack("{s:s, s:I, s:i}", "exchange", exchanges[i], "edge",
                                       (json_int_t)edges.at[k], "ranks", ranks_of(plan));
            mb_plan_add(plan, (struct mb_point){params, "ns", ranks_of(plan)});
        }
    }
}

#define MPI_BENCH(id, ...)                                                                         \
    static void run_##id(struct mb_block *block)                                                   \
    {                                                                                              \
        mb_bench_run_on_mpi(block, #id);                                                           \
    }                                                                                              \
    MB_BENCH(id, .run = run_##id, .only_mpi = true, __VA_ARGS__)

MPI_BENCH(mpi_coll, .site = "coll", .on_device = true, .order = 300, .plan = plan_coll,
          .summary = "an MPI collective after a barrier, on the rank whose mean time is longest")
MPI_BENCH(mpi_rma, .site = "rma", .order = 310, .plan = plan_rma,
          .summary = "one access to an MPI window with its synchronisation, or bytes a second")
MPI_BENCH(mpi_persistent, .site = "requests", .on_device = true, .order = 320,
          .plan = plan_persistent,
          .summary = "half the round trip, or bytes a second, with persistent or new requests")
MPI_BENCH(mpi_partitioned, .site = "requests", .on_device = true, .order = 330,
          .plan = plan_partitioned,
          .summary = "half the round trip of a message whose partitions are marked ready in turn")
MPI_BENCH(mpi_datatype, .site = "datatype", .order = 340, .plan = plan_datatype,
          .summary = "half the round trip of scattered data, with its packing and unpacking")
MPI_BENCH(mpi_halo, .site = "halo", .order = 350, .plan = plan_halo,
          .summary = "one exchange of the six faces of each rank's cube in a periodic 3-D grid")
