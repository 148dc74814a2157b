/* Progress queues: the groups that one driver moves on. An endpoint has one for the caller's
 * progress, and one for the helper thread. */
#ifndef MB_COLL_PROGRESS_H
#define MB_COLL_PROGRESS_H

#include "impl/util/list.h"
#include <matchbench/coll.h>
#include <pthread.h>
#include <stdatomic.h>

struct mb_helper;

struct mb_progress_queue {
    mb_ep *ep;
    bool shared;              /* several threads use it, so the lock is taken */
    struct mb_helper *helper; /* NULL in the caller's progress queue */
    atomic_uint wanted;       /* threads that are waiting for the lock */
    pthread_mutex_t lock;
    struct mb_list groups;
    struct mb_list busy; /* the groups with collectives in flight */
};

/* The endpoint's progress queue for an engine. It is made on first use, and freed by mb_close(). */
mb_status mb_progress_queue_find(mb_ep *ep, enum mb_engine engine,
                                 struct mb_progress_queue **progress);

static inline void mb_progress_queue_lock(struct mb_progress_queue *progress)
{
    if (progress->shared) {
        progress->wanted++;
        pthread_mutex_lock(&progress->lock);
        progress->wanted--;
    }
}

static inline void mb_progress_queue_unlock(struct mb_progress_queue *progress)
{
    if (progress->shared)
        pthread_mutex_unlock(&progress->lock);
}

/* Put a collective in flight. */
void mb_progress_queue_submit(mb_coll *coll);

/* Move every collective on, with the progress queue locked. Returns 0 if nothing happened. */
unsigned mb_progress_queue_run(struct mb_progress_queue *progress);

#endif
