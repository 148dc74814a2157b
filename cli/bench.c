/* matchbench bench: measure targets side by side. */
#include "bench/rank/floor.h"
#include "bench/runner/against.h"
#include "bench/runner/headline.h"
#include "bench/runner/plan.h"
#include "bench/runner/rounds.h"
#include "cli/bench_table.h"
#include "cli/command.h"
#include "cli/shared.h"
#include "cli/terminal.h"
#include "conformance/faults/fault.h"
#include "harness/mpi/find.h"
#include "impl/util/clock.h"
#include "impl/util/text.h"
#include "results/report/report.h"
#include "support/json.h"
#include "support/memory.h"
#include "support/secret.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

#define MOST_BYTES (UINT64_C(1) << 30)
#define MOST_DEPTH (UINT64_C(16) << 20)
#define DELAY "delay:" /* a --plant that is not among the faults */

/* The part of a budget that is kept for ending the last job and drawing the plots. */
#define REPORT_SHARE 0.15
#define REPORT_SECONDS 5

#define PROGRESS_PERIOD (30 * MB_SECOND) /* between lines, off a terminal */

struct options {
    struct mb_shared shared;
    struct mb_sizes bytes;
    struct mb_sizes depths;
    struct mb_words engines;
    struct mb_words ops;
    struct mb_words where;
    struct mb_words with;
    bool all;
    const char *baseline;
    const char *against;
    int rounds;
    double block_ms;
    double budget;
    const char *plant;
    bool headlines; /* no option chooses what to measure */
};

static void parse(int argc, char **argv, struct options *o)
{
    const struct mb_option table[] = {
        {"--all", NULL, "measure every figure, and not only the headline ones", .flag = &o->all},
        {"--baseline", "TARGET", "give the other targets' figures as ratios to this one's",
         .text = &o->baseline},
        {"--against", "OLD", "add the rounds that comparing with this stored run needs",
         .text = &o->against},
        {"--bytes", "LIST", "message sizes, such as 8,4K,1M", .sizes = &o->bytes,
         .max = MOST_BYTES},
        {"--depth", "LIST", "queue depths for match and probe", .sizes = &o->depths,
         .max = MOST_DEPTH},
        {"--engine", "LIST", "engines for coll and overlap", .words = &o->engines,
         .choices = mb_bench_engines()},
        {"--op", "LIST", "collectives for coll, overlap and mpi_coll", .words = &o->ops,
         .choices = mb_bench_ops},
        {"--where", "NAME=VALUE,...", "only points with these parameters, such as queue=posted",
         .words = &o->where},
        {"--rounds", "N", "give every figure this many rounds, and not as many as it needs",
         .count = &o->rounds, .min = 1, .max = MB_BENCH_MOST_ROUNDS},
        {"--block", "MS", "milliseconds timed for one point in one round (3; 2 with --quick)",
         .real = &o->block_ms, .min = 0.1, .max = 10000},
        {"--budget", "SECONDS", "end in this time, and use it for figures that are still wide",
         .real = &o->budget, .min = 1, .max = 1e7},
        {"--with", "'VAR=VALUE... TARGET'", "also measure a target under these variables",
         .words = &o->with, .whole = true},
        {"--plant", "FAULT", "put a planted fault over every target, such as delay:50",
         .text = &o->plant},
        {0},
    };
    const struct mb_usage usage = {
        .operands = "[[NAME=]TARGET...]",
        .description =
            "Measure targets side by side, in shuffled rounds on the same cores, and write the\n"
            "figures, their plots and a report. With no target it takes all that info finds.\n"
            "Unless an option chooses what to measure, it takes about 40 headline figures.",
        .examples = "# A first look\n"
                    "matchbench bench --quick shm mpi:openmpi\n"
                    "# Ratios to one target\n"
                    "matchbench bench --baseline mpi:openmpi mpi:mpich ucx\n"
                    "# Matching in deep queues\n"
                    "matchbench bench --only match,probe --depth 0,16K shm mpi:mpich\n"
                    "# One library under two settings\n"
                    "matchbench bench mpi:openmpi --with 'OMPI_MCA_btl=self,tcp mpi:openmpi'",
        .options = table,
    };
    mb_shared_parse(argc, argv, &usage, &o->shared);
    const struct mb_fault *fault;
    bool names_fault = o->plant != NULL && strncmp(o->plant, DELAY, strlen(DELAY)) != 0;
    if (mb_floor_check_setting() != MB_OK ||
        (names_fault && mb_fault_find(o->plant, &fault) != MB_OK))
        mb_usage_error("%s", mb_last_error());
}

