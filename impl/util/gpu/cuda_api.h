/* The part of CUDA's driver interface that matchbench calls, so that building needs no toolkit.
 * tests/gpu-headers.sh holds it against <cuda.h>, which it includes first. */
#ifndef MB_UTIL_GPU_CUDA_API_H
#define MB_UTIL_GPU_CUDA_API_H

#include <stddef.h>

#define MB_CUDA_CONSTANTS(X)                                                                       \
    X(CUDA_SUCCESS, 0)                                                                             \
    X(CUDA_ERROR_INVALID_VALUE, 1)                                                                 \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                                 \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                                                               \
    X(CUDA_ERROR_NO_DEVICE, 100)                                                                   \
    X(CUDA_ERROR_INVALID_DEVICE, 101)                                                              \
    X(CUDA_ERROR_INVALID_CONTEXT, 201)                                                             \
    X(CUDA_ERROR_MAP_FAILED, 205)                                                                  \
    X(CU_MEMORYTYPE_HOST, 1)                                                                       \
    X(CU_MEMORYTYPE_DEVICE, 2)                                                                     \
    X(CU_MEMORYTYPE_UNIFIED, 4)                                                                    \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                                         \
    X(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                                                          \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                                      \
    X(CU_STREAM_DEFAULT, 0)                                                                        \
    X(CU_MEM_ATTACH_GLOBAL, 1)                                                                     \
    X(CU_MEMHOSTALLOC_PORTABLE, 1)                                                                 \
    X(CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, 1)                                                       \
    X(CU_IPC_HANDLE_SIZE, 64)

#ifndef CUDA_VERSION
#define MB_CUDA_ENUMERATOR(name, value) name = (value),
enum { MB_CUDA_CONSTANTS(MB_CUDA_ENUMERATOR) };

typedef unsigned CUresult, CUmemorytype, CUpointer_attribute;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUarray_st *CUarray;

typedef struct {
    char reserved[CU_IPC_HANDLE_SIZE];
} CUipcMemHandle;

typedef struct {
    size_t srcXInBytes, srcY;
    CUmemorytype srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    CUarray srcArray;
    size_t srcPitch;
    size_t dstXInBytes, dstY;
    CUmemorytype dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    CUarray dstArray;
    size_t dstPitch;
    size_t WidthInBytes, Height;
} CUDA_MEMCPY2D;
#endif

#define MB_CUDA_FUNCTIONS(X)                                                                       \
    X(cuInit, (unsigned flags))                                                                    \
    X(cuGetErrorString, (CUresult error, const char **text))                                       \
    X(cuDriverGetVersion, (int *version))                                                          \
    X(cuDeviceGetCount, (int *count))                                                              \
    X(cuDeviceGet, (CUdevice * device, int ordinal))                                               \
    X(cuDeviceGetName, (char *name, int room, CUdevice device))                                    \
    X(cuDeviceGetPCIBusId, (char *id, int room, CUdevice device))                                  \
    X(cuDeviceTotalMem_v2, (size_t * bytes, CUdevice device))                                      \
    X(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device))                            \
    X(cuDevicePrimaryCtxRelease_v2, (CUdevice device))                                             \
    X(cuCtxGetCurrent, (CUcontext * context))                                                      \
    X(cuCtxGetDevice, (CUdevice * device))                                                         \
    X(cuCtxSetCurrent, (CUcontext context))                                                        \
    X(cuStreamCreate, (CUstream * stream, unsigned flags))                                         \
    X(cuStreamSynchronize, (CUstream stream))                                                      \
    X(cuStreamDestroy_v2, (CUstream stream))                                                       \
    X(cuPointerGetAttributes,                                                                      \
      (unsigned count, CUpointer_attribute *attributes, void **values, CUdeviceptr address))       \
    X(cuMemGetInfo_v2, (size_t * unused, size_t * total))                                          \
    X(cuMemAlloc_v2, (CUdeviceptr * address, size_t len))                                          \
    X(cuMemAllocManaged, (CUdeviceptr * address, size_t len, unsigned flags))                      \
    X(cuMemHostAlloc, (void **address, size_t len, unsigned flags))                                \
    X(cuMemFree_v2, (CUdeviceptr address))                                                         \
    X(cuMemFreeHost, (void *address))                                                              \
    X(cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t len, CUstream stream))              \
    X(cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *copy, CUstream stream))                            \
    X(cuIpcGetMemHandle, (CUipcMemHandle * handle, CUdeviceptr address))                           \
    X(cuIpcOpenMemHandle_v2, (CUdeviceptr * address, CUipcMemHandle handle, unsigned flags))       \
    X(cuIpcCloseMemHandle, (CUdeviceptr address))

#define MB_CUDA_PROTOTYPE(name, parameters) CUresult name parameters;
#pragma GCC visibility push(default)
MB_CUDA_FUNCTIONS(MB_CUDA_PROTOTYPE)
#pragma GCC visibility pop

#endif
