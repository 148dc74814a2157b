/* Groups and communicators. */
#ifndef MB_MPI_COMMUNICATORS_COMM_H
#define MB_MPI_COMMUNICATORS_COMM_H

#include "impl/mpi/extras.h"
#include <matchbench/coll.h>

struct mb_mpi_group {
    struct mb_mpi_object object;
    int size;
    int rank;      /* the caller's, or MPI_UNDEFINED */
    int *members;  /* world ranks, in group order */
    int *place_of; /* for each world rank, its rank here or MPI_UNDEFINED */
};

/* Make a group, for which the program holds a handle. The members are distinct. */
int mb_mpi_group_new(const int *members, int size, struct mb_mpi_group **group);
int mb_mpi_group_find(MPI_Group handle, struct mb_mpi_group **group);
void mb_mpi_group_drop(struct mb_mpi_group *group, int held);
int mb_mpi_group_compare(const struct mb_mpi_group *first, const struct mb_mpi_group *second);

struct mb_mpi_dimension {
    int size;
    bool periodic;
};

struct mb_mpi_grid {
    int ndims;
    struct mb_mpi_dimension dims[];
};

/* Contexts of the stack that are not a communicator's own. */
enum {
    MB_MPI_WORLD_CONTEXT,
    MB_MPI_SELF_CONTEXT,
    MB_MPI_ACK_CONTEXT,   /* acknowledgements of framed synchronous sends */
    MB_MPI_SETUP_CONTEXT, /* MPI_Comm_create_group */
    MB_MPI_FIRST_FREE_CONTEXT,
};

struct mb_mpi_comm {
    struct mb_mpi_object object;
    uint32_t context;
    int size;
    int rank;
    const int *members; /* these two are the group's */
    const int *place_of;
    struct mb_mpi_group *group;
    struct mb_mpi_group *remote; /* NULL except in an intercommunicator */
    mb_group *collectives;
    struct mb_mpi_grid *grid;
    struct mb_mpi_extras extras;
};

#pragma GCC visibility push(hidden)
extern struct mb_mpi_comm mb_mpi_world, mb_mpi_self;
extern struct mb_mpi_table mb_mpi_comms;
#pragma GCC visibility pop

/* NULL if there is no such communicator. */
static inline struct mb_mpi_comm *mb_mpi_comm_lookup(MPI_Comm handle)
{
    if (MB_LIKELY(handle == MPI_COMM_WORLD))
        return &mb_mpi_world;
    return handle == MPI_COMM_SELF ? &mb_mpi_self : mb_mpi_object_find(&mb_mpi_comms, handle);
}

static inline int mb_mpi_comm_find(MPI_Comm handle, struct mb_mpi_comm **comm)
{
    MB_TRY(MB_RUNNING());
    *comm = mb_mpi_comm_lookup(handle);
    return MB_REQUIRE(*comm != NULL, MPI_ERR_COMM, "the communicator is null, freed or not one");
}

/* Make the predefined communicators. */
int mb_mpi_comms_open(void);

/* Fill in a communicator. After an error, destroying it frees what it got. */
int mb_mpi_comm_init(struct mb_mpi_comm *comm, const int *members, int size, uint32_t context);
void mb_mpi_comm_destroy(struct mb_mpi_comm *comm);

static inline void mb_mpi_comm_drop(struct mb_mpi_comm *comm)
{
    if (MB_UNLIKELY(!mb_mpi_object_count(&comm->object, 0, -1)))
        mb_mpi_comm_destroy(comm);
}

/* Collective over parent. *made is NULL for the colour MPI_UNDEFINED. */
int mb_mpi_comm_split(struct mb_mpi_comm *parent, int color, int key, struct mb_mpi_comm **made);

static inline MPI_Comm mb_mpi_comm_handle(const struct mb_mpi_comm *comm)
{
    return comm != NULL ? MB_MPI_HANDLE(MPI_Comm, comm) : MPI_COMM_NULL;
}

/* Agree on a context that no member is using. It is collective over parent, or, with a subgroup,
 * over that alone, under tag. */
int mb_mpi_context_agree(struct mb_mpi_comm *parent, const struct mb_mpi_group *subgroup, int tag,
                         uint32_t *context);
void mb_mpi_context_release(uint32_t context);

#endif
