/* Starting UCP, connecting the ranks, and closing. */
#include "impl/transport/ucx/ucx.h"
#include "impl/util/clock.h"
#include "impl/util/compiler.h"
#include "impl/util/gpu/gpu.h"
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Closing an endpoint may need the peer, which may be gone. */
#define CLOSE_LIMIT (2 * MB_SECOND)

mb_status mb_ucx_fail(const char *call, ucs_status_t error)
{
    mb_status status = MB_ERR_TRANSPORT;
    switch (error) {
    case UCS_ERR_MESSAGE_TRUNCATED: status = MB_ERR_TRUNCATED; break;
    case UCS_ERR_CANCELED: status = MB_ERR_CANCELLED; break;
    case UCS_ERR_NO_MEMORY: status = MB_ERR_NOMEM; break;
    case UCS_ERR_UNSUPPORTED: status = MB_ERR_UNSUPPORTED; break;
    case UCS_ERR_NO_DEVICE:
    case UCS_ERR_UNREACHABLE: status = MB_ERR_UNAVAILABLE; break;
    case UCS_ERR_CONNECTION_RESET:
    case UCS_ERR_ENDPOINT_TIMEOUT: status = MB_ERR_PEER; break;
    default: break;
    }
    return mb_fail(status, "ucx: %s: %s", call, ucs_status_string(error));
}

static mb_status check(const char *call, ucs_status_t result)
{
    return result == UCS_OK ? MB_OK : mb_ucx_fail(call, result);
}

ucs_status_t mb_ucx_read_config(const struct mb_ucx *ucx, ucp_config_t **config)
{
    ucs_status_t result = ucp_config_read(NULL, NULL, config);
    if (result != UCS_OK)
        return result;
    if (ucx->transports[0] != '\0')
        result = ucp_config_modify(*config, "TLS", ucx->transports);
    if (result == UCS_OK && ucx->devices[0] != '\0')
        result = ucp_config_modify(*config, "NET_DEVICES", ucx->devices);
    if (result == UCS_OK && !ucx->shares_memory)
        result = ucp_config_modify(*config, "SHM_DEVICES", "");
    if (result != UCS_OK)
        ucp_config_release(*config);
    return result;
}

static mb_status start_context(struct mb_ucx *ucx, const struct mb_setup *setup, bool shares_memory)
{
    mb_status status = mb_ucx_allowed_devices(setup, ucx->devices, sizeof ucx->devices);
    if (status != MB_OK)
        return status;
    if (strlen(setup->argument) >= sizeof ucx->transports)
        return mb_fail(MB_ERR_ARG, "ucx: the list of transports is too long");
    snprintf(ucx->transports, sizeof ucx->transports, "%s", setup->argument);
    ucx->shares_memory = shares_memory;
    ucp_params_t params = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_REQUEST_SIZE |
                      UCP_PARAM_FIELD_TAG_SENDER_MASK | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS |
                      UCP_PARAM_FIELD_MT_WORKERS_SHARED,
        .features = UCP_FEATURE_TAG | UCP_FEATURE_RMA,
        .request_size = sizeof(struct mb_request),
        .tag_sender_mask = MB_UCX_CONTEXT_BITS | MB_UCX_SOURCE_BITS,
        .estimated_num_eps = (size_t)setup->ranks,
        .mt_workers_shared = (setup->flags & MB_OPEN_THREADS) != 0,
    };
    ucp_config_t *config;
    ucs_status_t result = mb_ucx_read_config(ucx, &config);
    if (result == UCS_OK) {
        result = ucp_init(&params, config, &ucx->context);
        ucp_config_release(config);
    }
    if (result != UCS_OK)
        return mb_fail(MB_ERR_UNAVAILABLE, "ucx: cannot start with transports '%s' on '%s': %s",
                       setup->argument[0] != '\0' ? setup->argument : "default",
                       ucx->devices[0] != '\0' ? ucx->devices : "any device",
                       ucs_status_string(result));
    return MB_OK;
}

