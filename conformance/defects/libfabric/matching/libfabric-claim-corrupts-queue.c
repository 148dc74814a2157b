/* Receiving a claimed message must leave the other waiting messages as they are.
 *
 * Build: cc -o repro libfabric-claim-corrupts-queue.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 3 && rank == SENDER; i++)
            send_to(RECEIVER, 7, 8, i);
        settle();
        if (rank == SENDER)
            continue;
        struct op *claim = peek_until_hit(FI_ADDR_UNSPEC, 7, FI_CLAIM);
        expect_message(7, 8, 1);
        succeed(take_claimed(claim, allocate(8, UNTOUCHED), 8, 0), "receiving the claimed message");
        expect_message(7, 8, 2);
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
