/* Cartesian topologies. Ranks keep their order, and the last dimension varies fastest. */
#include "impl/mpi/communicators/comm.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* An int has fewer prime factors than this, so further dimensions are all 1. */
enum { MOST_FACTORS = 32 };

struct factoring {
    int count;
    int trial[MOST_FACTORS];
    int best[MOST_FACTORS];
    int best_spread;
};

/* Try each way to write rest as factors from place on, none above most. Of equally even
 * ways the last wins, which has the largest factors at both ends. */
static void factor(struct factoring *search, int place, int rest, int most)
{
    if (place == search->count - 1) {
        search->trial[place] = rest;
        if (rest <= most && search->trial[0] - rest <= search->best_spread) {
            search->best_spread = search->trial[0] - rest;
            memcpy(search->best, search->trial, sizeof search->best);
        }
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
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    return MB_RAISE(handle, map(comm, ndims, dims, periods, rank));
}

static struct mb_mpi_grid *grid_with_room(int ndims)
{
    return calloc(1, sizeof(struct mb_mpi_grid) + ndims * sizeof(struct mb_mpi_dimension));
}

/* Split, and give the new communicator the grid. */
static int split_as_grid(struct mb_mpi_comm *parent, int color, struct mb_mpi_grid *grid,
                         MPI_Comm *out)
{
    struct mb_mpi_comm *made = NULL;
    int result = mb_mpi_comm_split(parent, color, 0, &made);
    if (made != NULL)
        made->grid = grid;
    else
        free(grid);
    *out = mb_mpi_comm_handle(made);
    return result;
}

MB_MPI_CALL(Cart_create, MPI_Comm handle, int ndims, const int dims[], const int periods[],
            int reorder, MPI_Comm *out)
{
    (void)reorder;
    struct mb_mpi_comm *comm;
    int rank;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    MB_CHECK(handle, MB_GIVEN(out));
    MB_CHECK(handle, map(comm, ndims, dims, periods, &rank));
    struct mb_mpi_grid *grid = grid_with_room(ndims);
    MB_CHECK(handle, MB_ALLOCATED(grid));
    for (int i = 0; i < ndims; i++)
        grid->dims[grid->ndims++] = (struct mb_mpi_dimension){dims[i], periods[i] != 0};
    return MB_RAISE(handle,
                    split_as_grid(comm, rank == MPI_UNDEFINED ? MPI_UNDEFINED : 0, grid, out));
}

static int find_grid(MPI_Comm handle, struct mb_mpi_comm **comm)
{
    MB_TRY(mb_mpi_comm_find(handle, comm));
    return MB_REQUIRE((*comm)->grid != NULL, MPI_ERR_TOPOLOGY, "the communicator is not Cartesian");
}

static int check_list(const struct mb_mpi_grid *grid, int room, const int *list)
{
    return MB_REQUIRE(room >= grid->ndims && (grid->ndims == 0 || list != NULL), MPI_ERR_ARG,
                      "a list has no room for %d dimensions", grid->ndims);
}

/* How far apart in rank two neighbours along a dimension are. */
static int stride_of(const struct mb_mpi_grid *grid, int dimension)
{
    int stride = 1;
    for (int i = dimension + 1; i < grid->ndims; i++)
        stride *= grid->dims[i].size;
    return stride;
}

static int coordinate(const struct mb_mpi_grid *grid, int rank, int dimension)
{
    return rank / stride_of(grid, dimension) % grid->dims[dimension].size;
}

/* A coordinate brought into range, or -1 if it is off the end of an open dimension. */
static int wrapped(struct mb_mpi_dimension dimension, long long at)
{
    if (dimension.periodic)
        return (int)((at % dimension.size + dimension.size) % dimension.size);
    return at >= 0 && at < dimension.size ? (int)at : -1;
}

MB_MPI_CALL(Cart_sub, MPI_Comm handle, const int keep[], MPI_Comm *out)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, find_grid(handle, &comm));
    MB_CHECK(handle, check_list(comm->grid, INT_MAX, keep));
    MB_CHECK(handle, MB_GIVEN(out));
    struct mb_mpi_grid *grid = grid_with_room(comm->grid->ndims);
    MB_CHECK(handle, MB_ALLOCATED(grid));
    int color = 0;
    for (int i = 0; i < comm->grid->ndims; i++) {
        if (keep[i])
            grid->dims[grid->ndims++] = comm->grid->dims[i];
        else
            color = color * comm->grid->dims[i].size + coordinate(comm->grid, comm->rank, i);
    }
    return MB_RAISE(handle, split_as_grid(comm, color, grid, out));
}

MB_MPI_CALL(Topo_test, MPI_Comm handle, int *kind)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    return MB_RAISE(handle, mb_mpi_answer(kind, comm->grid != NULL ? MPI_CART : MPI_UNDEFINED));
}

MB_MPI_CALL(Cartdim_get, MPI_Comm handle, int *ndims)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, find_grid(handle, &comm));
    return MB_RAISE(handle, mb_mpi_answer(ndims, comm->grid->ndims));
}

MB_MPI_CALL(Cart_coords, MPI_Comm handle, int rank, int room, int coords[])
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, find_grid(handle, &comm));
    MB_CHECK(handle, MB_REQUIRE(rank >= 0 && rank < comm->size, MPI_ERR_RANK,
                                "there is no rank %d in a grid of %d", rank, comm->size));
    MB_CHECK(handle, check_list(comm->grid, room, coords));
    for (int i = 0; i < comm->grid->ndims; i++)
        coords[i] = coordinate(comm->grid, rank, i);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Cart_get, MPI_Comm handle, int room, int dims[], int periods[], int coords[])
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, find_grid(handle, &comm));
    MB_CHECK(handle, check_list(comm->grid, room, dims));
    MB_CHECK(handle, check_list(comm->grid, room, periods));
    for (int i = 0; i < comm->grid->ndims; i++) {
        dims[i] = comm->grid->dims[i].size;
        periods[i] = comm->grid->dims[i].periodic;
    }
    return PMPI_Cart_coords(handle, comm->rank, room, coords);
}

MB_MPI_CALL(Cart_rank, MPI_Comm handle, const int coords[], int *rank)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, find_grid(handle, &comm));
    MB_CHECK(handle, check_list(comm->grid, INT_MAX, coords));
    int sum = 0;
    for (int i = 0; i < comm->grid->ndims; i++) {
        int at = wrapped(comm->grid->dims[i], coords[i]);
        MB_CHECK(handle, MB_REQUIRE(at >= 0, MPI_ERR_ARG, "coordinate %d is off the grid", i));
        sum = sum * comm->grid->dims[i].size + at;
    }
    return MB_RAISE(handle, mb_mpi_answer(rank, sum));
}

static int neighbour(const struct mb_mpi_comm *comm, int dimension, long long distance)
{
    int from = coordinate(comm->grid, comm->rank, dimension);
    int to = wrapped(comm->grid->dims[dimension], from + distance);
    return to < 0 ? MPI_PROC_NULL : comm->rank + (to - from) * stride_of(comm->grid, dimension);
}

MB_MPI_CALL(Cart_shift, MPI_Comm handle, int direction, int distance, int *source, int *dest)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, find_grid(handle, &comm));
    MB_CHECK(handle, MB_REQUIRE(direction >= 0 && direction < comm->grid->ndims, MPI_ERR_DIMS,
                                "the grid has no dimension %d", direction));
    MB_CHECK(handle, mb_mpi_answer(source, neighbour(comm, direction, -(long long)distance)));
    return MB_RAISE(handle, mb_mpi_answer(dest, neighbour(comm, direction, distance)));
}
