#include "impl/mpi/collectives/op.h"
#include "impl/mpi/datatypes/device.h"
#include <limits.h>
#include <stdlib.h>

struct op {
    struct mb_mpi_object object;
    MPI_User_function *function;
    MPI_User_function_c *large_function;
    bool commutes;
};

static struct mb_mpi_table ops = MB_MPI_TABLE(MB_MPI_OPS, struct op);

#define FOR(family) (1U << MB_MPI_##family)

static const struct predefined {
    MPI_Op handle;
    enum mb_op op;
    unsigned families;
} predefined[] = {
    {MPI_SUM, MB_OP_SUM, FOR(INTEGER) | FOR(REAL) | FOR(COMPLEX)},
    {MPI_MAX, MB_OP_MAX, FOR(INTEGER) | FOR(REAL)},
    {MPI_MIN, MB_OP_MIN, FOR(INTEGER) | FOR(REAL)},
    {MPI_PROD, MB_OP_PROD, FOR(INTEGER) | FOR(REAL) | FOR(COMPLEX)},
    {MPI_BAND, MB_OP_BAND, FOR(INTEGER) | FOR(BYTES)},
    {MPI_BOR, MB_OP_BOR, FOR(INTEGER) | FOR(BYTES)},
    {MPI_BXOR, MB_OP_BXOR, FOR(INTEGER) | FOR(BYTES)},
    {MPI_LAND, MB_OP_LAND, FOR(INTEGER) | FOR(LOGICAL)},
    {MPI_LOR, MB_OP_LOR, FOR(INTEGER) | FOR(LOGICAL)},
    {MPI_LXOR, MB_OP_LXOR, FOR(INTEGER) | FOR(LOGICAL)},
    {MPI_MINLOC, MB_OP_USER, FOR(PAIR)},
    {MPI_MAXLOC, MB_OP_USER, FOR(PAIR)},
    {MPI_REPLACE, MB_OP_USER, 0},
    {MPI_NO_OP, MB_OP_USER, 0},
};

static const struct predefined *find_predefined(MPI_Op handle)
{
    for (size_t i = 0; i < MB_COUNT(predefined); i++) {
        if (predefined[i].handle == handle)
            return &predefined[i];
    }
    return NULL;
}

static int find(MPI_Op handle, struct op **op)
{
    *op = mb_mpi_object_find(&ops, handle);
    return MB_REQUIRE(*op != NULL, MPI_ERR_OP, "the operator is null, freed or not the program's");
}

/* Call the program's function on elements that are laid out as their datatype says. */
static void apply(const struct mb_mpi_binding *binding, uintptr_t in, uintptr_t inout,
                  MPI_Count count)
{
    while (count > 0) {
        MPI_Datatype type = MB_MPI_HANDLE(MPI_Datatype, binding->type);
        int now = (int)mb_min((size_t)count, INT_MAX);
        if (binding->function != NULL)
            binding->function((void *)in, (void *)inout, &(int){now}, &type);
        else
            binding->large_function((void *)in, (void *)inout, &(MPI_Count){now}, &type);
        in += (uintptr_t)(now * binding->type->extent);
        inout += (uintptr_t)(now * binding->type->extent);
        count -= now;
    }
}

/* Elements with gaps are spread out for the program's function, and packed again. */
static void apply_spread(struct mb_mpi_binding *binding, const void *in, void *inout, size_t count)
{
    struct mb_mpi_type *type = binding->type;
    MPI_Aint across = (MPI_Aint)(count - 1) * type->extent;
    MPI_Aint low = type->true_lb + (across < 0 ? across : 0);
    /* The base is a multiple of a cache line, so that the elements are aligned as a program's. */
    size_t skew = (size_t)low % MB_CACHE_LINE;
    size_t span = mb_round_up(skew + (size_t)(labs(across) + type->true_extent), MB_CACHE_LINE);
    char *room = aligned_alloc(MB_CACHE_LINE, 2 * span);
    if (room == NULL) {
        binding->result = MPI_ERR_NO_MEM;
        return;
    }
    struct mb_mpi_payload first = {(uintptr_t)room + skew - (uintptr_t)low, (MPI_Count)count, type,
                                   count * (size_t)type->size};
    struct mb_mpi_payload second = first;
    second.base += span;
    mb_mpi_payload_unpack(&first, in, first.bytes);
    mb_mpi_payload_unpack(&second, inout, second.bytes);
    apply(binding, first.base, second.base, first.count);
    mb_mpi_payload_pack(&second, inout);
    free(room);
}

static void apply_packed(void *context, const void *in, void *inout, size_t count)
{
    struct mb_mpi_binding *binding = context;
    const struct mb_mpi_type *type = binding->type;
    if (type->solid && type->extent == type->size)
        apply(binding, (uintptr_t)in - (uintptr_t)type->true_lb,
              (uintptr_t)inout - (uintptr_t)type->true_lb, (MPI_Count)count);
    else if (count > 0)
        apply_spread(binding, in, inout, count);
}

