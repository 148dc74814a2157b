/* A change of a counter's error value must end fi_cntr_wait (fi_cntr(3)).
 *
 * Build: cc -o repro libfabric-error-wakes-nobody.c -lfabric -pthread
 * Run:   ./repro sockets
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void *keep_failing(void *unused)
{
    while (usleep(50000) == 0)
        fi_cntr_adderr(b.counter, 1);
    return unused;
}

static void scenario(void)
{
    pthread_t thread;
    open_ends((struct options){.counted = FI_RECV, .wait = FI_WAIT_UNSPEC});
    pthread_create(&thread, NULL, keep_failing, NULL);
    doing("fi_cntr_wait");
    expect(fi_cntr_wait(b.counter, 100, -1) != 0, "the wait succeeded");
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
