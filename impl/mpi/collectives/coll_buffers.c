/* The buffers of a collective. */
#include "impl/mpi/collectives/collective.h"
#include <stdlib.h>

MPI_Count mb_mpi_operand_count(const struct mb_mpi_operand *operand, int block)
{
    return operand->large_counts ? ((const MPI_Count *)operand->counts)[block]
                                 : ((const int *)operand->counts)[block];
}

static MPI_Aint displacement(const struct mb_mpi_operand *operand, int block)
{
    return operand->large_displs ? ((const MPI_Aint *)operand->displs)[block]
                                 : ((const int *)operand->displs)[block];
}

int mb_mpi_operand_block(const struct mb_mpi_operand *operand, int block,
                         struct mb_mpi_transfer *transfer)
{
    MB_TRY(MB_REQUIRE(!operand->listed || (operand->counts != NULL && operand->displs != NULL),
                      MPI_ERR_ARG, "a list is NULL"));
    MB_TRY(
        MB_REQUIRE(operand->buf != MPI_IN_PLACE, MPI_ERR_BUFFER, "MPI_IN_PLACE is no option here"));
    transfer->count = operand->listed ? mb_mpi_operand_count(operand, block) : operand->count;
    transfer->type = operand->types != NULL ? operand->types[block] : operand->type;
    uintptr_t shift = operand->listed ? (uintptr_t)displacement(operand, block)
                                      : (uintptr_t)block * (uintptr_t)operand->count;
    const struct mb_mpi_type *type = mb_mpi_type_lookup(transfer->type);
    if (operand->types == NULL && type != NULL)
        shift *= (uintptr_t)type->extent;
    transfer->buf = (const void *)((uintptr_t)operand->buf + shift);
    return MPI_SUCCESS;
}

static int add_payload(struct mb_mpi_coll_buffer *side, const void *buf, MPI_Count count,
                       MPI_Datatype type)
{
    struct mb_mpi_payload *payload = &side->payloads[side->payload_count];
    MB_TRY(mb_mpi_payload_of(buf, count, count == 0 && type == MPI_DATATYPE_NULL ? MPI_BYTE : type,
                             payload));
    mb_mpi_type_hold(payload->type);
    side->payload_count++;
    return MPI_SUCCESS;
}

static int make_packed(struct mb_mpi_coll_buffer *side, size_t bytes)
{
    side->address = side->packed = malloc(bytes + 1);
    return MB_ALLOCATED(side->packed);
}

static int open_even(const struct mb_mpi_operand *operand, int blocks,
                     struct mb_mpi_coll_buffer *side)
{
    MPI_Count count;
    MB_TRY(MB_REQUIRE(!__builtin_mul_overflow(operand->count, blocks, &count), MPI_ERR_COUNT,
                      "the count is too large"));
    side->payloads = &side->whole;
    MB_TRY(add_payload(side, operand->buf, count, operand->type));
    side->block_bytes = (size_t)(operand->count * side->whole.type->size);
    side->address = mb_mpi_payload_start(&side->whole);
    return mb_mpi_payload_solid(&side->whole) ? MPI_SUCCESS : make_packed(side, side->whole.bytes);
}

/* As mb_mpi_plain_bytes(), for every block. */
static bool list_plain_blocks(const struct mb_mpi_operand *operand, int blocks,
                              struct mb_mpi_coll_buffer *side)
{
    size_t size = 0;
    if (operand->types != NULL || operand->counts == NULL || operand->displs == NULL ||
        !mb_mpi_plain_bytes(operand->buf, 1, operand->type, &size))
        return false;
    for (int i = 0; i < blocks; i++) {
        if (!mb_mpi_plain_bytes(operand->buf, mb_mpi_operand_count(operand, i), operand->type,
                                &side->bytes[i]))
            return false;
        side->offsets[i] =
            side->bytes[i] > 0 ? (ptrdiff_t)((size_t)displacement(operand, i) * size) : 0;
    }
    side->address = (void *)operand->buf;
    return true;
}

static int list_blocks(const struct mb_mpi_operand *operand, int blocks,
                       struct mb_mpi_coll_buffer *side)
{
    side->payloads = malloc((size_t)blocks * sizeof *side->payloads);
    MB_TRY(MB_ALLOCATED(side->payloads));
    for (int i = 0; i < blocks; i++) {
        struct mb_mpi_transfer block;
        MB_TRY(mb_mpi_operand_block(operand, i, &block));
        MB_TRY(add_payload(side, block.buf, block.count, block.type));
        side->bytes[i] = side->payloads[i].bytes;
    }
    return MPI_SUCCESS;
}

int mb_mpi_coll_buffer_open_in_full(const struct mb_mpi_operand *operand, int blocks,
                                    struct mb_mpi_coll_buffer *side)
{
    if (!operand->listed)
        return open_even(operand, blocks, side);
    side->bytes = malloc((size_t)blocks * (sizeof *side->bytes + sizeof *side->offsets));
    MB_TRY(MB_ALLOCATED(side->bytes));
    side->offsets = (ptrdiff_t *)(side->bytes + blocks);
    if (list_plain_blocks(operand, blocks, side))
        return MPI_SUCCESS;
    MB_TRY(list_blocks(operand, blocks, side));
    bool solid = true;
    for (int i = 0; i < blocks; i++) {
        solid = solid && mb_mpi_payload_solid(&side->payloads[i]);
        if (side->address == NULL)
            side->address = mb_mpi_payload_start(&side->payloads[i]);
    }
    size_t total = 0;
    for (int i = 0; i < blocks; total += side->bytes[i++]) {
        uintptr_t start = (uintptr_t)mb_mpi_payload_start(&side->payloads[i]);
        size_t offset = solid ? start - (uintptr_t)side->address : total;
        side->offsets[i] = side->bytes[i] > 0 ? (ptrdiff_t)offset : 0;
    }
    return solid ? MPI_SUCCESS : make_packed(side, total);
}

void mb_mpi_coll_buffer_close_in_full(struct mb_mpi_coll_buffer *side)
{
    for (int i = 0; i < side->payload_count; i++)
        mb_mpi_type_drop(side->payloads[i].type);
    if (side->packed != NULL)
        free(side->packed);
    if (side->payloads != NULL && side->payloads != &side->whole)
        free(side->payloads);
    free(side->bytes);
}

void mb_mpi_coll_buffer_pack(const struct mb_mpi_coll_buffer *side)
{
    char *at = side->packed;
    for (int i = 0; i < side->payload_count; at += side->payloads[i++].bytes)
        mb_mpi_payload_pack(&side->payloads[i], at);
}

void mb_mpi_coll_buffer_unpack(const struct mb_mpi_coll_buffer *side)
{
    const char *at = side->packed;
    for (int i = 0; i < side->payload_count; at += side->payloads[i++].bytes)
        mb_mpi_payload_unpack(&side->payloads[i], at, side->payloads[i].bytes);
}
