/* FI_OPT_MIN_MULTI_RECV must be accepted before fi_enable (fi_endpoint(3), fi_setopt).
 *
 * Build: cc -o repro libfabric-setopt-crash.c -lfabric
 * Run:   ./repro shm
 * Sound: ./repro net
 */
#include "../libfabric-ends.h"

static void scenario(void)
{
    choose((struct options){FI_MULTI_RECV});
    open_domain(&a);
    create(&a, attributes);
    doing("fi_setopt");
    set_min_multi_recv(&a, 64);
}

int main(int argc, char **argv)
{
    return run_alone(argc, argv, scenario);
}
