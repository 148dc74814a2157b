/* Writing all the files of a report. */
#include "results/report/plot/plot.h"
#include "results/report/report_dir.h"
#include "results/report/view.h"
#include <matchbench/transport.h>

static mb_status write_scripts(struct mb_view *view, const char *dir)
{
    if (view->charts.count == 0)
        return MB_OK;
    mb_status status = mb_file_path(dir, MB_PLOT_DIR, view->plot_dir);
    if (status == MB_OK)
        status = mb_file_make_dir(view->plot_dir);
    for (size_t i = 0; status == MB_OK && i < view->charts.count; i++) {
        if (mb_chart_has_figure(&view->charts.items[i]))
            status = mb_plot_write(&view->charts.items[i], view->plot_dir);
    }
    return status;
}

/* A plot that fails does not stop the others. Returns the last error. */
static mb_status draw_plots(struct mb_view *view, const struct mb_report_request *request)
{
    mb_status result = MB_OK;
    for (size_t i = 0; result != MB_ERR_UNAVAILABLE && i < view->charts.count; i++) {
        struct mb_chart *chart = &view->charts.items[i];
        if (!mb_chart_has_figure(chart))
            continue;
        mb_status status = mb_plot_draw(chart, view->plot_dir, "svg");
        chart->drawn = status == MB_OK;
        for (size_t k = 0; status == MB_OK && k < request->format_count; k++)
            status = mb_plot_draw(chart, view->plot_dir, request->formats[k]);
        result = status != MB_OK ? status : result;
    }
    return result;
}

static mb_status write_pages(const struct mb_view *view, const char *dir)
{
    bool certifies = view->run_count == 1 && mb_stored_run_certifies(&view->runs[0]);
    mb_status status = mb_file_write(dir, "results.csv", mb_csv_print, view);
    if (status == MB_OK && certifies)
        status = mb_file_write(dir, "junit.xml", mb_junit_print, view);
    if (status == MB_OK && certifies)
        status = mb_file_write(dir, "certificate.html", mb_page_certificate, view);
    if (status == MB_OK)
        status = mb_file_write(dir, "report.html", mb_page_report, view);
    if (status != MB_OK)
        return status;
    if (certifies)
        printf("Certificate: %s/certificate.html\n", dir);
    printf("Report:      %s/report.html\n", dir);
    return MB_OK;
}

static mb_status write_all(struct mb_view *view, const struct mb_report_request *request,
                           const char *dir)
{
    mb_status status = write_scripts(view, dir);
    if (status != MB_OK)
        return status;
    mb_status drawing = draw_plots(view, request);
    status = write_pages(view, dir);
    if (status != MB_OK || view->charts.count == 0)
        return status;
    if (drawing == MB_OK) {
        printf("Plots:       %s\n", view->plot_dir);
        return MB_OK;
    }
    fflush(stdout);
    if (drawing == MB_ERR_UNAVAILABLE)
        mb_fail(
            drawing,
            "gnuplot is not on the PATH, so no plot is drawn. Their data and scripts are in %s; "
            "install gnuplot and run 'matchbench report' again",
            view->plot_dir);
    /* The pages have tables in place of the images, so only a format that was asked for is lost. */
    if (request->format_count > 0)
        return drawing;
    fprintf(stderr, "matchbench: %s\n", mb_last_error());
    return MB_OK;
}

static mb_status report_view(struct mb_view *view, const struct mb_report_request *request)
{
    size_t damaged = 0;
    size_t overruled = 0;
    fflush(stdout);
    for (size_t i = 0; i < view->run_count; i++) {
        mb_stored_run_warn(&view->runs[i]);
        damaged += json_array_size(view->runs[i].damage);
        overruled += json_array_size(view->runs[i].overruled);
    }
    char dir[PATH_MAX];
    mb_status status = mb_report_dir_prepare(view, request->out, dir);
    if (status == MB_OK)
        status = write_all(view, request, dir);
    if (status == MB_OK && damaged > 0)
        return mb_fail(MB_ERR_ARG,
                       "the report leaves out the damaged lines, and certifies nothing");
    if (status == MB_OK && overruled > 0)
        return mb_fail(MB_ERR_ARG, "the records contradict a stored verdict; the report shows "
                                   "the verdict that they earn");
    return status;
}

mb_status mb_report_make(const struct mb_report_request *request)
{
    struct mb_view view = {0};
    mb_status status = mb_view_load(request->dirs, request->count, &view);
    if (status == MB_OK)
        status = report_view(&view, request);
    mb_view_free(&view);
    fflush(stdout);
    return status;
}

mb_status mb_report_write(const char *dir)
{
    return mb_report_make(&(struct mb_report_request){.dirs = &dir, .count = 1});
}
