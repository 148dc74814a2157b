/* Opening and closing the fabric link, and offering it as a target. */
#include "impl/transport/fabric/fabric.h"
#include <rdma/fi_atomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct mb_setting settings[] = {
    {"MB_FABRIC_LINGER", "3", "seconds that closing waits for a peer to confirm its packets"},
    MB_PINNED_SETTING,
    {NULL, NULL, NULL},
};

enum { MAX_RECEIVES = 1024 };

static struct fi_info *make_hints(void)
{
    return mb_ofi_hints(FI_MSG | FI_SEND | FI_RECV | FI_RMA | FI_READ | FI_REMOTE_READ);
}

/* Ask for all that windows can use, and then for less. */
static mb_status select_best(struct mb_fabric *link, struct fi_info *hints)
{
    const uint64_t writes = FI_WRITE | FI_REMOTE_WRITE;
    const uint64_t extras[] = {writes | FI_ATOMIC, writes, 0};
    uint64_t needed = hints->caps;
    mb_status status = MB_ERR_UNAVAILABLE;
    for (size_t i = 0; status == MB_ERR_UNAVAILABLE && i < MB_COUNT(extras); i++) {
        link->writes = extras[i] != 0;
        hints->caps = needed | extras[i];
        hints->tx_attr->op_flags = link->writes ? FI_DELIVERY_COMPLETE : 0;
        status = mb_ofi_select(link->setup, hints, &link->port.info);
    }
    /* Only writes are to wait for delivery, and each says so itself. */
    if (status == MB_OK && link->writes)
        link->port.info->tx_attr->op_flags &= ~FI_DELIVERY_COMPLETE;
    return status;
}

/* The longest message is no hint, because opx would take the hint as its limit on reads too. */
static mb_status select_provider(struct mb_fabric *link, struct fi_info *hints)
{
    mb_status status = mb_ofi_device_impose(link->setup);
    if (status == MB_OK)
        status = select_best(link, hints);
    if (status != MB_OK)
        return status;
    if (link->port.info->ep_attr->max_msg_size < MB_FRAGMENT_MAX_BYTES)
        return mb_fail(MB_ERR_UNAVAILABLE, "fabric: %s takes messages of at most %zu bytes",
                       link->setup->argument, link->port.info->ep_attr->max_msg_size);
    return MB_OK;
}

static bool pin_buffer(void *self, struct mb_pin *pin)
{
    static const uint64_t rights[] = {[MB_PIN_EXPOSE] = FI_REMOTE_READ,
                                      [MB_PIN_READ_INTO] = FI_READ | FI_WRITE,
                                      [MB_PIN_WRITE_FROM] = FI_WRITE,
                                      [MB_PIN_WINDOW] = FI_REMOTE_READ | FI_REMOTE_WRITE};
    struct mb_ofi_port *port = self;
    struct fid_mr *mr = NULL;
    if ((rights[pin->use] & FI_REMOTE_READ) == 0 && !mb_ofi_registers_local(port))
        return true;
    if (mb_ofi_register(port, pin->base, pin->len, rights[pin->use], &mr) != MB_OK)
        return false;
    pin->handle = mr;
    pin->address = mb_ofi_remote_address(port, pin->base);
    pin->key = fi_mr_key(mr);
    return true;
}

static void unpin_buffer(struct mb_pin *pin)
{
    if (pin->handle != NULL)
        fi_close(&((struct fid_mr *)pin->handle)->fid);
}

static size_t queue_length(const struct mb_fabric *link)
{
    return mb_min(link->port.info->rx_attr->size, MAX_RECEIVES);
}

static mb_status make_plan(struct mb_fabric *link, size_t *pinned)
{
    uint64_t linger = 0;
    struct fi_info *hints = make_hints();
    if (hints == NULL)
        return mb_fail(MB_ERR_NOMEM, "fabric: no memory for hints");
    mb_status status = select_provider(link, hints);
    fi_freeinfo(hints);
    if (status == MB_OK)
        status = mb_setting_number(&settings[0], 0, 86400, &linger);
    if (status == MB_OK)
        status = mb_pins_limit(
            (link->port.info->domain_attr->mr_mode & (FI_MR_LOCAL | FI_MR_ALLOCATED)) != 0, pinned);
    if (status != MB_OK)
        return status;
    link->linger = (unsigned)linger;
    /* All peers share the receive queue. In a large job, the provider holds back what finds it
     * empty, as FI_RM_ENABLED promises. */
    size_t receives = queue_length(link);
    size_t peers = mb_min((size_t)link->setup->ranks - 1, receives / 8);
    return mb_packet_plan_make("fabric", *pinned, peers, receives, &link->plan);
}

