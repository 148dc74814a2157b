/* Closing an object that an endpoint uses should return -FI_EBUSY, and do no harm (fi_cq(3),
 * fi_av(3) and fi_domain(3), fi_close).
 *
 * Build: cc -o repro libfabric-close-busy.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){0});
    struct fid *const used[] = {&b.cq->fid, &b.av->fid, &b.domain->fid};
    for (int i = 0; i < 3; i++) {
        doing("closing an object that is in use");
        expect(fi_close(used[i]) == -FI_EBUSY, "fi_close did not return -FI_EBUSY");
        pass(&a, &b, 8);
    }
    doing("closing the endpoint, and then the others");
    MUST(fi_close(&b.ep->fid));
    for (int i = 0; i < 3; i++)
        MUST(fi_close(used[i]));
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
