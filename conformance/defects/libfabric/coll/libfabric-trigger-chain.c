/* The completion counter of one deferred send may be the triggering counter of the next
 * (fi_trigger(3)).
 *
 * Build: cc -o repro libfabric-trigger-chain.c -lfabric
 * Run:   ./repro sockets
 */
#include "libfabric-deferred.h"

static void try_sends(bool chained)
{
    if (rank == SENDER) {
        struct fid_cntr *gate = new_counter();
        struct fid_cntr *done = new_counter();
        defer_send(1, gate, 1, done);
        defer_send(2, chained ? done : gate, 1, new_counter());
        fi_cntr_add(gate, 1);
    } else {
        expect_message(DEFERRED_TAG, DEFERRED_BYTES, 1);
        expect_message(DEFERRED_TAG, DEFERRED_BYTES, 2);
        dprintf(STDOUT_FILENO, "two sends %s arrive\n", chained ? "in a chain" : "on one counter");
    }
    barrier();
}

static void scenario(void)
{
    try_sends(false);
    try_sends(true);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.caps = FI_TRIGGER}, scenario);
}
