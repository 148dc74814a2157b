/* Planted faults in the traffic of collectives, which goes in the reserved contexts. */
#include "conformance/faults/fault.h"
#include "impl/util/clock.h"
#include <stdatomic.h>

static bool is_collective(const struct mb_fault_layer *layer, const struct mb_fault_op *op)
{
    return op->key.context > layer->attr->max_context;
}

static mb_status flip_bit(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (is_collective(layer, op))
        mb_fault_copy(op)[op->len - 1] ^= 1;
    return mb_fault_start(layer, op);
}

static mb_status flip_bit_of_gather(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    return op->count > 1 ? flip_bit(layer, op) : mb_fault_start(layer, op);
}

static mb_status finish_at_once(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (!is_collective(layer, op))
        return mb_fault_start(layer, op);
    mb_fault_start(layer, mb_fault_orphan(layer, op, true));
    mb_fault_end(layer, op, MB_OK);
    op->envelope.length = op->len;
    return MB_PENDING;
}

static mb_status share_context(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    op->key.context %= layer->attr->max_context + 1;
    return mb_fault_start(layer, op);
}

static mb_status share_tag(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (is_collective(layer, op))
        op->key.tag = 0;
    return mb_fault_start(layer, op);
}

static void hide_failure(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (is_collective(layer, op) && op->envelope.error == MB_OK && op->envelope.length == 0)
        op->envelope.length = op->len;
}

static struct mb_matcher_ops sound;
static pthread_t caller;
static _Atomic uint64_t last_call;

static unsigned note_call(void *self)
{
    if (pthread_equal(pthread_self(), caller))
        last_call = mb_clock_ns();
    return sound.progress(self);
}

static mb_status test_after_call(void *self, mb_request *req, struct mb_envelope *envelope)
{
    uint64_t last = last_call;
    if (!pthread_equal(pthread_self(), caller) && mb_clock_ns() - last > 200 * MB_US)
        return MB_PENDING;
    return sound.test(self, req, envelope);
}

static void tie(struct mb_matcher_ops *ops)
{
    ops->progress = note_call;
    ops->test = test_after_call;
}

static mb_status tie_to_caller(mb_ep *ep, const struct mb_fault *fault)
{
    (void)fault;
    caller = pthread_self();
    return mb_fault_alter(ep, &sound, tie);
}

#define BOTH (MB_CALL_SEND | MB_CALL_RECV)

static struct mb_fault faults[] = {
    {"coll/flipped_bit", "the last byte of a collective's message has a bit flipped",
     "coll/host_operators,coll", .when = {MB_CALL_SEND, .from = 2}, .hooks.start = flip_bit},
    {"coll/flipped_fragment", "a bit is flipped in fragments of 384 KiB to 512 KiB",
     "coll/host_moves", .when = {MB_CALL_SEND, .from = 384 << 10, .to = 512 << 10},
     .hooks.start = flip_bit},
    {"coll/flipped_gather", "a bit is flipped in messages gathered from several blocks",
     "coll/host_moves", MB_CAP_IOVEC, .when = {MB_CALL_SEND, .from = 2},
     .hooks.start = flip_bit_of_gather},
    {"coll/hasty_barrier", "a barrier's receives finish as soon as they are posted",
     "coll/*_barrier", .when = {MB_CALL_RECV, .from = 1, .to = 1}, .hooks.start = finish_at_once},
    {"coll/shared_context", "a collective's messages go in the caller's own context",
     "coll/*_isolated", .when.calls = BOTH, .hooks.start = share_context},
    {"coll/shared_tag", "the collectives of a group all use one tag", "coll/*_concurrent",
     .when.calls = BOTH, .hooks.start = share_tag},
    {"coll/hidden_failure", "word that a collective has failed on another rank is lost",
     "coll/*_dead_member", .when.calls = MB_CALL_RECV, .hooks.finish = hide_failure},
    {"coll/dependent_progress", "a helper thread gets on only while the caller makes progress",
     "coll/thread_independent_progress", MB_CAP_THREADS, .plant = tie_to_caller},
};
MB_FAULTS(faults)
