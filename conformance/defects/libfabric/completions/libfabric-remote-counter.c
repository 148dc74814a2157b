/* With FI_RMA_EVENT, a write must raise the counter that its target has bound for FI_REMOTE_WRITE
 * (fi_endpoint(3), fi_ep_bind).
 *
 * Build: cc -o repro libfabric-remote-counter.c -lfabric
 * Run:   ./repro net
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    static uint64_t word, one = 1;
    open_ends((struct options){FI_RMA | FI_RMA_EVENT, .counted = FI_REMOTE_WRITE});
    struct fi_rma_ioc at = expose(&word, FI_REMOTE_WRITE);
    START(fi_write(a.ep, &one, sizeof one, NULL, a.peer, at.addr, at.key, new_request()));
    UNTIL(fi_cntr_read(b.counter) == 1);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
