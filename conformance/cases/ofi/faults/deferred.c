/* Faults in deferred work. */
#include "conformance/cases/ofi/faults/overlay.h"

static int queue_one_early(struct fid *fid, int command, void *argument)
{
    struct fi_deferred_work *work = argument;
    if (command == FI_QUEUE_WORK)
        work->threshold--;
    return SOUND(fid->ops)->control(fid, command, argument);
}

static int queue_set_as_add(struct fid *fid, int command, void *argument)
{
    struct fi_deferred_work *work = argument;
    if (command == FI_QUEUE_WORK && work->op_type == FI_OP_CNTR_SET)
        work->op_type = FI_OP_CNTR_ADD;
    return SOUND(fid->ops)->control(fid, command, argument);
}

MB_FI_FAULT(ofi_cntr, early_work, deferred_transfers, "flags=none by=add call=fi_writemsg size=8",
            "deferred work starts one below its threshold", .domain_fid.control = queue_one_early)
MB_FI_FAULT(ofi_cntr, deferred_set_adds, deferred_updates, "by=add op=set", "a deferred set adds",
            .domain_fid.control = queue_set_as_add)
