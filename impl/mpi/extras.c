/* Finding an object's extras, and its name. */
#include "impl/mpi/datatypes/type.h"

static const struct {
    int class;
    const char *noun;
    const void *null;
    const char *null_name;
} kinds[] = {
    [MB_MPI_COMMS] = {MPI_ERR_COMM, "communicator", MPI_COMM_NULL, "MPI_COMM_NULL"},
    [MB_MPI_TYPES] = {MPI_ERR_TYPE, "datatype", MPI_DATATYPE_NULL, "MPI_DATATYPE_NULL"},
    [MB_MPI_WINDOWS] = {MPI_ERR_WIN, "window", MPI_WIN_NULL, "MPI_WIN_NULL"},
    [MB_MPI_SESSIONS] = {MPI_ERR_SESSION, "session", MPI_SESSION_NULL, "MPI_SESSION_NULL"},
};

struct mb_mpi_extras *mb_mpi_extras_lookup(enum mb_mpi_kind kind, const void *handle)
{
    if (kind == MB_MPI_COMMS) {
        struct mb_mpi_comm *comm = mb_mpi_comm_lookup((MPI_Comm)handle);
        return comm != NULL ? &comm->extras : NULL;
    }
    if (kind == MB_MPI_TYPES) {
        struct mb_mpi_type *type = mb_mpi_type_lookup((MPI_Datatype)handle);
        return type != NULL ? &type->extras : NULL;
    }
    const struct mb_mpi_table *table = mb_mpi_table_of(kind);
    char *object = table != NULL ? mb_mpi_object_find(table, handle) : NULL;
    return object != NULL ? (void *)(object + table->extras_at) : NULL;
}

int mb_mpi_extras_find(enum mb_mpi_kind kind, const void *handle, struct mb_mpi_extras **extras)
{
    MB_TRY(MB_RUNNING());
    *extras = mb_mpi_extras_lookup(kind, handle);
    if (*extras != NULL)
        return MPI_SUCCESS;
    return mb_mpi_fault(kinds[kind].class, "the %s is null, freed or not one", kinds[kind].noun);
}

static int set_name(enum mb_mpi_kind kind, const void *handle, const char *name)
{
    struct mb_mpi_extras *extras;
    MB_TRY(mb_mpi_extras_find(kind, handle, &extras));
    MB_TRY(MB_GIVEN(name));
    int length = mb_mpi_copy_text(name, sizeof extras->name, extras->name);
    while (length > 0 && extras->name[length - 1] == ' ')
        extras->name[--length] = '\0';
    return MPI_SUCCESS;
}

static int get_name(enum mb_mpi_kind kind, const void *handle, char *name, int *length)
{
    const char *text = kinds[kind].null_name;
    if (handle != kinds[kind].null) {
        struct mb_mpi_extras *extras;
        MB_TRY(mb_mpi_extras_find(kind, handle, &extras));
        text = extras->name;
    }
    MB_TRY(MB_GIVEN(name));
    return mb_mpi_answer(length, mb_mpi_copy_text(text, MPI_MAX_OBJECT_NAME, name));
}

#define NAME_CALLS(prefix, type, kind)                                                             \
    MB_MPI_CALL(prefix##_set_name, type handle, const char *name)                                  \
    {                                                                                              \
        return MB_RAISE(handle, set_name(kind, handle, name));                                     \
    }                                                                                              \
    MB_MPI_CALL(prefix##_get_name, type handle, char *name, int *length)                           \
    {                                                                                              \
        return MB_RAISE(handle, get_name(kind, handle, name, length));                             \
    }

NAME_CALLS(Comm, MPI_Comm, MB_MPI_COMMS)
NAME_CALLS(Type, MPI_Datatype, MB_MPI_TYPES)
NAME_CALLS(Win, MPI_Win, MB_MPI_WINDOWS)
