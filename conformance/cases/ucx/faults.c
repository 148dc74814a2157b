/* The planted faults of cases.c, as wrappers of UCP's functions. */
#include "conformance/cases/ucx/pair.h"
#include <matchbench/transport.h>
#include <string.h>
#include <sys/eventfd.h>

static struct mb_ucp_calls sound;
static const char *planted;

#define PLANTED(id) (strcmp(planted, #id) == 0)

static bool has(const ucp_request_param_t *param, uint32_t attr)
{
    return (param->op_attr_mask & attr) != 0;
}

static ucs_status_t replaced(bool is_planted, ucs_status_t status, ucs_status_t right,
                             ucs_status_t wrong)
{
    return is_planted && status == right ? wrong : status;
}

/* ---- Requests and tags ---- */

static ucs_status_ptr_t tag_send(ucp_ep_h ep, const void *buffer, size_t count, ucp_tag_t tag,
                                 const ucp_request_param_t *param)
{
    ucp_request_param_t changed = *param;
    bool is_iov = has(param, UCP_OP_ATTR_FIELD_DATATYPE) && param->datatype == ucp_dt_make_iov();
    if (PLANTED(hint_loses_request) && has(param, UCP_OP_ATTR_FLAG_FAST_CMPL))
        changed.op_attr_mask &= ~(uint32_t)UCP_OP_ATTR_FIELD_REQUEST;
    if (PLANTED(sixty_four_entries) && is_iov)
        count = mb_min(count, 64);
    count -= (PLANTED(one_size_short) && count == 8190) || (PLANTED(lost_element) && count == 250);
    return sound.tag_send_nbx(ep, buffer, count, tag, &changed);
}

static ucs_status_t tag_test(void *request, ucp_tag_recv_info_t *info)
{
    ucs_status_t status = sound.tag_recv_request_test(request, info);
    if (PLANTED(half_tag))
        info->sender_tag &= UINT32_MAX;
    status = replaced(PLANTED(silent_truncation), status, UCS_ERR_MESSAGE_TRUNCATED, UCS_OK);
    status = replaced(PLANTED(silent_cancel), status, UCS_ERR_CANCELED, UCS_OK);
    return replaced(PLANTED(silent_unpack_error), status, UCS_ERR_IO_ERROR, UCS_OK);
}

static ucs_status_t check_status(void *request)
{
    return replaced(PLANTED(silent_refusal), sound.request_check_status(request), UCS_ERR_REJECTED,
                    UCS_OK);
}

static void request_free(void *request)
{
    if (!PLANTED(free_ignored) || sound.request_check_status(request) != UCS_INPROGRESS)
        sound.request_free(request);
}

/* ---- Active messages and streams ---- */

static ucs_status_ptr_t am_send(ucp_ep_h ep, unsigned id, const void *header, size_t header_length,
                                const void *buffer, size_t count, const ucp_request_param_t *param)
{
    ucp_request_param_t changed = *param;
#if MB_UCP_HEADERS_SINCE(12)
    count -= PLANTED(hint_loses_byte) && has(param, UCP_OP_ATTR_FLAG_MULTI_SEND) && count > 0;
#endif
    if (PLANTED(rendezvous_ignored))
        changed.flags &= ~(uint32_t)UCP_AM_SEND_FLAG_RNDV;
    if (PLANTED(repeats) && count == 0 && header_length == 77) {
        void *first = sound.am_send_nbx(ep, id, header, header_length, buffer, count,
                                        &(ucp_request_param_t){0});
        if (UCS_PTR_IS_PTR(first))
            sound.request_free(first);
    }
    header_length -= PLANTED(short_header) && header_length > 64;
    return sound.am_send_nbx(ep, PLANTED(short_id) && id == 256 ? 0 : id, header, header_length,
                             buffer, count, &changed);
}

static ucs_status_ptr_t am_recv(ucp_worker_h worker, void *descriptor, void *buffer, size_t count,
                                const ucp_request_param_t *param)
{
    ucp_request_param_t changed = *param;
    if (PLANTED(no_length))
        changed.op_attr_mask &= ~(uint32_t)UCP_OP_ATTR_FIELD_RECV_INFO;
    return sound.am_recv_data_nbx(worker, descriptor, buffer, count, &changed);
}

