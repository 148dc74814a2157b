/* Writing a schedule. An algorithm adds tasks as if each finished at once, and the builder puts a
 * wait before any that would touch the bytes of an unfinished transfer. Empty tasks are dropped. */
#ifndef MB_COLL_BUILDER_H
#define MB_COLL_BUILDER_H

#include "impl/coll/schedule.h"

struct mb_span {
    struct mb_place start;
    size_t len;
};

/* The sends or the receives so far. */
struct mb_ledger {
    size_t started;
    size_t awaited;
    struct mb_span spans[MB_SCHEDULE_WINDOW];
};

struct mb_builder {
    const struct mb_shape *shape;
    struct mb_limits limits; /* fragment is a whole number of elements */
    size_t element;
    bool user;    /* the operator is a user's */
    bool ordered; /* it is not commutative */
    bool failed;  /* memory ran out */
    struct mb_schedule *schedule;
    struct mb_ledger sends;
    struct mb_ledger recvs;
    struct mb_span bounce; /* scratch for a user's operator */
};

static inline struct mb_place mb_place_plus(struct mb_place place, size_t bytes)
{
    return (struct mb_place){place.area, place.offset + (ptrdiff_t)bytes};
}

static inline bool mb_place_equal(struct mb_place a, struct mb_place b)
{
    return a.area == b.area && a.offset == b.offset;
}

struct mb_place mb_build_scratch(struct mb_builder *b, size_t bytes);

/* These three cut what is longer than a message may be. */
void mb_build_send(struct mb_builder *b, int to, struct mb_place in, size_t len);
void mb_build_recv(struct mb_builder *b, int from, struct mb_place out, size_t len);
void mb_build_exchange(struct mb_builder *b, int to, struct mb_span in, int from,
                       struct mb_span out);

/* Send in.len bytes from runs that start stride apart, cut at the scatter-gather limit, and receive
 * as many, cut alike, into one piece. in.len is no longer than a message may be. */
void mb_build_gather(struct mb_builder *b, int to, struct mb_span in, size_t run, size_t stride,
                     int from, struct mb_place out);

/* out = left OP right. out is one of the inputs or overlaps neither. */
void mb_build_calc(struct mb_builder *b, struct mb_place out, struct mb_place left,
                   struct mb_place right, size_t len);

void mb_build_copy(struct mb_builder *b, struct mb_place out, struct mb_place in, size_t len);

/* Copy in to runs that start stride apart, once every transfer has finished. */
void mb_build_spread(struct mb_builder *b, struct mb_place out, size_t run, ptrdiff_t stride,
                     struct mb_span in);

void mb_build_await_recvs(struct mb_builder *b);
void mb_build_await_all(struct mb_builder *b);

#endif
