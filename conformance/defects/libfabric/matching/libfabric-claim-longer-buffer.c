/* A claimed message must fit a buffer that is longer than it.
 *
 * Build: cc -o repro libfabric-claim-longer-buffer.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    if (rank == SENDER) {
        send_to(RECEIVER, 7, 8, 1);
        return;
    }
    struct op *claim = peek_until_hit(FI_ADDR_UNSPEC, 7, FI_CLAIM);
    succeed(take_claimed(claim, allocate(16, UNTOUCHED), 16, 0), "receiving 8 bytes into 16");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
