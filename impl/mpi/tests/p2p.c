/* Point-to-point: every mode and form, completion, probes and cancel. */
#include "check.h"

enum { LARGE = 300000 };

typedef int send_fn(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static void check_status(const MPI_Status *status, int source, int tag, int count)
{
    int got = -1;
    MPI_Get_count(status, MPI_INT, &got);
    CHECK(status->MPI_SOURCE == source && status->MPI_TAG == tag && got == count);
}

static void pass_right(send_fn *send, int persistent, int count)
{
    int *out = series(count, rank * 7);
    int *in = series(count, -LARGE);
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Recv_init(in, count, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    if (persistent)
        send(out, count, MPI_INT, right, 5, WORLD, &requests[1]);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&requests[0]);
        MPI_Barrier(WORLD);
        if (persistent)
            MPI_Start(&requests[1]);
        else
            send(out, count, MPI_INT, right, 5, WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
        check_status(&statuses[0], left, 5, count);
        CHECK(is_series(in, count, left * 7) && (requests[1] != MPI_REQUEST_NULL) == persistent);
        memset(in, 0, (size_t)count * sizeof *in);
    }
    for (int i = 0; i <= persistent; i++)
        MPI_Request_free(&requests[i]);
    free(out);
    free(in);
}

static void every_mode_delivers(void)
{
    send_fn *const sends[] = {MPI_Isend,     MPI_Issend,     MPI_Ibsend,     MPI_Irsend,
                              MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init, MPI_Rsend_init};
    int room = 4 * (LARGE * (int)sizeof(int) + MPI_BSEND_OVERHEAD);
    void *buffer = malloc((size_t)room);
    void *back = NULL;
    MPI_Buffer_attach(buffer, room);
    for (int i = 0; i < 8; i++) {
        pass_right(sends[i], i >= 4, 0);
        pass_right(sends[i], i >= 4, 3);
        pass_right(sends[i], i >= 4, LARGE);
    }
    MPI_Buffer_detach(&back, &room);
    CHECK(back == buffer);
    free(buffer);
}

/* The receiver is in a barrier, and not waiting for its receive, when the answer is due. */
static void synchronous_send_ends_with_its_match(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int value = rank + 40;
    int done = 0;
    if (rank == 0)
        MPI_Issend(&value, 1, MPI_INT, 1, 0, WORLD, &request);
    MPI_Barrier(WORLD);
    for (int i = 0; rank == 0 && i < 200; i++)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Irecv(&value, 1, MPI_INT, 0, 0, WORLD, &request);
    else
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(rank > 1 || value == 40);
}

/* Enough of them for a library to try each of its protocols, first one way and then both. */
static void streams_of_long_messages_arrive_whole(void)
{
    enum { WINDOW = 12, MOST = 5000, ROUNDS = 24 };
    int *out = series(MOST + WINDOW + ROUNDS, 0);
    int *in = series(WINDOW * MOST, 0);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[2 * WINDOW];
        MPI_Status statuses[2 * WINDOW];
        int count = round % 2 ? MOST : MOST / 2;
        int from = round >= ROUNDS / 2 || rank > 0 ? left : MPI_PROC_NULL;
        int to = round >= ROUNDS / 2 || right > 0 ? right : MPI_PROC_NULL;
        for (int i = 0; i < WINDOW; i++) {
            MPI_Irecv(&in[(size_t)i * MOST], MOST, MPI_INT, from, 0, WORLD, &requests[i]);
            MPI_Isend(&out[round + i], count, MPI_INT, to, 0, WORLD, &requests[WINDOW + i]);
        }
        MPI_Waitall(2 * WINDOW, requests, statuses);
        for (int i = 0; i < WINDOW && from != MPI_PROC_NULL; i++) {
            check_status(&statuses[i], left, 0, count);
            CHECK(is_series(&in[(size_t)i * MOST], count, round + i));
        }
    }
    free(out);
    free(in);
}

static void sendrecv_shifts(void)
{
    int *data = series(LARGE, rank);
    int untouched = 9;
    MPI_Status status;
    MPI_Sendrecv_replace(data, LARGE, MPI_INT, right, 1, left, 1, WORLD, &status);
    check_status(&status, left, 1, LARGE);
    CHECK(is_series(data, LARGE, left));
    MPI_Sendrecv_c(data, 1, MPI_INT, MPI_PROC_NULL, 2, &untouched, 1, MPI_INT, MPI_PROC_NULL, 2,
                   WORLD, &status);
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
    CHECK(untouched == 9);
    free(data);
}

