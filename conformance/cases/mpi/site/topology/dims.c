/* MPI_Dims_create. */
#include "conformance/cases/mpi/site/topology/topology.h"
#include <stdio.h>

struct division {
    int nodes, ndims;
    int given[MOST_DIMS + 1], dims[MOST_DIMS + 1];
    int free_count, free_nodes, largest, least; /* of the dimensions that the call chose */
};

static bool expect_dims(struct mb_case *c, const char *check, bool holds, const char *expected,
                        const struct division *d)
{
    char text[120] = "";
    for (int i = 0, len = 0; !holds && i < d->ndims; i++)
        len += snprintf(text + len, sizeof text - len, d->given[i] ? " (%d)" : " %d", d->dims[i]);
    return mb_case_expect(c, check, holds, expected, "%d nodes as%s", d->nodes, text);
}

static bool divide(struct mb_case *c, struct division *d)
{
    bool kept = true, falling = true;
    int64_t product = 1;
    d->given[d->ndims] = UNSET;
    for (int i = 0; i <= d->ndims; i++)
        d->dims[i] = d->given[i];
    CALL(MPI_Dims_create, d->nodes, d->ndims, d->dims);
    d->free_nodes = 1;
    for (int i = 0; i <= d->ndims && product >= 1 && product <= d->nodes; i++) {
        product *= i < d->ndims ? d->dims[i] : 1;
        kept &= d->given[i] == 0 || d->dims[i] == d->given[i];
        if (d->given[i] != 0 || product < 1 || product > d->nodes)
            continue;
        falling &= d->free_count == 0 || d->dims[i] <= d->least;
        d->largest = d->free_count++ == 0 ? d->dims[i] : d->largest;
        d->least = d->dims[i];
        d->free_nodes *= d->dims[i];
    }
    return expect_dims(c, "product", product == d->nodes, "a grid of all the nodes", d) &&
           expect_dims(c, "given", kept, "no change to a given dimension", d) &&
           expect_dims(c, "order", falling, "dimensions that do not rise", d);
}

/* Whether handing one factor from the largest dimension to the least would bring them closer. */
static bool is_lopsided(const struct division *d)
{
    for (int factor = 2; d->free_count > 1 && (int64_t)factor * d->least < d->largest; factor++)
        if (d->largest % factor == 0)
            return true;
    return false;
}

/* Whether nodes is a product of count numbers from low to high. */
static bool fits(int nodes, int count, int low, int high)
{
    for (int factor = low; count > 0 && factor <= high && factor <= nodes; factor++)
        if (nodes % factor == 0 && fits(nodes / factor, count - 1, factor, high))
            return true;
    return count == 0 && nodes == 1;
}

/* Only a grid that is better at one end and no worse at the other counts as closer. */
static bool is_closest(const struct division *d)
{
    return d->free_count < 2 || (!fits(d->free_nodes, d->free_count, d->least, d->largest - 1) &&
                                 !fits(d->free_nodes, d->free_count, d->least + 1, d->largest));
}

static void check_counts(struct mb_case *c, int ndims, bool given, bool closest)
{
    static const int large[] = {720, 1024, 4096, 5040, 9973, 65536, 100000, 110592, 1 << 20};
    int small = mb_case_view(c)->quick ? 80 : 400;
    for (int i = 0; i < small + (closest ? 0 : (int)COUNT(large)); i++) {
        struct division d = {i < small ? i + 1 : large[i - small], ndims};
        int nodes = d.nodes;
        for (int at = 0; at < ndims && given; at++) {
            uint64_t drawn = mb_case_random(c);
            d.given[at] = drawn % 2 == 0 ? 0 : 1 + (int)(drawn / 2 % 3);
            d.nodes *= d.given[at] != 0 ? d.given[at] : 1;
        }
        int open = 0;
        for (int at = 0; at < ndims; at++)
            open += d.given[at] == 0;
        d.nodes /= open == 0 ? nodes : 1;
        if (!divide(c, &d) ||
            !expect_dims(c, "balance", closest ? is_closest(&d) : !is_lopsided(&d),
                         "dimensions as close to each other as possible", &d))
            return;
    }
}

MB_MPI_BODY(dims)
{
    for (int ndims = 0; ndims <= MOST_DIMS; ndims++)
        for (int given = 0; given <= (ndims > 0); given++)
            if (mb_mpi_variant(c, "MPI_Dims_create", "count=%d shape=%s", ndims,
                               given ? "some_given" : "free"))
                check_counts(c, ndims, given, false);
}

MB_MPI_BODY(closest_dims)
{
    for (int ndims = 2; ndims <= 4; ndims++)
        if (mb_mpi_variant(c, "MPI_Dims_create", "count=%d shape=free", ndims))
            check_counts(c, ndims, false, true);
}
