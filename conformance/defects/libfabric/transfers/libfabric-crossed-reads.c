/* Two ranks that read from each other while they send to each other must both finish.
 *
 * Build: cc -o repro libfabric-crossed-reads.c -lfabric
 * Run:   ./repro 'udp;ofi_rxd'
 * Sound: ./repro 'tcp;ofi_rxm'
 */
#include "../libfabric-scaffold.h"

enum { ROUNDS = 300, READS = 4, READ_BYTES = 200000, SENDS = 8, SEND_BYTES = 16000 };

static char window[READ_BYTES];
static char read_into[READS][READ_BYTES];
static char received[READS * SENDS][SEND_BYTES];

static void play_round(uint64_t address, uint64_t key)
{
    struct op *ops[READS * (2 * SENDS + 1)];
    fi_addr_t other = peer[1 - rank];
    int count = 0;
    for (int i = 0; i < READS * SENDS; i++)
        ops[count++] = receive(FI_ADDR_UNSPEC, 0, received[i], SEND_BYTES);
    barrier(); /* so that no message has to wait for its receive */
    for (int i = 0; i < READS; i++) {
        struct op *op = ops[count++] = new_op();
        POST(fi_read(ep, read_into[i], READ_BYTES, NULL, other, address, key, op));
        for (int k = 0; k < SENDS; k++) {
            op = ops[count++] = new_op();
            POST(fi_tsend(ep, window, SEND_BYTES, NULL, other, 0, op));
            progress();
        }
    }
    for (int i = 0; i < count; i++)
        succeed(ops[i], "waiting for the reads and messages of a round");
}

static void scenario(void)
{
    struct fi_rma_iov remote = open_windows_on(window, sizeof window, FI_REMOTE_READ, 1 - rank);
    for (int round = 0; round < ROUNDS; round++)
        play_round(remote.addr, remote.key);
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){.caps = FI_RMA}, scenario);
}
