/* A fetching operation that fi_fetch_atomicvalid admits must succeed (fi_atomic(3)).
 *
 * Build: cc -o repro libfabric-logical-float.c -lfabric
 * Run:   ./repro psm3
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    static double word, one = 1, fetched;
    open_ends((struct options){FI_ATOMIC});
    MUST(fi_fetch_atomicvalid(a.ep, FI_DOUBLE, FI_LOR, &(size_t){0}));
    struct fi_rma_ioc at = expose((void *)&word, FI_REMOTE_READ | FI_REMOTE_WRITE);
    struct request *request = new_request();
    START(fi_fetch_atomic(a.ep, &one, 1, NULL, &fetched, NULL, a.peer, at.addr, at.key, FI_DOUBLE,
                          FI_LOR, request));
    UNTIL(request->completions > 0);
    expect(request->last.err == 0, "FI_LOR on a double ended with: %s",
           fi_strerror(request->last.err));
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
