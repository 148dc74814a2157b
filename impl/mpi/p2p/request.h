/* Requests, and the sends and receives behind them.
 *
 * On a target with no synchronous send, every message is framed: it starts with a number that is
 * 0, or names the acknowledgement that its sender waits for. The receiver owes that answer
 * whatever call it is in, so such receives are tended, as are requests that the program let go. */
#ifndef MB_MPI_REQUEST_H
#define MB_MPI_REQUEST_H

#include "impl/mpi/datatypes/type.h"
#include "impl/util/list.h"
#include <string.h>

enum mb_mpi_task { MB_MPI_SEND, MB_MPI_RECEIVE, MB_MPI_OTHER };
enum mb_mpi_mode { MB_MPI_STANDARD, MB_MPI_SYNCHRONOUS, MB_MPI_BUFFERED };
enum mb_mpi_stage { MB_MPI_INACTIVE, MB_MPI_ACTIVE, MB_MPI_FINISHED };
enum mb_mpi_form { MB_MPI_BLOCKING, MB_MPI_IMMEDIATE, MB_MPI_PERSISTENT };

struct mb_mpi_request;

/* What a request does that is not one send or receive. All but advance may be NULL. */
struct mb_mpi_request_ops {
    int (*start)(struct mb_mpi_request *request);
    /* With the lock held: whether it is over. Its error is then in full.status. */
    bool (*advance)(struct mb_mpi_request *request);
    /* Fill in full.status, each time before the program is given it. */
    void (*query)(struct mb_mpi_request *request);
    int (*cancel)(struct mb_mpi_request *request);
    /* Let go of what full.state holds. */
    int (*free)(struct mb_mpi_request *request);
};

struct mb_mpi_request {
    struct mb_mpi_object object;
    struct mb_mpi_comm *comm;
    mb_request *inner;
    enum mb_mpi_task task;
    enum mb_mpi_stage stage;
    bool plain; /* it is active, is nothing but inner, and has left all of full at zero */

    struct {
        bool persistent;
        bool orphan;     /* nobody will wait for it */
        bool copy_first; /* the buffer is the program's again as soon as the send has started */
        enum mb_mpi_mode mode;
        struct mb_mpi_payload payload;
        struct mb_key key;   /* its rank may be MPI_PROC_NULL */
        mb_message *message; /* that a matched receive takes */
        char *packed;        /* with the frame, if there is one */
        struct iovec *iov;
        struct mb_vector vector;
        uint64_t frame;
        mb_request *ack;
        struct mb_mpi_share *share; /* of an attached buffer */
        const struct mb_mpi_request_ops *ops;
        void *state; /* from malloc(), and freed with the request */
        void *owner; /* the handle on which its errors are raised, if that is not comm's */
        struct mb_mpi_request **parts; /* requests that are freed with it */
        size_t part_count;
        struct mb_mpi_request *halves[2]; /* room for two parts */
        struct mb_list tended;            /* next is NULL outside the list */
        MPI_Status status;                /* with MPI_ERROR, once it has finished */
    } full;
};

/* Stands for every send that was over before its call returned. */
#define MB_MPI_SENT ((MPI_Request)((uintptr_t)(MB_MPI_REQUESTS + 1) << MB_MPI_INDEX_BITS))

extern __attribute__((visibility("hidden"))) struct mb_mpi_table mb_mpi_requests;

/* ---- Statuses. MPI_internal holds a length in bytes, and then whether it was cancelled. ---- */

static inline void mb_mpi_status_set_bytes(MPI_Status *status, MPI_Count bytes)
{
    memcpy(status->MPI_internal, &bytes, sizeof bytes);
}

static inline MPI_Count mb_mpi_status_bytes(const MPI_Status *status)
{
    MPI_Count bytes;
    memcpy(&bytes, status->MPI_internal, sizeof bytes);
    return bytes;
}

#define MB_MPI_CANCELLED(status) ((status)->MPI_internal[2])

/* status may be MPI_STATUS_IGNORE. Its MPI_ERROR is left alone. */
static inline void mb_mpi_status_fill(MPI_Status *status, int source, int tag, size_t bytes)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
    mb_mpi_status_set_bytes(status, (MPI_Count)bytes);
    MB_MPI_CANCELLED(status) = 0;
}

/* The same from what a receive or probe ended with. Returns the error class. */
int mb_mpi_status_from(const struct mb_mpi_comm *comm, mb_status result,
                       const struct mb_envelope *envelope, MPI_Status *status);

/* The same, and quick, where messages have no frames. */
static inline int mb_mpi_status_from_plain(const struct mb_mpi_comm *comm, mb_status result,
                                           const struct mb_envelope *envelope, MPI_Status *status)
{
    if (MB_UNLIKELY(result != MB_OK))
        return mb_mpi_status_from(comm, result, envelope, status);
    if (status != MPI_STATUS_IGNORE)
        mb_mpi_status_fill(status, comm->place_of[envelope->source], (int)envelope->tag,
                           envelope->length);
    return MPI_SUCCESS;
}

/* ---- request.c ---- */

