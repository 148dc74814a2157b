/* Receiving on the shm link: the polled rings, the doorbell, and the chores between polls. */
#include "impl/transport/shm/link.h"
#include "impl/util/clock.h"
#include <stdio.h>

#define ROLL_CALL_EVERY (50 * MB_MS)
#define CORRUPT "shm: it sent a corrupt packet"

enum {
    POLLS_BETWEEN_CHORES = 256,
    QUIET_CHORES = 32, /* after this many with no packet, a ring is no longer polled */
    BURST = 64,
    ROLL_CALL_PEERS = 32,
};

static void stop_polling(struct mb_shm *shm, struct mb_shm_peer *peer)
{
    for (unsigned i = 0; i < shm->polled_count; i++) {
        if (shm->polled[i] == peer)
            shm->polled[i] = shm->polled[--shm->polled_count];
    }
    peer->polled = false;
    mb_shm_end_lull(shm);
    atomic_store_explicit(&peer->rx.ring->polled, 0, memory_order_relaxed);
}

static MB_NOINLINE void lose(struct mb_shm *shm, struct mb_shm_peer *peer, const char *cause)
{
    peer->lost = true;
    stop_polling(shm, peer);
    mb_shm_take_back(shm, peer, peer->tx.sent);
    mb_shm_finish_reads(shm);
    shm->sink.lost(shm->sink.stack, peer->rank, cause);
}

/* The payload that a slot points to, or NULL if that is corrupt. */
static const char *fragment_of(const struct mb_shm_peer *peer, const struct mb_slot *slot,
                               uint32_t stamp, size_t *len)
{
    size_t offset = slot->fragment.offset;
    *len = slot->fragment.length;
    bool sound = mb_stamp_length(stamp) == MB_SLOT_IN_FRAGMENT && *len <= MB_SHM_MAX_BYTES &&
                 offset + *len <= MB_SHM_FRAGMENT_AREA;
    return sound ? peer->fragments + offset : NULL;
}

static MB_NOINLINE mb_status deliver_unusual(struct mb_shm *shm, struct mb_shm_peer *peer,
                                             const struct mb_slot *slot, uint32_t stamp)
{
    struct mb_header header = {slot->word, slot->context, mb_stamp_kind(stamp)};
    size_t len = mb_stamp_length(stamp);
    if (header.kind == MB_SHM_PACKET_HELP)
        return mb_shm_help(shm, peer, slot->bytes, len);
    const char *data = fragment_of(peer, slot, stamp, &len);
    return data != NULL ? shm->sink.deliver(shm->sink.stack, peer->rank, header, data, len)
                        : MB_ERR_TRANSPORT;
}

/* The packet is for the stack, and lies whole in the ring. */
static MB_INLINE bool is_plain(uint32_t stamp)
{
    return mb_stamp_length(stamp) <= MB_RUN_BYTES && mb_stamp_kind(stamp) != MB_SHM_PACKET_HELP;
}

static MB_INLINE mb_status deliver(struct mb_shm *shm, struct mb_shm_peer *peer,
                                   const struct mb_slot *slot, uint32_t stamp)
{
    struct mb_header header = {slot->word, slot->context, mb_stamp_kind(stamp)};
    size_t len = mb_stamp_length(stamp);
    if (MB_UNLIKELY(!is_plain(stamp)))
        return deliver_unusual(shm, peer, slot, stamp);
    return shm->sink.deliver(shm->sink.stack, peer->rank, header, mb_slot_payload(slot), len);
}

enum source { FIRST_BATON, SECOND_BATON, RING };

/* What a look at a peer found. */
struct look {
    const struct mb_slot *slot; /* these three are of its next packet */
    uint32_t stamp;
    enum source source;
    uint32_t stamps[3]; /* with no packet, that of each source */
};

static MB_INLINE bool peek(const struct mb_shm_peer *peer, struct look *look)
{
    look->slot = mb_ring_peek(&peer->rx, &look->stamps[RING]);
    look->stamp = look->stamps[RING];
    look->source = RING;
#pragma GCC unroll 2
    for (enum source baton = FIRST_BATON; baton < RING; baton++) {
        if (mb_baton_due(&peer->batons, baton, &peer->rx, &look->stamps[baton])) {
            look->slot = peer->batons.slots[baton];
            look->stamp = look->stamps[baton];
            look->source = baton;
            return true;
        }
    }
    return look->slot != NULL;
}

static MB_INLINE void move_past(struct mb_shm_peer *peer, const struct look *look)
{
    if (look->source == RING)
        mb_ring_take(&peer->rx, look->stamp);
    else
        mb_baton_take(&peer->batons, look->source);
}

/* Deliver plain packets from the ring, while the peer has no baton in which one could come between
 * them. Returns how many. */
