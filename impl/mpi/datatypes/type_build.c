/* Building a derived datatype from its parts, and freeing it. */
#include "impl/mpi/datatypes/type.h"
#include <math.h>
#include <stdlib.h>

/* Sizes and bounds stay below this, so that adding a few of them cannot overflow. */
#define LARGEST 0x1p60

struct mb_mpi_table mb_mpi_types = MB_MPI_TABLE(MB_MPI_TYPES, struct mb_mpi_type);

struct span {
    bool any;
    MPI_Aint low;
    MPI_Aint high;
};

static void widen(struct span *span, const struct mb_mpi_part *part, MPI_Aint lb, MPI_Aint extent)
{
    MPI_Aint across = (part->blocks - 1) * part->stride;
    MPI_Aint along = (part->length - 1) * part->type->extent;
    MPI_Aint low = part->displacement + lb + (across < 0 ? across : 0) + (along < 0 ? along : 0);
    MPI_Aint high =
        part->displacement + lb + extent + (across > 0 ? across : 0) + (along > 0 ? along : 0);
    span->low = span->any && span->low < low ? span->low : low;
    span->high = span->any && span->high > high ? span->high : high;
    span->any = true;
}

static bool fits(const struct mb_mpi_type *whole, const struct mb_mpi_part *part)
{
    const struct mb_mpi_type *type = part->type;
    double blocks = (double)part->blocks;
    double length = (double)part->length;
    return (double)whole->size + blocks * length * (double)type->size < LARGEST &&
           fabs((double)part->displacement) + fabs((double)type->lb) + fabs((double)type->true_lb) +
                   (double)type->true_extent + blocks * fabs((double)part->stride) +
                   length * fabs((double)type->extent) <
               LARGEST;
}

/* Count in a part that has data. next is where the bytes must go on for the type to stay solid. */
static void add_data(struct mb_mpi_type *whole, const struct mb_mpi_part *part, MPI_Aint *next)
{
    const struct mb_mpi_type *type = part->type;
    MPI_Count block_size = part->length * type->size;
    MPI_Aint start = part->displacement + type->true_lb;
    bool solid_block = type->solid && (part->length == 1 || type->extent == type->size);
    whole->solid = whole->solid && solid_block && (whole->size == 0 || start == *next) &&
                   (part->blocks == 1 || part->stride == block_size);
    *next = start + part->blocks * block_size;
    whole->size += part->blocks * block_size;
    whole->external_size += part->blocks * part->length * type->external_size;
    whole->elements += part->blocks * part->length * type->elements;
    whole->runs += (double)part->blocks * (solid_block ? 1 : (double)part->length * type->runs);
    if (type->alignment > whole->alignment)
        whole->alignment = type->alignment;
}

int mb_mpi_type_measure(struct mb_mpi_type *whole, bool padded)
{
    struct span data = {0};
    struct span natural = {0};
    struct span marked = {0};
    MPI_Aint next = 0;
    whole->solid = true;
    whole->alignment = 1;
    for (size_t i = 0; i < whole->part_count; i++) {
        const struct mb_mpi_part *part = &whole->parts[i];
        const struct mb_mpi_type *type = part->type;
        MB_TRY(MB_REQUIRE(fits(whole, part), MPI_ERR_COUNT, "the datatype would be too large"));
        if (type->bounded)
            widen(&marked, part, type->lb, type->extent);
        if (type->size == 0)
            continue;
        widen(&natural, part, type->lb, type->extent);
        widen(&data, part, type->true_lb, type->true_extent);
        add_data(whole, part, &next);
    }
    const struct span *bounds = marked.any ? &marked : &natural;
    whole->bounded = marked.any;
    whole->lb = bounds->low;
    whole->extent = bounds->high - bounds->low;
    if (padded && !marked.any)
        whole->extent = (MPI_Aint)mb_round_up((size_t)whole->extent, (size_t)whole->alignment);
    whole->true_lb = data.low;
    whole->true_extent = data.high - data.low;
    if (whole->solid)
        whole->runs = 1;
    return MPI_SUCCESS;
}

void mb_mpi_type_drop(struct mb_mpi_type *type)
{
    if (mb_mpi_object_count(&type->object, 0, -1))
        return;
    for (size_t i = 0; i < type->part_count; i++)
        mb_mpi_type_drop(type->parts[i].type);
    for (size_t i = 0; i < type->recipe.type_count; i++)
        mb_mpi_type_drop(type->recipe.types[i]);
    free(type->parts);
    free(type->recipe.types);
    free(type->recipe.arguments);
    mb_mpi_object_delete(&mb_mpi_types, &type->object);
}

