/* The task that loads a group of hosts, with several ranks on each. Its args also have the "hosts",
 * by switch, and the seconds to "soak". One rank's result has the figures, and no other has any. */
#include "accept/rank/exchange.h"
#include "impl/util/clock.h"
#include "support/buffers.h"
#include "support/memory.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BUFFER_BYTES (4 << 20)
#define BISECTION_TIME (400 * MB_MS)
#define COLLECTIVE_TIME (50 * MB_MS)
#define CONGESTION_TIME (300 * MB_MS)
#define MOST_REPEATS 1000
#define ALLTOALL_BYTES 1024
#define CONGESTOR_BYTES (1 << 20) /* that a rank sends in one alltoall */

struct load {
    struct mb_exchange s;
    int hosts, each; /* ranks on a host */
    int *ranks;      /* by host, in the order of args */
    int place;       /* this rank's among them */
    json_t *result;
};

static void place_ranks(struct load *l, const json_t *hosts)
{
    int count = mb_rank_count(l->s.rank), placed = 0;
    l->hosts = (int)json_array_size(hosts);
    l->each = count / l->hosts;
    l->ranks = mb_memory_or_exit(calloc((size_t)count, sizeof *l->ranks));
    for (int host = 0; host < l->hosts; host++) {
        const char *name = json_string_value(json_array_get(hosts, (size_t)host));
        for (int i = 0; i < count; i++) {
            l->place = i == l->s.me && strcmp(l->s.hosts[i].text, name) == 0 ? placed : l->place;
            if (strcmp(l->s.hosts[i].text, name) == 0)
                l->ranks[placed++] = i;
        }
        if (placed != (host + 1) * l->each) {
            mb_rank_emit(l->s.rank, json_pack("{ss}", "misplaced", name));
            mb_rank_abandon(l->s.rank);
        }
    }
}

/* Each rank sends to its like so many hosts on, round the group. Returns the slowest rank's ns. */
static uint64_t shift(struct load *l, int hosts, size_t count, size_t passes)
{
    int all = mb_rank_count(l->s.rank), by = hosts * l->each;
    struct mb_burst burst = {l->ranks[(l->place + by) % all], l->ranks[(l->place + all - by) % all],
                             count, passes};
    return mb_exchange_greatest(&l->s, mb_exchange_burst(&l->s, burst));
}

/* All that crosses between the two halves in a second, in both directions together. Returns how
 * many messages make a burst that is not too long. */
static size_t measure_bisection(struct load *l)
{
    mb_rank_label(l->s.rank, "measuring bisection bandwidth");
    int half = l->hosts / 2;
    shift(l, half, 1, 1);
    size_t wanted = mb_max(BISECTION_TIME / shift(l, half, 1, 1), 1);
    size_t count = mb_min(wanted, l->s.room), passes = 1;
    uint64_t took = shift(l, half, count, passes);
    if (took < BISECTION_TIME / 2)
        took = shift(l, half, count, passes = mb_min(BISECTION_TIME / took, MOST_REPEATS));
    double bytes = (double)(count * passes * l->s.bytes) * 2 * half * l->each;
    json_object_set_new(l->result, "bisection", json_real(bytes * MB_SECOND / (double)took));
    return count;
}

/* The library's own collectives, where it has them. */
static mb_group *open_group(const struct load *l, const int *ranks, int count)
{
    struct mb_group_config config = MB_GROUP_CONFIG_INIT;
    config.ranks = ranks;
    config.count = count;
    config.engine =
        mb_ep_attr(l->s.ep)->family == MB_FAMILY_MPI ? MB_ENGINE_NATIVE : MB_ENGINE_HOST;
    mb_group *group;
    mb_exchange_must(&l->s, mb_group_open(l->s.ep, &config, &group));
    return group;
}

