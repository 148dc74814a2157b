/* Running one transfer. Every rank is the origin of one access and the target of another. */
#include "conformance/cases/mpi/site/window/transfer.h"
#include <stdio.h>
#include <string.h>

#define LATE_NS 1000000
#define SCRIBBLE 0x3c

enum values { OLD, OPERAND };

struct run {
    const struct transfer *t;
    struct window *w;
    int target, origin;
    int64_t elements; /* that move */
    /* The target's items are copied into the window at offset, and out again to be checked. */
    struct mb_mpi_items items[SIDES];
    size_t offset;
    MPI_Request *requests;
    int request_count;
};

struct transfer transfer_plain(int call, enum flavor flavor, enum mb_basic basic, int count)
{
    struct transfer t = {.call = call, .flavor = flavor, .basic = basic, .op = MB_REDUCE_REPLACE};
    t.sync = draw_sync(call);
    t.ending = draw(2) ? BY_TEST : BY_WAIT;
    if (kind_of(call) == GET)
        t.op = MB_REDUCE_NO_OP;
    else if (kind_of(call) != PUT && call != COMPARE_AND_SWAP && draw(3) != 0)
        t.op = mb_basic_info(basic)->class == MB_CLASS_PAIR ? MB_REDUCE_MINLOC : MB_REDUCE_SUM;
    for (int side = 0; side < SIDES; side++) {
        t.types[side] = mb_typemap_basic(basic);
        t.counts[side] = count;
    }
    return t;
}

static bool accumulates(const struct transfer *t)
{
    return kind_of(t->call) >= ACCUMULATE;
}

/* The side that the data comes from. The others may have room for more. */
static enum side source_side(const struct transfer *t)
{
    return kind_of(t->call) == GET ? TARGET : ORIGIN;
}

static int64_t elements_of(const struct transfer *t, enum side side)
{
    return t->counts[side] * mb_typemap_shape(&t->types[side]).elements;
}

static bool begin_variant(struct mb_case *c, const struct transfer *t)
{
    static const char *const vias[] = {"", " via=self", " via=null"};
    enum side source = source_side(t);
    bool has_op = accumulates(t) && t->call != COMPARE_AND_SWAP;
    char size[32];
    if (t->one_by_one || is_atomic(t->call))
        snprintf(size, sizeof size, "count=%d", t->counts[source]);
    else
        snprintf(size, sizeof size, "size=%lld",
                 (long long)mb_typemap_shape(&t->types[source]).size * t->counts[source]);
    return mb_mpi_variant(
        c, call_names[t->call], "form=%s type=%s%s%s %s flavor=%s sync=%s%s%s%s%s%s",
        has_request(t->call) ? "request" : "nonblocking", mb_basic_info(t->basic)->name,
        has_op ? " op=" : "", has_op ? mb_reduce_name(t->op) : "", size, flavor_names[t->flavor],
        sync_names[t->sync], vias[t->via], t->layout ? " layout=" : "", t->layout ? t->layout : "",
        t->shape ? " shape=" : "", t->shape ? t->shape : "");
}

/* In flat form: what a rank's window holds at first, or what is sent to it. */
static unsigned char *values(struct mb_case *c, const struct transfer *t, int rank,
                             enum values which)
{
    enum side side = which == OLD ? TARGET : ORIGIN;
    if (!accumulates(t))
        return mb_mpi_values(c, &t->types[side], t->counts[side], 2 * rank + which);
    size_t count = elements_of(t, side);
    struct mb_reduce_operands operands = {t->op, t->basic, 2, mb_case_payload(c, rank, 0).seed};
    void *flat = mb_case_scratch(c, count * mb_basic_info(t->basic)->extent + 1);
    mb_reduce_fill(&operands, which, 0, count, flat);
    return flat;
}

/* Every other compare-and-swap misses, each time by a bit of another byte. */
static bool misses(int element)
{
    return element % 2 == 1;
}

