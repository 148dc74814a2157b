/* Handling completions, and peers that fail. */
#include "impl/transport/verbs/verbs.h"
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

enum { COMPLETIONS_IN_A_TURN = 32 };

#define PROBE_PERIOD MB_SECOND

static char *buffer_of(const struct mb_verbs *link, int rank, uint32_t index)
{
    return link->peers[rank].connection.buffers + (size_t)index * link->plan.bytes;
}

int mb_verbs_post_receive(struct mb_verbs *link, int rank, uint32_t index)
{
    const struct mb_verbs_connection *connection = &link->peers[rank].connection;
    struct ibv_sge sge = {(uintptr_t)buffer_of(link, rank, index), link->plan.bytes,
                          connection->buffers_mr->lkey};
    struct ibv_recv_wr wr = {
        .wr_id = mb_verbs_id(rank, true, index), .sg_list = &sge, .num_sge = 1};
    struct ibv_recv_wr *refused = NULL;
    return ibv_post_recv(connection->qp, &wr, &refused);
}

void mb_verbs_report_later(struct mb_verbs *link, struct mb_verbs_peer *peer)
{
    if (!peer->is_failing)
        mb_list_append(&link->failing, &peer->failing);
    peer->is_failing = true;
}

void mb_verbs_fail(struct mb_verbs *link, struct mb_verbs_peer *peer, const char *what,
                   const char *why)
{
    if (peer->failed)
        return;
    peer->failed = true;
    peer->open = false;
    snprintf(peer->cause, sizeof peer->cause, "verbs: %s: %s%s%s", link->port.name, what,
             why != NULL ? ": " : "", why != NULL ? why : "");
    mb_verbs_report_later(link, peer);
}

static void fail_everyone(struct mb_verbs *link, const char *what, const char *why)
{
    for (int rank = 0; rank < link->setup->ranks; rank++)
        mb_verbs_fail(link, &link->peers[rank], what, why);
}

