/* matchbench certify: run the cases on each target, and give it a verdict under a profile. */
#include "bench/runner/rounds.h"
#include "cli/certify_print.h"
#include "cli/command.h"
#include "cli/figures.h"
#include "cli/shared.h"
#include "cli/terminal.h"
#include "conformance/defects/known.h"
#include "conformance/explorer/trace.h"
#include "conformance/faults/fault.h"
#include "conformance/profile/profile.h"
#include "conformance/rank/case.h"
#include "conformance/variant.h"
#include "results/record/writer.h"
#include "results/report/report.h"
#include "support/memory.h"
#include "support/paths.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SOAK_SECONDS 1e7
#define MAX_LIST 4096

struct session {
    struct mb_shared shared;
    struct mb_certify options; /* its target is the one that is being certified */
    const char *profile_name;
    struct mb_words engines;
    bool rules;
    char only_text[MAX_LIST];
    char engines_text[MAX_LIST];
    struct mb_path defects_dir;
    struct mb_profile *profile;
    struct mb_writer *log;
    struct mb_judgement *judgement; /* of the target that is being certified */
};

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
static const char *join(const struct mb_words *words, char text[MAX_LIST])
{
    size_t len = 0;
    for (size_t i = 0; i < words->count; i++) {
        len += snprintf(text + len, MAX_LIST - len, "%s%s", i > 0 ? "," : "", words->items[i]);
        if (len >= MAX_LIST)
            mb_usage_error("a list may have at most %d characters", MAX_LIST - 1);
    }
    return words->count > 0 ? text : NULL;
}

