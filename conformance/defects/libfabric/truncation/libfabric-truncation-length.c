/* After a truncation, len should be the bytes placed in the buffer, and olen the bytes that did not
 * fit (fi_cq(3)).
 *
 * Build: cc -o repro libfabric-truncation-length.c -lfabric
 * Run:   ./repro sockets
 * No provider is known to pass.
 */
#include "../libfabric-scaffold.h"
#include "libfabric-truncation.h"

static void scenario(void)
{
    for (size_t len = 8; len <= 1 << 20; len *= 64) {
        for (enum arrival arrival = EXPECTED; arrival <= UNEXPECTED; arrival++) {
            const struct fi_cq_err_entry *got = &cut_message(len, len - 3, arrival).op->result;
            if (rank == RECEIVER)
                expect(got->len == len - 3 && got->olen == 3,
                       "%zu bytes into %zu gave len %zu and olen %zu", len, len - 3, got->len,
                       got->olen);
        }
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
