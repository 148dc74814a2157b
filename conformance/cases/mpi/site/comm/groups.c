/* Groups. Every call is local, so each is tried on many seeded groups. */
#include "conformance/cases/mpi/site/comm/comm.h"

#define TRIALS 120

enum way { INCL, EXCL, RANGE_INCL, RANGE_EXCL, UNION, INTERSECTION, DIFFERENCE, WAYS };

struct operand {
    struct mb_mpi_members members;
    MPI_Group group;
};

static int below(struct mb_case *c, int n)
{
    return (int)(mb_case_random(c) % n);
}

static struct operand draw(struct mb_case *c, struct mb_mpi_members from, int count)
{
    struct operand drawn = {below(c, 6) == 0 && count == mb_case_ranks(c)
                                ? mb_mpi_members_first(count)
                                : mb_mpi_members_drawn(c, from, count)};
    drawn.group = mb_mpi_group(c, &drawn.members);
    return drawn;
}

static struct operand draw_any(struct mb_case *c, int least)
{
    int ranks = mb_case_ranks(c);
    return draw(c, mb_mpi_members_first(ranks), least + below(c, ranks + 1 - least));
}

/* Append those of from that are in other, or those that are not. */
static void add_those(struct mb_mpi_members *to, const struct mb_mpi_members *from,
                      const struct mb_mpi_members *other, bool inside)
{
    for (int i = 0; i < from->count; i++)
        if ((mb_mpi_member_rank(other, from->ranks[i]) != MPI_UNDEFINED) == inside)
            to->ranks[to->count++] = from->ranks[i];
}

/* Ranges that do not overlap, and the places that they name. The stride need not reach last.
 * Returns how many. */
static int draw_ranges(struct mb_case *c, int size, int ranges[][3], struct mb_mpi_members *places)
{
    int n = 0;
    for (int tries = below(c, 5); tries > 0; tries--) {
        int first = below(c, size), last = below(c, size), step = 1 + below(c, 4);
        int stride = last < first || (last == first && below(c, 2)) ? -step : step;
        struct mb_mpi_members named = {0}, clash = {0};
        for (int i = 0; i <= (last - first) / stride; i++)
            named.ranks[named.count++] = first + i * stride;
        add_those(&clash, &named, places, true);
        if (clash.count > 0)
            continue;
        add_those(places, &named, MB_MPI_NO_MEMBERS, false);
        ranges[n][0] = first;
        ranges[n][1] = last;
        ranges[n++][2] = stride;
    }
    return n;
}

static struct operand select_from(struct mb_case *c, enum way way, const struct operand *one)
{
    struct mb_mpi_members places = {0}, named = {0};
    struct operand result = {.group = MPI_GROUP_NULL};
    int size = one->members.count, ranges[MOST][3], n = 0;
    if (way >= RANGE_INCL)
        n = draw_ranges(c, size, ranges, &places);
    else
        places = mb_mpi_members_drawn(c, mb_mpi_members_first(size), below(c, size + 1));
    switch (way) {
    case INCL: CALL(MPI_Group_incl, one->group, places.count, places.ranks, &result.group); break;
    case EXCL: CALL(MPI_Group_excl, one->group, places.count, places.ranks, &result.group); break;
    case RANGE_INCL: CALL(MPI_Group_range_incl, one->group, n, ranges, &result.group); break;
    default: CALL(MPI_Group_range_excl, one->group, n, ranges, &result.group);
    }
    for (int i = 0; i < places.count; i++)
        named.ranks[named.count++] = one->members.ranks[places.ranks[i]];
    if (way == INCL || way == RANGE_INCL)
        result.members = named;
    else
        add_those(&result.members, &one->members, &named, false);
    if (way == INCL && places.count == 0)
        mb_case_expect(c, "empty", result.group == MPI_GROUP_EMPTY, "MPI_GROUP_EMPTY",
                       "another handle");
    return result;
}

static struct operand combine(struct mb_case *c, enum way way, const struct operand *one)
{
    struct operand other = draw_any(c, 0), result = {.group = MPI_GROUP_NULL};
    if (way == UNION) {
        CALL(MPI_Group_union, one->group, other.group, &result.group);
        result.members = one->members;
        add_those(&result.members, &other.members, &one->members, false);
    } else {
        if (way == INTERSECTION)
            CALL(MPI_Group_intersection, one->group, other.group, &result.group);
        else
            CALL(MPI_Group_difference, one->group, other.group, &result.group);
        add_those(&result.members, &one->members, &other.members, way == INTERSECTION);
    }
    mb_mpi_group_free(c, &other.group);
    return result;
}

