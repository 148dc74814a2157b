/* Atomic sums with FI_DELIVERY_COMPLETE must add up (fi_atomic(3)).
 *
 * Build: cc -o repro libfabric-delivered-atomics.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    enum { ROUNDS = 50 };
    static uint64_t word, terms[] = {1, 2, 3, 4};
    open_ends((struct options){FI_ATOMIC, .tx_flags = FI_DELIVERY_COMPLETE});
    struct fi_rma_ioc at = expose(&word, FI_REMOTE_READ | FI_REMOTE_WRITE);
    for (int round = 0; round < ROUNDS; round++) {
        struct request *adds[4];
        for (int i = 0; i < 4; i++) {
            struct fi_ioc term = {&terms[i], 1};
            struct fi_msg_atomic message = {
                &term, NULL, 1, a.peer, &at, 1, FI_UINT64, FI_SUM, adds[i] = new_request()};
            START(fi_atomicmsg(a.ep, &message, FI_DELIVERY_COMPLETE | FI_COMPLETION));
        }
        for (int i = 0; i < 4; i++)
            UNTIL(adds[i]->completions > 0);
    }
    expect(word == 10 * ROUNDS, "sums of %d in all gave %llu", 10 * ROUNDS,
           (unsigned long long)word);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
