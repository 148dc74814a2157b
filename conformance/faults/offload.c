/* Planted faults in a target's own collectives and in its deferred operations. */
#include "conformance/faults/fault.h"
#include <matchbench/coll_offload.h>
#include <string.h>

static const struct mb_native_ops *sound_native;
static const struct mb_trigger_ops *sound_trigger;

static mb_status post_short(void *group, const struct mb_coll_desc *desc, void **request)
{
    struct mb_coll_desc less = *desc;
    less.bytes -= less.bytes > 8 ? 8 : 0;
    return sound_native->post(group, &less, request);
}

static mb_status post_unsigned(void *group, const struct mb_coll_desc *desc, void **request)
{
    struct mb_coll_desc other = *desc;
    if (other.reduction.type == MB_TYPE_INT16)
        other.reduction.type = MB_TYPE_UINT16;
    return sound_native->post(group, &other, request);
}

static mb_status post_no_barrier(void *group, const struct mb_coll_desc *desc, void **request)
{
    static char nothing;
    struct mb_coll_desc empty = {.size = sizeof empty, .kind = MB_COLL_BCAST, .recv = &nothing};
    return sound_native->post(group, desc->kind == MB_COLL_BARRIER ? &empty : desc, request);
}

static mb_status queue_twice(void *group, const struct mb_deferred *work)
{
    mb_status status = sound_trigger->queue(group, work);
    bool again = status == MB_OK && work->kind == MB_DEFERRED_SEND && work->threshold == 20;
    return again ? sound_trigger->queue(group, work) : status;
}

static mb_status queue_early(void *group, const struct mb_deferred *work)
{
    struct mb_deferred early = *work;
    early.threshold -= early.threshold != 0;
    return sound_trigger->queue(group, &early);
}

static mb_status queue_unless_passed(void *group, const struct mb_deferred *work)
{
    uint64_t value = 0;
    mb_status status = sound_trigger->counter_read(group, work->trigger, &value);
    return status != MB_OK || value > work->threshold ? status : sound_trigger->queue(group, work);
}

static mb_status queue_short_calc(void *group, const struct mb_deferred *work)
{
    struct mb_deferred less = *work;
    less.len -= less.kind == MB_DEFERRED_CALC && less.len > 8 ? 8 : 0;
    return sound_trigger->queue(group, &less);
}

static struct mb_native_ops native;
static struct mb_trigger_ops trigger;

static const void *extension(void *self, const char *name)
{
    (void)self;
    if (native.post != NULL && strcmp(name, MB_NATIVE_EXTENSION) == 0)
        return &native;
    return trigger.queue != NULL && strcmp(name, MB_TRIGGER_EXTENSION) == 0 ? &trigger : NULL;
}

static void extend(struct mb_matcher_ops *ops)
{
    ops->extension = extension;
}

static mb_status plant_post(mb_ep *ep, __typeof__(native.post) post)
{
    void *self = NULL;
    sound_native = mb_ep_extension(ep, MB_NATIVE_EXTENSION, &self);
    if (sound_native == NULL)
        return mb_fail(MB_ERR_UNSUPPORTED, "this fault needs a target with its own collectives");
    native = *sound_native;
    native.post = post;
    return mb_fault_alter(ep, &(struct mb_matcher_ops){0}, extend);
}

static mb_status plant_queue(mb_ep *ep, __typeof__(trigger.queue) queue)
{
    void *self = NULL;
    sound_trigger = mb_ep_extension(ep, MB_TRIGGER_EXTENSION, &self);
    if (sound_trigger == NULL)
        return mb_fail(MB_ERR_UNSUPPORTED, "this fault needs a target with deferred operations");
    trigger = *sound_trigger;
    trigger.queue = queue;
    return mb_fault_alter(ep, &(struct mb_matcher_ops){0}, extend);
}

#define PLANT(operation, how)                                                                      \
    static mb_status plant_##how(mb_ep *ep, const struct mb_fault *fault)                          \
    {                                                                                              \
        (void)fault;                                                                               \
        return plant_##operation(ep, operation##_##how);                                           \
    }

PLANT(post, short)
PLANT(post, unsigned)
PLANT(post, no_barrier)
PLANT(queue, twice)
PLANT(queue, early)
PLANT(queue, unless_passed)
PLANT(queue, short_calc)

#define MPI "mpi:openmpi"
#define SOCKETS "ofi:sockets"

static struct mb_fault faults[] = {
    {"native/short", "a non-blocking collective leaves out the last 8 bytes of each block",
     "coll/native_late_members", .target = MPI, .plant = plant_short},
    {"native/lost_sign", "16-bit integers are reduced as if they were unsigned",
     "coll/native_operators", .target = MPI, .plant = plant_unsigned},
    {"native/hasty_barrier", "a non-blocking barrier waits for nobody", "coll/native_barrier",
     .target = MPI, .plant = plant_no_barrier},
    {"trigger/twice", "one deferred send starts twice", "coll/trigger_once", .target = SOCKETS,
     .plant = plant_twice},
    {"trigger/early", "a deferred operation starts one short of its threshold",
     "coll/trigger_never_early", .target = SOCKETS, .plant = plant_early},
    {"trigger/lost", "an operation whose threshold has been passed never starts",
     "coll/trigger_already_passed", .target = SOCKETS, .plant = plant_unless_passed},
    {"trigger/short_calc", "a deferred calc leaves out its last 8 bytes", "coll/trigger_reduces",
     .target = SOCKETS, .plant = plant_short_calc},
};
MB_FAULTS(faults)