static int64_t sum_over(struct load *l, mb_group *group, int64_t value)
{
    struct mb_coll_desc desc = {sizeof desc,           MB_COLL_ALLREDUCE,
                                .send = l->s.out,      .recv = l->s.in,
                                .bytes = sizeof value, .reduction = {MB_OP_SUM, MB_TYPE_INT64}};
    mb_buffer_write(l->s.out, &value, sizeof value);
    mb_exchange_collective(&l->s, group, &desc);
    mb_buffer_read(l->s.in, &value, sizeof value);
    return value;
}

static void run_allreduce(struct load *l, mb_group *group, const struct mb_coll_desc *unused)
{
    (void)unused;
    int64_t size = mb_group_size(group);
    if (sum_over(l, group, mb_group_rank(group) + 1) != size * (size + 1) / 2)
        mb_exchange_corrupt(&l->s, "an allreduce gave %s a wrong sum", l->s.hosts[l->s.me].text);
}

static void run_described(struct load *l, mb_group *group, const struct mb_coll_desc *desc)
{
    mb_exchange_collective(&l->s, group, desc);
}

static struct mb_coll_desc prepare_alltoall(mb_group *group, size_t bytes)
{
    size_t len = bytes * (size_t)mb_group_size(group);
    void *send = mb_memory_or_exit(mb_buffer_alloc(len, 0));
    mb_buffer_fill(send, (struct mb_payload){(uint64_t)mb_group_rank(group), len});
    return (struct mb_coll_desc){sizeof(struct mb_coll_desc), MB_COLL_ALLTOALL, .send = send,
                                 .recv = mb_memory_or_exit(mb_buffer_alloc(len, 0)),
                                 .bytes = bytes};
}

static void finish_alltoall(const struct load *l, mb_group *group, const int *ranks,
                            const struct mb_coll_desc *desc)
{
    size_t size = (size_t)mb_group_size(group), bytes = desc->bytes;
    for (size_t i = 0; i < size; i++)
        if (mb_buffer_check_part((char *)desc->recv + i * bytes,
                                 (struct mb_payload){i, size * bytes},
                                 (size_t)mb_group_rank(group) * bytes, bytes) < bytes)
            mb_exchange_corrupt(&l->s, "a block of an alltoall from %s to %s is wrong",
                                l->s.hosts[ranks[i]].text, l->s.hosts[l->s.me].text);
    mb_buffer_free((void *)desc->send);
    mb_buffer_free(desc->recv);
}

/* Every rank calls it, with a NULL group if it is no member. The first run makes connections. */
static double time_collective(struct load *l, mb_group *group, const struct mb_coll_desc *desc,
                              void (*run)(struct load *, mb_group *, const struct mb_coll_desc *))
{
    uint64_t each = 0;
    for (int stage = 0; stage < 3; stage++) {
        size_t repeats = stage < 2 ? 1 : mb_min(COLLECTIVE_TIME / each + 1, MOST_REPEATS);
        uint64_t began = mb_clock_ns();
        for (size_t i = 0; i < repeats && group != NULL; i++)
            run(l, group, desc);
        each = mb_exchange_greatest(&l->s, mb_clock_ns() - began) / mb_max(repeats, 1) + 1;
    }
    return (double)each;
}

static void measure_collectives(struct load *l)
{
    json_t *steps = mb_json_group(l->result, "collectives");
    for (int hosts = 1; hosts < l->hosts;) {
        hosts = (int)mb_min(2 * (size_t)hosts, (size_t)l->hosts);
        mb_rank_label(l->s.rank, "running collectives on %d hosts", hosts);
        mb_group *group =
            l->place < hosts * l->each ? open_group(l, l->ranks, hosts * l->each) : NULL;
        struct mb_coll_desc desc = {0};
        if (group != NULL)
            desc = prepare_alltoall(group, ALLTOALL_BYTES);
        double allreduce = time_collective(l, group, NULL, run_allreduce);
        double alltoall = time_collective(l, group, &desc, run_described);
        if (group != NULL)
            finish_alltoall(l, group, l->ranks, &desc);
        mb_group_close(group);
        json_array_append_new(steps, json_pack("{si sf sf}", "hosts", hosts, "allreduce", allreduce,
                                               "alltoall", alltoall));
    }
}

