/* A claimed message must stay claimed while other receives come and go.
 *
 * Build: cc -o repro libfabric-claim-forgotten.c -lfabric
 * Run:   ./repro net
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

/* The provider puts four short messages aside, and leaves the next in its socket. */
enum { LAST = 4, LEN = 100, NEVER_SENT = 99 };

static void scenario(void)
{
    for (int tag = 0; tag <= LAST && rank == SENDER; tag++)
        send_to(RECEIVER, tag, LEN, tag);
    settle();
    if (rank == SENDER)
        return;
    struct op *claim = peek_until_hit(FI_ADDR_UNSPEC, LAST, FI_CLAIM);
    expect_message(0, LEN, 0);
    receive(FI_ADDR_UNSPEC, NEVER_SENT, allocate(LEN, UNTOUCHED), LEN);
    linger(0.1);
    void *buf = allocate(LEN, UNTOUCHED);
    succeed(take_claimed(claim, buf, LEN, 0), "waiting for the claimed message");
    expect(span(buf, LEN, LAST) == LEN, "the claimed message has the wrong bytes");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
