/* What the reproducers of deferred work share. Keep it beside them. */
#ifndef LIBFABRIC_DEFERRED_H
#define LIBFABRIC_DEFERRED_H

#include "../libfabric-scaffold.h"
#include <rdma/fi_trigger.h>

enum { DEFERRED_TAG = 7, DEFERRED_BYTES = 8 };

static inline struct fid_cntr *new_counter(void)
{
    struct fi_cntr_attr attr = {.events = FI_CNTR_EVENTS_COMP, .wait_obj = FI_WAIT_NONE};
    struct fid_cntr *counter = NULL;
    start_up(fi_cntr_open(domain, &attr, &counter, NULL), "fi_cntr_open");
    return counter;
}

/* When trigger reaches threshold, send the receiver a message of fill, and then raise done. */
static inline void defer_send(int fill, struct fid_cntr *trigger, uint64_t threshold,
                              struct fid_cntr *done)
{
    struct {
        struct fi_deferred_work work;
        struct fi_op_tagged send;
        struct iovec iov;
    } *kept = allocate(sizeof *kept, 0);
    kept->iov = (struct iovec){allocate(DEFERRED_BYTES, fill), DEFERRED_BYTES};
    kept->send = (struct fi_op_tagged){
        ep, {&kept->iov, NULL, 1, peer[RECEIVER], DEFERRED_TAG, 0, &kept->work.context, 0}, 0};
    kept->work = (struct fi_deferred_work){.threshold = threshold,
                                           .triggering_cntr = trigger,
                                           .completion_cntr = done,
                                           .op_type = FI_OP_TSEND,
                                           .op.tagged = &kept->send};
    POST(fi_control(&domain->fid, FI_QUEUE_WORK, &kept->work));
}

#endif
