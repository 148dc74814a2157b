/* Starting sends, and emptying a peer's ordered queue. */
#include "impl/proto/staging.h"
#include "impl/util/clock.h"
#include <stdlib.h>

/* A rank that only sends makes progress after this much, so that it hears of a pause. Each message
 * counts as what it would take at a receiver that holds it. */
enum { BYTES_BETWEEN_POLLS = 1 << 20 };

static bool send_first(struct mb_stack *stack, mb_request *req)
{
    const struct mb_link_attr *attr = &req->slow.peer->link->attr;
    struct mb_header header = {req->posted.key.tag, req->posted.key.context, MB_PACKET_EAGER};
    if (req->slow.handle == 0 && req->length <= mb_min(attr->max_packet, MB_CHUNK_BYTES) &&
        (req->cursor.rest_count < MB_LINK_MAX_IOV || req->length <= MB_PACK_BYTES))
        return mb_peer_send_next(stack, req, header, NULL, 0);
    struct mb_wire_start start = {req->length, req->slow.handle};
    header.kind = MB_PACKET_FIRST;
    return mb_peer_send_next(stack, req, header, &start, sizeof start);
}

static bool is_access(const mb_request *req)
{
    return req->role == MB_ROLE_PUT || req->role == MB_ROLE_GET;
}

static mb_request *first_in(const struct mb_list *queue)
{
    return mb_list_empty(queue) ? NULL : MB_CONTAINER(queue->next, mb_request, slow.queue);
}

/* A pause holds back sends that have not begun. Puts and gets pass those, as they take none of the
 * peer's memory, and the program there may post no receive until one has arrived. */
static MB_NOINLINE mb_request *next_around_pause(struct mb_peer *peer)
{
    mb_request *parked = first_in(&peer->parked);
    mb_request *req = first_in(&peer->ordered);
    if (req != NULL && req->step == MB_STEP_CONTINUING)
        return req;
    if (parked != NULL && (parked->step == MB_STEP_CONTINUING || !peer->paused))
        return parked;
    for (; req != NULL && !is_access(req); req = first_in(&peer->ordered)) {
        mb_list_remove(&req->slow.queue);
        mb_list_append(&peer->parked, &req->slow.queue);
    }
    return req;
}

/* The request whose packet goes next, or NULL. */
static mb_request *next_to_send(struct mb_peer *peer)
{
    if (MB_UNLIKELY(peer->paused || !mb_list_empty(&peer->parked)))
        return next_around_pause(peer);
    return first_in(&peer->ordered);
}

static void await_receiver(struct mb_stack *stack, mb_request *req)
{
    mb_request_move(stack, req, MB_STEP_AWAIT_RECEIVER);
    if (req->slow.recalled)
        mb_request_note(stack, req->slow.peer, MB_STEP_RECALLING, req->slow.handle, MB_OK);
}

/* Send its next packet. False if it has to wait. */
static bool send_head(struct mb_stack *stack, mb_request *req)
{
    bool sent = false;
    if (req->step == MB_STEP_CONTINUING)
        sent = mb_peer_send_next(stack, req, (struct mb_header){.kind = MB_PACKET_MORE}, NULL, 0);
    else if (is_access(req))
        sent = mb_rma_start(stack, req);
    else if (req->slow.by_rendezvous)
        return mb_rendezvous_announce(stack, req);
    else
        sent = send_first(stack, req);
    if (!sent)
        return false;
    if (req->role == MB_ROLE_GET)
        mb_request_move(stack, req, MB_STEP_AWAIT_SENDER);
    else if (req->slow.offset < req->slow.end)
        req->step = MB_STEP_CONTINUING;
    else if (req->slow.handle != 0)
        await_receiver(stack, req);
    else
        mb_request_finish(stack, req, MB_OK);
    return true;
}

unsigned mb_send_ordered(struct mb_stack *stack, struct mb_peer *peer)
{
    unsigned packets = 0;
    for (mb_request *req; (req = next_to_send(peer)) != NULL && send_head(stack, req);)
        packets++;
    mb_peer_review(peer);
    return packets;
}

void mb_send_submit(struct mb_stack *stack, mb_request *req)
{
    struct mb_peer *peer = req->slow.peer;
    bool first = mb_list_empty(&peer->ordered);
    mb_request_move(stack, req, MB_STEP_QUEUED);
    if (first)
        mb_send_ordered(stack, peer);
}

