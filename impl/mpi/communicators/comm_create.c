/* Making communicators from others, and from groups. */
#include "impl/mpi/p2p/request.h"
#include <stdlib.h>
#include <strings.h>

struct ballot {
    int color;
    int key;
    int rank; /* among everyone */
};

static int by_key(const void *first, const void *second)
{
    const struct ballot *a = first;
    const struct ballot *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

/* List the members of side who chose color, in the order of their ballots. */
static struct mb_mpi_ranks elect(const struct mb_mpi_comm *parent, const struct ballot *all,
                                 int color, const struct mb_mpi_group *side, int *room)
{
    struct mb_mpi_ranks elected = {room, 0};
    for (int i = 0; side != NULL && color != MPI_UNDEFINED && i < parent->everyone->size; i++) {
        int member = parent->everyone->members[all[i].rank];
        if (all[i].color == color && side->place_of[member] != MPI_UNDEFINED)
            room[elected.count++] = member;
    }
    return elected;
}

static int count_ballots(struct mb_mpi_comm *parent, struct ballot mine, bool merge,
                         struct ballot *all, struct mb_mpi_comm **made)
{
    struct mb_coll_desc desc = {.size = sizeof desc,
                                .kind = MB_COLL_ALLGATHER,
                                .send = &mine,
                                .recv = all,
                                .bytes = sizeof mine};
    uint32_t context;
    MB_TRY(mb_mpi_run_collective(parent, &desc));
    MB_TRY(mb_mpi_context_agree(parent, &context));
    qsort(all, (size_t)parent->everyone->size, sizeof *all, by_key);
    int *room = (int *)(all + parent->everyone->size);
    const struct mb_mpi_group *other_side = merge ? NULL : parent->remote;
    struct mb_mpi_ranks local =
        elect(parent, all, mine.color, merge ? parent->everyone : parent->group, room);
    struct mb_mpi_ranks remote = elect(parent, all, mine.color, other_side, room + local.count);
    if (other_side != NULL && remote.count == 0)
        local.count = 0;
    return mb_mpi_comm_make(mb_mpi_heritage_of(parent), local, remote, context, made);
}

static int split(struct mb_mpi_comm *parent, int color, int key, bool merge,
                 struct mb_mpi_comm **made)
{
    struct ballot *all = calloc((size_t)parent->everyone->size, sizeof *all + sizeof(int));
    MB_TRY(MB_ALLOCATED(all));
    int result = count_ballots(parent, (struct ballot){color, key, parent->everyone->rank}, merge,
                               all, made);
    free(all);
    return result;
}

int mb_mpi_comm_split(struct mb_mpi_comm *parent, int color, int key, struct mb_mpi_comm **made)
{
    return split(parent, color, key, false, made);
}

static int split_by_handle(MPI_Comm handle, int color, int key, bool merge, MPI_Comm *out)
{
    struct mb_mpi_comm *parent;
    struct mb_mpi_comm *made = NULL;
    MB_TRY(merge ? mb_mpi_intercomm_find(handle, &parent) : mb_mpi_comm_find(handle, &parent));
    MB_TRY(MB_GIVEN(out));
    MB_TRY(MB_REQUIRE(color >= 0 || color == MPI_UNDEFINED, MPI_ERR_ARG, "the colour is negative"));
    int result = split(parent, color, key, merge, &made);
    *out = mb_mpi_comm_handle(made);
    return result;
}

MB_MPI_CALL(Comm_split, MPI_Comm comm, int color, int key, MPI_Comm *out)
{
    return MB_RAISE(comm, split_by_handle(comm, color, key, false, out));
}

MB_MPI_CALL(Intercomm_merge, MPI_Comm comm, int high, MPI_Comm *out)
{
    return MB_RAISE(comm, split_by_handle(comm, 0, high != 0, true, out));
}

static bool hinted(MPI_Info info, const char *key, const char *value)
{
    const char *given = mb_mpi_info_value(info, key);
    return given != NULL && strcasecmp(given, value) == 0;
}

/* The library knows no hardware below the host, and gives MPI_COMM_NULL when asked for any. */
static int color_of(int kind, MPI_Info info)
{
    bool guided = kind == MPI_COMM_TYPE_HW_GUIDED || kind == MPI_COMM_TYPE_RESOURCE_GUIDED;
    if (kind == MPI_COMM_TYPE_SHARED ||
        (guided && hinted(info, "mpi_hw_resource_type", "mpi_shared_memory")))
        return mb_ep_host(mb_mpi.ep, mb_mpi_world.rank);
    if (kind != MPI_COMM_TYPE_RESOURCE_GUIDED)
        return MPI_UNDEFINED;
    return hinted(info, "mpi_pset_name", "mpi://WORLD")  ? 0
           : hinted(info, "mpi_pset_name", "mpi://SELF") ? mb_mpi_world.rank
                                                         : MPI_UNDEFINED;
}

MB_MPI_CALL(Comm_split_type, MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm *out)
{
    MB_CHECK(comm, MB_RUNNING());
    MB_CHECK(comm, mb_mpi_info_check(info));
    MB_CHECK(comm, MB_REQUIRE(kind == MPI_UNDEFINED || (kind >= MPI_COMM_TYPE_SHARED &&
                                                        kind <= MPI_COMM_TYPE_RESOURCE_GUIDED),
                              MPI_ERR_ARG, "%d is not a kind of split", kind));
    return MB_RAISE(comm, split_by_handle(comm, color_of(kind, info), key, false, out));
}

static int find_subgroup(const struct mb_mpi_comm *parent, MPI_Group handle,
                         struct mb_mpi_group **group)
{
    MB_TRY(mb_mpi_group_find(handle, group));
    for (int i = 0; i < (*group)->size; i++)
        MB_TRY(MB_REQUIRE(parent->group->place_of[(*group)->members[i]] != MPI_UNDEFINED,
                          MPI_ERR_GROUP, "the group has a member that the communicator lacks"));
    return MPI_SUCCESS;
}

MB_MPI_CALL(Comm_create, MPI_Comm comm, MPI_Group of, MPI_Comm *out)
{
    struct mb_mpi_comm *parent;
    struct mb_mpi_group *group;
    MB_CHECK(comm, mb_mpi_comm_find(comm, &parent));
    MB_CHECK(comm, find_subgroup(parent, of, &group));
    /* Members of an intracommunicator may give different groups, if those are disjoint. */
    int color = group->rank == MPI_UNDEFINED ? MPI_UNDEFINED
                : parent->remote != NULL     ? 0
                                             : group->members[0];
    return MB_RAISE(comm, split_by_handle(comm, color, group->rank, false, out));
}

/* Collective over the group alone. */
static int create_among(struct mb_mpi_heritage heritage, const struct mb_mpi_group *group,
                        uint64_t label, MPI_Comm *out)
{
    struct mb_mpi_comm *made;
    uint32_t context;
    MB_TRY(MB_GIVEN(out));
    *out = MPI_COMM_NULL;
    if (group->rank == MPI_UNDEFINED)
        return MPI_SUCCESS;
    MB_TRY(mb_mpi_setup_agree(group, label, &context));
    MB_TRY(
        mb_mpi_comm_make(heritage, mb_mpi_ranks_of(group), mb_mpi_ranks_of(NULL), context, &made));
    *out = mb_mpi_comm_handle(made);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Comm_create_group, MPI_Comm comm, MPI_Group of, int tag, MPI_Comm *out)
{
    struct mb_mpi_comm *parent;
    struct mb_mpi_group *group;
    MB_CHECK(comm, mb_mpi_intracomm_find(comm, &parent));
    MB_CHECK(comm, find_subgroup(parent, of, &group));
    MB_CHECK(comm, MB_REQUIRE(tag >= 0, MPI_ERR_TAG, "the tag is negative"));
    uint64_t label = (uint64_t)parent->context << 32 | (uint32_t)tag;
    return MB_RAISE(comm, create_among(mb_mpi_heritage_of(parent), group, label, out));
}

static int from_group(MPI_Group of, const char *label, MPI_Info info, MPI_Errhandler handler,
                      MPI_Comm *out)
{
    struct mb_mpi_group *group;
    MB_TRY(mb_mpi_handler_check(handler, MB_MPI_COMMS));
    MB_TRY(mb_mpi_group_find(of, &group));
    MB_TRY(mb_mpi_info_check(info));
    MB_TRY(MB_GIVEN(label));
    return create_among((struct mb_mpi_heritage){handler, group->session}, group,
                        mb_mpi_setup_label(label), out);
}

MB_MPI_CALL(Comm_create_from_group, MPI_Group group, const char *label, MPI_Info info,
            MPI_Errhandler handler, MPI_Comm *out)
{
    return mb_mpi_raise_unmade(handler, MB_MPI_COMMS, from_group(group, label, info, handler, out),
                               __func__);
}
