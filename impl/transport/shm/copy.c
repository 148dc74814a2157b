/* Single copy, straight from the sender's buffer to the receiver's.
 *
 * The receiver asks the sender to help, and claims chunks from the front while the sender claims
 * them from the back. So two processors copy when both are in the library, and the receiver
 * finishes alone when the sender is not. In a stream they take whole messages in turn, which halves
 * the system calls, and in an exchange each copies what it receives. */
#include "impl/transport/self/self.h"
#include "impl/transport/shm/link.h"
#include "impl/util/clock.h"
#include "impl/util/cursor.h"
#include <errno.h>
#include <string.h>

enum { SHARE_FROM = 24 << 10, OFFERS_AHEAD = 2, LONGEST_CHUNK = 512 << 10, PAGE = 4096 };

static size_t chunk_size(size_t length)
{
    return mb_min(mb_round_up((length + 1) / 2, PAGE), LONGEST_CHUNK);
}

/* Copy between this process and a peer. Once the kernel refuses, *allowed is false. */
static bool copy(const struct mb_shm_peer *peer, bool write, const struct mb_shm_plea *plea,
                 size_t offset, size_t len, bool *allowed)
{
    for (size_t end = offset + len; offset < end;) {
        struct iovec from = {(void *)(uintptr_t)(plea->from + offset), end - offset};
        struct iovec into = {(void *)(uintptr_t)(plea->into + offset), end - offset};
        ssize_t moved = write ? process_vm_writev(peer->pid, &from, 1, &into, 1, 0)
                              : process_vm_readv(peer->pid, &into, 1, &from, 1, 0);
        if (moved <= 0) {
            *allowed = errno != EPERM && errno != ENOSYS && errno != EACCES;
            return false;
        }
        offset += (size_t)moved;
    }
    return true;
}

static bool copy_chunk(const struct mb_shm_peer *peer, bool write, const struct mb_shm_plea *plea,
                       size_t chunk, bool *allowed)
{
    size_t size = plea->chunk;
    size_t offset = chunk * size;
    return offset < plea->length &&
           copy(peer, write, plea, offset, mb_min(size, plea->length - offset), allowed);
}

/* Claim the first or the last unclaimed chunk. False if there is none of this generation. */
static bool claim(struct mb_shm_share *share, uint32_t generation, bool last, size_t *chunk)
{
    /* Acquire, so that the sender sees helped reset; it pairs with the store in ask_for_help(). */
    uint64_t seen = atomic_load_explicit(&share->unclaimed, memory_order_acquire);
    for (;;) {
        uint16_t first = (uint16_t)(seen >> 16);
        uint16_t end = (uint16_t)seen;
        if (seen >> 32 != generation || first >= end)
            return false;
        *chunk = last ? end - 1U : first;
        if (atomic_compare_exchange_weak_explicit(&share->unclaimed, &seen,
                                                  last ? seen - 1 : seen + (1 << 16),
                                                  memory_order_acquire, memory_order_acquire))
            return true;
    }
}

static void help(struct mb_shm *shm, struct mb_shm_peer *peer, const struct mb_shm_plea *plea)
{
    struct mb_shm_share *share = &peer->home->shares[plea->share];
    size_t chunk = 0;
    while (shm->can_write && mb_shm_peer_alive(shm, peer) &&
           claim(share, plea->generation, true, &chunk)) {
        bool copied = copy_chunk(peer, true, plea, chunk, &shm->can_write);
        if (!copied)
            atomic_fetch_or_explicit(&share->helped, MB_SHM_HELP_FAILED, memory_order_relaxed);
        /* Pairs with the acquire load in helped_with(), which then sees the chunk's bytes. */
        atomic_fetch_add_explicit(&share->helped, 1, memory_order_release);
        if (!copied)
            break;
    }
}

/* Help with a long message waits for the next poll, so that this rank's own reads come first. In an
 * exchange each rank then fills its own buffer, whose lines stay in its cache. */
mb_status mb_shm_help(struct mb_shm *shm, struct mb_shm_peer *peer, const void *data, size_t len)
{
    struct mb_shm_plea plea;
    if (len != sizeof plea)
        return MB_ERR_TRANSPORT;
    memcpy(&plea, data, sizeof plea);
    if (plea.share >= MB_SHM_SHARES)
        return MB_ERR_TRANSPORT;
    if (plea.length <= LONGEST_CHUNK ||
        (shm->deferred.peer != NULL && shm->deferred.peer != peer)) {
        help(shm, peer, &plea);
        return MB_OK;
    }
    /* The peer has claimed all that was left of any earlier long message. */
    shm->deferred.peer = peer;
    shm->deferred.plea = plea;
    mb_shm_end_lull(shm);
    return MB_OK;
}

