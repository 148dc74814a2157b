/* Making communicators from others. */
#include "impl/mpi/communicators/comm.h"
#include "impl/mpi/p2p/request.h"
#include <stdlib.h>
#include <string.h>

struct ballot {
    int color;
    int key;
    int rank;
};

/* Takes the context, also when it fails. A caller that is no member gets NULL. */
static int make(const struct mb_mpi_comm *parent, const int *members, int size, uint32_t context,
                struct mb_mpi_comm **made)
{
    struct mb_mpi_comm *comm = size > 0 ? mb_mpi_object_new(&mb_mpi_comms) : NULL;
    *made = NULL;
    if (comm == NULL) {
        mb_mpi_context_release(context);
        return size > 0 ? MB_ALLOCATED(comm) : MPI_SUCCESS;
    }
    int result = mb_mpi_comm_init(comm, members, size, context);
    if (result != MPI_SUCCESS) {
        mb_mpi_comm_destroy(comm);
        return result;
    }
    mb_mpi_use_handler(&comm->extras, parent->extras.handler);
    *made = comm;
    return MPI_SUCCESS;
}

static int by_key(const void *first, const void *second)
{
    const struct ballot *a = first;
    const struct ballot *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static int split(struct mb_mpi_comm *parent, struct ballot mine, struct ballot *all, int *members,
                 struct mb_mpi_comm **made)
{
    struct mb_coll_desc desc = {.size = sizeof desc,
                                .kind = MB_COLL_ALLGATHER,
                                .send = &mine,
                                .recv = all,
                                .bytes = sizeof mine};
    uint32_t context;
    MB_TRY(mb_mpi_run_collective(parent, &desc));
    MB_TRY(mb_mpi_context_agree(parent, NULL, 0, &context));
    qsort(all, (size_t)parent->size, sizeof *all, by_key);
    int size = 0;
    for (int i = 0; mine.color != MPI_UNDEFINED && i < parent->size; i++) {
        if (all[i].color == mine.color)
            members[size++] = parent->members[all[i].rank];
    }
    return make(parent, members, size, context, made);
}

int mb_mpi_comm_split(struct mb_mpi_comm *parent, int color, int key, struct mb_mpi_comm **made)
{
    struct ballot *all = calloc((size_t)parent->size, sizeof *all + sizeof(int));
    MB_TRY(MB_ALLOCATED(all));
    int result = split(parent, (struct ballot){color, key, parent->rank}, all,
                       (int *)(all + parent->size), made);
    free(all);
    return result;
}

static int split_by_handle(MPI_Comm handle, int color, int key, MPI_Comm *out)
{
    struct mb_mpi_comm *parent;
    struct mb_mpi_comm *made = NULL;
    MB_TRY(mb_mpi_comm_find(handle, &parent));
    MB_TRY(MB_GIVEN(out));
    MB_TRY(MB_REQUIRE(color >= 0 || color == MPI_UNDEFINED, MPI_ERR_ARG, "the colour is negative"));
    int result = mb_mpi_comm_split(parent, color, key, &made);
    *out = mb_mpi_comm_handle(made);
    return result;
}

MB_MPI_CALL(Comm_split, MPI_Comm comm, int color, int key, MPI_Comm *out)
{
    return MB_RAISE(comm, split_by_handle(comm, color, key, out));
}

/* The guided kinds name resources that the library does not know, and so give MPI_COMM_NULL. */
MB_MPI_CALL(Comm_split_type, MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm *out)
{
    MB_CHECK(comm, MB_RUNNING());
    MB_CHECK(comm, mb_mpi_info_check(info));
    MB_CHECK(comm, MB_REQUIRE(kind == MPI_UNDEFINED || (kind >= MPI_COMM_TYPE_SHARED &&
                                                        kind <= MPI_COMM_TYPE_RESOURCE_GUIDED),
                              MPI_ERR_ARG, "%d is not a kind of split", kind));
    int color =
        kind == MPI_COMM_TYPE_SHARED ? mb_ep_host(mb_mpi.ep, mb_mpi_world.rank) : MPI_UNDEFINED;
    return MB_RAISE(comm, split_by_handle(comm, color, key, out));
}

static int inherit(struct mb_mpi_comm *parent, struct mb_mpi_comm *copy)
{
    if (parent->grid != NULL) {
        size_t bytes = sizeof *parent->grid + parent->grid->ndims * sizeof parent->grid->dims[0];
        copy->grid = malloc(bytes);
        MB_TRY(MB_ALLOCATED(copy->grid));
        memcpy(copy->grid, parent->grid, bytes);
    }
    return mb_mpi_attributes_copy(MB_MPI_COMMS, mb_mpi_comm_handle(parent), &copy->extras);
}

static int duplicate(MPI_Comm handle, MPI_Info info, MPI_Comm *out)
{
    struct mb_mpi_comm *parent;
    struct mb_mpi_comm *copy;
    uint32_t context;
    MB_TRY(mb_mpi_comm_find(handle, &parent));
    MB_TRY(mb_mpi_info_check(info));
    MB_TRY(MB_GIVEN(out));
    *out = MPI_COMM_NULL;
    MB_TRY(mb_mpi_context_agree(parent, NULL, 0, &context));
    MB_TRY(make(parent, parent->members, parent->size, context, &copy));
    int result = copy != NULL ? inherit(parent, copy) : MPI_SUCCESS;
    if (result == MPI_SUCCESS) {
        *out = mb_mpi_comm_handle(copy);
    } else {
        mb_mpi_attributes_delete(MB_MPI_COMMS, mb_mpi_comm_handle(copy), &copy->extras);
        mb_mpi_comm_destroy(copy);
    }
    return result;
}

MB_MPI_CALL(Comm_dup, MPI_Comm comm, MPI_Comm *out)
{
    return MB_RAISE(comm, duplicate(comm, MPI_INFO_NULL, out));
}

MB_MPI_CALL(Comm_dup_with_info, MPI_Comm comm, MPI_Info info, MPI_Comm *out)
{
    return MB_RAISE(comm, duplicate(comm, info, out));
}

static int create(MPI_Comm handle, MPI_Group of, bool members_only, int tag, MPI_Comm *out)
{
    struct mb_mpi_comm *parent;
    struct mb_mpi_comm *made;
    struct mb_mpi_group *group;
    uint32_t context;
    MB_TRY(mb_mpi_comm_find(handle, &parent));
    MB_TRY(mb_mpi_group_find(of, &group));
    MB_TRY(MB_GIVEN(out));
    MB_TRY(MB_REQUIRE(tag >= 0, MPI_ERR_TAG, "the tag is negative"));
    for (int i = 0; i < group->size; i++)
        MB_TRY(MB_REQUIRE(parent->place_of[group->members[i]] != MPI_UNDEFINED, MPI_ERR_GROUP,
                          "the group has a member that the communicator lacks"));
    bool member = group->rank != MPI_UNDEFINED;
    *out = MPI_COMM_NULL;
    if (members_only && !member)
        return MPI_SUCCESS;
    MB_TRY(mb_mpi_context_agree(parent, members_only ? group : NULL, tag, &context));
    MB_TRY(make(parent, group->members, member ? group->size : 0, context, &made));
    *out = mb_mpi_comm_handle(made);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Comm_create, MPI_Comm comm, MPI_Group group, MPI_Comm *out)
{
    return MB_RAISE(comm, create(comm, group, false, 0, out));
}

MB_MPI_CALL(Comm_create_group, MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *out)
{
    return MB_RAISE(comm, create(comm, group, true, tag, out));
}
