/* Asking a provider for what the matcher needs, and learning what else it advertises. */
#include "impl/transport/ofi/ofi.h"
#include "impl/util/clock.h"
#include <inttypes.h>

enum { SOURCE, PROGRESS, ANSWER_TIMEOUT };

const struct mb_setting mb_ofi_settings[] = {
    [SOURCE] = {"MB_OFI_SOURCE", "tag",
                "what carries the source: tag (match bits) or data (directed receive and CQ data)"},
    [PROGRESS] = {"MB_OFI_PROGRESS", "manual",
                  "the data progress to ask for: manual, auto, or any (the provider's choice)"},
    [ANSWER_TIMEOUT] = {"MB_OFI_ANSWER_TIMEOUT", "20",
                        "seconds that a provider may take to answer a peek or a discard"},
    {NULL, NULL, NULL},
};

uint64_t mb_ofi_level_flag(enum mb_ofi_level level)
{
    static const uint64_t flags[MB_OFI_LEVELS] = {
        [MB_OFI_INJECT_COMPLETE] = FI_INJECT_COMPLETE,
        [MB_OFI_TRANSMIT_COMPLETE] = FI_TRANSMIT_COMPLETE,
        [MB_OFI_DELIVERY_COMPLETE] = FI_DELIVERY_COMPLETE,
        [MB_OFI_MATCH_COMPLETE] = FI_MATCH_COMPLETE,
    };
    return flags[level];
}

struct fi_info *mb_ofi_tagged_hints(void)
{
    struct fi_info *hints = mb_ofi_hints(FI_TAGGED);
    /* A list and its descriptors last until the completion, and no put carries CQ data. */
    if (hints != NULL)
        hints->mode |= FI_ASYNC_IOV | FI_RX_CQ_DATA;
    return hints;
}

static mb_status read_settings(struct mb_ofi *ofi, struct fi_info *hints)
{
    static const char *const sources[] = {"tag", "data", NULL};
    static const char *const progresses[] = {"manual", "auto", "any", NULL};
    static const enum fi_progress models[] = {FI_PROGRESS_MANUAL, FI_PROGRESS_AUTO,
                                              FI_PROGRESS_UNSPEC};
    unsigned source = 0;
    unsigned progress = 0;
    uint64_t seconds = 0;
    mb_status status = mb_setting_choice(&mb_ofi_settings[SOURCE], sources, &source);
    if (status == MB_OK)
        status = mb_setting_choice(&mb_ofi_settings[PROGRESS], progresses, &progress);
    if (status == MB_OK)
        status = mb_setting_number(&mb_ofi_settings[ANSWER_TIMEOUT], 1, 86400, &seconds);
    ofi->source_in_data = source == 1;
    ofi->answer_ns = seconds * MB_SECOND;
    hints->domain_attr->data_progress = ofi->progress = models[progress];
    return status;
}

/* Ask whether the provider meets these hints too. Only a failure to ask is an error. With take,
 * the attributes that it answers with replace the port's. */
static mb_status inquire(struct mb_ofi *ofi, const struct fi_info *hints, bool take, bool *met)
{
    struct fi_info *info = NULL;
    mb_status status = mb_ofi_select(ofi->setup, hints, &info);
    *met = status == MB_OK;
    fi_freeinfo(*met && take ? ofi->port.info : info);
    if (*met && take)
        ofi->port.info = info;
    return status == MB_ERR_UNAVAILABLE ? MB_OK : status;
}

static mb_status need_threads(struct mb_ofi *ofi, struct fi_info *hints)
{
    bool met = false;
    hints->domain_attr->threading = FI_THREAD_SAFE;
    mb_status status = inquire(ofi, hints, true, &met);
    if (status != MB_OK || met)
        return status;
    return mb_fail(MB_ERR_UNSUPPORTED, "libfabric's %s does not offer FI_THREAD_SAFE",
                   ofi->setup->argument);
}

static mb_status need_source_in_data(struct mb_ofi *ofi, struct fi_info *hints)
{
    bool met = false;
    hints->caps |= FI_DIRECTED_RECV;
    hints->domain_attr->cq_data_size = sizeof(uint32_t);
    mb_status status = inquire(ofi, hints, true, &met);
    if (status != MB_OK || met)
        return status;
    return mb_fail(MB_ERR_UNSUPPORTED,
                   "MB_OFI_SOURCE=data: libfabric's %s does not offer FI_DIRECTED_RECV with "
                   "4 bytes of remote CQ data",
                   ofi->setup->argument);
}

