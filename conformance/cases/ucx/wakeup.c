/* Sleeping until a worker has something to do. An event that is lost shows as a hang. */
#include "conformance/cases/ucx/message.h"
#include "conformance/cases/ucx/region.h"
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>

static int descriptor(struct mb_ucp_pair *p)
{
    int fd = p->epoll;
    if (fd < 0)
        mb_ucp_must(p, "ucp_worker_get_efd", mb_ucp.worker_get_efd(p->worker, &fd));
    return fd;
}

/* False if events are waiting for progress. */
static bool arm(struct mb_ucp_pair *p)
{
    ucs_status_t status = mb_ucp.worker_arm(p->worker);
    mb_ucp_must(p, "ucp_worker_arm", status == UCS_ERR_BUSY ? UCS_OK : status);
    return status == UCS_OK;
}

static bool is_signalled(struct mb_ucp_pair *p, int milliseconds)
{
    if (p->epoll < 0)
        return poll(&(struct pollfd){descriptor(p), POLLIN}, 1, milliseconds) > 0;
    struct epoll_event event;
    if (epoll_wait(p->epoll, &event, 1, milliseconds) <= 0)
        return false;
    mb_case_expect(p->c, "event_data", event.data.ptr == p, "the worker's user data in the event",
                   "%p", event.data.ptr);
    return true;
}

static void sleep_on_descriptor(struct mb_ucp_pair *p)
{
    if (arm(p))
        is_signalled(p, -1);
}

static void sleep_in_library(struct mb_ucp_pair *p)
{
    mb_ucp_must(p, "ucp_worker_wait", mb_ucp.worker_wait(p->worker));
}

/* From now on, every wait sleeps. */
static void wait_by(struct mb_ucp_pair *p, void (*sleep)(struct mb_ucp_pair *p))
{
    p->sleep = sleep;
    mb_case_label_wait(p->c, "wakeup", "asleep until the worker has an event");
}

static void drain(struct mb_ucp_pair *p)
{
    while (mb_ucp.worker_progress(p->worker) != 0 || !arm(p))
        continue;
}

/* The message comes either to a target that is armed, or between its last progress and its arming.
 * Both ranks then sleep whenever they wait. */
static void wake_by_message(struct mb_ucp_pair *p, const struct mb_ucp_message *m, bool armed,
                            void (*sleep)(struct mb_ucp_pair *p))
{
    struct mb_ucp_op *op = NULL;
    if (p->is_target && !m->unexpected)
        op = mb_ucp_receive(p, m, m->size);
    if (armed)
        drain(p);
    while (mb_ucp.worker_progress(p->worker) != 0)
        continue;
    mb_case_barrier_still(p->c);
    if (!p->is_target)
        op = mb_ucp_send(p, m);
    mb_case_barrier_still(p->c);
    wait_by(p, sleep);
    if (!p->is_target) {
        mb_ucp_finish(op);
    } else {
        if (armed && sleep == sleep_on_descriptor)
            is_signalled(p, -1);
        else
            sleep(p);
        op = op != NULL ? op : mb_ucp_receive(p, m, m->size);
        if (op != NULL)
            mb_ucp_finish_with(op, mb_case_payload(p->c, m->number, m->size));
    }
    p->sleep = NULL;
}

static void wake_by_completion(struct mb_ucp_pair *p, const struct mb_ucp_region *region,
                               enum mb_ucp_call call, size_t size,
                               void (*sleep)(struct mb_ucp_pair *p))
{
    mb_case_barrier(p->c);
    if (p->is_target)
        return;
    wait_by(p, sleep);
    mb_ucp_finish(mb_ucp_start(
        p, call == MB_UCP_ATOMIC
               ? mb_ucp_addition(p, region, 0, 1, true)
               : mb_ucp_access(region, call, 0, mb_ucp_data_new(p, MB_UCP_BYTES, size))));
    mb_ucp_flush(p);
    p->sleep = NULL;
}

static void vary_events(struct mb_ucp_pair *p, void (*sleep)(struct mb_ucp_pair *p))
{
    enum mb_ucp_call first_access = mb_ucp_has_accesses(p) ? MB_UCP_PUT : MB_UCP_ATOMIC;
    mb_ucp_set_handler(p, 0, 0);
    struct mb_ucp_region region = mb_ucp_region_open(p, MB_UCP_REGISTERED, MB_UCP_LARGE);
    /* A send over an endpoint that is still connecting would need its sender's progress. */
    mb_ucp_flush(p);
    for (size_t i = 1; i < MB_UCP_SIZE_COUNT; i++) {
        size_t size = mb_ucp_sizes[i];
        for (enum mb_ucp_call call = MB_UCP_TAG_SEND; call <= MB_UCP_STREAM_SEND; call++)
            for (int armed = 1; armed >= 0; armed--) {
                struct mb_ucp_message m = mb_ucp_message(call, size);
                if (mb_ucp_variant(p, "call=%s size=%zu arrival=%s", mb_ucp_call_name(call), size,
                                   mb_ucp_arrival_name(!armed)))
                    wake_by_message(p, &m, armed, sleep);
            }
        for (enum mb_ucp_call call = first_access; call <= MB_UCP_ATOMIC; call++)
            if ((call != MB_UCP_ATOMIC || size == 8) &&
                mb_ucp_variant(p, "call=%s size=%zu", mb_ucp_call_name(call), size))
                wake_by_completion(p, &region, call, size, sleep);
    }
    mb_ucp_region_close(p, &region);
}

MB_UCP_BODY(wakeup, descriptor)
{
    vary_events(p, sleep_on_descriptor);
}

MB_UCP_BODY(wakeup, own_epoll)
{
    vary_events(p, sleep_on_descriptor);
}

MB_UCP_BODY(wakeup, edge)
{
    vary_events(p, sleep_on_descriptor);
}

MB_UCP_BODY(wakeup, wait)
{
    vary_events(p, sleep_in_library);
}

struct signaller {
    ucp_worker_h worker;
    ucs_status_t status;
};

static void *signal_worker(void *arg)
{
    struct signaller *signaller = arg;
    signaller->status = mb_ucp.worker_signal(signaller->worker);
    return NULL;
}

/* Any thread may signal, even a worker that is not thread safe. */
static void signal_once(struct mb_ucp_pair *p, bool from_thread, bool armed, bool waits)
{
    struct signaller signaller = {p->worker, UCS_OK};
    pthread_t thread;
    drain(p);
    if (from_thread && pthread_create(&thread, NULL, signal_worker, &signaller) != 0)
        mb_case_out_of_memory(p->c, PTHREAD_STACK_MIN);
    if (!from_thread)
        signal_worker(&signaller);
    mb_case_label_wait(p->c, "wakeup", "waiting for a signal");
    if (waits)
        sleep_in_library(p);
    if (from_thread)
        pthread_join(thread, NULL);
    mb_ucp_must(p, "ucp_worker_signal", signaller.status);
    if (!waits)
        mb_case_expect(p->c, "signalled", (!armed && !arm(p)) || is_signalled(p, 0),
                       "a signal to show on the descriptor, or to keep the worker from being armed",
                       "neither");
}

MB_UCP_BODY(wakeup, signal)
{
    static const char *const ways[] = {"descriptor", "arming", "wait"};
    for (size_t i = 0; i < 2 * MB_COUNT(ways); i++)
        if (mb_ucp_variant(p, "call=ucp_worker_signal by=%s via=%s", i % 2 ? "thread" : "caller",
                           ways[i / 2]))
            for (int round = 0; round < 3; round++)
                signal_once(p, i % 2, i / 2 == 0, i / 2 == 2);
}
