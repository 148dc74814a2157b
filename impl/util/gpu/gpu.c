/* Loading a vendor's driver, and calling it with the right device current. */
#include "impl/util/gpu/gpu.h"
#include "impl/util/compiler.h"
#include "impl/util/gpu/driver.h"
#include <ctype.h>
#include <dlfcn.h>
#include <matchbench/transport.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_PITCH ((size_t)INT32_MAX)

struct mb_gpu {
    const struct mb_gpu_driver *driver;
    void *library; /* never closed: a driver's threads outlive its users */
    atomic_int ordinal;
    atomic_bool attached; /* to that device, with a stream */
    pthread_mutex_t attaching;
    union mb_gpu_current device;
    max_align_t self[];
};

const char *const mb_memory_kind_words[] = {
    [MB_MEMORY_HOST] = "host",
    [MB_MEMORY_CUDA] = "cuda",
    [MB_MEMORY_CUDA_MANAGED] = "cuda-managed",
    [MB_MEMORY_CUDA_PINNED] = "cuda-pinned",
    [MB_MEMORY_ROCM] = "rocm",
    NULL,
};

static void *load(const struct mb_gpu_driver *driver, int flags)
{
    void *library = NULL;
    for (const char *const *name = driver->libraries; library == NULL && *name != NULL; name++)
        library = dlopen(*name, RTLD_NOW | RTLD_LOCAL | flags);
    return library;
}

unsigned mb_gpu_kinds_in_use(void)
{
    const struct mb_gpu_driver *const drivers[] = {&mb_cuda_driver, &mb_hip_driver};
    for (size_t i = 0; i < MB_COUNT(drivers); i++)
        if (load(drivers[i], RTLD_NOLOAD) != NULL ||
            (dlsym(RTLD_DEFAULT, drivers[i]->runtime_symbol) != NULL && load(drivers[i], 0)))
            return drivers[i]->kinds;
    return 0;
}

