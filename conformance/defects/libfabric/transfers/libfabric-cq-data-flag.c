/* The completion of a message that has remote CQ data must have FI_REMOTE_CQ_DATA set, also if the
 * message came before its receive (fi_cq(3)).
 *
 * Build: cc -o repro libfabric-cq-data-flag.c -lfabric
 * Run:   ./repro sockets
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    if (rank == SENDER)
        send_flags(RECEIVER, 7, 8, 1, FI_REMOTE_CQ_DATA);
    settle();
    if (rank == RECEIVER) {
        struct op *op = receive(FI_ADDR_UNSPEC, 7, allocate(8, UNTOUCHED), 8);
        expect((succeed(op, "waiting for the message")->flags & FI_REMOTE_CQ_DATA) != 0,
               "the completion lacks FI_REMOTE_CQ_DATA");
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
