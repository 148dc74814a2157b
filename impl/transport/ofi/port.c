/* Opening a libfabric endpoint, swapping addresses, and registering memory. */
#include "impl/transport/ofi/port.h"
#include <rdma/fi_cm.h>
#include <stdlib.h>
#include <string.h>

/* Room for any provider's address. */
struct address {
    char bytes[256];
};

mb_status mb_ofi_status(long error)
{
    switch (labs(error)) {
    case FI_SUCCESS: return MB_OK;
    case FI_EAGAIN: return MB_ERR_AGAIN;
    case FI_ENOSPC:
    case FI_ENOMEM: return MB_ERR_NOMEM;
    case FI_ETRUNC: return MB_ERR_TRUNCATED;
    case FI_ECANCELED: return MB_ERR_CANCELLED;
    case FI_ENOSYS:
    case FI_EOPNOTSUPP:
    case FI_EBADFLAGS: return MB_ERR_UNSUPPORTED;
    case EPIPE:
    case FI_ENOTCONN:
    case FI_ESHUTDOWN:
    case FI_ECONNABORTED:
    case FI_ECONNREFUSED:
    case FI_ECONNRESET:
    case FI_EHOSTDOWN:
    case FI_EHOSTUNREACH: return MB_ERR_PEER;
    default: return MB_ERR_TRANSPORT;
    }
}

mb_status mb_ofi_fail(const struct mb_ofi_port *port, const char *call, long error)
{
    return mb_fail(error != 0 ? mb_ofi_status(error) : MB_ERR_TRANSPORT, "libfabric's %s: %s: %s",
                   port->info->fabric_attr->prov_name, call, fi_strerror((int)labs(error)));
}

mb_status mb_ofi_declined(const struct mb_ofi_port *port, const char *call, long error)
{
    mb_status status = mb_ofi_fail(port, call, error);
    switch (labs(error)) {
    case FI_EINVAL:
    case FI_EACCES:
    case FI_EBUSY:
    case FI_EMFILE:
    case FI_ENOMEM:
    case FI_ENOSPC: return mb_fail(MB_ERR_UNSUPPORTED, "%s", mb_last_error());
    default: return status;
    }
}

mb_status mb_ofi_at_fault(mb_status status)
{
    if (status != MB_ERR_UNSUPPORTED && status != MB_ERR_UNAVAILABLE && status != MB_ERR_AGAIN)
        return status;
    return mb_fail(MB_ERR_TRANSPORT, "%s", mb_last_error());
}

static mb_status cannot_start(const struct mb_ofi_port *port, const char *call, int error)
{
    mb_status status = mb_ofi_declined(port, call, error);
    if (port->optional && status == MB_ERR_UNSUPPORTED)
        return status;
    bool lacks_key = error == -FI_ENOSYS && port->domain == NULL &&
                     strcmp(port->info->fabric_attr->prov_name, "cxi") == 0;
    return mb_fail(MB_ERR_TRANSPORT, "%s%s", mb_last_error(),
                   lacks_key ? "; the job may have no VNI, which on one node takes "
                               "srun --network=single_node_vni"
                             : "");
}

static mb_status open_queues(struct mb_ofi_port *port, int ranks)
{
    struct fi_info *info = port->info;
    struct fi_av_attr av = {.type = info->domain_attr->av_type, .count = (size_t)ranks};
    struct fi_cq_attr cq = {.size = info->tx_attr->size + info->rx_attr->size,
                            .format = FI_CQ_FORMAT_TAGGED};
    struct fi_eq_attr eq = {.wait_obj = FI_WAIT_UNSPEC};
    if (av.type == FI_AV_UNSPEC)
        av.type = FI_AV_TABLE;
    int error = fi_fabric(info->fabric_attr, &port->fabric, NULL);
    if (error != 0)
        return cannot_start(port, "fi_fabric", error);
    error = fi_domain(port->fabric, info, &port->domain, NULL);
    if (error != 0)
        return cannot_start(port, "fi_domain", error);
    error = fi_av_open(port->domain, &av, &port->av, NULL);
    if (error != 0)
        return cannot_start(port, "fi_av_open", error);
    error = fi_cq_open(port->domain, &cq, &port->cq, NULL);
    if (error != 0)
        return cannot_start(port, "fi_cq_open", error);
    if ((info->caps & FI_COLLECTIVE) != 0)
        error = fi_eq_open(port->fabric, &eq, &port->eq, NULL);
    return error != 0 ? cannot_start(port, "fi_eq_open", error) : MB_OK;
}

