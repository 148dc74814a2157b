/* A GPU, through its vendor's driver library, which is loaded at run time. Each object has a stream
 * of its own, so one user's waits never finish another's copies. Any thread may make any call. */
#ifndef MB_UTIL_GPU_GPU_H
#define MB_UTIL_GPU_GPU_H

#include "impl/util/cursor.h"
#include <stdbool.h>

struct mb_gpu;

/* Sets of mb_memory_kind. */
#define MB_KIND(kind) (1U << (kind))
#define MB_CUDA_KINDS                                                                              \
    (MB_KIND(MB_MEMORY_CUDA) | MB_KIND(MB_MEMORY_CUDA_MANAGED) | MB_KIND(MB_MEMORY_CUDA_PINNED))
#define MB_ROCM_KINDS MB_KIND(MB_MEMORY_ROCM)
#define MB_GPU_KINDS (MB_CUDA_KINDS | MB_ROCM_KINDS)

/* The name of each mb_memory_kind, and then NULL. */
extern const char *const mb_memory_kind_words[];

/* The kinds of the vendor whose driver or runtime the process has loaded, or 0. */
unsigned mb_gpu_kinds_in_use(void);

/* Load the driver for these kinds, which are one vendor's, but do not start it.
 *   MB_ERR_UNAVAILABLE  it is not installed, or lacks a function */
mb_status mb_gpu_open(unsigned kinds, struct mb_gpu **gpu);

/* gpu may be NULL. */
void mb_gpu_close(struct mb_gpu *gpu);

/* All that its vendor has. */
unsigned mb_gpu_kinds(const struct mb_gpu *gpu);

struct mb_gpu_driver_info {
    char name[64]; /* such as "CUDA 12.4" */
    int devices;
    bool is_stand_in; /* the one that the tests build */
};

struct mb_gpu_device_info {
    char name[128];
    char bus[32]; /* its PCI address, as sysfs writes it */
    size_t bytes;
};

/* Start the driver. MB_ERR_UNAVAILABLE if it does not start, or finds no GPU. */
mb_status mb_gpu_start(struct mb_gpu *gpu, struct mb_gpu_driver_info *info);
mb_status mb_gpu_describe(struct mb_gpu *gpu, int ordinal, struct mb_gpu_device_info *info);

/* Work on this device, and make it the calling thread's too, as an application would. An object
 * keeps its first device. If it is given none, it takes that of the first memory that it holds. */
mb_status mb_gpu_select(struct mb_gpu *gpu, int ordinal);

/* The same with the device that is the calling thread's already. */
mb_status mb_gpu_select_current(struct mb_gpu *gpu);

/* The ordinal of the device whose memory an address is in, managed or not; or -1. */
int mb_gpu_owner(struct mb_gpu *gpu, const void *address);

/* Whether there is one. gpu may be NULL. */
static inline bool mb_gpu_holds(struct mb_gpu *gpu, const void *address)
{
    return gpu != NULL && mb_gpu_owner(gpu, address) >= 0;
}

/* The same for any of a cursor's entries. */
bool mb_gpu_holds_any(struct mb_gpu *gpu, const struct mb_cursor *cursor);

enum mb_gpu_place { MB_GPU_ON_DEVICE, MB_GPU_MANAGED, MB_GPU_PINNED };

/* At least 256-byte aligned. MB_ERR_NOMEM if there is no room. */
mb_status mb_gpu_alloc(struct mb_gpu *gpu, enum mb_gpu_place place, size_t len, void **address);
mb_status mb_gpu_free(struct mb_gpu *gpu, enum mb_gpu_place place, void *address);

/* What all processes together have left of the device's memory. */
mb_status mb_gpu_unused(struct mb_gpu *gpu, size_t *bytes);

/* Begin to copy between memory of any kinds, after the work that the program has put on the default
 * stream. Neither side may be touched until mb_gpu_finish(). */
mb_status mb_gpu_begin_copy(struct mb_gpu *gpu, void *to, const void *from, size_t len);

/* The same from a cursor to packed memory, or back. The cursor moves on. */
mb_status mb_gpu_begin_pack(struct mb_gpu *gpu, struct mb_cursor *cursor, void *packed, size_t len,
                            bool pack);

/* Wait for every copy that has begun. */
mb_status mb_gpu_finish(struct mb_gpu *gpu);

/* Begin and finish. */
mb_status mb_gpu_copy(struct mb_gpu *gpu, void *to, const void *from, size_t len);

/* Lets another process of the host map an allocation, which must outlive that mapping. */
struct mb_gpu_handle {
    char bytes[64];
};
mb_status mb_gpu_export(struct mb_gpu *gpu, void *allocation, struct mb_gpu_handle *handle);
mb_status mb_gpu_import(struct mb_gpu *gpu, const struct mb_gpu_handle *handle, void **mapping);
mb_status mb_gpu_unmap(struct mb_gpu *gpu, void *mapping);

#endif
