/* Every rank's schedule, run together with no network. The transport played here is the harshest
 * lawful one: no send ends before its receive is posted, a receive's buffer is spoilt at once and
 * filled only when it is waited for, and a send's buffer must stay as it was until then. */
#include "conformance/cases/coll/buffers.h"
#include "impl/coll/kernel.h"
#include "impl/coll/schedule.h"
#include "impl/util/compiler.h"
#include "impl/util/random.h"
#include "tests/unit.h"
#include <string.h>

/* Check's own assertions write to a pipe even when they hold. */
#define REQUIRE(holds, what)                                                                       \
    do {                                                                                           \
        if (!(holds))                                                                              \
            ck_abort_msg("%s of %zu bytes%s, %d ranks, root %d, seed %d: %s",                      \
                         mb_coll_kind_name(trial.kind), trial.bytes,                               \
                         trial.in_place ? " in place" : "", trial.ranks, trial.root,               \
                         (int)trial.seed, what);                                                   \
    } while (0)

enum { LONG_BLOCK = 96, MAX_RANKS = 4096, HEARD_WORDS = MAX_RANKS / 64 };

struct transfer {
    const struct mb_schedule_step *step;
    bool met;
    unsigned char *bytes; /* the message, and for a barrier whom its sender has heard of */
};

struct side {
    size_t started;
    size_t finished;
    struct transfer ring[MB_SCHEDULE_WINDOW];
};

struct player {
    struct mb_coll_buffers part;
    struct mb_schedule schedule;
    unsigned char *areas[MB_AREA_COUNT];
    size_t done;
    struct side sends;
    struct side recvs;
    uint64_t heard[HEARD_WORDS];
};

static struct mb_coll_trial trial;
static struct mb_limits limits;
static struct player *players;
static const int *hosts;
static mb_kernel_fn *kernel;
static size_t crossings; /* messages between hosts */
static size_t gathers;

static unsigned char *at(const struct player *player, struct mb_place place, size_t len)
{
    const struct mb_coll_buffer *buffer =
        place.area == MB_AREA_SEND ? &player->part.send : &player->part.recv;
    bool scratch = place.area == MB_AREA_SCRATCH;
    ptrdiff_t start = place.offset + (scratch ? 0 : (ptrdiff_t)buffer->origin);
    REQUIRE(start >= 0 && (size_t)start + len <= (scratch ? player->schedule.scratch : buffer->len),
            "a task lies outside its buffer");
    return player->areas[place.area] + place.offset;
}

static size_t heard_bytes(void)
{
    return trial.kind == MB_COLL_BARRIER ? sizeof players->heard : 0;
}

static unsigned char *read_message(const struct player *player, const struct mb_schedule_step *step)
{
    unsigned char *bytes = malloc(step->len + heard_bytes());
    size_t run = step->kind == MB_STEP_GATHER ? step->run : step->len;
    REQUIRE(step->len != 0 && step->len <= limits.max_message, "a message's length");
    REQUIRE((step->len + run - 1) / run <= limits.max_iov, "a gather has too many entries");
    struct mb_place from = step->in;
    for (size_t done = 0; done < step->len; done += run, from.offset += step->stride) {
        size_t len = mb_min(run, step->len - done);
        memcpy(bytes + done, at(player, from, len), len);
    }
    memcpy(bytes + step->len, player->heard, heard_bytes());
    return bytes;
}

static struct transfer *first_unmet(struct side *side, int peer)
{
    for (size_t n = side->finished; n < side->started; n++) {
        struct transfer *transfer = &side->ring[n % MB_SCHEDULE_WINDOW];
        if (!transfer->met && transfer->step->peer == peer)
            return transfer;
    }
    return NULL;
}

static void match(int from, int to)
{
    struct transfer *send = first_unmet(&players[from].sends, to);
    struct transfer *recv = first_unmet(&players[to].recvs, from);
    if (send == NULL || recv == NULL)
        return;
    REQUIRE(send->step->len == recv->step->len, "a send and its receive differ in length");
    recv->bytes = malloc(send->step->len + heard_bytes());
    memcpy(recv->bytes, send->bytes, send->step->len + heard_bytes());
    send->met = recv->met = true;
    crossings += hosts != NULL && hosts[from] != hosts[to];
}

