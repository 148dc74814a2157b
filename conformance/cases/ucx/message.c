#include "conformance/cases/ucx/message.h"
#include "impl/util/random.h"
#include <string.h>

#define HEADER_PAYLOAD 1000 /* added to the number of a message's own */
#define SPARE_ROOM 24

const size_t mb_ucp_sizes[] = {0, 8, 2000, 20000, 300000};

static bool receives(enum mb_ucp_call call)
{
    return call >= MB_UCP_TAG_RECV;
}

struct mb_ucp_message mb_ucp_message(enum mb_ucp_call call, size_t size)
{
    static const enum mb_ucp_call counterparts[] = {
        [MB_UCP_TAG_SEND] = MB_UCP_TAG_RECV, [MB_UCP_TAG_SEND_SYNC] = MB_UCP_TAG_RECV,
        [MB_UCP_AM_SEND] = MB_UCP_AM_RECV,   [MB_UCP_STREAM_SEND] = MB_UCP_STREAM_RECV,
        [MB_UCP_TAG_RECV] = MB_UCP_TAG_SEND, [MB_UCP_TAG_MSG_RECV] = MB_UCP_TAG_SEND,
        [MB_UCP_AM_RECV] = MB_UCP_AM_SEND,   [MB_UCP_STREAM_RECV] = MB_UCP_STREAM_SEND,
    };
    struct mb_ucp_message m = {.send.call = receives(call) ? counterparts[call] : call,
                               .receive.call = receives(call) ? call : counterparts[call],
                               .size = size};
    m.unexpected = m.receive.call == MB_UCP_TAG_MSG_RECV || m.receive.call == MB_UCP_AM_RECV;
    m.receive.own_flags = m.receive.call == MB_UCP_STREAM_RECV ? UCP_STREAM_RECV_FLAG_WAITALL : 0;
    return m;
}

ucp_tag_t mb_ucp_tag(struct mb_ucp_pair *p, uint64_t number)
{
    return mb_random_mix(mb_case_payload(p->c, number, 0).seed);
}

static void *copy_of(struct mb_ucp_pair *p, const void *bytes, size_t len)
{
    void *copy = mb_case_scratch(p->c, len);
    return len > 0 ? memcpy(copy, bytes, len) : copy;
}

static ucs_status_t handle(void *arg, const void *header, size_t header_length, void *data,
                           size_t length, const ucp_am_recv_param_t *param)
{
    struct mb_ucp_pair *p = ((struct mb_ucp_handler *)arg)->p;
    struct mb_ucp_inbox *inbox = &p->inbox;
    bool rendezvous = (param->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0;
    bool may_hold = rendezvous || (param->recv_attr & UCP_AM_RECV_ATTR_FLAG_DATA) != 0;
    struct mb_ucp_arrival *arrival = &p->arrivals[inbox->count++ % MB_UCP_MOST_ARRIVALS];
    *arrival = (struct mb_ucp_arrival){
        .arg = arg,
        .attr = param->recv_attr,
        .reply_ep = param->reply_ep,
        .header = copy_of(p, header, header_length),
        .header_length = header_length,
        .data = data,
        .length = length,
        .copy = rendezvous ? NULL : copy_of(p, data, length),
        .held = may_hold && inbox->answer == UCS_INPROGRESS,
    };
    if (inbox->in_handler != NULL)
        inbox->in_handler(p, arrival);
    return rendezvous || arrival->held ? inbox->answer : UCS_OK;
}

struct mb_ucp_handler *mb_ucp_set_handler(struct mb_ucp_pair *p, unsigned id, uint32_t flags)
{
    struct mb_ucp_handler *handler = mb_case_scratch(p->c, sizeof *handler);
    handler->p = p;
    ucp_am_handler_param_t param = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                      UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG,
        .id = id,
        .flags = UCP_AM_FLAG_WHOLE_MSG | flags,
        .cb = handle,
        .arg = handler,
    };
    mb_ucp_must(p, "ucp_worker_set_am_recv_handler",
                mb_ucp.worker_set_am_recv_handler(p->worker, &param));
    return handler;
}

