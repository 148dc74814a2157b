#include "impl/coll/helper.h"
#include "impl/coll/group.h"
#include "impl/coll/settings.h"
#include "impl/util/clock.h"
#include "impl/util/compiler.h"
#include <hwloc.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* While its peers are late, the helper spins, then yields, and then naps between polls. */
#define SPIN_POLLS 64
#define YIELD_TIME (2 * MB_MS)
#define NAP (50 * MB_US)

struct mb_helper {
    struct mb_progress_queue *progress;
    pthread_t thread;
    pthread_cond_t work;
    pthread_cond_t finished;
    bool stop;
    bool apart; /* it has a processor to itself */
};

struct backoff {
    unsigned polls;
    uint64_t since;
};

static void back_off(struct backoff *backoff)
{
    if (backoff->polls < SPIN_POLLS) {
        if (++backoff->polls == SPIN_POLLS)
            backoff->since = mb_clock_ns();
        mb_cpu_pause();
    } else if (mb_clock_ns() - backoff->since < YIELD_TIME) {
        sched_yield();
    } else {
        mb_clock_sleep(NAP);
    }
}

static void *help(void *argument)
{
    struct mb_helper *helper = argument;
    struct mb_progress_queue *progress = helper->progress;
    struct backoff backoff = {0};
    pthread_mutex_lock(&progress->lock);
    while (!helper->stop) {
        if (mb_list_empty(&progress->busy)) {
            pthread_cond_wait(&helper->work, &progress->lock);
            backoff.polls = 0;
            continue;
        }
        unsigned moved = mb_progress_queue_run(progress);
        if (mb_list_empty(&progress->busy))
            continue;
        pthread_mutex_unlock(&progress->lock);
        if (moved + progress->ep->ops.progress(progress->ep->self) != 0)
            backoff.polls = 0;
        else
            back_off(&backoff);
        while (progress->wanted != 0)
            sched_yield();
        pthread_mutex_lock(&progress->lock);
    }
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

/* With a spare core for each rank of the host, take the one that mirrors the rank's own in the list
 * of cores, or is half the list away; else a second thread of the rank's core. NULL for neither. */
static hwloc_obj_t find_spare(hwloc_topology_t topology, hwloc_const_cpuset_t own, int neighbours)
{
    hwloc_obj_t core =
        hwloc_get_next_obj_covering_cpuset_by_type(topology, own, HWLOC_OBJ_CORE, NULL);
    if (core == NULL || !hwloc_bitmap_isincluded(own, core->cpuset))
        return NULL; /* the rank is not bound to one core, so the kernel may choose */
    unsigned cores = (unsigned)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
    if (cores >= 2 * (unsigned)neighbours && core->logical_index < (unsigned)neighbours)
        return hwloc_get_obj_by_type(topology, HWLOC_OBJ_CORE,
                                     core->logical_index + (unsigned)neighbours);
    if (cores < (unsigned)neighbours)
        return NULL;
    return hwloc_get_obj_inside_cpuset_by_type(topology, core->cpuset, HWLOC_OBJ_PU, 1);
}

/* Move the helper to a spare processor. False leaves it where its rank may run. */
static bool place_apart(const struct mb_helper *helper)
{
    const struct mb_setup *setup = &helper->progress->ep->setup;
    int neighbours = 0;
    for (int rank = 0; rank < setup->ranks; rank++)
        neighbours += setup->host[rank] == setup->host[setup->rank];
    hwloc_topology_t topology = NULL;
    if (setup->crowded || hwloc_topology_init(&topology) != 0)
        return false;
    hwloc_cpuset_t own = hwloc_bitmap_alloc();
    hwloc_obj_t spare = NULL;
    if (own != NULL && hwloc_topology_load(topology) == 0 &&
        hwloc_get_cpubind(topology, own, HWLOC_CPUBIND_THREAD) == 0)
        spare = find_spare(topology, own, neighbours);
    bool placed =
        spare != NULL && hwloc_set_thread_cpubind(topology, helper->thread, spare->cpuset, 0) == 0;
    hwloc_bitmap_free(own);
    hwloc_topology_destroy(topology);
    return placed;
}

static int create_thread(struct mb_helper *helper)
{
    /* Signals are for the application's threads. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&helper->thread, NULL, help, helper);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error != 0)
        return error;
    pthread_setname_np(helper->thread, "mb-helper");
    /* A batch thread does not push its waker off a processor that they share, so starting a
     * collective returns at once. It works without this, too. */
    pthread_setschedparam(helper->thread, SCHED_BATCH, &(struct sched_param){0});
    return 0;
}

static void free_helper(struct mb_helper *helper)
{
    helper->progress->helper = NULL;
    pthread_cond_destroy(&helper->finished);
    pthread_cond_destroy(&helper->work);
    free(helper);
}

mb_status mb_helper_start(struct mb_progress_queue *progress)
{
    static const char *const places[] = {"spare", "beside", NULL};
    unsigned place = 0;
    mb_status status = mb_setting_choice(&mb_coll_settings[MB_COLL_SET_HELPER], places, &place);
    if (status != MB_OK)
        return status;
    struct mb_helper *helper = calloc(1, sizeof *helper);
    if (helper == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for the helper thread");
    helper->progress = progress;
    pthread_cond_init(&helper->work, NULL);
    pthread_cond_init(&helper->finished, NULL);
    progress->helper = helper;
    int error = create_thread(helper);
    if (error != 0) {
        free_helper(helper);
        return mb_fail(MB_ERR_SYSTEM, "cannot start the helper thread: %s", strerror(error));
    }
    helper->apart = place == 0 && place_apart(helper);
    return MB_OK;
}

void mb_helper_stop(struct mb_helper *helper)
{
    if (helper == NULL)
        return;
    mb_progress_queue_lock(helper->progress);
    helper->stop = true;
    mb_progress_queue_unlock(helper->progress);
    mb_helper_wake(helper);
    pthread_join(helper->thread, NULL);
    free_helper(helper);
}

void mb_helper_wake(struct mb_helper *helper)
{
    pthread_cond_signal(&helper->work);
}

void mb_helper_announce(struct mb_helper *helper)
{
    pthread_cond_broadcast(&helper->finished);
}

void mb_helper_make_way(struct mb_helper *helper, const mb_coll *coll)
{
    if (helper->apart)
        return;
    mb_progress_queue_lock(helper->progress);
    while (coll->state == MB_COLL_RUNNING)
        pthread_cond_wait(&helper->finished, &helper->progress->lock);
    mb_progress_queue_unlock(helper->progress);
}
