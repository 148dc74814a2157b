/* Put and get. MB_RECEIVER owns the window, and the other ranks access it. */
#include "conformance/rank/scene.h"
#include <matchbench/rma.h>

#define OWNER MB_RECEIVER
#define MARGIN 256 /* of poison in a window, on each side of what is accessed */
#define NOT_MPI (MB_OF_ALL & ~MB_OF_MPI)
#define RMA .needs = MB_CAP_RMA, .only = NOT_MPI

MB_RULES(
    {.id = "rma.put",
     .text = "Once a put has been counted, its bytes and no others have changed in the window.",
     .cites = "MPI 4.1 §12.3.1; fi_rma(3), fi_write",
     .required = MB_OF_ALL},
    {.id = "rma.get",
     .text = "Once a get has been counted, its buffer holds the window's bytes, and nothing else "
             "has changed.",
     .cites = "MPI 4.1 §12.3.2; fi_rma(3), fi_read",
     .required = MB_OF_ALL},
    {.id = "rma.count",
     .text = "Every access that starts is counted once, on the counter that it names.",
     .cites = "fi_cq(3), DESCRIPTION; ucp_put_nbx and ucp_get_nbx",
     .required = MB_OF_ALL},
    {.id = "rma.range",
     .text = "An access that is not wholly inside an open window fails, and touches nothing.",
     .cites = "fi_domain(3), RMA Overrun",
     .required = MB_OF_REFERENCE})

enum access { PUT, GET };

struct side {
    bool refused; /* the target has no room for the window, and the variant is a skip */
    bool owns;
    unsigned char *memory; /* the owner's */
    size_t len;
    mb_window *window;
    mb_remote *remote;
    mb_counter *counter;
    uint64_t started;
};

static void must(struct mb_case *c, const char *what, mb_status status)
{
    mb_case_require_status(c, "setup", what, status, MB_OK);
}

/* What a window's owner tells the others. */
struct offer {
    struct mb_window_key key;
    char refusal[200];
};

/* A library may limit what can be registered. The reference stack's windows pin nothing. */
static void open_window(struct mb_case *c, struct side *side, struct offer *offer)
{
    side->memory = mb_case_buffer(c, side->len);
    mb_status status =
        mb_window_open(mb_case_ep(c), side->memory, side->len, &offer->key, &side->window);
    if (status == MB_ERR_NOMEM && !mb_case_is_of(c, MB_OF_REFERENCE))
        snprintf(offer->refusal, sizeof offer->refusal, "%s", mb_last_error());
    else
        must(c, "the result of opening a window", status);
}

/* Every rank calls this. The window is poisoned, and has guards outside it. */
static struct side open_side(struct mb_case *c, int owner, size_t len)
{
    struct side side = {.owns = mb_case_rank(c) == owner, .len = len};
    struct offer mine = {0};
    struct offer *all = mb_case_scratch(c, mb_case_ranks(c) * sizeof *all);
    if (side.owns)
        open_window(c, &side, &mine);
    mb_case_allgather(c, &mine, sizeof mine, all);
    side.refused = all[owner].refusal[0] != '\0';
    if (side.refused) {
        mb_case_skip(c, "no window opens: %s", all[owner].refusal);
        return side;
    }
    must(c, "the result of opening a counter", mb_counter_open(&side.counter));
    if (!side.owns)
        must(c, "the result of opening a remote window",
             mb_remote_open(mb_case_ep(c), owner, &all[owner].key, &side.remote));
    return side;
}

static void close_side(struct mb_case *c, struct side *side)
{
    mb_case_barrier(c);
    if (side->remote != NULL) {
        mb_case_expect_equal(c, "accesses_counted",
                             "accesses counted:", mb_counter_finished(side->counter),
                             side->started);
        mb_remote_close(mb_case_ep(c), side->remote);
    }
    if (side->window != NULL)
        mb_window_close(mb_case_ep(c), side->window);
    mb_counter_close(side->counter);
}

static void start(struct mb_case *c, struct side *side, enum access access, size_t offset,
                  void *buf, size_t len)
{
    mb_ep *ep = mb_case_ep(c);
    struct mb_spin spin = {.check = "access_accepted", .what = "an access to be accepted"};
    mb_status status;
    do
        status = access == PUT ? mb_put(ep, side->remote, offset, buf, len, side->counter)
                               : mb_get(ep, side->remote, offset, buf, len, side->counter);
    while (mb_case_retry(c, status, &spin));
    must(c, "an access to start with", status);
    side->started++;
    mb_case_step(c);
}

