/* A send that finds the transmit queue full must answer FI_EAGAIN, or else be delivered.
 *
 * Build: cc -o repro libfabric-full-send-queue.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

enum { COUNT = 1100, LEN = 8 }; /* more than the 1,024 entries of the queue */

static void scenario(void)
{
    if (rank == RECEIVER) {
        usleep(200000);
        for (int i = 0; i < COUNT; i++)
            expect_message(0, LEN, i % 256);
        return;
    }
    struct op *sends[COUNT];
    for (int i = 0; i < COUNT; i++)
        sends[i] = send_to(RECEIVER, 0, LEN, i % 256);
    for (int i = 0; i < COUNT; i++)
        succeed(sends[i], "waiting for a send that was accepted");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
