/* Accumulates that meet at one place: from several origins, and from one in program order. */
#include "conformance/cases/mpi/site/window/window.h"
#include <string.h>

#define BATCH 16
#define LEAST_BATCHES 2
#define MOST_UPDATES 24000 /* of all ranks together, so that a short or a float holds them */
#define HOME 0

static void put_number(enum mb_basic basic, uint64_t number, void *buf, size_t count)
{
    unsigned char element[MB_BASIC_MOST_EXTENT] = {0};
    size_t extent = mb_basic_info(basic)->extent;
    mb_basic_write(basic, (struct mb_basic_value){.bits = number, .real = number}, element);
    for (size_t i = 0; i < count; i++)
        mb_buffer_write((char *)buf + i * extent, element, extent);
}

static uint64_t get_number(enum mb_basic basic, const void *buf, size_t at)
{
    const struct mb_basic_info *info = mb_basic_info(basic);
    unsigned char element[MB_BASIC_MOST_EXTENT];
    mb_buffer_read((const char *)buf + at * info->extent, element, info->extent);
    struct mb_basic_value value = mb_basic_read(basic, element);
    if (info->class != MB_CLASS_FLOATING && info->class != MB_CLASS_COMPLEX)
        return value.bits;
    return value.real >= 0 && value.real < 1e18 ? (uint64_t)value.real : UINT64_MAX;
}

/* ---- Several origins ---- */

struct race {
    int call;
    enum mb_reduce_op op;
    enum mb_basic basic;
    int count;
    bool mixed; /* odd ranks call MPI_Fetch_and_op on the first element */
};

/* Of the first element, unless it says otherwise. */
struct tally {
    uint64_t updates, updates_of_all_elements;
    uint64_t operands, fetched, fetched_squares;
};

static void count_fetched(struct tally *tally, uint64_t value)
{
    tally->fetched += value;
    tally->fetched_squares += value * value;
}

static void update_batch(struct mb_case *c, const struct window *w, const struct race *race,
                         unsigned char *buffers, struct tally *tally)
{
    bool single = race->mixed && w->rank % 2 == 1;
    size_t len = race->count * mb_basic_info(race->basic)->extent;
    struct access a = access_plain(w, single ? FETCH_AND_OP : race->call, HOME, 0,
                                   single ? 1 : race->count, mb_mpi_basic(race->basic));
    MPI_Request requests[BATCH];
    a.op = mb_mpi_op(race->op);
    for (int i = 0; i < BATCH; i++) {
        uint64_t token = 1 + w->rank + w->ranks * tally->updates++;
        a.origin.at = buffers + 2 * i * len;
        a.result.at = buffers + (2 * i + 1) * len;
        if (race->op == MB_REDUCE_REPLACE)
            put_number(race->basic, token, a.origin.at, 1);
        tally->operands += token;
        tally->updates_of_all_elements += !single;
        requests[i] = access_start(c, w, &a);
    }
    CALL(MPI_Win_flush, HOME, w->win);
    mb_mpi_wait_all(c, BATCH, requests);
    for (int i = 0; i < BATCH && fetches(a.call); i++)
        count_fetched(tally, get_number(race->basic, buffers + (2 * i + 1) * len, 0));
}

/* Count up by swapping what was last seen for one more. */
static void swap_batch(struct mb_case *c, const struct window *w, const struct race *race,
                       unsigned char *buffers, struct tally *tally)
{
    size_t len = mb_basic_info(race->basic)->extent;
    struct access a = access_plain(w, COMPARE_AND_SWAP, HOME, 0, 1, mb_mpi_basic(race->basic));
    a.origin.at = buffers;
    a.result.at = buffers + len;
    a.compare = buffers + 2 * len;
    uint64_t guess = 0;
    for (int i = 0; i < BATCH / 4; i++) {
        put_number(race->basic, guess + 1, buffers, 1);
        put_number(race->basic, guess, buffers + 2 * len, 1);
        access_start(c, w, &a);
        CALL(MPI_Win_flush, HOME, w->win);
        uint64_t seen = get_number(race->basic, a.result.at, 0);
        if (seen == guess) {
            count_fetched(tally, seen++);
            tally->updates++;
        }
        guess = seen;
    }
}

static void judge_race(struct mb_case *c, const struct race *race, struct tally mine,
                       const void *final)
{
    struct tally *all = mb_case_scratch(c, mb_case_ranks(c) * sizeof *all), sum = {0};
    mb_case_allgather(c, &mine, sizeof mine, all);
    if (mb_case_rank(c) != HOME)
        return;
    for (const struct tally *one = all; one < all + mb_case_ranks(c); one++) {
        sum.updates += one->updates;
        sum.updates_of_all_elements += one->updates_of_all_elements;
        sum.operands += one->operands;
        sum.fetched += one->fetched;
        sum.fetched_squares += one->fetched_squares;
    }
    uint64_t n = sum.updates, first = get_number(race->basic, final, 0);
    if (race->op == MB_REDUCE_REPLACE) {
        mb_case_expect_equal(c, "data.lost_update",
                             "sum of the values that were swapped out or are left",
                             sum.fetched + first, sum.operands);
        return;
    }
    bool whole = mb_case_expect_equal(c, "data.lost_update", "counter", first, n);
    for (int i = 1; i < race->count && whole; i++)
        whole =
            mb_case_expect_equal(c, "data.lost_update", "counter",
                                 get_number(race->basic, final, i), sum.updates_of_all_elements);
    if (whole && fetches(race->call))
        mb_case_expect(c, "data.fetched_twice",
                       sum.fetched == n * (n - 1) / 2 &&
                           sum.fetched_squares == n * (n - 1) * (2 * n - 1) / 6,
                       "each of the counter's values fetched once", "other values in %llu updates",
                       (unsigned long long)n);
}

