#include "bench/rank/decoys.h"
#include "impl/util/clock.h"

#define FIRST_TAG (MB_TAG_FREE + MB_MEASURED_TAGS)

/* Decoys are sent in windows, so that a sender's own queue stays short. */
#define WINDOW 256

/* A queue is full if it takes no receive in this many tries, a millisecond apart. */
#define TRIES_UNTIL_FULL 500

void mb_decoys_plan(struct mb_plan *plan, const char *name, const char *word, size_t wildcards,
                    uint64_t needs)
{
    static const struct {
        const char *name;
        uint64_t needs;
    } forms[] = {
        {"none", 0},
        {"source", MB_CAP_ANY_SOURCE},
        {"tag", MB_CAP_ANY_TAG},
        {"both", MB_CAP_ANY_SOURCE | MB_CAP_ANY_TAG},
    };
    struct mb_values depths =
        mb_plan_depths(plan, MB_VALUES(0, 64, 1024, 16384), MB_VALUES(0, 1024, 16384));
    for (size_t form = 0; form < mb_min(wildcards, MB_COUNT(forms)); form++) {
        for (size_t i = 0; i < depths.count; i++) {
            json_t *params = json_pack("{s:I, s:s, s:s}", "depth", (json_int_t)depths.at[i], name,
                                       word, "wildcard", forms[form].name);
            mb_plan_add(plan, (struct mb_point){params, "ns", .needs = needs | forms[form].needs});
        }
    }
}

/* A posted decoy can only be matched by its own tag. A waiting one must escape an open tag. */
static const char *choose_place(struct mb_decoys *decoys, const struct mb_attr *attr)
{
    if (decoys->posted || !decoys->any_tag)
        return "the same context and source";
    if (!decoys->any_source && (attr->capabilities & MB_CAP_SELF) != 0) {
        decoys->source = 0;
        return "the same context, sent by the receiver to itself";
    }
    decoys->context = 1;
    return "another context";
}

static void send_decoys(struct mb_decoys *decoys)
{
    struct mb_block *block = decoys->block;
    mb_request *reqs[WINDOW];
    for (size_t first = 0; first < decoys->count; first += WINDOW) {
        size_t count = mb_min(WINDOW, decoys->count - first);
        /* A library may complete a send to its own rank only once that is received. */
        mb_request **kept = block->rank == 0 ? decoys->reqs + first : reqs;
        for (size_t i = 0; i < count; i++) {
            uint64_t *payload = &decoys->sent[first + i];
            *payload = FIRST_TAG + first + i;
            kept[i] = mb_messages_isend(block, mb_key_of(decoys->context, 0, *payload), payload,
                                        sizeof *payload);
        }
        if (kept == reqs)
            mb_messages_wait(block, reqs, count);
        else
            mb_progress(block->ep);
        mb_block_step(block);
    }
}

static struct mb_key key_of_decoy(const struct mb_decoys *decoys, size_t index)
{
    int source = decoys->posted && decoys->any_source ? MB_ANY_SOURCE : decoys->source;
    return mb_key_of(decoys->context, source, FIRST_TAG + index);
}

mb_request *mb_decoys_post_again(struct mb_block *block, struct mb_key from, uint64_t *payload,
                                 mb_status status)
{
    mb_request *req = NULL;
    for (int try = 0; status == MB_ERR_AGAIN && try < TRIES_UNTIL_FULL; try++) {
        if (try > 0)
            mb_clock_sleep(MB_MS);
        mb_progress(block->ep);
        mb_rank_step(block->harness);
        status = mb_recv(block->ep, from, payload, sizeof *payload, &req);
    }
    if (status == MB_ERR_AGAIN || status == MB_ERR_NOMEM)
        mb_block_refuse(block, "the target holds no more posted receives: %s",
                        status == MB_ERR_NOMEM ? mb_last_error() : "it only answers 'try again'");
    mb_block_must(block, status);
    return req;
}

static void post_decoys(struct mb_decoys *decoys)
{
    for (size_t i = 0; i < decoys->count; i++) {
        decoys->reqs[i] =
            mb_decoys_post(decoys->block, key_of_decoy(decoys, i), &decoys->received[i]);
        mb_block_step(decoys->block);
    }
}

/* Once a message that was sent after the decoys has been received, they have all arrived. */
static void queue_messages(struct mb_decoys *decoys)
{
    struct mb_block *block = decoys->block;
    struct mb_key fence = mb_key_of(decoys->context, decoys->source, MB_TAG_DATA);
    mb_request *reqs[2] = {NULL, NULL};
    if (block->rank == 0)
        reqs[0] = mb_messages_irecv(block, fence, NULL, 0);
    if (block->rank == decoys->source) {
        send_decoys(decoys);
        fence.rank = 0;
        reqs[1] = mb_messages_isend(block, fence, NULL, 0);
    }
    mb_messages_wait(block, reqs, 2);
}

bool mb_decoys_queue(struct mb_block *block, bool posted, struct mb_decoys *decoys)
{
    const struct mb_attr *attr = mb_ep_attr(block->ep);
    bool both = mb_block_is(block, "wildcard", "both");
    *decoys = (struct mb_decoys){
        .block = block,
        .count = mb_block_number(block, "depth"),
        .posted = posted,
        .any_source = both || mb_block_is(block, "wildcard", "source"),
        .any_tag = both || mb_block_is(block, "wildcard", "tag"),
        .source = 1,
    };
    mb_block_method(block, "decoys", json_string(choose_place(decoys, attr)));
    if (FIRST_TAG + decoys->count > attr->max_tag || decoys->context > attr->max_context) {
        mb_block_skip(block, "the target has too few tags or contexts for these decoys");
        return false;
    }
    decoys->sent = mb_block_memory(block, decoys->count * sizeof(uint64_t));
    decoys->received = mb_block_memory(block, decoys->count * sizeof(uint64_t));
    decoys->reqs = mb_block_memory(block, decoys->count * sizeof(mb_request *));
    mb_rank_label(block->harness, "queueing %zu %s, which may be more than the target holds",
                  decoys->count, posted ? "posted receives" : "unexpected messages");
    if (!posted)
        queue_messages(decoys);
    else if (block->rank == 0)
        post_decoys(decoys);
    mb_rank_barrier(block->harness);
    mb_rank_label(block->harness, "matching behind %zu decoys", decoys->count);
    return true;
}

void mb_decoys_drain(struct mb_decoys *decoys)
{
    struct mb_block *block = decoys->block;
    mb_rank_label(block->harness, "draining %zu decoys", decoys->count);
    if (block->rank != 0) {
        if (decoys->posted)
            send_decoys(decoys);
        return;
    }
    for (size_t i = 0; i < decoys->count; i++) {
        if (!decoys->posted)
            mb_messages_recv(block, key_of_decoy(decoys, i), &decoys->received[i],
                             sizeof(uint64_t));
        if (decoys->reqs[i] != NULL)
            mb_block_must(block, mb_wait(block->ep, decoys->reqs[i], NULL));
        if (decoys->received[i] != FIRST_TAG + i)
            mb_block_corrupt(block, "decoy %zu of %zu holds another's payload", i, decoys->count);
        mb_rank_step(block->harness);
    }
}
