#include "impl/util/host.h"
#include "impl/util/random.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool add_namespace(uint64_t outer, const char *link, uint64_t *inner)
{
    char name[64] = "";
    /* A kernel without this kind of namespace has no such link. */
    bool known = readlink(link, name, sizeof name - 1) >= 0 || errno == ENOENT;
    *inner = mb_random_fold(outer, name);
    return known;
}

bool mb_host_identify(struct mb_host_identity *identity)
{
    char boot[64] = "";
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool known = read(fd, boot, sizeof boot - 1) >= 0;
    close(fd);
    identity->machine = mb_random_fold(0, boot);
    return known && add_namespace(identity->machine, "/proc/self/ns/net", &identity->host) &&
           add_namespace(identity->host, "/proc/self/ns/pid", &identity->processes);
}
