/* fi_av_remove must remove an address that has not been sent to (fi_av(3)).
 *
 * Build: cc -o repro libfabric-av-remove.c -lfabric
 * Run:   ./repro sockets
 * Sound: ./repro sockets
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_strangers((struct options){0});
    int result = fi_av_remove(a.av, &a.peer, 1, 0);
    expect(result == 0, "fi_av_remove: %s", fi_strerror(-result));
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
