/* Sending packets, batches and bulk payloads. Each peer has one send token: a backlog or an
 * unfinished bulk holds it, and the socket's buffer bounds the rest of what is in flight. */
#include "impl/transport/tcp/tcp.h"
#include "impl/util/cursor.h"
#include <string.h>

enum {
    SMALL_PACKET = 8 << 10, /* up to here, a copy costs less than a system call or an iovec */
    BURST_GAP_NS = 2000,    /* less than a system call takes */
};

static struct mb_tcp_frame frame_of(const struct mb_tcp *link, enum mb_tcp_type type,
                                    struct mb_header header, size_t left)
{
    return (struct mb_tcp_frame){header, (uint32_t)left, (uint16_t)link->setup->rank, type};
}

void mb_tcp_flush_stage(struct mb_tcp *link)
{
    if (link->staged_for != NULL)
        mb_tcp_write(link, link->staged_for, &(struct iovec){link->stage, link->staged}, 1,
                     link->staged);
    link->staged_for = NULL;
    link->staged = 0;
}

static bool write_mark(struct mb_tcp *link, struct mb_tcp_conn *conn, enum mb_tcp_type type)
{
    struct mb_tcp_frame frame = frame_of(link, type, (struct mb_header){0}, 0);
    return mb_tcp_write(link, conn, &(struct iovec){&frame, sizeof frame}, 1, sizeof frame);
}

static bool has_token(const struct mb_tcp_peer *peer)
{
    return peer->out != NULL && peer->out->backlog == NULL && !peer->bulk.active;
}

/* Connect, or move to the peer's connection: with one for both directions, acknowledgements ride
 * on replies. */
static MB_NOINLINE void prepare(struct mb_tcp *link, struct mb_tcp_peer *peer, int rank)
{
    mb_tcp_flush_stage(link);
    if (peer->out == NULL && !peer->failed)
        mb_tcp_dial(link, rank);
    if (!peer->must_move || !has_token(peer))
        return;
    peer->must_move = false;
    peer->dialed->retired = true;
    if (write_mark(link, peer->dialed, MB_TCP_END) &&
        write_mark(link, peer->accepted, MB_TCP_MOVED))
        peer->out = peer->accepted;
}

/* The connection to write to, or NULL if the peer has no token now. */
static struct mb_tcp_conn *take_turn(struct mb_tcp *link, int rank)
{
    struct mb_tcp_peer *peer = &link->peers[rank];
    if (MB_UNLIKELY(peer->out == NULL || peer->must_move))
        prepare(link, peer, rank);
    return has_token(peer) ? peer->out : NULL;
}

/* Whether to refuse a small send, so that it joins the batch at the next progress. */
static bool joins_burst(struct mb_tcp *link, const struct mb_tcp_conn *conn)
{
    struct mb_tcp_burst *burst = &link->burst;
    if (burst->conn != conn || mb_clock_ns() - burst->ended_at > BURST_GAP_NS)
        *burst = (struct mb_tcp_burst){.conn = conn};
    return link->burst_limit > 0 && burst->sends++ >= link->burst_limit;
}

static mb_status send_small(struct mb_tcp *link, struct mb_tcp_conn *conn,
                            const struct mb_tcp_frame *frame, const struct iovec *iov, size_t count)
{
    if (!link->batching && joins_burst(link, conn))
        return MB_ERR_AGAIN;
    char *at = link->stage + link->staged;
    mb_iov_gather(iov, count, mempcpy(at, frame, sizeof *frame));
    link->staged += sizeof *frame + frame->left;
    link->staged_for = conn;
    if (link->batching)
        return MB_OK;
    mb_tcp_flush_stage(link);
    link->burst.ended_at = mb_clock_ns();
    return link->peers[conn->parser.peer].failed ? MB_ERR_AGAIN : MB_OK;
}

/* One gather write, which takes along what is staged for this connection. */
static mb_status send_large(struct mb_tcp *link, struct mb_tcp_conn *conn,
                            struct mb_tcp_frame *frame, const struct iovec *iov, size_t count)
{
    struct iovec parts[2 + MB_LINK_MAX_IOV];
    size_t total = link->staged + sizeof *frame + frame->left;
    parts[0] = (struct iovec){link->stage, link->staged};
    parts[1] = (struct iovec){frame, sizeof *frame};
    memcpy(&parts[2], iov, count * sizeof *iov);
    link->staged_for = NULL;
    link->staged = 0;
    return mb_tcp_write(link, conn, parts, 2 + count, total) ? MB_OK : MB_ERR_AGAIN;
}

