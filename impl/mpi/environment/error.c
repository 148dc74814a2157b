/* Error classes and codes, and their texts. */
#include "impl/mpi/extras.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A class or code that the program has added. */
struct added {
    int class; /* MPI_SUCCESS once it is removed */
    char text[MPI_MAX_ERROR_STRING];
};

static struct added *added;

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
    [MPI_ERR_ASSERT] = "invalid assertion",
    [MPI_ERR_BASE] = "invalid base address",
    [MPI_ERR_DISP] = "invalid displacement",
    [MPI_ERR_SIZE] = "invalid size",
    [MPI_ERR_WIN] = "invalid window",
    [MPI_ERR_LOCKTYPE] = "invalid kind of lock",
    [MPI_ERR_RMA_ATTACH] = "memory cannot be attached",
    [MPI_ERR_RMA_CONFLICT] = "conflicting accesses to a window",
    [MPI_ERR_RMA_RANGE] = "access outside a window",
    [MPI_ERR_RMA_SHARED] = "memory cannot be shared",
    [MPI_ERR_RMA_SYNC] = "wrong synchronisation of a window",
    [MPI_ERR_RMA_FLAVOR] = "wrong flavour of window",
    [MPI_ERR_SESSION] = "invalid session",
    [MPI_ERR_UNSUPPORTED_DATAREP] = "unsupported data representation",
    [MPI_ERR_UNSUPPORTED_OPERATION] = "unsupported operation",
    [MPI_ERR_PROC_ABORTED] = "a peer process has ended",
    [MPI_ERR_VALUE_TOO_LARGE] = "value too large for its type",
    [MPI_ERR_ERRHANDLER] = "invalid error handler",
};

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

/* The caller holds the lock. */
static struct added *added_as(int code)
{
    if (code <= MPI_ERR_LASTCODE || code > mb_mpi.last_error_code)
        return NULL;
    struct added *entry = &added[code - MPI_ERR_LASTCODE - 1];
    return entry->class != MPI_SUCCESS ? entry : NULL;
}

int mb_mpi_describe_error(int code, int *class, char *text)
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
    const struct added *entry = added_as(code);
    if (entry != NULL) {
        *class = entry->class;
        memcpy(text, entry->text, MPI_MAX_ERROR_STRING);
    }
    mb_mpi_unlock();
    return MB_REQUIRE(entry != NULL, MPI_ERR_ARG, "%d is not an error code", code);
}

MB_MPI_CALL(Error_class, int code, int *class)
{
    char text[MPI_MAX_ERROR_STRING];
    MB_CHECK(NULL, MB_GIVEN(class));
    return MB_RAISE(NULL, mb_mpi_describe_error(code, class, text));
}

MB_MPI_CALL(Error_string, int code, char *text, int *length)
{
    int class;
    MB_CHECK(NULL, MB_GIVEN(text));
    MB_CHECK(NULL, MB_GIVEN(length));
    MB_CHECK(NULL, mb_mpi_describe_error(code, &class, text));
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
    MB_CHECK(NULL, MB_REQUIRE(class != MPI_SUCCESS, MPI_ERR_ARG, "MPI_SUCCESS can have no codes"));
    return MB_RAISE(NULL, add(class, code));
}

static int set_text(int code, const char *text)
{
    MB_TRY(MB_GIVEN(text));
    mb_mpi_lock();
    struct added *entry = added_as(code);
    if (entry != NULL)
        mb_mpi_copy_text(text, sizeof entry->text, entry->text);
    mb_mpi_unlock();
    return MB_REQUIRE(entry != NULL, MPI_ERR_ARG, "%d is not an added error code", code);
}

MB_MPI_CALL(Add_error_string, int code, const char *text)
{
    return MB_RAISE(NULL, set_text(code, text));
}

MB_MPI_CALL(Remove_error_string, int code)
{
    return MB_RAISE(NULL, set_text(code, ""));
}

static int withdraw(int code, bool is_class)
{
    mb_mpi_lock();
    struct added *entry = added_as(code);
    bool removable = entry != NULL && (entry->class == code) == is_class && entry->text[0] == '\0';
    for (int later = code; removable && later < mb_mpi.last_error_code; later++)
        removable = added[later - MPI_ERR_LASTCODE].class != code;
    if (removable)
        entry->class = MPI_SUCCESS;
    while (mb_mpi.last_error_code > MPI_ERR_LASTCODE && added_as(mb_mpi.last_error_code) == NULL)
        mb_mpi.last_error_code--;
    mb_mpi_unlock();
    return MB_REQUIRE(removable, MPI_ERR_ARG, "%d was not added, or still has a text or codes",
                      code);
}

MB_MPI_CALL(Remove_error_class, int class)
{
    return MB_RAISE(NULL, withdraw(class, true));
}

MB_MPI_CALL(Remove_error_code, int code)
{
    return MB_RAISE(NULL, withdraw(code, false));
}
