/* Closing endpoints, losing their peers, and making them through a listener. */
#include "conformance/cases/ucx/message.h"
#include "conformance/cases/ucx/region.h"
#include "impl/util/clock.h"
#include <arpa/inet.h>

#define IN_FLIGHT 12
#define LONG_BYTES (1 << 20) /* IN_FLIGHT of these are more than any transport takes at once */

/* A network learns of a death by its retries or keep-alives, which UCX sends every 20 s. */
#define NETWORK_PATIENCE (60 * MB_SECOND)

static const enum mb_ucp_call kinds[] = {MB_UCP_TAG_SEND,    MB_UCP_PUT, MB_UCP_AM_SEND,
                                         MB_UCP_STREAM_SEND, MB_UCP_GET, MB_UCP_ATOMIC};

struct traffic {
    enum mb_ucp_call call;
    size_t size;
    struct mb_ucp_region region;
    struct mb_ucp_op *ops[IN_FLIGHT];
};

static bool is_message(const struct traffic *t)
{
    return t->call < MB_UCP_PUT;
}

static struct mb_ucp_message message_of(const struct traffic *t, size_t i)
{
    struct mb_ucp_message m = mb_ucp_message(t->call, t->size);
    m.number = t->call == MB_UCP_AM_SEND ? 0 : i; /* those may come in any order */
    m.send.flags = MB_UCP_CALLBACK;
    return m;
}

static struct mb_ucp_op *start_one(struct mb_ucp_pair *p, const struct traffic *t, size_t i)
{
    if (is_message(t)) {
        struct mb_ucp_message m = message_of(t, i);
        return mb_ucp_send(p, &m);
    }
    struct mb_ucp_args args = t->call == MB_UCP_ATOMIC
                                  ? mb_ucp_addition(p, &t->region, 0, 1, true)
                                  : mb_ucp_access(&t->region, t->call, i * t->size,
                                                  mb_ucp_data_filled(p, MB_UCP_BYTES, t->size, i));
    args.flags = MB_UCP_CALLBACK;
    return mb_ucp_start(p, args);
}

static void start_all(struct mb_ucp_pair *p, struct traffic *t)
{
    for (size_t i = 0; i < IN_FLIGHT; i++)
        t->ops[i] = start_one(p, t, i);
}

static void warm_up(struct mb_ucp_pair *p)
{
    struct mb_ucp_message m = mb_ucp_message(MB_UCP_TAG_SEND, 8);
    m.number = IN_FLIGHT;
    mb_ucp_pass(p, &m);
    mb_ucp_flush(p);
    mb_case_barrier(p->c);
}

/* ---- Closing with a flush ---- */

static void take_all(struct mb_ucp_pair *p, const struct traffic *t)
{
    for (size_t i = 0; i < IN_FLIGHT; i++) {
        struct mb_ucp_message m = message_of(t, i);
        if (t->call == MB_UCP_AM_SEND)
            mb_ucp_take_arrival(p, mb_ucp_await_arrivals(p, i + 1), &m);
        else
            mb_ucp_finish_with(mb_ucp_receive(p, &m, t->size), mb_case_payload(p->c, i, t->size));
    }
}

/* A key must go before its endpoint, but after the operations that use it, so only messages can be
 * left in flight. */
static void close_after_sends(struct mb_ucp_pair *p, struct traffic *t, unsigned flags)
{
    if (p->is_target) {
        take_all(p, t);
    } else {
        start_all(p, t);
        struct mb_ucp_op *close = mb_ucp_start_close(p, flags, false);
        mb_ucp_await_success(close);
        for (size_t i = 0; i < IN_FLIGHT; i++)
            mb_ucp_finish(t->ops[i]);
        mb_ucp_end(close);
    }
    mb_case_barrier(p->c);
    if (p->is_target)
        mb_ucp_close(p, false);
}

static void vary_close(struct mb_ucp_pair *p, struct traffic t, unsigned flags)
{
    for (int way = 0; way < 4; way++) {
        bool peer_errors = way % 2 == 1, used = way / 2 == 1;
        if (!mb_ucp_sample(p, 3) ||
            !mb_ucp_variant(p, "call=ucp_ep_close_nbx flags=%s op=%s size=%zu errors=%s shape=%s",
                            mb_ucp_flag_names(flags).text, mb_ucp_call_name(t.call), t.size,
                            peer_errors ? "peer" : "none", used ? "used" : "new") ||
            (p->ep = mb_ucp_connect(p, peer_errors, NULL)) == NULL)
            continue;
        if (used)
            warm_up(p);
        close_after_sends(p, &t, flags);
    }
}

