/* Connecting a pair of ranks at its first use, by notes on the lifeline.
 *
 * A note tells how far its sender has got, so both ends do the same, and may begin at once. A rank
 * that learns the peer's queue number joins its own queue pair to that one, and says so. It sends
 * packets once the peer has said the same.
 *
 * The owner of a window need make no call, so a thread sleeps on the lifeline and answers too. It
 * touches only the lifeline and the connections, and leaves the rest as news for progress. */
#include "impl/transport/verbs/verbs.h"
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { RETRY_MS = 1 };

struct note {
    uint32_t stage;
    uint32_t queue;
    char cause[MB_VERBS_CAUSE_BYTES]; /* why it is over */
};

static struct mb_verbs_peer *peer_of(struct mb_verbs_connection *connection)
{
    return MB_CONTAINER(connection, struct mb_verbs_peer, connection);
}

/* ---- With the lock ---- */

static void owe_note(struct mb_verbs *link, struct mb_verbs_connection *connection)
{
    if (!connection->owes_note)
        mb_list_append(&link->handshake.owing, &connection->owing);
    connection->owes_note = true;
}

static void leave_news(struct mb_verbs *link, struct mb_verbs_connection *connection)
{
    if (!connection->is_news)
        mb_list_append(&link->handshake.news, &connection->news);
    connection->is_news = true;
    /* Relaxed: whoever sees it takes the lock. */
    atomic_store_explicit(&link->handshake.has_news, true, memory_order_relaxed);
}

static void end(struct mb_verbs *link, int rank, const char *what, const char *why)
{
    struct mb_verbs_connection *connection = &link->peers[rank].connection;
    if (connection->stage == MB_VERBS_OVER)
        return;
    connection->stage = MB_VERBS_OVER;
    snprintf(connection->cause, sizeof connection->cause, "%s: %s", what, why);
    leave_news(link, connection);
}

static void advance(struct mb_verbs *link, int rank, enum mb_verbs_stage stage, mb_status status)
{
    struct mb_verbs_connection *connection = &link->peers[rank].connection;
    if (status == MB_OK)
        connection->stage = stage;
    else
        end(link, rank, "no connection could be made", mb_last_error());
    owe_note(link, connection);
}

static void offer(struct mb_verbs *link, int rank)
{
    if (link->peers[rank].connection.stage == MB_VERBS_UNUSED)
        advance(link, rank, MB_VERBS_OFFERED, mb_verbs_prepare(link, rank));
}

static void heard(void *self, int rank, const void *data, size_t len)
{
    struct mb_verbs *link = self;
    struct mb_verbs_connection *connection = &link->peers[rank].connection;
    struct note note = {MB_VERBS_UNUSED};
    if (len == sizeof note)
        memcpy(&note, data, len);
    note.cause[sizeof note.cause - 1] = '\0';
    if (note.stage == MB_VERBS_OVER) {
        end(link, rank, "the peer has given up on this rank", note.cause);
        return;
    }
    if (note.stage != MB_VERBS_OFFERED && note.stage != MB_VERBS_JOINED)
        end(link, rank, "the peer", "sent a corrupt note on its lifeline");
    offer(link, rank);
    if (connection->stage == MB_VERBS_OFFERED)
        advance(link, rank, MB_VERBS_JOINED, mb_verbs_join(link, rank, note.queue));
    if (connection->stage == MB_VERBS_OVER) {
        owe_note(link, connection);
        return;
    }
    connection->peer_joined |= note.stage == MB_VERBS_JOINED;
    leave_news(link, connection);
}

static void gone(void *self, int rank, const char *cause)
{
    end(self, rank, "the peer's lifeline", cause);
}

/* True if some must wait, as they do while a lifeline is being connected. */
static bool send_notes(struct mb_verbs *link)
{
    MB_LIST_EACH (node, &link->handshake.owing) {
        struct mb_verbs_connection *connection =
            MB_CONTAINER(node, struct mb_verbs_connection, owing);
        struct note note = {connection->stage, connection->qp != NULL ? connection->qp->qp_num : 0};
        memcpy(note.cause, connection->cause, sizeof note.cause);
        if (mb_lifeline_tell(&link->line, (int)(peer_of(connection) - link->peers), &note,
                             sizeof note)) {
            mb_list_remove(node);
            connection->owes_note = false;
        }
    }
    return !mb_list_empty(&link->handshake.owing);
}

/* ---- The thread ---- */

