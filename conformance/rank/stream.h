/* Long runs of numbered messages between two ranks, of which only a window is in flight. */
#ifndef MB_CONFORMANCE_RANK_STREAM_H
#define MB_CONFORMANCE_RANK_STREAM_H

#include "conformance/rank/flood.h"

#define MB_STREAM_WINDOW 64

struct mb_item {
    uint64_t tag;
    uint32_t context;
    size_t len;
    enum mb_wildcard form; /* of its receive */
    bool synchronous;
};

/* How the receiver comes by each message: by a receive alone, or after a probe has seen it. */
enum mb_route { MB_BY_RECEIVE, MB_BY_PROBE, MB_BY_CLAIM };

/* One side of a stream. Both sides set the fields of the first group alike. */
struct mb_stream {
    size_t count;
    size_t min_len; /* lengths are seeded, from min_len to max_len */
    size_t max_len; /* 0 means min_len */
    /* May be NULL. It changes the item from the variant's first tag, in the variant's form. */
    void (*shape)(const struct mb_case *c, size_t number, struct mb_item *item);

    int peer;
    bool sends;
    size_t window; /* 0 means MB_STREAM_WINDOW */
    enum mb_route route;
    bool floods; /* it may meet a resource limit, as may any with a window above the usual one */

    size_t started;
    size_t finished;
    struct mb_case_op **ring;
    struct mb_refusal refusal; /* once there is one, a single operation is in flight at a time */
};

/* This rank's side of a stream from MB_SENDER to MB_RECEIVER. */
struct mb_stream mb_stream_of(const struct mb_case *c, size_t count, size_t min_len,
                              size_t max_len);

/* A seeded number for an item, which both sides agree on. */
uint64_t mb_stream_random(const struct mb_case *c, size_t number);

/* The message of this number, as its receiver should see it. */
struct mb_sent mb_stream_sent(const struct mb_case *c, const struct mb_stream *stream,
                              size_t number);

/* Start and check what can be, without waiting. Returns whether anything happened. */
bool mb_stream_pump(struct mb_case *c, struct mb_stream *stream);

/* Pump these streams until all have finished. */
void mb_streams_run(struct mb_case *c, struct mb_stream *streams, size_t count);

/* The same for the streams of a flood, and then mb_flood_end(). */
void mb_streams_flood(struct mb_case *c, struct mb_stream *streams, size_t count);

/* Pump until every message has started, or one is refused, or nothing has happened for a while:
 * back-pressure. */
void mb_stream_offer(struct mb_case *c, struct mb_stream *stream);

/* Run a whole stream between the two ranks, once for each route that the target has, as variants.
 * By receive, messages are expected: the sender is told when their receives have been posted. */
void mb_stream_sweep(struct mb_case *c, struct mb_stream stream);

#endif