struct mb_ucp_arrival *mb_ucp_await_arrivals(struct mb_ucp_pair *p, size_t count)
{
    struct mb_spin spin = {.check = "handler", .what = "an active message's handler"};
    while (p->inbox.count < count)
        mb_ucp_poll(p, &spin);
    mb_case_step(p->c);
    return &p->arrivals[count - 1];
}

static struct mb_payload header_of(struct mb_ucp_pair *p, const struct mb_ucp_message *m)
{
    return mb_case_payload(p->c, HEADER_PAYLOAD + m->number, m->header_length);
}

bool mb_ucp_expect_arrival(struct mb_ucp_pair *p, struct mb_ucp_arrival *arrival,
                           const struct mb_ucp_message *m)
{
    struct mb_case *c = p->c;
    if (mb_case_expect_equal(c, "header_length", "header length", arrival->header_length,
                             m->header_length)) {
        size_t at = mb_buffer_check(arrival->header, header_of(p, m), m->header_length);
        mb_case_expect(c, "data.header", at == m->header_length, "the header that was sent",
                       "a wrong value at byte %zu of %zu", at, m->header_length);
    }
    if (mb_case_expect_equal(c, "data.length", "length", arrival->length, m->size))
        return true;
    if (arrival->held)
        mb_ucp.am_data_release(p->worker, arrival->data);
    return false;
}

static struct mb_ucp_args args_of(struct mb_ucp_pair *p, const struct mb_ucp_message *m,
                                  const struct mb_ucp_side *side)
{
    return (struct mb_ucp_args){.call = side->call,
                                .flags = side->flags,
                                .own_flags = side->own_flags,
                                .tag = mb_ucp_tag(p, m->number)};
}

struct mb_ucp_op *mb_ucp_send(struct mb_ucp_pair *p, const struct mb_ucp_message *m)
{
    struct mb_ucp_args args = args_of(p, m, &m->send);
    args.data = mb_ucp_data_filled(p, m->send.type, m->size, m->number);
    args.header_length = m->header_length;
    if (m->header_length > 0) {
        void *header = mb_case_scratch(p->c, m->header_length);
        mb_buffer_fill(header, header_of(p, m));
        args.header = header;
    }
    return mb_ucp_start(p, args);
}

static ucp_tag_message_h await_tag(struct mb_ucp_pair *p, const struct mb_ucp_message *m)
{
    struct mb_spin spin = {.check = "probe", .what = "a probe to see the message"};
    ucp_tag_recv_info_t info;
    ucp_tag_message_h found;
    while ((found = mb_ucp.tag_probe_nb(p->worker, mb_ucp_tag(p, m->number), UINT64_MAX,
                                        m->receive.call == MB_UCP_TAG_MSG_RECV, &info)) == NULL)
        mb_ucp_poll(p, &spin);
    mb_case_expect_equal(p->c, "probe_length", "length from the probe", info.length, m->size);
    return found;
}

static struct mb_ucp_op *receive_from(struct mb_ucp_pair *p, const struct mb_ucp_message *m,
                                      size_t room, void *handle)
{
    struct mb_ucp_args args = args_of(p, m, &m->receive);
    args.data = mb_ucp_data_new(p, m->receive.type, room);
    args.handle = handle;
    args.message_waits = handle != NULL && args.call == MB_UCP_TAG_RECV;
    return mb_ucp_start(p, args);
}

static struct mb_ucp_op *receive_arrival(struct mb_ucp_pair *p, struct mb_ucp_arrival *arrival,
                                         const struct mb_ucp_message *m, size_t room)
{
    if (!mb_ucp_expect_arrival(p, arrival, m))
        return NULL;
    if (arrival->held)
        return receive_from(p, m, room, arrival->data);
    mb_case_expect_bytes(p->c, arrival->copy, m->size, mb_case_payload(p->c, m->number, m->size));
    return NULL;
}

