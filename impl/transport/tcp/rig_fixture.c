/* The job that the tcp link's tests drive. */
#include "impl/transport/tcp/rig_fixture.h"
#include <stdio.h>
#include <string.h>

struct rig_rank rig[RIG_RANKS];

static pthread_barrier_t barrier;
static const void *shares[RIG_RANKS];
static uint64_t deadline;

static mb_status allgather(void *context, const void *mine, size_t len, void *all)
{
    shares[(struct rig_rank *)context - rig] = mine;
    pthread_barrier_wait(&barrier);
    for (int rank = 0; rank < RIG_RANKS; rank++)
        memcpy((char *)all + rank * len, shares[rank], len);
    pthread_barrier_wait(&barrier);
    return MB_OK;
}

static size_t place(void *stack, int peer, struct mb_header header, void **where)
{
    struct rig_rank *self = stack;
    (void)peer;
    if (header.kind != RIG_PLACED)
        return 0;
    *where = self->place + self->placed;
    return self->place_len - self->placed;
}

static mb_status deliver(void *stack, int peer, struct mb_header header, const void *data,
                         size_t len)
{
    struct rig_rank *self = stack;
    const unsigned char *bytes = data;
    if (header.kind == RIG_PLACED) {
        ck_assert_uint_le(len, self->place_len - self->placed);
        self->copied += data != self->place + self->placed ? len : 0;
        memmove(self->place + self->placed, data, len);
        self->placed += len;
        return MB_OK;
    }
    bool intact = header.word == self->got[peer] && header.context == len;
    for (size_t i = 0; i < len; i++)
        intact &= bytes[i] == (unsigned char)(header.word + i);
    if (!intact || self->lost[peer][0] != '\0')
        ck_abort_msg("packet %d from rank %d is wrong or late", (int)self->got[peer], peer);
    self->got[peer]++;
    return MB_OK;
}

static void done(void *stack, void *cookie, mb_status result)
{
    struct rig_rank *self = stack;
    ck_assert_ptr_eq(cookie, self);
    self->done++;
    self->result = result;
}

static void lost(void *stack, int peer, const char *cause)
{
    struct rig_rank *self = stack;
    ck_assert_str_eq(self->lost[peer], "");
    snprintf(self->lost[peer], sizeof self->lost[peer], "%s", cause);
}

static void *open_rank(void *argument)
{
    static const int hosts[RIG_RANKS];
    struct rig_rank *self = argument;
    struct mb_link_attr attr = {0};
    int rank = (int)(self - rig);
    void *link = NULL;
    *self = (struct rig_rank){
        .runtime = {sizeof self->runtime, rank, RIG_RANKS, self, allgather},
        .setup = {sizeof self->setup, rank, RIG_RANKS, 1, hosts, "", "", .secret = "the secret",
                  .runtime = &self->runtime},
        .sink = {sizeof self->sink, self, deliver, place, done, lost},
    };
    if (mb_tcp_ops.open(&self->setup, &self->sink, &attr, &link) != MB_OK)
        fprintf(stderr, "%s\n", mb_last_error());
    self->link = link;
    return NULL;
}

void rig_open(void)
{
    pthread_t threads[RIG_RANKS];
    deadline = mb_clock_ns() + 60 * MB_SECOND;
    pthread_barrier_init(&barrier, NULL, RIG_RANKS);
    for (int rank = 0; rank < RIG_RANKS; rank++)
        ck_assert_int_eq(pthread_create(&threads[rank], NULL, open_rank, &rig[rank]), 0);
    for (int rank = 0; rank < RIG_RANKS; rank++) {
        pthread_join(threads[rank], NULL);
        ck_assert_ptr_nonnull(rig[rank].link);
    }
    pthread_barrier_destroy(&barrier);
}

void rig_close_rank(int rank)
{
    if (rig[rank].link != NULL)
        mb_tcp_ops.close(rig[rank].link);
    rig[rank].link = NULL;
}

void rig_close(void)
{
    for (int rank = 0; rank < RIG_RANKS; rank++)
        rig_close_rank(rank);
}

mb_status rig_offer(int from, int to, size_t len)
{
    static unsigned char bytes[MB_TCP_MAX_PACKET];
    struct mb_header header = {rig[from].sent[to], (uint32_t)len, 0};
    for (size_t i = 0; i < len; i++)
        bytes[i] = (unsigned char)(header.word + i);
    struct iovec iov[] = {{bytes, len / 2}, {bytes + len / 2, len - len / 2}};
    mb_status status = mb_tcp_ops.sendv(rig[from].link, to, header, iov, 2, len);
    rig[from].sent[to] += status == MB_OK;
    return status;
}

void rig_send(int from, int to, size_t len)
{
    RIG_UNTIL(1U << from, rig_offer(from, to, len) == MB_OK);
}

void rig_fill(int from, int to)
{
    rig_send(from, to, 0);
    while (rig_offer(from, to, MB_TCP_MAX_PACKET) == MB_OK)
        continue;
}

void rig_turn(unsigned ranks)
{
    unsigned events = 0;
    for (int rank = 0; rank < RIG_RANKS; rank++) {
        if ((ranks & 1U << rank) != 0 && rig[rank].link != NULL)
            events += mb_tcp_ops.progress(rig[rank].link);
    }
    if (mb_clock_ns() > deadline)
        ck_abort_msg("nothing more happens");
    if (events == 0)
        mb_clock_sleep(50 * MB_US);
}