static int begin(struct mb_mpi_builder *builder, MPI_Count parts, MPI_Count arguments)
{
    MB_TRY(MB_RUNNING());
    MB_TRY(MB_REQUIRE(parts >= 0, MPI_ERR_COUNT, "the count is negative"));
    struct mb_mpi_type *type = builder->type = mb_mpi_object_new(&mb_mpi_types);
    MB_TRY(MB_ALLOCATED(type));
    type->parts = calloc((size_t)parts + 1, sizeof *type->parts);
    type->recipe.types = calloc((size_t)parts + 1, sizeof *type->recipe.types);
    type->recipe.arguments = calloc((size_t)arguments + 1, sizeof *type->recipe.arguments);
    MB_TRY(MB_ALLOCATED(type->parts));
    MB_TRY(MB_ALLOCATED(type->recipe.types));
    return MB_ALLOCATED(type->recipe.arguments);
}

struct mb_mpi_builder mb_mpi_build(int combiner, bool large, MPI_Count parts,
                                   unsigned arguments_per_part)
{
    struct mb_mpi_builder builder = {0};
    /* No constructor has more than three arguments besides its lists. */
    builder.result = begin(&builder, parts, (MPI_Count)((uint64_t)parts * arguments_per_part + 3));
    if (builder.result == MPI_SUCCESS) {
        builder.type->recipe.combiner = combiner;
        builder.type->recipe.large = large;
    }
    return builder;
}

void mb_mpi_build_note(struct mb_mpi_builder *builder, int kind, MPI_Count value)
{
    if (builder->result != MPI_SUCCESS)
        return;
    struct mb_mpi_recipe *recipe = &builder->type->recipe;
    recipe->arguments[recipe->argument_count++] = (struct mb_mpi_argument){kind, value};
}

struct mb_mpi_type *mb_mpi_build_from(struct mb_mpi_builder *builder, MPI_Datatype handle)
{
    struct mb_mpi_type *type = NULL;
    if (builder->result == MPI_SUCCESS)
        builder->result = mb_mpi_type_find(handle, &type);
    if (builder->result != MPI_SUCCESS || type == NULL)
        return NULL;
    struct mb_mpi_recipe *recipe = &builder->type->recipe;
    mb_mpi_type_hold(type);
    recipe->types[recipe->type_count++] = type;
    return type;
}

MPI_Aint mb_mpi_build_product(struct mb_mpi_builder *builder, MPI_Count a, MPI_Count b)
{
    MPI_Aint product = 0;
    if (__builtin_mul_overflow(a, b, &product) && builder->result == MPI_SUCCESS)
        builder->result = mb_mpi_fault(MPI_ERR_COUNT, "the datatype would be too large");
    return product;
}

void mb_mpi_build_part(struct mb_mpi_builder *builder, struct mb_mpi_part part)
{
    if (builder->result == MPI_SUCCESS)
        builder->result = MB_REQUIRE(part.blocks >= 0, MPI_ERR_COUNT, "the count is negative");
    if (builder->result == MPI_SUCCESS)
        builder->result = MB_REQUIRE(part.length >= 0, MPI_ERR_ARG, "a block length is negative");
    if (builder->result != MPI_SUCCESS || part.blocks == 0 || part.length == 0)
        return;
    mb_mpi_type_hold(part.type);
    builder->type->parts[builder->type->part_count++] = part;
}

static int finish(const struct mb_mpi_builder *builder, MPI_Datatype *handle)
{
    struct mb_mpi_type *type = builder->type;
    MB_TRY(builder->result);
    MB_TRY(MB_GIVEN(handle));
    MB_TRY(mb_mpi_type_measure(type, type->recipe.combiner == MPI_COMBINER_STRUCT));
    if (builder->resized) {
        type->bounded = true;
        type->lb = builder->lb;
        type->extent = builder->extent;
    }
    *handle = MB_MPI_HANDLE(MPI_Datatype, type);
    return MPI_SUCCESS;
}

int mb_mpi_build_end(struct mb_mpi_builder *builder, MPI_Datatype *handle)
{
    int result = finish(builder, handle);
    if (result != MPI_SUCCESS && builder->type != NULL)
        mb_mpi_type_drop(builder->type);
    return result;
}