static mb_status make_buffers(struct mb_fabric *link, size_t pinned)
{
    size_t peers = mb_max((size_t)link->setup->ranks - 1, 1);
    size_t wanted = peers * (link->plan.tokens + MB_SPARE_FRAGMENTS);
    size_t receives = mb_min(wanted, mb_min(queue_length(link), pinned / 4 / link->plan.bytes));
    mb_status status = mb_fragments_init(&link->fragments, &link->plan, pinned, peers, receives);
    if (status == MB_OK && mb_ofi_registers_local(&link->port))
        status = mb_ofi_register(&link->port, link->fragments.area, link->fragments.area_bytes,
                                 FI_SEND | FI_RECV, &link->fragments_mr);
    if (status != MB_OK)
        return status;
    link->descriptor = link->fragments_mr != NULL ? fi_mr_desc(link->fragments_mr) : NULL;
    long error = mb_fabric_post_receives(link);
    return error == 0 ? MB_OK : mb_ofi_fail(&link->port, "fi_recv", error);
}

static mb_status make_resources(struct mb_fabric *link, size_t pinned)
{
    link->peers = calloc(link->setup->ranks, sizeof *link->peers);
    if (link->peers == NULL)
        return mb_fail(MB_ERR_NOMEM, "fabric: no memory for the peers");
    for (int rank = 0; rank < link->setup->ranks; rank++)
        link->peers[rank].tokens.limit = link->plan.tokens;
    mb_pins_init(&link->pins, (struct mb_pin_device){&link->port, pin_buffer, unpin_buffer},
                 pinned);
    link->reads = (struct mb_reads){.sink = link->sink,
                                    .pins = &link->pins,
                                    .post = mb_fabric_post_read,
                                    .link = link,
                                    .longest = link->port.info->ep_attr->max_msg_size};
    mb_status status = mb_reads_init(&link->reads, link->setup->ranks);
    return status == MB_OK ? make_buffers(link, pinned) : status;
}

static void destroy(struct mb_fabric *link)
{
    if (!mb_ofi_binds_regions(&link->port))
        mb_ofi_port_stop(&link->port);
    mb_pins_fini(&link->pins);
    if (link->fragments_mr != NULL)
        fi_close(&link->fragments_mr->fid);
    mb_ofi_port_close(&link->port);
    mb_reads_fini(&link->reads);
    mb_fragments_fini(&link->fragments);
    mb_lifeline_close(&link->line);
    free(link->peers);
    free(link);
}

static bool all_agree(const struct mb_fabric *link, bool mine)
{
    return mb_setup_agree(link->setup, mine ? MB_OK : MB_ERR_UNSUPPORTED) == MB_OK;
}

static bool has_atomics(const struct mb_fabric *link)
{
    size_t count = 0;
    return link->writes && (link->port.info->caps & FI_ATOMIC) != 0 &&
           fi_fetch_atomicvalid(link->port.ep, FI_UINT64, FI_SUM, &count) == 0 &&
           fi_compare_atomicvalid(link->port.ep, FI_UINT64, FI_CSWAP, &count) == 0;
}

static mb_status fabric_open(const struct mb_setup *setup, const struct mb_link_sink *sink,
                             struct mb_link_attr *attr, void **self)
{
    size_t pinned = 0;
    struct mb_fabric *link = calloc(1, sizeof *link);
    if (link == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "fabric: no memory for the link"));
    *link = (struct mb_fabric){.setup = setup, .sink = sink};
    memcpy(&link->job, setup->secret, sizeof link->job);
    mb_list_init(&link->owed);
    mb_list_init(&link->failing);
    mb_status status = mb_packet_plan_agree(setup, make_plan(link, &pinned), &link->plan);
    if (status == MB_OK)
        status = mb_ofi_port_open(&link->port, setup, status);
    if (status == MB_OK)
        status = mb_setup_agree(setup, mb_ofi_at_fault(make_resources(link, pinned)));
    if (status == MB_OK)
        status = mb_lifeline_open(&link->line, setup, mb_fabric_fail, link);
    if (status != MB_OK) {
        destroy(link);
        return status;
    }
    mb_packet_plan_declare(&link->plan, attr);
    link->writes = all_agree(link, link->writes);
    attr->atomics = all_agree(link, has_atomics(link));
    mb_ofi_device_describe(setup, link->port.info, attr->device, sizeof attr->device);
    snprintf(attr->notes, sizeof attr->notes, "libfabric=%u.%u tokens=%u pinned_kib=%zu windows=%s",
             FI_MAJOR(fi_version()), FI_MINOR(fi_version()), link->plan.tokens, pinned >> 10,
             attr->atomics  ? "rma+atomics"
             : link->writes ? "rma"
                            : "packets");
    *self = link;
    return MB_OK;
}

