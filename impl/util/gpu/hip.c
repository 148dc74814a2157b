/* AMD's GPUs, through HIP's runtime. */
#include "impl/util/gpu/driver.h"
#include "impl/util/gpu/hip_api.h"
#include <stdio.h>
#include <string.h>

#define POINTER(name, parameters) __typeof__(name) *(name);
struct hip {
    MB_HIP_FUNCTIONS(POINTER)
    POINTER(hipGetErrorString, )
    hipStream_t stream;
    _Atomic int version; /* 0 until it has been asked for */
};

_Static_assert(sizeof(hipIpcMemHandle_t) == sizeof(struct mb_gpu_handle), "a handle fits");

/* What the runtime answers, with self as its state. */
#define CALL(function, ...) (int)((struct hip *)self)->function(__VA_ARGS__)
#define STREAM (((struct hip *)self)->stream)

static const char *explain(void *self, int error)
{
    return ((struct hip *)self)->hipGetErrorString(error);
}

static int version_of(void *self)
{
    struct hip *hip = self;
    int version = hip->version;
    if (version == 0 && CALL(hipRuntimeGetVersion, &version) == 0)
        hip->version = version;
    return version;
}

static int start(void *self, struct mb_gpu_driver_info *info)
{
    int version = version_of(self);
    snprintf(info->name, sizeof info->name, "HIP %d.%d", version / 10000000,
             version / 100000 % 100);
    return CALL(hipGetDeviceCount, &info->devices);
}

static int describe(void *self, int ordinal, struct mb_gpu_device_info *info)
{
    int error = CALL(hipDeviceGetName, info->name, sizeof info->name, ordinal);
    error = error ?: CALL(hipDeviceGetPCIBusId, info->bus, sizeof info->bus, ordinal);
    return error ?: CALL(hipDeviceTotalMem, &info->bytes, ordinal);
}

/* Ordinary memory is an error before release 6, which the program must not find later. */
static int owner(void *self, const void *address)
{
    hipPointerAttribute_t about = {0};
    if (CALL(hipPointerGetAttributes, &about, address) != 0) {
        ((struct hip *)self)->hipGetLastError();
        return -1;
    }
    return about.isManaged || about.type == MB_HIP_DEVICE_TYPE(version_of(self)) ? about.device
                                                                                 : -1;
}

static int retain(void *self, int ordinal, union mb_gpu_current *current)
{
    (void)self;
    current->ordinal = ordinal;
    return 0;
}

static int release(void *self)
{
    (void)self;
    return 0;
}

static int current_ordinal(void *self, int *ordinal)
{
    return CALL(hipGetDevice, ordinal);
}

static int get_current(void *self, union mb_gpu_current *current)
{
    return current_ordinal(self, &current->ordinal);
}

static int set_current(void *self, union mb_gpu_current current)
{
    return CALL(hipSetDevice, current.ordinal);
}

static int open_stream(void *self)
{
    return CALL(hipStreamCreateWithFlags, &STREAM, hipStreamDefault);
}

static int close_stream(void *self)
{
    return CALL(hipStreamDestroy, STREAM);
}

static int allocate(void *self, enum mb_gpu_place place, size_t len, void **address)
{
    return place == MB_GPU_PINNED ? CALL(hipHostMalloc, address, len, hipHostMallocPortable)
                                  : CALL(hipMalloc, address, len);
}

static int deallocate(void *self, enum mb_gpu_place place, void *address)
{
    return place == MB_GPU_PINNED ? CALL(hipHostFree, address) : CALL(hipFree, address);
}

static int unused(void *self, size_t *bytes)
{
    return CALL(hipMemGetInfo, bytes, &(size_t){0});
}

static int copy(void *self, void *to, const void *from, size_t len)
{
    return CALL(hipMemcpyAsync, to, from, len, hipMemcpyDefault, STREAM);
}

static int copy_rows(void *self, const struct mb_gpu_rows *rows)
{
    return CALL(hipMemcpy2DAsync, rows->to, rows->to_pitch, rows->from, rows->from_pitch,
                rows->width, rows->height, hipMemcpyDefault, STREAM);
}

static int finish(void *self)
{
    return CALL(hipStreamSynchronize, STREAM);
}

static int export(void *self, void *allocation, struct mb_gpu_handle *handle)
{
    hipIpcMemHandle_t own = {{0}};
    int error = CALL(hipIpcGetMemHandle, &own, allocation);
    memcpy(handle, &own, sizeof own);
    return error;
}

static int import(void *self, const struct mb_gpu_handle *handle, void **mapping)
{
    hipIpcMemHandle_t own;
    memcpy(&own, handle, sizeof own);
    return CALL(hipIpcOpenMemHandle, mapping, own, MB_HIP_LAZY_PEER_ACCESS(version_of(self)));
}

static int unmap(void *self, void *mapping)
{
    return CALL(hipIpcCloseMemHandle, mapping);
}

#define SYMBOL(name, parameters) {#name, offsetof(struct hip, name)},

const struct mb_gpu_driver mb_hip_driver = {
    .vendor = "ROCm",
    .kinds = MB_ROCM_KINDS,
    .libraries = (const char *const[]){"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                       "libamdhip64.so", NULL},
    .runtime_symbol = "hipMalloc",
    .symbols =
        (const struct mb_gpu_symbol[]){MB_HIP_FUNCTIONS(SYMBOL) SYMBOL(hipGetErrorString, ){NULL}},
    .state_size = sizeof(struct hip),
    .no_memory = hipErrorOutOfMemory,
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
