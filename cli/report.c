/* matchbench report */
#include "results/report/report.h"
#include "cli/command.h"
#include "cli/judge_again.h"

static int write_report(const struct mb_report_request *request)
{
    mb_status status = mb_report_make(request);
    if (status == MB_OK)
        return MB_EXIT_OK;
    return mb_complain(status == MB_ERR_ARG ? MB_EXIT_USAGE : MB_EXIT_INCOMPLETE, "%s",
                       mb_last_error());
}

MB_COMMAND(report, "write the report and plots again, from stored records")
{
    static const char *const formats[] = {"svg", "png", "pdf", NULL};
    struct mb_report_request request = {0};
    static struct mb_words chosen;
    static struct mb_certify_setup setup;
    const struct mb_option options[] = {
        {"--out", "DIR",
         "where to write (default: beside the records; a new directory for several)",
         .text = &request.out},
        {"--format", "png|pdf", "draw the plots in this format too, as well as SVG",
         .words = &chosen, .choices = formats},
        MB_PROFILE_OPTION(&setup, "judge the records under this profile, into a new directory"),
        MB_APPLICATION_OPTION(&setup),
        {0},
    };
    const struct mb_usage usage = {
        .operands = "DIR...",
        .description =
            "Write report.html, results.csv and the plots, with their gnuplot scripts and\n"
            "data, from DIR/results.jsonl. A run of certify also gets certificate.html and\n"
            "junit.xml. Several directories are laid over one another in one report.\n"
            "Each verdict is judged again from the records. The exit status is 2 if they are\n"
            "damaged or contradict a stored verdict, or if --out holds another run.\n"
            "With --profile nothing is run either, and the exit status is that of certify.",
        .examples = "matchbench report nightly\n"
                    "# plots for a paper\n"
                    "matchbench report nightly --format pdf\n"
                    "# the verdict under the site's waivers\n"
                    "matchbench report nightly --profile site.ini\n"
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
    if (setup.profile_name != NULL && dirs.count > 1)
        mb_usage_error("--profile judges one directory at a time");
    int status = setup.profile_name != NULL || setup.application_files.count > 0
                     ? mb_certify_setup_load(&setup)
                     : MB_EXIT_OK;
    request.applications = setup.applications;
    if (status == MB_EXIT_OK)
        status = setup.profile_name != NULL ? mb_judge_again(&setup, &request, argc, argv)
                                            : write_report(&request);
    mb_certify_setup_free(&setup);
    return status;
}