static void check_comparison(struct mb_case *c, const struct operand *one,
                             const struct operand *other)
{
    int seen = UNSET, due = one->members.count == other->members.count ? MPI_IDENT : MPI_UNEQUAL;
    for (int i = 0; i < one->members.count && due != MPI_UNEQUAL; i++) {
        int place = mb_mpi_member_rank(&other->members, one->members.ranks[i]);
        if (place != i)
            due = place == MPI_UNDEFINED ? MPI_UNEQUAL : MPI_SIMILAR;
    }
    CALL(MPI_Group_compare, one->group, other->group, &seen);
    mb_mpi_expect_int(c, "comparison", "the result", seen, due);
}

/* A result is often the operand of the next trial, and outlives its own operands. */
static void check_constructor(struct mb_case *c, enum way way)
{
    struct operand one = draw_any(c, 1);
    for (int i = 0; i < TRIALS; i++) {
        struct operand result = way < UNION ? select_from(c, way, &one) : combine(c, way, &one);
        check_comparison(c, &result, &one);
        check_comparison(c, &result, &(struct operand){.group = MPI_GROUP_EMPTY});
        mb_mpi_group_free(c, &one.group);
        if (!mb_mpi_expect_group(c, result.group, &result.members))
            return;
        one = result;
        if (i % 2 == 1 || result.members.count == 0) {
            mb_mpi_group_free(c, &result.group);
            one = draw_any(c, way < UNION);
        }
    }
    mb_mpi_group_free(c, &one.group);
}

static void check_translation(struct mb_case *c, const struct operand *one,
                              const struct operand *other)
{
    int n = below(c, MOST), ranks[MOST], seen[MOST], due[MOST];
    for (int i = 0; i < MOST; i++) {
        int place = below(c, one->members.count + 1);
        ranks[i] = place == one->members.count ? MPI_PROC_NULL : place;
        seen[i] = UNSET;
        due[i] = i >= n ? UNSET
                 : ranks[i] == MPI_PROC_NULL
                     ? MPI_PROC_NULL
                     : mb_mpi_member_rank(&other->members, one->members.ranks[place]);
    }
    CALL(MPI_Group_translate_ranks, one->group, n, ranks, other->group, seen);
    mb_mpi_expect_ints(c, "translation", "ranks", seen, due, MOST);
}

static void check_pairs(struct mb_case *c,
                        void (*check)(struct mb_case *, const struct operand *,
                                      const struct operand *),
                        bool empty)
{
    for (int i = 0; i < 2 * TRIALS; i++) {
        struct operand one = draw_any(c, 1);
        struct operand other =
            empty        ? (struct operand){.group = MPI_GROUP_EMPTY}
            : i % 3 == 0 ? draw(c, one.members, one.members.count)
            : i % 3 == 1 ? draw(c, mb_mpi_members_first(mb_case_ranks(c)), one.members.count)
                         : draw_any(c, 1);
        check(c, &one, &other);
        check(c, &one, &one);
        mb_mpi_group_free(c, &one.group);
        mb_mpi_group_free(c, &other.group);
    }
}

MB_MPI_BODY(groups)
{
    static const char *const names[WAYS] = {
        "MPI_Group_incl",  "MPI_Group_excl",         "MPI_Group_range_incl", "MPI_Group_range_excl",
        "MPI_Group_union", "MPI_Group_intersection", "MPI_Group_difference"};
    for (enum way way = 0; way < WAYS; way++)
        if (mb_mpi_variant(c, names[way], "shape=random"))
            check_constructor(c, way);
    for (int empty = 0; empty < 2; empty++) {
        const char *shape = empty ? "empty" : "random";
        if (mb_mpi_variant(c, "MPI_Group_compare", "shape=%s", shape))
            check_pairs(c, check_comparison, empty);
        if (mb_mpi_variant(c, "MPI_Group_translate_ranks", "shape=%s", shape))
            check_pairs(c, check_translation, empty);
    }
}
