/* One rank's own UCP context and worker, with an endpoint to its peer. Rank MB_UCP_TARGET has rank
 * 0 as its peer, and is the peer of all others. */
#ifndef MB_CONFORMANCE_CASES_UCX_PAIR_H
#define MB_CONFORMANCE_CASES_UCX_PAIR_H

#include "conformance/cases/ucx/declare.h"
#include "impl/transport/ucx/raw.h"

#define MB_UCP_TARGET 1

/* Whether the headers are of release 1.minor or later. */
#define MB_UCP_HEADERS_SINCE(minor) (UCP_API_VERSION >= UCP_VERSION(1, minor))

/* The body of the case ucx_AREA/id in cases.c. It sees p. */
#define MB_UCP_BODY(area, id)                                                                      \
    void mb_ucp_##area##_##id(struct mb_ucp_pair *p);                                              \
    void mb_ucp_##area##_##id(struct mb_ucp_pair *p)

/* What the context's request_init writes in our part of a request. */
#define MB_UCP_REQUEST_MARK UINT64_C(0x7265717565737421)

/* The library's functions, or a planted fault's. */
extern struct mb_ucp_calls mb_ucp;

/* An active message, as its handler saw it. */
struct mb_ucp_arrival {
    void *arg;
    uint64_t attr;
    ucp_ep_h reply_ep;
    unsigned char *header; /* a copy */
    size_t header_length;
    void *data; /* UCP's own, which lasts only if held is set */
    size_t length;
    unsigned char *copy; /* of eager data */
    bool held;
};

#define MB_UCP_MOST_ARRIVALS 512

/* It is emptied for each variant. */
struct mb_ucp_inbox {
    ucs_status_t answer; /* of the handler, where it has a choice; at first UCS_INPROGRESS */
    void (*in_handler)(struct mb_ucp_pair *p, struct mb_ucp_arrival *arrival);
    void *context; /* for in_handler */
    size_t count;
};

/* The calls of an endpoint's error handler. */
struct mb_ucp_errors {
    unsigned count;
    ucp_ep_h ep;
    ucs_status_t status;
};

struct mb_ucp_pair {
    struct mb_case *c;
    unsigned options;
    bool is_target;
    bool quick;
    bool on_loopback;
    unsigned minor;    /* of the library's release 1.minor */
    unsigned protocol; /* 1 or 2 */
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_ep_h ep;
    const ucp_address_t *own_address;
    const ucp_address_t *peer_address;
    size_t request_size;
    size_t max_header;
    int epoll; /* with MB_UCP_OWN_EPOLL */
    /* If not NULL, a wait calls this in place of spinning when progress has found nothing. */
    void (*sleep)(struct mb_ucp_pair *p);
    uint64_t sampled;
    struct mb_ucp_errors errors;
    struct mb_ucp_inbox inbox;
    struct mb_ucp_arrival arrivals[MB_UCP_MOST_ARRIVALS];
};

/* Take the library's functions from a ucx target, unless that is done. NULL for another target. */
const struct mb_ucx_raw_ops *mb_ucp_bind(mb_ep *ep, void **self);

/* As mb_case_variant(), with the key "protocol" added. A rank may send only after a barrier. */
bool mb_ucp_variant(struct mb_ucp_pair *p, const char *format, ...) MB_CASE_PRINTF(2, 3);

/* True, but under --quick only for about one call in so many, the same on every rank and run. */
bool mb_ucp_sample(struct mb_ucp_pair *p, unsigned one_in);

/* Give up the variant unless a call succeeded. */
void mb_ucp_must(struct mb_ucp_pair *p, const char *call, ucs_status_t status);

/* One turn of a wait: while (!finished()) mb_ucp_poll(p, &spin); */
void mb_ucp_poll(struct mb_ucp_pair *p, struct mb_spin *spin);

/* Call ucp_worker_progress() for a moment, for what must not happen. */
void mb_ucp_linger(struct mb_ucp_pair *p);

/* Every rank gives len bytes, and gets its peer's, in scratch memory. */
void *mb_ucp_swap(struct mb_ucp_pair *p, const void *mine, size_t len);

/* Set params to handle peer failure, with the handler's calls counted in p->errors. */
void mb_ucp_handle_errors(struct mb_ucp_pair *p, ucp_ep_params_t *params);

/* Every rank makes another endpoint to its peer. NULL, with the variant skipped, if no transport
 * handles peer failure. user_data may be NULL. */
ucp_ep_h mb_ucp_connect(struct mb_ucp_pair *p, bool peer_errors, void *user_data);

#endif