static MB_NOINLINE unsigned drain_stream(struct mb_shm *shm, struct mb_shm_peer *peer,
                                         unsigned limit)
{
    struct mb_ring_rx rx = peer->rx;
    unsigned left = limit;
    mb_status status = MB_OK;
    const struct mb_slot *slot;
    for (uint32_t stamp;
         left > 0 && (slot = mb_ring_peek(&rx, &stamp)) != NULL && is_plain(stamp);) {
        mb_ring_prefetch(&rx);
        mb_ring_take(&rx, stamp);
        left--;
        if (MB_UNLIKELY((status = deliver(shm, peer, slot, stamp)) != MB_OK))
            break;
    }
    peer->rx.taken = rx.taken;
    if (MB_UNLIKELY(status != MB_OK))
        lose(shm, peer, CORRUPT);
    return limit - left;
}

/* Deliver at most limit packets from a peer. */
static MB_NOINLINE unsigned drain(struct mb_shm *shm, struct mb_shm_peer *peer, unsigned limit)
{
    unsigned packets = 0;
    for (struct look look; packets < limit && !peer->lost && peek(peer, &look);) {
        if (packets > 1 && peer->batons.older != NULL && is_plain(look.stamp)) {
            packets += drain_stream(shm, peer, limit - packets);
            continue;
        }
        if (packets > 1)
            mb_ring_prefetch(&peer->rx);
        mb_status status = deliver(shm, peer, look.slot, look.stamp);
        move_past(peer, &look);
        packets++;
        if (MB_UNLIKELY(status != MB_OK))
            lose(shm, peer, CORRUPT);
        /* The sender has few fragments, so they go back at once. */
        if (mb_stamp_length(look.stamp) == MB_SLOT_IN_FRAGMENT)
            mb_ring_release(&peer->rx);
    }
    peer->heard += packets;
    if (packets > 0)
        mb_ring_release(&peer->rx);
    return packets;
}

static unsigned drain_all(struct mb_shm *shm, struct mb_shm_peer *peer)
{
    return drain(shm, peer, peer->rx.mask + 1);
}

static unsigned hear_from(struct mb_shm *shm, struct mb_shm_peer *peer)
{
    peer->watched = true;
    if (!peer->polled && !peer->lost && shm->polled_count < MB_SHM_POLLED) {
        shm->polled[shm->polled_count++] = peer;
        peer->polled = true;
        peer->quiet_chores = 0;
        atomic_store_explicit(&peer->rx.ring->polled, 1, memory_order_relaxed);
    }
    return drain_all(shm, peer);
}

static MB_NOINLINE unsigned answer_doorbell(struct mb_shm *shm)
{
    unsigned packets = 0;
    uint64_t words = atomic_exchange_explicit(&shm->home->rung, 0, memory_order_acquire);
    for (; words != 0; words &= words - 1) {
        int word = __builtin_ctzll(words);
        uint64_t bells = atomic_exchange_explicit(&shm->home->bells[word], 0, memory_order_acquire);
        for (; bells != 0; bells &= bells - 1) {
            int place = word * 64 + __builtin_ctzll(bells);
            if (place < shm->count && place != shm->place)
                packets += hear_from(shm, &shm->peers[place]);
        }
    }
    return packets;
}

static void retire_quiet_rings(struct mb_shm *shm)
{
    for (unsigned i = shm->polled_count; i-- > 0 && shm->polled_count > 1;) {
        struct mb_shm_peer *peer = shm->polled[i];
        peer->quiet_chores = peer->heard == peer->heard_at_chores ? peer->quiet_chores + 1 : 0;
        peer->heard_at_chores = peer->heard;
        if (peer->quiet_chores >= QUIET_CHORES)
            stop_polling(shm, peer);
    }
}

/* A sender may not yet know that its ring is no longer polled, so each is looked at in turn. */
static unsigned sweep(struct mb_shm *shm)
{
    struct mb_shm_peer *peer = &shm->peers[shm->next_sweep];
    shm->next_sweep = shm->next_sweep + 1 < shm->count ? shm->next_sweep + 1 : 0;
    return peer->watched && !peer->polled ? drain_all(shm, peer) : 0;
}

static unsigned mourn(struct mb_shm *shm, struct mb_shm_peer *peer)
{
    unsigned packets = drain_all(shm, peer);
    char cause[64] = "shm: it closed its endpoint";
    if (!atomic_load_explicit(&peer->home->closed, memory_order_relaxed))
        snprintf(cause, sizeof cause, "shm: its process, %d, has died", (int)peer->pid);
    if (!peer->lost)
        lose(shm, peer, cause);
    return packets + 1;
}

/* Ask the kernel about peers that have been silent since the last time. */
static unsigned call_roll(struct mb_shm *shm)
{
    unsigned events = 0;
    for (int seen = 0, asked = 0; seen < shm->count && asked < ROLL_CALL_PEERS; seen++) {
        struct mb_shm_peer *peer = &shm->peers[shm->next_roll_call];
        shm->next_roll_call = (shm->next_roll_call + 1) % shm->count;
        bool silent = peer->heard == peer->heard_at_roll_call;
        peer->heard_at_roll_call = peer->heard;
        if (!peer->watched || peer->lost || !silent)
            continue;
        asked++;
        if (!mb_shm_peer_alive(shm, peer))
            events += mourn(shm, peer);
    }
    return events;
}