/* An inactive request. NULL with no memory. */
static inline struct mb_mpi_request *mb_mpi_request_new(struct mb_mpi_comm *comm,
                                                        enum mb_mpi_task task)
{
    struct mb_mpi_request *request = mb_mpi_object_reuse(&mb_mpi_requests);
    if (MB_LIKELY(request != NULL)) {
        mb_mpi_object_count(&comm->object, 0, 1);
        request->comm = comm;
        request->inner = NULL;
        request->task = task;
        request->stage = MB_MPI_INACTIVE;
        request->plain = false;
    }
    return request;
}

/* These two are for while mb_mpi.plain holds, so they take no lock. The first needs a free request,
 * and leaves inner to its caller. */
static inline struct mb_mpi_request *mb_mpi_request_new_plain(struct mb_mpi_comm *comm,
                                                              enum mb_mpi_task task)
{
    struct mb_mpi_request *request = mb_mpi_object_pop(&mb_mpi_requests);
    comm->object.references++;
    request->comm = comm;
    request->task = task;
    request->stage = MB_MPI_ACTIVE;
    request->plain = true;
    return request;
}

static inline void mb_mpi_request_free_plain(struct mb_mpi_request *request)
{
    struct mb_mpi_comm *comm = request->comm;
    mb_mpi_object_push(&mb_mpi_requests, &request->object);
    if (MB_UNLIKELY(--comm->object.references == 0))
        mb_mpi_comm_destroy(comm);
}

/* An inactive request with ops and a zeroed state. NULL with no memory. */
struct mb_mpi_request *mb_mpi_request_of(struct mb_mpi_comm *comm,
                                         const struct mb_mpi_request_ops *ops, size_t state_bytes);

/* A request that starts its parts in order. With two halves, it has the receive's status. */
extern const struct mb_mpi_request_ops mb_mpi_all_parts;

/* Free a request that is not active. Only a generalised one can fail. */
int mb_mpi_request_free(struct mb_mpi_request *request);

static inline void *mb_mpi_request_owner(const struct mb_mpi_request *request)
{
    return request->full.owner != NULL ? request->full.owner : mb_mpi_comm_handle(request->comm);
}

int mb_mpi_request_start(struct mb_mpi_request *request);

/* Start a request and give it to the program, or free it if that fails. */
int mb_mpi_request_issue(struct mb_mpi_request *request, MPI_Request *handle);

/* Start a request, wait for it, and free it. */
int mb_mpi_request_run(struct mb_mpi_request *request, MPI_Status *status);

/* Whether a request is not active any more. This need not make progress. */
bool mb_mpi_request_advance(struct mb_mpi_request *request);
void mb_mpi_request_await(struct mb_mpi_request *request);

/* Copy a finished request's status, and return its error class. */
int mb_mpi_request_report(struct mb_mpi_request *request, MPI_Status *status);

/* Have every call that makes progress look after a request. An orphan is then freed. */
void mb_mpi_request_tend(struct mb_mpi_request *request);

/* Nobody will wait for a request: free it now, or when it is over. */
int mb_mpi_request_let_go(struct mb_mpi_request *request);

/* Wait for the sends that were let go on a communicator, or on those of a session. */
void mb_mpi_await_orphans(const void *handle);

int mb_mpi_request_find(const MPI_Request *handle, struct mb_mpi_request **request);

/* Make progress once; and the same as one turn of a waiting loop. */
unsigned mb_mpi_progress(void);
void mb_mpi_idle(unsigned *polls);

/* ---- transfer.c ---- */

/* The arguments of a send or receive. */
struct mb_mpi_transfer {
    const void *buf;
    MPI_Count count;
    MPI_Datatype type;
    int peer;
    int tag;
    MPI_Comm comm;
};

/* Choose mb_mpi.send and mb_mpi.recv for the target. */
void mb_mpi_transfers_open(void);

int mb_mpi_check_envelope(const struct mb_mpi_comm *comm, int peer, int tag, bool wildcards);

static inline struct mb_key mb_mpi_key(const struct mb_mpi_comm *comm, int peer, int tag)
{
    return mb_key_of(comm->context, peer == MPI_ANY_SOURCE ? MB_ANY_SOURCE : comm->members[peer],
                     tag == MPI_ANY_TAG ? MB_ANY_TAG : (uint64_t)tag);
}

/* Check the arguments, and make an inactive request for them. */
int mb_mpi_transfer_prepare(const struct mb_mpi_transfer *transfer, enum mb_mpi_task task,
                            enum mb_mpi_mode mode, struct mb_mpi_request **request);
int mb_mpi_transfer_prepare_on(struct mb_mpi_comm *comm, const struct mb_mpi_transfer *transfer,
                               enum mb_mpi_task task, struct mb_mpi_request **request);
int mb_mpi_transfer_start(struct mb_mpi_request *request);
bool mb_mpi_transfer_advance(struct mb_mpi_request *request);
int mb_mpi_transfer_cancel(struct mb_mpi_request *request);

/* Send or receive bytes of the library's own, with no frame, and wait. */
int mb_mpi_exchange(struct mb_key key, void *buf, size_t bytes, bool send);

/* ---- probe.c ---- */

/* Make an inactive request that receives a claimed message, and use up its handle. */
int mb_mpi_message_prepare(void *buf, MPI_Count count, MPI_Datatype type, MPI_Message *message,
                           MPI_Comm *comm, struct mb_mpi_request **request);

/* ---- collective.c ---- */

int mb_mpi_run_collective(struct mb_mpi_comm *comm, const struct mb_coll_desc *desc);

#endif
