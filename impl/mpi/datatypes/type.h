/* Datatypes, and the data that a buffer, a count and a datatype describe together. */
#ifndef MB_MPI_DATATYPES_TYPE_H
#define MB_MPI_DATATYPES_TYPE_H

#include "impl/mpi/communicators/comm.h"
#include <float.h>

/* IEEE 754's binary128. */
#if LDBL_MANT_DIG == 113
typedef long double mb_mpi_quad;
#else
__extension__ typedef __float128 mb_mpi_quad;
#endif

/* Evenly spaced blocks of another type. Every derived type is a list of these. */
struct mb_mpi_part {
    MPI_Aint displacement;
    MPI_Count blocks;
    MPI_Aint stride; /* in bytes */
    MPI_Count length;
    struct mb_mpi_type *type;
};

/* Which predefined operators a type takes. */
enum mb_mpi_family {
    MB_MPI_OPAQUE,
    MB_MPI_INTEGER,
    MB_MPI_REAL,
    MB_MPI_COMPLEX,
    MB_MPI_LOGICAL,
    MB_MPI_BYTES,
    MB_MPI_PAIR,
};

/* One number that a constructor was given. */
struct mb_mpi_argument {
    enum { MB_MPI_AN_INT, MB_MPI_A_COUNT, MB_MPI_A_DISTANCE } kind;
    MPI_Count value;
};

/* How a type was made, for MPI_Type_get_contents. */
struct mb_mpi_recipe {
    int combiner;
    bool large;
    struct mb_mpi_argument *arguments;
    size_t argument_count;
    struct mb_mpi_type **types;
    size_t type_count;
};

struct mb_mpi_type {
    struct mb_mpi_object object;
    bool committed;
    bool predefined;
    bool extended; /* of long doubles, which external32 holds as binary128 */
    bool solid;    /* one element's bytes are one run, in order */
    bool bounded;  /* its bounds come from MPI_Type_create_resized, here or further down */
    MPI_Count size;
    MPI_Count external_size;
    MPI_Aint lb;
    MPI_Aint extent;
    MPI_Aint true_lb;
    MPI_Aint true_extent;
    MPI_Aint alignment;
    MPI_Count elements; /* basic ones */
    double runs;        /* at least as many as one element has */
    struct mb_mpi_part *parts;
    size_t part_count;
    enum mb_mpi_family family;
    enum mb_type scalar; /* for the stack's own reductions, if kernel is NULL */
    mb_user_fn *kernel;  /* reduces packed elements; its context is the MPI_Op */
    struct mb_mpi_recipe recipe;
    struct mb_mpi_extras extras;
};

enum { MB_MPI_PREDEFINED_TYPES = 256 };

#pragma GCC visibility push(hidden)
/* Both are indexed by the distance from MPI_DATATYPE_NULL. A size is 0 unless the type is solid
 * and has no padding. */
extern struct mb_mpi_type mb_mpi_predefined[MB_MPI_PREDEFINED_TYPES];
extern unsigned char mb_mpi_plain_sizes[MB_MPI_PREDEFINED_TYPES];
extern struct mb_mpi_table mb_mpi_types;
#pragma GCC visibility pop

static inline uintptr_t mb_mpi_predefined_index(MPI_Datatype handle)
{
    return (uintptr_t)handle - (uintptr_t)MPI_DATATYPE_NULL;
}

void mb_mpi_types_open(void);

/* NULL if there is no such datatype. */
static inline struct mb_mpi_type *mb_mpi_type_lookup(MPI_Datatype handle)
{
    uintptr_t index = mb_mpi_predefined_index(handle);
    return index < MB_MPI_PREDEFINED_TYPES && mb_mpi_predefined[index].committed
               ? &mb_mpi_predefined[index]
               : mb_mpi_object_find(&mb_mpi_types, handle);
}

static inline int mb_mpi_type_find(MPI_Datatype handle, struct mb_mpi_type **type)
{
    MB_TRY(MB_RUNNING());
    *type = mb_mpi_type_lookup(handle);
    return MB_REQUIRE(*type != NULL, MPI_ERR_TYPE, "the datatype is null, freed or not one");
}

static inline void mb_mpi_type_hold(struct mb_mpi_type *type)
{
    mb_mpi_object_count(&type->object, 0, 1);
}

void mb_mpi_type_drop(struct mb_mpi_type *type);

