/* The public calls for put, get and atomics, and their counters. */
#include "impl/endpoint/check.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct mb_counter {
    _Atomic uint64_t finished;
    _Atomic uint64_t failed;
    pthread_mutex_t lock; /* guards the rest */
    mb_status error;      /* the first since the last wait */
    char cause[256];
};

mb_status mb_window_open(mb_ep *ep, void *base, size_t len, struct mb_window_key *key,
                         mb_window **window)
{
    if ((base == NULL && len > 0) || key == NULL || window == NULL)
        return mb_refuse_null();
    *key = (struct mb_window_key){{0}};
    return ep->ops.window_open(ep->self, base, len, key, window);
}

static mb_status check_direct(unsigned flags, struct mb_window_key *key, mb_window **window)
{
    if (key == NULL || window == NULL)
        return mb_refuse_null();
    *key = (struct mb_window_key){{0}};
    if ((flags & ~MB_WINDOW_THIS_HOST) != 0)
        return mb_fail(MB_ERR_ARG, "a window has no flag %#x", flags & ~MB_WINDOW_THIS_HOST);
    return MB_OK;
}

mb_status mb_window_open_direct(mb_ep *ep, void *base, size_t len, unsigned flags,
                                struct mb_window_key *key, mb_window **window)
{
    mb_status status = check_direct(flags, key, window);
    return status == MB_OK ? ep->ops.window_open_direct(ep->self, base, len, flags, key, window)
                           : status;
}

mb_status mb_window_allocate(mb_ep *ep, size_t len, size_t alignment, unsigned flags, void **base,
                             struct mb_window_key *key, mb_window **window)
{
    if ((alignment & (alignment - 1)) != 0)
        return mb_fail(MB_ERR_ARG, "an alignment of %zu is not a power of two", alignment);
    mb_status status = base != NULL ? check_direct(flags, key, window) : mb_refuse_null();
    return status == MB_OK
               ? ep->ops.window_allocate(ep->self, len, alignment, flags, base, key, window)
               : status;
}

void mb_window_close(mb_ep *ep, mb_window *window)
{
    if (window != NULL)
        ep->ops.window_close(ep->self, window);
}

mb_status mb_remote_open(mb_ep *ep, int rank, const struct mb_window_key *key, mb_remote **remote)
{
    if (!mb_send_fits(ep, mb_key_of(0, rank, 0)) || key == NULL || remote == NULL)
        return mb_refuse_send(ep, mb_key_of(0, rank, 0), NULL, 0);
    return ep->ops.remote_open(ep->self, rank, key, remote);
}

void mb_remote_close(mb_ep *ep, mb_remote *remote)
{
    if (remote != NULL)
        ep->ops.remote_close(ep->self, remote);
}

mb_status mb_remote_map(mb_ep *ep, mb_remote *remote, void **base)
{
    if (remote == NULL || base == NULL)
        return mb_refuse_null();
    return ep->ops.remote_map(ep->self, remote, base);
}

int mb_remote_is_direct(mb_ep *ep, const mb_remote *remote)
{
    return remote != NULL && ep->ops.remote_is_direct(ep->self, remote);
}

void *mb_remote_address(mb_ep *ep, mb_remote *remote)
{
    return remote != NULL ? ep->ops.remote_address(ep->self, remote) : NULL;
}

mb_status mb_put(mb_ep *ep, mb_remote *remote, size_t offset, const void *buf, size_t len,
                 mb_counter *counter)
{
    if (!mb_buffer_fits(ep, buf, len) || remote == NULL || counter == NULL)
        return mb_refuse_buffer(ep, buf, len);
    return ep->ops.put(ep->self, remote, offset, buf, len, counter);
}

mb_status mb_get(mb_ep *ep, mb_remote *remote, size_t offset, void *buf, size_t len,
                 mb_counter *counter)
{
    if (!mb_buffer_fits(ep, buf, len) || remote == NULL || counter == NULL)
        return mb_refuse_buffer(ep, buf, len);
    return ep->ops.get(ep->self, remote, offset, buf, len, counter);
}

