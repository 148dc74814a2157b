/* A group's pool of collectives. One that is given back keeps its tasks and its scratch memory, so
 * a call like an earlier one builds nothing and allocates nothing. */
#include "impl/base/sized.h"
#include "impl/coll/group.h"
#include "impl/util/compiler.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_SPARE = 8, RECENT_SPARES = 3, MAX_KEPT_SCRATCH = 8 << 20 };

static MB_INLINE bool alike(const struct mb_coll_desc *a, const struct mb_coll_desc *b)
{
    const struct mb_reduction *x = &a->reduction;
    const struct mb_reduction *y = &b->reduction;
    if (a->kind != b->kind || a->bytes != b->bytes || a->root != b->root || x->op != y->op ||
        (a->send == MB_IN_PLACE) != (b->send == MB_IN_PLACE) ||
        (a->recv == MB_IN_PLACE) != (b->recv == MB_IN_PLACE))
        return false;
    if (x->op != MB_OP_USER)
        return x->type == y->type;
    return x->function == y->function && x->context == y->context &&
           x->element_size == y->element_size && x->commutative == y->commutative;
}

static const void *list_of(const struct mb_coll_desc *desc, enum mb_coll_list list)
{
    const void *const lists[] = {desc->send_bytes, desc->send_offsets, desc->recv_bytes,
                                 desc->recv_offsets};
    return lists[list];
}

static MB_NOINLINE bool lists_alike(const mb_coll *coll, const struct mb_coll_desc *desc)
{
    size_t size = (size_t)coll->group->shape.size;
    for (enum mb_coll_list list = 0; list < MB_LIST_COUNT; list++) {
        const void *given = list_of(desc, list);
        if (coll->schedule.reads[list] &&
            (given == NULL ||
             memcmp(coll->lists + list * size, given, size * sizeof *coll->lists) != 0))
            return false;
    }
    return true;
}

/* False with no memory. */
static bool keep_lists(mb_coll *coll, const struct mb_coll_desc *desc)
{
    size_t size = (size_t)coll->group->shape.size;
    if (coll->lists == NULL &&
        (coll->lists = reallocarray(NULL, MB_LIST_COUNT * size, sizeof *coll->lists)) == NULL)
        return false;
    for (enum mb_coll_list list = 0; list < MB_LIST_COUNT; list++) {
        if (coll->schedule.reads[list])
            memcpy(coll->lists + list * size, list_of(desc, list), size * sizeof *coll->lists);
    }
    return true;
}

static MB_NOINLINE mb_coll *make_or_recycle(mb_group *group)
{
    mb_coll *coll = NULL;
    if (group->spare == MAX_SPARE) {
        coll = MB_CONTAINER(group->spares.prev, mb_coll, in_group);
        mb_list_remove(&coll->in_group);
        group->spare--;
    } else if ((coll = calloc(1, sizeof *coll)) == NULL) {
        return NULL;
    }
    coll->group = group;
    coll->reusable = false;
    return coll;
}

static MB_INLINE bool suits(const mb_coll *coll, const struct mb_coll_desc *desc)
{
    return coll->reusable && alike(&coll->desc, desc) &&
           (!mb_kind_has_lists(desc->kind) || lists_alike(coll, desc));
}

/* A spare that suits desc; or else one that is not reusable, to be built. */
static MB_INLINE mb_coll *find(mb_group *group, const struct mb_coll_desc *desc)
{
    MB_LIST_EACH (node, &group->spares) {
        mb_coll *coll = MB_CONTAINER(node, mb_coll, in_group);
        if (suits(coll, desc)) {
            mb_list_remove(node);
            group->spare--;
            return coll;
        }
    }
    return make_or_recycle(group);
}

static bool make_room(mb_coll *coll)
{
    const struct mb_schedule *schedule = &coll->schedule;
    if (coll->scratch_room < schedule->scratch) {
        char *scratch = aligned_alloc(MB_CACHE_LINE, schedule->scratch);
        if (scratch == NULL)
            return false;
        scratch[0] = 0; /* a barrier sends this byte */
        free(coll->areas[MB_AREA_SCRATCH]);
        coll->areas[MB_AREA_SCRATCH] = scratch;
        coll->scratch_room = schedule->scratch;
    }
    if (coll->iov_room < schedule->runs) {
        struct iovec *iov = reallocarray(coll->iov, schedule->runs, sizeof *iov);
        if (iov == NULL)
            return false;
        coll->iov = iov;
        coll->iov_room = schedule->runs;
    }
    return true;
}

static MB_NOINLINE mb_status build(mb_coll *coll, const struct mb_coll_desc *desc)
{
    const mb_group *group = coll->group;
    size_t element = 1;
    mb_status status = MB_OK;
    if (mb_kind_reduces(desc->kind))
        status = mb_reduction_resolve(&desc->reduction, &element, &coll->kernel);
    if (status == MB_OK)
        status = mb_schedule_build(&group->shape, &group->limits, desc, element, &coll->schedule);
    if (status != MB_OK)
        return status;
    if (!make_room(coll))
        return mb_fail(MB_ERR_NOMEM, "%s: no memory for %zu bytes of scratch",
                       mb_coll_kind_name(desc->kind), coll->schedule.scratch);
    coll->desc = *desc;
    coll->desc.size = sizeof coll->desc; /* a newer program gives more than is kept */
    coll->reusable = !mb_kind_has_lists(desc->kind) || keep_lists(coll, desc);
    return MB_OK;
}