/* Wait until all that has started is counted, and check the result. */
static void settle(struct mb_case *c, struct side *side, mb_status expected)
{
    struct mb_spin spin = {.check = "accesses", .what = "accesses to be counted"};
    for (uint64_t seen = 0, now; (now = mb_counter_finished(side->counter)) < side->started;
         seen = now) {
        if (now != seen)
            mb_case_step(c);
        mb_progress(mb_case_ep(c));
        mb_case_spin(c, &spin);
    }
    mb_status status = mb_counter_wait(mb_case_ep(c), side->counter, side->started);
    mb_case_require_status(c, "access_result", "an access's result", status, expected);
}

static void *filled(struct mb_case *c, struct mb_payload payload)
{
    void *buf = mb_case_buffer(c, payload.len);
    mb_buffer_fill(buf, payload);
    return buf;
}

static void expect_alone(struct mb_case *c, const struct side *side, size_t offset,
                         struct mb_payload payload)
{
    size_t end = offset + payload.len;
    mb_case_expect_bytes(c, side->memory + offset, payload.len, payload);
    mb_case_expect_untouched(c, side->memory, offset);
    mb_case_expect_untouched(c, side->memory + end, side->len - end);
}

/* One access of the variant's size, with room of these sizes before and after it. */
static void access_once(struct mb_case *c, enum access access, size_t before, size_t after)
{
    struct mb_payload payload = mb_case_payload(c, 0, mb_case_size(c));
    int owner = mb_case_random(c) % 2;
    struct side side = open_side(c, owner, before + payload.len + after);
    if (side.refused)
        return;
    if (side.owns && access == GET)
        mb_buffer_fill(side.memory + before, payload);
    mb_case_barrier(c);
    if (!side.owns) {
        void *buf = access == PUT ? filled(c, payload) : mb_case_buffer(c, payload.len);
        start(c, &side, access, before, buf, payload.len);
        settle(c, &side, MB_OK);
        mb_case_expect_bytes(c, buf, payload.len, payload);
        mb_buffer_set(buf, 0, payload.len);
    }
    mb_case_barrier(c);
    if (side.owns)
        expect_alone(c, &side, before, payload);
    close_side(c, &side);
}

MB_CASE(capability, rma, .rule = "capability.works", .proves = MB_CAP_RMA, .only = NOT_MPI)
{
    access_once(c, PUT, 0, 0);
}

MB_CASE(rma, put_lands_at_its_offset, .rule = "rma.put", RMA, .vary = MB_VARY_ALL_SIZES)
{
    access_once(c, PUT, mb_case_spread(c, 1, 20 * MB_KIB), MARGIN);
}

MB_CASE(rma, get_reads_from_its_offset, .rule = "rma.get", RMA, .vary = MB_VARY_ALL_SIZES)
{
    access_once(c, GET, mb_case_spread(c, 1, 20 * MB_KIB), MARGIN);
}

MB_CASE(rma, put_fills_the_whole_window, .rule = "rma.put", RMA, .vary = MB_VARY_SIZE,
        .min_size = 1)
{
    access_once(c, PUT, 0, 0);
}

MB_CASE(rma, get_reads_the_whole_window, .rule = "rma.get", RMA, .vary = MB_VARY_SIZE,
        .min_size = 1)
{
    access_once(c, GET, 0, 0);
}

/* The owner learns of the count from a message, and looks before it makes any other call. */
MB_CASE(rma, counted_put_is_there_already, .rule = "rma.put", RMA, .vary = MB_VARY_SIZE,
        .min_size = 1)
{
    struct side side = open_side(c, OWNER, mb_case_size(c));
    if (side.refused)
        return;
    for (size_t round = 0; round < 4; round++) {
        struct mb_payload payload = mb_case_payload(c, round, side.len);
        if (side.owns) {
            mb_case_op_wait(c, mb_case_irecv(c, mb_exact(c, 0), 1));
            mb_case_expect_bytes(c, side.memory, side.len, payload);
        } else {
            void *buf = filled(c, payload);
            start(c, &side, PUT, 0, buf, side.len);
            settle(c, &side, MB_OK);
            mb_buffer_set(buf, 0, side.len);
            mb_give(c, 0, 0, 1);
        }
        mb_case_barrier(c);
    }
    close_side(c, &side);
}

