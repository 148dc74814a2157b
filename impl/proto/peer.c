/* One peer: putting packets on its link, and what happens when it is lost. */
#include "impl/proto/staging.h"
#include <stdio.h>
#include <string.h>

mb_status mb_peer_explain(const struct mb_peer *peer)
{
    return mb_fail(MB_ERR_PEER, "rank %d is gone: %s", peer->rank,
                   peer->cause != NULL ? peer->cause : "no memory was left to say why");
}

void mb_peer_review(struct mb_peer *peer)
{
    const struct mb_link_attr *attr = &peer->link->attr;
    bool open =
        peer->in_touch && !peer->paused && !mb_peer_has_queued(peer) && !peer->link->beside_gpu;
    peer->direct_below = open ? mb_min(attr->max_packet, attr->eager_limit) + 1 : 0;
}

mb_status mb_peer_touch(struct mb_peer *peer)
{
    if (peer->lost)
        return mb_peer_explain(peer);
    if (peer->in_touch)
        return MB_OK;
    peer->in_touch = true;
    if (peer->link->ops.watch != NULL)
        peer->link->ops.watch(peer->link->self, peer->rank);
    mb_peer_review(peer);
    return MB_OK;
}

void mb_peer_wake(struct mb_stack *stack, struct mb_peer *peer)
{
    if (!peer->is_busy)
        mb_list_append(&stack->busy, &peer->busy);
    peer->is_busy = stack->attention = true;
}

static bool send_list(struct mb_stack *stack, struct mb_peer *peer, struct mb_header header,
                      const struct iovec *iov, size_t count, size_t len)
{
    if (peer->lost)
        return false;
    if (peer->link == &stack->links[0])
        stack->self_used = stack->attention = true;
    mb_status status = peer->link->ops.sendv(peer->link->self, peer->rank, header, iov, count, len);
    if (status != MB_OK && status != MB_ERR_AGAIN)
        mb_peer_lose(stack, peer, mb_last_error());
    return status == MB_OK;
}

bool mb_peer_send(struct mb_stack *stack, struct mb_peer *peer, struct mb_header header,
                  const void *data, size_t len)
{
    struct iovec iov = {(void *)data, len};
    return send_list(stack, peer, header, &iov, len > 0, len);
}

/* A packet whose bytes lie in too many pieces for the link is packed here first. A short message
 * gains more when the receiver can start early, and a long one from fewer packets. */
static MB_NOINLINE bool send_packed(struct mb_stack *stack, mb_request *req,
                                    struct mb_header header, struct iovec prefix, size_t *len)
{
    _Alignas(MB_CACHE_LINE) char packed[2 * MB_PACK_BYTES];
    struct mb_cursor cursor = req->cursor;
    size_t room = req->length > 2 * sizeof packed ? sizeof packed : MB_PACK_BYTES;
    *len = mb_min(*len, room - prefix.iov_len);
    mb_iov_gather(&prefix, 1, packed);
    mb_cursor_read(&cursor, packed + prefix.iov_len, *len);
    return mb_peer_send(stack, req->slow.peer, header, packed, prefix.iov_len + *len);
}

static MB_NOINLINE bool send_staged(struct mb_stack *stack, mb_request *req,
                                    struct mb_header header, struct iovec prefix)
{
    struct mb_peer *peer = req->slow.peer;
    struct iovec iov[] = {prefix, mb_staging_next(stack, req)};
    size_t first = prefix.iov_len == 0;
    iov[1].iov_len = mb_min(iov[1].iov_len, peer->link->attr.max_packet - prefix.iov_len);
    if (!send_list(stack, peer, header, iov + first, 2 - first, prefix.iov_len + iov[1].iov_len))
        return false;
    req->slow.offset += iov[1].iov_len;
    return true;
}

bool mb_peer_send_next(struct mb_stack *stack, mb_request *req, struct mb_header header,
                       const void *prefix, size_t prefix_len)
{
    if (MB_UNLIKELY(req->slow.staging != NULL))
        return send_staged(stack, req, header, (struct iovec){(void *)prefix, prefix_len});
    struct mb_peer *peer = req->slow.peer;
    struct iovec iov[MB_LINK_MAX_IOV];
    iov[0] = (struct iovec){(void *)prefix, prefix_len};
    size_t first = prefix_len > 0;
    size_t count = 0;
    size_t wanted =
        mb_min(req->slow.end - req->slow.offset, peer->link->attr.max_packet - prefix_len);
    bool fine =
        req->cursor.vector != NULL && req->cursor.vector->block < MB_PACK_BYTES / MB_COUNT(iov);
    size_t len =
        fine ? 0 : mb_cursor_peek(req->cursor, wanted, iov + first, MB_COUNT(iov) - first, &count);
    bool sent = false;
    if (len < wanted && len < MB_PACK_BYTES - prefix_len) {
        len = wanted;
        sent = send_packed(stack, req, header, (struct iovec){(void *)prefix, prefix_len}, &len);
    } else {
        sent = send_list(stack, peer, header, iov, first + count, prefix_len + len);
    }
    if (sent) {
        mb_cursor_skip(&req->cursor, len);
        req->slow.offset += len;
    }
    return sent;
}

void mb_peer_lose(struct mb_stack *stack, struct mb_peer *peer, const char *cause)
{
    if (peer->lost)
        return;
    peer->lost = true;
    peer->in_touch = false;
    peer->cause = strdup(cause);
    mb_peer_review(peer);
    mb_peer_wake(stack, peer);
}

mb_status mb_peer_corrupt(struct mb_stack *stack, struct mb_peer *peer, const char *packet)
{
    char cause[96];
    snprintf(cause, sizeof cause, "it sent a corrupt %s packet", packet);
    mb_peer_lose(stack, peer, cause);
    return mb_peer_explain(peer);
}

mb_status mb_peer_starved(struct mb_stack *stack, struct mb_peer *peer)
{
    mb_peer_lose(stack, peer, "this rank had no memory left for its traffic");
    return mb_peer_explain(peer);
}

static void fail_queue(struct mb_stack *stack, struct mb_list *queue)
{
    MB_LIST_EACH (node, queue)
        mb_request_finish(stack, MB_CONTAINER(node, mb_request, slow.queue), MB_ERR_PEER);
}

/* Whole messages that it sent stay receivable, and receives with an open source stay posted. */
void mb_peer_bury(struct mb_stack *stack, struct mb_peer *peer)
{
    fail_queue(stack, &peer->parked);
    fail_queue(stack, &peer->ordered);
    fail_queue(stack, &peer->replies);
    if (peer->incoming_request != NULL)
        mb_request_finish(stack, peer->incoming_request, MB_ERR_PEER);
    peer->incoming_request = NULL;
    peer->incoming_message = NULL;
    peer->incoming_left = 0;
    for (uint32_t i = 0; i < stack->handles.count; i++) {
        mb_request *req = stack->handles.slots[i].object;
        if (req != NULL && req->slow.peer == peer)
            mb_request_finish(stack, req, MB_ERR_PEER);
    }
    MB_LIST_EACH (node, &stack->posted.order) {
        mb_request *req = MB_CONTAINER(node, mb_request, posted.order);
        if (req->posted.key.rank == peer->rank) {
            mb_posted_remove(&stack->posted, &req->posted);
            req->slow.peer = peer;
            mb_request_finish(stack, req, MB_ERR_PEER);
        }
    }
}
