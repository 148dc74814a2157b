/* Choosing a libfabric provider and one of its devices. */
#include "impl/transport/ofi/device.h"
#include "impl/transport/ofi/port.h"
#include "impl/transport/rdma_common/device.h"
#include "impl/util/text.h"
#include <arpa/inet.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The newest interface that both the headers and the loaded library know. */
static uint32_t api_version(void)
{
    uint32_t built = FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION);
    return fi_version() < built ? fi_version() : built;
}

/* Returns libfabric's error. *list is NULL if nothing meets the hints. */
static int query(const struct fi_info *hints, struct fi_info **list)
{
    int error = fi_getinfo(api_version(), NULL, NULL, 0, hints, list);
    if (error != 0)
        *list = NULL;
    return error;
}

struct fi_info *mb_ofi_hints(uint64_t caps)
{
    struct fi_info *hints = fi_allocinfo();
    if (hints == NULL)
        return NULL;
    hints->caps = caps;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = FI_ORDER_SAS;
    hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    return hints;
}

enum reach { LOOPBACK_V4, LOOPBACK_V6, LINK_LOCAL, ROUTED_V6, ROUTED };

static enum reach reach_of(const struct fi_info *info)
{
    bool is_ip = info->addr_format == FI_SOCKADDR || info->addr_format == FI_SOCKADDR_IN ||
                 info->addr_format == FI_SOCKADDR_IN6;
    if (!is_ip || info->src_addr == NULL)
        return ROUTED;
    const struct sockaddr_in *v4 = info->src_addr;
    const struct sockaddr_in6 *v6 = info->src_addr;
    if (v4->sin_family == AF_INET)
        return ntohl(v4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET ? LOOPBACK_V4 : ROUTED;
    if (v4->sin_family != AF_INET6)
        return ROUTED;
    if (IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr))
        return LOOPBACK_V6;
    return IN6_IS_ADDR_LINKLOCAL(&v6->sin6_addr) ? LINK_LOCAL : ROUTED_V6;
}

/* Higher is better, and 0 will not do. */
static uint64_t merit(const struct mb_setup *setup, const struct fi_info *info)
{
    static const int one_host[] = {
        [LOOPBACK_V4] = 5, [LOOPBACK_V6] = 4, [ROUTED] = 3, [ROUTED_V6] = 2, [LINK_LOCAL] = 1};
    static const int many_hosts[] = {[ROUTED] = 3, [ROUTED_V6] = 2, [LINK_LOCAL] = 1};
    /* Asking for "net" can return "net;ofi_rxm". */
    if (strcmp(info->fabric_attr->prov_name, setup->argument) != 0)
        return 0;
    if (*setup->device != '\0' && !mb_ofi_device_fits(info, setup->device))
        return 0;
    uint64_t reach = (uint64_t)(setup->hosts == 1 ? one_host : many_hosts)[reach_of(info)];
    return reach == 0 ? 0 : reach << 56 | mb_ofi_device_merit(info);
}

/* Whether info is its domain's first entry with that merit, on a device as good as best's. */
static bool is_rival(const struct mb_setup *setup, const struct fi_info *best,
                     const struct fi_info *info)
{
    uint64_t top = merit(setup, best);
    if (merit(setup, info) != top || !mb_ofi_device_is_twin(best, info))
        return false;
    for (; best != info; best = best->next)
        if (mb_ofi_device_fits(info, best->domain_attr->name) && merit(setup, best) == top)
            return false;
    return true;
}

/* The entry of most merit, or NULL. The ranks of a host take equal devices in turn. */
static const struct fi_info *best_of(const struct mb_setup *setup, const struct fi_info *list)
{
    const struct fi_info *best = NULL;
    for (const struct fi_info *info = list; info != NULL; info = info->next)
        if (merit(setup, info) > (best != NULL ? merit(setup, best) : 0))
            best = info;
    if (*setup->device != '\0')
        return best;
    unsigned rivals = 0;
    for (const struct fi_info *info = best; info != NULL; info = info->next)
        rivals += is_rival(setup, best, info);
    unsigned turn = rivals > 1 ? mb_device_turn(setup) % rivals : 0;
    for (const struct fi_info *info = best; info != NULL; info = info->next)
        if (is_rival(setup, best, info) && turn-- == 0)
            return info;
    return best;
}