static void post(int rank, const struct mb_schedule_step *step)
{
    struct player *player = &players[rank];
    bool receives = step->kind == MB_STEP_RECV;
    struct side *side = receives ? &player->recvs : &player->sends;
    REQUIRE(step->peer >= 0 && step->peer < trial.ranks && step->peer != rank, "a wrong peer");
    REQUIRE(side->started - side->finished < MB_SCHEDULE_WINDOW, "the window is overrun");
    side->ring[side->started++ % MB_SCHEDULE_WINDOW] =
        (struct transfer){step, false, receives ? NULL : read_message(player, step)};
    gathers += step->kind == MB_STEP_GATHER;
    if (receives)
        memset(at(player, step->out, step->len), 0x5c, step->len);
    match(receives ? step->peer : rank, receives ? rank : step->peer);
}

static bool finish(struct player *player, struct side *side, size_t threshold)
{
    REQUIRE(threshold <= side->started, "a wait for what has not started");
    for (; side->finished < threshold; side->finished++) {
        struct transfer *transfer = &side->ring[side->finished % MB_SCHEDULE_WINDOW];
        size_t len = transfer->step->len;
        if (!transfer->met)
            return false;
        if (side == &player->recvs) {
            memcpy(at(player, transfer->step->out, len), transfer->bytes, len);
            for (size_t i = 0; i < heard_bytes(); i++)
                ((unsigned char *)player->heard)[i] |= transfer->bytes[len + i];
        } else {
            unsigned char *now = read_message(player, transfer->step);
            REQUIRE(memcmp(now, transfer->bytes, len) == 0, "a send's buffer changed in flight");
            free(now);
        }
        free(transfer->bytes);
    }
    return true;
}

static void calc(const struct player *player, const struct mb_schedule_step *step)
{
    unsigned char *out = at(player, step->out, step->len);
    const unsigned char *left = at(player, step->in, step->len);
    const unsigned char *right = at(player, step->right, step->len);
    size_t element = mb_serial_element_size(&trial.reduction);
    REQUIRE(step->len % element == 0, "a calc cuts an element");
    REQUIRE(kernel != NULL || (out == right && out != left), "a user's operands");
    if (kernel != NULL)
        kernel(out, left, right, step->len);
    else
        trial.reduction.function(NULL, left, out, step->len / element);
}

static void copy(const struct player *player, const struct mb_schedule_step *step)
{
    const unsigned char *in = at(player, step->in, step->len);
    struct mb_place to = step->out;
    for (size_t done = 0; done < step->len; done += step->run, to.offset += step->stride) {
        size_t len = mb_min(step->run, step->len - done);
        unsigned char *out = at(player, to, len);
        REQUIRE(to.area != step->in.area || out + len <= in || in + step->len <= out,
                "a copy overlaps");
        memcpy(out, in + done, len);
    }
}

/* Returns whether the rank got any further. */
static bool play(int rank)
{
    struct player *player = &players[rank];
    size_t before = player->done;
    for (; player->done < player->schedule.count; player->done++) {
        const struct mb_schedule_step *step = &player->schedule.steps[player->done];
        if (step->kind < MB_STEP_WAIT)
            post(rank, step);
        else if (step->kind == MB_STEP_CALC)
            calc(player, step);
        else if (step->kind == MB_STEP_COPY)
            copy(player, step);
        else if (!finish(player, &player->recvs, step->recvs) ||
                 !finish(player, &player->sends, step->sends))
            break;
    }
    return player->done != before;
}

static void set_up(int rank, struct mb_shape *shape, size_t element)
{
    struct player *player = &players[rank];
    mb_coll_buffers_open(&player->part, &trial, rank);
    mb_coll_buffers_fill(&player->part, 0);
    shape->rank = rank;
    REQUIRE(mb_schedule_build(shape, &limits, &player->part.desc, element, &player->schedule) ==
                MB_OK,
            mb_last_error());
    mb_coll_buffers_drop_lists(&player->part);
    player->areas[MB_AREA_SEND] = (unsigned char *)player->part.desc.send;
    player->areas[MB_AREA_RECV] = player->part.desc.recv;
    player->areas[MB_AREA_SCRATCH] = calloc(player->schedule.scratch + 1, 1);
    player->heard[rank / 64] = UINT64_C(1) << rank % 64;
}

