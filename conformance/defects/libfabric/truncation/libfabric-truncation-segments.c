/* The rest of a truncated message should be dropped, and not matched again.
 *
 * Build: cc -o repro libfabric-truncation-segments.c -lfabric
 * Run:   ./repro 'net;ofi_rxm'
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"
#include "libfabric-truncation.h"

static void scenario(void)
{
    for (enum arrival arrival = EXPECTED; arrival <= UNEXPECTED; arrival++) {
        cut_message(128 << 10, 1000, arrival);
        if (rank == SENDER)
            send_to(RECEIVER, CUT_TAG, 8, 2);
        else
            expect_message(CUT_TAG, 8, 2);
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
