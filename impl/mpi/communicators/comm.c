/* Communicators: the predefined ones, questions about any, and their end. */
#include "impl/mpi/communicators/comm.h"
#include <stdlib.h>

struct mb_mpi_table mb_mpi_comms = MB_MPI_TABLE(MB_MPI_COMMS, struct mb_mpi_comm);
struct mb_mpi_comm mb_mpi_world = {.extras.name = "MPI_COMM_WORLD"};
struct mb_mpi_comm mb_mpi_self = {.extras.name = "MPI_COMM_SELF"};

int mb_mpi_comm_init(struct mb_mpi_comm *comm, const int *members, int size, uint32_t context)
{
    struct mb_group_config config = MB_GROUP_CONFIG_INIT;
    config.ranks = members;
    config.count = size;
    config.context = comm->context = context;
    MB_TRY(mb_mpi_group_new(members, size, &comm->group));
    mb_mpi_object_count(&comm->group->object, -1, 0);
    comm->size = size;
    comm->rank = comm->group->rank;
    comm->members = comm->group->members;
    comm->place_of = comm->group->place_of;
    return mb_mpi_class_of(mb_group_open(mb_mpi.ep, &config, &comm->collectives));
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
    mb_mpi_world.object = (struct mb_mpi_object){(uintptr_t)MPI_COMM_WORLD, 1, 1, NULL};
    mb_mpi_self.object = (struct mb_mpi_object){(uintptr_t)MPI_COMM_SELF, 1, 1, NULL};
    int result = mb_mpi_comm_init(&mb_mpi_world, all, size, MB_MPI_WORLD_CONTEXT);
    free(all);
    MB_TRY(result);
    return mb_mpi_comm_init(&mb_mpi_self, &mb_mpi_world.rank, 1, MB_MPI_SELF_CONTEXT);
}

void mb_mpi_comm_destroy(struct mb_mpi_comm *comm)
{
    mb_group_close(comm->collectives);
    if (comm->group != NULL)
        mb_mpi_group_drop(comm->group, 0);
    mb_mpi_use_handler(&comm->extras, NULL);
    mb_mpi_context_release(comm->context);
    free(comm->grid);
    mb_mpi_object_delete(&mb_mpi_comms, &comm->object);
}

MB_MPI_CALL(Comm_free, MPI_Comm *handle)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(NULL, MB_GIVEN(handle));
    MB_CHECK(*handle, mb_mpi_comm_find(*handle, &comm));
    MB_CHECK(*handle, MB_REQUIRE(comm != &mb_mpi_world && comm != &mb_mpi_self, MPI_ERR_COMM,
                                 "a predefined communicator cannot be freed"));
    MB_CHECK(*handle, mb_mpi_attributes_delete(MB_MPI_COMMS, *handle, &comm->extras));
    mb_mpi_object_count(&comm->object, -1, 0);
    mb_mpi_comm_drop(comm);
    *handle = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Comm_size, MPI_Comm handle, int *size)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    return MB_RAISE(handle, mb_mpi_answer(size, comm->size));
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
    return MB_RAISE(handle, mb_mpi_answer(flag, 0));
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
    MB_CHECK(handle, MB_GIVEN(group));
    mb_mpi_object_count(&comm->group->object, 1, 1);
    *group = MB_MPI_HANDLE(MPI_Group, comm->group);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Comm_compare, MPI_Comm first, MPI_Comm second, int *result)
{
    struct mb_mpi_comm *a;
    struct mb_mpi_comm *b;
    MB_CHECK(first, mb_mpi_comm_find(first, &a));
    MB_CHECK(first, mb_mpi_comm_find(second, &b));
    int groups = mb_mpi_group_compare(a->group, b->group);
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
