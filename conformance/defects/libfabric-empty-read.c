/* An RMA read of 0 bytes must complete.
 *
 * Build: cc -o repro libfabric-empty-read.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "libfabric-scaffold.h"

static void scenario(void)
{
    static char window[8];
    struct fid_mr *mr;
    start_up(fi_mr_reg(domain, window, sizeof window, FI_REMOTE_READ, 0, 1, 0, &mr, NULL),
             "fi_mr_reg");
    shared->word[rank] = fi_mr_key(mr);
    barrier();
    /* The ranks are forks of one process, so the window has one address in all of them. */
    uint64_t address = (info->domain_attr->mr_mode & FI_MR_VIRT_ADDR) != 0 ? (uintptr_t)window : 0;
    struct op *op = new_op();
    POST(fi_read(ep, window, 0, NULL, peer[1 - rank], address, shared->word[1 - rank], op));
    succeed(op, "waiting for the empty read");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.caps = FI_RMA}, scenario);
}
