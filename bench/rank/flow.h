/* Messages of one size between two ranks: their buffers, the usual loops, and the check. */
#ifndef MB_BENCH_RANK_FLOW_H
#define MB_BENCH_RANK_FLOW_H

#include "bench/rank/flow_state.h"
#include "bench/rank/messages.h"

/* The method of a window's buffers. MPI forbids two pending receives to share one. */
#define MB_FLOW_OWN_BUFFERS "reused: one to send, and one for each message of a window to land in"

/* The method of a benchmark that calls MPI itself. */
#define MB_FLOW_DIRECT_CALLS "MPI itself, with no adapter"

/* A benchmark's own sizes, which --bytes replaces. */
struct mb_flow_sizes {
    struct mb_values reused;
    struct mb_values rotated;
    struct mb_values separate; /* if empty, it has no such points */
    struct mb_values quick;    /* a quick run has these with buffers reused, */
    uint64_t quick_rotated;    /* and this one rotated */
};

/* Plan a point for each size. */
void mb_flow_plan(struct mb_plan *plan, const char *unit, const struct mb_flow_sizes *sizes);

/* How many messages of this size a stream keeps in flight. */
size_t mb_flow_window(size_t bytes);

/* How far apart the buffers of a window are. */
size_t mb_flow_stride(size_t bytes);

/* Set a flow up and record its method. Its window may be lowered later, and must be 1 for a
 * ping-pong. If the point's "buffers" is "rotated", every rank calls
 * this at once, and each message has the next place in memory twice the size of the last cache. */
void mb_flow_open(struct mb_block *block, int peer, size_t bytes, size_t window,
                  struct mb_flow *flow);

/* Loops, whose context is a flow. One iteration is: a blocking message each way; a window of
 * messages from the leader, and an empty answer; a window each way at once. In a benchmark whose
 * site code is "flow", they call an MPI library directly. */
void mb_flow_ping_pong(void *flow, uint64_t count);
void mb_flow_stream(void *flow, uint64_t count);
void mb_flow_exchange(void *flow, uint64_t count);

/* After timing: check what the loop left, then run one more iteration with new bytes, and check
 * those. receives says whether the loop brings this rank any payload. */
void mb_flow_check(struct mb_flow *flow, bool receives, mb_loop_fn *loop, void *context);

/* Time count ping-pongs singly. Returns their one-way times, in the block's memory. */
double *mb_flow_time_singly(struct mb_flow *flow, size_t count);

#endif
