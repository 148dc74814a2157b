/* The external32 representation: big-endian numbers of fixed sizes, with no gaps. */
#include "impl/mpi/datatypes/device.h"
#include <stdlib.h>
#include <string.h>

enum { WIDEST = 16 };

static size_t byte_at(size_t significance, size_t size)
{
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? size - 1 - significance : significance;
}

/* Convert one number. An integer that is narrower outside loses its upper bytes. */
static void convert(const struct mb_mpi_type *type, unsigned char *native, unsigned char *external,
                    bool pack)
{
    size_t numbers =
        type->family == MB_MPI_COMPLEX || type == mb_mpi_type_lookup(MPI_COMPLEX4) ? 2 : 1;
    size_t size = (size_t)type->size / numbers;
    size_t outer = (size_t)type->external_size / numbers;
    for (size_t n = 0; n < numbers; n++, native += size, external += outer) {
        unsigned char bytes[WIDEST];
        size_t width = type->extended ? sizeof(mb_mpi_quad) : size;
        long double extended = 0;
        mb_mpi_quad quad;
        if (pack) {
            memcpy(type->extended ? (void *)&extended : bytes, native, size);
            if (type->extended)
                memcpy(bytes, &(mb_mpi_quad){extended}, width);
            for (size_t i = 0; i < outer; i++)
                external[outer - 1 - i] = bytes[byte_at(i, width)];
            continue;
        }
        bool negative =
            type->family == MB_MPI_INTEGER && type->scalar == MB_TYPE_INT64 && external[0] > 127;
        for (size_t i = 0; i < width; i++)
            bytes[byte_at(i, width)] = i < outer ? external[outer - 1 - i] : negative ? 255 : 0;
        if (type->extended) {
            memcpy(&quad, bytes, width);
            extended = (long double)quad;
        }
        memcpy(native, type->extended ? (void *)&extended : bytes, size);
    }
}

/* Where a walk has got to, in host memory. */
struct place {
    unsigned char *external;
    unsigned char *packed; /* if not NULL, the numbers lie end to end from here */
};

static void walk(const struct mb_mpi_type *type, uintptr_t base, MPI_Count count, struct place *at,
                 bool pack)
{
    for (; count > 0 && type->size > 0; count--, base += (uintptr_t)type->extent) {
        if (type->part_count == 0) {
            convert(type, at->packed ?: (unsigned char *)base, at->external, pack);
            at->external += type->external_size;
            if (at->packed != NULL)
                at->packed += type->size;
        }
        for (size_t i = 0; i < type->part_count; i++) {
            const struct mb_mpi_part *part = &type->parts[i];
            uintptr_t start = base + (uintptr_t)part->displacement;
            for (MPI_Count block = 0; block < part->blocks;
                 block++, start += (uintptr_t)part->stride)
                walk(part->type, start, part->length, at, pack);
        }
    }
}

/* Device memory is copied to the host whole, and not number by number. */
int mb_mpi_payload_convert(const struct mb_mpi_payload *payload, void *external, bool pack)
{
    if (!mb_mpi_payload_on_device(payload) && !mb_gpu_holds(mb_mpi.gpu, external)) {
        walk(payload->type, payload->base, payload->count, &(struct place){external}, pack);
        return MPI_SUCCESS;
    }
    size_t external_bytes = (size_t)(payload->count * payload->type->external_size);
    unsigned char *packed = malloc(payload->bytes + external_bytes);
    MB_TRY(MB_ALLOCATED(packed));
    unsigned char *converted = packed + payload->bytes;
    if (pack)
        mb_mpi_payload_pack(payload, packed);
    else
        mb_mpi_copy(converted, external, external_bytes);
    walk(payload->type, payload->base, payload->count, &(struct place){converted, packed}, pack);
    if (pack)
        mb_mpi_copy(external, converted, external_bytes);
    else
        mb_mpi_payload_unpack(payload, packed, payload->bytes);
    free(packed);
    return MPI_SUCCESS;
}
