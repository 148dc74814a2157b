/* A waiting message belongs to the first receive that is posted for it, so a later FI_CLAIM must
 * miss it (fi_tagged(3)).
 *
 * Build: cc -o repro libfabric-peek-sees-taken.c -lfabric
 * Run:   ./repro sockets
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    if (rank == SENDER) {
        send_to(RECEIVER, 7, 8, 1);
        return;
    }
    peek_until_hit(FI_ADDR_UNSPEC, 7, 0);
    struct op *op = new_op();
    struct fi_msg_tagged claim = {.addr = FI_ADDR_UNSPEC, .tag = 7, .context = op};
    receive(FI_ADDR_UNSPEC, 7, allocate(8, UNTOUCHED), 8);
    POST(fi_trecvmsg(ep, &claim, FI_PEEK | FI_CLAIM | FI_COMPLETION));
    expect(finish(op, "waiting for the claim")->err == FI_ENOMSG,
           "the claim took the message from an earlier receive");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
