/* The strict provider's attributes, and the opening of its objects. They are the inner provider's
 * own objects, with some operations replaced. */
#include "tests/strict-provider/strict.h"
#include <rdma/providers/fi_prov.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME "strict"
#define INNER_NAME "tcp;ofi_rxm"
#define INNER_QUEUE_SIZE 1024
#define CAPS                                                                                       \
    (FI_TAGGED | FI_MSG | FI_RMA | FI_SEND | FI_RECV | FI_READ | FI_REMOTE_READ |                  \
     FI_DIRECTED_RECV | FI_LOCAL_COMM | FI_HMEM)

static struct fi_ops_fabric inner_fabric;
static struct fi_ops_domain inner_domain;

void strict_demand(bool met, const char *demand)
{
    if (met)
        return;
    fprintf(stderr, "strict provider: violation: %s\n", demand);
    abort();
}

/* A copy of hints or attributes, as the inner provider should see them. */
static struct fi_info *inward(const struct fi_info *info)
{
    struct fi_info *copy = fi_dupinfo(info);
    if (copy == NULL)
        return NULL;
    free(copy->fabric_attr->prov_name);
    copy->fabric_attr->prov_name = strdup(INNER_NAME);
    copy->domain_attr->mr_mode &= ~(STRICT_MR_MODE | FI_MR_HMEM);
    copy->caps &= ~FI_HMEM;
    copy->tx_attr->size = INNER_QUEUE_SIZE;
    copy->rx_attr->size = INNER_QUEUE_SIZE;
    return copy;
}

static void tighten(struct fi_info *info)
{
    /* libfabric fills in the name. */
    free(info->fabric_attr->prov_name);
    info->fabric_attr->prov_name = NULL;
    info->mode |= FI_CONTEXT2;
    info->domain_attr->mr_mode |= STRICT_MR_MODE;
    info->ep_attr->mem_tag_format = STRICT_TAG_FORMAT;
    info->ep_attr->max_msg_size = STRICT_MAX_MESSAGE;
    info->tx_attr->inject_size = STRICT_INJECT_SIZE;
    info->tx_attr->iov_limit = 1;
    info->rx_attr->iov_limit = 1;
    info->tx_attr->size = STRICT_TX_SIZE;
    info->rx_attr->size = STRICT_RX_SIZE;
}

static bool acceptable(const struct fi_info *hints)
{
    const char *name = hints != NULL ? hints->fabric_attr->prov_name : NULL;
    return name != NULL && strcmp(name, NAME) == 0 && hints->ep_attr->type == FI_EP_RDM &&
           (hints->caps & ~CAPS) == 0 && (hints->mode & FI_CONTEXT2) != 0 &&
           ((hints->caps & FI_HMEM) == 0 || (hints->domain_attr->mr_mode & FI_MR_HMEM) != 0) &&
           (hints->domain_attr->mr_mode & STRICT_MR_MODE) == STRICT_MR_MODE;
}

static int get_info(uint32_t version, const char *node, const char *service, uint64_t flags,
                    const struct fi_info *hints, struct fi_info **list)
{
    if (!acceptable(hints))
        return -FI_ENODATA;
    struct fi_info *inner = inward(hints);
    if (inner == NULL)
        return -FI_ENOMEM;
    int error = fi_getinfo(version, node, service, flags, inner, list);
    fi_freeinfo(inner);
    for (struct fi_info *info = error == 0 ? *list : NULL; info != NULL; info = info->next)
        tighten(info);
    return error;
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep,
                         void *context)
{
    struct fi_info *inner = inward(info);
    int error = inner != NULL ? inner_domain.endpoint(domain, inner, ep, context) : -FI_ENOMEM;
    fi_freeinfo(inner);
    if (error == 0)
        strict_guard_endpoint(*ep);
    return error;
}

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **cq,
                      void *context)
{
    if (attr->format != FI_CQ_FORMAT_TAGGED)
        return -FI_ENOSYS;
    int error = inner_domain.cq_open(domain, attr, cq, context);
    if (error == 0)
        strict_guard_queue(*cq);
    return error;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
                       void *context)
{
    static struct fi_ops_domain guarded;
    struct fi_info *inner = inward(info);
    int error = inner != NULL ? inner_fabric.domain(fabric, inner, domain, context) : -FI_ENOMEM;
    fi_freeinfo(inner);
    if (error != 0)
        return error;
    guarded = inner_domain = *(*domain)->ops;
    guarded.endpoint = open_endpoint;
    guarded.cq_open = open_queue;
    (*domain)->ops = &guarded;
    strict_guard_memory(*domain);
    return 0;
}

static int open_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context)
{
    static struct fi_ops_fabric guarded;
    static char inner_name[] = INNER_NAME;
    struct fi_fabric_attr inner = *attr;
    inner.prov_name = inner_name;
    int error = fi_fabric(&inner, fabric, context);
    if (error != 0)
        return error;
    guarded = inner_fabric = *(*fabric)->ops;
    guarded.domain = open_domain;
    (*fabric)->ops = &guarded;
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
