/* Walking the bytes that a buffer, a count and a datatype describe. */
#include "impl/mpi/datatypes/device.h"
#include "impl/util/copy.h"

struct walk {
    enum { PACK, UNPACK, LIST } action;
    size_t left;
    char *packed;
    struct iovec *iov;
    size_t listed;
    uintptr_t run_end;
    bool by_gpu;
};

int mb_mpi_payload_of(const void *buf, MPI_Count count, MPI_Datatype handle,
                      struct mb_mpi_payload *payload)
{
    struct mb_mpi_type *type;
    MPI_Count bytes;
    MB_TRY(MB_REQUIRE(count >= 0, MPI_ERR_COUNT, "the count is negative"));
    MB_TRY(mb_mpi_type_find(handle, &type));
    MB_TRY(MB_REQUIRE(type->committed, MPI_ERR_TYPE, "the datatype is not committed"));
    MB_TRY(MB_REQUIRE(!__builtin_mul_overflow(count, type->size, &bytes), MPI_ERR_COUNT,
                      "the count is too large for this datatype"));
    /* A block of a collective that lies one byte past MPI_BOTTOM looks like MPI_IN_PLACE. */
    bool absolute = mb_mpi_type_is_absolute(type);
    MB_TRY(MB_REQUIRE(bytes == 0 || absolute || (buf != MPI_IN_PLACE && buf != NULL),
                      MPI_ERR_BUFFER,
                      "the buffer is NULL, or MPI_IN_PLACE where that is no option"));
    *payload = (struct mb_mpi_payload){(uintptr_t)buf, count, type, (size_t)bytes};
    return MPI_SUCCESS;
}

static MB_INLINE void visit(struct walk *walk, uintptr_t address, size_t length)
{
    char *run = (char *)address;
    length = mb_min(length, walk->left);
    walk->left -= length;
    if (walk->action != LIST) {
        bool pack = walk->action == PACK;
        if (MB_UNLIKELY(walk->by_gpu))
            mb_mpi_device_begin(&(struct mb_vector){run, length, 0, 1}, walk->packed, pack);
        else
            mb_copy(pack ? walk->packed : run, pack ? run : walk->packed, length);
        walk->packed += length;
        return;
    }
    if (walk->listed == 0 || address != walk->run_end)
        walk->iov[walk->listed++] = (struct iovec){run, 0};
    walk->iov[walk->listed - 1].iov_len += length;
    walk->run_end = address + length;
}

/* Make a vector stand for count copies of itself, stride apart. False if those are no vector. */
static bool repeat(struct mb_vector *vector, MPI_Count count, MPI_Aint stride)
{
    MPI_Aint span;
    if (count == 1)
        return true;
    if (vector->count == 1 && stride == (MPI_Aint)vector->block) {
        vector->block *= (size_t)count;
        return true;
    }
    if (vector->count == 1)
        vector->stride = stride;
    else if (__builtin_mul_overflow(vector->stride, vector->count, &span) || span != stride)
        return false;
    vector->count *= (size_t)count;
    return true;
}

/* For count elements that have some bytes. */
static bool as_vector(const struct mb_mpi_type *type, uintptr_t base, MPI_Count count,
                      struct mb_vector *vector)
{
    const struct mb_mpi_part *part = type->parts;
    if (type->solid)
        *vector =
            (struct mb_vector){(void *)(base + (uintptr_t)type->true_lb), (size_t)type->size, 0, 1};
    else if (type->part_count != 1 ||
             !as_vector(part->type, base + (uintptr_t)part->displacement, part->length, vector) ||
             !repeat(vector, part->blocks, part->stride))
        return false;
    return repeat(vector, count, type->extent);
}

bool mb_mpi_payload_vector(const struct mb_mpi_payload *payload, struct mb_vector *vector)
{
    return payload->bytes > 0 && as_vector(payload->type, payload->base, payload->count, vector);
}

static MB_NOINLINE void visit_vector(struct walk *walk, struct mb_vector vector)
{
    size_t all = vector.count;
    if (all * vector.block > walk->left)
        vector.count = walk->left / vector.block;
    if (MB_UNLIKELY(walk->by_gpu))
        mb_mpi_device_begin(&vector, walk->packed, walk->action == PACK);
    else if (walk->action == PACK)
        mb_copy_vector(&vector, walk->packed, true);
    else
        mb_copy_vector(&vector, walk->packed, false);
    walk->packed += vector.count * vector.block;
    walk->left -= vector.count * vector.block;
    if (vector.count < all)
        visit(walk, (uintptr_t)vector.base + vector.count * (uintptr_t)vector.stride, vector.block);
}

