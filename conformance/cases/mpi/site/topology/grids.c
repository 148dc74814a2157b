/* Cartesian topologies. */
#include "conformance/cases/mpi/site/topology/topology.h"
#include <stdlib.h>

struct grid grid_named(const char *name)
{
    struct grid grid = {0};
    for (char *end; *name >= '1' && *name <= '9'; name = end + (*end == 'x')) {
        grid.dims[grid.ndims] = (int)strtol(name, &end, 10);
        grid.periods[grid.ndims++] = *end == 'p';
        end += *end == 'p';
    }
    return grid;
}

int grid_size(const struct grid *grid)
{
    int size = 1;
    for (int d = 0; d < grid->ndims; d++)
        size *= grid->dims[d];
    return size;
}

/* Those beyond the grid's are UNSET. */
static void coordinates(const struct grid *grid, int rank, int coords[MOST_DIMS])
{
    for (int d = MOST_DIMS - 1; d >= 0; d--) {
        coords[d] = d < grid->ndims ? rank % grid->dims[d] : UNSET;
        rank /= d < grid->ndims ? grid->dims[d] : 1;
    }
}

int grid_step(const struct grid *grid, int rank, int dim, int steps)
{
    int coords[MOST_DIMS], n = grid->dims[dim], other = 0;
    coordinates(grid, rank, coords);
    coords[dim] += steps;
    if (!grid->periods[dim] && (coords[dim] < 0 || coords[dim] >= n))
        return MPI_PROC_NULL;
    coords[dim] = (coords[dim] % n + n) % n;
    for (int d = 0; d < grid->ndims; d++)
        other = other * grid->dims[d] + coords[d];
    return other;
}

struct mb_mpi_members topology_placed(struct mb_case *c, int rank, int size)
{
    struct mb_mpi_members members = {size};
    int all[MB_MPI_MOST_MEMBERS], taken[MB_MPI_MOST_MEMBERS] = {0}, once[MB_MPI_MOST_MEMBERS];
    mb_case_allgather(c, &rank, sizeof rank, all);
    for (int i = 0; i < mb_case_ranks(c); i++) {
        once[i] = 1;
        if (all[i] >= 0 && all[i] < size) {
            members.ranks[all[i]] = i;
            taken[all[i]]++;
        }
    }
    mb_case_expect(c, "place", rank == MPI_UNDEFINED || (rank >= 0 && rank < size),
                   "a rank within the topology, or MPI_UNDEFINED", "%d", rank);
    mb_case_require(c, mb_mpi_expect_ints(c, "places", "ranks in each place:", taken, once, size));
    return members;
}

void topology_expect_members(struct mb_case *c, MPI_Comm comm, const struct mb_mpi_members *parent,
                             int size, bool reorder)
{
    struct mb_mpi_members due = *parent;
    int rank = MPI_UNDEFINED;
    due.count = size;
    if (reorder && comm != MPI_COMM_NULL)
        CALL(MPI_Comm_rank, comm, &rank);
    if (reorder)
        due = topology_placed(c, rank, size);
    mb_mpi_expect_comm(c, comm, &due, MB_MPI_NO_MEMBERS);
}

void topology_expect_kind(struct mb_case *c, MPI_Comm comm, int kind)
{
    int seen = UNSET;
    CALL(MPI_Topo_test, comm, &seen);
    mb_case_require(c, mb_mpi_expect_int(c, "kind", "a topology of kind", seen, kind));
}

static void expect_description(struct mb_case *c, MPI_Comm comm, const struct grid *grid, int rank)
{
    int ndims = UNSET, seen[3][MOST_DIMS], due[3][MOST_DIMS];
    topology_expect_kind(c, comm, MPI_CART);
    CALL(MPI_Cartdim_get, comm, &ndims);
    mb_case_require(c, mb_mpi_expect_int(c, "ndims", "dimensions:", ndims, grid->ndims));
    for (int d = 0; d < MOST_DIMS; d++) {
        seen[0][d] = seen[1][d] = seen[2][d] = UNSET;
        due[0][d] = d < ndims ? grid->dims[d] : UNSET;
        due[1][d] = d < ndims ? grid->periods[d] : UNSET;
    }
    coordinates(grid, rank, due[2]);
    CALL(MPI_Cart_get, comm, ndims, seen[0], seen[1], seen[2]);
    for (int d = 0; d < ndims; d++)
        seen[1][d] = seen[1][d] != 0 && seen[1][d] != UNSET;
    mb_mpi_expect_ints(c, "dims", "dimensions", seen[0], due[0], MOST_DIMS);
    mb_mpi_expect_ints(c, "periods", "periods", seen[1], due[1], MOST_DIMS);
    mb_mpi_expect_ints(c, "own_coords", "coordinates", seen[2], due[2], MOST_DIMS);
}

