/* Sending on the shm link: in the ring if the packet is short, and else in a fragment. */
#include "impl/transport/shm/link.h"
#include "impl/util/copy.h"
#include "impl/util/cursor.h"

enum { FRAGMENT_BATCH = 8 };

static void give_to_pool(struct mb_shm *shm, struct mb_shm_fragment *fragment)
{
    struct mb_shm_pool *pool = &shm->pools[fragment->pool];
    fragment->next = pool->free;
    pool->free = fragment;
    pool->count++;
}

void mb_shm_pools_init(struct mb_shm *shm)
{
    uint32_t end = MB_SHM_FRAGMENT_AREA;
    for (size_t i = MB_COUNT(shm->fragment_records); i-- > 0;) {
        bool eager = i < MB_SHM_EAGER_COUNT;
        end -= (eager ? MB_SHM_EAGER_BYTES : MB_SHM_MAX_BYTES) + MB_SHM_STAGGER;
        shm->fragment_records[i] =
            (struct mb_shm_fragment){.offset = end, .pool = eager ? MB_SHM_EAGER : MB_SHM_MAX};
        give_to_pool(shm, &shm->fragment_records[i]);
    }
    for (size_t i = 0; i < MB_SHM_POOLS; i++)
        shm->pools[i].reserve = shm->pools[i].count;
    mb_list_init(&shm->borrowers);
}

void mb_shm_take_back(struct mb_shm *shm, struct mb_shm_peer *peer, uint32_t consumed)
{
    if (peer->lent == NULL)
        return;
    /* A fragment is still in use if its packet lies in (consumed, sent], counted round a wrap. */
    uint32_t in_flight = peer->tx.sent - consumed;
    while (peer->lent != NULL && peer->tx.sent - peer->lent->packet >= in_flight) {
        struct mb_shm_fragment *fragment = peer->lent;
        peer->lent = fragment->next;
        peer->lent_count[fragment->pool]--;
        give_to_pool(shm, fragment);
    }
    if (peer->lent == NULL) {
        peer->lent_end = &peer->lent;
        mb_list_remove(&peer->borrowers);
    }
}

/* A peer may hold no more fragments than are free, so one that stops reading starves no other. */
static bool may_borrow(const struct mb_shm *shm, const struct mb_shm_peer *peer,
                       enum mb_shm_pool_kind pool)
{
    return peer->lent_count[pool] < shm->pools[pool].count;
}

/* Reuse comes before new pages, which each cost a fault on both sides. */
static void draw_on_reserve(struct mb_shm_pool *pool)
{
    if (pool->count - pool->reserve < FRAGMENT_BATCH)
        pool->reserve -= (uint32_t)mb_min(pool->reserve, FRAGMENT_BATCH);
}

static MB_NOINLINE bool find_fragments(struct mb_shm *shm, struct mb_shm_peer *peer,
                                       enum mb_shm_pool_kind pool)
{
    mb_shm_take_back(shm, peer, mb_ring_consumed(&peer->tx));
    draw_on_reserve(&shm->pools[pool]);
    if (may_borrow(shm, peer, pool))
        return true;
    MB_LIST_EACH (node, &shm->borrowers) {
        struct mb_shm_peer *other = MB_CONTAINER(node, struct mb_shm_peer, borrowers);
        if (other != peer)
            mb_shm_take_back(shm, other, mb_ring_consumed(&other->tx));
    }
    return may_borrow(shm, peer, pool);
}

static bool has_fragment_for(struct mb_shm *shm, struct mb_shm_peer *peer,
                             enum mb_shm_pool_kind kind)
{
    const struct mb_shm_pool *pool = &shm->pools[kind];
    return MB_LIKELY(pool->count != pool->reserve && may_borrow(shm, peer, kind)) ||
           find_fragments(shm, peer, kind);
}

/* Lend the peer a fragment for the next packet. */
static struct mb_shm_fragment *lend(struct mb_shm *shm, struct mb_shm_peer *peer, size_t len)
{
    enum mb_shm_pool_kind kind = len <= MB_SHM_EAGER_BYTES ? MB_SHM_EAGER : MB_SHM_MAX;
    struct mb_shm_pool *pool = &shm->pools[kind];
    if (!has_fragment_for(shm, peer, kind))
        return NULL;
    struct mb_shm_fragment *fragment = pool->free;
    pool->free = fragment->next;
    pool->count--;
    fragment->next = NULL;
    fragment->packet = peer->tx.sent + 1;
    if (peer->lent == NULL)
        mb_list_append(&shm->borrowers, &peer->borrowers);
    *peer->lent_end = fragment;
    peer->lent_end = &fragment->next;
    peer->lent_count[kind]++;
    return fragment;
}

static MB_NOINLINE mb_status ring_doorbell(const struct mb_shm *shm, struct mb_shm_peer *peer)
{
    peer->watched = true;
    /* Each pairs with an acquire exchange in answer_doorbell(), which then sees the slot. */
    atomic_fetch_or_explicit(&peer->home->bells[shm->place / 64], UINT64_C(1) << shm->place % 64,
                             memory_order_release);
    atomic_fetch_or_explicit(&peer->home->rung, UINT64_C(1) << shm->place / 64,
                             memory_order_release);
    return MB_OK;
}

/* With no fence the flag can be stale. The receiver's sweep finds a packet that it then misses. */
static MB_INLINE mb_status alert(const struct mb_shm *shm, struct mb_shm_peer *peer,
                                 const struct mb_ring *ring)
{
    if (MB_UNLIKELY(!atomic_load_explicit(&ring->polled, memory_order_relaxed)))
        return ring_doorbell(shm, peer);
    return MB_OK;
}

