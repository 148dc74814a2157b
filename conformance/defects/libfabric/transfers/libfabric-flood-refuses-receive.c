/* With FI_RM_ENABLED, a receive is posted or answers FI_EAGAIN, however many messages wait
 * (fi_domain(3), Resource Management).
 *
 * Build: cc -o repro libfabric-flood-refuses-receive.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro sockets
 */
#include "../libfabric-scaffold.h"

enum { FLOOD_TAG = 1, OTHER_TAG };

/* Send twice as many messages as the receive queue has entries, or until they are pushed back. */
static void flood(void)
{
    double last = seconds();
    for (size_t sent = 0; sent < 2 * info->rx_attr->size && seconds() < last + 1; progress()) {
        doing("flooding");
        ssize_t result = fi_tinject(ep, "flood", 5, peer[RECEIVER], FLOOD_TAG);
        expect(result == 0 || result == -FI_EAGAIN, "fi_tinject: %s", fi_strerror((int)-result));
        if (result == 0) {
            sent++;
            last = seconds();
        }
    }
}

static void scenario(void)
{
    if (rank == SENDER)
        flood();
    settle();
    if (rank == SENDER)
        return;
    ssize_t result =
        fi_trecv(ep, allocate(8, UNTOUCHED), 8, NULL, FI_ADDR_UNSPEC, OTHER_TAG, 0, new_op());
    expect(result == 0 || result == -FI_EAGAIN, "the first receive: %s", fi_strerror((int)-result));
}

int main(int argc, char **argv)
{
    return run(argc, argv, (struct needs){0}, scenario);
}
