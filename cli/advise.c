/* matchbench advise: find settings that avoid a target's defects, prove them, and price them. */
#include "cli/advise_cost.h"
#include "cli/certify_summary.h"
#include "cli/certify_target.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "conformance/advice/search.h"
#include "results/record/label.h"
#include "results/report/report.h"
#include "support/escape.h"
#include "support/file.h"
#include "support/secret.h"
#include "support/settings.h"
#include <matchbench/transport.h>
#include <string.h>
#include <unistd.h>

#define SETTINGS_FILE "settings.env"
#define MOST_ATTEMPTS 3

enum { BEFORE, AFTER, COST };

struct advice {
    struct mb_certify_setup setup;
    int argc;
    char **argv;
    char dir[PATH_MAX];
    struct mb_path runs[3];
    struct mb_label labels[2];
    struct mb_judgement before, after;
    struct mb_search search;
    int status_after; /* certify's, under the change */
    json_t *costs;
};

static void show_trial(const struct mb_defect *defect, const json_t *change)
{
    static char logged[128];
    if (!mb_terminal_is_live() && strncmp(logged, defect->record.name, sizeof logged - 1) != 0) {
        mb_terminal_paragraph(stdout, 2, defect->record.name);
        fflush(stdout);
    }
    snprintf(logged, sizeof logged, "%s", defect->record.name);
    json_t *text = mb_settings_text(change);
    mb_terminal_progress("%s: trying %s", defect->record.name,
                         json_object_size(change) > 0 ? json_string_value(text) : "it again");
    json_decref(text);
}

static void say(size_t indent, json_t *text)
{
    mb_terminal_clear();
    mb_terminal_paragraph(stdout, indent, json_string_value(text));
    fflush(stdout);
    json_decref(text);
}

/* Certify under the change that the search has found. False if that could not begin. */
static bool certify_after(struct advice *a, int attempt)
{
    struct mb_certify_setup setup = a->setup;
    const char *target = setup.shared.targets.items[0];
    mb_path_format(&a->runs[AFTER], attempt == 1 ? "%s/after" : "%s/after-%d", a->dir, attempt);
    setup.shared.out = a->runs[AFTER].text;
    setup.shared.site.settings = mb_search_settings(&a->search, a->search.change);
    setup.shared.labels = json_object();
    json_object_set_new_nocheck(setup.shared.labels, target, mb_json_text(a->labels[AFTER].text));
    struct mb_certification certification;
    mb_judgement_free(&a->after);
    a->after = (struct mb_judgement){0};
    a->status_after = mb_certification_begin(&certification, &setup, a->argc, a->argv);
    bool began = a->status_after == MB_EXIT_OK;
    if (began) {
        mb_certification_judge(&certification, target, &a->after);
        mb_certification_record(&certification, &a->after);
        a->status_after = mb_certification_end(&certification, true);
    }
    json_decref(setup.shared.site.settings);
    json_decref(setup.shared.labels);
    return began;
}

/* Give its workaround to each defect that a whole run under the change has avoided. */
static size_t credit_cures(struct advice *a)
{
    size_t cured = 0;
    MB_EACH_DEFECT (defect, &a->before.defects) {
        const json_t *cure = json_object_get(a->search.cures, defect->record.name);
        if (cure != NULL && mb_search_avoided(defect, &a->after)) {
            defect->record.workaround = mb_defects_hold(&a->before.defects, mb_settings_text(cure));
            cured++;
        } else {
            json_object_del(a->search.cures, defect->record.name);
        }
    }
    return cured;
}

