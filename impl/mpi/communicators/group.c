/* Groups. */
#include "impl/mpi/communicators/comm.h"
#include <stdlib.h>

static struct mb_mpi_table groups = MB_MPI_TABLE(MB_MPI_GROUPS, struct mb_mpi_group);
static struct mb_mpi_group empty = {.rank = MPI_UNDEFINED};

static int place_in(const struct mb_mpi_group *group, int world_rank)
{
    return group->size > 0 ? group->place_of[world_rank] : MPI_UNDEFINED;
}

int mb_mpi_group_new(struct mb_mpi_ranks first, struct mb_mpi_ranks second, MPI_Session session,
                     struct mb_mpi_group **out)
{
    int size = first.count + second.count;
    int world = mb_ep_ranks(mb_mpi.ep);
    int *lists = malloc((size_t)(size + world) * sizeof *lists);
    struct mb_mpi_group *group = lists != NULL ? mb_mpi_object_new(&groups) : NULL;
    if (group == NULL)
        free(lists);
    MB_TRY(MB_ALLOCATED(group));
    group->size = size;
    group->members = lists;
    group->session = session;
    group->place_of = lists + size;
    for (int i = 0; i < world; i++)
        group->place_of[i] = MPI_UNDEFINED;
    for (int i = 0; i < size; i++) {
        lists[i] = i < first.count ? first.members[i] : second.members[i - first.count];
        group->place_of[lists[i]] = i;
    }
    group->rank = group->place_of[mb_ep_rank(mb_mpi.ep)];
    *out = group;
    return MPI_SUCCESS;
}

int mb_mpi_group_find(MPI_Group handle, struct mb_mpi_group **group)
{
    MB_TRY(MB_RUNNING());
    *group = handle == MPI_GROUP_EMPTY ? &empty : mb_mpi_object_find(&groups, handle);
    return MB_REQUIRE(*group != NULL, MPI_ERR_GROUP, "the group is null, freed or not one");
}

int mb_mpi_group_give(struct mb_mpi_group *group, MPI_Group *handle)
{
    MB_TRY(MB_GIVEN(handle));
    mb_mpi_object_count(&group->object, 1, 1);
    *handle = MB_MPI_HANDLE(MPI_Group, group);
    return MPI_SUCCESS;
}

void mb_mpi_group_drop(struct mb_mpi_group *group, int held)
{
    if (group == &empty || mb_mpi_object_count(&group->object, -held, -1))
        return;
    free(group->members);
    mb_mpi_object_delete(&groups, &group->object);
}

int mb_mpi_group_compare(const struct mb_mpi_group *first, const struct mb_mpi_group *second)
{
    int result = first->size == second->size ? MPI_IDENT : MPI_UNEQUAL;
    for (int i = 0; result != MPI_UNEQUAL && i < first->size; i++) {
        int place = second->place_of[first->members[i]];
        if (place != i)
            result = place == MPI_UNDEFINED ? MPI_UNEQUAL : MPI_SIMILAR;
    }
    return result;
}

/* The members of a group that is being made. */
struct roll {
    int *members;
    int count;
    MPI_Session session;
};

static int roll_open(struct roll *roll, const struct mb_mpi_group *from, const MPI_Group *out)
{
    MB_TRY(MB_GIVEN(out));
    *roll = (struct roll){calloc((size_t)mb_mpi_world.size, sizeof(int)), 0, from->session};
    return MB_ALLOCATED(roll->members);
}

/* Free the roll, and make its group if result is no error. */
static int roll_close(struct roll *roll, int result, MPI_Group *out)
{
    struct mb_mpi_group *group = NULL;
    if (result == MPI_SUCCESS && roll->count > 0)
        result = mb_mpi_group_new((struct mb_mpi_ranks){roll->members, roll->count},
                                  mb_mpi_ranks_of(NULL), roll->session, &group);
    if (result == MPI_SUCCESS)
        *out = group != NULL ? MB_MPI_HANDLE(MPI_Group, group) : MPI_GROUP_EMPTY;
    free(roll->members);
    return result;
}

/* Add the members of from that are, or are not, in other. */
static void roll_add(struct roll *roll, const struct mb_mpi_group *from,
                     const struct mb_mpi_group *other, bool in_other)
{
    for (int i = 0; i < from->size; i++) {
        if ((place_in(other, from->members[i]) != MPI_UNDEFINED) == in_other)
            roll->members[roll->count++] = from->members[i];
    }
}

enum combination { UNION, INTERSECTION, DIFFERENCE };

static int combine(MPI_Group first, MPI_Group second, enum combination how, MPI_Group *out)
{
    struct mb_mpi_group *a;
    struct mb_mpi_group *b;
    struct roll roll;
    MB_TRY(mb_mpi_group_find(first, &a));
    MB_TRY(mb_mpi_group_find(second, &b));
    MB_TRY(roll_open(&roll, a->size > 0 ? a : b, out));
    roll_add(&roll, a, how == UNION ? &empty : b, how == INTERSECTION);
    if (how == UNION)
        roll_add(&roll, b, a, false);
    return roll_close(&roll, MPI_SUCCESS, out);
}

MB_MPI_CALL(Group_union, MPI_Group first, MPI_Group second, MPI_Group *out)
{
    return MB_RAISE(NULL, combine(first, second, UNION, out));
}

MB_MPI_CALL(Group_intersection, MPI_Group first, MPI_Group second, MPI_Group *out)
{
    return MB_RAISE(NULL, combine(first, second, INTERSECTION, out));
}

