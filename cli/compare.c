/* matchbench compare */
#include "results/compare/compare.h"
#include "cli/command.h"
#include "cli/comparing.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "results/compare/pairs.h"
#include "results/record/figure.h"
#include "support/escape.h"
#include <math.h>
#include <string.h>
#include <sys/stat.h>

static void print_cell(const char *text, size_t width)
{
    mb_terminal_cell(text, width);
    fputs("  ", stdout);
}

static void print_warnings(const json_t *measure)
{
    size_t index;
    json_t *warning;
    json_array_foreach (json_object_get(measure, "warnings"), index, warning) {
        fputs("    the new run warns: ", stdout);
        mb_escape_line(stdout, json_is_string(warning) ? json_string_value(warning) : "");
        putchar('\n');
    }
}

static void print_shift(const struct mb_shift *shift, size_t name_width)
{
    static const enum mb_style styles[MB_SHIFT_KINDS] = {
        [MB_SHIFT_SLOWER] = MB_STYLE_BAD, [MB_SHIFT_FASTER] = MB_STYLE_GOOD};
    char ratio[64] = "no like rounds";
    if (!isnan(shift->ratio.low))
        snprintf(ratio, sizeof ratio, "%#.3g (%#.3g to %#.3g)", shift->ratio.value,
                 shift->ratio.low, shift->ratio.high);
    else if (!isnan(shift->ratio.value))
        snprintf(ratio, sizeof ratio, "%#.3g", shift->ratio.value);
    else if (!(mb_field_number(shift->old, "median") > 0))
        snprintf(ratio, sizeof ratio, "-");
    fputs("  ", stdout);
    print_cell(mb_figure_name(shift->new).text, name_width);
    print_cell(mb_figure_value_text(shift->old).text, 12);
    print_cell(mb_figure_value_text(shift->new).text, 12);
    print_cell(ratio, 22);
    printf("%s%s%s\n", mb_terminal_style(styles[shift->kind]), mb_shift_name(shift->kind),
           mb_terminal_style(MB_STYLE_PLAIN));
    if (shift->kind == MB_SHIFT_SLOWER)
        print_warnings(shift->new);
}

static void print_shifts(const struct mb_comparison *comparison)
{
    size_t width = 0;
    for (size_t i = 0; i < comparison->shift_count; i++)
        width = mb_max(width, strlen(mb_figure_name(comparison->shifts[i].new).text));
    for (size_t i = 0; i < comparison->shift_count; i++) {
        const struct mb_shift *shift = &comparison->shifts[i];
        if (i == 0 || !mb_compare_same_pair(shift - 1, shift)) {
            json_t *name = mb_compare_name(mb_field_text(shift->old, "target"),
                                           mb_field_text(shift->new, "target"));
            bool fits = mb_terminal_width(json_string_value(name)) <= width + 2;
            fputs(mb_terminal_style(MB_STYLE_BOLD), stdout);
            mb_terminal_cell(json_string_value(name), fits ? width + 2 : 0);
            printf("%s%*s", fits ? "" : "\n", fits ? 2 : (int)width + 4, "");
            json_decref(name);
            printf("%-14s%-14snew/old at like floors%s\n", "old", "new",
                   mb_terminal_style(MB_STYLE_PLAIN));
        }
        print_shift(shift, width);
    }
    if (comparison->shift_count > 0)
        putchar('\n');
}

static void print_text(const struct mb_comparison *comparison, double percent)
{
    const size_t *kinds = comparison->kinds;
    print_shifts(comparison);
    mb_comparing_list("Differences between the machines and libraries", MB_STYLE_BOLD,
                      comparison->differences, SIZE_MAX);
    mb_comparing_list("Better, new or due to chance", MB_STYLE_BOLD, comparison->changed, SIZE_MAX);
    mb_comparing_list("Worse", MB_STYLE_BAD, comparison->worse, SIZE_MAX);
    mb_comparing_list("Lost", MB_STYLE_BAD, comparison->lost, SIZE_MAX);
    mb_comparing_list("In doubt", MB_STYLE_BOLD, comparison->doubts, SIZE_MAX);
    if (comparison->shift_count > 0)
        printf("Figures: %zu slower, %zu faster, %zu same within %g%%, %zu too noisy to tell.\n",
               kinds[MB_SHIFT_SLOWER], kinds[MB_SHIFT_FASTER], kinds[MB_SHIFT_SAME], percent,
               kinds[MB_SHIFT_NOISY]);
    if (comparison->cases > 0)
        printf("Cases: %zu compared.\n", comparison->cases);
    enum mb_exit status = mb_exit_of_comparison(&comparison->found);
    if (status == MB_EXIT_REJECTED)
        printf("%sRegression%s: %zu slower, %zu worse, %zu lost.\n",
               mb_terminal_style(MB_STYLE_BAD), mb_terminal_style(MB_STYLE_PLAIN),
               kinds[MB_SHIFT_SLOWER], json_array_size(comparison->worse),
               json_array_size(comparison->lost));
    else if (status != MB_EXIT_OK)
        puts("Cannot tell whether there is a regression.");
    else if (kinds[MB_SHIFT_NOISY] == 0)
        puts("No regression found.");
    else if (percent > 100 * mb_shift_least_tolerance())
        puts("No regression found, but noise may hide one: more --rounds of bench narrow the "
             "intervals.");
    else
        printf("No regression found, but noise may hide one: runs drift, so no number of rounds "
               "shows a ratio to be the same within less than %.0f%%.\n",
               100 * mb_shift_least_tolerance());
}

