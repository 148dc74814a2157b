/* Tagged messages. Each operation is one UCP call. */
#include "impl/transport/ucx/ucx.h"
#include "impl/util/compiler.h"
#include "impl/util/cursor.h"
#include <string.h>

_Static_assert(sizeof(ucp_dt_iov_t) == sizeof(struct iovec) &&
                   offsetof(ucp_dt_iov_t, length) == offsetof(struct iovec, iov_len),
               "an iovec list is handed to UCP as it is");

/* A buffer or a list, in UCP's terms. */
struct data {
    void *buffer;
    size_t count;
    size_t bytes;
    ucp_request_param_t param;
};

static inline void describe_buffer(struct data *data, const void *buf, size_t len)
{
    data->buffer = (void *)buf;
    data->count = data->bytes = len;
    data->param.op_attr_mask = 0;
}

static void describe_list(struct data *data, const struct iovec *iov, size_t count)
{
    describe_buffer(data, iov, count);
    mb_iov_total(iov, count, &data->bytes);
    if (count > 0) {
        data->param.op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE;
        data->param.datatype = ucp_dt_make_iov();
    }
}

static inline ucp_tag_t bits_of(uint32_t context, int source, uint64_t tag)
{
    return (uint64_t)context << MB_UCX_CONTEXT_SHIFT |
           ((uint64_t)source << MB_UCX_SOURCE_SHIFT & MB_UCX_SOURCE_BITS) | (tag & MB_UCX_TAG_BITS);
}

static inline ucp_tag_t mask_of(struct mb_key from)
{
    return MB_UCX_CONTEXT_BITS | (from.rank == MB_ANY_SOURCE ? 0 : MB_UCX_SOURCE_BITS) |
           (from.tag == MB_ANY_TAG ? 0 : MB_UCX_TAG_BITS);
}

static inline ucp_tag_t wanted_bits(struct mb_key from)
{
    return bits_of(from.context, from.rank, from.tag) & mask_of(from);
}

static inline mb_status started(const char *call, ucs_status_ptr_t result, struct mb_request ours,
                                mb_request **req)
{
    if (result == NULL)
        return ours.receives ? mb_fail(MB_ERR_TRANSPORT, "ucx: %s gave no request", call) : MB_OK;
    if (UCS_PTR_IS_ERR(result))
        return mb_ucx_fail(call, UCS_PTR_STATUS(result));
    *req = result;
    **req = ours;
    return MB_PENDING;
}

static inline mb_status start_send(const struct mb_ucx *ucx, bool synchronous, struct mb_key to,
                                   const struct data *data, mb_request **req)
{
    ucs_status_ptr_t result = (synchronous ? ucp_tag_send_sync_nbx : ucp_tag_send_nbx)(
        ucx->peers[to.rank], data->buffer, data->count, bits_of(to.context, ucx->rank, to.tag),
        &data->param);
    return started(synchronous ? "ucp_tag_send_sync_nbx" : "ucp_tag_send_nbx", result,
                   (struct mb_request){0}, req);
}

/* A receive always gets a request, even if its message is waiting. */
static inline mb_status start_recv(const struct mb_ucx *ucx, struct mb_key from, struct data *data,
                                   mb_request **req)
{
    data->param.op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
    ucs_status_ptr_t result = ucp_tag_recv_nbx(ucx->worker, data->buffer, data->count,
                                               wanted_bits(from), mask_of(from), &data->param);
    return started("ucp_tag_recv_nbx", result, (struct mb_request){data->bytes, true}, req);
}

static mb_status start_message_recv(const struct mb_ucx *ucx, mb_message *message,
                                    struct data *data, mb_request **req)
{
    data->param.op_attr_mask |= UCP_OP_ATTR_FLAG_NO_IMM_CMPL;
    ucs_status_ptr_t result = ucp_tag_msg_recv_nbx(ucx->worker, data->buffer, data->count,
                                                   (ucp_tag_message_h)message, &data->param);
    return started("ucp_tag_msg_recv_nbx", result, (struct mb_request){data->bytes, true}, req);
}

static mb_status op_send(void *self, struct mb_key to, const void *buf, size_t len,
                         mb_request **req)
{
    struct data data;
    describe_buffer(&data, buf, len);
    return start_send(self, false, to, &data, req);
}

static mb_status op_ssend(void *self, struct mb_key to, const void *buf, size_t len,
                          mb_request **req)
{
    struct data data;
    describe_buffer(&data, buf, len);
    return start_send(self, true, to, &data, req);
}

static mb_status op_sendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                          mb_request **req)
{
    struct data data;
    describe_list(&data, iov, count);
    return start_send(self, false, to, &data, req);
}

static mb_status op_ssendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                           mb_request **req)
{
    struct data data;
    describe_list(&data, iov, count);
    return start_send(self, true, to, &data, req);
}

static mb_status op_recv(void *self, struct mb_key from, void *buf, size_t len, mb_request **req)
{
    struct data data;
    describe_buffer(&data, buf, len);
    return start_recv(self, from, &data, req);
}

