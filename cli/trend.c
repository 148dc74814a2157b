/* matchbench trend */
#include "results/trend/trend.h"
#include "cli/command.h"
#include "cli/comparing.h"
#include "cli/options.h"
#include "support/escape.h"
#include "support/json.h"

/* The page and --json have them all. */
#define SHOWN_EVENTS 10
#define SHOWN_ITEMS ((size_t)6)

static void print_event(const json_t *event)
{
    const json_t *run = json_object_get(event, "run");
    const json_t *differences = json_object_get(event, "differences");
    json_t *heading = mb_json_textf("%s changed at %s in %s", mb_field_text(event, "target"),
                                    mb_field_text(run, "started"), mb_field_text(run, "path"));
    mb_terminal_styled(MB_STYLE_BOLD, json_string_value(heading));
    json_decref(heading);
    putchar('\n');
    mb_comparing_items("  ", json_object_get(event, "changes"), SHOWN_ITEMS);
    fputs("  since ", stdout);
    mb_escape_line(stdout, mb_field_text(json_object_get(event, "previous"), "path"));
    puts(json_array_size(differences) > 0 ? ", these changed too:"
                                          : ", the records show no other change");
    mb_comparing_items("    ", differences, 2 * SHOWN_ITEMS);
    putchar('\n');
}

static void print_text(const struct mb_trend *trend)
{
    size_t figures = 0, events = json_array_size(trend->events);
    size_t hidden = events - mb_min(events, SHOWN_EVENTS);
    for (size_t i = 0; i < trend->target_count; i++)
        figures += trend->targets[i].figure_count;
    printf("%zu run%s from %s to %s: %zu target%s, %zu figure%s, %zu change%s.\n", trend->run_count,
           trend->run_count == 1 ? "" : "s", trend->runs[0].started,
           trend->runs[trend->run_count - 1].started, trend->target_count,
           trend->target_count == 1 ? "" : "s", figures, figures == 1 ? "" : "s", events,
           events == 1 ? "" : "s");
    if (hidden > 0)
        printf("The page has the first %zu.\n", hidden);
    putchar('\n');
    for (size_t i = hidden; i < events; i++)
        print_event(json_array_get(trend->events, i));
    mb_comparing_list("Looks worse, and is too noisy to tell", MB_STYLE_BOLD, trend->noisy,
                      SHOWN_ITEMS);
    mb_comparing_list("In doubt", MB_STYLE_BOLD, trend->doubts, SHOWN_ITEMS);
    mb_comparing_list("Regressed", MB_STYLE_BAD, trend->regressions, 2 * SHOWN_ITEMS);
    puts(mb_trend_conclusion(trend));
}

static void print_json(const struct mb_trend *trend, const char *dir)
{
    json_t *all = json_pack(
        "{sb sI sO sO sO sO sO so?}", "regression", json_array_size(trend->regressions) > 0, "runs",
        (json_int_t)trend->run_count, "events", trend->events, "regressions", trend->regressions,
        "doubts", trend->doubts, "noisy", trend->noisy, "warnings", trend->warnings, "page",
        dir != NULL ? mb_json_textf("%s/" MB_TREND_PAGE, dir) : NULL);
    json_dumpf(all, stdout, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(all);
}

static int write_trend(const struct mb_trend *trend, const char *out, bool json)
{
    char made[PATH_MAX];
    const char *dir = out != NULL ? out : made;
    bool written =
        (out != NULL ? mb_file_make_dir(out) : mb_file_make_new_dir("trend", made)) == MB_OK &&
        mb_file_write(dir, MB_TREND_PAGE, mb_trend_page, trend) == MB_OK;
    int status = mb_trend_exit(trend);
    if (!written)
        status =
            mb_complain(status == MB_EXIT_OK ? MB_EXIT_INCOMPLETE : status, "%s", mb_last_error());
    if (json)
        print_json(trend, written ? dir : NULL);
    else
        print_text(trend);
    if (written && !json)
        printf("Page: %s/" MB_TREND_PAGE "\n", dir);
    return status;
}

MB_COMMAND(trend, "follow figures and verdicts over many result directories")
{
    static struct mb_words pairs;
    struct mb_trend_request request = {0};
    const char *out = NULL, *tolerance = NULL;
    bool json = false;
    const struct mb_option options[] = {
        {"--out", "DIR", "where to write trend.html (default: a new directory)", .text = &out},
        {"--since", "DATE", "leave out the runs before this date or time, in UTC",
         .text = &request.since},
        {"--only", "BENCH,...", "follow only the figures of these benchmarks",
         .text = &request.only},
        {"--pair", "OLD=NEW", "follow two names as one target; may be repeated", .words = &pairs,
         .whole = true},
        MB_TOLERANCE_OPTION(&tolerance),
        {"--json", NULL, "print one JSON object in place of the summary", .flag = &json},
        {0},
    };
    const struct mb_usage usage = {
        .operands = "DIR...",
        .description =
            "Plot each figure and verdict over time, find the runs at which they changed, and\n"
            "say what else changed then: library, kernel, firmware or settings. Each DIR is\n"
            "a run of certify or bench, or a directory of such runs. Runs are ordered by\n"
            "their recorded times, and a library is followed into a new prefix.\n"
            "The exit status is 1 if the newest run of certify or of bench is worse than\n"
            "earlier ones were, until --since leaves those out. It is 3 if that cannot be\n"
            "told, and 2 if the newest run cannot be read.",
        .examples = "matchbench trend nightly\n"
                    "# accept what changed before March\n"
                    "matchbench trend nightly --since 2030-03-01 --out march\n"
                    "# across a move to another library\n"
                    "matchbench trend nightly --pair mpi:mpich=mpi:openmpi",
        .options = options,
        .min_operands = 1,
        .max_operands = SIZE_MAX,
    };
    struct mb_words dirs = mb_options_parse(argc, argv, &usage, NULL);
    if (request.since != NULL && !mb_trend_is_time(request.since))
        mb_usage_error("--since takes 2030-01-31 or 2030-01-31T23:59:59Z, not '%s'", request.since);
    request.paths = dirs.items;
    request.path_count = dirs.count;
    request.pairs = pairs.items;
    request.pair_count = pairs.count;
    request.tolerance = mb_comparing_percent(tolerance) / 100;
    struct mb_trend trend;
    mb_status made = mb_trend_make(&request, &trend);
    for (size_t i = 0; i < json_array_size(trend.warnings); i++) {
        fputs("matchbench: ", stderr);
        mb_escape_line(stderr, json_string_value(json_array_get(trend.warnings, i)));
        fputc('\n', stderr);
    }
    int status = made == MB_OK ? write_trend(&trend, out, json)
                               : mb_complain(MB_EXIT_USAGE, "%s", mb_last_error());
    mb_trend_free(&trend);
    return status;
}
