/* The strict provider's registrations: local ones are needed, and each must be bound to the
 * endpoint and enabled before it has a key or a descriptor that works. */
#include "impl/util/compiler.h"
#include "impl/util/gpu/cuda_api.h"
#include "impl/util/list.h"
#include "tests/strict-provider/strict.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

struct region {
    struct fid_mr mr;
    struct mb_list link;
    struct fid_mr *inner;
    const struct fid *bound_to;
    bool enabled;
    uintptr_t start;
    uintptr_t end;
    uint64_t access;
    uint64_t serial; /* also its descriptor, so that a stale one is never taken for a new one */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct mb_list regions = {&regions, &regions};
static uint64_t last_serial;
static struct fi_ops_mr inner_ops;

static int close_region(struct fid *fid)
{
    struct region *region = MB_CONTAINER(fid, struct region, mr.fid);
    pthread_mutex_lock(&lock);
    mb_list_remove(&region->link);
    pthread_mutex_unlock(&lock);
    int error = fi_close(&region->inner->fid);
    free(region);
    return error;
}

static int bind_region(struct fid *fid, struct fid *to, uint64_t flags)
{
    strict_demand(to->fclass == FI_CLASS_EP && flags == 0, "a registration binds to an endpoint");
    MB_CONTAINER(fid, struct region, mr.fid)->bound_to = to;
    return 0;
}

static int control_region(struct fid *fid, int command, void *argument)
{
    struct region *region = MB_CONTAINER(fid, struct region, mr.fid);
    (void)argument;
    if (command != FI_ENABLE)
        return -FI_ENOSYS;
    strict_demand(region->bound_to != NULL, "a registration is bound before it is enabled");
    region->enabled = true;
    region->mr.key = fi_mr_key(region->inner);
    return 0;
}

static int register_region(struct fid *domain, const void *buf, size_t len, uint64_t access,
                           uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **mr,
                           void *context)
{
    static struct fi_ops ops = {
        .size = sizeof ops, .close = close_region, .bind = bind_region, .control = control_region};
    strict_demand(buf != NULL && len > 0, "a registration is of allocated memory");
    struct region *region = calloc(1, sizeof *region);
    if (region == NULL)
        return -FI_ENOMEM;
    int error =
        inner_ops.reg(domain, buf, len, access, offset, key, flags, &region->inner, context);
    if (error != 0) {
        free(region);
        return error;
    }
    region->mr.fid = (struct fid){.fclass = FI_CLASS_MR, .context = context, .ops = &ops};
    region->mr.key = FI_KEY_NOTAVAIL;
    region->start = (uintptr_t)buf;
    region->end = region->start + len;
    region->access = access;
    pthread_mutex_lock(&lock);
    region->serial = ++last_serial;
    mb_list_append(&regions, &region->link);
    pthread_mutex_unlock(&lock);
    region->mr.mem_desc = (void *)(uintptr_t)region->serial;
    *mr = &region->mr;
    return 0;
}

bool strict_is_on_device(const void *buf)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    __typeof__(cuPointerGetAttributes) *ask =
        driver ? dlsym(driver, "cuPointerGetAttributes") : NULL;
    unsigned type = 0;
    if (ask != NULL)
        ask(1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE}, &(void *){&type},
            (uintptr_t)buf);
    return type == CU_MEMORYTYPE_DEVICE;
}

static int register_host(struct fid *domain, const void *buf, size_t len, uint64_t access,
                         uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **mr,
                         void *context)
{
    strict_demand(!strict_is_on_device(buf), "device memory is registered with its interface");
    return register_region(domain, buf, len, access, offset, key, flags, mr, context);
}

/* The inner provider knows no GPU, so it can move only managed memory. */
static int register_device(struct fid *domain, const struct fi_mr_attr *attr, uint64_t flags,
                           struct fid_mr **mr)
{
    if (attr->iface != FI_HMEM_CUDA)
        return -FI_ENOSYS;
    strict_demand(strict_is_on_device(attr->mr_iov->iov_base), "only device memory is called so");
    return register_region(domain, attr->mr_iov->iov_base, attr->mr_iov->iov_len, attr->access,
                           attr->offset, attr->requested_key, flags, mr, attr->context);
}

void strict_guard_memory(struct fid_domain *domain)
{
    static struct fi_ops_mr guarded;
    guarded = inner_ops = *domain->mr;
    guarded.reg = register_host;
    guarded.regattr = register_device;
    domain->mr = &guarded;
}

/* A copy of the live region with this serial number, or all zeros. */
static struct region find(uint64_t serial)
{
    struct region found = {0};
    pthread_mutex_lock(&lock);
    MB_LIST_EACH (link, &regions)
        if (MB_CONTAINER(link, struct region, link)->serial == serial)
            found = *MB_CONTAINER(link, struct region, link);
    pthread_mutex_unlock(&lock);
    return found;
}

uint64_t strict_check_buffer(const struct iovec *buffer, void *descriptor, uint64_t access)
{
    struct region region = find((uintptr_t)descriptor);
    uintptr_t start = (uintptr_t)buffer->iov_base;
    strict_demand(region.serial != 0, "a buffer has the descriptor of a live registration");
    strict_demand(region.enabled, "a registration is enabled before it is used");
    strict_demand(buffer->iov_len == 0 ||
                      (start >= region.start && start + buffer->iov_len <= region.end),
                  "a buffer lies inside its registration");
    strict_demand((region.access & access) == access, "a registration allows the access");
    return region.serial;
}

bool strict_still_registered(uint64_t serial)
{
    return find(serial).serial != 0;
}

bool strict_any_bound(const struct fid_ep *ep)
{
    bool any = false;
    pthread_mutex_lock(&lock);
    MB_LIST_EACH (link, &regions)
        any |= MB_CONTAINER(link, struct region, link)->bound_to == &ep->fid;
    pthread_mutex_unlock(&lock);
    return any;
}
