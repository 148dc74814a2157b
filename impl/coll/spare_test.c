/* Finding a helper's processor, on a made-up machine of two packages with two cores each. */
#include "impl/coll/spare.h"
#include "tests/unit.h"
#include <stdio.h>

/* Even processors are in package 0, and processor n + 4 is the second thread of n. */
#define MACHINE                                                                                    \
    "for n in 0 1 2 3 4 5 6 7; do d=%s/cpu$n/topology; mkdir -p $d; "                              \
    "echo $((n %% 2)) >$d/physical_package_id; "                                                   \
    "echo $((n %% 4)),$((n %% 4 + 4)) >$d/thread_siblings_list; done"

static cpu_set_t set_of(unsigned bits)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (int cpu = 0; cpu < 8; cpu++)
        if ((bits >> cpu & 1) != 0)
            CPU_SET(cpu, &set);
    return set;
}

START_TEST(a_helper_gets_a_free_core_or_a_second_thread)
{
    static const struct {
        unsigned allowed, own;
        int ranks;
        unsigned spare;
    } table[] = {
        {0xff, 0x11, 1, 0x44}, {0xff, 0x11, 2, 0x22}, {0xff, 0x44, 2, 0x88}, {0xff, 0x11, 3, 0x10},
        {0x0f, 0x01, 3, 0},    {0xff, 0x11, 5, 0},    {0xff, 0x03, 1, 0},
    };
    char dir[] = "/tmp/matchbench-spare-XXXXXX", command[512];
    ck_assert_ptr_nonnull(mkdtemp(dir));
    snprintf(command, sizeof command, MACHINE, dir);
    ck_assert_int_eq(system(command), 0); /* NOLINT(cert-env33-c) */
    for (size_t i = 0; i < sizeof table / sizeof table[0]; i++) {
        cpu_set_t allowed = set_of(table[i].allowed), own = set_of(table[i].own);
        cpu_set_t wanted = set_of(table[i].spare), spare;
        bool found = mb_spare_find(dir, &allowed, &own, table[i].ranks, &spare);
        ck_assert_msg(found ? CPU_EQUAL(&spare, &wanted) : table[i].spare == 0, "row %zu", i);
    }
    snprintf(command, sizeof command, "rm -r %s", dir);
    ck_assert_int_eq(system(command), 0); /* NOLINT(cert-env33-c) */
}
END_TEST

MB_UNIT_MAIN("spare processors", NULL, NULL, a_helper_gets_a_free_core_or_a_second_thread)
