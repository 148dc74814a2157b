/* Accumulates and atomics. Each holds the target's accumulate lock while it gets the old elements,
 * combines them and puts them back, and is over when its call returns. That makes every operator
 * and datatype atomic with every other, over any mix of links, and keeps an origin's in order. */
#include "impl/mpi/collectives/op.h"
#include "impl/mpi/datatypes/device.h"
#include "impl/mpi/windows/window.h"
#include "impl/util/copy.h"
#include <stdlib.h>

struct buffer {
    const void *buf;
    MPI_Count count;
    MPI_Datatype type;
};

struct update {
    MPI_Op op;
    struct mb_reduction reduction; /* unless op is MPI_REPLACE or MPI_NO_OP */
    const void *compare;           /* if given, replace only what is equal to this */
    struct mb_mpi_payload origin;
    struct mb_mpi_payload remote;
    struct mb_mpi_payload result; /* its type is NULL if there is none */
};

static bool combines(MPI_Op op)
{
    return op != MPI_REPLACE && op != MPI_NO_OP;
}

/* Whether type is made of one predefined type alone, and of *element if that is set already. */
static bool made_of(struct mb_mpi_type *type, struct mb_mpi_type **element)
{
    if (type->family == MB_MPI_PAIR || type->part_count == 0) {
        if (*element == NULL && type->size > 0)
            *element = type;
        return *element == type || type->size == 0;
    }
    for (const struct mb_mpi_part *part = type->parts; part < type->parts + type->part_count;
         part++) {
        if (part->blocks > 0 && part->length > 0 && !made_of(part->type, element))
            return false;
    }
    return true;
}

static int bind_operator(struct update *update)
{
    struct mb_mpi_type *element = NULL;
    struct mb_mpi_binding binding = {0};
    MB_TRY(
        MB_REQUIRE(made_of(update->remote.type, &element) && made_of(update->origin.type, &element),
                   MPI_ERR_TYPE, "the datatypes are not made of one and the same basic type"));
    MB_TRY(mb_mpi_op_bind(update->op, element, &binding, &update->reduction));
    return MB_REQUIRE(binding.type == NULL, MPI_ERR_OP, "a window takes only predefined operators");
}

static struct mb_mpi_payload as_bytes(void *buf, size_t bytes)
{
    struct mb_mpi_type *byte = &mb_mpi_predefined[mb_mpi_predefined_index(MPI_BYTE)];
    return (struct mb_mpi_payload){(uintptr_t)buf, (MPI_Count)bytes, byte, bytes};
}

/* Waits after a failure too, as the buffers are about to go. */
static int move_now(struct mb_mpi_target *target, bool put, struct mb_mpi_payload local,
                    const struct mb_mpi_payload *remote)
{
    int result = mb_mpi_target_move(target, put, &local, remote);
    MB_TRY(mb_mpi_target_drain(target));
    return result;
}

/* old has room for the target's elements, and in holds the origin's, both packed. */
static int modify(struct mb_mpi_target *target, const struct update *update, char *in, char *old)
{
    size_t bytes = update->origin.bytes;
    if (update->result.type != NULL || combines(update->op))
        MB_TRY(move_now(target, false, as_bytes(old, update->remote.bytes), &update->remote));
    max_align_t expected;
    if (update->compare != NULL)
        mb_mpi_copy(&expected, update->compare, bytes);
    bool differs = update->compare != NULL && memcmp(&expected, old, bytes) != 0;
    if (update->result.type != NULL)
        mb_mpi_payload_unpack(&update->result, old, update->remote.bytes);
    if (bytes == 0 || differs)
        return MPI_SUCCESS;
    if (combines(update->op))
        MB_TRY(mb_mpi_class_of(mb_reduce_local(&update->reduction, in, old, bytes)));
    return move_now(target, true, as_bytes(combines(update->op) ? old : in, bytes),
                    &update->remote);
}

static int modify_alone(struct mb_mpi_target *target, const struct update *update, char *in,
                        char *old)
{
    if (target->lock == MPI_LOCK_EXCLUSIVE)
        return modify(target, update, in, old);
    MB_TRY(mb_mpi_target_exclude(target));
    return mb_mpi_target_readmit(target, modify(target, update, in, old));
}

static int apply(struct mb_mpi_target *target, const struct update *update)
{
    _Alignas(max_align_t) char small[256];
    size_t half = mb_round_up(update->remote.bytes, sizeof(max_align_t));
    char *room = half <= sizeof small / 2 ? small : reallocarray(NULL, 2, half);
    MB_TRY(MB_ALLOCATED(room));
    /* Packing also aligns the elements, and copies a source that the result may overwrite. */
    char *in = room + half;
    if (update->result.type == NULL && update->origin.type->predefined &&
        mb_mpi_payload_solid(&update->origin) && !mb_mpi_payload_on_device(&update->origin))
        in = mb_mpi_payload_start(&update->origin);
    else
        mb_mpi_payload_pack(&update->origin, in);
    mb_mpi_window_poll();
    mb_mpi_target_hold(target);
    int result = modify_alone(target, update, in, room);
    mb_mpi_target_release(target);
    if (room != small)
        free(room);
    return result;
}

