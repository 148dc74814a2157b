/* Closing an endpoint must drop its receives with no completion (fi_endpoint(3), fi_close).
 *
 * Build: cc -o repro libfabric-close-completes.c -lfabric
 * Run:   ./repro net
 * Sound: ./repro sockets
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){0});
    open_domain(&c);
    c.domain = b.domain;
    c.cq = b.cq;
    create(&c, attributes);
    enable(&c);
    struct request *dropped = post_receive(&c, FI_ADDR_UNSPEC, 8, FI_COMPLETION);
    MUST(fi_close(&c.ep->fid));
    rest();
    expect(dropped->completions == 0, "it ended with: %s", fi_strerror(dropped->last.err));
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
