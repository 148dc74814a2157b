/* The lifeline, and reporting peers that have gone. */
#include "impl/transport/fabric/fabric.h"
#include <stdio.h>

/* The news of a death can overtake the peer's last packets, so it is held until they stop. */
#define QUIET_TIME (100 * MB_MS)
#define QUIET_POLLS 64

/* How long a provider may take to give up on reads from a peer that has gone. */
#define READ_GRACE (2 * MB_SECOND)

void mb_fabric_fail(struct mb_fabric *link, int rank, const char *cause)
{
    struct mb_fabric_peer *peer = &link->peers[rank];
    if (peer->failed)
        return;
    peer->failed = true;
    peer->heard_at = mb_clock_ns();
    snprintf(peer->cause, sizeof peer->cause, "%s", cause);
    mb_list_append(&link->failing, &peer->failing);
}

void mb_fabric_fail_call(struct mb_fabric *link, int rank, const char *call, long error)
{
    mb_ofi_fail(&link->port, call, error);
    mb_fabric_fail(link, rank, mb_last_error());
}

static mb_status line_deliver(void *self, int rank, struct mb_header header, const void *data,
                              size_t len)
{
    (void)header, (void)data, (void)len;
    mb_fabric_fail(self, rank, "fabric: it has lost contact with this rank");
    return MB_OK;
}

static size_t line_place(void *self, int rank, struct mb_header header, void **where)
{
    (void)self, (void)rank, (void)header, (void)where;
    return 0;
}

static void line_lost(void *self, int rank, const char *cause)
{
    struct mb_fabric *link = self;
    link->peers[rank].line_lost = true;
    mb_fabric_fail(link, rank, cause);
}

mb_status mb_fabric_line_open(struct mb_fabric *link)
{
    struct mb_link_attr unused = {0};
    link->line_setup = *link->setup;
    link->line_setup.device = "";
    link->line_setup.crowded = true; /* it is polled seldom, so each poll must see everything */
    link->line_sink = (struct mb_link_sink){.size = sizeof link->line_sink,
                                            .stack = link,
                                            .deliver = line_deliver,
                                            .place = line_place,
                                            .lost = line_lost};
    return mb_tcp_ops.open(&link->line_setup, &link->line_sink, &unused, &link->line);
}

void mb_fabric_watch(void *self, int rank)
{
    struct mb_fabric *link = self;
    struct mb_fabric_peer *peer = &link->peers[rank];
    if (MB_UNLIKELY(!peer->watched && !peer->line_lost))
        mb_tcp_ops.watch(link->line, rank);
    peer->watched = true;
}

static bool has_settled(struct mb_fabric *link, int rank, uint64_t now)
{
    struct mb_fabric_peer *peer = &link->peers[rank];
    if (mb_reads_in_flight(&link->reads, rank) && now < peer->heard_at + READ_GRACE)
        return false;
    return peer->unreadable ||
           (++peer->quiet_polls > QUIET_POLLS && now >= peer->heard_at + QUIET_TIME);
}

unsigned mb_fabric_report_failures(struct mb_fabric *link)
{
    unsigned count = 0;
    uint64_t now = mb_clock_ns();
    MB_LIST_EACH (node, &link->failing) {
        struct mb_fabric_peer *peer = MB_CONTAINER(node, struct mb_fabric_peer, failing);
        int rank = (int)(peer - link->peers);
        if (!has_settled(link, rank, now))
            continue;
        mb_list_remove(node);
        peer->unreadable = true;
        while (peer->early != NULL) {
            struct mb_fragment *fragment = peer->early;
            peer->early = fragment->next;
            mb_fragments_put(&link->fragments, fragment);
        }
        if (!peer->line_lost)
            mb_tcp_ops.sendv(link->line, rank, (struct mb_header){0}, NULL, 0, 0);
        mb_reads_abandon(&link->reads, rank, peer->cause);
        link->sink->lost(link->sink->stack, rank, peer->cause);
        count++;
    }
    return count;
}
