#include "cli/certify_setup.h"
#include "bench/bench.h"
#include "cli/figures.h"
#include "conformance/defects/known.h"
#include "conformance/explorer/trace.h"
#include "conformance/faults/fault.h"
#include "conformance/rank/case.h"
#include "conformance/variant.h"
#include "harness/host/imports.h"
#include "support/settings.h"
#include <stdlib.h>
#include <string.h>

#define MAX_SOAK_SECONDS 1e7

/* The names that options and profiles may use. */
struct names {
    struct mb_words cases;
    struct mb_words rules;
    struct mb_words benches;
    struct mb_words engines;
};

static void add_name(struct mb_words *words, const char *name)
{
    if (name != NULL && !mb_words_have(words, name))
        mb_words_add(words, name, strlen(name));
}

static const struct names *all_names(void)
{
    static struct names names;
    if (names.cases.count > 0)
        return &names;
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next) {
        add_name(&names.cases, (def->only & MB_OF_ALL) != 0 ? def->name : NULL);
        add_name(&names.engines, def->engine);
    }
    for (const struct mb_rule *rule = mb_rules(); rule != NULL; rule = rule->next)
        add_name(&names.rules, rule->id);
    for (const struct mb_bench *bench = mb_bench_first(); bench != NULL; bench = bench->next)
        add_name(&names.benches, bench->name);
    return &names;
}

/* NULL for an empty list. */
static const char *join(const struct mb_words *words, char text[MB_MAX_LIST])
{
    size_t len = 0;
    for (size_t i = 0; i < words->count; i++) {
        len += snprintf(text + len, MB_MAX_LIST - len, "%s%s", i > 0 ? "," : "", words->items[i]);
        if (len >= MB_MAX_LIST)
            mb_usage_error("a list may have at most %d characters", MB_MAX_LIST - 1);
    }
    return words->count > 0 ? text : NULL;
}

static void check_options(const struct mb_certify *options)
{
    const struct mb_fault *fault;
    if (options->quick && options->thorough)
        mb_usage_error("--quick and --thorough exclude each other");
    if (options->replay != NULL && options->only != NULL)
        mb_usage_error("--replay and --only exclude each other");
    if (options->variants != NULL && mb_variant_pattern_check(options->variants) != MB_OK)
        mb_usage_error("--variant: %s", mb_last_error());
    if ((options->layer != NULL && mb_fault_find(options->layer, &fault) != MB_OK) ||
        (options->replay != NULL && mb_trace_check(options->replay) != MB_OK))
        mb_usage_error("%s", mb_last_error());
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next)
        if (mb_certify_chooses(options, def, MB_OF_ALL))
            return;
    mb_usage_error("the cases that --only names need --thorough, another --engine, or no --quick");
}

void mb_certify_setup_parse(int argc, char **argv, struct mb_usage usage,
                            struct mb_certify_setup *s)
{
    const struct names *names = all_names();
    struct mb_certify *to = &s->options;
    const struct mb_option options[] = {
        MB_PROFILE_OPTION(s, "what the site requires: " MB_PROFILE_DEFAULT
                             " (default), strict or basic"),
        MB_APPLICATION_OPTION(s),
        {"--with", "VAR=VALUE|FILE", "run the target under this setting, or a file of them",
         .words = &s->with, .whole = true},
        {"--site", "TEXT", "the site that the certificate names", .text = &s->shared.site_name},
        {
            "--operator",
            "TEXT",
            "who it names as having run it (default: your login name)",
            .text = &s->shared.operator},
            {"--verbose", NULL, "list every case, and every failure with its evidence",
             .flag = &s->verbose},
            {"--thorough", NULL, "add messages over 2 and 4 GiB, more sizes and a soak",
             .flag = &to->thorough},
            {"--soak", "SECONDS", "add mixed traffic for this long", .real = &to->soak, .min = 0.01,
             .max = MAX_SOAK_SECONDS},
            {"--replay", "FILE", "run a trace that the explorer saved, and nothing else",
             .text = &to->replay},
            {"--engine", "NAME,...", "the engines to run collectives on", .words = &s->engines,
             .choices = names->engines.items},
            {"--variant", "PATTERN", "only variants that fit, such as 'size=4K.. arrival=expected'",
             .text = &to->variants},
            {"--plant", "FAULT", "lay one of selftest's faults over the target",
             .text = &to->layer},
            {"--expect-known", NULL, "let known defects, and nothing else, leave the exit status 0",
             .flag = &to->expect_known},
            {"--rules", NULL, "print every rule with its source, and exit", .flag = &s->rules},
            {0},
        };
    usage.options = options;
    mb_shared_parse(argc, argv, &usage, &s->shared);
    mb_shared_check_only(&s->shared, &names->cases, "case");
    to->only = join(&s->shared.only, s->only_text);
    to->engines = join(&s->engines, s->engines_text);
    to->seed = s->shared.seed;
    to->ranks = s->shared.ranks;
    to->quick = s->shared.quick;
    check_options(to);
}