/* A periodic coordinate may be any number of turns away. */
static void expect_translations(struct mb_case *c, MPI_Comm comm, const struct grid *grid, int rank)
{
    int seen[MOST_DIMS], due[MOST_DIMS];
    coordinates(&(struct grid){0}, 0, seen);
    coordinates(grid, rank, due);
    CALL(MPI_Cart_coords, comm, rank, rank % 2 == 0 ? grid->ndims : MOST_DIMS, seen);
    mb_mpi_expect_ints(c, "coords", "coordinates", seen, due,
                       rank % 2 == 0 ? MOST_DIMS : grid->ndims);
    for (int turns = -3; turns <= 3; turns++) {
        int found = UNSET;
        for (int d = 0; d < grid->ndims; d++)
            seen[d] = due[d] + grid->periods[d] * (d % 2 == 0 ? turns : -turns) * grid->dims[d];
        CALL(MPI_Cart_rank, comm, seen, &found);
        mb_mpi_expect_int(c, "cart_rank", "rank", found, rank);
    }
}

static void expect_shifts(struct mb_case *c, MPI_Comm comm, const struct grid *grid, int rank)
{
    for (int d = 0; d < grid->ndims; d++) {
        for (int steps = -3 * grid->dims[d]; steps <= 3 * grid->dims[d];
             steps += 1 + (steps == -1)) {
            int seen[2] = {UNSET, UNSET};
            CALL(MPI_Cart_shift, comm, d, steps, &seen[0], &seen[1]);
            const int due[2] = {grid_step(grid, rank, d, -steps), grid_step(grid, rank, d, steps)};
            if (!mb_mpi_expect_ints(c, "shift", "source and destination", seen, due, 2))
                return;
        }
    }
}

void grid_expect(struct mb_case *c, MPI_Comm comm, const struct grid *grid)
{
    int rank;
    if (comm == MPI_COMM_NULL)
        return;
    CALL(MPI_Comm_rank, comm, &rank);
    expect_description(c, comm, grid, rank);
    for (int other = 0; other < grid_size(grid); other++)
        expect_translations(c, comm, grid, other);
    expect_shifts(c, comm, grid, rank);
}

/* The arguments are overwritten as soon as the call returns. Any number but 0 is true. */
static MPI_Comm create(struct mb_case *c, MPI_Comm parent, const struct grid *grid, bool reorder)
{
    struct grid *given = mb_case_scratch(c, sizeof *given);
    MPI_Comm comm = MPI_COMM_SELF;
    *given = *grid;
    for (int d = 0; d < grid->ndims; d++)
        given->periods[d] *= d + 1;
    CALL(MPI_Cart_create, parent, given->ndims, given->dims, given->periods, reorder, &comm);
    *given = (struct grid){0};
    return comm;
}

static void try_grid(struct mb_case *c, const char *name, bool reorder, bool reversed)
{
    struct grid grid = grid_named(name);
    if (!mb_mpi_variant(c, "MPI_Cart_create", "shape=%s ranks=%d reorder=%s comm=%s", name,
                        grid_size(&grid), reorder ? "yes" : "no", reversed ? "reversed" : "world"))
        return;
    struct mb_mpi_members members = mb_mpi_members_first(mb_case_ranks(c));
    MPI_Comm parent = MPI_COMM_WORLD;
    for (int i = 0; reversed && i < members.count; i++)
        members.ranks[i] = members.count - 1 - i;
    if (reversed)
        CALL(MPI_Comm_split, mb_mpi_world(), 0, -mb_case_rank(c), &parent);
    MPI_Comm comm = create(c, parent, &grid, reorder);
    topology_expect_kind(c, parent, MPI_UNDEFINED);
    if (reversed)
        mb_mpi_comm_free(c, &parent);
    topology_expect_members(c, comm, &members, grid_size(&grid), reorder);
    grid_expect(c, comm, &grid);
    mb_mpi_comm_free(c, &comm);
}

