/* A receive that ends with an error should raise its counter's error value (fi_endpoint(3), NOTES).
 *
 * Build: cc -o repro libfabric-error-counter.c -lfabric
 * Run:   ./repro net
 * Sound: ./repro sockets
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){.counted = FI_RECV});
    struct request *in = post_receive(&b, FI_ADDR_UNSPEC, 8, FI_COMPLETION);
    fi_cancel(&b.ep->fid, in);
    UNTIL(in->completions > 0);
    rest();
    expect(fi_cntr_readerr(b.counter) == 1, "the cancelled receive was not counted");
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
