/* Making and mapping the segment, and telling who is still alive.
 *
 * The segment is a memfd, so it has no name to leave behind, and does not depend on the size of
 * /dev/shm. The first rank of the host makes it, and the others open it through /proc. Each rank
 * locks one byte of it, and the kernel drops that lock however the rank ends. */
#include "impl/transport/shm/link.h"
#include "impl/util/clock.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A process id cannot be handed out again this soon after its owner was seen alive. */
#define ALIVE_FOR (20 * MB_MS)

enum { MOST_SLOTS = 512, SLOTS_PER_RANK = 16384, PAGE = 4096 };

struct address {
    pid_t pid;
    int fd;
};

struct layout {
    uint32_t slots;
    size_t ring_bytes;
    size_t rings_at;
    size_t fragments_at;
    size_t area_bytes;
};

static struct layout layout_for(int count)
{
    struct layout layout = {.slots = MOST_SLOTS};
    while (layout.slots > MB_SHM_QUIET_SLOTS && layout.slots * (uint32_t)count > SLOTS_PER_RANK)
        layout.slots /= 2;
    layout.ring_bytes = mb_ring_bytes(layout.slots);
    layout.rings_at = mb_round_up(sizeof(struct mb_shm_home), PAGE);
    layout.fragments_at = mb_round_up(layout.rings_at + count * layout.ring_bytes, PAGE);
    layout.area_bytes = mb_round_up(layout.fragments_at + MB_SHM_FRAGMENT_AREA, PAGE);
    return layout;
}

static mb_status failed(const char *call)
{
    const char *advice = errno == EMFILE   ? "; raise the limit with 'ulimit -n'"
                         : errno == EFBIG  ? "; raise the limit with 'ulimit -f'"
                         : errno == ENOMEM ? "; check 'ulimit -v', or use fewer ranks on each host"
                                           : "";
    return mb_fail(MB_ERR_SYSTEM, "shm: %s: %s%s", call, strerror(errno), advice);
}

static mb_status create(struct mb_shm *shm)
{
    shm->fd = memfd_create("matchbench", MFD_CLOEXEC);
    if (shm->fd < 0)
        return failed("memfd_create");
    return ftruncate(shm->fd, (off_t)shm->segment_bytes) == 0 ? MB_OK : failed("ftruncate");
}

static struct flock byte_lock(int place)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = place, .l_len = 1};
}

static mb_status attach(struct mb_shm *shm, struct address maker)
{
    if (shm->fd < 0) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)maker.pid, maker.fd);
        shm->fd = open(path, O_RDWR | O_CLOEXEC);
        if (shm->fd < 0)
            return failed("opening the first rank's segment in /proc");
    }
    struct flock lock = byte_lock(shm->place);
    if (fcntl(shm->fd, F_SETLK, &lock) != 0)
        return failed("locking the segment");
    void *segment = mmap(NULL, shm->segment_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, shm->fd, 0);
    if (segment == MAP_FAILED)
        return failed("mmap");
    shm->segment = segment;
    /* Only tidiness depends on this: a core dump would commit every page. */
    madvise(segment, shm->segment_bytes, MADV_DONTDUMP);
    return MB_OK;
}

static void locate(struct mb_shm *shm, const struct layout *layout, const struct address *all)
{
    char *mine = shm->segment + shm->place * layout->area_bytes;
    shm->home = (void *)mine;
    shm->fragments = mine + layout->fragments_at;
    for (int place = 0; place < shm->count; place++) {
        struct mb_shm_peer *peer = &shm->peers[place];
        char *theirs = shm->segment + place * layout->area_bytes;
        peer->pid = all[peer->rank].pid;
        peer->home = (void *)theirs;
        peer->fragments = theirs + layout->fragments_at;
        peer->tx.ring = (void *)(theirs + layout->rings_at + shm->place * layout->ring_bytes);
        peer->rx.ring = (void *)(mine + layout->rings_at + place * layout->ring_bytes);
        bool first = shm->place < place;
        peer->batons = mb_batons_of(first ? peer->tx.ring : peer->rx.ring, first);
        peer->tx.limit =
            MB_SHM_QUIET_SLOTS; /* so that the sender notices when it is no longer quiet */
        peer->tx.mask = peer->rx.mask = layout->slots - 1;
    }
}

mb_status mb_shm_segment_map(struct mb_shm *shm, const struct mb_setup *setup)
{
    struct layout layout = layout_for(shm->count);
    shm->segment_bytes = shm->count * layout.area_bytes;
    struct address *all = calloc(setup->ranks, sizeof *all);
    if (all == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "shm: no memory for addresses"));
    mb_status status = mb_setup_agree(setup, shm->place == 0 ? create(shm) : MB_OK);
    struct address mine = {getpid(), shm->fd};
    if (status == MB_OK)
        status = mb_setup_allgather(setup, &mine, sizeof mine, all);
    if (status == MB_OK)
        status = mb_setup_agree(setup, attach(shm, all[shm->peers[0].rank]));
    if (status == MB_OK)
        locate(shm, &layout, all);
    free(all);
    return status;
}

void mb_shm_segment_unmap(struct mb_shm *shm)
{
    if (shm->segment != NULL)
        munmap(shm->segment, shm->segment_bytes);
    if (shm->fd >= 0)
        close(shm->fd);
}

/* A read commits a page, and the receiver's first fault then maps the committed ones around it. */
void mb_shm_commit_ring(const struct mb_ring_tx *tx)
{
    for (size_t slot = 0; slot <= tx->mask; slot += PAGE / sizeof(struct mb_slot))
        (void)*(volatile const uint32_t *)&tx->ring->slots[tx->mask - slot].context;
}

bool mb_shm_peer_alive(const struct mb_shm *shm, struct mb_shm_peer *peer)
{
    uint64_t now = mb_clock_coarse_ns();
    if (now < peer->alive_until)
        return true;
    struct flock lock = byte_lock(peer->place);
    if (fcntl(shm->fd, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK)
        return false;
    peer->alive_until = now + ALIVE_FOR;
    return true;
}
