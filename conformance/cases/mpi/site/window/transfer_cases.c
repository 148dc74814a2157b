/* The cases that are lists of transfers: by epoch, size, operator and layout. */
#include "conformance/cases/mpi/site/window/transfer.h"
#include <stdio.h>
#include <string.h>

static const enum mb_basic usual_types[] = {MB_BASIC_INT,   MB_BASIC_DOUBLE,      MB_BASIC_LONG,
                                            MB_BASIC_SHORT, MB_BASIC_SIGNED_CHAR, MB_BASIC_FLOAT};

/* A few elements of a common type. */
static struct transfer small(int call, enum flavor flavor)
{
    enum mb_basic basic = usual_types[draw(call == COMPARE_AND_SWAP ? 1 : COUNT(usual_types))];
    return transfer_plain(call, flavor, basic, 8 + (int)draw(is_atomic(call) ? 4 : 200));
}

static bool is_large(int call)
{
    return !is_atomic(call) && call >= LARGE_FORM;
}

/* Every call on every flavor, in each of these kinds of epoch. The _c forms get one flavor. */
static void try_epochs(struct mb_case *c, enum sync first, enum sync last)
{
    draws_begin(c);
    for (int call = 0; call < CALLS; call++) {
        if (has_request(call) && !is_passive(first))
            continue;
        bool few = mb_case_view(c)->quick || (is_large(call) && !mb_case_view(c)->thorough);
        for (enum sync sync = first; sync <= last; sync++) {
            unsigned chosen = draw(FLAVORS), own = draw(FLAVORS);
            for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
                struct transfer t = small(call, flavor);
                t.sync = sync;
                t.late = !is_passive(sync);
                if (!few || flavor == chosen)
                    transfer_run(c, &t);
                t.via = VIA_SELF;
                t.late = false;
                if (sampled(c, 8) && (flavor == own || (sync == first && !few)))
                    transfer_run(c, &t);
            }
        }
    }
    windows_release(c);
}

MB_MPI_BODY(fence)
{
    try_epochs(c, FENCE, FENCE_ASSERT);
}

MB_MPI_BODY(post_start)
{
    try_epochs(c, POST, POST_NOCHECK);
}

MB_MPI_BODY(lock)
{
    try_epochs(c, LOCK, LOCK_ALL_NOCHECK);
}

MB_MPI_BODY(flush)
{
    try_epochs(c, FLUSH, FLUSH_LOCAL_ALL);
}

/* An assertion speaks of its own epoch alone, and any kind of epoch may follow any other. */
MB_MPI_BODY(successions)
{
    static const enum sync earlier[] = {FENCE_ASSERT, POST, LOCK_NOCHECK, LOCK_ALL_NOCHECK, FLUSH};
    static const enum sync later[] = {FENCE, POST, LOCK, LOCK_ALL};
    draws_begin(c);
    for (size_t i = 0; i < COUNT(earlier); i++) {
        char shape[32];
        snprintf(shape, sizeof shape, "after_%s", sync_names[earlier[i]]);
        unsigned turn = draw(FLAVORS);
        for (size_t k = 0; k < COUNT(later); k++) {
            struct transfer t = small(i % 2 == 0 ? PUT : (int)draw(KINDS), (turn + k) % FLAVORS);
            t.sync = later[k];
            t.follows = true;
            t.earlier = earlier[i];
            t.shape = shape;
            if (sampled(c, 5) || (earlier[i] == FLUSH && later[k] == FENCE))
                transfer_run(c, &t);
        }
    }
}

MB_MPI_BODY(null_target)
{
    static const enum sync syncs[] = {FENCE, POST, LOCK, LOCK_ALL, FLUSH_LOCAL};
    draws_begin(c);
    for (int call = 0; call < CALLS; call++) {
        unsigned turn = draw(FLAVORS);
        for (size_t i = 0; i < COUNT(syncs); i++) {
            struct transfer t = small(call, (turn + i) % FLAVORS);
            t.sync = syncs[i];
            t.via = VIA_NULL;
            if (sampled(c, 4) && (is_passive(t.sync) || !has_request(call)))
                transfer_run(c, &t);
        }
    }
    windows_release(c);
}

/* ---- Sizes ---- */

#define MOST_STRIDED (72 << 10)

/* An accumulate may take a round trip for each block, and one long call must not pass for a hang.
 */
#define MOST_ACCUMULATED_BLOCKS 1200

static void lay_out(struct transfer *t, enum side side, enum mb_layout layout, int items)
{
    t->types[side] = mb_typemap_stock(layout, t->basic, t->counts[side] / items);
    t->counts[side] = items;
    t->layout = mb_layout_name(layout);
}

static bool has_side(int kind, enum side side)
{
    return side == TARGET || (side == ORIGIN ? kind != GET : fetches(kind));
}

