/* Rank 1 sends one message, and rank 0 receives it. */
#include <mpi.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef HANG_SECONDS
#define HANG_SECONDS 5
#endif

enum symptom { CRASH, HANG, RESULT, OVERRUN, DATA, ENVELOPE };
enum { TAG = 7, UNTOUCHED = 0xa5, GUARD = 64 };

struct message {
    int size, room; /* in bytes: of the message, and of the receive */
    int unexpected, any_source, any_tag, synchronous;
    enum symptom symptom; /* the one that counts */
};

extern const struct message message;

static void expect(int holds, enum symptom symptom, const char *seen)
{
    if (holds || symptom != message.symptom)
        return;
    printf("FAIL: a message of %d bytes into %d: %s\n", message.size, message.room, seen);
    fflush(stdout);
    poll(NULL, 0, 300); /* an abort can make the launcher drop what was just printed */
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static void on_alarm(int number)
{
    (void)number;
    const char *text = message.symptom == HANG ? "FAIL: it hangs\n" : "SKIP: it hangs\n";
    _exit(write(STDOUT_FILENO, text, strlen(text)) > 0 && message.symptom == HANG ? 1 : 2);
}

static unsigned char byte_at(int at)
{
    return (unsigned char)(at % 127);
}

static void send_it(unsigned char *buf)
{
    for (int at = 0; at < message.size; at++)
        buf[at] = byte_at(at);
    MPI_Request request;
    if (!message.unexpected)
        MPI_Barrier(MPI_COMM_WORLD);
    if (message.synchronous)
        MPI_Issend(buf, message.size, MPI_BYTE, 0, TAG, MPI_COMM_WORLD, &request);
    else
        MPI_Isend(buf, message.size, MPI_BYTE, 0, TAG, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void receive_it(unsigned char *buf, int whole)
{
    MPI_Request request;
    MPI_Status status;
    if (message.unexpected)
        MPI_Probe(1, TAG, MPI_COMM_WORLD, &status);
    MPI_Irecv(buf + GUARD, message.room, MPI_BYTE, message.any_source ? MPI_ANY_SOURCE : 1,
              message.any_tag ? MPI_ANY_TAG : TAG, MPI_COMM_WORLD, &request);
    if (!message.unexpected)
        MPI_Barrier(MPI_COMM_WORLD);
    int result, count, fits = message.size <= message.room;
    int code = MPI_SUCCESS;
    for (int done = 0; !done && code == MPI_SUCCESS;)
        code = MPI_Test(&request, &done, &status);
    MPI_Error_class(code, &result);
    expect(result == (fits ? MPI_SUCCESS : MPI_ERR_TRUNCATE), RESULT,
           fits ? "the receive failed" : "the receive did not give MPI_ERR_TRUNCATE");
    for (int at = 0; at < whole; at++)
        if (at < GUARD || at >= GUARD + message.room)
            expect(buf[at] == UNTOUCHED, OVERRUN, "a byte outside the buffer was written");
        else
            expect(buf[at] == byte_at(at - GUARD), DATA, "a byte is not the one that was sent");
    MPI_Get_count(&status, MPI_BYTE, &count);
    expect(status.MPI_SOURCE == 1 && status.MPI_TAG == TAG && count == message.room, ENVELOPE,
           "the status has the wrong source, tag or count");
}

int main(void)
{
    int rank, whole = message.size + 2 * GUARD;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    unsigned char *buf = malloc(whole);
    if (buf == NULL)
        return 2;
    memset(buf, UNTOUCHED, whole);
    MPI_Barrier(MPI_COMM_WORLD);
    signal(SIGALRM, on_alarm);
    alarm(HANG_SECONDS);
    if (rank == 0)
        receive_it(buf, whole);
    else if (rank == 1)
        send_it(buf);
    MPI_Barrier(MPI_COMM_WORLD);
    alarm(0);
    MPI_Finalize();
    free(buf);
    if (rank == 0)
        puts("PASS");
    return 0;
}
