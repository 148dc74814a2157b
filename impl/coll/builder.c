#include "impl/coll/builder.h"
#include "impl/util/compiler.h"
#include <stdlib.h>

static struct mb_schedule_step *last_step(const struct mb_builder *b, enum mb_step_kind kind)
{
    struct mb_schedule *schedule = b->schedule;
    if (schedule->count == 0 || schedule->steps[schedule->count - 1].kind != kind)
        return NULL;
    return &schedule->steps[schedule->count - 1];
}

static void append(struct mb_builder *b, struct mb_schedule_step step)
{
    struct mb_schedule *schedule = b->schedule;
    if (schedule->count == schedule->room) {
        size_t room = mb_max(2 * schedule->room, 8);
        struct mb_schedule_step *steps = reallocarray(schedule->steps, room, sizeof *steps);
        if (steps == NULL) {
            b->failed = true;
            return;
        }
        schedule->steps = steps;
        schedule->room = room;
    }
    schedule->steps[schedule->count++] = step;
}

static void await(struct mb_builder *b, struct mb_ledger *ledger, size_t threshold)
{
    if (threshold <= ledger->awaited)
        return;
    ledger->awaited = threshold;
    struct mb_schedule_step wait = {
        .kind = MB_STEP_WAIT, .sends = b->sends.awaited, .recvs = b->recvs.awaited};
    struct mb_schedule_step *last = last_step(b, MB_STEP_WAIT);
    if (last != NULL)
        *last = wait;
    else
        append(b, wait);
}

static bool overlap(struct mb_span a, struct mb_span b)
{
    return a.start.area == b.start.area && a.start.offset < b.start.offset + (ptrdiff_t)b.len &&
           b.start.offset < a.start.offset + (ptrdiff_t)a.len;
}

static void await_overlapping(struct mb_builder *b, struct mb_ledger *ledger, struct mb_span span)
{
    for (size_t n = ledger->started; n > ledger->awaited; n--) {
        if (overlap(ledger->spans[(n - 1) % MB_SCHEDULE_WINDOW], span))
            await(b, ledger, n);
    }
}

static void before_read(struct mb_builder *b, struct mb_place start, size_t len)
{
    b->schedule->uses[start.area] = true;
    await_overlapping(b, &b->recvs, (struct mb_span){start, len});
}

static void before_write(struct mb_builder *b, struct mb_place start, size_t len)
{
    before_read(b, start, len);
    await_overlapping(b, &b->sends, (struct mb_span){start, len});
}

static void start_transfer(struct mb_builder *b, struct mb_ledger *ledger, struct mb_span span,
                           struct mb_schedule_step step)
{
    if (ledger->started - ledger->awaited == MB_SCHEDULE_WINDOW)
        await(b, ledger, ledger->awaited + 1);
    ledger->spans[ledger->started++ % MB_SCHEDULE_WINDOW] = span;
    size_t unfinished = b->sends.started - b->sends.awaited + b->recvs.started - b->recvs.awaited;
    b->schedule->peak = mb_max(b->schedule->peak, unfinished);
    append(b, step);
}

struct mb_place mb_build_scratch(struct mb_builder *b, size_t bytes)
{
    struct mb_place place = {MB_AREA_SCRATCH, (ptrdiff_t)b->schedule->scratch};
    b->schedule->scratch += mb_round_up(bytes, MB_CACHE_LINE);
    return place;
}

/* Take as much from the front of span as one message holds. */
static struct mb_span cut_message(const struct mb_builder *b, struct mb_span *span)
{
    struct mb_span piece = {span->start, mb_min(span->len, b->limits.max_message)};
    *span = (struct mb_span){mb_place_plus(span->start, piece.len), span->len - piece.len};
    return piece;
}

void mb_build_exchange(struct mb_builder *b, int to, struct mb_span in, int from,
                       struct mb_span out)
{
    /* The pieces alternate, so that a full window never waits for one that is not posted. */
    while ((in.len != 0 || out.len != 0) && !b->failed) {
        struct mb_span piece = cut_message(b, &in);
        if (piece.len != 0) {
            before_read(b, piece.start, piece.len);
            start_transfer(
                b, &b->sends, piece,
                (struct mb_schedule_step){MB_STEP_SEND, to, piece.len, .in = piece.start});
        }
        piece = cut_message(b, &out);
        if (piece.len != 0) {
            before_write(b, piece.start, piece.len);
            start_transfer(
                b, &b->recvs, piece,
                (struct mb_schedule_step){MB_STEP_RECV, from, piece.len, .out = piece.start});
        }
    }
}