static void *answer(void *self)
{
    struct mb_verbs *link = self;
    struct mb_verbs_handshake *handshake = &link->handshake;
    struct pollfd fds[] = {{.fd = link->line.fd, .events = POLLIN},
                           {.fd = handshake->bell, .events = POLLIN}};
    pthread_mutex_lock(&handshake->lock);
    while (!handshake->stopping) {
        mb_lifeline_progress(&link->line);
        int timeout = send_notes(link) ? RETRY_MS : -1;
        pthread_mutex_unlock(&handshake->lock);
        if (poll(fds, MB_COUNT(fds), timeout) > 0 && fds[1].revents != 0)
            eventfd_read(handshake->bell, &(eventfd_t){0});
        pthread_mutex_lock(&handshake->lock);
    }
    pthread_mutex_unlock(&handshake->lock);
    return NULL;
}

static mb_status start_thread(struct mb_verbs *link)
{
    struct mb_verbs_handshake *handshake = &link->handshake;
    sigset_t all;
    sigset_t before;
    handshake->bell = eventfd(0, EFD_CLOEXEC);
    if (handshake->bell < 0)
        return mb_fail(MB_ERR_SYSTEM, "verbs: eventfd: %s", strerror(errno));
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&handshake->thread, NULL, answer, link);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    handshake->running = error == 0;
    if (error == 0)
        return MB_OK;
    close(handshake->bell);
    return mb_fail(MB_ERR_SYSTEM, "verbs: no thread to answer connections: %s", strerror(error));
}

/* ---- The link's caller ---- */

mb_status mb_verbs_handshake_open(struct mb_verbs *link)
{
    link->handshake.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    mb_list_init(&link->handshake.owing);
    mb_list_init(&link->handshake.news);
    mb_status status = mb_lifeline_open(&link->line, link->setup, gone, link);
    if (status != MB_OK)
        return status;
    mb_lifeline_listen(&link->line, heard);
    return mb_setup_agree(link->setup, start_thread(link));
}

void mb_verbs_handshake_stop(struct mb_verbs *link)
{
    struct mb_verbs_handshake *handshake = &link->handshake;
    if (!handshake->running)
        return;
    pthread_mutex_lock(&handshake->lock);
    handshake->stopping = true;
    pthread_mutex_unlock(&handshake->lock);
    eventfd_write(handshake->bell, 1);
    pthread_join(handshake->thread, NULL);
    close(handshake->bell);
    handshake->running = false;
}

/* The rank may make no further call, so the thread sends the notes that cannot go now. */
static void send_and_unlock(struct mb_verbs *link)
{
    bool unsent = send_notes(link);
    pthread_mutex_unlock(&link->handshake.lock);
    if (unsent)
        eventfd_write(link->handshake.bell, 1);
}

void mb_verbs_handshake_begin(struct mb_verbs *link, int rank)
{
    pthread_mutex_lock(&link->handshake.lock);
    offer(link, rank);
    send_and_unlock(link);
}

void mb_verbs_hang_up(struct mb_verbs *link, int rank)
{
    struct mb_verbs_connection *connection = &link->peers[rank].connection;
    pthread_mutex_lock(&link->handshake.lock);
    mb_verbs_release(link, rank);
    if (connection->stage == MB_VERBS_OFFERED || connection->stage == MB_VERBS_JOINED)
        owe_note(link, connection);
    connection->stage = MB_VERBS_OVER;
    snprintf(connection->cause, sizeof connection->cause, "%s", link->peers[rank].cause);
    send_and_unlock(link);
}

void mb_verbs_take_news(struct mb_verbs *link)
{
    pthread_mutex_lock(&link->handshake.lock);
    MB_LIST_EACH (node, &link->handshake.news) {
        struct mb_verbs_connection *connection =
            MB_CONTAINER(node, struct mb_verbs_connection, news);
        struct mb_verbs_peer *peer = peer_of(connection);
        mb_list_remove(node);
        connection->is_news = false;
        peer->qp = connection->qp;
        if (connection->stage == MB_VERBS_OVER)
            mb_verbs_fail(link, peer, connection->cause, NULL);
        peer->open |= connection->peer_joined && !peer->failed;
    }
    atomic_store_explicit(&link->handshake.has_news, false, memory_order_relaxed);
    pthread_mutex_unlock(&link->handshake.lock);
}

/* A silent host wakes no thread, so the lifeline is polled here too, every few milliseconds. */
void mb_verbs_handshake_poll(struct mb_verbs *link, uint64_t tick)
{
    struct mb_verbs_handshake *handshake = &link->handshake;
    if (MB_UNLIKELY(tick != handshake->polled_at) && pthread_mutex_trylock(&handshake->lock) == 0) {
        handshake->polled_at = tick;
        mb_lifeline_progress(&link->line);
        send_and_unlock(link);
    }
    if (MB_UNLIKELY(atomic_load_explicit(&handshake->has_news, memory_order_relaxed)))
        mb_verbs_take_news(link);
}