/* Whether a send above the eager limit goes by rendezvous. */
static bool choose_way(mb_request *req)
{
    struct mb_peer *peer = req->slow.peer;
    if (!peer->link->attr.races_packets || req->length > MB_RACE_LONGEST ||
        (peer->races == NULL && (peer->races = calloc(MB_RACES, sizeof *peer->races)) == NULL))
        return true;
    req->slow.race = mb_race_for(peer->races, req->length);
    return !mb_race_begin(req->slow.race, req->length, mb_clock_ns);
}

static mb_status start(struct mb_stack *stack, struct mb_key to, enum mb_role role,
                       struct mb_cursor cursor, size_t len, mb_request **out)
{
    struct mb_peer *peer = &stack->peers[to.rank];
    bool eager = len <= peer->link->attr.eager_limit;
    stack->until_poll -= (ptrdiff_t)((eager ? len : 0) + sizeof(mb_message));
    if (stack->until_poll < 0) {
        stack->until_poll = BYTES_BETWEEN_POLLS;
        mb_stack_progress(stack);
    }
    mb_status status = mb_peer_touch(peer);
    if (status != MB_OK)
        return status;
    mb_request *req = mb_request_new(stack, peer, role, cursor, len);
    if (req == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for a send");
    req->posted.key = to;
    if (MB_UNLIKELY(stack->gpu != NULL) && mb_gpu_holds_any(stack->gpu, &cursor))
        mb_staging_begin(stack, req);
    req->slow.by_rendezvous = !eager && (req->slow.staging != NULL || choose_way(req));
    if ((role == MB_ROLE_SSEND || !eager) && !mb_request_name(stack, req))
        mb_request_finish(stack, req, MB_ERR_NOMEM);
    else
        mb_send_submit(stack, req);
    if (req->envelope.error != MB_PENDING)
        return mb_stack_test(stack, req, NULL);
    *out = req;
    return MB_PENDING;
}

static MB_NOINLINE mb_status send_queued(struct mb_stack *stack, struct mb_key to, const void *buf,
                                         size_t len, mb_request **req)
{
    return start(stack, to, MB_ROLE_SEND, mb_cursor_of_buffer(buf, len), len, req);
}

static MB_INLINE bool send_direct(struct mb_stack *stack, struct mb_key to, const void *buf,
                                  size_t len)
{
    const struct mb_peer *peer = &stack->peers[to.rank];
    if (MB_UNLIKELY(len >= peer->direct_below))
        return false;
    stack->until_poll -= (ptrdiff_t)(len + sizeof(mb_message));
    struct mb_header header = {to.tag, to.context, MB_PACKET_EAGER};
    return MB_LIKELY(stack->until_poll >= 0) &&
           MB_LIKELY(peer->send(peer->send_self, to.rank, header, buf, len) == MB_OK);
}

mb_status mb_stack_send(void *self, struct mb_key to, const void *buf, size_t len, mb_request **req)
{
    return send_direct(self, to, buf, len) ? MB_OK : send_queued(self, to, buf, len, req);
}

mb_status mb_stack_send_wait(void *self, struct mb_key to, const void *buf, size_t len)
{
    if (send_direct(self, to, buf, len))
        return MB_OK;
    mb_request *req = NULL;
    mb_status status = send_queued(self, to, buf, len, &req);
    return status == MB_PENDING ? mb_stack_wait(self, req, NULL) : status;
}

mb_status mb_stack_ssend(void *self, struct mb_key to, const void *buf, size_t len,
                         mb_request **req)
{
    return start(self, to, MB_ROLE_SSEND, mb_cursor_of_buffer(buf, len), len, req);
}

mb_status mb_stack_sendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                         mb_request **req)
{
    return start(self, to, MB_ROLE_SEND, mb_cursor_of_list(iov, count), mb_iov_length(iov, count),
                 req);
}

mb_status mb_stack_ssendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                          mb_request **req)
{
    return start(self, to, MB_ROLE_SSEND, mb_cursor_of_list(iov, count), mb_iov_length(iov, count),
                 req);
}

mb_status mb_stack_send_vector(void *self, struct mb_key to, const struct mb_vector *vector,
                               mb_request **req)
{
    return start(self, to, MB_ROLE_SEND, mb_cursor_of_vector(vector), vector->block * vector->count,
                 req);
}
