#include "impl/endpoint/matcher_ops.h"
#include "impl/base/sized.h"

static mb_status lacks(const char *what)
{
    return mb_fail(MB_ERR_UNSUPPORTED, "this target does not offer %s", what);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static mb_status no_ssend(void *self, struct mb_key to, const void *buf, size_t len,
                          mb_request **req)
{
    return lacks("synchronous send");
}

static mb_status no_iovec(void *self, struct mb_key key, const struct iovec *iov, size_t count,
                          mb_request **req)
{
    return lacks("this call with an iovec");
}

static mb_status no_vector(void *self, struct mb_key key, const struct mb_vector *vector,
                           mb_request **req)
{
    return lacks("vectors");
}

static mb_status no_cancel(void *self, mb_request *req)
{
    return lacks("cancel");
}

static mb_status no_probe(void *self, struct mb_key from, struct mb_envelope *envelope)
{
    return lacks("probe");
}

static mb_status no_claim(void *self, struct mb_key from, struct mb_envelope *envelope,
                          mb_message **message)
{
    return lacks("matched probe");
}

static mb_status no_message_recv(void *self, mb_message *message, void *buf, size_t len,
                                 mb_request **req)
{
    return lacks("matched receive");
}

static mb_status no_message_recvv(void *self, mb_message *message, const struct iovec *iov,
                                  size_t count, mb_request **req)
{
    return lacks("matched receive with an iovec");
}

static mb_status no_message_discard(void *self, mb_message *message)
{
    return lacks("discard");
}

static mb_status no_window_open(void *self, void *base, size_t len, struct mb_window_key *key,
                                mb_window **window)
{
    return lacks("put and get");
}

static void no_window_close(void *self, mb_window *window)
{
}

static mb_status no_remote_open(void *self, int rank, const struct mb_window_key *key,
                                mb_remote **remote)
{
    return lacks("put and get");
}

static void no_remote_close(void *self, mb_remote *remote)
{
}

static mb_status no_put(void *self, mb_remote *remote, size_t offset, const void *buf, size_t len,
                        mb_counter *counter)
{
    return lacks("put");
}

static mb_status no_get(void *self, mb_remote *remote, size_t offset, void *buf, size_t len,
                        mb_counter *counter)
{
    return lacks("get");
}

static mb_status no_window_open_direct(void *self, void *base, size_t len, unsigned flags,
                                       struct mb_window_key *key, mb_window **window)
{
    return lacks("direct windows");
}

static mb_status no_window_allocate(void *self, size_t len, size_t alignment, unsigned flags,
                                    void **base, struct mb_window_key *key, mb_window **window)
{
    return lacks("direct windows");
}

static mb_status no_remote_map(void *self, mb_remote *remote, void **base)
{
    return lacks("direct windows");
}

static bool no_remote_is_direct(void *self, const mb_remote *remote)
{
    return false;
}

static void *no_remote_address(void *self, mb_remote *remote)
{
    return NULL;
}

static mb_status no_access_runs(void *self, mb_remote *remote, bool put, const struct mb_run *runs,
                                size_t count, mb_counter *counter)
{
    return lacks("lists of runs");
}

static mb_status no_atomic(void *self, mb_remote *remote, size_t offset,
                           const struct mb_access *access, mb_counter *counter)
{
    return lacks("atomics");
}

static void no_batch(void *self, bool begin)
{
}

static const void *no_extension(void *self, const char *name)
{
    return NULL;
}

#pragma GCC diagnostic pop

#define FILL(op, absent) (ours->op = ours->op != NULL ? ours->op : (absent))

mb_status mb_matcher_ops_adopt(const char *name, const struct mb_matcher_ops *theirs,
                               struct mb_matcher_ops *ours)
{
    mb_sized_copy(theirs, sizeof *ours, ours);
    if (!ours->close || !ours->progress || !ours->send || !ours->recv || !ours->test ||
        !ours->inspect)
        return mb_fail(MB_ERR_ARG, "%s: a matcher needs close, progress, send, recv, test, inspect",
                       name);
    ours->size = sizeof *ours;
    FILL(ssend, no_ssend);
    FILL(sendv, no_iovec);
    FILL(ssendv, no_iovec);
    FILL(recvv, no_iovec);
    FILL(cancel, no_cancel);
    FILL(probe, no_probe);
    FILL(claim, no_claim);
    FILL(message_recv, no_message_recv);
    FILL(message_recvv, no_message_recvv);
    FILL(message_discard, no_message_discard);
    FILL(window_open, no_window_open);
    FILL(window_close, no_window_close);
    FILL(remote_open, no_remote_open);
    FILL(remote_close, no_remote_close);
    FILL(put, no_put);
    FILL(get, no_get);
    FILL(batch, no_batch);
    FILL(extension, no_extension);
    FILL(window_open_direct, no_window_open_direct);
    FILL(window_allocate, no_window_allocate);
    FILL(remote_map, no_remote_map);
    FILL(remote_is_direct, no_remote_is_direct);
    FILL(access_runs, no_access_runs);
    FILL(atomic, no_atomic);
    FILL(remote_address, no_remote_address);
    FILL(send_vector, no_vector);
    FILL(recv_vector, no_vector);
    return MB_OK;
}

#define NEEDS(op, needed, absent)                                                                  \
    (ops->op = (capabilities & (needed)) == (needed) ? ops->op : (absent))

void mb_matcher_ops_restrict(struct mb_matcher_ops *ops, uint64_t capabilities)
{
    NEEDS(ssend, MB_CAP_SSEND, no_ssend);
    NEEDS(sendv, MB_CAP_IOVEC, no_iovec);
    NEEDS(ssendv, MB_CAP_IOVEC | MB_CAP_SSEND, no_iovec);
    NEEDS(recvv, MB_CAP_IOVEC, no_iovec);
    NEEDS(cancel, MB_CAP_CANCEL, no_cancel);
    NEEDS(probe, MB_CAP_PROBE, no_probe);
    NEEDS(claim, MB_CAP_CLAIM, no_claim);
    NEEDS(message_recvv, MB_CAP_IOVEC, no_message_recvv);
    NEEDS(message_discard, MB_CAP_DISCARD, no_message_discard);
    NEEDS(window_open, MB_CAP_RMA, no_window_open);
    NEEDS(window_open_direct, MB_CAP_RMA, no_window_open_direct);
    NEEDS(window_allocate, MB_CAP_RMA, no_window_allocate);
    NEEDS(remote_open, MB_CAP_RMA, no_remote_open);
}
