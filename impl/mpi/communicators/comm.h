/* Groups and communicators. */
#ifndef MB_MPI_COMMUNICATORS_COMM_H
#define MB_MPI_COMMUNICATORS_COMM_H

#include "impl/mpi/extras.h"
#include "impl/mpi/p2p/buffer.h"
#include <matchbench/coll.h>

struct mb_mpi_group {
    struct mb_mpi_object object;
    int size;
    int rank;            /* the caller's, or MPI_UNDEFINED */
    int *members;        /* world ranks, in group order */
    int *place_of;       /* for each world rank, its rank here or MPI_UNDEFINED */
    MPI_Session session; /* that it derives from, or NULL */
};

/* A list of world ranks. */
struct mb_mpi_ranks {
    const int *members;
    int count;
};

/* group may be NULL. */
static inline struct mb_mpi_ranks mb_mpi_ranks_of(const struct mb_mpi_group *group)
{
    return group != NULL ? (struct mb_mpi_ranks){group->members, group->size}
                         : (struct mb_mpi_ranks){NULL, 0};
}

/* Make a group of two lists, for which the program holds a handle. The members are distinct. */
int mb_mpi_group_new(struct mb_mpi_ranks first, struct mb_mpi_ranks second, MPI_Session session,
                     struct mb_mpi_group **group);
int mb_mpi_group_give(struct mb_mpi_group *group, MPI_Group *handle);
int mb_mpi_group_check_rank(const struct mb_mpi_group *group, long long rank);
int mb_mpi_group_find(MPI_Group handle, struct mb_mpi_group **group);
void mb_mpi_group_drop(struct mb_mpi_group *group, int held);
int mb_mpi_group_compare(const struct mb_mpi_group *first, const struct mb_mpi_group *second);

/* A communicator has three contexts of the stack in a row, and the first is for its messages. */
enum { MB_MPI_FOR_NEIGHBOURS = 1, MB_MPI_FOR_GREETINGS, MB_MPI_CONTEXTS_EACH };

enum {
    MB_MPI_WORLD_CONTEXT,
    MB_MPI_SELF_CONTEXT = MB_MPI_CONTEXTS_EACH,
    MB_MPI_ACK_CONTEXT = 2 * MB_MPI_CONTEXTS_EACH, /* for framed synchronous sends */
    MB_MPI_SETUP_CONTEXT, /* making a communicator without a parent's collectives */
    MB_MPI_PARTITION_CONTEXT,
    MB_MPI_FIRST_FREE_CONTEXT,
};

struct mb_mpi_comm {
    struct mb_mpi_object object;
    uint32_t context;
    int rank;
    int size; /* these three are of the group that messages go to: remote, if there is one */
    const int *members;
    const int *place_of;
    struct mb_mpi_group *group;
    struct mb_mpi_group *remote;   /* NULL except in an intercommunicator */
    struct mb_mpi_group *everyone; /* both groups, in the same order on all their members */
    mb_group *collectives;         /* over everyone */
    uint32_t unordered; /* counts the operations whose rounds are not in the order of collectives */
    struct mb_mpi_topology *topology;
    struct mb_mpi_buffer buffer;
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

int mb_mpi_intracomm_find(MPI_Comm handle, struct mb_mpi_comm **comm);
int mb_mpi_intercomm_find(MPI_Comm handle, struct mb_mpi_comm **comm);

/* Make the predefined communicators. */
int mb_mpi_comms_open(void);

/* What a new communicator takes from the objects that it is made from. */
struct mb_mpi_heritage {
    MPI_Errhandler handler;
    MPI_Session session;
};

static inline struct mb_mpi_heritage mb_mpi_heritage_of(const struct mb_mpi_comm *parent)
{
    return (struct mb_mpi_heritage){parent->extras.handler, parent->group->session};
}

/* A communicator with no contexts yet. remote is empty for an intracommunicator. */
int mb_mpi_comm_new(struct mb_mpi_heritage heritage, struct mb_mpi_ranks local,
                    struct mb_mpi_ranks remote, struct mb_mpi_comm **made);

/* Give it its contexts, which go with it even if this fails. */
int mb_mpi_comm_open(struct mb_mpi_comm *comm, uint32_t context);

/* Both steps. It takes the contexts in any case, and *made is NULL if local is empty. */
int mb_mpi_comm_make(struct mb_mpi_heritage heritage, struct mb_mpi_ranks local,
                     struct mb_mpi_ranks remote, uint32_t context, struct mb_mpi_comm **made);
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

/* ---- context.c ---- */

/* Agree on contexts that no member is using. It is collective over parent. */
int mb_mpi_context_agree(struct mb_mpi_comm *parent, uint32_t *context);
void mb_mpi_context_release(uint32_t context);

/* The same in rounds: cast, run the collective, and count with its result. */
struct mb_mpi_vote {
    uint64_t seed;    /* alike on all members, and unlike other votes' */
    uint32_t context; /* 0 until they have agreed */
    unsigned rounds;
    int64_t ticket;
    int64_t bounds[2]; /* the highest ticket, and the lowest negated */
};

void mb_mpi_vote_cast(struct mb_mpi_vote *vote);
struct mb_coll_desc mb_mpi_vote_desc(struct mb_mpi_vote *vote);
int mb_mpi_vote_count(struct mb_mpi_vote *vote, int result);

/* Steps among processes that share no communicator. A label keeps simultaneous ones apart. */
uint64_t mb_mpi_setup_label(const char *text);
int mb_mpi_setup_exchange(int world_rank, uint64_t label, void *buf, size_t bytes, bool send);
int mb_mpi_setup_bcast(const struct mb_mpi_group *group, int root, uint64_t label, void *buf,
                       size_t bytes);
int mb_mpi_setup_agree(const struct mb_mpi_group *group, uint64_t label, uint32_t *context);

#endif
