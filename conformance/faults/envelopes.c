/* Planted faults in what a receive or probe reports, and in lengths. */
#include "conformance/faults/fault.h"

enum { FRAGMENT = 8192 };

static void first_fragment(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    (void)layer;
    look->envelope.length = look->envelope.full_length = FRAGMENT;
}

static void seen_source_zero(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    (void)layer;
    if (look->key.rank == MB_ANY_SOURCE)
        look->envelope.source = 0;
}

static void seen_tag_short(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    (void)layer;
    look->envelope.tag &= UINT16_MAX;
}

static void echo_tag(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    op->envelope.tag = op->key.tag;
}

static void source_zero(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    op->envelope.source = 0;
}

static void tag_zero(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    op->envelope.tag = 0;
}

static void set_length(struct mb_fault_op *op, size_t len)
{
    if (op->envelope.error == MB_OK)
        op->envelope.length = op->envelope.full_length = len;
}

static void length_of_buffer(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    set_length(op, op->len);
}

static void length_padded(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    set_length(op, mb_round_up(op->envelope.length, 4));
}

static void length_20_bits(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    set_length(op, op->envelope.length % (1 << 20));
}

static mb_status capacity_32_bits(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    op->len = op->whole.iov_len = (uint32_t)op->len;
    return mb_fault_start(layer, op);
}

static mb_status capacity_signed(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    return mb_fail(MB_ERR_TRANSPORT, "planted: a length of %d", (int)op->len);
}

static void zero_as_one(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (op->envelope.length == 0)
        set_length(op, 1);
}

static void zero_writes(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (op->envelope.error == MB_OK && op->envelope.length == 0 && op->len != 0)
        *mb_fault_byte(op, 0) = 0;
}

static mb_status zero_twice(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->len == 0)
        mb_fault_start(layer, mb_fault_orphan(layer, op, true));
    return mb_fault_start(layer, op);
}

static mb_status refuse_null(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->count == 0 || op->iov[0].iov_base == NULL)
        return mb_fail(MB_ERR_TRANSPORT, "planted: a null buffer");
    return mb_fault_start(layer, op);
}

static struct mb_fault faults[] = {
    {"envelope/probe_length_of_fragment", "a probe reports only the first 8 KiB", "probe",
     MB_CAP_PROBE, .when = {MB_CALL_LOOKS, FRAGMENT + 1}, .hooks.sight = first_fragment},
    {"envelope/probe_source_unset", "an open probe of a message over 64 KiB reports source 0",
     "probe", MB_CAP_PROBE | MB_CAP_ANY_SOURCE, .when = {MB_CALL_LOOKS, 65537},
     .hooks.sight = seen_source_zero},
    {"envelope/claim_tag_16_bits", "a claim reports only 16 bits of the tag", "claim", MB_CAP_CLAIM,
     .when.calls = MB_CALL_CLAIM, .hooks.sight = seen_tag_short},
    {"envelope/tag_echoed", "a receive reports the tag that it asked for, even an open one",
     "message", MB_CAP_ANY_TAG, .when.calls = MB_CALL_RECV, .hooks.finish = echo_tag},
    {"envelope/source_unset", "a receive reports source 0", "message", 0,
     .when.calls = MB_CALL_RECVS, .hooks.finish = source_zero},
    {"envelope/claimed_tag_unset", "the receive of a claimed message reports tag 0", "claim",
     MB_CAP_CLAIM, .when.calls = MB_CALL_TAKE, .hooks.finish = tag_zero},
    {"envelope/length_of_buffer", "a receive reports the length of its buffer",
     "message/longer*,message", 0, .when.calls = MB_CALL_RECVS, .hooks.finish = length_of_buffer},
    {"envelope/length_padded", "a length over 1 KiB is rounded up to a multiple of 4", "message", 0,
     .when = {MB_CALL_RECVS, 1025}, .hooks.finish = length_padded},
    {"length/20_bits", "a receive reports only 20 bits of the length", "message", 0,
     .when.calls = MB_CALL_RECVS, .hooks.finish = length_20_bits},
    {"length/capacity_32_bits", "only 32 bits of a receive buffer's length count", "huge", 0,
     .when = {MB_CALL_RECVS, (size_t)UINT32_MAX + 1}, .hooks.start = capacity_32_bits},
    {"length/capacity_signed", "a receive buffer of 2 to 4 GiB has a negative length", "huge", 0,
     .when = {MB_CALL_RECVS, (size_t)INT32_MAX + 1, UINT32_MAX}, .hooks.start = capacity_signed},
    {"zero/length_one", "an empty message is reported as one byte", "empty", 0,
     .when.calls = MB_CALL_RECVS, .hooks.finish = zero_as_one},
    {"zero/writes_a_byte", "an empty message writes the first byte of the buffer", "empty", 0,
     .when.calls = MB_CALL_RECVS, .hooks.finish = zero_writes},
    {"zero/sent_twice", "an empty message arrives twice", "empty", 0, .when.calls = MB_CALL_SEND,
     .hooks.start = zero_twice},
    {"zero/null_refused", "an empty send from a null pointer is refused", "empty", 0,
     .when.calls = MB_CALL_SENDS, .hooks.start = refuse_null},
};
MB_FAULTS(faults)
