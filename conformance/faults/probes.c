/* Planted faults in probes, claims and discards. */
#include "conformance/faults/fault.h"

static struct mb_key key_of(const struct mb_fault_message *message)
{
    return mb_key_of(message->context, message->envelope.source, message->envelope.tag);
}

static mb_status discard_keeps(struct mb_fault_layer *layer, struct mb_fault_message *message)
{
    mb_list_remove(&message->node);
    mb_list_append(&layer->stash, &message->node);
    return MB_OK;
}

static mb_status discard_next_too(struct mb_fault_layer *layer, struct mb_fault_message *message)
{
    struct mb_fault_look next = {.call = MB_CALL_CLAIM, .key = key_of(message)};
    if (mb_fault_look(layer, &next) == MB_OK)
        mb_fault_discard(layer, next.message);
    return mb_fault_discard(layer, message);
}

static mb_status probe_consumes(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    struct mb_fault_look claim = {.call = MB_CALL_CLAIM, .key = look->key};
    if (look->call == MB_CALL_CLAIM)
        return mb_fault_look(layer, look);
    mb_status status = mb_fault_look(layer, &claim);
    look->envelope = claim.envelope;
    return status == MB_OK ? mb_fault_discard(layer, claim.message) : status;
}

static mb_status miss_after_hit(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    mb_status status = mb_fault_look(layer, look);
    if (look->call == MB_CALL_PROBE && status == MB_OK && layer->count++ % 2 == 1)
        return MB_NO_MATCH;
    return status;
}

static mb_status see_newest(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    struct mb_fault_message *newest =
        look->call == MB_CALL_PROBE ? mb_fault_stash_all(layer, look->key) : NULL;
    if (newest == NULL)
        return mb_fault_look(layer, look);
    look->envelope = newest->envelope;
    return MB_OK;
}

static mb_status claim_newest(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    if (look->call == MB_CALL_CLAIM)
        mb_fault_promote_newest(layer, look->key);
    return mb_fault_look(layer, look);
}

static mb_status see_claimed(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    MB_LIST_EACH (node, &layer->claimed) {
        struct mb_fault_message *message = MB_CONTAINER(node, struct mb_fault_message, node);
        if (look->call == MB_CALL_PROBE && mb_fault_fits(look->key, message)) {
            look->envelope = message->envelope;
            return MB_OK;
        }
    }
    return mb_fault_look(layer, look);
}

static mb_status take_oldest_claim(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    struct mb_fault_message *oldest =
        MB_CONTAINER(layer->claimed.next, struct mb_fault_message, node);
    mb_message *meant = op->claimed;
    op->claimed = oldest->inner;
    oldest->inner = meant;
    return mb_fault_start(layer, op);
}

static mb_status ignore_tag(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    if (look->call == MB_CALL_PROBE)
        look->key.tag = MB_ANY_TAG;
    return mb_fault_look(layer, look);
}

static mb_status ignore_source(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    if (look->call == MB_CALL_CLAIM)
        look->key.rank = MB_ANY_SOURCE;
    return mb_fault_look(layer, look);
}

static mb_status try_first_context(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    mb_status status = mb_fault_look(layer, look);
    look->key.context = 0;
    return status == MB_NO_MATCH ? mb_fault_look(layer, look) : status;
}

static mb_status repeat_last_hit(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    mb_status status = mb_fault_look(layer, look);
    if (look->call != MB_CALL_PROBE)
        return status;
    bool stale = status == MB_NO_MATCH && layer->count != 0;
    if (stale)
        look->envelope = layer->last.envelope;
    layer->last = *look;
    layer->count = status == MB_OK;
    return stale ? MB_OK : status;
}

/* A probe gets as far as the target only if some other call has polled since the last one. */
static mb_status make_no_progress(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    if (layer->count == layer->polls + 1)
        return MB_NO_MATCH;
    mb_status status = mb_fault_look(layer, look);
    layer->count = status == MB_NO_MATCH ? layer->polls + 1 : 0;
    return status;
}

#define BOTH (MB_CAP_PROBE | MB_CAP_CLAIM)

static struct mb_fault faults[] = {
    {"probe/discard_keeps", "a discarded message goes back in the queue", "discard", MB_CAP_DISCARD,
     .hooks.discard = discard_keeps},
    {"probe/discard_drops_two", "a discard also drops the next message with the same key",
     "discard", MB_CAP_DISCARD, .hooks.discard = discard_next_too},
    {"probe/consumes", "a probe that hits drops the message", "probe/leaves*,probe",
     BOTH | MB_CAP_DISCARD, .hooks.look = probe_consumes},
    {"probe/misses_after_hit", "every second probe that should hit misses", "probe", MB_CAP_PROBE,
     .hooks.look = miss_after_hit},
    {"probe/sees_newest", "a probe reports the newest message that fits", "probe", BOTH,
     .hooks.look = see_newest},
    {"probe/claims_newest", "a claim takes the newest message that fits", "claim", MB_CAP_CLAIM,
     .hooks.look = claim_newest},
    {"probe/sees_claimed", "a probe still sees a message that has been claimed", "claim", BOTH,
     .hooks.look = see_claimed},
    {"probe/claims_mixed_up", "claimed messages are received in the order of their claims", "claim",
     MB_CAP_CLAIM, .when.calls = MB_CALL_TAKE, .hooks.start = take_oldest_claim},
    {"probe/stale_hit", "the first probe that should miss repeats the last hit", "probe",
     MB_CAP_PROBE, .hooks.look = repeat_last_hit},
    {"match/probe_ignores_tag", "a probe sees messages with any tag", "probe",
     MB_CAP_PROBE | MB_CAP_ANY_TAG, .hooks.look = ignore_tag},
    {"match/claim_ignores_source", "a claim takes messages from any source",
     "senders/probe*,explorer", MB_CAP_CLAIM | MB_CAP_ANY_SOURCE, .hooks.look = ignore_source},
    {"match/probe_tries_context_0", "a probe or claim that misses looks in context 0 too",
     "context,probe", MB_CAP_PROBE, .hooks.look = try_first_context},
    {"progress/not_in_probe", "probes and claims make no progress", "probe", MB_CAP_PROBE,
     .hooks.look = make_no_progress},
};
MB_FAULTS(faults)
