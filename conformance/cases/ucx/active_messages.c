/* Active messages, eager and by rendezvous. */
#include "conformance/cases/ucx/message.h"
#include <string.h>

#define COPY_HEADER (1U << 3) /* UCP_AM_SEND_FLAG_COPY_HEADER, which came with 1.14 */

static const struct route {
    const char *name;
    uint32_t flag;
} routes[] = {{"any", 0}, {"eager", UCP_AM_SEND_FLAG_EAGER}, {"rendezvous", UCP_AM_SEND_FLAG_RNDV}};

MB_UCP_BODY(am, send_flags)
{
    mb_ucp_set_handler(p, 0, 0);
    mb_ucp_vary_flags(p, MB_UCP_AM_SEND);
}

MB_UCP_BODY(am, receive_flags)
{
    mb_ucp_set_handler(p, 0, UCP_AM_FLAG_PERSISTENT_DATA);
    mb_ucp_vary_flags(p, MB_UCP_AM_RECV);
}

static bool has(uint64_t flags, uint64_t flag)
{
    return (flags & flag) != 0;
}

static void expect_attributes(struct mb_ucp_pair *p, const struct mb_ucp_arrival *arrival,
                              const struct mb_ucp_message *m, bool persistent)
{
    struct mb_case *c = p->c;
    bool rendezvous = has(arrival->attr, UCP_AM_RECV_ATTR_FLAG_RNDV);
    bool may_hold = has(arrival->attr, UCP_AM_RECV_ATTR_FLAG_DATA);
    uint32_t other = rendezvous ? UCP_AM_SEND_FLAG_EAGER : UCP_AM_SEND_FLAG_RNDV;
    mb_case_expect(c, "forced_protocol", !has(m->send.own_flags, other),
                   "the protocol that the sender forced", "%s",
                   rendezvous ? "rendezvous" : "eager");
    mb_case_expect(c, "attributes", !(rendezvous && may_hold),
                   "UCP_AM_RECV_ATTR_FLAG_DATA or UCP_AM_RECV_ATTR_FLAG_RNDV", "both");
    mb_case_expect(c, "persistent", !persistent || rendezvous || may_hold,
                   "data that can be held, as the handler asked", "no UCP_AM_RECV_ATTR_FLAG_DATA");
    if (has(p->options, MB_UCP_ALIGNED) && !rendezvous && m->size > 0)
        mb_case_expect(c, "alignment", (uintptr_t)arrival->data % MB_UCP_ALIGNMENT == 0,
                       "data with the worker's am_alignment", "it at %p", arrival->data);
    if (has(m->send.own_flags, UCP_AM_SEND_FLAG_REPLY))
        mb_case_require(c, mb_case_expect(c, "reply_ep",
                                          has(arrival->attr, UCP_AM_RECV_ATTR_FIELD_REPLY_EP) &&
                                              arrival->reply_ep != NULL,
                                          "an endpoint for the reply", "none"));
}

static void deliver(struct mb_ucp_pair *p, const struct mb_ucp_message *m, bool persistent)
{
    bool replies = has(m->send.own_flags, UCP_AM_SEND_FLAG_REPLY);
    struct mb_ucp_message reply = mb_ucp_message(MB_UCP_AM_SEND, 8);
    mb_ucp_set_handler(p, 0, persistent ? UCP_AM_FLAG_PERSISTENT_DATA : 0);
    mb_case_barrier(p->c);
    if (p->is_target) {
        struct mb_ucp_arrival *arrival = mb_ucp_await_arrivals(p, 1);
        mb_ucp_take_arrival(p, arrival, m);
        expect_attributes(p, arrival, m, persistent);
        if (replies)
            mb_ucp_finish(mb_ucp_start(
                p, (struct mb_ucp_args){.call = MB_UCP_AM_SEND,
                                        .ep = arrival->reply_ep,
                                        .data = mb_ucp_data_filled(p, MB_UCP_BYTES, 8, 0)}));
    } else {
        mb_ucp_finish(mb_ucp_send(p, m));
        if (replies)
            mb_ucp_take_arrival(p, mb_ucp_await_arrivals(p, 1), &reply);
    }
    mb_case_barrier(p->c);
    mb_case_expect_equal(p->c, "handler_calls", "count of handler calls", p->inbox.count,
                         p->is_target || replies);
}

