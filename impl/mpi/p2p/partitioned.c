/* Partitioned sends and receives. Each of the sender's partitions is a message with a tag of its
 * own, which leaves as soon as it is ready. The two _init calls are matched by a greeting, which
 * tells the receiver those tags, and how the sender has cut the data. */
#include "impl/mpi/p2p/request.h"
#include <stdlib.h>

struct greeting {
    uint64_t first_tag;
    size_t partitions;
    size_t bytes; /* in each */
};

/* The request's payload is all of the data, and its parts are the messages. */
struct partitioned {
    int partitions;
    size_t finished; /* so many parts, from the first, are over */
    int result;
    /* The rest is the receiver's. */
    struct mb_mpi_request *greeting; /* whose state is the struct greeting */
    bool posted;
    char *packed; /* if the data has gaps */
    bool unpacked[];
};

static struct mb_mpi_payload partition_of(const struct mb_mpi_request *request, int index)
{
    struct mb_mpi_payload payload = request->full.payload;
    int partitions = ((const struct partitioned *)request->full.state)->partitions;
    payload.count /= partitions;
    payload.bytes /= (size_t)partitions;
    payload.base += (uintptr_t)index * (uintptr_t)payload.count * (uintptr_t)payload.type->extent;
    return payload;
}

static int add_part(struct mb_mpi_request *request, enum mb_mpi_task task, int peer,
                    uint64_t first_tag, struct mb_mpi_payload payload)
{
    struct mb_mpi_request *part = mb_mpi_request_new(request->comm, task);
    MB_TRY(MB_ALLOCATED(part));
    mb_mpi_type_hold(payload.type);
    part->full.payload = payload;
    part->full.key =
        mb_key_of(MB_MPI_PARTITION_CONTEXT, peer,
                  (first_tag + request->full.part_count) % mb_ep_attr(mb_mpi.ep)->max_tag);
    request->full.parts[request->full.part_count++] = part;
    return MPI_SUCCESS;
}

static bool is_over(struct mb_mpi_request *part)
{
    return mb_mpi_request_advance(part) && part->stage == MB_MPI_FINISHED;
}

static bool parts_over(struct mb_mpi_request *request)
{
    struct partitioned *state = request->full.state;
    for (; state->finished < request->full.part_count; state->finished++) {
        struct mb_mpi_request *part = request->full.parts[state->finished];
        if (!is_over(part))
            return false;
        if (state->result == MPI_SUCCESS)
            state->result = part->full.status.MPI_ERROR;
    }
    request->full.status.MPI_ERROR = state->result;
    return true;
}

static int rewind_parts(struct mb_mpi_request *request)
{
    struct partitioned *state = request->full.state;
    state->finished = 0;
    state->result = MPI_SUCCESS;
    for (size_t i = 0; i < request->full.part_count; i++)
        request->full.parts[i]->stage = MB_MPI_INACTIVE;
    return MPI_SUCCESS;
}

/* A part that cannot start is over, with its error. */
static void start_part(struct mb_mpi_request *part)
{
    int result = mb_mpi_request_start(part);
    if (result != MPI_SUCCESS) {
        part->stage = MB_MPI_FINISHED;
        part->full.status.MPI_ERROR = result;
    }
}

static int release(struct mb_mpi_request *request)
{
    struct partitioned *state = request->full.state;
    while (request->full.part_count > 0)
        mb_mpi_request_free(request->full.parts[--request->full.part_count]);
    free(request->full.parts);
    free(state->packed);
    return state->greeting != NULL ? mb_mpi_request_let_go(state->greeting) : MPI_SUCCESS;
}

/* ---- The receiver ---- */

static int expect_parts(struct mb_mpi_request *request)
{
    struct partitioned *state = request->full.state;
    const struct mb_mpi_payload *whole = &request->full.payload;
    const struct greeting *greeting = state->greeting->full.state;
    const MPI_Status *from = &state->greeting->full.status;
    MB_TRY(from->MPI_ERROR);
    if (request->full.part_count == 0 && request->full.parts == NULL)
        request->full.parts = calloc(greeting->partitions + 1, sizeof(struct mb_mpi_request *));
    MB_TRY(MB_ALLOCATED(request->full.parts));
    char *start = state->packed != NULL ? state->packed : mb_mpi_payload_start(whole);
    while (request->full.part_count < greeting->partitions) {
        size_t at = mb_min(request->full.part_count * greeting->bytes, whole->bytes);
        size_t bytes = mb_min(greeting->bytes, whole->bytes - at);
        struct mb_mpi_payload payload = {(uintptr_t)start + at, (MPI_Count)bytes,
                                         &mb_mpi_predefined[mb_mpi_predefined_index(MPI_BYTE)],
                                         bytes};
        MB_TRY(add_part(request, MB_MPI_RECEIVE, request->comm->members[from->MPI_SOURCE],
                        greeting->first_tag, payload));
    }
    return MPI_SUCCESS;
}

