/* Put, get and atomics over windows, with completion counters. They need MB_CAP_RMA.
 * A window's owner may have to make progress for an access to complete. */
#ifndef MATCHBENCH_RMA_H
#define MATCHBENCH_RMA_H

#include <matchbench.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mb_window mb_window;   /* local memory that other ranks may access */
typedef struct mb_remote mb_remote;   /* another rank's window, ready for use here */
typedef struct mb_counter mb_counter; /* counts finished accesses */

/* Names a window. Plain bytes: send it to the ranks that may use the window. */
struct mb_window_key {
    unsigned char bytes[256];
};

/* Open len bytes at base to the ranks that are given *key. The memory stays the caller's. */
MB_API mb_status mb_window_open(mb_ep *ep, void *base, size_t len, struct mb_window_key *key,
                                mb_window **window);

/* Flags of a direct window. */
#define MB_WINDOW_THIS_HOST 1U /* no other host will use it, so shm alone may serve it */

/* The same for a direct window, which peers reach without its owner where the link allows: by
 * single copy or RDMA. The owner cannot then refuse an access, so close it only after the last one
 * has finished. With a NULL base, offsets are addresses, and accesses must stay in valid memory.
 * Direct windows, lists of runs and atomics are the reference stack's alone. */
MB_API mb_status mb_window_open_direct(mb_ep *ep, void *base, size_t len, unsigned flags,
                                       struct mb_window_key *key, mb_window **window);

/* Open a direct window on len bytes of new, zeroed memory, which last until it is closed. Wherever
 * it is mapped, it starts on a page and at a multiple of alignment, which is 0 or a power of two.
 * Over shm, its accesses are loads, stores and processor atomics. */
MB_API mb_status mb_window_allocate(mb_ep *ep, size_t len, size_t alignment, unsigned flags,
                                    void **base, struct mb_window_key *key, mb_window **window);

/* Close a window. On a link, later accesses fail with MB_ERR_RANGE and touch nothing. */
MB_API void mb_window_close(mb_ep *ep, mb_window *window);

/* Prepare to access the window that rank opened. Close it after its accesses have finished. */
MB_API mb_status mb_remote_open(mb_ep *ep, int rank, const struct mb_window_key *key,
                                mb_remote **remote);
MB_API void mb_remote_close(mb_ep *ep, mb_remote *remote);

/* Map a window from mb_window_allocate(), on any link, until the remote is closed.
 *   MB_ERR_ARG  it was not allocated, or its owner is on another host */
MB_API mb_status mb_remote_map(mb_ep *ep, mb_remote *remote, void **base);

/* Whether puts and gets on it are loads, stores or the link's own operations, and not packets that
 * its owner must answer. One that the kernel or the device then refuses still goes in packets. */
MB_API int mb_remote_is_direct(mb_ep *ep, const mb_remote *remote);

/* Where the window lies in this process, if every access to it is a load, a store or a processor's
 * atomic, which the caller may then make itself. Otherwise NULL. */
MB_API void *mb_remote_address(mb_ep *ep, mb_remote *remote);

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

/* The arguments of one put or get. */
struct mb_run {
    size_t offset;
    void *buf;
    size_t len;
};

/* Start count puts, or gets, which shm carries out with few system calls. After MB_OK each will be
 * counted, as failed if it could not start. The list itself may be reused at once. */
MB_API mb_status mb_put_runs(mb_ep *ep, mb_remote *remote, const struct mb_run *runs, size_t count,
                             mb_counter *counter);
MB_API mb_status mb_get_runs(mb_ep *ep, mb_remote *remote, const struct mb_run *runs, size_t count,
                             mb_counter *counter);

/* Start to add to an aligned 64-bit word, or to replace it if it is as expected. These are atomic
 * with each other only, so the owner uses them too. *before, in host memory, gets what the word
 * held. The rest is as for mb_get(), and a word that is not aligned counts as outside the window.
 */
MB_API mb_status mb_fetch_add(mb_ep *ep, mb_remote *remote, size_t offset, uint64_t addend,
                              uint64_t *before, mb_counter *counter);
MB_API mb_status mb_compare_swap(mb_ep *ep, mb_remote *remote, size_t offset, uint64_t expected,
                                 uint64_t desired, uint64_t *before, mb_counter *counter);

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
