/* A receive of 0 bytes that matches a large message must end, and so must the send.
 *
 * Build: cc -o repro libfabric-truncation-no-room.c -lfabric
 * Run:   ./repro 'tcp;ofi_rxm'
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"
#include "libfabric-truncation.h"

static void scenario(void)
{
    for (enum arrival arrival = EXPECTED; arrival <= UNEXPECTED; arrival++)
        finish(cut_message(1 << 20, 0, arrival).op, "waiting for the truncated send");
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
