/* The host and chain engines, which run a schedule on the endpoint's own sends and receives. The
 * helper thread runs the host engine too.
 *
 * After a failure the chain still runs to its end, so that no transfer is left posted, but it
 * computes nothing and sends empty messages. Those fail the ranks that depend on this one. */
#include "impl/coll/group.h"
#include "impl/util/copy.h"
#include <stdio.h>

enum manner {
    BLOCKING = 1 << 0,
    CHAINED = 1 << 1,
};

/* Keep the first failure, whose cause is in mb_last_error(). */
static MB_NOINLINE void note_failure(mb_coll *coll, const struct mb_schedule_step *step,
                                     mb_status status)
{
    if (coll->result != MB_OK)
        return;
    coll->result = status;
    snprintf(coll->cause, sizeof coll->cause, "%s: %s rank %d: %s",
             mb_coll_kind_name(coll->desc.kind),
             step->kind == MB_STEP_RECV ? "receiving from" : "sending to",
             coll->group->ranks[step->peer], mb_last_error());
}

static MB_NOINLINE void note_bad_receive(mb_coll *coll, const struct mb_schedule_step *step,
                                         mb_status status, const struct mb_envelope *envelope)
{
    if (status == MB_OK && envelope->length == 0)
        status = mb_fail(MB_ERR_PEER, "the collective has failed on that rank");
    else if (status == MB_OK || status == MB_ERR_TRUNCATED)
        status = mb_fail(MB_ERR_TRUNCATED, "the message is %s than the %zu bytes expected",
                         status == MB_OK ? "shorter" : "longer", step->len);
    note_failure(coll, step, status);
}

/* Bring a counter up to a threshold. False if a transfer is still in flight. */
static MB_INLINE bool count_up(mb_coll *coll, struct mb_transfers *transfers, size_t threshold,
                               unsigned manner)
{
    mb_ep *ep = coll->group->ep;
    for (; transfers->finished < threshold; transfers->finished++) {
        const struct mb_transfer *oldest =
            &transfers->ring[transfers->finished % MB_SCHEDULE_WINDOW];
        if (oldest->request == NULL)
            continue;
        struct mb_envelope envelope;
        mb_status status = manner & BLOCKING ? mb_wait(ep, oldest->request, &envelope)
                                             : ep->ops.test(ep->self, oldest->request, &envelope);
        if (status == MB_PENDING)
            return false;
        if (transfers == &coll->sends) {
            if (MB_UNLIKELY(status != MB_OK))
                note_failure(coll, oldest->step, status);
        } else if (MB_UNLIKELY(status != MB_OK || envelope.length != oldest->step->len)) {
            note_bad_receive(coll, oldest->step, status, &envelope);
        }
    }
    return true;
}

static mb_status post_gather(mb_coll *coll, const struct mb_schedule_step *step, struct mb_key to,
                             mb_request **request)
{
    char *first = mb_coll_at(coll, step->in);
    size_t runs = 0;
    for (size_t done = 0; done < step->len; done += step->run, runs++)
        coll->next_iov[runs] = (struct iovec){first + (ptrdiff_t)runs * step->stride,
                                              mb_min(step->run, step->len - done)};
    mb_ep *ep = coll->group->ep;
    mb_status status = ep->ops.sendv(ep->self, to, coll->next_iov, runs, request);
    if (status != MB_ERR_AGAIN)
        coll->next_iov += runs;
    return status;
}

/* False if the target has no room for it now. */
static MB_INLINE bool post(mb_coll *coll, const struct mb_schedule_step *step)
{
    const mb_group *group = coll->group;
    mb_ep *ep = group->ep;
    struct mb_key key = mb_key_of(group->context, group->ranks[step->peer], coll->tag);
    mb_request *request = NULL;
    mb_status status;
    if (step->kind == MB_STEP_RECV)
        status = ep->ops.recv(ep->self, key, mb_coll_at(coll, step->out), step->len, &request);
    else if (MB_UNLIKELY(coll->result != MB_OK))
        status = ep->ops.send(ep->self, key, NULL, 0, &request);
    else if (step->kind == MB_STEP_SEND)
        status = ep->ops.send(ep->self, key, mb_coll_at(coll, step->in), step->len, &request);
    else
        status = post_gather(coll, step, key, &request);
    if (MB_UNLIKELY(status < MB_OK)) {
        if (status == MB_ERR_AGAIN)
            return false;
        note_failure(coll, step, status);
    }
    struct mb_transfers *transfers = step->kind == MB_STEP_RECV ? &coll->recvs : &coll->sends;
    transfers->ring[transfers->started++ % MB_SCHEDULE_WINDOW] =
        (struct mb_transfer){status == MB_PENDING ? request : NULL, step};
    return true;
}

/* Whether a receive is the only one that the next task waits for, so that the reference stack can
 * carry it out with no request. A wait follows every receive sooner or later. */