static ucs_status_ptr_t stream_send(ucp_ep_h ep, const void *buffer, size_t count,
                                    const ucp_request_param_t *param)
{
    bool late = PLANTED(hint_shifts_data) && has(param, UCP_OP_ATTR_FLAG_FAST_CMPL) &&
                !has(param, UCP_OP_ATTR_FIELD_DATATYPE);
    return sound.stream_send_nbx(ep, (const char *)buffer + late, count, param);
}

static ucs_status_ptr_t stream_recv(ucp_ep_h ep, void *buffer, size_t count, size_t *length,
                                    const ucp_request_param_t *param)
{
    ucp_request_param_t changed = *param;
    if (PLANTED(wait_all_ignored))
        changed.flags &= ~(uint32_t)UCP_STREAM_RECV_FLAG_WAITALL;
    return sound.stream_recv_nbx(ep, buffer, count, length, &changed);
}

static ucs_status_t stream_test(void *request, size_t *length)
{
    ucs_status_t status = sound.stream_recv_request_test(request, length);
    if (PLANTED(length_in_elements) && status == UCS_OK)
        *length /= 8;
    return replaced(PLANTED(wrong_cancel_status), status, UCS_ERR_CANCELED, UCS_ERR_IO_ERROR);
}

static ssize_t stream_poll(ucp_worker_h worker, ucp_stream_poll_ep_t *eps, size_t most,
                           unsigned flags)
{
    ssize_t count = sound.stream_worker_poll(worker, eps, most, flags);
    for (ssize_t i = 0; i < count && PLANTED(no_user_data); i++)
        eps[i].user_data = NULL;
    return count;
}

/* ---- Remote memory ---- */

static ucs_status_ptr_t atomic_op(ucp_ep_h ep, ucp_atomic_op_t opcode, const void *buffer,
                                  size_t count, uint64_t remote, ucp_rkey_h rkey,
                                  const ucp_request_param_t *param)
{
    static unsigned additions;
    if (PLANTED(narrow_or) && opcode == UCP_ATOMIC_OP_OR &&
        param->datatype == ucp_dt_make_contig(4))
        opcode = UCP_ATOMIC_OP_XOR;
    if (PLANTED(lost_addition) && opcode == UCP_ATOMIC_OP_ADD && ++additions % 97 == 0)
        return NULL;
    return sound.atomic_op_nbx(ep, opcode, buffer, count, remote, rkey, param);
}

static struct short_put {
    uint64_t word;
    uint64_t remote;
    ucp_rkey_h rkey; /* NULL if there is none */
} last_put, fenced_put;

static ucs_status_ptr_t put(ucp_ep_h ep, const void *buffer, size_t count, uint64_t remote,
                            ucp_rkey_h rkey, const ucp_request_param_t *param)
{
    if (PLANTED(late_put) && count == sizeof last_put.word) {
        last_put = (struct short_put){0, remote, rkey};
        mb_buffer_read(buffer, &last_put.word, count);
    }
    count -= PLANTED(typed_put_short) && has(param, UCP_OP_ATTR_FIELD_MEMORY_TYPE) && count > 0;
    return sound.put_nbx(ep, buffer, count, remote, rkey, param);
}

static ucs_status_t fence(ucp_worker_h worker)
{
    fenced_put = last_put;
    return sound.worker_fence(worker);
}

static ucs_status_ptr_t ep_flush(ucp_ep_h ep, const ucp_request_param_t *param)
{
    if (fenced_put.rkey != NULL) {
        void *again = sound.put_nbx(ep, &fenced_put.word, sizeof fenced_put.word, fenced_put.remote,
                                    fenced_put.rkey, &(ucp_request_param_t){0});
        if (UCS_PTR_IS_PTR(again))
            sound.request_free(again);
    }
    last_put.rkey = fenced_put.rkey = NULL;
    return sound.ep_flush_nbx(ep, param);
}

static ucs_status_ptr_t worker_flush(ucp_worker_h worker, const ucp_request_param_t *param)
{
    return PLANTED(empty_flush) ? NULL : sound.worker_flush_nbx(worker, param);
}

static ucs_status_t mem_query(ucp_mem_h memh, ucp_mem_attr_t *attr)
{
    ucs_status_t status = sound.mem_query(memh, attr);
    attr->length /= PLANTED(short_mapping) ? 2 : 1;
    return status;
}

/* ---- Workers ---- */

static bool is_edge_triggered;

