/* The ofi module: opening and closing the matcher, and its table. */
#include "impl/transport/ofi/ofi.h"
#include "impl/transport/ofi/coll.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t capabilities(const struct mb_ofi *ofi, size_t max_iov)
{
    const struct fi_info *info = ofi->port.info;
    /* The tagged interface includes peek, claim, discard and cancel: none has a bit of its own.
     * A provider claims order by answering hints that demand it, whatever it writes back. */
    uint64_t caps = MB_CAP_ORDER | MB_CAP_PROBE | MB_CAP_CLAIM | MB_CAP_DISCARD | MB_CAP_CANCEL;
    if (ofi->layout.maskable)
        caps |= MB_CAP_ANY_TAG;
    if (ofi->layout.maskable || ofi->source_in_data)
        caps |= MB_CAP_ANY_SOURCE;
    if (ofi->claims.levels[MB_OFI_MATCH_COMPLETE])
        caps |= MB_CAP_SSEND;
    if (max_iov > 1)
        caps |= MB_CAP_IOVEC;
    if (ofi->offers_self)
        caps |= MB_CAP_SELF;
    if (ofi->offers_threads)
        caps |= MB_CAP_THREADS;
    if ((info->caps & FI_RMA) != 0 && ofi->claims.levels[MB_OFI_DELIVERY_COMPLETE])
        caps |= MB_CAP_RMA;
    return caps;
}

static void describe(const struct mb_ofi *ofi, struct mb_attr *attr)
{
    const struct fi_info *info = ofi->port.info;
    uint32_t provider = info->fabric_attr->prov_version;
    attr->max_iov = mb_max(1, mb_min(info->tx_attr->iov_limit, info->rx_attr->iov_limit));
    attr->capabilities = capabilities(ofi, attr->max_iov);
    attr->max_tag = ofi->layout.tag_mask;
    attr->max_context = (uint32_t)(ofi->layout.usable >> ofi->layout.context_shift);
    attr->family = MB_FAMILY_LIBFABRIC;
    attr->max_message = info->ep_attr->max_msg_size;
    attr->edges[0] = ofi->claims.inject_size;
    snprintf(attr->library, sizeof attr->library, "libfabric");
    /* fi_tostr() gives the library's release for this type, whatever it is pointed at. */
    snprintf(attr->version, sizeof attr->version, "%s", fi_tostr(&provider, FI_TYPE_VERSION));
    mb_attr_set_file(attr, (const void *)fi_version);
    mb_ofi_device_describe(ofi->setup, info, attr->device, sizeof attr->device);
    bool reports_order = (info->tx_attr->msg_order & info->rx_attr->msg_order & FI_ORDER_SAS) != 0;
    snprintf(attr->notes, sizeof attr->notes,
             "provider=%s provider_version=%u.%u source=%s tag_format=%#" PRIx64 " mode=%#" PRIx64
             " mr_mode=%#x progress=%s domain=%s rx_size=%zu%s",
             info->fabric_attr->prov_name, (unsigned)FI_MAJOR(provider),
             (unsigned)FI_MINOR(provider), ofi->source_in_data ? "data" : "tag",
             info->ep_attr->mem_tag_format, info->mode, (unsigned)info->domain_attr->mr_mode,
             info->domain_attr->data_progress == FI_PROGRESS_AUTO ? "auto" : "manual",
             info->domain_attr->name, info->rx_attr->size,
             reports_order ? "" : " order=unreported");
}

static void ofi_close(void *self)
{
    struct mb_ofi *ofi = self;
    if (!mb_ofi_binds_regions(&ofi->port))
        mb_ofi_port_stop(&ofi->port);
    MB_LIST_EACH (link, &ofi->pinned)
        mb_ofi_unpin(ofi, MB_CONTAINER(link, struct mb_ofi_pins, link));
    mb_ofi_port_close(&ofi->port);
    mb_gpu_close(ofi->gpu);
    mb_pool_fini(&ofi->requests);
    pthread_mutex_destroy(&ofi->lock);
    free(ofi);
}

static mb_status ofi_open(const struct mb_setup *setup, struct mb_attr *attr, void **self)
{
    struct mb_ofi *ofi = calloc(1, sizeof *ofi);
    if (ofi == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "libfabric: no memory for an endpoint"));
    ofi->setup = setup;
    pthread_mutex_init(&ofi->lock, NULL);
    mb_pool_init(&ofi->requests, sizeof(struct mb_ofi_request), MB_POOL_UNLIMITED);
    mb_list_init(&ofi->pinned);
    mb_status status = mb_ofi_port_open(&ofi->port, setup, mb_ofi_negotiate(ofi));
    if (status == MB_OK)
        status = mb_setup_agree(setup, mb_ofi_at_fault(mb_ofi_pin_spare(ofi)));
    if (status != MB_OK) {
        ofi_close(ofi);
        return status;
    }
    describe(ofi, attr);
    mb_ofi_describe_hmem(ofi, attr);
    *self = ofi;
    return MB_OK;
}

static const void *ofi_extension(void *self, const char *name)
{
    (void)self;
    if (strcmp(name, MB_NATIVE_EXTENSION) == 0)
        return &mb_ofi_native_ops;
    if (strcmp(name, MB_TRIGGER_EXTENSION) == 0)
        return &mb_ofi_trigger_ops;
    if (strcmp(name, MB_OFI_DIRECT) == 0)
        return &mb_ofi_direct_ops;
    return strcmp(name, MB_OFI_RAW) == 0 ? &mb_ofi_raw_ops : NULL;
}

static void ofi_discover(mb_found_fn *found, void *context)
{
    struct fi_info *hints = mb_ofi_tagged_hints();
    mb_ofi_discover("ofi", hints, found, context);
    fi_freeinfo(hints);
}

static const struct mb_matcher_ops matcher = {
    .size = sizeof matcher,
    .open = ofi_open,
    .close = ofi_close,
    .progress = mb_ofi_progress,
    .send = mb_ofi_send,
    .ssend = mb_ofi_ssend,
    .sendv = mb_ofi_sendv,
    .ssendv = mb_ofi_ssendv,
    .recv = mb_ofi_recv,
    .recvv = mb_ofi_recvv,
    .test = mb_ofi_test,
    .inspect = mb_ofi_inspect,
    .cancel = mb_ofi_cancel,
    .probe = mb_ofi_probe,
    .claim = mb_ofi_claim,
    .message_recv = mb_ofi_message_recv,
    .message_recvv = mb_ofi_message_recvv,
    .message_discard = mb_ofi_message_discard,
    .window_open = mb_ofi_window_open,
    .window_close = mb_ofi_window_close,
    .remote_open = mb_ofi_remote_open,
    .remote_close = mb_ofi_remote_close,
    .put = mb_ofi_put,
    .get = mb_ofi_get,
    .extension = ofi_extension,
};

const struct mb_transport mb_transport_entry = {
    .size = sizeof mb_transport_entry,
    .abi = MB_TRANSPORT_ABI,
    .name = "ofi",
    .matcher = &matcher,
    .settings = mb_ofi_settings,
    .discover = ofi_discover,
};
