/* "picky": a libfabric provider for tests, which wraps PICKY_INNER and has the one trait of a real
 * provider that PICKY names. libfabric loads it from FI_PROVIDER_PATH.
 *
 * Lawful refusals:
 *   no-work         FI_QUEUE_WORK answers FI_ENOSYS, as psm3's does
 *   no-late-recv    a deferred receive with a threshold answers FI_EINVAL, as cxi's does
 *   no-late-send    a deferred send with a threshold answers FI_ENOSPC
 *   few-counters    a process gets one counter
 *   no-join         fi_join_collective answers FI_EINVAL, as cxi's does with no fabric manager
 *   one-endpoint    a second endpoint answers FI_EBUSY
 *   small-regions   a registration of over 4 KiB answers FI_ENOMEM
 *   no-threads      FI_THREAD_SAFE is not offered
 *   no-directed     FI_DIRECTED_RECV is not offered
 * Faults:
 *   work-breaks     FI_QUEUE_WORK answers FI_EIO
 *   info-breaks     fi_getinfo offers FI_DIRECTED_RECV, and fi_endpoint then answers FI_ENOSYS
 * Attributes:
 *   mute-order      msg_order is left empty, as opx leaves it
 *   echo-local      FI_MR_LOCAL is demanded if it is offered, as efa demands it
 *   data-if-asked   cq_data_size is 0 unless the hints ask for some, as psm3's is
 *   nics            it lists the domains of list_nics(), which are all loopback underneath */
#include <rdma/fabric.h>
#include <rdma/fi_collective.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_trigger.h>
#include <rdma/providers/fi_prov.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define NAME "picky"

static struct fi_ops_fabric inner_fabric;
static struct fi_ops_domain inner_domain;
static struct fi_ops inner_domain_fid;
static struct fi_ops_mr inner_mr;

static bool has(const char *trait)
{
    const char *chosen = getenv("PICKY");
    return chosen != NULL && strcmp(chosen, trait) == 0;
}

static void rename_to(char **name, const char *text)
{
    free(*name);
    *name = text != NULL ? strdup(text) : NULL;
}

/* A copy of hints or attributes, as the inner provider should see them. */
static struct fi_info *inward(const struct fi_info *info)
{
    struct fi_info *copy = fi_dupinfo(info);
    if (copy == NULL)
        abort();
    rename_to(&copy->fabric_attr->prov_name, getenv("PICKY_INNER"));
    if (has("nics") && copy->domain_attr->name != NULL)
        rename_to(&copy->domain_attr->name, "lo");
    return copy;
}

static int keep_nic(struct fid *fid)
{
    (void)fid;
    return 0;
}

static int share_nic(struct fid *fid, int command, void *copy)
{
    if (command != FI_DUP)
        return -FI_ENOSYS;
    *(struct fid **)copy = fid;
    return 0;
}

/* Replace the list. The two best are equal, and each of the others loses in one respect. */
static void list_nics(struct fi_info **list)
{
    static struct fi_ops ops = {.size = sizeof ops, .close = keep_nic, .control = share_nic};
    static char ethernet[] = "Ethernet";
    static char infiniband[] = "InfiniBand";
    static struct {
        const char *domain;
        struct fi_link_attr link;
        struct fid_nic nic;
    } nics[] = {
        {.domain = "roce0", .link = {NULL, 0, 400000000000, FI_LINK_UP, ethernet}},
        {.domain = "down0", .link = {NULL, 0, 400000000000, FI_LINK_DOWN, infiniband}},
        {.domain = "slow0", .link = {NULL, 0, 100000000000, FI_LINK_UP, infiniband}},
        {.domain = "fast0-rdm", .link = {NULL, 0, 200000000000, FI_LINK_UP, infiniband}},
        {.domain = "fast1-rdm", .link = {NULL, 0, 200000000000, FI_LINK_UP, infiniband}},
    };
    struct fi_info *old = *list;
    const struct fi_info *loopback = old;
    while (loopback != NULL && (strcmp(loopback->domain_attr->name, "lo") != 0 ||
                                loopback->addr_format != FI_SOCKADDR_IN))
        loopback = loopback->next;
    for (size_t i = 0; i < sizeof nics / sizeof *nics; i++, list = &(*list)->next) {
        *list = loopback != NULL ? fi_dupinfo(loopback) : NULL;
        if (*list == NULL)
            abort();
        nics[i].nic = (struct fid_nic){.fid.ops = &ops, .link_attr = &nics[i].link};
        (*list)->nic = &nics[i].nic;
        rename_to(&(*list)->domain_attr->name, nics[i].domain);
    }
    fi_freeinfo(old);
}

