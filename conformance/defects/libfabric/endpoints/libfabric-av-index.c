/* An FI_AV_TABLE must give a new address its lowest unused index (fi_av(3), fi_av_insert).
 *
 * Build: cc -o repro libfabric-av-index.c -lfabric
 * Run:   ./repro sockets
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){0});
    open_end(&c);
    MUST(fi_av_remove(a.av, &a.peer, 1, 0));
    unsigned long long index = insert(&a, &c);
    expect(index == 0, "the only address has the index %llu", index);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