static void deliver_in_each_way(struct mb_ucp_pair *p, size_t size, size_t header, unsigned one_in)
{
    static const enum mb_ucp_type types[] = {MB_UCP_BYTES, MB_UCP_IOV, MB_UCP_GENERIC};
    struct mb_ucp_message m = mb_ucp_message(MB_UCP_AM_SEND, size);
    m.header_length = header;
    for (size_t way = 0; way < 4 * MB_COUNT(routes) * MB_COUNT(types); way++) {
        bool replies = has(way, 1), persistent = has(way, 2);
        const struct route *route = &routes[way / 4 % MB_COUNT(routes)];
        m.send.type = types[way / 4 / MB_COUNT(routes)];
        m.send.own_flags = route->flag | (replies ? UCP_AM_SEND_FLAG_REPLY : 0);
        if (mb_ucp_sample(p, one_in) &&
            mb_ucp_variant(
                p, "call=ucp_am_send_nbx via=%s flags=%s handler=%s type=%s header=%zu size=%zu",
                route->name, replies ? "reply" : "none", persistent ? "persistent" : "plain",
                mb_ucp_type_names[m.send.type], header, size))
            deliver(p, &m, persistent);
    }
}

MB_UCP_BODY(am, delivery)
{
    const size_t headers[] = {
        0, 1, 24, mb_min(1001, p->max_header - 2), p->max_header - 1, p->max_header};
    static const size_t sizes[] = {0, 1, 8, 90, 2000, 8150, 8250, 20000, 300000};
    for (size_t header = 0; header < MB_COUNT(headers); header++)
        for (size_t size = 0; size < MB_COUNT(sizes); size++)
            deliver_in_each_way(p, sizes[size], headers[header], 8);
}

/* The header shares the first fragment with the data, and in rendezvous with the keys. */
MB_UCP_BODY(am, long_headers)
{
    for (size_t spare = 0; spare < mb_min(p->max_header, 96); spare += 5)
        deliver_in_each_way(p, 48, p->max_header - spare, 12);
}

MB_UCP_BODY(am, alignment)
{
    static const size_t sizes[] = {1, 8, 90, 2000, 8150, 20000};
    if (!MB_UCP_HEADERS_SINCE(12) || p->minor < 12) {
        mb_case_skip(p->c, "am_alignment came with UCX 1.12");
        return;
    }
    for (size_t size = 0; size < MB_COUNT(sizes); size++)
        for (size_t header = 0; header <= 26; header += 13)
            deliver_in_each_way(p, sizes[size], header, 8);
}

/* ---- What a handler may do with a message ---- */

enum action { DROP, REFUSE, RELEASE_LATER, RECEIVE_INSIDE, RECEIVE_INSIDE_AND_HOLD, ACTIONS };

static void receive_inside(struct mb_ucp_pair *p, struct mb_ucp_arrival *arrival)
{
    struct mb_ucp_args args = {.call = MB_UCP_AM_RECV,
                               .flags = MB_UCP_CALLBACK | MB_UCP_RECV_INFO,
                               .data = mb_ucp_data_new(p, MB_UCP_IOV, arrival->length),
                               .handle = arrival->data};
    p->inbox.context = mb_ucp_start(p, args);
}

