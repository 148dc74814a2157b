/* A send with the FI_INJECT flag must complete with its context (fi_tagged(3)).
 *
 * Build: cc -o repro libfabric-inject-flag.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    if (rank == SENDER)
        succeed(send_flags(RECEIVER, 7, 8, 1, FI_INJECT), "waiting for the send's completion");
    else
        expect_message(7, 8, 1);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