/* ucp.h does not say that a flush waits for a rendezvous, so these messages are eager. */
MB_UCP_BODY(ep, close)
{
    mb_ucp_set_handler(p, 0, 0);
    for (size_t i = 0; i < MB_COUNT(kinds); i++)
        for (size_t size = 8; size <= 800 && kinds[i] < MB_UCP_PUT; size *= 100)
            vary_close(p, (struct traffic){kinds[i], size}, 0);
    vary_close(p, (struct traffic){MB_UCP_STREAM_SEND, MB_UCP_LARGE}, 0);
    MB_UCP_EACH_FLAGS (flags, p, MB_UCP_EP_CLOSE, MB_UCP_BYTES)
        if (flags != 0)
            vary_close(p, (struct traffic){MB_UCP_TAG_SEND, 8}, flags);
}

/* ---- Closing by force ---- */

static void close_by_force(struct mb_ucp_pair *p, struct traffic *t)
{
    struct mb_case *c = p->c;
    bool sends = t->call != MB_UCP_STREAM_RECV;
    p->inbox.answer = UCS_OK;
    warm_up(p);
    mb_case_barrier_still(c);
    if (!p->is_target) {
        for (size_t i = 0; i < IN_FLIGHT; i++) {
            struct mb_ucp_message m = message_of(t, i);
            m.receive.flags = MB_UCP_CALLBACK;
            t->ops[i] = sends ? mb_ucp_send(p, &m) : mb_ucp_receive(p, &m, m.size);
        }
        mb_ucp_finish(mb_ucp_start_close(p, MB_UCP_CALLBACK, true));
        for (size_t i = 0; i < IN_FLIGHT; i++) {
            ucs_status_t status = mb_ucp_wait(t->ops[i]);
            mb_case_expect(
                c, "cancelled", status == UCS_ERR_CANCELED || (sends && status == UCS_OK),
                "an outstanding request to end as cancelled", "'%s'", mb_ucp.status_string(status));
            mb_ucp_end(t->ops[i]);
        }
    }
    mb_case_barrier_still(c);
    if (p->is_target)
        mb_ucp_close(p, true);
    mb_ucp_linger(p);
}

MB_UCP_BODY(ep, forced_close)
{
    static const enum mb_ucp_call calls[] = {MB_UCP_TAG_SEND, MB_UCP_AM_SEND, MB_UCP_STREAM_SEND,
                                             MB_UCP_STREAM_RECV};
    mb_ucp_set_handler(p, 0, 0);
    for (size_t i = 0; i < 2 * MB_COUNT(calls); i++) {
        struct traffic t = {calls[i / 2], i % 2 == 0 ? 8 : LONG_BYTES};
        if (mb_ucp_variant(p, "call=ucp_ep_close_nbx op=%s size=%zu", mb_ucp_call_name(t.call),
                           t.size) &&
            (p->ep = mb_ucp_connect(p, true, NULL)) != NULL)
            close_by_force(p, &t);
    }
}

/* ---- A peer that dies ---- */

/* Poll, for as long as news of a death may take. False once that time is over. */
static bool is_patient(struct mb_ucp_pair *p, uint64_t since)
{
    uint64_t patience =
        p->on_loopback ? (uint64_t)(mb_case_view(p->c)->timeout * MB_SECOND) : NETWORK_PATIENCE;
    mb_case_linger(p->c, 100 * MB_US);
    return mb_clock_ns() - since < patience;
}

static ucs_status_t await_end(struct mb_ucp_op *op, uint64_t since)
{
    while (!mb_ucp_test(op) && is_patient(op->p, since))
        continue;
    mb_case_require(op->p->c, mb_case_expect(op->p->c, MB_CHECK_TIMED "end", mb_ucp_test(op),
                                             "a request for a dead peer to complete",
                                             "%s in flight", mb_ucp_call_name(op->args.call)));
    mb_ucp_end(op);
    return op->status;
}

static void outlive_peer(struct mb_ucp_pair *p, struct traffic *t)
{
    struct mb_case *c = p->c;
    start_all(p, t);
    struct mb_ucp_op *flush = mb_ucp_start(p, (struct mb_ucp_args){MB_UCP_EP_FLUSH});
    mb_case_barrier_still(c);
    mb_case_barrier_still(c); /* this one ends only when the peer has gone */
    uint64_t since = mb_clock_ns();
    for (size_t i = 0; i < IN_FLIGHT; i++)
        await_end(t->ops[i], since);
    await_end(flush, since);
    while (p->errors.count == 0 && is_patient(p, since))
        continue;
    mb_case_require(c, mb_case_expect(c, MB_CHECK_TIMED "handler", p->errors.count > 0,
                                      "a call of the endpoint's error handler", "none"));
    mb_case_expect(c, "handler_arguments", p->errors.ep == p->ep && p->errors.status < 0,
                   "the endpoint and an error in the handler's arguments", "%p and '%s'",
                   (void *)p->errors.ep, mb_ucp.status_string(p->errors.status));
    mb_case_expect(c, "later_operation", await_end(start_one(p, t, 0), mb_clock_ns()) != UCS_OK,
                   "an operation after the error handler to fail", "success");
    mb_ucp.rkey_destroy(t->region.rkey);
    t->region.rkey = NULL;
    mb_ucp_close(p, true);
    mb_ucp_region_close(p, &t->region);
}

