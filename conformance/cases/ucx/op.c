#include "conformance/cases/ucx/op.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define ANY_CALL (MB_UCP_OWN_REQUEST | MB_UCP_CALLBACK | MB_UCP_NO_IMM | MB_UCP_FREES)
#define ANY_DATA (ANY_CALL | MB_UCP_MEMORY_TYPE | MB_UCP_MEMH)
#define HINTS (MB_UCP_FAST | MB_UCP_MULTI)
#define ANY_SEND (ANY_DATA | HINTS | MB_UCP_FORCE_IMM)

/* A call that never completes at once, or that uses up a handle even if it fails, is not forced. */
static const struct {
    const char *name;
    unsigned flags;
} calls[MB_UCP_CALL_COUNT] = {
    [MB_UCP_TAG_SEND] = {"ucp_tag_send_nbx", ANY_SEND},
    [MB_UCP_TAG_SEND_SYNC] = {"ucp_tag_send_sync_nbx", ANY_DATA | HINTS},
    [MB_UCP_AM_SEND] = {"ucp_am_send_nbx", ANY_SEND},
    [MB_UCP_STREAM_SEND] = {"ucp_stream_send_nbx", ANY_SEND},
    [MB_UCP_TAG_RECV] = {"ucp_tag_recv_nbx", ANY_DATA | MB_UCP_FORCE_IMM | MB_UCP_RECV_INFO},
    [MB_UCP_TAG_MSG_RECV] = {"ucp_tag_msg_recv_nbx", ANY_DATA | MB_UCP_RECV_INFO},
    [MB_UCP_AM_RECV] = {"ucp_am_recv_data_nbx", ANY_DATA | MB_UCP_RECV_INFO},
    [MB_UCP_STREAM_RECV] = {"ucp_stream_recv_nbx", ANY_DATA | MB_UCP_FORCE_IMM},
    [MB_UCP_PUT] = {"ucp_put_nbx", ANY_SEND},
    [MB_UCP_GET] = {"ucp_get_nbx", ANY_SEND},
    [MB_UCP_ATOMIC] = {"ucp_atomic_op_nbx", ANY_SEND & ~MB_UCP_MEMH},
    [MB_UCP_EP_FLUSH] = {"ucp_ep_flush_nbx", ANY_CALL},
    [MB_UCP_WORKER_FLUSH] = {"ucp_worker_flush_nbx", ANY_CALL},
    [MB_UCP_EP_CLOSE] = {"ucp_ep_close_nbx", ANY_CALL},
};

/* In the order of mb_ucp_flag. The bits of a later release than the headers' are 0. */
static const struct {
    const char *name;
    uint32_t attr;
} flag_list[] = {
    {"request", UCP_OP_ATTR_FIELD_REQUEST},
    {"callback", UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA},
    {"no_imm", UCP_OP_ATTR_FLAG_NO_IMM_CMPL},
    {"force_imm", UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL},
    {"fast", UCP_OP_ATTR_FLAG_FAST_CMPL},
#if MB_UCP_HEADERS_SINCE(12)
    {"multi", UCP_OP_ATTR_FLAG_MULTI_SEND},
#else
    {"multi"},
#endif
    {"memory_type", UCP_OP_ATTR_FIELD_MEMORY_TYPE},
#if MB_UCP_HEADERS_SINCE(13)
    {"memh", UCP_OP_ATTR_FIELD_MEMH},
#else
    {"memh"},
#endif
    {"frees", UCP_OP_ATTR_FIELD_CALLBACK},
    {"recv_info", UCP_OP_ATTR_FIELD_RECV_INFO},
};

const char *mb_ucp_call_name(enum mb_ucp_call call)
{
    return calls[call].name;
}

struct mb_ucp_flag_names mb_ucp_flag_names(unsigned flags)
{
    struct mb_ucp_flag_names names = {"none"};
    size_t len = 0;
    for (size_t i = 0; i < MB_COUNT(flag_list); i++)
        if ((flags & 1U << i) != 0)
            len += (size_t)snprintf(names.text + len, sizeof names.text - len, "%s%s",
                                    len > 0 ? "+" : "", flag_list[i].name);
    return names;
}