static mb_status start_runs(mb_ep *ep, mb_remote *remote, bool put, const struct mb_run *runs,
                            size_t count, mb_counter *counter)
{
    if (remote == NULL || counter == NULL || (runs == NULL && count > 0))
        return mb_refuse_null();
    for (size_t i = 0; i < count; i++) {
        if (runs[i].buf == NULL && runs[i].len > 0)
            return mb_refuse_null();
    }
    return ep->ops.access_runs(ep->self, remote, put, runs, count, counter);
}

mb_status mb_put_runs(mb_ep *ep, mb_remote *remote, const struct mb_run *runs, size_t count,
                      mb_counter *counter)
{
    return start_runs(ep, remote, true, runs, count, counter);
}

mb_status mb_get_runs(mb_ep *ep, mb_remote *remote, const struct mb_run *runs, size_t count,
                      mb_counter *counter)
{
    return start_runs(ep, remote, false, runs, count, counter);
}

static mb_status start_atomic(mb_ep *ep, mb_remote *remote, size_t offset, struct mb_access access,
                              mb_counter *counter)
{
    if (remote == NULL || access.local == NULL || counter == NULL)
        return mb_refuse_null();
    return ep->ops.atomic(ep->self, remote, offset, &access, counter);
}

mb_status mb_fetch_add(mb_ep *ep, mb_remote *remote, size_t offset, uint64_t addend,
                       uint64_t *before, mb_counter *counter)
{
    struct mb_access access = {MB_ACCESS_FETCH_ADD, before, sizeof *before, addend, 0};
    return start_atomic(ep, remote, offset, access, counter);
}

mb_status mb_compare_swap(mb_ep *ep, mb_remote *remote, size_t offset, uint64_t expected,
                          uint64_t desired, uint64_t *before, mb_counter *counter)
{
    struct mb_access access = {MB_ACCESS_COMPARE_SWAP, before, sizeof *before, desired, expected};
    return start_atomic(ep, remote, offset, access, counter);
}

mb_status mb_counter_open(mb_counter **counter)
{
    if (counter == NULL)
        return mb_refuse_null();
    mb_counter *fresh = calloc(1, sizeof *fresh);
    if (fresh == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for a counter");
    pthread_mutex_init(&fresh->lock, NULL);
    *counter = fresh;
    return MB_OK;
}

void mb_counter_close(mb_counter *counter)
{
    if (counter != NULL)
        pthread_mutex_destroy(&counter->lock);
    free(counter);
}

void mb_counter_add(mb_counter *counter, mb_status result)
{
    if (result != MB_OK) {
        pthread_mutex_lock(&counter->lock);
        if (counter->error == MB_OK) {
            counter->error = result;
            snprintf(counter->cause, sizeof counter->cause, "%s", mb_last_error());
        }
        pthread_mutex_unlock(&counter->lock);
        atomic_fetch_add_explicit(&counter->failed, 1, memory_order_relaxed);
    }
    /* Pairs with the acquire load in mb_counter_finished(), which then sees a get's bytes. */
    atomic_fetch_add_explicit(&counter->finished, 1, memory_order_release);
}

uint64_t mb_counter_finished(const mb_counter *counter)
{
    return atomic_load_explicit(&counter->finished, memory_order_acquire);
}

uint64_t mb_counter_failed(const mb_counter *counter)
{
    return atomic_load_explicit(&counter->failed, memory_order_relaxed);
}

mb_status mb_counter_wait(mb_ep *ep, mb_counter *counter, uint64_t threshold)
{
    if (counter == NULL)
        return mb_refuse_null();
    for (unsigned polls = 0; mb_counter_finished(counter) < threshold;)
        mb_ep_idle(ep, &polls);
    if (mb_counter_failed(counter) == 0)
        return MB_OK;
    pthread_mutex_lock(&counter->lock);
    mb_status error = counter->error;
    if (error != MB_OK)
        mb_fail(error, "%s", counter->cause);
    counter->error = MB_OK;
    pthread_mutex_unlock(&counter->lock);
    return error;
}
