/* A board in shared memory, where the ranks of a job on one host meet without the supervisor.
 * Every atomic access is sequentially consistent: of two ranks that arrive at once, at least one
 * sees the other, and a rank that goes to sleep is seen by the one that rings the bell. */
#include "harness/board.h"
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
    _Alignas(MB_CACHE_LINE) _Atomic uint32_t meetings;
    atomic_bool has_left;
    struct share shares[2]; /* a rank can be at most one meeting ahead of another */
};

struct mb_board_memory {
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
    return sizeof(struct mb_board_memory) + (size_t)ranks * sizeof(struct place);
}

static int create_memory(int ranks, struct address *address)
{
    int fd = memfd_create("matchbench-board", MFD_CLOEXEC);
    struct stat file;
    if (fd >= 0 && ftruncate(fd, (off_t)size_for(ranks)) == 0 && fstat(fd, &file) == 0)
        *address = (struct address){getpid(), fd, file.st_dev, file.st_ino, false};
    return fd;
}

static struct mb_board_memory *map_memory(const struct address *address, int ranks)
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

void mb_board_open(struct mb_board *board, const struct mb_runtime *runtime)
{
    static struct address all[MB_BOARD_MAX_RANKS];
    struct address mine;
    memset(&mine, 0, sizeof mine);
    int fd = runtime->rank == 0 ? create_memory(runtime->ranks, &mine) : -1;
    runtime->allgather(runtime->context, &mine, sizeof mine, all);
    struct mb_board_memory *memory = map_memory(&all[0], runtime->ranks);
    mine.is_mapped = memory != NULL;
    runtime->allgather(runtime->context, &mine, sizeof mine, all);
    if (fd >= 0)
        close(fd);
    *board = (struct mb_board){memory, runtime->rank, runtime->ranks, 0};
    for (int i = 0; i < runtime->ranks; i++)
        if (!all[i].is_mapped)
            mb_board_close(board);
}

void mb_board_close(struct mb_board *board)
{
    if (board->memory != NULL)
        munmap(board->memory, size_for(board->ranks));
    board->memory = NULL;
}

static bool has_come(const struct mb_board *board, int rank)
{
    return (int32_t)(board->memory->places[rank].meetings - board->meetings) >= 0;
}

static bool is_complete(const struct mb_board *board)
{
    for (int i = 0; i < board->ranks; i++)
        if (!has_come(board, i) && !board->memory->places[i].has_left)
            return false;
    return true;
}

static void ring(struct mb_board_memory *memory)
{
    memory->bell++;
    if (memory->sleepers != 0)
        syscall(SYS_futex, &memory->bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void mb_board_arrive(struct mb_board *board, bool plain, const void *mine, size_t len)
{
    struct place *place = &board->memory->places[board->rank];
    struct share *share = &place->shares[++board->meetings % 2];
    share->len = plain && len <= LARGEST_SHARE ? (uint32_t)len : NOT_PLAIN;
    if (share->len != NOT_PLAIN && len != 0)
        memcpy(share->bytes, mine, len);
    place->meetings = board->meetings;
    if (is_complete(board))
        ring(board->memory);
}

bool mb_board_await(struct mb_board *board, uint64_t ns)
{
    struct mb_board_memory *memory = board->memory;
    uint32_t bell = memory->bell;
    if (is_complete(board))
        return true;
    if (ns == 0)
        return false;
    struct timespec time = {(time_t)(ns / MB_SECOND), (long)(ns % MB_SECOND)};
    memory->sleepers++;
    syscall(SYS_futex, &memory->bell, FUTEX_WAIT, bell, &time, NULL, 0);
    memory->sleepers--;
    return is_complete(board);
}

bool mb_board_collect(const struct mb_board *board, size_t len, void *all)
{
    for (int i = 0; i < board->ranks; i++) {
        const struct share *share = &board->memory->places[i].shares[board->meetings % 2];
        if (!has_come(board, i) || share->len != len)
            return false;
    }
    for (int i = 0; i < board->ranks && len != 0; i++)
        memcpy((char *)all + (size_t)i * len,
               board->memory->places[i].shares[board->meetings % 2].bytes, len);
    return true;
}

void mb_board_leave(struct mb_board *board)
{
    if (board->memory == NULL)
        return;
    board->memory->places[board->rank].has_left = true;
    ring(board->memory);
}
