/* What `matchbench run` and its ranks say to each other, over a socket that each rank inherits.
 * For an allgather a rank writes a uint64_t length and that many bytes, and reads the length and
 * every rank's bytes back. The socket closes if the exchange cannot finish. */
#ifndef MB_RUNTIME_LOCAL_H
#define MB_RUNTIME_LOCAL_H

#include <errno.h>
#include <stdbool.h>
#include <sys/socket.h>

/* Holds "SOCKET,RANK,RANKS". */
#define MB_LOCAL_VARIABLE "MATCHBENCH_RUN"

static inline bool mb_local_write(int fd, const void *data, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t moved = send(fd, (const char *)data + done, len - done, MSG_NOSIGNAL);
        if (moved < 0 && errno != EINTR)
            return false;
        done += moved > 0 ? (size_t)moved : 0;
    }
    return true;
}

static inline bool mb_local_read(int fd, void *data, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t moved = recv(fd, (char *)data + done, len - done, 0);
        if (moved == 0 || (moved < 0 && errno != EINTR))
            return false;
        done += moved > 0 ? (size_t)moved : 0;
    }
    return true;
}

#endif
