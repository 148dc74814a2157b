/* Cartesian topologies. Ranks keep their order, and the last dimension varies fastest. */
#include "impl/mpi/topologies/topology.h"
#include <limits.h>
#include <string.h>

/* An int has fewer prime factors than this, so further dimensions are all 1. */
enum { MOST_FACTORS = 32 };

struct factoring {
    int count;
    int trial[MOST_FACTORS];
    int best[MOST_FACTORS];
    int best_spread;
    long long best_sum;
};

/* Of ways with the same spread, the one with the least sum is the most even. */
static void consider(struct factoring *search)
{
    int spread = search->trial[0] - search->trial[search->count - 1];
    long long sum = 0;
    for (int i = 0; i < search->count; i++)
        sum += search->trial[i];
    if (spread > search->best_spread || (spread == search->best_spread && sum > search->best_sum))
        return;
    search->best_spread = spread;
    search->best_sum = sum;
    memcpy(search->best, search->trial, sizeof search->best);
}

/* Try each way to write rest as factors from place on, none above most. */
static void factor(struct factoring *search, int place, int rest, int most)
{
    long long reach = 1;
    for (int i = place; i < search->count && reach < rest; i++)
        reach *= most;
    if (reach < rest)
        return;
    if (place == search->count - 1) {
        search->trial[place] = rest;
        consider(search);
        return;
    }
    /* Divisors in rising order: those up to the square root, then their partners. */
    int root = 1;
    while ((long long)(root + 1) * (root + 1) <= rest)
        root++;
    for (int step = 1; step <= 2 * root; step++) {
        int small = step <= root ? step : 2 * root + 1 - step;
        int size = step <= root ? small : rest / small;
        if (rest % small != 0 || size > most || (step > root && size == small) ||
            (size == 1 && rest > 1))
            continue;
        search->trial[place] = size;
        if (search->trial[0] - size <= search->best_spread)
            factor(search, place + 1, rest / size, size);
    }
}

MB_MPI_CALL(Dims_create, int nodes, int ndims, int dims[])
{
    struct factoring search = {.best_spread = INT_MAX};
    MB_CHECK(NULL, MB_REQUIRE(ndims >= 0, MPI_ERR_DIMS, "the number of dimensions is negative"));
    MB_CHECK(NULL, MB_REQUIRE(nodes > 0 && (ndims == 0 || dims != NULL), MPI_ERR_ARG,
                              "the number of nodes or the list is not valid"));
    for (int i = 0; i < ndims; i++) {
        MB_CHECK(NULL, MB_REQUIRE(dims[i] == 0 || (dims[i] > 0 && nodes % dims[i] == 0),
                                  MPI_ERR_DIMS, "dimension %d does not divide the nodes", i));
        nodes /= dims[i] > 0 ? dims[i] : 1;
        search.count += dims[i] == 0 && search.count < MOST_FACTORS;
    }
    MB_CHECK(NULL, MB_REQUIRE(search.count > 0 || nodes == 1, MPI_ERR_DIMS,
                              "the dimensions do not multiply to the number of nodes"));
    if (search.count > 0)
        factor(&search, 0, nodes, nodes);
    for (int i = 0, next = 0; i < ndims; i++) {
        if (dims[i] == 0)
            dims[i] = next < search.count ? search.best[next++] : 1;
    }
    return MPI_SUCCESS;
}

/* The caller's rank in a new grid, or MPI_UNDEFINED. */
static int map(const struct mb_mpi_comm *comm, int ndims, const int *dims, const int *periods,
               int *rank)
{
    MB_TRY(MB_REQUIRE(ndims >= 0, MPI_ERR_DIMS, "the number of dimensions is negative"));
    MB_TRY(
        MB_REQUIRE(ndims == 0 || (dims != NULL && periods != NULL), MPI_ERR_ARG, "a list is NULL"));
    long long nodes = 1;
    for (int i = 0; i < ndims; i++) {
        MB_TRY(MB_REQUIRE(dims[i] > 0, MPI_ERR_DIMS, "dimension %d is not positive", i));
        nodes *= dims[i];
        MB_TRY(MB_REQUIRE(nodes <= comm->size, MPI_ERR_ARG,
                          "the grid is larger than the communicator of %d", comm->size));
    }
    return mb_mpi_answer(rank, comm->rank < nodes ? comm->rank : MPI_UNDEFINED);
}

MB_MPI_CALL(Cart_map, MPI_Comm handle, int ndims, const int dims[], const int periods[], int *rank)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_intracomm_find(handle, &comm));
    return MB_RAISE(handle, map(comm, ndims, dims, periods, rank));
}

static int ndims_of(const struct mb_mpi_topology *grid)
{
    return grid->lengths[0];
}

static int size_along(const struct mb_mpi_topology *grid, int dimension)
{
    return grid->numbers[dimension];
}

static bool is_periodic(const struct mb_mpi_topology *grid, int dimension)
{
    return grid->numbers[ndims_of(grid) + dimension];
}

static void set_dimension(struct mb_mpi_topology *grid, int dimension, int size, bool periodic)
{
    grid->numbers[dimension] = size;
    grid->numbers[ndims_of(grid) + dimension] = periodic;
}

MB_MPI_CALL(Cart_create, MPI_Comm handle, int ndims, const int dims[], const int periods[],
            int reorder, MPI_Comm *out)
{
    (void)reorder;
    struct mb_mpi_comm *comm;
    int rank;
    MB_CHECK(handle, mb_mpi_intracomm_find(handle, &comm));
    MB_CHECK(handle, MB_GIVEN(out));
    *out = MPI_COMM_NULL;
    MB_CHECK(handle, map(comm, ndims, dims, periods, &rank));
    struct mb_mpi_topology *grid = mb_mpi_topology_new(MPI_CART, ndims, 0);
    MB_CHECK(handle, MB_ALLOCATED(grid));
    for (int i = 0; i < ndims; i++)
        set_dimension(grid, i, dims[i], periods[i] != 0);
    return MB_RAISE(
        handle, mb_mpi_topology_attach(comm, rank == MPI_UNDEFINED ? MPI_UNDEFINED : 0, grid, out));
}

