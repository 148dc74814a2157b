/* Sessions. They share one endpoint, with each other and with MPI_COMM_WORLD. */
#include "impl/mpi/environment/session.h"
#include "impl/mpi/p2p/request.h"
#include <stdio.h>
#include <strings.h>

struct mb_mpi_table mb_mpi_sessions =
    MB_MPI_TABLE_WITH_EXTRAS(MB_MPI_SESSIONS, struct mb_mpi_session);

static const struct {
    const char *name;
    const struct mb_mpi_comm *comm;
} sets[] = {{"mpi://WORLD", &mb_mpi_world}, {"mpi://SELF", &mb_mpi_self}};

static const struct {
    int level;
    const char *name;
} levels[] = {{MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
              {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
              {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
              {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"}};

const char *mb_mpi_thread_level_name(int level)
{
    for (size_t i = 0; i < MB_COUNT(levels); i++) {
        if (levels[i].level == level)
            return levels[i].name;
    }
    return NULL;
}

/* The level cannot rise later, so a session that names none asks for the highest. */
static int level_in(MPI_Info info)
{
    const char *name = mb_mpi_info_value(info, "thread_level");
    for (size_t i = 0; name != NULL && i < MB_COUNT(levels); i++) {
        if (strcmp(levels[i].name, name) == 0)
            return levels[i].level;
    }
    return MPI_THREAD_MULTIPLE;
}

static int init(MPI_Info info, MPI_Errhandler handler, MPI_Session *out)
{
    int provided;
    MB_TRY(mb_mpi_handler_check(handler, MB_MPI_SESSIONS));
    MB_TRY(mb_mpi_info_check(info));
    MB_TRY(MB_GIVEN(out));
    MB_TRY(mb_mpi_session_enter(level_in(info), &provided));
    struct mb_mpi_session *session = mb_mpi_object_new(&mb_mpi_sessions);
    if (session == NULL)
        mb_mpi_session_leave();
    MB_TRY(MB_ALLOCATED(session));
    session->thread_level = provided;
    mb_mpi_use_handler(&session->extras, handler);
    *out = MB_MPI_HANDLE(MPI_Session, session);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Session_init, MPI_Info info, MPI_Errhandler handler, MPI_Session *out)
{
    return mb_mpi_raise_unmade(handler, MB_MPI_SESSIONS, init(info, handler, out), __func__);
}

static int find(MPI_Session handle, struct mb_mpi_session **session)
{
    *session = mb_mpi_object_find(&mb_mpi_sessions, handle);
    return MB_REQUIRE(*session != NULL, MPI_ERR_SESSION, "the session is null, freed or not one");
}

MB_MPI_CALL(Session_finalize, MPI_Session *handle)
{
    struct mb_mpi_session *session;
    MB_CHECK(NULL, MB_GIVEN(handle));
    MB_CHECK(NULL, find(*handle, &session));
    mb_mpi_await_orphans(*handle);
    mb_mpi_use_handler(&session->extras, NULL);
    mb_mpi_object_delete(&mb_mpi_sessions, &session->object);
    mb_mpi_session_leave();
    *handle = MPI_SESSION_NULL;
    return MPI_SUCCESS;
}

MB_MPI_CALL(Session_get_info, MPI_Session handle, MPI_Info *info)
{
    struct mb_mpi_session *session;
    MB_CHECK(handle, find(handle, &session));
    MB_TRY(mb_mpi_info_of_hints(info));
    return PMPI_Info_set(*info, "thread_level", mb_mpi_thread_level_name(session->thread_level));
}

MB_MPI_CALL(Session_get_num_psets, MPI_Session handle, MPI_Info info, int *count)
{
    MB_CHECK(handle, find(handle, &(struct mb_mpi_session *){NULL}));
    MB_CHECK(handle, mb_mpi_info_check(info));
    return MB_RAISE(handle, mb_mpi_answer(count, MB_COUNT(sets)));
}

MB_MPI_CALL(Session_get_nth_pset, MPI_Session handle, MPI_Info info, int n, int *room, char *name)
{
    MB_CHECK(handle, find(handle, &(struct mb_mpi_session *){NULL}));
    MB_CHECK(handle, mb_mpi_info_check(info));
    MB_CHECK(handle,
             MB_REQUIRE((size_t)n < MB_COUNT(sets), MPI_ERR_ARG, "there is no process set %d", n));
    MB_CHECK(handle, MB_REQUIRE(room != NULL && *room >= 0 && (*room == 0 || name != NULL),
                                MPI_ERR_ARG, "there is no valid place for the name"));
    if (*room > 0)
        mb_mpi_copy_text(sets[n].name, (size_t)*room, name);
    *room = (int)strlen(sets[n].name) + 1;
    return MPI_SUCCESS;
}

/* A name is a URI, whose scheme and host may be in either case. */
static int find_set(MPI_Session handle, const char *name, const struct mb_mpi_group **group)
{
    MB_TRY(find(handle, &(struct mb_mpi_session *){NULL}));
    MB_TRY(MB_GIVEN(name));
    for (size_t i = 0; i < MB_COUNT(sets); i++) {
        *group = sets[i].comm->group;
        if (strcasecmp(sets[i].name, name) == 0)
            return MPI_SUCCESS;
    }
    return mb_mpi_fault(MPI_ERR_ARG, "there is no process set '%s'", name);
}

MB_MPI_CALL(Session_get_pset_info, MPI_Session handle, const char *name, MPI_Info *info)
{
    const struct mb_mpi_group *set;
    char size[16];
    MB_CHECK(handle, find_set(handle, name, &set));
    snprintf(size, sizeof size, "%d", set->size);
    MB_TRY(PMPI_Info_create(info));
    return PMPI_Info_set(*info, "mpi_size", size);
}

MB_MPI_CALL(Group_from_session_pset, MPI_Session handle, const char *name, MPI_Group *out)
{
    const struct mb_mpi_group *set;
    struct mb_mpi_group *group;
    MB_CHECK(handle, find_set(handle, name, &set));
    MB_CHECK(handle, MB_GIVEN(out));
    MB_CHECK(handle, mb_mpi_group_new(mb_mpi_ranks_of(set), mb_mpi_ranks_of(NULL), handle, &group));
    *out = MB_MPI_HANDLE(MPI_Group, group);
    return MPI_SUCCESS;
}