MB_MPI_CALL(Group_difference, MPI_Group first, MPI_Group second, MPI_Group *out)
{
    return MB_RAISE(NULL, combine(first, second, DIFFERENCE, out));
}

int mb_mpi_group_check_rank(const struct mb_mpi_group *group, long long rank)
{
    return MB_REQUIRE(rank >= 0 && rank < group->size, MPI_ERR_RANK,
                      "there is no rank %lld in a group of %d", rank, group->size);
}

/* Add the ranks of one (first, last, stride) range, and mark them in picked. */
static int pick_range(const struct mb_mpi_group *group, const int *range, bool *picked,
                      struct roll *roll)
{
    int stride = range[2];
    MB_TRY(MB_REQUIRE(
        stride != 0 && (range[0] == range[1] || (range[0] < range[1]) == (stride > 0)), MPI_ERR_ARG,
        "a stride of %d does not lead from %d to %d", stride, range[0], range[1]));
    for (long long rank = range[0]; stride > 0 ? rank <= range[1] : rank >= range[1];
         rank += stride) {
        MB_TRY(mb_mpi_group_check_rank(group, rank));
        MB_TRY(MB_REQUIRE(!picked[rank], MPI_ERR_RANK, "rank %lld is named twice", rank));
        picked[rank] = true;
        roll->members[roll->count++] = group->members[rank];
    }
    return MPI_SUCCESS;
}

/* list holds n ranks, or n ranges. */
static int pick(MPI_Group handle, int n, const int *list, bool ranges, bool include, MPI_Group *out)
{
    struct mb_mpi_group *group;
    struct roll roll;
    MB_TRY(mb_mpi_group_find(handle, &group));
    MB_TRY(MB_REQUIRE(n == 0 || (n > 0 && list != NULL), MPI_ERR_ARG, "the list is not valid"));
    MB_TRY(roll_open(&roll, group, out));
    bool *picked = calloc((size_t)group->size + 1, sizeof *picked);
    int result = MB_ALLOCATED(picked);
    for (int i = 0; result == MPI_SUCCESS && i < n; i++)
        result = pick_range(group, ranges ? &list[(size_t)i * 3] : (int[]){list[i], list[i], 1},
                            picked, &roll);
    if (result == MPI_SUCCESS && !include) {
        roll.count = 0;
        for (int rank = 0; rank < group->size; rank++) {
            if (!picked[rank])
                roll.members[roll.count++] = group->members[rank];
        }
    }
    free(picked);
    return roll_close(&roll, result, out);
}

MB_MPI_CALL(Group_incl, MPI_Group group, int n, const int ranks[], MPI_Group *out)
{
    return MB_RAISE(NULL, pick(group, n, ranks, false, true, out));
}

MB_MPI_CALL(Group_excl, MPI_Group group, int n, const int ranks[], MPI_Group *out)
{
    return MB_RAISE(NULL, pick(group, n, ranks, false, false, out));
}

MB_MPI_CALL(Group_range_incl, MPI_Group group, int n, int ranges[][3], MPI_Group *out)
{
    return MB_RAISE(NULL, pick(group, n, (const int *)ranges, true, true, out));
}

MB_MPI_CALL(Group_range_excl, MPI_Group group, int n, int ranges[][3], MPI_Group *out)
{
    return MB_RAISE(NULL, pick(group, n, (const int *)ranges, true, false, out));
}

MB_MPI_CALL(Group_size, MPI_Group handle, int *size)
{
    struct mb_mpi_group *group;
    MB_CHECK(NULL, mb_mpi_group_find(handle, &group));
    return MB_RAISE(NULL, mb_mpi_answer(size, group->size));
}

MB_MPI_CALL(Group_rank, MPI_Group handle, int *rank)
{
    struct mb_mpi_group *group;
    MB_CHECK(NULL, mb_mpi_group_find(handle, &group));
    return MB_RAISE(NULL, mb_mpi_answer(rank, group->rank));
}

MB_MPI_CALL(Group_translate_ranks, MPI_Group first, int n, const int ranks[], MPI_Group second,
            int translated[])
{
    struct mb_mpi_group *from;
    struct mb_mpi_group *to;
    MB_CHECK(NULL, mb_mpi_group_find(first, &from));
    MB_CHECK(NULL, mb_mpi_group_find(second, &to));
    MB_CHECK(NULL, MB_REQUIRE(n == 0 || (n > 0 && ranks != NULL && translated != NULL), MPI_ERR_ARG,
                              "the lists are not valid"));
    for (int i = 0; i < n; i++) {
        if (ranks[i] != MPI_PROC_NULL)
            MB_CHECK(NULL, mb_mpi_group_check_rank(from, ranks[i]));
        translated[i] =
            ranks[i] == MPI_PROC_NULL ? MPI_PROC_NULL : place_in(to, from->members[ranks[i]]);
    }
    return MPI_SUCCESS;
}

MB_MPI_CALL(Group_compare, MPI_Group first, MPI_Group second, int *result)
{
    struct mb_mpi_group *a;
    struct mb_mpi_group *b;
    MB_CHECK(NULL, mb_mpi_group_find(first, &a));
    MB_CHECK(NULL, mb_mpi_group_find(second, &b));
    return MB_RAISE(NULL, mb_mpi_answer(result, mb_mpi_group_compare(a, b)));
}

MB_MPI_CALL(Group_free, MPI_Group *handle)
{
    struct mb_mpi_group *group;
    MB_CHECK(NULL, MB_GIVEN(handle));
    MB_CHECK(NULL, mb_mpi_group_find(*handle, &group));
    mb_mpi_group_drop(group, 1);
    *handle = MPI_GROUP_NULL;
    return MPI_SUCCESS;
}
