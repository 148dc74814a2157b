/* fi_inject must raise the counter that is bound for FI_SEND (fi_cntr(3), FI_CNTR_EVENTS_COMP).
 * This uses connected endpoints.
 *
 * Build: cc -o repro libfabric-inject-counter.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){.counted = FI_SEND, .connected = true});
    post_receive(&b, FI_ADDR_UNSPEC, 1, FI_COMPLETION);
    START(fi_inject(a.ep, "", 1, a.peer));
    UNTIL(fi_cntr_read(a.counter) == 2);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