static MB_NOINLINE int accumulate_in_full(struct mb_mpi_window *win, struct buffer origin,
                                          const struct buffer *result, struct mb_mpi_destination to,
                                          MPI_Op op, const void *compare)
{
    struct update update = {.op = op, .compare = compare};
    struct mb_mpi_target *target;
    MB_TRY(MB_REQUIRE(op != MPI_OP_NULL && (op != MPI_NO_OP || result != NULL), MPI_ERR_OP,
                      "the operator is null, or MPI_NO_OP in a call that fetches nothing"));
    if (op != MPI_NO_OP)
        MB_TRY(mb_mpi_payload_of(origin.buf, origin.count, origin.type, &update.origin));
    if (result != NULL)
        MB_TRY(mb_mpi_payload_of(result->buf, result->count, result->type, &update.result));
    MB_TRY(mb_mpi_access_begin(win, to, &target, &update.remote));
    if (target == NULL)
        return MPI_SUCCESS;
    MB_TRY(mb_mpi_check_fit(&update.origin, &update.remote));
    if (result != NULL)
        MB_TRY(mb_mpi_check_fit(&update.remote, &update.result));
    if (update.remote.bytes == 0)
        return MPI_SUCCESS;
    if (combines(op))
        MB_TRY(bind_operator(&update));
    return apply(target, &update);
}

static bool overlap(const void *first, const void *second, size_t bytes)
{
    return (uintptr_t)first - (uintptr_t)second + bytes < 2 * bytes;
}

#define ADD(type, in, inout)                                                                       \
    do {                                                                                           \
        type terms[2];                                                                             \
        memcpy(&terms[0], in, sizeof(type));                                                       \
        memcpy(&terms[1], inout, sizeof(type));                                                    \
        terms[0] += terms[1];                                                                      \
        memcpy(inout, &terms[0], sizeof(type));                                                    \
    } while (0)

/* Most atomics add to a counter, which takes less time than finding the loop for it. */
static MB_INLINE mb_status combine(const struct mb_reduction *reduction, const void *in,
                                   void *inout, size_t bytes)
{
    enum mb_type type = reduction->type;
    bool sum = reduction->op == MB_OP_SUM;
    if (sum && bytes == sizeof(uint64_t) && (type == MB_TYPE_INT64 || type == MB_TYPE_UINT64))
        ADD(uint64_t, in, inout);
    else if (sum && bytes == sizeof(uint32_t) && (type == MB_TYPE_INT32 || type == MB_TYPE_UINT32))
        ADD(uint32_t, in, inout);
    else
        return mb_reduce_local(reduction, in, inout, bytes);
    return MB_OK;
}

/* The same steps as apply(), on a target whose memory and lock are in this process. */
static MB_INLINE int apply_in_place(struct mb_mpi_target *target, char *there, size_t bytes,
                                    const void *in, void *result,
                                    const struct mb_reduction *reduction, const void *compare)
{
    bool locks = target->lock != MPI_LOCK_EXCLUSIVE;
    mb_mpi_target_poll(target);
    /* The acquire pairs with the release below, or with the atomic in mb_mpi_target_readmit(). */
    for (unsigned polls = 0;
         locks && atomic_exchange_explicit(target->accumulate_lock, 1, memory_order_acquire) != 0;)
        mb_mpi_idle(&polls);
    mb_status status = MB_OK;
    bool differs = compare != NULL && memcmp(compare, there, bytes) != 0;
    if (result != NULL)
        mb_copy(result, there, bytes);
    if (reduction != NULL)
        status = combine(reduction, in, there, bytes);
    else if (in != NULL && !differs)
        mb_copy(there, in, bytes);
    if (locks)
        atomic_store_explicit(target->accumulate_lock, 0, memory_order_release);
    return mb_mpi_class_of(status);
}

