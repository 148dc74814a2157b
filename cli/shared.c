/* The options and operands that `certify` and `bench` share. */
#include "cli/shared.h"
#include "cli/command.h"
#include "cli/environment.h"
#include "harness/host/machine.h"
#include "harness/host/system.h"
#include "harness/supervisor/discover.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "impl/util/text.h"
#include "support/globs.h"
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_LABEL 80
#define DRAWN_SEEDS 1000000000

uint64_t mb_shared_draw_seed(void)
{
    return mb_random_mix(mb_clock_read(CLOCK_REALTIME)) % DRAWN_SEEDS;
}

void mb_shared_check_target(const char *target)
{
    if (mb_discover_check_target(target) != MB_OK)
        mb_usage_error("%s", mb_last_error());
}

void mb_shared_check_device(const char *device)
{
    if (device != NULL && mb_device_name_check("--device", device) != MB_OK)
        mb_usage_error("%s", mb_last_error());
}

unsigned mb_shared_memory_kinds(const struct mb_words *words)
{
    unsigned kinds = 0;
    for (unsigned kind = 0; mb_memory_kind_words[kind] != NULL; kind++)
        kinds |= mb_words_have(words, mb_memory_kind_words[kind]) ? MB_KIND(kind) : 0;
    if (mb_memory_kinds_check(kinds) != MB_OK)
        mb_usage_error("--memory: %s", mb_last_error());
    return kinds;
}

static void add_target(struct mb_shared *shared, const char *target)
{
    if (!mb_words_have(&shared->targets, target))
        mb_words_add(&shared->targets, target, strlen(target));
}

/* A target has a colon before any = of its own. */
static void add_operand(struct mb_shared *shared, const char *operand)
{
    size_t length = strcspn(operand, "=:");
    const char *target = operand[length] == '=' ? operand + length + 1 : operand;
    if (target != operand && (length == 0 || *target == '\0' || length > MAX_LABEL))
        mb_usage_error("'%.100s' is not NAME=TARGET, with a name of 1 to %d bytes", operand,
                       MAX_LABEL);
    mb_shared_check_target(target);
    add_target(shared, target);
    if (target == operand)
        return;
    json_t *label = mb_json_textf("%.*s", (int)length, operand), *earlier;
    const char *other;
    json_object_foreach (shared->labels, other, earlier)
        if (json_equal(label, earlier) != (strcmp(other, target) == 0))
            mb_usage_error("'%s' and '%s=%s' do not give each target one name of its own", operand,
                           json_string_value(earlier), other);
    json_object_set_new_nocheck(shared->labels, target, label);
}

void mb_shared_parse(int argc, char **argv, const struct mb_usage *usage, struct mb_shared *shared)
{
    *shared = (struct mb_shared){.seed = mb_shared_draw_seed(), .labels = json_object()};
    struct mb_site *site = &shared->site;
    struct mb_words memory = {0};
    const struct mb_option options[] = {
        {"--out", "DIR", "where the results go; it must not hold a run", .text = &shared->out},
        {"--only", "NAME,...", "run only these; * and ? are wildcards", .words = &shared->only},
        {"--list", NULL, "list what would run, and stop", .flag = &shared->list},
        {"--quick", NULL, "a shorter, narrower run", .flag = &shared->quick},
        {"-n", "RANKS", "how many ranks to start", .count = &shared->ranks, .min = 2,
         .max = MB_JOB_MAX_RANKS},
        {"--device", "NAME", "the network interface or RDMA device to use", .text = &site->device},
        MB_MEMORY_OPTION(&memory),
        {"--launcher", "COMMAND", "how to start {n} ranks, as in 'srun -N2 -n {n}'",
         .text = &site->launcher},
        {"--mpicc", "COMMAND", "what compiles the adapter of an mpi target", .text = &site->mpicc},
        {"--timeout", "SECONDS", "how long with no step counts as a hang (3)",
         .real = &site->timeout, .min = 0.01, .max = 86400},
        {"--seed", "N", "repeat the random choices of an earlier run", .number = &shared->seed,
         .max = MB_LARGEST_SEED},
        {0},
    };
    struct mb_usage with_targets = *usage;
    with_targets.max_operands = SIZE_MAX;
    struct mb_words named = mb_options_parse(argc, argv, &with_targets, options);
    if (site->launcher != NULL && strstr(site->launcher, "{n}") == NULL)
        mb_usage_error("--launcher needs {n} for the number of ranks, as in 'srun -N2 -n {n}'");
    mb_shared_check_device(site->device);
    site->memory = mb_shared_memory_kinds(&memory);
    mb_environment_check();
    for (size_t i = 0; i < named.count; i++)
        add_operand(shared, named.items[i]);
    shared->named = named.count > 0;
}

