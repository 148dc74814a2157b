/* A send with both FI_INJECT and FI_REMOTE_CQ_DATA must deliver its CQ data (fi_tagged(3)).
 *
 * Build: cc -o repro libfabric-inject-flag-data.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    if (rank == SENDER) {
        send_flags(RECEIVER, 7, 8, 1, FI_INJECT | FI_REMOTE_CQ_DATA);
        return;
    }
    struct op *op = receive(FI_ADDR_UNSPEC, 7, allocate(8, UNTOUCHED), 8);
    uint64_t data = succeed(op, "waiting for the message")->data;
    expect(data == SENDER, "the CQ data is %d, not %d", (int)data, SENDER);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
