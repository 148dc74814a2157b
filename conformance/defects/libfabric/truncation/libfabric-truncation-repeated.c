/* Each of several truncated receives must end, whatever room it has.
 *
 * Build: cc -o repro libfabric-truncation-repeated.c -lfabric
 * Run:   ./repro tcp
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"
#include "libfabric-truncation.h"

static void scenario(void)
{
    static const size_t rooms[] = {7, 3, 0};
    for (int i = 0; i < 3; i++) {
        cut_message(8, rooms[i], EXPECTED);
        struct op *op = send_to(1 - rank, 1, 8, 2);
        expect_message(1, 8, 2);
        succeed(op, "waiting for an ordinary send");
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
