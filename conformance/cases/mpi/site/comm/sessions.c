/* Sessions, beside the World Model. No call may have objects of both. */
#include "conformance/cases/mpi/site/comm/comm.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef MPI_SESSION_NULL
static MPI_Session begin(struct mb_case *c)
{
    MPI_Session session = MPI_SESSION_NULL;
    CALL(MPI_Session_init, MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    return session;
}

static void end(struct mb_case *c, MPI_Session session)
{
    CALL(MPI_Session_finalize, &session);
    mb_case_expect(c, "freed", session == MPI_SESSION_NULL, "MPI_SESSION_NULL", "another handle");
}

/* The length is asked for first. */
static const char *nth_name(struct mb_case *c, MPI_Session session, int n)
{
    int room = 0;
    CALL(MPI_Session_get_nth_pset, session, MPI_INFO_NULL, n, &room, (char *)mb_case_buffer(c, 0));
    mb_case_require(c, mb_case_expect(c, "length", room > 1 && room <= MPI_MAX_PSET_NAME_LEN + 1,
                                      "the room that a name needs", "%d", room));
    char *name = mb_case_buffer(c, room);
    int len = room;
    CALL(MPI_Session_get_nth_pset, session, MPI_INFO_NULL, n, &len, name);
    mb_case_require(c, comm_expect_text(c, "name", name, room, len - 1, NULL));
    return name;
}

static int set_size(struct mb_case *c, MPI_Session session, const char *name)
{
    MPI_Group group;
    MPI_Info info;
    int size = UNSET;
    CALL(MPI_Group_from_session_pset, session, name, &group);
    CALL(MPI_Group_size, group, &size);
    mb_mpi_group_free(c, &group);
    CALL(MPI_Session_get_pset_info, session, name, &info);
    const char *told = comm_info_value(c, info, "mpi_size");
    CALL(MPI_Info_free, &info);
    mb_mpi_expect_int(c, "mpi_size", "mpi_size", told != NULL ? (int)strtol(told, NULL, 10) : UNSET,
                      size);
    return size;
}

static void check_sets(struct mb_case *c, MPI_Session session)
{
    int count = 0, sizes[2] = {UNSET, UNSET};
    CALL(MPI_Session_get_num_psets, session, MPI_INFO_NULL, &count);
    for (int n = 0; n < count; n++) {
        const char *name = nth_name(c, session, n);
        if (strcmp(name, "mpi://WORLD") == 0 || strcmp(name, "mpi://SELF") == 0)
            sizes[strcmp(name, "mpi://SELF") == 0] = set_size(c, session, name);
    }
    mb_mpi_expect_ints(c, "sets", "mpi://WORLD and mpi://SELF, of sizes", sizes,
                       (int[]){mb_case_ranks(c), 1}, 2);
}

static void check_name_lengths(struct mb_case *c, MPI_Session session)
{
    const char *whole = nth_name(c, session, 0);
    int needed = (int)strlen(whole) + 1;
    for (int room = 1; room < needed + 3; room++) {
        char *name = mb_case_buffer(c, room), *due = mb_case_scratch(c, room);
        int len = room;
        snprintf(due, room, "%s", whole);
        CALL(MPI_Session_get_nth_pset, session, MPI_INFO_NULL, 0, &len, name);
        comm_expect_text(c, "name", name, room, (int)strlen(due), due);
        mb_mpi_expect_int(c, "needed_length", "length", len, needed);
    }
}

static void check_level(struct mb_case *c, MPI_Session other)
{
    MPI_Info info = comm_info(c, "thread_level", "MPI_THREAD_SINGLE");
    MPI_Session session;
    CALL(MPI_Session_init, info, MPI_ERRORS_RETURN, &session);
    CALL(MPI_Info_free, &info);
    mb_case_expect(c, "distinct", session != other, "a new handle", "that of another session");
    CALL(MPI_Session_get_info, session, &info);
    const char *level = comm_info_value(c, info, "thread_level");
    mb_case_expect(c, "level", level != NULL && strncmp(level, "MPI_THREAD_", 11) == 0,
                   "thread_level to name a level", "%s", level != NULL ? level : "no such key");
    CALL(MPI_Info_free, &info);
    end(c, session);
}

static struct {
    int calls, code;
    MPI_Session session;
} told;

static void handle(MPI_Session *session, int *code, ...)
{
    told.calls++;
    told.session = *session;
    told.code = *code;
}

static void check_handler(struct mb_case *c, MPI_Session plain)
{
    MPI_Errhandler handler;
    MPI_Session first;
    CALL(MPI_Session_create_errhandler, handle, &handler);
    CALL(MPI_Session_init, MPI_INFO_NULL, handler, &first);
    CALL(MPI_Errhandler_free, &handler);
    CALL(MPI_Session_get_errhandler, first, &handler);
    CALL(MPI_Session_set_errhandler, plain, handler);
    CALL(MPI_Errhandler_free, &handler);
    for (int i = 0; i < 2; i++) {
        MPI_Session session = i == 0 ? first : plain;
        told.calls = 0;
        CALL(MPI_Session_call_errhandler, session, MPI_ERR_OTHER);
        if (mb_mpi_expect_int(c, "handler_calls", "calls:", told.calls, 1))
            mb_case_expect(c, "handler_arguments",
                           told.session == session && told.code == MPI_ERR_OTHER,
                           "the call's session and code", "others");
    }
    end(c, first);
}

/* The order of mpi://WORLD need not be that of MPI_COMM_WORLD. */
static MPI_Group group_of(struct mb_case *c, MPI_Session session,
                          const struct mb_mpi_members *members)
{
    MPI_Group all, group;
    int rank = UNSET, places[MOST], ranks[MOST];
    CALL(MPI_Group_from_session_pset, session, "mpi://WORLD", &all);
    CALL(MPI_Group_rank, all, &rank);
    mb_case_allgather(c, &rank, sizeof rank, places);
    for (int i = 0; i < members->count; i++)
        ranks[i] = places[members->ranks[i]];
    CALL(MPI_Group_incl, all, members->count, ranks, &group);
    mb_mpi_group_free(c, &all);
    return group;
}

static void use(struct mb_case *c, struct known *known)
{
    MPI_Errhandler handler;
    MPI_Comm copy;
    int *bound = NULL, found = 0;
    mb_case_require(c, mb_case_expect(c, "null", known->comm != MPI_COMM_NULL, "a communicator",
                                      "MPI_COMM_NULL"));
    CALL(MPI_Comm_get_errhandler, known->comm, &handler);
    mb_case_expect(c, "handler", handler == MPI_ERRORS_RETURN, "the handler that was given",
                   "another");
    CALL(MPI_Errhandler_free, &handler);
    CALL(MPI_Comm_get_attr, known->comm, MPI_TAG_UB, &bound, &found);
    mb_case_expect(c, "tag_bound", found && *bound >= 32767, "MPI_TAG_UB of 32767 or more", "%s",
                   found ? "less" : "no such attribute");
    mb_mpi_expect_traffic(c, known->comm, &known->local, &known->remote);
    CALL(MPI_Comm_dup, known->comm, &copy);
    mb_mpi_comm_free(c, &known->comm);
    mb_mpi_expect_traffic(c, copy, &known->local, &known->remote);
    mb_mpi_comm_free(c, &copy);
}

static void create_from(struct mb_case *c, MPI_Session session, struct mb_mpi_members members)
{
    struct known made = {MPI_COMM_NULL, members};
    MPI_Group group = group_of(c, session, &members);
    if (mb_mpi_member_rank(&members, mb_case_rank(c)) != MPI_UNDEFINED) {
        CALL(MPI_Comm_create_from_group, group, "matchbench.intra", MPI_INFO_NULL,
             MPI_ERRORS_RETURN, &made.comm);
        use(c, &made);
    }
    mb_mpi_group_free(c, &group);
}

static void check_whole(struct mb_case *c, MPI_Session session)
{
    create_from(c, session, mb_mpi_members_first(4));
}

static void check_subsets(struct mb_case *c, MPI_Session session)
{
    create_from(c, session, (struct mb_mpi_members){4, {3, 1, 0, 2}});
    for (int count = 3; count > 0; count--)
        create_from(c, session, mb_mpi_members_drawn(c, mb_mpi_members_first(4), count));
}

static void check_empty(struct mb_case *c, MPI_Session session)
{
    MPI_Comm comm = MPI_COMM_SELF;
    (void)session;
    CALL(MPI_Comm_create_from_group, MPI_GROUP_EMPTY, "matchbench.empty", MPI_INFO_NULL,
         MPI_ERRORS_RETURN, &comm);
    mb_mpi_expect_comm(c, comm, MB_MPI_NO_MEMBERS, MB_MPI_NO_MEMBERS);
}

static void check_inter(struct mb_case *c, MPI_Session session)
{
    static const struct mb_mpi_members pairs[][2] = {{{2, {0, 1}}, {2, {2, 3}}},
                                                     {{3, {3, 0, 1}}, {1, {2}}}};
    for (int i = 0; i < (int)COUNT(pairs); i++) {
        MPI_Group groups[2] = {group_of(c, session, &pairs[i][0])};
        groups[1] = group_of(c, session, &pairs[i][1]);
        const int leaders[2] = {2 * i, 0};
        int side = mb_mpi_member_rank(&pairs[i][0], mb_case_rank(c)) == MPI_UNDEFINED;
        struct known made = {MPI_COMM_NULL, pairs[i][side], pairs[i][!side]};
        CALL(MPI_Intercomm_create_from_groups, groups[side], leaders[side], groups[!side],
             leaders[!side], "matchbench.inter", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made.comm);
        mb_mpi_group_free(c, &groups[0]);
        mb_mpi_group_free(c, &groups[1]);
        use(c, &made);
    }
}

MB_MPI_BODY(sessions)
{
    static const struct {
        const char *call, *shape;
        void (*check)(struct mb_case *c, MPI_Session session);
    } rows[] = {
        {"MPI_Session_get_num_psets", "predefined", check_sets},
        {"MPI_Session_get_nth_pset", "cut", check_name_lengths},
        {"MPI_Session_get_info", "thread_level", check_level},
        {"MPI_Session_call_errhandler", "own", check_handler},
        {"MPI_Comm_create_from_group", "whole", check_whole},
        {"MPI_Comm_create_from_group", "subsets", check_subsets},
        {"MPI_Comm_create_from_group", "empty", check_empty},
        {"MPI_Intercomm_create_from_groups", "subsets", check_inter},
    };
    struct mb_mpi_members all = mb_mpi_members_first(4);
    for (size_t i = 0; i < COUNT(rows); i++) {
        if (!mb_mpi_variant(c, rows[i].call, "shape=%s", rows[i].shape))
            continue;
        MPI_Session session = begin(c);
        rows[i].check(c, session);
        end(c, session);
        mb_mpi_expect_traffic(c, mb_mpi_world(), &all, MB_MPI_NO_MEMBERS);
    }
}
#else
MB_MPI_BODY(sessions)
{
    if (mb_mpi_variant(c, "MPI_Session_init", "shape=predefined"))
        mb_case_skip(c, "the library's header has no sessions");
}
#endif