static const char *const side_names[] = {"origin", "target", "result"};

static void try_size(struct mb_case *c, int call, enum flavor flavor, size_t size, bool strided)
{
    /* Bytes reach a threshold exactly, and wider elements keep a large variant short. */
    enum mb_basic basic = draw(2) ? MB_BASIC_DOUBLE : MB_BASIC_INT;
    if (!strided && kind_of(call) < ACCUMULATE)
        basic = MB_BASIC_BYTE;
    size_t width = mb_basic_info(basic)->size;
    struct transfer t = transfer_plain(call, flavor, basic, (int)((size + width - 1) / width));
    enum side side = draw(SIDES);
    if (!has_side(kind_of(call), side))
        side = TARGET;
    if (strided) {
        static const enum mb_layout layouts[2][2] = {{MB_LAYOUT_VECTOR, MB_LAYOUT_BLOCKS},
                                                     {MB_LAYOUT_STRUCT, MB_LAYOUT_INDEXED}};
        bool few = kind_of(call) >= ACCUMULATE && t.counts[side] > MOST_ACCUMULATED_BLOCKS;
        lay_out(&t, side, layouts[few][draw(2)], 1);
        t.shape = side_names[side];
    }
    if (sampled(c, 8) && (!strided || size <= MOST_STRIDED))
        transfer_run(c, &t);
}

MB_MPI_BODY(sizes)
{
    size_t sizes[MB_MPI_SIZES];
    size_t count = mb_mpi_sizes(c, mb_case_view(c)->thorough ? 4 << 20 : 1 << 20, sizes);
    draws_begin(c);
    for (size_t i = 0; i < count; i++)
        for (int kind = 0; kind < KINDS; kind++) {
            unsigned turn = draw(4);
            for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
                try_size(c, call_form(kind, turn + flavor), flavor, sizes[i], false);
                try_size(c, call_form(kind, turn + flavor + 1), flavor, sizes[i], true);
            }
        }
    windows_release(c);
}

MB_MPI_BODY(many_accesses)
{
    static const char *const endings[] = {"test",    "wait",    "waitall",
                                          "testall", "waitany", "testsome"};
    draws_begin(c);
    for (int call = 0; call < CALLS; call++) {
        unsigned turn = draw(FLAVORS), tries = has_request(call) ? ENDINGS : FLAVORS;
        for (unsigned i = 0; i < tries && !is_large(call); i++) {
            int count = has_request(call) ? 130 + (int)draw(200) : 1100 + (int)draw(1000);
            struct transfer t = transfer_plain(call, (turn + i) % FLAVORS, MB_BASIC_INT, count);
            t.one_by_one = true;
            if (has_request(call)) {
                t.ending = i;
                t.shape = endings[i];
                t.sync = draw(2) ? LOCK : LOCK_ALL;
            }
            if (sampled(c, 8) || i == 0)
                transfer_run(c, &t);
        }
    }
    windows_release(c);
}

/* ---- Types and operators ---- */

/* The calls take the flavors in turn, so that every pair of operator and type meets each. */
static void try_operator(struct mb_case *c, enum mb_basic basic, enum mb_reduce_op op)
{
    unsigned turn = draw(FLAVORS), large = 2 * draw(2);
    const int calls[] = {call_form(ACCUMULATE, large), call_form(GET_ACCUMULATE, large ^ 2),
                         FETCH_AND_OP, call_form(ACCUMULATE, 3 - large),
                         call_form(GET_ACCUMULATE, 1 + large)};
    for (size_t i = 0; i < COUNT(calls); i++)
        for (int more = 0; more < (mb_case_view(c)->thorough ? FLAVORS : 1); more++) {
            /* One element may be left to the hardware, and many to vector instructions. */
            bool singly = is_atomic(calls[i]) || (i > 2 && draw(2));
            struct transfer t = transfer_plain(calls[i], (turn + i + more) % FLAVORS, basic,
                                               singly ? 24 : 67 + (int)draw(70));
            t.op = op;
            t.one_by_one = singly;
            if (sampled(c, 12) && (op != MB_REDUCE_NO_OP || fetches(t.call)))
                transfer_run(c, &t);
        }
}

static void try_pair(struct mb_case *c, int call, enum flavor flavor, enum mb_basic basic,
                     enum mb_reduce_op op)
{
    if (!is_atomic(call))
        call = call_form(call, draw(4));
    struct transfer t = transfer_plain(call, flavor, basic, 24 + (int)draw(60));
    t.op = op;
    if (sampled(c, 6))
        transfer_run(c, &t);
    if (is_atomic(call))
        return;
    for (int side = 0; side < SIDES; side++)
        lay_out(&t, side, MB_LAYOUT_VECTOR, 1);
    if (sampled(c, 10))
        transfer_run(c, &t);
}

