/* Send tokens between two ranks. A token stands for one receive buffer at the peer. Each side
 * counts the packets that it has taken, and tells the other that count, which may wrap. */
#ifndef MB_TRANSPORT_RDMA_COMMON_TOKENS_H
#define MB_TRANSPORT_RDMA_COMMON_TOKENS_H

#include <stdbool.h>
#include <stdint.h>

/* Below 256, so that a count that a device has only partly written is out of range. */
#define MB_MAX_TOKENS 64

struct mb_tokens {
    uint32_t limit;
    uint32_t sent;     /* packets to the peer */
    uint32_t returned; /* how many of them it has said that it took */
    uint32_t taken;    /* packets from the peer, whose buffers are ready again */
    uint32_t told;     /* how many of them it has been told of */
};

static inline bool mb_tokens_left(const struct mb_tokens *tokens)
{
    return tokens->sent - tokens->returned < tokens->limit;
}

/* Note the peer's count. One that is stale or impossible changes nothing. */
static inline void mb_tokens_return(struct mb_tokens *tokens, uint32_t count)
{
    if (count - tokens->returned <= tokens->sent - tokens->returned)
        tokens->returned = count;
}

/* Whether the peer should be told now, without waiting for a packet to ride on. */
static inline bool mb_tokens_due(const struct mb_tokens *tokens)
{
    return tokens->taken - tokens->told >= tokens->limit / 2;
}

#endif