static void walk_elements(struct walk *walk, const struct mb_mpi_type *type, uintptr_t base,
                          MPI_Count count);

static MB_INLINE void walk_block(struct walk *walk, const struct mb_mpi_type *type, uintptr_t base,
                                 MPI_Count count)
{
    struct mb_vector vector;
    if (type->size == 0 || count == 0)
        return;
    if (type->solid && (count == 1 || type->extent == type->size))
        visit(walk, base + (uintptr_t)type->true_lb, (size_t)(count * type->size));
    else if (walk->action != LIST && as_vector(type, base, count, &vector))
        visit_vector(walk, vector);
    else
        walk_elements(walk, type, base, count);
}

static void walk_parts(struct walk *walk, const struct mb_mpi_type *type, uintptr_t base)
{
    for (size_t i = 0; i < type->part_count; i++) {
        const struct mb_mpi_part *part = &type->parts[i];
        uintptr_t at = base + (uintptr_t)part->displacement;
        for (MPI_Count block = 0; block < part->blocks && walk->left > 0; block++) {
            walk_block(walk, part->type, at, part->length);
            at += (uintptr_t)part->stride;
        }
    }
}

static void walk_elements(struct walk *walk, const struct mb_mpi_type *type, uintptr_t base,
                          MPI_Count count)
{
    for (MPI_Count i = 0; i < count && walk->left > 0; i++, base += (uintptr_t)type->extent) {
        struct mb_vector vector;
        if (type->solid)
            visit(walk, base + (uintptr_t)type->true_lb, (size_t)type->size);
        else if (walk->action != LIST && as_vector(type, base, 1, &vector))
            visit_vector(walk, vector);
        else
            walk_parts(walk, type, base);
    }
}

static size_t walk_payload(struct walk walk, const struct mb_mpi_payload *payload)
{
    if (walk.left == 0)
        return 0;
    walk.by_gpu = MB_UNLIKELY(mb_mpi.gpu != NULL) && walk.action != LIST &&
                  (mb_mpi_payload_on_device(payload) || mb_gpu_holds(mb_mpi.gpu, walk.packed));
    walk_block(&walk, payload->type, payload->base, payload->count);
    if (walk.by_gpu)
        mb_mpi_device_finish();
    return walk.listed;
}

void mb_mpi_payload_pack(const struct mb_mpi_payload *payload, void *packed)
{
    walk_payload((struct walk){PACK, payload->bytes, .packed = packed}, payload);
}

void mb_mpi_payload_unpack(const struct mb_mpi_payload *payload, const void *packed, size_t bytes)
{
    walk_payload((struct walk){UNPACK, bytes, .packed = (char *)packed}, payload);
}

size_t mb_mpi_payload_list(const struct mb_mpi_payload *payload, struct iovec *iov)
{
    return walk_payload((struct walk){LIST, payload->bytes, .iov = iov}, payload);
}

/* Convert an amount of a sequence of type from bytes to basic elements, or back. */
static MPI_Count convert(const struct mb_mpi_type *type, MPI_Count amount, bool from_bytes)
{
    MPI_Count converted = 0;
    while (amount > 0) {
        MPI_Count unit = from_bytes ? type->size : type->elements;
        if (unit == 0 || (type->part_count == 0 && amount % unit != 0))
            return -1;
        converted += amount / unit * (from_bytes ? type->elements : type->size);
        amount %= unit;
        /* Pass over the parts that are wholly there, and go down into the one that is not. */
        for (const struct mb_mpi_part *part = type->parts; amount > 0; part++) {
            MPI_Count bytes = part->blocks * part->length * part->type->size;
            MPI_Count elements = part->blocks * part->length * part->type->elements;
            if (amount < (from_bytes ? bytes : elements)) {
                type = part->type;
                break;
            }
            amount -= from_bytes ? bytes : elements;
            converted += from_bytes ? elements : bytes;
        }
    }
    return converted;
}

MPI_Count mb_mpi_elements_in(const struct mb_mpi_type *type, MPI_Count bytes)
{
    return convert(type, bytes, true);
}

MPI_Count mb_mpi_bytes_of(const struct mb_mpi_type *type, MPI_Count elements)
{
    return convert(type, elements, false);
}