static bool is_padded(enum mb_basic basic)
{
    return mb_basic_info(basic)->size != mb_basic_info(basic)->extent;
}

/* A library that takes such a pair's size for its extent may spoil its heap, and stop at any later
 * point. So they have a case of their own, which takes one flavor at a time. */
MB_MPI_BODY(padded_pairs)
{
    static const enum flavor flavors[] = {SHARED, ALLOCATE, CREATE, DYNAMIC};
    static const int calls[] = {ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP};
    draws_begin(c);
    for (size_t f = 0; f < COUNT(flavors); f++)
        for (enum mb_basic basic = 0; basic < MB_BASICS; basic++)
            for (enum mb_reduce_op op = MB_REDUCE_MAXLOC; op < MB_REDUCE_OPS && is_padded(basic);
                 op++)
                for (size_t i = op == MB_REDUCE_NO_OP; i < COUNT(calls); i++)
                    try_pair(c, calls[i], flavors[f], basic, op);
    windows_release(c);
}

MB_MPI_BODY(operators)
{
    draws_begin(c);
    for (enum mb_basic basic = 0; basic < MB_BASICS; basic++)
        for (enum mb_reduce_op op = 0; op < MB_REDUCE_OPS; op++)
            if (mb_mpi_basic(basic) != MPI_DATATYPE_NULL && mb_reduce_allows(op, basic) &&
                !is_padded(basic))
                try_operator(c, basic, op);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++)
        for (int call = 0; call < COMPARE_AND_SWAP; call++) {
            struct transfer t = small(call, flavor);
            t.op = MB_REDUCE_NO_OP;
            t.no_origin = true;
            t.shape = "no_origin";
            if (kind_of(call) == GET_ACCUMULATE && sampled(c, 4))
                transfer_run(c, &t);
        }
    windows_release(c);
}

static bool may_be_swapped(enum mb_basic basic)
{
    enum mb_basic_class class = mb_basic_info(basic)->class;
    return class == MB_CLASS_C_INTEGER || class == MB_CLASS_FORTRAN_INTEGER ||
           class == MB_CLASS_MULTI_LANGUAGE || class == MB_CLASS_LOGICAL || class == MB_CLASS_BYTE;
}

MB_MPI_BODY(compare_and_swap)
{
    draws_begin(c);
    for (enum mb_basic basic = 0; basic < MB_BASICS; basic++) {
        if (mb_mpi_basic(basic) == MPI_DATATYPE_NULL || !may_be_swapped(basic))
            continue;
        for (enum flavor flavor = 0; flavor < FLAVORS; flavor++)
            for (enum via via = VIA_PEER; via <= VIA_SELF; via++) {
                struct transfer t = transfer_plain(COMPARE_AND_SWAP, flavor, basic, 32);
                t.via = via;
                if (sampled(c, 10) || basic == MB_BASIC_LONG)
                    transfer_run(c, &t);
            }
    }
    windows_release(c);
}

/* ---- Layouts ---- */

static void try_stock_layouts(struct mb_case *c, int kind, enum side side)
{
    for (enum mb_layout layout = 0; layout < MB_LAYOUTS; layout++) {
        unsigned turn = draw(4);
        for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
            int items = 1 + (int)(flavor + turn / 2) % 3;
            struct transfer t =
                transfer_plain(call_form(kind, turn + flavor), flavor,
                               usual_types[draw(COUNT(usual_types))], items * (6 + (int)draw(40)));
            lay_out(&t, side, layout, items);
            t.shape = side_names[side];
            t.via = draw(6) == 0 ? VIA_SELF : VIA_PEER;
            if (sampled(c, 10))
                transfer_run(c, &t);
        }
    }
}

/* Another layout on each side. Only puts and gets may mix elements of several types. */
static void try_random_layouts(struct mb_case *c, int kind, enum flavor flavor)
{
    struct transfer t = small(call_form(kind, draw(4)), flavor);
    unsigned features = MB_TYPEMAP_USUAL | (kind < ACCUMULATE ? MB_TYPEMAP_MIXED : 0);
    /* Traits are for the cases of datatypes. */
    for (unsigned traits = 1; traits != 0;) {
        t.types[TARGET] = mb_typemap_random(draw(1 << 30), features, t.basic, 60);
        t.types[ORIGIN] = mb_typemap_relayout(draw(1 << 30), features, &t.types[TARGET]);
        t.types[RESULT] = mb_typemap_relayout(draw(1 << 30), features, &t.types[TARGET]);
        traits = mb_typemap_traits(&t.types[TARGET]) | mb_typemap_traits(&t.types[ORIGIN]) |
                 mb_typemap_traits(&t.types[RESULT]);
    }
    t.counts[ORIGIN] = t.counts[TARGET] = t.counts[RESULT] = 1 + (int)draw(3);
    t.layout = "random";
    t.shape = "all";
    if (sampled(c, 10))
        transfer_run(c, &t);
}