/* result and compare may be NULL. */
static MB_INLINE int accumulate(struct mb_mpi_window *win, struct buffer origin,
                                const struct buffer *result, struct mb_mpi_destination to,
                                MPI_Op op, const void *compare)
{
    size_t bytes = 0;
    const struct buffer *given = op == MPI_NO_OP && result != NULL ? result : &origin;
    const void *in = given == &origin ? origin.buf : NULL;
    void *out = result != NULL ? (void *)result->buf : NULL;
    char *there = mb_mpi_access_plain(win, to, given->buf, given->count, given->type, &bytes);
    struct mb_reduction reduction;
    bool reduces = in != NULL && op != MPI_REPLACE;
    if (there == NULL || overlap(in, there, bytes) ||
        (result != NULL && (result->count != to.count || result->type != to.type ||
                            !mb_mpi_plain_bytes(out, to.count, to.type, &bytes) ||
                            overlap(in, out, bytes) || overlap(out, there, bytes))) ||
        (reduces && !mb_mpi_op_built_in(op, mb_mpi_type_lookup(to.type), &reduction)))
        return accumulate_in_full(win, origin, result, to, op, compare);
    return apply_in_place(&win->targets[to.rank], there, bytes, in, out,
                          reduces ? &reduction : NULL, compare);
}

/* Do work, if there is a place for the request that stands for it. */
#define REQUESTED(request, work)                                                                   \
    (mb_mpi_give_finished(request) == MPI_SUCCESS ? (work) : MPI_ERR_ARG)

#define ORIGIN(count_t) const void *buf, count_t count, MPI_Datatype type
#define RESULT(count_t) void *result, count_t result_count, MPI_Datatype result_type
#define TARGET(count_t)                                                                            \
    int rank, MPI_Aint displacement, count_t target_count, MPI_Datatype target_type, MPI_Op op,    \
        MPI_Win handle
#define ACCUMULATE(fetched)                                                                        \
    accumulate(win, (struct buffer){buf, count, type}, fetched,                                    \
               (struct mb_mpi_destination){rank, displacement, target_count, target_type}, op,     \
               NULL)
#define FETCHED (&(struct buffer){result, result_count, result_type})

#define CALLS(suffix, count_t)                                                                     \
    MB_MPI_CALL(Accumulate##suffix, ORIGIN(count_t), TARGET(count_t))                              \
    {                                                                                              \
        MB_ON_WINDOW(handle, ACCUMULATE(NULL));                                                    \
    }                                                                                              \
    MB_MPI_CALL(Raccumulate##suffix, ORIGIN(count_t), TARGET(count_t), MPI_Request *request)       \
    {                                                                                              \
        MB_ON_WINDOW(handle, REQUESTED(request, ACCUMULATE(NULL)));                                \
    }                                                                                              \
    MB_MPI_CALL(Get_accumulate##suffix, ORIGIN(count_t), RESULT(count_t), TARGET(count_t))         \
    {                                                                                              \
        MB_ON_WINDOW(handle, ACCUMULATE(FETCHED));                                                 \
    }                                                                                              \
    MB_MPI_CALL(Rget_accumulate##suffix, ORIGIN(count_t), RESULT(count_t), TARGET(count_t),        \
                MPI_Request *request)                                                              \
    {                                                                                              \
        MB_ON_WINDOW(handle, REQUESTED(request, ACCUMULATE(FETCHED)));                             \
    }

CALLS(, int)
CALLS(_c, MPI_Count)

static MB_INLINE int on_one_element(struct mb_mpi_window *win, const void *buf, void *result,
                                    struct mb_mpi_destination to, MPI_Op op, const void *compare)
{
    struct mb_mpi_type *type;
    MB_TRY(mb_mpi_type_find(to.type, &type));
    MB_TRY(MB_REQUIRE(type->part_count == 0 || type->family == MB_MPI_PAIR, MPI_ERR_TYPE,
                      "the datatype is not predefined"));
    MB_TRY(MB_REQUIRE(compare == NULL || type->family == MB_MPI_INTEGER ||
                          type->family == MB_MPI_LOGICAL || type->family == MB_MPI_BYTES,
                      MPI_ERR_TYPE, "only integers, logicals and bytes can be compared"));
    return accumulate(win, (struct buffer){buf, 1, to.type}, &(struct buffer){result, 1, to.type},
                      to, op, compare);
}

MB_MPI_CALL(Fetch_and_op, const void *buf, void *result, MPI_Datatype type, int rank,
            MPI_Aint displacement, MPI_Op op, MPI_Win handle)
{
    struct mb_mpi_destination to = {rank, displacement, 1, type};
    MB_ON_WINDOW(handle, on_one_element(win, buf, result, to, op, NULL));
}

MB_MPI_CALL(Compare_and_swap, const void *buf, const void *compare, void *result, MPI_Datatype type,
            int rank, MPI_Aint displacement, MPI_Win handle)
{
    struct mb_mpi_destination to = {rank, displacement, 1, type};
    MB_ON_WINDOW(handle, compare != NULL
                             ? on_one_element(win, buf, result, to, MPI_REPLACE, compare)
                             : mb_mpi_fault(MPI_ERR_BUFFER, "'compare' is NULL"));
}
