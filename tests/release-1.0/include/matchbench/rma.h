/* Put and get over windows, with completion counters. They need MB_CAP_RMA.
 * A window's owner may have to make progress for an access to complete. */
#ifndef MATCHBENCH_RMA_H
#define MATCHBENCH_RMA_H

#include <matchbench.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mb_window mb_window;   /* local memory that other ranks may access */
typedef struct mb_remote mb_remote;   /* another rank's window, ready for use here */
typedef struct mb_counter mb_counter; /* counts finished puts and gets */

/* Names a window. Plain bytes: send it to the ranks that may use the window. */
struct mb_window_key {
    unsigned char bytes[256];
};

/* Open len bytes at base to the ranks that are given *key. The memory stays the caller's. */
MB_API mb_status mb_window_open(mb_ep *ep, void *base, size_t len, struct mb_window_key *key,
                                mb_window **window);

/* Close a window. On a link, later accesses fail with MB_ERR_RANGE and touch nothing. */
MB_API void mb_window_close(mb_ep *ep, mb_window *window);

/* Prepare to access the window that rank opened. Close it after its accesses have finished. */
MB_API mb_status mb_remote_open(mb_ep *ep, int rank, const struct mb_window_key *key,
                                mb_remote **remote);
MB_API void mb_remote_close(mb_ep *ep, mb_remote *remote);

/* Start to write or read len bytes at offset in a window. The counter rises by one when a put's
 * bytes are in the window, or a get's are in buf; leave buf alone until then. Accesses are not
 * ordered with each other or with messages. On a link, one that does not lie wholly inside the
 * window touches nothing, and is counted as failed with MB_ERR_RANGE.
 *   MB_OK         started, and it will be counted exactly once
 *   MB_ERR_AGAIN  not started; the reference stack never answers this
 * No other error is counted either. */
MB_API mb_status mb_put(mb_ep *ep, mb_remote *remote, size_t offset, const void *buf, size_t len,
                        mb_counter *counter);
MB_API mb_status mb_get(mb_ep *ep, mb_remote *remote, size_t offset, void *buf, size_t len,
                        mb_counter *counter);

/* A counter starts at zero, and must outlive the accesses that name it. */
MB_API mb_status mb_counter_open(mb_counter **counter);
MB_API void mb_counter_close(mb_counter *counter);

/* How many accesses have finished, the failed ones included, and how many of them failed. */
MB_API uint64_t mb_counter_finished(const mb_counter *counter);
MB_API uint64_t mb_counter_failed(const mb_counter *counter);

/* Make progress until at least threshold accesses have finished. Returns MB_OK, or the error of
 * the first access that has failed since the last wait. */
MB_API mb_status mb_counter_wait(mb_ep *ep, mb_counter *counter, uint64_t threshold);

#ifdef __cplusplus
}
#endif
#endif