static void judge(const struct player *player)
{
    REQUIRE(player->done == player->schedule.count, "the ranks wait for each other");
    REQUIRE(player->sends.finished == player->sends.started &&
                player->recvs.finished == player->recvs.started,
            "a transfer is never waited for");
    char seen[200];
    REQUIRE(mb_coll_buffers_check(&player->part, seen, sizeof seen) == NULL, seen);
    int heard = 0;
    for (size_t i = 0; i < HEARD_WORDS; i++)
        heard += __builtin_popcountll(player->heard[i]);
    REQUIRE(trial.kind != MB_COLL_BARRIER || heard == trial.ranks, "a rank leaves too early");
    REQUIRE(trial.flavour != MB_FLAVOUR_ROUNDED ||
                mb_coll_buffers_digest(&player->part.recv) ==
                    mb_coll_buffers_digest(&players[0].part.recv),
            "the ranks' results differ");
}

static void run_trial(void)
{
    size_t element = 1;
    if (mb_coll_trial_reduces(trial.kind))
        REQUIRE(mb_reduction_resolve(&trial.reduction, &element, &kernel) == MB_OK, "the operator");
    struct mb_shape shape;
    REQUIRE(mb_shape_init(&shape, 0, trial.ranks, hosts) == MB_OK, "the shape");
    players = calloc((size_t)trial.ranks, sizeof *players);
    for (int rank = 0; rank < trial.ranks; rank++)
        set_up(rank, &shape, element);
    for (bool moved = true; moved;) {
        moved = false;
        for (int rank = 0; rank < trial.ranks; rank++)
            moved |= play(rank);
    }
    for (int rank = 0; rank < trial.ranks; rank++)
        judge(&players[rank]);
    for (int rank = 0; rank < trial.ranks; rank++) {
        mb_coll_buffers_close(&players[rank].part);
        mb_schedule_fini(&players[rank].schedule);
        free(players[rank].areas[MB_AREA_SCRATCH]);
    }
    free(players);
    mb_shape_fini(&shape);
}

/* Uneven hosts whose ranks are not neighbours. */
static const int *some_hosts(int ranks, int count, uint64_t *state)
{
    static int host[MAX_RANKS];
    for (int rank = 0; rank < ranks; rank++)
        host[rank] = 3 * (int)mb_random_below(state, (uint64_t)count);
    return host;
}

static struct mb_reduction some_reduction(uint64_t *state)
{
    uint64_t choice = mb_random_below(state, 4);
    if (choice < 2)
        return (struct mb_reduction){.op = MB_OP_SUM, .type = MB_TYPE_UINT64};
    return mb_serial_user_operator(choice == 2);
}

/* The limits are small, so that short data takes every algorithm and is cut in every way. */
static void try_kind(int ranks, enum mb_coll_kind kind, uint64_t *state)
{
    bool one_block = kind <= MB_COLL_ALLREDUCE || kind == MB_COLL_SCAN || kind == MB_COLL_EXSCAN;
    size_t longest = kind == MB_COLL_ALLREDUCE ? (size_t)ranks * (LONG_BLOCK + 40) : 2 * LONG_BLOCK;
    const size_t sizes[] = {1 + mb_random_below(state, 3), one_block ? 1000 : 20, longest, 0};
    for (size_t i = 0; i < 2 * MB_COUNT(sizes) - 1; i++) {
        trial = (struct mb_coll_trial){.kind = kind,
                                       .ranks = ranks,
                                       .root = (int)mb_random_below(state, (uint64_t)ranks),
                                       .bytes = sizes[i / 2],
                                       .in_place = i % 2 != 0,
                                       .reduction = some_reduction(state),
                                       .flavour = MB_FLAVOUR_WRAPPING,
                                       .seed = mb_random_below(state, 1000000)};
        limits = (struct mb_limits){.fragment = 24 + mb_random_below(state, 100),
                                    .long_block = LONG_BLOCK,
                                    .max_message = mb_random_below(state, 4) == 0 ? 50 : SIZE_MAX,
                                    .max_iov = 1 + mb_random_below(state, 9)};
        int count = 2 + (int)mb_random_below(state, 9);
        hosts = mb_random_below(state, 2) == 0 ? some_hosts(ranks, count, state) : NULL;
        run_trial();
    }
}

