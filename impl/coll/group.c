/* Opening and closing groups. */
#include "impl/coll/group.h"
#include "impl/base/sized.h"
#include "impl/coll/settings.h"
#include "impl/util/compiler.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PIECE ((size_t)1 << 30) /* any library's lengths reach this far */
#define LONG_BLOCK 8192
#define MAX_TAG_MASK UINT16_MAX

static const struct mb_engine_ops *const engines[] = {
    [MB_ENGINE_HOST] = &mb_host_engine,     [MB_ENGINE_THREAD] = &mb_thread_engine,
    [MB_ENGINE_CHAIN] = &mb_chain_engine,   [MB_ENGINE_TRIGGER] = &mb_trigger_engine,
    [MB_ENGINE_NATIVE] = &mb_native_engine,
};

static bool is_complete(const union mb_offload *offload, bool native)
{
    const struct mb_trigger_ops *trigger = &offload->trigger;
    if (!offload->base.available || !offload->base.open || !offload->base.close)
        return false;
    if (native)
        return offload->native.check && offload->native.post && offload->native.test;
    return trigger->limit && trigger->counter_open && trigger->counter_close &&
           trigger->counter_add && trigger->counter_read && trigger->queue;
}

static mb_status find_offload(mb_ep *ep, const struct mb_engine_ops *engine,
                              union mb_offload *offload, void **self)
{
    const void *theirs = mb_ep_extension(ep, engine->extension, self);
    bool native = engine == &mb_native_engine;
    if (theirs == NULL)
        return mb_fail(MB_ERR_UNSUPPORTED, "%s has no %s", ep->target,
                       native ? "collectives of its own" : "triggered operations");
    mb_sized_copy(theirs, sizeof *offload, offload);
    if (!is_complete(offload, native))
        return mb_fail(MB_ERR_UNSUPPORTED, "the %s table of %s lacks a required operation",
                       engine->extension, ep->target);
    return MB_OK;
}

static mb_status check_offload(mb_ep *ep, enum mb_engine engine)
{
    void *self = NULL;
    union mb_offload offload = {0};
    mb_status status = find_offload(ep, engines[engine], &offload, &self);
    return status == MB_OK ? offload.base.available(self) : status;
}

mb_status mb_engine_check(mb_ep *ep, enum mb_engine engine)
{
    if (ep == NULL || mb_engine_name(engine) == NULL)
        return mb_fail(MB_ERR_ARG, "there is no such endpoint or engine");
    if (!(ep->attr.capabilities & MB_CAP_ORDER))
        return mb_fail(MB_ERR_UNSUPPORTED, "collectives need ordered messages, which %s lacks",
                       ep->target);
    if (engine == MB_ENGINE_THREAD && !(ep->setup.flags & MB_OPEN_THREADS))
        return mb_fail(MB_ERR_UNSUPPORTED, "the thread engine needs MB_OPEN_THREADS");
    if (engine == MB_ENGINE_CHAIN && !(ep->attr.capabilities & MB_CAP_CHAIN))
        return mb_fail(MB_ERR_UNSUPPORTED, "%s takes no lists of work requests", ep->target);
    return engines[engine]->extension != NULL ? check_offload(ep, engine) : MB_OK;
}

/* Fill group->ranks and the shape. seen and host are zeroed, with an entry for each rank. */
static mb_status list_members(mb_group *group, const int *ranks, int count, bool *seen, int *host)
{
    const mb_ep *ep = group->ep;
    int me = -1;
    for (int i = 0; i < count; i++) {
        int rank = ranks != NULL ? ranks[i] : i;
        if (rank < 0 || rank >= ep->setup.ranks)
            return mb_fail(MB_ERR_ARG, "a group names rank %d, in a job of %d", rank,
                           ep->setup.ranks);
        if (seen[rank])
            return mb_fail(MB_ERR_ARG, "a group names rank %d twice", rank);
        seen[rank] = true;
        group->ranks[i] = rank;
        host[i] = ep->setup.host[rank];
        me = rank == ep->setup.rank ? i : me;
    }
    if (me < 0)
        return mb_fail(MB_ERR_ARG, "rank %d is not in the group that it opens", ep->setup.rank);
    return mb_shape_init(&group->shape, me, count, ep->setup.hosts > 1 ? host : NULL);
}

static mb_status set_members(mb_group *group, const struct mb_group_config *config)
{
    int ranks = group->ep->setup.ranks;
    int count = config->ranks != NULL ? config->count : ranks;
    if (count < 1 || count > ranks)
        return mb_fail(MB_ERR_ARG, "a group of %d ranks, in a job of %d", count, ranks);
    group->ranks = calloc((size_t)count, sizeof *group->ranks);
    bool *seen = calloc((size_t)ranks, sizeof *seen);
    int *host = calloc((size_t)count, sizeof *host);
    mb_status status = group->ranks != NULL && seen != NULL && host != NULL
                           ? list_members(group, config->ranks, count, seen, host)
                           : mb_fail(MB_ERR_NOMEM, "no memory for a group of %d ranks", count);
    free(host);
    free(seen);
    return status;
}

