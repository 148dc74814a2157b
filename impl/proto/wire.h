/* The packets that the stack puts on a link.
 *
 * A message that fits one packet is EAGER. One up to the eager limit, or a synchronous one, is
 * FIRST and then MORE. A longer one is announced by READY and stays with its sender until it is
 * matched. The receiver then reads what the sender has exposed, and ASKs for what is left: the
 * answer is an OFFER of more regions, or the DATA itself. So a transfer can stop at any offset,
 * and go on by either means. Where that measures quicker (race.h), a long message goes as a
 * synchronous one does instead. */
#ifndef MB_PROTO_WIRE_H
#define MB_PROTO_WIRE_H

#include <matchbench/transport.h>

enum mb_packet_kind {
    /*                   word        context        payload */
    MB_PACKET_EAGER,  /* tag         context        the message */
    MB_PACKET_FIRST,  /* tag         context        mb_wire_start, and the first bytes */
    MB_PACKET_MORE,   /*                            the next bytes of the latest FIRST or PUT */
    MB_PACKET_READY,  /* tag         context        mb_wire_start, and perhaps one mb_region */
    MB_PACKET_ASK,    /* send        an mb_wire_way  mb_wire_ask */
    MB_PACKET_OFFER,  /* receive                    mb_regions, from the offset that was asked */
    MB_PACKET_DATA,   /* receive/get                the next bytes */
    MB_PACKET_DONE,   /* send/access an mb_wire_ending */
    MB_PACKET_PUT,    /* window                     mb_wire_access, and the first bytes */
    MB_PACKET_GET,    /* window                     mb_wire_access */
    MB_PACKET_PAUSE,  /*             1, or 0 to let new messages come again */
    MB_PACKET_RECALL, /* send                       (answered only if it is still unmatched) */
    MB_PACKET_ATOMIC, /* window      its kind       mb_wire_atomic; answered as a GET is */
    MB_PACKET_SLOT,   /* receive     memory kinds   the mb_gpu_handle of the sender's slots */
};

/* How a receiver would have the rest. The values after the last name further slots. */
enum mb_wire_way { MB_IN_PACKETS, MB_BY_READS, MB_IN_FIRST_SLOT };

enum mb_wire_ending { MB_ENDED_WELL, MB_ENDED_REFUSED, MB_ENDED_RECALLED };

struct mb_wire_start {
    uint64_t length;
    uint64_t send; /* the handle for DONE or ASK; 0 if the sender wants no answer */
};

struct mb_wire_ask {
    uint64_t receive;
    uint64_t offset;
    uint64_t end;
};

struct mb_wire_access {
    uint64_t origin; /* the handle for DONE or DATA */
    uint64_t offset;
    uint64_t length;
};

struct mb_wire_atomic {
    struct mb_wire_access access;
    uint64_t operand;
    uint64_t expected;
};

enum { MB_OFFER_REGIONS = 16, MB_MAX_EAGER = 1 << 20 };

#define MB_MAX_MESSAGE ((size_t)PTRDIFF_MAX)

#endif
