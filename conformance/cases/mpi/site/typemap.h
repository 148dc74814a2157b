/* The library's datatype for a tree of constructors, and test buffers for items of it. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_TYPEMAP_H
#define MB_CONFORMANCE_CASES_MPI_SITE_TYPEMAP_H

#include "conformance/cases/mpi/model/typemap.h"
#include "conformance/cases/mpi/site/basic.h"

/* Committed, with the types between already freed. A lone basic node gives the predefined type. */
MPI_Datatype mb_mpi_type(struct mb_case *c, const struct mb_typemap *type);

/* Free it, unless it is predefined. */
void mb_mpi_type_free(struct mb_case *c, MPI_Datatype *handle);

/* One constructor's call, with no commit. handles has those of the earlier nodes, by number. */
MPI_Datatype mb_mpi_construct(struct mb_case *c, const struct mb_typemap_node *node,
                              const MPI_Datatype *handles);

/* A test buffer for count items, and an image of what it must hold, holes included. Both last until
 * the variant ends, and so must the tree. Item i is at base + i * extent, as MPI has it. */
struct mb_mpi_items {
    const struct mb_typemap *type;
    struct mb_typemap_shape shape;
    int64_t count;
    void *base;           /* for MPI. It is aligned, and inside the buffer. */
    unsigned char *start; /* the whole buffer */
    size_t len;
    unsigned char *image;
};

/* Every byte has one value at first, which differs between neighbouring ranks and between
 * successive buffers, so that a hole which is copied shows. */
struct mb_mpi_items mb_mpi_items(struct mb_case *c, const struct mb_typemap *type, int64_t count);

/* Values in flat form for count items, which depend on the variant, the signature and number only.
 * Those for fewer items are the first of them. */
void *mb_mpi_values(struct mb_case *c, const struct mb_typemap *type, int64_t count,
                    uint64_t number);

/* Put so many elements, or MB_TYPEMAP_ALL, from flat form into the buffer and the image, beginning
 * with item first. */
void mb_mpi_items_write(struct mb_mpi_items *items, int64_t first, int64_t elements,
                        const void *flat);

/* The same for the image alone: what MPI is to put in the buffer. */
void mb_mpi_items_due(struct mb_mpi_items *items, int64_t first, int64_t elements,
                      const void *flat);

/* What the buffer holds, in flat form. */
void *mb_mpi_items_read(struct mb_case *c, const struct mb_mpi_items *items);

/* Check that the buffer is like the image. check is the id for a wrong element, such as "data" or
 * "data.send_buffer". A changed hole has the id "data.hole". */
bool mb_mpi_items_expect(struct mb_case *c, const char *check, struct mb_mpi_items *items);

#endif
