/* Making, admitting and dropping connections. The kernel completes a connection and takes in its
 * data without any call from the peer, so a first send never waits for one. */
#include "impl/transport/tcp/tcp.h"
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { EXTRA_STRANGERS = 64, ACCEPTS_IN_A_TURN = MB_MAX_RANKS };

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

/* Accepted sockets inherit these options. The kernels exchange the keep-alive probes, so a rank
 * that makes no calls still answers them. */
static int open_socket(const struct mb_tcp *link, int family)
{
    int gap = (int)mb_max(link->timeout / 5, 1);
    int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    if (set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1) &&
        set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1) &&
        set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, gap) &&
        set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, gap) &&
        set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, (int)link->timeout / gap - 1))
        return fd;
    close(fd);
    return -1;
}

/* A NULL conn stands for the listener. */
static bool poll_for(struct mb_tcp *link, int fd, struct mb_tcp_conn *conn)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = conn};
    return epoll_ctl(link->poll_fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

mb_status mb_tcp_listen(struct mb_tcp *link, union mb_tcp_address *address)
{
    socklen_t size = mb_tcp_address_size(address);
    link->poll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (link->poll_fd < 0)
        return mb_fail(MB_ERR_SYSTEM, "tcp: epoll_create1: %s", strerror(errno));
    link->listener = open_socket(link, address->any.sa_family);
    if (link->listener < 0 || bind(link->listener, &address->any, size) != 0 ||
        listen(link->listener, MB_MAX_RANKS) != 0 ||
        getsockname(link->listener, &address->any, &size) != 0 ||
        !poll_for(link, link->listener, NULL) ||
        (link->spare_fd = fcntl(link->poll_fd, F_DUPFD_CLOEXEC, 0)) < 0)
        return mb_fail(MB_ERR_SYSTEM, "tcp: cannot listen: %s", strerror(errno));
    return MB_OK;
}

/* Takes fd, and closes it on failure. */
static struct mb_tcp_conn *adopt(struct mb_tcp *link, int fd, int rank)
{
    struct mb_tcp_conn *conn = calloc(1, sizeof *conn);
    if (conn == NULL || !poll_for(link, fd, conn)) {
        free(conn);
        close(fd);
        return NULL;
    }
    conn->fd = fd;
    conn->parser = (struct mb_tcp_parser){.sink = link->sink, .peer = rank};
    return conn;
}

void mb_tcp_dial(struct mb_tcp *link, int rank)
{
    struct mb_tcp_peer *peer = &link->peers[rank];
    int fd = open_socket(link, peer->address.any.sa_family);
    if (fd >= 0 && connect(fd, &peer->address.any, mb_tcp_address_size(&peer->address)) != 0 &&
        errno != EINPROGRESS) {
        mb_tcp_fail(link, rank, errno);
        close(fd);
        return;
    }
    struct mb_tcp_conn *conn = fd >= 0 ? adopt(link, fd, rank) : NULL;
    if (conn == NULL) {
        mb_tcp_fail(link, rank, errno);
        return;
    }
    struct mb_tcp_hello hello = {MB_TCP_MAGIC, (uint32_t)link->setup->rank, (uint32_t)rank, {0}};
    memcpy(hello.secret, link->setup->secret, sizeof hello.secret);
    peer->out = peer->dialed = conn;
    mb_tcp_write(link, conn, &(struct iovec){&hello, sizeof hello}, 1, sizeof hello);
}

static void unlist(struct mb_tcp *link, struct mb_tcp_conn *conn)
{
    if (conn->listed)
        mb_list_remove(&conn->node);
    if (conn->parser.peer < 0)
        link->stranger_count--;
    conn->listed = false;
}

static bool admit(struct mb_tcp *link, struct mb_tcp_conn *conn, int rank)
{
    struct mb_tcp_peer *peer = &link->peers[rank];
    if (peer->accepted != NULL || peer->has_moved || peer->unreadable)
        return false;
    unlist(link, conn);
    conn->parser.peer = rank;
    peer->accepted = conn;
    if (peer->dialed != NULL)
        peer->must_move = rank < link->setup->rank;
    else if (!peer->failed)
        peer->out = conn;
    return true;
}

bool mb_tcp_greet(struct mb_tcp *link, struct mb_tcp_conn *conn, bool patient)
{
    size_t missing = sizeof conn->hello - conn->hello_len;
    ssize_t got = recv(conn->fd, (char *)&conn->hello + conn->hello_len, missing, 0);
    if (got > 0)
        conn->hello_len += (size_t)got;
    bool unfinished =
        got < 0 ? errno == EAGAIN || errno == EINTR : got > 0 && (size_t)got < missing;
    if (unfinished && patient)
        return false;
    int rank = mb_tcp_parse_hello(link->setup, &conn->hello, conn->hello_len);
    if (rank >= 0 && admit(link, conn, rank))
        return true;
    mb_tcp_drop(link, conn);
    return false;
}

/* With no descriptor left, a caller must still get an answer. False if nobody was calling. */
static bool refuse(struct mb_tcp *link)
{
    close(link->spare_fd);
    int fd = accept4(link->listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd >= 0)
        close(fd);
    link->spare_fd = fcntl(link->poll_fd, F_DUPFD_CLOEXEC, 0);
    return fd >= 0;
}

/* False if nobody else is calling. */
static bool accept_one(struct mb_tcp *link)
{
    int fd = accept4(link->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 && errno != EMFILE && errno != ENFILE)
        return errno == ECONNABORTED || errno == EINTR;
    if (fd < 0 && link->stranger_count == 0)
        return refuse(link);
    if (fd < 0 || link->stranger_count >= (size_t)link->setup->ranks + EXTRA_STRANGERS)
        mb_tcp_greet(link, MB_CONTAINER(link->strangers.next, struct mb_tcp_conn, node), false);
    struct mb_tcp_conn *conn = fd >= 0 ? adopt(link, fd, -1) : NULL;
    if (conn != NULL) {
        mb_list_append(&link->strangers, &conn->node);
        link->stranger_count++;
        conn->listed = true;
        conn->heard_at = mb_clock_coarse_ns();
        mb_tcp_greet(link, conn, true);
    }
    return true;
}

void mb_tcp_accept(struct mb_tcp *link)
{
    for (int turn = 0; turn < ACCEPTS_IN_A_TURN && accept_one(link); turn++)
        continue;
}

static void forget(struct mb_tcp_conn **pointer, const struct mb_tcp_conn *conn)
{
    if (*pointer == conn)
        *pointer = NULL;
}

void mb_tcp_drop(struct mb_tcp *link, struct mb_tcp_conn *conn)
{
    if (conn == NULL)
        return;
    if (conn->parser.peer >= 0) {
        struct mb_tcp_peer *peer = &link->peers[conn->parser.peer];
        forget(&peer->out, conn);
        forget(&peer->dialed, conn);
        forget(&peer->accepted, conn);
    }
    forget(&link->hot, conn);
    forget(&link->latest, conn);
    forget(&link->staged_for, conn);
    unlist(link, conn);
    mb_tcp_drop_backlog(link, conn);
    /* A forked child may hold the socket too, and then close() alone would do neither of these. */
    epoll_ctl(link->poll_fd, EPOLL_CTL_DEL, conn->fd, NULL);
    shutdown(conn->fd, SHUT_WR);
    close(conn->fd);
    free(conn->buffer);
    free(conn);
}

void mb_tcp_make_hot(struct mb_tcp *link, struct mb_tcp_conn *conn)
{
    if (link->hot != NULL && !poll_for(link, link->hot->fd, link->hot))
        return;
    link->hot = epoll_ctl(link->poll_fd, EPOLL_CTL_DEL, conn->fd, NULL) == 0 ? conn : NULL;
}