static mb_status op_recvv(void *self, struct mb_key from, const struct iovec *iov, size_t count,
                          mb_request **req)
{
    struct data data;
    describe_list(&data, iov, count);
    return start_recv(self, from, &data, req);
}

static mb_status op_message_recv(void *self, mb_message *message, void *buf, size_t len,
                                 mb_request **req)
{
    struct data data;
    describe_buffer(&data, buf, len);
    return start_message_recv(self, message, &data, req);
}

static mb_status op_message_recvv(void *self, mb_message *message, const struct iovec *iov,
                                  size_t count, mb_request **req)
{
    struct data data;
    describe_list(&data, iov, count);
    return start_message_recv(self, message, &data, req);
}

static unsigned op_progress(void *self)
{
    struct mb_ucx *ucx = self;
    if (MB_UNLIKELY(ucx->other_worker != NULL))
        return ucp_worker_progress(ucx->other_worker) + ucp_worker_progress(ucx->worker);
    return ucp_worker_progress(ucx->worker);
}

/* A field that the library leaves unset must not look right. */
static inline ucp_tag_recv_info_t *poisoned(ucp_tag_recv_info_t *info)
{
    return memset(info, 0x5a, sizeof *info);
}

static void read_info(const ucp_tag_recv_info_t *info, struct mb_envelope *envelope)
{
    envelope->source = (int)((info->sender_tag & MB_UCX_SOURCE_BITS) >> MB_UCX_SOURCE_SHIFT);
    envelope->tag = info->sender_tag & MB_UCX_TAG_BITS;
    envelope->length = envelope->full_length = info->length;
    envelope->error = MB_OK;
}

static inline mb_status op_inspect(void *self, mb_request *req, struct mb_envelope *envelope)
{
    (void)self;
    bool receives = req->receives;
    ucp_tag_recv_info_t info;
    ucs_status_t state =
        receives ? ucp_tag_recv_request_test(req, poisoned(&info)) : ucp_request_check_status(req);
    if (state == UCS_INPROGRESS)
        return MB_PENDING;
    mb_status result = state == UCS_OK ? MB_OK : mb_ucx_fail("a request", state);
    if (envelope == NULL)
        return result;
    if (receives && (result == MB_OK || result == MB_ERR_TRUNCATED))
        read_info(&info, envelope);
    /* UCP does not say which length a truncation reports. One beyond the buffer is the whole. */
    if (receives && result == MB_ERR_TRUNCATED) {
        if (envelope->length > req->room)
            envelope->length = req->room;
        else
            envelope->full_length = MB_LENGTH_UNKNOWN;
    }
    return envelope->error = result;
}

static mb_status op_test(void *self, mb_request *req, struct mb_envelope *envelope)
{
    mb_status result = op_inspect(self, req, envelope);
    if (result == MB_PENDING) {
        op_progress(self);
        result = op_inspect(self, req, envelope);
    }
    if (result != MB_PENDING)
        ucp_request_free(req);
    return result;
}

static mb_status op_cancel(void *self, mb_request *req)
{
    ucp_request_cancel(((struct mb_ucx *)self)->worker, req);
    return MB_OK;
}

static ucp_tag_message_h look(struct mb_ucx *ucx, struct mb_key from, bool remove,
                              struct mb_envelope *envelope)
{
    ucp_tag_recv_info_t info;
    ucp_worker_progress(ucx->worker);
    ucp_tag_message_h found =
        ucp_tag_probe_nb(ucx->worker, wanted_bits(from), mask_of(from), remove, poisoned(&info));
    if (found != NULL && envelope != NULL)
        read_info(&info, envelope);
    return found;
}

static mb_status op_probe(void *self, struct mb_key from, struct mb_envelope *envelope)
{
    return look(self, from, false, envelope) != NULL ? MB_OK : MB_NO_MATCH;
}

static mb_status op_claim(void *self, struct mb_key from, struct mb_envelope *envelope,
                          mb_message **message)
{
    ucp_tag_message_h found = look(self, from, true, envelope);
    if (found == NULL)
        return MB_NO_MATCH;
    *message = (mb_message *)found;
    return MB_OK;
}

static const struct mb_matcher_ops ops = {
    .size = sizeof ops,
    .open = mb_ucx_open,
    .close = mb_ucx_close,
    .progress = op_progress,
    .send = op_send,
    .ssend = op_ssend,
    .sendv = op_sendv,
    .ssendv = op_ssendv,
    .recv = op_recv,
    .recvv = op_recvv,
    .test = op_test,
    .inspect = op_inspect,
    .cancel = op_cancel,
    .probe = op_probe,
    .claim = op_claim,
    .message_recv = op_message_recv,
    .message_recvv = op_message_recvv,
    .window_open = mb_ucx_window_open,
    .window_close = mb_ucx_window_close,
    .remote_open = mb_ucx_remote_open,
    .remote_close = mb_ucx_remote_close,
    .put = mb_ucx_put,
    .get = mb_ucx_get,
    .extension = mb_ucx_extension,
};

const struct mb_transport mb_transport_entry = {
    .size = sizeof mb_transport_entry,
    .abi = MB_TRANSPORT_ABI,
    .name = "ucx",
    .matcher = &ops,
};
