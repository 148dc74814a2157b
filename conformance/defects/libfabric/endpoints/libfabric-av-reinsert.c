/* Two endpoints that remove and insert each other again must still pass messages (fi_av(3), NOTES).
 *
 * Build: cc -o repro libfabric-av-reinsert.c -lfabric
 * Run:   ./repro psm3
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){0});
    for (int round = 0; round < 2; round++) {
        pass(&b, &a, 8);
        rest();
        doing("fi_av_remove");
        MUST(fi_av_remove(a.av, &a.peer, 1, 0));
        MUST(fi_av_remove(b.av, &b.peer, 1, 0));
        rest();
        a.peer = insert(&a, &b);
        b.peer = insert(&b, &a);
        pass(&a, &b, 8);
    }
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
