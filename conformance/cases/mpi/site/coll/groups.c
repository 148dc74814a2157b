/* Each function over numbers of ranks, roots and communicators. A _c function has fewer rows, since
 * it shares its schedule with the other. */
#include "conformance/cases/mpi/site/coll/sweep.h"

#define MOST_ROOTS 5

/* One in three has derived types or a user operator. */
static void try_with_some_types(struct sweep *s, struct trial t)
{
    int style = coll_deal(s, 6), layout = coll_deal(s, LAYOUT_WHOLE + 1);
    if (style == 0 && IS(&t, REDUCTIONS))
        coll_use_user_op(s, &t, OP_ORDERED);
    else if (style <= 1 && IS(&t, WITH_DATA))
        coll_use_layout(s, &t, layout);
    coll_try(s, t);
}

MB_MPI_BODY(ranks)
{
    for (struct sweep s = {c, ALL_KINDS, .forms = ALL_FORMS}; coll_next(&s);) {
        const struct trial *f = &s.function;
        for (int i = 0; i < (f->large ? 2 : 9); i++) {
            int ranks = f->large ? 1 + 4 * i : (i + 4) % 9 + 1;
            int rows = f->large || f->kind == BARRIER ? 1 : IS(f, ROOTED) && ranks > 2 ? ranks : 2;
            for (int row = 0; row < rows; row++) {
                enum size size = (row % 2 == 0 ? SIZE_FEW : SIZE_MEDIUM) + coll_deal(&s, 3);
                struct trial t = coll_dealt(&s, COMM_FIRST, ranks, size);
                t.root = f->large ? t.root : row % ranks;
                try_with_some_types(&s, t);
            }
        }
        for (int in_place = 0; in_place < 2; in_place++) {
            struct trial t = coll_dealt(&s, COMM_SELF, 1, SIZE_SMALL);
            t.in_place = in_place;
            try_with_some_types(&s, t);
        }
    }
}

static void try_roots(struct sweep *s, enum comm comm, int ranks)
{
    int members = coll_members(comm, ranks), roots = members < MOST_ROOTS ? members : MOST_ROOTS;
    for (int i = 0; i < (IS(&s->function, ROOTED) ? roots : 1); i++) {
        /* Schedules that know of hosts are mostly for plain, blocking calls. */
        for (int plain = s->function.form == BLOCKING; plain >= 0; plain--) {
            enum size size = plain ? SIZE_MEDIUM : SIZE_FEW + coll_deal(s, 5);
            struct trial t = coll_dealt(s, comm, ranks, size);
            t.root = roots > 1 ? i * (members - 1) / (roots - 1) : 0;
            t.in_place &= !plain;
            (plain ? coll_try : try_with_some_types)(s, t);
        }
    }
}

MB_MPI_BODY(hosts)
{
    int ranks = mb_case_ranks(c);
    for (struct sweep s = {c, ALL_KINDS, .forms = ALL_FORMS, .no_large = true}; coll_next(&s);) {
        for (enum comm comm = COMM_FIRST; comm < COMM_SELF; comm++)
            try_roots(&s, comm, ranks);
        try_roots(&s, COMM_FIRST, ranks - 1);
    }
}

MB_MPI_BODY(intercommunicators)
{
    static const struct {
        enum comm comm;
        int ranks;
    } comms[] = {{COMM_INTER_PARITY, 4},
                 {COMM_INTER_ONE, 4},
                 {COMM_INTER_HALVES, 3},
                 {COMM_INTER_HALVES, 2}};
    for (struct sweep s = {c, ALL_KINDS & ~SCANS, .forms = ALL_FORMS}; coll_next(&s);) {
        for (size_t i = s.function.large ? 2 : 0; i < COUNT(comms); i++) {
            for (int root = 0; root < comms[i].ranks; root++) {
                enum size size = root % 2 == 0 ? SIZE_SMALL - coll_deal(&s, 3) * (i > 0)
                                               : SIZE_KILO + coll_deal(&s, 3);
                struct trial t = coll_dealt(&s, comms[i].comm, comms[i].ranks, size);
                t.root = root;
                try_with_some_types(&s, t);
            }
        }
    }
}

static void try_style(struct sweep *s, struct trial t, int style)
{
    t.in_place = style % 2;
    if (style >= 2 && IS(&t, REDUCTIONS))
        coll_use_user_op(s, &t, OP_ORDERED);
    if (style == 3)
        coll_use_layout(s, &t, coll_deal(s, MB_LAYOUTS));
    /* Ranks that count different items must still cut the data at the same places. */
    if (IS(&t, MOVES) && (style == 2 || (style == 1 && t.kind == BCAST))) {
        t.layout = LAYOUT_WHOLE;
        t.via = t.kind != BCAST ? VIA_SEND + coll_deal(s, 3) : style == 2 ? VIA_SEND : VIA_RECEIVE;
    }
    coll_try(s, t);
}

/* It is short, since it is run again for each algorithm that a library lets one choose. */
MB_MPI_BODY(algorithms)
{
    static const enum size sizes[] = {SIZE_MEDIUM, SIZE_FEW, SIZE_SMALL, SIZE_LARGE};
    struct sweep s = {c, ALL_KINDS, OF(BLOCKING), .no_large = true, .one_pass = true};
    while (coll_next(&s)) {
        for (int ranks = 4; ranks >= 3; ranks--) {
            for (size_t i = 0; i < (s.function.kind == BARRIER ? 0 : 4 * COUNT(sizes)); i++)
                try_style(&s, coll_dealt(&s, COMM_FIRST, ranks, sizes[i / 4]), i % 4);
            try_style(&s, coll_dealt(&s, COMM_FIRST, ranks, SIZE_HUGE), 0);
        }
    }
}