static bool has_all(unsigned flags, unsigned wanted)
{
    return (flags & wanted) == wanted;
}

bool mb_ucp_flags_due(struct mb_ucp_pair *p, enum mb_ucp_call call, enum mb_ucp_type type,
                      unsigned flags)
{
    unsigned allowed = calls[call].flags & ~(mb_ucp_type_is_contiguous(type) ? 0U : MB_UCP_MEMH);
    for (size_t i = 0; i < MB_COUNT(flag_list); i++)
        allowed &= ~((unsigned)(flag_list[i].attr == 0) << i);
    if (!has_all(allowed, flags) || has_all(flags, HINTS) ||
        has_all(flags, MB_UCP_NO_IMM | MB_UCP_FORCE_IMM))
        return false;
    /* Freeing is tried only with the flags that change when the callback comes. */
    if (has_all(flags, MB_UCP_FREES))
        return (flags & ~(unsigned)(MB_UCP_FREES | MB_UCP_NO_IMM)) == MB_UCP_CALLBACK &&
               mb_ucp_sample(p, 2);
    return (flags & (flags - 1)) == 0 || mb_ucp_sample(p, 16);
}

/* ---- Starting ---- */

static void sent(void *request, ucs_status_t status, void *user_data)
{
    struct mb_ucp_op *op = user_data;
    op->callbacks++;
    op->callback_request = request;
    op->callback_status = status;
    if (has_all(op->args.flags, MB_UCP_FREES))
        mb_ucp.request_free(request);
}

static void received(void *request, ucs_status_t status, size_t length, void *user_data)
{
    struct mb_ucp_op *op = user_data;
    sent(request, status, op);
    op->by_callback = (struct mb_ucp_report){"callback_info", "its callback", {.length = length}};
}

static void received_tagged(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
                            void *user_data)
{
    struct mb_ucp_op *op = user_data;
    /* info lies in the request, which may now be freed. */
    ucp_tag_recv_info_t copy = status == UCS_OK ? *info : (ucp_tag_recv_info_t){0};
    received(request, status, 0, op);
    op->by_callback.info = copy;
}

static bool is_tagged_receive(const struct mb_ucp_op *op)
{
    return op->args.call == MB_UCP_TAG_RECV || op->args.call == MB_UCP_TAG_MSG_RECV;
}

static void map_buffer(struct mb_ucp_op *op)
{
    const struct mb_ucp_data *data = op->args.data;
    ucp_mem_map_params_t params = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
        .address = (char *)data->buffer - data->list.gap,
        .length = data->len + 2 * data->list.gap,
    };
    mb_ucp_must(op->p, "ucp_mem_map", mb_ucp.mem_map(op->p->context, &params, &op->memh));
#if MB_UCP_HEADERS_SINCE(13)
    op->param.memh = op->memh;
#endif
}

/* UCP's part lies before the pointer, and it need not be cleared. */
static void *own_request(struct mb_ucp_pair *p)
{
    size_t size = mb_round_up(p->request_size, sizeof(max_align_t));
    char *room = memset(mb_case_scratch(p->c, size + sizeof(uint64_t)), MB_POISON, size);
    return room + size;
}

