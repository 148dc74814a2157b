/* The MB_ variables of the environment, as the commands see them. */
#include "cli/environment.h"
#include "bench/rank/floor.h"
#include "cli/options.h"
#include "harness/settings.h"
#include "harness/supervisor/discover.h"

json_t *mb_environment_settings(void)
{
    return mb_discover_settings((const struct mb_setting[]){
        mb_floor_setting,
        {"MB_DEFECTS", "", "the folder of known defects, if not the installed one"},
        {"MB_CC", "cc", "the compiler that matchbench-mpicc calls"},
        {NULL, NULL, NULL},
    });
}

void mb_environment_check(void)
{
    struct mb_harness_values values;
    if (mb_harness_settings_read(&values) != MB_OK)
        mb_usage_error("%s", mb_last_error());
}