static MB_NOINLINE unsigned do_chores(struct mb_shm *shm)
{
    shm->lull.polls = POLLS_BETWEEN_CHORES;
    retire_quiet_rings(shm);
    unsigned events = sweep(shm);
    uint64_t now = mb_clock_coarse_ns();
    if (now < shm->roll_call_at)
        return events;
    shm->roll_call_at = now + ROLL_CALL_EVERY;
    return events + call_roll(shm);
}

/* Let the stack watch the stamps of the one polled peer, or with none a word that stays 0. */
static void begin_lull(struct mb_shm *shm, const struct look *look)
{
    const struct mb_shm_peer *peer = shm->polled_count > 0 ? shm->polled[0] : NULL;
    const _Atomic uint32_t *zero = &shm->home->closed;
    shm->lull.words[0] = peer != NULL ? &mb_ring_slot(&peer->rx)->stamp : zero;
    shm->lull.words[1] = peer != NULL ? &peer->batons.slots[0]->stamp : zero;
    shm->lull_also.word = peer != NULL ? &peer->batons.slots[1]->stamp : zero;
    shm->lull.seen[0] = look->stamps[RING];
    shm->lull.seen[1] = look->stamps[FIRST_BATON];
    shm->lull_also.seen = look->stamps[SECOND_BATON];
}

static MB_NOINLINE unsigned poll_all(struct mb_shm *shm)
{
    unsigned events = 0;
    struct look look = {0};
    mb_shm_end_lull(shm);
    if (MB_UNLIKELY(shm->deferred.peer != NULL))
        mb_shm_help_deferred(shm);
    for (unsigned i = 0; i < shm->polled_count; i++) {
        struct mb_shm_peer *peer = shm->polled[i];
        bool found = peek(peer, &look);
        /* A lone packet is handed up without a look at the next slot, which may be a miss. */
        if (found)
            events += drain(shm, peer, peer->streaming ? BURST : 1);
        peer->streaming = found;
    }
    if (MB_UNLIKELY(atomic_load_explicit(&shm->home->rung, memory_order_relaxed) != 0))
        events += answer_doorbell(shm);
    else if (events == 0 && shm->polled_count <= 1 && mb_list_empty(&shm->reads))
        begin_lull(shm, &look);
    if (MB_UNLIKELY(!mb_list_empty(&shm->reads)))
        events += mb_shm_finish_reads(shm);
    if (MB_UNLIKELY(--shm->lull.polls <= 0))
        events += do_chores(shm);
    return events;
}

/* A packet that ends a lull is most likely one that someone waits for, so it goes first. */
unsigned mb_shm_progress(void *link)
{
    struct mb_shm *shm = link;
    struct mb_shm_peer *peer = shm->polled[0];
    struct look look;
    if (shm->lull.seen[0] == MB_LULL_NEVER || shm->polled_count == 0 || !peek(peer, &look))
        return poll_all(shm);
    mb_shm_end_lull(shm);
    peer->streaming = true;
    if (look.source == RING)
        return drain(shm, peer, 1);
    /* Unlike drain(), this stores nothing in the ring, which a baton does not use. */
    move_past(peer, &look);
    peer->heard++;
    if (MB_UNLIKELY(deliver(shm, peer, look.slot, look.stamp) != MB_OK))
        lose(shm, peer, CORRUPT);
    return 1;
}

/* Each look counts as a poll, so the other peers and the chores are never left for long. */
size_t mb_shm_take(void *link, int rank, struct mb_header wanted, void *into, size_t room)
{
    struct mb_shm *shm = link;
    struct mb_shm_peer *peer = shm->by_rank[rank];
    struct look look;
    if (!peer->polled)
        return MB_NOT_TAKEN;
    for (;; mb_poll_pause()) {
        if (--shm->lull.polls <= 0 || atomic_load_explicit(&shm->home->rung, memory_order_relaxed))
            return MB_NOT_TAKEN;
        if (room > MB_SLOT_BYTES)
            mb_ring_await_run(&peer->rx, room);
        if (peek(peer, &look))
            break;
    }
    const struct mb_slot *slot = look.slot;
    uint32_t stamp = look.stamp;
    size_t len = mb_stamp_length(stamp);
    const char *data =
        len <= MB_RUN_BYTES ? mb_slot_payload(slot) : fragment_of(peer, slot, stamp, &len);
    if (MB_UNLIKELY(slot->word != wanted.word || slot->context != wanted.context ||
                    mb_stamp_kind(stamp) != wanted.kind || data == NULL || len > room))
        return MB_NOT_TAKEN;
    mb_copy(into, data, len);
    mb_shm_end_lull(shm);
    peer->heard++;
    move_past(peer, &look);
    if (look.source == RING)
        mb_ring_release(&peer->rx);
    return len;
}