static void act(struct mb_ucp_pair *p, const struct mb_ucp_message *m, enum action action)
{
    static const ucs_status_t answers[ACTIONS] = {UCS_OK, UCS_ERR_REJECTED, UCS_INPROGRESS, UCS_OK,
                                                  UCS_INPROGRESS};
    p->inbox.answer = answers[action];
    p->inbox.in_handler = action >= RECEIVE_INSIDE ? receive_inside : NULL;
    mb_case_barrier(p->c);
    if (!p->is_target) {
        struct mb_ucp_op *op = mb_ucp_send(p, m);
        ucs_status_t status = mb_ucp_wait(op), due = action == REFUSE ? answers[REFUSE] : UCS_OK;
        mb_case_expect(p->c, "sender_status", status == due, mb_ucp.status_string(due), "'%s'",
                       mb_ucp.status_string(status));
        mb_ucp_end(op);
        return;
    }
    struct mb_ucp_arrival *arrival = mb_ucp_await_arrivals(p, 1);
    if (action == RELEASE_LATER && arrival->held)
        mb_ucp.am_data_release(p->worker, arrival->data);
    if (action >= RECEIVE_INSIDE)
        mb_ucp_finish_with(p->inbox.context, mb_case_payload(p->c, m->number, m->size));
}

MB_UCP_BODY(am, handler_answers)
{
    static const char *const names[ACTIONS] = {"drop", "refuse", "release_later", "receive",
                                               "receive_and_hold"};
    mb_ucp_set_handler(p, 0, UCP_AM_FLAG_PERSISTENT_DATA);
    for (const struct route *route = &routes[1]; route < routes + MB_COUNT(routes); route++)
        for (enum action action = 0; action < ACTIONS; action++)
            for (size_t way = 0; way < MB_UCP_USUAL_TYPES * (MB_UCP_SIZE_COUNT - 1); way++) {
                struct mb_ucp_message m =
                    mb_ucp_message(MB_UCP_AM_SEND, mb_ucp_sizes[1 + way / MB_UCP_USUAL_TYPES]);
                m.send = (struct mb_ucp_side){MB_UCP_AM_SEND, way % MB_UCP_USUAL_TYPES,
                                              MB_UCP_CALLBACK, route->flag};
                if ((action != REFUSE || route->flag == UCP_AM_SEND_FLAG_RNDV) &&
                    mb_ucp_variant(p, "call=ucp_am_send_nbx via=%s handler=%s type=%s size=%zu",
                                   route->name, names[action], mb_ucp_type_names[m.send.type],
                                   m.size))
                    act(p, &m, action);
            }
}

/* ---- Many at once ---- */

/* No order is promised, so each message has a header of its own length. */
static struct mb_ucp_message numbered(const struct mb_ucp_message *first, size_t number)
{
    struct mb_ucp_message m = *first;
    m.number = number;
    m.header_length = number + 1;
    return m;
}

/* The target sleeps at first, so that sends queue behind a full transport. */
static void send_burst(struct mb_ucp_pair *p, const struct mb_ucp_message *first, size_t count)
{
    struct mb_ucp_op **ops = mb_case_scratch(p->c, count * sizeof *ops);
    for (size_t i = 0; i < count; i++) {
        struct mb_ucp_message m = numbered(first, i);
        ops[i] = mb_ucp_send(p, &m);
        if (has(m.send.own_flags, COPY_HEADER))
            memset((void *)ops[i]->args.header, 0, m.header_length);
    }
    mb_case_barrier_still(p->c);
    for (size_t i = 0; i < count; i++)
        mb_ucp_finish(ops[i]);
}

