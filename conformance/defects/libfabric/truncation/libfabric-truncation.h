/* What the reproducers of libfabric's truncation defects share. */
#ifndef LIBFABRIC_TRUNCATION_H
#define LIBFABRIC_TRUNCATION_H

#include "../libfabric-scaffold.h"

enum { CUT_TAG = 7, CUT_FILL = 1 };
enum arrival { EXPECTED, UNEXPECTED };

struct cut {
    struct op *op; /* this rank's send or receive; a receive is done */
    void *buf;     /* as long as the message, though the receive was given only its start */
};

/* Send len bytes, with remote CQ data, to a receive that has room for fewer. */
static inline struct cut cut_message(size_t len, size_t room, enum arrival arrival)
{
    struct cut cut = {new_op(), allocate(len, UNTOUCHED)};
    if (rank == RECEIVER && arrival == EXPECTED)
        cut.op = receive(FI_ADDR_UNSPEC, CUT_TAG, cut.buf, room);
    barrier();
    if (rank == SENDER)
        cut.op = send_flags(RECEIVER, CUT_TAG, len, CUT_FILL, FI_REMOTE_CQ_DATA);
    settle();
    if (rank == RECEIVER && arrival == UNEXPECTED)
        cut.op = receive(FI_ADDR_UNSPEC, CUT_TAG, cut.buf, room);
    if (rank == RECEIVER)
        finish(cut.op, "waiting for the truncated receive");
    barrier();
    return cut;
}

#endif