bool mb_mpi_op_built_in(MPI_Op handle, const struct mb_mpi_type *type,
                        struct mb_reduction *reduction)
{
    const struct predefined *known = find_predefined(handle);
    if (known == NULL || !(known->families & 1U << type->family) || type->kernel != NULL)
        return false;
    *reduction = (struct mb_reduction){.op = known->op, .type = type->scalar};
    return true;
}

int mb_mpi_op_bind(MPI_Op handle, struct mb_mpi_type *type, struct mb_mpi_binding *binding,
                   struct mb_reduction *reduction)
{
    if (mb_mpi_op_built_in(handle, type, reduction))
        return MPI_SUCCESS;
    const struct predefined *known = find_predefined(handle);
    size_t size = mb_max((size_t)type->size, 1);
    if (known == NULL) {
        struct op *op;
        MB_TRY(find(handle, &op));
        *binding = (struct mb_mpi_binding){op->function, op->large_function, type, MPI_SUCCESS};
        *reduction =
            (struct mb_reduction){MB_OP_USER, 0, apply_packed, binding, size, op->commutes};
        return MPI_SUCCESS;
    }
    MB_TRY(MB_REQUIRE(known->families & 1U << type->family, MPI_ERR_OP,
                      "the operator is not defined for this datatype"));
    *reduction = (struct mb_reduction){MB_OP_USER, 0, type->kernel, handle, size, true};
    return MPI_SUCCESS;
}

static int reduce_packed(const struct mb_reduction *reduction, const struct mb_mpi_payload *in,
                         const struct mb_mpi_payload *inout)
{
    size_t half = mb_round_up(in->bytes, sizeof(max_align_t));
    char *packed = malloc(2 * half);
    MB_TRY(MB_ALLOCATED(packed));
    mb_mpi_payload_pack(in, packed);
    mb_mpi_payload_pack(inout, packed + half);
    mb_status status = mb_reduce_local(reduction, packed, packed + half, in->bytes);
    mb_mpi_payload_unpack(inout, packed + half, in->bytes);
    free(packed);
    return mb_mpi_class_of(status);
}

int mb_mpi_reduce_local(const void *in, void *inout, MPI_Count count, MPI_Datatype type, MPI_Op op)
{
    struct mb_mpi_payload first;
    struct mb_mpi_payload second;
    struct mb_mpi_binding binding = {0};
    struct mb_reduction reduction;
    MB_TRY(mb_mpi_payload_of(in, count, type, &first));
    MB_TRY(mb_mpi_payload_of(inout, count, type, &second));
    MB_TRY(mb_mpi_op_bind(op, first.type, &binding, &reduction));
    if (first.bytes == 0)
        return MPI_SUCCESS;
    MB_TRY(MB_REQUIRE(in != inout, MPI_ERR_BUFFER, "the two buffers are the same"));
    if (mb_mpi_payload_on_device(&first) || mb_mpi_payload_on_device(&second)) {
        MB_TRY(reduce_packed(&reduction, &first, &second));
        return MB_REQUIRE(binding.result == MPI_SUCCESS, binding.result, "malloc failed");
    }
    if (binding.type != NULL) {
        apply(&binding, first.base, second.base, count);
        return MPI_SUCCESS;
    }
    if (!mb_mpi_payload_solid(&first))
        return reduce_packed(&reduction, &first, &second);
    return mb_mpi_class_of(mb_reduce_local(&reduction, in, inout, first.bytes));
}

static int create(struct op model, MPI_Op *handle)
{
    MB_TRY(MB_REQUIRE(model.function || model.large_function, MPI_ERR_ARG, "'function' is NULL"));
    MB_TRY(MB_GIVEN(handle));
    struct op *op = mb_mpi_object_new(&ops);
    MB_TRY(MB_ALLOCATED(op));
    model.object = op->object;
    *op = model;
    *handle = MB_MPI_HANDLE(MPI_Op, op);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Op_create, MPI_User_function *function, int commutes, MPI_Op *op)
{
    return MB_RAISE(NULL, create((struct op){.function = function, .commutes = commutes}, op));
}

MB_MPI_CALL(Op_create_c, MPI_User_function_c *function, int commutes, MPI_Op *op)
{
    struct op model = {.large_function = function, .commutes = commutes};
    return MB_RAISE(NULL, create(model, op));
}

MB_MPI_CALL(Op_commutative, MPI_Op handle, int *commutes)
{
    const struct predefined *known = find_predefined(handle);
    if (known != NULL)
        return MB_RAISE(NULL, mb_mpi_answer(commutes, known->families != 0));
    struct op *op;
    MB_CHECK(NULL, find(handle, &op));
    return MB_RAISE(NULL, mb_mpi_answer(commutes, op->commutes));
}

MB_MPI_CALL(Op_free, MPI_Op *handle)
{
    struct op *op;
    MB_CHECK(NULL, MB_GIVEN(handle));
    MB_CHECK(NULL, find(*handle, &op));
    mb_mpi_object_delete(&ops, &op->object);
    *handle = MPI_OP_NULL;
    return MPI_SUCCESS;
}
