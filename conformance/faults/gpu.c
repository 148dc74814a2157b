/* Planted faults with device memory. Each leaves host memory alone. */
#include "harness/rank/gpu.h"
#include "conformance/faults/fault.h"
#include "support/buffers.h"
#include <stdlib.h>

enum { CHUNK = 64 << 10, ALLOCATION_GRAIN = 256 };

static bool on_device(const struct mb_fault_op *op)
{
    return op->len > 0 && op->count > 0 && mb_gpu_holds(mb_rank_gpu(), op->iov->iov_base);
}

static bool received(const struct mb_fault_op *op)
{
    return on_device(op) && op->envelope.error == MB_OK && op->envelope.length > 0;
}

/* Point an operation of one buffer at host memory, which holds those bytes. */
static void redirect(struct mb_fault_op *op, const void *bytes, size_t len)
{
    op->copy = mb_fault_alloc(op->len);
    mb_buffer_read(bytes, op->copy, len);
    op->whole = (struct iovec){op->copy, op->len};
}

static void keep(struct mb_fault_layer *layer, const void *buf, size_t len)
{
    free(layer->kept.iov_base);
    layer->kept = (struct iovec){mb_fault_alloc(len), len};
    layer->address = buf;
    mb_buffer_read(buf, layer->kept.iov_base, len);
}

static mb_status send_from_old_mapping(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (!on_device(op) || op->iov != &op->whole)
        return mb_fault_start(layer, op);
    if (op->whole.iov_base == layer->address && op->len != layer->kept.iov_len)
        redirect(op, layer->kept.iov_base, mb_min(op->len, layer->kept.iov_len));
    else
        keep(layer, op->whole.iov_base, op->len);
    return mb_fault_start(layer, op);
}

static mb_status leak(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (on_device(op))
        mb_gpu_alloc(mb_rank_gpu(), MB_GPU_ON_DEVICE, op->len, &(void *){NULL});
    return mb_fault_start(layer, op);
}

static mb_status drop_offset(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    char *buf = op->whole.iov_base;
    if (on_device(op) && op->iov == &op->whole)
        op->whole.iov_base = buf - (uintptr_t)buf % ALLOCATION_GRAIN;
    return mb_fault_start(layer, op);
}

static mb_status let_host_overtake(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    return on_device(op) ? mb_fault_hold(layer, op, 4) : mb_fault_start(layer, op);
}

/* Only while many operations are in flight. */
static void share_staging(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (!received(op) || op->count != 1 || !mb_fault_longer_than(&layer->ops, 16))
        return;
    char *second = (char *)op->iov->iov_base + CHUNK;
    if (layer->kept.iov_len != 0)
        mb_buffer_write(second, layer->kept.iov_base, CHUNK);
    keep(layer, second, CHUNK);
}

static void fill_gap(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (received(op) && op->count > 1)
        mb_buffer_set((char *)op->iov->iov_base + op->iov->iov_len, 0, 1);
}

/* Collectives alone use the upper half of the contexts. */
static bool is_collective(const struct mb_fault_layer *layer, const struct mb_fault_op *op)
{
    return op->key.context > layer->attr->max_context && op->len > 0 && op->iov == &op->whole;
}

static mb_status send_zeros(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (is_collective(layer, op) && on_device(op))
        redirect(op, op->whole.iov_base, op->len / 2);
    return mb_fault_start(layer, op);
}

/* count notes the kinds that the collective's buffers have had so far. */
static mb_status assume_one_kind(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (is_collective(layer, op) && mb_rank_memory() != MB_MEMORY_HOST)
        layer->count |= 1U << on_device(op);
    if (is_collective(layer, op) && layer->count == 3 && (op->call & MB_CALL_SENDS) != 0)
        redirect(op, op->whole.iov_base, 0);
    return mb_fault_start(layer, op);
}

/* The copy that brings the end of a message is begun, and finished by the rank's next send. */
static void copy_late(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    static struct mb_gpu *own;
    if (own != NULL)
        mb_gpu_finish(own);
    if ((op->call & MB_CALL_RECVS) == 0 || !received(op) || op->count != 1 ||
        (own == NULL && mb_gpu_open(mb_gpu_kinds(mb_rank_gpu()), &own) != MB_OK))
        return;
    char *last = (char *)op->iov->iov_base + op->envelope.length - 1;
    keep(layer, last, 1);
    mb_buffer_set(last, MB_POISON, 1);
    if (mb_gpu_holds(own, last))
        mb_gpu_begin_copy(own, last, layer->kept.iov_base, 1);
}

static struct mb_fault faults[] = {
    {"gpu/stale_mapping", "an address that is allocated again at another size sends its old bytes",
     "gpu/freed*", .on_device = true, .when = {MB_CALL_SENDS, 32 << 10},
     .hooks.start = send_from_old_mapping},
    {"gpu/leak", "each long send keeps as much device memory", "gpu/leaves*", .on_device = true,
     .when = {MB_CALL_SENDS, 1 << 20}, .hooks.start = leak},
    {"gpu/offset_lost", "a long send from inside an allocation starts too early", "gpu/inside*",
     .on_device = true, .when = {MB_CALL_SENDS, CHUNK}, .hooks.start = drop_offset},
    {"gpu/host_overtakes",
     "a send from the host passes one that waits for its copy from the device", "gpu/mixed_stream",
     .on_device = true, .when.calls = MB_CALL_SENDS, .hooks.start = let_host_overtake},
    {"gpu/shared_staging", "under load, a long message gets a fragment of the one before",
     "gpu/unexpected*", .on_device = true, .when = {MB_CALL_RECVS, 2 * CHUNK},
     .hooks.finish = share_staging},
    {"gpu/gap_written", "a strided receive writes past its first piece", "gpu/strided*",
     MB_CAP_IOVEC, .on_device = true, .when.calls = MB_CALL_RECVS, .hooks.finish = fill_gap},
    {"gpu/half_reduced", "a collective sends only the first half of a device buffer",
     "gpu/reductions", .on_device = true, .when.calls = MB_CALL_SENDS, .hooks.start = send_zeros},
    {"gpu/one_kind_assumed", "a collective with buffers of both kinds sends zeros",
     "gpu/mixed_collective", .on_device = true, .hooks.start = assume_one_kind},
    {"gpu/completes_early", "a receive completes before its last copy to the device",
     "gpu/received*", .on_device = true, .hooks.finish = copy_late},
};
MB_FAULTS(faults)