/* Send farewells, and count the peers that may still lack a packet. A peer answers a farewell on
 * the lifeline, which marks it as failed here. */
static size_t count_unconfirmed(struct mb_fabric *link)
{
    size_t count = 0;
    for (int rank = 0; rank < link->setup->ranks; rank++) {
        struct mb_fabric_peer *peer = &link->peers[rank];
        if (peer->failed || peer->tokens.returned == peer->tokens.sent)
            continue;
        if (!peer->bade_farewell)
            peer->bade_farewell = mb_fabric_signal(link, rank, MB_FABRIC_FAREWELL);
        count++;
    }
    return count;
}

/* A send's completion does not always mean that its packet would outlive this endpoint. */
static void fabric_close(void *self)
{
    struct mb_fabric *link = self;
    uint64_t deadline = mb_clock_ns() + link->linger * MB_SECOND;
    link->closing = true;
    while (count_unconfirmed(link) > 0 && mb_clock_ns() < deadline) {
        if (mb_fabric_progress(link) == 0)
            mb_clock_sleep(100 * MB_US);
    }
    destroy(link);
}

static mb_status fabric_expose(void *self, int rank, const void *data, size_t len,
                               struct mb_region *region, void **handle)
{
    struct mb_fabric *link = self;
    mb_fabric_watch(link, rank);
    return mb_pins_expose(&link->pins, data, len, region, handle);
}

static void fabric_conceal(void *self, void *handle)
{
    struct mb_fabric *link = self;
    mb_pins_put(&link->pins, handle);
}

static mb_status fabric_read(void *self, int rank, const struct mb_region *from, void *into,
                             void *cookie)
{
    struct mb_fabric *link = self;
    return mb_reads_start(&link->reads, rank, from, into, cookie);
}

static mb_status fabric_publish(void *self, void *base, size_t len, struct mb_region *region,
                                void **handle)
{
    struct mb_fabric *link = self;
    return link->writes ? mb_pins_publish(&link->pins, base, len, region, handle)
                        : MB_ERR_UNSUPPORTED;
}

static mb_status fabric_access(void *self, int rank, const struct mb_region *at,
                               const struct mb_access *access, void *cookie)
{
    struct mb_fabric *link = self;
    return mb_reads_access(&link->reads, rank, at, access, cookie);
}

/* A provider that stays within one host can still be named, but is no network link. */
static void discover(mb_found_fn *found, void *context)
{
    struct fi_info *hints = make_hints();
    if (hints != NULL) {
        hints->caps |= FI_REMOTE_COMM;
        hints->ep_attr->max_msg_size = MB_FRAGMENT_MAX_BYTES;
    }
    mb_ofi_discover("fabric", hints, found, context);
    fi_freeinfo(hints);
}

static const struct mb_link_ops fabric_ops = {
    .size = sizeof fabric_ops,
    .open = fabric_open,
    .close = fabric_close,
    .sendv = mb_fabric_sendv,
    .progress = mb_fabric_progress,
    .expose = fabric_expose,
    .conceal = fabric_conceal,
    .read = fabric_read,
    .watch = mb_fabric_watch,
    .publish = fabric_publish,
    .withdraw = fabric_conceal,
    .access = fabric_access,
};

const struct mb_transport mb_transport_entry = {
    .size = sizeof mb_transport_entry,
    .abi = MB_TRANSPORT_ABI,
    .name = "fabric",
    .link = &fabric_ops,
    .settings = settings,
    .discover = discover,
};
