/* Under FI_SELECTIVE_COMPLETION, an operation without FI_COMPLETION must write no completion
 * (fi_endpoint(3), fi_ep_bind).
 *
 * Build: cc -o repro libfabric-selective-ignored.c -lfabric
 * Run:   ./repro net
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){.selective = FI_TRANSMIT});
    struct request *in = post_receive(&b, FI_ADDR_UNSPEC, 1, FI_COMPLETION), *out = new_request();
    START(fi_send(a.ep, "", 1, NULL, a.peer, out));
    UNTIL(in->completions > 0);
    rest();
    expect(out->completions == 0, "the send wrote a completion");
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
