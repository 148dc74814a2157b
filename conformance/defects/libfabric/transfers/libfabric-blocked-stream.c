/* A message must reach its posted receive though an earlier message, with another tag, still waits
 * for one. MPI needs this (MPI 4.1 §3.7.4, Progress).
 *
 * Build: cc -o repro libfabric-blocked-stream.c -lfabric
 * Run:   ./repro net
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    size_t len = info->tx_attr->inject_size + 1;
    if (rank == SENDER) {
        send_to(RECEIVER, 1, len, 1);
        send_to(RECEIVER, 2, 8, 2);
        return;
    }
    expect_message(2, 8, 2);
    expect_message(1, len, 1);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
