/* Choosing a libfabric provider and one of its devices. */
#include "impl/transport/ofi/port.h"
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

/* NULL if nothing meets the hints. */
static struct fi_info *query(const struct fi_info *hints)
{
    struct fi_info *list = NULL;
    return fi_getinfo(api_version(), NULL, NULL, 0, hints, &list) == 0 ? list : NULL;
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
static int merit(const struct mb_setup *setup, const struct fi_info *info)
{
    static const int one_host[] = {
        [LOOPBACK_V4] = 5, [LOOPBACK_V6] = 4, [ROUTED] = 3, [ROUTED_V6] = 2, [LINK_LOCAL] = 1};
    static const int many_hosts[] = {[ROUTED] = 3, [ROUTED_V6] = 2, [LINK_LOCAL] = 1};
    /* Asking for "net" can return "net;ofi_rxm". */
    if (strcmp(info->fabric_attr->prov_name, setup->argument) != 0)
        return 0;
    if (*setup->device != '\0' && strcmp(info->domain_attr->name, setup->device) != 0)
        return 0;
    return (setup->hosts == 1 ? one_host : many_hosts)[reach_of(info)];
}

/* Why nothing will do. list is what met the hints, and general is those hints with no name. */
static mb_status explain(const struct mb_setup *setup, const struct fi_info *list,
                         const struct fi_info *general)
{
    struct mb_nearest device = {.typed = setup->device};
    for (const struct fi_info *info = list; info != NULL; info = info->next)
        if (strcmp(info->fabric_attr->prov_name, setup->argument) == 0)
            mb_nearest_offer(&device, info->domain_attr->name);
    if (device.best != NULL && *setup->device != '\0' && strcmp(device.best, setup->device) != 0)
        return mb_fail(MB_ERR_UNAVAILABLE, "libfabric's %s has no device '%s'; did you mean '%s'?",
                       setup->argument, setup->device, device.best);
    if (device.best != NULL)
        return mb_fail(MB_ERR_UNAVAILABLE, "libfabric's %s cannot reach other hosts through %s",
                       setup->argument, device.best);

    /* The shm provider hides itself when its files would not fit. */
    const char *advice =
        strcmp(setup->argument, "shm") == 0
            ? "shm needs room in /dev/shm, and FI_LOG_LEVEL=warn shows if it has none"
            : "FI_LOG_LEVEL=info shows why";
    struct fi_info *others = query(general);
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

static mb_status choose(const struct mb_setup *setup, struct fi_info *hints, struct fi_info **info)
{
    char *name = strdup(setup->argument);
    if (name == NULL)
        return mb_fail(MB_ERR_NOMEM, "libfabric: no memory for a provider's name");
    hints->fabric_attr->prov_name = name;
    struct fi_info *list = query(hints);
    hints->fabric_attr->prov_name = NULL;
    free(name);

    const struct fi_info *best = NULL;
    for (const struct fi_info *next = list; next != NULL; next = next->next)
        if (merit(setup, next) > (best != NULL ? merit(setup, best) : 0))
            best = next;
    mb_status status = MB_OK;
    struct fi_info *copy = best != NULL ? fi_dupinfo(best) : NULL;
    if (best == NULL)
        status = explain(setup, list, hints);
    else if (copy == NULL)
        status = mb_fail(MB_ERR_NOMEM, "libfabric: no memory for a provider's attributes");
    else
        *info = copy;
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
    uint64_t reach = setup->hosts > 1 ? FI_REMOTE_COMM : 0;
    if (setup->hosts == 1 || setup->ranks > setup->hosts)
        reach |= FI_LOCAL_COMM;
    own->caps |= reach;
    mb_status status = choose(setup, own, info);
    /* Some providers list their reach among the domain's capabilities alone. */
    if (status == MB_ERR_UNAVAILABLE) {
        own->caps = hints->caps;
        own->domain_attr->caps |= reach;
        status = choose(setup, own, info);
    }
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
    struct fi_info *list = hints != NULL ? query(hints) : NULL;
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
