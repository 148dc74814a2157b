/* For tests: a job of tcp links in one process, with a stack that only checks what it is given. */
#ifndef MB_TRANSPORT_TCP_RIG_FIXTURE_H
#define MB_TRANSPORT_TCP_RIG_FIXTURE_H

#include "impl/transport/tcp/tcp.h"
#include "tests/unit.h"

#define RIG_RANKS 3
#define RIG_PLACED 1 /* the kind of packet that has a place */

struct rig_rank {
    struct mb_runtime runtime;
    struct mb_setup setup;
    struct mb_link_sink sink;
    struct mb_tcp *link; /* NULL once closed */
    uint64_t sent[RIG_RANKS];
    uint64_t got[RIG_RANKS];
    char lost[RIG_RANKS][128];
    char *place;
    size_t place_len;
    size_t placed;
    size_t copied; /* of those, the bytes that did not arrive in place */
    unsigned done;
    mb_status result;
};

extern struct rig_rank rig[RIG_RANKS];

void rig_open(void);
void rig_close(void);
void rig_close_rank(int rank);

/* Offer the next numbered packet, whose order and bytes the receiver checks. */
mb_status rig_offer(int from, int to, size_t len);

/* The same, making progress on the sender until it is accepted. */
void rig_send(int from, int to, size_t len);

/* Offer packets, with no progress anywhere, until the link refuses one. */
void rig_fill(int from, int to);

/* Make progress on a set of ranks, given as bits. Fails the test after a minute. */
void rig_turn(unsigned ranks);

#define RIG_ALL ((1U << RIG_RANKS) - 1)
#define RIG_UNTIL(ranks, condition)                                                                \
    while (!(condition))                                                                           \
    rig_turn(ranks)

#endif
