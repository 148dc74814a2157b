/* Opening and closing the tcp link. */
#include "impl/transport/tcp/tcp.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { INTERFACE, TIMEOUT, EAGER, BURST };

const struct mb_setting mb_tcp_settings[] = {
    [INTERFACE] = {"MB_TCP_INTERFACE", "",
                   "interface or subnet to use between hosts, unless --device names one"},
    [TIMEOUT] = {"MB_TCP_TIMEOUT", "10", "seconds of silence from a peer's host until it is lost"},
    [EAGER] = {"MB_TCP_EAGER", "64K", "longest message that is sent before it is matched"},
    [BURST] = {"MB_TCP_BURST", "2",
               "small sends in quick succession that are written singly; 0 for all of them"},
    {NULL, NULL, NULL},
};

enum { FILES_FOR_OTHER_USES = 256 };

static mb_status configure(struct mb_tcp *link, struct mb_link_attr *attr)
{
    uint64_t timeout = 0;
    uint64_t eager = 0;
    uint64_t burst = 0;
    mb_status status = mb_setting_number(&mb_tcp_settings[TIMEOUT], 3, 86400, &timeout);
    if (status == MB_OK)
        status = mb_setting_number(&mb_tcp_settings[EAGER], 1024, 1 << 20, &eager);
    if (status == MB_OK)
        status = mb_setting_number(&mb_tcp_settings[BURST], 0, 1024, &burst);
    link->timeout = (unsigned)timeout;
    link->burst_limit = (unsigned)burst;
    attr->max_packet = MB_TCP_MAX_PACKET;
    attr->eager_limit = eager;
    snprintf(attr->notes, sizeof attr->notes, "tcp_timeout=%u", link->timeout);
    return status;
}

/* A peer takes one descriptor, or two for a while. If the limit stays too low, that is reported
 * for the first peer that does not fit. */
static void raise_file_limit(int ranks)
{
    struct rlimit limit;
    rlim_t wanted = 2 * (rlim_t)ranks + FILES_FOR_OTHER_USES;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < wanted) {
        limit.rlim_cur = mb_min(wanted, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static mb_status swap_addresses(struct mb_tcp *link, struct mb_link_attr *attr)
{
    const struct mb_setup *setup = link->setup;
    const char *wanted =
        *setup->device != '\0' ? setup->device : mb_setting_text(&mb_tcp_settings[INTERFACE]);
    union mb_tcp_address mine;
    union mb_tcp_address *all = calloc(setup->ranks, sizeof *all);
    if (all == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "tcp: no memory for the addresses"));
    mb_status status = mb_setup_agree(setup, configure(link, attr));
    if (status == MB_OK)
        status = mb_tcp_address_choose(setup, wanted, &mine, attr->device, sizeof attr->device);
    if (status == MB_OK)
        status = mb_setup_agree(setup, mb_tcp_listen(link, &mine));
    if (status == MB_OK)
        status = mb_setup_allgather(setup, &mine, sizeof mine, all);
    for (int rank = 0; status == MB_OK && rank < setup->ranks; rank++)
        link->peers[rank].address = all[rank];
    free(all);
    return status;
}

/* Throw away what has come. False if the connection has ended. */
static bool discard_input(const struct mb_tcp_conn *conn)
{
    ssize_t got = recv(conn->fd, NULL, MB_TCP_MAX_RUN, MSG_TRUNC);
    return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

/* A closed socket answers new data with a reset, which destroys what it has not sent. So wait
 * until the peers' hosts have everything, or have taken nothing more for the timeout. */
static void linger(struct mb_tcp *link)
{
    size_t least = SIZE_MAX;
    uint64_t deadline = UINT64_MAX;
    for (uint64_t now = mb_clock_ns(); now < deadline; now = mb_clock_ns()) {
        size_t unacked = 0;
        mb_tcp_flush_backlogs(link);
        mb_tcp_accept(link); /* a peer that is closing too waits for this rank to read */
        for (int rank = 0; rank < link->setup->ranks; rank++) {
            const struct mb_tcp_peer *peer = &link->peers[rank];
            if (peer->dialed != NULL && discard_input(peer->dialed) && !peer->failed)
                unacked += mb_tcp_unacked(peer->dialed);
            if (peer->accepted != NULL && discard_input(peer->accepted) && !peer->failed)
                unacked += mb_tcp_unacked(peer->accepted);
        }
        if (unacked == 0)
            return;
        if (unacked < least)
            deadline = now + link->timeout * MB_SECOND;
        least = mb_min(least, unacked);
        mb_clock_sleep(200 * MB_US);
    }
}

static void tcp_close(void *self)
{
    struct mb_tcp *link = self;
    mb_tcp_flush_stage(link);
    if (!mb_list_empty(&link->unacked))
        linger(link);
    for (int rank = 0; rank < link->setup->ranks; rank++) {
        mb_tcp_drop(link, link->peers[rank].dialed);
        mb_tcp_drop(link, link->peers[rank].accepted);
    }
    MB_LIST_EACH (node, &link->strangers)
        mb_tcp_drop(link, MB_CONTAINER(node, struct mb_tcp_conn, node));
    mb_tcp_courier_stop(&link->courier);
    pthread_mutex_destroy(&link->courier.lock);
    if (link->listener >= 0)
        shutdown(link->listener, SHUT_RDWR); /* for a forked child's copy too */
    const int fds[] = {link->listener, link->spare_fd, link->poll_fd};
    for (size_t i = 0; i < MB_COUNT(fds); i++) {
        if (fds[i] >= 0)
            close(fds[i]);
    }
    while (link->spare_count > 0)
        free(link->spares[--link->spare_count]);
    free(link->peers);
    free(link);
}

static mb_status tcp_open(const struct mb_setup *setup, const struct mb_link_sink *sink,
                          struct mb_link_attr *attr, void **self)
{
    struct mb_tcp *link = calloc(1, sizeof *link);
    if (link == NULL || (link->peers = calloc(setup->ranks, sizeof *link->peers)) == NULL) {
        free(link);
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "tcp: no memory for the link"));
    }
    link->setup = setup;
    link->sink = sink;
    link->poll_fd = link->listener = link->spare_fd = -1;
    mb_list_init(&link->strangers);
    mb_list_init(&link->unacked);
    mb_list_init(&link->bulks);
    mb_list_init(&link->failing);
    mb_list_init(&link->courier.backlogs);
    pthread_mutex_init(&link->courier.lock, NULL);
    raise_file_limit(setup->ranks);
    mb_status status = swap_addresses(link, attr);
    if (status == MB_OK)
        *self = link;
    else
        tcp_close(link);
    return status;
}

static void tcp_watch(void *self, int rank)
{
    struct mb_tcp *link = self;
    if (link->peers[rank].out == NULL && !link->peers[rank].failed)
        mb_tcp_dial(link, rank);
}

int mb_tcp_wait_fd(void *self)
{
    struct mb_tcp *link = self;
    link->awaited = true;
    return link->poll_fd;
}

const struct mb_link_ops mb_tcp_ops = {
    .size = sizeof mb_tcp_ops,
    .open = tcp_open,
    .close = tcp_close,
    .sendv = mb_tcp_sendv,
    .progress = mb_tcp_progress,
    .send_bulk = mb_tcp_send_bulk,
    .batch = mb_tcp_batch,
    .watch = tcp_watch,
};
