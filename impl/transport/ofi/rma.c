/* Windows, put and get. The provider checks the bounds, if anything does. */
#include "impl/transport/ofi/ofi.h"
#include <rdma/fi_rma.h>
#include <stdlib.h>
#include <string.h>

/* The start of an mb_window_key. */
struct window_name {
    uint64_t address;
    uint64_t key;
};

struct remote {
    struct window_name window;
    fi_addr_t peer;
};

mb_status mb_ofi_window_open(void *self, void *base, size_t len, struct mb_window_key *key,
                             mb_window **window)
{
    struct mb_ofi *ofi = self;
    struct iovec memory = {base, len};
    struct mb_ofi_pins *pins = NULL;
    mb_status status = mb_ofi_pin(ofi, &memory, 1, FI_REMOTE_READ | FI_REMOTE_WRITE, &pins);
    if (status != MB_OK)
        return status;
    struct window_name name = {mb_ofi_remote_address(&ofi->port, base),
                               len > 0 ? fi_mr_key(pins->regions[0]) : FI_KEY_NOTAVAIL};
    memset(key, 0, sizeof *key);
    memcpy(key->bytes, &name, sizeof name);
    *window = (mb_window *)pins;
    return MB_OK;
}

void mb_ofi_window_close(void *self, mb_window *window)
{
    mb_ofi_unpin(self, (struct mb_ofi_pins *)window);
}

mb_status mb_ofi_remote_open(void *self, int rank, const struct mb_window_key *key,
                             mb_remote **remote)
{
    const struct mb_ofi *ofi = self;
    struct remote *made = malloc(sizeof *made);
    if (made == NULL)
        return mb_fail(MB_ERR_NOMEM, "libfabric: no memory for a remote window");
    memcpy(&made->window, key->bytes, sizeof made->window);
    made->peer = ofi->port.peers[rank];
    *remote = (mb_remote *)made;
    return MB_OK;
}

void mb_ofi_remote_close(void *self, mb_remote *remote)
{
    (void)self;
    free(remote);
}

/* direction is FI_WRITE or FI_READ. */
static mb_status start_access(struct mb_ofi *ofi, const struct remote *remote, size_t offset,
                              struct iovec local, uint64_t direction, mb_counter *counter)
{
    struct mb_ofi_request *request;
    mb_status status = mb_ofi_request_new(ofi, MB_OFI_KIND_ACCESS, &local, 1, direction, &request);
    if (status != MB_OK)
        return status;
    request->counter = counter;
    struct fi_rma_iov target = {remote->window.address + offset, local.iov_len, remote->window.key};
    struct fi_msg_rma message = {.msg_iov = &local,
                                 .desc = mb_ofi_descriptors(request),
                                 .iov_count = 1,
                                 .addr = remote->peer,
                                 .rma_iov = &target,
                                 .rma_iov_count = 1,
                                 .context = &request->context};
    bool put = direction == FI_WRITE;
    ssize_t result = put ? fi_writemsg(ofi->port.ep, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE)
                         : fi_readmsg(ofi->port.ep, &message, FI_COMPLETION);
    if (result != 0)
        mb_ofi_request_free(ofi, request);
    return mb_ofi_called(ofi, put ? "fi_writemsg" : "fi_readmsg", result);
}

mb_status mb_ofi_put(void *self, mb_remote *remote, size_t offset, const void *buf, size_t len,
                     mb_counter *counter)
{
    return start_access(self, (struct remote *)remote, offset, (struct iovec){(void *)buf, len},
                        FI_WRITE, counter);
}

mb_status mb_ofi_get(void *self, mb_remote *remote, size_t offset, void *buf, size_t len,
                     mb_counter *counter)
{
    return start_access(self, (struct remote *)remote, offset, (struct iovec){buf, len}, FI_READ,
                        counter);
}
