/* Closing a counter that an endpoint uses should return -FI_EBUSY, and do no harm (fi_cntr(3),
 * fi_close).
 *
 * Build: cc -o repro libfabric-close-busy.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){.counted = FI_RECV});
    expect(fi_close(&b.counter->fid) == -FI_EBUSY, "fi_close did not return -FI_EBUSY");
    pass(&a, &b, 8);
    doing("closing the endpoint, and then the counter");
    MUST(fi_close(&b.ep->fid));
    MUST(fi_close(&b.counter->fid));
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
