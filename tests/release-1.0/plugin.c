/* A complete link for matchbench, to copy and adapt. It joins the ranks of one host by Unix
 * sockets; put your device where the sockets are. Build and certify a copy with:
 *
 *     cc -shared -fPIC -o mylink.so template.c $(pkg-config --cflags --libs matchbench)
 *     matchbench certify plugin:./mylink.so
 *
 * A link only moves packets to each peer, in order, and says when a peer is gone. The stack above
 * it matches, cuts up long messages, queues what the link refuses, and takes any locks. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <matchbench/transport.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_TYPE (SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC)
#define MAX_PACKET 32768
#define PACKETS_IN_A_TURN 32

/* Settings appear in `matchbench info --settings`, and in the results. */
static const struct mb_setting settings[] = {
    {"MB_TEMPLATE_EAGER", "32K", "longest message that is sent before it is matched"},
    {NULL, NULL, NULL},
};

struct link {
    const struct mb_setup *setup;
    const struct mb_link_sink *sink;
    struct pollfd *peers; /* by rank; fd is -1 for this rank and for a lost peer */
    char payload[MAX_PACKET];
};

/* What the ranks swap at start-up. Yours might hold a port and a queue number. */
struct address {
    struct sockaddr_un name;
    socklen_t length;
};

/* The first packet on a connection. The secret keeps other jobs out. */
struct hello {
    unsigned char secret[MB_SECRET_BYTES];
    int rank;
};

/* mb_fail() records the cause that the user will see. Call it once, where the cause is known. */
static mb_status failed(const char *call)
{
    return mb_fail(MB_ERR_SYSTEM, "template: %s: %s", call, strerror(errno));
}

/* An empty name makes the kernel choose one. It is not a file, so nothing outlives the job. */
static mb_status start_listening(int *listener, struct address *mine)
{
    struct sockaddr *name = (struct sockaddr *)&mine->name;
    *mine = (struct address){.name.sun_family = AF_UNIX, .length = sizeof mine->name};
    *listener = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (*listener < 0 || bind(*listener, name, sizeof(sa_family_t)) != 0 ||
        listen(*listener, MB_MAX_RANKS) != 0 || getsockname(*listener, name, &mine->length) != 0)
        return failed("listen");
    return MB_OK;
}

static mb_status call_lower_ranks(struct link *link, const struct address *all)
{
    struct hello hello = {.rank = link->setup->rank};
    memcpy(hello.secret, link->setup->secret, sizeof hello.secret);
    for (int peer = 0; peer < hello.rank; peer++) {
        int fd = link->peers[peer].fd = socket(AF_UNIX, SOCKET_TYPE, 0);
        if (fd < 0 ||
            connect(fd, (const struct sockaddr *)&all[peer].name, all[peer].length) != 0 ||
            send(fd, &hello, sizeof hello, MSG_NOSIGNAL) < 0)
            return failed("connect");
    }
    return MB_OK;
}

/* Every higher rank has called and said hello by now, so this never waits. */
static mb_status answer_higher_ranks(struct link *link, int listener)
{
    const struct mb_setup *setup = link->setup;
    for (int missing = setup->ranks - 1 - setup->rank; missing > 0;) {
        struct hello hello;
        int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0)
            return failed("accept");
        if (recv(fd, &hello, sizeof hello, 0) == sizeof hello &&
            memcmp(hello.secret, setup->secret, sizeof hello.secret) == 0 &&
            hello.rank > setup->rank && hello.rank < setup->ranks &&
            link->peers[hello.rank].fd < 0) {
            link->peers[hello.rank].fd = fd;
            missing--;
        } else {
            close(fd);
        }
    }
    return MB_OK;
}

/* All ranks run this together. mb_setup_agree() gives them all the same answer, so that a rank
 * that fails does not leave the others waiting for it in the next step. */
static mb_status connect_all(struct link *link, struct address *all)
{
    const struct mb_setup *setup = link->setup;
    struct address mine;
    int listener = -1;
    mb_status status = mb_setup_agree(setup, start_listening(&listener, &mine));
    if (status == MB_OK)
        status = mb_setup_allgather(setup, &mine, sizeof mine, all);
    if (status == MB_OK)
        status = mb_setup_agree(setup, call_lower_ranks(link, all));
    if (status == MB_OK)
        status = mb_setup_agree(setup, answer_higher_ranks(link, listener));
    if (listener >= 0)
        close(listener);
    return status;
}

/* Packets that were accepted must still arrive. Here they are in the peers' sockets already; on a
 * device, wait (for a bounded time) until they have been acknowledged. */
static void link_close(void *self)
{
    struct link *link = self;
    for (int peer = 0; peer < link->setup->ranks; peer++) {
        if (link->peers[peer].fd >= 0)
            close(link->peers[peer].fd);
    }
    free(link->peers);
    free(link);
}

