/* A truncated receive should hold the start of its message.
 *
 * Build: cc -o repro libfabric-truncation-data.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"
#include "libfabric-truncation.h"

static void scenario(void)
{
    for (size_t len = 8; len <= 1 << 20; len *= 64) {
        for (enum arrival arrival = EXPECTED; arrival <= UNEXPECTED; arrival++) {
            size_t placed = span(cut_message(len, len - 3, arrival).buf, len, CUT_FILL);
            if (rank == RECEIVER)
                expect(placed == len - 3, "%zu bytes into %zu placed %zu", len, len - 3, placed);
        }
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
