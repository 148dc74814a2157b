/* An exact receive must not take a waiting message with another tag, whatever mask an earlier
 * receive had (fi_tagged(3)).
 *
 * Build: cc -o repro libfabric-stale-ignore.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    char buf[8];
    struct op *op = new_op();
    if (rank == RECEIVER)
        POST(fi_trecv(ep, buf, sizeof buf, NULL, FI_ADDR_UNSPEC, 0, 0xff, op));
    barrier();
    succeed(rank == SENDER ? send_to(RECEIVER, 1, 8, 1) : op, "waiting for the first message");
    barrier();
    if (rank == SENDER) {
        send_to(RECEIVER, 2, 8, 2);
        send_to(RECEIVER, 3, 8, 3);
    }
    settle();
    if (rank == RECEIVER) {
        uint64_t tag = succeed(receive(FI_ADDR_UNSPEC, 3, buf, 8), "waiting for tag 3")->tag;
        expect(tag == 3, "a receive for tag 3 took tag %d", (int)tag);
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
