/* The groups that each constructor gives a new communicator. */
#include "conformance/cases/mpi/site/comm/comm.h"
#include <limits.h>

/* Each rank of the job's arguments to a split. */
struct choices {
    int colours[MOST], keys[MOST];
};

enum split { RANDOM, TIES, FALLING, EXTREME, SOME_UNDEFINED, ALL_UNDEFINED, ALONE, SPLITS };

static struct choices choose(struct mb_case *c, enum split split)
{
    static const int extremes[] = {INT_MAX, INT_MIN, 1 << 16, -1};
    struct choices all;
    int turn = (int)(mb_case_random(c) % 12);
    for (int i = 0; i < MOST; i++) {
        int colour = (int)(mb_case_random(c) % 2), key = (int)(mb_case_random(c) % 5) - 2;
        all.colours[i] = split == RANDOM                                  ? colour << 16
                         : split == EXTREME                               ? INT_MAX
                         : split == ALONE                                 ? 1000 - i
                         : split == ALL_UNDEFINED                         ? MPI_UNDEFINED
                         : split == SOME_UNDEFINED && (i + turn) % 3 == 0 ? MPI_UNDEFINED
                                                                          : 0;
        all.keys[i] = split == TIES      ? 7
                      : split == FALLING ? -i
                      : split == EXTREME ? extremes[(i + turn) % COUNT(extremes)]
                                         : key;
    }
    return all;
}

/* Those of one colour, by key and then by their order in the parent. */
static struct mb_mpi_members sorted(const struct mb_mpi_members *parent, const struct choices *all,
                                    int colour)
{
    struct mb_mpi_members result = {0};
    for (int i = 0; i < parent->count && colour != MPI_UNDEFINED; i++) {
        int rank = parent->ranks[i], at = result.count;
        if (all->colours[rank] != colour)
            continue;
        for (; at > 0 && all->keys[result.ranks[at - 1]] > all->keys[rank]; at--)
            result.ranks[at] = result.ranks[at - 1];
        result.ranks[at] = rank;
        result.count++;
    }
    return result;
}

static struct known outcome(struct mb_case *c, const struct known *parent,
                            const struct choices *all)
{
    int colour = all->colours[mb_case_rank(c)];
    struct known made = {MPI_COMM_SELF, sorted(&parent->local, all, colour),
                         sorted(&parent->remote, all, colour)};
    if (parent->remote.count > 0 && made.remote.count == 0)
        made.local.count = 0;
    return made;
}

/* The group is freed before the communicator is used. On an intercommunicator, all of one side must
 * name the same group. */
static struct known create(struct mb_case *c, enum maker maker, const struct known *parent,
                           struct choices all)
{
    int colour = all.colours[mb_case_rank(c)];
    if (parent->remote.count > 0) {
        colour = 0;
        for (int i = 0; i < MOST; i++)
            if (all.colours[i] != 0)
                all.colours[i] = all.colours[i] == INT_MAX ? 0 : MPI_UNDEFINED;
    }
    struct known made = outcome(c, parent, &all);
    struct mb_mpi_members members = sorted(&parent->local, &all, colour);
    if (colour == MPI_UNDEFINED && mb_case_rank(c) % 2 == 0)
        members = sorted(&parent->local, &all, 0);
    MPI_Group group = mb_mpi_group(c, &members);
    if (maker == CREATE)
        CALL(MPI_Comm_create, parent->comm, group, &made.comm);
    else
        CALL(MPI_Comm_create_group, parent->comm, group, 32767, &made.comm);
    mb_mpi_group_free(c, &group);
    return made;
}

static void try_subsets(struct mb_case *c, enum maker maker, enum parent from, int ranks,
                        enum split split)
{
    static const char *const names[SPLITS] = {
        "random", "ties", "falling", "extreme", "some_undefined", "all_undefined", "alone"};
    if (!mb_mpi_variant(c, comm_maker_name(maker), "comm=%s shape=%s ranks=%d",
                        comm_parent_name(from), names[split], from == PARENT_SELF ? 1 : ranks))
        return;
    struct known parent = comm_parent(c, from, ranks), made;
    struct choices all = choose(c, split);
    if (parent.comm == MPI_COMM_NULL)
        return;
    if (maker == SPLIT) {
        made = outcome(c, &parent, &all);
        CALL(MPI_Comm_split, parent.comm, all.colours[mb_case_rank(c)], all.keys[mb_case_rank(c)],
             &made.comm);
    } else {
        made = create(c, maker, &parent, all);
    }
    comm_release(c, &parent);
    comm_finish(c, &made);
}

