/* With FI_RM_ENABLED, a full receive queue answers FI_EAGAIN (fi_domain(3), Resource Management).
 *
 * Build: cc -o repro libfabric-full-receive-queue.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

static void scenario(void)
{
    ssize_t result = 0;
    doing("posting more receives than rx_attr->size");
    for (size_t i = 0; rank == RECEIVER && result == 0 && i < 2 * info->rx_attr->size; i++) {
        result = fi_trecv(ep, allocate(8, UNTOUCHED), 8, NULL, FI_ADDR_UNSPEC, i, 0, new_op());
        expect(result == 0 || result == -FI_EAGAIN, "receive %zu, with room for %zu: %s", i + 1,
               info->rx_attr->size, fi_strerror((int)-result));
    }
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
