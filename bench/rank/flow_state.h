/* The state of a flow, which a site's mpicc compiles against too. */
#ifndef MB_BENCH_RANK_FLOW_STATE_H
#define MB_BENCH_RANK_FLOW_STATE_H

#include "bench/rank/block_calls.h"
#include <matchbench.h>

#define MB_MAX_WINDOW 64

/* The loops of flow.h, for a library that is called without its endpoint. */
struct mb_flow_loops {
    mb_loop_fn *ping_pong;
    mb_loop_fn *stream;
    mb_loop_fn *exchange;
};

/* One direction's buffers. With a stride of 0, one buffer is reused. */
struct mb_flow_buffers {
    char *base;
    size_t at;
    size_t previous;
    size_t stride;
    size_t last; /* the highest offset that a message may have */
};

struct mb_flow {
    struct mb_block *block;
    struct mb_key data; /* the peer, and the tag of the payload */
    struct mb_key ack;
    size_t bytes;
    size_t window;
    bool leads; /* this is the lower rank, which sends first */
    struct mb_flow_buffers out;
    struct mb_flow_buffers in;
    const struct mb_flow_loops *direct; /* may be NULL */
    mb_request *reqs[2 * MB_MAX_WINDOW];
};

static inline char *mb_flow_next(struct mb_flow_buffers *buffers)
{
    buffers->previous = buffers->at;
    buffers->at = buffers->at + buffers->stride > buffers->last ? 0 : buffers->at + buffers->stride;
    return buffers->base + buffers->previous;
}

#endif
