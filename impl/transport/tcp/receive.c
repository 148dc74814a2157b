/* Reading from connections, and the link's progress. */
#include "impl/transport/tcp/tcp.h"
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

enum {
    MIN_PLACE = 4 << 10, /* a shorter place is not worth a system call of its own */
    AFTER_PLACE = 512,   /* read on past a placed run, to find the next frame */
    HOT_STREAK = 4,
    MAX_POLL_GAP = 16,
    EVENTS_IN_A_TURN = 64,
};

#define CHECK_PERIOD (250 * MB_MS)

/* One system call's destination: the payload's place, with each frame set aside. */
struct scatter {
    struct iovec parts[2 * MB_TCP_PACKETS_IN_A_CALL + 1];
    struct mb_tcp_frame frames[MB_TCP_PACKETS_IN_A_CALL];
    size_t count;
};

static void release_buffer(struct mb_tcp *link, struct mb_tcp_conn *conn)
{
    if (conn->held > 0 || conn->buffer == NULL)
        return;
    if (link->spare_count < MB_TCP_SPARE_BUFFERS)
        link->spares[link->spare_count++] = conn->buffer;
    else
        free(conn->buffer);
    conn->buffer = NULL;
}

/* Parse what the buffer holds, until it needs more bytes or has to wait. Returns the event that
 * stopped it, other than MOVED. */
static enum mb_tcp_event parse_held(struct mb_tcp *link, struct mb_tcp_conn *conn)
{
    const struct mb_tcp_peer *peer = &link->peers[conn->parser.peer];
    enum mb_tcp_event event = MB_TCP_SAW_MOVED;
    while (event == MB_TCP_SAW_MOVED && !conn->paused && conn->held > 0) {
        size_t used = 0;
        event = mb_tcp_parse(&conn->parser, conn->buffer, conn->held, &used);
        conn->held -= used;
        if (conn->held > 0 && used > 0)
            memmove(conn->buffer, conn->buffer + used, conn->held);
        if (MB_LIKELY(event == MB_TCP_SAW_NOTHING))
            break;
        const struct mb_tcp_conn *lawful = event == MB_TCP_SAW_END ? peer->accepted : peer->dialed;
        if (conn != lawful || peer->dialed == NULL || conn->parser.peer < link->setup->rank)
            return MB_TCP_SAW_GARBAGE;
        conn->paused = event == MB_TCP_SAW_MOVED && !peer->has_moved;
    }
    release_buffer(link, conn);
    return event == MB_TCP_SAW_MOVED ? MB_TCP_SAW_NOTHING : event;
}

/* The peer has finished with the connection that it dialed. Go on with the other. */
static MB_NOINLINE void follow_move(struct mb_tcp *link, int rank)
{
    struct mb_tcp_peer *peer = &link->peers[rank];
    mb_tcp_drop(link, peer->accepted);
    peer->has_moved = true;
    peer->dialed->paused = false;
    if (parse_held(link, peer->dialed) != MB_TCP_SAW_NOTHING)
        mb_tcp_fail(link, rank, EBADMSG);
}

/* False if the stack has no place for the rest of the current run. */
static bool plan_scatter(const struct mb_tcp_parser *parser, struct scatter *scatter)
{
    void *where = NULL;
    size_t room = parser->sink->place(parser->sink->stack, parser->peer, parser->header, &where);
    char *at = where;
    size_t packet = parser->packet;
    if (room < MIN_PLACE)
        return false;
    room = mb_min(room, parser->run);
    scatter->count = 0;
    for (size_t i = 0, run = parser->run; i < MB_TCP_PACKETS_IN_A_CALL && room > 0; i++) {
        if (packet == 0) {
            scatter->parts[scatter->count++] =
                (struct iovec){&scatter->frames[i], sizeof scatter->frames[i]};
            packet = mb_min(run, MB_TCP_MAX_PACKET);
        }
        size_t piece = mb_min(packet, room);
        scatter->parts[scatter->count++] = (struct iovec){at, piece};
        at += piece;
        room -= piece;
        run -= piece;
        packet -= piece;
    }
    return true;
}

/* Read straight into the stack's place. What cannot be parsed there is left in the buffer. */
static ssize_t read_scattered(struct mb_tcp_conn *conn, struct scatter *scatter)
{
    scatter->parts[scatter->count] = (struct iovec){conn->buffer, AFTER_PLACE};
    struct msghdr message = {.msg_iov = scatter->parts, .msg_iovlen = scatter->count + 1};
    ssize_t got = recvmsg(conn->fd, &message, 0);
    size_t left = got > 0 ? (size_t)got : 0;
    for (size_t i = 0; i < scatter->count && left > 0; i++) {
        const struct iovec *part = &scatter->parts[i];
        size_t len = mb_min(part->iov_len, left);
        size_t used = 0;
        if (conn->parser.packet == 0 && len < sizeof(struct mb_tcp_frame)) {
            memcpy(conn->buffer, part->iov_base, len);
            break;
        }
        if (mb_tcp_parse(&conn->parser, part->iov_base, len, &used) != MB_TCP_SAW_NOTHING ||
            used != len) {
            errno = EBADMSG;
            return -1;
        }
        left -= len;
    }
    conn->held = left;
    return got;
}

