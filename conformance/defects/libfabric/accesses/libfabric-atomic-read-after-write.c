/* An atomic read that follows an atomic write with no wait must complete (fi_atomic(3)).
 *
 * Build: cc -o repro libfabric-atomic-read-after-write.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    static uint64_t word, one = 1;
    open_ends((struct options){FI_ATOMIC});
    struct fi_rma_ioc at = expose(&word, FI_REMOTE_READ | FI_REMOTE_WRITE);
    for (int round = 0; round < 20; round++) {
        START(fi_atomic(a.ep, &one, 1, NULL, a.peer, at.addr, at.key, FI_UINT64, FI_ATOMIC_WRITE,
                        new_request()));
        fetch(at, FI_ATOMIC_READ, 0);
    }
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