/* Returns whether there is a change that avoids a defect, and brings none. */
static bool find_change(struct advice *a)
{
    for (int attempt = 1; attempt <= MOST_ATTEMPTS && !mb_interrupted(); attempt++) {
        mb_search_run(&a->search);
        if (json_object_size(a->search.change) == 0 || mb_interrupted())
            return false;
        json_t *text = mb_settings_text(a->search.change);
        say(0, mb_json_textf("Certifying with %s", json_string_value(text)));
        json_decref(text);
        if (!certify_after(a, attempt) || mb_interrupted())
            return false;
        const struct mb_defect *harm = mb_search_refuse_harm(&a->search, &a->after);
        if (harm == NULL)
            return credit_cures(a) > 0;
        say(2, mb_json_textf("That brings a defect of its own: %s", harm->record.summary));
    }
    return false;
}

static void print_comment(FILE *out, const char *lead, const char *text)
{
    fprintf(out, "# %s", lead);
    mb_escape_line(out, text);
    fputc('\n', out);
}

static void print_settings(FILE *out, const void *subject)
{
    const struct advice *a = subject;
    print_comment(out, "Settings for ", a->labels[BEFORE].text);
    print_comment(out, "Under them it is ", mb_verdict_words[a->after.result.verdict.verdict]);
    MB_EACH_DEFECT (defect, &a->before.defects)
        if (json_object_get(a->search.cures, defect->record.name) != NULL)
            print_comment(out, "They avoid: ", defect->record.summary);
    for (size_t i = 0; i < json_array_size(a->costs); i++)
        print_comment(out, "Speed: ", json_string_value(json_array_get(a->costs, i)));
    json_t *all = mb_search_settings(&a->search, a->search.change), *value;
    const char *name;
    void *next;
    /* The user's own secret stays out of a file that is made to be passed on. */
    json_object_foreach_safe (all, next, name, value) {
        json_t *setting = mb_json_textf("%s=%s", name, json_string_value(value));
        char *filtered = mb_secret_filter(json_string_value(setting));
        if (strcmp(filtered, json_string_value(setting)) != 0)
            json_object_del(all, name);
        free(filtered);
        json_decref(setting);
    }
    mb_settings_print(out, all);
    json_decref(all);
}

static void print_advice(const struct advice *a)
{
    size_t left = 0;
    const char *heading = "";
    putchar('\n');
    MB_EACH_DEFECT (defect, &a->before.defects) {
        if (json_object_get(a->search.cures, defect->record.name) == NULL) {
            left += defect->record.rejects;
            continue;
        }
        if (strcmp(heading, defect->record.workaround) != 0)
            say(0, mb_json_textf("%s avoids:", defect->record.workaround));
        heading = defect->record.workaround;
        say(2, mb_json_text(defect->record.summary));
    }
    if (left > 0)
        say(0, mb_json_textf("No setting was found for %zu defect%s.", left,
                             left == 1 ? " that rejects it" : "s that reject it"));
    puts("Speed, without and with the settings:");
    for (size_t i = 0; i < json_array_size(a->costs); i++)
        say(2, json_incref(json_array_get(a->costs, i)));
    putchar('\n');
    mb_certify_summary_print(&a->after, a->setup.applications, a->setup.verbose);
}

static int give_advice(struct advice *a)
{
    struct mb_shared shared = a->setup.shared;
    mb_path_format(&a->runs[COST], "%s/cost", a->dir);
    shared.out = a->runs[COST].text;
    say(0, json_string("Measuring what that costs"));
    a->costs = mb_advise_cost(shared, a->search.change,
                              (const char *const[]){a->labels[BEFORE].text, a->labels[AFTER].text},
                              a->argc, a->argv);
    print_advice(a);
    const char *const dirs[] = {a->runs[BEFORE].text, a->runs[AFTER].text, a->runs[COST].text};
    if (mb_file_write(a->dir, SETTINGS_FILE, print_settings, a) != MB_OK ||
        mb_report_make(&(struct mb_report_request){
            .dirs = dirs, .count = MB_COUNT(dirs), .out = a->dir, .quiet = true}) != MB_OK)
        return mb_complain(MB_EXIT_INCOMPLETE, "%s", mb_last_error());
    printf("Settings:    %s/" SETTINGS_FILE
           "\nCertificate: %s/certificate.html\nReport:      %s/report.html\n",
           a->dir, dirs[AFTER], a->dir);
    return mb_interrupted() ? MB_EXIT_INCOMPLETE : a->status_after;
}

