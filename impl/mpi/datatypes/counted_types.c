/* The datatype constructors, and sizes and extents. */
#include "impl/mpi/counted.h"
#include "impl/mpi/datatypes/type.h"

static void demand(struct mb_mpi_builder *builder, bool condition, const char *otherwise)
{
    if (builder->result == MPI_SUCCESS)
        builder->result = MB_REQUIRE(condition, MPI_ERR_ARG, "%s", otherwise);
}

MB_MPI_COUNTED(Type_contiguous, mb_count count, MPI_Datatype type, MPI_Datatype *out)
{
    struct mb_mpi_builder builder = mb_mpi_build(MPI_COMBINER_CONTIGUOUS, MB_MPI_IS_LARGE, 1, 0);
    struct mb_mpi_type *old = mb_mpi_build_from(&builder, type);
    mb_mpi_build_note(&builder, MB_MPI_A_COUNT, count);
    mb_mpi_build_part(&builder, (struct mb_mpi_part){0, count < 0 ? count : 1, 0, count, old});
    return MB_RAISE(NULL, mb_mpi_build_end(&builder, out));
}

static int vector(int combiner, mb_count count, mb_count length, MPI_Count stride,
                  MPI_Datatype type, MPI_Datatype *out)
{
    bool in_bytes = combiner == MPI_COMBINER_HVECTOR;
    struct mb_mpi_builder builder = mb_mpi_build(combiner, MB_MPI_IS_LARGE, 1, 0);
    struct mb_mpi_type *old = mb_mpi_build_from(&builder, type);
    mb_mpi_build_note(&builder, MB_MPI_A_COUNT, count);
    mb_mpi_build_note(&builder, MB_MPI_A_COUNT, length);
    mb_mpi_build_note(&builder, in_bytes ? MB_MPI_A_DISTANCE : MB_MPI_A_COUNT, stride);
    if (old != NULL && !in_bytes)
        stride = mb_mpi_build_product(&builder, stride, old->extent);
    mb_mpi_build_part(&builder, (struct mb_mpi_part){0, count, stride, length, old});
    return mb_mpi_build_end(&builder, out);
}

MB_MPI_COUNTED(Type_vector, mb_count count, mb_count length, mb_count stride, MPI_Datatype type,
               MPI_Datatype *out)
{
    return MB_RAISE(NULL, vector(MPI_COMBINER_VECTOR, count, length, stride, type, out));
}

MB_MPI_COUNTED(Type_create_hvector, mb_count count, mb_count length, mb_bytes stride,
               MPI_Datatype type, MPI_Datatype *out)
{
    return MB_RAISE(NULL, vector(MPI_COMBINER_HVECTOR, count, length, stride, type, out));
}

/* The arguments of the constructors that list their blocks. */
struct listing {
    int combiner;
    mb_count count;
    const mb_count *lengths;
    bool one_length;
    const mb_count *places; /* in extents; or else: */
    const mb_bytes *distances;
    const MPI_Datatype *types; /* one for each block in a struct, and else one for all */
};

static int listed(struct listing list, MPI_Datatype *out)
{
    bool one_type = list.combiner != MPI_COMBINER_STRUCT;
    struct mb_mpi_builder builder = mb_mpi_build(list.combiner, MB_MPI_IS_LARGE, list.count, 2);
    bool given = list.lengths && list.types && (list.places || list.distances);
    demand(&builder, list.count == 0 || given, "a list is NULL");
    struct mb_mpi_type *old = one_type ? mb_mpi_build_from(&builder, *list.types) : NULL;
    mb_count count = given && builder.result == MPI_SUCCESS ? list.count : 0;
    mb_mpi_build_note(&builder, MB_MPI_A_COUNT, count);
    for (mb_count i = 0; i < (list.one_length ? 1 : count); i++)
        mb_mpi_build_note(&builder, MB_MPI_A_COUNT, list.lengths[i]);
    for (mb_count i = 0; i < count; i++) {
        MPI_Count at = list.places != NULL ? list.places[i] : list.distances[i];
        mb_mpi_build_note(&builder, list.places != NULL ? MB_MPI_A_COUNT : MB_MPI_A_DISTANCE, at);
        if (!one_type)
            old = mb_mpi_build_from(&builder, list.types[i]);
        if (old != NULL && list.places != NULL)
            at = mb_mpi_build_product(&builder, at, old->extent);
        mb_count length = list.lengths[list.one_length ? 0 : i];
        mb_mpi_build_part(&builder, (struct mb_mpi_part){at, 1, 0, length, old});
    }
    return mb_mpi_build_end(&builder, out);
}

