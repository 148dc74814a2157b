/* The benchmark "unexpected". Rank 1 floods rank 0, which makes progress and posts nothing. */
#include "bench/rank/messages.h"
#include "impl/util/clock.h"
#include "support/buffers.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MESSAGES 65536
#define MOST_BYTES ((size_t)256 << 20)
#define WINDOW 64

/* With fewer messages than this, whole pages blur the memory that each one takes. */
#define ENOUGH_FOR_MEMORY 1024

/* A flood that stands still for this many spells has met back-pressure. */
#define SPELL (10 * MB_MS)
#define IDLE_SPELLS 25

struct flood {
    struct mb_block *block;
    char *buffer;
    size_t bytes;
    size_t limit;
    mb_request *reqs[WINDOW]; /* message n is at n % WINDOW */
};

struct series {
    size_t started;
    size_t completed;
    double growth; /* of resident memory */
};

static void plan(struct mb_plan *plan)
{
    static const char *const metrics[] = {"memory", "sender_memory", "backpressure", "recovery",
                                          NULL};
    struct mb_values sizes = mb_plan_bytes(plan, MB_VALUES(8), MB_VALUES(8));
    struct mb_values depths = mb_plan_choices(plan)->depths;
    uint64_t messages = MESSAGES;
    for (size_t i = 0; i < depths.count; i++)
        messages = mb_max(messages, depths.at[i]);
    /* Only the first size: each needs a job to itself. */
    size_t limit = mb_max(1, mb_min(messages, MOST_BYTES / mb_max(sizes.at[0], 1)));
    json_t *params =
        json_pack("{s:I, s:I}", "bytes", (json_int_t)sizes.at[0], "messages", (json_int_t)limit);
    mb_plan_add(plan, (struct mb_point){params, "B", .fresh = true, .metrics = metrics});
}

/* Counted from the page tables: the kernel's running totals are only approximate. */
static double resident_bytes(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "re");
    if (file == NULL)
        file = fopen("/proc/self/smaps", "re");
    if (file == NULL)
        return NAN;
    double total = 0;
    char line[512];
    while (fgets(line, sizeof line, file) != NULL) {
        if (strncmp(line, "Rss:", 4) == 0)
            total += 1024 * strtod(line + 4, NULL);
    }
    fclose(file);
    return total;
}

/* Start or finish one message. False if neither can be done now. */
static bool advance(struct flood *flood, struct series *series)
{
    struct mb_block *block = flood->block;
    if (series->started < mb_min(flood->limit, series->completed + WINDOW)) {
        mb_status status = mb_send(block->ep, mb_messages_key(0, MB_TAG_DATA), flood->buffer,
                                   flood->bytes, &flood->reqs[series->started % WINDOW]);
        if (status != MB_ERR_AGAIN) {
            mb_block_must(block, status);
            series->started++;
            return true;
        }
    }
    if (series->completed == series->started ||
        !mb_messages_finished(block, &flood->reqs[series->completed % WINDOW]))
        return false;
    series->completed++;
    return true;
}

/* For one spell, rank 1 sends what it can and rank 0 makes progress. */
static void run_spell(struct flood *flood, struct series *series)
{
    struct mb_block *block = flood->block;
    unsigned polls = 0;
    for (uint64_t end = mb_clock_ns() + SPELL; mb_clock_ns() < end;) {
        if ((block->rank == 1 && advance(flood, series)) || mb_progress(block->ep) != 0)
            polls = 0;
        else
            mb_relax(block->ep, &polls);
    }
    mb_block_step(block);
}

/* The ranks compare notes off the target, since a word sent over it could be held back too. */
static struct series run_flood(struct flood *flood)
{
    struct series mine = {0};
    struct series both[2] = {{0}};
    for (int idle = 0; both[1].completed < flood->limit && idle < IDLE_SPELLS; idle++) {
        size_t before = both[1].started + both[1].completed;
        run_spell(flood, &mine);
        mb_rank_allgather(flood->block->harness, &mine, sizeof mine, both);
        if (both[1].started + both[1].completed > before)
            idle = 0;
    }
    return mine;
}

