/* The part of HIP's runtime interface that matchbench calls, so that building needs no ROCm.
 * tests/gpu-headers.sh holds it against <hip/hip_runtime_api.h>, which it includes first. */
#ifndef MB_UTIL_GPU_HIP_API_H
#define MB_UTIL_GPU_HIP_API_H

#include <stddef.h>

#define MB_HIP_CONSTANTS(X)                                                                        \
    X(hipSuccess, 0)                                                                               \
    X(hipErrorInvalidValue, 1)                                                                     \
    X(hipErrorOutOfMemory, 2)                                                                      \
    X(hipErrorNoDevice, 100)                                                                       \
    X(hipErrorInvalidDevice, 101)                                                                  \
    X(hipErrorMapFailed, 205)                                                                      \
    X(hipMemcpyDefault, 4)                                                                         \
    X(hipStreamDefault, 0)                                                                         \
    X(hipHostMallocPortable, 1)                                                                    \
    X(HIP_IPC_HANDLE_SIZE, 64)

/* Release 6 gave these new values. A version is 10,000,000 times its major number, and more. */
#define MB_HIP_6 60000000
#define MB_HIP_DEVICE_TYPE(version) ((version) >= MB_HIP_6 ? 2U : 1U)
#define MB_HIP_LAZY_PEER_ACCESS(version) ((version) >= MB_HIP_6 ? 1U : 0U)

#ifndef HIP_VERSION
#define MB_HIP_ENUMERATOR(name, value) name = (value),
enum { MB_HIP_CONSTANTS(MB_HIP_ENUMERATOR) };

typedef unsigned hipError_t, hipMemcpyKind;
typedef int hipDevice_t;
typedef struct ihipStream_t *hipStream_t;

typedef struct {
    char reserved[HIP_IPC_HANDLE_SIZE];
} hipIpcMemHandle_t;

typedef struct {
    unsigned type;
    int device;
    void *devicePointer, *hostPointer;
    int isManaged;
    unsigned allocationFlags;
} hipPointerAttribute_t;
#endif

#define MB_HIP_FUNCTIONS(X)                                                                        \
    X(hipGetLastError, (void))                                                                     \
    X(hipRuntimeGetVersion, (int *version))                                                        \
    X(hipGetDeviceCount, (int *count))                                                             \
    X(hipDeviceGetName, (char *name, int room, hipDevice_t device))                                \
    X(hipDeviceGetPCIBusId, (char *id, int room, int device))                                      \
    X(hipDeviceTotalMem, (size_t * bytes, hipDevice_t device))                                     \
    X(hipGetDevice, (int *device))                                                                 \
    X(hipSetDevice, (int device))                                                                  \
    X(hipStreamCreateWithFlags, (hipStream_t * stream, unsigned flags))                            \
    X(hipStreamSynchronize, (hipStream_t stream))                                                  \
    X(hipStreamDestroy, (hipStream_t stream))                                                      \
    X(hipPointerGetAttributes, (hipPointerAttribute_t * attributes, const void *address))          \
    X(hipMemGetInfo, (size_t * unused, size_t * total))                                            \
    X(hipMalloc, (void **address, size_t len))                                                     \
    X(hipHostMalloc, (void **address, size_t len, unsigned flags))                                 \
    X(hipFree, (void *address))                                                                    \
    X(hipHostFree, (void *address))                                                                \
    X(hipMemcpyAsync,                                                                              \
      (void *to, const void *from, size_t len, hipMemcpyKind kind, hipStream_t stream))            \
    X(hipMemcpy2DAsync, (void *to, size_t to_pitch, const void *from, size_t from_pitch,           \
                         size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream))     \
    X(hipIpcGetMemHandle, (hipIpcMemHandle_t * handle, void *address))                             \
    X(hipIpcOpenMemHandle, (void **address, hipIpcMemHandle_t handle, unsigned flags))             \
    X(hipIpcCloseMemHandle, (void *address))

#define MB_HIP_PROTOTYPE(name, parameters) hipError_t name parameters;
#pragma GCC visibility push(default)
MB_HIP_FUNCTIONS(MB_HIP_PROTOTYPE)
const char *hipGetErrorString(hipError_t error);
#pragma GCC visibility pop

#endif
