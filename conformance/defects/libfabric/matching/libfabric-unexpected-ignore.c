/* A receive must apply its own ignore mask to a message that is already waiting (fi_tagged(3)).
 *
 * Build: cc -o repro libfabric-unexpected-ignore.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    struct op *op = rank == SENDER ? send_to(RECEIVER, 0x17, 8, 1) : new_op();
    settle();
    if (rank == RECEIVER)
        POST(fi_trecv(ep, allocate(8, UNTOUCHED), 8, NULL, FI_ADDR_UNSPEC, 0x10, 0x0f, op));
    succeed(op, "waiting for tag 0x17 to match tag 0x10 under mask 0x0f");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
