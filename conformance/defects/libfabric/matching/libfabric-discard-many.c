/* FI_DISCARD must succeed for each claimed message, also while it is still arriving. That is a
 * race, so a faulty provider may need several runs.
 *
 * Build: cc -o repro libfabric-discard-many.c -lfabric
 * Run:   ./repro tcp
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    for (size_t i = 0; i < 4000; i++) {
        if (rank == SENDER) {
            send_flags(RECEIVER, 7, (128 << 10) >> (i * 7 % 19), 1, FI_REMOTE_CQ_DATA);
            continue;
        }
        struct op *claim = peek_until_hit(peer[SENDER], 7, FI_CLAIM);
        succeed(take_claimed(claim, NULL, 0, FI_DISCARD), "waiting for FI_DISCARD");
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.caps = FI_DIRECTED_RECV}, scenario);
}
