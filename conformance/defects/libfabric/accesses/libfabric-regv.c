/* The buffers of fi_mr_regv, up to mr_iov_limit, must make one region (fi_mr(3)).
 *
 * Build: cc -o repro libfabric-regv.c -lfabric
 * Run:   ./repro sockets
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    static uint64_t words[3], ones[2] = {1, 1};
    struct iovec pieces[] = {{&words[0], sizeof *words}, {&words[2], sizeof *words}};
    struct fid_mr *mr;
    open_ends((struct options){FI_RMA});
    const struct fi_domain_attr *limits = attributes->domain_attr;
    start_up(limits->mr_iov_limit < 2 || limits->mr_mode & FI_MR_VIRT_ADDR ? FI_ENOSYS : 0,
             "offsets in two buffers");
    MUST(fi_mr_regv(b.domain, pieces, 2, FI_REMOTE_WRITE, 0, 1, 0, &mr, NULL));
    struct request *write = new_request();
    START(fi_write(a.ep, ones, sizeof ones, NULL, a.peer, 0, fi_mr_key(mr), write));
    UNTIL(write->completions > 0);
    expect(write->last.err == 0, "the write ended with: %s", fi_strerror(write->last.err));
    UNTIL(words[2] == 1);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
