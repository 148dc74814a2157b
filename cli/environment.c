/* The MB_ variables of the environment, as the commands see them. */
#include "cli/environment.h"
#include "bench/rank/floor.h"
#include "cli/options.h"
#include "harness/settings.h"
#include "harness/supervisor/discover.h"
#include "impl/util/text.h"
#include "support/json.h"
#include <string.h>
#include <unistd.h>

#define PREFIX "MB_"
#define MISTYPED_DISTANCE 3

json_t *mb_environment_settings(void)
{
    return mb_discover_settings((const struct mb_setting[]){
        mb_floor_setting,
        {"MB_DEFECTS", "", "the folder of known defects, if not the installed one"},
        {"MB_CC", "cc", "the compiler that matchbench-mpicc calls"},
        {NULL, NULL, NULL},
    });
}

/* A plug-in may have settings that are not known here, so only a near miss is worth a warning.
 * Half of the name must be right, or any short name would be taken for a short setting. */
static bool is_near_miss(const struct mb_nearest *nearest)
{
    return nearest->best != NULL && strcmp(nearest->best, nearest->typed) != 0 &&
           nearest->distance <= MISTYPED_DISTANCE &&
           strlen(PREFIX) + 2 * nearest->distance <= strlen(nearest->best);
}

static void check_variable(const char *variable, json_t *settings)
{
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(variable, "="), variable);
    struct mb_nearest nearest = {.typed = name};
    size_t index;
    json_t *setting;
    json_array_foreach (settings, index, setting)
        mb_nearest_offer(&nearest, mb_field_text(setting, "name"));
    if (is_near_miss(&nearest))
        mb_complain(0, "warning: there is no setting %s; did you mean %s?", name, nearest.best);
}

void mb_environment_check(void)
{
    struct mb_harness_values values;
    if (mb_harness_settings_read(&values) != MB_OK)
        mb_usage_error("%s", mb_last_error());
    json_t *settings = NULL;
    for (char **variable = environ; *variable != NULL; variable++) {
        if (strncmp(*variable, PREFIX, strlen(PREFIX)) != 0)
            continue;
        if (settings == NULL && (settings = mb_environment_settings()) == NULL)
            return;
        check_variable(*variable, settings);
    }
    json_decref(settings);
}
