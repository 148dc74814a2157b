/* A read that fi_cq_signal ends must return -FI_EAGAIN (fi_cq(3), RETURN VALUES).
 *
 * Build: cc -o repro libfabric-signal-result.c -lfabric -pthread
 * Run:   ./repro sockets
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void *keep_signalling(void *unused)
{
    while (usleep(50000) == 0)
        fi_cq_signal(b.cq);
    return unused;
}

static void scenario(void)
{
    struct fi_cq_tagged_entry entry;
    pthread_t thread;
    open_ends((struct options){.wait = FI_WAIT_UNSPEC});
    pthread_create(&thread, NULL, keep_signalling, NULL);
    doing("fi_cq_sread");
    ssize_t result = fi_cq_sread(b.cq, &entry, 1, NULL, -1);
    expect(result == -FI_EAGAIN, "it returned: %s", fi_strerror((int)-result));
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
