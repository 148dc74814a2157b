/* The public calls on collectives. */
#include "impl/coll/group.h"
#include "impl/coll/helper.h"
#include "impl/util/compiler.h"

static enum mb_coll_state state_of(const mb_coll *coll)
{
    /* Pairs with the release store in progress.c's finish(). */
    return atomic_load_explicit(&coll->state, memory_order_acquire);
}

mb_status mb_coll_check(mb_group *group, const struct mb_coll_desc *desc)
{
    mb_coll *coll = NULL;
    mb_status status = mb_coll_take(group, desc, &coll);
    if (status == MB_OK)
        mb_coll_give_back(coll);
    return status;
}

/* Whether a blocking call can bypass the progress queue. The members need not agree on that, except
 * where it chooses between a library's own blocking and non-blocking calls. */
static bool may_run_directly(const mb_group *group)
{
    return group->queued == 0 || group->engine == &mb_native_engine;
}

static MB_NOINLINE mb_status take_and_run(mb_group *group, const struct mb_coll_desc *desc)
{
    mb_coll *coll = NULL;
    mb_status status = mb_coll_take(group, desc, &coll);
    if (MB_UNLIKELY(status != MB_OK))
        return status;
    if (MB_UNLIKELY(coll->group->run == NULL || !may_run_directly(coll->group))) {
        coll->persistent = false;
        mb_progress_queue_submit(coll);
        return mb_coll_wait(coll);
    }
    mb_coll_take_turn(coll);
    status = coll->group->run(coll);
    mb_coll_give_back(coll);
    return status;
}

mb_status mb_coll_run(mb_group *group, const struct mb_coll_desc *desc)
{
    bool plain = group != NULL && desc != NULL && desc->size >= sizeof *desc &&
                 !group->progress->shared && group->run != NULL && may_run_directly(group);
    mb_status status = MB_LIKELY(plain) ? mb_coll_run_spare(group, desc) : MB_NO_MATCH;
    return MB_LIKELY(status != MB_NO_MATCH) ? status : take_and_run(group, desc);
}

mb_status mb_coll_create(mb_group *group, const struct mb_coll_desc *desc, mb_coll **coll)
{
    if (coll == NULL)
        return mb_fail(MB_ERR_ARG, "there is nowhere to put the collective's handle");
    mb_status status = mb_coll_take(group, desc, coll);
    if (status == MB_OK)
        (*coll)->persistent = true;
    return status;
}

mb_status mb_coll_post(mb_group *group, const struct mb_coll_desc *desc, mb_coll **coll)
{
    mb_status status = mb_coll_create(group, desc, coll);
    if (status != MB_OK)
        return status;
    (*coll)->persistent = false;
    mb_progress_queue_submit(*coll);
    return MB_PENDING;
}

mb_status mb_coll_start(mb_coll *coll)
{
    if (coll == NULL || !coll->persistent || state_of(coll) != MB_COLL_IDLE)
        return mb_fail(MB_ERR_ARG, "only an idle persistent collective can be started");
    mb_progress_queue_submit(coll);
    return MB_PENDING;
}

mb_status mb_coll_inspect(const mb_coll *coll)
{
    if (coll == NULL)
        return mb_fail(MB_ERR_ARG, "there is no collective to look at");
    enum mb_coll_state state = state_of(coll);
    if (state == MB_COLL_RUNNING)
        return MB_PENDING;
    if (state == MB_COLL_IDLE || coll->result == MB_OK)
        return MB_OK;
    return mb_fail(coll->result, "%s", coll->cause);
}

static mb_status conclude(mb_coll *coll)
{
    mb_status status = mb_coll_inspect(coll);
    if (coll == NULL || status == MB_PENDING)
        return status;
    atomic_store_explicit(&coll->state, MB_COLL_IDLE, memory_order_relaxed);
    if (!coll->persistent)
        mb_coll_give_back(coll);
    return status;
}

/* The helper thread drives the target for its own collectives, and the caller for the others. */
static bool needs_caller(const mb_coll *coll)
{
    return coll->group->progress->helper == NULL || coll->group->ep->hook_users != 0;
}

mb_status mb_coll_test(mb_coll *coll)
{
    if (coll != NULL && state_of(coll) == MB_COLL_RUNNING && needs_caller(coll))
        mb_progress(coll->group->ep);
    return conclude(coll);
}

mb_status mb_coll_wait(mb_coll *coll)
{
    for (unsigned polls = 0; coll != NULL && state_of(coll) == MB_COLL_RUNNING;) {
        if (!needs_caller(coll))
            mb_helper_make_way(coll->group->progress->helper, coll);
        else if (mb_progress(coll->group->ep) != 0)
            polls = 0;
        if (state_of(coll) == MB_COLL_RUNNING)
            mb_relax(coll->group->ep, &polls);
    }
    return conclude(coll);
}

void mb_coll_free(mb_coll *coll)
{
    if (coll == NULL)
        return;
    if (coll->unordered) {
        mb_coll_wait(coll);
        mb_progress_queue_lock(coll->group->progress);
        mb_coll_end_unordered(coll);
        mb_progress_queue_unlock(coll->group->progress);
    }
    coll->persistent = false;
    mb_coll_wait(coll);
}
