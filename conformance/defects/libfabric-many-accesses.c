/* Writes and reads by several ranks at once, and a message from each after them, must all complete.
 *
 * Build: cc -o repro libfabric-many-accesses.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "libfabric-scaffold.h"

enum { ROUNDS = 6, ACCESSES = 1000 };

/* The ranks are forks of one process, so this has the same address in all. */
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
    struct fid_mr *mr;
    uint64_t access = FI_REMOTE_READ | FI_REMOTE_WRITE;
    start_up(fi_mr_reg(domain, window, sizeof window, access, 0, 1, 0, &mr, NULL), "fi_mr_reg");
    shared->word[rank] = fi_mr_key(mr);
    barrier();
    bool virtual = (info->domain_attr->mr_mode & FI_MR_VIRT_ADDR) != 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (rank != RECEIVER)
            access_many(round % 2 == 0, virtual ? (uintptr_t)window : 0, shared->word[RECEIVER]);
        for (int from = SENDER; from < ranks && rank == RECEIVER; from++)
            expect_message((uint64_t)from, 1, 0);
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.ranks = 4, .caps = FI_RMA}, scenario);
}
