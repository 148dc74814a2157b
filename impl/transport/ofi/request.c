/* Requests, and the registration of their buffers. Nothing is cached: a registration lasts for one
 * operation, so that stale pages can only be the provider's doing. */
#include "impl/transport/ofi/ofi.h"
#include <stdlib.h>

mb_status mb_ofi_pin(struct mb_ofi *ofi, const struct iovec *iov, size_t count, uint64_t access,
                     struct mb_ofi_pins **pins)
{
    struct mb_ofi_pins *made =
        calloc(1, sizeof *made + count * (sizeof(struct fid_mr *) + sizeof(void *)));
    if (made == NULL)
        return mb_fail(MB_ERR_NOMEM, "libfabric: no memory for %zu registrations", count);
    made->count = count;
    made->descriptors = (void **)&made->regions[count];
    mb_ofi_lock(ofi);
    mb_list_append(&ofi->pinned, &made->link);
    mb_ofi_unlock(ofi);
    for (size_t i = 0; i < count; i++) {
        made->descriptors[i] = ofi->no_bytes;
        if (iov[i].iov_len == 0)
            continue;
        struct fi_mr_attr attr = {.mr_iov = &iov[i], .iov_count = 1, .access = access};
        mb_ofi_name_memory(ofi, &attr);
        mb_status status = mb_ofi_register_as(&ofi->port, attr, &made->regions[i]);
        if (status != MB_OK) {
            mb_ofi_unpin(ofi, made);
            return status;
        }
        made->descriptors[i] = fi_mr_desc(made->regions[i]);
    }
    *pins = made;
    return MB_OK;
}

mb_status mb_ofi_pin_spare(struct mb_ofi *ofi)
{
    if (!ofi->registers_local)
        return MB_OK;
    struct mb_ofi_pins *pins = NULL;
    mb_status status = mb_ofi_pin(ofi, &(struct iovec){&ofi->spare, 1}, 1,
                                  FI_SEND | FI_RECV | FI_READ | FI_WRITE, &pins);
    if (pins != NULL)
        ofi->no_bytes = pins->descriptors[0];
    return status;
}

void mb_ofi_unpin(struct mb_ofi *ofi, struct mb_ofi_pins *pins)
{
    for (size_t i = 0; i < pins->count; i++)
        if (pins->regions[i] != NULL)
            fi_close(&pins->regions[i]->fid);
    mb_ofi_lock(ofi);
    mb_list_remove(&pins->link);
    mb_ofi_unlock(ofi);
    free(pins);
}

mb_status mb_ofi_request_new(struct mb_ofi *ofi, enum mb_ofi_kind kind, const struct iovec *iov,
                             size_t count, uint64_t access, struct mb_ofi_request **request)
{
    mb_ofi_lock(ofi);
    struct mb_ofi_request *made = mb_pool_get(&ofi->requests);
    mb_ofi_unlock(ofi);
    if (MB_UNLIKELY(made == NULL)) {
        mb_fail(MB_ERR_NOMEM, "libfabric: no memory for a request");
        return MB_ERR_NOMEM;
    }
    made->kind = kind;
    made->pins = NULL;
    atomic_store_explicit(&made->done, false, memory_order_relaxed);
    if (mb_ofi_must_pin(ofi, iov, count)) {
        mb_status status = mb_ofi_pin(ofi, iov, count, access, &made->pins);
        if (status != MB_OK) {
            mb_ofi_request_free(ofi, made);
            return status;
        }
    }
    *request = made;
    return MB_OK;
}

void mb_ofi_request_free(struct mb_ofi *ofi, struct mb_ofi_request *request)
{
    if (request->pins != NULL)
        mb_ofi_unpin(ofi, request->pins);
    mb_ofi_lock(ofi);
    mb_pool_put(&ofi->requests, request);
    mb_ofi_unlock(ofi);
}
