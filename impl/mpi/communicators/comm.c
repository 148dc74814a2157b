/* Communicators: the predefined ones, questions about any, and their end. */
#include "impl/mpi/p2p/request.h"
#include <stdlib.h>

struct mb_mpi_table mb_mpi_comms = MB_MPI_TABLE(MB_MPI_COMMS, struct mb_mpi_comm);
struct mb_mpi_comm mb_mpi_world = {.extras.name = "MPI_COMM_WORLD"};
struct mb_mpi_comm mb_mpi_self = {.extras.name = "MPI_COMM_SELF"};

static int add_group(struct mb_mpi_ranks first, struct mb_mpi_ranks second, MPI_Session session,
                     struct mb_mpi_group **group)
{
    MB_TRY(mb_mpi_group_new(first, second, session, group));
    mb_mpi_object_count(&(*group)->object, -1, 0);
    return MPI_SUCCESS;
}

static int set_groups(struct mb_mpi_comm *comm, struct mb_mpi_ranks local,
                      struct mb_mpi_ranks remote, MPI_Session session)
{
    MB_TRY(add_group(local, mb_mpi_ranks_of(NULL), session, &comm->group));
    const struct mb_mpi_group *peers = comm->group;
    if (remote.count > 0) {
        bool low = local.members[0] < remote.members[0];
        MB_TRY(add_group(remote, mb_mpi_ranks_of(NULL), session, &comm->remote));
        MB_TRY(add_group(low ? local : remote, low ? remote : local, session, &comm->everyone));
        peers = comm->remote;
    } else {
        mb_mpi_object_count(&comm->group->object, 0, 1);
        comm->everyone = comm->group;
    }
    comm->rank = comm->group->rank;
    comm->size = peers->size;
    comm->members = peers->members;
    comm->place_of = peers->place_of;
    return MPI_SUCCESS;
}

static void drop_groups(struct mb_mpi_comm *comm)
{
    struct mb_mpi_group **groups[] = {&comm->group, &comm->remote, &comm->everyone};
    for (size_t i = 0; i < MB_COUNT(groups); i++) {
        if (*groups[i] != NULL)
            mb_mpi_group_drop(*groups[i], 0);
        *groups[i] = NULL;
    }
}

int mb_mpi_comm_new(struct mb_mpi_heritage heritage, struct mb_mpi_ranks local,
                    struct mb_mpi_ranks remote, struct mb_mpi_comm **made)
{
    struct mb_mpi_comm *comm = mb_mpi_object_new(&mb_mpi_comms);
    MB_TRY(MB_ALLOCATED(comm));
    mb_mpi_use_handler(&comm->extras, heritage.handler);
    int result = set_groups(comm, local, remote, heritage.session);
    if (result == MPI_SUCCESS)
        *made = comm;
    else
        mb_mpi_comm_destroy(comm);
    return result;
}

int mb_mpi_comm_open(struct mb_mpi_comm *comm, uint32_t context)
{
    struct mb_group_config config = MB_GROUP_CONFIG_INIT;
    config.ranks = comm->everyone->members;
    config.count = comm->everyone->size;
    config.context = comm->context = context;
    return mb_mpi_class_of(mb_group_open(mb_mpi.ep, &config, &comm->collectives));
}

int mb_mpi_comm_make(struct mb_mpi_heritage heritage, struct mb_mpi_ranks local,
                     struct mb_mpi_ranks remote, uint32_t context, struct mb_mpi_comm **made)
{
    struct mb_mpi_comm *comm = NULL;
    int result = local.count > 0 ? mb_mpi_comm_new(heritage, local, remote, &comm) : MPI_SUCCESS;
    if (comm == NULL)
        mb_mpi_context_release(context);
    else if ((result = mb_mpi_comm_open(comm, context)) != MPI_SUCCESS)
        mb_mpi_comm_destroy(comm);
    *made = result == MPI_SUCCESS ? comm : NULL;
    return result;
}

static int predefine(struct mb_mpi_comm *comm, MPI_Comm handle, struct mb_mpi_ranks ranks,
                     uint32_t context)
{
    comm->object = (struct mb_mpi_object){(uintptr_t)handle, 1, 1, NULL};
    drop_groups(comm); /* a session may start the library again */
    MB_TRY(set_groups(comm, ranks, mb_mpi_ranks_of(NULL), NULL));
    return mb_mpi_comm_open(comm, context);
}

int mb_mpi_comms_open(void)
{
    int size = mb_ep_ranks(mb_mpi.ep);
    MB_TRY(MB_REQUIRE(mb_ep_attr(mb_mpi.ep)->max_context >= MB_MPI_FIRST_FREE_CONTEXT,
                      MPI_ERR_OTHER, "the target has too few contexts for MPI"));
    int *all = malloc((size_t)size * sizeof *all);
    MB_TRY(MB_ALLOCATED(all));
    for (int rank = 0; rank < size; rank++)
        all[rank] = rank;
    int result = predefine(&mb_mpi_world, MPI_COMM_WORLD, (struct mb_mpi_ranks){all, size},
                           MB_MPI_WORLD_CONTEXT);
    free(all);
    MB_TRY(result);
    return predefine(&mb_mpi_self, MPI_COMM_SELF, (struct mb_mpi_ranks){&mb_mpi_world.rank, 1},
                     MB_MPI_SELF_CONTEXT);
}

