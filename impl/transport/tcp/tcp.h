/* The tcp link's state, shared by its files. */
#ifndef MB_TCP_H
#define MB_TCP_H

#include "impl/transport/tcp/link.h"
#include "impl/transport/tcp/wire.h"
#include "impl/util/clock.h"
#include "impl/util/compiler.h"
#include "impl/util/list.h"
#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>

#define MB_TCP_FULL_FRAME (sizeof(struct mb_tcp_frame) + MB_TCP_MAX_PACKET)
#define MB_TCP_BUFFER_BYTES (2 * MB_TCP_FULL_FRAME)
#define MB_TCP_SPARE_BUFFERS 4
#define MB_TCP_PACKETS_IN_A_CALL 32

union mb_tcp_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* The end of an accepted write that the socket had no room for. While a connection has one, its
 * sent and error fields are guarded by the courier's lock. */
struct mb_tcp_backlog {
    struct mb_list node;
    struct mb_tcp_conn *conn;
    size_t len;
    size_t sent;
    int error;
    char bytes[];
};

/* Writes backlogs while the rank makes no calls. Its thread runs only while there are some. */
struct mb_tcp_courier {
    pthread_mutex_t lock;
    struct mb_list backlogs; /* changed only by the link's caller, under the lock */
    pthread_t thread;
    bool running;
    bool joinable;
};

struct mb_tcp_conn {
    int fd;
    struct mb_tcp_parser parser; /* its peer is -1 until the hello has come */
    char *buffer;                /* held only while it has bytes that could not be parsed yet */
    size_t held;
    bool paused;  /* MOVED has come here, and END has not come on the other connection */
    bool retired; /* END has been sent here, so the peer will close it */
    struct mb_tcp_backlog *backlog;
    struct mb_tcp_hello hello; /* as much of it as has come */
    size_t hello_len;
    /* In link->strangers until the hello has come, then in link->unacked now and then. */
    struct mb_list node;
    bool listed;
    uint64_t heard_at; /* when the other host last gave a sign of life */
    uint32_t segments; /* how many it had sent by then */
    unsigned looks;    /* checks since then */
};

/* A send_bulk in progress. */
struct mb_tcp_bulk {
    struct mb_list node;
    struct mb_header header;
    const char *data;
    size_t len;
    size_t sent; /* bytes of the stream, frames included */
    void *cookie;
    bool active;
};

struct mb_tcp_peer {
    struct mb_tcp_conn *out; /* one of the next two; NULL before first use, and once it fails */
    struct mb_tcp_conn *dialed;
    struct mb_tcp_conn *accepted;
    bool must_move;  /* both sides dialed, and this side's connection is to be given up */
    bool has_moved;  /* the peer has given up the connection that it dialed */
    bool failed;     /* it is in link->failing, or has been reported lost */
    bool unreadable; /* what it sent must not be delivered any more */
    int error;       /* why it failed: an errno, or 0 if it closed */
    struct mb_list failing;
    struct mb_tcp_bulk bulk;
    union mb_tcp_address address;
};

/* Small sends to one peer that follow each other closely, with no progress between. */
struct mb_tcp_burst {
    const struct mb_tcp_conn *conn;
    uint64_t ended_at;
    unsigned sends;
};

struct mb_tcp {
    const struct mb_setup *setup;
    const struct mb_link_sink *sink;
    struct mb_tcp_peer *peers;
    int poll_fd;
    int listener;
    int spare_fd;     /* given up to refuse a connection when the process has no other */
    unsigned timeout; /* in seconds */
    unsigned burst_limit;

    struct mb_tcp_conn *hot;    /* read on every progress, and so kept out of poll_fd */
    struct mb_tcp_conn *latest; /* the latest other connection that had data */
    unsigned streak;            /* how many times in a row it had, while hot had none */
    unsigned unpolled;          /* progress calls since poll_fd was asked */
    unsigned poll_gap;          /* how many of those are allowed at present */
    bool awaited;               /* someone sleeps on poll_fd, so no connection is made hot */
    uint64_t next_check;

