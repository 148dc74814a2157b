/* The calls on datatypes that take no counts. */
#include "impl/mpi/datatypes/type.h"
#include <limits.h>

MB_MPI_CALL(Type_commit, MPI_Datatype *handle)
{
    struct mb_mpi_type *type;
    MB_CHECK(NULL, MB_GIVEN(handle));
    MB_CHECK(NULL, mb_mpi_type_find(*handle, &type));
    if (!type->committed)
        type->committed = true;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Type_free, MPI_Datatype *handle)
{
    struct mb_mpi_type *type;
    MB_CHECK(NULL, MB_GIVEN(handle));
    MB_CHECK(NULL, mb_mpi_type_find(*handle, &type));
    MB_CHECK(NULL,
             MB_REQUIRE(!type->predefined, MPI_ERR_TYPE, "a predefined datatype cannot be freed"));
    if (type->object.held == 1)
        MB_CHECK(NULL, mb_mpi_attributes_delete(MB_MPI_TYPES, *handle, &type->extras));
    mb_mpi_object_count(&type->object, -1, 0);
    mb_mpi_type_drop(type);
    *handle = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Type_dup, MPI_Datatype handle, MPI_Datatype *out)
{
    struct mb_mpi_builder builder = mb_mpi_build(MPI_COMBINER_DUP, false, 1, 0);
    struct mb_mpi_type *old = mb_mpi_build_from(&builder, handle);
    mb_mpi_build_part(&builder, (struct mb_mpi_part){0, 1, 0, 1, old});
    MB_CHECK(NULL, mb_mpi_build_end(&builder, out));
    struct mb_mpi_type *copy = builder.type;
    mb_mpi_type_liken(copy, old);
    int result = mb_mpi_attributes_copy(MB_MPI_TYPES, handle, &copy->extras);
    if (result != MPI_SUCCESS)
        PMPI_Type_free(out);
    return MB_RAISE(NULL, result);
}

MB_MPI_CALL(Type_size_x, MPI_Datatype type, MPI_Count *size)
{
    return PMPI_Type_size_c(type, size);
}

MB_MPI_CALL(Type_get_extent_x, MPI_Datatype type, MPI_Count *lb, MPI_Count *extent)
{
    return PMPI_Type_get_extent_c(type, lb, extent);
}

MB_MPI_CALL(Type_get_true_extent_x, MPI_Datatype type, MPI_Count *lb, MPI_Count *extent)
{
    return PMPI_Type_get_true_extent_c(type, lb, extent);
}

/* Which list of MPI_Type_get_contents an argument goes in. */
enum list { INTS, ADDRESSES, COUNTS, LISTS };

static enum list list_of(const struct mb_mpi_recipe *recipe, size_t argument)
{
    int kind = recipe->arguments[argument].kind;
    if (recipe->large && kind != MB_MPI_AN_INT)
        return COUNTS;
    return kind == MB_MPI_A_DISTANCE ? ADDRESSES : INTS;
}

static int find_recipe(MPI_Datatype handle, const struct mb_mpi_recipe **recipe,
                       MPI_Count lengths[LISTS])
{
    struct mb_mpi_type *type;
    MB_TRY(mb_mpi_type_find(handle, &type));
    *recipe = &type->recipe;
    for (size_t i = 0; i < type->recipe.argument_count; i++)
        lengths[list_of(*recipe, i)]++;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Type_get_envelope_c, MPI_Datatype type, MPI_Count *ints, MPI_Count *addresses,
            MPI_Count *counts, MPI_Count *types, int *combiner)
{
    const struct mb_mpi_recipe *recipe;
    MPI_Count lengths[LISTS] = {0};
    MB_CHECK(NULL, find_recipe(type, &recipe, lengths));
    MB_CHECK(NULL, MB_REQUIRE(ints && addresses && counts && types, MPI_ERR_ARG,
                              "the place for a result is NULL"));
    *ints = lengths[INTS];
    *addresses = lengths[ADDRESSES];
    *counts = lengths[COUNTS];
    *types = (MPI_Count)recipe->type_count;
    return MB_RAISE(NULL, mb_mpi_answer(combiner, recipe->combiner));
}