static struct mb_values values_of(const struct mb_sizes *sizes, const char *option)
{
    if (sizes->count > MB_MAX_VALUES)
        mb_usage_error("%s takes at most %d values", option, MB_MAX_VALUES);
    struct mb_values values = {.count = sizes->count};
    for (size_t i = 0; i < sizes->count; i++)
        values.at[i] = sizes->items[i];
    return values;
}

/* Refuse a word of --where, with the nearest valid one if there is one. */
static _Noreturn void refuse_word(const char *what, const struct mb_nearest *nearest)
{
    mb_usage_error("--where: no point has the %s '%s'%s", what, nearest->typed,
                   mb_nearest_hint(nearest).text);
}

/* Offer each of words, which end with NULL or are NULL. True if one is what was typed. */
static bool offer_words(struct mb_nearest *nearest, const char *const *words)
{
    for (; words != NULL && *words != NULL; words++) {
        if (strcmp(*words, nearest->typed) == 0)
            return true;
        mb_nearest_offer(nearest, *words);
    }
    return false;
}

/* A plan takes any value for these parameters, so it would not notice a wrong one. */
static void check_where_value(const char *name, const char *text, const json_t *value)
{
    if (strcmp(name, "bytes") == 0 || strcmp(name, "depth") == 0)
        mb_usage_error("--where: give that with --%s", name);
    json_int_t number = json_integer_value(value);
    if (strcmp(name, "ranks") == 0 && (number < 2 || number > MB_JOB_MAX_RANKS))
        mb_usage_error("--where: ranks is from 2 to %d, not %s", MB_JOB_MAX_RANKS, text);
    if (strcmp(name, "engine") != 0 && strcmp(name, "op") != 0)
        return;
    struct mb_nearest nearest = {.typed = text};
    if (!offer_words(&nearest, strcmp(name, "op") == 0 ? mb_bench_ops : mb_bench_engines()))
        refuse_word(name, &nearest);
}

static json_t *read_where(const struct mb_words *where)
{
    json_t *params = json_object();
    for (size_t i = 0; i < where->count; i++) {
        const char *value = strchr(where->items[i], '=');
        if (value == NULL)
            mb_usage_error("--where: '%s' is not of the form NAME=VALUE", where->items[i]);
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)(value - where->items[i]), where->items[i]);
        uint64_t number;
        json_t *wanted = mb_text_parse_size(value + 1, &number) ? json_integer((json_int_t)number)
                                                                : mb_json_text(value + 1);
        json_t *earlier = json_object_get(params, name);
        bool conflicts = earlier != NULL && !json_equal(earlier, wanted);
        json_object_set_new_nocheck(params, name, wanted);
        if (conflicts)
            mb_usage_error("--where takes one value for %s", name);
        check_where_value(name, value + 1, wanted);
    }
    return params;
}

static json_t *wanted_benches(const struct mb_shared *shared, json_t *params)
{
    static struct mb_words names;
    json_t *wanted = json_array();
    for (const struct mb_bench *bench = mb_bench_first(); bench != NULL; bench = bench->next) {
        mb_words_add(&names, bench->name, strlen(bench->name));
        if (mb_shared_selects(shared, bench->name))
            json_array_append_new(wanted,
                                  json_pack("{s:s, s:O}", "bench", bench->name, "params", params));
    }
    mb_shared_check_only(shared, &names, "benchmark");
    return wanted;
}

static bool takes_headlines(const struct options *o)
{
    return !o->all && o->shared.only.count + o->bytes.count + o->depths.count + o->engines.count +
                              o->ops.count + o->where.count ==
                          0;
}

/* They are noted as if --only had named them, since the survey of hosts depends on that. */
static json_t *headline_benches(struct mb_shared *shared)
{
    json_t *wanted = mb_headline_wanted(shared->quick), *entry;
    size_t i;
    json_array_foreach (wanted, i, entry)
        mb_words_add(&shared->only, mb_field_text(entry, "bench"),
                     strlen(mb_field_text(entry, "bench")));
    return wanted;
}

/* Read "VAR=VALUE ... TARGET". The whole text is the name in records. */
static struct mb_bench_target target_with(const char *text, struct mb_words *env)
{
    const char *at = text + strspn(text, " ");
    for (size_t name; at[name = strcspn(at, "=: ")] == '=' && name > 0; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        mb_words_add(env, at, length);
        at += length;
    }
    if (env->count == 0 || *at == '\0')
        mb_usage_error("--with: '%s' is not of the form 'VAR=VALUE... TARGET'", text);
    mb_shared_check_target(at);
    static struct mb_words names;
    char *name = mb_secret_filter(text);
    mb_words_add(&names, name, strlen(name));
    free(name);
    return (struct mb_bench_target){names.items[names.count - 1], at, env->items};
}