/* Declare the link's limits. MB_ERR_UNAVAILABLE means that it cannot run here, and why. */
static mb_status describe(const struct mb_setup *setup, struct mb_link_attr *attr)
{
    uint64_t eager = 0;
    if (setup->hosts > 1)
        return mb_fail(MB_ERR_UNAVAILABLE, "template: it cannot reach other hosts");
    mb_status status = mb_setting_number(&settings[0], 1024, 1 << 20, &eager);
    attr->max_packet = MAX_PACKET;
    attr->eager_limit = eager;
    snprintf(attr->notes, sizeof attr->notes, "socket=unix");
    return status;
}

static mb_status link_open(const struct mb_setup *setup, const struct mb_link_sink *sink,
                           struct mb_link_attr *attr, void **self)
{
    mb_status status = mb_setup_agree(setup, describe(setup, attr));
    if (status != MB_OK)
        return status;
    struct link *link = calloc(1, sizeof *link);
    struct pollfd *peers = calloc(setup->ranks, sizeof *peers);
    struct address *all = calloc(setup->ranks, sizeof *all);
    if (link == NULL || peers == NULL || all == NULL) {
        free(link);
        free(peers);
        free(all);
        /* The other ranks get this error from the first step of connect_all(). */
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "template: no memory for the link"));
    }
    link->setup = setup;
    link->sink = sink;
    link->peers = peers;
    for (int peer = 0; peer < setup->ranks; peer++)
        peers[peer] = (struct pollfd){.fd = -1, .events = POLLIN};
    status = connect_all(link, all);
    free(all);
    if (status == MB_OK)
        *self = link;
    else
        link_close(link);
    return status;
}

/* Take the whole packet or none of it, and never block. The stack keeps what is refused, and
 * offers it again later. That is also the answer for a dead peer, which progress then reports. */
static mb_status link_sendv(void *self, int peer, struct mb_header header, const struct iovec *iov,
                            size_t count, size_t len)
{
    struct link *link = self;
    struct iovec parts[1 + MB_LINK_MAX_IOV] = {{&header, sizeof header}};
    for (size_t i = 0; i < count; i++)
        parts[1 + i] = iov[i];
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 1 + count};
    if (sendmsg(link->peers[peer].fd, &message, MSG_NOSIGNAL) == (ssize_t)(sizeof header + len))
        return MB_OK;
    if (errno != EAGAIN && errno != EINTR && errno != ENOBUFS)
        shutdown(link->peers[peer].fd, SHUT_RDWR); /* progress reads what is left, then the end */
    return MB_ERR_AGAIN;
}

/* Report a peer once, and only after all that it sent has been delivered. */
static void lose(struct link *link, int peer, const char *cause)
{
    close(link->peers[peer].fd);
    link->peers[peer].fd = -1;
    link->sink->lost(link->sink->stack, peer, cause);
}

/* Hand one packet to the stack. False if there is no more to read from this peer for now. */
static bool receive(struct link *link, int peer)
{
    struct mb_header header;
    struct iovec parts[] = {{&header, sizeof header}, {link->payload, sizeof link->payload}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    ssize_t got = recvmsg(link->peers[peer].fd, &message, 0);
    /* A peer that closes with packets unread causes one ECONNRESET, ahead of what it sent. */
    if (got < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNRESET))
        return false;
    if (got <= 0)
        lose(link, peer, got == 0 ? "it has closed or died" : strerror(errno));
    else if ((size_t)got < sizeof header || (message.msg_flags & MSG_TRUNC) != 0 ||
             link->sink->deliver(link->sink->stack, peer, header, link->payload,
                                 got - sizeof header) != MB_OK)
        lose(link, peer, "it sent a corrupt packet");
    return link->peers[peer].fd >= 0;
}

/* The only place from which a link may call the sink. Each peer's turn is bounded, so that a busy
 * one cannot starve the rest. */
static unsigned link_progress(void *self)
{
    struct link *link = self;
    int ready = poll(link->peers, link->setup->ranks, 0);
    for (int peer = 0; ready > 0 && peer < link->setup->ranks; peer++) {
        int turn = link->peers[peer].revents != 0 ? PACKETS_IN_A_TURN : 0;
        while (turn > 0 && receive(link, peer))
            turn--;
    }
    return ready > 0 ? (unsigned)ready : 0;
}

/* These four are all that a link needs. One that connects on first use also needs watch; the other
 * operations in <matchbench/transport.h> only make it faster. */
static const struct mb_link_ops link_ops = {
    .size = sizeof link_ops,
    .open = link_open,
    .close = link_close,
    .sendv = link_sendv,
    .progress = link_progress,
};

/* The one symbol that matchbench looks for. */
const struct mb_transport mb_transport_entry = {
    .size = sizeof mb_transport_entry,
    .abi = MB_TRANSPORT_ABI,
    .name = "template",
    .link = &link_ops,
    .settings = settings,
};
