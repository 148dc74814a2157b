/* Decoding a datatype. */
#include "conformance/cases/mpi/site/datatype/shared.h"

#define MOST_ARGUMENTS 32

struct contents {
    int combiner;
    MPI_Count integer_count, address_count, large_count, type_count;
    int integers[MOST_ARGUMENTS];
    MPI_Aint addresses[MOST_ARGUMENTS];
    MPI_Count larges[MOST_ARGUMENTS];
    MPI_Datatype types[MOST_ARGUMENTS];
};

static void put(struct contents *due, bool address, int64_t value)
{
    if (address)
        due->addresses[due->address_count++] = (MPI_Aint)value;
    else
        due->integers[due->integer_count++] = (int)value;
}

static void put_array(struct contents *due, const struct mb_typemap_node *node)
{
    const int distribs[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    bool spread = node->kind == MB_TYPEMAP_DARRAY;
    if (spread) {
        int64_t processes = 1;
        for (int i = 0; i < node->count; i++)
            processes *= node->dims[i].psize;
        put(due, false, processes);
        put(due, false, node->rank);
    }
    put(due, false, node->count);
    for (int list = 0; list < 3 + spread; list++)
        for (const struct mb_typemap_dim *dim = node->dims; dim < node->dims + node->count; dim++) {
            int darg = dim->darg == 0 ? MPI_DISTRIBUTE_DFLT_DARG : dim->darg;
            const int64_t lists[2][4] = {{dim->size, dim->subsize, dim->start},
                                         {dim->size, distribs[dim->distrib], darg, dim->psize}};
            put(due, false, lists[spread][list]);
        }
    put(due, false, node->fortran_order ? MPI_ORDER_FORTRAN : MPI_ORDER_C);
}

static struct contents contents_of(const struct mb_typemap_node *node)
{
    const struct form {
        int combiner;
        bool count, length, stride, lengths, displs, in_bytes;
    } forms[MB_TYPEMAP_KINDS] =
        {
            [MB_TYPEMAP_BASIC] = {MPI_COMBINER_NAMED},
            [MB_TYPEMAP_DUP] = {MPI_COMBINER_DUP},
            [MB_TYPEMAP_CONTIGUOUS] = {MPI_COMBINER_CONTIGUOUS, 1},
            [MB_TYPEMAP_VECTOR] = {MPI_COMBINER_VECTOR, 1, 1, 1},
            [MB_TYPEMAP_HVECTOR] = {MPI_COMBINER_HVECTOR, 1, 1, 1, 0, 0, 1},
            [MB_TYPEMAP_INDEXED] = {MPI_COMBINER_INDEXED, 1, 0, 0, 1, 1},
            [MB_TYPEMAP_HINDEXED] = {MPI_COMBINER_HINDEXED, 1, 0, 0, 1, 1, 1},
            [MB_TYPEMAP_INDEXED_BLOCK] = {MPI_COMBINER_INDEXED_BLOCK, 1, 1, 0, 0, 1},
            [MB_TYPEMAP_HINDEXED_BLOCK] = {MPI_COMBINER_HINDEXED_BLOCK, 1, 1, 0, 0, 1, 1},
            [MB_TYPEMAP_STRUCT] = {MPI_COMBINER_STRUCT, 1, 0, 0, 1, 1, 1},
            [MB_TYPEMAP_SUBARRAY] = {MPI_COMBINER_SUBARRAY},
            [MB_TYPEMAP_DARRAY] = {MPI_COMBINER_DARRAY},
            [MB_TYPEMAP_RESIZED] = {MPI_COMBINER_RESIZED},
        },
      *form = &forms[node->kind];
    struct contents due = {.combiner = form->combiner, .type_count = mb_typemap_olds(node)};
    if (form->count)
        put(&due, false, node->count);
    if (form->length)
        put(&due, false, node->length);
    if (form->stride)
        put(&due, form->in_bytes, node->stride);
    for (int i = 0; form->lengths && i < node->count; i++)
        put(&due, false, node->lengths[i]);
    for (int i = 0; form->displs && i < node->count; i++)
        put(&due, form->in_bytes, node->displs[i]);
    if (node->kind == MB_TYPEMAP_SUBARRAY || node->kind == MB_TYPEMAP_DARRAY)
        put_array(&due, node);
    if (node->kind == MB_TYPEMAP_RESIZED) {
        put(&due, true, node->lb);
        put(&due, true, node->extent);
    }
    return due;
}

static void get_envelope(struct mb_case *c, MPI_Datatype handle, bool large, struct contents *seen)
{
    if (large) {
        CALL(MPI_Type_get_envelope_c, handle, &seen->integer_count, &seen->address_count,
             &seen->large_count, &seen->type_count, &seen->combiner);
        return;
    }
    int integers = -7, addresses = -7, types = -7;
    CALL(MPI_Type_get_envelope, handle, &integers, &addresses, &types, &seen->combiner);
    seen->integer_count = integers;
    seen->address_count = addresses;
    seen->type_count = types;
}

static void get_contents(struct mb_case *c, MPI_Datatype handle, bool large, struct contents *seen)
{
    if (large)
        CALL(MPI_Type_get_contents_c, handle, seen->integer_count, seen->address_count,
             seen->large_count, seen->type_count, seen->integers, seen->addresses, seen->larges,
             seen->types);
    else
        CALL(MPI_Type_get_contents, handle, (int)seen->integer_count, (int)seen->address_count,
             (int)seen->type_count, seen->integers, seen->addresses, seen->types);
}

/* It changes with any argument, but not with their places. */
static int64_t digest(const struct contents *contents)
{
    int64_t sum = 0;
    for (int i = 0; i < MOST_ARGUMENTS; i++) {
        const int64_t values[] = {contents->integers[i], contents->addresses[i],
                                  contents->larges[i]};
        for (size_t j = 0; j < COUNT(values); j++)
            sum += values[j] % 1000003 * (3 * (values[j] % 1009) + 1);
    }
    return sum;
}

/* The standard does not say in which array each argument of a _c constructor comes back. */
static void decode(struct mb_case *c, const struct mb_typemap *tree, int number,
                   MPI_Datatype handle, bool large)
{
    struct mb_typemap type = *tree;
    type.count = number + 1;
    const struct mb_typemap_node *node = &type.nodes[number];
    if (node->kind == MB_TYPEMAP_BASIC) {
        expect_number(c, &type, "same_handle", "MPI_Type_get_contents",
                      handle == mb_mpi_basic(node->basic), true);
        return;
    }
    bool loose = node->large && mb_mpi_has("MPI_Type_get_envelope_c");
    struct contents due = contents_of(node), seen = {0};
    const char *call = "MPI_Type_get_envelope";
    get_envelope(c, handle, large || loose, &seen);
    if (!expect_number(c, &type, "combiner", call, seen.combiner, due.combiner) ||
        !expect_number(c, &type, "num_datatypes", call, seen.type_count, due.type_count) ||
        !expect_number(c, &type, "num_arguments", call,
                       seen.integer_count + seen.address_count + seen.large_count,
                       due.integer_count + due.address_count))
        return;
    get_contents(c, handle, large || loose, &seen);
    call = "MPI_Type_get_contents";
    for (int i = 0; i < MOST_ARGUMENTS && !loose; i++) {
        expect_number(c, &type, "integer", call, seen.integers[i], due.integers[i]);
        expect_number(c, &type, "address", call, seen.addresses[i], due.addresses[i]);
    }
    if (loose)
        expect_number(c, &type, "arguments", call, digest(&seen), digest(&due));
    for (int i = 0; i < due.type_count; i++) {
        decode(c, tree, node->old[i], seen.types[i], large);
        mb_mpi_type_free(c, &seen.types[i]);
    }
}

/* Twice, since freeing what the first gave must leave the type whole. */
static void try_decoding(struct mb_case *c, const struct sample *samples, int count)
{
    for (const struct sample *sample = samples; sample < samples + count; sample++) {
        MPI_Datatype handle = mb_mpi_type(c, &sample->type);
        decode(c, &sample->type, sample->type.count - 1, handle, false);
        decode(c, &sample->type, sample->type.count - 1, handle,
               mb_mpi_has("MPI_Type_get_envelope_c"));
        CALL(MPI_Type_free, &handle);
    }
}

MB_MPI_BODY(contents)
{
    each_sample(c, try_decoding);
}