static MB_INLINE mb_status publish(const struct mb_shm *shm, struct mb_shm_peer *peer,
                                   struct mb_slot *slot, uint32_t slots, struct mb_header header,
                                   uint32_t length)
{
    const struct mb_ring *ring = peer->tx.ring;
    slot->word = header.word;
    slot->context = header.context;
    mb_ring_publish(&peer->tx, slot, slots, header.kind, length);
    return alert(shm, peer, ring);
}

/* A peer that is not quiet pays for its ring's pages at once, and not every few dozen packets. */
static MB_INLINE void commit_if_busy(struct mb_shm_peer *peer)
{
    if (MB_UNLIKELY(!peer->committed) && peer->tx.sent >= MB_SHM_QUIET_SLOTS) {
        peer->committed = true;
        mb_shm_commit_ring(&peer->tx);
    }
}

/* Take the next fragment's lines back from whoever read them last, while this packet is on its way.
 * The next copy then waits for none of them. */
static void prepare_next(struct mb_shm *shm, struct mb_shm_peer *peer, enum mb_shm_pool_kind kind,
                         size_t len)
{
    const struct mb_shm_pool *pool = &shm->pools[kind];
    if (!has_fragment_for(shm, peer, kind))
        return;
    const char *next = shm->fragments + pool->free->offset;
    for (size_t at = 0; at < len + MB_CACHE_LINE; at += MB_CACHE_LINE)
        mb_prefetch_to_write(next + at);
}

/* A fragment comes back when its slot is consumed, so a baton cannot carry one. */
static mb_status send_in_fragment(struct mb_shm *shm, struct mb_shm_peer *peer,
                                  struct mb_header header, const struct iovec *iov, size_t count,
                                  size_t len)
{
    commit_if_busy(peer);
    struct mb_slot *slot = mb_ring_reserve(&peer->tx);
    const struct mb_shm_fragment *fragment = slot != NULL ? lend(shm, peer, len) : NULL;
    if (fragment == NULL)
        return MB_ERR_AGAIN;
    uint32_t offset = fragment->offset;
    /* A long copy is quickest between addresses that lie alike in their cache lines. */
    if (fragment->pool == MB_SHM_MAX)
        offset +=
            ((uintptr_t)iov[count - 1].iov_base + iov[count - 1].iov_len - len) % MB_CACHE_LINE;
    mb_iov_gather(iov, count, shm->fragments + offset);
    slot->fragment.offset = offset;
    slot->fragment.length = (uint32_t)len;
    publish(shm, peer, slot, 1, header, MB_SLOT_IN_FRAGMENT);
    prepare_next(shm, peer, fragment->pool, len);
    return MB_OK;
}

static MB_NOINLINE mb_status send_long(struct mb_shm *shm, struct mb_shm_peer *peer,
                                       struct mb_header header, const void *data, size_t len)
{
    uint32_t slots = 0;
    struct mb_slot *slot = NULL;
    commit_if_busy(peer);
    if (len <= MB_RUN_BYTES && (slot = mb_ring_fill_run(&peer->tx, data, len, &slots)) != NULL)
        return publish(shm, peer, slot, slots, header, (uint32_t)len);
    return send_in_fragment(shm, peer, header, &(struct iovec){(void *)data, len}, 1, len);
}

static MB_NOINLINE mb_status send_in_baton(const struct mb_shm *shm, struct mb_shm_peer *peer,
                                           struct mb_header header, const void *data, size_t len)
{
    struct mb_slot *slot = peer->batons.newer;
    slot->word = header.word;
    slot->context = header.context;
    mb_copy_short(slot->bytes, data, len);
    mb_baton_pass(&peer->batons, &peer->tx, header.kind, (uint32_t)len);
    return alert(shm, peer, peer->tx.ring);
}

static MB_INLINE mb_status send_in_slot(const struct mb_shm *shm, struct mb_shm_peer *peer,
                                        struct mb_slot *slot, struct mb_header header,
                                        const void *data, size_t len)
{
    mb_copy_short(slot->bytes, data, len);
    return publish(shm, peer, slot, 1, header, (uint32_t)len);
}

static MB_NOINLINE mb_status send_at_limit(const struct mb_shm *shm, struct mb_shm_peer *peer,
                                           struct mb_header header, const void *data, size_t len)
{
    commit_if_busy(peer);
    struct mb_slot *slot = mb_ring_reserve(&peer->tx);
    return slot != NULL ? send_in_slot(shm, peer, slot, header, data, len) : MB_ERR_AGAIN;
}

mb_status mb_shm_send(void *link, int rank, struct mb_header header, const void *data, size_t len)
{
    struct mb_shm *shm = link;
    struct mb_shm_peer *peer = shm->by_rank[rank];
    if (MB_UNLIKELY(len > MB_SLOT_BYTES))
        return send_long(shm, peer, header, data, len);
    if (peer->batons.newer != NULL)
        return send_in_baton(shm, peer, header, data, len);
    if (MB_UNLIKELY(peer->tx.sent == peer->tx.limit))
        return send_at_limit(shm, peer, header, data, len);
    return send_in_slot(shm, peer, mb_ring_reserve(&peer->tx), header, data, len);
}

mb_status mb_shm_sendv(void *link, int rank, struct mb_header header, const struct iovec *iov,
                       size_t count, size_t len)
{
    struct mb_shm *shm = link;
    if (len > MB_RUN_BYTES)
        return send_in_fragment(shm, shm->by_rank[rank], header, iov, count, len);
    if (count == 1)
        return mb_shm_send(link, rank, header, iov->iov_base, len);
    /* Gathered apart, so that a slot's stores follow each other while we own its line. */
    char bytes[MB_RUN_BYTES];
    mb_iov_gather(iov, count, bytes);
    return mb_shm_send(link, rank, header, bytes, len);
}