static unsigned char *compare_values(struct mb_case *c, const struct run *r)
{
    const struct mb_basic_info *info = mb_basic_info(r->t->basic);
    unsigned char *flat = values(c, r->t, r->target, OLD);
    for (int i = 0; i < r->elements; i++) {
        unsigned char *element = flat + i * info->extent;
        struct mb_basic_value value = mb_basic_read(r->t->basic, element);
        if (info->class == MB_CLASS_LOGICAL)
            value.bits = !value.bits;
        else
            value.bits ^= (uint64_t)(i % 4 == 1 ? 0x80 : 1) << i / 4 % info->size % 8 * 8;
        if (misses(i))
            mb_basic_write(r->t->basic, value, element);
    }
    unsigned char *buf = mb_case_buffer(c, r->elements * info->extent);
    mb_buffer_write(buf, flat, r->elements * info->extent);
    return buf;
}

/* What this rank's window must hold afterwards. */
static unsigned char *outcome(struct mb_case *c, const struct run *r)
{
    const struct transfer *t = r->t;
    unsigned char *operands = values(c, t, r->w->rank, OPERAND);
    if (!accumulates(t))
        return operands;
    unsigned char *flat = values(c, t, r->w->rank, OLD);
    size_t extent = mb_basic_info(t->basic)->extent;
    if (t->call != COMPARE_AND_SWAP)
        mb_reduce_apply(t->op, t->basic, operands, flat, r->elements);
    for (int i = 0; t->call == COMPARE_AND_SWAP && i < r->elements; i++)
        if (!misses(i))
            memcpy(flat + i * extent, operands + i * extent, extent);
    return flat;
}

struct list {
    int count, *lengths;
    MPI_Aint *displs;
};

static bool add_block(void *arg, enum mb_basic basic, int64_t offset, int64_t n)
{
    (void)basic;
    struct list *list = arg;
    list->lengths[list->count] = (int)n;
    list->displs[list->count++] = (MPI_Aint)offset;
    return true;
}

static MPI_Datatype flat_list(struct mb_case *c, const struct transfer *t, enum side side)
{
    size_t most = elements_of(t, side);
    struct list list = {0, mb_case_scratch(c, most * sizeof(int)),
                        mb_case_scratch(c, most * sizeof(MPI_Aint))};
    MPI_Datatype made;
    mb_typemap_walk(&t->types[side], t->counts[side], add_block, &list);
    CALL(MPI_Type_create_hindexed, list.count, list.lengths, list.displs, mb_mpi_basic(t->basic),
         &made);
    CALL(MPI_Type_commit, &made);
    return made;
}

static struct buffer describe(struct mb_case *c, const struct run *r, enum side side)
{
    if (r->t->as_lists)
        return (struct buffer){r->items[side].base, 1, flat_list(c, r->t, side)};
    struct buffer buffer = {r->items[side].base, r->t->counts[side],
                            mb_mpi_type(c, &r->t->types[side])};
    if (!r->t->from_bottom || side == TARGET)
        return buffer;
    MPI_Aint address;
    MPI_Datatype placed;
    CALL(MPI_Get_address, buffer.at, &address);
    CALL(MPI_Type_create_hindexed, 1, &buffer.count, &address, buffer.type, &placed);
    CALL(MPI_Type_commit, &placed);
    mb_mpi_type_free(c, &buffer.type);
    return (struct buffer){MPI_BOTTOM, 1, placed};
}

/* Where the target's type has its address 0, from the start of its items. */
static size_t lead(const struct run *r)
{
    return (unsigned char *)r->items[TARGET].base - r->items[TARGET].start;
}