/* Whether its displacements are addresses. No program has data in the first page. */
static inline bool mb_mpi_type_is_absolute(const struct mb_mpi_type *type)
{
    return (uintptr_t)type->true_lb >= 4096;
}

/* ---- Building a type. An error sticks, and mb_mpi_build_end() returns it. ---- */

struct mb_mpi_builder {
    struct mb_mpi_type *type;
    int result;
    bool resized; /* to these: */
    MPI_Aint lb;
    MPI_Aint extent;
};

/* Make room for so many parts, each with a type and some arguments of its own. */
struct mb_mpi_builder mb_mpi_build(int combiner, bool large, MPI_Count parts,
                                   unsigned arguments_per_part);
void mb_mpi_build_note(struct mb_mpi_builder *builder, int kind, MPI_Count value);

/* Look up an old type and note it. NULL if the build has failed. */
struct mb_mpi_type *mb_mpi_build_from(struct mb_mpi_builder *builder, MPI_Datatype handle);

/* a times b, or an error if that does not fit. */
MPI_Aint mb_mpi_build_product(struct mb_mpi_builder *builder, MPI_Count a, MPI_Count b);
void mb_mpi_build_part(struct mb_mpi_builder *builder, struct mb_mpi_part part);
int mb_mpi_build_end(struct mb_mpi_builder *builder, MPI_Datatype *handle);

/* Let a copy of a type be used as that is, in reductions too. */
static inline void mb_mpi_type_liken(struct mb_mpi_type *copy, const struct mb_mpi_type *old)
{
    copy->committed = old->committed;
    copy->family = old->family;
    copy->scalar = old->scalar;
    copy->kernel = old->kernel;
}

/* Work out a type's size, bounds and shape from its parts. */
int mb_mpi_type_measure(struct mb_mpi_type *type, bool padded);

/* ---- Data ---- */

struct mb_mpi_payload {
    uintptr_t base; /* not a pointer, as MPI_BOTTOM is NULL */
    MPI_Count count;
    struct mb_mpi_type *type;
    size_t bytes;
};

int mb_mpi_payload_of(const void *buf, MPI_Count count, MPI_Datatype type,
                      struct mb_mpi_payload *payload);

/* The common case, with no lookup: a valid buffer of a predefined type that has no gaps. */
static inline bool mb_mpi_plain_bytes(const void *buf, MPI_Count count, MPI_Datatype type,
                                      size_t *bytes)
{
    uintptr_t index = mb_mpi_predefined_index(type);
    if (index >= MB_MPI_PREDEFINED_TYPES || (uint64_t)count >> 48 != 0 ||
        ((uintptr_t)buf <= (uintptr_t)MPI_IN_PLACE && count != 0))
        return false;
    *bytes = (size_t)count * mb_mpi_plain_sizes[index];
    return mb_mpi_plain_sizes[index] != 0;
}

/* Whether the bytes are one run, which then starts at mb_mpi_payload_start(). */
static inline bool mb_mpi_payload_solid(const struct mb_mpi_payload *payload)
{
    const struct mb_mpi_type *type = payload->type;
    return payload->bytes == 0 ||
           (type->solid && (payload->count == 1 || type->extent == type->size));
}

static inline char *mb_mpi_payload_start(const struct mb_mpi_payload *payload)
{
    return payload->bytes == 0 ? NULL : (char *)(payload->base + (uintptr_t)payload->type->true_lb);
}

/* Whether the bytes are evenly spaced runs of one length, and if so which. */
bool mb_mpi_payload_vector(const struct mb_mpi_payload *payload, struct mb_vector *vector);

void mb_mpi_payload_pack(const struct mb_mpi_payload *payload, void *packed);

/* Spread the first bytes of packed, which may end inside an element. */
void mb_mpi_payload_unpack(const struct mb_mpi_payload *payload, const void *packed, size_t bytes);

/* Pack to external32, or unpack from it. */
int mb_mpi_payload_convert(const struct mb_mpi_payload *payload, void *external, bool pack);

/* List the runs, which are at most count * type->runs. Returns how many there are. */
size_t mb_mpi_payload_list(const struct mb_mpi_payload *payload, struct iovec *iov);

/* The basic elements in the first bytes of a sequence of type, or -1 if that splits one; and the
 * reverse. */
MPI_Count mb_mpi_elements_in(const struct mb_mpi_type *type, MPI_Count bytes);
MPI_Count mb_mpi_bytes_of(const struct mb_mpi_type *type, MPI_Count elements);

#endif
