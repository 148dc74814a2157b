/* fi_cq_sread on an empty queue must return -FI_EAGAIN, after its timeout (fi_cq(3)).
 *
 * Build: cc -o repro libfabric-sread-timeout.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    struct fi_cq_tagged_entry entry;
    open_ends((struct options){.wait = FI_WAIT_UNSPEC});
    doing("fi_cq_sread with a timeout of 100 ms");
    double start = seconds();
    ssize_t result = fi_cq_sread(b.cq, &entry, 1, NULL, 100);
    expect(result == -FI_EAGAIN, "it returned: %s", fi_strerror((int)-result));
    expect(seconds() - start > 0.05, "it returned after %.1f ms of 100", (seconds() - start) * 1e3);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
