/* Put and get over UCP. */
#include "impl/transport/ucx/ucx.h"
#include <stdlib.h>
#include <string.h>

/* A key is the window's address, and then UCP's packed key. */
#define PACKED_AT sizeof(uint64_t)

struct mb_remote {
    ucp_ep_h peer;
    ucp_rkey_h rkey;
    uint64_t address;
};

static mb_status pack_key(const struct mb_ucx *ucx, ucp_mem_h memory, uint64_t address,
                          struct mb_window_key *key)
{
    void *packed;
    size_t size;
    ucs_status_t result = ucp_rkey_pack(ucx->context, memory, &packed, &size);
    if (result != UCS_OK)
        return mb_ucx_fail("ucp_rkey_pack", result);
    bool fits = size <= sizeof key->bytes - PACKED_AT;
    if (fits) {
        memset(key, 0, sizeof *key);
        memcpy(key->bytes, &address, sizeof address);
        memcpy(key->bytes + PACKED_AT, packed, size);
    }
    ucp_rkey_buffer_release(packed);
    return fits ? MB_OK
                : mb_fail(MB_ERR_UNSUPPORTED,
                          "ucx: a key of %zu bytes is too long; name fewer devices with --device",
                          size);
}

mb_status mb_ucx_window_open(void *self, void *base, size_t len, struct mb_window_key *key,
                             mb_window **window)
{
    struct mb_ucx *ucx = self;
    ucp_mem_map_params_t params = {
        .field_mask =
            UCP_MEM_MAP_PARAM_FIELD_LENGTH | (base != NULL ? UCP_MEM_MAP_PARAM_FIELD_ADDRESS : 0),
        .address = base,
        .length = len,
    };
    ucp_mem_h memory;
    ucs_status_t result = ucp_mem_map(ucx->context, &params, &memory);
    if (result != UCS_OK)
        return mb_ucx_fail("ucp_mem_map", result);
    mb_status status = pack_key(ucx, memory, (uintptr_t)base, key);
    if (status != MB_OK)
        ucp_mem_unmap(ucx->context, memory);
    else
        *window = (mb_window *)memory;
    return status;
}

void mb_ucx_window_close(void *self, mb_window *window)
{
    ucp_mem_unmap(((struct mb_ucx *)self)->context, (ucp_mem_h)window);
}

mb_status mb_ucx_remote_open(void *self, int rank, const struct mb_window_key *key,
                             mb_remote **remote)
{
    struct mb_remote *made = malloc(sizeof *made);
    if (made == NULL)
        return mb_fail(MB_ERR_NOMEM, "ucx: no memory for a remote window");
    made->peer = ((struct mb_ucx *)self)->peers[rank];
    memcpy(&made->address, key->bytes, sizeof made->address);
    ucs_status_t result = ucp_ep_rkey_unpack(made->peer, key->bytes + PACKED_AT, &made->rkey);
    if (result != UCS_OK) {
        free(made);
        return mb_ucx_fail("ucp_ep_rkey_unpack", result);
    }
    *remote = made;
    return MB_OK;
}

void mb_ucx_remote_close(void *self, mb_remote *remote)
{
    (void)self;
    ucp_rkey_destroy(remote->rkey);
    free(remote);
}

static void count(mb_counter *counter, ucs_status_t result)
{
    mb_counter_add(counter, result == UCS_OK ? MB_OK : mb_ucx_fail("a put or get", result));
}

static void on_finish(void *request, ucs_status_t result, void *counter)
{
    count(counter, result);
    ucp_request_free(request);
}

static ucp_request_param_t counted_by(mb_counter *counter)
{
    return (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = on_finish,
        .user_data = counter,
    };
}

/* A put's own completion frees only its buffer. The flush says that its bytes have landed. */
mb_status mb_ucx_put(void *self, mb_remote *remote, size_t offset, const void *buf, size_t len,
                     mb_counter *counter)
{
    (void)self;
    ucp_request_param_t param = {0};
    ucs_status_ptr_t result =
        ucp_put_nbx(remote->peer, buf, len, remote->address + offset, remote->rkey, &param);
    if (UCS_PTR_IS_ERR(result))
        return mb_ucx_fail("ucp_put_nbx", UCS_PTR_STATUS(result));
    if (result != NULL)
        ucp_request_free(result);
    param = counted_by(counter);
    result = ucp_ep_flush_nbx(remote->peer, &param);
    if (!UCS_PTR_IS_PTR(result))
        count(counter, UCS_PTR_STATUS(result));
    return MB_OK;
}

mb_status mb_ucx_get(void *self, mb_remote *remote, size_t offset, void *buf, size_t len,
                     mb_counter *counter)
{
    (void)self;
    ucp_request_param_t param = counted_by(counter);
    ucs_status_ptr_t result =
        ucp_get_nbx(remote->peer, buf, len, remote->address + offset, remote->rkey, &param);
    if (UCS_PTR_IS_ERR(result))
        return mb_ucx_fail("ucp_get_nbx", UCS_PTR_STATUS(result));
    if (result == NULL)
        count(counter, UCS_OK);
    return MB_OK;
}
