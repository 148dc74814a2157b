/* NVIDIA's GPUs, through the primary context, which CUDA's runtime uses too. */
#include "impl/util/compiler.h"
#include "impl/util/gpu/cuda_api.h"
#include "impl/util/gpu/driver.h"
#include <stdio.h>
#include <string.h>

#define POINTER(name, parameters) __typeof__(name) *(name);
struct cuda {
    MB_CUDA_FUNCTIONS(POINTER)
    CUdevice device;
    CUstream stream;
};

_Static_assert(sizeof(CUipcMemHandle) == sizeof(struct mb_gpu_handle), "a handle fits");

/* What the driver answers, with self as its state. */
#define CALL(function, ...) (int)((struct cuda *)self)->function(__VA_ARGS__)
#define STREAM (((struct cuda *)self)->stream)

static const char *explain(void *self, int error)
{
    const char *text = NULL;
    return CALL(cuGetErrorString, error, &text) == 0 ? text : "an unknown error";
}

static int start(void *self, struct mb_gpu_driver_info *info)
{
    int version = 0;
    int error = CALL(cuInit, 0) ?: CALL(cuDriverGetVersion, &version);
    snprintf(info->name, sizeof info->name, "CUDA %d.%d", version / 1000, version % 1000 / 10);
    return error ?: CALL(cuDeviceGetCount, &info->devices);
}

static int describe(void *self, int ordinal, struct mb_gpu_device_info *info)
{
    CUdevice device = 0;
    int error = CALL(cuDeviceGet, &device, ordinal);
    error = error ?: CALL(cuDeviceGetName, info->name, sizeof info->name, device);
    error = error ?: CALL(cuDeviceGetPCIBusId, info->bus, sizeof info->bus, device);
    return error ?: CALL(cuDeviceTotalMem_v2, &info->bytes, device);
}

/* Before the program has started the driver, this fails, and there is no device memory. */
static int owner(void *self, const void *address)
{
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0, managed = 0;
    int ordinal = 0;
    void *answers[] = {&type, &managed, &ordinal};
    int error = CALL(cuPointerGetAttributes, MB_COUNT(asked), asked, answers, (uintptr_t)address);
    return error == 0 && (type == CU_MEMORYTYPE_DEVICE || managed) ? ordinal : -1;
}

static int retain(void *self, int ordinal, union mb_gpu_current *current)
{
    CUdevice *device = &((struct cuda *)self)->device;
    CUcontext context = NULL;
    int error =
        CALL(cuDeviceGet, device, ordinal) ?: CALL(cuDevicePrimaryCtxRetain, &context, *device);
    current->context = context;
    return error;
}

static int release(void *self)
{
    return CALL(cuDevicePrimaryCtxRelease_v2, ((struct cuda *)self)->device);
}

static int get_current(void *self, union mb_gpu_current *current)
{
    CUcontext context = NULL;
    int error = CALL(cuCtxGetCurrent, &context);
    current->context = context;
    return error;
}

static int set_current(void *self, union mb_gpu_current current)
{
    return CALL(cuCtxSetCurrent, current.context);
}

static int current_ordinal(void *self, int *ordinal)
{
    CUdevice current = 0, each = 0;
    int error = CALL(cuCtxGetDevice, &current);
    for (*ordinal = 0; error == 0; ++*ordinal)
        if ((error = CALL(cuDeviceGet, &each, *ordinal)) == 0 && each == current)
            break;
    return error;
}

static int open_stream(void *self)
{
    return CALL(cuStreamCreate, &STREAM, CU_STREAM_DEFAULT);
}

static int close_stream(void *self)
{
    return CALL(cuStreamDestroy_v2, STREAM);
}

static int allocate(void *self, enum mb_gpu_place place, size_t len, void **address)
{
    if (place == MB_GPU_PINNED)
        return CALL(cuMemHostAlloc, address, len, CU_MEMHOSTALLOC_PORTABLE);
    CUdeviceptr made = 0;
    int error = place == MB_GPU_MANAGED ? CALL(cuMemAllocManaged, &made, len, CU_MEM_ATTACH_GLOBAL)
                                        : CALL(cuMemAlloc_v2, &made, len);
    *address = (void *)(uintptr_t)made;
    return error;
}

static int deallocate(void *self, enum mb_gpu_place place, void *address)
{
    return place == MB_GPU_PINNED ? CALL(cuMemFreeHost, address)
                                  : CALL(cuMemFree_v2, (uintptr_t)address);
}

static int unused(void *self, size_t *bytes)
{
    return CALL(cuMemGetInfo_v2, bytes, &(size_t){0});
}

static int copy(void *self, void *to, const void *from, size_t len)
{
    return CALL(cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, len, STREAM);
}

static CUmemorytype type_of(void *self, const void *address)
{
    return owner(self, address) >= 0 ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_HOST;
}

static int copy_rows(void *self, const struct mb_gpu_rows *rows)
{
    CUDA_MEMCPY2D copy_2d = {.srcMemoryType = type_of(self, rows->from),
                             .srcHost = rows->from,
                             .srcDevice = (uintptr_t)rows->from,
                             .srcPitch = rows->from_pitch,
                             .dstMemoryType = type_of(self, rows->to),
                             .dstHost = rows->to,
                             .dstDevice = (uintptr_t)rows->to,
                             .dstPitch = rows->to_pitch,
                             .WidthInBytes = rows->width,
                             .Height = rows->height};
    return CALL(cuMemcpy2DAsync_v2, &copy_2d, STREAM);
}

static int finish(void *self)
{
    return CALL(cuStreamSynchronize, STREAM);
}

static int export(void *self, void *allocation, struct mb_gpu_handle *handle)
{
    CUipcMemHandle own = {{0}};
    int error = CALL(cuIpcGetMemHandle, &own, (uintptr_t)allocation);
    memcpy(handle, &own, sizeof own);
    return error;
}

static int import(void *self, const struct mb_gpu_handle *handle, void **mapping)
{
    CUipcMemHandle own;
    CUdeviceptr made = 0;
    memcpy(&own, handle, sizeof own);
    int error = CALL(cuIpcOpenMemHandle_v2, &made, own, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    *mapping = (void *)(uintptr_t)made;
    return error;
}

static int unmap(void *self, void *mapping)
{
    return CALL(cuIpcCloseMemHandle, (uintptr_t)mapping);
}

#define SYMBOL(name, parameters) {#name, offsetof(struct cuda, name)},

const struct mb_gpu_driver mb_cuda_driver = {
    .vendor = "CUDA",
    .kinds = MB_CUDA_KINDS,
    .libraries = (const char *const[]){"libcuda.so.1", NULL},
    .runtime_symbol = "cudaMalloc",
    .symbols = (const struct mb_gpu_symbol[]){MB_CUDA_FUNCTIONS(SYMBOL){NULL}},
    .state_size = sizeof(struct cuda),
    .no_memory = CUDA_ERROR_OUT_OF_MEMORY,
    .explain = explain,
    .start = start,
    .describe = describe,
    .owner = owner,
    .retain = retain,
    .release = release,
    .get_current = get_current,
    .set_current = set_current,
    .current_ordinal = current_ordinal,
    .open_stream = open_stream,
    .close_stream = close_stream,
    .alloc = allocate,
    .free = deallocate,
    .unused = unused,
    .copy = copy,
    .copy_rows = copy_rows,
    .finish = finish,
    .export = export,
    .import = import,
    .unmap = unmap,
};
