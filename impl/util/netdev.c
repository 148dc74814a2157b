#include "impl/util/netdev.h"
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RDMA_DEVICES "/sys/class/infiniband"
#define LINE_BYTES 64

static bool read_line(const char *path, char line[LINE_BYTES])
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return false;
    bool has_line = fgets(line, LINE_BYTES, file) != NULL;
    fclose(file);
    if (has_line)
        line[strcspn(line, "\n")] = '\0';
    return has_line;
}

/* A RoCE port names its interface, which may be a bond, in its table of addresses. */
static bool is_in_gid_table(const char *interface, const char *device, int len, const char *port)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, RDMA_DEVICES "/%.*s/ports/%s/gid_attrs/ndevs/0", len, device,
             *port != '\0' ? port : "*");
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return false;
    bool is_there = false;
    char line[LINE_BYTES];
    for (size_t i = 0; i < found.gl_pathc && !is_there; i++)
        is_there = read_line(found.gl_pathv[i], line) && strcmp(line, interface) == 0;
    globfree(&found);
    return is_there;
}

bool mb_netdev_belongs_to(const char *interface, const char *device)
{
    if (strcmp(interface, device) == 0)
        return true;
    int len = (int)strcspn(device, ":");
    const char *port = device + len + (device[len] != '\0');
    char path[PATH_MAX];
    char index[LINE_BYTES];
    snprintf(path, sizeof path, RDMA_DEVICES "/%.*s/device/net/%s/dev_port", len, device,
             interface);
    if (read_line(path, index))
        return *port == '\0' || strtol(index, NULL, 10) + 1 == strtol(port, NULL, 10);
    return is_in_gid_table(interface, device, len, port);
}
