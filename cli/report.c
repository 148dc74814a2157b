/* matchbench report */
#include "results/report/report.h"
#include "cli/command.h"
#include "cli/options.h"

MB_COMMAND(report, "write the report and plots again, from stored records")
{
    static const char *const formats[] = {"svg", "png", "pdf", NULL};
    struct mb_report_request request = {0};
    struct mb_words chosen = {0};
    const struct mb_option options[] = {
        {"--out", "DIR",
         "where to write (default: beside the records; a new directory for several)",
         .text = &request.out},
        {"--format", "png|pdf", "draw the plots in this format too, as well as SVG",
         .words = &chosen, .choices = formats},
        {0},
    };
    const struct mb_usage usage = {
        .operands = "DIR...",
        .description =
            "Write report.html, results.csv and the plots, with their gnuplot scripts and\n"
            "data, from DIR/results.jsonl. A run of certify also gets certificate.html and\n"
            "junit.xml. Several directories are laid over one another in one report.\n"
            "Each verdict is judged again from the records. The exit status is 2 if they are\n"
            "damaged or contradict a stored verdict, or if --out holds another run.",
        .examples = "matchbench report nightly\n"
                    "# plots for a paper\n"
                    "matchbench report nightly --format pdf\n"
                    "# two runs in the same plots\n"
                    "matchbench report before after --out upgrade",
        .options = options,
        .min_operands = 1,
        .max_operands = SIZE_MAX,
    };
    struct mb_words dirs = mb_options_parse(argc, argv, &usage, NULL);
    request.dirs = dirs.items;
    request.count = dirs.count;
    request.formats = chosen.items;
    request.format_count = chosen.count;
    mb_status status = mb_report_make(&request);
    if (status == MB_OK)
        return MB_EXIT_OK;
    return mb_complain(status == MB_ERR_ARG ? MB_EXIT_USAGE : MB_EXIT_INCOMPLETE, "%s",
                       mb_last_error());
}
