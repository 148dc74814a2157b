/* Placing ranks on cores, within the processors that this process is allowed. */
#include "harness/host/binding.h"
#include "harness/host/system.h"
#include "support/memory.h"
#include <errno.h>
#include <matchbench/transport.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <hwloc/glibc-sched.h>

/* HWLOC_XMLFILE and its kin make hwloc describe another machine, and turn binding into a call that
 * does nothing. Its plug-ins only find devices, and loading them takes longer than all the rest. */
static char **environment_for_hwloc(void)
{
    static char no_plugins[] = "HWLOC_PLUGINS_PATH=/dev/null";
    size_t count = 0;
    while (environ[count] != NULL)
        count++;
    char **kept = mb_memory_or_exit(calloc(count + 2, sizeof *kept));
    char **next = kept;
    *next++ = no_plugins;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], "HWLOC_", strlen("HWLOC_")) != 0)
            *next++ = environ[i];
    return kept;
}

mb_status mb_binding_load(hwloc_topology_t *topology)
{
    char **users = environ;
    char **ours = environment_for_hwloc();
    environ = ours;
    bool made = hwloc_topology_init(topology) == 0;
    bool loaded = made && hwloc_topology_load(*topology) == 0;
    int error = errno;
    environ = users;
    free(ours);
    if (loaded)
        return MB_OK;
    if (made)
        hwloc_topology_destroy(*topology);
    return mb_fail(MB_ERR_SYSTEM, "hwloc cannot read the topology: %s", strerror(error));
}

/* A new set. */
static hwloc_cpuset_t allowed_processors(void)
{
    cpu_set_t affinity[MB_MAX_PROCESSORS / CPU_SETSIZE];
    hwloc_cpuset_t set = mb_memory_or_exit(hwloc_bitmap_alloc());
    if (sched_getaffinity(0, sizeof affinity, affinity) == 0)
        hwloc_cpuset_from_glibc_sched_affinity(NULL, set, affinity, sizeof affinity);
    return set;
}

static hwloc_obj_t next_core(hwloc_topology_t topology, hwloc_const_cpuset_t allowed,
                             hwloc_obj_t core)
{
    int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    return hwloc_get_next_obj_covering_cpuset_by_depth(topology, allowed, depth, core);
}

void mb_binding_choose(hwloc_topology_t topology, hwloc_const_cpuset_t allowed,
                       hwloc_const_cpuset_t near, struct mb_placing rank, hwloc_cpuset_t chosen)
{
    int cores = 0;
    int nearest = -1;
    for (hwloc_obj_t core = NULL; (core = next_core(topology, allowed, core)) != NULL; cores++)
        if (nearest < 0 && hwloc_bitmap_intersects(core->cpuset, near))
            nearest = cores;
    int share = rank.threads ? cores / rank.count : 1;
    hwloc_bitmap_copy(chosen, allowed);
    if (cores == 0 || (rank.threads && share <= 1))
        return;
    int first = ((nearest < 0 ? 0 : nearest) + rank.index * share) % cores;
    int number = 0;
    for (hwloc_obj_t core = NULL; (core = next_core(topology, allowed, core)) != NULL; number++)
        if ((number + cores - first) % cores >= share)
            hwloc_bitmap_andnot(chosen, chosen, core->cpuset);
}

/* A new set, which is empty if the kernel does not say. */
static hwloc_cpuset_t processors_near(const char *device)
{
    static const char *const classes[] = {"infiniband", "net"};
    hwloc_cpuset_t set = mb_memory_or_exit(hwloc_bitmap_alloc());
    for (size_t i = 0; device != NULL && hwloc_bitmap_iszero(set) && i < MB_COUNT(classes); i++) {
        struct mb_line list = mb_read_line("/sys/class/%s/%.*s/device/local_cpulist", classes[i],
                                           (int)strcspn(device, ":,"), device);
        hwloc_bitmap_list_sscanf(set, list.text);
    }
    return set;
}

static mb_status bind_to(hwloc_topology_t topology, hwloc_const_cpuset_t set)
{
    if (hwloc_set_cpubind(topology, set, HWLOC_CPUBIND_THREAD) == 0)
        return MB_OK;
    return mb_fail(MB_ERR_SYSTEM, "cannot bind to a core: %s; MB_BIND=none runs without binding",
                   strerror(errno));
}

mb_status mb_binding_bind(hwloc_topology_t topology, struct mb_placing rank, const char *device)
{
    hwloc_cpuset_t allowed = allowed_processors();
    hwloc_cpuset_t near = processors_near(device);
    hwloc_cpuset_t chosen = mb_memory_or_exit(hwloc_bitmap_alloc());
    mb_binding_choose(topology, allowed, near, rank, chosen);
    mb_status status = bind_to(topology, chosen);
    hwloc_bitmap_free(allowed);
    hwloc_bitmap_free(near);
    hwloc_bitmap_free(chosen);
    return status;
}

/* A socket with the core's name, or -1 if another job has it. Such a name needs no file, and goes
 * with its last holder. Nothing listens on it. */
static int claim_core(hwloc_obj_t core)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int len = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "matchbench-core-%d",
                       hwloc_bitmap_first(core->cpuset));
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)len);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) == 0)
        return fd;
    close(fd);
    return -1;
}

void mb_binding_claim(hwloc_topology_t topology, int ranks, struct mb_core_claim *claim)
{
    *claim = (struct mb_core_claim){
        .cores = mb_memory_or_exit(calloc((size_t)ranks, sizeof(hwloc_obj_t))),
        .sockets = mb_memory_or_exit(calloc((size_t)ranks, sizeof(int))),
    };
    hwloc_cpuset_t allowed = allowed_processors();
    bool has_rival = false;
    for (hwloc_obj_t core = NULL;
         claim->count < ranks && (core = next_core(topology, allowed, core)) != NULL;) {
        int fd = claim_core(core);
        has_rival |= fd < 0;
        if (fd >= 0) {
            claim->cores[claim->count] = core;
            claim->sockets[claim->count++] = fd;
        }
    }
    hwloc_bitmap_free(allowed);
    if (has_rival && claim->count < ranks)
        mb_binding_release(claim);
}

void mb_binding_release(struct mb_core_claim *claim)
{
    for (int i = 0; i < claim->count; i++)
        close(claim->sockets[i]);
    free(claim->cores);
    free(claim->sockets);
    *claim = (struct mb_core_claim){.count = 0};
}

mb_status mb_binding_bind_claimed(hwloc_topology_t topology, const struct mb_core_claim *claim,
                                  int rank)
{
    if (claim->count == 0)
        return MB_OK;
    hwloc_cpuset_t set = allowed_processors();
    hwloc_bitmap_and(set, set, claim->cores[rank % claim->count]->cpuset);
    mb_status status = bind_to(topology, set);
    hwloc_bitmap_free(set);
    return status;
}
