/* The fabric link's state, shared by its files. A packet is one untagged message, rendezvous
 * reads by RMA, and windows use RMA and atomics if the provider has them. */
#ifndef MB_FABRIC_H
#define MB_FABRIC_H

#include "impl/transport/ofi/port.h"
#include "impl/transport/rdma_common/fragments.h"
#include "impl/transport/rdma_common/lifeline.h"
#include "impl/transport/rdma_common/reads.h"
#include "impl/transport/rdma_common/tokens.h"
#include "impl/util/clock.h"

enum mb_fabric_type {
    MB_FABRIC_DATA = 1,
    MB_FABRIC_TOKENS,   /* carries only taken, needs no token, and has no place in the order */
    MB_FABRIC_FAREWELL, /* follows the last data, and needs no token */
};

struct mb_fabric_head {
    struct mb_header header;
    uint64_t job; /* part of the secret */
    uint32_t source;
    uint32_t type;
    uint32_t number; /* messages match in order, but may complete in any */
    uint32_t taken;
    uint64_t len; /* of the payload */
};

_Static_assert(sizeof(struct mb_fabric_head) <= MB_FRAGMENT_HEAD, "a fragment has room for it");
_Static_assert(sizeof(struct fi_context2) <= sizeof((struct mb_fragment *)0)->context &&
                   sizeof(struct fi_context2) <= sizeof((struct mb_read_piece *)0)->context,
               "fragments and pieces serve as contexts");

struct mb_fabric_peer {
    struct mb_tokens tokens;
    struct mb_fragment *early; /* packets that completed ahead of their turn */
    struct mb_list owed;       /* in link->owed while its tokens could not be sent */
    struct mb_list failing;
    bool is_owed;
    bool watched;
    bool failed;
    bool unreadable;
    bool bade_farewell; /* this rank has sent it a farewell */
    uint64_t heard_at;  /* once it has failed: when that was, or its latest packet since */
    unsigned quiet_polls;
    char cause[200];
};

struct mb_fabric {
    const struct mb_setup *setup;
    const struct mb_link_sink *sink;
    struct mb_ofi_port port;
    struct mb_packet_plan plan;
    struct mb_fragments fragments;
    struct fid_mr *fragments_mr; /* NULL unless the provider asks for it */
    void *descriptor;
    struct mb_pins pins;
    struct mb_reads reads;
    struct mb_lifeline line;
    struct mb_fabric_peer *peers;
    struct mb_list owed;
    struct mb_list failing;
    uint64_t job;
    unsigned linger; /* in seconds */
    bool writes;     /* every rank's provider has RMA writes that complete on delivery */
    bool closing;
};

/* send.c */

mb_status mb_fabric_sendv(void *self, int rank, struct mb_header header, const struct iovec *iov,
                          size_t count, size_t len);

/* Send a message with no payload. False if the provider has no room now. */
bool mb_fabric_signal(struct mb_fabric *link, int rank, enum mb_fabric_type type);
bool mb_fabric_post_read(void *self, struct mb_read_piece *piece);

static inline const char *mb_fabric_call_of(const struct mb_read_piece *piece)
{
    static const char *const calls[] = {[MB_ACCESS_PUT] = "fi_writemsg",
                                        [MB_ACCESS_GET] = "fi_read",
                                        [MB_ACCESS_FETCH_ADD] = "fi_fetch_atomic",
                                        [MB_ACCESS_COMPARE_SWAP] = "fi_compare_atomic"};
    return calls[piece->kind];
}

/* failure.c */

void mb_fabric_watch(void *self, int rank);

/* Stop sending to a peer; progress will report it lost. */
void mb_fabric_fail(void *self, int rank, const char *cause);

/* The same, for an error number from the provider. */
void mb_fabric_fail_call(struct mb_fabric *link, int rank, const char *call, long error);
unsigned mb_fabric_report_failures(struct mb_fabric *link);

/* progress.c */

/* Post every idle receive buffer that the provider has room for. Returns 0 or its error. */
long mb_fabric_post_receives(struct mb_fabric *link);

/* While the link is closing, this does not call the stack. */
unsigned mb_fabric_progress(void *self);

#endif
