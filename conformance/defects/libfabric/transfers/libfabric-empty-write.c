/* An RMA write of 0 bytes with FI_DELIVERY_COMPLETE must complete.
 *
 * Build: cc -o repro libfabric-empty-write.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    struct fi_rma_iov target = open_windows();
    struct iovec nothing = {allocate(0, 0), 0};
    struct op *op = new_op();
    struct fi_msg_rma message = {&nothing, NULL, 1, peer[1 - rank], &target, 1, op, 0};
    POST(fi_writemsg(ep, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE));
    succeed(op, "waiting for the empty write");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.caps = FI_RMA}, scenario);
}