void mb_shared_find_targets(struct mb_shared *shared)
{
    if (shared->named)
        return;
    json_t *found = mb_discover_targets(&shared->site);
    if (found == NULL)
        exit(mb_complain(MB_EXIT_INCOMPLETE, "cannot list the targets: %s", mb_last_error()));
    size_t index;
    json_t *entry;
    json_array_foreach (found, index, entry)
        if (json_is_null(json_object_get(entry, "why_not")))
            add_target(shared, mb_field_text(entry, "target"));
    json_decref(found);
}

static json_t *run_fields(const struct mb_shared *shared, json_t *hosts)
{
    json_t *fields = json_pack("{so sb}", "hosts", hosts, "named", shared->named);
    if (shared->applications == NULL)
        return fields;
    const struct passwd *user = getpwuid(getuid());
    json_object_set_new(fields, "site", mb_json_text(shared->site_name));
    json_object_set_new(fields, "operator", mb_json_text(shared->operator != NULL || user == NULL ? shared->operator : user->pw_name));
    json_object_set(fields, "applications", shared->applications);
    return fields;
}

int mb_shared_begin(const struct mb_shared *shared, int argc, char **argv, struct mb_writer **log)
{
    mb_interrupt_catch();
    bool measures_pairs = strcmp(argv[1], "bench") == 0 && mb_shared_selects(shared, "pairs");
    json_t *hosts = mb_machine_hosts(
        &shared->site, shared->ranks == 0 && measures_pairs ? MB_EVERY_HOST : shared->ranks);
    if (hosts == NULL)
        return mb_complain(MB_EXIT_INCOMPLETE, "%s", mb_last_error());
    mb_status status = mb_writer_open(shared->out, argv[1], log);
    if (status != MB_OK) {
        json_decref(hosts);
        return mb_complain(status == MB_ERR_ARG ? MB_EXIT_USAGE : MB_EXIT_INCOMPLETE, "%s",
                           mb_last_error());
    }
    mb_writer_set_labels(*log, shared->labels);
    if (mb_writer_begin(*log, argc, argv, shared->seed, run_fields(shared, hosts)) == MB_OK)
        return MB_EXIT_OK;
    mb_writer_close(*log);
    return mb_complain(MB_EXIT_INCOMPLETE, "%s", mb_last_error());
}

bool mb_shared_selects(const struct mb_shared *shared, const char *name)
{
    for (size_t i = 0; i < shared->only.count; i++)
        if (mb_glob_selects(shared->only.items[i], name))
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
            selects = mb_glob_selects(nearest.typed, names->items[j]);
            mb_words_add(&groups, names->items[j], strcspn(names->items[j], "/"));
            mb_nearest_offer(&nearest, names->items[j]);
            mb_nearest_offer(&nearest, groups.items[j]);
        }
        if (!selects)
            mb_usage_error("--only: no %s matches '%s'%s", what, nearest.typed,
                           nearest.near != NULL ? mb_nearest_hint(&nearest).text
                                                : "; --list names them all");
    }
}
