/* An access with a wrong key should end with an error (fi_domain(3), Unmatched RMA).
 *
 * Build: cc -o repro libfabric-wrong-key.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    static uint64_t word, one = 1;
    bool has_rma = strcmp(info->fabric_attr->prov_name, "sm2") != 0;
    open_ends((struct options){has_rma ? FI_RMA : FI_ATOMIC, .tx_flags = FI_DELIVERY_COMPLETE});
    struct fi_rma_ioc at = expose(&word, FI_REMOTE_READ | FI_REMOTE_WRITE);
    struct request *write = new_request();
    if (has_rma)
        START(fi_write(a.ep, &one, sizeof one, NULL, a.peer, at.addr, at.key + 1, write));
    else
        START(
            fi_atomic(a.ep, &one, 1, NULL, a.peer, at.addr, at.key + 1, FI_UINT64, FI_SUM, write));
    UNTIL(write->completions > 0);
    expect(write->last.err != 0, "the access succeeded");
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
