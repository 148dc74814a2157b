/* fi_av_lookup must return the address that was inserted (fi_av(3)).
 *
 * Build: cc -o repro libfabric-av-lookup.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    char name[256];
    size_t len = sizeof name;
    open_ends((struct options){0});
    int result = fi_av_lookup(a.av, a.peer, name, &len);
    expect(result == 0, "fi_av_lookup: %s", fi_strerror(-result));
    expect(memcmp(name, b.name, len) == 0, "it returned another address");
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
