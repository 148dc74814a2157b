/* What the native and trigger engines share: a group's endpoint, and libfabric's names. */
#include "impl/transport/ofi/coll.h"
#include "impl/transport/ofi/ofi.h"

/* Deferred work is meant to run by itself, so it asks for automatic progress first. */
static mb_status select_for(const struct mb_ofi *ofi, uint64_t caps, struct fi_info **info)
{
    struct mb_setup setup = *ofi->setup;
    setup.device = ofi->port.info->domain_attr->name;
    struct fi_info *hints = mb_ofi_hints(caps);
    if (hints == NULL)
        return mb_fail(MB_ERR_NOMEM, "libfabric: no memory for hints");
    if (caps & FI_TRIGGER)
        hints->domain_attr->data_progress = FI_PROGRESS_AUTO;
    else
        hints->domain_attr->mr_mode &= ~FI_MR_LOCAL;
    mb_status status = mb_ofi_select(&setup, hints, info);
    if (status == MB_ERR_UNAVAILABLE && (caps & FI_TRIGGER)) {
        hints->domain_attr->data_progress = FI_PROGRESS_UNSPEC;
        status = mb_ofi_select(&setup, hints, info);
    }
    fi_freeinfo(hints);
    if (status == MB_ERR_UNAVAILABLE)
        return mb_fail(MB_ERR_UNSUPPORTED, "libfabric's %s does not offer %s", setup.argument,
                       caps & FI_TRIGGER ? "FI_TRIGGER with tagged messages and atomics"
                                         : "FI_COLLECTIVE without FI_MR_LOCAL");
    return status;
}

mb_status mb_ofi_group_available(void *self, uint64_t caps)
{
    struct fi_info *info = NULL;
    mb_status status = select_for(self, caps, &info);
    fi_freeinfo(info);
    return status;
}

static struct mb_setup setup_of(const struct mb_ofi *ofi, const struct mb_members *members)
{
    struct mb_setup setup = *ofi->setup;
    setup.rank = members->runtime.rank;
    setup.ranks = members->runtime.ranks;
    setup.runtime = &members->runtime;
    return setup;
}

mb_status mb_ofi_group_open(void *self, uint64_t caps, const struct mb_members *members,
                            struct mb_setup *setup, struct mb_ofi_port *port)
{
    *setup = setup_of(self, members);
    port->optional = true;
    return mb_ofi_port_open(port, setup, select_for(self, caps, &port->info));
}

mb_status mb_ofi_group_refuse(void *self, const struct mb_members *members)
{
    struct mb_setup setup = setup_of(self, members);
    return mb_setup_agree(&setup, mb_fail(MB_ERR_NOMEM, "libfabric: no memory for a group"));
}

enum fi_datatype mb_ofi_datatype(enum mb_type type)
{
    static const enum fi_datatype types[] = {FI_INT8,   FI_UINT8, FI_INT16,  FI_UINT16, FI_INT32,
                                             FI_UINT32, FI_INT64, FI_UINT64, FI_FLOAT,  FI_DOUBLE};
    return types[type];
}

enum fi_op mb_ofi_operator(enum mb_op op)
{
    static const enum fi_op ops[] = {FI_SUM, FI_PROD, FI_MIN,  FI_MAX, FI_BAND,
                                     FI_BOR, FI_BXOR, FI_LAND, FI_LOR, FI_LXOR};
    return ops[op];
}
