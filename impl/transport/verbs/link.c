/* Opening and closing the verbs link, and offering it as a target. */
#include "impl/transport/rdma_common/device.h"
#include "impl/transport/verbs/verbs.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const struct mb_setting mb_verbs_settings[] = {
    [MB_VERBS_DEVICE] = {"MB_VERBS_DEVICE", "", "DEVICE or DEVICE:PORT, unless --device names one"},
    [MB_VERBS_GID] = {"MB_VERBS_GID", "auto", "index in the port's GID table"},
    [MB_VERBS_PKEY] = {"MB_VERBS_PKEY", "auto",
                       "index in an InfiniBand port's table of partitions"},
    [MB_VERBS_LEVEL] = {"MB_VERBS_SL", "0", "service level"},
    [MB_VERBS_CLASS] = {"MB_VERBS_TRAFFIC_CLASS", "0", "traffic class: on RoCE, the DSCP times 4"},
    [MB_VERBS_TIMEOUT] = {"MB_VERBS_TIMEOUT", "4",
                          "seconds of retries without an answer until a peer is lost"},
    MB_PINNED_SETTING,
    {NULL, NULL, NULL},
};

static bool pin_buffer(void *self, struct mb_pin *pin)
{
    struct mb_verbs *link = self;
    const unsigned rights[] = {[MB_PIN_EXPOSE] = IBV_ACCESS_REMOTE_READ,
                               [MB_PIN_READ_INTO] = IBV_ACCESS_LOCAL_WRITE,
                               [MB_PIN_WRITE_FROM] = 0,
                               [MB_PIN_WINDOW] =
                                   IBV_ACCESS_LOCAL_WRITE | mb_verbs_remote_rights(link)};
    /* The macro of this name needs a newer libibverbs if the rights are not a constant. */
    struct ibv_mr *mr = (ibv_reg_mr)(link->pd, pin->base, pin->len, (int)rights[pin->use]);
    pin->handle = mr;
    pin->address = (uintptr_t)pin->base;
    pin->key = mr != NULL ? mr->rkey : 0;
    return mr != NULL;
}

static void unpin_buffer(struct mb_pin *pin)
{
    ibv_dereg_mr(pin->handle);
}

static mb_status read_settings(struct mb_verbs *link, size_t *pinned)
{
    uint64_t timeout = 0;
    uint64_t level = 0;
    uint64_t traffic_class = 0;
    mb_status status = mb_setting_number(&mb_verbs_settings[MB_VERBS_TIMEOUT], 1, 3600, &timeout);
    if (status == MB_OK)
        status = mb_setting_number(&mb_verbs_settings[MB_VERBS_LEVEL], 0, 15, &level);
    if (status == MB_OK)
        status = mb_setting_number(&mb_verbs_settings[MB_VERBS_CLASS], 0, 255, &traffic_class);
    link->timeout = (unsigned)timeout;
    link->level = (unsigned)level;
    link->traffic_class = (unsigned)traffic_class;
    return status == MB_OK ? mb_pins_limit(true, pinned) : status;
}

static const char *wanted_device(const char *chosen)
{
    return *chosen != '\0' ? chosen : mb_setting_text(&mb_verbs_settings[MB_VERBS_DEVICE]);
}

static size_t completions_for(const struct mb_verbs *link)
{
    return (size_t)link->setup->ranks * (mb_verbs_queue_depth(link) + link->plan.tokens + 1);
}

/* Any rank may come to talk to all the others, so the plan leaves room for that. */
static mb_status make_plan(struct mb_verbs *link, size_t *pinned)
{
    const struct ibv_device_attr *device = &link->port.device;
    size_t ranks = (size_t)link->setup->ranks;
    /* It does nothing where the kernel keeps registered pages safe across fork by itself. */
    ibv_fork_init();
    mb_status status = mb_verbs_port_open(wanted_device(link->setup->device),
                                          mb_device_turn(link->setup), &link->port);
    if (status == MB_OK)
        status = read_settings(link, pinned);
    if (status != MB_OK)
        return status;
    size_t fixed = mb_min(ranks * (MB_VERBS_SPARE_SLOTS + 1), (size_t)device->max_cqe);
    status = mb_packet_plan_make("verbs", *pinned, ranks - 1, (device->max_cqe - fixed) / 4,
                                 &link->plan);
    if (status == MB_OK &&
        (ranks > (size_t)device->max_qp || completions_for(link) > (size_t)device->max_cqe))
        return mb_fail(MB_ERR_UNAVAILABLE, "verbs: %s: %zu ranks are too many to connect in pairs",
                       link->port.name, ranks);
    link->max_inline = MB_VERBS_MAX_INLINE;
    link->max_sge = mb_min((size_t)device->max_sge, MB_VERBS_MAX_SGE);
    return status;
}