MB_MPI_COUNTED(Type_indexed, mb_count count, const mb_count lengths[], const mb_count displs[],
               MPI_Datatype type, MPI_Datatype *out)
{
    struct listing list = {MPI_COMBINER_INDEXED, count, lengths, false, displs, NULL, &type};
    return MB_RAISE(NULL, listed(list, out));
}

MB_MPI_COUNTED(Type_create_hindexed, mb_count count, const mb_count lengths[],
               const mb_bytes displs[], MPI_Datatype type, MPI_Datatype *out)
{
    struct listing list = {MPI_COMBINER_HINDEXED, count, lengths, false, NULL, displs, &type};
    return MB_RAISE(NULL, listed(list, out));
}

MB_MPI_COUNTED(Type_create_indexed_block, mb_count count, mb_count length, const mb_count displs[],
               MPI_Datatype type, MPI_Datatype *out)
{
    struct listing list = {MPI_COMBINER_INDEXED_BLOCK, count, &length, true, displs, NULL, &type};
    return MB_RAISE(NULL, listed(list, out));
}

MB_MPI_COUNTED(Type_create_hindexed_block, mb_count count, mb_count length, const mb_bytes displs[],
               MPI_Datatype type, MPI_Datatype *out)
{
    struct listing list = {MPI_COMBINER_HINDEXED_BLOCK, count, &length, true, NULL, displs, &type};
    return MB_RAISE(NULL, listed(list, out));
}

MB_MPI_COUNTED(Type_create_struct, mb_count count, const mb_count lengths[],
               const mb_bytes displs[], const MPI_Datatype types[], MPI_Datatype *out)
{
    struct listing list = {MPI_COMBINER_STRUCT, count, lengths, false, NULL, displs, types};
    return MB_RAISE(NULL, listed(list, out));
}

MB_MPI_COUNTED(Type_create_resized, MPI_Datatype type, mb_bytes lb, mb_bytes extent,
               MPI_Datatype *out)
{
    struct mb_mpi_builder builder = mb_mpi_build(MPI_COMBINER_RESIZED, MB_MPI_IS_LARGE, 1, 0);
    struct mb_mpi_type *old = mb_mpi_build_from(&builder, type);
    mb_mpi_build_note(&builder, MB_MPI_A_DISTANCE, builder.lb = lb);
    mb_mpi_build_note(&builder, MB_MPI_A_DISTANCE, builder.extent = extent);
    mb_mpi_build_part(&builder, (struct mb_mpi_part){0, 1, 0, 1, old});
    builder.resized = true;
    return MB_RAISE(NULL, mb_mpi_build_end(&builder, out));
}

/* Wrap *inner, and the reference to it, in a nameless type of two parts. */
static void nest(struct mb_mpi_builder *outer, struct mb_mpi_part part, struct mb_mpi_part rest,
                 struct mb_mpi_type **inner)
{
    struct mb_mpi_builder builder = mb_mpi_build(MPI_COMBINER_HVECTOR, false, 2, 0);
    mb_mpi_build_part(&builder, part);
    mb_mpi_build_part(&builder, rest);
    if (outer->result != MPI_SUCCESS)
        builder.result = outer->result;
    outer->result = mb_mpi_build_end(&builder, &(MPI_Datatype){NULL});
    if (outer->result != MPI_SUCCESS)
        return;
    mb_mpi_object_count(&builder.type->object, -1, 0);
    mb_mpi_type_drop(*inner);
    *inner = builder.type;
}

