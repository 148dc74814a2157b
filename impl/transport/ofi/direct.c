/* The extension for callers that open libfabric objects of their own. */
#include "impl/transport/ofi/ofi.h"
#include <stdio.h>
#include <string.h>

static struct fi_info *direct_hints(void *self)
{
    struct fi_info *hints = mb_ofi_hints(0);
    if (hints != NULL)
        hints->domain_attr->data_progress = ((struct mb_ofi *)self)->progress;
    return hints;
}

static mb_status direct_select(void *self, const struct fi_info *hints, struct fi_info **info)
{
    struct mb_setup setup = *((struct mb_ofi *)self)->setup;
    char core[64];
    snprintf(core, sizeof core, "%.*s", (int)strcspn(setup.argument, ";"), setup.argument);
    if (hints->ep_attr->type != FI_EP_RDM)
        setup.argument = core;
    return mb_ofi_select(&setup, hints, info);
}

const struct mb_ofi_direct_ops mb_ofi_direct_ops = {
    .hints = direct_hints,
    .select = direct_select,
    .fabric = fi_fabric,
    .dupinfo = fi_dupinfo,
    .freeinfo = fi_freeinfo,
    .tostr = fi_tostr,
    .version = fi_version,
    .strerror = fi_strerror,
};
