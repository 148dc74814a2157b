/* The communicators that collectives run on. Each is made once, since that takes blocking steps. */
#include "conformance/cases/mpi/site/coll/trial.h"

#define MOST_KEPT 96

static struct kept {
    enum comm comm;
    int ranks;
    MPI_Comm handle;
} kept[MOST_KEPT];
static int kept_count;
static MPI_Comm kept_for;

const char *coll_comm_name(enum comm comm)
{
    static const char *const names[COMMS] = {"first",        "reversed",     "interleaved",
                                             "and_upper",    "and_odd",      "self",
                                             "inter_halves", "inter_parity", "inter_one"};
    return names[comm];
}

bool coll_is_inter(enum comm comm)
{
    return comm >= COMM_INTER_HALVES;
}

int coll_members(enum comm comm, int ranks)
{
    return comm == COMM_SELF                                ? 1
           : comm == COMM_AND_UPPER || comm == COMM_AND_ODD ? 1 + ranks / 2
                                                            : ranks;
}

int coll_first_group(enum comm comm, int ranks)
{
    return comm == COMM_INTER_ONE ? 1
           : coll_is_inter(comm)  ? (ranks + 1) / 2
                                  : coll_members(comm, ranks);
}

/* The rank in the job of a member, counted through the first group and then the second. */
static int job_rank(enum comm comm, int ranks, int member)
{
    int evens = (ranks + 1) / 2;
    switch (comm) {
    case COMM_REVERSED: return ranks - 1 - member;
    case COMM_INTERLEAVED:
    case COMM_INTER_PARITY: return member < evens ? 2 * member : 2 * (member - evens) + 1;
    case COMM_AND_UPPER: return member == 0 ? 0 : evens + member - 1;
    case COMM_AND_ODD: return member == 0 ? 0 : 2 * member - 1;
    default: return member;
    }
}

static MPI_Comm make(struct mb_case *c, enum comm comm, int ranks, const struct place *place)
{
    MPI_Comm local, inter;
    int colour = place->rank < 0 ? MPI_UNDEFINED : place->group;
    CALL(MPI_Comm_split, mb_mpi_world(), colour, place->rank, &local);
    if (!coll_is_inter(comm) || place->rank < 0)
        return local;
    int leader = job_rank(comm, ranks, place->group == 0 ? place->size : 0);
    CALL(MPI_Intercomm_create, local, 0, mb_mpi_world(), leader, 0, &inter);
    CALL(MPI_Comm_free, &local);
    return inter;
}

static MPI_Comm find(struct mb_case *c, enum comm comm, int ranks, const struct place *place)
{
    if (comm == COMM_FIRST)
        return mb_mpi_first(c, ranks);
    if (kept_for != mb_mpi_world() || kept_count == MOST_KEPT)
        kept_count = 0;
    kept_for = mb_mpi_world();
    for (int i = 0; i < kept_count; i++)
        if (kept[i].comm == comm && kept[i].ranks == ranks)
            return kept[i].handle;
    kept[kept_count] = (struct kept){comm, ranks, make(c, comm, ranks, place)};
    return kept[kept_count++].handle;
}

struct place coll_place(struct mb_case *c, enum comm comm, int ranks)
{
    if (comm == COMM_SELF)
        return (struct place){MPI_COMM_SELF, .size = 1, .peers = 1};
    int members = coll_members(comm, ranks), first = coll_first_group(comm, ranks), member = -1;
    for (int i = 0; i < members; i++)
        if (job_rank(comm, ranks, i) == mb_case_rank(c))
            member = i;
    struct place place = {.group = member >= first};
    place.rank = member - place.group * first;
    place.size = place.group == 0 ? first : members - first;
    place.peer_group = coll_is_inter(comm) && place.group == 0;
    place.peers = coll_is_inter(comm) ? members - place.size : members;
    place.comm = find(c, comm, ranks, &place);
    return place;
}
