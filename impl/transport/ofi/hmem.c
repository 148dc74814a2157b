/* Device memory: asking for FI_HMEM, and finding out whether the provider can register it. */
#include "impl/transport/ofi/ofi.h"
#include <stdio.h>

/* fi_getinfo() has one bit for all vendors, so only a registration shows that ours is among them.
 */
static mb_status try_registration(struct mb_ofi *ofi, enum mb_gpu_place place)
{
    enum { TRIAL_BYTES = 64 << 10 };
    struct iovec memory = {NULL, TRIAL_BYTES};
    struct mb_ofi_pins *pins = NULL;
    mb_status status = mb_gpu_select_current(ofi->gpu);
    if (status == MB_OK)
        status = mb_gpu_alloc(ofi->gpu, place, memory.iov_len, &memory.iov_base);
    if (status != MB_OK)
        return status;
    status = mb_ofi_pin(ofi, &memory, 1, FI_SEND | FI_RECV, &pins);
    if (pins != NULL)
        mb_ofi_unpin(ofi, pins);
    mb_gpu_free(ofi->gpu, place, memory.iov_base);
    return status;
}

void mb_ofi_describe_hmem(struct mb_ofi *ofi, struct mb_attr *attr)
{
    if (ofi->setup->memory_kinds == 0)
        return;
    bool is_cuda = (ofi->setup->memory_kinds & MB_CUDA_KINDS) != 0;
    mb_status status = ofi->gpu != NULL ? try_registration(ofi, MB_GPU_ON_DEVICE) : MB_OK;
    snprintf(attr->gpu_support, sizeof attr->gpu_support, "the provider %s FI_HMEM%s%s",
             ofi->gpu != NULL ? "offers" : "does not offer", status != MB_OK ? ", but " : "",
             status != MB_OK ? mb_last_error() : "");
    if (ofi->gpu == NULL || status != MB_OK)
        return;
    attr->memory_kinds = MB_KIND(is_cuda ? MB_MEMORY_CUDA : MB_MEMORY_ROCM);
    if (is_cuda && try_registration(ofi, MB_GPU_MANAGED) == MB_OK)
        attr->memory_kinds |= MB_KIND(MB_MEMORY_CUDA_MANAGED);
}

bool mb_ofi_any_on_device(struct mb_ofi *ofi, const struct iovec *iov, size_t count)
{
    struct mb_cursor cursor = mb_cursor_of_list(iov, count);
    return mb_gpu_holds_any(ofi->gpu, &cursor);
}

/* libfabric has had these since 1.11. */
#if FI_MAJOR_VERSION > 1 || FI_MINOR_VERSION >= 11
void mb_ofi_name_memory(struct mb_ofi *ofi, struct fi_mr_attr *attr)
{
    int ordinal = ofi->gpu != NULL ? mb_gpu_owner(ofi->gpu, attr->mr_iov->iov_base) : -1;
    if (ordinal < 0)
        return;
    attr->iface = (mb_gpu_kinds(ofi->gpu) & MB_CUDA_KINDS) != 0 ? FI_HMEM_CUDA : FI_HMEM_ROCR;
    attr->device.cuda = ordinal;
}
#else
void mb_ofi_name_memory(struct mb_ofi *ofi, struct fi_mr_attr *attr)
{
    if (mb_gpu_holds(ofi->gpu, attr->mr_iov->iov_base))
        attr->iface = FI_HMEM_CUDA;
}
#endif
