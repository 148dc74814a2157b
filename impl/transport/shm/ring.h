/* A ring of cache-line slots from one rank to another. A slot holds its own sequence number, so
 * a small message is one line that moves once, and neither side uses a locked instruction. */
#ifndef MB_TRANSPORT_SHM_RING_H
#define MB_TRANSPORT_SHM_RING_H

#include "impl/util/compiler.h"
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Processors fetch lines in pairs, so words with different writers are kept two lines apart. */
#define MB_SHM_APART (2 * MB_CACHE_LINE)

enum { MB_SLOT_BYTES = 48, MB_SLOT_IN_FRAGMENT = 255, MB_RING_AHEAD = 4 };

struct mb_slot {
    /* The low 16 bits of the packet's number, counted from 1; then its kind; then its length, or
     * MB_SLOT_IN_FRAGMENT. Every lap rewrites every slot, so 16 bits tell new from old. */
    alignas(MB_CACHE_LINE) _Atomic uint32_t stamp;
    uint32_t context;
    uint64_t word;
    union {
        char bytes[MB_SLOT_BYTES];
        struct {
            uint32_t offset; /* among the sender's fragments */
            uint32_t length;
        } fragment;
    };
};
_Static_assert(sizeof(struct mb_slot) == MB_CACHE_LINE, "a slot is one cache line");

/* In shared memory, all zeros at first. The receiver writes the two words, the sender the slots. */
struct mb_ring {
    alignas(MB_SHM_APART) _Atomic uint32_t consumed;
    alignas(MB_SHM_APART) _Atomic uint32_t polled; /* 0: the sender must ring the doorbell */
    alignas(MB_SHM_APART) struct mb_slot baton;    /* one of a pair's two rings lends this */
    alignas(MB_SHM_APART) struct mb_slot slots[];
};

struct mb_ring_tx {
    struct mb_ring *ring;
    uint32_t sent;
    uint32_t limit; /* sent may rise to this before the receiver has to be asked */
    uint32_t mask;
};

struct mb_ring_rx {
    struct mb_ring *ring;
    uint32_t taken;
    uint32_t mask;
};

static inline uint32_t mb_stamp_of(uint16_t number, uint32_t kind, uint32_t length)
{
    return number | kind << 16 | length << 24;
}

static inline uint32_t mb_stamp_kind(uint32_t stamp)
{
    return stamp >> 16 & 0xff;
}

static inline uint32_t mb_stamp_length(uint32_t stamp)
{
    return stamp >> 24;
}

/* How many packets the receiver has finished with. */
static inline uint32_t mb_ring_consumed(struct mb_ring_tx *tx)
{
    /* Pairs with the release store in mb_ring_release(): those slots may now be overwritten. */
    uint32_t consumed = atomic_load_explicit(&tx->ring->consumed, memory_order_acquire);
    tx->limit = consumed + tx->mask + 1;
    return consumed;
}

/* The slot to fill next, or NULL if the ring is full. */
static inline struct mb_slot *mb_ring_reserve(struct mb_ring_tx *tx)
{
    if (MB_UNLIKELY(tx->sent == tx->limit)) {
        mb_ring_consumed(tx);
        if (tx->sent == tx->limit)
            return NULL;
    }
    return &tx->ring->slots[tx->sent & tx->mask];
}

static inline void mb_ring_publish(struct mb_ring_tx *tx, struct mb_slot *slot, uint32_t kind,
                                   uint32_t length)
{
    /* Pairs with the acquire load in mb_ring_peek(), and covers the slot and its fragment. */
    atomic_store_explicit(&slot->stamp, mb_stamp_of((uint16_t)++tx->sent, kind, length),
                          memory_order_release);
    /* Stores leave in order, so a stream would otherwise wait for each slot's line in turn. */
    if (tx->limit - tx->sent > MB_RING_AHEAD)
        mb_prefetch_to_write(&tx->ring->slots[(tx->sent + MB_RING_AHEAD) & tx->mask]);
}

static inline const struct mb_slot *mb_ring_slot(const struct mb_ring_rx *rx)
{
    return &rx->ring->slots[rx->taken & rx->mask];
}

/* The next slot, or NULL if it has not been published. */
static inline const struct mb_slot *mb_ring_peek(const struct mb_ring_rx *rx, uint32_t *stamp)
{
    const struct mb_slot *slot = mb_ring_slot(rx);
    *stamp = atomic_load_explicit(&slot->stamp, memory_order_acquire);
    return (uint16_t)*stamp == (uint16_t)(rx->taken + 1) ? slot : NULL;
}

/* Give back every slot that has been taken, and its fragment. */
static inline void mb_ring_release(const struct mb_ring_rx *rx)
{
    atomic_store_explicit(&rx->ring->consumed, rx->taken, memory_order_release);
}

#endif
