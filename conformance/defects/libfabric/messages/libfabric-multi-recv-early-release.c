/* An FI_MULTI_RECV buffer must not be released while a message is still being placed in it
 * (fi_cq(3), FI_MULTI_RECV).
 *
 * Build: cc -o repro libfabric-multi-recv-early-release.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    enum { LEN = 256 << 10, MESSAGES = 3 };
    open_ends((struct options){FI_MULTI_RECV});
    for (int i = 0; i < 2 * MESSAGES; i++)
        post_send(&a, a.peer, LEN);
    rest();
    struct request *buffer = post_receive(&b, FI_ADDR_UNSPEC, MESSAGES * LEN, FI_MULTI_RECV);
    UNTIL(buffer->flags & FI_MULTI_RECV);
    unsigned at_release = buffer->completions;
    rest();
    expect(buffer->completions == at_release, "%u completions came after the release",
           buffer->completions - at_release);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
