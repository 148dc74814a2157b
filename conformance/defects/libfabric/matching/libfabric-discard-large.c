/* The send of a large message must complete when its receiver discards it.
 *
 * Build: cc -o repro libfabric-discard-large.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    if (rank == SENDER) {
        succeed(send_to(RECEIVER, 7, 1 << 20, 1), "waiting for the discarded send");
        return;
    }
    struct op *claim = peek_until_hit(FI_ADDR_UNSPEC, 7, FI_CLAIM);
    succeed(take_claimed(claim, NULL, 0, FI_DISCARD), "waiting for FI_DISCARD");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