START_TEST(every_size_up_to_64)
{
    uint64_t state = 1;
    for (int ranks = 1; ranks <= 64; ranks++) {
        for (int repeat = 0; repeat < (ranks <= 9 ? 16 : 1); repeat++) {
            for (enum mb_coll_kind kind = 0; mb_coll_kind_name(kind) != NULL; kind++)
                try_kind(ranks, kind, &state);
        }
    }
    ck_assert_uint_gt(gathers, 0);
}
END_TEST

static void use_ordinary_limits(void)
{
    limits = (struct mb_limits){
        .fragment = 128 << 10, .long_block = 8 << 10, .max_message = SIZE_MAX, .max_iov = 32};
}

START_TEST(large_groups)
{
    uint64_t state = 2;
    use_ordinary_limits();
    const int sizes[] = {1000, 1000, MAX_RANKS};
    for (size_t i = 0; i < MB_COUNT(sizes); i++) {
        for (enum mb_coll_kind kind = 0; mb_coll_kind_name(kind) != NULL; kind++) {
            trial = (struct mb_coll_trial){.kind = kind,
                                           .ranks = sizes[i],
                                           .root = 777,
                                           .bytes = 1,
                                           .in_place = i == 1,
                                           .reduction = {.op = MB_OP_SUM, .type = MB_TYPE_UINT8},
                                           .flavour = MB_FLAVOUR_WRAPPING,
                                           .seed = i};
            hosts = (i + kind) % 2 != 0 ? some_hosts(sizes[i], 100, &state) : NULL;
            run_trial();
        }
    }
}
END_TEST

START_TEST(rounded_results_are_the_same_on_every_rank)
{
    uint64_t state = 3;
    limits = (struct mb_limits){64, LONG_BLOCK, SIZE_MAX, 1};
    for (int ranks = 2; ranks <= 24; ranks++) {
        for (size_t bytes = 100; bytes <= 2700; bytes *= 3) {
            trial = (struct mb_coll_trial){.kind = MB_COLL_ALLREDUCE,
                                           .ranks = ranks,
                                           .bytes = bytes,
                                           .reduction = {.op = MB_OP_SUM, .type = MB_TYPE_FLOAT},
                                           .flavour = MB_FLAVOUR_ROUNDED};
            hosts = ranks % 3 == 0 ? some_hosts(ranks, 3, &state) : NULL;
            run_trial();
        }
    }
}
END_TEST

START_TEST(two_levels_cross_between_hosts_only_among_leaders)
{
    static const size_t messages[] = {[MB_COLL_BARRIER] = 8,
                                      [MB_COLL_BCAST] = 3,
                                      [MB_COLL_REDUCE] = 3,
                                      [MB_COLL_ALLREDUCE] = 8,
                                      [MB_COLL_ALLGATHER] = 9};
    uint64_t state = 4;
    use_ordinary_limits();
    hosts = some_hosts(64, 4, &state);
    for (enum mb_coll_kind kind = 0; kind < MB_COUNT(messages); kind++) {
        trial = (struct mb_coll_trial){.kind = kind, .ranks = 64, .root = 41, .bytes = 8};
        crossings = 0;
        run_trial();
        if (messages[kind] != 0)
            ck_assert_uint_eq(crossings, messages[kind]);
    }
}
END_TEST

MB_UNIT_MAIN("schedule", NULL, NULL, every_size_up_to_64, large_groups,
             rounded_results_are_the_same_on_every_rank,
             two_levels_cross_between_hosts_only_among_leaders)