/* Every other rank puts into slots of its own and gets them back, between ordinary messages. */
MB_CASE(rma, many_at_once_are_each_counted, .rule = "rma.count", RMA, .ranks = 4,
        .vary = MB_VARY_SIZE, .min_size = 1)
{
    size_t size = mb_case_size(c), me = mb_case_rank(c), ranks = mb_case_ranks(c);
    size_t slots = mb_min(mb_case_amount(c, 1000, 20), 256 * MB_KIB / size + 1);
    struct side side = open_side(c, OWNER, (ranks - 1) * slots * size);
    if (side.refused)
        return;
    unsigned char *out = mb_case_buffer(c, slots * size), *back = mb_case_buffer(c, slots * size);
    for (enum access access = PUT; access <= GET && !side.owns; access++) {
        for (size_t i = 0; i < slots; i++) {
            size_t slot = i * (ranks - 1) + me - 1;
            mb_buffer_fill(out + i * size, mb_case_payload(c, slot, size));
            start(c, &side, access, slot * size, (access == PUT ? out : back) + i * size, size);
        }
        mb_give(c, access, me, size);
        settle(c, &side, MB_OK);
    }
    for (size_t i = 2; i < 2 * ranks && side.owns; i++)
        mb_take(c, mb_case_key(c, i / 2, i % 2), mb_case_sent(c, i / 2, i % 2, i / 2, size));
    mb_case_barrier(c);
    for (size_t slot = 0; slot < (ranks - 1) * slots && side.owns; slot++)
        mb_case_expect_bytes(c, side.memory + slot * size, size, mb_case_payload(c, slot, size));
    if (!side.owns)
        mb_case_expect(c, "data", mb_buffer_compare(out, back, slots * size) == slots * size,
                       "gets to read what was put", "other bytes");
    close_side(c, &side);
}

MB_CASE(rma, windows_and_counters_stay_apart, .rule = "rma.count", RMA)
{
    enum { WINDOWS = 5, LEN = 64 };
    struct side sides[WINDOWS];
    for (size_t i = 0; i < WINDOWS; i++) {
        sides[i] = open_side(c, OWNER, 2 * MARGIN + LEN);
        if (sides[i].refused) {
            while (i-- > 0)
                close_side(c, &sides[i]);
            return;
        }
    }
    for (size_t i = WINDOWS; i-- > 0 && mb_case_sends(c);)
        for (size_t times = 0; times <= i; times++)
            start(c, &sides[i], PUT, MARGIN, filled(c, mb_case_payload(c, i, LEN)), LEN);
    for (size_t i = 0; i < WINDOWS; i++) {
        settle(c, &sides[i], MB_OK);
        mb_case_barrier(c);
        if (sides[i].owns)
            expect_alone(c, &sides[i], MARGIN, mb_case_payload(c, i, LEN));
        close_side(c, &sides[i]);
    }
}

static void expect_refusal(struct mb_case *c, struct side *side, size_t offset, size_t len)
{
    for (enum access access = PUT; access <= GET; access++) {
        void *buf = access == PUT ? filled(c, mb_case_payload(c, 0, len)) : mb_case_buffer(c, len);
        uint64_t failed = mb_counter_failed(side->counter);
        start(c, side, access, offset, buf, len);
        settle(c, side, MB_ERR_RANGE);
        mb_case_expect_equal(c, "failures_counted",
                             "failures counted:", mb_counter_failed(side->counter), failed + 1);
        if (access == GET)
            mb_case_expect_untouched(c, buf, len);
    }
}

MB_CASE(rma, access_past_the_end_touches_nothing, .rule = "rma.range", .needs = MB_CAP_RMA,
        .only = MB_OF_REFERENCE, .vary = MB_VARY_SIZE, .min_size = 2)
{
    size_t size = mb_case_size(c);
    struct mb_payload payload = mb_case_payload(c, 1, 1);
    struct side side = open_side(c, OWNER, size);
    if (!side.owns) {
        expect_refusal(c, &side, 1, size);
        expect_refusal(c, &side, size, 1);
        expect_refusal(c, &side, ((size_t)1 << 32), size);
        expect_refusal(c, &side, SIZE_MAX - size / 2 + 1,
                       size); /* its end wraps round into the window */
        start(c, &side, PUT, size - 1, filled(c, payload), 1);
        settle(c, &side, MB_OK);
    }
    mb_case_barrier(c);
    if (side.owns)
        expect_alone(c, &side, size - 1, payload);
    close_side(c, &side);
}

MB_CASE(rma, closed_window_is_out_of_reach, .rule = "rma.range", .needs = MB_CAP_RMA,
        .only = MB_OF_REFERENCE, .vary = MB_VARY_SIZE, .min_size = 1)
{
    struct side closed = open_side(c, OWNER, mb_case_size(c));
    if (closed.owns)
        mb_window_close(mb_case_ep(c), closed.window);
    closed.window = NULL;
    struct side successor = open_side(c, OWNER, closed.len); /* it may get the same number */
    if (!closed.owns)
        expect_refusal(c, &closed, 0, closed.len);
    mb_case_barrier(c);
    if (closed.owns) {
        mb_case_expect_untouched(c, closed.memory, closed.len);
        mb_case_expect_untouched(c, successor.memory, closed.len);
    }
    close_side(c, &closed);
    close_side(c, &successor);
}
