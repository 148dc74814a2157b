/* With FI_DELIVERY_COMPLETE among its default flags, an endpoint must not complete fi_write before
 * the data is there (fi_cq(3)). This uses connected endpoints.
 *
 * Build: cc -o repro libfabric-default-delivery.c -lfabric
 * Run:   ./repro net
 * Sound: ./repro sockets
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    static uint64_t word, one = 1;
    open_ends((struct options){FI_RMA, .tx_flags = FI_DELIVERY_COMPLETE, .connected = true});
    struct fi_rma_ioc at = expose(&word, FI_REMOTE_WRITE);
    struct request *write = new_request();
    b.resting = true;
    START(fi_write(a.ep, &one, sizeof one, NULL, a.peer, at.addr, at.key, write));
    rest();
    expect(write->completions == 0 || word == 1, "the write completed with its data not there");
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
