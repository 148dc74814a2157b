/* Error handlers, and raising an error. */
#include "impl/mpi/communicators/comm.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

union function {
    MPI_Comm_errhandler_function *Comm;
    MPI_Win_errhandler_function *Win;
    MPI_Session_errhandler_function *Session;
};

struct handler {
    struct mb_mpi_object object;
    enum mb_mpi_kind kind;
    union function function;
};

static struct mb_mpi_table handlers = MB_MPI_TABLE(MB_MPI_HANDLERS, struct handler);
static _Thread_local char cause[MPI_MAX_ERROR_STRING];

void mb_mpi_explain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
}

static void die(int code, const char *call)
{
    char why[sizeof cause];
    char text[MPI_MAX_ERROR_STRING] = "unknown error";
    int class = MPI_ERR_UNKNOWN;
    memcpy(why, cause, sizeof why);
    mb_mpi_describe_error(code, &class, text);
    fprintf(stderr, "matchbench MPI, rank %d: %s: %s: %s\n", mb_mpi_world.rank,
            call + (call[0] == 'P'), text, why);
    PMPI_Abort(MPI_COMM_WORLD, class);
}

static void run(MPI_Errhandler handle, void *on, int code, const char *call)
{
    const struct handler *handler = mb_mpi_object_find(&handlers, handle);
    if (handle == MPI_ERRORS_RETURN)
        return;
    if (handler == NULL)
        die(code, call);
    else if (handler->kind == MB_MPI_COMMS)
        handler->function.Comm(&(MPI_Comm){on}, &code);
    else if (handler->kind == MB_MPI_WINDOWS)
        handler->function.Win(&(MPI_Win){on}, &code);
    else
        handler->function.Session(&(MPI_Session){on}, &code);
}

void mb_mpi_handle_error(void *handle, int code, const char *call)
{
    static const enum mb_mpi_kind kinds[] = {MB_MPI_COMMS, MB_MPI_WINDOWS, MB_MPI_SESSIONS};
    for (size_t i = 0; i < MB_COUNT(kinds); i++) {
        const struct mb_mpi_extras *extras = mb_mpi_extras_lookup(kinds[i], handle);
        if (extras != NULL) {
            run(extras->handler, handle, code, call);
            return;
        }
    }
    /* Such errors go to MPI_COMM_SELF since MPI 4; programs from before set MPI_COMM_WORLD. */
    if (mb_mpi_self.extras.handler != NULL)
        run(mb_mpi_self.extras.handler, MPI_COMM_SELF, code, call);
    else
        run(mb_mpi_world.extras.handler, MPI_COMM_WORLD, code, call);
}

static bool is_predefined(MPI_Errhandler handle)
{
    return handle == MPI_ERRORS_ARE_FATAL || handle == MPI_ERRORS_ABORT ||
           handle == MPI_ERRORS_RETURN;
}

static bool suits(MPI_Errhandler handle, enum mb_mpi_kind kind)
{
    const struct handler *handler = mb_mpi_object_find(&handlers, handle);
    return is_predefined(handle) || (handler != NULL && handler->kind == kind);
}

int mb_mpi_handler_check(MPI_Errhandler handle, enum mb_mpi_kind kind)
{
    return MB_REQUIRE(suits(handle, kind), MPI_ERR_ERRHANDLER,
                      "the error handler is null, freed, or not one for this kind of object");
}

int mb_mpi_raise_unmade(MPI_Errhandler handler, enum mb_mpi_kind kind, int code, const char *call)
{
    if (code == MPI_SUCCESS || !suits(handler, kind))
        return mb_mpi_raise(NULL, code, call);
    run(handler, kind == MB_MPI_COMMS ? (void *)MPI_COMM_NULL : MPI_SESSION_NULL, code, call);
    return code;
}

/* An object holds a handle to its handler just as the program does. */
static void count_handles(MPI_Errhandler handle, int change)
{
    mb_mpi_lock();
    struct handler *handler = mb_mpi_object_find(&handlers, handle);
    if (handler != NULL && !mb_mpi_object_count(&handler->object, change, change))
        mb_mpi_object_delete(&handlers, &handler->object);
    mb_mpi_unlock();
}

void mb_mpi_use_handler(struct mb_mpi_extras *extras, MPI_Errhandler handle)
{
    count_handles(handle, 1);
    count_handles(extras->handler, -1);
    extras->handler = handle;
}

static int create(enum mb_mpi_kind kind, union function function, MPI_Errhandler *out)
{
    MB_TRY(MB_GIVEN(out));
    struct handler *handler = mb_mpi_object_new(&handlers);
    MB_TRY(MB_ALLOCATED(handler));
    handler->kind = kind;
    handler->function = function;
    *out = MB_MPI_HANDLE(MPI_Errhandler, handler);
    return MPI_SUCCESS;
}

static int set(enum mb_mpi_kind kind, const void *handle, MPI_Errhandler handler)
{
    struct mb_mpi_extras *extras;
    MB_TRY(mb_mpi_extras_find(kind, handle, &extras));
    MB_TRY(mb_mpi_handler_check(handler, kind));
    mb_mpi_use_handler(extras, handler);
    return MPI_SUCCESS;
}

static int get(enum mb_mpi_kind kind, const void *handle, MPI_Errhandler *handler)
{
    struct mb_mpi_extras *extras;
    MB_TRY(mb_mpi_extras_find(kind, handle, &extras));
    MB_TRY(MB_GIVEN(handler));
    *handler = extras->handler != NULL ? extras->handler : MPI_ERRORS_ARE_FATAL;
    count_handles(*handler, 1);
    return MPI_SUCCESS;
}

#define HANDLER_CALLS(prefix, kind)                                                                \
    MB_MPI_CALL(prefix##_create_errhandler, MPI_##prefix##_errhandler_function *function,          \
                MPI_Errhandler *out)                                                               \
    {                                                                                              \
        MB_CHECK(NULL, MB_GIVEN(function));                                                        \
        return MB_RAISE(NULL, create(kind, (union function){.prefix = function}, out));            \
    }                                                                                              \
    MB_MPI_CALL(prefix##_set_errhandler, MPI_##prefix handle, MPI_Errhandler handler)              \
    {                                                                                              \
        return MB_RAISE(handle, set(kind, handle, handler));                                       \
    }                                                                                              \
    MB_MPI_CALL(prefix##_get_errhandler, MPI_##prefix handle, MPI_Errhandler *handler)             \
    {                                                                                              \
        return MB_RAISE(handle, get(kind, handle, handler));                                       \
    }                                                                                              \
    MB_MPI_CALL(prefix##_call_errhandler, MPI_##prefix handle, int code)                           \
    {                                                                                              \
        MB_CHECK(handle, mb_mpi_extras_find(kind, handle, &(struct mb_mpi_extras *){NULL}));       \
        mb_mpi_explain("raised by the program");                                                   \
        mb_mpi_handle_error(handle, code, __func__);                                               \
        return MPI_SUCCESS;                                                                        \
    }

HANDLER_CALLS(Comm, MB_MPI_COMMS)
HANDLER_CALLS(Win, MB_MPI_WINDOWS)
HANDLER_CALLS(Session, MB_MPI_SESSIONS)

MB_MPI_CALL(Errhandler_free, MPI_Errhandler *handler)
{
    MB_CHECK(NULL, MB_GIVEN(handler));
    MB_CHECK(NULL, MB_REQUIRE(is_predefined(*handler) || mb_mpi_object_find(&handlers, *handler),
                              MPI_ERR_ERRHANDLER, "the error handler is null, freed or not one"));
    count_handles(*handler, -1);
    *handler = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}