static ssize_t read_once(struct mb_tcp *link, struct mb_tcp_conn *conn)
{
    struct scatter scatter;
    if (conn->buffer == NULL)
        conn->buffer =
            link->spare_count > 0 ? link->spares[--link->spare_count] : malloc(MB_TCP_BUFFER_BYTES);
    if (conn->buffer == NULL) {
        errno = ENOMEM;
        return -1;
    }
    if (conn->parser.run > 0 && conn->held == 0 && plan_scatter(&conn->parser, &scatter))
        return read_scattered(conn, &scatter);
    ssize_t got = recv(conn->fd, conn->buffer + conn->held, MB_TCP_FULL_FRAME, 0);
    if (got > 0)
        conn->held += (size_t)got;
    return got;
}

bool mb_tcp_receive(struct mb_tcp *link, struct mb_tcp_conn *conn)
{
    int rank = conn->parser.peer;
    if (MB_UNLIKELY(conn->paused || link->peers[rank].unreadable))
        return false;
    ssize_t got = read_once(link, conn);
    if (got <= 0) {
        int error = got < 0 ? errno : 0;
        release_buffer(link, conn);
        if (MB_LIKELY(error == EAGAIN || error == EINTR))
            return false;
        /* The peer closes a retired connection once it has read all of it. */
        if (conn->retired && error == 0)
            mb_tcp_drop(link, conn);
        else
            mb_tcp_fail(link, rank, error);
        return false;
    }
    enum mb_tcp_event event = parse_held(link, conn);
    if (MB_UNLIKELY(event == MB_TCP_SAW_END))
        follow_move(link, rank);
    else if (MB_UNLIKELY(event != MB_TCP_SAW_NOTHING))
        mb_tcp_fail(link, rank, EBADMSG);
    return event == MB_TCP_SAW_NOTHING;
}

static void serve(struct mb_tcp *link, struct mb_tcp_conn *conn)
{
    if ((conn->parser.peer < 0 && !mb_tcp_greet(link, conn, true)) || !mb_tcp_receive(link, conn))
        return;
    link->streak = conn == link->latest ? link->streak + 1 : 1;
    link->latest = conn;
    if (link->streak == HOT_STREAK && !link->awaited)
        mb_tcp_make_hot(link, conn);
}

/* Look at everything but the hot connection. The longer that finds nothing, the more seldom it is
 * done, unless ranks share processors and so poll seldom anyway. */
static unsigned poll_others(struct mb_tcp *link)
{
    struct epoll_event events[EVENTS_IN_A_TURN];
    int count = epoll_wait(link->poll_fd, events, EVENTS_IN_A_TURN, 0);
    bool callers = false;
    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr != NULL)
            serve(link, events[i].data.ptr);
        else
            callers = true;
    }
    if (callers) /* last, since it may drop a stranger that events names */
        mb_tcp_accept(link);
    link->unpolled = 0;
    bool urgent = count > 0 || link->setup->crowded;
    link->poll_gap = urgent ? 0 : (unsigned)mb_min(link->poll_gap + 1, MAX_POLL_GAP);
    uint64_t now = mb_clock_coarse_ns();
    if (now >= link->next_check) {
        link->next_check = now + CHECK_PERIOD;
        mb_tcp_check_silence(link, now);
    }
    return count > 0 ? (unsigned)count : 0;
}

unsigned mb_tcp_progress(void *self)
{
    struct mb_tcp *link = self;
    unsigned events = 0;
    link->burst.conn = NULL;
    if (link->staged > 0)
        mb_tcp_flush_stage(link);
    if (link->hot != NULL && mb_tcp_receive(link, link->hot)) {
        link->streak = 0;
        events++;
    }
    /* A caller that has just got a packet is in a hurry, so the others wait a little longer. */
    if (link->hot == NULL || link->unpolled++ >= link->poll_gap * (events + 1))
        events += poll_others(link);
    if (MB_UNLIKELY(!mb_list_empty(&link->courier.backlogs)))
        events += mb_tcp_flush_backlogs(link);
    if (!mb_list_empty(&link->bulks))
        events += mb_tcp_flush_bulks(link);
    if (MB_UNLIKELY(!mb_list_empty(&link->failing)))
        events += mb_tcp_report_failures(link);
    return events;
}
