/* A fetching atomic operation must return the value that its target had before, also as the first
 * operation between two endpoints (fi_atomic(3)).
 *
 * Build: cc -o repro libfabric-fetched-value.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    static uint64_t word = 40;
    open_strangers((struct options){FI_ATOMIC});
    struct fi_rma_ioc at = expose(&word, FI_REMOTE_READ | FI_REMOTE_WRITE);
    unsigned long long got = fetch(at, FI_SUM, 2);
    expect(got == 40, "adding 2 to 40 fetched %llu", got);
    got = fetch(at, FI_ATOMIC_READ, 0);
    expect(got == 42, "reading 42 fetched %llu", got);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
