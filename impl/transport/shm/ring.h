/* A ring of cache-line slots from one rank to another. A slot holds its own sequence number, so
 * a small message is one line that moves once, and neither side uses a locked instruction.
 * A longer payload runs on over the next slots, stamps and all, and if need be past the last. */
#ifndef MB_TRANSPORT_SHM_RING_H
#define MB_TRANSPORT_SHM_RING_H

#include "impl/util/copy.h"
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Processors fetch lines in pairs, so words with different writers are kept two lines apart. */
#define MB_SHM_APART (2 * MB_CACHE_LINE)

enum {
    MB_SLOT_BYTES = 48,
    MB_RUN_SLOTS = 16, /* the most that one packet covers */
    MB_RUN_BYTES = MB_SLOT_BYTES + (MB_RUN_SLOTS - 1) * MB_CACHE_LINE,
    MB_SLOT_IN_FRAGMENT = 1023,
    MB_STAMP_NUMBER = 0x3fff,
    MB_RING_WRITE_AHEAD = 4,
    MB_RING_READ_AHEAD = 2, /* any further takes lines that the sender has yet to write */
    MB_RING_AWAITED_LINES = 3,
};

struct mb_slot {
    /* The low 14 bits of the slot's number, counted from 1; then the packet's kind; then its
     * length, or MB_SLOT_IN_FRAGMENT. Every lap rewrites every slot, so 14 bits tell new from old.
     */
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
    struct {
        alignas(MB_SHM_APART) struct mb_slot slot;
    } batons[2]; /* one of a pair's two rings lends these */
    alignas(MB_SHM_APART) struct mb_slot slots[];
};

/* The slots after the last are only ever payload. */
static inline size_t mb_ring_bytes(uint32_t slots)
{
    return sizeof(struct mb_ring) + (slots + MB_RUN_SLOTS) * sizeof(struct mb_slot);
}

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

static inline uint32_t mb_stamp_of(uint32_t number, uint32_t kind, uint32_t length)
{
    return (number & MB_STAMP_NUMBER) | kind << 14 | length << 22;
}

static inline bool mb_stamp_is(uint32_t stamp, uint32_t number)
{
    return ((stamp ^ number) & MB_STAMP_NUMBER) == 0;
}

static inline uint32_t mb_stamp_kind(uint32_t stamp)
{
    return stamp >> 14 & 0xff;
}

static inline uint32_t mb_stamp_length(uint32_t stamp)
{
    return stamp >> 22;
}

static inline char *mb_slot_payload(const struct mb_slot *slot)
{
    return (char *)slot + offsetof(struct mb_slot, bytes);
}

static inline uint32_t mb_run_lines(size_t len)
{
    return (uint32_t)(offsetof(struct mb_slot, bytes) + len + MB_CACHE_LINE - 1) / MB_CACHE_LINE;
}

/* The slots that a payload uses up, after count others. Two lines that start an aligned pair arrive
 * almost as soon as one, so two that do not are padded, for the sake of the next packet. */
static inline uint32_t mb_run_slots(uint32_t count, uint32_t mask, size_t len)
{
    uint32_t lines = mb_run_lines(len);
    return (uint32_t)mb_min(lines == 2 ? 2 + count % 2 : lines, mask + 1 - (count & mask));
}

/* How many slots the receiver has finished with. */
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

/* Whether the next lap would find what looks like a new stamp in this payload. */
static inline bool mb_run_forges_stamp(const struct mb_ring_tx *tx, const char *data, size_t len)
{
    uint32_t number = tx->sent + 1 + tx->mask + 1;
    for (size_t at = MB_SLOT_BYTES; at < len; at += MB_CACHE_LINE) {
        uint32_t stamp = ++number; /* the worst that bytes past the payload could be */
        if (MB_LIKELY(len - at >= sizeof stamp))
            memcpy(&stamp, data + at, sizeof stamp);
        else
            mb_copy_short(&stamp, data + at, (len - at) % sizeof stamp);
        if (MB_UNLIKELY(mb_stamp_is(stamp, number)))
            return true;
    }
    return false;
}

