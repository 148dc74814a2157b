/* Noticing and reporting peers that have closed, died or been cut off.
 *
 * Keep-alive probes end an idle connection. One with bytes on their way is checked here instead:
 * TCP_USER_TIMEOUT would also end it when a healthy peer merely does not read for a while. */
#include "impl/transport/tcp/tcp.h"
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

enum {
    MIN_LOOKS = 4, /* so that a pause of this rank's own is not taken for a peer's silence */
    STATE_ESTABLISHED = 1,
};

void mb_tcp_fail(struct mb_tcp *link, int rank, int error)
{
    struct mb_tcp_peer *peer = &link->peers[rank];
    if (error == EBADMSG || error == ENOMEM) {
        peer->unreadable = true;
        peer->error = error;
    }
    if (peer->failed)
        return;
    peer->failed = true;
    peer->error = error;
    peer->out = NULL;
    mb_list_append(&link->failing, &peer->failing);
}

static void describe(const struct mb_tcp *link, int error, char *text, size_t size)
{
    if (error == 0 || error == ECONNRESET || error == EPIPE || error == ECONNREFUSED)
        snprintf(text, size, "tcp: it has closed or died (%s)",
                 error == 0 ? "end of stream" : strerror(error));
    else if (error == ETIMEDOUT)
        snprintf(text, size, "tcp: no answer from its host for %u s (MB_TCP_TIMEOUT)",
                 link->timeout);
    else if (error == EBADMSG)
        snprintf(text, size, "tcp: it sent a corrupt packet");
    else
        snprintf(text, size, "tcp: %s%s", strerror(error),
                 error == EMFILE ? " here; raise ulimit -n" : "");
}

/* What a peer sent before it went may be on either connection, and on one not yet accepted. */
static void read_remains(struct mb_tcp *link, struct mb_tcp_peer *peer)
{
    mb_tcp_accept(link);
    MB_LIST_EACH (node, &link->strangers)
        mb_tcp_greet(link, MB_CONTAINER(node, struct mb_tcp_conn, node), true);
    while (peer->accepted != NULL && mb_tcp_receive(link, peer->accepted))
        continue;
    while (peer->dialed != NULL && mb_tcp_receive(link, peer->dialed))
        continue;
}

unsigned mb_tcp_report_failures(struct mb_tcp *link)
{
    unsigned count = 0;
    for (; !mb_list_empty(&link->failing); count++) {
        struct mb_tcp_peer *peer = MB_CONTAINER(link->failing.next, struct mb_tcp_peer, failing);
        char cause[128];
        mb_list_remove(&peer->failing);
        read_remains(link, peer);
        peer->unreadable = true;
        mb_tcp_drop(link, peer->accepted);
        mb_tcp_drop(link, peer->dialed);
        describe(link, peer->error, cause, sizeof cause);
        int rank = (int)(peer - link->peers);
        if (peer->bulk.active)
            mb_tcp_end_bulk(link, &peer->bulk, mb_fail(MB_ERR_PEER, "rank %d: %s", rank, cause));
        link->sink->lost(link->sink->stack, rank, cause);
    }
    return count;
}

size_t mb_tcp_unacked(const struct mb_tcp_conn *conn)
{
    int queued = 0;
    if (ioctl(conn->fd, SIOCOUTQ, &queued) != 0)
        queued = 0;
    return (size_t)queued + (conn->backlog != NULL ? conn->backlog->len : 0);
}

/* A living host sends something every few seconds: acknowledgements, or probes of its own. */
static bool is_silent(const struct mb_tcp *link, struct mb_tcp_conn *conn, uint64_t now)
{
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    if (getsockopt(conn->fd, IPPROTO_TCP, TCP_INFO, &info, &size) != 0 ||
        size < offsetof(struct tcp_info, tcpi_segs_in) + sizeof info.tcpi_segs_in)
        return false;
    if (conn->looks == 0 || info.tcpi_segs_in != conn->segments) {
        conn->heard_at = now;
        if (conn->looks == 0 && info.tcpi_state == STATE_ESTABLISHED)
            conn->heard_at -= mb_min(info.tcpi_last_ack_recv * MB_MS, now);
        conn->segments = info.tcpi_segs_in;
        conn->looks = 0;
    }
    return ++conn->looks > MIN_LOOKS && now - conn->heard_at >= link->timeout * MB_SECOND;
}

void mb_tcp_check_silence(struct mb_tcp *link, uint64_t now)
{
    MB_LIST_EACH (node, &link->unacked) {
        struct mb_tcp_conn *conn = MB_CONTAINER(node, struct mb_tcp_conn, node);
        if (mb_tcp_unacked(conn) == 0) {
            mb_list_remove(node);
            conn->listed = false;
        } else if (is_silent(link, conn, now)) {
            mb_tcp_fail(link, conn->parser.peer, ETIMEDOUT);
        }
    }
    MB_LIST_EACH (node, &link->strangers) {
        struct mb_tcp_conn *conn = MB_CONTAINER(node, struct mb_tcp_conn, node);
        if (++conn->looks > MIN_LOOKS && now >= conn->heard_at + link->timeout * MB_SECOND)
            mb_tcp_greet(link, conn, false);
    }
}
