/* Rank 0 sends numbered words and rank 1 echoes them, until one carries the stop bit. */
#include "bench/rank/floor.h"
#include "bench/rank/floor_path.h"
#include "impl/util/clock.h"
#include "impl/util/compiler.h"
#include "results/stats/stats.h"
#include <math.h>
#include <net/if.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>

/* The time to move a line depends on its address, so each slice of trips takes another one. */
#define SLICES 31
#define TRIPS 32
#define LINE_SPACING 4288
#define FEWEST_SLICES 4
#define USUAL_TIME (1 * MB_MS)
#define LONGEST_TIME (10 * MB_MS)
#define STOP UINT64_C(1)

enum kind { AUTO, LINE, SOCKET, NONE };
static const char *const choices[] = {"auto", "line", "socket", "none", NULL};

const struct mb_setting mb_floor_setting = {
    "MB_BENCH_FLOOR", "auto", "the floor that bench measures: auto, line, socket or none"};

static struct {
    enum kind kind;
    char *lines;
    _Atomic uint64_t *line; /* the one in use; NULL on a socket */
    int fd;
    uint64_t trips; /* so far in this job; both ranks count alike */
    bool one_processor;
    bool held_up; /* a wait was long, so the clock is worth reading */
} path;

mb_status mb_floor_check_setting(void)
{
    unsigned chosen;
    return mb_setting_choice(&mb_floor_setting, choices, &chosen);
}

static enum kind choose_kind(const char *device, bool one_host)
{
    unsigned chosen = AUTO;
    if (mb_setting_choice(&mb_floor_setting, choices, &chosen) == MB_OK && chosen != AUTO)
        return chosen;
    if (if_nametoindex(device) != 0)
        return SOCKET;
    return one_host && (device[0] == '\0' || strcmp(device, "shm") == 0) ? LINE : NONE;
}

static void open_path(struct mb_rank *rank)
{
    const mb_ep *ep = mb_rank_ep(rank);
    bool one_host = mb_ep_host(ep, 0) == mb_ep_host(ep, 1);
    /* An MPI library names no device. */
    const char *device =
        *mb_ep_attr(ep)->device != '\0' ? mb_ep_attr(ep)->device : mb_rank_device(rank);
    struct {
        enum kind kind;
        int processor;
    } mine = {choose_kind(device, one_host), sched_getcpu()},
      *all = calloc((size_t)mb_rank_count(rank) + 1, sizeof mine);
    if (all == NULL)
        mb_rank_abandon(rank);
    mb_rank_allgather(rank, &mine, sizeof mine, all);
    enum kind kind = mb_rank_count(rank) > 1 ? all[0].kind : NONE;
    path.one_processor = all[0].processor == all[1].processor;
    free(all);
    path.kind = NONE;
    if (kind == LINE && one_host) {
        path.lines = mb_floor_share_memory(rank, (size_t)SLICES * LINE_SPACING);
        path.kind = path.lines != NULL ? LINE : NONE;
    } else if (kind == SOCKET) {
        path.fd = mb_floor_connect(rank, one_host ? "lo" : device);
        path.kind = path.fd >= 0 ? SOCKET : NONE;
    }
}

/* A yield to some third program would cost a whole time slice, so it is a last resort. */
static inline void wait_a_little(unsigned *spins, unsigned patience)
{
    if (++*spins > patience) {
        path.held_up = true;
        if (path.one_processor || *spins > 200 * patience)
            sched_yield();
    }
}

/* Nothing else is published through the line, so relaxed order is enough. */
static inline void put(_Atomic uint64_t *line, uint64_t word)
{
    if (line != NULL)
        atomic_store_explicit(line, word, memory_order_relaxed);
    else
        send(path.fd, &word, sizeof word, MSG_NOSIGNAL);
}

/* Wait for a word that is at least least. A broken socket reads as the stop bit. */
static inline uint64_t get(_Atomic uint64_t *line, uint64_t least)
{
    uint64_t word = 0;
    unsigned spins = 0;
    if (line != NULL) {
        while ((word = atomic_load_explicit(line, memory_order_relaxed)) < least)
            wait_a_little(&spins, 20000);
        return word;
    }
    for (size_t have = 0; have < sizeof word;) {
        ssize_t got = recv(path.fd, (char *)&word + have, sizeof word - have, MSG_DONTWAIT);
        if (got > 0) {
            have += (size_t)got;
        } else if (got < 0 && (errno == EAGAIN || errno == EINTR)) {
            wait_a_little(&spins, 200);
        } else {
            path.kind = NONE;
            return STOP;
        }
    }
    return word;
}

/* Both ranks move to the next line at the same trip. Returns 4n for trip n. */
static inline uint64_t start_trip(void)
{
    if (path.trips % TRIPS == 0 && path.lines != NULL)
        path.line = (void *)(path.lines + path.trips / TRIPS % SLICES * LINE_SPACING);
    return 4 * path.trips++;
}

/* Trip n asks with 4n + 2, perhaps with the stop bit, and is answered with 4n + 4. */
static inline void ask(uint64_t stop)
{
    uint64_t base = start_trip();
    put(path.line, (base + 2) | stop);
    get(path.line, base + 4);
}

/* The stopping trip ends a slice, so that each measurement starts on a slice's boundary. */
static void skip_to_next_slice(void)
{
    path.trips = mb_round_up(path.trips, TRIPS);
}

static void echo(void)
{
    for (uint64_t word = 0; (word & STOP) == 0;) {
        uint64_t base = start_trip();
        word = get(path.line, base + 2);
        put(path.line, base + 4);
    }
}

/* The first trip is not timed: it waits for the other rank, and brings the line into a cache. */
static double time_slice(uint64_t *began)
{
    ask(0);
    uint64_t start = mb_clock_ns();
    if (*began == 0)
        *began = start;
    int trips = 0;
    path.held_up = false;
    do {
        ask(0);
    } while (++trips < TRIPS - 1 && !(path.held_up && mb_clock_ns() - *began > LONGEST_TIME));
    return (double)(mb_clock_ns() - start) / (2.0 * trips);
}

/* A slice in which a rank lost its processor counts only if there is no other. */
static double lead(void)
{
    double all[SLICES];
    double clean[SLICES];
    size_t count = 0;
    size_t clean_count = 0;
    uint64_t began = 0;
    do {
        all[count++] = time_slice(&began);
        if (!path.held_up)
            clean[clean_count++] = all[count - 1];
    } while (count < SLICES && (count < FEWEST_SLICES || mb_clock_ns() - began < USUAL_TIME));
    ask(STOP);
    return clean_count > 0 ? mb_stats_median(clean, clean_count) : mb_stats_median(all, count);
}

double mb_floor_measure(struct mb_rank *rank)
{
    if (path.kind == AUTO)
        open_path(rank);
    if (path.kind == NONE)
        return NAN;
    double one_way = NAN;
    if (mb_rank_id(rank) == 0)
        one_way = lead();
    else
        echo();
    skip_to_next_slice();
    return path.kind == NONE ? NAN : one_way;
}

const char *mb_floor_kind(void)
{
    return path.kind == LINE ? "cache line" : path.kind == SOCKET ? "socket" : NULL;
}