void mb_ucp_take_arrival(struct mb_ucp_pair *p, struct mb_ucp_arrival *arrival,
                         const struct mb_ucp_message *m)
{
    struct mb_ucp_op *op = receive_arrival(p, arrival, m, m->size);
    if (op != NULL)
        mb_ucp_finish_with(op, mb_case_payload(p->c, m->number, m->size));
}

struct mb_ucp_op *mb_ucp_receive(struct mb_ucp_pair *p, const struct mb_ucp_message *m, size_t room)
{
    if (m->receive.call == MB_UCP_AM_RECV)
        return receive_arrival(p, mb_ucp_await_arrivals(p, m->number + 1), m, room);
    bool probes = m->unexpected && m->receive.call != MB_UCP_STREAM_RECV;
    return receive_from(p, m, room, probes ? await_tag(p, m) : NULL);
}

struct mb_ucp_op *mb_ucp_begin(struct mb_ucp_pair *p, const struct mb_ucp_message *m, size_t room)
{
    struct mb_ucp_op *op = p->is_target && !m->unexpected ? mb_ucp_receive(p, m, room) : NULL;
    mb_case_barrier(p->c);
    if (!p->is_target)
        op = mb_ucp_send(p, m);
    /* A stream has no probe, and no rendezvous to hold its sender up. */
    if (m->unexpected && m->send.call == MB_UCP_STREAM_SEND) {
        if (!p->is_target)
            mb_ucp_wait(op);
        mb_case_barrier(p->c);
        mb_ucp.worker_progress(p->worker);
    }
    return p->is_target && m->unexpected ? mb_ucp_receive(p, m, room) : op;
}

void mb_ucp_pass(struct mb_ucp_pair *p, const struct mb_ucp_message *m)
{
    bool spare = m->receive.call != MB_UCP_STREAM_RECV && mb_ucp_tag(p, m->number) % 2 == 0;
    struct mb_ucp_op *op = mb_ucp_begin(p, m, m->size + (spare ? SPARE_ROOM : 0));
    if (!p->is_target)
        mb_ucp_finish(op);
    else if (op != NULL)
        mb_ucp_finish_with(op, mb_case_payload(p->c, m->number, m->size));
}

/* A failed variant may have left bytes in the stream, which would fail all later ones. */
static void renew_endpoint(struct mb_ucp_pair *p)
{
    mb_ucp_flush(p);
    mb_case_barrier(p->c);
    mb_ucp_close(p, false);
    p->ep = mb_ucp_connect(p, false, NULL);
    mb_case_require(p->c, p->ep != NULL);
}

static void vary_arrival(struct mb_ucp_pair *p, struct mb_ucp_message m, bool varies_receive)
{
    const struct mb_ucp_side *side = varies_receive ? &m.receive : &m.send;
    for (int unexpected = m.unexpected; unexpected <= (varies_receive || m.unexpected);
         unexpected++) {
        m.unexpected = unexpected;
        if (!mb_ucp_variant(p, "call=%s flags=%s type=%s size=%zu arrival=%s",
                            mb_ucp_call_name(side->call), mb_ucp_flag_names(side->flags).text,
                            mb_ucp_type_names[side->type], m.size, mb_ucp_arrival_name(unexpected)))
            continue;
        if (m.send.call == MB_UCP_STREAM_SEND && mb_case_view(p->c)->after_failure)
            renew_endpoint(p);
        mb_ucp_pass(p, &m);
    }
}

void mb_ucp_vary_flags(struct mb_ucp_pair *p, enum mb_ucp_call call)
{
    bool in_stream = call == MB_UCP_STREAM_SEND || call == MB_UCP_STREAM_RECV;
    for (size_t i = in_stream; i < MB_UCP_SIZE_COUNT; i++) {
        struct mb_ucp_message m = mb_ucp_message(call, mb_ucp_sizes[i]);
        struct mb_ucp_side *side = receives(call) ? &m.receive : &m.send;
        for (side->type = 0; side->type < MB_UCP_USUAL_TYPES; side->type++) {
            MB_UCP_EACH_FLAGS (flags, p, call, side->type) {
                side->flags = flags;
                vary_arrival(p, m, receives(call));
            }
        }
    }
}