static mb_status make_buffers(struct mb_verbs *link, size_t pinned)
{
    size_t ranks = (size_t)link->setup->ranks;
    size_t page = (size_t)getpagesize();
    size_t mail_bytes = mb_round_up(ranks * sizeof *link->mail, page);
    mb_status status = mb_fragments_init(&link->fragments, &link->plan, pinned, ranks - 1, 0);
    if (status != MB_OK)
        return status;
    link->peers = calloc(ranks, sizeof *link->peers);
    link->mail = aligned_alloc(page, mail_bytes);
    if (link->peers == NULL || link->mail == NULL)
        return mb_fail(MB_ERR_NOMEM, "verbs: no memory for %zu peers", ranks);
    for (size_t rank = 0; rank < ranks; rank++) {
        atomic_init(&link->mail[rank].in, 0);
        link->peers[rank].tokens.limit = link->plan.tokens;
    }
    link->fragments_mr = ibv_reg_mr(link->pd, link->fragments.area, link->fragments.area_bytes,
                                    IBV_ACCESS_LOCAL_WRITE);
    if (link->fragments_mr != NULL)
        link->mail_mr = ibv_reg_mr(link->pd, link->mail, ranks * sizeof *link->mail,
                                   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
    return link->mail_mr != NULL ? MB_OK : mb_verbs_refused(link, "ibv_reg_mr", errno);
}

static mb_status make_resources(struct mb_verbs *link, size_t pinned)
{
    link->pd = ibv_alloc_pd(link->port.context);
    if (link->pd == NULL)
        return mb_verbs_refused(link, "ibv_alloc_pd", errno);
    link->cq = ibv_create_cq(link->port.context, (int)completions_for(link), NULL, NULL, 0);
    if (link->cq == NULL)
        return mb_verbs_refused(link, "ibv_create_cq", errno);
    mb_pins_init(&link->pins, (struct mb_pin_device){link, pin_buffer, unpin_buffer}, pinned);
    link->reads = (struct mb_reads){.sink = link->sink,
                                    .pins = &link->pins,
                                    .post = mb_verbs_post_read,
                                    .link = link,
                                    .longest = link->port.attr.max_msg_sz};
    mb_status status = mb_reads_init(&link->reads, link->setup->ranks);
    return status == MB_OK ? make_buffers(link, pinned) : status;
}

static void destroy(struct mb_verbs *link)
{
    mb_verbs_handshake_stop(link);
    for (int rank = 0; link->peers != NULL && rank < link->setup->ranks; rank++)
        mb_verbs_release(link, rank);
    mb_pins_fini(&link->pins);
    mb_reads_fini(&link->reads);
    if (link->mail_mr != NULL)
        ibv_dereg_mr(link->mail_mr);
    if (link->fragments_mr != NULL)
        ibv_dereg_mr(link->fragments_mr);
    if (link->cq != NULL)
        ibv_destroy_cq(link->cq);
    if (link->pd != NULL)
        ibv_dealloc_pd(link->pd);
    if (link->port.context != NULL)
        ibv_close_device(link->port.context);
    mb_fragments_fini(&link->fragments);
    mb_lifeline_close(&link->line);
    free(link->cards);
    free(link->mail);
    free(link->peers);
    free(link);
}

static void declare(const struct mb_verbs *link, size_t pinned, struct mb_link_attr *attr)
{
    mb_packet_plan_declare(&link->plan, attr);
    attr->inline_size =
        mb_max(link->max_inline, sizeof(struct mb_header)) - sizeof(struct mb_header);
    attr->chains = true;
    attr->atomics = link->atomics;
    snprintf(attr->device, sizeof attr->device, "%s", link->port.name);
    snprintf(attr->notes, sizeof attr->notes,
             "layer=%s gid=%u pkey=%#x traffic_class=%u tokens=%u pinned_kib=%zu verbs_timeout=%u "
             "windows=%s",
             link->port.attr.link_layer == IBV_LINK_LAYER_ETHERNET ? "roce" : "infiniband",
             link->port.gid_index, link->port.pkey, link->traffic_class, link->plan.tokens,
             pinned >> 10, link->timeout, link->atomics ? "rma+atomics" : "rma");
}

static mb_status verbs_open(const struct mb_setup *setup, const struct mb_link_sink *sink,
                            struct mb_link_attr *attr, void **self)
{
    size_t pinned = 0;
    struct mb_verbs *link = calloc(1, sizeof *link);
    if (link == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "verbs: no memory for the link"));
    link->setup = setup;
    link->sink = sink;
    mb_list_init(&link->watching);
    mb_list_init(&link->failing);
    mb_status status = mb_packet_plan_agree(setup, make_plan(link, &pinned), &link->plan);
    if (status == MB_OK) {
        bool able = link->port.device.atomic_cap != IBV_ATOMIC_NONE;
        link->atomics = mb_setup_agree(setup, able ? MB_OK : MB_ERR_UNSUPPORTED) == MB_OK;
        status = mb_verbs_swap_cards(link, make_resources(link, pinned));
    }
    if (status == MB_OK)
        status = mb_verbs_handshake_open(link);
    if (status != MB_OK) {
        destroy(link);
        return status;
    }
    declare(link, pinned, attr);
    *self = link;
    return MB_OK;
}