void mb_shm_help_deferred(struct mb_shm *shm)
{
    struct mb_shm_peer *peer = shm->deferred.peer;
    shm->deferred.peer = NULL;
    if (!peer->lost)
        help(shm, peer, &shm->deferred.plea);
}

/* A sender that has closed may have reused the buffer that was just copied. */
static mb_status result_of(const struct mb_shm_peer *peer, bool copied)
{
    atomic_thread_fence(memory_order_seq_cst);
    return copied && !atomic_load_explicit(&peer->home->closed, memory_order_relaxed)
               ? MB_OK
               : MB_ERR_UNSUPPORTED;
}

static struct mb_shm_share *share_of(const struct mb_shm *shm, const struct mb_shm_read *read)
{
    return &shm->home->shares[read - shm->read_records];
}

/* Whether the sender is through with the chunks that it claimed. */
static bool helped_with(const struct mb_shm *shm, struct mb_shm_read *read)
{
    uint32_t helped = atomic_load_explicit(&share_of(shm, read)->helped, memory_order_acquire);
    if (helped & MB_SHM_HELP_FAILED)
        read->result = MB_ERR_UNSUPPORTED;
    return (helped & ~MB_SHM_HELP_FAILED) == read->theirs;
}

/* The first `kept` chunks are ours from the start. */
static void ask_for_help(struct mb_shm *shm, struct mb_shm_read *read, struct mb_shm_plea plea,
                         uint32_t kept)
{
    struct mb_shm_share *share = share_of(shm, read);
    uint32_t chunks = (uint32_t)((plea.length + plea.chunk - 1) / plea.chunk);
    plea.generation = read->plea.generation + 1;
    plea.share = (uint32_t)(read - shm->read_records);
    read->plea = plea;
    read->theirs = chunks - kept;
    read->result = MB_OK;
    atomic_store_explicit(&share->helped, 0, memory_order_relaxed);
    atomic_store_explicit(&share->unclaimed, (uint64_t)plea.generation << 32 | kept << 16 | chunks,
                          memory_order_release);
    /* If the ring is full, no help comes. */
    mb_shm_send(shm, read->peer->rank, (struct mb_header){.kind = MB_SHM_PACKET_HELP}, &plea,
                sizeof plea);
}

/* Claim what the sender has left, and copy it unless something has failed. */
static void copy_rest(struct mb_shm *shm, struct mb_shm_read *read, bool copied)
{
    size_t chunk = 0;
    for (; claim(share_of(shm, read), read->plea.generation, false, &chunk); read->theirs--)
        copied = copied && copy_chunk(read->peer, false, &read->plea, chunk, &shm->can_read);
    read->offered = false;
    read->result = result_of(read->peer, copied);
}

/* Whether the sender would soon be idle without one more message. */
static bool sender_keeps_up(const struct mb_shm *shm, const struct mb_shm_peer *peer)
{
    unsigned later = 0;
    for (struct mb_list *node = shm->reads.prev; node != &shm->reads; node = node->prev) {
        struct mb_shm_read *read = MB_CONTAINER(node, struct mb_shm_read, list);
        if (read->peer == peer && ++later == OFFERS_AHEAD)
            return helped_with(shm, read);
    }
    return true;
}

enum division { ALONE, IN_CHUNKS, OFFERED };

static enum division divide(const struct mb_shm *shm, const struct mb_shm_peer *peer, size_t length)
{
    if (shm->crowded || mb_list_empty(&shm->free_reads) || length / LONGEST_CHUNK >= UINT16_MAX)
        return ALONE;
    if (length > LONGEST_CHUNK)
        return IN_CHUNKS;
    if (shm->outlook & MB_OUTLOOK_PEER_READS)
        return ALONE;
    if (shm->outlook & MB_OUTLOOK_MORE_READS)
        return sender_keeps_up(shm, peer) ? OFFERED : ALONE;
    return length >= SHARE_FROM ? IN_CHUNKS : ALONE;
}

void mb_shm_foresee(void *link, unsigned outlook)
{
    ((struct mb_shm *)link)->outlook = outlook;
}

