/* What every file of the MPI library shares: its state, errors, and how a call is defined.
 * It is built on the stack's public calls alone. */
#ifndef MB_MPI_LIBRARY_H
#define MB_MPI_LIBRARY_H

#include "impl/mpi/include/mpi.h"
#include "impl/util/compiler.h"
#include <matchbench.h>
#include <pthread.h>
#include <stdbool.h>

struct mb_mpi_state {
    mb_ep *ep; /* NULL before MPI_Init and after MPI_Finalize */
    /* Running, on one thread, with no frames and nothing to tend: the stack's own blocking calls
     * may be used. */
    bool plain;
    bool threaded;
    bool framed; /* the target has no synchronous send, so each message starts with a frame */
    /* mb_send() and mb_recv(), which wait for room where those would answer MB_ERR_AGAIN. */
    __typeof__(mb_send) *send;
    __typeof__(mb_recv) *recv;
    struct mb_gpu *gpu; /* NULL unless the program may pass device memory */
    int tag_ub;
    int last_error_code;
    pthread_mutex_t lock; /* recursive */
};

extern __attribute__((visibility("hidden"))) struct mb_mpi_state mb_mpi;

static inline void mb_mpi_lock(void)
{
    if (MB_UNLIKELY(mb_mpi.threaded))
        pthread_mutex_lock(&mb_mpi.lock);
}

static inline void mb_mpi_unlock(void)
{
    if (MB_UNLIKELY(mb_mpi.threaded))
        pthread_mutex_unlock(&mb_mpi.lock);
}

/* Define PMPI_name, and MPI_name as a weak alias that a profiler can replace. */
#define MB_MPI_DEFINE(result, name, ...)                                                           \
    extern __typeof__(PMPI_##name) MPI_##name __attribute__((weak, alias("PMPI_" #name)));         \
    result PMPI_##name(__VA_ARGS__)
#define MB_MPI_CALL(name, ...) MB_MPI_DEFINE(int, name, __VA_ARGS__)
#define MB_UNPARENTHESISED(...) __VA_ARGS__

/* Inner functions return an error class, and record its cause once, with mb_mpi_fault(). The call
 * that the program made then raises it. */
void mb_mpi_explain(const char *format, ...) MB_PRINTF(1, 2) __attribute__((cold));
#define mb_mpi_fault(class, ...) (mb_mpi_explain(__VA_ARGS__), (class))

/* Run the error handler of a communicator, window or session; for any other handle, that for errors
 * with no object. */
void mb_mpi_handle_error(void *handle, int code, const char *call) __attribute__((cold));

/* The class for a failure of the stack, whose cause it records. */
int mb_mpi_class_of_failure(mb_status status) __attribute__((cold));

static inline int mb_mpi_class_of(mb_status status)
{
    return MB_LIKELY(status >= 0) ? MPI_SUCCESS : mb_mpi_class_of_failure(status);
}

static inline int mb_mpi_raise(void *handle, int code, const char *call)
{
    if (MB_UNLIKELY(code != MPI_SUCCESS))
        mb_mpi_handle_error(handle, code, call);
    return code;
}

/* Raise a result, if it is an error, and give it as a value. */
#define MB_RAISE(handle, result) mb_mpi_raise(handle, result, __func__)

/* Return from an inner function with a result that is an error. */
#define MB_TRY(result)                                                                             \
    do {                                                                                           \
        int tried = (result);                                                                      \
        if (MB_UNLIKELY(tried != MPI_SUCCESS))                                                     \
            return tried;                                                                          \
    } while (0)

/* Raise a result that is an error, and return from a call with it. */
#define MB_CHECK(handle, result) MB_TRY(MB_RAISE(handle, result))

/* Results: that a condition holds, and that a pointer is given. */
#define MB_REQUIRE(condition, class, ...)                                                          \
    (MB_LIKELY(condition) ? MPI_SUCCESS : mb_mpi_fault(class, __VA_ARGS__))
#define MB_GIVEN(pointer) MB_REQUIRE((pointer) != NULL, MPI_ERR_ARG, "'%s' is NULL", #pointer)
#define MB_ALLOCATED(pointer) MB_REQUIRE((pointer) != NULL, MPI_ERR_NO_MEM, "malloc failed")
#define MB_RUNNING()                                                                               \
    MB_REQUIRE(mb_mpi.ep != NULL, MPI_ERR_OTHER, "called before MPI_Init or after MPI_Finalize")

/* Give the program a number. */
static inline int mb_mpi_answer(int *place, int value)
{
    MB_TRY(MB_REQUIRE(place != NULL, MPI_ERR_ARG, "the place for a result is NULL"));
    *place = value;
    return MPI_SUCCESS;
}

/* Copy as much of text as fits in room bytes, and return the length copied. */
int mb_mpi_copy_text(const char *text, size_t room, char *into);

#endif