static void set_param(struct mb_ucp_op *op)
{
    const struct mb_ucp_args *args = &op->args;
    ucp_request_param_t *param = &op->param;
    /* A field that the mask leaves out must be ignored. */
    memset(param, MB_POISON, sizeof *param);
    param->op_attr_mask = 0;
    for (size_t i = 0; i < MB_COUNT(flag_list); i++)
        param->op_attr_mask |= (args->flags & 1U << i) != 0 ? flag_list[i].attr : 0;
    if (args->own_flags != 0) {
        param->op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
        param->flags = args->own_flags;
    }
    if (args->call == MB_UCP_ATOMIC || (args->data != NULL && args->data->type != MB_UCP_BYTES)) {
        param->op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
        param->datatype =
            args->data != NULL ? args->data->datatype : ucp_dt_make_contig(args->width);
    }
    if (args->reply != NULL) {
        param->op_attr_mask |= UCP_OP_ATTR_FIELD_REPLY_BUFFER;
        param->reply_buffer = args->reply;
    }
    if (has_all(args->flags, MB_UCP_OWN_REQUEST))
        param->request = own_request(op->p);
    if (has_all(args->flags, MB_UCP_MEMORY_TYPE))
        param->memory_type = UCS_MEMORY_TYPE_HOST;
    if (has_all(args->flags, MB_UCP_MEMH) && args->data != NULL)
        map_buffer(op);
    memset(&op->at_once.info, MB_POISON, sizeof op->at_once.info);
    if (has_all(args->flags, MB_UCP_RECV_INFO) && is_tagged_receive(op))
        param->recv_info.tag_info = &op->at_once.info;
    else if (has_all(args->flags, MB_UCP_RECV_INFO))
        param->recv_info.length = &op->at_once.info.length;
    if (!has_all(args->flags, MB_UCP_CALLBACK))
        return;
    param->user_data = op;
    if (is_tagged_receive(op))
        param->cb.recv = received_tagged;
    else if (args->call == MB_UCP_AM_RECV)
        param->cb.recv_am = received;
    else if (args->call == MB_UCP_STREAM_RECV)
        param->cb.recv_stream = received;
    else
        param->cb.send = sent;
}

static ucs_status_ptr_t make_call(struct mb_ucp_op *op)
{
    const struct mb_ucp_args *a = &op->args;
    const ucp_request_param_t *param = &op->param;
    ucp_worker_h worker = op->p->worker;
    void *buffer = a->data != NULL ? a->data->buffer : NULL;
    size_t count = a->data != NULL ? a->data->count : 0;
    switch (a->call) {
    case MB_UCP_TAG_SEND: return mb_ucp.tag_send_nbx(a->ep, buffer, count, a->tag, param);
    case MB_UCP_TAG_SEND_SYNC: return mb_ucp.tag_send_sync_nbx(a->ep, buffer, count, a->tag, param);
    case MB_UCP_AM_SEND:
        return mb_ucp.am_send_nbx(a->ep, a->id, a->header, a->header_length, buffer, count, param);
    case MB_UCP_STREAM_SEND: return mb_ucp.stream_send_nbx(a->ep, buffer, count, param);
    case MB_UCP_TAG_RECV:
        return mb_ucp.tag_recv_nbx(worker, buffer, count, a->tag, UINT64_MAX, param);
    case MB_UCP_TAG_MSG_RECV:
        return mb_ucp.tag_msg_recv_nbx(worker, buffer, count, a->handle, param);
    case MB_UCP_AM_RECV: return mb_ucp.am_recv_data_nbx(worker, a->handle, buffer, count, param);
    case MB_UCP_STREAM_RECV:
        return mb_ucp.stream_recv_nbx(a->ep, buffer, count, &op->at_once.info.length, param);
    case MB_UCP_PUT: return mb_ucp.put_nbx(a->ep, buffer, count, a->remote, a->rkey, param);
    case MB_UCP_GET: return mb_ucp.get_nbx(a->ep, buffer, count, a->remote, a->rkey, param);
    case MB_UCP_ATOMIC:
        return mb_ucp.atomic_op_nbx(a->ep, a->opcode, a->operand, 1, a->remote, a->rkey, param);
    case MB_UCP_EP_FLUSH: return mb_ucp.ep_flush_nbx(a->ep, param);
    case MB_UCP_WORKER_FLUSH: return mb_ucp.worker_flush_nbx(worker, param);
    default: return mb_ucp.ep_close_nbx(a->ep, param);
    }
}

