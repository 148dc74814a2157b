/* Communicators to start from, and copies of them. */
#include "conformance/cases/mpi/site/comm/comm.h"

const char *comm_parent_name(enum parent parent)
{
    static const char *const names[PARENTS] = {"world", "shuffled", "self", "inter_halves",
                                               "inter_one"};
    return names[parent];
}

static struct mb_mpi_members slice(const struct mb_mpi_members *all, int from, int to)
{
    struct mb_mpi_members part = {0};
    for (int i = from; i < to; i++)
        part.ranks[part.count++] = all->ranks[i];
    return part;
}

/* Any member may lead, and the peer communicator is significant only there. */
static void join(struct mb_case *c, struct known *known, uint64_t leaders)
{
    MPI_Comm half = known->comm;
    int leader = (int)(leaders % known->local.count);
    bool leads = known->local.ranks[leader] == mb_case_rank(c);
    CALL(MPI_Intercomm_create, half, leader, leads ? mb_mpi_world() : MPI_COMM_SELF,
         leads ? known->remote.ranks[leaders % known->remote.count] : 0, 32767, &known->comm);
    mb_mpi_comm_free(c, &half);
}

struct known comm_parent(struct mb_case *c, enum parent parent, int ranks)
{
    struct mb_mpi_members all = mb_mpi_members_first(mb_case_ranks(c));
    if (parent == PARENT_WORLD)
        return (struct known){MPI_COMM_WORLD, all};
    if (parent == PARENT_SELF)
        return (struct known){MPI_COMM_SELF, {1, {mb_case_rank(c)}}};
    all = mb_mpi_members_drawn(c, all, ranks);
    uint64_t leaders = mb_case_random(c);
    int cut = parent == PARENT_SHUFFLED ? ranks : parent == PARENT_INTER_ONE ? 1 : ranks / 2;
    int place = mb_mpi_member_rank(&all, mb_case_rank(c));
    struct known known = {MPI_COMM_NULL};
    CALL(MPI_Comm_split, mb_mpi_world(), place == MPI_UNDEFINED ? MPI_UNDEFINED : place >= cut,
         place, &known.comm);
    if (place == MPI_UNDEFINED)
        return known;
    known.local = place < cut ? slice(&all, 0, cut) : slice(&all, cut, ranks);
    known.remote = place < cut ? slice(&all, cut, ranks) : slice(&all, 0, cut);
    if (known.local.count > 0 && known.remote.count > 0)
        join(c, &known, leaders);
    return known;
}

void comm_release(struct mb_case *c, struct known *known)
{
    if (known->comm != MPI_COMM_WORLD && known->comm != MPI_COMM_SELF)
        mb_mpi_comm_free(c, &known->comm);
}

void comm_finish(struct mb_case *c, struct known *known)
{
    mb_mpi_expect_comm(c, known->comm, &known->local, &known->remote);
    comm_release(c, known);
}

const char *comm_maker_name(enum maker maker)
{
    static const char *const names[MAKERS] = {"MPI_Comm_dup",         "MPI_Comm_dup_with_info",
                                              "MPI_Comm_idup",        "MPI_Comm_idup_with_info",
                                              "MPI_Comm_split",       "MPI_Comm_create",
                                              "MPI_Comm_create_group"};
    return names[maker];
}

void comm_make(struct mb_case *c, enum maker maker, MPI_Comm parent, MPI_Comm *made,
               MPI_Request *request)
{
    MPI_Request own = MPI_REQUEST_NULL, *begun = request != NULL ? request : &own;
    MPI_Info info = comm_info(c, "matchbench_unknown", "ignored");
    MPI_Group group;
    CALL(MPI_Comm_group, parent, &group);
    switch (maker) {
    case DUP: CALL(MPI_Comm_dup, parent, made); break;
    case DUP_WITH_INFO: CALL(MPI_Comm_dup_with_info, parent, info, made); break;
    case IDUP: CALL(MPI_Comm_idup, parent, made, begun); break;
    case IDUP_WITH_INFO: CALL(MPI_Comm_idup_with_info, parent, info, made, begun); break;
    case SPLIT: CALL(MPI_Comm_split, parent, 0, 0, made); break;
    case CREATE: CALL(MPI_Comm_create, parent, group, made); break;
    default: CALL(MPI_Comm_create_group, parent, group, 0, made);
    }
    CALL(MPI_Info_free, &info);
    mb_mpi_group_free(c, &group);
    mb_mpi_wait(c, &own, MPI_STATUS_IGNORE);
}

bool comm_thinned(const struct mb_case *c, int row)
{
    return mb_case_view(c)->quick && row % 4 != 0;
}
