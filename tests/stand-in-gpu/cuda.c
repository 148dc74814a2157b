/* The stand-in as libcuda.so.1. A call needs cuInit() and a current context wherever CUDA's does.
 */
#include "impl/util/gpu/cuda_api.h"
#include "tests/stand-in-gpu/device.h"
#include <stdatomic.h>
#include <stdint.h>

/* A context is its device's ordinal plus 1. */
static _Thread_local CUcontext current;
static atomic_bool started;

#define POINTER(address) ((void *)(uintptr_t)(address)) /* NOLINT(performance-no-int-to-ptr) */
#define STREAM ((struct stream *)stream)
#define DEVICE ((int)(uintptr_t)current - 1)
#define STARTED(result) (started ? (CUresult)(result) : CUDA_ERROR_NOT_INITIALIZED)
#define IN_CONTEXT(result)                                                                         \
    STARTED(current != NULL ? (CUresult)(result) : CUDA_ERROR_INVALID_CONTEXT)

CUresult cuInit(unsigned flags)
{
    started = flags == 0 && device_count() > 0;
    return started ? OK : flags != 0 ? BAD_VALUE : NO_DEVICE;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    *text = device_explain((int)error);
    return OK;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = 12040;
    return OK;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = device_count();
    return STARTED(OK);
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return STARTED(device_check(ordinal));
}

CUresult cuDeviceGetName(char *name, int room, CUdevice device)
{
    return STARTED(device_name(device, name, room));
}

CUresult cuDeviceGetPCIBusId(char *id, int room, CUdevice device)
{
    return STARTED(device_bus(device, id, room));
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
    *bytes = DEVICE_BYTES;
    return STARTED(device_check(device));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    *context = POINTER(device + 1);
    return STARTED(device_check(device));
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    return STARTED(device_check(device));
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = current;
    return STARTED(OK);
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = DEVICE;
    return IN_CONTEXT(OK);
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    current = context;
    return STARTED(OK);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    (void)flags;
    return IN_CONTEXT((*stream = (CUstream)stream_open(), OK));
}

CUresult cuStreamSynchronize(CUstream stream)
{
    return IN_CONTEXT(stream_finish(STREAM));
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    return IN_CONTEXT(stream_close(STREAM));
}

/* Memory that CUDA does not know is no error here. It has a type of 0. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    int device = -2;
    enum place place = device_find(POINTER(address), &device);
    unsigned type = place == ELSEWHERE ? 0
                    : place == PINNED  ? CU_MEMORYTYPE_HOST
                                       : CU_MEMORYTYPE_DEVICE;
    for (unsigned i = 0; started && i < count; i++) {
        switch (attributes[i]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)values[i] = type; break;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: *(unsigned *)values[i] = place == MANAGED; break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)values[i] = device; break;
        default: return BAD_VALUE;
        }
    }
    return STARTED(OK);
}

CUresult cuMemGetInfo_v2(size_t *unused, size_t *total)
{
    *total = DEVICE_BYTES;
    *unused = device_unused(DEVICE);
    return IN_CONTEXT(OK);
}

static CUresult allocate(enum place place, size_t len, CUdeviceptr *address)
{
    void *made = NULL;
    CUresult result = IN_CONTEXT(device_alloc(DEVICE, place, len, &made));
    *address = (uintptr_t)made;
    return result;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t len)
{
    return allocate(ON_DEVICE, len, address);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t len, unsigned flags)
{
    return flags == CU_MEM_ATTACH_GLOBAL ? allocate(MANAGED, len, address) : BAD_VALUE;
}

CUresult cuMemHostAlloc(void **address, size_t len, unsigned flags)
{
    (void)flags;
    return IN_CONTEXT(device_alloc(DEVICE, PINNED, len, address));
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    return IN_CONTEXT(device_free(POINTER(address), false));
}

CUresult cuMemFreeHost(void *address)
{
    return IN_CONTEXT(device_free(address, true));
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t len, CUstream stream)
{
    return IN_CONTEXT(
        stream_copy(STREAM, (struct rows){POINTER(to), len, POINTER(from), len, len, 1}));
}

/* NULL if the type is the host's, and the memory is not. */
static char *side(CUmemorytype type, const void *host, CUdeviceptr device)
{
    if (type != CU_MEMORYTYPE_HOST)
        return POINTER(device);
    return device_find(host, &(int){0}) != ON_DEVICE ? (char *)host : NULL;
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    struct rows rows = {side(copy->dstMemoryType, copy->dstHost, copy->dstDevice),
                        copy->dstPitch,
                        side(copy->srcMemoryType, copy->srcHost, copy->srcDevice),
                        copy->srcPitch,
                        copy->WidthInBytes,
                        copy->Height};
    bool offset = (copy->srcXInBytes | copy->srcY | copy->dstXInBytes | copy->dstY) != 0;
    return IN_CONTEXT(offset ? BAD_VALUE : stream_copy(STREAM, rows));
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address)
{
    return IN_CONTEXT(device_export(POINTER(address), handle->reserved));
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
{
    void *mapping = NULL;
    CUresult result = IN_CONTEXT(flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS
                                     ? device_import(DEVICE, handle.reserved, &mapping)
                                     : BAD_VALUE);
    *address = (uintptr_t)mapping;
    return result;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    return IN_CONTEXT(device_unmap(POINTER(address)));
}
