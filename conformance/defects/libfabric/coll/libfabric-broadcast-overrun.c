/* fi_broadcast() must write count elements and no more (fi_collective(3)).
 *
 * Build: cc -o repro libfabric-broadcast-overrun.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 */
#include "libfabric-group.h"

enum { ROOM = 64, ROOT = 1 };

static void scenario(void)
{
    fi_addr_t group = join_group();
    for (size_t count = 8; count <= 9; count++) {
        char *buf = allocate(ROOM, rank == ROOT ? 1 : UNTOUCHED);
        struct op *op = new_op();
        POST(fi_broadcast(ep, buf, count, NULL, group, peer[ROOT], FI_UINT8, 0, op));
        complete(op);
        if (rank == ROOT)
            continue;
        dprintf(STDOUT_FILENO, "a broadcast of %zu bytes wrote %zu\n", count, span(buf, ROOM, 1));
        expect(span(buf, ROOM, 1) == count, "that is beyond the buffer");
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.caps = FI_MSG | FI_COLLECTIVE}, scenario);
}
