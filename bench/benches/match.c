/* The benchmark "match". Rank 0 asks rank 1 for a batch of messages, and each is matched behind
 * all the decoys. The whole cycle is timed, so that work which a library does on arrival counts as
 * much as work that it does in the receive. */
#include "bench/rank/decoys.h"

#define BATCH 32

struct match {
    struct mb_decoys decoys;
    uint64_t payloads[BATCH];
    uint64_t batches;
    mb_request *reqs[BATCH];
};

static void plan(struct mb_plan *plan)
{
    mb_decoys_plan(plan, "queue", "posted", 4, 0);
    mb_decoys_plan(plan, "queue", "unexpected", 4, 0);
}

static void send_batch(struct match *match)
{
    struct mb_block *block = match->decoys.block;
    mb_messages_await(block, 0);
    for (size_t i = 0; i < BATCH; i++) {
        match->payloads[i] = match->batches * BATCH + i;
        match->reqs[i] = mb_messages_isend(block, mb_messages_key(0, MB_TAG_FREE + i),
                                           &match->payloads[i], sizeof(uint64_t));
    }
    mb_messages_wait(block, match->reqs, BATCH);
}

static inline void post_receives(struct match *match, size_t count)
{
    for (size_t i = 0; i < count; i++)
        match->reqs[i] =
            mb_decoys_post(match->decoys.block, mb_decoys_key(&match->decoys, MB_TAG_FREE + i),
                           &match->payloads[i]);
}

/* Each message meets the decoys, and then its receive. */
static void receive_posted(struct match *match)
{
    post_receives(match, BATCH);
    mb_messages_signal(match->decoys.block, 1);
    mb_messages_wait(match->decoys.block, match->reqs, BATCH);
}

/* The last message is received first, by its exact key, which proves that the others wait. Each
 * receive then meets the decoys, and then its message. */
static void receive_unexpected(struct match *match)
{
    struct mb_block *block = match->decoys.block;
    mb_messages_signal(block, 1);
    mb_messages_recv(block, mb_messages_key(1, MB_TAG_FREE + BATCH - 1),
                     &match->payloads[BATCH - 1], sizeof(uint64_t));
    post_receives(match, BATCH - 1);
    mb_messages_wait(block, match->reqs, BATCH - 1);
}

static void loop(void *context, uint64_t count)
{
    struct match *match = context;
    for (uint64_t i = 0; i < count; i++) {
        match->batches++;
        if (match->decoys.block->rank != 0)
            send_batch(match);
        else if (match->decoys.posted)
            receive_posted(match);
        else
            receive_unexpected(match);
    }
}

static void run(struct mb_block *block)
{
    struct match match = {0};
    if (!mb_decoys_queue(block, mb_block_is(block, "queue", "posted"), &match.decoys))
        return;
    double ns = mb_block_time(block, loop, &match);
    for (size_t i = 0; i < BATCH; i++) {
        if (match.payloads[i] != match.batches * BATCH + i)
            mb_block_corrupt(block, "receive %zu of a batch got another message's payload", i);
    }
    mb_decoys_drain(&match.decoys);
    mb_block_figure(block, ns / BATCH);
    mb_block_method(block, "window", json_integer(BATCH));
}

MB_BENCH(match, .summary = "time for each 8 B message of a batch that is matched behind decoys",
         .order = 60, .plan = plan, .run = run)