/* The target that --baseline names, by its label or as it was typed; or NULL. */
static const struct mb_bench_target *
find_baseline(const struct options *o, const struct mb_bench_target *targets, size_t count)
{
    char *name = mb_secret_filter(o->baseline);
    size_t i = 0;
    while (i < count && strcmp(targets[i].name, name) != 0 &&
           !mb_field_is(o->shared.labels, targets[i].name, o->baseline))
        i++;
    free(name);
    return i < count ? &targets[i] : NULL;
}

/* A baseline that is not yet among the targets becomes the first. targets has room for it. */
static void choose_baseline(const struct options *o, struct mb_bench_target *targets,
                            struct mb_bench_request *request)
{
    request->baseline = find_baseline(o, targets, request->target_count);
    if (request->baseline == NULL) {
        mb_shared_check_target(o->baseline);
        memmove(targets + 1, targets, request->target_count++ * sizeof *targets);
        targets[0] = (struct mb_bench_target){o->baseline, o->baseline, NULL};
        request->baseline = targets;
    }
    if (request->target_count < 2)
        mb_usage_error("--baseline needs another target to set beside '%s'", o->baseline);
}

/* Like the options that they come from, these last as long as the program. */
static void list_targets(struct options *o, struct mb_bench_request *request)
{
    static struct mb_bench_target *targets;
    static struct mb_words *envs;
    if (o->with.count == 0)
        mb_shared_find_targets(&o->shared);
    const struct mb_words *plain = &o->shared.targets;
    targets = mb_memory_or_exit(calloc(plain->count + o->with.count + 1, sizeof *targets));
    envs = mb_memory_or_exit(calloc(o->with.count + 1, sizeof *envs));
    size_t count = 0;
    for (size_t i = 0; i < plain->count; i++)
        targets[count++] = (struct mb_bench_target){plain->items[i], plain->items[i], NULL};
    for (size_t i = 0; i < o->with.count; i++) {
        if (!mb_words_have(&(struct mb_words){o->with.items, i}, o->with.items[i]))
            targets[count++] = target_with(o->with.items[i], &envs[i]);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (strcmp(targets[i].name, targets[j].name) == 0)
                mb_usage_error("--with: two differ only in a secret, so both would be named '%s'",
                               targets[i].name);
    request->targets = targets;
    request->target_count = count;
    if (o->baseline != NULL)
        choose_baseline(o, targets, request);
}

/* A plan keeps the points that lack a parameter, so some point has to have it, with this value. */
static void check_parameter(const struct mb_plan *plan, const char *name, const json_t *wanted)
{
    struct mb_nearest names = {.typed = name};
    struct mb_nearest metrics = {.typed = json_string_value(wanted)};
    bool is_metric = strcmp(name, "metric") == 0 && metrics.typed != NULL;
    for (size_t i = 0; i < plan->count; i++) {
        const struct mb_point *point = &plan->items[i].point;
        if (json_object_get(point->params, name) != NULL ||
            (is_metric && offer_words(&metrics, point->metrics)))
            return;
        const char *own;
        json_t *value;
        json_object_foreach (point->params, own, value)
            mb_nearest_offer(&names, own);
        if (point->metrics != NULL && strcmp(name, "metric") != 0)
            mb_nearest_offer(&names, "metric");
    }
    refuse_word(is_metric ? "metric" : "parameter", is_metric ? &metrics : &names);
}

/* With list, print each benchmark and its points. */
static void check_plan(const struct mb_bench_request *request, json_t *where, bool list)
{
    struct mb_plan plan;
    if (mb_plan_make(request->wanted, &request->choices, &plan) != MB_OK)
        mb_usage_error("%s", mb_last_error());
    if (plan.count == 0)
        mb_usage_error("these options leave nothing to measure");
    const char *name;
    json_t *value;
    json_object_foreach (where, name, value)
        check_parameter(&plan, name, value);
    for (size_t i = 0, first = 0; list && i < plan.count; i++) {
        const struct mb_bench *bench = plan.items[i].bench;
        if (i + 1 < plan.count && plan.items[i + 1].bench == bench)
            continue;
        printf("%-12s %3zu points  %s\n", bench->name, i + 1 - first, bench->summary);
        first = i + 1;
    }
    mb_plan_free(&plan);
}

static void show_progress(void *context, int round, int rounds, const char *target,
                          const char *bench, double left)
{
    uint64_t *next_line = context;
    char estimate[48] = "";
    if (left >= 0)
        snprintf(estimate, sizeof estimate, ", about %d:%02d left", (int)left / 60, (int)left % 60);
    mb_terminal_progress("round %d of %d%s: %s on %s", round, rounds, estimate, bench, target);
    if (!mb_terminal_is_live() && mb_clock_ns() >= *next_line) {
        printf("round %d of %d%s\n", round, rounds, estimate);
        fflush(stdout);
        *next_line = mb_clock_ns() + PROGRESS_PERIOD;
    }
}

/* Print and write the figures. False if the run or its files are not whole. */
static bool finish(struct mb_writer *log, bool brief, mb_status status)
{
    char *cause = strdup(status != MB_OK ? mb_last_error() : "");
    mb_terminal_clear();
    mb_bench_table_print(mb_writer_records(log), brief);
    bool whole = status == MB_OK || status == MB_ERR_UNAVAILABLE || status == MB_ERR_PEER ||
                 status == MB_ERR_TRANSPORT;
    if ((whole && mb_writer_end(log) != MB_OK) || mb_report_write(mb_writer_dir(log)) != MB_OK) {
        mb_complain(MB_EXIT_INCOMPLETE, "%s", mb_last_error());
        whole = false;
    }
    if (status != MB_OK)
        mb_complain(MB_EXIT_INCOMPLETE, "%s", cause != NULL ? cause : mb_status_name(status));
    free(cause);
    return whole;
}

/* Unless --only names them, the benchmarks for MPI are no gap in a run on other targets. */
static void leave_out_mpi_benches(struct mb_bench_request *request)
{
    for (size_t i = 0; i < request->target_count; i++) {
        if (mb_mpi_is_target(request->targets[i].target))
            return;
    }
    for (size_t i = json_array_size(request->wanted); i-- > 0;) {
        if (mb_bench_find(mb_field_text(json_array_get(request->wanted, i), "bench"))->only_mpi)
            json_array_remove(request->wanted, i);
    }
}

static void load_against(const char *path, struct mb_bench_request *request)
{
    static struct mb_stored_run run;
    if (mb_reader_load(path, &run) != MB_OK)
        mb_usage_error("--against: %s", mb_last_error());
    if (json_array_size(run.damage) > 0)
        mb_usage_error("--against: %s", json_string_value(json_array_get(run.damage, 0)));
    request->against = &run;
    if (!mb_against_has_figures(request))
        mb_usage_error("--against: %s has no figure of these targets and benchmarks", path);
}

static int measure(int argc, char **argv, struct options *o, struct mb_bench_request *request)
{
    uint64_t started = mb_clock_ns();
    list_targets(o, request);
    if (o->shared.only.count == 0)
        leave_out_mpi_benches(request);
    if (o->against != NULL)
        load_against(o->against, request);
    struct mb_writer *log;
    int exit_status = mb_shared_begin(&o->shared, argc, argv, &log);
    if (exit_status != MB_EXIT_OK)
        return exit_status;
    if (o->budget > 0) {
        double spent = (double)(mb_clock_ns() - started) / MB_SECOND;
        request->budget =
            fmax(o->budget - spent - fmin(REPORT_SHARE * o->budget, REPORT_SECONDS), 0.1);
    }
    request->standings->named = o->shared.named || o->with.count > 0 || o->baseline != NULL;
    request->standings->unfinished = !finish(log, o->headlines, mb_bench_run(request, log));
    mb_writer_close(log);
    return (int)mb_exit_of_run(request->standings);
}

MB_COMMAND(bench, "measure targets side by side, and plot the figures")
{
    static struct options o;
    parse(argc, argv, &o);
    json_t *where = read_where(&o.where);
    /* --list names every benchmark, for --only to choose among. */
    o.headlines = takes_headlines(&o) && !o.shared.list;
    uint64_t next_line = 0;
    struct mb_exit_run standings = {0};
    struct mb_bench_request request = {
        .site = &o.shared.site,
        .wanted = o.headlines ? headline_benches(&o.shared) : wanted_benches(&o.shared, where),
        .choices = {values_of(&o.bytes, "--bytes"), values_of(&o.depths, "--depth"),
                    o.engines.count > 0 ? o.engines.items : NULL,
                    o.ops.count > 0 ? o.ops.items : NULL, o.shared.ranks, o.shared.quick,
                    o.shared.site.memory},
        .rounds = o.rounds,
        .block_seconds = o.block_ms / 1000,
        .seed = o.shared.seed,
        .layer = o.plant,
        .describe_targets = true,
        .standings = &standings,
        .progress = show_progress,
        .context = &next_line,
    };
    check_plan(&request, where, o.shared.list);
    int exit_status = o.shared.list ? MB_EXIT_OK : measure(argc, argv, &o, &request);
    json_decref(request.wanted);
    json_decref(where);
    return exit_status;
}
