/* The ucx matcher's extension for cases that call UCP themselves, in a program that is not linked
 * with it. Find it with mb_ep_extension(ep, MB_UCX_RAW, &self). */
#ifndef MB_UCX_RAW_H
#define MB_UCX_RAW_H

#include <stdbool.h>
#include <ucp/api/ucp.h>

#define MB_UCX_RAW "ucx.raw"

/* clang-format off */
#define MB_UCP_CALLS(X) \
    X(get_version) X(config_modify) X(config_print) X(config_release) X(init_version) \
    X(context_query) X(cleanup) X(dt_create_generic) X(dt_destroy) \
    X(worker_create) X(worker_destroy) X(worker_query) X(worker_release_address) \
    X(worker_progress) X(worker_fence) X(worker_flush_nbx) \
    X(worker_get_efd) X(worker_arm) X(worker_wait) X(worker_signal) \
    X(ep_create) X(ep_flush_nbx) X(ep_close_nbx) \
    X(listener_create) X(listener_query) X(listener_reject) X(listener_destroy) \
    X(request_check_status) X(request_cancel) X(request_free) \
    X(tag_send_nbx) X(tag_send_sync_nbx) X(tag_recv_nbx) X(tag_probe_nb) X(tag_msg_recv_nbx) \
    X(tag_recv_request_test) \
    X(worker_set_am_recv_handler) X(am_send_nbx) X(am_recv_data_nbx) X(am_data_release) \
    X(stream_send_nbx) X(stream_recv_nbx) X(stream_recv_request_test) X(stream_recv_data_nb) \
    X(stream_data_release) X(stream_worker_poll) \
    X(mem_map) X(mem_query) X(mem_unmap) X(rkey_pack) X(rkey_buffer_release) X(ep_rkey_unpack) \
    X(rkey_ptr) X(rkey_destroy) X(put_nbx) X(get_nbx) X(atomic_op_nbx)
/* clang-format on */

/* Each member is the function of that name after "ucp_". */
struct mb_ucp_calls {
#define MB_UCP_MEMBER(name) __typeof__(ucp_##name) *(name);
    MB_UCP_CALLS(MB_UCP_MEMBER)
#undef MB_UCP_MEMBER
    __typeof__(ucs_status_string) *status_string;
};

struct mb_ucx_raw_ops {
    struct mb_ucp_calls calls;
    /* The site's settings, with the matcher's transports and devices. The caller releases them. */
    ucs_status_t (*read_config)(void *self, ucp_config_t **config);
    /* Whether those devices are the loopback interface alone. */
    bool (*is_on_loopback)(void *self);
    /* Make the matcher's progress drive this worker too; with NULL, no other. */
    void (*drive)(void *self, ucp_worker_h worker);
};

#endif
