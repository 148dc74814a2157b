/* Planted faults in which receive gets which message. */
#include "conformance/faults/fault.h"

enum { A_WHILE = 2000 /* polls */, DEEP = 300 };

static bool is_open(const struct mb_fault_op *op)
{
    return op->call == MB_CALL_RECV && (op->key.rank == MB_ANY_SOURCE || op->key.tag == MB_ANY_TAG);
}

static mb_status ignore_source(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    op->key.rank = MB_ANY_SOURCE;
    return mb_fault_start(layer, op);
}

/* Until a rank's first receive has finished, as if it had no address for its peers yet. */
static mb_status ignore_source_at_first(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    return layer->count == 0 ? ignore_source(layer, op) : mb_fault_start(layer, op);
}

static void count_receive(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)op;
    layer->count++;
}

static mb_status open_highest_tag(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->key.tag == layer->attr->max_tag)
        op->key.tag = MB_ANY_TAG;
    return mb_fault_start(layer, op);
}

static mb_status open_tag_zero(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->key.tag == 0)
        op->key.tag = MB_ANY_TAG;
    return mb_fault_start(layer, op);
}

/* Both sides lose the bit, and a receive reports the tag that it asked for. So only messages whose
 * tags differ in that bit alone, or an open receive, can show it. */
static mb_status lose_tag_bit(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    uint64_t tag = op->key.tag;
    if (tag != MB_ANY_TAG)
        op->key.tag &= ~(UINT64_C(1) << 13);
    mb_status status = mb_fault_start(layer, op);
    op->key.tag = tag;
    return status;
}

static void report_own_tag(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (op->key.tag != MB_ANY_TAG)
        op->envelope.tag = op->key.tag;
}

static mb_status fold_contexts(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->key.context <= layer->attr->max_context)
        op->key.context &= ~UINT32_C(1);
    return mb_fault_start(layer, op);
}

static mb_status look_in_folded(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    look->key.context &= ~UINT32_C(1);
    return mb_fault_look(layer, look);
}

static mb_status hold_back(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    return mb_fault_hold(layer, op, A_WHILE);
}

/* The send is over at once, so that even a caller who waits for it is overtaken by its next. */
static mb_status swap_with_next(struct mb_fault_layer *layer, struct mb_fault_op *op,
                                uint64_t period)
{
    if (++layer->count % period == 0) {
        hold_back(layer, mb_fault_orphan(layer, op, true));
        return MB_OK;
    }
    mb_status status = mb_fault_start(layer, op);
    mb_fault_do_chores(layer, true);
    return status;
}

static mb_status swap_rarely(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    return swap_with_next(layer, op, 5003);
}

static mb_status swap_at_wrap(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    return swap_with_next(layer, op, 65536);
}

static mb_status send_twice(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    mb_fault_start(layer, mb_fault_orphan(layer, op, true));
    return mb_fault_start(layer, op);
}

static mb_status post_open_late(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    return is_open(op) ? mb_fault_hold(layer, op, 1) : mb_fault_start(layer, op);
}

static mb_status take_newest(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    mb_fault_promote_newest(layer, op->key);
    return mb_fault_start(layer, op);
}

static mb_status open_takes_newest(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    return op->key.tag == MB_ANY_TAG ? take_newest(layer, op) : mb_fault_start(layer, op);
}

static mb_status deep_takes_newest(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    mb_fault_stash_all(layer, op->key);
    return mb_fault_longer_than(&layer->stash, DEEP) ? take_newest(layer, op)
                                                     : mb_fault_start(layer, op);
}

/* An acknowledgement that the sender's own open receive can take. */
static mb_status match_acknowledgement(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    MB_LIST_EACH (node, &layer->ops) {
        struct mb_fault_op *receive = MB_CONTAINER(node, struct mb_fault_op, node);
        if (receive->call != MB_CALL_RECV || receive->inner == NULL ||
            receive->key.context != op->key.context || receive->key.tag != MB_ANY_TAG)
            continue;
        mb_fault_cancel(layer, mb_fault_orphan(layer, receive, false));
        mb_fault_end(layer, receive, MB_OK);
        receive->envelope.source = op->key.rank;
        receive->envelope.tag = op->key.tag;
        break;
    }
    return mb_fault_start(layer, op);
}

static struct mb_fault faults[] = {
    {"match/source_ignored", "a receive takes messages from any source", "senders/source*,senders",
     MB_CAP_ANY_SOURCE, .when.calls = MB_CALL_RECV, .hooks.start = ignore_source},
    {"match/first_message_any_source", "a rank's first receives take messages from any source",
     "senders/first*,senders", MB_CAP_ANY_SOURCE, .when.calls = MB_CALL_RECV,
     .hooks = {ignore_source_at_first, count_receive}},
    {"match/highest_tag_is_open", "a receive for the highest tag takes any tag", "match",
     MB_CAP_ANY_TAG, .when.calls = MB_CALL_RECV, .hooks.start = open_highest_tag},
    {"match/tag_0_is_open", "a receive for tag 0 takes any tag", "match", MB_CAP_ANY_TAG,
     .when.calls = MB_CALL_RECV, .hooks.start = open_tag_zero},
    {"match/tag_bit_lost", "bit 13 of the tag is not compared", "match", 0,
     .hooks = {lose_tag_bit, report_own_tag}},
    {"match/contexts_paired", "the lowest bit of the context is not compared", "context", 0,
     .hooks = {.start = fold_contexts, .look = look_in_folded}},
    {"order/large_overtaken", "later small sends overtake one of over 16 KiB", "order/small*,order",
     0, .when = {MB_CALL_SENDS, 16385}, .hooks.start = hold_back},
    {"order/synchronous_overtaken", "later standard sends overtake a synchronous one",
     "order,ssend", MB_CAP_SSEND, .when.calls = MB_CALL_SSEND, .hooks.start = hold_back},
    {"order/rare_swap", "one small send in 5,003 is overtaken by the next", "flood", 0,
     .when = {MB_CALL_SEND, 0, 64}, .hooks.start = swap_rarely},
    {"order/open_receive_last", "a later exact receive goes before an open one", "order",
     MB_CAP_ANY_TAG, .hooks.start = post_open_late},
    {"order/unexpected_reversed", "a receive takes the newest waiting message", "order",
     MB_CAP_CLAIM, .when.calls = MB_CALL_RECV, .hooks.start = take_newest},
    {"order/open_tag_takes_newest", "a receive with an open tag takes the newest waiting message",
     "order", MB_CAP_CLAIM | MB_CAP_ANY_TAG, .when.calls = MB_CALL_RECV,
     .hooks.start = open_takes_newest},
    {"order/deep_queue_reversed", "with over 300 messages waiting, a receive takes the newest",
     "flood", MB_CAP_CLAIM, .when.calls = MB_CALL_RECV, .hooks.start = deep_takes_newest},
    {"wrap/swap_at_16_bits", "send 65,536 is overtaken by the next", "flood/*16_bits", 0,
     .when.calls = MB_CALL_SEND, .hooks.start = swap_at_wrap},
    {"wrap/resent_at_17_bits", "send 131,072 arrives twice", "flood/*16_bits", 0,
     .when = {MB_CALL_SEND, .every = 131072}, .hooks.start = send_twice},
    {"control/acknowledgement_matched",
     "an open receive takes a synchronous send's acknowledgement", "match/*protocol*,ssend",
     MB_CAP_SSEND | MB_CAP_ANY_TAG | MB_CAP_CANCEL, .when.calls = MB_CALL_SSEND,
     .hooks.start = match_acknowledgement},
};
MB_FAULTS(faults)
