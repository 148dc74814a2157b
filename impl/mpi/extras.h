/* What communicators, datatypes, windows and sessions have in common. */
#ifndef MB_MPI_EXTRAS_H
#define MB_MPI_EXTRAS_H

#include "impl/mpi/object.h"

struct mb_mpi_attribute;

/* The member `extras` of such an object. */
struct mb_mpi_extras {
    MPI_Errhandler handler; /* NULL until one is set or inherited */
    struct mb_mpi_attribute *attributes;
    char name[MPI_MAX_OBJECT_NAME];
};

#define MB_MPI_TABLE_WITH_EXTRAS(of_kind, type)                                                    \
    {                                                                                              \
        .kind = (of_kind), .object_size = sizeof(type), .extras_at = offsetof(type, extras)        \
    }

/* NULL if the handle is not a valid one of that kind. */
struct mb_mpi_extras *mb_mpi_extras_lookup(enum mb_mpi_kind kind, const void *handle);
int mb_mpi_extras_find(enum mb_mpi_kind kind, const void *handle, struct mb_mpi_extras **extras);

/* ---- Error handlers ---- */

int mb_mpi_handler_check(MPI_Errhandler handler, enum mb_mpi_kind kind);

/* Give an object a handler, or none for NULL, and let go of the one that it had. */
void mb_mpi_use_handler(struct mb_mpi_extras *extras, MPI_Errhandler handler);

/* Raise a result on a handler that is for an object which could not be made. */
int mb_mpi_raise_unmade(MPI_Errhandler handler, enum mb_mpi_kind kind, int code, const char *call);

/* The class of an error code, and its text, which has room for MPI_MAX_ERROR_STRING bytes. */
int mb_mpi_describe_error(int code, int *class, char *text);

/* ---- Attributes ---- */

int mb_mpi_attribute_get(enum mb_mpi_kind kind, void *handle, int key, void *value, int *flag);
int mb_mpi_attributes_copy(enum mb_mpi_kind kind, void *from, struct mb_mpi_extras *to);

/* Delete them all, the latest first. */
int mb_mpi_attributes_delete(enum mb_mpi_kind kind, void *handle, struct mb_mpi_extras *extras);

/* ---- Hints ---- */

/* MPI_INFO_NULL passes. */
int mb_mpi_info_check(MPI_Info handle);

/* The value of a key, or NULL if there is none. */
const char *mb_mpi_info_value(MPI_Info handle, const char *key);

/* The power of two that memory is to be aligned to: a cache line, unless the hints ask for more. */
size_t mb_mpi_info_alignment(MPI_Info handle);

/* A new info object with the hints that every object reports. */
int mb_mpi_info_of_hints(MPI_Info *info);

#endif
