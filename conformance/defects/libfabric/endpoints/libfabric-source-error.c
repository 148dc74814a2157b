/* With FI_SOURCE alone, a message must complete without an error (fi_cq(3), fi_cq_readfrom).
 *
 * Build: cc -o repro libfabric-source-error.c -lfabric
 * Run:   ./repro psm3
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    open_strangers((struct options){FI_SOURCE});
    int error = pass(&a, &b, 8)->last.err;
    expect(error == 0, "the receive ended with: %s", fi_strerror(error));
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
