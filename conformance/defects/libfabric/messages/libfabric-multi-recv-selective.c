/* The release of an FI_MULTI_RECV buffer must be reported even under FI_SELECTIVE_COMPLETION
 * (fi_msg(3), FI_MULTI_RECV).
 *
 * Build: cc -o repro libfabric-multi-recv-selective.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){FI_MULTI_RECV, .selective = FI_RECV});
    struct request *buffer = post_receive(&b, FI_ADDR_UNSPEC, 1 << 16, FI_MULTI_RECV);
    post_send(&a, a.peer, 1 << 16);
    UNTIL(buffer->flags & FI_MULTI_RECV);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
