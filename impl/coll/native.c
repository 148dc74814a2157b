/* The native engine, which hands each collective to the target's own. */
#include "impl/coll/group.h"
#include "impl/util/compiler.h"

static const struct mb_native_ops *table(const mb_group *group)
{
    return &group->offload.native;
}

static void *offload_group_of(const mb_coll *coll)
{
    return coll->unordered ? coll->offload_group : coll->group->offload_group;
}

static void adopt(mb_group *group)
{
    if (table(group)->run == NULL)
        group->run = NULL;
}

static mb_status prepare(mb_coll *coll)
{
    const struct mb_coll_desc *desc = &coll->desc;
    if (desc->kind > MB_COLL_REDUCE_SCATTER)
        return mb_fail(MB_ERR_UNSUPPORTED, "the native engine has no %s",
                       mb_coll_kind_name(desc->kind));
    if (mb_kind_reduces(desc->kind) && desc->reduction.op == MB_OP_USER)
        return mb_fail(MB_ERR_UNSUPPORTED, "the native engine has no user operators");
    mb_progress_queue_lock(coll->group->progress);
    mb_status status = table(coll->group)->check(coll->group->offload_group, desc);
    mb_progress_queue_unlock(coll->group->progress);
    return status;
}

static mb_status begin(mb_coll *coll)
{
    const mb_group *group = coll->group;
    mb_status status = table(group)->post(offload_group_of(coll), &coll->desc, &coll->engine_state);
    return status == MB_PENDING ? MB_OK : status;
}

static mb_status advance(mb_coll *coll, unsigned *moved)
{
    (void)moved;
    return table(coll->group)->test(offload_group_of(coll), coll->engine_state);
}

static mb_status run(mb_coll *coll)
{
    mb_group *group = coll->group;
    /* The library must see the group's collectives in order. */
    for (unsigned polls = 0; group->queued != 0;) {
        mb_progress_queue_lock(group->progress);
        bool all_begun = mb_list_empty(&group->queue) ||
                         MB_CONTAINER(group->queue.prev, mb_coll, in_queue)->begun;
        mb_progress_queue_unlock(group->progress);
        if (all_begun)
            break;
        mb_ep_idle(group->ep, &polls);
    }
    return table(group)->run(group->offload_group, &coll->desc);
}

const struct mb_engine_ops mb_native_engine = {
    .extension = MB_NATIVE_EXTENSION,
    .adopt = adopt,
    .prepare = prepare,
    .begin = begin,
    .advance = advance,
    .run = run,
};
