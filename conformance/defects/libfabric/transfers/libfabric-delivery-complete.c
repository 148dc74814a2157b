/* When a send with FI_DELIVERY_COMPLETE completes, its data must be in the buffer that was posted
 * for it (fi_cq(3)).
 *
 * Build: cc -o repro libfabric-delivery-complete.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void try_length(size_t len)
{
    void *buf = allocate(len, UNTOUCHED);
    struct op *op = rank == RECEIVER ? receive(FI_ADDR_UNSPEC, 7, buf, len) : new_op();
    barrier();
    meet(false);
    /* The receiver makes no call from here until it has looked at its buffer. */
    if (rank == SENDER) {
        op = send_flags(RECEIVER, 7, len, 1, FI_DELIVERY_COMPLETE);
        for (double until = seconds() + 0.1; !op->done && seconds() < until;)
            progress();
        shared->word[SENDER] = op->done;
    }
    meet(false);
    if (rank == RECEIVER && shared->word[SENDER] != 0)
        expect(span(buf, len, 1) == len, "the send is complete, with %zu of %zu bytes in place",
               span(buf, len, 1), len);
    succeed(op, "waiting for the transfer");
    barrier();
}

static void scenario(void)
{
    /* Making a connection may need calls on both sides. */
    if (rank == SENDER)
        succeed(send_to(RECEIVER, 1, 8, 1), "connecting");
    else
        expect_message(1, 8, 1);
    try_length(8);
    try_length(4097);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
