/* With FI_SOURCE, fi_cq_readfrom must name a known sender, and give FI_ADDR_NOTAVAIL for another
 * (fi_cq(3)).
 *
 * Build: cc -o repro libfabric-source.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){FI_SOURCE});
    open_end(&c);
    c.peer = insert(&c, &b);
    long long source = (long long)pass(&c, &b, 8)->source;
    expect(source == (long long)FI_ADDR_NOTAVAIL, "an unknown sender has the source %lld", source);
    fi_addr_t known = insert(&b, &c);
    source = (long long)pass(&c, &b, 8)->source;
    expect(source == (long long)known, "sender 1 has the source %lld", source);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
