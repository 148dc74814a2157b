/* Operations are triggered in the order of their thresholds, even if the counter rises by more than
 * one (fi_trigger(3)).
 *
 * Build: cc -o repro libfabric-trigger-order.c -lfabric
 * Run:   ./repro sockets
 */
#include "libfabric-deferred.h"

static void try_rise(uint64_t step)
{
    if (rank == SENDER) {
        struct fid_cntr *gate = new_counter();
        struct fid_cntr *done = new_counter();
        defer_send(2, gate, 2, done);
        defer_send(1, gate, 1, done);
        for (uint64_t value = 0; value < 2; value += step)
            fi_cntr_add(gate, step);
    } else {
        expect_message(DEFERRED_TAG, DEFERRED_BYTES, 1);
        expect_message(DEFERRED_TAG, DEFERRED_BYTES, 2);
        dprintf(STDOUT_FILENO, "in order when the counter rises by %d\n", (int)step);
    }
    barrier();
}

static void scenario(void)
{
    try_rise(1);
    try_rise(2);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.caps = FI_TRIGGER}, scenario);
}
