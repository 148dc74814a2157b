/* The options and operands that `certify` and `bench` share. */
#include "cli/shared.h"
#include "bench/floor.h"
#include "cli/command.h"
#include "harness/settings.h"
#include "harness/system.h"
#include "harness/targets.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "impl/util/text.h"
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_SEED 9007199254740991.0 /* the last whole number that every JSON reader keeps */
#define DRAWN_SEEDS 1000000000
#define MISTYPED_DISTANCE 2

json_t *mb_shared_settings(void)
{
    return mb_targets_settings((const struct mb_setting[]){mb_floor_setting, {NULL, NULL, NULL}});
}

/* A plug-in may have settings that are not known here, so only a near miss is worth a warning. */
static void check_variable(const char *variable, json_t *settings)
{
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(variable, "="), variable);
    struct mb_nearest nearest = {.typed = name};
    size_t index;
    json_t *setting;
    json_array_foreach (settings, index, setting)
        mb_nearest_offer(&nearest, mb_field_text(setting, "name"));
    if (nearest.best != NULL && strcmp(nearest.best, name) != 0 &&
        nearest.distance <= MISTYPED_DISTANCE)
        mb_complain(0, "warning: there is no setting %s; did you mean %s?", name, nearest.best);
}

void mb_shared_check_settings(void)
{
    struct mb_harness_values values;
    if (mb_harness_settings_read(&values) != MB_OK)
        mb_usage_error("%s", mb_last_error());
    json_t *settings = NULL;
    for (char **variable = environ; *variable != NULL; variable++) {
        if (strncmp(*variable, "MB_", 3) != 0)
            continue;
        if (settings == NULL && (settings = mb_shared_settings()) == NULL)
            return;
        check_variable(*variable, settings);
    }
    json_decref(settings);
}

void mb_shared_check_target(const char *target)
{
    if (mb_targets_check(target) != MB_OK)
        mb_usage_error("%s", mb_last_error());
}

static void add_target(struct mb_shared *shared, const char *target)
{
    if (!mb_words_have(&shared->targets, target))
        mb_words_add(&shared->targets, target, strlen(target));
}

void mb_shared_parse(int argc, char **argv, const struct mb_usage *usage, struct mb_shared *shared)
{
    *shared =
        (struct mb_shared){.seed = mb_random_mix(mb_clock_read(CLOCK_REALTIME)) % DRAWN_SEEDS};
    struct mb_site *site = &shared->site;
    const struct mb_option options[] = {
        {"--out", "DIR", "where the results go; it must not hold a run", .text = &shared->out},
        {"--only", "NAME,...", "run only these; * and ? are wildcards", .words = &shared->only},
        {"--list", NULL, "list what would run, and stop", .flag = &shared->list},
        {"--quick", NULL, "a shorter, narrower run", .flag = &shared->quick},
        {"-n", "RANKS", "how many ranks to start", .count = &shared->ranks, .min = 2,
         .max = MB_JOB_MAX_RANKS},
        {"--device", "NAME", "the network interface or RDMA device to use", .text = &site->device},
        {"--launcher", "COMMAND", "how to start {n} ranks, as in 'srun -N2 -n {n}'",
         .text = &site->launcher},
        {"--mpicc", "COMMAND", "what compiles the adapter of an mpi target", .text = &site->mpicc},
        {"--timeout", "SECONDS", "how long with no step counts as a hang (3)",
         .real = &site->timeout, .min = 0.01, .max = 86400},
        {"--seed", "N", "repeat the random choices of an earlier run", .number = &shared->seed,
         .max = LARGEST_SEED},
        {0},
    };
    struct mb_usage with_targets = *usage;
    with_targets.max_operands = SIZE_MAX;
    struct mb_words named = mb_options_parse(argc, argv, &with_targets, options);
    if (site->launcher != NULL && strstr(site->launcher, "{n}") == NULL)
        mb_usage_error("--launcher needs {n} for the number of ranks, as in 'srun -N2 -n {n}'");
    mb_shared_check_settings();
    for (size_t i = 0; i < named.count; i++) {
        mb_shared_check_target(named.items[i]);
        add_target(shared, named.items[i]);
    }
    shared->named = named.count > 0;
}

void mb_shared_find_targets(struct mb_shared *shared)
{
    if (shared->named)
        return;
    json_t *found = mb_targets_find(&shared->site);
    if (found == NULL)
        exit(mb_complain(MB_EXIT_INCOMPLETE, "cannot list the targets: %s", mb_last_error()));
    size_t index;
    json_t *entry;
    json_array_foreach (found, index, entry)
        if (json_is_null(json_object_get(entry, "why_not")))
            add_target(shared, mb_field_text(entry, "target"));
    json_decref(found);
}

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_LEADING_DIR) == 0;
}

bool mb_shared_selects(const struct mb_shared *shared, const char *name)
{
    for (size_t i = 0; i < shared->only.count; i++)
        if (matches(shared->only.items[i], name))
            return true;
    return shared->only.count == 0;
}

void mb_shared_check_only(const struct mb_shared *shared, const struct mb_words *names,
                          const char *what)
{
    for (size_t i = 0; i < shared->only.count; i++) {
        struct mb_nearest nearest = {.typed = shared->only.items[i]};
        struct mb_words groups = {0};
        bool selects = false;
        for (size_t j = 0; j < names->count && !selects; j++) {
            selects = matches(nearest.typed, names->items[j]);
            mb_words_add(&groups, names->items[j], strcspn(names->items[j], "/"));
            mb_nearest_offer(&nearest, names->items[j]);
            mb_nearest_offer(&nearest, groups.items[j]);
        }
        if (!selects)
            mb_usage_error("--only: no %s matches '%s'; did you mean '%s'?", what, nearest.typed,
                           nearest.best != NULL ? nearest.best : "*");
    }
}
