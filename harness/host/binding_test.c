/* Choosing cores, and reading the true machine. */
#include "harness/host/binding.h"
#include "tests/unit.h"
#include <stdlib.h>

static void expect_chosen(const char *allowed, const char *near, struct mb_placing rank,
                          const char *wanted)
{
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    hwloc_topology_set_synthetic(topology, "package:2 core:4 pu:2");
    ck_assert_int_eq(hwloc_topology_load(topology), 0);
    hwloc_cpuset_t sets[] = {hwloc_bitmap_alloc(), hwloc_bitmap_alloc(), hwloc_bitmap_alloc()};
    hwloc_bitmap_list_sscanf(sets[0], allowed);
    hwloc_bitmap_list_sscanf(sets[1], near);
    mb_binding_choose(topology, sets[0], sets[1], rank, sets[2]);
    char chosen[64];
    hwloc_bitmap_list_snprintf(chosen, sizeof chosen, sets[2]);
    ck_assert_str_eq(chosen, wanted);
    for (size_t i = 0; i < sizeof sets / sizeof sets[0]; i++)
        hwloc_bitmap_free(sets[i]);
    hwloc_topology_destroy(topology);
}

START_TEST(ranks_take_cores_from_the_one_nearest_the_device)
{
    expect_chosen("0-15", "", (struct mb_placing){1, 2, false}, "2-3");
    expect_chosen("0-15", "8-15", (struct mb_placing){0, 2, false}, "8-9");
    expect_chosen("0-15", "8-15", (struct mb_placing){4, 8, false}, "0-1");
    expect_chosen("0-15", "8-15", (struct mb_placing){0, 2, true}, "8-15");
    expect_chosen("0-15", "8-15", (struct mb_placing){0, 8, true}, "0-15");
    expect_chosen("3-7", "8-15", (struct mb_placing){0, 2, false}, "3");
}
END_TEST

START_TEST(variables_neither_change_the_machine_nor_vanish)
{
    static const char *const variables[][2] = {{"HWLOC_SYNTHETIC", "package:7 core:11 pu:13"},
                                               {"HWLOC_THISSYSTEM", "0"},
                                               {"HWLOC_FSROOT", "/proc"},
                                               {"HWLOC_COMPONENTS", "no_os,stop"}};
    int cores = 0;
    for (size_t i = 0; i <= sizeof variables / sizeof variables[0]; i++) {
        if (i > 0)
            setenv(variables[i - 1][0], variables[i - 1][1], 1);
        hwloc_topology_t topology;
        ck_assert_int_eq(mb_binding_load(&topology), MB_OK);
        ck_assert(hwloc_topology_is_thissystem(topology));
        if (i == 0)
            cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
        ck_assert_int_eq(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE), cores);
        hwloc_topology_destroy(topology);
        if (i > 0) {
            ck_assert_pstr_eq(getenv(variables[i - 1][0]), variables[i - 1][1]);
            unsetenv(variables[i - 1][0]);
        }
    }
}
END_TEST

MB_UNIT_MAIN("place", NULL, NULL, ranks_take_cores_from_the_one_nearest_the_device,
             variables_neither_change_the_machine_nor_vanish)
