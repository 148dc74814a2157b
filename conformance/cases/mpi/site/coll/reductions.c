/* Operators: predefined, the user's, applied locally, and on numbers that round. */
#include "conformance/cases/mpi/site/coll/sweep.h"

/* Enough for an unrolled loop over 64-byte vectors of bytes, and for each kind of remainder. */
#define VECTOR_COUNT 383

/* Step to the next operator and type that go together, from *pair = -1. */
static bool next_pair(int *pair, enum mb_reduce_op *op, enum mb_basic *type)
{
    while (++*pair < MB_REDUCE_COLLECTIVE_OPS * MB_BASICS) {
        *op = *pair / MB_BASICS;
        *type = *pair % MB_BASICS;
        if (mb_reduce_allows(*op, *type) && mb_mpi_basic(*type) != MPI_DATATYPE_NULL)
            return true;
    }
    return false;
}

static void try_pair(struct sweep *s, int ranks, enum mb_reduce_op op, enum mb_basic type,
                     size_t count)
{
    struct trial t = coll_dealt(s, COMM_FIRST, ranks, SIZE_ZERO);
    t.op = op;
    t.type = type;
    t.bytes = count * mb_basic_info(type)->size;
    t.shape = SHAPE_EVEN;
    /* The case of sizes has this, and a crash there would cost these variants their turn. */
    t.in_place &= t.kind != REDUCE || t.root == 0;
    if (coll_row(s, &t, ""))
        coll_run(s->c, &t, 1);
}

MB_MPI_BODY(operators)
{
    enum mb_reduce_op op;
    enum mb_basic type;
    for (struct sweep s = {c, REDUCTIONS & ~OF(EXSCAN), .forms = ALL_FORMS}; coll_next(&s);) {
        bool common = !s.function.large && IS(&s.function, OF(REDUCE) | OF(ALLREDUCE));
        for (int pair = -1; next_pair(&pair, &op, &type);) {
            try_pair(&s, 2, op, type, VECTOR_COUNT);
            if (common)
                try_pair(&s, 2, op, type, 1 + coll_hash(s.seed, pair) % 16);
            if (common && s.function.form == BLOCKING)
                try_pair(&s, 2, op, type, 9000 + coll_hash(s.seed, pair) % 9000);
        }
    }
}

/* With two ranks an exclusive scan applies no operator, and nothing is applied to a result. */
MB_MPI_BODY(operators_chained)
{
    enum mb_reduce_op op;
    enum mb_basic type;
    for (struct sweep s = {c, OF(ALLREDUCE) | OF(EXSCAN), .forms = ALL_FORMS, .no_large = true};
         coll_next(&s);)
        for (int pair = -1; next_pair(&pair, &op, &type);)
            if (pair % FORMS == (int)s.function.form)
                try_pair(&s, 3, op, type, VECTOR_COUNT);
}

MB_MPI_BODY(user_operators)
{
    static const enum size sizes[] = {SIZE_SMALL, SIZE_FEW, SIZE_MEDIUM, SIZE_LARGE};
    for (struct sweep s = {c, REDUCTIONS, .forms = ALL_FORMS}; coll_next(&s);) {
        for (size_t i = 0; i < (s.function.large ? 1 : COUNT(sizes)) * 6; i++) {
            struct trial t = coll_dealt(&s, COMM_FIRST, 3 + coll_deal(&s, 2), sizes[i / 6]);
            coll_use_user_op(&s, &t, i % 6 < 4 ? OP_ORDERED : OP_COMMUTING);
            t.in_place = i % 2;
            if (i % 6 >= 2)
                coll_use_layout(&s, &t, coll_deal(&s, LAYOUT_WHOLE + 1));
            coll_try(&s, t);
        }
    }
}

/* A library that misplaces its own buffer for such a type corrupts the heap, and may fail only in a
 * later variant. So each family of functions has a case to itself. */
static void try_displaced(struct mb_case *c, unsigned kinds)
{
    for (struct sweep s = {c, kinds, .forms = ALL_FORMS}; coll_next(&s);) {
        for (int layout = 0; layout < MB_LAYOUTS; layout++) {
            for (int i = 0; i < (s.function.large ? 4 : 6) && !coll_starts_at_origin(layout); i++) {
                enum size size = i % 2 ? SIZE_FEW + coll_deal(&s, 2) : SIZE_KILO + coll_deal(&s, 3);
                struct trial t = coll_dealt(&s, COMM_FIRST, i < 4 ? 2 : 3 + layout % 2, size);
                coll_use_user_op(&s, &t, OP_COMMUTING + (i < 4 ? i / 2 : layout / 2 % 2));
                t.root = i < 4 && !s.function.large ? 1 : t.root;
                t.layout = layout;
                coll_try(&s, t);
            }
        }
    }
}

MB_MPI_BODY(displaced_reduce)
{
    try_displaced(c, OF(REDUCE));
}

MB_MPI_BODY(displaced_allreduce)
{
    try_displaced(c, OF(ALLREDUCE));
}

MB_MPI_BODY(displaced_reduce_scatter)
{
    try_displaced(c, REDUCE_SCATTERS);
}

MB_MPI_BODY(displaced_scan)
{
    try_displaced(c, SCANS);
}

static void reduce_local(struct mb_case *c, bool large, void *in, void *inout, MPI_Count count,
                         MPI_Datatype type, MPI_Op op)
{
    if (large)
        CALL(MPI_Reduce_local_c, in, inout, count, type, op);
    else
        CALL(MPI_Reduce_local, in, inout, (int)count, type, op);
}

