/* The devices that UCP may use, and those that it chose. */
#include "impl/transport/rdma_common/device.h"
#include "impl/transport/ucx/ucx.h"
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void append(char *list, size_t size, const char *item)
{
    size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used > 0 ? "," : "", item);
}

static bool lists(const char *list, const char *item)
{
    size_t length = strlen(item);
    for (const char *at = list; (at = strstr(at, item)) != NULL; at++)
        if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0'))
            return true;
    return false;
}

/* UCP's TCP transport listens on every interface that it may use, which one host has no need of.
 * But an RDMA device serves within a host too, and a site's jobs would use it. */
static bool keeps_to_loopback(const struct mb_setup *setup)
{
    const char *list = setup->argument[0] != '\0' ? setup->argument : getenv("UCX_TLS");
    bool may_use_tcp = list == NULL || list[0] == '^' || strstr(list, "tcp") != NULL ||
                       strstr(list, "all") != NULL;
    return setup->hosts == 1 && may_use_tcp && getenv("UCX_NET_DEVICES") == NULL &&
           !mb_device_any_rdma();
}

/* Before 1.21, UCX knows an RDMA device only by the names of its ports. */
mb_status mb_ucx_allowed_devices(const struct mb_setup *setup, char *devices, size_t size)
{
    snprintf(devices, size, "%s", *setup->device == '\0' && keeps_to_loopback(setup) ? "lo" : "");
    for (const char *at = setup->device; *at != '\0'; at += *at == ',') {
        char name[128];
        char ports[256];
        size_t length = strcspn(at, ",");
        snprintf(name, sizeof name, "%.*s", (int)length, at);
        at += length;
        int active = mb_device_active_ports(name, ports, sizeof ports);
        if (active == 0)
            return mb_fail(MB_ERR_UNAVAILABLE, "ucx: %s has no active port", name);
        append(devices, size, active > 0 ? ports : name);
    }
    return MB_OK;
}

/* Older releases tell an endpoint's transports only in print, as "lane[0]:  2:tcp/lo.0 md[1]". */
void mb_ucx_describe_lanes(ucp_ep_h peer, struct mb_attr *attr)
{
    char *text = NULL;
    size_t size = 0;
    bool shares_memory = false;
    attr->device[0] = attr->notes[0] = '\0';
    FILE *stream = open_memstream(&text, &size);
    if (stream == NULL)
        return;
    ucp_ep_print_info(peer, stream);
    fclose(stream);
    for (const char *at = text; at != NULL && (at = strstr(at, "lane[")) != NULL; at++) {
        char transport[32];
        char device[64];
        if (sscanf(at, "lane[%*[0-9]]: %*[0-9]:%31[^/ ]/%63s", transport, device) != 2)
            continue;
        char *path_index = strrchr(device, '.');
        if (path_index != NULL)
            *path_index = '\0';
        shares_memory |= strncmp(device, "memory", 6) == 0;
        bool is_network = strchr(device, ':') != NULL || if_nametoindex(device) != 0;
        if (is_network && !lists(attr->device, device))
            append(attr->device, sizeof attr->device, device);
        size_t used = strlen(attr->notes);
        snprintf(attr->notes + used, sizeof attr->notes - used, "%s%s/%s",
                 used == 0 ? "lanes=" : ",", transport, device);
    }
    if (shares_memory)
        attr->device[0] = '\0';
    free(text);
}
