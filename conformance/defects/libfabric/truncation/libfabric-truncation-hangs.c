/* A receive that is one byte too short for its message must end, and so must the send.
 *
 * Build: cc -o repro libfabric-truncation-hangs.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"
#include "libfabric-truncation.h"

static void scenario(void)
{
    for (size_t len = 4097; len <= 1 << 21; len *= 16)
        for (enum arrival arrival = EXPECTED; arrival <= UNEXPECTED; arrival++)
            finish(cut_message(len, len - 1, arrival).op, "waiting for the truncated send");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