static int check_list(const struct mb_mpi_topology *grid, int room, const int *list)
{
    return MB_REQUIRE(room >= ndims_of(grid) && (ndims_of(grid) == 0 || list != NULL), MPI_ERR_ARG,
                      "a list has no room for %d dimensions", ndims_of(grid));
}

/* How far apart in rank two neighbours along a dimension are. */
static int stride_of(const struct mb_mpi_topology *grid, int dimension)
{
    int stride = 1;
    for (int i = dimension + 1; i < ndims_of(grid); i++)
        stride *= size_along(grid, i);
    return stride;
}

static int coordinate(const struct mb_mpi_topology *grid, int rank, int dimension)
{
    return rank / stride_of(grid, dimension) % size_along(grid, dimension);
}

/* A coordinate brought into range, or -1 if it is off the end of an open dimension. */
static int wrapped(const struct mb_mpi_topology *grid, int dimension, long long at)
{
    int size = size_along(grid, dimension);
    if (is_periodic(grid, dimension))
        return (int)((at % size + size) % size);
    return at >= 0 && at < size ? (int)at : -1;
}

MB_MPI_CALL(Cart_sub, MPI_Comm handle, const int keep[], MPI_Comm *out)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_topology_find(handle, MPI_CART, &comm));
    MB_CHECK(handle, check_list(comm->topology, INT_MAX, keep));
    MB_CHECK(handle, MB_GIVEN(out));
    int kept = 0;
    for (int i = 0; i < ndims_of(comm->topology); i++)
        kept += keep[i] != 0;
    struct mb_mpi_topology *grid = mb_mpi_topology_new(MPI_CART, kept, 0);
    MB_CHECK(handle, MB_ALLOCATED(grid));
    int color = 0;
    for (int i = 0, next = 0; i < ndims_of(comm->topology); i++) {
        if (keep[i])
            set_dimension(grid, next++, size_along(comm->topology, i),
                          is_periodic(comm->topology, i));
        else
            color =
                color * size_along(comm->topology, i) + coordinate(comm->topology, comm->rank, i);
    }
    return MB_RAISE(handle, mb_mpi_topology_attach(comm, color, grid, out));
}

MB_MPI_CALL(Cartdim_get, MPI_Comm handle, int *ndims)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_topology_find(handle, MPI_CART, &comm));
    return MB_RAISE(handle, mb_mpi_answer(ndims, ndims_of(comm->topology)));
}

MB_MPI_CALL(Cart_coords, MPI_Comm handle, int rank, int room, int coords[])
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_topology_find(handle, MPI_CART, &comm));
    MB_CHECK(handle, MB_REQUIRE(rank >= 0 && rank < comm->size, MPI_ERR_RANK,
                                "there is no rank %d in a grid of %d", rank, comm->size));
    MB_CHECK(handle, check_list(comm->topology, room, coords));
    for (int i = 0; i < ndims_of(comm->topology); i++)
        coords[i] = coordinate(comm->topology, rank, i);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Cart_get, MPI_Comm handle, int room, int dims[], int periods[], int coords[])
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_topology_find(handle, MPI_CART, &comm));
    MB_CHECK(handle, check_list(comm->topology, room, dims));
    MB_CHECK(handle, check_list(comm->topology, room, periods));
    for (int i = 0; i < ndims_of(comm->topology); i++) {
        dims[i] = size_along(comm->topology, i);
        periods[i] = is_periodic(comm->topology, i);
    }
    return PMPI_Cart_coords(handle, comm->rank, room, coords);
}

MB_MPI_CALL(Cart_rank, MPI_Comm handle, const int coords[], int *rank)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_topology_find(handle, MPI_CART, &comm));
    MB_CHECK(handle, check_list(comm->topology, INT_MAX, coords));
    int sum = 0;
    for (int i = 0; i < ndims_of(comm->topology); i++) {
        int at = wrapped(comm->topology, i, coords[i]);
        MB_CHECK(handle, MB_REQUIRE(at >= 0, MPI_ERR_ARG, "coordinate %d is off the grid", i));
        sum = sum * size_along(comm->topology, i) + at;
    }
    return MB_RAISE(handle, mb_mpi_answer(rank, sum));
}

int mb_mpi_grid_neighbour(const struct mb_mpi_comm *comm, int dimension, long long distance)
{
    int from = coordinate(comm->topology, comm->rank, dimension);
    int to = wrapped(comm->topology, dimension, from + distance);
    return to < 0 ? MPI_PROC_NULL : comm->rank + (to - from) * stride_of(comm->topology, dimension);
}

MB_MPI_CALL(Cart_shift, MPI_Comm handle, int direction, int distance, int *source, int *dest)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_topology_find(handle, MPI_CART, &comm));
    MB_CHECK(handle, MB_REQUIRE(direction >= 0 && direction < ndims_of(comm->topology),
                                MPI_ERR_DIMS, "the grid has no dimension %d", direction));
    MB_CHECK(handle,
             mb_mpi_answer(source, mb_mpi_grid_neighbour(comm, direction, -(long long)distance)));
    return MB_RAISE(handle, mb_mpi_answer(dest, mb_mpi_grid_neighbour(comm, direction, distance)));
}
