/* Reading sysfs for RDMA ports and for the place of a device. */
#include "impl/transport/rdma_common/device.h"
#include <glob.h>
#include <hwloc.h>
#include <hwloc/linux.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#define RDMA_DEVICES "/sys/class/infiniband/"

bool mb_device_any_rdma(void)
{
    glob_t found = {0};
    bool any = glob(RDMA_DEVICES "*", 0, NULL, &found) == 0;
    globfree(&found);
    return any;
}

static bool is_active(const char *port_folder)
{
    char path[PATH_MAX];
    char state[32] = "";
    snprintf(path, sizeof path, "%s/state", port_folder);
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return false;
    bool active = fgets(state, sizeof state, file) != NULL && strstr(state, "ACTIVE") != NULL;
    fclose(file);
    return active;
}

int mb_device_active_ports(const char *name, char *ports, size_t size)
{
    glob_t found = {0};
    size_t length = strlen(name);
    int count = -1;
    *ports = '\0';
    glob(RDMA_DEVICES "*/ports/*", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *device = found.gl_pathv[i] + strlen(RDMA_DEVICES);
        if (strcspn(device, "/") != length || strncmp(device, name, length) != 0)
            continue;
        count = count < 0 ? 0 : count;
        size_t used = strlen(ports);
        if (is_active(found.gl_pathv[i]))
            snprintf(ports + used, size - used, "%s%s:%s", count++ > 0 ? "," : "", name,
                     strrchr(device, '/') + 1);
    }
    globfree(&found);
    return count;
}

bool mb_device_is_near(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/local_cpus", folder);
    cpu_set_t mine;
    hwloc_bitmap_t its = hwloc_bitmap_alloc();
    bool known = its != NULL && hwloc_linux_read_path_as_cpumask(path, its) == 0 &&
                 sched_getaffinity(0, sizeof mine, &mine) == 0;
    bool near = false;
    for (unsigned cpu = 0; known && !near && cpu < CPU_SETSIZE; cpu++)
        near = CPU_ISSET(cpu, &mine) && hwloc_bitmap_isset(its, cpu);
    hwloc_bitmap_free(its);
    return near;
}

unsigned mb_device_turn(const struct mb_setup *setup)
{
    unsigned turn = 0;
    for (int rank = 0; rank < setup->rank; rank++)
        turn += setup->host[rank] == setup->host[setup->rank];
    return turn;
}