MB_MPI_COUNTED(Type_create_subarray, int ndims, const mb_count sizes[], const mb_count subsizes[],
               const mb_count starts[], int order, MPI_Datatype type, MPI_Datatype *out)
{
    MB_CHECK(NULL, MB_REQUIRE(ndims > 0, MPI_ERR_DIMS, "there must be at least one dimension"));
    MB_CHECK(NULL, MB_REQUIRE(sizes && subsizes && starts, MPI_ERR_ARG, "a list is NULL"));
    struct mb_mpi_builder builder = mb_mpi_build(MPI_COMBINER_SUBARRAY, MB_MPI_IS_LARGE, ndims, 3);
    demand(&builder, order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN, "the order is not valid");
    struct mb_mpi_type *inner = mb_mpi_build_from(&builder, type);
    if (inner == NULL)
        return MB_RAISE(NULL, mb_mpi_build_end(&builder, out));
    const mb_count *const lists[] = {sizes, subsizes, starts};
    mb_mpi_build_note(&builder, MB_MPI_AN_INT, ndims);
    for (size_t i = 0; i < MB_COUNT(lists) * (size_t)ndims; i++)
        mb_mpi_build_note(&builder, MB_MPI_A_COUNT, lists[i / ndims][i % ndims]);
    mb_mpi_build_note(&builder, MB_MPI_AN_INT, order);
    mb_mpi_type_hold(inner);
    builder.resized = true;
    builder.extent = inner->extent;
    for (int i = 0; i < ndims; i++) {
        int at = order == MPI_ORDER_C ? ndims - 1 - i : i;
        demand(&builder,
               subsizes[at] >= 0 && starts[at] >= 0 && sizes[at] >= subsizes[at] &&
                   starts[at] <= sizes[at] - subsizes[at],
               "the subarray does not lie inside the array");
        MPI_Aint start = mb_mpi_build_product(&builder, starts[at], builder.extent);
        nest(&builder, (struct mb_mpi_part){start, subsizes[at], builder.extent, 1, inner},
             (struct mb_mpi_part){0}, &inner);
        builder.extent = mb_mpi_build_product(&builder, sizes[at], builder.extent);
    }
    mb_mpi_build_part(&builder, (struct mb_mpi_part){0, 1, 0, 1, inner});
    mb_mpi_type_drop(inner);
    return MB_RAISE(NULL, mb_mpi_build_end(&builder, out));
}

/* The length of the blocks that go round the ranks along one dimension, or 0 if none is valid. */
static MPI_Count block_length(MPI_Count size, int distribution, int argument, int ranks)
{
    bool usual = argument == MPI_DISTRIBUTE_DFLT_DARG;
    if (size <= 0 || ranks <= 0)
        return 0;
    MPI_Count least = (size - 1) / ranks + 1;
    switch (distribution) {
    case MPI_DISTRIBUTE_NONE: return size;
    case MPI_DISTRIBUTE_BLOCK: return usual ? least : argument >= least ? argument : 0;
    case MPI_DISTRIBUTE_CYCLIC: return usual ? 1 : argument > 0 ? argument : 0;
    default: return 0;
    }
}

/* Wrap *inner in one rank's blocks along a dimension; the last block of all may be short. */
static void deal(struct mb_mpi_builder *builder, MPI_Count size, MPI_Count length, int ranks,
                 int place, struct mb_mpi_type **inner)
{
    MPI_Aint step = builder->extent;
    builder->extent = mb_mpi_build_product(builder, size, step);
    if (builder->result != MPI_SUCCESS || length == 0)
        return;
    MPI_Count full = size / length;
    MPI_Count blocks = full / ranks + (place < full % ranks);
    struct mb_mpi_type *block = *inner;
    mb_mpi_type_hold(block);
    nest(builder, (struct mb_mpi_part){0, full > 0 ? length : 0, step, 1, block},
         (struct mb_mpi_part){0}, &block);
    struct mb_mpi_part whole = {blocks > 0 ? place * length * step : 0, blocks,
                                blocks > 1 ? ranks * length * step : 0, 1, block};
    struct mb_mpi_part last = {full * length * step, place == full % ranks ? size % length : 0,
                               step, 1, *inner};
    nest(builder, whole, last, inner);
    mb_mpi_type_drop(block);
}

