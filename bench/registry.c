/* The list of benchmarks. */
#include "bench/bench.h"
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