MB_UCP_BODY(ep, peer_failure)
{
    bool has_accesses = mb_ucp_has_accesses(p);
    for (size_t i = 0; i < (p->quick ? 2 : MB_COUNT(kinds)); i++) {
        struct traffic t = {kinds[i], kinds[i] == MB_UCP_ATOMIC ? 8 : LONG_BYTES};
        if ((!has_accesses && (t.call == MB_UCP_PUT || t.call == MB_UCP_GET)) ||
            !mb_ucp_variant(p, "call=%s", mb_ucp_call_name(t.call)))
            continue;
        t.region = mb_ucp_region_open(p, MB_UCP_REGISTERED, IN_FLIGHT * t.size);
        warm_up(p);
        mb_case_barrier_still(p->c);
        if (!p->is_target) {
            outlive_peer(p, &t);
            continue;
        }
        mb_case_barrier_still(p->c);
        mb_case_die(p->c);
    }
}

/* ---- Client and server ---- */

static void take_request(ucp_conn_request_h request, void *arg)
{
    *(ucp_conn_request_h *)arg = request;
}

static ucp_listener_h listen_on(struct mb_ucp_pair *p, struct sockaddr_in *address,
                                ucp_conn_request_h *request)
{
    ucp_listener_params_t params = {
        .field_mask = UCP_LISTENER_PARAM_FIELD_SOCK_ADDR | UCP_LISTENER_PARAM_FIELD_CONN_HANDLER,
        .sockaddr = {(struct sockaddr *)address, sizeof *address},
        .conn_handler = {take_request, request},
    };
    ucp_listener_h listener;
    ucp_listener_attr_t attr = {.field_mask = UCP_LISTENER_ATTR_FIELD_SOCKADDR};
    mb_ucp_must(p, "ucp_listener_create", mb_ucp.listener_create(p->worker, &params, &listener));
    mb_ucp_must(p, "ucp_listener_query", mb_ucp.listener_query(listener, &attr));
    address->sin_port = ((struct sockaddr_in *)&attr.sockaddr)->sin_port;
    return listener;
}

static void connect_by_address(struct mb_ucp_pair *p, bool accepts)
{
    struct mb_case *c = p->c;
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    ucp_conn_request_h request = NULL;
    ucp_listener_h listener = p->is_target ? listen_on(p, &address, &request) : NULL;
    address.sin_port = (in_port_t)mb_case_greatest(c, address.sin_port);
    struct mb_spin spin = {.check = "connection", .what = "the connection to be answered"};
    while (p->is_target && request == NULL)
        mb_ucp_poll(p, &spin);
    ucp_ep_params_t params = {.field_mask = p->is_target ? UCP_EP_PARAM_FIELD_CONN_REQUEST
                                                         : UCP_EP_PARAM_FIELD_SOCK_ADDR |
                                                               UCP_EP_PARAM_FIELD_FLAGS,
                              .flags = UCP_EP_PARAMS_FLAGS_CLIENT_SERVER,
                              .sockaddr = {(struct sockaddr *)&address, sizeof address},
                              .conn_request = request};
    mb_ucp_handle_errors(p, &params);
    bool has_ep = accepts || !p->is_target;
    if (has_ep)
        mb_ucp_must(p, "ucp_ep_create", mb_ucp.ep_create(p->worker, &params, &p->ep));
    else
        mb_ucp_must(p, "ucp_listener_reject", mb_ucp.listener_reject(listener, request));
    for (size_t i = 0; accepts && i < 3; i++) {
        static const enum mb_ucp_call calls[] = {MB_UCP_AM_SEND, MB_UCP_TAG_SEND,
                                                 MB_UCP_STREAM_SEND};
        struct mb_ucp_message m = mb_ucp_message(calls[i], MB_UCP_LARGE);
        mb_ucp_pass(p, &m);
    }
    while (!accepts && has_ep && p->errors.count == 0)
        mb_ucp_poll(p, &spin);
    if (!accepts && has_ep)
        mb_case_expect(c, "rejected", p->errors.status == UCS_ERR_REJECTED,
                       "UCS_ERR_REJECTED in the client's error handler", "'%s'",
                       mb_ucp.status_string(p->errors.status));
    mb_case_barrier(c);
    if (has_ep)
        mb_ucp_close(p, !accepts);
    mb_case_barrier(c);
    if (listener != NULL)
        mb_ucp.listener_destroy(listener);
}

MB_UCP_BODY(ep, listener)
{
    if (!p->on_loopback) {
        mb_case_skip(p->c, "a listener is tried only where UCX keeps to the loopback interface");
        return;
    }
    mb_ucp_set_handler(p, 0, 0);
    for (int accepts = 1; accepts >= 0; accepts--)
        if (mb_ucp_variant(p, "call=%s", accepts ? "ucp_listener_create" : "ucp_listener_reject"))
            connect_by_address(p, accepts);
}