static void start_one_by_one(struct mb_case *c, struct run *r, int target)
{
    const struct transfer *t = r->t;
    size_t extent = mb_basic_info(t->basic)->extent;
    unsigned char *compare = t->call == COMPARE_AND_SWAP ? compare_values(c, r) : NULL;
    for (int i = 0; i < r->elements; i++) {
        size_t at = r->offset + lead(r) + i * r->items[TARGET].shape.extent;
        struct access a = access_plain(r->w, t->call, target, at, 1, mb_mpi_basic(t->basic));
        a.origin.at = t->no_origin ? NULL : (char *)r->items[ORIGIN].base + i * extent;
        a.result.at = (char *)r->items[RESULT].base + i * extent;
        a.compare = compare != NULL ? compare + i * extent : NULL;
        a.op = mb_mpi_op(t->op);
        r->requests[r->request_count++] = access_start(c, r->w, &a);
    }
}

/* The types are freed at once, which the standard allows. */
static void start_whole(struct mb_case *c, struct run *r, int target)
{
    const struct transfer *t = r->t;
    struct buffer there = describe(c, r, TARGET);
    struct access a =
        access_plain(r->w, t->call, target, r->offset + lead(r), there.count, there.type);
    a.origin = t->no_origin ? (struct buffer){NULL, 0, MPI_DATATYPE_NULL} : describe(c, r, ORIGIN);
    a.result = describe(c, r, RESULT);
    a.op = mb_mpi_op(t->op);
    r->requests[r->request_count++] = access_start(c, r->w, &a);
    if (!t->no_origin)
        mb_mpi_type_free(c, &a.origin.type);
    mb_mpi_type_free(c, &a.result.type);
    mb_mpi_type_free(c, &a.type);
}

static void end_requests(struct mb_case *c, struct run *r)
{
    struct mb_spin spin = {.check = "requests", .what = "accesses to complete at the origin"};
    int count = r->request_count, done = 0, left = 0;
    int *indices = mb_case_scratch(c, (count + 1) * sizeof *indices);
    MPI_Status *statuses = mb_case_scratch(c, (count + 1) * sizeof *statuses);
    switch (r->t->ending) {
    case BY_TEST: mb_mpi_wait_all(c, count, r->requests); break;
    case BY_WAIT:
        for (int i = 0; i < count; i++)
            CALL(MPI_Wait, &r->requests[i], statuses);
        break;
    case BY_WAITALL: CALL(MPI_Waitall, count, r->requests, statuses); break;
    case BY_TESTALL:
        for (; !done; mb_case_spin(c, &spin))
            POLL(MPI_Testall, count, r->requests, &done, statuses);
        break;
    case BY_WAITANY:
        for (int i = 0; i < count; i++)
            CALL(MPI_Waitany, count, r->requests, indices, statuses);
        break;
    default:
        for (; done != MPI_UNDEFINED; mb_case_spin(c, &spin))
            POLL(MPI_Testsome, count, r->requests, &done, indices, statuses);
    }
    for (int i = 0; i < count; i++)
        left += r->requests[i] != MPI_REQUEST_NULL;
    mb_case_expect_equal(c, "request", "number of requests that are not null", left, 0);
}

/* The origin's buffers are its own again, so it may look at one and write over the other. */
static void use_buffers(struct mb_case *c, struct run *r)
{
    mb_mpi_items_expect(c, "data.result", &r->items[RESULT]);
    mb_mpi_items_expect(c, "data.origin_buffer", &r->items[ORIGIN]);
    mb_buffer_set(r->items[ORIGIN].start, SCRIBBLE, r->items[ORIGIN].len);
}

