/* A fetching atomic operation must not read a region that lacks FI_REMOTE_READ (fi_atomic(3),
 * Fetch-Atomic Functions).
 *
 * Build: cc -o repro libfabric-fetch-without-right.c -lfabric
 * Run:   ./repro sockets
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    static uint64_t word = 40;
    open_ends((struct options){FI_ATOMIC});
    expect(fetch(expose(&word, FI_REMOTE_WRITE), FI_ATOMIC_WRITE, 1) != 40, "it read the region");
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
