#include "impl/inject_fixture.h"
#include "impl/transport/tcp/link.h"
#include "impl/util/compiler.h"
#include <arpa/inet.h>
#include <dlfcn.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>
#include <sys/mman.h>

_Thread_local struct mb_inject *mb_inject;

const struct mb_transport mb_transport_entry = {sizeof mb_transport_entry, MB_TRANSPORT_ABI, "tcp",
                                                &mb_tcp_ops};

bool mb_inject_leaked(const struct mb_inject *inject)
{
    static void *const none[MB_COUNT(inject->blocks)];
    return inject->mappings != 0 || memcmp(inject->blocks, none, sizeof none) != 0;
}

static bool fails(const char *name)
{
    if (mb_inject == NULL || ++mb_inject->calls != mb_inject->doomed)
        return false;
    mb_inject->failed = name;
    errno = ENOMEM;
    return true;
}

static void *replace_block(const void *old, void *new)
{
    for (size_t i = 0; mb_inject != NULL && i < MB_COUNT(mb_inject->blocks); i++) {
        if (mb_inject->blocks[i] == old)
            return mb_inject->blocks[i] = new;
    }
    return new;
}

static void *count_mapping(void *mapping, int change)
{
    if (mb_inject != NULL && mapping != MAP_FAILED)
        mb_inject->mappings += change;
    return mapping;
}

static int find_module(const char *path)
{
    errno = ENOENT;
    return strstr(path, "mb_tcp.so") != NULL ? 0 : -1;
}

/* Without its flag, loopback passes for an interface that other hosts can reach. */
static int list_interfaces(struct ifaddrs **list)
{
    static _Thread_local struct sockaddr_in address;
    static _Thread_local struct sockaddr_in mask;
    static _Thread_local struct ifaddrs only;
    address = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    mask = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(IN_CLASSA_NET)}};
    only = (struct ifaddrs){NULL, "lo", IFF_UP | IFF_RUNNING, (void *)&address, (void *)&mask};
    *list = &only;
    return 0;
}

static const char *namespace_link(const char *path)
{
    return mb_inject != NULL && mb_inject->elsewhere ? "/proc/self" : path;
}

#define DEFINE(type, name, parameters)                                                             \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters
#define WRAP(type, name, parameters, failure, success)                                             \
    DEFINE(type, name, parameters)                                                                 \
    {                                                                                              \
        return fails(#name) ? (failure) : (success);                                               \
    }
#define ALLOCATOR(name, parameters, arguments)                                                     \
    WRAP(void *, name, parameters, NULL, replace_block(NULL, __real_##name arguments))
#define SYSTEM_CALL(type, name, parameters, arguments)                                             \
    WRAP(type, name, parameters, -1, __real_##name arguments)

ALLOCATOR(malloc, (size_t n), (n))
ALLOCATOR(calloc, (size_t n, size_t each), (n, each))
ALLOCATOR(aligned_alloc, (size_t unit, size_t n), (unit, n))
ALLOCATOR(strdup, (const char *text), (text))
SYSTEM_CALL(int, open, (const char *path, int flags, int mode), (path, flags, mode))
SYSTEM_CALL(int, fcntl, (int fd, int what, void *with), (fd, what, with))
SYSTEM_CALL(int, fstat, (int fd, void *status), (fd, status))
SYSTEM_CALL(ssize_t, read, (int fd, void *buf, size_t n), (fd, buf, n))
SYSTEM_CALL(ssize_t, readlink, (const char *path, char *buf, size_t n),
            (namespace_link(path), buf, n))
SYSTEM_CALL(ssize_t, getrandom, (void *buf, size_t n, unsigned flags), (buf, n, flags))
SYSTEM_CALL(int, sched_getaffinity, (pid_t pid, size_t n, void *set), (pid, n, set))
SYSTEM_CALL(int, prctl, (int what, long a, long b, long c, long d), (what, a, b, c, d))
SYSTEM_CALL(int, getrlimit, (int which, void *limit), (which, limit))
SYSTEM_CALL(int, setrlimit, (int which, const void *limit), (which, limit))
SYSTEM_CALL(int, memfd_create, (const char *name, unsigned flags), (name, flags))
SYSTEM_CALL(int, ftruncate, (int fd, off_t n), (fd, n))
SYSTEM_CALL(int, madvise, (void *at, size_t n, int advice), (at, n, advice))
SYSTEM_CALL(int, socket, (int family, int type, int protocol), (family, type, protocol))
SYSTEM_CALL(int, setsockopt, (int fd, int level, int name, const void *value, socklen_t n),
            (fd, level, name, value, n))
SYSTEM_CALL(int, bind, (int fd, const void *address, socklen_t n), (fd, address, n))
SYSTEM_CALL(int, listen, (int fd, int queue), (fd, queue))
SYSTEM_CALL(int, getsockname, (int fd, void *address, socklen_t *n), (fd, address, n))
SYSTEM_CALL(ssize_t, send, (int fd, const void *buf, size_t n, int flags), (fd, buf, n, flags))
SYSTEM_CALL(ssize_t, recv, (int fd, void *buf, size_t n, int flags), (fd, buf, n, flags))
SYSTEM_CALL(int, epoll_create1, (int flags), (flags))
SYSTEM_CALL(int, epoll_ctl, (int fd, int what, int other, void *event), (fd, what, other, event))
WRAP(void *, fopen, (const char *path, const char *mode), NULL, __real_fopen(path, mode))
WRAP(char *, realpath, (const char *path, char *real), NULL, __real_realpath(path, real))
WRAP(int, getifaddrs, (void *list), -1, list_interfaces(list))
WRAP(int, access, (const char *path), -1, find_module(path))
WRAP(int, pthread_create, (void *thread, const void *attr, void *(*run)(void *), void *argument),
     ENOMEM, __real_pthread_create(thread, attr, run, argument))
WRAP(void *, mmap, (void *at, size_t n, int access, int flags, int fd, off_t from), MAP_FAILED,
     count_mapping(__real_mmap(at, n, access, flags, fd, from), 1))

/* Only a real failure sets dlerror(), whose text then holds the file's name. */
DEFINE(void *, dlopen, (const char *path, int flags))
{
    if (flags & RTLD_NOLOAD)
        return __real_dlopen(path, flags);
    return __real_dlopen(fails("dlopen") ? "/no memory" : NULL, flags);
}

DEFINE(int, munmap, (void *at, size_t n))
{
    return __real_munmap(count_mapping(at, -1), n);
}

DEFINE(void, free, (void *block))
{
    replace_block(block, NULL);
    __real_free(block);
}

DEFINE(void, freeifaddrs, (void *list))
{
    (void)list;
}