MB_MPI_CALL(Type_get_envelope, MPI_Datatype type, int *ints, int *addresses, int *types,
            int *combiner)
{
    const struct mb_mpi_recipe *recipe;
    MPI_Count lengths[LISTS] = {0};
    MB_CHECK(NULL, find_recipe(type, &recipe, lengths));
    MB_CHECK(NULL, MB_REQUIRE(!recipe->large && lengths[INTS] <= INT_MAX, MPI_ERR_TYPE,
                              "this datatype needs MPI_Type_get_envelope_c"));
    MB_CHECK(NULL, mb_mpi_answer(ints, (int)lengths[INTS]));
    MB_CHECK(NULL, mb_mpi_answer(addresses, (int)lengths[ADDRESSES]));
    MB_CHECK(NULL, mb_mpi_answer(types, (int)recipe->type_count));
    return MB_RAISE(NULL, mb_mpi_answer(combiner, recipe->combiner));
}

static bool has_room(const void *list, MPI_Count room, MPI_Count needed)
{
    return needed == 0 || (list != NULL && room >= needed);
}

MB_MPI_CALL(Type_get_contents_c, MPI_Datatype type, MPI_Count int_room, MPI_Count address_room,
            MPI_Count count_room, MPI_Count type_room, int ints[], MPI_Aint addresses[],
            MPI_Count counts[], MPI_Datatype types[])
{
    const struct mb_mpi_recipe *recipe;
    MPI_Count lengths[LISTS] = {0};
    MB_CHECK(NULL, find_recipe(type, &recipe, lengths));
    MB_CHECK(NULL, MB_REQUIRE(recipe->combiner != MPI_COMBINER_NAMED, MPI_ERR_TYPE,
                              "a predefined datatype has no contents"));
    MB_CHECK(NULL, MB_REQUIRE(has_room(ints, int_room, lengths[INTS]) &&
                                  has_room(addresses, address_room, lengths[ADDRESSES]) &&
                                  has_room(counts, count_room, lengths[COUNTS]) &&
                                  has_room(types, type_room, (MPI_Count)recipe->type_count),
                              MPI_ERR_ARG, "a list is too short"));
    for (size_t i = 0; i < recipe->argument_count; i++) {
        MPI_Count value = recipe->arguments[i].value;
        enum list list = list_of(recipe, i);
        if (list == INTS && ints != NULL)
            *ints++ = (int)value;
        else if (list == ADDRESSES && addresses != NULL)
            *addresses++ = value;
        else if (counts != NULL)
            *counts++ = value;
    }
    for (size_t i = 0; i < recipe->type_count; i++) {
        struct mb_mpi_type *old = recipe->types[i];
        if (!old->predefined)
            mb_mpi_object_count(&old->object, 1, 1);
        types[i] = MB_MPI_HANDLE(MPI_Datatype, old);
    }
    return MPI_SUCCESS;
}

MB_MPI_CALL(Type_get_contents, MPI_Datatype type, int int_room, int address_room, int type_room,
            int ints[], MPI_Aint addresses[], MPI_Datatype types[])
{
    return PMPI_Type_get_contents_c(type, int_room, address_room, 0, type_room, ints, addresses,
                                    NULL, types);
}

MB_MPI_CALL(Get_address, const void *location, MPI_Aint *address)
{
    MB_CHECK(NULL, MB_GIVEN(address));
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

MB_MPI_DEFINE(MPI_Aint, Aint_add, MPI_Aint first, MPI_Aint second)
{
    return (MPI_Aint)((uintptr_t)first + (uintptr_t)second);
}

MB_MPI_DEFINE(MPI_Aint, Aint_diff, MPI_Aint first, MPI_Aint second)
{
    return (MPI_Aint)((uintptr_t)first - (uintptr_t)second);
}
