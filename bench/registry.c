/* The list of benchmarks, and of the collectives and engines that they take. */
#include "bench/bench.h"
#include <matchbench/coll.h>
#include <string.h>

static struct mb_bench *benches;

void mb_bench_register(struct mb_bench *bench)
{
    struct mb_bench **place = &benches;
    while (*place != NULL && (*place)->order <= bench->order)
        place = &(*place)->next;
    bench->next = *place;
    *place = bench;
}

const struct mb_bench *mb_bench_first(void)
{
    return benches;
}

const struct mb_bench *mb_bench_find(const char *name)
{
    const struct mb_bench *bench = benches;
    while (bench != NULL && strcmp(bench->name, name) != 0)
        bench = bench->next;
    return bench;
}

/* clang-format off */
const char *const mb_bench_ops[] = {
    "barrier", "bcast", "reduce", "allreduce", "gather", "gatherv", "scatter", "scatterv",
    "allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw", "reduce_scatter",
    "reduce_scatter_block", "scan", "exscan", "neighbor_allgather", "neighbor_allgatherv",
    "neighbor_alltoall", "neighbor_alltoallv", "neighbor_alltoallw", NULL,
};
/* clang-format on */

const char *const *mb_bench_engines(void)
{
    static const char *engines[MB_ENGINE_NATIVE + 3] = {MB_BENCH_OWN_ENGINE};
    for (enum mb_engine engine = 0; engine <= MB_ENGINE_NATIVE; engine++)
        engines[1 + engine] = mb_engine_name(engine);
    return engines;
}
