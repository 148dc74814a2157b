/* Reading sysfs for RDMA ports and for the place of a device. */
#include "impl/transport/rdma_common/device.h"
#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RDMA_DEVICES "/sys/class/infiniband/"
#define MOST_PROCESSORS 16384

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
    char list[4096] = ""; /* as "0-3,8" */
    snprintf(path, sizeof path, "%s/local_cpulist", folder);
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return false;
    cpu_set_t mine[MOST_PROCESSORS / CPU_SETSIZE];
    bool known =
        fgets(list, sizeof list, file) != NULL && sched_getaffinity(0, sizeof mine, mine) == 0;
    fclose(file);
    for (char *at = list; known && isdigit((unsigned char)*at); at += *at == ',') {
        unsigned long cpu = strtoul(at, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : cpu;
        for (; cpu <= last && cpu < MOST_PROCESSORS; cpu++)
            if (CPU_ISSET_S(cpu, sizeof mine, mine))
                return true;
    }
    return false;
}

unsigned mb_device_turn(const struct mb_setup *setup)
{
    unsigned turn = 0;
    for (int rank = 0; rank < setup->rank; rank++)
        turn += setup->host[rank] == setup->host[setup->rank];
    return turn;
}
