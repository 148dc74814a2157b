/* What the tcp link puts on a connection, and the parser that reads it. Numbers are in the
 * sender's byte order; a rank with the other order fails the hello. */
#ifndef MB_TCP_WIRE_H
#define MB_TCP_WIRE_H

#include <matchbench/transport.h>

#define MB_TCP_MAGIC UINT64_C(0x6d62746370000001)
#define MB_TCP_MAX_PACKET ((size_t)64 << 10)
#define MB_TCP_MAX_RUN ((size_t)1 << 30)

/* The first bytes from the side that connects. */
struct mb_tcp_hello {
    uint64_t magic;
    uint32_t source;
    uint32_t target;
    unsigned char secret[MB_SECRET_BYTES];
};

enum mb_tcp_type {
    MB_TCP_DATA = 0x4441,
    /* When two ranks connect at once, the higher gives up its own connection: */
    MB_TCP_END = 0x454e,   /* its last frame there */
    MB_TCP_MOVED = 0x4d4f, /* its first frame on the other, which is read on only after END */
};

/* Comes before each packet. A run is a series of packets with one header, all full but the last.
 * So its first frame tells where all the rest are, and one system call can read many. */
struct mb_tcp_frame {
    struct mb_header header;
    uint32_t left; /* payload in this packet and in the rest of its run */
    uint16_t source;
    uint16_t type;
};

_Static_assert(sizeof(struct mb_tcp_hello) == 48, "the hello has no padding");
_Static_assert(sizeof(struct mb_tcp_frame) == 24, "a frame has no padding");
_Static_assert(MB_MAX_RANKS - 1 <= UINT16_MAX, "a frame can name every rank");

/* The state of one incoming stream. Start with sink and peer set, and the rest zero. */
struct mb_tcp_parser {
    const struct mb_link_sink *sink;
    int peer;
    struct mb_header header; /* of the current run */
    size_t run;              /* its payload that is still to come */
    size_t packet;           /* how much of that comes before the next frame */
};

enum mb_tcp_event { MB_TCP_SAW_NOTHING, MB_TCP_SAW_END, MB_TCP_SAW_MOVED, MB_TCP_SAW_GARBAGE };

/* Deliver the packets in len bytes, up to the first event. *used is how many bytes were taken;
 * offer the rest again, with what follows them. With no event, it is less than a packet. */
enum mb_tcp_event mb_tcp_parse(struct mb_tcp_parser *parser, const void *bytes, size_t len,
                               size_t *used);

/* The rank that sent this hello to setup's rank, or -1 if it is not from a rank of this job. */
int mb_tcp_parse_hello(const struct mb_setup *setup, const void *bytes, size_t len);

#endif
