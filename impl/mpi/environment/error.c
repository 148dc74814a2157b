/* Error classes, their texts, and error handlers. */
#include "impl/mpi/communicators/comm.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct handler {
    struct mb_mpi_object object;
    MPI_Comm_errhandler_function *function;
};

/* A class or code that the program has added. */
struct added {
    int class;
    char text[MPI_MAX_ERROR_STRING];
};

static struct mb_mpi_table handlers = MB_MPI_TABLE(MB_MPI_HANDLERS, struct handler);
static struct added *added;
static _Thread_local char cause[MPI_MAX_ERROR_STRING];

static const char *const class_texts[MPI_ERR_ABI + 1] = {
    [MPI_SUCCESS] = "no error",
    [MPI_ERR_BUFFER] = "invalid buffer",
    [MPI_ERR_COUNT] = "invalid count",
    [MPI_ERR_TYPE] = "invalid datatype",
    [MPI_ERR_TAG] = "invalid tag",
    [MPI_ERR_COMM] = "invalid communicator",
    [MPI_ERR_RANK] = "invalid rank",
    [MPI_ERR_REQUEST] = "invalid request",
    [MPI_ERR_ROOT] = "invalid root",
    [MPI_ERR_GROUP] = "invalid group",
    [MPI_ERR_OP] = "invalid operator",
    [MPI_ERR_TOPOLOGY] = "invalid topology",
    [MPI_ERR_DIMS] = "invalid dimensions",
    [MPI_ERR_ARG] = "invalid argument",
    [MPI_ERR_UNKNOWN] = "unknown error",
    [MPI_ERR_TRUNCATE] = "message truncated",
    [MPI_ERR_OTHER] = "error of no other class",
    [MPI_ERR_INTERN] = "internal error",
    [MPI_ERR_PENDING] = "request still pending",
    [MPI_ERR_IN_STATUS] = "error given in a status",
    [MPI_ERR_INFO_KEY] = "invalid info key",
    [MPI_ERR_INFO_NOKEY] = "no such info key",
    [MPI_ERR_INFO_VALUE] = "invalid info value",
    [MPI_ERR_INFO] = "invalid info object",
    [MPI_ERR_KEYVAL] = "invalid attribute key",
    [MPI_ERR_NO_MEM] = "out of memory",
    [MPI_ERR_UNSUPPORTED_OPERATION] = "unsupported operation",
    [MPI_ERR_PROC_ABORTED] = "a peer process has ended",
    [MPI_ERR_VALUE_TOO_LARGE] = "value too large for its type",
    [MPI_ERR_ERRHANDLER] = "invalid error handler",
};

void mb_mpi_explain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
}

int mb_mpi_class_of_failure(mb_status status)
{
    mb_mpi_explain("%s", mb_last_error());
    switch (status) {
    case MB_ERR_ARG: return MPI_ERR_ARG;
    case MB_ERR_NOMEM: return MPI_ERR_NO_MEM;
    case MB_ERR_UNSUPPORTED: return MPI_ERR_UNSUPPORTED_OPERATION;
    case MB_ERR_TRUNCATED: return MPI_ERR_TRUNCATE;
    case MB_ERR_PEER: return MPI_ERR_PROC_ABORTED;
    default: return MPI_ERR_OTHER;
    }
}

/* Give a code's class and text. text has MPI_MAX_ERROR_STRING bytes. */
static int describe(int code, int *class, char *text)
{
    if (code >= 0 && code <= MPI_ERR_LASTCODE) {
        *class = code;
        if (code <= MPI_ERR_ABI && class_texts[code] != NULL)
            snprintf(text, MPI_MAX_ERROR_STRING, "%s", class_texts[code]);
        else
            snprintf(text, MPI_MAX_ERROR_STRING, "error of class %d", code);
        return MPI_SUCCESS;
    }
    mb_mpi_lock();
    bool known = code > 0 && code <= mb_mpi.last_error_code;
    if (known) {
        *class = added[code - MPI_ERR_LASTCODE - 1].class;
        memcpy(text, added[code - MPI_ERR_LASTCODE - 1].text, MPI_MAX_ERROR_STRING);
    }
    mb_mpi_unlock();
    return MB_REQUIRE(known, MPI_ERR_ARG, "%d is not an error code", code);
}

void mb_mpi_handle_error(MPI_Comm handle, int code, const char *call)
{
    struct mb_mpi_comm *comm = mb_mpi_comm_lookup(handle);
    /* Such errors go to MPI_COMM_SELF since MPI 4; programs from before set MPI_COMM_WORLD. */
    if (comm == NULL)
        comm = mb_mpi_self.handler != NULL ? &mb_mpi_self : &mb_mpi_world;
    if (comm->handler == MPI_ERRORS_RETURN)
        return;
    if (comm->function != NULL) {
        handle = mb_mpi_comm_handle(comm);
        comm->function(&handle, &code);
        return;
    }
    char why[sizeof cause];
    char text[MPI_MAX_ERROR_STRING] = "unknown error";
    int class = MPI_ERR_UNKNOWN;
    memcpy(why, cause, sizeof why);
    describe(code, &class, text);
    fprintf(stderr, "matchbench MPI, rank %d: %s: %s: %s\n", mb_mpi_world.rank,
            call + (call[0] == 'P'), text, why);
    PMPI_Abort(handle, class);
}

