/* The batons: two slots that a pair of ranks passes back and forth, beside their two rings.
 *
 * Whoever received in a baton last holds it, and sends a short packet there. So a reply goes in the
 * line that the request has just brought, which is quicker than fetching a slot of the ring. Each
 * rank starts with one, and two ranks that send at once swap them. */
#ifndef MB_TRANSPORT_SHM_BATON_H
#define MB_TRANSPORT_SHM_BATON_H

#include "impl/transport/shm/ring.h"

/* The low 12 bits of a stamp count the slots in the sender's ring before it, which gives its place
 * among them. The next bit counts its batons before it, which orders two at one place. The next is
 * set by the rank that started with this baton, so a slot of zeros brings the other nothing. */
enum {
    MB_BATON_COUNT = MB_STAMP_NUMBER / 4,
    MB_BATON_ODD = MB_BATON_COUNT + 1,
    MB_BATON_BY_FIRST_HOLDER = 2 * MB_BATON_ODD,
    MB_BATON_HELD = MB_STAMP_NUMBER + 1, /* no stamp's number has this */
};

/* One rank's view. */
struct mb_batons {
    struct mb_slot *newer; /* those that it holds, or NULL */
    struct mb_slot *older;
    struct mb_slot *slots[2]; /* the one that it started with, and the other */
    uint32_t awaited[2];      /* the high bits with which each would bring the next packet */
    uint32_t passed;          /* MB_BATON_ODD or 0 */
};

/* side is 0 for one rank of the pair, and 1 for the other. */
static inline struct mb_batons mb_batons_of(struct mb_ring *lender, int side)
{
    struct mb_slot *mine = &lender->batons[side].slot;
    return (struct mb_batons){.newer = mine,
                              .slots = {mine, &lender->batons[!side].slot},
                              .awaited = {MB_BATON_HELD, MB_BATON_BY_FIRST_HOLDER}};
}

/* Publish the packet in batons->newer. */
static inline void mb_baton_pass(struct mb_batons *batons, const struct mb_ring_tx *tx,
                                 uint32_t kind, uint32_t length)
{
    struct mb_slot *slot = batons->newer;
    bool is_first_holder = slot == batons->slots[0];
    uint32_t number = (tx->sent & MB_BATON_COUNT) | batons->passed |
                      (is_first_holder ? MB_BATON_BY_FIRST_HOLDER : 0);
    /* Pairs with the acquire load in mb_baton_due(). It covers the new packet, and our reading of
     * the old one, which the peer will overwrite next. */
    atomic_store_explicit(&slot->stamp, mb_stamp_of(number, kind, length), memory_order_release);
    batons->awaited[!is_first_holder] ^= MB_BATON_HELD;
    batons->passed ^= MB_BATON_ODD;
    batons->newer = batons->older;
    batons->older = NULL;
}

/* Whether a baton has the next packet. Only if neither has may a ring's slot be taken, and then
 * only one that was seen before they were asked: seeing it makes earlier batons visible too. */
static inline bool mb_baton_due(const struct mb_batons *batons, int which,
                                const struct mb_ring_rx *rx, uint32_t *stamp)
{
    *stamp = atomic_load_explicit(&batons->slots[which]->stamp, memory_order_acquire);
    return (*stamp & MB_STAMP_NUMBER) == ((rx->taken & MB_BATON_COUNT) | batons->awaited[which]);
}

static inline void mb_baton_take(struct mb_batons *batons, int which)
{
    batons->awaited[which] ^= MB_BATON_HELD | MB_BATON_ODD;
    batons->awaited[!which] ^= MB_BATON_ODD;
    batons->older = batons->newer;
    batons->newer = batons->slots[which];
}

#endif