/* Take in what is still on its way. A probe then makes a target build any index that it keeps. */
static void settle(struct flood *flood)
{
    struct mb_block *block = flood->block;
    if (block->rank != 0)
        return;
    run_spell(flood, &(struct series){0});
    struct mb_envelope envelope;
    if ((mb_ep_attr(block->ep)->capabilities & MB_CAP_PROBE) != 0)
        mb_block_must(block, mb_probe(block->ep, mb_messages_key(1, MB_TAG_FREE), &envelope));
}

/* Returns rank 0's time until it has every message, and a round trip works again. */
static double recover(struct flood *flood, size_t count)
{
    struct mb_block *block = flood->block;
    mb_rank_label(block->harness, "recovering from a flood of %zu messages", count);
    if (block->rank != 0) {
        mb_messages_wait(block, flood->reqs, WINDOW);
        mb_messages_await(block, 0);
        mb_messages_signal(block, 0);
        return NAN;
    }
    mb_buffer_set(flood->buffer, 0, flood->bytes);
    uint64_t start = mb_clock_ns();
    for (size_t i = 0; i < count; i++) {
        mb_messages_recv(block, mb_messages_key(1, MB_TAG_DATA), flood->buffer, flood->bytes);
        mb_rank_step(block->harness);
    }
    mb_messages_signal(block, 1);
    mb_messages_await(block, 1);
    double ns = (double)(mb_clock_ns() - start);
    if (count > 0)
        mb_block_check(block, flood->buffer, 0, flood->bytes, 0);
    return ns;
}

static void report_memory(struct mb_block *block, const char *metric, double growth, size_t count)
{
    bool enough = count >= ENOUGH_FOR_MEMORY;
    mb_block_extra(block, metric, "B", enough ? fmax(growth, 0) / (double)count : NAN);
    if (!enough)
        mb_block_detail(block, "only %zu messages were queued", count);
}

static void report(const struct flood *flood, const struct series both[2], double recovery)
{
    struct mb_block *block = flood->block;
    const struct series *sender = &both[1];
    report_memory(block, "memory", both[0].growth, sender->started);
    report_memory(block, "sender_memory", sender->growth, sender->started);
    mb_block_better(block, "none");
    bool stalled = sender->completed < flood->limit;
    mb_block_extra(block, "backpressure", "msg", stalled ? (double)sender->completed : NAN);
    mb_block_better(block, "none");
    if (!stalled)
        mb_block_detail(block, "no back-pressure within %zu messages", flood->limit);
    mb_block_extra(block, "recovery", "ns", recovery / (double)sender->started);
    mb_block_method(block, "window", json_integer(WINDOW));
}

static void run(struct mb_block *block)
{
    size_t bytes = mb_block_number(block, "bytes");
    if (!mb_messages_fits(block, bytes))
        return;
    struct flood flood = {.block = block,
                          .buffer = mb_block_buffer(block, bytes),
                          .bytes = bytes,
                          .limit = mb_block_number(block, "messages")};
    mb_block_fill(block, flood.buffer, 0, bytes, 0);
    mb_messages_start_together(block);
    mb_messages_end_together(block);
    double before = resident_bytes();
    mb_rank_barrier(block->harness);
    struct series mine = run_flood(&flood);
    settle(&flood);
    mine.growth = resident_bytes() - before;
    struct series both[2];
    mb_rank_allgather(block->harness, &mine, sizeof mine, both);
    report(&flood, both, recover(&flood, both[1].started));
}

MB_BENCH(unexpected,
         .summary = "memory for each queued message, messages until back-pressure, and the time "
                    "for each to drain",
         .order = 80, .plan = plan, .run = run)