static void run_epoch(struct mb_case *c, struct run *r)
{
    const struct transfer *t = r->t;
    struct mb_mpi_items *mine = &r->items[TARGET];
    struct epoch e = {r->w, t->sync, {1, &r->target}, {1, &r->origin}, kind_of(t->call) == GET};
    /* In the other kinds of epoch, its own calls complete the requests first. */
    bool waits = has_request(t->call) && t->sync < FLUSH && t->sync != LOCK_ALL_NOCHECK;
    if (t->late && mb_case_random(c) % r->w->ranks == (unsigned)r->w->rank)
        mb_case_linger(c, LATE_NS);
    window_store(c, r->w, t->sync, r->offset, mine->start, mine->len);
    epoch_open(c, &e);
    (t->one_by_one || is_atomic(t->call) ? start_one_by_one : start_whole)(
        c, r, t->via == VIA_NULL ? MPI_PROC_NULL : r->target);
    if (waits) {
        end_requests(c, r);
        use_buffers(c, r);
    }
    epoch_complete(c, &e);
    if (!waits)
        use_buffers(c, r);
    if (!waits && has_request(t->call))
        end_requests(c, r);
    epoch_settle(c, &e);
    mb_buffer_move(mine->start, r->w->base + r->offset, mine->len);
    epoch_close(c, &e);
}

static void run_empty_epoch(struct mb_case *c, const struct run *r, enum sync sync)
{
    struct epoch e = {r->w, sync, {1, &r->target}, {1, &r->origin}, false};
    epoch_open(c, &e);
    epoch_complete(c, &e);
    epoch_settle(c, &e);
    epoch_close(c, &e);
    mb_case_barrier(c);
}

static void fill_items(struct mb_case *c, struct run *r)
{
    const struct transfer *t = r->t;
    mb_mpi_items_write(&r->items[TARGET], 0, MB_TYPEMAP_ALL, values(c, t, r->w->rank, OLD));
    mb_mpi_items_write(&r->items[ORIGIN], 0, MB_TYPEMAP_ALL, values(c, t, r->target, OPERAND));
    if (t->via == VIA_NULL)
        return;
    if (fetches(t->call))
        mb_mpi_items_due(&r->items[RESULT], 0, r->elements, values(c, t, r->target, OLD));
    if (t->op != MB_REDUCE_NO_OP)
        mb_mpi_items_due(&r->items[TARGET], 0, r->elements, outcome(c, r));
}

void transfer_run(struct mb_case *c, const struct transfer *t)
{
    if (!begin_variant(c, t))
        return;
    int rank = mb_case_rank(c), ranks = mb_case_ranks(c), step = t->via != VIA_SELF;
    struct run r = {.t = t, .target = (rank + step) % ranks};
    r.origin = (rank + ranks - step) % ranks;
    r.elements = elements_of(t, source_side(t));
    /* Single elements lie apart, where a displacement in any unit can name them. */
    struct mb_typemap there = t->types[TARGET];
    bool singly = t->one_by_one || is_atomic(t->call);
    if (singly)
        mb_typemap_wrap(&there,
                        (struct mb_typemap_node){.kind = MB_TYPEMAP_RESIZED, .extent = KEPT_ALIGN});
    for (int side = 0; side < SIDES; side++)
        r.items[side] = mb_mpi_items(c, side == TARGET ? &there : &t->types[side], t->counts[side]);
    r.offset = KEPT_ALIGN * (1 + mb_case_random(c) % 8) - lead(&r) % KEPT_ALIGN;
    r.requests = mb_case_scratch(c, (singly ? r.elements + 1 : 1) * sizeof *r.requests);

    struct window own;
    struct window_plan plan = {t->flavor, .lockable = is_passive(t->sync), .unit = 8};
    plan.size = (r.offset + r.items[TARGET].len + KEPT_ALIGN) / KEPT_ALIGN * KEPT_ALIGN;
    plan.hint = t->hint;
    plan.lockable |= t->follows && is_passive(t->earlier);
    if (plan.size <= KEPT_BYTES && t->hint == NULL && !t->follows)
        r.w = window_kept(c, t->flavor, t->sync);
    else if (window_open(c, &own, plan))
        r.w = &own;
    if (r.w == NULL)
        return;
    if (t->follows)
        run_empty_epoch(c, &r, t->earlier);
    fill_items(c, &r);
    run_epoch(c, &r);
    mb_mpi_items_expect(c, "data.window", &r.items[TARGET]);
    if (r.w == &own)
        window_close(c, &own);
}