/* Post the receives, once the greeting has come. */
static bool post(struct mb_mpi_request *request)
{
    struct partitioned *state = request->full.state;
    if (state->posted || !mb_mpi_request_advance(state->greeting))
        return state->posted;
    state->result = expect_parts(request);
    for (size_t i = 0; i < request->full.part_count; i++)
        start_part(request->full.parts[i]);
    return state->posted = true;
}

static int start_receiving(struct mb_mpi_request *request)
{
    struct partitioned *state = request->full.state;
    rewind_parts(request);
    state->posted = false;
    memset(state->unpacked, false, (size_t)state->partitions);
    if (!post(request))
        mb_mpi_request_tend(request);
    return MPI_SUCCESS;
}

static size_t bytes_sent(const struct mb_mpi_request *request)
{
    const struct greeting *greeting =
        ((const struct partitioned *)request->full.state)->greeting->full.state;
    return mb_min(greeting->partitions * greeting->bytes, request->full.payload.bytes);
}

static void unpack(struct mb_mpi_request *request, int index)
{
    struct partitioned *state = request->full.state;
    struct mb_mpi_payload payload = partition_of(request, index);
    size_t at = mb_min((size_t)index * payload.bytes, bytes_sent(request));
    if (state->packed != NULL && !state->unpacked[index])
        mb_mpi_payload_unpack(&payload, state->packed + at,
                              mb_min(payload.bytes, bytes_sent(request) - at));
    state->unpacked[index] = true;
}

static bool all_arrived(struct mb_mpi_request *request)
{
    const struct partitioned *state = request->full.state;
    if (!post(request) || !parts_over(request))
        return false;
    for (int i = 0; state->packed != NULL && i < state->partitions; i++)
        unpack(request, i);
    const MPI_Status *from = &state->greeting->full.status;
    mb_mpi_status_fill(&request->full.status, from->MPI_SOURCE, from->MPI_TAG, bytes_sent(request));
    return true;
}

static bool has_arrived(struct mb_mpi_request *request, int index)
{
    const struct partitioned *state = request->full.state;
    if (!post(request))
        return false;
    size_t theirs = ((const struct greeting *)state->greeting->full.state)->bytes;
    size_t mine = partition_of(request, index).bytes;
    for (size_t i = theirs > 0 ? (size_t)index * mine / theirs : 0;
         i < request->full.part_count && i * theirs < ((size_t)index + 1) * mine; i++) {
        if (!is_over(request->full.parts[i]))
            return false;
    }
    unpack(request, index);
    return true;
}

/* ---- The calls ---- */

static const struct mb_mpi_request_ops sending = {rewind_parts, parts_over, .free = release};
static const struct mb_mpi_request_ops receiving = {start_receiving, all_arrived, .free = release};

static int greet(struct mb_mpi_request *request, const struct mb_mpi_transfer *what,
                 enum mb_mpi_task task, struct greeting content)
{
    struct mb_mpi_request *message;
    struct greeting *greeting = malloc(sizeof *greeting);
    MB_TRY(MB_ALLOCATED(greeting));
    *greeting = content;
    struct mb_mpi_transfer transfer = {greeting,   sizeof *greeting, MPI_BYTE,
                                       what->peer, what->tag,        what->comm};
    int result = mb_mpi_transfer_prepare_on(request->comm, &transfer, task, &message);
    if (result != MPI_SUCCESS) {
        free(greeting);
        return result;
    }
    message->full.state = greeting;
    message->full.key.context += MB_MPI_FOR_GREETINGS;
    result = mb_mpi_request_start(message);
    if (task == MB_MPI_SEND)
        mb_mpi_request_let_go(message);
    else
        ((struct partitioned *)request->full.state)->greeting = message;
    return result;
}

static int prepare_send(struct mb_mpi_request *request, const struct mb_mpi_transfer *what,
                        int partitions)
{
    static _Atomic uint64_t tags;
    struct greeting greeting = {atomic_fetch_add(&tags, (uint64_t)partitions), (size_t)partitions,
                                partitions > 0 ? partition_of(request, 0).bytes : 0};
    request->full.parts = calloc((size_t)partitions + 1, sizeof(struct mb_mpi_request *));
    MB_TRY(MB_ALLOCATED(request->full.parts));
    for (int i = 0; i < partitions; i++)
        MB_TRY(add_part(request, MB_MPI_SEND, request->full.key.rank, greeting.first_tag,
                        partition_of(request, i)));
    return greet(request, what, MB_MPI_SEND, greeting);
}

static int prepare_receive(struct mb_mpi_request *request, const struct mb_mpi_transfer *what)
{
    struct partitioned *state = request->full.state;
    if (!mb_mpi_payload_solid(&request->full.payload)) {
        state->packed = malloc(request->full.payload.bytes);
        MB_TRY(MB_ALLOCATED(state->packed));
    }
    return greet(request, what, MB_MPI_RECEIVE, (struct greeting){0});
}

