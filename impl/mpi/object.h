/* Objects that a program holds by handle. A handle is a generation, a kind and an index, never an
 * address, so one that is freed or made up is an error, and neither a crash nor another object. */
#ifndef MB_MPI_OBJECT_H
#define MB_MPI_OBJECT_H

#include "impl/mpi/library.h"
#include <stdatomic.h>

/* The first member of each object. */
struct mb_mpi_object {
    uintptr_t handle;
    int held;       /* handles that the program has not freed */
    int references; /* those, and uses by other objects */
    struct mb_mpi_object *next_free;
};

enum mb_mpi_kind {
    MB_MPI_COMMS = 1,
    MB_MPI_GROUPS,
    MB_MPI_TYPES,
    MB_MPI_OPS,
    MB_MPI_HANDLERS,
    MB_MPI_INFOS,
    MB_MPI_KEYS,
    MB_MPI_MESSAGES,
    MB_MPI_WINDOWS,
    MB_MPI_SESSIONS,
    MB_MPI_REQUESTS,
};

enum { MB_MPI_INDEX_BITS = 24, MB_MPI_KIND_BITS = 4, MB_MPI_CHUNK = 1024 };

/* The bits from this one up count the objects that have had the index. */
#define MB_MPI_GENERATION ((uintptr_t)1 << (MB_MPI_INDEX_BITS + MB_MPI_KIND_BITS))

/* Objects lie in chunks that never move, so finding one takes no lock. */
struct mb_mpi_table {
    enum mb_mpi_kind kind;
    size_t object_size;
    size_t extras_at; /* see extras.h */
    _Atomic uint32_t count;
    struct mb_mpi_object *free;
    char *chunks[(1 << MB_MPI_INDEX_BITS) / MB_MPI_CHUNK];
};

#define MB_MPI_TABLE(of_kind, type)                                                                \
    {                                                                                              \
        .kind = (of_kind), .object_size = sizeof(type)                                             \
    }
#define MB_MPI_HANDLE(type, of) ((type)(of)->object.handle)

bool mb_mpi_table_grow(struct mb_mpi_table *table);

/* NULL until there has been an object of that kind. */
const struct mb_mpi_table *mb_mpi_table_of(enum mb_mpi_kind kind);

/* Take from the free objects, of which there is one, or add to them. The caller has the lock. */
static inline void *mb_mpi_object_pop(struct mb_mpi_table *table)
{
    struct mb_mpi_object *object = table->free;
    table->free = object->next_free;
    object->held = object->references = 1;
    return object;
}

static inline void mb_mpi_object_push(struct mb_mpi_table *table, struct mb_mpi_object *object)
{
    object->held = 0;
    object->handle += MB_MPI_GENERATION;
    object->next_free = table->free;
    table->free = object;
}

/* An object with one handle held, whose other members are as its last user left them. */
static inline void *mb_mpi_object_reuse(struct mb_mpi_table *table)
{
    mb_mpi_lock();
    struct mb_mpi_object *object = NULL;
    if (MB_LIKELY(table->free != NULL) || mb_mpi_table_grow(table))
        object = mb_mpi_object_pop(table);
    mb_mpi_unlock();
    return object;
}

/* The same, with the other members zeroed. Both return NULL with no memory. */
void *mb_mpi_object_new(struct mb_mpi_table *table);

static inline void mb_mpi_object_delete(struct mb_mpi_table *table, struct mb_mpi_object *object)
{
    mb_mpi_lock();
    mb_mpi_object_push(table, object);
    mb_mpi_unlock();
}

/* The object of any generation that has this handle's kind and index, or NULL. */
static inline struct mb_mpi_object *mb_mpi_object_at(const struct mb_mpi_table *table,
                                                     uintptr_t handle)
{
    uintptr_t index = handle % MB_MPI_GENERATION - ((uintptr_t)table->kind << MB_MPI_INDEX_BITS);
    /* Pairs with the release store in mb_mpi_table_grow(). */
    if (MB_UNLIKELY(index >= atomic_load_explicit(&table->count, memory_order_acquire)))
        return NULL;
    return (void *)(table->chunks[index / MB_MPI_CHUNK] +
                    index % MB_MPI_CHUNK * table->object_size);
}

/* The object that the program holds by this handle, or NULL. */
static inline void *mb_mpi_object_find(const struct mb_mpi_table *table, const void *handle)
{
    struct mb_mpi_object *object = mb_mpi_object_at(table, (uintptr_t)handle);
    return MB_LIKELY(object != NULL && object->handle == (uintptr_t)handle && object->held > 0)
               ? object
               : NULL;
}

/* A handle as an int, which has room for three bits of its generation, and back. */
int mb_mpi_handle_to_int(uintptr_t handle);
void *mb_mpi_handle_from_int(int value);

/* Change the counts, and return whether any reference is left. Giving the program a handle is
 * (1, 1), and its freeing one is (-1, -1). */
static inline bool mb_mpi_object_count(struct mb_mpi_object *object, int held, int references)
{
    mb_mpi_lock();
    if (held != 0)
        object->held += held;
    bool alive = (object->references += references) > 0;
    mb_mpi_unlock();
    return alive;
}

#endif