static mb_status start_worker(struct mb_ucx *ucx, bool threads)
{
    ucp_worker_params_t params = {
        .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
        .thread_mode = threads ? UCS_THREAD_MODE_MULTI : UCS_THREAD_MODE_SINGLE,
    };
    ucs_status_t result = ucp_worker_create(ucx->context, &params, &ucx->worker);
    if (result != UCS_OK)
        return mb_ucx_fail("ucp_worker_create", result);
    ucp_worker_attr_t attr = {.field_mask = UCP_WORKER_ATTR_FIELD_THREAD_MODE};
    result = ucp_worker_query(ucx->worker, &attr);
    if (result == UCS_OK && threads && attr.thread_mode != UCS_THREAD_MODE_MULTI)
        return mb_fail(MB_ERR_UNSUPPORTED, "ucx: the library was built without threads");
    return check("ucp_worker_query", result);
}

/* addresses has one for each rank, at intervals of stride. */
static mb_status connect_peers(struct mb_ucx *ucx, const char *addresses, size_t stride)
{
    for (int rank = 0; rank < ucx->ranks; rank++) {
        ucp_ep_params_t params = {
            .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
            .address = (const ucp_address_t *)(addresses + (size_t)rank * stride),
        };
        ucs_status_t result = ucp_ep_create(ucx->worker, &params, &ucx->peers[rank]);
        if (result != UCS_OK)
            return mb_ucx_fail("ucp_ep_create", result);
    }
    return MB_OK;
}

/* Addresses differ in length, so each is padded to the longest. */
static mb_status swap_addresses(struct mb_ucx *ucx, const struct mb_setup *setup,
                                const ucp_address_t *address, size_t length, size_t *lengths)
{
    mb_status status = mb_setup_allgather(setup, &length, sizeof length, lengths);
    if (status != MB_OK)
        return status;
    size_t stride = length;
    for (int rank = 0; rank < ucx->ranks; rank++)
        stride = mb_max(stride, lengths[rank]);
    char *mine = calloc((size_t)ucx->ranks + 1, stride);
    if (mine == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "ucx: no memory for addresses"));
    memcpy(mine, address, length);
    status = mb_setup_agree(setup, MB_OK);
    if (status == MB_OK)
        status = mb_setup_allgather(setup, mine, stride, mine + stride);
    if (status == MB_OK)
        status = mb_setup_agree(setup, connect_peers(ucx, mine + stride, stride));
    free(mine);
    return status;
}

static mb_status start(struct mb_ucx *ucx, const struct mb_setup *setup, bool shares_memory,
                       size_t *lengths)
{
    ucp_address_t *address = NULL;
    size_t length = 0;
    mb_status status = start_context(ucx, setup, shares_memory);
    if (status == MB_OK)
        status = start_worker(ucx, (setup->flags & MB_OPEN_THREADS) != 0);
    if (status == MB_OK)
        status =
            check("ucp_worker_get_address", ucp_worker_get_address(ucx->worker, &address, &length));
    status = mb_setup_agree(setup, status);
    if (status == MB_OK && address != NULL)
        status = swap_addresses(ucx, setup, address, length, lengths);
    if (address != NULL)
        ucp_worker_release_address(ucx->worker, address);
    return status;
}

static void finish_by(struct mb_ucx *ucx, ucs_status_ptr_t request, uint64_t deadline)
{
    if (!UCS_PTR_IS_PTR(request))
        return;
    while (ucp_request_check_status(request) == UCS_INPROGRESS && mb_clock_ns() < deadline) {
        if (ucp_worker_progress(ucx->worker) == 0)
            sched_yield();
    }
    ucp_request_free(request);
}

/* Destroying the worker destroys its endpoints. The flush sends what they still hold. */
static void stop(struct mb_ucx *ucx)
{
    if (ucx->worker != NULL) {
        ucp_request_param_t none = {0};
        finish_by(ucx, ucp_worker_flush_nbx(ucx->worker, &none), mb_clock_ns() + CLOSE_LIMIT);
        ucp_worker_destroy(ucx->worker);
    }
    if (ucx->context != NULL)
        ucp_cleanup(ucx->context);
    ucx->worker = NULL;
    ucx->context = NULL;
}

/* The next rank on another host, or with one host the next rank. */
static int far_peer(const struct mb_setup *setup)
{
    int peer = (setup->rank + 1) % setup->ranks;
    while (setup->hosts > 1 && setup->host[peer] == setup->host[setup->rank])
        peer = (peer + 1) % setup->ranks;
    return peer;
}

