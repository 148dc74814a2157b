/* A barrier in shared memory, where the ranks of a job on one host meet without the supervisor.
 * Every atomic access is sequentially consistent: of two ranks that arrive at once, at least one
 * sees the other, and a rank that goes to sleep is seen by the one that rings the bell. */
#include "harness/rank/shm_barrier.h"
#include "impl/util/clock.h"
#include "impl/util/compiler.h"
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGEST_SHARE 1000
#define NOT_PLAIN UINT32_MAX

struct share {
    uint32_t len;
    char bytes[LARGEST_SHARE];
};

struct place {
    _Alignas(MB_CACHE_LINE) _Atomic uint32_t barriers;
    atomic_bool has_left;
    struct share shares[2]; /* a rank can be at most one barrier ahead of another */
};

struct mb_shm_barrier_memory {
    _Atomic uint32_t bell;
    _Atomic uint32_t sleepers;
    struct place places[];
};

/* How the other ranks find rank 0's memory, which has no name. */
struct address {
    pid_t pid;
    int fd;
    dev_t device;
    ino_t inode;
    bool is_mapped;
};

static size_t size_for(int ranks)
{
    return sizeof(struct mb_shm_barrier_memory) + (size_t)ranks * sizeof(struct place);
}

static int create_memory(int ranks, struct address *address)
{
    int fd = memfd_create("matchbench-barrier", MFD_CLOEXEC);
    struct stat file;
    if (fd >= 0 && ftruncate(fd, (off_t)size_for(ranks)) == 0 && fstat(fd, &file) == 0)
        *address = (struct address){getpid(), fd, file.st_dev, file.st_ino, false};
    return fd;
}

static struct mb_shm_barrier_memory *map_memory(const struct address *address, int ranks)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)address->pid, address->fd);
    struct stat file;
    if (stat(path, &file) != 0 || file.st_dev != address->device || file.st_ino != address->inode)
        return NULL;
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *memory = mmap(NULL, size_for(ranks), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return memory != MAP_FAILED ? memory : NULL;
}

void mb_shm_barrier_open(struct mb_shm_barrier *shm_barrier, const struct mb_runtime *runtime)
{
    static struct address all[MB_SHM_BARRIER_MAX_RANKS];
    struct address mine;
    memset(&mine, 0, sizeof mine);
    int fd = runtime->rank == 0 ? create_memory(runtime->ranks, &mine) : -1;
    runtime->allgather(runtime->context, &mine, sizeof mine, all);
    struct mb_shm_barrier_memory *memory = map_memory(&all[0], runtime->ranks);
    mine.is_mapped = memory != NULL;
    runtime->allgather(runtime->context, &mine, sizeof mine, all);
    if (fd >= 0)
        close(fd);
    *shm_barrier = (struct mb_shm_barrier){memory, runtime->rank, runtime->ranks, 0};
    for (int i = 0; i < runtime->ranks; i++)
        if (!all[i].is_mapped)
            mb_shm_barrier_close(shm_barrier);
}

void mb_shm_barrier_close(struct mb_shm_barrier *shm_barrier)
{
    if (shm_barrier->memory != NULL)
        munmap(shm_barrier->memory, size_for(shm_barrier->ranks));
    shm_barrier->memory = NULL;
}

static bool has_come(const struct mb_shm_barrier *shm_barrier, int rank)
{
    return (int32_t)(shm_barrier->memory->places[rank].barriers - shm_barrier->barriers) >= 0;
}

static bool is_complete(const struct mb_shm_barrier *shm_barrier)
{
    for (int i = 0; i < shm_barrier->ranks; i++)
        if (!has_come(shm_barrier, i) && !shm_barrier->memory->places[i].has_left)
            return false;
    return true;
}

static void ring(struct mb_shm_barrier_memory *memory)
{
    memory->bell++;
    if (memory->sleepers != 0)
        syscall(SYS_futex, &memory->bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void mb_shm_barrier_arrive(struct mb_shm_barrier *shm_barrier, bool plain, const void *mine,
                           size_t len)
{
    struct place *place = &shm_barrier->memory->places[shm_barrier->rank];
    struct share *share = &place->shares[++shm_barrier->barriers % 2];
    share->len = plain && len <= LARGEST_SHARE ? (uint32_t)len : NOT_PLAIN;
    if (share->len != NOT_PLAIN && len != 0)
        memcpy(share->bytes, mine, len);
    place->barriers = shm_barrier->barriers;
    if (is_complete(shm_barrier))
        ring(shm_barrier->memory);
}

bool mb_shm_barrier_await(struct mb_shm_barrier *shm_barrier, uint64_t ns)
{
    struct mb_shm_barrier_memory *memory = shm_barrier->memory;
    uint32_t bell = memory->bell;
    if (is_complete(shm_barrier))
        return true;
    if (ns == 0)
        return false;
    struct timespec time = {(time_t)(ns / MB_SECOND), (long)(ns % MB_SECOND)};
    memory->sleepers++;
    syscall(SYS_futex, &memory->bell, FUTEX_WAIT, bell, &time, NULL, 0);
    memory->sleepers--;
    return is_complete(shm_barrier);
}

bool mb_shm_barrier_collect(const struct mb_shm_barrier *shm_barrier, size_t len, void *all)
{
    for (int i = 0; i < shm_barrier->ranks; i++) {
        const struct share *share =
            &shm_barrier->memory->places[i].shares[shm_barrier->barriers % 2];
        if (!has_come(shm_barrier, i) || share->len != len)
            return false;
    }
    for (int i = 0; i < shm_barrier->ranks && len != 0; i++)
        memcpy((char *)all + (size_t)i * len,
               shm_barrier->memory->places[i].shares[shm_barrier->barriers % 2].bytes, len);
    return true;
}

void mb_shm_barrier_leave(struct mb_shm_barrier *shm_barrier)
{
    if (shm_barrier->memory == NULL)
        return;
    shm_barrier->memory->places[shm_barrier->rank].has_left = true;
    ring(shm_barrier->memory);
}