MB_MPI_BODY(split)
{
    for (enum parent from = 0; from < PARENTS; from++)
        for (enum split split = 0; split < SPLITS; split++)
            if (!comm_thinned(c, from + split))
                try_subsets(c, SPLIT, from, 4, split);
}

MB_MPI_BODY(create)
{
    static const enum split splits[] = {RANDOM, FALLING, SOME_UNDEFINED, ALL_UNDEFINED};
    for (enum maker maker = CREATE; maker <= CREATE_GROUP; maker++)
        for (enum parent from = 0; from < (maker == CREATE ? PARENTS : INTRA_PARENTS); from++)
            for (size_t i = 0; i < COUNT(splits); i++)
                if (!comm_thinned(c, (int)(from + i)))
                    try_subsets(c, maker, from, 4, splits[i]);
    /* The others take no part. */
    if (mb_mpi_variant(c, "MPI_Comm_create_group", "comm=world sync=members_only")) {
        struct known made = {MPI_COMM_NULL, mb_mpi_members_drawn(c, mb_mpi_members_first(4), 3)};
        MPI_Group group = mb_mpi_group(c, &made.local);
        if (mb_mpi_member_rank(&made.local, mb_case_rank(c)) != MPI_UNDEFINED)
            CALL(MPI_Comm_create_group, MPI_COMM_WORLD, group, 0, &made.comm);
        mb_mpi_group_free(c, &group);
        comm_finish(c, &made);
    }
}

static void expect_comparison(struct mb_case *c, MPI_Comm one, MPI_Comm other, int due)
{
    int seen = UNSET;
    CALL(MPI_Comm_compare, one, other, &seen);
    mb_mpi_expect_int(c, "comparison", "the result", seen, due);
}

static void try_dup(struct mb_case *c, enum maker maker, enum parent from, int ranks)
{
    if (!mb_mpi_variant(c, comm_maker_name(maker), "comm=%s ranks=%d", comm_parent_name(from),
                        from == PARENT_SELF ? 1 : ranks))
        return;
    struct known parent = comm_parent(c, from, ranks), made = parent;
    if (parent.comm == MPI_COMM_NULL)
        return;
    comm_make(c, maker, parent.comm, &made.comm, NULL);
    expect_comparison(c, made.comm, parent.comm, MPI_CONGRUENT);
    comm_release(c, &parent);
    comm_finish(c, &made);
}

MB_MPI_BODY(dup)
{
    for (enum maker maker = 0; maker < DUPS; maker++)
        for (enum parent from = 0; from < PARENTS; from++)
            if (!comm_thinned(c, maker + from))
                try_dup(c, maker, from, 4);
}

static int compare_groups(const struct mb_mpi_members *one, const struct mb_mpi_members *other)
{
    int result = one->count == other->count ? MPI_CONGRUENT : MPI_UNEQUAL;
    for (int i = 0; i < one->count && result != MPI_UNEQUAL; i++) {
        int place = mb_mpi_member_rank(other, one->ranks[i]);
        if (place != i)
            result = place == MPI_UNDEFINED ? MPI_UNEQUAL : MPI_SIMILAR;
    }
    return result;
}

static void compare_all(struct mb_case *c, const struct known *all, int count)
{
    for (const struct known *one = all; one < all + count; one++) {
        for (const struct known *other = all; other < all + count; other++) {
            int local = compare_groups(&one->local, &other->local);
            int remote = compare_groups(&one->remote, &other->remote);
            int due = local == MPI_UNEQUAL || remote == MPI_CONGRUENT ? local : remote;
            if (one->comm != MPI_COMM_NULL && other->comm != MPI_COMM_NULL)
                expect_comparison(c, one->comm, other->comm, one == other ? MPI_IDENT : due);
        }
    }
}