mb_status mb_tcp_sendv(void *self, int rank, struct mb_header header, const struct iovec *iov,
                       size_t count, size_t len)
{
    struct mb_tcp *link = self;
    if (link->staged > 0 && link->staged_for != link->peers[rank].out)
        mb_tcp_flush_stage(link);
    struct mb_tcp_conn *conn = take_turn(link, rank);
    if (conn == NULL)
        return MB_ERR_AGAIN;
    struct mb_tcp_frame frame = frame_of(link, MB_TCP_DATA, header, len);
    if (len <= SMALL_PACKET && link->staged + sizeof frame + len <= sizeof link->stage)
        return send_small(link, conn, &frame, iov, count);
    return send_large(link, conn, &frame, iov, count);
}

void mb_tcp_batch(void *self, bool begin)
{
    struct mb_tcp *link = self;
    link->batching = begin;
    if (!begin)
        mb_tcp_flush_stage(link);
}

static size_t stream_length(size_t len)
{
    size_t packets = mb_max((len + MB_TCP_MAX_PACKET - 1) / MB_TCP_MAX_PACKET, 1);
    return len + packets * sizeof(struct mb_tcp_frame);
}

/* Offer the socket the bulk's next packets. False if it did not take them all. */
static bool write_packets(struct mb_tcp *link, struct mb_tcp_conn *conn, struct mb_tcp_bulk *bulk)
{
    struct mb_tcp_frame frames[MB_TCP_PACKETS_IN_A_CALL];
    struct iovec whole[2 * MB_TCP_PACKETS_IN_A_CALL];
    struct iovec parts[2 * MB_TCP_PACKETS_IN_A_CALL];
    size_t offset = bulk->sent / MB_TCP_FULL_FRAME * MB_TCP_MAX_PACKET;
    size_t count = 0;
    for (size_t i = 0; i < MB_COUNT(frames) && (i == 0 || offset < bulk->len); i++) {
        size_t left = mb_min(bulk->len - offset, MB_TCP_MAX_RUN - offset % MB_TCP_MAX_RUN);
        size_t packet = mb_min(left, MB_TCP_MAX_PACKET);
        frames[i] = frame_of(link, MB_TCP_DATA, bulk->header, left);
        whole[count++] = (struct iovec){&frames[i], sizeof frames[i]};
        if (packet > 0)
            whole[count++] = (struct iovec){(char *)bulk->data + offset, packet};
        offset += packet;
    }
    struct mb_cursor rest = mb_cursor_of_list(whole, count);
    mb_cursor_skip(&rest, bulk->sent % MB_TCP_FULL_FRAME);
    size_t offered = mb_cursor_peek(rest, SIZE_MAX, parts, MB_COUNT(parts), &count);
    size_t sent = mb_tcp_try_write(link, conn, parts, count);
    bulk->sent += sent;
    return sent == offered;
}

mb_status mb_tcp_send_bulk(void *self, int rank, struct mb_header header, const void *data,
                           size_t len, void *cookie)
{
    struct mb_tcp *link = self;
    mb_tcp_flush_stage(link);
    struct mb_tcp_conn *conn = take_turn(link, rank);
    if (conn == NULL)
        return MB_ERR_AGAIN;
    struct mb_tcp_bulk *bulk = &link->peers[rank].bulk;
    *bulk = (struct mb_tcp_bulk){.header = header, .data = data, .len = len, .cookie = cookie};
    if (write_packets(link, conn, bulk) && bulk->sent == stream_length(len))
        return MB_OK;
    bulk->active = true;
    mb_list_append(&link->bulks, &bulk->node);
    return MB_PENDING;
}

void mb_tcp_end_bulk(struct mb_tcp *link, struct mb_tcp_bulk *bulk, mb_status result)
{
    mb_list_remove(&bulk->node);
    bulk->active = false;
    link->sink->done(link->sink->stack, bulk->cookie, result);
}

unsigned mb_tcp_flush_bulks(struct mb_tcp *link)
{
    unsigned moved = 0;
    MB_LIST_EACH (node, &link->bulks) {
        struct mb_tcp_peer *peer = MB_CONTAINER(node, struct mb_tcp_peer, bulk.node);
        size_t before = peer->bulk.sent;
        if (peer->out != NULL)
            write_packets(link, peer->out, &peer->bulk);
        moved += peer->bulk.sent != before;
        if (peer->bulk.sent == stream_length(peer->bulk.len))
            mb_tcp_end_bulk(link, &peer->bulk, MB_OK);
    }
    return moved;
}
