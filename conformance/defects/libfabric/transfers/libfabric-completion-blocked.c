/* A send that has been received must complete, though an earlier one still waits for its receive.
 * MPI needs this (MPI 4.1 §3.7.4, Progress).
 *
 * Build: cc -o repro libfabric-completion-blocked.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    enum { LEN = 16 << 10 };
    if (rank == SENDER) {
        send_to(RECEIVER, 1, LEN, 1);
        succeed(send_to(RECEIVER, 2, LEN, 2), "waiting for the send that has been received");
    } else {
        expect_message(2, LEN, 2);
    }
    barrier();
    if (rank == RECEIVER)
        expect_message(1, LEN, 1);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