void mb_build_send(struct mb_builder *b, int to, struct mb_place in, size_t len)
{
    mb_build_exchange(b, to, (struct mb_span){in, len}, -1, (struct mb_span){.len = 0});
}

void mb_build_recv(struct mb_builder *b, int from, struct mb_place out, size_t len)
{
    mb_build_exchange(b, -1, (struct mb_span){.len = 0}, from, (struct mb_span){out, len});
}

void mb_build_gather(struct mb_builder *b, int to, struct mb_span in, size_t run, size_t stride,
                     int from, struct mb_place out)
{
    for (size_t done = 0; done < in.len;) {
        size_t runs = mb_min((in.len - done + run - 1) / run, b->limits.max_iov);
        size_t len = mb_min(runs * run, in.len - done);
        struct mb_place start = mb_place_plus(in.start, done / run * stride);
        if (runs == 1) {
            mb_build_send(b, to, start, len);
        } else {
            struct mb_span extent = {start, (runs - 1) * (stride - run) + len};
            before_read(b, extent.start, extent.len);
            start_transfer(b, &b->sends, extent,
                           (struct mb_schedule_step){MB_STEP_GATHER, to, len, .in = start,
                                                     .run = run, .stride = (ptrdiff_t)stride});
            b->schedule->runs += runs;
        }
        mb_build_recv(b, from, mb_place_plus(out, done), len);
        done += len;
    }
}

static void add_calc(struct mb_builder *b, struct mb_place out, struct mb_place left,
                     struct mb_place right, size_t len)
{
    before_read(b, left, len);
    before_read(b, right, len);
    before_write(b, out, len);
    append(b, (struct mb_schedule_step){MB_STEP_CALC, -1, len, out, left, .right = right});
}

void mb_build_calc(struct mb_builder *b, struct mb_place out, struct mb_place left,
                   struct mb_place right, size_t len)
{
    if (len == 0)
        return;
    if (!b->user) {
        add_calc(b, out, left, right, len);
        return;
    }
    /* A user's function overwrites its right operand. */
    struct mb_place result = out;
    if (mb_place_equal(out, left)) {
        if (b->bounce.len < len)
            b->bounce = (struct mb_span){mb_build_scratch(b, len), len};
        result = b->bounce.start;
    }
    mb_build_copy(b, result, right, len);
    add_calc(b, result, left, result, len);
    mb_build_copy(b, out, result, len);
}

void mb_build_copy(struct mb_builder *b, struct mb_place out, struct mb_place in, size_t len)
{
    if (len == 0 || mb_place_equal(out, in))
        return;
    before_read(b, in, len);
    before_write(b, out, len);
    struct mb_schedule_step *last = last_step(b, MB_STEP_COPY);
    if (last != NULL && last->run == last->len && out.area != in.area &&
        mb_place_equal(mb_place_plus(last->out, last->len), out) &&
        mb_place_equal(mb_place_plus(last->in, last->len), in)) {
        last->len += len;
        last->run = last->len;
        return;
    }
    struct mb_schedule_step copy = {MB_STEP_COPY, -1, len, out, in, .run = len};
    /* A short receive gains nothing by being posted first, and is cheapest next to its wait. */
    last = last_step(b, MB_STEP_RECV);
    if (last != NULL && last->len <= b->limits.long_block) {
        struct mb_schedule_step receive = *last;
        *last = copy;
        append(b, receive);
    } else {
        append(b, copy);
    }
}

void mb_build_spread(struct mb_builder *b, struct mb_place out, size_t run, ptrdiff_t stride,
                     struct mb_span in)
{
    if (in.len == 0)
        return;
    mb_build_await_all(b);
    b->schedule->uses[out.area] = true;
    b->schedule->uses[in.start.area] = true;
    append(b, (struct mb_schedule_step){MB_STEP_COPY, -1, in.len, out, in.start, .run = run,
                                        .stride = stride});
}

void mb_build_await_recvs(struct mb_builder *b)
{
    await(b, &b->recvs, b->recvs.started);
}

void mb_build_await_all(struct mb_builder *b)
{
    mb_build_await_recvs(b);
    await(b, &b->sends, b->sends.started);
}
