/* Sends and receives for timed loops: they retry when told to, and fail the block on an error. */
#ifndef MB_BENCH_RANK_MESSAGES_H
#define MB_BENCH_RANK_MESSAGES_H

#include "bench/bench.h"

/* Tags in context 0. Those from MB_TAG_FREE on are a benchmark's own. */
enum { MB_TAG_DATA = 1, MB_TAG_SIGNAL, MB_TAG_NUMBER, MB_TAG_FREE };

static inline struct mb_key mb_messages_key(int rank, uint64_t tag)
{
    return mb_key_of(0, rank, tag);
}

/* The slow path of the calls below: true after MB_ERR_AGAIN, once it has made progress. */
bool mb_messages_retry(struct mb_block *block, mb_status status, unsigned *polls);

/* Returns the request, or NULL if the send is over already. */
static inline mb_request *mb_messages_isend(struct mb_block *block, struct mb_key to,
                                            const void *buf, size_t len)
{
    mb_request *req = NULL;
    unsigned polls = 0;
    mb_status status;
    do {
        status = mb_send(block->ep, to, buf, len, &req);
    } while (MB_UNLIKELY(status < 0) && mb_messages_retry(block, status, &polls));
    return req;
}

static inline mb_request *mb_messages_irecv(struct mb_block *block, struct mb_key from, void *buf,
                                            size_t len)
{
    mb_request *req = NULL;
    unsigned polls = 0;
    mb_status status;
    do {
        status = mb_recv(block->ep, from, buf, len, &req);
    } while (MB_UNLIKELY(status < 0) && mb_messages_retry(block, status, &polls));
    return req;
}

static inline void mb_messages_wait(struct mb_block *block, mb_request *const *reqs, size_t count)
{
    mb_block_must(block, mb_wait_all(block->ep, reqs, count, NULL));
}

static inline void mb_messages_send(struct mb_block *block, struct mb_key to, const void *buf,
                                    size_t len)
{
    mb_block_must(block, mb_send_wait(block->ep, to, buf, len));
}

static inline void mb_messages_recv(struct mb_block *block, struct mb_key from, void *buf,
                                    size_t len)
{
    mb_block_must(block, mb_recv_wait(block->ep, from, buf, len, NULL));
}

/* Whether *req, which may be NULL, has finished. It is then NULL. */
bool mb_messages_finished(struct mb_block *block, mb_request **req);

/* An empty message that says "go on", and the wait for one. */
static inline void mb_messages_signal(struct mb_block *block, int rank)
{
    mb_messages_send(block, mb_messages_key(rank, MB_TAG_SIGNAL), NULL, 0);
}

static inline void mb_messages_await(struct mb_block *block, int rank)
{
    mb_messages_recv(block, mb_messages_key(rank, MB_TAG_SIGNAL), NULL, 0);
}

/* Send and receive a number that steers a benchmark. It is checked, since a wrong one would put
 * the ranks out of step. */
void mb_messages_tell(struct mb_block *block, int rank, uint64_t number);
uint64_t mb_messages_hear(struct mb_block *block, int rank);

/* No rank passes the first before rank 0 has reached it, and rank 0 passes the second only after
 * every rank has. Between them, rank 0's clock therefore covers the work of all. */
void mb_messages_start_together(struct mb_block *block);
void mb_messages_end_together(struct mb_block *block);

/* Whether the target takes a message of this size. If not, the point has been skipped. */
bool mb_messages_fits(struct mb_block *block, size_t bytes);

#endif
