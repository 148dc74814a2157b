/* Once fi_trywait has succeeded, a queue's descriptor must become ready for the next message
 * (fi_poll(3)).
 *
 * Build: cc -o repro libfabric-wait-fd.c -lfabric
 * Run:   ./repro psm3
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

#include <poll.h>

static void scenario(void)
{
    struct pollfd ready = {.events = POLLIN};
    open_ends((struct options){.wait = FI_WAIT_FD});
    MUST(fi_control(&b.cq->fid, FI_GETWAIT, &ready.fd));
    post_receive(&b, FI_ADDR_UNSPEC, 8, FI_COMPLETION);
    UNTIL(fi_trywait(b.fabric, (struct fid *[]){&b.cq->fid}, 1) == 0);
    b.resting = true;
    post_send(&a, a.peer, 8);
    UNTIL(poll(&ready, 1, 0) == 1);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