mb_status mb_gpu_open(unsigned kinds, struct mb_gpu **out)
{
    const struct mb_gpu_driver *driver = kinds & MB_ROCM_KINDS ? &mb_hip_driver : &mb_cuda_driver;
    /* The release that the program has loaded comes before any newer one. */
    void *library = load(driver, RTLD_NOLOAD) ?: load(driver, 0);
    if (library == NULL)
        return mb_fail(MB_ERR_UNAVAILABLE, "there is no %s driver: %s", driver->vendor, dlerror());
    struct mb_gpu *gpu = calloc(1, sizeof *gpu + driver->state_size);
    if (gpu == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for a GPU's state");
    for (const struct mb_gpu_symbol *symbol = driver->symbols; symbol->name != NULL; symbol++) {
        void *address = dlsym(library, symbol->name);
        if (address == NULL) {
            free(gpu);
            return mb_fail(MB_ERR_UNAVAILABLE, "the %s driver is too old: it lacks %s",
                           driver->vendor, symbol->name);
        }
        memcpy((char *)gpu->self + symbol->offset, &address, sizeof address);
    }
    gpu->driver = driver;
    gpu->library = library;
    gpu->ordinal = -1;
    pthread_mutex_init(&gpu->attaching, NULL);
    *out = gpu;
    return MB_OK;
}

unsigned mb_gpu_kinds(const struct mb_gpu *gpu)
{
    return gpu->driver->kinds;
}

static mb_status check(struct mb_gpu *gpu, const char *what, int error)
{
    if (error == 0)
        return MB_OK;
    return mb_fail(error == gpu->driver->no_memory ? MB_ERR_NOMEM : MB_ERR_SYSTEM,
                   "%s could not %s: %s", gpu->driver->vendor, what,
                   gpu->driver->explain(gpu->self, error));
}

mb_status mb_gpu_start(struct mb_gpu *gpu, struct mb_gpu_driver_info *info)
{
    *info = (struct mb_gpu_driver_info){.is_stand_in = dlsym(gpu->library, "mb_stand_in") != NULL};
    if (check(gpu, "start", gpu->driver->start(gpu->self, info)) != MB_OK)
        return mb_fail(MB_ERR_UNAVAILABLE, "%s", mb_last_error());
    return info->devices > 0 ? MB_OK
                             : mb_fail(MB_ERR_UNAVAILABLE, "%s finds no GPU", gpu->driver->vendor);
}

mb_status mb_gpu_describe(struct mb_gpu *gpu, int ordinal, struct mb_gpu_device_info *info)
{
    *info = (struct mb_gpu_device_info){.bytes = 0};
    mb_status status =
        check(gpu, "describe a GPU", gpu->driver->describe(gpu->self, ordinal, info));
    for (char *at = info->bus; *at != '\0'; at++)
        *at = (char)tolower((unsigned char)*at);
    return status;
}

static int attach(struct mb_gpu *gpu)
{
    const struct mb_gpu_driver *driver = gpu->driver;
    int error = 0;
    pthread_mutex_lock(&gpu->attaching);
    if (!gpu->attached && (error = driver->retain(gpu->self, gpu->ordinal, &gpu->device)) == 0) {
        error = driver->set_current(gpu->self, gpu->device) ?: driver->open_stream(gpu->self);
        gpu->attached = error == 0;
        if (error != 0)
            driver->release(gpu->self);
    }
    pthread_mutex_unlock(&gpu->attaching);
    return error;
}

static int enter(struct mb_gpu *gpu)
{
    return (gpu->attached ? 0 : attach(gpu)) ?: gpu->driver->set_current(gpu->self, gpu->device);
}

/* Return the result of a call on the object's device, and leave the thread's own as it was. */
#define ON_DEVICE(what, call, ...)                                                                 \
    union mb_gpu_current before;                                                                   \
    int error = gpu->driver->get_current(gpu->self, &before);                                      \
    if (error == 0) {                                                                              \
        error = enter(gpu) ?: gpu->driver->call(__VA_ARGS__);                                      \
        gpu->driver->set_current(gpu->self, before);                                               \
    }                                                                                              \
    return check(gpu, what, error)

static void adopt(struct mb_gpu *gpu, int ordinal)
{
    if (gpu->ordinal < 0)
        atomic_compare_exchange_strong(&gpu->ordinal, &(int){-1}, ordinal);
}

mb_status mb_gpu_select(struct mb_gpu *gpu, int ordinal)
{
    adopt(gpu, ordinal);
    return check(gpu, "open a GPU", enter(gpu));
}

mb_status mb_gpu_select_current(struct mb_gpu *gpu)
{
    int ordinal = 0;
    int error = gpu->driver->current_ordinal(gpu->self, &ordinal);
    if (error == 0)
        adopt(gpu, ordinal);
    return check(gpu, "tell the thread's GPU", error);
}

static mb_status close_stream(struct mb_gpu *gpu)
{
    ON_DEVICE("close a stream", close_stream, gpu->self);
}

void mb_gpu_close(struct mb_gpu *gpu)
{
    if (gpu == NULL)
        return;
    if (gpu->attached) {
        close_stream(gpu);
        gpu->driver->release(gpu->self);
    }
    pthread_mutex_destroy(&gpu->attaching);
    free(gpu);
}

int mb_gpu_owner(struct mb_gpu *gpu, const void *address)
{
    int ordinal = address != NULL ? gpu->driver->owner(gpu->self, address) : -1;
    if (ordinal >= 0)
        adopt(gpu, ordinal);
    return ordinal;
}

bool mb_gpu_holds_any(struct mb_gpu *gpu, const struct mb_cursor *cursor)
{
    bool holds = cursor->run > 0 && mb_gpu_holds(gpu, cursor->at);
    for (size_t i = 0; !holds && cursor->vector == NULL && i < cursor->rest_count; i++)
        holds = cursor->rest[i].iov_len > 0 && mb_gpu_holds(gpu, cursor->rest[i].iov_base);
    return holds;
}

mb_status mb_gpu_alloc(struct mb_gpu *gpu, enum mb_gpu_place place, size_t len, void **address)
{
    ON_DEVICE("allocate memory", alloc, gpu->self, place, mb_max(len, 1), address);
}

mb_status mb_gpu_free(struct mb_gpu *gpu, enum mb_gpu_place place, void *address)
{
    ON_DEVICE("free memory", free, gpu->self, place, address);
}

mb_status mb_gpu_unused(struct mb_gpu *gpu, size_t *bytes)
{
    ON_DEVICE("count free memory", unused, gpu->self, bytes);
}

mb_status mb_gpu_begin_copy(struct mb_gpu *gpu, void *to, const void *from, size_t len)
{
    if (len == 0)
        return MB_OK;
    ON_DEVICE("copy", copy, gpu->self, to, from, len);
}

static mb_status begin_rows(struct mb_gpu *gpu, const struct mb_gpu_rows *rows)
{
    ON_DEVICE("copy rows", copy_rows, gpu->self, rows);
}

/* How many whole blocks of a vector one call can copy. CUDA promises that only with the host. */
static size_t rows_at(struct mb_gpu *gpu, const struct mb_cursor *cursor, const void *packed,
                      size_t len)
{
    const struct mb_vector *vector = cursor->vector;
    if (vector == NULL || cursor->run != vector->block || (size_t)vector->stride < vector->block ||
        (size_t)vector->stride > LONGEST_PITCH || mb_gpu_holds(gpu, packed))
        return 0;
    return mb_min(len / vector->block, cursor->rest_count + 1);
}

mb_status mb_gpu_begin_pack(struct mb_gpu *gpu, struct mb_cursor *cursor, void *packed, size_t len,
                            bool pack)
{
    mb_status status = MB_OK;
    for (char *at = packed, *end = at + len; status == MB_OK && at < end && cursor->run > 0;) {
        size_t width = mb_min(cursor->run, (size_t)(end - at));
        size_t height = mb_max(rows_at(gpu, cursor, at, (size_t)(end - at)), 1);
        size_t pitch = height > 1 ? (size_t)cursor->vector->stride : width;
        struct mb_gpu_rows rows =
            pack ? (struct mb_gpu_rows){at, width, cursor->at, pitch, width, height}
                 : (struct mb_gpu_rows){cursor->at, pitch, at, width, width, height};
        status =
            height > 1 ? begin_rows(gpu, &rows) : mb_gpu_begin_copy(gpu, rows.to, rows.from, width);
        mb_cursor_skip(cursor, width * height);
        at += width * height;
    }
    return status;
}

mb_status mb_gpu_finish(struct mb_gpu *gpu)
{
    if (!gpu->attached)
        return MB_OK;
    ON_DEVICE("finish a copy", finish, gpu->self);
}

mb_status mb_gpu_copy(struct mb_gpu *gpu, void *to, const void *from, size_t len)
{
    mb_status status = mb_gpu_begin_copy(gpu, to, from, len);
    return status == MB_OK ? mb_gpu_finish(gpu) : status;
}

mb_status mb_gpu_export(struct mb_gpu *gpu, void *allocation, struct mb_gpu_handle *handle)
{
    ON_DEVICE("export memory", export, gpu->self, allocation, handle);
}

mb_status mb_gpu_import(struct mb_gpu *gpu, const struct mb_gpu_handle *handle, void **mapping)
{
    ON_DEVICE("map another process's memory", import, gpu->self, handle, mapping);
}

mb_status mb_gpu_unmap(struct mb_gpu *gpu, void *mapping)
{
    ON_DEVICE("unmap memory", unmap, gpu->self, mapping);
}