/* Why nothing will do. list is what met the hints, and general is those hints with no name. */
static mb_status explain(const struct mb_setup *setup, const struct fi_info *list,
                         const struct fi_info *general)
{
    struct mb_nearest device = {.typed = setup->device};
    bool present = *setup->device == '\0';
    for (const struct fi_info *info = list; info != NULL; info = info->next) {
        if (strcmp(info->fabric_attr->prov_name, setup->argument) != 0)
            continue;
        mb_nearest_offer(&device, info->domain_attr->name);
        present |= mb_ofi_device_fits(info, setup->device);
    }
    if (device.best != NULL && !present && strchr(setup->device, ':') != NULL)
        return mb_fail(
            MB_ERR_UNAVAILABLE,
            "libfabric's %s cannot keep to '%s': it takes a port only if that is the one "
            "active port of its device%s",
            setup->argument, setup->device, mb_nearest_hint(&device).text);
    if (device.best != NULL && !present)
        return mb_fail(MB_ERR_UNAVAILABLE, "libfabric's %s has no device '%s'%s", setup->argument,
                       setup->device, mb_nearest_hint(&device).text);
    if (device.best != NULL)
        return mb_fail(MB_ERR_UNAVAILABLE, "libfabric's %s cannot reach other hosts through %s",
                       setup->argument, device.best);

    /* The shm provider hides itself when its files would not fit. */
    const char *advice =
        strcmp(setup->argument, "shm") == 0
            ? "shm needs room in /dev/shm, and FI_LOG_LEVEL=warn shows if it has none"
            : "FI_LOG_LEVEL=info shows why";
    struct fi_info *others = NULL;
    query(general, &others);
    struct mb_nearest provider = {.typed = setup->argument};
    for (const struct fi_info *info = others; info != NULL; info = info->next)
        mb_nearest_offer(&provider, info->fabric_attr->prov_name);
    mb_status status =
        mb_fail(MB_ERR_UNAVAILABLE,
                "libfabric has no provider '%s' here that offers ordered, reliable messages with "
                "%s; the nearest that does is '%s'; %s",
                setup->argument, fi_tostr(&general->caps, FI_TYPE_CAPS),
                provider.best != NULL ? provider.best : "(none)", advice);
    fi_freeinfo(others);
    return status;
}

/* Replace *list with what meets the hints under the provider's name. */
static mb_status ask(const struct mb_setup *setup, struct fi_info *hints, struct fi_info **list)
{
    char *name = strdup(setup->argument);
    if (name == NULL)
        return mb_fail(MB_ERR_NOMEM, "libfabric: no memory for a provider's name");
    fi_freeinfo(*list);
    hints->fabric_attr->prov_name = name;
    int error = query(hints, list);
    hints->fabric_attr->prov_name = NULL;
    free(name);
    if (error != 0 && error != -FI_ENODATA)
        return mb_fail(MB_ERR_TRANSPORT, "libfabric's %s: fi_getinfo: %s", setup->argument,
                       fi_strerror(abs(error)));
    return MB_OK;
}

/* Put hints into own in each form, until one finds a domain. The first two leave out FI_MR_LOCAL,
 * which efa and ofi_rxm take up if it is offered, though they need none. Some providers list their
 * reach among the domain's capabilities alone. */
static mb_status choose(const struct mb_setup *setup, const struct fi_info *hints,
                        struct fi_info *own, struct fi_info **info)
{
    uint64_t reach = setup->hosts > 1 ? FI_REMOTE_COMM : 0;
    if (setup->hosts == 1 || setup->ranks > setup->hosts)
        reach |= FI_LOCAL_COMM;
    struct fi_info *list = NULL;
    const struct fi_info *best = NULL;
    mb_status status = MB_OK;
    for (unsigned form = 0; form < 4 && status == MB_OK && best == NULL; form++) {
        own->caps = hints->caps | (form % 2 == 0 ? reach : 0);
        own->domain_attr->caps = hints->domain_attr->caps | (form % 2 == 0 ? 0 : reach);
        own->domain_attr->mr_mode = hints->domain_attr->mr_mode & ~(form < 2 ? FI_MR_LOCAL : 0);
        status = ask(setup, own, &list);
        best = status == MB_OK ? best_of(setup, list) : NULL;
    }
    struct fi_info *copy = best != NULL ? fi_dupinfo(best) : NULL;
    if (copy != NULL)
        *info = copy;
    else if (best != NULL)
        status = mb_fail(MB_ERR_NOMEM, "libfabric: no memory for a provider's attributes");
    else if (status == MB_OK)
        status = explain(setup, list, own);
    fi_freeinfo(list);
    return status;
}

mb_status mb_ofi_select(const struct mb_setup *setup, const struct fi_info *hints,
                        struct fi_info **info)
{
    if (*setup->argument == '\0')
        return mb_fail(MB_ERR_ARG, "name a libfabric provider after a colon; "
                                   "'matchbench info' lists them");
    struct fi_info *own = fi_dupinfo(hints);
    if (own == NULL)
        return mb_fail(MB_ERR_NOMEM, "libfabric: no memory for hints");
    mb_status status = choose(setup, hints, own, info);
    fi_freeinfo(own);
    return status;
}

static bool first_of_its_name(const struct fi_info *list, const struct fi_info *info)
{
    while (strcmp(list->fabric_attr->prov_name, info->fabric_attr->prov_name) != 0)
        list = list->next;
    return list == info;
}

void mb_ofi_discover(const char *prefix, const struct fi_info *hints, mb_found_fn *found,
                     void *context)
{
    struct fi_info *list = NULL;
    if (hints != NULL)
        query(hints, &list);
    if (list == NULL)
        found(context, prefix, "no libfabric provider here offers what it needs");
    for (const struct fi_info *info = list; info != NULL; info = info->next) {
        char target[128];
        snprintf(target, sizeof target, "%s:%s", prefix, info->fabric_attr->prov_name);
        if (first_of_its_name(list, info))
            found(context, target, NULL);
    }
    fi_freeinfo(list);
}