/* Start, and see that every rank's lanes are on the device that was asked for, if any. */
static mb_status start_on_device(struct mb_ucx *ucx, const struct mb_setup *setup,
                                 bool shares_memory, size_t *lengths, struct mb_attr *attr)
{
    mb_status status = start(ucx, setup, shares_memory, lengths);
    if (status == MB_OK)
        mb_ucx_describe_lanes(ucx->peers[far_peer(setup)], attr);
    if (setup->device[0] == '\0' || setup->ranks == 1)
        return status;
    if (status == MB_ERR_UNAVAILABLE)
        return mb_fail(status, "%s; it was to use %s", mb_last_error(), setup->device);
    if (status != MB_OK)
        return status;
    if (attr->device[0] == '\0')
        status =
            mb_fail(MB_ERR_UNAVAILABLE, "ucx: it does not use %s: %s", setup->device, attr->notes);
    return mb_setup_agree(setup, status);
}

static void describe(struct mb_attr *attr)
{
    attr->capabilities = MB_CAP_ORDER | MB_CAP_ANY_SOURCE | MB_CAP_ANY_TAG | MB_CAP_PROBE |
                         MB_CAP_CLAIM | MB_CAP_CANCEL | MB_CAP_SSEND | MB_CAP_IOVEC | MB_CAP_SELF |
                         MB_CAP_RMA;
    ucp_lib_attr_t library = {.field_mask = UCP_LIB_ATTR_FIELD_MAX_THREAD_LEVEL};
    if (ucp_lib_query(&library) == UCS_OK && library.max_thread_level == UCS_THREAD_MODE_MULTI)
        attr->capabilities |= MB_CAP_THREADS;
    attr->max_tag = MB_UCX_TAG_BITS;
    attr->max_context = MB_UCX_CONTEXT_BITS >> MB_UCX_CONTEXT_SHIFT;
    attr->family = MB_FAMILY_UCX;
    attr->max_message = SIZE_MAX / 2;
    attr->max_iov = SIZE_MAX / 2;
    snprintf(attr->library, sizeof attr->library, "UCX");
    snprintf(attr->version, sizeof attr->version, "%s", ucp_get_version_string());
    mb_attr_set_file(attr, (const void *)ucp_get_version_string);
}

static void describe_memory_types(const struct mb_ucx *ucx, struct mb_attr *attr)
{
    static const struct {
        ucs_memory_type_t type;
        enum mb_memory_kind kind;
    } types[] = {{UCS_MEMORY_TYPE_CUDA, MB_MEMORY_CUDA},
                 {UCS_MEMORY_TYPE_CUDA_MANAGED, MB_MEMORY_CUDA_MANAGED},
                 {UCS_MEMORY_TYPE_ROCM, MB_MEMORY_ROCM}};
    ucp_context_attr_t context = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    if (ucp_context_query(ucx->context, &context) != UCS_OK)
        return;
    char *text = attr->gpu_support;
    int used = sprintf(text, "ucp_context_query() gives the memory types host");
    for (size_t i = 0; i < MB_COUNT(types); i++) {
        if ((context.memory_types >> types[i].type & 1) == 0)
            continue;
        attr->memory_kinds |= MB_KIND(types[i].kind);
        used += sprintf(text + used, ", %s", mb_memory_kind_words[types[i].kind]);
    }
}

mb_status mb_ucx_open(const struct mb_setup *setup, struct mb_attr *attr, void **self)
{
    struct mb_ucx *ucx = calloc(1, sizeof *ucx);
    ucp_ep_h *peers = calloc((size_t)setup->ranks, sizeof(ucp_ep_h));
    size_t *lengths = calloc((size_t)setup->ranks, sizeof *lengths);
    if (ucx == NULL || peers == NULL || lengths == NULL) {
        free(ucx);
        free(peers);
        free(lengths);
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "ucx: no memory for an endpoint"));
    }
    *ucx = (struct mb_ucx){.peers = peers, .rank = setup->rank, .ranks = setup->ranks};
    mb_status status = start_on_device(ucx, setup, true, lengths, attr);
    /* UCX prefers shared memory to any device, on one host and between its containers. */
    if (status == MB_ERR_UNAVAILABLE && setup->device[0] != '\0') {
        stop(ucx);
        status = start_on_device(ucx, setup, false, lengths, attr);
    }
    free(lengths);
    if (status != MB_OK) {
        mb_ucx_close(ucx);
        return status;
    }
    describe(attr);
    describe_memory_types(ucx, attr);
    *self = ucx;
    return MB_OK;
}

void mb_ucx_close(void *self)
{
    struct mb_ucx *ucx = self;
    stop(ucx);
    free(ucx->peers);
    free(ucx);
}
