/* Planted faults in how an operation ends: cancelled, truncated, or too early. */
#include "conformance/faults/fault.h"
#include <stdlib.h>

static mb_status cancel_and_stay(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->done || op->inner == NULL || op->key.rank != MB_ANY_SOURCE)
        return mb_fault_cancel(layer, op);
    mb_fault_cancel(layer, op);
    mb_fault_orphan(layer, op, false);
    mb_fault_start(layer, mb_fault_orphan(layer, op, true));
    mb_fault_end(layer, op, MB_ERR_CANCELLED);
    return MB_OK;
}

static mb_status mark_cancel(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    layer->address = op;
    return mb_fault_cancel(layer, op);
}

static void cancelled_anyway(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (layer->address != op)
        return;
    layer->address = NULL;
    op->envelope.error = MB_ERR_CANCELLED;
}

static void cancel_scribbles(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (op->envelope.error == MB_ERR_CANCELLED && op->len != 0)
        *mb_fault_byte(op, op->len - 1) = 0;
}

static void cancel_unreported(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (op->envelope.error == MB_ERR_CANCELLED)
        op->envelope = (struct mb_envelope){.tag = op->key.tag, .source = op->key.rank};
}

static mb_status cancel_same_key(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    MB_LIST_EACH (node, &layer->ops) {
        struct mb_fault_op *other = MB_CONTAINER(node, struct mb_fault_op, node);
        if (other->call == MB_CALL_RECV && other->key.tag == op->key.tag &&
            other->key.rank == op->key.rank && other->key.context == op->key.context)
            mb_fault_cancel(layer, other);
    }
    return MB_OK;
}

static bool truncated(const struct mb_fault_op *op)
{
    return op->envelope.error == MB_ERR_TRUNCATED;
}

static void truncate_silently(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (truncated(op))
        op->envelope.error = MB_OK;
}

static void overrun(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (truncated(op) && op->len != 0)
        mb_fault_byte(op, op->len - 1)[1] = 0;
}

static void truncated_length_whole(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (truncated(op))
        op->envelope.length = op->envelope.full_length;
}

static void truncated_data_lost(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (truncated(op) && op->envelope.full_length > 65536 && op->len != 0)
        *mb_fault_byte(op, 0) ^= 0xff;
}

static void truncation_lingers(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    bool after_one = layer->count != 0;
    layer->count = truncated(op);
    if (after_one && op->envelope.error == MB_OK)
        op->envelope.error = mb_fail(MB_ERR_TRANSPORT, "planted: the last error is still set");
}

static void exact_fit_truncated(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (op->envelope.error == MB_OK && op->envelope.length == op->len)
        op->envelope.error = MB_ERR_TRUNCATED;
}

/* With own_bytes the data is safe, and only the moment of completion is wrong. */
static mb_status finish_at_once(struct mb_fault_layer *layer, struct mb_fault_op *op,
                                bool own_bytes)
{
    if (op->iov != &op->whole && !own_bytes)
        return mb_fault_start(layer, op);
    mb_status status = mb_fault_start(layer, mb_fault_orphan(layer, op, own_bytes));
    return status == MB_PENDING ? MB_OK : status;
}

static mb_status send_still_reading(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    return finish_at_once(layer, op, false);
}

static mb_status ssend_unmatched(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    return finish_at_once(layer, op, true);
}

static mb_status empty_ssend_unmatched(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    return op->len == 0 ? ssend_unmatched(layer, op) : mb_fault_start(layer, op);
}

static void crash_at_close(struct mb_fault_layer *layer)
{
    (void)layer;
    abort();
}

/* Each send waits in the layer for the next call, so a close loses the last. */
static mb_status buffer_until_next_call(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    mb_fault_do_chores(layer, true);
    if (op->call != MB_CALL_SEND)
        return mb_fault_start(layer, op);
    mb_fault_hold(layer, mb_fault_orphan(layer, op, true), 1);
    return MB_OK;
}

#define RECEIVES .when.calls = MB_CALL_RECVS

static struct mb_fault faults[] = {
    {"queues/cancelled_open_receive_stays", "a cancelled open receive still takes a message",
     "cancel", MB_CAP_CANCEL | MB_CAP_ANY_SOURCE, .hooks.cancel = cancel_and_stay},
    {"cancel/after_match", "a receive that has matched is reported as cancelled", "cancel",
     MB_CAP_CANCEL, RECEIVES, .hooks = {.finish = cancelled_anyway, .cancel = mark_cancel}},
    {"cancel/after_match_large", "a matched receive of over 256 KiB is reported as cancelled",
     "cancel", MB_CAP_CANCEL, .when = {MB_CALL_RECVS, 262145},
     .hooks = {.finish = cancelled_anyway, .cancel = mark_cancel}},
    {"cancel/scribbles", "a cancelled receive has its last byte written", "cancel", MB_CAP_CANCEL,
     RECEIVES, .hooks.finish = cancel_scribbles},
    {"cancel/unreported", "a cancelled receive reports an empty message", "cancel", MB_CAP_CANCEL,
     RECEIVES, .hooks.finish = cancel_unreported},
    {"cancel/whole_key", "a cancel ends every receive with the same key", "cancel", MB_CAP_CANCEL,
     .hooks.cancel = cancel_same_key},
    {"truncate/silent", "a truncated receive reports success", "truncate", 0, RECEIVES,
     .hooks.finish = truncate_silently},
    {"truncate/claimed_silent", "the truncated receive of a claimed message reports success",
     "truncate,claim", MB_CAP_CLAIM, .when.calls = MB_CALL_TAKE, .hooks.finish = truncate_silently},
    {"truncate/overrun", "a truncated receive writes one byte past its buffer", "truncate", 0,
     RECEIVES, .hooks.finish = overrun},
    {"truncate/whole_length", "a truncated receive reports more bytes than its buffer holds",
     "truncate", 0, RECEIVES, .hooks.finish = truncated_length_whole},
    {"truncate/large_data_lost", "the start of a truncated message of over 64 KiB is wrong",
     "truncate", 0, RECEIVES, .hooks.finish = truncated_data_lost},
    {"truncate/error_lingers", "the receive after a truncated one fails too", "truncate", 0,
     RECEIVES, .hooks.finish = truncation_lingers},
    {"truncate/exact_fit", "a message that just fills a buffer of over 4 KiB counts as truncated",
     "message,truncate", 0, .when = {MB_CALL_RECVS, 4097}, .hooks.finish = exact_fit_truncated},
    {"early/send_still_reading", "a send completes while its buffer is still being read",
     "complete", 0, .when.calls = MB_CALL_SEND, .hooks.start = send_still_reading},
    {"early/ssend_unmatched", "a synchronous send completes without a receive", "ssend",
     MB_CAP_SSEND, .when.calls = MB_CALL_SSEND, .hooks.start = ssend_unmatched},
    {"early/empty_ssend_unmatched", "an empty synchronous send completes without a receive",
     "ssend", MB_CAP_SSEND, .when.calls = MB_CALL_SSEND, .hooks.start = empty_ssend_unmatched},
    {"close/crashes", "a rank crashes as it closes", "close", 0, .hooks.close = crash_at_close},
    {"early/lost_at_close", "a completed send is lost if its rank closes at once", "*clos*", 0,
     .hooks.start = buffer_until_next_call},
};
MB_FAULTS(faults)
