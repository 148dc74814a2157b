/* An empty entry in the iovec of a large message must count for nothing. Each of three is empty in
 * turn, on both sides. On ofi_rxm it is the sender's last one that stops the transfer.
 *
 * Build: cc -o repro libfabric-empty-iovec-entry.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    enum { LEN = 1 << 20 };
    for (int empty = 0; empty < 3; empty++) {
        char *buf = allocate(LEN, rank == SENDER ? 1 : UNTOUCHED);
        struct iovec iov[3] = {{buf, LEN / 2}, {buf + LEN / 2, LEN / 2}, {buf + LEN / 2, LEN / 2}};
        iov[1].iov_base = empty == 0 ? buf : iov[1].iov_base;
        iov[empty].iov_len = 0;
        struct op *op = new_op();
        if (rank == SENDER)
            POST(fi_tsendv(ep, iov, NULL, 3, peer[RECEIVER], 7, op));
        else
            POST(fi_trecvv(ep, iov, NULL, 3, FI_ADDR_UNSPEC, 7, 0, op));
        succeed(op, "waiting for the transfer");
        expect(span(buf, LEN, 1) == LEN, "byte %zu is wrong", span(buf, LEN, 1));
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
