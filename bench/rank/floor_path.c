#include "bench/rank/floor_path.h"
#include <ifaddrs.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <unistd.h>

/* What rank 0 offers. Rank 1 must show the nonce, which proves that it reached the right place. */
struct offer {
    uint64_t nonce;
    struct sockaddr_in address;
    int segment;
    bool good;
};

/* Returns rank 0's offer, which is good only if rank 1's is too. */
static struct offer swap(struct mb_rank *rank, const struct offer *mine)
{
    struct offer *all = calloc((size_t)mb_rank_count(rank), sizeof *all);
    if (all == NULL)
        mb_rank_abandon(rank);
    mb_rank_allgather(rank, mine, sizeof *mine, all);
    struct offer first = all[0];
    first.good = all[0].good && all[1].good;
    free(all);
    return first;
}

static void start_offer(struct offer *offer)
{
    memset(offer, 0, sizeof *offer);
    offer->good = getrandom(&offer->nonce, sizeof offer->nonce, 0) == sizeof offer->nonce;
}

static uint64_t *attach(int segment)
{
    void *memory = shmat(segment, NULL, 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

void *mb_floor_share_memory(struct mb_rank *rank, size_t bytes)
{
    struct offer offer;
    start_offer(&offer);
    uint64_t *memory = NULL;
    if (mb_rank_id(rank) == 0) {
        /* Linux lets a removed segment be attached for as long as some process has it. */
        offer.segment = shmget(IPC_PRIVATE, bytes, 0600);
        memory = attach(offer.segment);
        shmctl(offer.segment, IPC_RMID, NULL);
        offer.good = offer.good && memory != NULL;
        if (offer.good)
            *memory = offer.nonce;
    }
    offer = swap(rank, &offer);
    if (mb_rank_id(rank) == 1 && offer.good) {
        memory = attach(offer.segment);
        offer.good = memory != NULL && *memory == offer.nonce;
        if (offer.good)
            *memory = 0;
    }
    if (swap(rank, &offer).good || memory == NULL)
        return memory;
    shmdt(memory);
    return NULL;
}

static bool find_address(const char *interface, struct sockaddr_in *address)
{
    struct ifaddrs *list;
    if (getifaddrs(&list) != 0)
        return false;
    for (struct ifaddrs *at = list; at != NULL && address->sin_family == 0; at = at->ifa_next) {
        if (at->ifa_addr != NULL && at->ifa_addr->sa_family == AF_INET &&
            strcmp(at->ifa_name, interface) == 0)
            memcpy(address, at->ifa_addr, sizeof *address);
    }
    freeifaddrs(list);
    return address->sin_family != 0;
}

/* Its blocking calls, connect and accept among them, give up after a second. */
static int open_socket(void)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    struct timeval limit = {.tv_sec = 1};
    int on = 1;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return fd;
}

static bool listen_on(int fd, const char *interface, struct sockaddr_in *address)
{
    socklen_t size = sizeof *address;
    return fd >= 0 && find_address(interface, address) &&
           bind(fd, (struct sockaddr *)address, size) == 0 && listen(fd, 1) == 0 &&
           getsockname(fd, (struct sockaddr *)address, &size) == 0;
}

static bool dial(int fd, const struct offer *offer)
{
    return fd >= 0 &&
           connect(fd, (const struct sockaddr *)&offer->address, sizeof offer->address) == 0 &&
           send(fd, &offer->nonce, sizeof offer->nonce, MSG_NOSIGNAL) == sizeof offer->nonce;
}

/* Replaces the listener with the connection. */
static bool answer(int *fd, uint64_t nonce)
{
    int listener = *fd;
    *fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    close(listener);
    uint64_t shown = 0;
    return *fd >= 0 && recv(*fd, &shown, sizeof shown, MSG_WAITALL) == sizeof shown &&
           shown == nonce;
}

int mb_floor_connect(struct mb_rank *rank, const char *interface)
{
    int id = mb_rank_id(rank);
    int fd = id < 2 ? open_socket() : -1;
    struct offer offer;
    start_offer(&offer);
    if (id == 0)
        offer.good = offer.good && listen_on(fd, interface, &offer.address);
    offer = swap(rank, &offer);
    if (id == 1)
        offer.good = offer.good && dial(fd, &offer);
    offer = swap(rank, &offer);
    if (id == 0)
        offer.good = offer.good && answer(&fd, offer.nonce);
    if (swap(rank, &offer).good || fd < 0)
        return fd;
    close(fd);
    return -1;
}
