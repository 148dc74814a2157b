/* Writes and reads by several ranks at once, and a message from each after them, must all complete.
 *
 * Build: cc -o repro libfabric-many-accesses.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

enum { ROUNDS = 6, ACCESSES = 1000 };

static char window[1];

static void access_many(bool writes, uint64_t address, uint64_t key)
{
    struct op *ops[ACCESSES];
    for (int i = 0; i < ACCESSES; i++) {
        ops[i] = new_op();
        if (writes)
            POST(fi_write(ep, window, 1, NULL, peer[RECEIVER], address, key, ops[i]));
        else
            POST(fi_read(ep, window, 1, NULL, peer[RECEIVER], address, key, ops[i]));
    }
    succeed(send_to(RECEIVER, (uint64_t)rank, 1, 0), "waiting for the send after the accesses");
    for (int i = 0; i < ACCESSES; i++)
        succeed(ops[i], writes ? "waiting for a write" : "waiting for a read");
}

static void scenario(void)
{
    struct fi_rma_iov remote =
        open_windows_on(window, sizeof window, FI_REMOTE_READ | FI_REMOTE_WRITE, RECEIVER);
    for (int round = 0; round < ROUNDS; round++) {
        if (rank != RECEIVER)
            access_many(round % 2 == 0, remote.addr, remote.key);
        for (int from = SENDER; from < ranks && rank == RECEIVER; from++)
            expect_message((uint64_t)from, 1, 0);
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.ranks = 4, .caps = FI_RMA}, scenario);
}
