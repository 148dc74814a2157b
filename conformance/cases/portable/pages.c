/* Buffers whose pages change under them: by remapping, and by fork. */
#include "conformance/rank/scene.h"
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUNDS 3
#define FLAGS (MAP_PRIVATE | MAP_ANONYMOUS)
#define ACCESS (PROT_READ | PROT_WRITE)

/* Each gives the memory at buf new pages, and returns where they are, or MAP_FAILED. */
typedef void *replace_fn(struct mb_case *c, void *buf, size_t len);

static void *by_munmap(struct mb_case *c, void *buf, size_t len)
{
    (void)c;
    munmap(buf, len);
    return mmap(buf, len, ACCESS, FLAGS, -1, 0); /* only a hint: a thread may have moved in */
}

static void *by_fixed_map(struct mb_case *c, void *buf, size_t len)
{
    (void)c;
    return mmap(buf, len, ACCESS, FLAGS | MAP_FIXED, -1, 0);
}

static void *by_mremap(struct mb_case *c, void *buf, size_t len)
{
    /* Not through the C library: with UCX loaded, its mremap() fails for a fixed address. */
    long moved =
        syscall(SYS_mremap, mb_case_map(c, len), len, len, MREMAP_MAYMOVE | MREMAP_FIXED, buf);
    return moved == -1 ? MAP_FAILED : buf;
}

static void *by_madvise(struct mb_case *c, void *buf, size_t len)
{
    (void)c;
    return madvise(buf, len, MADV_DONTNEED) == 0 ? buf : MAP_FAILED;
}

static void *by_one_page(struct mb_case *c, void *buf, size_t len)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *middle = (char *)buf + len / 2 / page * page;
    return by_fixed_map(c, middle, page) == middle ? buf : MAP_FAILED;
}

static void *by_system_call(struct mb_case *c, void *buf, size_t len)
{
    (void)c;
    return syscall(SYS_mmap, buf, len, ACCESS, FLAGS | MAP_FIXED, -1L, 0L) == -1 ? MAP_FAILED : buf;
}

static void remap(struct mb_case *c, const char *how, replace_fn *replace)
{
    const size_t sizes[] = {mb_case_fit(c, 128 * MB_KIB), mb_case_fit(c, 4 * MB_MIB)};
    for (size_t i = 0; i < mb_case_amount(c, MB_COUNT(sizes), 1); i++) {
        if (!mb_case_variant(c, "size=%zu by=%s", sizes[i], how))
            continue;
        void *buf = mb_case_map(c, sizes[i]);
        for (int round = 0; round < ROUNDS; round++) {
            mb_move_payload(c, round, buf, sizes[i]);
            buf = replace(c, buf, sizes[i]);
            if (buf == MAP_FAILED)
                mb_case_out_of_memory(c, sizes[i]);
        }
        munmap(buf, sizes[i]);
    }
}

MB_CASE(memory, unmapped_and_mapped_again, .rule = "memory.remap")
{
    remap(c, "munmap", by_munmap);
}

MB_CASE(memory, freed_and_allocated_again, .rule = "memory.remap")
{
    /* The C library gives so long a block back to the kernel at once. */
    size_t block = 40 * MB_MIB, size = mb_case_fit(c, mb_case_amount(c, 2 * MB_MIB, 128 * MB_KIB));
    for (int round = 0; round < ROUNDS; round++) {
        void *buf = malloc(block);
        if (buf == NULL)
            mb_case_out_of_memory(c, block);
        mb_move_payload(c, round, buf, size);
        free(buf);
    }
}

MB_CASE(memory, pages_replaced_in_place, .rule = "memory.raw_remap")
{
    remap(c, "mmap", by_fixed_map);
    remap(c, "mremap", by_mremap);
    remap(c, "madvise", by_madvise);
    remap(c, "page", by_one_page);
    remap(c, "syscall", by_system_call);
}

/* The child shares the buffer's pages until the parent lets it go, by closing *leash. */
static pid_t fork_child(int *leash)
{
    int ends[2];
    if (pipe(ends) != 0)
        return -1;
    pid_t child = fork();
    if (child == 0) {
        char byte;
        close(ends[1]);
        _exit(read(ends[0], &byte, 1) != 0);
    }
    close(ends[0]);
    *leash = ends[1];
    return child;
}

MB_CASE(memory, fork_beside_a_used_buffer, .rule = "memory.fork")
{
    size_t size = mb_case_fit(c, mb_case_amount(c, MB_MIB, 128 * MB_KIB));
    void *buf = mb_case_buffer(c, size);
    mb_move_payload(c, 0, buf, size);
    int leash = -1;
    pid_t child = fork_child(&leash);
    if (child < 0)
        mb_case_out_of_memory(c, size);
    mb_move_payload(c, 1, buf, size);
    mb_round_trip(c, 2);
    close(leash);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    mb_case_barrier(c);
    mb_move_payload(c, 4, buf, size);
}
