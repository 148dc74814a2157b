/* A receive that is too short for its message must end with FI_ETRUNC (fi_cq(3), olen).
 *
 * Build: cc -o repro libfabric-truncation-silent.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"
#include "libfabric-truncation.h"

static void scenario(void)
{
    for (enum arrival arrival = EXPECTED; arrival <= UNEXPECTED; arrival++) {
        int error = cut_message(8, 5, arrival).op->result.err;
        expect(rank == SENDER || error == FI_ETRUNC, "8 bytes into 5 ended with: %s",
               fi_strerror(error));
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
