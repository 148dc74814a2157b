#include "impl/coll/group.h"
#include "impl/coll/helper.h"
#include "impl/util/compiler.h"
#include <stdio.h>
#include <stdlib.h>

struct lanes {
    struct mb_lane caller;
    struct mb_lane helped;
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
        if (group->lane->helper == NULL)
            group->ep->riding--;
    }
    if (!coll->unordered)
        group->queued--;
    /* Pairs with the acquire loads in coll.c, which then read the result and the buffers. */
    atomic_store_explicit(&coll->state, MB_COLL_FINISHED, memory_order_release);
    if (group->lane->helper != NULL)
        mb_helper_announce(group->lane->helper);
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

unsigned mb_lane_run(struct mb_lane *lane)
{
    unsigned moved = 0;
    MB_LIST_EACH (node, &lane->busy)
        moved += run_group(MB_CONTAINER(node, mb_group, in_busy));
    return moved;
}

void mb_lane_submit(mb_coll *coll)
{
    mb_group *group = coll->group;
    struct mb_lane *lane = group->lane;
    coll->begun = false;
    atomic_store_explicit(&coll->state, MB_COLL_RUNNING, memory_order_relaxed);
    mb_lane_lock(lane);
    if (is_idle(group)) {
        mb_list_append(&lane->busy, &group->in_busy);
        if (lane->helper == NULL)
            group->ep->riding++;
    }
    if (coll->unordered) {
        mb_list_append(&group->unordered, &coll->in_queue);
        if (lane->helper == NULL)
            run_one(group, coll, &(unsigned){0});
    } else {
        mb_coll_take_turn(coll);
        mb_list_append(&group->queue, &coll->in_queue);
        group->queued++;
        if (lane->helper == NULL)
            run_group(group);
    }
    mb_lane_unlock(lane);
    if (lane->helper != NULL)
        mb_helper_wake(lane->helper);
}

static unsigned ride(void *context)
{
    struct mb_lane *lane = &((struct lanes *)context)->caller;
    if (lane->shared && (lane->wanted != 0 || pthread_mutex_trylock(&lane->lock) != 0))
        return 0;
    unsigned moved = mb_lane_run(lane);
    mb_lane_unlock(lane);
    return moved;
}

static void init_lane(struct mb_lane *lane, mb_ep *ep)
{
    lane->ep = ep;
    lane->shared = (ep->setup.flags & MB_OPEN_THREADS) != 0;
    pthread_mutex_init(&lane->lock, NULL);
    mb_list_init(&lane->groups);
    mb_list_init(&lane->busy);
}

static void stop_lane(struct mb_lane *lane)
{
    mb_helper_stop(lane->helper);
    MB_LIST_EACH (node, &lane->groups)
        mb_group_end_offload(MB_CONTAINER(node, mb_group, in_lane));
}

static void stop_lanes(void *context)
{
    struct lanes *lanes = context;
    lanes->caller.ep->riding = 0;
    stop_lane(&lanes->helped);
    stop_lane(&lanes->caller);
}

static void free_lane(struct mb_lane *lane)
{
    MB_LIST_EACH (node, &lane->groups)
        mb_group_destroy(MB_CONTAINER(node, mb_group, in_lane));
    pthread_mutex_destroy(&lane->lock);
}

/* Only now has the matcher let go of the scratch memory of abandoned collectives. */
static void free_lanes(void *context)
{
    struct lanes *lanes = context;
    free_lane(&lanes->helped);
    free_lane(&lanes->caller);
    free(lanes);
}

static mb_status find_lane(mb_ep *ep, enum mb_engine engine, struct mb_lane **lane)
{
    struct lanes *lanes = ep->rider.context;
    if (lanes == NULL) {
        lanes = calloc(1, sizeof *lanes);
        if (lanes == NULL)
            return mb_fail(MB_ERR_NOMEM, "no memory for collectives");
        init_lane(&lanes->caller, ep);
        init_lane(&lanes->helped, ep);
        ep->rider = (struct mb_rider){
            .run = ride, .close = stop_lanes, .release = free_lanes, .context = lanes};
    }
    *lane = engine == MB_ENGINE_THREAD ? &lanes->helped : &lanes->caller;
    if (engine == MB_ENGINE_THREAD && lanes->helped.helper == NULL)
        return mb_helper_start(&lanes->helped);
    return MB_OK;
}

mb_status mb_lane_find(mb_ep *ep, enum mb_engine engine, struct mb_lane **lane)
{
    static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&making);
    mb_status status = find_lane(ep, engine, lane);
    pthread_mutex_unlock(&making);
    return status;
}
