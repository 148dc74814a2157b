/* The external32 representation: big-endian numbers of fixed sizes, with no gaps. */
#include "impl/mpi/datatypes/device.h"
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
        unsigned char bytes[WIDEST], outside[WIDEST];
        size_t width = type->extended ? sizeof(mb_mpi_quad) : size;
        long double extended = 0;
        mb_mpi_quad quad;
        if (pack) {
            mb_mpi_copy(type->extended ? (void *)&extended : bytes, native, size);
            if (type->extended)
                memcpy(bytes, &(mb_mpi_quad){extended}, width);
            for (size_t i = 0; i < outer; i++)
                outside[outer - 1 - i] = bytes[byte_at(i, width)];
            mb_mpi_copy(external, outside, outer);
            continue;
        }
        mb_mpi_copy(outside, external, outer);
        bool negative =
            type->family == MB_MPI_INTEGER && type->scalar == MB_TYPE_INT64 && outside[0] > 127;
        for (size_t i = 0; i < width; i++)
            bytes[byte_at(i, width)] = i < outer ? outside[outer - 1 - i] : negative ? 255 : 0;
        if (type->extended) {
            memcpy(&quad, bytes, width);
            extended = (long double)quad;
        }
        mb_mpi_copy(native, type->extended ? (void *)&extended : bytes, size);
    }
}

static unsigned char *walk(const struct mb_mpi_type *type, uintptr_t base, MPI_Count count,
                           unsigned char *external, bool pack)
{
    for (; count > 0 && type->size > 0; count--, base += (uintptr_t)type->extent) {
        if (type->part_count == 0) {
            convert(type, (unsigned char *)base, external, pack);
            external += type->external_size;
        }
        for (size_t i = 0; i < type->part_count; i++) {
            const struct mb_mpi_part *part = &type->parts[i];
            uintptr_t at = base + (uintptr_t)part->displacement;
            for (MPI_Count block = 0; block < part->blocks; block++, at += (uintptr_t)part->stride)
                external = walk(part->type, at, part->length, external, pack);
        }
    }
    return external;
}

void mb_mpi_payload_convert(const struct mb_mpi_payload *payload, void *external, bool pack)
{
    walk(payload->type, payload->base, payload->count, external, pack);
}