MB_MPI_CALL(Error_class, int code, int *class)
{
    char text[MPI_MAX_ERROR_STRING];
    MB_CHECK(NULL, MB_GIVEN(class));
    return MB_RAISE(NULL, describe(code, class, text));
}

MB_MPI_CALL(Error_string, int code, char *text, int *length)
{
    int class;
    MB_CHECK(NULL, MB_GIVEN(text));
    MB_CHECK(NULL, MB_GIVEN(length));
    MB_CHECK(NULL, describe(code, &class, text));
    *length = (int)strlen(text);
    return MPI_SUCCESS;
}

/* With class MPI_UNDEFINED, the new code is a class itself. */
static int add(int class, int *code)
{
    MB_TRY(MB_GIVEN(code));
    mb_mpi_lock();
    size_t count = (size_t)(mb_mpi.last_error_code - MPI_ERR_LASTCODE);
    struct added *more = realloc(added, (count + 1) * sizeof *more);
    if (more != NULL) {
        added = more;
        *code = ++mb_mpi.last_error_code;
        added[count] = (struct added){.class = class == MPI_UNDEFINED ? *code : class};
    }
    mb_mpi_unlock();
    return MB_ALLOCATED(more);
}

MB_MPI_CALL(Add_error_class, int *class)
{
    return MB_RAISE(NULL, add(MPI_UNDEFINED, class));
}

MB_MPI_CALL(Add_error_code, int class, int *code)
{
    MB_TRY(PMPI_Error_class(class, &class));
    return MB_RAISE(NULL, add(class, code));
}

MB_MPI_CALL(Add_error_string, int code, const char *text)
{
    MB_CHECK(NULL, MB_GIVEN(text));
    mb_mpi_lock();
    bool known = code > MPI_ERR_LASTCODE && code <= mb_mpi.last_error_code;
    if (known)
        mb_mpi_copy_text(text, MPI_MAX_ERROR_STRING, added[code - MPI_ERR_LASTCODE - 1].text);
    mb_mpi_unlock();
    return MB_RAISE(NULL, MB_REQUIRE(known, MPI_ERR_ARG, "%d is not an added error code", code));
}

static bool is_predefined(MPI_Errhandler handle)
{
    return handle == MPI_ERRORS_ARE_FATAL || handle == MPI_ERRORS_ABORT ||
           handle == MPI_ERRORS_RETURN;
}

static int check_handler(MPI_Errhandler handle)
{
    return MB_REQUIRE(is_predefined(handle) || mb_mpi_object_find(&handlers, handle) != NULL,
                      MPI_ERR_ERRHANDLER, "the error handler is null, freed or not one");
}

/* A communicator holds a handle to its handler just as the program does. */
static void count_handles(MPI_Errhandler handle, int change)
{
    struct handler *handler = mb_mpi_object_find(&handlers, handle);
    if (handler != NULL && !mb_mpi_object_count(&handler->object, change, change))
        mb_mpi_object_delete(&handlers, &handler->object);
}

void mb_mpi_comm_use_handler(struct mb_mpi_comm *comm, MPI_Errhandler handle)
{
    const struct handler *handler = mb_mpi_object_find(&handlers, handle);
    count_handles(handle, 1);
    count_handles(comm->handler, -1);
    comm->handler = handle;
    comm->function = handler != NULL ? handler->function : NULL;
}

MB_MPI_CALL(Comm_create_errhandler, MPI_Comm_errhandler_function *function, MPI_Errhandler *out)
{
    MB_CHECK(NULL, MB_GIVEN(function));
    MB_CHECK(NULL, MB_GIVEN(out));
    struct handler *handler = mb_mpi_object_new(&handlers);
    MB_CHECK(NULL, MB_ALLOCATED(handler));
    handler->function = function;
    *out = MB_MPI_HANDLE(MPI_Errhandler, handler);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Comm_set_errhandler, MPI_Comm handle, MPI_Errhandler handler)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    MB_CHECK(handle, check_handler(handler));
    mb_mpi_comm_use_handler(comm, handler);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Comm_get_errhandler, MPI_Comm handle, MPI_Errhandler *handler)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    MB_CHECK(handle, MB_GIVEN(handler));
    *handler = comm->handler != NULL ? comm->handler : MPI_ERRORS_ARE_FATAL;
    count_handles(*handler, 1);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Comm_call_errhandler, MPI_Comm handle, int code)
{
    struct mb_mpi_comm *comm;
    MB_CHECK(handle, mb_mpi_comm_find(handle, &comm));
    mb_mpi_explain("raised by the program");
    mb_mpi_handle_error(handle, code, __func__);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Errhandler_free, MPI_Errhandler *handler)
{
    MB_CHECK(NULL, MB_GIVEN(handler));
    MB_CHECK(NULL, check_handler(*handler));
    count_handles(*handler, -1);
    *handler = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}
