/* Fail each allocation and system call of start-up in turn. The linker sends the library's calls
 * here. Each failure must give an error with a cause, or be survived, and leak nothing. */
#include "impl/transport/tcp/link.h"
#include "impl/util/compiler.h"
#include "tests/unit.h"
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

static bool armed;
static int calls, doomed, mappings;
static void *blocks[256];

static bool fails(void)
{
    if (!armed || ++calls != doomed)
        return false;
    errno = ENOMEM;
    return true;
}

static void replace_block(const void *old, void *new)
{
    for (size_t i = 0; armed && i < MB_COUNT(blocks); i++) {
        if (blocks[i] == old) {
            blocks[i] = new;
            return;
        }
    }
}

static void *noted(void *block)
{
    replace_block(NULL, block);
    return block;
}

static void *counted(void *mapping)
{
    mappings += armed && mapping != MAP_FAILED;
    return mapping;
}

#define WRAP(type, name, parameters, result)                                                       \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return result;                                                                             \
    }
#define ALLOCATOR(name, parameters, arguments)                                                     \
    WRAP(void *, name, parameters, fails() ? NULL : noted(__real_##name arguments))
#define SYSTEM_CALL(type, name, parameters, arguments)                                             \
    WRAP(type, name, parameters, fails() ? -1 : __real_##name arguments)

ALLOCATOR(malloc, (size_t n), (n))
ALLOCATOR(calloc, (size_t n, size_t each), (n, each))
ALLOCATOR(aligned_alloc, (size_t unit, size_t n), (unit, n))
ALLOCATOR(strdup, (const char *text), (text))
SYSTEM_CALL(int, open, (const char *path, int flags, int mode), (path, flags, mode))
SYSTEM_CALL(int, fcntl, (int fd, int what, void *with), (fd, what, with))
SYSTEM_CALL(ssize_t, read, (int fd, void *buf, size_t n), (fd, buf, n))
SYSTEM_CALL(ssize_t, readlink, (const char *path, char *buf, size_t n), (path, buf, n))
SYSTEM_CALL(ssize_t, getrandom, (void *buf, size_t n, unsigned flags), (buf, n, flags))
SYSTEM_CALL(int, memfd_create, (const char *name, unsigned flags), (name, flags))
SYSTEM_CALL(int, ftruncate, (int fd, off_t n), (fd, n))
SYSTEM_CALL(int, socket, (int family, int type, int protocol), (family, type, protocol))
SYSTEM_CALL(int, bind, (int fd, const void *address, socklen_t n), (fd, address, n))
SYSTEM_CALL(int, listen, (int fd, int queue), (fd, queue))
SYSTEM_CALL(int, getsockname, (int fd, void *address, socklen_t *n), (fd, address, n))
SYSTEM_CALL(int, getifaddrs, (void *list), (list))
SYSTEM_CALL(int, epoll_create1, (int flags), (flags))
SYSTEM_CALL(int, epoll_ctl, (int fd, int what, int other, void *event), (fd, what, other, event))
WRAP(void *, mmap, (void *at, size_t n, int access, int flags, int fd, off_t from),
     fails() ? MAP_FAILED : counted(__real_mmap(at, n, access, flags, fd, from)))
WRAP(int, munmap, (void *at, size_t n), (mappings -= armed, __real_munmap(at, n)))

void __real_free(void *block);
void __wrap_free(void *block);
void __wrap_free(void *block)
{
    replace_block(block, NULL);
    __real_free(block);
}

static int open_files(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (folder != NULL && readdir(folder) != NULL)
        count++;
    if (folder != NULL)
        closedir(folder);
    return count;
}

static void fail_each_call(const char *name, mb_status (*open_and_close)(void))
{
    static void *const none[MB_COUNT(blocks)];
    int files = open_files();
    int errors = 0;
    mb_status status = MB_OK;
    for (doomed = 1, calls = 1; calls >= doomed - 1; doomed++) {
        mb_fail(MB_OK, "%s", "");
        calls = 0;
        armed = true;
        status = open_and_close();
        armed = false;
        errors += status != MB_OK;
        ck_assert_msg(status == MB_OK || strlen(mb_last_error()) > 10, "call %d: no cause", doomed);
        ck_assert_msg(memcmp(blocks, none, sizeof none) == 0 && mappings == 0 &&
                          open_files() == files,
                      "a leak after call %d failed: %s", doomed, mb_last_error());
    }
    ck_assert_int_eq(status, MB_OK);
    ck_assert_int_gt(errors, 5);
    printf("%s: %d calls failed in turn, %d gave an error\n", name, calls, errors);
    fflush(stdout);
}

static mb_status open_shm(void)
{
    struct mb_config config = MB_CONFIG_INIT;
    mb_ep *ep = NULL;
    config.target = "shm";
    mb_status status = mb_open(&config, &ep);
    mb_close(ep);
    return status;
}

static mb_status allgather_alone(void *context, const void *mine, size_t len, void *all)
{
    (void)context;
    memcpy(all, mine, len);
    return MB_OK;
}

static mb_status open_tcp(void)
{
    struct mb_runtime runtime = {sizeof runtime, 0, 1, NULL, allgather_alone};
    struct mb_setup setup = {sizeof setup, 0, 1, 1, &(int){0}, "", "", .runtime = &runtime};
    struct mb_link_sink sink = {.size = sizeof sink};
    void *link = NULL;
    mb_status status = mb_tcp_ops.open(&setup, &sink, &(struct mb_link_attr){0}, &link);
    if (status == MB_OK)
        mb_tcp_ops.close(link);
    return status;
}

START_TEST(endpoint_on_shm)
{
    fail_each_call("shm", open_shm);
}
END_TEST

START_TEST(tcp_link)
{
    fail_each_call("tcp", open_tcp);
}
END_TEST

MB_UNIT_MAIN("start-up", NULL, NULL, endpoint_on_shm, tcp_link)
