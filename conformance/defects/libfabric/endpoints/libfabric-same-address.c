/* An address that was removed and inserted again must work, also if a new endpoint has it
 * (fi_av(3), NOTES).
 *
 * Build: cc -o repro libfabric-same-address.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){0});
    pass(&b, &a, 8);
    rest();
    MUST(fi_close(&b.ep->fid));
    b.resting = true;
    rest();
    MUST(fi_av_remove(a.av, &a.peer, 1, 0));
    memcpy(attributes->src_addr, b.name, attributes->src_addrlen);
    open_end(&c);
    a.peer = insert(&a, &c);
    c.peer = insert(&c, &a);
    pass(&c, &a, 8);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