static int get_info(uint32_t version, const char *node, const char *service, uint64_t flags,
                    const struct fi_info *hints, struct fi_info **list)
{
    const char *name = hints != NULL ? hints->fabric_attr->prov_name : NULL;
    if (name == NULL || strcmp(name, NAME) != 0 ||
        (has("no-threads") && hints->domain_attr->threading == FI_THREAD_SAFE) ||
        (has("no-directed") && (hints->caps & FI_DIRECTED_RECV) != 0))
        return -FI_ENODATA;
    struct fi_info *inner = inward(hints);
    int error = fi_getinfo(version, node, service, flags, inner, list);
    fi_freeinfo(inner);
    if (error != 0)
        return error;
    if (has("nics"))
        list_nics(list);
    for (struct fi_info *info = *list; info != NULL; info = info->next) {
        rename_to(&info->fabric_attr->prov_name, NULL); /* libfabric fills it in */
        if (has("mute-order"))
            info->tx_attr->msg_order = info->rx_attr->msg_order = 0;
        if (has("echo-local"))
            info->domain_attr->mr_mode |= hints->domain_attr->mr_mode & FI_MR_LOCAL;
        if (has("data-if-asked") && hints->domain_attr->cq_data_size == 0)
            info->domain_attr->cq_data_size = 0;
    }
    return 0;
}

static int refuse_join(struct fid_ep *ep, const void *address, uint64_t flags, struct fid_mc **mc,
                       void *context)
{
    (void)ep, (void)address, (void)flags, (void)mc, (void)context;
    return -FI_EINVAL;
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep,
                         void *context)
{
    static struct fi_ops_cm cm;
    static unsigned opened;
    if (has("one-endpoint") && opened++ > 0)
        return -FI_EBUSY;
    if (has("info-breaks") && (info->caps & FI_DIRECTED_RECV) != 0)
        return -FI_ENOSYS;
    struct fi_info *inner = inward(info);
    int error = inner_domain.endpoint(domain, inner, ep, context);
    fi_freeinfo(inner);
    if (error == 0 && has("no-join")) {
        cm = *(*ep)->cm;
        cm.join = refuse_join;
        (*ep)->cm = &cm;
    }
    return error;
}

static int open_counter(struct fid_domain *domain, struct fi_cntr_attr *attr,
                        struct fid_cntr **cntr, void *context)
{
    static unsigned opened;
    if (has("few-counters") && opened++ > 0)
        return -FI_ENOSPC;
    return inner_domain.cntr_open(domain, attr, cntr, context);
}

static int control_domain(struct fid *fid, int command, void *argument)
{
    const struct fi_deferred_work *work = argument;
    if (command != FI_QUEUE_WORK)
        return inner_domain_fid.control(fid, command, argument);
    if (has("no-work"))
        return -FI_ENOSYS;
    if (has("work-breaks"))
        return -FI_EIO;
    if (has("no-late-recv") && work->op_type == FI_OP_TRECV && work->threshold != 0)
        return -FI_EINVAL;
    if (has("no-late-send") && work->op_type == FI_OP_TSEND && work->threshold != 0)
        return -FI_ENOSPC;
    return inner_domain_fid.control(fid, command, argument);
}

static int register_region(struct fid *domain, const void *buf, size_t len, uint64_t access,
                           uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **mr,
                           void *context)
{
    if (has("small-regions") && len > 4096)
        return -FI_ENOMEM;
    return inner_mr.reg(domain, buf, len, access, offset, key, flags, mr, context);
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
                       void *context)
{
    static struct fi_ops_domain ops;
    static struct fi_ops fid_ops;
    static struct fi_ops_mr mr;
    struct fi_info *inner = inward(info);
    int error = inner_fabric.domain(fabric, inner, domain, context);
    fi_freeinfo(inner);
    if (error != 0)
        return error;
    ops = inner_domain = *(*domain)->ops;
    ops.endpoint = open_endpoint;
    ops.cntr_open = open_counter;
    fid_ops = inner_domain_fid = *(*domain)->fid.ops;
    fid_ops.control = control_domain;
    mr = inner_mr = *(*domain)->mr;
    mr.reg = register_region;
    (*domain)->ops = &ops;
    (*domain)->fid.ops = &fid_ops;
    (*domain)->mr = &mr;
    return 0;
}

static int open_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
    static struct fi_ops_fabric ops;
    struct fi_fabric_attr inner = *attr;
    inner.prov_name = getenv("PICKY_INNER");
    int error = fi_fabric(&inner, fabric, context);
    if (error != 0)
        return error;
    ops = inner_fabric = *(*fabric)->ops;
    ops.domain = open_domain;
    (*fabric)->ops = &ops;
    return 0;
}

__attribute__((visibility("default"))) struct fi_provider *fi_prov_ini(void);

struct fi_provider *fi_prov_ini(void)
{
    static struct fi_provider provider = {
        .version = FI_VERSION(1, 0),
        .fi_version = FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION),
        .name = NAME,
        .getinfo = get_info,
        .fabric = open_fabric,
    };
    return &provider;
}