    struct mb_list strangers;
    size_t stranger_count;
    struct mb_list unacked; /* connections that may have bytes that the peer's host lacks */
    struct mb_list bulks;
    struct mb_list failing;
    struct mb_tcp_courier courier;
    char *spares[MB_TCP_SPARE_BUFFERS];
    size_t spare_count;

    struct mb_tcp_burst burst;
    bool batching;
    struct mb_tcp_conn *staged_for;
    size_t staged;
    char stage[MB_TCP_MAX_PACKET];
};

/* address.c */

static inline socklen_t mb_tcp_address_size(const union mb_tcp_address *address)
{
    return address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
}

/* Choose this rank's address, with port 0, and name its interface. All ranks call this. */
mb_status mb_tcp_address_choose(const struct mb_setup *setup, const char *wanted,
                                union mb_tcp_address *address, char *name, size_t name_size);

/* connect.c */

mb_status mb_tcp_listen(struct mb_tcp *link, union mb_tcp_address *address);
void mb_tcp_dial(struct mb_tcp *link, int rank);
void mb_tcp_accept(struct mb_tcp *link);

/* Read a stranger's hello. True if it is now a rank's connection. Otherwise it is dropped, unless
 * patient is set and more of the hello may come. */
bool mb_tcp_greet(struct mb_tcp *link, struct mb_tcp_conn *conn, bool patient);

/* Close and free a connection, and clear every pointer to it. conn may be NULL. */
void mb_tcp_drop(struct mb_tcp *link, struct mb_tcp_conn *conn);

/* Make conn the one that is read without asking poll_fd. */
void mb_tcp_make_hot(struct mb_tcp *link, struct mb_tcp_conn *conn);

/* failure.c */

/* Stop sending to a peer; progress will deliver what it sent and report it lost. error is an
 * errno, or 0 if the peer closed. After EBADMSG or ENOMEM nothing more is delivered. */
void mb_tcp_fail(struct mb_tcp *link, int rank, int error);
unsigned mb_tcp_report_failures(struct mb_tcp *link);

/* Fail peers whose hosts have gone silent, and drop strangers that have said no hello. */
void mb_tcp_check_silence(struct mb_tcp *link, uint64_t now);

/* Bytes accepted for this connection that the peer's host has not acknowledged. */
size_t mb_tcp_unacked(const struct mb_tcp_conn *conn);

/* backlog.c */

/* Write all of iov, which is total bytes, or keep the rest as the connection's backlog. It must
 * not have one. False if the peer has failed. */
bool mb_tcp_write(struct mb_tcp *link, struct mb_tcp_conn *conn, const struct iovec *iov,
                  size_t count, size_t total);

/* One attempt to write. Returns the bytes taken, which are 0 if the peer has failed. */
size_t mb_tcp_try_write(struct mb_tcp *link, struct mb_tcp_conn *conn, const struct iovec *iov,
                        size_t count);
unsigned mb_tcp_flush_backlogs(struct mb_tcp *link);
void mb_tcp_drop_backlog(struct mb_tcp *link, struct mb_tcp_conn *conn);

/* Wait for the courier's thread, once there are no backlogs. */
void mb_tcp_courier_stop(struct mb_tcp_courier *courier);

/* send.c */

mb_status mb_tcp_sendv(void *self, int rank, struct mb_header header, const struct iovec *iov,
                       size_t count, size_t len);
mb_status mb_tcp_send_bulk(void *self, int rank, struct mb_header header, const void *data,
                           size_t len, void *cookie);
void mb_tcp_batch(void *self, bool begin);
void mb_tcp_flush_stage(struct mb_tcp *link);
unsigned mb_tcp_flush_bulks(struct mb_tcp *link);
void mb_tcp_end_bulk(struct mb_tcp *link, struct mb_tcp_bulk *bulk, mb_status result);

/* receive.c */

/* Read once and deliver. True if bytes came and the connection is still open. It may drop conn,
 * but no other connection. */
bool mb_tcp_receive(struct mb_tcp *link, struct mb_tcp_conn *conn);
unsigned mb_tcp_progress(void *self);

#endif