/* Both neighbours send first, so a long send that waited for its receive would never end. */
static void sendrecv_exchanges_any_length_and_reports_truncation(void)
{
    int *out = series(LARGE, rank);
    MPI_Status status;
    for (int count = 0; count <= LARGE; count = 3 * count + 1) {
        int *in = series(LARGE, -LARGE);
        MPI_Sendrecv(out, count, MPI_INT, right, 4, in, LARGE, MPI_INT,
                     count % 2 ? left : MPI_ANY_SOURCE, 4, WORLD, &status);
        check_status(&status, left, 4, count);
        CHECK(is_series(in, count, left) && in[count] == count - LARGE);
        free(in);
    }
    int in[2] = {-1, -1};
    int class = MPI_SUCCESS;
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Sendrecv(out, 2, MPI_INT, right, 4, in, 1, MPI_INT, left, 4, comm, &status),
                    &class);
    CHECK(class == MPI_ERR_TRUNCATE && in[1] == -1);
    MPI_Comm_free(&comm);
    free(out);
}

static void any_and_some_report_each_request_once(void)
{
    int in[4] = {0};
    int indices[4];
    int index = 0;
    int flag = 1;
    int done = 0;
    MPI_Request requests[4];
    MPI_Status status;
    for (int i = 0; i < 4; i++)
        MPI_Irecv(&in[i], 1, MPI_INT, left, i, WORLD, &requests[i]);
    MPI_Testany(4, requests, &index, &flag, &status);
    CHECK(!flag && index == MPI_UNDEFINED);
    MPI_Barrier(WORLD);
    MPI_Send(&(int){12}, 1, MPI_INT, right, 2, WORLD);
    for (flag = 0; !flag;)
        MPI_Request_get_status(requests[2], &flag, &status);
    MPI_Testall(4, requests, &flag, MPI_STATUSES_IGNORE);
    CHECK(!flag && requests[2] != MPI_REQUEST_NULL);
    MPI_Waitany(4, requests, &index, &status);
    CHECK(index == 2 && status.MPI_TAG == 2 && requests[2] == MPI_REQUEST_NULL);
    MPI_Barrier(WORLD);
    for (int tag = 0; tag < 4; tag += 1 + (tag == 1))
        MPI_Send(&(int){10 + tag}, 1, MPI_INT, right, tag, WORLD);
    for (int seen = 0; seen < 3; seen += done)
        MPI_Waitsome(4, requests, &done, indices, MPI_STATUSES_IGNORE);
    MPI_Testsome(4, requests, &done, indices, MPI_STATUSES_IGNORE);
    CHECK(done == MPI_UNDEFINED && is_series(in, 4, 10));
}

static void claimed_message_is_out_of_matching(void)
{
    int out[3] = {1, 2, 3};
    int in[3] = {0};
    MPI_Request sends[2];
    MPI_Message message;
    MPI_Status status;
    MPI_Isend(out, 3, MPI_INT, right, 8, WORLD, &sends[0]);
    MPI_Isend(out + 2, 1, MPI_INT, right, 8, WORLD, &sends[1]);
    MPI_Mprobe(MPI_ANY_SOURCE, 8, WORLD, &message, &status);
    check_status(&status, left, 8, 3);
    MPI_Probe(left, MPI_ANY_TAG, WORLD, &status);
    check_status(&status, left, 8, 1);
    MPI_Recv(in, 3, MPI_INT, left, 8, WORLD, MPI_STATUS_IGNORE);
    CHECK(in[0] == 3);
    MPI_Mrecv(in, 3, MPI_INT, &message, &status);
    CHECK(is_series(in, 3, 1) && message == MPI_MESSAGE_NULL);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(in, 3, MPI_INT, &message, &status);
    check_status(&status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
}

static void cancelled_receive_takes_nothing_and_freed_send_arrives(void)
{
    int *out = series(LARGE, rank);
    int *in = series(LARGE, -1);
    int cancelled = 0;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(in, LARGE, MPI_INT, left, 3, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled && is_series(in, LARGE, -1));
    MPI_Barrier(WORLD);
    MPI_Isend(out, LARGE, MPI_INT, right, 3, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(in, LARGE, MPI_INT, left, 3, WORLD, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(!cancelled && is_series(in, LARGE, left));
    MPI_Barrier(WORLD);
    free(out);
    free(in);
}

MB_UNIT_MAIN(MPI_THREAD_SINGLE, every_mode_delivers, streams_of_long_messages_arrive_whole,
             synchronous_send_ends_with_its_match, sendrecv_shifts,
             sendrecv_exchanges_any_length_and_reports_truncation,
             any_and_some_report_each_request_once, claimed_message_is_out_of_matching,
             cancelled_receive_takes_nothing_and_freed_send_arrives)