static json_t *shift_as_json(const struct mb_shift *shift)
{
    json_t *interval = isfinite(shift->ratio.high)
                           ? json_pack("[ff]", shift->ratio.low, shift->ratio.high)
                           : json_null();
    return json_pack(
        "{ss ss ss sO? ss sO sO so so ss}", "target", mb_field_text(shift->new, "target"),
        "old_target", mb_field_text(shift->old, "target"), "bench",
        mb_field_text(shift->new, "bench"), "params", json_object_get(shift->new, "params"), "unit",
        mb_field_text(shift->new, "unit"), "old", json_object_get(shift->old, "median"), "new",
        json_object_get(shift->new, "median"), "ratio", mb_json_number(shift->ratio.value), "ci95",
        interval, "result", mb_shift_name(shift->kind));
}

static void print_json(const struct mb_comparison *comparison)
{
    json_t *figures = json_array();
    for (size_t i = 0; i < comparison->shift_count; i++)
        json_array_append_new(figures, shift_as_json(&comparison->shifts[i]));
    json_t *all = json_pack("{sb so sO sO sO sO sO}", "regression", comparison->found.worse > 0,
                            "figures", figures, "lost", comparison->lost, "worse",
                            comparison->worse, "changed", comparison->changed, "differences",
                            comparison->differences, "doubts", comparison->doubts);
    json_dumpf(all, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(all);
}

struct choices {
    double percent;
    struct mb_words pairs;
    bool json;
};

static int compare_runs(const struct mb_stored_run *old, const struct mb_stored_run *new,
                        const struct choices *choices)
{
    mb_stored_run_warn(old);
    if (new != old)
        mb_stored_run_warn(new);
    if (json_array_size(old->damage) + json_array_size(new->damage) > 0)
        return mb_complain(MB_EXIT_USAGE, "mend or remove the damaged lines, and compare again");
    struct mb_compare_request request = {choices->percent / 100, json_array(), new == old};
    for (size_t i = 0; i < choices->pairs.count; i++) {
        if (mb_pairs_read(choices->pairs.items[i], old->targets, new->targets, request.pairs) ==
            MB_OK)
            continue;
        json_decref(request.pairs);
        return mb_complain(MB_EXIT_USAGE, "%s", mb_last_error());
    }
    struct mb_comparison comparison;
    mb_compare(old, new, &request, &comparison);
    if (choices->json)
        print_json(&comparison);
    else
        print_text(&comparison, choices->percent);
    int status = mb_exit_of_comparison(&comparison.found);
    mb_compare_free(&comparison);
    json_decref(request.pairs);
    return status;
}

static bool are_one_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

MB_COMMAND(compare, "tell what changed between two result directories, or two targets")
{
    const char *tolerance = NULL;
    static struct choices choices;
    const struct mb_option options[] = {
        {"--pair", "OLD=NEW", "compare targets of different names; may be repeated",
         .words = &choices.pairs, .whole = true},
        MB_TOLERANCE_OPTION(&tolerance),
        {"--json", NULL, "print one JSON object in place of the table", .flag = &choices.json},
        {0},
    };
    const struct mb_usage usage = {
        .operands = "OLD [NEW]",
        .description =
            "Give each figure's ratio with its 95% interval, from the rounds whose floors\n"
            "agree, and call it faster, slower, same or too noisy to tell. List the cases\n"
            "that changed, what went missing, and how the machines and libraries differ.\n"
            "Targets pair by name, or by themselves if each run has only one. With one\n"
            "directory, only the targets that --pair names are compared.\n"
            "The exit status is 1 if anything is slower, worse or lost, or a case fails in a\n"
            "new way. It is 3 if few figures could be compared, one may be slower only by\n"
            "disturbance, or the floor itself got worse. Then try bench --against OLD.",
        .examples = "matchbench compare before after\n"
                    "# an upgrade under a new prefix\n"
                    "matchbench compare before after --pair mpi:/opt/mpi-4=mpi:/opt/mpi-5\n"
                    "# two targets of one run\n"
                    "matchbench compare both --pair mpi:mpich=mpi:openmpi\n"
                    "# only a change of more than a quarter counts\n"
                    "matchbench compare before after --tolerance 25",
        .options = options,
        .min_operands = 1,
        .max_operands = 2,
    };
    struct mb_words dirs = mb_options_parse(argc, argv, &usage, NULL);
    choices.percent = mb_comparing_percent(tolerance);
    if (dirs.count == 1 && choices.pairs.count == 0)
        mb_usage_error("compare needs two directories, or one with --pair OLD=NEW");
    bool one_run =
        dirs.count == 1 || (choices.pairs.count > 0 && are_one_file(dirs.items[0], dirs.items[1]));
    struct mb_stored_run runs[2] = {0};
    int status = mb_reader_load(dirs.items[0], &runs[0]) == MB_OK &&
                         (one_run || mb_reader_load(dirs.items[1], &runs[1]) == MB_OK)
                     ? compare_runs(&runs[0], &runs[!one_run], &choices)
                     : mb_complain(MB_EXIT_USAGE, "%s", mb_last_error());
    mb_stored_run_free(&runs[0]);
    mb_stored_run_free(&runs[1]);
    return status;
}
