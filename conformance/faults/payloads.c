/* Planted faults in the bytes that arrive: framing, iovecs, registration, fork and threads. */
#include "conformance/faults/fault.h"
#include <stdlib.h>
#include <string.h>

enum { FRAGMENT = 8192 };

static size_t received(const struct mb_fault_op *op)
{
    return op->envelope.error == MB_OK ? mb_min(op->envelope.length, op->len) : 0;
}

static void flip(struct mb_fault_op *op, size_t offset)
{
    if (offset < received(op))
        *mb_fault_byte(op, offset) ^= 0x10;
}

static void flip_middle(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    flip(op, received(op) / 2);
}

static void flip_in_tag_band(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->envelope.tag >= 20000 && op->envelope.tag < 20200)
        flip_middle(layer, op);
}

static void flip_lone_last_byte(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (received(op) % FRAGMENT == 1)
        flip(op, received(op) - 1);
}

static void flip_if_misaligned(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (received(op) != 0 && (uintptr_t)mb_fault_byte(op, 0) % 8 == 7)
        flip(op, 0);
}

static void flip_from_self(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->envelope.source == layer->rank)
        flip_middle(layer, op);
}

static void flip_from_far_rank(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->envelope.source >= 3)
        flip_middle(layer, op);
}

static void write_padding(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (received(op) % 8 != 0 && received(op) < op->len)
        *mb_fault_byte(op, received(op)) = 0;
}

static mb_status swap_fragments(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    unsigned char *bytes = mb_fault_copy(op);
    unsigned char held[FRAGMENT];
    memcpy(held, bytes + FRAGMENT, FRAGMENT);
    memcpy(bytes + FRAGMENT, bytes + 2 * FRAGMENT, FRAGMENT);
    memcpy(bytes + 2 * FRAGMENT, held, FRAGMENT);
    return mb_fault_start(layer, op);
}

static void keep(struct mb_fault_layer *layer, const void *bytes, size_t len)
{
    free(layer->kept.iov_base);
    layer->kept = (struct iovec){memcpy(mb_fault_alloc(len), bytes, len), len};
}

/* Only when two senders' long messages follow each other at one receiver. */
static void mix_senders(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (received(op) == 0 || op->count != 1)
        return;
    unsigned char *fragment = mb_fault_byte(op, FRAGMENT);
    if (layer->kept.iov_len != 0 && layer->last.envelope.source != op->envelope.source &&
        layer->last.envelope.tag == op->envelope.tag)
        memcpy(fragment, layer->kept.iov_base, FRAGMENT);
    keep(layer, fragment, FRAGMENT);
    layer->last.envelope = op->envelope;
}

static mb_status stop_at_empty_entry(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    for (size_t i = 0; i + 1 < op->count; i++)
        if (op->iov[i].iov_len == 0)
            op->count = i + 1;
    return mb_fault_start(layer, op);
}

static void flip_late_entry(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (op->count > 4)
        flip(op, op->len - op->iov[op->count - 1].iov_len);
}

static mb_status send_cached_pages(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->count != 1)
        return mb_fault_start(layer, op);
    if (op->iov->iov_base == layer->address && op->len == layer->kept.iov_len) {
        memcpy(mb_fault_copy(op), layer->kept.iov_base, op->len);
    } else {
        layer->address = op->iov->iov_base;
        keep(layer, layer->address, op->len);
    }
    return mb_fault_start(layer, op);
}

static mb_status receive_into_old_pages(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->count == 1 && op->iov->iov_base == layer->address)
        mb_fault_copy(op);
    else if (op->count == 1)
        layer->address = op->iov->iov_base;
    return mb_fault_start(layer, op);
}

static bool forked;

static void note_fork(void)
{
    forked = true;
}

static mb_status watch_for_fork(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (layer->count++ == 0)
        pthread_atfork(NULL, note_fork, NULL);
    return mb_fault_start(layer, op);
}

static void flip_after_fork(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (forked && (op->call & MB_CALL_RECVS) != 0)
        flip_middle(layer, op);
}

/* Whether another thread than last time is calling. */
static bool thread_changed(struct mb_fault_layer *layer)
{
    static _Thread_local char self;
    bool changed = layer->address != NULL && layer->address != &self;
    layer->address = &self;
    return changed;
}

static void flip_between_threads(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (thread_changed(layer))
        flip_middle(layer, op);
}