static int advise(struct advice *a)
{
    const char *target = a->setup.shared.targets.items[0];
    struct mb_certification first;
    a->setup.shared.out = a->runs[BEFORE].text;
    int status = mb_certification_begin(&first, &a->setup, a->argc, a->argv);
    if (status != MB_EXIT_OK)
        return status;
    mb_certification_judge(&first, target, &a->before);
    mb_certify_summary_print(&a->before, a->setup.applications, a->setup.verbose);
    a->labels[BEFORE] = a->labels[AFTER] = mb_target_label(target, a->before.described);
    mb_label_add(&a->labels[AFTER], " with ", SETTINGS_FILE);
    a->search =
        (struct mb_search){.options = &first.options, .before = &a->before, .on_trial = show_trial};
    if (a->before.defects.count > 0)
        say(0, json_string("Searching its settings"));
    bool found = find_change(a);
    mb_certification_record(&first, &a->before);
    if (!found && !mb_interrupted())
        say(0, json_string(json_object_size(a->search.outcomes) > 0
                               ? "No setting was found that avoids a defect and brings none, so "
                                 "there is no " SETTINGS_FILE "."
                               : "No setting was tried: there is no defect that one could avoid."));
    status = mb_certification_end(&first, found);
    return found ? give_advice(a) : status;
}

static mb_status make_dir(struct advice *a)
{
    const char *out = a->setup.shared.out;
    struct mb_path taken;
    snprintf(a->dir, sizeof a->dir, "%s", out != NULL ? out : "");
    mb_status status = out != NULL ? mb_file_make_dir(out) : mb_file_make_new_dir("advise", a->dir);
    static const char *const names[] = {SETTINGS_FILE, MB_RECORD_FILE, "report.html", "after",
                                        "cost"};
    for (size_t i = 0; status == MB_OK && i < MB_COUNT(names); i++)
        if ((status = mb_path_format(&taken, "%s/%s", a->dir, names[i])) == MB_OK &&
            access(taken.text, F_OK) == 0)
            return mb_fail(MB_ERR_ARG, "%s is there already; name another directory with --out",
                           taken.text);
    return status == MB_OK ? mb_path_format(&a->runs[BEFORE], "%s/before", a->dir) : status;
}

MB_COMMAND(advise, "find settings that avoid a target's defects, and what they cost")
{
    static struct advice a;
    const struct mb_usage usage = {
        .operands = "TARGET",
        .description =
            "Certify a target, and search its library's settings for a small change under which\n"
            "the failing cases pass. Certify it again under that change, measure what the change\n"
            "costs, and write settings.env. The exit status is certify's, under the change.",
        .examples = "matchbench advise mpi:openmpi\n"
                    "# only for what the site's profile requires of windows\n"
                    "matchbench advise mpi:mpich --only mpi_window --profile site.ini",
        .min_operands = 1,
    };
    a.argc = argc;
    a.argv = argv;
    mb_certify_setup_parse(argc, argv, usage, &a.setup);
    if (a.setup.shared.targets.count != 1)
        mb_usage_error("advise takes one target");
    if (a.setup.shared.list || a.setup.rules)
        mb_usage_error("--list and --rules are for certify");
    int status = mb_certify_setup_load(&a.setup);
    mb_status made = status == MB_EXIT_OK ? make_dir(&a) : MB_OK;
    if (made != MB_OK)
        status = mb_complain(made == MB_ERR_ARG ? MB_EXIT_USAGE : MB_EXIT_INCOMPLETE, "%s",
                             mb_last_error());
    if (status == MB_EXIT_OK)
        status = advise(&a);
    json_decref(a.costs);
    mb_search_free(&a.search);
    mb_judgement_free(&a.after);
    mb_judgement_free(&a.before);
    mb_certify_setup_free(&a.setup);
    return status;
}
