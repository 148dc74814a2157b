/* fi_writev must write all its entries (fi_rma(3)).
 *
 * Build: cc -o repro libfabric-writev.c -lfabric
 * Run:   ./repro psm3
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    enum { PIECE = 5000 };
    static char window[3 * PIECE];
    struct fid_mr *mr;
    open_ends((struct options){FI_RMA});
    MUST(fi_mr_reg(b.domain, window, sizeof window, FI_REMOTE_WRITE, 0, 1, 0, &mr, NULL));
    struct iovec pieces[] = {
        {allocate(PIECE, 1), PIECE}, {allocate(PIECE, 1), PIECE}, {allocate(PIECE, 1), PIECE}};
    struct request *write = new_request();
    uint64_t at = attributes->domain_attr->mr_mode & FI_MR_VIRT_ADDR ? (uintptr_t)window : 0;
    START(fi_writev(a.ep, pieces, NULL, 3, a.peer, at, fi_mr_key(mr), write));
    UNTIL(write->completions > 0);
    expect(write->last.err == 0, "the write ended with: %s", fi_strerror(write->last.err));
    UNTIL(span(window, sizeof window, 1) == sizeof window);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
