#include "harness/rank/gpu.h"
#include "harness/host/system.h"
#include "impl/util/compiler.h"
#include "support/buffers.h"
#include <matchbench/transport.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_GPUS 64

static struct mb_gpu *gpu;
static struct mb_rank_gpu info;
static enum mb_memory_kind own_kind;
static int own_ordinal;
static _Atomic uint64_t buffers;

struct mb_gpu *mb_rank_gpu(void)
{
    return gpu;
}

const struct mb_rank_gpu *mb_rank_gpu_info(void)
{
    return &info;
}

enum mb_memory_kind mb_rank_memory(void)
{
    return own_kind;
}

uint64_t mb_rank_gpu_buffers(void)
{
    return buffers;
}

enum mb_gpu_place mb_gpu_place_of(enum mb_memory_kind kind)
{
    return kind == MB_MEMORY_CUDA_MANAGED  ? MB_GPU_MANAGED
           : kind == MB_MEMORY_CUDA_PINNED ? MB_GPU_PINNED
                                           : MB_GPU_ON_DEVICE;
}

/* A GPU keeps the error of any faulty work in the process, and the target's is the only suspect. */
static void must(mb_status status)
{
    if (status == MB_OK)
        return;
    fprintf(stderr, "%s\n", mb_last_error());
    abort();
}

/* Each of a program's threads selects its GPU before it passes that GPU's memory to a library. */
static void *allocate(size_t len)
{
    void *start = NULL;
    buffers++;
    must(mb_gpu_select(gpu, own_ordinal));
    return mb_gpu_alloc(gpu, mb_gpu_place_of(own_kind), len, &start) == MB_OK ? start : NULL;
}

static void release(void *start)
{
    must(mb_gpu_free(gpu, mb_gpu_place_of(own_kind), start));
}

static bool holds(const void *buf)
{
    return mb_gpu_holds(gpu, buf);
}

static void copy(void *to, const void *from, size_t len)
{
    must(mb_gpu_select(gpu, own_ordinal));
    must(mb_gpu_copy(gpu, to, from, len));
}

/* Whether the rank may run on a processor that is local to a PCI device. */
static bool is_near(const char *bus, const cpu_set_t *allowed)
{
    struct mb_line list = mb_read_line("/sys/bus/pci/devices/%s/local_cpulist", bus);
    for (char *at = list.text; *at >= '0' && *at <= '9'; at += *at == ',') {
        unsigned long first = strtoul(at, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, allowed))
                return true;
    }
    return false;
}

static int nearest(unsigned place)
{
    int near[MOST_GPUS];
    unsigned count = 0;
    cpu_set_t allowed;
    struct mb_gpu_device_info device;
    bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    for (int i = 0; is_known && i < info.driver.devices && count < MOST_GPUS; i++)
        if (mb_gpu_describe(gpu, i, &device) == MB_OK && is_near(device.bus, &allowed))
            near[count++] = i;
    return count > 0 ? near[place % count] : (int)(place % (unsigned)info.driver.devices);
}

mb_status mb_rank_gpu_take(unsigned kinds, enum mb_memory_kind own, unsigned place)
{
    static const struct mb_buffer_memory memory = {allocate, release, holds, copy};
    mb_status status = mb_gpu_open(kinds, &gpu);
    if (status == MB_OK)
        status = mb_gpu_start(gpu, &info.driver);
    if (status != MB_OK)
        return status;
    own_kind = own;
    own_ordinal = nearest(place);
    if (own != MB_MEMORY_HOST)
        mb_buffer_use(&memory);
    status = mb_gpu_describe(gpu, own_ordinal, &info.device);
    return status == MB_OK ? mb_gpu_select(gpu, own_ordinal) : status;
}
