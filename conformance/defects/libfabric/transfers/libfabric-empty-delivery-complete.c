/* A send of 0 bytes with FI_DELIVERY_COMPLETE must complete, and arrive.
 *
 * Build: cc -o repro libfabric-empty-delivery-complete.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    if (rank == SENDER)
        succeed(send_flags(RECEIVER, 7, 0, 1, FI_DELIVERY_COMPLETE), "waiting for the empty send");
    else
        expect_message(7, 0, 1);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
