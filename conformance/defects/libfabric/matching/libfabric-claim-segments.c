/* FI_CLAIM must take the whole of a message, so that a second peek misses it (fi_tagged(3)).
 *
 * Build: cc -o repro libfabric-claim-segments.c -lfabric
 * Run:   ./repro 'net;ofi_rxm'
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    if (rank == SENDER)
        send_to(RECEIVER, 7, 128 << 10, 1);
    settle();
    if (rank == SENDER)
        return;
    peek_until_hit(FI_ADDR_UNSPEC, 7, FI_CLAIM);
    struct op *op = new_op();
    struct fi_msg_tagged peek = {.addr = FI_ADDR_UNSPEC, .tag = 7, .context = op};
    POST(fi_trecvmsg(ep, &peek, FI_PEEK | FI_COMPLETION));
    expect(finish(op, "waiting for the second peek")->err == FI_ENOMSG,
           "a peek found the message that had been claimed");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