/* Copy in a payload of more than one slot, up to MB_RUN_BYTES. Returns the first of *slots, or NULL
 * if the ring cannot carry these bytes at this place, or is three quarters full: the rest takes
 * more packets as single slots. */
static inline struct mb_slot *mb_ring_fill_run(struct mb_ring_tx *tx, const void *data, size_t len,
                                               uint32_t *slots)
{
    *slots = mb_run_slots(tx->sent, tx->mask, len);
    uint32_t room = *slots + tx->mask / 4;
    if (MB_UNLIKELY(tx->limit - tx->sent < room))
        mb_ring_consumed(tx);
    if (MB_UNLIKELY(tx->limit - tx->sent < room || mb_run_forges_stamp(tx, data, len)))
        return NULL;
    struct mb_slot *slot = &tx->ring->slots[tx->sent & tx->mask];
    if (*slots > mb_run_lines(len))
        atomic_store_explicit(&slot[*slots - 1].stamp, mb_stamp_of(tx->sent + *slots, 0, 0),
                              memory_order_relaxed);
    /* The receiver polls the first line, and would take it back between early and late stores. */
    mb_copy(slot + 1, (const char *)data + MB_SLOT_BYTES, len - MB_SLOT_BYTES);
    memcpy(slot->bytes, data, MB_SLOT_BYTES);
    return slot;
}

static inline void mb_ring_publish(struct mb_ring_tx *tx, struct mb_slot *slot, uint32_t slots,
                                   uint32_t kind, uint32_t length)
{
    /* Pairs with the acquire load in mb_ring_peek(), and covers the slots and the fragment. */
    atomic_store_explicit(&slot->stamp, mb_stamp_of(tx->sent + 1, kind, length),
                          memory_order_release);
    tx->sent += slots;
    /* Stores leave in order, so a stream would otherwise wait for each slot's line in turn. */
    uint32_t ahead = (uint32_t)mb_max(MB_RING_WRITE_AHEAD, slots + 1);
    for (uint32_t i = 0; i < slots && tx->limit - tx->sent > ahead + i; i++)
        mb_prefetch_to_write(&tx->ring->slots[(tx->sent + ahead + i) & tx->mask]);
}

static inline const struct mb_slot *mb_ring_slot(const struct mb_ring_rx *rx)
{
    return &rx->ring->slots[rx->taken & rx->mask];
}

/* In a stream, fetch a slot that is most likely written. */
static inline void mb_ring_prefetch(const struct mb_ring_rx *rx)
{
    __builtin_prefetch(&rx->ring->slots[(rx->taken + MB_RING_READ_AHEAD) & rx->mask]);
}

/* While waiting for a payload of len bytes, ask for its later lines at each poll, so that they
 * arrive with the first and not after it. For a longer one, that delays the sender's stores. */
static inline void mb_ring_await_run(const struct mb_ring_rx *rx, size_t len)
{
    uint32_t lines = mb_run_lines(len);
    for (uint32_t i = 1; i < lines && lines <= MB_RING_AWAITED_LINES; i++)
        __builtin_prefetch(mb_ring_slot(rx) + i);
}

/* The next slot, or NULL if it has not been published. */
static inline const struct mb_slot *mb_ring_peek(const struct mb_ring_rx *rx, uint32_t *stamp)
{
    const struct mb_slot *slot = mb_ring_slot(rx);
    *stamp = atomic_load_explicit(&slot->stamp, memory_order_acquire);
    return mb_stamp_is(*stamp, rx->taken + 1) ? slot : NULL;
}

/* Move past the packet with this stamp. */
static inline void mb_ring_take(struct mb_ring_rx *rx, uint32_t stamp)
{
    uint32_t len = mb_stamp_length(stamp);
    bool run = len > MB_SLOT_BYTES && len <= MB_RUN_BYTES;
    rx->taken += run ? mb_run_slots(rx->taken, rx->mask, len) : 1;
}

/* Give back every slot that has been taken, and its fragment. */
static inline void mb_ring_release(const struct mb_ring_rx *rx)
{
    atomic_store_explicit(&rx->ring->consumed, rx->taken, memory_order_release);
}

#endif
