/* Receiving a message that waits must not disturb a long one that is still arriving.
 *
 * Build: cc -o repro libfabric-mid-arrival.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    enum { LEN = 1 << 20 };
    for (int round = 0; round < 20; round++) {
        if (rank == SENDER) {
            struct op *first = send_to(RECEIVER, 1, 4000, 1);
            succeed(send_to(RECEIVER, 2, LEN, 2), "waiting for the long send");
            succeed(first, "waiting for the short send");
        } else {
            void *buf = allocate(LEN, UNTOUCHED);
            peek_until_hit(FI_ADDR_UNSPEC, 2, 0);
            struct op *op = receive(FI_ADDR_UNSPEC, 2, buf, LEN);
            expect_message(1, 4000, 1);
            succeed(op, "waiting for the long message");
            expect(span(buf, LEN, 2) == LEN, "byte %zu is wrong", span(buf, LEN, 2));
        }
        barrier();
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