MB_MPI_COUNTED(Type_create_darray, int size, int rank, int ndims, const mb_count sizes[],
               const int distributions[], const int arguments[], const int grid[], int order,
               MPI_Datatype type, MPI_Datatype *out)
{
    MB_CHECK(NULL, MB_REQUIRE(ndims > 0, MPI_ERR_DIMS, "there must be at least one dimension"));
    MB_CHECK(NULL, MB_REQUIRE(sizes && distributions && arguments && grid, MPI_ERR_ARG,
                              "a list is NULL"));
    MB_CHECK(NULL, MB_REQUIRE(rank >= 0 && rank < size, MPI_ERR_RANK,
                              "there is no rank %d in a grid of %d", rank, size));
    struct mb_mpi_builder builder = mb_mpi_build(MPI_COMBINER_DARRAY, MB_MPI_IS_LARGE, ndims, 5);
    demand(&builder, order == MPI_ORDER_C || order == MPI_ORDER_FORTRAN, "the order is not valid");
    MPI_Count ranks = 1;
    for (int i = 0; i < ndims; i++) {
        demand(&builder, block_length(sizes[i], distributions[i], arguments[i], grid[i]) > 0,
               "a dimension's size or distribution is not valid");
        ranks = mb_mpi_build_product(&builder, ranks, grid[i]);
    }
    demand(&builder, ranks == size, "the grid does not have the given size");
    struct mb_mpi_type *inner = mb_mpi_build_from(&builder, type);
    if (inner == NULL)
        return MB_RAISE(NULL, mb_mpi_build_end(&builder, out));
    const int first[] = {size, rank, ndims};
    const int *const lists[] = {distributions, arguments, grid};
    for (size_t i = 0; i < MB_COUNT(first); i++)
        mb_mpi_build_note(&builder, MB_MPI_AN_INT, first[i]);
    for (int i = 0; i < ndims; i++)
        mb_mpi_build_note(&builder, MB_MPI_A_COUNT, sizes[i]);
    for (size_t i = 0; i < MB_COUNT(lists) * (size_t)ndims; i++)
        mb_mpi_build_note(&builder, MB_MPI_AN_INT, lists[i / ndims][i % ndims]);
    mb_mpi_build_note(&builder, MB_MPI_AN_INT, order);
    mb_mpi_type_hold(inner);
    builder.resized = true;
    builder.extent = inner->extent;
    for (int i = 0; i < ndims; i++) {
        int at = order == MPI_ORDER_C ? ndims - 1 - i : i;
        int place = rank; /* the grid is in C's order either way */
        for (int later = at + 1; later < ndims; later++)
            place /= grid[later];
        deal(&builder, sizes[at],
             block_length(sizes[at], distributions[at], arguments[at], grid[at]), grid[at],
             place % grid[at], &inner);
    }
    mb_mpi_build_part(&builder, (struct mb_mpi_part){0, 1, 0, 1, inner});
    mb_mpi_type_drop(inner);
    return MB_RAISE(NULL, mb_mpi_build_end(&builder, out));
}

MB_MPI_COUNTED(Type_size, MPI_Datatype handle, mb_count *size)
{
    struct mb_mpi_type *type;
    MB_CHECK(NULL, mb_mpi_type_find(handle, &type));
    MB_CHECK(NULL, MB_GIVEN(size));
    *size = mb_count_or_undefined(type->size);
    return MPI_SUCCESS;
}

static int bounds(MPI_Datatype handle, bool of_data, mb_bytes *lb, mb_bytes *extent)
{
    struct mb_mpi_type *type;
    MB_TRY(mb_mpi_type_find(handle, &type));
    MB_TRY(MB_GIVEN(lb));
    MB_TRY(MB_GIVEN(extent));
    *lb = of_data ? type->true_lb : type->lb;
    *extent = of_data ? type->true_extent : type->extent;
    return MPI_SUCCESS;
}

MB_MPI_COUNTED(Type_get_extent, MPI_Datatype type, mb_bytes *lb, mb_bytes *extent)
{
    return MB_RAISE(NULL, bounds(type, false, lb, extent));
}

MB_MPI_COUNTED(Type_get_true_extent, MPI_Datatype type, mb_bytes *lb, mb_bytes *extent)
{
    return MB_RAISE(NULL, bounds(type, true, lb, extent));
}