static int init(struct mb_mpi_transfer what, int partitions, enum mb_mpi_task task, MPI_Info info,
                MPI_Request *handle)
{
    struct mb_mpi_request *request;
    MB_TRY(mb_mpi_info_check(info));
    MB_TRY(MB_GIVEN(handle));
    MB_TRY(MB_REQUIRE(partitions >= 0, MPI_ERR_ARG, "the number of partitions is negative"));
    MB_TRY(
        MB_REQUIRE(what.count >= 0 && !__builtin_mul_overflow(what.count, partitions, &what.count),
                   MPI_ERR_COUNT, "the count is negative or too large"));
    MB_TRY(mb_mpi_transfer_prepare(&what, task, MB_MPI_STANDARD, &request));
    struct partitioned *state = request->full.state = calloc(1, sizeof *state + (size_t)partitions);
    int result = MB_ALLOCATED(state);
    if (result == MPI_SUCCESS) {
        state->partitions = partitions;
        request->task = MB_MPI_OTHER;
        request->full.ops = task == MB_MPI_SEND ? &sending : &receiving;
        request->full.persistent = true;
        result = task == MB_MPI_SEND ? prepare_send(request, &what, partitions)
                                     : prepare_receive(request, &what);
    }
    if (result == MPI_SUCCESS)
        return mb_mpi_request_issue(request, handle);
    mb_mpi_request_free(request);
    return result;
}

MB_MPI_CALL(Psend_init, const void *buf, int partitions, MPI_Count count, MPI_Datatype type,
            int dest, int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct mb_mpi_transfer what = {buf, count, type, dest, tag, comm};
    return MB_RAISE(comm, init(what, partitions, MB_MPI_SEND, info, request));
}

MB_MPI_CALL(Precv_init, void *buf, int partitions, MPI_Count count, MPI_Datatype type, int source,
            int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct mb_mpi_transfer what = {buf, count, type, source, tag, comm};
    return MB_RAISE(comm, init(what, partitions, MB_MPI_RECEIVE, info, request));
}

/* The result is raised already. */
static int find(MPI_Request handle, const struct mb_mpi_request_ops *ops, int partition,
                const char *call, struct mb_mpi_request **request)
{
    MB_TRY(mb_mpi_raise(NULL, mb_mpi_request_find(&handle, request), call));
    int result =
        MB_REQUIRE((*request)->full.ops == ops, MPI_ERR_REQUEST,
                   "the request is not a partitioned %s", ops == &sending ? "send" : "receive");
    if (result == MPI_SUCCESS)
        result =
            MB_REQUIRE(partition >= 0 &&
                           partition < ((struct partitioned *)(*request)->full.state)->partitions,
                       MPI_ERR_ARG, "there is no partition %d", partition);
    return mb_mpi_raise(mb_mpi_request_owner(*request), result, call);
}

static int mark_ready(int partition, MPI_Request handle, const char *call)
{
    struct mb_mpi_request *request;
    MB_TRY(find(handle, &sending, partition, call, &request));
    mb_mpi_lock();
    struct mb_mpi_request *part = request->full.parts[partition];
    int result = MB_REQUIRE(
        request->stage == MB_MPI_ACTIVE && part->stage == MB_MPI_INACTIVE, MPI_ERR_REQUEST,
        "the request has not started, or partition %d is ready already", partition);
    if (result == MPI_SUCCESS)
        start_part(part);
    void *owner = mb_mpi_request_owner(request);
    mb_mpi_unlock();
    return mb_mpi_raise(owner, result, call);
}

MB_MPI_CALL(Pready, int partition, MPI_Request request)
{
    return mark_ready(partition, request, __func__);
}

MB_MPI_CALL(Pready_range, int first, int last, MPI_Request request)
{
    for (int partition = first; partition <= last; partition++)
        MB_TRY(mark_ready(partition, request, __func__));
    return MPI_SUCCESS;
}

MB_MPI_CALL(Pready_list, int count, const int partitions[], MPI_Request request)
{
    MB_CHECK(NULL, MB_REQUIRE(count == 0 || (count > 0 && partitions != NULL), MPI_ERR_ARG,
                              "the list is not valid"));
    for (int i = 0; i < count; i++)
        MB_TRY(mark_ready(partitions[i], request, __func__));
    return MPI_SUCCESS;
}

MB_MPI_CALL(Parrived, MPI_Request handle, int partition, int *flag)
{
    struct mb_mpi_request *request;
    MB_CHECK(NULL, mb_mpi_answer(flag, true));
    if (handle == MPI_REQUEST_NULL)
        return MPI_SUCCESS;
    MB_TRY(find(handle, &receiving, partition, __func__, &request));
    mb_mpi_progress();
    mb_mpi_lock();
    *flag = request->stage != MB_MPI_ACTIVE || has_arrived(request, partition);
    mb_mpi_unlock();
    return MPI_SUCCESS;
}
