/* A collective that fi_query_collective() allows must complete, with its own context
 * (fi_collective(3)).
 *
 * Build: cc -o repro libfabric-long-collective.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 */
#include "libfabric-group.h"

static void scenario(void)
{
    fi_addr_t group = join_group();
    struct fi_collective_attr allowed = {.op = FI_NOOP, .datatype = FI_UINT8};
    start_up(fi_query_collective(domain, FI_ALLGATHER, &allowed, 0), "fi_query_collective");
    size_t most = allowed.datatype_attr.count != 0 ? allowed.datatype_attr.count : SIZE_MAX;
    for (size_t count = 4096; count <= 1 << 20 && count <= most; count *= 2) {
        char *all = allocate(2 * count, UNTOUCHED);
        struct op *op = new_op();
        POST(fi_allgather(ep, allocate(count, 1), count, NULL, all, NULL, group, FI_UINT8, 0, op));
        complete(op);
        expect(span(all, 2 * count, 1) == 2 * count, "wrong bytes");
        if (rank == 0)
            dprintf(STDOUT_FILENO, "an allgather of %zu bytes completes\n", count);
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.caps = FI_MSG | FI_COLLECTIVE}, scenario);
}
