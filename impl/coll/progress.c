#include "impl/coll/group.h"
#include "impl/coll/helper.h"
#include "impl/util/compiler.h"
#include <stdio.h>
#include <stdlib.h>

struct progress_queues {
    struct mb_progress_queue caller;
    struct mb_progress_queue helped;
};

/* A group's oldest ordered collective always runs, and the others join it in order while tasks and
 * tags last. So one that has to wait, waits only for those that no later one can hold up. */
static bool may_begin(const mb_group *group, const mb_coll *coll)
{
    const mb_coll *oldest = MB_CONTAINER(group->queue.next, mb_coll, in_queue);
    return coll == oldest || (group->tasks_out + coll->schedule.peak <= group->tasks &&
                              coll->number - oldest->number <= group->tag_mask);
}

static bool is_idle(const mb_group *group)
{
    return mb_list_empty(&group->queue) && mb_list_empty(&group->unordered);
}

static size_t tasks_of(const mb_coll *coll)
{
    return coll->begun && !coll->unordered ? coll->schedule.peak : 0;
}

static void finish(mb_group *group, mb_coll *coll, mb_status result)
{
    group->tasks_out -= tasks_of(coll);
    coll->result = result;
    if (result != MB_OK)
        snprintf(coll->cause, sizeof coll->cause, "%s", mb_last_error());
    mb_list_remove(&coll->in_queue);
    if (is_idle(group)) {
        mb_list_remove(&group->in_busy);
        if (group->progress->helper == NULL)
            group->ep->hook_users--;
    }
    if (!coll->unordered)
        group->queued--;
    /* Pairs with the acquire loads in coll.c, which then read the result and the buffers. */
    atomic_store_explicit(&coll->state, MB_COLL_FINISHED, memory_order_release);
    if (group->progress->helper != NULL)
        mb_helper_announce(group->progress->helper);
}

/* False if it cannot begin yet. */
static MB_INLINE bool run_one(mb_group *group, mb_coll *coll, unsigned *moved)
{
    mb_status status = MB_OK;
    if (!coll->begun) {
        status =
            coll->unordered || may_begin(group, coll) ? group->engine->begin(coll) : MB_ERR_AGAIN;
        if (status == MB_ERR_AGAIN)
            return false;
        coll->begun = status == MB_OK;
        group->tasks_out += tasks_of(coll);
    }
    if (status == MB_OK)
        status = group->engine->advance(coll, moved);
    if (status != MB_PENDING) {
        finish(group, coll, status);
        ++*moved;
    }
    return true;
}

static unsigned run_group(mb_group *group)
{
    unsigned moved = 0;
    MB_LIST_EACH (node, &group->queue) {
        if (!run_one(group, MB_CONTAINER(node, mb_coll, in_queue), &moved))
            break;
    }
    MB_LIST_EACH (node, &group->unordered)
        run_one(group, MB_CONTAINER(node, mb_coll, in_queue), &moved);
    return moved;
}

unsigned mb_progress_queue_run(struct mb_progress_queue *progress)
{
    unsigned moved = 0;
    MB_LIST_EACH (node, &progress->busy)
        moved += run_group(MB_CONTAINER(node, mb_group, in_busy));
    return moved;
}

void mb_progress_queue_submit(mb_coll *coll)
{
    mb_group *group = coll->group;
    struct mb_progress_queue *progress = group->progress;
    coll->begun = false;
    atomic_store_explicit(&coll->state, MB_COLL_RUNNING, memory_order_relaxed);
    mb_progress_queue_lock(progress);
    if (is_idle(group)) {
        mb_list_append(&progress->busy, &group->in_busy);
        if (progress->helper == NULL)
            group->ep->hook_users++;
    }
    if (coll->unordered) {
        mb_list_append(&group->unordered, &coll->in_queue);
        if (progress->helper == NULL)
            run_one(group, coll, &(unsigned){0});
    } else {
        mb_coll_take_turn(coll);
        mb_list_append(&group->queue, &coll->in_queue);
        group->queued++;
        if (progress->helper == NULL)
            run_group(group);
    }
    mb_progress_queue_unlock(progress);
    if (progress->helper != NULL)
        mb_helper_wake(progress->helper);
}

static unsigned ride(void *context)
{
    struct mb_progress_queue *progress = &((struct progress_queues *)context)->caller;
    if (progress->shared && (progress->wanted != 0 || pthread_mutex_trylock(&progress->lock) != 0))
        return 0;
    unsigned moved = mb_progress_queue_run(progress);
    mb_progress_queue_unlock(progress);
    return moved;
}

static void init_progress(struct mb_progress_queue *progress, mb_ep *ep)
{
    progress->ep = ep;
    progress->shared = (ep->setup.flags & MB_OPEN_THREADS) != 0;
    pthread_mutex_init(&progress->lock, NULL);
    mb_list_init(&progress->groups);
    mb_list_init(&progress->busy);
}

static void stop_progress(struct mb_progress_queue *progress)
{
    mb_helper_stop(progress->helper);
    MB_LIST_EACH (node, &progress->groups)
        mb_group_end_offload(MB_CONTAINER(node, mb_group, in_progress));
}

static void stop_progress_queues(void *context)
{
    struct progress_queues *progress_queues = context;
    progress_queues->caller.ep->hook_users = 0;
    stop_progress(&progress_queues->helped);
    stop_progress(&progress_queues->caller);
}

static void free_progress(struct mb_progress_queue *progress)
{
    MB_LIST_EACH (node, &progress->groups)
        mb_group_destroy(MB_CONTAINER(node, mb_group, in_progress));
    pthread_mutex_destroy(&progress->lock);
}

/* Only now has the matcher let go of the scratch memory of abandoned collectives. */
static void free_progress_queues(void *context)
{
    struct progress_queues *progress_queues = context;
    free_progress(&progress_queues->helped);
    free_progress(&progress_queues->caller);
    free(progress_queues);
}

static mb_status find_progress(mb_ep *ep, enum mb_engine engine,
                               struct mb_progress_queue **progress)
{
    struct progress_queues *progress_queues = ep->progress_hook.context;
    if (progress_queues == NULL) {
        progress_queues = calloc(1, sizeof *progress_queues);
        if (progress_queues == NULL)
            return mb_fail(MB_ERR_NOMEM, "no memory for collectives");
        init_progress(&progress_queues->caller, ep);
        init_progress(&progress_queues->helped, ep);
        ep->progress_hook = (struct mb_progress_hook){.run = ride,
                                                      .close = stop_progress_queues,
                                                      .release = free_progress_queues,
                                                      .context = progress_queues};
    }
    *progress = engine == MB_ENGINE_THREAD ? &progress_queues->helped : &progress_queues->caller;
    if (engine == MB_ENGINE_THREAD && progress_queues->helped.helper == NULL)
        return mb_helper_start(&progress_queues->helped);
    return MB_OK;
}

mb_status mb_progress_queue_find(mb_ep *ep, enum mb_engine engine,
                                 struct mb_progress_queue **progress)
{
    static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&making);
    mb_status status = find_progress(ep, engine, progress);
    pthread_mutex_unlock(&making);
    return status;
}
