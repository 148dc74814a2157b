/* Writing to a socket. A socket may take only part of a packet, and an accepted packet must leave
 * even if the rank makes no further call. So the rest is copied to a backlog, which progress
 * writes, or else the courier's thread. A connection with a backlog accepts nothing more. */
#include "impl/transport/tcp/tcp.h"
#include "impl/util/cursor.h"
#include <signal.h>
#include <stdlib.h>

#define COURIER_PAUSE (2 * MB_MS)

static bool is_passing(int error)
{
    return error == EAGAIN || error == EINTR || error == ENOBUFS;
}

size_t mb_tcp_try_write(struct mb_tcp *link, struct mb_tcp_conn *conn, const struct iovec *iov,
                        size_t count)
{
    struct msghdr message = {.msg_iov = (struct iovec *)iov, .msg_iovlen = count};
    ssize_t sent = count == 1 ? send(conn->fd, iov->iov_base, iov->iov_len, MSG_NOSIGNAL)
                              : sendmsg(conn->fd, &message, MSG_NOSIGNAL);
    if (MB_UNLIKELY(sent < 0 && !is_passing(errno)))
        mb_tcp_fail(link, conn->parser.peer, errno);
    if (MB_UNLIKELY(!conn->listed)) {
        mb_list_append(&link->unacked, &conn->node);
        conn->listed = true;
        conn->looks = 0;
    }
    return sent < 0 ? 0 : (size_t)sent;
}

/* Call with the lock. True once the backlog is written, or never will be. */
static bool push(struct mb_tcp_backlog *backlog)
{
    if (backlog->sent < backlog->len && backlog->error == 0) {
        ssize_t sent = send(backlog->conn->fd, backlog->bytes + backlog->sent,
                            backlog->len - backlog->sent, MSG_NOSIGNAL);
        if (sent >= 0)
            backlog->sent += (size_t)sent;
        else if (!is_passing(errno))
            backlog->error = errno;
    }
    return backlog->sent == backlog->len || backlog->error != 0;
}

static void *run_courier(void *argument)
{
    struct mb_tcp_courier *courier = argument;
    for (bool more = true; more;) {
        mb_clock_sleep(COURIER_PAUSE);
        pthread_mutex_lock(&courier->lock);
        more = false;
        MB_LIST_EACH (node, &courier->backlogs)
            more |= !push(MB_CONTAINER(node, struct mb_tcp_backlog, node));
        courier->running = more;
        pthread_mutex_unlock(&courier->lock);
    }
    return NULL;
}

void mb_tcp_courier_stop(struct mb_tcp_courier *courier)
{
    if (courier->joinable)
        pthread_join(courier->thread, NULL);
    courier->joinable = false;
}

/* Call with the lock. If no thread can be had, progress and close still write the backlog. */
static void start_courier(struct mb_tcp_courier *courier)
{
    sigset_t all;
    sigset_t before;
    mb_tcp_courier_stop(courier);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    courier->running = pthread_create(&courier->thread, NULL, run_courier, courier) == 0;
    courier->joinable = courier->running;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static MB_NOINLINE bool keep(struct mb_tcp *link, struct mb_tcp_conn *conn, struct mb_cursor rest,
                             size_t len)
{
    struct mb_tcp_backlog *backlog = malloc(sizeof *backlog + len);
    if (backlog == NULL) {
        mb_tcp_fail(link, conn->parser.peer, ENOMEM);
        return false;
    }
    *backlog = (struct mb_tcp_backlog){.conn = conn, .len = len};
    mb_cursor_read(&rest, backlog->bytes, len);
    conn->backlog = backlog;
    pthread_mutex_lock(&link->courier.lock);
    mb_list_append(&link->courier.backlogs, &backlog->node);
    if (!link->courier.running)
        start_courier(&link->courier);
    pthread_mutex_unlock(&link->courier.lock);
    return true;
}

bool mb_tcp_write(struct mb_tcp *link, struct mb_tcp_conn *conn, const struct iovec *iov,
                  size_t count, size_t total)
{
    size_t sent = mb_tcp_try_write(link, conn, iov, count);
    if (MB_LIKELY(sent == total))
        return true;
    struct mb_cursor rest = mb_cursor_of_list(iov, count);
    mb_cursor_skip(&rest, sent);
    return !link->peers[conn->parser.peer].failed && keep(link, conn, rest, total - sent);
}

void mb_tcp_drop_backlog(struct mb_tcp *link, struct mb_tcp_conn *conn)
{
    if (conn->backlog == NULL)
        return;
    pthread_mutex_lock(&link->courier.lock);
    mb_list_remove(&conn->backlog->node);
    pthread_mutex_unlock(&link->courier.lock);
    free(conn->backlog);
    conn->backlog = NULL;
}

unsigned mb_tcp_flush_backlogs(struct mb_tcp *link)
{
    unsigned finished = 0;
    MB_LIST_EACH (node, &link->courier.backlogs) {
        struct mb_tcp_backlog *backlog = MB_CONTAINER(node, struct mb_tcp_backlog, node);
        pthread_mutex_lock(&link->courier.lock);
        bool over = push(backlog);
        pthread_mutex_unlock(&link->courier.lock);
        if (!over)
            continue;
        if (backlog->error != 0)
            mb_tcp_fail(link, backlog->conn->parser.peer, backlog->error);
        mb_tcp_drop_backlog(link, backlog->conn);
        finished++;
    }
    return finished;
}
