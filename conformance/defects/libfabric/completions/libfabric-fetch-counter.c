/* With FI_RMA_EVENT, a fetching atomic operation must raise the counter that its target has bound
 * for FI_REMOTE_READ (fi_endpoint(3), fi_ep_bind).
 *
 * Build: cc -o repro libfabric-fetch-counter.c -lfabric
 * Run:   ./repro sockets
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    static uint64_t word;
    open_ends((struct options){FI_ATOMIC | FI_RMA_EVENT, .counted = FI_REMOTE_READ});
    fetch(expose(&word, FI_REMOTE_READ | FI_REMOTE_WRITE), FI_ATOMIC_WRITE, 1);
    UNTIL(fi_cntr_read(b.counter) == 1);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
