/* Each function over sizes, datatypes, lists and ignored arguments. */
#include "conformance/cases/mpi/site/coll/sweep.h"
#include <sys/mman.h>

#define MEGABYTE ((size_t)1 << 20)

MB_MPI_BODY(sizes)
{
    size_t sizes[MB_MPI_SIZES], count = mb_mpi_sizes(c, MEGABYTE / 2, sizes);
    for (struct sweep s = {c, WITH_DATA, .forms = ALL_FORMS}; coll_next(&s);) {
        /* Which seeded sizes there are must not change what is dealt to the others. */
        for (int size = SIZES - 1; size >= 0; size--) {
            for (int in_place = 0; in_place <= IS(&s.function, WITH_IN_PLACE); in_place++) {
                struct trial t = coll_dealt(&s, COMM_FIRST, 2, (size + SIZE_MEDIUM + 1) % SIZES);
                t.in_place = in_place;
                coll_try(&s, t);
            }
        }
        for (size_t i = 1; i <= count; i++) {
            struct trial t = coll_dealt(&s, COMM_FIRST, 2, SIZE_ZERO);
            t.bytes = i < count ? sizes[i] : (t.large ? 1 : 4) * MEGABYTE + 8 * (s.seed % 999);
            coll_try(&s, t);
        }
    }
}

static void try_basic_types(struct mb_case *c, unsigned kinds)
{
    for (struct sweep s = {c, kinds, .forms = ALL_FORMS, .one_pass = true}; coll_next(&s);) {
        for (int type = 0; type < MB_BASICS; type++) {
            if (mb_mpi_basic(type) == MPI_DATATYPE_NULL)
                continue;
            struct trial t = coll_dealt(&s, COMM_FIRST, 2, SIZE_SMALL + coll_deal(&s, 3));
            t.type = type;
            t.shape %= SHAPE_GAPS;
            coll_try(&s, t);
        }
    }
}

/* MPI_Allgather_init comes last, because some libraries free a predefined pair type in it. */
MB_MPI_BODY(basic_types)
{
    try_basic_types(c, MOVES & ~OF(ALLGATHER));
    try_basic_types(c, OF(ALLGATHER));
}

MB_MPI_BODY(layouts)
{
    for (struct sweep s = {c, WITH_DATA, .forms = ALL_FORMS}; coll_next(&s);) {
        for (int layout = 0; layout <= LAYOUT_WHOLE; layout++) {
            bool elsewhere = IS(&s.function, REDUCTIONS) && !coll_starts_at_origin(layout);
            for (int i = 0; i < 4 && !elsewhere; i++) {
                enum size size = i < 2 ? SIZE_FEW + coll_deal(&s, 2) : SIZE_KILO + coll_deal(&s, 3);
                struct trial t = coll_dealt(&s, COMM_FIRST, 2, size);
                t.in_place = i % 2;
                coll_use_layout(&s, &t, layout);
                coll_try(&s, t);
            }
        }
        for (int i = 0; i < 4 && IS(&s.function, MOVES); i++) {
            struct trial t = coll_dealt(&s, COMM_FIRST, 2, i < 2 ? SIZE_SMALL : SIZE_LARGE);
            t.layout = LAYOUT_BOTTOM;
            t.via = VIA_SEND + i % 2;
            coll_try(&s, t);
        }
    }
}

MB_MPI_BODY(lists)
{
    for (struct sweep s = {c, WITH_LISTS, .forms = ALL_FORMS, .all_shapes = true}; coll_next(&s);) {
        for (int i = 0; i < 4 * (SHAPE_FAR - 1); i++) {
            struct trial t =
                coll_dealt(&s, COMM_FIRST, 3 + coll_deal(&s, 2), SIZE_FEW + coll_deal(&s, 5));
            t.shape = SHAPE_UNEVEN + i / 4;
            t.in_place = i % 2;
            if (i / 2 % 2 == 1)
                coll_use_layout(&s, &t, coll_deal(&s, MB_LAYOUTS));
            coll_try(&s, t);
        }
        /* In place, a long block may be overwritten while it is still being sent. */
        for (int i = 0; i < 6 && IS(&s.function, ALLTOALLS) && !s.function.large; i++) {
            struct trial t = coll_dealt(&s, COMM_FIRST, 4, SIZE_LARGE);
            t.shape = SHAPE_GAPS + i % 2;
            t.in_place = true;
            coll_try(&s, t);
        }
    }
}

/* Only the last pages of each buffer are ever touched. */
MB_MPI_BODY(far_displacements)
{
    size_t len = FAR_BYTES + MEGABYTE;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *far = mmap(NULL, 2 * len, PROT_READ | PROT_WRITE, flags, -1, 0);
    bool mapped = mb_case_least(c, sizeof len > 4 && far != MAP_FAILED);
    if (!mapped)
        mb_case_skip(c, "a rank cannot have 8 GiB of address space");
    for (struct sweep s = {c, DISPLACED, .forms = ALL_FORMS}; mapped && coll_next(&s);) {
        for (int i = 0; i < 4 && (s.function.large || s.function.kind != ALLTOALLW); i++) {
            struct trial t = coll_dealt(&s, COMM_FIRST, 2, i < 2 ? SIZE_SMALL : SIZE_LARGE);
            t.type = t.large ? MB_BASIC_BYTE : MB_BASIC_INT;
            t.shape = SHAPE_FAR;
            t.in_place = i % 2;
            t.far[SEND] = far;
            t.far[RECEIVE] = far + len;
            coll_try(&s, t);
        }
    }
    if (far != MAP_FAILED)
        munmap(far, 2 * len);
}

MB_MPI_BODY(ignored_arguments)
{
    static const enum size sizes[] = {SIZE_SMALL, SIZE_ZERO, SIZE_LARGE};
    for (struct sweep s = {c, WITH_DATA, .forms = ALL_FORMS}; coll_next(&s);) {
        for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
            struct trial t = coll_dealt(&s, COMM_FIRST, s.function.large ? 2 : 4, sizes[i / 2]);
            t.in_place = i % 2;
            t.nulls = true;
            coll_try(&s, t);
        }
    }
}
