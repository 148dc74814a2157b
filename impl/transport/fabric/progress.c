/* Handling completions, and delivering packets in order. */
#include "impl/transport/fabric/fabric.h"

enum { COMPLETIONS_IN_A_TURN = 16 };

static void fail_everyone(struct mb_fabric *link, const char *call, long error)
{
    for (int rank = 0; rank < link->setup->ranks; rank++) {
        if (rank != link->setup->rank)
            mb_fabric_fail_call(link, rank, call, error);
    }
}

long mb_fabric_post_receives(struct mb_fabric *link)
{
    struct mb_fragment *fragment = NULL;
    while ((fragment = mb_fragments_take(&link->fragments, MB_POOL_RECEIVE)) != NULL) {
        ssize_t result = fi_recv(link->port.ep, fragment->bytes, link->plan.bytes, link->descriptor,
                                 FI_ADDR_UNSPEC, fragment);
        if (result != 0) {
            mb_fragments_put(&link->fragments, fragment);
            return result == -FI_EAGAIN ? 0 : result;
        }
    }
    return 0;
}

static const struct mb_fabric_head *head_of(const struct mb_fragment *fragment)
{
    return (const void *)fragment->bytes;
}

static void stop_reading(struct mb_fabric *link, int rank, const char *cause)
{
    mb_fabric_fail(link, rank, cause);
    link->peers[rank].unreadable = true;
}

static void deliver(struct mb_fabric *link, int rank, struct mb_fragment *fragment)
{
    const struct mb_fabric_head *head = head_of(fragment);
    const struct mb_link_sink *sink = link->sink;
    if (head->type == MB_FABRIC_FAREWELL)
        stop_reading(link, rank, "fabric: it has closed");
    else if (!link->closing &&
             sink->deliver(sink->stack, rank, head->header, head + 1, head->len) != MB_OK)
        stop_reading(link, rank, "fabric: it sent a corrupt packet");
    link->peers[rank].tokens.taken++;
    mb_fragments_put(&link->fragments, fragment);
}

/* Take the peer's next packet out of those that wait, if it is there. */
static struct mb_fragment *take_next(struct mb_fabric_peer *peer)
{
    for (struct mb_fragment **at = &peer->early; *at != NULL; at = &(*at)->next) {
        struct mb_fragment *fragment = *at;
        if (head_of(fragment)->number == peer->tokens.taken) {
            *at = fragment->next;
            return fragment;
        }
    }
    return NULL;
}

static void take_in(struct mb_fabric *link, int rank, struct mb_fragment *fragment)
{
    struct mb_fabric_peer *peer = &link->peers[rank];
    fragment->next = peer->early;
    peer->early = fragment;
    while (!peer->unreadable && (fragment = take_next(peer)) != NULL)
        deliver(link, rank, fragment);
    if (mb_tokens_due(&peer->tokens) && !peer->is_owed) {
        mb_list_append(&link->owed, &peer->owed);
        peer->is_owed = true;
    }
}

/* False if the message was not kept. One from outside the job is ignored. */
static bool received(struct mb_fabric *link, struct mb_fragment *fragment, size_t len)
{
    const struct mb_fabric_head *head = head_of(fragment);
    if (len < sizeof *head || head->job != link->job ||
        head->source >= (uint32_t)link->setup->ranks || (int)head->source == link->setup->rank)
        return false;
    int rank = (int)head->source;
    struct mb_fabric_peer *peer = &link->peers[rank];
    if (MB_UNLIKELY(peer->unreadable))
        return false;
    if (MB_UNLIKELY(peer->failed)) {
        peer->heard_at = mb_clock_ns();
        peer->quiet_polls = 0;
    }
    mb_fabric_watch(link, rank);
    mb_tokens_return(&peer->tokens, head->taken);
    if (head->type == MB_FABRIC_TOKENS)
        return false;
    if ((head->type != MB_FABRIC_DATA && head->type != MB_FABRIC_FAREWELL) ||
        head->len != len - sizeof *head || head->number - peer->tokens.taken > peer->tokens.limit) {
        stop_reading(link, rank, "fabric: a packet from it was cut short, repeated or corrupt");
        return false;
    }
    take_in(link, rank, fragment);
    return true;
}

/* A failed receive names no peer. It comes of a broken connection, which the sender hears of. */
static void complete(struct mb_fabric *link, void *context, size_t len, long error)
{
    uintptr_t offset = (uintptr_t)context - (uintptr_t)link->fragments.all;
    if (offset >= link->fragments.count * sizeof(struct mb_fragment)) {
        struct mb_read_piece *piece = context;
        if (error != 0)
            mb_fabric_fail_call(link, piece->peer, mb_fabric_call_of(piece), error);
        mb_reads_finish(&link->reads, piece, error == 0 ? MB_OK : MB_ERR_PEER);
        return;
    }
    struct mb_fragment *fragment = context;
    if (fragment->pool != MB_POOL_RECEIVE && error != 0)
        mb_fabric_fail_call(link, fragment->peer, "a send", error);
    if (fragment->pool != MB_POOL_RECEIVE || error != 0 || !received(link, fragment, len))
        mb_fragments_put(&link->fragments, fragment);
}

static unsigned poll_queue(struct mb_fabric *link)
{
    struct fi_cq_tagged_entry entries[COMPLETIONS_IN_A_TURN];
    ssize_t count = fi_cq_read(link->port.cq, entries, COMPLETIONS_IN_A_TURN);
    for (ssize_t i = 0; i < count; i++)
        complete(link, entries[i].op_context, entries[i].len, 0);
    if (MB_UNLIKELY(count == -FI_EAVAIL)) {
        struct fi_cq_err_entry entry = {0};
        count = fi_cq_readerr(link->port.cq, &entry, 0);
        if (count > 0 && entry.op_context != NULL)
            complete(link, entry.op_context, 0, entry.err != 0 ? entry.err : FI_EOTHER);
    }
    if (MB_UNLIKELY(count < 0 && count != -FI_EAGAIN && count != -FI_EINTR))
        fail_everyone(link, "reading completions", count);
    return count > 0 ? (unsigned)count : 0;
}

static void return_tokens(struct mb_fabric *link)
{
    MB_LIST_EACH (node, &link->owed) {
        struct mb_fabric_peer *peer = MB_CONTAINER(node, struct mb_fabric_peer, owed);
        if (peer->failed || !mb_tokens_due(&peer->tokens) ||
            mb_fabric_signal(link, (int)(peer - link->peers), MB_FABRIC_TOKENS)) {
            mb_list_remove(node);
            peer->is_owed = false;
        }
    }
}

unsigned mb_fabric_progress(void *self)
{
    struct mb_fabric *link = self;
    unsigned events = poll_queue(link);
    long error = mb_fabric_post_receives(link);
    if (MB_UNLIKELY(error != 0))
        fail_everyone(link, "fi_recv", error);
    mb_lifeline_poll(&link->line);
    if (MB_UNLIKELY(link->closing))
        return events;
    return_tokens(link);
    events += mb_reads_progress(&link->reads);
    if (MB_UNLIKELY(!mb_list_empty(&link->failing)))
        events += mb_fabric_report_failures(link);
    return events;
}