MB_MPI_BODY(cartesian)
{
    static const char *const names[] = {"3px3", "2x2px2", "9p", "4x2p", "2px1x3p",
                                        "none", "7",      "1p", "5p",   "1x1px2x1x4px1p"};
    for (size_t i = 0; i < (mb_case_view(c)->quick ? 2 : COUNT(names)); i++)
        try_grid(c, names[i], i % 3 == 1, i % 4 == 3);
    for (size_t i = 0; i < COUNT(names); i++) {
        struct grid grid = grid_named(names[i]);
        int rank = UNSET;
        if (grid.ndims == 0 ||
            !mb_mpi_variant(c, "MPI_Cart_map", "shape=%s ranks=%d", names[i], grid_size(&grid)))
            continue;
        CALL(MPI_Cart_map, mb_mpi_world(), grid.ndims, grid.dims, grid.periods, &rank);
        topology_placed(c, rank, grid_size(&grid));
    }
}

/* kept has a bit for each dimension. Returns the subgrid's communicator, and changes the rest. */
static MPI_Comm cut(struct mb_case *c, MPI_Comm comm, struct grid *grid,
                    struct mb_mpi_members *members, unsigned kept)
{
    struct grid sub = {0};
    struct mb_mpi_members inside = {0};
    int remain[MOST_DIMS] = {0}, mine[MOST_DIMS], theirs[MOST_DIMS];
    MPI_Comm made;
    for (int d = 0; d < grid->ndims; d++) {
        remain[d] = (int)(kept & 1U << d);
        sub.dims[sub.ndims] = grid->dims[d];
        sub.periods[sub.ndims] = grid->periods[d];
        sub.ndims += remain[d] != 0;
    }
    coordinates(grid, mb_mpi_member_rank(members, mb_case_rank(c)), mine);
    for (int rank = 0; rank < members->count; rank++) {
        bool beside = true;
        coordinates(grid, rank, theirs);
        for (int d = 0; d < grid->ndims; d++)
            beside &= remain[d] || theirs[d] == mine[d];
        if (beside)
            inside.ranks[inside.count++] = members->ranks[rank];
    }
    CALL(MPI_Cart_sub, comm, remain, &made);
    mb_mpi_comm_free(c, &comm);
    mb_mpi_expect_comm(c, made, &inside, MB_MPI_NO_MEMBERS);
    grid_expect(c, made, &sub);
    *grid = sub;
    *members = inside;
    return made;
}

MB_MPI_BODY(subgrids)
{
    static const struct {
        const char *name, *kept;
    } rows[] = {{"2px2x2", "101"}, {"2x3p", "01"},    {"3px3", "10"}, {"2x2px2", "011"},
                {"4x2p", "11"},    {"2px1x3", "010"}, {"2px2", "00"}, {"none", ""}};
    for (size_t i = 0; i < (mb_case_view(c)->quick ? 1 : COUNT(rows)); i++) {
        if (!mb_mpi_variant(c, "MPI_Cart_sub", "shape=%s uses=dims_%s", rows[i].name, rows[i].kept))
            continue;
        struct grid grid = grid_named(rows[i].name);
        struct mb_mpi_members members = mb_mpi_members_first(grid_size(&grid));
        MPI_Comm comm = create(c, mb_mpi_world(), &grid, false);
        unsigned kept = 0;
        for (int d = 0; d < grid.ndims; d++)
            kept |= (rows[i].kept[d] == '1') << d;
        if (comm == MPI_COMM_NULL)
            continue;
        comm = cut(c, comm, &grid, &members, kept);
        if (grid.ndims == 2)
            comm = cut(c, comm, &grid, &members, 1U << i % 2);
        mb_mpi_comm_free(c, &comm);
    }
}
