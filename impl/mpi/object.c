#include "impl/mpi/object.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The table of each kind that has had an object. */
static const struct mb_mpi_table *_Atomic tables[1 << MB_MPI_KIND_BITS];

bool mb_mpi_table_grow(struct mb_mpi_table *table)
{
    uint32_t count = atomic_load_explicit(&table->count, memory_order_relaxed);
    if (count == UINT32_C(1) << MB_MPI_INDEX_BITS)
        return false;
    char **chunk = &table->chunks[count / MB_MPI_CHUNK];
    if (*chunk == NULL && (*chunk = calloc(MB_MPI_CHUNK, table->object_size)) == NULL)
        return false;
    table->free = (void *)(*chunk + count % MB_MPI_CHUNK * table->object_size);
    tables[table->kind] = table;
    table->free->handle = (uintptr_t)table->kind << MB_MPI_INDEX_BITS | count;
    atomic_store_explicit(&table->count, count + 1, memory_order_release);
    return true;
}

const struct mb_mpi_table *mb_mpi_table_of(enum mb_mpi_kind kind)
{
    return tables[kind];
}

void *mb_mpi_object_new(struct mb_mpi_table *table)
{
    struct mb_mpi_object *object = mb_mpi_object_reuse(table);
    if (object != NULL)
        memset(object + 1, 0, table->object_size - sizeof *object);
    return object;
}

int mb_mpi_handle_to_int(uintptr_t handle)
{
    return (int)(handle & INT_MAX);
}

void *mb_mpi_handle_from_int(int value)
{
    uintptr_t handle = (uintptr_t)value;
    const struct mb_mpi_table *table = tables[handle % MB_MPI_GENERATION >> MB_MPI_INDEX_BITS];
    const struct mb_mpi_object *object = table != NULL ? mb_mpi_object_at(table, handle) : NULL;
    if (object != NULL && mb_mpi_handle_to_int(object->handle) == value)
        handle = object->handle;
    return (void *)handle;
}

#define CONVERSIONS(name, type)                                                                    \
    MB_MPI_CALL(name##_toint, type handle)                                                         \
    {                                                                                              \
        return mb_mpi_handle_to_int((uintptr_t)handle);                                            \
    }                                                                                              \
    MB_MPI_DEFINE(type, name##_fromint, int value)                                                 \
    {                                                                                              \
        return mb_mpi_handle_from_int(value);                                                      \
    }

CONVERSIONS(Comm, MPI_Comm)
CONVERSIONS(Errhandler, MPI_Errhandler)
CONVERSIONS(File, MPI_File)
CONVERSIONS(Group, MPI_Group)
CONVERSIONS(Info, MPI_Info)
CONVERSIONS(Message, MPI_Message)
CONVERSIONS(Op, MPI_Op)
CONVERSIONS(Request, MPI_Request)
CONVERSIONS(Session, MPI_Session)
CONVERSIONS(Type, MPI_Datatype)
CONVERSIONS(Win, MPI_Win)
