/* Atomic sums with FI_DELIVERY_COMPLETE from three processes must add up (fi_atomic(3)).
 *
 * Build: cc -o repro libfabric-delivered-atomics.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"
#include <rdma/fi_atomic.h>

enum { SUMS = 300 };

static void scenario(void)
{
    static uint64_t word, term;
    struct fi_rma_iov window =
        open_windows_on(&word, sizeof word, FI_REMOTE_READ | FI_REMOTE_WRITE, 0);
    struct fi_rma_ioc at = {window.addr, 1, window.key};
    struct fi_ioc operand = {&term, 1};
    term = (uint64_t)rank;
    for (int i = 0; rank > 0 && i < SUMS; i++) {
        struct op *op = new_op();
        struct fi_msg_atomic message = {&operand, NULL, 1, peer[0], &at, 1, FI_UINT64, FI_SUM, op};
        POST(fi_atomicmsg(ep, &message, FI_DELIVERY_COMPLETE | FI_COMPLETION));
        succeed(op, "waiting for a sum");
    }
    barrier();
    expect(rank > 0 || word == 6 * SUMS, "sums of %d in all gave %llu", 6 * SUMS,
           (unsigned long long)word);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.ranks = 4, .caps = FI_ATOMIC}, scenario);
}
