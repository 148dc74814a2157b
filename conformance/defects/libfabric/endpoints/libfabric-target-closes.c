/* An endpoint must survive when the target of its long write closes (fi_endpoint(3), fi_close).
 * Both are in one process.
 *
 * Build: cc -o repro libfabric-target-closes.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

enum { LEN = 8 << 20 };

static void scenario(void)
{
    struct fid_mr *mr;
    char *window = allocate(LEN, UNTOUCHED), *source = allocate(LEN, 1);
    struct request *request = new_request();
    open_ends((struct options){FI_RMA});
    MUST(fi_mr_reg(b.domain, window, LEN, FI_REMOTE_WRITE, 0, 1, 0, &mr, NULL));
    bool virtual = (attributes->domain_attr->mr_mode & FI_MR_VIRT_ADDR) != 0;
    START(fi_write(a.ep, source, LEN, NULL, a.peer, virtual ? (uintptr_t)window : 0, fi_mr_key(mr),
                   request));
    drive();
    doing("closing the target");
    MUST(fi_close(&b.ep->fid));
    b.resting = true;
    doing("reading the initiator's queue after its target has closed");
    rest();
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
