/* A thin matcher over UCP's tag interface. */
#ifndef MB_UCX_UCX_H
#define MB_UCX_UCX_H

#include <matchbench/transport.h>
#include <ucp/api/ucp.h>

/* A UCP tag holds, from the top: 16 bits of context, 16 of source and 32 of the caller's tag. */
#define MB_UCX_CONTEXT_SHIFT 48
#define MB_UCX_SOURCE_SHIFT 32
#define MB_UCX_CONTEXT_BITS (UINT64_C(0xffff) << MB_UCX_CONTEXT_SHIFT)
#define MB_UCX_SOURCE_BITS (UINT64_C(0xffff) << MB_UCX_SOURCE_SHIFT)
#define MB_UCX_TAG_BITS UINT64_C(0xffffffff)

/* Our part of a UCP request, which is what UCP's request pointers point to. */
struct mb_request {
    size_t room; /* the length of a receive's buffer */
    bool receives;
};

struct mb_ucx {
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_worker_h other_worker; /* a case's own, or NULL: see raw.h */
    ucp_ep_h *peers;
    int rank;
    int ranks;

    /* What overrules the site's settings. An empty list does not. */
    char transports[256];
    char devices[512];
    bool shares_memory;
};

/* Report the error of a UCP call, and give the status that it stands for. */
mb_status mb_ucx_fail(const char *call, ucs_status_t error);

/* Write the value for UCX_NET_DEVICES, or "" to leave the site's own in force.
 *   MB_ERR_UNAVAILABLE  an RDMA device that was asked for has no active port */
mb_status mb_ucx_allowed_devices(const struct mb_setup *setup, char *devices, size_t size);

/* Set attr's notes to the lanes to a peer, and its device to their network devices, with commas
 * between. That is "" if any lane is shared memory. */
void mb_ucx_describe_lanes(ucp_ep_h peer, struct mb_attr *attr);

/* The site's settings, as this endpoint overrules them. The caller releases them. */
ucs_status_t mb_ucx_read_config(const struct mb_ucx *ucx, ucp_config_t **config);

const void *mb_ucx_extension(void *self, const char *name);

mb_status mb_ucx_open(const struct mb_setup *setup, struct mb_attr *attr, void **self);
void mb_ucx_close(void *self);

mb_status mb_ucx_window_open(void *self, void *base, size_t len, struct mb_window_key *key,
                             mb_window **window);
void mb_ucx_window_close(void *self, mb_window *window);
mb_status mb_ucx_remote_open(void *self, int rank, const struct mb_window_key *key,
                             mb_remote **remote);
void mb_ucx_remote_close(void *self, mb_remote *remote);
mb_status mb_ucx_put(void *self, mb_remote *remote, size_t offset, const void *buf, size_t len,
                     mb_counter *counter);
mb_status mb_ucx_get(void *self, mb_remote *remote, size_t offset, void *buf, size_t len,
                     mb_counter *counter);

#endif
