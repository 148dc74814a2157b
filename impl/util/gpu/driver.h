/* What gpu.c needs of a vendor. */
#ifndef MB_UTIL_GPU_DRIVER_H
#define MB_UTIL_GPU_DRIVER_H

#include "impl/util/gpu/gpu.h"

/* A thread's current device: a context or an ordinal. */
union mb_gpu_current {
    void *context;
    int ordinal;
};

/* height rows of width bytes, which start a pitch apart. */
struct mb_gpu_rows {
    void *to;
    size_t to_pitch;
    const void *from;
    size_t from_pitch;
    size_t width;
    size_t height;
};

struct mb_gpu_symbol {
    const char *name;
    size_t offset; /* of its pointer in the state */
};

/* self is state_size bytes, which are zero but for the symbols. An int is the vendor's error code,
 * or 0. From open_stream on, the device is current. */
struct mb_gpu_driver {
    const char *vendor;
    unsigned kinds;
    const char *const *libraries;        /* to try in turn, and then NULL */
    const char *runtime_symbol;          /* that a program has if it will load one later */
    const struct mb_gpu_symbol *symbols; /* the last has no name */
    size_t state_size;
    int no_memory;
    const char *(*explain)(void *self, int error);
    int (*start)(void *self, struct mb_gpu_driver_info *info);
    int (*describe)(void *self, int ordinal, struct mb_gpu_device_info *info);
    int (*owner)(void *self, const void *address); /* as mb_gpu_owner() */
    int (*retain)(void *self, int ordinal, union mb_gpu_current *device);
    int (*release)(void *self);
    int (*get_current)(void *self, union mb_gpu_current *device);
    int (*set_current)(void *self, union mb_gpu_current device);
    int (*current_ordinal)(void *self, int *ordinal);
    int (*open_stream)(void *self);
    int (*close_stream)(void *self);
    int (*alloc)(void *self, enum mb_gpu_place place, size_t len, void **address);
    int (*free)(void *self, enum mb_gpu_place place, void *address);
    int (*unused)(void *self, size_t *bytes);
    int (*copy)(void *self, void *to, const void *from, size_t len);
    int (*copy_rows)(void *self, const struct mb_gpu_rows *rows);
    int (*finish)(void *self);
    int (*export)(void *self, void *allocation, struct mb_gpu_handle *handle);
    int (*import)(void *self, const struct mb_gpu_handle *handle, void **mapping);
    int (*unmap)(void *self, void *mapping);
};

extern const struct mb_gpu_driver mb_cuda_driver;
extern const struct mb_gpu_driver mb_hip_driver;

#endif