/* Each parent is compared with copies of it that are reordered or smaller, and with the others. */
MB_MPI_BODY(compare)
{
    static const enum parent parents[] = {PARENT_WORLD, PARENT_INTER_ONE, PARENT_INTER_HALVES};
    static const enum split splits[] = {TIES, FALLING, EXTREME, SOME_UNDEFINED};
    struct known all[COUNT(parents) * (COUNT(splits) + 1) + 1];
    int count = 0, me = mb_case_rank(c);
    if (!mb_mpi_variant(c, "MPI_Comm_compare", "ranks=4"))
        return;
    for (size_t i = 0; i < COUNT(parents) - mb_case_view(c)->quick; i++) {
        const struct known *parent = &all[count];
        all[count++] = comm_parent(c, parents[i], 4);
        for (size_t j = 0; j < COUNT(splits); j++) {
            struct choices choices = choose(c, splits[j]);
            all[count] = outcome(c, parent, &choices);
            CALL(MPI_Comm_split, parent->comm, choices.colours[me], choices.keys[me],
                 &all[count].comm);
            count++;
        }
    }
    all[count++] = comm_parent(c, PARENT_SELF, 1);
    compare_all(c, all, count);
    for (int i = 0; i < count; i++)
        comm_release(c, &all[i]);
}

/* Any number but 0 is true, and BOTH_TRUE has two different ones. */
enum high { FIRST_HIGH, SECOND_HIGH, NEITHER_HIGH, BOTH_HIGH, BOTH_TRUE, HIGHS };

static void try_merge(struct mb_case *c, enum parent from, int ranks, enum high high)
{
    static const char *const names[HIGHS] = {"first_high", "second_high", "both_low", "both_high",
                                             "both_true"};
    if (!mb_mpi_variant(c, "MPI_Intercomm_merge", "comm=%s shape=%s ranks=%d",
                        comm_parent_name(from), names[high], ranks))
        return;
    struct known inter = comm_parent(c, from, ranks), made = {MPI_COMM_NULL};
    if (inter.comm == MPI_COMM_NULL)
        return;
    bool first = inter.local.ranks[0] < inter.remote.ranks[0];
    bool is_high = high >= BOTH_HIGH || high == (first ? FIRST_HIGH : SECOND_HIGH);
    CALL(MPI_Intercomm_merge, inter.comm, is_high ? 1 + (first && high != BOTH_HIGH) : 0,
         &made.comm);
    if (high >= NEITHER_HIGH)
        is_high = mb_mpi_comm_members(c, made.comm).ranks[0] != inter.local.ranks[0];
    const struct mb_mpi_members *upper = is_high ? &inter.local : &inter.remote;
    made.local = is_high ? inter.remote : inter.local;
    for (int i = 0; i < upper->count; i++)
        made.local.ranks[made.local.count++] = upper->ranks[i];
    comm_release(c, &inter);
    comm_finish(c, &made);
}

static void try_inter(struct mb_case *c, enum parent from, int ranks)
{
    if (!mb_mpi_variant(c, "MPI_Intercomm_create", "comm=%s ranks=%d", comm_parent_name(from),
                        ranks))
        return;
    struct known inter = comm_parent(c, from, ranks);
    comm_finish(c, &inter);
}

MB_MPI_BODY(intercommunicators)
{
    for (int i = 0; i < 4; i++) {
        enum parent from = i == 0 ? PARENT_INTER_HALVES : PARENT_INTER_ONE;
        int ranks = i == 0 ? 4 : 5 - i;
        try_inter(c, from, ranks);
        for (enum high high = 0; high < BOTH_TRUE; high++)
            if (!comm_thinned(c, (int)(i + high)))
                try_merge(c, from, ranks, high);
    }
    if (!mb_case_view(c)->quick)
        try_merge(c, PARENT_INTER_HALVES, 4, BOTH_TRUE);
}

/* Blocking steps are dear here, so each size has few constructors. */
MB_MPI_BODY(many_ranks)
{
    try_subsets(c, SPLIT, PARENT_WORLD, 9, RANDOM);
    try_merge(c, PARENT_INTER_HALVES, 9, FIRST_HIGH);
    if (mb_case_view(c)->quick)
        return;
    for (int ranks = 5; ranks <= 8; ranks++)
        try_subsets(c, SPLIT, PARENT_SHUFFLED, ranks, ranks % 2 == 0 ? EXTREME : TIES);
    try_subsets(c, SPLIT, PARENT_INTER_HALVES, 7, RANDOM);
    try_subsets(c, CREATE, PARENT_WORLD, 9, RANDOM);
    try_subsets(c, CREATE_GROUP, PARENT_WORLD, 9, SOME_UNDEFINED);
    try_dup(c, IDUP, PARENT_WORLD, 9);
    try_dup(c, DUP, PARENT_WORLD, 9);
}

