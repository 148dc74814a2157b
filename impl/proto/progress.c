/* The slow half of progress: the other links, and the work that has been queued. */
#include "impl/proto/staging.h"

static void batch_links(const struct mb_stack *stack, bool begin)
{
    for (size_t i = 1; i < stack->link_count; i++) {
        const struct mb_link *link = &stack->links[i];
        if (link->ops.batch != NULL)
            link->ops.batch(link->self, begin);
    }
}

void mb_stack_batch(void *self, bool begin)
{
    struct mb_stack *stack = self;
    if (stack->batching != begin)
        batch_links(stack, begin);
    stack->batching = begin;
}

static void conceal_spent(struct mb_stack *stack)
{
    MB_LIST_EACH (node, &stack->spent) {
        struct mb_offer *offer = MB_CONTAINER(node, struct mb_offer, spent);
        for (size_t i = 0; i < offer->count; i++)
            offer->exposed_on->ops.conceal(offer->exposed_on->self, offer->handles[i]);
        mb_list_remove(node);
        mb_pool_put(&stack->offers, offer);
    }
}

static bool send_note(struct mb_stack *stack, mb_request *req)
{
    struct mb_header header = {req->slow.theirs,
                               req->slow.failure == MB_OK              ? MB_ENDED_WELL
                               : req->slow.failure == MB_ERR_CANCELLED ? MB_ENDED_RECALLED
                                                                       : MB_ENDED_REFUSED,
                               req->step == MB_STEP_RECALLING ? MB_PACKET_RECALL : MB_PACKET_DONE};
    if (!mb_peer_send(stack, req->slow.peer, header, NULL, 0))
        return false;
    mb_request_finish(stack, req, MB_OK);
    return true;
}

static bool send_reply(struct mb_stack *stack, mb_request *req)
{
    switch (req->step) {
    case MB_STEP_ASKING: return mb_rendezvous_ask(stack, req);
    case MB_STEP_OFFERING: return mb_rendezvous_offer(stack, req);
    case MB_STEP_STREAMING: return mb_rendezvous_stream(stack, req);
    case MB_STEP_FILLING_SLOT: return mb_ipc_fill_slot(stack, req);
    case MB_STEP_ACCESSING: return mb_rma_hand_to_link(stack, req);
    default: return send_note(stack, req);
    }
}

static unsigned serve(struct mb_stack *stack, struct mb_peer *peer)
{
    unsigned packets = 0;
    if (peer->wants_pause != peer->told_pause &&
        mb_peer_send(stack, peer, (struct mb_header){0, peer->wants_pause, MB_PACKET_PAUSE}, NULL,
                     0)) {
        peer->told_pause = peer->wants_pause;
        packets++;
    }
    while (!peer->lost && !mb_list_empty(&peer->replies) &&
           send_reply(stack, MB_CONTAINER(peer->replies.next, mb_request, slow.queue)))
        packets++;
    packets += mb_send_ordered(stack, peer);
    if (peer->lost) {
        mb_peer_bury(stack, peer);
        peer->told_pause = peer->wants_pause;
        packets++;
    }
    if (mb_list_empty(&peer->replies) && !mb_peer_has_queued(peer) &&
        peer->wants_pause == peer->told_pause) {
        mb_list_remove(&peer->busy);
        peer->is_busy = false;
    }
    return packets;
}

static unsigned serve_peers(struct mb_stack *stack)
{
    unsigned packets = 0;
    if (mb_list_empty(&stack->busy))
        return 0;
    if (!stack->batching)
        batch_links(stack, true);
    MB_LIST_EACH (node, &stack->busy)
        packets += serve(stack, MB_CONTAINER(node, struct mb_peer, busy));
    if (!stack->batching)
        batch_links(stack, false);
    return packets;
}

unsigned mb_stack_flush(struct mb_stack *stack)
{
    conceal_spent(stack);
    unsigned events = serve_peers(stack);
    /* Each read's answer goes out before the next read, which may be long, begins. */
    while (!mb_list_empty(&stack->reading)) {
        mb_request *req = MB_CONTAINER(stack->reading.next, mb_request, slow.queue);
        size_t before = req->slow.offset;
        if (!mb_rendezvous_read(stack, req)) {
            events += req->slow.offset != before;
            break;
        }
        events += 1 + serve_peers(stack);
    }
    conceal_spent(stack);
    stack->attention = stack->self_used || stack->link_count > 2 || !mb_list_empty(&stack->busy) ||
                       !mb_list_empty(&stack->reading);
    return events;
}

unsigned mb_stack_attend(struct mb_stack *stack)
{
    unsigned events = 0;
    if (stack->self_used)
        events += stack->links[0].ops.progress(stack->links[0].self);
    stack->self_used = false;
    for (size_t i = 2; i < stack->link_count; i++)
        events += stack->links[i].ops.progress(stack->links[i].self);
    return events + mb_stack_flush(stack);
}