static void parse(int argc, char **argv, const struct names *names, struct session *s)
{
    struct mb_certify *to = &s->options;
    const struct mb_option options[] = {
        {"--profile", "NAME|FILE",
         "what the site requires: " MB_PROFILE_DEFAULT " (default), strict or basic",
         .text = &s->profile_name},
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
        {"--plant", "FAULT", "lay one of selftest's faults over the target", .text = &to->layer},
        {"--expect-known", NULL, "let known defects, and nothing else, leave the exit status 0",
         .flag = &to->expect_known},
        {"--rules", NULL, "print every rule with its source, and exit", .flag = &s->rules},
        {0},
    };
    const struct mb_usage usage = {
        .operands = "[TARGET...]",
        .description =
            "Check that each target matches messages by the rules, and give it a verdict.\n"
            "With no target, take all that `matchbench info` finds.",
        .examples = "matchbench certify shm 'ofi:tcp;ofi_rxm' mpi\n"
                    "# two groups of cases, with a fixed seed\n"
                    "matchbench certify mpi:mpich --only probe,cancel --seed 1\n"
                    "# between two hosts, under the site's own profile\n"
                    "matchbench certify verbs --launcher 'srun -N2 -n {n}' --profile site.ini",
        .options = options,
    };
    mb_shared_parse(argc, argv, &usage, &s->shared);
    mb_shared_check_only(&s->shared, &names->cases, "case");
    to->site = &s->shared.site;
    to->only = join(&s->shared.only, s->only_text);
    to->engines = join(&s->engines, s->engines_text);
    to->seed = s->shared.seed;
    to->ranks = s->shared.ranks;
    to->quick = s->shared.quick;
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

static mb_status load_defects(struct session *s, json_t *defects)
{
    const char *chosen = getenv("MB_DEFECTS");
    mb_status status = chosen != NULL && *chosen != '\0'
                           ? mb_path_format(&s->defects_dir, "%s", chosen)
                           : mb_path_data("defects", "conformance/defects", &s->defects_dir);
    s->options.defects = defects;
    s->options.defects_dir = s->defects_dir.text;
    return status == MB_OK ? mb_known_load(s->defects_dir.text, defects) : status;
}

static mb_status load_profile(struct session *s, const struct names *names)
{
    struct mb_words defects = {0};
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

static void show_case(void *context, const char *name, size_t done, size_t total)
{
    const struct session *s = context;
    mb_terminal_progress("%s  %zu/%zu  %s", s->options.target, done + 1, total, name);
}

static void take_record(void *context, const struct mb_record *record)
{
    struct session *s = context;
    /* A failure to write shows again at the next verdict. */
    mb_writer_write(s->log, mb_record_to_json(record));
    mb_certify_print_record(record);
}

static void show_round(void *context, int round, int rounds, const char *target, const char *bench,
                       double left)
{
    (void)context;
    (void)left;
    mb_terminal_progress("%s  round %d/%d  %s", target, round, rounds, bench);
}

/* Measure the figures that the profile limits. */
static mb_status measure(struct session *s)
{
    const char *name = s->options.target;
    json_t *wanted = mb_profile_wanted(s->profile, name);
    struct mb_bench_request request = {
        .site = &s->shared.site,
        .targets = &(struct mb_bench_target){.name = name, .target = name},
        .target_count = 1,
        .wanted = wanted,
        .choices = {.engines = s->engines.items,
                    .ranks = s->shared.ranks,
                    .quick = s->shared.quick},
        .seed = s->shared.seed,
        .layer = s->options.layer,
        .progress = show_round,
    };
    size_t written = json_array_size(mb_writer_records(s->log));
    mb_status status = json_array_size(wanted) > 0 ? mb_bench_run(&request, s->log) : MB_OK;
    mb_records_read(&s->judgement->records, mb_writer_records(s->log), written);
    json_decref(wanted);
    return status;
}

/* Certify the target in s->options, add its verdict to the log, and count it in run. */
static mb_status certify(struct session *s, struct mb_exit_run *run)
{
    char unmeasured[1024] = "";
    if (mb_certify_run(&s->options, &s->judgement->records) == MB_OK && measure(s) != MB_OK)
        snprintf(unmeasured, sizeof unmeasured, "%s", mb_last_error());
    mb_judgement_begin(s->judgement);
    if (*unmeasured != '\0')
        mb_judgement_add(s->judgement, MB_GROUND_DOUBT, "%s", unmeasured);
    mb_profile_judge(s->profile, s->judgement);
    run->targets[mb_judgement_standing(s->judgement)]++;
    mb_terminal_clear();
    if (s->options.expect_known)
        mb_certify_print_new_failures(s->judgement);
    return mb_writer_write(s->log, mb_record_to_json(&s->judgement->result));
}

static void fall_short(struct mb_exit_run *run, const char *cause)
{
    mb_complain(MB_EXIT_INCOMPLETE, "%s", cause);
    run->unfinished = true;
}

static int certify_all(struct session *s, struct mb_judgement *judgements)
{
    struct mb_exit_run run = {.named = s->shared.named, .expect_known = s->options.expect_known};
    size_t done = 0;
    for (; done < s->shared.targets.count && !mb_interrupted(); done++) {
        s->judgement = &judgements[done];
        s->judgement->target = s->options.target = s->shared.targets.items[done];
        if (certify(s, &run) != MB_OK) {
            fall_short(&run, mb_last_error());
            return mb_exit_of_run(&run);
        }
    }
    putchar('\n');
    for (size_t i = 0; i < done; i++)
        mb_certify_print_verdict(&judgements[i]);
    fflush(stdout);
    if (mb_interrupted())
        fall_short(&run, "interrupted; the finished records are kept");
    else if (mb_writer_end(s->log) != MB_OK)
        fall_short(&run, mb_last_error());
    if (mb_report_write(mb_writer_dir(s->log)) != MB_OK)
        fall_short(&run, mb_last_error());
    return mb_exit_of_run(&run);
}

static int run_logged(struct session *s, int argc, char **argv)
{
    if (s->shared.site.device == NULL)
        s->shared.site.device = mb_profile_device(s->profile);
    mb_shared_find_targets(&s->shared);
    int result = mb_shared_begin(&s->shared, argc, argv, &s->log);
    if (result != MB_EXIT_OK)
        return result;
    s->options.dir = mb_writer_dir(s->log);
    s->options.profile = s->profile;
    s->options.on_case = show_case;
    s->options.take_record = take_record;
    s->options.context = s;
    size_t index;
    json_t *text;
    json_array_foreach (mb_profile_warnings(s->profile), index, text)
        mb_writer_write(s->log, json_pack("{ss sO}", "type", "warning", "text", text));
    printf("seed %" PRIu64 "\n", s->shared.seed);
    size_t count = s->shared.targets.count;
    struct mb_judgement *judgements = mb_memory_or_exit(calloc(count + 1, sizeof *judgements));
    result = certify_all(s, judgements);
    for (size_t i = 0; i < count; i++)
        mb_judgement_free(&judgements[i]);
    free(judgements);
    mb_writer_close(s->log);
    return result;
}

MB_COMMAND(certify, "check that targets match messages correctly, and give each a verdict")
{
    static struct session s;
    const struct names *names = all_names();
    parse(argc, argv, names, &s);
    check_options(&s.options);
    json_t *defects = json_array();
    int result = MB_EXIT_OK;
    if (load_defects(&s, defects) != MB_OK || load_profile(&s, names) != MB_OK)
        result = mb_complain(MB_EXIT_USAGE, "%s", mb_last_error());
    else if (s.rules)
        mb_certify_print_rules();
    else if (s.shared.list)
        mb_certify_print_list(&s.options);
    else
        result = run_logged(&s, argc, argv);
    mb_profile_free(s.profile);
    json_decref(defects);
    return result;
}
