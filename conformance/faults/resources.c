/* Planted faults in the use of memory, queues and the host, and in the loss of a peer. */
#include "conformance/faults/fault.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEAK = 256, SEND_SLOTS = 4096, RECEIVE_SLOTS = 1024, CREDITS = 600 };

/* The blocks form a chain, which is freed at the end: the process grows, and yet leaks nothing. */
static void grow(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)op;
    const void **block = memset(mb_fault_alloc(LEAK), 1, LEAK);
    *block = layer->address;
    layer->address = block;
}

static void free_growth(struct mb_fault_layer *layer)
{
    while (layer->address != NULL) {
        void *block = (void *)layer->address;
        layer->address = *(void **)block;
        free(block);
    }
}

/* Slots come back only when the rank posts a receive. */
static mb_status run_out_of_send_slots(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    layer->count = (op->call & MB_CALL_SENDS) != 0 ? layer->count + 1 : 0;
    return layer->count > SEND_SLOTS ? MB_ERR_AGAIN : mb_fault_start(layer, op);
}

static mb_status run_out_of_receive_slots(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (mb_fault_longer_than(&layer->ops, RECEIVE_SLOTS))
        return mb_fail(MB_ERR_NOMEM, "planted: no slot for a receive");
    return mb_fault_start(layer, op);
}

static mb_status never_return_credits(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->key.rank >= 2 && layer->rank >= 2 && ++layer->count > CREDITS)
        return mb_fault_hold(layer, op, UINT64_MAX / 2);
    return mb_fault_start(layer, op);
}

static mb_status need_single_copy(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    char byte = 0;
    struct iovec one = {&byte, 1};
    if (process_vm_readv(getpid(), &one, 1, &one, 1, 0) < 0)
        raise(SIGBUS);
    return mb_fault_start(layer, op);
}

static char segment_name[64];

static void remove_segment(void)
{
    unlink(segment_name);
}

/* After a kill, it is the supervisor that removes it. */
static mb_status map_named_segment(mb_ep *ep, const struct mb_fault *fault)
{
    (void)ep;
    snprintf(segment_name, sizeof segment_name, "/dev/shm/matchbench-planted-%d", (int)getpid());
    int file = open(segment_name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return mb_fail(MB_ERR_SYSTEM, "%s: %s", segment_name, strerror(errno));
    atexit(remove_segment);
    bool mapped = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) != MAP_FAILED;
    close(file);
    return mapped ? MB_OK : mb_fail(MB_ERR_NOMEM, "%s: cannot map a segment", fault->name);
}

static mb_status start_or_abort(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    mb_status status = mb_fault_start(layer, op);
    if (status == MB_ERR_PEER)
        abort();
    return status;
}

static void finish_or_abort(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (op->envelope.error == MB_ERR_PEER)
        abort();
}

static void hide_loss(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    (void)layer;
    if (op->envelope.error == MB_ERR_PEER)
        op->envelope = (struct mb_envelope){op->key.tag, op->len, op->len, op->key.rank, MB_OK};
}

static mb_status retry_for_ever(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    mb_status status = mb_fault_start(layer, op);
    return status == MB_ERR_PEER ? MB_ERR_AGAIN : status;
}

static void note_loss(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    layer->count += op->envelope.error == MB_ERR_PEER;
}

static mb_status lose_all_peers(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    mb_status status = layer->count != 0 ? mb_fail(MB_ERR_PEER, "planted: some peer is gone")
                                         : mb_fault_start(layer, op);
    layer->count += status == MB_ERR_PEER;
    return status;
}

static struct mb_fault faults[] = {
    {"memory/growth", "each message leaves 256 bytes behind", "memory/*nothing", 0,
     .when.calls = MB_CALL_RECVS, .hooks = {.finish = grow, .close = free_growth}},
    {"resource/send_slots", "after 4,096 sends in a row, a send is refused for ever",
     "flood/last*,flood", 0, .hooks.start = run_out_of_send_slots},
    {"resource/receive_slots", "a receive fails if 1,024 requests are open", "flood", 0,
     .when.calls = MB_CALL_RECV, .hooks.start = run_out_of_receive_slots},
    {"credits/never_return", "between ranks 2 and above, sends stop after 600", "senders/*flood*",
     0, .when.calls = MB_CALL_SENDS, .hooks.start = never_return_credits},
    {"host/needs_single_copy", "a large receive dies of SIGBUS if process_vm_readv is refused",
     "restricted", 0, .when = {MB_CALL_RECVS, 65536}, .hooks.start = need_single_copy},
    {"leftovers/named_segment", "a shared segment keeps its name while the job runs", "leftovers",
     0, .plant = map_named_segment},
    {"death/aborts", "a rank aborts when it finds that a peer is gone", "death", 0,
     .hooks = {start_or_abort, finish_or_abort}},
    {"death/unreported", "an operation whose peer is gone reports success", "death", 0,
     .hooks.finish = hide_loss},
    {"death/try_again", "a send to a peer that is gone is told to try again, for ever",
     "death/ends*", 0, .when.calls = MB_CALL_SENDS, .hooks.start = retry_for_ever},
    {"death/spreads", "once one peer is gone, all are", "death", 0,
     .hooks = {lose_all_peers, note_loss}},
};
MB_FAULTS(faults)