static mb_status set_limits(mb_group *group)
{
    uint64_t fragment = 0;
    uint64_t tasks = 0;
    mb_status status =
        mb_setting_number(&mb_coll_settings[MB_COLL_SET_FRAGMENT], 64, MAX_PIECE, &fragment);
    if (status == MB_OK)
        status = mb_setting_number(&mb_coll_settings[MB_COLL_SET_TASKS], 1, 1 << 20, &tasks);
    const struct mb_attr *attr = &group->ep->attr;
    group->tasks = tasks;
    group->limits = (struct mb_limits){
        .fragment = fragment,
        .long_block = LONG_BLOCK,
        .max_message = mb_max(mb_min(attr->max_message, MAX_PIECE), 1),
        .max_iov = attr->capabilities & MB_CAP_IOVEC ? mb_max(attr->max_iov, 1) : 1,
    };
    group->max_tag = attr->max_tag;
    for (group->tag_mask = MAX_TAG_MASK; group->tag_mask > group->max_tag / 2;)
        group->tag_mask /= 2;
    return status;
}

static mb_status swap_among_members(void *context, const void *mine, size_t len, void *all)
{
    struct mb_coll_desc desc = {
        .size = sizeof desc, .kind = MB_COLL_ALLGATHER, .send = mine, .recv = all, .bytes = len};
    return mb_coll_run(context, &desc);
}

mb_status mb_group_open_offload(mb_group *group, const struct mb_engine_ops *engine, void **opened)
{
    void *self = NULL;
    union mb_offload offload = {0};
    struct mb_members members = {
        .size = sizeof members,
        .ranks = group->ranks,
        .context = group->callers_context,
        .runtime = {sizeof members.runtime, group->shape.rank, group->shape.size, group,
                    swap_among_members},
    };
    mb_status status = find_offload(group->ep, engine, &offload, &self);
    if (status == MB_OK)
        status = offload.base.open(self, &members, opened);
    if (status == MB_OK && group->offload.base.close == NULL)
        group->offload = offload;
    return status;
}

/* The group runs on the host engine meanwhile, which carries the members' addresses. */
static mb_status open_offload(mb_group *group, const struct mb_group_config *config)
{
    mb_status status = mb_group_open_offload(group, engines[config->engine], &group->offload_group);
    if (status != MB_OK)
        return status;
    MB_LIST_EACH (node, &group->spares)
        MB_CONTAINER(node, mb_coll, in_group)->reusable = false;
    return MB_OK;
}

static void set_engine(mb_group *group, enum mb_engine engine)
{
    group->engine = engines[engine];
    group->run = group->engine->run;
    if (group->engine->adopt != NULL)
        group->engine->adopt(group);
}

static mb_status make_group(mb_ep *ep, const struct mb_group_config *config, mb_group **made)
{
    struct mb_progress_queue *progress = NULL;
    mb_status status = mb_progress_queue_find(ep, config->engine, &progress);
    if (status != MB_OK)
        return status;
    mb_group *group = calloc(1, sizeof *group);
    if (group == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for a group");
    group->ep = ep;
    group->progress = progress;
    group->context = mb_ep_shadow_context(ep, config->context);
    group->callers_context = config->context;
    set_engine(group, MB_ENGINE_HOST);
    mb_list_init(&group->queue);
    mb_list_init(&group->unordered);
    mb_list_init(&group->held);
    mb_list_init(&group->spares);
    status = set_members(group, config);
    if (status == MB_OK)
        status = set_limits(group);
    if (status == MB_OK && engines[config->engine]->extension != NULL)
        status = open_offload(group, config);
    if (status != MB_OK) {
        mb_group_destroy(group);
        return status;
    }
    set_engine(group, config->engine);
    mb_progress_queue_lock(progress);
    mb_list_append(&progress->groups, &group->in_progress);
    mb_progress_queue_unlock(progress);
    *made = group;
    return MB_OK;
}

mb_status mb_group_open(mb_ep *ep, const struct mb_group_config *config, mb_group **group)
{
    struct mb_group_config whole = MB_GROUP_CONFIG_INIT;
    if (config != NULL)
        mb_sized_copy(config, sizeof whole, &whole);
    if (ep == NULL || group == NULL || whole.size <= sizeof whole.size)
        return mb_fail(MB_ERR_ARG, "a group needs an endpoint, and a configuration with its size");
    if (whole.context > ep->attr.max_context)
        return mb_fail(MB_ERR_ARG, "context %" PRIu32 " is above the highest, %" PRIu32,
                       whole.context, ep->attr.max_context);
    mb_status status = mb_engine_check(ep, whole.engine);
    return status == MB_OK ? make_group(ep, &whole, group) : status;
}

void mb_group_close(mb_group *group)
{
    if (group == NULL)
        return;
    mb_progress_queue_lock(group->progress);
    group->closed = true;
    bool unused = mb_list_empty(&group->held);
    if (unused)
        mb_list_remove(&group->in_progress);
    mb_progress_queue_unlock(group->progress);
    if (unused)
        mb_group_destroy(group);
}

void mb_group_end_offload(mb_group *group)
{
    MB_LIST_EACH (node, &group->held)
        mb_coll_end_unordered(MB_CONTAINER(node, mb_coll, in_group));
    if (group->offload.base.close != NULL)
        group->offload.base.close(group->offload_group);
    memset(&group->offload, 0, sizeof group->offload);
}

void mb_group_destroy(mb_group *group)
{
    mb_group_end_offload(group);
    MB_LIST_EACH (node, &group->held)
        mb_coll_destroy(MB_CONTAINER(node, mb_coll, in_group));
    MB_LIST_EACH (node, &group->spares)
        mb_coll_destroy(MB_CONTAINER(node, mb_coll, in_group));
    mb_shape_fini(&group->shape);
    free(group->ranks);
    free(group);
}

int mb_group_rank(const mb_group *group)
{
    return group->shape.rank;
}

int mb_group_size(const mb_group *group)
{
    return group->shape.size;
}