/* A call that failed has done nothing, so it can be made again. */
static void try_without_force(struct mb_ucp_op *op)
{
    struct mb_case *c = op->p->c;
    ucp_tag_recv_info_t info;
    bool kept = !op->args.message_waits ||
                mb_ucp.tag_probe_nb(op->p->worker, op->args.tag, UINT64_MAX, 0, &info) != NULL;
    mb_case_require(c, mb_case_expect(c, "data.lost", kept,
                                      "a receive that was refused to leave its message waiting",
                                      "no message"));
    op->refused = true;
    op->param.op_attr_mask &= ~(uint32_t)UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL;
    op->returned = make_call(op);
}

static bool has_own_request(const struct mb_ucp_op *op)
{
    return has_all(op->args.flags, MB_UCP_OWN_REQUEST) && op->returned == op->param.request;
}

static bool must_free(const struct mb_ucp_op *op)
{
    return UCS_PTR_IS_PTR(op->returned) && !has_own_request(op) &&
           !has_all(op->args.flags, MB_UCP_FREES);
}

struct mb_ucp_op *mb_ucp_start(struct mb_ucp_pair *p, struct mb_ucp_args args)
{
    struct mb_ucp_op *op = mb_case_scratch(p->c, sizeof *op);
    op->p = p;
    op->args = args;
    op->args.ep = args.ep != NULL ? args.ep : p->ep;
    set_param(op);
    op->returned = make_call(op);
    if (has_all(args.flags, MB_UCP_FORCE_IMM) && UCS_PTR_IS_ERR(op->returned))
        try_without_force(op);
    op->status = UCS_PTR_STATUS(op->returned);
    if (must_free(op))
        op->unmarked = *(uint64_t *)op->returned != MB_UCP_REQUEST_MARK;
    if (op->returned == NULL && args.call == MB_UCP_STREAM_RECV)
        op->at_once = (struct mb_ucp_report){"immediate_length", "*length", op->at_once.info};
    else if (op->returned == NULL && has_all(args.flags, MB_UCP_RECV_INFO))
        op->at_once = (struct mb_ucp_report){"recv_info", "recv_info", op->at_once.info};
    return op;
}

/* ---- Completing ---- */

bool mb_ucp_test(struct mb_ucp_op *op)
{
    if (op->status != UCS_INPROGRESS)
        return true;
    struct mb_ucp_report report = {"request_info", "its request"};
    memset(&report.info, MB_POISON, sizeof report.info);
    if (has_all(op->args.flags, MB_UCP_FREES)) {
        op->status = op->callbacks > 0 ? op->callback_status : UCS_INPROGRESS;
    } else if (is_tagged_receive(op)) {
        op->status = mb_ucp.tag_recv_request_test(op->returned, &report.info);
        op->by_test = report;
    } else if (op->args.call == MB_UCP_STREAM_RECV) {
        op->status = mb_ucp.stream_recv_request_test(op->returned, &report.info.length);
        op->by_test = report;
    } else {
        op->status = mb_ucp.request_check_status(op->returned);
    }
    return op->status != UCS_INPROGRESS;
}

ucs_status_t mb_ucp_wait(struct mb_ucp_op *op)
{
    struct mb_spin spin = {.check = "request", .what = calls[op->args.call].name};
    while (!mb_ucp_test(op))
        mb_ucp_poll(op->p, &spin);
    mb_case_step(op->p->c);
    return op->status;
}

void mb_ucp_await_success(struct mb_ucp_op *op)
{
    mb_ucp_must(op->p, calls[op->args.call].name, mb_ucp_wait(op));
}

size_t mb_ucp_length(const struct mb_ucp_op *op)
{
    return op->returned == NULL ? op->at_once.info.length : op->by_test.info.length;
}

void mb_ucp_expect_reports(struct mb_ucp_op *op, size_t length)
{
    const struct mb_ucp_report *reports[] = {&op->at_once, &op->by_callback, &op->by_test};
    for (size_t i = 0; i < MB_COUNT(reports); i++) {
        const struct mb_ucp_report *report = reports[i];
        if (report->check == NULL)
            continue;
        char what[64];
        snprintf(what, sizeof what, "the message's length and tag in %s", report->way);
        if (mb_buffer_check_value(&report->info, MB_POISON, sizeof report->info) ==
            sizeof report->info)
            mb_case_expect(op->p->c, report->check, false, what, "nothing written there");
        else if (report->info.length != length)
            mb_case_expect(op->p->c, report->check, false, what, "length %zu, not %zu",
                           report->info.length, length);
        else
            mb_case_expect(op->p->c, report->check,
                           !is_tagged_receive(op) || report->info.sender_tag == op->args.tag, what,
                           "tag %#" PRIx64, report->info.sender_tag);
    }
}

