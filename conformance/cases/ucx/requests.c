/* Tagged operations under every flag, and what else can be done with a request. */
#include "conformance/cases/ucx/message.h"

MB_UCP_BODY(request, send_flags)
{
    mb_ucp_vary_flags(p, MB_UCP_TAG_SEND);
    mb_ucp_vary_flags(p, MB_UCP_TAG_SEND_SYNC);
}

MB_UCP_BODY(request, receive_flags)
{
    mb_ucp_vary_flags(p, MB_UCP_TAG_RECV);
    mb_ucp_vary_flags(p, MB_UCP_TAG_MSG_RECV);
}

/* The flags that change how a receive tells of an error. */
#define EACH_ERROR_PATH(flags, p, type)                                                            \
    MB_UCP_EACH_FLAGS (flags, p, MB_UCP_TAG_RECV, type)                                            \
        if (((flags) & ~(unsigned)(MB_UCP_OWN_REQUEST | MB_UCP_CALLBACK | MB_UCP_NO_IMM)) == 0)

static void expect_status(struct mb_ucp_op *op, const char *check, ucs_status_t expected)
{
    ucs_status_t status = mb_ucp_wait(op);
    mb_case_expect(op->p->c, check, status == expected, mb_ucp.status_string(expected), "'%s'",
                   mb_ucp.status_string(status));
}

static void truncate_message(struct mb_ucp_pair *p, struct mb_ucp_message m, size_t room)
{
    struct mb_ucp_op *op = mb_ucp_begin(p, &m, room);
    if (p->is_target) {
        expect_status(op, "truncated", UCS_ERR_MESSAGE_TRUNCATED);
        mb_ucp_data_expect_clean_after(op->args.data, room);
    } else {
        mb_ucp_wait(op);
    }
    mb_ucp_end(op);
    m.number++;
    mb_ucp_pass(p, &m);
}

static void truncate_in_each_way(struct mb_ucp_pair *p, struct mb_ucp_message m)
{
    const size_t rooms[] = {m.size - 8, m.size / 16 * 8, 0};
    static const char *const room_names[] = {"all_but_one", "part", "none"};
    for (int unexpected = 0; unexpected <= 1; unexpected++)
        for (size_t i = 0; i < MB_COUNT(rooms); i++) {
            m.unexpected = unexpected;
            if (mb_ucp_sample(p, 3) &&
                mb_ucp_variant(
                    p, "call=ucp_tag_recv_nbx flags=%s type=%s size=%zu room=%s arrival=%s",
                    mb_ucp_flag_names(m.receive.flags).text, mb_ucp_type_names[m.receive.type],
                    m.size, room_names[i], mb_ucp_arrival_name(unexpected)))
                truncate_message(p, m, rooms[i] + (i == 0 && m.receive.type != MB_UCP_WORDS) * 7);
        }
}

MB_UCP_BODY(request, truncation)
{
    for (size_t i = 1; i < MB_UCP_SIZE_COUNT; i++) {
        struct mb_ucp_message m = mb_ucp_message(MB_UCP_TAG_RECV, mb_ucp_sizes[i] + 24);
        for (m.receive.type = 0; m.receive.type < MB_UCP_USUAL_TYPES; m.receive.type++) {
            EACH_ERROR_PATH (flags, p, m.receive.type) {
                m.receive.flags = flags;
                truncate_in_each_way(p, m);
            }
        }
    }
}

MB_UCP_BODY(request, cancel)
{
    struct mb_ucp_message m = mb_ucp_message(MB_UCP_TAG_RECV, 2000);
    for (m.receive.type = 0; m.receive.type < MB_UCP_USUAL_TYPES; m.receive.type++) {
        MB_UCP_EACH_FLAGS (flags, p, MB_UCP_TAG_RECV, m.receive.type) {
            if ((flags & MB_UCP_FORCE_IMM) != 0 ||
                !mb_ucp_variant(p, "call=ucp_request_cancel flags=%s type=%s",
                                mb_ucp_flag_names(flags).text, mb_ucp_type_names[m.receive.type]))
                continue;
            m.receive.flags = flags;
            struct mb_ucp_op *op = p->is_target ? mb_ucp_receive(p, &m, m.size) : NULL;
            if (op != NULL && UCS_PTR_IS_PTR(op->returned))
                mb_ucp.request_cancel(p->worker, op->returned);
            if (op != NULL)
                expect_status(op, "cancelled", UCS_ERR_CANCELED);
            mb_ucp_pass(p, &m); /* with the same tag */
            if (op != NULL) {
                mb_ucp_data_expect_clean_after(op->args.data, 0);
                mb_ucp_end(op);
            }
        }
    }
}

/* With no request left to test, only the data can show that a receive has ended. */
static void await_data(struct mb_ucp_op *op, struct mb_payload payload)
{
    struct mb_spin spin = {.check = "freed_receive", .what = "the data of a freed receive"};
    while (mb_buffer_list_check(op->args.data->list, payload, payload.len) < payload.len)
        mb_ucp_poll(op->p, &spin);
}

static void free_early(struct mb_ucp_pair *p, struct mb_ucp_message m, bool frees)
{
    struct mb_payload payload = mb_case_payload(p->c, m.number, m.size);
    struct mb_ucp_op *op = mb_ucp_begin(p, &m, m.size);
    if (op == NULL) {
        mb_case_require(p->c, false); /* an active message has failed a check */
        return;
    }
    unsigned callbacks = op->callbacks;
    if (frees && UCS_PTR_IS_PTR(op->returned))
        mb_ucp.request_free(op->returned);
    if (frees && p->is_target)
        await_data(op, payload);
    else if (p->is_target)
        mb_ucp_finish_with(op, payload);
    else if (!frees)
        mb_ucp_finish(op);
    mb_case_barrier(p->c);
    /* Its acknowledgement comes behind that of the freed request, which still needs its buffer. */
    struct mb_ucp_message last = mb_ucp_message(MB_UCP_TAG_SEND_SYNC, 8);
    last.number = 1;
    mb_ucp_pass(p, &last);
    if (frees)
        mb_case_expect(p->c, "callback_after_free", op->callbacks == callbacks,
                       "no callback after ucp_request_free", "one");
}

MB_UCP_BODY(request, freed_early)
{
    static const enum mb_ucp_call calls[] = {
        MB_UCP_TAG_SEND, MB_UCP_TAG_SEND_SYNC, MB_UCP_AM_SEND,     MB_UCP_STREAM_SEND,
        MB_UCP_TAG_RECV, MB_UCP_AM_RECV,       MB_UCP_STREAM_RECV, MB_UCP_TAG_MSG_RECV};
    mb_ucp_set_handler(p, 0, UCP_AM_FLAG_PERSISTENT_DATA);
    for (size_t i = 0; i < MB_COUNT(calls); i++)
        for (size_t size = 1; size < MB_UCP_SIZE_COUNT; size++) {
            struct mb_ucp_message m = mb_ucp_message(calls[i], mb_ucp_sizes[size]);
            bool of_receive = m.receive.call == calls[i];
            m.send.flags = m.receive.flags = MB_UCP_CALLBACK;
            if (mb_ucp_variant(p, "call=%s size=%zu", mb_ucp_call_name(calls[i]), m.size))
                free_early(p, m, of_receive == p->is_target);
        }
}
