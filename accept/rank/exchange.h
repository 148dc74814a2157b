/* Messages for the tasks of accept. An error or a wrong byte ends the job. */
#ifndef MB_ACCEPT_RANK_EXCHANGE_H
#define MB_ACCEPT_RANK_EXCHANGE_H

#include "harness/host/system.h"
#include "harness/rank.h"
#include <matchbench/coll.h>

#define MB_EXCHANGE_MOST 256 /* messages in a burst */
#define MB_NOBODY (-1)

struct mb_exchange {
    struct mb_rank *rank;
    mb_ep *ep;
    int me;
    bool naps;             /* other hosts' ranks need this processor, so it must not spin */
    struct mb_line *hosts; /* of each rank */
    size_t bytes;          /* of a message */
    size_t room;           /* messages that the buffers hold */
    char *out, *in;
    uint64_t seed; /* the same on every rank, and new for each burst */
};

/* Every rank calls it. args has "bytes", "naps" and "seed". */
void mb_exchange_open(struct mb_exchange *s, struct mb_rank *rank, const json_t *args,
                      size_t buffer_bytes);
void mb_exchange_close(struct mb_exchange *s);

void mb_exchange_must(const struct mb_exchange *s, mb_status status);

/* Tell the supervisor that bytes came wrong, and where. */
_Noreturn void mb_exchange_corrupt(const struct mb_exchange *s, const char *format, ...)
    MB_PRINTF(2, 3);

struct mb_burst {
    int to, from;  /* ranks, or MB_NOBODY */
    size_t count;  /* messages, each with a buffer of its own */
    size_t passes; /* over those buffers */
};

/* Every rank calls it. The buffers are filled before the clock starts and checked after it stops,
 * so the messages go at full speed. Returns the ns that this rank took. */
uint64_t mb_exchange_burst(struct mb_exchange *s, struct mb_burst burst);

/* Every rank calls it, and gets the greatest of their values. */
uint64_t mb_exchange_greatest(const struct mb_exchange *s, uint64_t value);

struct mb_latency {
    double median, p99; /* ns, one way */
};

/* Two ranks call it. The one that leads times round trips for about that long, and has the result.
 */
struct mb_latency mb_exchange_latency(struct mb_exchange *s, int peer, bool leads, uint64_t ns);

void mb_exchange_collective(const struct mb_exchange *s, mb_group *group,
                            const struct mb_coll_desc *desc);

/* Send an empty message, and post a receive for one. */
void mb_exchange_signal(const struct mb_exchange *s, int to);
mb_request *mb_exchange_expect(const struct mb_exchange *s, int from);

#endif
