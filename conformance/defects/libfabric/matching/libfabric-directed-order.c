/* A message must go to the earliest posted receive that fits, whether that names an address or not
 * (fi_tagged(3), fi_trecv).
 *
 * Build: cc -o repro libfabric-directed-order.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    enum { COUNT = 4 };
    for (unsigned open = 0; open < 1U << COUNT; open++) {
        char bytes[COUNT] = {0};
        struct op *ops[COUNT];
        for (int i = 0; i < COUNT; i++) {
            fi_addr_t from = (open >> i & 1) != 0 ? FI_ADDR_UNSPEC : peer[SENDER];
            ops[i] = rank == RECEIVER ? receive(from, 7, &bytes[i], 1) : new_op();
        }
        barrier();
        for (int i = 0; i < COUNT; i++) {
            succeed(rank == SENDER ? send_to(RECEIVER, 7, 1, i) : ops[i], "waiting for a transfer");
            expect(rank == SENDER || bytes[i] == i, "receive %d got message %d", i, bytes[i]);
        }
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.caps = FI_DIRECTED_RECV}, scenario);
}
