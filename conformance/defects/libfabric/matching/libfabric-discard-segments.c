/* Discarding a message must drop all of it, and leave the next one whole (fi_tagged(3),
 * FI_DISCARD).
 *
 * Build: cc -o repro libfabric-discard-segments.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    enum { LEN = 128 << 10 };
    for (int round = 0; round < 10; round++) {
        if (rank == SENDER) {
            struct op *dropped = send_to(RECEIVER, 7, LEN, 1);
            succeed(send_to(RECEIVER, 7, LEN, 2), "waiting for the second send");
            succeed(dropped, "waiting for the discarded send");
            continue;
        }
        struct op *claim = peek_until_hit(FI_ADDR_UNSPEC, 7, FI_CLAIM);
        succeed(take_claimed(claim, NULL, 0, FI_DISCARD), "waiting for FI_DISCARD");
        expect_message(7, LEN, 2);
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
