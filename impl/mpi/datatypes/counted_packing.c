/* Packing, in the machine's own representation and in external32. */
#include "impl/mpi/counted.h"
#include "impl/mpi/datatypes/type.h"
#include <string.h>

static int check_format(const char *format)
{
    return MB_REQUIRE(format != NULL && strcmp(format, "external32") == 0,
                      MPI_ERR_UNSUPPORTED_DATAREP, "the only representation is external32");
}

/* -1 if it is too large. */
static MPI_Count packed_size(const struct mb_mpi_type *type, MPI_Count count, bool external)
{
    MPI_Count bytes;
    return __builtin_mul_overflow(count, external ? type->external_size : type->size, &bytes)
               ? -1
               : bytes;
}

struct packing {
    bool pack;
    bool external;
    const void *packed;
    MPI_Count size;
};

static int move(const void *buf, MPI_Count count, MPI_Datatype type, struct packing how,
                MPI_Count *position)
{
    struct mb_mpi_payload payload;
    MB_TRY(mb_mpi_payload_of(buf, count, type, &payload));
    MPI_Count bytes = packed_size(payload.type, count, how.external);
    MB_TRY(MB_REQUIRE(*position >= 0 && how.size >= 0, MPI_ERR_ARG,
                      "the position or the size is not valid"));
    MB_TRY(MB_REQUIRE(how.packed != NULL || bytes == 0, MPI_ERR_BUFFER, "the buffer is NULL"));
    MB_TRY(MB_REQUIRE(bytes >= 0 && bytes <= how.size - *position, MPI_ERR_TRUNCATE,
                      "%lld bytes reach past the end of the packed buffer", (long long)bytes));
    if (bytes == 0)
        return MPI_SUCCESS;
    char *at = (char *)how.packed + *position;
    if (how.external)
        MB_TRY(mb_mpi_payload_convert(&payload, at, how.pack));
    else if (how.pack)
        mb_mpi_payload_pack(&payload, at);
    else
        mb_mpi_payload_unpack(&payload, at, payload.bytes);
    *position += bytes;
    return MPI_SUCCESS;
}

static int move_native(const void *buf, mb_count count, MPI_Datatype type, struct packing how,
                       mb_count *position, MPI_Comm comm)
{
    MB_TRY(mb_mpi_comm_find(comm, &(struct mb_mpi_comm *){NULL}));
    MB_TRY(MB_GIVEN(position));
    MPI_Count at = *position;
    MB_TRY(move(buf, count, type, how, &at));
    *position = (mb_count)at;
    return MPI_SUCCESS;
}

static int move_external(const char *format, const void *buf, mb_count count, MPI_Datatype type,
                         struct packing how, mb_bytes *position)
{
    MB_TRY(check_format(format));
    MB_TRY(MB_GIVEN(position));
    MPI_Count at = *position;
    MB_TRY(move(buf, count, type, how, &at));
    *position = (mb_bytes)at;
    return MPI_SUCCESS;
}

MB_MPI_COUNTED(Pack, const void *buf, mb_count count, MPI_Datatype type, void *packed,
               mb_count size, mb_count *position, MPI_Comm comm)
{
    struct packing how = {true, false, packed, size};
    return MB_RAISE(comm, move_native(buf, count, type, how, position, comm));
}

MB_MPI_COUNTED(Unpack, const void *packed, mb_count size, mb_count *position, void *buf,
               mb_count count, MPI_Datatype type, MPI_Comm comm)
{
    struct packing how = {false, false, packed, size};
    return MB_RAISE(comm, move_native(buf, count, type, how, position, comm));
}

MB_MPI_COUNTED(Pack_external, const char *format, const void *buf, mb_count count,
               MPI_Datatype type, void *packed, mb_bytes size, mb_bytes *position)
{
    struct packing how = {true, true, packed, size};
    return MB_RAISE(NULL, move_external(format, buf, count, type, how, position));
}

MB_MPI_COUNTED(Unpack_external, const char *format, const void *packed, mb_bytes size,
               mb_bytes *position, void *buf, mb_count count, MPI_Datatype type)
{
    struct packing how = {false, true, packed, size};
    return MB_RAISE(NULL, move_external(format, buf, count, type, how, position));
}

static int measure(mb_count count, MPI_Datatype handle, bool external, MPI_Count *bytes)
{
    struct mb_mpi_type *type;
    MB_TRY(MB_REQUIRE(count >= 0, MPI_ERR_COUNT, "the count is negative"));
    MB_TRY(mb_mpi_type_find(handle, &type));
    *bytes = packed_size(type, count, external);
    return MPI_SUCCESS;
}

MB_MPI_COUNTED(Pack_size, mb_count count, MPI_Datatype type, MPI_Comm comm, mb_count *size)
{
    MPI_Count bytes;
    MB_CHECK(comm, mb_mpi_comm_find(comm, &(struct mb_mpi_comm *){NULL}));
    MB_CHECK(comm, measure(count, type, false, &bytes));
    MB_CHECK(comm, MB_GIVEN(size));
    *size = mb_count_or_undefined(bytes);
    return MPI_SUCCESS;
}

MB_MPI_COUNTED(Pack_external_size, const char *format, mb_count count, MPI_Datatype type,
               mb_bytes *size)
{
    MPI_Count bytes;
    MB_CHECK(NULL, check_format(format));
    MB_CHECK(NULL, measure(count, type, true, &bytes));
    MB_CHECK(NULL, MB_GIVEN(size));
    *size = bytes >= 0 ? bytes : MPI_UNDEFINED;
    return MPI_SUCCESS;
}
