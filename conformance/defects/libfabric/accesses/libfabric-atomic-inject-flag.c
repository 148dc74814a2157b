/* fi_atomicmsg with FI_INJECT must still complete with its context (fi_atomic(3), FLAGS).
 *
 * Build: cc -o repro libfabric-atomic-inject-flag.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro shm
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    static uint64_t word, one = 1;
    open_ends((struct options){FI_ATOMIC});
    struct fi_rma_ioc at = expose(&word, FI_REMOTE_READ | FI_REMOTE_WRITE);
    struct request *add = new_request();
    struct fi_ioc operand = {&one, 1};
    struct fi_msg_atomic message = {&operand, NULL, 1, a.peer, &at, 1, FI_UINT64, FI_SUM, add};
    START(fi_atomicmsg(a.ep, &message, FI_INJECT | FI_COMPLETION));
    UNTIL(add->completions > 0);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
