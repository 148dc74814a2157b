/* A long message must arrive from an endpoint that has so far only received from its peer
 * (fi_msg(3)). Both are in one process.
 *
 * Build: cc -o repro libfabric-reply-crash.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){0});
    pass(&a, &b, 300000);
    expect(pass(&b, &a, 300000)->last.len == 300000, "the reply has another length");
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