/* Of the targets that carry collectives out themselves, only MPI says that it takes device memory.
 */
static mb_status prepare(mb_coll *coll)
{
    mb_ep *ep = coll->group->ep;
    if (ep->attr.family != MB_FAMILY_MPI &&
        (mb_gpu_holds(ep->gpu, coll->desc.send) || mb_gpu_holds(ep->gpu, coll->desc.recv)))
        return mb_fail(MB_ERR_UNSUPPORTED, "this engine takes no device memory");
    return coll->group->engine->prepare(coll);
}

static MB_INLINE mb_status bind(mb_coll *coll, const struct mb_coll_desc *desc)
{
    const bool *uses = coll->schedule.uses;
    if (MB_UNLIKELY(uses[MB_AREA_SEND] && (desc->send == NULL || desc->send == MB_IN_PLACE)))
        return mb_fail(MB_ERR_ARG, "%s: this rank needs a send buffer",
                       mb_coll_kind_name(desc->kind));
    if (MB_UNLIKELY(uses[MB_AREA_RECV] && (desc->recv == NULL || desc->recv == MB_IN_PLACE)))
        return mb_fail(MB_ERR_ARG, "%s: this rank needs a receive buffer",
                       mb_coll_kind_name(desc->kind));
    if (MB_UNLIKELY(desc->send == desc->recv) && uses[MB_AREA_SEND] && uses[MB_AREA_RECV] &&
        !mb_kind_has_lists(desc->kind))
        return mb_fail(MB_ERR_ARG, "%s: the two buffers are the same; use MB_IN_PLACE",
                       mb_coll_kind_name(desc->kind));
    coll->desc.send = desc->send;
    coll->desc.recv = desc->recv;
    coll->areas[MB_AREA_SEND] = (char *)desc->send;
    coll->areas[MB_AREA_RECV] = desc->recv;
    return coll->group->engine->prepare != NULL ? prepare(coll) : MB_OK;
}

static MB_NOINLINE mb_status take_shorter(mb_group *group, const struct mb_coll_desc *desc,
                                          mb_coll **coll)
{
    if (group == NULL || desc == NULL || desc->size <= sizeof desc->size)
        return mb_fail(MB_ERR_ARG, "a collective needs a group, and a descriptor with its size");
    struct mb_coll_desc whole;
    mb_sized_copy(desc, sizeof whole, &whole);
    whole.size = sizeof whole;
    return mb_coll_take(group, &whole, coll);
}

mb_status mb_coll_take(mb_group *group, const struct mb_coll_desc *desc, mb_coll **coll)
{
    if (MB_UNLIKELY(group == NULL || desc == NULL || desc->size < sizeof *desc))
        return take_shorter(group, desc, coll);
    mb_progress_queue_lock(group->progress);
    mb_coll *found = find(group, desc);
    if (MB_LIKELY(found != NULL))
        mb_list_append(&group->held, &found->in_group);
    mb_progress_queue_unlock(group->progress);
    if (MB_UNLIKELY(found == NULL))
        return mb_fail(MB_ERR_NOMEM, "no memory for a collective");
    mb_status status = MB_LIKELY(found->reusable) ? MB_OK : build(found, desc);
    if (MB_LIKELY(status == MB_OK))
        status = bind(found, desc);
    if (MB_UNLIKELY(status != MB_OK)) {
        mb_coll_give_back(found);
        return status;
    }
    *coll = found;
    return MB_OK;
}

mb_status mb_coll_run_spare(mb_group *group, const struct mb_coll_desc *desc)
{
    struct mb_list *node = group->spares.next;
    for (int i = 0; i < RECENT_SPARES && node != &group->spares; i++, node = node->next) {
        mb_coll *coll = MB_CONTAINER(node, mb_coll, in_group);
        if (!suits(coll, desc))
            continue;
        mb_status status = bind(coll, desc);
        if (MB_UNLIKELY(status != MB_OK))
            return status;
        mb_coll_take_turn(coll);
        return group->run(coll);
    }
    return MB_NO_MATCH;
}

void mb_coll_give_back(mb_coll *coll)
{
    mb_group *group = coll->group;
    mb_coll *surplus = NULL;
    mb_progress_queue_lock(group->progress);
    mb_list_remove(&coll->in_group);
    if (MB_UNLIKELY(coll->scratch_room > MAX_KEPT_SCRATCH || group->spare == MAX_SPARE)) {
        surplus = coll;
    } else {
        mb_list_append(group->spares.next, &coll->in_group); /* at the front */
        group->spare++;
    }
    bool last = group->closed && mb_list_empty(&group->held);
    if (MB_UNLIKELY(surplus != NULL))
        mb_coll_destroy(surplus);
    if (MB_UNLIKELY(last))
        mb_list_remove(&group->in_progress);
    mb_progress_queue_unlock(group->progress);
    if (MB_UNLIKELY(last))
        mb_group_destroy(group);
}

void mb_coll_destroy(mb_coll *coll)
{
    if (coll->group->engine->forget != NULL)
        coll->group->engine->forget(coll);
    mb_schedule_fini(&coll->schedule);
    free(coll->areas[MB_AREA_SCRATCH]);
    free(coll->iov);
    free(coll->lists);
    free(coll);
}