/* The buffers begin at any element, so that they are not aligned for vectors. */
static void check_local(struct mb_case *c, bool large, struct mb_reduce_operands operands,
                        MPI_Op op, size_t count)
{
    size_t extent = mb_basic_info(operands.type)->extent, len = count * extent;
    char *flat = mb_case_scratch(c, len), *buffers[2];
    operands.seed = mb_case_random(c);
    for (int i = 0; i < 2; i++) {
        size_t skew = mb_case_random(c) % 4 * extent;
        buffers[i] = (char *)mb_case_buffer(c, skew + len) + skew;
        coll_reduced(&operands, i, i + 1, 0, count, flat);
        mb_buffer_write(buffers[i], flat, len);
    }
    uint64_t digest = mb_buffer_digest(buffers[0], len);
    reduce_local(c, large, buffers[0], buffers[1], count, mb_mpi_basic(operands.type), op);
    coll_reduced(&operands, 0, 2, 0, count, flat);
    mb_mpi_expect_values(c, "data.reduction", operands.type, buffers[1], flat, count);
    mb_case_expect(c, "data.send_buffer", mb_buffer_digest(buffers[0], len) == digest, "no change",
                   "a write to inbuf");
}

static void check_counts(struct mb_case *c, bool large, struct mb_reduce_operands operands,
                         MPI_Op op)
{
    const size_t counts[] = {
        VECTOR_COUNT, 0, 1, 256, mb_case_spread(c, 2, 70), mb_case_spread(c, 1000, 9000)};
    for (size_t i = 0; i < (mb_case_view(c)->quick ? 2 : COUNT(counts)); i++)
        check_local(c, large, operands, op, counts[i]);
}

static void check_commutes(struct mb_case *c, MPI_Op op, bool commutes)
{
    int flag = !commutes;
    CALL(MPI_Op_commutative, op, &flag);
    mb_case_expect_equal(c, "commute", "the flag", flag != 0, commutes);
}

MB_MPI_BODY(local)
{
    static const char *const functions[] = {"MPI_Reduce_local", "MPI_Reduce_local_c"};
    struct mb_reduce_operands operands = {.contributors = 2};
    for (int large = 0; large < 2; large++)
        for (int pair = -1; next_pair(&pair, &operands.op, &operands.type);)
            if (mb_mpi_variant(c, functions[large], "type=%s op=%s",
                               mb_basic_info(operands.type)->name, mb_reduce_name(operands.op)))
                check_counts(c, large, operands, mb_mpi_op(operands.op));
    for (int op = 0; op < MB_REDUCE_COLLECTIVE_OPS; op++)
        if (mb_mpi_variant(c, "MPI_Op_commutative", "op=%s", mb_reduce_name(op)))
            check_commutes(c, mb_mpi_op(op), true);
    for (int i = 0; i < 4; i++) {
        operands =
            (struct mb_reduce_operands){OP_COMMUTING + i % 2, MB_BASIC_UINT64_T, .contributors = 2};
        if (!mb_mpi_variant(c, i < 2 ? "MPI_Op_create" : "MPI_Op_create_c", "op=%s",
                            i % 2 ? "ordered" : "commuting"))
            continue;
        MPI_Op op = coll_op_create(c, operands.op, i >= 2);
        check_commutes(c, op, i % 2 == 0);
        for (int large = 0; large <= mb_mpi_has(functions[1]); large++)
            check_counts(c, large, operands, op);
        coll_op_expect_known_types(c);
        CALL(MPI_Op_free, &op);
        mb_case_expect(c, "freed", op == MPI_OP_NULL, "MPI_OP_NULL", "another handle");
    }
}

/* Terms of many magnitudes, whose sum depends on the order. */
static void write_rounding_terms(struct part *p)
{
    size_t extent = mb_basic_info(p->trial.type)->extent;
    struct side *side = &p->sides[p->in_place ? RECEIVE : SEND];
    for (int64_t i = 0; i < side->count; i++) {
        uint64_t drawn = coll_hash(p->seed + i, p->place.rank);
        struct mb_basic_value value = {.real = (long double)(int32_t)drawn / (1 + (drawn >> 50))};
        mb_basic_write(p->trial.type, value, p->flat + i * extent);
    }
    mb_buffer_write(side->address, p->flat, side->count * extent);
}

MB_MPI_BODY(identical_results)
{
    for (struct sweep s = {c, OF(ALLREDUCE), .forms = ALL_FORMS, .no_large = true};
         coll_next(&s);) {
        for (int i = 0; i < 2 * 7; i++) {
            enum size size =
                i % 2 == 0 ? SIZE_SMALL + coll_deal(&s, 2) : SIZE_MEDIUM + coll_deal(&s, 2);
            struct trial t = coll_dealt(&s, COMM_FIRST, 9 - i / 2, size);
            t.op = MB_REDUCE_SUM;
            t.type = coll_deal(&s, 2) ? MB_BASIC_FLOAT : MB_BASIC_DOUBLE;
            if (!coll_row(&s, &t, ""))
                continue;
            struct part *p = coll_open(c, &t);
            uint64_t digest = 0, *all = mb_case_scratch(c, mb_case_ranks(c) * sizeof *all);
            if (p != NULL) {
                coll_init(c, p);
                write_rounding_terms(p);
                coll_start(c, p);
                mb_mpi_wait(c, &p->request, MPI_STATUS_IGNORE);
                digest = mb_buffer_digest(p->sides[RECEIVE].address,
                                          coll_elements(&t) * mb_basic_info(t.type)->size);
                coll_close(c, p);
            }
            mb_case_allgather(c, &digest, sizeof digest, all);
            mb_case_expect(c, "data.identical", p == NULL || digest == all[0],
                           "the result that rank 0 has", "other bits");
        }
    }
}