/* Alltoalls and incasts, until the quiet pair tells the first rank that it is done. */
static void congest(struct load *l, const int *ranks, int count, int leader)
{
    mb_group *group = open_group(l, ranks, count);
    struct mb_coll_desc alltoall = prepare_alltoall(
        group, mb_max(CONGESTOR_BYTES / (size_t)mb_group_size(group), ALLTOALL_BYTES));
    struct mb_coll_desc incast = alltoall;
    incast.kind = MB_COLL_GATHER;
    mb_request *stop = l->s.me == ranks[0] ? mb_exchange_expect(&l->s, leader) : NULL;
    mb_rank_barrier(l->s.rank);
    mb_status status;
    do {
        mb_exchange_collective(&l->s, group, &incast);
        mb_exchange_collective(&l->s, group, &alltoall);
        status = stop != NULL ? mb_test(l->s.ep, stop, NULL) : MB_PENDING;
        mb_exchange_must(&l->s, status);
    } while (sum_over(l, group, status == MB_OK) == 0);
    finish_alltoall(l, group, ranks, &alltoall);
    mb_group_close(group);
}

/* The quiet pair is in opposite halves, and its hosts take no other part. */
static void measure_congestion(struct load *l)
{
    int far = l->hosts / 2, count = 0, host = l->place / l->each;
    int leader = l->ranks[0], follower = l->ranks[(size_t)far * (size_t)l->each];
    bool leads = l->s.me == leader, is_quiet = leads || l->s.me == follower;
    int *congestors = mb_memory_or_exit(calloc((size_t)l->hosts * (size_t)l->each, sizeof(int)));
    for (int i = l->each; i < l->hosts * l->each; i++)
        if (i / l->each != far)
            congestors[count++] = l->ranks[i];
    mb_rank_label(l->s.rank, "measuring congestion");
    struct mb_latency latency[2] = {{0}};
    for (int loaded = 0; loaded < 2; loaded++) {
        if (loaded && host != 0 && host != far)
            congest(l, congestors, count, leader);
        else
            mb_rank_barrier(l->s.rank);
        if (is_quiet)
            latency[loaded] =
                mb_exchange_latency(&l->s, leads ? follower : leader, leads, CONGESTION_TIME);
        if (loaded && leads)
            mb_exchange_signal(&l->s, congestors[0]);
        mb_rank_barrier(l->s.rank);
    }
    if (leads)
        json_object_set_new(l->result, "congestion",
                            json_pack("{sf sf sf sf}", "quiet", latency[0].median, "loaded",
                                      latency[1].median, "quiet_p99", latency[0].p99, "loaded_p99",
                                      latency[1].p99));
    free(congestors);
}

/* Checked bursts between ever other hosts. */
static void soak(struct load *l, size_t count, double seconds)
{
    mb_rank_label(l->s.rank, "soaking");
    double bytes = 0;
    uint64_t began = mb_clock_ns();
    for (int turn = 0;
         (double)mb_exchange_greatest(&l->s, mb_clock_ns() - began) < seconds * MB_SECOND;
         turn = (turn + 1) % (l->hosts - 1)) {
        shift(l, turn + 1, count, 1);
        bytes += (double)(count * l->s.bytes) * l->hosts * l->each;
    }
    json_object_set_new(l->result, "soaked", json_real(bytes));
}

MB_TASK(accept_load)
{
    struct load l = {.result = json_pack("{si}", "ranks", mb_rank_count(rank))};
    mb_exchange_open(&l.s, rank, args, BUFFER_BYTES);
    place_ranks(&l, json_object_get(args, "hosts"));
    size_t count = measure_bisection(&l);
    measure_collectives(&l);
    if (l.hosts >= 4)
        measure_congestion(&l);
    if (mb_field_number(args, "soak") > 0)
        soak(&l, count, mb_field_number(args, "soak"));
    if (l.place != 0) {
        json_decref(l.result);
        l.result = NULL;
    }
    free(l.ranks);
    mb_exchange_close(&l.s);
    return l.result;
}