static void try_race(struct mb_case *c, enum flavor flavor, const struct race *race)
{
    bool swaps = race->call == COMPARE_AND_SWAP;
    if (!mb_mpi_variant(
            c, call_names[race->call], "form=%s type=%s%s%s count=%d flavor=%s shape=%s",
            has_request(race->call) ? "request" : "nonblocking", mb_basic_info(race->basic)->name,
            swaps ? "" : " op=", swaps ? "" : mb_reduce_name(race->op), race->count,
            flavor_names[flavor], race->mixed ? "mixed" : "alike"))
        return;
    struct window *w = window_kept(c, flavor, LOCK_ALL);
    if (w == NULL)
        return;
    size_t len = race->count * mb_basic_info(race->basic)->extent;
    unsigned char *buffers = mb_case_buffer(c, 2 * BATCH * len), *final = mb_case_scratch(c, len);
    put_number(race->basic, 1, buffers, 2 * BATCH * race->count);
    window_store(c, w, LOCK_ALL, 0, final, len);
    mb_case_barrier(c);
    CALL(MPI_Win_lock_all, 0, w->win);
    mb_case_barrier(c);
    struct tally tally = {0};
    double end = MPI_Wtime() + (mb_case_view(c)->thorough ? 0.1 : 0.01);
    int most = MOST_UPDATES / BATCH / w->ranks;
    for (int i = 0; i < most && (i < LEAST_BATCHES || MPI_Wtime() < end); i++)
        (swaps ? swap_batch : update_batch)(c, w, race, buffers, &tally);
    CALL(MPI_Win_unlock_all, w->win);
    mb_case_barrier(c);
    window_load(c, w, LOCK_ALL, 0, final, len);
    judge_race(c, race, tally, final);
}

MB_MPI_BODY(atomicity)
{
    static const struct race races[] = {
        {FETCH_AND_OP, MB_REDUCE_SUM, MB_BASIC_INT, 1, false},
        {FETCH_AND_OP, MB_REDUCE_SUM, MB_BASIC_LONG, 1, false},
        {FETCH_AND_OP, MB_REDUCE_SUM, MB_BASIC_SHORT, 1, false},
        {FETCH_AND_OP, MB_REDUCE_SUM, MB_BASIC_DOUBLE, 1, false},
        {FETCH_AND_OP, MB_REDUCE_REPLACE, MB_BASIC_INT, 1, false},
        {FETCH_AND_OP, MB_REDUCE_REPLACE, MB_BASIC_UINT64_T, 1, false},
        {COMPARE_AND_SWAP, MB_REDUCE_SUM, MB_BASIC_INT, 1, false},
        {COMPARE_AND_SWAP, MB_REDUCE_SUM, MB_BASIC_LONG, 1, false},
        {COMPARE_AND_SWAP, MB_REDUCE_SUM, MB_BASIC_SHORT, 1, false},
        {ACCUMULATE, MB_REDUCE_SUM, MB_BASIC_INT, 1, false},
        {ACCUMULATE, MB_REDUCE_SUM, MB_BASIC_LONG_DOUBLE, 1, false},
        {ACCUMULATE, MB_REDUCE_SUM, MB_BASIC_DOUBLE, 1200, false},
        {ACCUMULATE, MB_REDUCE_SUM, MB_BASIC_INT, 300, true},
        {GET_ACCUMULATE, MB_REDUCE_SUM, MB_BASIC_UNSIGNED, 1, false},
        {GET_ACCUMULATE, MB_REDUCE_SUM, MB_BASIC_C_DOUBLE_COMPLEX, 9, false},
        {GET_ACCUMULATE, MB_REDUCE_SUM, MB_BASIC_LONG, 40, true},
        {GET_ACCUMULATE, MB_REDUCE_REPLACE, MB_BASIC_LONG, 1, false},
        {ACCUMULATE + REQUEST_FORM, MB_REDUCE_SUM, MB_BASIC_FLOAT, 17, false},
        {GET_ACCUMULATE + REQUEST_FORM, MB_REDUCE_SUM, MB_BASIC_INT, 2, false},
    };
    draws_begin(c);
    for (size_t i = 0; i < COUNT(races); i++) {
        unsigned chosen = draw(FLAVORS);
        for (enum flavor flavor = 0; flavor < FLAVORS; flavor++)
            if (!mb_case_view(c)->quick || (flavor == chosen && i % 3 == 0))
                try_race(c, flavor, &races[i]);
    }
    windows_release(c);
}

