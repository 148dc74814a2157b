/* Probes, and the messages that matched probes claim. */
#include "impl/mpi/p2p/request.h"

struct message {
    struct mb_mpi_object object;
    struct mb_mpi_comm *comm;
    mb_message *claimed;
};

static struct mb_mpi_table messages = MB_MPI_TABLE(MB_MPI_MESSAGES, struct message);

/* Claims if message is given. With no flag, waits for a hit. */
static int search(struct mb_mpi_comm *comm, struct mb_key key, struct message *message, int *flag,
                  MPI_Status *status)
{
    struct mb_envelope envelope;
    mb_status result;
    for (unsigned polls = 0;; mb_mpi_idle(&polls)) {
        result = message != NULL ? mb_claim(mb_mpi.ep, key, &envelope, &message->claimed)
                                 : mb_probe(mb_mpi.ep, key, &envelope);
        if (result != MB_ERR_AGAIN && (result != MB_NO_MATCH || flag != NULL))
            break;
    }
    if (flag != NULL)
        *flag = result == MB_OK;
    if (!mb_mpi.plain)
        mb_mpi_progress();
    return result == MB_NO_MATCH ? MPI_SUCCESS
                                 : mb_mpi_status_from(comm, result, &envelope, status);
}

static int probe(int source, int tag, MPI_Comm handle, int *flag, MPI_Message *out,
                 MPI_Status *status)
{
    struct mb_mpi_comm *comm;
    MB_TRY(mb_mpi_comm_find(handle, &comm));
    MB_TRY(mb_mpi_check_envelope(comm, source, tag, true));
    if (source == MPI_PROC_NULL) {
        mb_mpi_status_fill(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
        if (out != NULL)
            *out = MPI_MESSAGE_NO_PROC;
        return flag != NULL ? mb_mpi_answer(flag, 1) : MPI_SUCCESS;
    }
    if (out == NULL)
        return search(comm, mb_mpi_key(comm, source, tag), NULL, flag, status);
    struct message *message = mb_mpi_object_new(&messages);
    MB_TRY(MB_ALLOCATED(message));
    int result = search(comm, mb_mpi_key(comm, source, tag), message, flag, status);
    if (result != MPI_SUCCESS || (flag != NULL && !*flag)) {
        mb_mpi_object_delete(&messages, &message->object);
        *out = MPI_MESSAGE_NULL;
        return result;
    }
    mb_mpi_object_count(&comm->object, 0, 1);
    message->comm = comm;
    *out = MB_MPI_HANDLE(MPI_Message, message);
    return MPI_SUCCESS;
}

MB_MPI_CALL(Probe, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return MB_RAISE(comm, probe(source, tag, comm, NULL, NULL, status));
}

MB_MPI_CALL(Iprobe, int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    MB_CHECK(comm, MB_GIVEN(flag));
    return MB_RAISE(comm, probe(source, tag, comm, flag, NULL, status));
}

MB_MPI_CALL(Mprobe, int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    MB_CHECK(comm, MB_GIVEN(message));
    return MB_RAISE(comm, probe(source, tag, comm, NULL, message, status));
}

MB_MPI_CALL(Improbe, int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
            MPI_Status *status)
{
    MB_CHECK(comm, MB_GIVEN(flag));
    MB_CHECK(comm, MB_GIVEN(message));
    return MB_RAISE(comm, probe(source, tag, comm, flag, message, status));
}

int mb_mpi_message_prepare(void *buf, MPI_Count count, MPI_Datatype type, MPI_Message *handle,
                           MPI_Comm *comm, struct mb_mpi_request **request)
{
    struct mb_mpi_transfer transfer = {buf, count, type, MPI_PROC_NULL, MPI_ANY_TAG, MPI_COMM_SELF};
    MB_TRY(MB_RUNNING());
    MB_TRY(MB_GIVEN(handle));
    if (*handle == MPI_MESSAGE_NO_PROC) {
        MB_TRY(mb_mpi_transfer_prepare(&transfer, MB_MPI_RECEIVE, MB_MPI_STANDARD, request));
    } else {
        struct message *message = mb_mpi_object_find(&messages, *handle);
        MB_TRY(
            MB_REQUIRE(message != NULL, MPI_ERR_REQUEST, "the message is null, used or not one"));
        *comm = mb_mpi_comm_handle(message->comm);
        transfer.peer = MPI_ANY_SOURCE;
        MB_TRY(mb_mpi_transfer_prepare_on(message->comm, &transfer, MB_MPI_RECEIVE, request));
        (*request)->full.message = message->claimed;
        mb_mpi_comm_drop(message->comm);
        mb_mpi_object_delete(&messages, &message->object);
    }
    *handle = MPI_MESSAGE_NULL;
    return MPI_SUCCESS;
}
