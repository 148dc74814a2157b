/* How a job's processes find the supervisor, and how it tells them from strangers.
 *
 * They get a ticket in their environment. On the supervisor's host they use a Unix socket with
 * no file. A TCP port is reserved for other hosts, and is opened only when one needs it.
 *
 * The ticket's secret never travels. A caller sends a challenge; the supervisor answers with a
 * challenge of its own and a proof; and only then does the caller say who it is, with its proof. */
#ifndef MB_HARNESS_CONTROL_LISTENER_H
#define MB_HARNESS_CONTROL_LISTENER_H

#include "harness/control/channel.h"
#include "harness/host/system.h"
#include <matchbench.h>
#include <netinet/in.h>

/* Open MPI passes on only the variables with this prefix; other launchers pass on all. */
#define MB_TICKET_VARIABLE "OMPI_MATCHBENCH_TICKET"

#define MB_TICKET_ID 16     /* hexadecimal digits */
#define MB_TICKET_SECRET 64 /* hexadecimal digits */
#define MB_TICKET_ADDRESSES 16

struct mb_ticket {
    char id[MB_TICKET_ID + 1]; /* names the job, and is no secret */
    char secret[MB_TICKET_SECRET + 1];
    char host[128]; /* the supervisor's mb_host_id() */
    uint16_t port;  /* 0 if every rank is on that host */
    size_t address_count;
    struct in6_addr addresses[MB_TICKET_ADDRESSES]; /* those of IPv4 are mapped */
};

struct mb_ticket_text {
    char text[1024];
};
struct mb_ticket_text mb_ticket_format(const struct mb_ticket *ticket);
bool mb_ticket_parse(const char *text, size_t len, struct mb_ticket *ticket);

#define MB_CHALLENGE_BYTES 16

/* What makes one connection unlike any other. With the address in it, a stranger who answers at
 * another of the ticket's addresses gains nothing by passing the exchange on. */
struct mb_challenge {
    char of_caller[MB_CHALLENGE_BYTES];
    char of_supervisor[MB_CHALLENGE_BYTES];
    struct in6_addr called; /* zero on the Unix socket */
};

struct mb_proof {
    uint64_t words[2];
};

/* The proof that the sender of this kind of frame on this connection knows the secret. */
struct mb_proof mb_ticket_prove(const struct mb_ticket *ticket,
                                const struct mb_challenge *challenge, uint32_t kind);

/* Whether the frame is of that kind, and starts with that proof. */
bool mb_ticket_check(const struct mb_ticket *ticket, const struct mb_challenge *challenge,
                     uint32_t kind, const struct mb_frame *frame);

/* Who is calling. It travels as it is. */
struct mb_caller {
    int32_t rank;          /* for a rank's own connection; -1 for a monitor, which gives the rest */
    int32_t launcher_rank; /* the number that the launcher gave it, or -1 */
    struct mb_line host;   /* mb_host_id() */
    struct mb_line machine; /* mb_machine_id() */
    struct mb_line name;    /* mb_host_name() */
};

/* Connect to the supervisor and say who is calling. */
mb_status mb_listener_call(const struct mb_ticket *ticket, const struct mb_caller *who,
                           struct mb_channel *channel);

/* Places for strangers among the callers that have yet to give their proof. When all places are
 * taken, a new caller pushes out an old one. */
#define MB_LISTENER_SPARE 16

/* One end of a connection whose other end has yet to give its proof. */
struct mb_call {
    struct mb_channel channel;
    struct mb_challenge challenge;
    bool is_answered;
};

struct mb_listener {
    struct mb_ticket ticket;
    int local;
    int remote;
    bool remote_is_open;
    struct mb_call *callers;
    size_t caller_count;
    size_t next_caller;
};

/* Told of a caller that has given its proof. It owns channel, and borrows who. */
typedef void mb_listener_fn(void *context, struct mb_channel channel, const struct mb_caller *who);

/* Close it after an error too. */
mb_status mb_listener_open(struct mb_listener *listener, int ranks, bool other_hosts);
void mb_listener_open_remote(struct mb_listener *listener);
void mb_listener_close(struct mb_listener *listener);

/* Fill in the descriptors to poll, at most caller_count + 2, and return their count. */
size_t mb_listener_poll(const struct mb_listener *listener, struct pollfd *wanted);

/* Serve the callers that the poll found ready. */
mb_status mb_listener_serve(struct mb_listener *listener, const struct pollfd *found,
                            mb_listener_fn *admit, void *context);

#endif
