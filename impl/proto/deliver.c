/* What the stack does with each packet that arrives. Nothing in a packet is trusted. */
#include "impl/proto/staging.h"
#include "impl/util/copy.h"

static MB_INLINE mb_request *take_posted(struct mb_stack *stack, struct mb_key key)
{
    struct mb_posted *posted = mb_posted_find(&stack->posted, key);
    if (posted == NULL)
        return NULL;
    mb_posted_remove(&stack->posted, posted);
    return MB_CONTAINER(posted, mb_request, posted);
}

/* A message whose first len bytes are here, for req if one has matched it. */
static MB_NOINLINE mb_status begin_eager(struct mb_stack *stack, mb_request *req, struct mb_key key,
                                         struct mb_wire_start start, const void *data, size_t len)
{
    if (req != NULL) {
        mb_assemble_begin(stack, req, key, start);
        mb_assemble_add(stack, req, data, len);
        mb_assemble_continue(stack, req, start.length - len);
        return MB_OK;
    }
    struct mb_peer *peer = &stack->peers[key.rank];
    bool fits_inline = len == start.length && len <= MB_INLINE_BYTES && start.send == 0;
    mb_message *message =
        mb_message_queue(stack, key, start.length, fits_inline ? MB_STORED_INLINE : MB_STORED_BODY);
    if (message == NULL)
        return mb_peer_starved(stack, peer);
    if (fits_inline) {
        mb_copy_short(message->bytes, data, len);
        return MB_OK;
    }
    message->body->send = start.send;
    message->body->arrived = len;
    mb_copy(message->body->bytes, data, len);
    if (len < start.length) {
        peer->incoming_left = start.length - len;
        peer->incoming_message = message;
    }
    return MB_OK;
}

static mb_status on_first(struct mb_stack *stack, struct mb_peer *peer, struct mb_key key,
                          const char *data, size_t len)
{
    struct mb_wire_start start;
    if (len < sizeof start || peer->incoming_left != 0)
        return mb_peer_corrupt(stack, peer, "FIRST");
    memcpy(&start, data, sizeof start);
    len -= sizeof start;
    if (start.length < len || start.length > MB_MAX_EAGER)
        return mb_peer_corrupt(stack, peer, "FIRST");
    return begin_eager(stack, take_posted(stack, key), key, start, data + sizeof start, len);
}

static mb_status on_more(struct mb_stack *stack, struct mb_peer *peer, const void *data, size_t len)
{
    if (len == 0 || len > peer->incoming_left)
        return mb_peer_corrupt(stack, peer, "MORE");
    mb_request *req = peer->incoming_request;
    peer->incoming_left -= len;
    if (req != NULL) {
        peer->incoming_request = NULL;
        mb_assemble_add(stack, req, data, len);
        mb_assemble_continue(stack, req, peer->incoming_left);
        return MB_OK;
    }
    struct mb_body *body = peer->incoming_message->body;
    memcpy(body->bytes + body->arrived, data, len);
    body->arrived += len;
    return MB_OK;
}

static mb_status on_ready(struct mb_stack *stack, struct mb_peer *peer, struct mb_key key,
                          const char *data, size_t len)
{
    struct mb_wire_start start;
    struct mb_region region = {0};
    if (len != sizeof start && len != sizeof start + sizeof region)
        return mb_peer_corrupt(stack, peer, "READY");
    memcpy(&start, data, sizeof start);
    memcpy(&region, data + sizeof start, len - sizeof start);
    if (start.send == 0 || start.length > MB_MAX_MESSAGE)
        return mb_peer_corrupt(stack, peer, "READY");
    mb_request *req = take_posted(stack, key);
    if (req != NULL) {
        mb_assemble_begin(stack, req, key, start);
        mb_rendezvous_fetch(stack, req, &region);
        return MB_OK;
    }
    mb_message *message = mb_message_queue(stack, key, start.length, MB_STORED_AT_SENDER);
    if (message == NULL)
        return mb_peer_starved(stack, peer);
    message->body->send = start.send;
    message->body->region = region;
    return MB_OK;
}

static mb_status on_done(struct mb_stack *stack, struct mb_peer *peer, struct mb_header header)
{
    mb_request *req = mb_request_named(stack, peer, header.word, MB_STEP_AWAIT_RECEIVER);
    if (req == NULL) {
        /* A get ends this way if it is empty or refused. */
        req = mb_request_named(stack, peer, header.word, MB_STEP_AWAIT_SENDER);
        if (req == NULL || req->role != MB_ROLE_GET ||
            (header.context == MB_ENDED_WELL && req->length > 0))
            return mb_peer_corrupt(stack, peer, "DONE");
    }
    mb_request_finish(stack, req,
                      header.context == MB_ENDED_WELL       ? MB_OK
                      : header.context == MB_ENDED_RECALLED ? MB_ERR_CANCELLED
                                                            : MB_ERR_RANGE);
    return MB_OK;
}