static mb_status open_endpoint(struct mb_ofi_port *port, struct address *mine)
{
    int error = fi_endpoint(port->domain, port->info, &port->ep, NULL);
    if (error != 0)
        return cannot_start(port, "fi_endpoint", error);
    error = fi_ep_bind(port->ep, &port->av->fid, 0);
    if (error == 0)
        error = fi_ep_bind(port->ep, &port->cq->fid, FI_TRANSMIT | FI_RECV);
    if (error == 0 && port->eq != NULL)
        error = fi_ep_bind(port->ep, &port->eq->fid, 0);
    if (error != 0)
        return cannot_start(port, "fi_ep_bind", error);
    error = fi_enable(port->ep);
    if (error != 0)
        return cannot_start(port, "fi_enable", error);
    size_t len = sizeof mine->bytes;
    error = fi_getname(&port->ep->fid, mine->bytes, &len);
    return error != 0 ? mb_ofi_at_fault(mb_ofi_fail(port, "fi_getname", error)) : MB_OK;
}

/* One at a time, since the addresses are padded, and those that are strings differ in length. */
static mb_status insert_peers(struct mb_ofi_port *port, const struct address *all, int ranks)
{
    for (int rank = 0; rank < ranks; rank++) {
        int inserted = fi_av_insert(port->av, all[rank].bytes, 1, &port->peers[rank], 0, NULL);
        if (inserted != 1)
            return mb_ofi_at_fault(
                mb_ofi_fail(port, "fi_av_insert", inserted < 0 ? inserted : FI_EADDRNOTAVAIL));
    }
    return MB_OK;
}

mb_status mb_ofi_port_open(struct mb_ofi_port *port, const struct mb_setup *setup, mb_status so_far)
{
    struct address mine = {{0}};
    struct address *all = calloc((size_t)setup->ranks, sizeof *all);
    port->peers = calloc((size_t)setup->ranks, sizeof *port->peers);
    if (all == NULL || port->peers == NULL) {
        free(all);
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "libfabric: no memory for addresses"));
    }
    mb_status status = so_far;
    if (status == MB_OK)
        status = open_queues(port, setup->ranks);
    if (status == MB_OK)
        status = open_endpoint(port, &mine);
    status = mb_setup_agree(setup, status);
    if (status == MB_OK)
        status = mb_setup_allgather(setup, &mine, sizeof mine, all);
    /* No rank sends before every rank knows its address. */
    if (status == MB_OK)
        status = mb_setup_agree(setup, insert_peers(port, all, setup->ranks));
    free(all);
    return status;
}

void mb_ofi_port_stop(struct mb_ofi_port *port)
{
    if (port->ep != NULL)
        fi_close(&port->ep->fid);
    port->ep = NULL;
}

void mb_ofi_port_close(struct mb_ofi_port *port)
{
    mb_ofi_port_stop(port);
    if (port->av != NULL)
        fi_close(&port->av->fid);
    if (port->cq != NULL)
        fi_close(&port->cq->fid);
    if (port->eq != NULL)
        fi_close(&port->eq->fid);
    if (port->domain != NULL)
        fi_close(&port->domain->fid);
    if (port->fabric != NULL)
        fi_close(&port->fabric->fid);
    fi_freeinfo(port->info);
    free(port->peers);
}

/* A key that no live registration has, unless the provider's keys are so short that they wrap. */
static uint64_t next_key(struct mb_ofi_port *port)
{
    size_t bytes = port->info->domain_attr->mr_key_size;
    uint64_t key = atomic_fetch_add_explicit(&port->last_key, 1, memory_order_relaxed) + 1;
    return bytes > 0 && bytes < sizeof key ? key & ((UINT64_C(1) << (8 * bytes)) - 1) : key;
}

mb_status mb_ofi_register(struct mb_ofi_port *port, const void *base, size_t len, uint64_t access,
                          struct fid_mr **mr)
{
    struct iovec memory = {(void *)base, len};
    return mb_ofi_register_as(
        port, (struct fi_mr_attr){.mr_iov = &memory, .iov_count = 1, .access = access}, mr);
}

mb_status mb_ofi_register_as(struct mb_ofi_port *port, struct fi_mr_attr attr, struct fid_mr **mr)
{
    struct fid_mr *made = NULL;
    bool plain = attr.iface == FI_HMEM_SYSTEM;
    attr.requested_key = next_key(port);
    int error = plain ? fi_mr_reg(port->domain, attr.mr_iov->iov_base, attr.mr_iov->iov_len,
                                  attr.access, 0, attr.requested_key, 0, &made, NULL)
                      : fi_mr_regattr(port->domain, &attr, 0, &made);
    if (error != 0)
        return mb_ofi_fail(port, plain ? "fi_mr_reg" : "fi_mr_regattr", error);
    if ((port->info->domain_attr->mr_mode & FI_MR_ENDPOINT) != 0) {
        error = fi_mr_bind(made, &port->ep->fid, 0);
        if (error == 0)
            error = fi_mr_enable(made);
    }
    if (error != 0) {
        fi_close(&made->fid);
        return mb_ofi_fail(port, "binding a registration to the endpoint", error);
    }
    *mr = made;
    return MB_OK;
}