mb_status mb_shm_read(void *link, int rank, const struct mb_region *from, void *into, void *cookie)
{
    struct mb_shm *shm = link;
    struct mb_shm_peer *peer = shm->by_rank[rank];
    struct mb_shm_plea plea = {from->address, (uintptr_t)into, from->length};
    if (!shm->can_read || !mb_shm_peer_alive(shm, peer))
        return MB_ERR_UNSUPPORTED;
    enum division division = divide(shm, peer, plea.length);
    if (division == ALONE)
        return result_of(peer, copy(peer, false, &plea, 0, plea.length, &shm->can_read));

    struct mb_shm_read *read = MB_CONTAINER(shm->free_reads.prev, struct mb_shm_read, list);
    read->peer = peer;
    read->cookie = cookie;
    read->offered = division == OFFERED;
    plea.chunk = (uint32_t)(read->offered ? plea.length : chunk_size(plea.length));
    ask_for_help(shm, read, plea, read->offered ? 0 : 1);
    if (!read->offered) {
        copy_rest(shm, read, copy_chunk(peer, false, &plea, 0, &shm->can_read));
        if (helped_with(shm, read))
            return read->result;
    }
    mb_list_remove(&read->list);
    mb_list_append(&shm->reads, &read->list);
    mb_shm_end_lull(shm);
    return MB_PENDING;
}

mb_status mb_shm_publish(void *link, void *base, size_t len, struct mb_region *region,
                         void **handle)
{
    return mb_expose_address(link, 0, base, len, region, handle);
}

mb_status mb_shm_access(void *link, int rank, const struct mb_region *at,
                        const struct mb_access *access, void *cookie)
{
    (void)cookie;
    struct mb_shm *shm = link;
    struct mb_shm_peer *peer = shm->by_rank[rank];
    bool write = access->kind == MB_ACCESS_PUT;
    bool *allowed = write ? &shm->can_write : &shm->can_read;
    uintptr_t local = (uintptr_t)access->local;
    struct mb_shm_plea plea = {.from = write ? local : at->address,
                               .into = write ? at->address : local};
    if (!*allowed || !mb_shm_peer_alive(shm, peer))
        return MB_ERR_UNSUPPORTED;
    bool copied = copy(peer, write, &plea, 0, at->length, allowed);
    if (!copied && errno == EFAULT)
        return MB_ERR_RANGE;
    return result_of(peer, copied);
}

/* Whatever goes wrong is left for mb_shm_access() to meet again and explain. */
size_t mb_shm_access_runs(void *link, int rank, const struct mb_region *region, bool put,
                          const struct mb_run *runs, size_t count)
{
    enum { AT_ONCE = 256 };
    struct mb_shm *shm = link;
    struct mb_shm_peer *peer = shm->by_rank[rank];
    size_t done = 0;
    while (done < count && (put ? shm->can_write : shm->can_read) && mb_shm_peer_alive(shm, peer)) {
        struct iovec here[AT_ONCE];
        struct iovec there[AT_ONCE];
        size_t some = mb_min(count - done, AT_ONCE);
        for (size_t i = 0; i < some; i++) {
            const struct mb_run *run = &runs[done + i];
            here[i] = (struct iovec){run->buf, run->len};
            there[i] = (struct iovec){(void *)(uintptr_t)(region->address + run->offset), run->len};
        }
        ssize_t moved = put ? process_vm_writev(peer->pid, here, some, there, some, 0)
                            : process_vm_readv(peer->pid, here, some, there, some, 0);
        if (moved < 0 || (size_t)moved != mb_iov_length(here, some))
            break;
        done += some;
    }
    return done;
}

/* A peer that was dropped for a corrupt packet may be alive, and in the middle of a chunk. */
static void await_helper(const struct mb_shm *shm, struct mb_shm_read *read)
{
    while (!helped_with(shm, read) && mb_shm_peer_alive(shm, read->peer))
        mb_clock_sleep(100 * MB_US);
}

unsigned mb_shm_finish_reads(struct mb_shm *shm)
{
    unsigned events = 0;
    MB_LIST_EACH (node, &shm->reads) {
        struct mb_shm_read *read = MB_CONTAINER(node, struct mb_shm_read, list);
        if (read->offered)
            copy_rest(shm, read, !read->peer->lost && mb_shm_peer_alive(shm, read->peer));
        if (read->peer->lost)
            await_helper(shm, read);
        bool whole = helped_with(shm, read);
        if (!whole && !read->peer->lost)
            continue;
        mb_list_remove(node);
        mb_list_append(&shm->free_reads, node);
        shm->sink.done(shm->sink.stack, read->cookie, whole ? read->result : MB_ERR_PEER);
        events++;
    }
    return events;
}

void mb_shm_await_helpers(struct mb_shm *shm)
{
    MB_LIST_EACH (node, &shm->reads) {
        struct mb_shm_read *read = MB_CONTAINER(node, struct mb_shm_read, list);
        copy_rest(shm, read, false);
        await_helper(shm, read);
    }
}
