/* An FI_MULTI_RECV buffer must take messages until it is used up, before any later receive
 * (fi_msg(3), fi_recv).
 *
 * Build: cc -o repro libfabric-multi-recv-order.c -lfabric
 * Run:   ./repro psm3
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){FI_MULTI_RECV});
    post_receive(&b, FI_ADDR_UNSPEC, 1 << 20, FI_MULTI_RECV);
    struct request *later = post_receive(&b, FI_ADDR_UNSPEC, 8, FI_COMPLETION);
    post_send(&a, a.peer, 8);
    post_send(&a, a.peer, 8);
    rest();
    expect(later->completions == 0, "the later receive took a message");
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
