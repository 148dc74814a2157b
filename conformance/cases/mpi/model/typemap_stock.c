/* The stock layouts. */
#include "conformance/cases/mpi/model/typemap.h"

#define WRAP(id, ...)                                                                              \
    mb_typemap_wrap(&type, (struct mb_typemap_node){.kind = MB_TYPEMAP_##id, __VA_ARGS__})

const char *mb_layout_name(enum mb_layout layout)
{
    static const char *const names[MB_LAYOUTS] = {
        [MB_LAYOUT_CONTIGUOUS] = "contiguous", [MB_LAYOUT_VECTOR] = "vector",
        [MB_LAYOUT_REVERSED] = "reversed",     [MB_LAYOUT_SHIFTED] = "shifted",
        [MB_LAYOUT_PADDED] = "padded",         [MB_LAYOUT_STRUCT] = "struct",
        [MB_LAYOUT_INDEXED] = "indexed",       [MB_LAYOUT_BLOCKS] = "blocks",
        [MB_LAYOUT_SWAPPED] = "swapped",       [MB_LAYOUT_SUBARRAY] = "subarray",
        [MB_LAYOUT_DARRAY] = "darray",         [MB_LAYOUT_DESCENDING] = "descending",
    };
    return names[layout];
}

/* A small divisor of n, to be the width of a matrix. */
static int64_t width_of(int64_t n)
{
    int64_t width = 16;
    while (n % width != 0)
        width--;
    return width;
}

struct mb_typemap mb_typemap_stock(enum mb_layout layout, enum mb_basic basic, int64_t elements)
{
    struct mb_typemap type = mb_typemap_basic(basic);
    int64_t n = elements, half = n / 2, third = n / 3, unit = (int64_t)mb_basic_info(basic)->extent;
    /* An array is never empty, and an empty vector in a struct is not plain. */
    if (n == 0 && layout >= MB_LAYOUT_BLOCKS)
        layout = MB_LAYOUT_CONTIGUOUS;
    switch (layout) {
    case MB_LAYOUT_VECTOR: WRAP(VECTOR, .count = n, .length = 1, .stride = 2); break;
    case MB_LAYOUT_REVERSED: WRAP(VECTOR, .count = n, .length = 1, .stride = -2); break;
    case MB_LAYOUT_SHIFTED: WRAP(HINDEXED, .count = 1, .lengths = {n}, .displs = {3 * unit}); break;
    case MB_LAYOUT_PADDED:
        WRAP(CONTIGUOUS, .count = n);
        WRAP(RESIZED, .lb = -2 * unit, .extent = (n + 3) * unit);
        break;
    case MB_LAYOUT_STRUCT:
        WRAP(STRUCT, .count = 3, .lengths = {third, n - 2 * third, third},
             .displs = {(n - third + 4) * unit, unit, (n - 2 * third + 2) * unit});
        break;
    case MB_LAYOUT_INDEXED:
        WRAP(INDEXED, .count = 4, .lengths = {third, 0, n - 2 * third, third},
             .displs = {third + 2, 1, -1 - (n - 2 * third), 0});
        break;
    case MB_LAYOUT_BLOCKS:
        WRAP(VECTOR, .count = third, .length = 3, .stride = 4);
        WRAP(STRUCT, .count = 2, .lengths = {third != 0, n % 3}, .displs = {0, 4 * third * unit});
        break;
    case MB_LAYOUT_SWAPPED:
        WRAP(INDEXED, .count = 2, .lengths = {n - half, half}, .displs = {half, 0});
        break;
    case MB_LAYOUT_SUBARRAY:
        WRAP(
            SUBARRAY, .count = 2,
            .dims = {{n / width_of(n) + 2, n / width_of(n), 1}, {width_of(n) + 2, width_of(n), 1}});
        break;
    case MB_LAYOUT_DARRAY:
        WRAP(DARRAY, .count = 1, .rank = 1,
             .dims = {{.size = n + (n + 4) / 5 * 5,
                       .distrib = MB_DISTRIBUTE_CYCLIC,
                       .darg = 5,
                       .psize = 2}});
        break;
    case MB_LAYOUT_DESCENDING:
        WRAP(RESIZED, .lb = 0, .extent = -unit);
        WRAP(CONTIGUOUS, .count = n);
        WRAP(RESIZED, .lb = (1 - n) * unit, .extent = n * unit);
        break;
    default: WRAP(CONTIGUOUS, .count = n);
    }
    return type;
}
