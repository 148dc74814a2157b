/* A thin matcher over an MPI library. These files are compiled at run time, by that library's own
 * mpicc, so they include nothing but <mpi.h>, the C library and the public headers. */
#ifndef MB_MPI_ADAPTER_H
#define MB_MPI_ADAPTER_H

#include <limits.h>
#include <matchbench/transport.h>
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>

/* Each context is a communicator, and making one is a collective step at every start. */
#define MB_MPI_CONTEXTS 8

/* A call that takes a count, in its large-count form where the library has one. A send or
 * receive takes that form only if it must, since the plain one can be quicker. */
#if MPI_VERSION >= 4
#define MB_MPI_LARGE(call) call##_c
#define MB_MPI_MOVE(call, buf, count, ...)                                                         \
    ((count) <= INT_MAX ? call(buf, (int)(count), __VA_ARGS__) : call##_c(buf, count, __VA_ARGS__))
typedef MPI_Count mb_mpi_count;
#else
#define MB_MPI_LARGE(call) call
#define MB_MPI_MOVE(call, ...) call(__VA_ARGS__)
typedef int mb_mpi_count;
#endif

/* A receive. A send needs no record if its MPI_Request can be handed out as an odd pointer. */
struct mb_request {
    MPI_Request handle;
    size_t room; /* the length of its buffer */
    bool is_send;
    struct mb_request *next_free;
    struct mb_request *next_made;
};

struct mb_mpi {
    MPI_Comm comms[MB_MPI_CONTEXTS];
    MPI_Comm own; /* for the adapter's own traffic */
    bool threads;
    bool crowded;     /* as in mb_setup */
    uint64_t init_ns; /* how long MPI_Init took */
    /* Never cleared: from the first cancel on, every ending is asked whether it was cancelled, so
     * that a library which marks the wrong request is caught. Until then, none pays for asking. */
    atomic_bool has_cancelled;
    struct mb_request *free_requests;
    struct mb_request *all_requests;
    pthread_mutex_t requests_lock; /* taken only with threads */
    MPI_Request idle;              /* never matches: testing it is MPI's way to make progress */
    pthread_mutex_t idle_lock;
};

/* A buffer, in MPI's terms. */
struct mb_mpi_data {
    void *buf;
    mb_mpi_count count;
    MPI_Datatype type;
    size_t bytes;
};

static inline struct mb_mpi_data mb_mpi_buffer(const void *buf, size_t len)
{
    return (struct mb_mpi_data){(void *)buf, (mb_mpi_count)len, MPI_BYTE, len};
}

/* Describe a list. Once an operation has been started with it, drop it: that returns result. */
mb_status mb_mpi_list(const struct iovec *iov, size_t count, struct mb_mpi_data *data);
mb_status mb_mpi_drop_list(struct mb_mpi_data *data, mb_status result);

/* Report the error code that an MPI call returned, and give the status that it stands for. */
mb_status mb_mpi_fail(const char *call, int code);

static inline mb_status mb_mpi_check(const char *call, int code)
{
    return code == MPI_SUCCESS ? MB_OK : mb_mpi_fail(call, code);
}

mb_status mb_mpi_open(const struct mb_setup *setup, struct mb_attr *attr, void **self);
void mb_mpi_close(void *self);
unsigned mb_mpi_progress(void *self);

/* The text that name asks for, or NULL. "mpi.path" is the library's choice, as in "pml=ob1
 * btl=self,tcp". Once that has been asked for, "mpi.parameter_files" lists Open MPI's files, the
 * strongest first, and "mpi.override_file" is the one that outranks the environment too. */
const char *mb_mpi_describe(const char *name);

/* The table of the library's own collectives, one of those texts, the field that "mpi.init_ns" or
 * "mpi.crowded" names, or NULL. */
const void *mb_mpi_extension(void *self, const char *name);

#endif
