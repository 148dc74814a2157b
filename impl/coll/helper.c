#include "impl/coll/helper.h"
#include "impl/coll/group.h"
#include "impl/coll/settings.h"
#include "impl/coll/spare.h"
#include "impl/util/clock.h"
#include "impl/util/compiler.h"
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

/* Move the helper to a spare processor. False leaves it where its rank may run. */
static bool place_apart(const struct mb_helper *helper)
{
    const struct mb_setup *setup = &helper->progress->ep->setup;
    int neighbours = 0;
    for (int rank = 0; rank < setup->ranks; rank++)
        neighbours += setup->host[rank] == setup->host[setup->rank];
    cpu_set_t own, allowed, spare;
    if (setup->crowded || sched_getaffinity(0, sizeof own, &own) != 0)
        return false;
    /* Asked for every processor, the kernel grants those that the job may use. */
    memset(&allowed, 0xff, sizeof allowed);
    bool found = pthread_setaffinity_np(helper->thread, sizeof allowed, &allowed) == 0 &&
                 pthread_getaffinity_np(helper->thread, sizeof allowed, &allowed) == 0 &&
                 mb_spare_find("/sys/devices/system/cpu", &allowed, &own, neighbours, &spare);
    return pthread_setaffinity_np(helper->thread, sizeof own, found ? &spare : &own) == 0 && found;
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
