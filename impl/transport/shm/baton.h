/* The baton: one slot that a pair of ranks passes back and forth, beside their two rings.
 *
 * Whoever received in it last holds it, and sends its next short packet there. So a reply goes in
 * the line that the request has just brought, which is quicker than fetching a slot of the ring. */
#ifndef MB_TRANSPORT_SHM_BATON_H
#define MB_TRANSPORT_SHM_BATON_H

#include "impl/transport/shm/ring.h"

/* The low 13 bits of its stamp count the slots in the sender's ring before it, which gives its
 * place among them. The next bit tells who wrote it. */
enum { MB_BATON_COUNT = MB_STAMP_NUMBER / 2, MB_BATON_FIRST_SIDE = MB_BATON_COUNT + 1 };

struct mb_baton {
    struct mb_slot *slot;
    uint32_t side; /* MB_BATON_FIRST_SIDE or 0 */
    bool held;
};

/* A slot of zeros reads as written by the second side, so the first side starts with it. */
static inline struct mb_baton mb_baton_of(struct mb_slot *slot, bool first_side)
{
    return (struct mb_baton){slot, first_side ? MB_BATON_FIRST_SIDE : 0, first_side};
}

static inline void mb_baton_pass(struct mb_baton *baton, const struct mb_ring_tx *tx, uint32_t kind,
                                 uint32_t length)
{
    uint32_t number = (tx->sent & MB_BATON_COUNT) | baton->side;
    baton->held = false;
    /* Pairs with the acquire load in mb_baton_due(). It covers the new packet, and our reading of
     * the old one, which the peer will overwrite next. */
    atomic_store_explicit(&baton->slot->stamp, mb_stamp_of(number, kind, length),
                          memory_order_release);
}

/* Whether the baton has the next packet. Only if it has not may a ring's slot be taken, and then
 * only one that was seen before this call: seeing it makes an earlier baton visible too. */
static inline bool mb_baton_due(const struct mb_baton *baton, const struct mb_ring_rx *rx,
                                uint32_t *stamp)
{
    uint32_t their_side = baton->side ^ MB_BATON_FIRST_SIDE;
    *stamp = atomic_load_explicit(&baton->slot->stamp, memory_order_acquire);
    return mb_stamp_is(*stamp, (rx->taken & MB_BATON_COUNT) | their_side) && !baton->held;
}

#endif
