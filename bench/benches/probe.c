/* The benchmark "probe". Rank 0 probes past the decoys, for a message behind them or for none. */
#include "bench/rank/decoys.h"

#define PAYLOAD UINT64_C(0x0123456789abcdef)

struct probe {
    struct mb_block *block;
    struct mb_key key;
    mb_status expected;
    struct mb_envelope envelope;
};

static void plan(struct mb_plan *plan)
{
    size_t wildcards = mb_plan_choices(plan)->quick ? 1 : 4;
    mb_decoys_plan(plan, "result", "hit", wildcards, MB_CAP_PROBE);
    mb_decoys_plan(plan, "result", "miss", wildcards, MB_CAP_PROBE);
}

/* Rank 1 waits in a receive, where it disturbs rank 0 no more than in an application. */
static void loop(void *context, uint64_t count)
{
    struct probe *probe = context;
    struct mb_block *block = probe->block;
    if (block->rank != 0) {
        mb_messages_await(block, 0);
        return;
    }
    for (uint64_t i = 0; i < count; i++) {
        mb_status status = mb_probe(block->ep, probe->key, &probe->envelope);
        if (MB_UNLIKELY(status != probe->expected)) {
            mb_block_must(block, status);
            mb_block_fail(block, "a probe %s",
                          status == MB_OK ? "hit a decoy" : "missed a message that had arrived");
        }
    }
    mb_messages_signal(block, 1);
}

/* The second message is received at once, which proves that the first one waits. */
static void queue_message(struct mb_block *block, const uint64_t *payload, mb_request **req)
{
    if (block->rank == 0) {
        mb_messages_await(block, 1);
    } else {
        *req = mb_messages_isend(block, mb_messages_key(0, MB_TAG_FREE), payload, sizeof *payload);
        mb_messages_signal(block, 0);
    }
}

static void take_message(const struct probe *probe)
{
    const struct mb_envelope *seen = &probe->envelope;
    uint64_t payload = 0;
    if (seen->source != 1 || seen->tag != MB_TAG_FREE || seen->length != sizeof payload)
        mb_block_fail(probe->block, "a probe gave a wrong source, tag or length");
    mb_messages_recv(probe->block, probe->key, &payload, sizeof payload);
    if (payload != PAYLOAD)
        mb_block_corrupt(probe->block, "the message that was probed holds wrong bytes");
}

static void run(struct mb_block *block)
{
    struct mb_decoys decoys;
    if (!mb_decoys_queue(block, false, &decoys))
        return;
    bool hit = mb_block_is(block, "result", "hit");
    struct probe probe = {.block = block,
                          .key = mb_decoys_key(&decoys, MB_TAG_FREE),
                          .expected = hit ? MB_OK : MB_NO_MATCH};
    uint64_t payload = PAYLOAD;
    mb_request *req = NULL;
    if (hit)
        queue_message(block, &payload, &req);
    mb_block_figure(block, mb_block_time(block, loop, &probe));
    if (hit && block->rank == 0)
        take_message(&probe);
    mb_messages_wait(block, &req, 1);
    mb_decoys_drain(&decoys);
}

MB_BENCH(probe, .summary = "time for one probe that hits behind decoys, or misses", .order = 70,
         .plan = plan, .run = run)
