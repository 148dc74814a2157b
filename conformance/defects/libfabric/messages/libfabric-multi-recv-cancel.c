/* A cancelled FI_MULTI_RECV buffer is released, so its last completion must have FI_MULTI_RECV
 * (fi_cq(3), COMPLETION FLAGS).
 *
 * Build: cc -o repro libfabric-multi-recv-cancel.c -lfabric
 * Run:   ./repro net
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_ends((struct options){FI_MULTI_RECV});
    struct request *buffer = post_receive(&b, FI_ADDR_UNSPEC, 1 << 20, FI_MULTI_RECV);
    fi_cancel(&b.ep->fid, buffer);
    UNTIL(buffer->completions > 0);
    expect(buffer->flags & FI_MULTI_RECV, "the flags are %s",
           fi_tostr(&buffer->flags, FI_TYPE_CQ_EVENT_FLAGS));
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
