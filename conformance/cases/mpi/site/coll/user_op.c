/* Two user operators on MPI_UINT64_T, in any layout. The library may call them from any thread. */
#include "conformance/cases/mpi/site/coll/trial.h"
#include <stdlib.h>

#define MOST_TYPES 256

static struct {
    MPI_Datatype handle;
    const struct mb_typemap *map;
} known[MOST_TYPES];
static bool met_unknown;

/* The ordered one composes maps x -> ax + b, where a is odd so that nothing is forgotten. */
uint64_t coll_op_apply(int op, uint64_t in, uint64_t inout)
{
    if (op == OP_COMMUTING)
        return in + inout + 977;
    uint32_t a = (uint32_t)(in >> 32) | 1, b = (uint32_t)in;
    uint32_t next_a = (uint32_t)(inout >> 32) | 1, next_b = (uint32_t)inout;
    return (uint64_t)(a * next_a) << 32 | (a * next_b + b);
}

void coll_op_learn(MPI_Datatype handle, const struct mb_typemap *map)
{
    for (int i = 0; i < MOST_TYPES; i++) {
        if (map != NULL ? known[i].map == NULL
                        : known[i].map != NULL && known[i].handle == handle) {
            known[i].handle = handle;
            known[i].map = map;
            return;
        }
    }
}

static const struct mb_typemap *map_of(MPI_Datatype handle)
{
    for (int i = 0; i < MOST_TYPES; i++)
        if (known[i].map != NULL && known[i].handle == handle)
            return known[i].map;
    return NULL;
}

static void operate(int op, void *in, void *inout, int64_t items, MPI_Datatype handle)
{
    const struct mb_typemap basic = mb_typemap_basic(MB_BASIC_UINT64_T);
    const struct mb_typemap *map = handle == MPI_UINT64_T ? &basic : map_of(handle);
    if (map == NULL) {
        met_unknown = true;
        return;
    }
    int64_t count = items * mb_typemap_shape(map).elements;
    uint64_t *left = malloc((2 * count + 1) * sizeof *left);
    if (left == NULL)
        abort();
    uint64_t *right = left + count;
    mb_typemap_gather(map, items, count, in, left);
    mb_typemap_gather(map, items, count, inout, right);
    for (int64_t i = 0; i < count; i++)
        right[i] = coll_op_apply(op, left[i], right[i]);
    mb_typemap_scatter(map, items, count, right, inout);
    free(left);
}

#define OPERATOR(name, op, length)                                                                 \
    static void name(void *in, void *inout, __typeof__(length) *items, MPI_Datatype *type)         \
    {                                                                                              \
        operate(op, in, inout, *items, *type);                                                     \
    }
OPERATOR(commuting, OP_COMMUTING, int)
OPERATOR(ordered, OP_ORDERED, int)
OPERATOR(commuting_c, OP_COMMUTING, MPI_Count)
OPERATOR(ordered_c, OP_ORDERED, MPI_Count)

MPI_Op coll_op_create(struct mb_case *c, int op, bool large)
{
    MPI_Op handle;
    if (large)
        CALL(MPI_Op_create_c, op == OP_ORDERED ? ordered_c : commuting_c, op != OP_ORDERED,
             &handle);
    else
        CALL(MPI_Op_create, op == OP_ORDERED ? ordered : commuting, op != OP_ORDERED, &handle);
    return handle;
}

void coll_op_expect_known_types(struct mb_case *c)
{
    mb_case_expect(c, "operator_type", !met_unknown, "the operator to get the call's datatype",
                   "another handle");
    met_unknown = false;
}