void mb_mpi_comm_destroy(struct mb_mpi_comm *comm)
{
    mb_group_close(comm->collectives);
    drop_groups(comm);
    mb_mpi_use_handler(&comm->extras, NULL);
    if (comm->context != 0)
        mb_mpi_context_release(comm->context);
    free(comm->topology);
    mb_mpi_object_delete(&mb_mpi_comms, &comm->object);
}

int mb_mpi_intracomm_find(MPI_Comm handle, struct mb_mpi_comm **comm)
{
    MB_TRY(mb_mpi_comm_find(handle, comm));
    return MB_REQUIRE((*comm)->remote == NULL, MPI_ERR_COMM,
                      "this call takes no intercommunicator");
}

int mb_mpi_intercomm_find(MPI_Comm handle, struct mb_mpi_comm **comm)
{
    MB_TRY(mb_mpi_comm_find(handle, comm));
    return MB_REQUIRE((*comm)->remote != NULL, MPI_ERR_COMM,
                      "this call needs an intercommunicator");
}

static int end(MPI_Comm *handle, bool disconnect)
{
    static const struct mb_coll_desc barrier = {.size = sizeof barrier, .kind = MB_COLL_BARRIER};
    struct mb_mpi_comm *comm;
    MB_TRY(mb_mpi_comm_find(*handle, &comm));
    MB_TRY(MB_REQUIRE(comm != &mb_mpi_world && comm != &mb_mpi_self, MPI_ERR_COMM,
                      "a predefined communicator cannot be freed"));
    MB_TRY(mb_mpi_attributes_delete(MB_MPI_COMMS, *handle, &comm->extras));
    if (disconnect) {
        mb_mpi_await_orphans(*handle);
        MB_TRY(mb_mpi_run_collective(comm, &barrier));
    }
    mb_mpi_object_count(&comm->object, -1, 0);
    mb_mpi_comm_drop(comm);
    *handle = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Comm_free, MPI_Comm *handle)
{
    MB_CHECK(NULL, MB_GIVEN(handle));
    return MB_RAISE(*handle, end(handle, false));
}

MB_MPI_CALL(Comm_disconnect, MPI_Comm *handle)
{
    MB_CHECK(NULL, MB_GIVEN(handle));
    return MB_RAISE(*handle, end(handle, true));
}

MB_MPI_CALL(Comm_size, MPI_Comm handle, int *size)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    return MB_RAISE(handle, mb_mpi_answer(size, comm->group->size));
}

MB_MPI_CALL(Comm_rank, MPI_Comm handle, int *rank)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    return MB_RAISE(handle, mb_mpi_answer(rank, comm->rank));
}

MB_MPI_CALL(Comm_test_inter, MPI_Comm handle, int *flag)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    return MB_RAISE(handle, mb_mpi_answer(flag, comm->remote != NULL));
}

/* No process here was spawned. */
MB_MPI_CALL(Comm_get_parent, MPI_Comm *parent)
{
    MB_CHECK(NULL, MB_GIVEN(parent));
    *parent = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Comm_group, MPI_Comm handle, MPI_Group *group)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    return MB_RAISE(handle, mb_mpi_group_give(comm->group, group));
}

MB_MPI_CALL(Comm_compare, MPI_Comm first, MPI_Comm second, int *result)
{
    struct mb_mpi_comm *a;
    struct mb_mpi_comm *b;
    MB_CHECK(first, mb_mpi_comm_find(first, &a));
    MB_CHECK(first, mb_mpi_comm_find(second, &b));
    int groups = mb_mpi_group_compare(a->group, b->group);
    int remotes = a->remote != NULL && b->remote != NULL
                      ? mb_mpi_group_compare(a->remote, b->remote)
                  : a->remote == b->remote ? MPI_IDENT
                                           : MPI_UNEQUAL;
    groups = remotes > groups ? remotes : groups; /* the answers rise with the difference */
    return MB_RAISE(first,
                    mb_mpi_answer(result, a != b && groups == MPI_IDENT ? MPI_CONGRUENT : groups));
}

/* A library may ignore any hint, and then reports none as used. */
MB_MPI_CALL(Comm_set_info, MPI_Comm handle, MPI_Info info)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    return MB_RAISE(handle, mb_mpi_info_check(info));
}

MB_MPI_CALL(Comm_get_info, MPI_Comm handle, MPI_Info *info)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    return mb_mpi_info_of_hints(info);
}