/* Cancelling a send is rare, so the queue is simply searched. */
static mb_status on_recall(struct mb_stack *stack, struct mb_peer *peer, uint64_t send)
{
    if (send == 0)
        return mb_peer_corrupt(stack, peer, "RECALL");
    MB_LIST_EACH (node, &stack->unexpected.order) {
        mb_message *message = MB_CONTAINER(node, mb_message, item.order);
        if (message->item.key.rank != peer->rank || message->item.spare == MB_STORED_INLINE ||
            message->body->send != send)
            continue;
        if (message->item.spare == MB_STORED_BODY && message->body->arrived < message->length)
            return mb_peer_corrupt(stack, peer, "RECALL");
        mb_unexpected_remove(&stack->unexpected, &message->item);
        mb_message_free(stack, message);
        mb_request_note(stack, peer, MB_STEP_ANSWERING, send, MB_ERR_CANCELLED);
        break;
    }
    return MB_OK;
}

static MB_NOINLINE mb_status deliver_other(struct mb_stack *stack, int rank,
                                           struct mb_header header, const void *data, size_t len)
{
    struct mb_peer *peer = &stack->peers[rank];
    struct mb_key key = mb_key_of(header.context, rank, header.word);
    if (peer->lost)
        return mb_peer_explain(peer);
    switch (header.kind) {
    case MB_PACKET_FIRST: return on_first(stack, peer, key, data, len);
    case MB_PACKET_MORE: return on_more(stack, peer, data, len);
    case MB_PACKET_READY: return on_ready(stack, peer, key, data, len);
    case MB_PACKET_ASK: return mb_rendezvous_on_ask(stack, peer, header, data, len);
    case MB_PACKET_OFFER: return mb_rendezvous_on_offer(stack, peer, header, data, len);
    case MB_PACKET_DATA: return mb_rendezvous_on_data(stack, peer, header, data, len);
    case MB_PACKET_SLOT: return mb_ipc_on_slot(stack, peer, header, data, len);
    case MB_PACKET_DONE: return on_done(stack, peer, header);
    case MB_PACKET_RECALL: return on_recall(stack, peer, header.word);
    case MB_PACKET_PUT:
    case MB_PACKET_GET: return mb_rma_on_access(stack, peer, header, data, len);
    case MB_PACKET_ATOMIC: return mb_rma_on_atomic(stack, peer, header, data, len);
    case MB_PACKET_PAUSE:
        peer->paused = header.context != 0;
        mb_peer_review(peer);
        mb_peer_wake(stack, peer);
        return MB_OK;
    default: return mb_peer_corrupt(stack, peer, "or unknown");
    }
}

static MB_INLINE void finish_eager(mb_request *req, struct mb_key key, size_t len)
{
    req->envelope = (struct mb_envelope){key.tag, len, len, key.rank, MB_OK};
    req->step = MB_STEP_FINISHED;
}

static MB_NOINLINE mb_status deliver_eager(struct mb_stack *stack, struct mb_key key,
                                           const void *data, size_t len)
{
    mb_request *req = take_posted(stack, key);
    if (MB_UNLIKELY(req == NULL || len > req->cursor.run))
        return begin_eager(stack, req, key, (struct mb_wire_start){len, 0}, data, len);
    finish_eager(req, key, len);
    mb_copy(req->cursor.at, data, len);
    return MB_OK;
}

/* A short message for the oldest receive needs no call, and so no stack frame. */
mb_status mb_stack_deliver(void *self, int peer, struct mb_header header, const void *data,
                           size_t len)
{
    struct mb_stack *stack = self;
    if (MB_UNLIKELY(header.kind != MB_PACKET_EAGER))
        return deliver_other(stack, peer, header, data, len);
    struct mb_key key = mb_key_of(header.context, peer, header.word);
    if (MB_UNLIKELY(len > MB_COPY_SHORT || mb_list_empty(&stack->posted.order)))
        return deliver_eager(stack, key, data, len);
    mb_request *req = MB_CONTAINER(stack->posted.order.next, mb_request, posted.order);
    if (MB_UNLIKELY(!mb_key_takes(req->posted.key, key) || req->posted.turn != 0 ||
                    len > req->cursor.run))
        return deliver_eager(stack, key, data, len);
    mb_list_remove(&req->posted.order);
    mb_copy_short(req->cursor.at, data, len);
    finish_eager(req, key, len);
    return MB_OK;
}
