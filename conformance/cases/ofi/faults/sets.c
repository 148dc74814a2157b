/* Faults in poll sets and wait sets. */
#include "conformance/cases/ofi/faults/overlay.h"

static int poll_loses_contexts(struct fid_poll *poll, void **contexts, int room)
{
    int count = SOUND(poll->ops)->poll(poll, contexts, room);
    for (int i = 0; i < count; i++)
        contexts[i] = NULL;
    return count;
}

static int wait_times_out(struct fid_wait *wait, int timeout)
{
    SOUND(wait->ops)->wait(wait, timeout);
    return -FI_ETIMEDOUT;
}

MB_FI_FAULT(ofi_cq, no_context, poll_set, "shape=queue",
            "fi_poll does not say which member has an event", .poll.poll = poll_loses_contexts)
MB_FI_FAULT(ofi_cq, unsignalled, wait_set, "wait=unspec shape=queue",
            "fi_wait times out though a member has an event", .wait.wait = wait_times_out)
