/* With FI_DIRECTED_RECV, an untagged receive that names a source must not take the message of
 * another (fi_msg(3), fi_recv).
 *
 * Build: cc -o repro libfabric-directed-untagged.c -lfabric
 * Run:   ./repro net
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){FI_DIRECTED_RECV});
    open_end(&c);
    struct request *from_c = post_receive(&b, insert(&b, &c), 8, FI_COMPLETION);
    post_send(&a, a.peer, 8);
    rest();
    expect(from_c->completions == 0, "a receive for one sender took the message of another");
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