static bool is_settled(const struct mb_verbs_peer *peer)
{
    return !peer->open || peer->finished == peer->posted;
}

/* The peer's device acknowledges the farewell, and so all before it, with no call from the peer. */
static void verbs_close(void *self)
{
    struct mb_verbs *link = self;
    uint64_t patience = 2 * link->timeout * MB_SECOND;
    uint64_t deadline = mb_clock_ns() + patience;
    link->closing = true;
    mb_verbs_post_chain(link);
    for (int rank = 0; rank < link->setup->ranks; rank++) {
        if (!is_settled(&link->peers[rank]))
            mb_verbs_post_farewell(link, rank);
    }
    for (int rank = 0; rank < link->setup->ranks; rank++) {
        while (!is_settled(&link->peers[rank]) && mb_clock_ns() < deadline) {
            mb_verbs_handshake_poll(link, mb_clock_coarse_ns());
            if (mb_verbs_poll(link) == 0)
                mb_clock_sleep(200 * MB_US);
        }
    }
    destroy(link);
}

static mb_status verbs_expose(void *self, int rank, const void *data, size_t len,
                              struct mb_region *region, void **handle)
{
    mb_verbs_watch(self, rank);
    return mb_pins_expose(&((struct mb_verbs *)self)->pins, data, len, region, handle);
}

static void verbs_conceal(void *self, void *handle)
{
    mb_pins_put(&((struct mb_verbs *)self)->pins, handle);
}

static mb_status verbs_read(void *self, int rank, const struct mb_region *from, void *into,
                            void *cookie)
{
    return mb_reads_start(&((struct mb_verbs *)self)->reads, rank, from, into, cookie);
}

static mb_status verbs_publish(void *self, void *base, size_t len, struct mb_region *region,
                               void **handle)
{
    return mb_pins_publish(&((struct mb_verbs *)self)->pins, base, len, region, handle);
}

static mb_status verbs_access(void *self, int rank, const struct mb_region *at,
                              const struct mb_access *access, void *cookie)
{
    struct mb_verbs *link = self;
    const struct mb_verbs_peer *peer = &link->peers[rank];
    if (MB_UNLIKELY(!peer->open)) {
        mb_verbs_call(link, rank);
        if (!peer->failed)
            return MB_ERR_AGAIN;
    }
    return mb_reads_access(&link->reads, rank, at, access, cookie);
}

static void discover(mb_found_fn *found, void *context)
{
    struct mb_verbs_port port = {0};
    ibv_fork_init(); /* it must come before any use of a device */
    mb_status status = mb_verbs_port_open(wanted_device(""), 0, &port);
    if (status == MB_OK)
        ibv_close_device(port.context);
    found(context, "verbs", status == MB_OK ? NULL : mb_last_error());
}

static const struct mb_link_ops verbs_ops = {
    .size = sizeof verbs_ops,
    .open = verbs_open,
    .close = verbs_close,
    .sendv = mb_verbs_sendv,
    .progress = mb_verbs_progress,
    .expose = verbs_expose,
    .conceal = verbs_conceal,
    .read = verbs_read,
    .batch = mb_verbs_batch,
    .watch = mb_verbs_watch,
    .publish = verbs_publish,
    .withdraw = verbs_conceal,
    .access = verbs_access,
};

const struct mb_transport mb_transport_entry = {
    .size = sizeof mb_transport_entry,
    .abi = MB_TRANSPORT_ABI,
    .name = "verbs",
    .link = &verbs_ops,
    .settings = mb_verbs_settings,
    .discover = discover,
};