static mb_status load_defects(struct mb_certify_setup *s)
{
    const char *chosen = getenv("MB_DEFECTS");
    mb_status status = chosen != NULL && *chosen != '\0'
                           ? mb_path_format(&s->defects_dir, "%s", chosen)
                           : mb_path_data("defects", "conformance/defects", &s->defects_dir);
    s->options.defects = s->defects = json_array();
    s->options.defects_dir = s->defects_dir.text;
    return status == MB_OK ? mb_known_load(s->defects_dir.text, s->defects) : status;
}

static mb_status load_profile(struct mb_certify_setup *s, const struct names *names)
{
    static struct mb_words defects;
    size_t index;
    json_t *item;
    json_array_foreach (s->options.defects, index, item)
        add_name(&defects, mb_field_text(item, "name"));
    struct mb_profile_words words = {
        .cases = names->cases.items,
        .rules = names->rules.items,
        .benches = names->benches.items,
        .defects = defects.count > 0 ? defects.items : (const char *const[]){NULL},
        .figures = mb_figures_of,
    };
    mb_status status = mb_profile_load(s->profile_name, &words, &s->profile);
    if (status != MB_OK)
        return status;
    json_array_foreach (mb_profile_warnings(s->profile), index, item)
        mb_complain(MB_EXIT_OK, "warning: %s", json_string_value(item));
    return MB_OK;
}

static mb_status load_applications(struct mb_certify_setup *s)
{
    s->applications = s->shared.applications = json_array();
    for (size_t i = 0; i < s->application_files.count; i++) {
        json_t *application;
        if (mb_words_have(&(struct mb_words){s->application_files.items, i},
                          s->application_files.items[i]))
            continue;
        if (mb_imports_read(s->application_files.items[i], &application) != MB_OK)
            return mb_fail(MB_ERR_ARG, "--application: %s", mb_last_error());
        json_array_append_new(s->applications, application);
    }
    return MB_OK;
}

static mb_status load_settings(struct mb_certify_setup *s)
{
    json_t *settings = s->shared.site.settings = json_object();
    json_object_update(settings, mb_profile_settings(s->profile));
    for (size_t i = 0; i < s->with.count; i++)
        if (mb_settings_add(settings, s->with.items[i]) != MB_OK)
            return mb_fail(MB_ERR_ARG, "--with: %s", mb_last_error());
    return MB_OK;
}

static bool chooses_a_host_case(const struct mb_certify *options)
{
    for (const struct mb_case_def *def = mb_cases(); def != NULL; def = def->next)
        if (!def->on_device && mb_certify_chooses(options, def, MB_OF_ALL))
            return true;
    return false;
}

int mb_certify_setup_load(struct mb_certify_setup *s)
{
    if (load_defects(s) != MB_OK || load_profile(s, all_names()) != MB_OK ||
        load_applications(s) != MB_OK || load_settings(s) != MB_OK)
        return mb_complain(MB_EXIT_USAGE, "%s", mb_last_error());
    s->options.profile = s->profile;
    if (s->shared.site.device == NULL)
        s->shared.site.device = mb_profile_device(s->profile);
    s->shared.site.memory |= mb_profile_memory(s->profile);
    if (mb_memory_kinds_check(s->shared.site.memory) != MB_OK)
        return mb_complain(MB_EXIT_USAGE, "--memory and the profile: %s", mb_last_error());
    if (!s->shared.list && (s->shared.site.memory & MB_GPU_KINDS) == 0 &&
        !chooses_a_host_case(&s->options))
        return mb_complain(
            MB_EXIT_USAGE,
            "the cases that --only names need a GPU's memory, such as --memory cuda");
    return MB_EXIT_OK;
}

void mb_certify_setup_free(struct mb_certify_setup *s)
{
    mb_profile_free(s->profile);
    json_decref(s->defects);
    json_decref(s->applications);
    json_decref(s->shared.site.settings);
}