static void try_odd_buffers(struct mb_case *c, int kind, enum flavor flavor)
{
    static const enum mb_basic wide[] = {MB_BASIC_2INT, MB_BASIC_LONG_DOUBLE,
                                         MB_BASIC_C_DOUBLE_COMPLEX};
    struct transfer t = small(call_form(kind, draw(4)), flavor);
    t.from_bottom = true;
    t.shape = "bottom";
    if (sampled(c, 4))
        transfer_run(c, &t);
    for (int sums = 0; sums <= (kind >= ACCUMULATE); sums++) {
        t = small(call_form(kind, draw(4)), flavor);
        if (kind >= ACCUMULATE)
            t.op = sums ? MB_REDUCE_SUM : MB_REDUCE_REPLACE;
        t.counts[fetches(kind) ? RESULT : TARGET] += 1 + (int)draw(9);
        t.shape = "roomy";
        if (sampled(c, 4))
            transfer_run(c, &t);
    }
    /* The rank's whole share is less than one block. */
    t = transfer_plain(call_form(kind, draw(4)), flavor, MB_BASIC_INT, 4);
    lay_out(&t, TARGET, MB_LAYOUT_DARRAY, 1);
    t.shape = "short_block";
    if (sampled(c, 4))
        transfer_run(c, &t);
    for (size_t i = 0; i < COUNT(wide); i++) {
        t = transfer_plain(call_form(kind, draw(4)), flavor, wide[i], 6 + (int)draw(20));
        for (int side = 0; side < SIDES; side++)
            lay_out(&t, side, MB_LAYOUT_VECTOR, 1);
        t.shape = "all";
        if (sampled(c, 10))
            transfer_run(c, &t);
    }
}

/* The target's type may have to travel with the access, and these fit no header or packet. */
static void try_long_lists(struct mb_case *c, int kind, enum flavor flavor)
{
    int most = kind < ACCUMULATE ? 2500 : MOST_ACCUMULATED_BLOCKS / 3;
    for (int items = most / 10; items <= most; items *= 10) {
        struct transfer t =
            transfer_plain(call_form(kind, draw(4)), flavor, MB_BASIC_FLOAT, 4 * items);
        for (int side = 0; side < SIDES; side++)
            lay_out(&t, side, side == TARGET ? MB_LAYOUT_INDEXED : MB_LAYOUT_STRUCT, items);
        t.as_lists = true;
        t.layout = "long_list";
        t.shape = "all";
        if (sampled(c, 10))
            transfer_run(c, &t);
    }
}

MB_MPI_BODY(layouts)
{
    draws_begin(c);
    for (enum mb_basic basic = 0; basic < MB_BASICS; basic++)
        for (int kind = PUT; kind <= GET && mb_mpi_basic(basic) != MPI_DATATYPE_NULL; kind++) {
            int call = call_form(kind, draw(4));
            enum flavor flavor = draw(FLAVORS);
            struct transfer t = transfer_plain(call, flavor, basic, 3 + (int)draw(20));
            if (sampled(c, 10))
                transfer_run(c, &t);
        }
    for (int kind = 0; kind < KINDS; kind++) {
        for (enum side side = 0; side < SIDES; side++)
            if (has_side(kind, side))
                try_stock_layouts(c, kind, side);
        for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
            try_odd_buffers(c, kind, flavor);
            try_long_lists(c, kind, flavor);
            for (int i = 0; i < (mb_case_view(c)->thorough ? 60 : 10); i++)
                try_random_layouts(c, kind, flavor);
        }
    }
    windows_release(c);
}

/* ---- Hints ---- */

MB_MPI_BODY(hints)
{
    static const struct {
        const char *shape, *hint;
    } hints[] = {
        {"no_locks", "no_locks=true"},
        {"unordered", "accumulate_ordering=none"},
        {"same_op", "accumulate_ops=same_op"},
        {"same_size", "same_size=true"},
        {"same_unit", "same_disp_unit=true"},
        {"noncontiguous", "alloc_shared_noncontig=true"},
        {"granular", "mpi_accumulate_granularity=8"},
    };
    static const int calls[] = {PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP};
    draws_begin(c);
    for (size_t i = 0; i < COUNT(hints); i++)
        for (enum flavor flavor = 0; flavor < FLAVORS; flavor++)
            for (size_t k = 0; k < COUNT(calls); k++) {
                struct transfer t = small(calls[k], flavor);
                t.hint = hints[i].hint;
                t.shape = hints[i].shape;
                if (strcmp(t.shape, "no_locks") == 0)
                    t.sync = draw(POST_NOCHECK);
                if (sampled(c, 10) && ((i + flavor + k) % 2 == 0 || mb_case_view(c)->thorough))
                    transfer_run(c, &t);
            }
}
