/* The benchmark "startup". The time was taken as the job's ranks opened the target. */
#include "bench/bench.h"
#include <matchbench/transport.h>

static void plan(struct mb_plan *plan)
{
    int ranks = mb_plan_choices(plan)->ranks != 0 ? mb_plan_choices(plan)->ranks : 2;
    mb_plan_add(plan,
                (struct mb_point){json_pack("{s:i}", "ranks", ranks), "ns", ranks, .fresh = true});
}

static void run(struct mb_block *block)
{
    /* The MPI adapter goes on to make communicators, which are not the library's start. */
    void *adapter;
    const uint64_t *init = mb_ep_extension(block->ep, "mpi.init_ns", &adapter);
    uint64_t slowest = init != NULL ? *init : mb_rank_open_ns(block->harness);
    uint64_t *all = mb_block_memory(block, (size_t)block->ranks * sizeof *all);
    mb_rank_allgather(block->harness, &slowest, sizeof slowest, all);
    for (int rank = 0; rank < block->ranks; rank++)
        slowest = all[rank] > slowest ? all[rank] : slowest;
    mb_block_figure(block, (double)slowest);
    mb_block_method(block, "timed", json_string(init != NULL ? "MPI_Init" : "mb_open"));
}

MB_BENCH(startup,
         .summary = "MPI_Init, or opening the target, on the slowest rank, once all are running",
         .order = 220, .plan = plan, .run = run)