static void expect_callback(struct mb_ucp_op *op)
{
    struct mb_case *c = op->p->c;
    bool due = has_all(op->args.flags, MB_UCP_CALLBACK) && UCS_PTR_IS_PTR(op->returned);
    /* ucp.h does not say whether a call that fails at once also calls back. */
    if (UCS_PTR_IS_ERR(op->returned) ||
        !mb_case_expect(c, due ? "callback_count" : "callback_unasked", op->callbacks == due,
                        due ? "one callback for a request" : "no callback without a request", "%u",
                        op->callbacks) ||
        !due)
        return;
    mb_case_expect(c, "callback_request", op->callback_request == op->returned,
                   "the callback to get the request that the call returned", "another");
    mb_case_expect(c, "callback_status", op->callback_status == op->status,
                   "the callback to get the request's status", "'%s', not '%s'",
                   mb_ucp.status_string(op->callback_status), mb_ucp.status_string(op->status));
}

void mb_ucp_end(struct mb_ucp_op *op)
{
    struct mb_case *c = op->p->c;
    unsigned flags = op->args.flags;
    bool has_request = UCS_PTR_IS_PTR(op->returned);
    if (op->args.data != NULL)
        mb_ucp_data_release(op->args.data, op->status == UCS_OK && !op->refused);
    expect_callback(op);
    mb_case_expect(c, "request_init", !op->unmarked, "a request that request_init has prepared",
                   "other bytes in the application's part");
    if (has_all(flags, MB_UCP_OWN_REQUEST))
        mb_case_expect(c, "own_request", !has_request || has_own_request(op),
                       "the request that the caller gave", "one of the library's");
    if (has_all(flags, MB_UCP_NO_IMM) || op->args.call == MB_UCP_TAG_SEND_SYNC)
        mb_case_expect(c, "no_immediate", op->returned != NULL,
                       "a request, since immediate completion is denied", "NULL");
    if (has_all(flags, MB_UCP_FORCE_IMM))
        mb_case_expect(c, "force_immediate", op->refused || !has_request,
                       "completion or failure at once, since that is forced", "a request");
    if (must_free(op))
        mb_ucp.request_free(op->returned);
    if (op->memh != NULL)
        mb_ucp_must(op->p, "ucp_mem_unmap", mb_ucp.mem_unmap(op->p->context, op->memh));
}

void mb_ucp_finish(struct mb_ucp_op *op)
{
    mb_ucp_await_success(op);
    if (op->args.data != NULL)
        mb_buffer_list_poison(op->args.data->list);
    mb_ucp_end(op);
}

void mb_ucp_finish_with(struct mb_ucp_op *op, struct mb_payload payload)
{
    mb_ucp_await_success(op);
    mb_ucp_data_expect(op->args.data, payload);
    mb_ucp_expect_reports(op, payload.len);
    mb_ucp_end(op);
}

void mb_ucp_flush(struct mb_ucp_pair *p)
{
    mb_ucp_finish(mb_ucp_start(p, (struct mb_ucp_args){.call = MB_UCP_EP_FLUSH}));
}

struct mb_ucp_op *mb_ucp_start_close(struct mb_ucp_pair *p, unsigned flags, bool force)
{
    return mb_ucp_start(
        p, (struct mb_ucp_args){MB_UCP_EP_CLOSE, flags, force ? UCP_EP_CLOSE_FLAG_FORCE : 0});
}

void mb_ucp_close(struct mb_ucp_pair *p, bool force)
{
    struct mb_ucp_op *op = mb_ucp_start_close(p, 0, force);
    mb_ucp_wait(op);
    mb_ucp_end(op);
}
