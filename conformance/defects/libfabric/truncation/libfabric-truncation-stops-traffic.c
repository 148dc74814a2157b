/* After a truncated receive, the next message should still arrive.
 *
 * Build: cc -o repro libfabric-truncation-stops-traffic.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"
#include "libfabric-truncation.h"

static void scenario(void)
{
    for (size_t len = 8; len <= 1 << 20; len *= 64) {
        struct op *next = new_op();
        char *buf = allocate(len, UNTOUCHED);
        struct op *cut =
            rank == RECEIVER ? receive(FI_ADDR_UNSPEC, CUT_TAG, buf, len / 2) : new_op();
        barrier();
        if (rank == SENDER) {
            cut = send_to(RECEIVER, CUT_TAG, len, CUT_FILL);
            next = send_to(RECEIVER, CUT_TAG + 1, 8, 2);
        }
        finish(cut, "waiting for the truncated message");
        if (rank == SENDER)
            succeed(next, "waiting for the next send");
        else
            expect_message(CUT_TAG + 1, 8, 2);
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