static bool deliver(struct mb_verbs *link, int rank, const char *bytes, size_t len)
{
    struct mb_header header;
    if (len < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    return link->closing ||
           link->sink->deliver(link->sink->stack, rank, header, bytes + sizeof header,
                               len - sizeof header) == MB_OK;
}

static void received(struct mb_verbs *link, int rank, const struct ibv_wc *wc)
{
    struct mb_verbs_peer *peer = &link->peers[rank];
    uint32_t index = (uint32_t)wc->wr_id;
    if (peer->unreadable)
        return;
    if (MB_UNLIKELY(wc->byte_len == 0 ||
                    !deliver(link, rank, buffer_of(link, rank, index), wc->byte_len))) {
        mb_verbs_fail(link, peer, "the peer",
                      wc->byte_len == 0 ? "has closed" : "sent a corrupt packet");
        peer->unreadable = true;
        return;
    }
    int error = mb_verbs_post_receive(link, rank, index);
    if (MB_UNLIKELY(error != 0))
        mb_verbs_fail(link, peer, "ibv_post_recv", strerror(error));
    mb_tokens_return(&peer->tokens, ntohl(wc->imm_data));
    peer->tokens.taken++;
    mb_verbs_watch(link, rank);
}

/* Release what the requests before number upto hold. */
static void finish(struct mb_verbs *link, struct mb_verbs_peer *peer, uint32_t upto, bool whole)
{
    for (; peer->finished != upto; peer->finished++) {
        struct mb_verbs_slot slot = peer->slots[peer->finished % MB_VERBS_SLOTS];
        if (slot.fragment != NULL)
            mb_fragments_put(&link->fragments, slot.fragment);
        if (slot.piece != NULL && whole)
            mb_reads_finish(&link->reads, slot.piece, MB_OK);
    }
}

static void complete(struct mb_verbs *link, const struct ibv_wc *wc)
{
    int rank = (int)(wc->wr_id >> 33);
    struct mb_verbs_peer *peer = &link->peers[rank];
    if (MB_UNLIKELY(!peer->open)) {
        /* A first packet can overtake the note that its sender has joined, and says as much. */
        mb_verbs_take_news(link);
        if (peer->qp == NULL)
            return;
        peer->open = !peer->failed;
    }
    if (MB_UNLIKELY(wc->status != IBV_WC_SUCCESS))
        mb_verbs_fail(link, peer,
                      wc->status == IBV_WC_RETRY_EXC_ERR ? "the peer is dead or cut off"
                                                         : "a work request failed",
                      ibv_wc_status_str(wc->status));
    else if ((wc->wr_id & mb_verbs_id(0, true, 0)) != 0)
        received(link, rank, wc);
    else
        finish(link, peer, (uint32_t)wc->wr_id, true);
    if (mb_tokens_due(&peer->tokens) && !link->closing)
        mb_verbs_post_mail(link, rank);
}

unsigned mb_verbs_poll(struct mb_verbs *link)
{
    struct ibv_wc wcs[COMPLETIONS_IN_A_TURN];
    int count = ibv_poll_cq(link->cq, COMPLETIONS_IN_A_TURN, wcs);
    for (int i = 0; i < count; i++)
        complete(link, &wcs[i]);
    if (MB_LIKELY(count >= 0))
        return (unsigned)count;
    fail_everyone(link, "ibv_poll_cq", "the completion queue failed");
    return 0;
}

/* The stack hears of a loss only once it watches the peer. One that it reaches here for atomics
 * alone may still have packets to deliver on another link. */
static void report_failure(struct mb_verbs *link, struct mb_verbs_peer *peer)
{
    int rank = (int)(peer - link->peers);
    /* Deliver what it sent first. The bound is more than the completion queue holds. */
    for (size_t turns = (size_t)link->setup->ranks * MB_MAX_TOKENS; turns > 0; turns--) {
        if (mb_verbs_poll(link) < COMPLETIONS_IN_A_TURN)
            break;
    }
    mb_list_remove(&peer->failing);
    peer->is_failing = false;
    mb_verbs_hang_up(link, rank);
    finish(link, peer, peer->posted, false);
    mb_reads_abandon(&link->reads, rank, peer->cause);
    if (peer->watched && !peer->reported)
        link->sink->lost(link->sink->stack, rank, peer->cause);
    peer->reported = peer->watched;
}

/* After these two events no completion need ever come. Other faults show as completions. */
static void read_events(struct mb_verbs *link)
{
    struct pollfd waiting = {.fd = link->port.context->async_fd, .events = POLLIN};
    struct ibv_async_event event;
    while (poll(&waiting, 1, 0) > 0 && ibv_get_async_event(link->port.context, &event) == 0) {
        if (event.event_type == IBV_EVENT_DEVICE_FATAL || event.event_type == IBV_EVENT_CQ_ERR)
            fail_everyone(link, "the device failed", ibv_event_type_str(event.event_type));
        ibv_ack_async_event(&event);
    }
}

/* The fabric can be cut while the lifeline holds. A write then fails when its retries run out. */
static void probe_peers(struct mb_verbs *link)
{
    uint64_t now = mb_clock_coarse_ns();
    mb_verbs_handshake_poll(link, now);
    if (MB_LIKELY(now < link->next_probe))
        return;
    link->next_probe = now + PROBE_PERIOD;
    read_events(link);
    MB_LIST_EACH (node, &link->watching)
        mb_verbs_post_mail(link,
                           (int)(MB_CONTAINER(node, struct mb_verbs_peer, watching) - link->peers));
}

unsigned mb_verbs_progress(void *self)
{
    struct mb_verbs *link = self;
    mb_verbs_post_chain(link);
    unsigned events = mb_verbs_poll(link);
    if (!mb_list_empty(&link->reads.active)) {
        events += mb_reads_progress(&link->reads);
        mb_verbs_post_chain(link);
    }
    probe_peers(link);
    for (; MB_UNLIKELY(!mb_list_empty(&link->failing)); events++)
        report_failure(link, MB_CONTAINER(link->failing.next, struct mb_verbs_peer, failing));
    return events;
}
