/* Joining two groups in an intercommunicator. Their leaders swap lists of members, each tells its
 * own group, and then all the members agree on contexts. */
#include "impl/mpi/communicators/comm.h"
#include <stdlib.h>

/* What a leader knows, and then tells its group. */
struct introduction {
    uint64_t label;
    int result;
    int leader; /* the other one's world rank, or MPI_UNDEFINED if its group is empty */
    int count;  /* of the other group */
    int padding;
};

/* The lower rank speaks first. */
static int swap(const struct introduction *with, void *mine, size_t my_bytes, void *theirs,
                size_t their_bytes)
{
    for (int turn = 0; turn < 2; turn++) {
        bool speaks = (turn == 0) == (mb_mpi_world.rank < with->leader);
        MB_TRY(mb_mpi_setup_exchange(with->leader, with->label, speaks ? mine : theirs,
                                     speaks ? my_bytes : their_bytes, speaks));
    }
    return MPI_SUCCESS;
}

static int meet(struct mb_mpi_group *group, struct introduction *other, int *members)
{
    if (other->leader == MPI_UNDEFINED)
        return MPI_SUCCESS;
    MB_TRY(MB_REQUIRE(group->place_of[other->leader] == MPI_UNDEFINED, MPI_ERR_RANK,
                      "the remote leader is in the local group"));
    MB_TRY(swap(other, &group->size, sizeof(int), &other->count, sizeof(int)));
    MB_TRY(swap(other, group->members, (size_t)group->size * sizeof(int), members,
                (size_t)other->count * sizeof(int)));
    for (int i = 0; i < other->count; i++)
        MB_TRY(MB_REQUIRE(group->place_of[members[i]] == MPI_UNDEFINED, MPI_ERR_GROUP,
                          "the two groups overlap"));
    return MPI_SUCCESS;
}

struct side {
    struct mb_mpi_heritage heritage;
    struct mb_mpi_group *group;
    int leader;
    uint64_t label; /* for messages within the group */
};

static int introduce(const struct side *side, struct introduction other, int *members,
                     MPI_Comm *out)
{
    struct mb_mpi_comm *made;
    uint32_t context;
    bool leads = side->group->rank == side->leader;
    if (leads && other.result == MPI_SUCCESS)
        other.result = meet(side->group, &other, members);
    MB_TRY(mb_mpi_setup_bcast(side->group, side->leader, side->label, &other, sizeof other));
    MB_TRY(leads ? other.result
                 : MB_REQUIRE(other.result == MPI_SUCCESS, other.result, "the leader has failed"));
    if (other.count == 0)
        return MPI_SUCCESS;
    MB_TRY(mb_mpi_setup_bcast(side->group, side->leader, side->label, members,
                              (size_t)other.count * sizeof *members));
    MB_TRY(mb_mpi_comm_new(side->heritage, mb_mpi_ranks_of(side->group),
                           (struct mb_mpi_ranks){members, other.count}, &made));
    int result = mb_mpi_setup_agree(made->everyone, other.label, &context);
    if (result == MPI_SUCCESS)
        result = mb_mpi_comm_open(made, context);
    if (result == MPI_SUCCESS)
        *out = mb_mpi_comm_handle(made);
    else
        mb_mpi_comm_destroy(made);
    return result;
}

static int join(const struct side *side, struct introduction other, MPI_Comm *out)
{
    MB_TRY(MB_GIVEN(out));
    *out = MPI_COMM_NULL;
    if (side->group->rank == MPI_UNDEFINED)
        return MPI_SUCCESS;
    MB_TRY(mb_mpi_group_check_rank(side->group, side->leader));
    int *members = calloc((size_t)mb_mpi_world.size, sizeof *members);
    MB_TRY(MB_ALLOCATED(members));
    int result = introduce(side, other, members, out);
    free(members);
    return result;
}

static int leader_in_comm(MPI_Comm handle, int leader, int tag, struct introduction *other)
{
    struct mb_mpi_comm *peers;
    MB_TRY(mb_mpi_comm_find(handle, &peers));
    MB_TRY(mb_mpi_group_check_rank(peers->remote != NULL ? peers->remote : peers->group, leader));
    MB_TRY(MB_REQUIRE(tag >= 0, MPI_ERR_TAG, "the tag is negative"));
    other->leader = peers->members[leader];
    /* The context is one past the communicator's own, which labels MPI_Comm_create_group. */
    other->label = (uint64_t)(peers->context + 1) << 32 | (uint32_t)tag;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Intercomm_create, MPI_Comm handle, int leader, MPI_Comm peers, int remote_leader,
            int tag, MPI_Comm *out)
{
    struct mb_mpi_comm *comm;
    struct introduction other = {0};
    MB_CHECK(handle, mb_mpi_intracomm_find(handle, &comm));
    if (comm->rank == leader)
        other.result = leader_in_comm(peers, remote_leader, tag, &other);
    struct side side = {mb_mpi_heritage_of(comm), comm->group, leader,
                        (uint64_t)comm->context << 32 | UINT32_MAX};
    return MB_RAISE(handle, join(&side, other, out));
}

static int leader_in_group(MPI_Group handle, int leader, struct introduction *other)
{
    struct mb_mpi_group *group;
    MB_TRY(mb_mpi_group_find(handle, &group));
    if (group->size > 0)
        MB_TRY(mb_mpi_group_check_rank(group, leader));
    other->leader = group->size > 0 ? group->members[leader] : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

static int from_groups(MPI_Group local, int leader, MPI_Group remote, int remote_leader,
                       const char *label, MPI_Info info, MPI_Errhandler handler, MPI_Comm *out)
{
    struct mb_mpi_group *group;
    MB_TRY(mb_mpi_handler_check(handler, MB_MPI_COMMS));
    MB_TRY(mb_mpi_group_find(local, &group));
    MB_TRY(mb_mpi_info_check(info));
    MB_TRY(MB_GIVEN(label));
    struct introduction other = {.label = mb_mpi_setup_label(label)};
    if (group->rank == leader)
        other.result = leader_in_group(remote, remote_leader, &other);
    return join(&(struct side){{handler, group->session}, group, leader, other.label}, other, out);
}

MB_MPI_CALL(Intercomm_create_from_groups, MPI_Group local, int leader, MPI_Group remote,
            int remote_leader, const char *label, MPI_Info info, MPI_Errhandler handler,
            MPI_Comm *out)
{
    int result = from_groups(local, leader, remote, remote_leader, label, info, handler, out);
    return mb_mpi_raise_unmade(handler, MB_MPI_COMMS, result, __func__);
}

MB_MPI_CALL(Comm_remote_size, MPI_Comm handle, int *size)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_intercomm_find(handle, &comm));
    return MB_RAISE(handle, mb_mpi_answer(size, comm->remote->size));
}

MB_MPI_CALL(Comm_remote_group, MPI_Comm handle, MPI_Group *group)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_intercomm_find(handle, &comm));
    return MB_RAISE(handle, mb_mpi_group_give(comm->remote, group));
}
