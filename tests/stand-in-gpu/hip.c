/* The stand-in as libamdhip64.so.6. Each thread starts on device 0. */
#include "impl/util/gpu/hip_api.h"
#include "tests/stand-in-gpu/device.h"

#define VERSION_6_2 60241134
#define STREAM ((struct stream *)stream)

static _Thread_local int current;

hipError_t hipGetLastError(void)
{
    return OK;
}

const char *hipGetErrorString(hipError_t error)
{
    return device_explain((int)error);
}

hipError_t hipRuntimeGetVersion(int *version)
{
    *version = VERSION_6_2;
    return OK;
}

hipError_t hipGetDeviceCount(int *count)
{
    *count = device_count();
    return *count > 0 ? OK : NO_DEVICE;
}

hipError_t hipDeviceGetName(char *name, int room, hipDevice_t device)
{
    return device_name(device, name, room);
}

hipError_t hipDeviceGetPCIBusId(char *id, int room, int device)
{
    return device_bus(device, id, room);
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device)
{
    *bytes = DEVICE_BYTES;
    return device_check(device);
}

hipError_t hipGetDevice(int *device)
{
    *device = current;
    return OK;
}

hipError_t hipSetDevice(int device)
{
    if (device_check(device) != OK)
        return BAD_DEVICE;
    current = device;
    return OK;
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
    (void)flags;
    *stream = (hipStream_t)stream_open();
    return OK;
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    return stream_finish(STREAM);
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    return stream_close(STREAM);
}

/* In release 6, the type is 0 for memory that HIP does not know, 1 for pinned, and 2 for device. */
hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *address)
{
    *attributes = (hipPointerAttribute_t){.device = -2};
    enum place place = device_find(address, &attributes->device);
    attributes->type = place == ELSEWHERE ? 0 : place == PINNED ? 1 : 2;
    return OK;
}

hipError_t hipMemGetInfo(size_t *unused, size_t *total)
{
    *total = DEVICE_BYTES;
    *unused = device_unused(current);
    return OK;
}

hipError_t hipMalloc(void **address, size_t len)
{
    return device_alloc(current, ON_DEVICE, len, address);
}

hipError_t hipHostMalloc(void **address, size_t len, unsigned flags)
{
    (void)flags;
    return device_alloc(current, PINNED, len, address);
}

hipError_t hipFree(void *address)
{
    return device_free(address, false);
}

hipError_t hipHostFree(void *address)
{
    return device_free(address, true);
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t len, hipMemcpyKind kind,
                          hipStream_t stream)
{
    return hipMemcpy2DAsync(to, len, from, len, len, 1, kind, stream);
}

hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream)
{
    struct rows rows = {to, to_pitch, from, from_pitch, width, height};
    return kind == hipMemcpyDefault ? stream_copy(STREAM, rows) : BAD_VALUE;
}

hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *address)
{
    return device_export(address, handle->reserved);
}

hipError_t hipIpcOpenMemHandle(void **address, hipIpcMemHandle_t handle, unsigned flags)
{
    return flags == 1 ? device_import(current, handle.reserved, address) : BAD_VALUE;
}

hipError_t hipIpcCloseMemHandle(void *address)
{
    return device_unmap(address);
}