/* ---- One origin ---- */

#define STEPS 20

/* By default, accumulates that overlap may use one operator, and MPI_NO_OP. */
struct step {
    int call;
    bool reads_only;
    int count;
    void *due;
};

/* Long and short accesses alternate, since a short one may overtake by another path. All begin at
 * the first element, so that they have one displacement. */
static struct step draw_step(struct mb_case *c, int number, int elements, bool passive)
{
    static const int calls[] = {ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, ACCUMULATE + REQUEST_FORM,
                                GET_ACCUMULATE + REQUEST_FORM};
    struct step step = {.call = calls[mb_case_random(c) % (passive ? 5 : 3)]};
    step.count = number % 2 == 0 ? elements : (int)mb_case_spread(c, 1, elements < 4 ? 1 : 4);
    if (number < 2)
        step.call = number == 0 ? ACCUMULATE : GET_ACCUMULATE;
    if (step.call == FETCH_AND_OP)
        step.count = 1;
    step.reads_only = mb_case_random(c) % 2 == 0 && fetches(step.call);
    return step;
}

/* Both ranks take the same steps with the same values, so one history serves for both windows. */
static void take_steps(struct mb_case *c, const struct epoch *e,
                       const struct mb_reduce_operands *operands, int elements, void *history)
{
    size_t extent = mb_basic_info(operands->type)->extent;
    struct step steps[STEPS];
    MPI_Request requests[STEPS];
    struct access accesses[STEPS];
    for (int i = 0; i < STEPS; i++) {
        struct step *step = &steps[i];
        *step = draw_step(c, i, elements, is_passive(e->sync));
        size_t len = step->count * extent;
        void *operand = mb_case_scratch(c, len);
        enum mb_reduce_op op = step->reads_only ? MB_REDUCE_NO_OP : operands->op;
        mb_reduce_fill(operands, i + 1, 0, step->count, operand);
        step->due = memcpy(mb_case_scratch(c, len), history, len);
        mb_reduce_apply(op, operands->type, operand, history, step->count);
        accesses[i] = access_plain(e->w, step->call, *e->targets.list, 0, step->count,
                                   mb_mpi_basic(operands->type));
        accesses[i].op = mb_mpi_op(op);
        accesses[i].origin.at = mb_case_buffer(c, len);
        accesses[i].result.at = mb_case_buffer(c, len);
        mb_buffer_write(accesses[i].origin.at, operand, len);
    }
    for (int i = 0; i < STEPS; i++)
        requests[i] = access_start(c, e->w, &accesses[i]);
    epoch_complete(c, e);
    mb_mpi_wait_all(c, STEPS, requests);
    for (int i = 0; i < STEPS; i++)
        if (fetches(steps[i].call) &&
            !mb_mpi_expect_values(c, "data.result", operands->type, accesses[i].result.at,
                                  steps[i].due, steps[i].count))
            break;
}

static void try_order(struct mb_case *c, enum flavor flavor, enum mb_reduce_op op, size_t size,
                      bool self)
{
    static const enum mb_basic types[] = {MB_BASIC_INT, MB_BASIC_LONG, MB_BASIC_DOUBLE};
    enum mb_basic basic = types[draw(COUNT(types))];
    enum sync sync = draw_sync(PUT);
    int elements = (int)((size + 7) / mb_basic_info(basic)->extent);
    size = elements * mb_basic_info(basic)->extent;
    if (!mb_mpi_variant(c, "MPI_Get_accumulate", "type=%s op=%s size=%zu flavor=%s sync=%s%s",
                        mb_basic_info(basic)->name, mb_reduce_name(op), size, flavor_names[flavor],
                        sync_names[sync], self ? " via=self" : ""))
        return;
    struct window *w = window_kept(c, flavor, sync);
    if (w == NULL)
        return;
    int peer = self ? w->rank : 1 - w->rank;
    struct epoch e = {w, sync, {1, &peer}, {1, &peer}, false};
    struct mb_reduce_operands operands = {op, basic, STEPS + 1, mb_case_random(c)};
    void *history = mb_case_scratch(c, size);
    mb_reduce_fill(&operands, 0, 0, elements, history);
    window_store(c, w, sync, 0, history, size);
    epoch_open(c, &e);
    take_steps(c, &e, &operands, elements, history);
    epoch_settle(c, &e);
    mb_mpi_expect_values(c, "data.window", basic, w->base, history, elements);
    epoch_close(c, &e);
}

MB_MPI_BODY(ordering)
{
    static const size_t sizes[] = {1, 100, 3000, 20000, 130000};
    draws_begin(c);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++)
        for (size_t i = 0; i < COUNT(sizes); i++) {
            if (sampled(c, 8) || i == 2)
                try_order(c, flavor, MB_REDUCE_REPLACE, sizes[i], false);
            if (sampled(c, 8))
                try_order(c, flavor, MB_REDUCE_SUM, sizes[i], i == 2);
        }
    windows_release(c);
}
