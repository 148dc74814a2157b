/* Under FI_SELECTIVE_COMPLETION, a receive without FI_COMPLETION must write no completion,
 * whichever call sends to it (fi_endpoint(3), fi_ep_bind).
 *
 * Build: cc -o repro libfabric-selective-sendv.c -lfabric
 * Run:   ./repro psm3
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    enum { PIECE = 10000 };
    open_ends((struct options){.selective = FI_RECV});
    struct iovec pieces[] = {{allocate(PIECE, 1), PIECE}, {allocate(PIECE, 1), PIECE}};
    struct request *out = new_request();
    post_receive(&b, FI_ADDR_UNSPEC, 2 * PIECE, 0);
    START(fi_sendv(a.ep, pieces, NULL, 2, a.peer, out));
    b.resting = true;
    for (int i = 0; i < 1000; i++, drive())
        expect(fi_cq_read(b.cq, &(struct fi_cq_tagged_entry){0}, 1) == -FI_EAGAIN,
               "the receive wrote a completion");
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