static mb_status wish_for(struct mb_ofi *ofi, struct fi_info *hints, uint64_t caps, bool *met)
{
    uint64_t before = hints->caps;
    hints->caps |= caps;
    mb_status status = inquire(ofi, hints, true, met);
    if (!*met)
        hints->caps = before;
    return status;
}

static mb_status wish_for_hmem(struct mb_ofi *ofi, struct fi_info *hints)
{
    bool met = false;
    hints->domain_attr->mr_mode |= FI_MR_HMEM;
    mb_status status = wish_for(ofi, hints, FI_HMEM, &met);
    if (!met)
        hints->domain_attr->mr_mode &= ~FI_MR_HMEM;
    return status == MB_OK && met ? mb_gpu_open((unsigned)ofi->setup->memory_kinds, &ofi->gpu)
                                  : status;
}

/* A provider advertises a completion level by accepting it as an endpoint's default. */
static mb_status learn_levels(struct mb_ofi *ofi, struct fi_info *hints)
{
    mb_status status = MB_OK;
    ofi->claims.levels[MB_OFI_DEFAULT_COMPLETE] = true;
    for (enum mb_ofi_level level = MB_OFI_INJECT_COMPLETE; level < MB_OFI_LEVELS && status == MB_OK;
         level++) {
        hints->tx_attr->op_flags = mb_ofi_level_flag(level);
        status = inquire(ofi, hints, false, &ofi->claims.levels[level]);
    }
    hints->tx_attr->op_flags = 0;
    return status;
}

static mb_status learn_extras(struct mb_ofi *ofi, struct fi_info *hints)
{
    bool has_rma = false;
    ofi->offers_self = true;
    mb_status status =
        ofi->setup->hosts == 1 ? MB_OK : wish_for(ofi, hints, FI_LOCAL_COMM, &ofi->offers_self);
    if (status == MB_OK && ofi->setup->memory_kinds != 0)
        status = wish_for_hmem(ofi, hints);
    if (status == MB_OK)
        status = wish_for(ofi, hints, FI_RMA, &has_rma);
    if (status == MB_OK)
        status = learn_levels(ofi, hints);
    hints->domain_attr->threading = FI_THREAD_SAFE;
    return status == MB_OK ? inquire(ofi, hints, false, &ofi->offers_threads) : status;
}

static mb_status adopt(struct mb_ofi *ofi)
{
    const struct fi_info *info = ofi->port.info;
    const struct mb_setup *setup = ofi->setup;
    uint64_t format = info->ep_attr->mem_tag_format;
    if (!mb_ofi_layout_init(format, ofi->source_in_data ? 0 : setup->ranks, &ofi->layout))
        return mb_fail(MB_ERR_UNSUPPORTED,
                       "libfabric's %s: tag format %#" PRIx64 " has too few bits for %d ranks",
                       setup->argument, format, setup->ranks);
    ofi->own_source = ((uint64_t)setup->rank << ofi->layout.source_shift) & ofi->layout.source_mask;
    ofi->registers_local = mb_ofi_registers_local(&ofi->port);
    ofi->claims.usable = ofi->layout.usable;
    ofi->claims.fields = mb_ofi_format_fields(format);
    ofi->claims.inject_size = info->tx_attr->inject_size;
    ofi->claims.data_bytes = info->domain_attr->cq_data_size;
    ofi->claims.directed = ofi->source_in_data;
    return MB_OK;
}

static mb_status bargain(struct mb_ofi *ofi, struct fi_info *hints)
{
    mb_status status = read_settings(ofi, hints);
    if (status == MB_OK)
        status = mb_ofi_device_impose(ofi->setup);
    if (status == MB_OK)
        status = mb_ofi_select(ofi->setup, hints, &ofi->port.info);
    if (status == MB_OK && ofi->threads)
        status = need_threads(ofi, hints);
    if (status == MB_OK && ofi->source_in_data)
        status = need_source_in_data(ofi, hints);
    if (status == MB_OK)
        status = learn_extras(ofi, hints);
    return status == MB_OK ? adopt(ofi) : status;
}

mb_status mb_ofi_negotiate(struct mb_ofi *ofi)
{
    struct fi_info *hints = mb_ofi_tagged_hints();
    if (hints == NULL)
        return mb_fail(MB_ERR_NOMEM, "libfabric: no memory for hints");
    ofi->threads = (ofi->setup->flags & MB_OPEN_THREADS) != 0;
    mb_status status = bargain(ofi, hints);
    fi_freeinfo(hints);
    return status;
}