static ucs_status_t worker_create(ucp_context_h context, const ucp_worker_params_t *params,
                                  ucp_worker_h *worker)
{
    ucp_worker_params_t changed = *params;
#if MB_UCP_HEADERS_SINCE(12)
    if (PLANTED(unaligned))
        changed.field_mask &= ~(uint64_t)UCP_WORKER_PARAM_FIELD_AM_ALIGNMENT;
#endif
    if (PLANTED(no_event_data))
        changed.user_data = NULL;
    is_edge_triggered = (params->events & UCP_WAKEUP_EDGE) != 0;
    return sound.worker_create(context, &changed, worker);
}

static ucs_status_t get_efd(ucp_worker_h worker, int *fd)
{
    if (!PLANTED(dead_descriptor))
        return sound.worker_get_efd(worker, fd);
    *fd = eventfd(0, EFD_CLOEXEC);
    return UCS_OK;
}

static ucs_status_t arm(ucp_worker_h worker)
{
    return PLANTED(cannot_arm) && is_edge_triggered ? UCS_ERR_IO_ERROR : sound.worker_arm(worker);
}

static ucs_status_t worker_wait(ucp_worker_h worker)
{
    return PLANTED(wait_fails) ? UCS_ERR_IO_ERROR : sound.worker_wait(worker);
}

static ucs_status_t worker_signal(ucp_worker_h worker)
{
    return PLANTED(lost_signal) ? UCS_OK : sound.worker_signal(worker);
}

/* ---- Endpoints ---- */

static ucp_err_handler_cb_t sound_handler;

static void handle_error(void *arg, ucp_ep_h ep, ucs_status_t status)
{
    status = replaced(PLANTED(rejection_misnamed), status, UCS_ERR_REJECTED, UCS_ERR_UNREACHABLE);
    sound_handler(arg, ep,
                  PLANTED(handler_told_ok) && status != UCS_ERR_REJECTED ? UCS_OK : status);
}

static ucs_status_t ep_create(ucp_worker_h worker, const ucp_ep_params_t *params, ucp_ep_h *ep)
{
    ucp_ep_params_t changed = *params;
    if ((params->field_mask & UCP_EP_PARAM_FIELD_ERR_HANDLER) != 0) {
        sound_handler = params->err_handler.cb;
        changed.err_handler.cb = handle_error;
    }
    return sound.ep_create(worker, &changed, ep);
}

static ucs_status_ptr_t ep_close(ucp_ep_h ep, const ucp_request_param_t *param)
{
    return PLANTED(close_fails) ? UCS_STATUS_PTR(UCS_ERR_TIMED_OUT) : sound.ep_close_nbx(ep, param);
}

mb_status mb_ucp_plant(mb_ep *ep, const struct mb_fault *fault)
{
    if (mb_ucp_bind(ep, &(void *){NULL}) == NULL)
        return mb_fail(MB_ERR_ARG, "the fault %s needs UCX as its target", fault->name);
    if (planted == NULL)
        sound = mb_ucp;
    planted = strchr(fault->name, '/') + 1;
    mb_ucp.tag_send_nbx = tag_send;
    mb_ucp.tag_recv_request_test = tag_test;
    mb_ucp.request_check_status = check_status;
    mb_ucp.request_free = request_free;
    mb_ucp.am_send_nbx = am_send;
    mb_ucp.am_recv_data_nbx = am_recv;
    mb_ucp.stream_send_nbx = stream_send;
    mb_ucp.stream_recv_nbx = stream_recv;
    mb_ucp.stream_recv_request_test = stream_test;
    mb_ucp.stream_worker_poll = stream_poll;
    mb_ucp.atomic_op_nbx = atomic_op;
    mb_ucp.put_nbx = put;
    mb_ucp.worker_fence = fence;
    mb_ucp.ep_flush_nbx = ep_flush;
    mb_ucp.worker_flush_nbx = worker_flush;
    mb_ucp.mem_query = mem_query;
    mb_ucp.worker_create = worker_create;
    mb_ucp.worker_get_efd = get_efd;
    mb_ucp.worker_arm = arm;
    mb_ucp.worker_wait = worker_wait;
    mb_ucp.worker_signal = worker_signal;
    mb_ucp.ep_create = ep_create;
    mb_ucp.ep_close_nbx = ep_close;
    return MB_OK;
}