/* All are held until the last has come, and then taken from the last to the first. */
static void take_burst(struct mb_ucp_pair *p, const struct mb_ucp_message *first, size_t count)
{
    struct mb_case *c = p->c;
    bool *seen = mb_case_scratch(c, count);
    mb_case_barrier_still(c);
    for (size_t i = 1; i <= count; i++)
        mb_ucp_await_arrivals(p, i);
    for (size_t i = count; i-- > 0;) {
        struct mb_ucp_arrival *arrival = &p->arrivals[i];
        size_t number = arrival->header_length - 1;
        mb_case_require(c, mb_case_expect(c, "taken_once", number < count && !seen[number],
                                          "each message once", "another with a header of %zu bytes",
                                          arrival->header_length));
        seen[number] = true;
        struct mb_ucp_message m = numbered(first, number);
        if (!has(arrival->attr, UCP_AM_RECV_ATTR_FLAG_DATA)) {
            mb_ucp_take_arrival(p, arrival, &m);
        } else if (mb_ucp_expect_arrival(p, arrival, &m)) {
            mb_case_expect_bytes(c, arrival->data, m.size, mb_case_payload(c, number, m.size));
            mb_ucp.am_data_release(p->worker, arrival->data);
        }
    }
}

MB_UCP_BODY(am, bursts)
{
    size_t count = mb_min(p->quick ? 100 : 300, p->max_header);
    mb_ucp_set_handler(p, 0, UCP_AM_FLAG_PERSISTENT_DATA);
    for (int copies = 0; copies <= (p->minor >= 14); copies++)
        for (const struct route *route = routes; route < routes + MB_COUNT(routes); route++)
            for (size_t way = 0; way < MB_UCP_USUAL_TYPES * (MB_UCP_SIZE_COUNT - 1); way++) {
                struct mb_ucp_message m =
                    mb_ucp_message(MB_UCP_AM_SEND, mb_ucp_sizes[way / MB_UCP_USUAL_TYPES]);
                m.send =
                    (struct mb_ucp_side){MB_UCP_AM_SEND, way % MB_UCP_USUAL_TYPES, MB_UCP_CALLBACK,
                                         route->flag | (copies ? COPY_HEADER : 0)};
                if (!mb_ucp_sample(p, 4) ||
                    !mb_ucp_variant(p, "call=ucp_am_send_nbx via=%s flags=%s type=%s size=%zu",
                                    route->name, copies ? "copy_header" : "none",
                                    mb_ucp_type_names[m.send.type], m.size))
                    continue;
                mb_case_barrier_still(p->c);
                (p->is_target ? take_burst : send_burst)(p, &m, count);
                mb_case_barrier(p->c);
                mb_case_expect_equal(p->c, "handler_calls", "count of handler calls",
                                     p->inbox.count, p->is_target ? count : 0);
            }
}

/* Each id gets its handler twice, so that the second has to replace the first. */
MB_UCP_BODY(am, ids)
{
    static const unsigned ids[] = {3, 0, 15, 16, 255, 256, 4097, 65535, 1};
    struct mb_ucp_handler *handlers[MB_COUNT(ids)];
    for (size_t i = 0; i < 2 * MB_COUNT(ids); i++)
        handlers[i % MB_COUNT(ids)] = mb_ucp_set_handler(p, ids[i % MB_COUNT(ids)], 0);
    for (size_t i = 0; i < MB_COUNT(ids) * MB_UCP_SIZE_COUNT; i++) {
        struct mb_ucp_message m = mb_ucp_message(MB_UCP_AM_SEND, mb_ucp_sizes[i / MB_COUNT(ids)]);
        unsigned id = ids[i % MB_COUNT(ids)];
        if (!mb_ucp_variant(p, "call=ucp_am_send_nbx handler=%u size=%zu", id, m.size))
            continue;
        mb_case_barrier(p->c);
        if (!p->is_target) {
            struct mb_ucp_data *data = mb_ucp_data_filled(p, MB_UCP_BYTES, m.size, m.number);
            mb_ucp_finish(
                mb_ucp_start(p, (struct mb_ucp_args){MB_UCP_AM_SEND, .data = data, .id = id}));
            continue;
        }
        struct mb_ucp_arrival *arrival = mb_ucp_await_arrivals(p, 1);
        mb_case_expect(p->c, "handler_of_id", arrival->arg == handlers[i % MB_COUNT(ids)],
                       "the handler that was set last for the id", "another's argument");
        mb_ucp_take_arrival(p, arrival, &m);
    }
}
