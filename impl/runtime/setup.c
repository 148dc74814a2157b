#include "impl/runtime/setup.h"
#include "impl/util/compiler.h"
#include "impl/util/host.h"
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

struct introduction {
    struct mb_host_identity where;
    cpu_set_t processors;
    unsigned char secret[MB_SECRET_BYTES];
};

static mb_status introduce(struct introduction *me)
{
    /* This fails on a machine with more processors than the set holds, which is not crowded. */
    if (sched_getaffinity(0, sizeof me->processors, &me->processors) != 0)
        memset(&me->processors, 0xff, sizeof me->processors);
    if (getrandom(me->secret, sizeof me->secret, 0) != (ssize_t)sizeof me->secret)
        return mb_fail(MB_ERR_SYSTEM, "getrandom: %s", strerror(errno));
    if (!mb_host_identify(&me->where))
        return mb_fail(MB_ERR_SYSTEM, "cannot identify this host from /proc: %s", strerror(errno));
    return MB_OK;
}

/* Links take ranks of one host to share memory, so containers that hide their processes from each
 * other count as hosts. */
static int number_hosts(const struct introduction *all, int ranks, int *host)
{
    int hosts = 0;
    for (int rank = 0; rank < ranks; rank++) {
        int earlier = rank - 1;
        while (earlier >= 0 && all[earlier].where.processes != all[rank].where.processes)
            earlier--;
        host[rank] = earlier >= 0 ? host[earlier] : hosts++;
    }
    return hosts;
}

/* Namespaces count as hosts but share the processors, so this goes by kernel and not by host. */
static bool is_crowded(const struct introduction *all, int ranks, int me)
{
    cpu_set_t used;
    CPU_ZERO(&used);
    int neighbours = 0;
    for (int rank = 0; rank < ranks; rank++) {
        if (all[rank].where.machine == all[me].where.machine) {
            CPU_OR(&used, &used, &all[rank].processors);
            neighbours++;
        }
    }
    return neighbours > CPU_COUNT(&used);
}

static mb_status meet(struct mb_setup *setup, struct introduction *all, int *host)
{
    struct introduction me = {0};
    if (all == NULL || host == NULL)
        return mb_setup_agree(setup,
                              mb_fail(MB_ERR_NOMEM, "no memory to meet %d ranks", setup->ranks));
    mb_status status = mb_setup_agree(setup, introduce(&me));
    if (status == MB_OK)
        status = mb_setup_allgather(setup, &me, sizeof me, all);
    if (status != MB_OK)
        return status;
    setup->hosts = number_hosts(all, setup->ranks, host);
    setup->host = host;
    setup->crowded = is_crowded(all, setup->ranks, setup->rank);
    memcpy(setup->secret, all[0].secret, sizeof setup->secret);
    return MB_OK;
}

mb_status mb_setup_meet(struct mb_setup *setup, int **host)
{
    struct introduction *all = calloc(setup->ranks, sizeof *all);
    int *numbers = calloc(setup->ranks, sizeof *numbers);
    mb_status status = meet(setup, all, numbers);
    free(all);
    if (status == MB_OK)
        *host = numbers;
    else
        free(numbers);
    return status;
}
