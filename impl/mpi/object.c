#include "impl/mpi/object.h"
#include <stdlib.h>
#include <string.h>

bool mb_mpi_table_grow(struct mb_mpi_table *table)
{
    uint32_t count = atomic_load_explicit(&table->count, memory_order_relaxed);
    if (count == UINT32_C(1) << MB_MPI_INDEX_BITS)
        return false;
    char **chunk = &table->chunks[count / MB_MPI_CHUNK];
    if (*chunk == NULL && (*chunk = calloc(MB_MPI_CHUNK, table->object_size)) == NULL)
        return false;
    table->free = (void *)(*chunk + count % MB_MPI_CHUNK * table->object_size);
    table->free->handle = (uint32_t)table->kind << MB_MPI_INDEX_BITS | count;
    atomic_store_explicit(&table->count, count + 1, memory_order_release);
    return true;
}

void *mb_mpi_object_new(struct mb_mpi_table *table)
{
    struct mb_mpi_object *object = mb_mpi_object_reuse(table);
    if (object != NULL)
        memset(object + 1, 0, table->object_size - sizeof *object);
    return object;
}

#define CONVERSIONS(name, type)                                                                    \
    MB_MPI_CALL(name##_toint, type handle)                                                         \
    {                                                                                              \
        return (int)(intptr_t)handle;                                                              \
    }                                                                                              \
    MB_MPI_DEFINE(type, name##_fromint, int value)                                                 \
    {                                                                                              \
        return (type)(intptr_t)value;                                                              \
    }

CONVERSIONS(Comm, MPI_Comm)
CONVERSIONS(Errhandler, MPI_Errhandler)
CONVERSIONS(Group, MPI_Group)
CONVERSIONS(Info, MPI_Info)
CONVERSIONS(Message, MPI_Message)
CONVERSIONS(Op, MPI_Op)
CONVERSIONS(Request, MPI_Request)
CONVERSIONS(Type, MPI_Datatype)
