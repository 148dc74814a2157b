/* Under FI_PROGRESS_AUTO, a message must arrive with no further call (fi_domain(3), Progress
 * Models).
 *
 * Build: cc -o repro libfabric-auto-progress.c -lfabric
 * Run:   ./repro net
 * Sound: ./repro sockets
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    static volatile char byte;
    open_ends((struct options){.auto_progress = true});
    START(fi_recv(b.ep, (void *)&byte, 1, NULL, FI_ADDR_UNSPEC, new_request()));
    post_send(&a, a.peer, 1);
    a.resting = b.resting = true;
    UNTIL(byte == 1);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