static MB_INLINE bool is_awaited_alone(const mb_coll *coll, const struct mb_schedule_step *step)
{
    const mb_ep *ep = coll->group->ep;
    return step[1].kind == MB_STEP_WAIT && step[1].recvs > coll->recvs.started &&
           coll->recvs.finished == coll->recvs.started && ep->ops.recv_wait != NULL &&
           ep->attr.family == MB_FAMILY_REFERENCE && mb_ep_may_block(ep);
}

static MB_INLINE void receive_now(mb_coll *coll, const struct mb_schedule_step *step)
{
    const mb_group *group = coll->group;
    struct mb_key key = mb_key_of(group->context, group->ranks[step->peer], coll->tag);
    struct mb_envelope envelope;
    mb_status status = group->ep->ops.recv_wait(group->ep->self, key, mb_coll_at(coll, step->out),
                                                step->len, &envelope);
    if (MB_UNLIKELY(status != MB_OK || envelope.length != step->len))
        note_bad_receive(coll, step, status, &envelope);
    coll->recvs.finished = ++coll->recvs.started;
}

static void copy(const mb_coll *coll, const struct mb_schedule_step *step)
{
    char *out = mb_coll_at(coll, step->out);
    const char *in = mb_coll_at(coll, step->in);
    ptrdiff_t offset = 0;
    for (size_t done = 0; done < step->len; done += step->run, offset += step->stride)
        mb_copy(out + offset, in + done, mb_min(step->run, step->len - done));
}

/* False if the task is not ready. */
static MB_INLINE bool perform(mb_coll *coll, const struct mb_schedule_step *step, unsigned manner)
{
    if (manner == BLOCKING && step->kind == MB_STEP_RECV && is_awaited_alone(coll, step)) {
        receive_now(coll, step);
        return true;
    }
    if (step->kind < MB_STEP_WAIT)
        return post(coll, step);
    if (step->kind == MB_STEP_WAIT)
        return count_up(coll, &coll->recvs, step->recvs, manner) &&
               count_up(coll, &coll->sends, step->sends, manner);
    if (MB_UNLIKELY(coll->result != MB_OK))
        return true;
    if (MB_UNLIKELY(coll->group->ep->gpu != NULL) && mb_coll_touches_device(coll, step))
        mb_coll_perform_with_gpu(coll, step);
    else if (step->kind == MB_STEP_CALC)
        mb_coll_calc(coll, mb_coll_at(coll, step->out), mb_coll_at(coll, step->in),
                     mb_coll_at(coll, step->right), step->len);
    else
        copy(coll, step);
    return true;
}

/* Run the chain as far as it goes. */
static MB_INLINE mb_status run_chain(mb_coll *coll, unsigned manner)
{
    mb_ep *ep = coll->group->ep;
    size_t left = coll->schedule.count - coll->done;
    bool batching = false;
    for (; left != 0; left--) {
        const struct mb_schedule_step *step = &coll->schedule.steps[coll->schedule.count - left];
        if ((manner & CHAINED) && batching != (step->kind < MB_STEP_WAIT)) {
            batching = !batching;
            ep->ops.batch(ep->self, batching);
        }
        if (!perform(coll, step, manner))
            break;
    }
    if (batching)
        ep->ops.batch(ep->self, false);
    coll->done = coll->schedule.count - left;
    if (left != 0)
        return MB_PENDING;
    return MB_LIKELY(coll->result == MB_OK) ? MB_OK : mb_fail(coll->result, "%s", coll->cause);
}

static mb_status begin(mb_coll *coll)
{
    coll->result = MB_OK;
    coll->done = 0;
    coll->next_iov = coll->iov;
    coll->recvs.started = coll->recvs.finished = 0;
    coll->sends.started = coll->sends.finished = 0;
    return MB_OK;
}

static MB_INLINE mb_status advance(mb_coll *coll, unsigned *moved, unsigned manner)
{
    size_t before = coll->done;
    mb_status status = run_chain(coll, manner);
    *moved += coll->done != before;
    return status;
}

static MB_INLINE mb_status run(mb_coll *coll, unsigned manner)
{
    begin(coll);
    mb_ep *ep = coll->group->ep;
    for (unsigned polls = 0;;) {
        mb_status status = run_chain(coll, manner | BLOCKING);
        if (MB_LIKELY(status != MB_PENDING))
            return status;
        mb_ep_idle(ep, &polls);
    }
}

static mb_status host_advance(mb_coll *coll, unsigned *moved)
{
    return advance(coll, moved, 0);
}

static mb_status host_run(mb_coll *coll)
{
    return run(coll, 0);
}

static mb_status chain_advance(mb_coll *coll, unsigned *moved)
{
    return advance(coll, moved, CHAINED);
}

static mb_status chain_run(mb_coll *coll)
{
    return run(coll, CHAINED);
}

const struct mb_engine_ops mb_host_engine = {
    .begin = begin, .advance = host_advance, .run = host_run};
const struct mb_engine_ops mb_thread_engine = {.begin = begin, .advance = host_advance};
const struct mb_engine_ops mb_chain_engine = {
    .begin = begin, .advance = chain_advance, .run = chain_run};