/* The library decides who shares a resource. The ranks must agree on that, and follow the keys. */
static struct mb_mpi_members split_by_type(struct mb_case *c, const struct known *parent, int type,
                                           MPI_Info info, struct choices all, bool may_be_null)
{
    int me = mb_case_rank(c);
    MPI_Comm comm = MPI_COMM_SELF;
    bool takes_part = all.colours[me] != MPI_UNDEFINED;
    CALL(MPI_Comm_split_type, parent->comm, takes_part ? type : MPI_UNDEFINED, all.keys[me], info,
         &comm);
    struct mb_mpi_members seen = mb_mpi_comm_members(c, comm);
    int colour = seen.count > 0 ? seen.ranks[0] : takes_part && !may_be_null ? me : MPI_UNDEFINED;
    mb_case_allgather(c, &(int){takes_part ? colour : MPI_UNDEFINED}, sizeof colour, all.colours);
    struct known made = outcome(c, parent, &all);
    made.comm = comm;
    comm_finish(c, &made);
    return seen;
}

#ifdef MPI_SESSION_NULL /* these came with sessions, and some libraries have no macros for them */
static void try_guided(struct mb_case *c, int type, const char *name)
{
    if (!mb_mpi_variant(c, "MPI_Comm_split_type", "comm=world shape=%s", name))
        return;
    struct known parent = comm_parent(c, PARENT_WORLD, 4);
    struct choices all = choose(c, FALLING);
    MPI_Info info = comm_info(c, "mpi_hw_resource_type", "mpi_shared_memory");
    struct mb_mpi_members shared =
        split_by_type(c, &parent, MPI_COMM_TYPE_SHARED, MPI_INFO_NULL, all, false);
    struct mb_mpi_members guided = split_by_type(c, &parent, type, info, all, false);
    mb_mpi_expect_int(c, "size", "size", guided.count, shared.count);
    CALL(MPI_Info_set, info, "mpi_hw_resource_type", "matchbench_unknown");
    mb_mpi_expect_int(c, "unknown_resource", "size",
                      split_by_type(c, &parent, type, info, all, true).count, 0);
    mb_mpi_expect_int(c, "no_resource", "size",
                      split_by_type(c, &parent, type, MPI_INFO_NULL, all, true).count, 0);
    CALL(MPI_Info_free, &info);
}

static void try_hardware(struct mb_case *c)
{
    try_guided(c, MPI_COMM_TYPE_HW_GUIDED, "hw_guided");
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
    try_guided(c, MPI_COMM_TYPE_RESOURCE_GUIDED, "resource_guided");
#endif
    if (!mb_mpi_variant(c, "MPI_Comm_split_type", "comm=world shape=hw_unguided"))
        return;
    struct known parent = comm_parent(c, PARENT_WORLD, 4);
    struct mb_mpi_members part = split_by_type(c, &parent, MPI_COMM_TYPE_HW_UNGUIDED, MPI_INFO_NULL,
                                               choose(c, FALLING), true);
    mb_case_expect(c, "strict_subset", part.count < 4, "fewer ranks than the parent has", "all");
}
#endif

MB_MPI_BODY(split_type)
{
    static const enum split splits[] = {FALLING, TIES, EXTREME, SOME_UNDEFINED, ALL_UNDEFINED};
    static const char *const names[] = {"falling", "ties", "extreme", "some_undefined",
                                        "all_undefined"};
    for (size_t i = 0; i < COUNT(splits); i++) {
        enum parent from = i % 2 == 0 ? PARENT_WORLD : PARENT_SHUFFLED;
        if (comm_thinned(c, (int)i) || !mb_mpi_variant(c, "MPI_Comm_split_type", "comm=%s shape=%s",
                                                       comm_parent_name(from), names[i]))
            continue;
        struct known parent = comm_parent(c, from, 4);
        split_by_type(c, &parent, MPI_COMM_TYPE_SHARED, MPI_INFO_NULL, choose(c, splits[i]), false);
        comm_release(c, &parent);
    }
#ifdef MPI_SESSION_NULL
    try_hardware(c);
#endif
}
