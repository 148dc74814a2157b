/* Lanes: the groups that one driver moves on. An endpoint has one for the caller's progress, and
 * one for the helper thread. */
#ifndef MB_COLL_LANE_H
#define MB_COLL_LANE_H

#include "impl/util/list.h"
#include <matchbench/coll.h>
#include <pthread.h>
#include <stdatomic.h>

struct mb_helper;

struct mb_lane {
    mb_ep *ep;
    bool shared;              /* several threads use it, so the lock is taken */
    struct mb_helper *helper; /* NULL in the caller's lane */
    atomic_uint wanted;       /* threads that are waiting for the lock */
    pthread_mutex_t lock;
    struct mb_list groups;
    struct mb_list busy; /* the groups with collectives in flight */
};

/* The endpoint's lane for an engine. It is made on first use, and freed by mb_close(). */
mb_status mb_lane_find(mb_ep *ep, enum mb_engine engine, struct mb_lane **lane);

static inline void mb_lane_lock(struct mb_lane *lane)
{
    if (lane->shared) {
        lane->wanted++;
        pthread_mutex_lock(&lane->lock);
        lane->wanted--;
    }
}

static inline void mb_lane_unlock(struct mb_lane *lane)
{
    if (lane->shared)
        pthread_mutex_unlock(&lane->lock);
}

/* Put a collective in flight. */
void mb_lane_submit(mb_coll *coll);

/* Move every collective on, with the lane locked. Returns 0 if nothing happened. */
unsigned mb_lane_run(struct mb_lane *lane);

#endif
