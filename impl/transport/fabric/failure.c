/* Reporting peers that have gone. */
#include "impl/transport/fabric/fabric.h"
#include <stdio.h>

/* The news of a death can overtake the peer's last packets, so it is held until they stop. */
#define QUIET_TIME (100 * MB_MS)
#define QUIET_POLLS 64

/* How long a provider may take to give up on reads from a peer that has gone. */
#define READ_GRACE (2 * MB_SECOND)

void mb_fabric_fail(void *self, int rank, const char *cause)
{
    struct mb_fabric *link = self;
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

void mb_fabric_watch(void *self, int rank)
{
    struct mb_fabric *link = self;
    struct mb_fabric_peer *peer = &link->peers[rank];
    if (MB_UNLIKELY(!peer->watched))
        mb_lifeline_watch(&link->line, rank);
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
        mb_lifeline_hang_up(&link->line, rank);
        mb_reads_abandon(&link->reads, rank, peer->cause);
        link->sink->lost(link->sink->stack, rank, peer->cause);
        count++;
    }
    return count;
}