static void share_envelope(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    struct mb_fault_look own = *look;
    if (thread_changed(layer))
        look->envelope = layer->last.envelope;
    layer->last = own;
}

static struct mb_fault faults[] = {
    {"framing/every_message", "one bit of every message is wrong", "message", 0, .blunt = true,
     .when.calls = MB_CALL_RECVS, .hooks.finish = flip_middle},
    {"framing/rare_bit", "one bit is wrong in one message of 30,011", "flood/counters*,flood", 0,
     .when = {MB_CALL_RECVS, 1, 0, 30011}, .hooks.finish = flip_middle},
    {"framing/one_small_size", "messages of exactly 733 bytes are damaged", "explorer", 0,
     .when = {MB_CALL_RECVS, 733, 733}, .hooks.finish = flip_middle},
    {"framing/narrow_band", "messages of 11,000 to 11,049 bytes are damaged", "explorer", 0,
     .when = {MB_CALL_RECVS, 11000, 11049}, .hooks.finish = flip_middle},
    {"framing/large_band", "messages of 300,000 to 380,000 bytes are damaged", "explorer", 0,
     .when = {MB_CALL_RECVS, 300000, 380000}, .hooks.finish = flip_middle},
    {"framing/tag_band", "messages with tags from 20,000 to 20,199 are damaged", "explorer", 0,
     .when.calls = MB_CALL_RECVS, .hooks.finish = flip_in_tag_band},
    {"framing/lone_last_byte", "a last fragment of one byte is wrong", "message", 0,
     .when = {MB_CALL_RECVS, FRAGMENT}, .hooks.finish = flip_lone_last_byte},
    {"framing/misaligned", "a buffer that starts 7 bytes into a word gets a wrong first byte",
     "message", 0, .when = {MB_CALL_RECVS, 64}, .hooks.finish = flip_if_misaligned},
    {"framing/to_self", "a rank's messages to itself are damaged", "self", MB_CAP_SELF,
     .when.calls = MB_CALL_RECVS, .hooks.finish = flip_from_self},
    {"framing/fourth_rank", "messages from rank 3 and above are damaged", "senders", 0,
     .when.calls = MB_CALL_RECVS, .hooks.finish = flip_from_far_rank},
    {"framing/padding_written", "the byte after a message is written, if the buffer has room",
     "message/longer*,message", 0, .when.calls = MB_CALL_RECVS, .hooks.finish = write_padding},
    {"framing/fragments_swapped", "the second and third 8 KiB of a message change places",
     "message", 0, .when = {MB_CALL_SENDS, 3 * FRAGMENT}, .hooks.start = swap_fragments},
    {"framing/senders_mixed", "a long message gets a fragment of another sender's on the same tag",
     "senders/long*,senders", 0, .when = {MB_CALL_RECVS, 2 * FRAGMENT},
     .hooks.finish = mix_senders},
    {"framing/iovec_ends_at_empty", "an empty entry ends a send's iovec", "iovec", MB_CAP_IOVEC,
     .when.calls = MB_CALL_SENDS, .hooks.start = stop_at_empty_entry},
    {"framing/iovec_fifth_entry", "a receive's iovec of over 4 entries has a wrong last one",
     "iovec", MB_CAP_IOVEC, .when.calls = MB_CALL_RECVS, .hooks.finish = flip_late_entry},
    {"registration/stale_send", "a second large send from one address carries the old bytes",
     "memory/*again,memory/pages*", 0, .when = {MB_CALL_SENDS, 1 << 20},
     .hooks.start = send_cached_pages},
    {"registration/stale_receive", "a second large receive at one address goes to the old pages",
     "memory/*again,memory/pages*", 0, .when = {MB_CALL_RECVS, 1 << 20},
     .hooks.start = receive_into_old_pages},
    {"fork/parent_loses_pages", "after a fork, the parent's receives are damaged", "memory/fork*",
     0, .hooks = {watch_for_fork, flip_after_fork}},
    {"threads/shared_bounce_buffer", "a receive is damaged if another thread's came just before",
     "threads", MB_CAP_THREADS, .when.calls = MB_CALL_RECVS, .hooks.finish = flip_between_threads},
    {"threads/shared_envelope", "a claim reports the envelope of another thread's claim",
     "threads/*probes,threads", MB_CAP_THREADS | MB_CAP_CLAIM, .when.calls = MB_CALL_CLAIM,
     .hooks.sight = share_envelope},
};
MB_FAULTS(faults)
