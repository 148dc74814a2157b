/* An RMA read of 0 bytes must complete.
 *
 * Build: cc -o repro libfabric-empty-read.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    struct fi_rma_iov source = open_windows();
    struct op *op = new_op();
    POST(fi_read(ep, allocate(0, 0), 0, NULL, peer[1 - rank], source.addr, source.key, op));
    succeed(op, "waiting for the empty read");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.caps = FI_RMA}, scenario);
}
