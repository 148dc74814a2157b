/* Writing all the files of a report. */
#include "results/report/plot/plot.h"
#include "results/report/report_dir.h"
#include "results/report/view.h"
#include "results/verdict/touches.h"
#include "support/escape.h"
#include <matchbench/transport.h>
#include <unistd.h>

#define WAIVERS "waivers.ini"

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

static void print_defects(FILE *out, const void *subject)
{
    const struct mb_view *view = subject;
    for (size_t i = 0; i < view->column_count; i++) {
        MB_EACH_DEFECT (defect, &view->columns[i].judgement.defects) {
            json_t *record =
                mb_record_to_json(&(struct mb_record){MB_RECORD_DEFECT, .defect = defect->record});
            json_dumpf(record, out, JSON_COMPACT);
            fputc('\n', out);
            json_decref(record);
        }
    }
}

static mb_status write_certification(const struct mb_view *view, const char *dir)
{
    char waivers[PATH_MAX];
    mb_status status = mb_file_write(dir, "junit.xml", mb_junit_print, view);
    if (status == MB_OK)
        status = mb_file_write(dir, "certificate.html", mb_page_certificate, view);
    if (status == MB_OK)
        status = mb_file_write(dir, "defects.jsonl", print_defects, view);
    if (status == MB_OK)
        status = mb_bug_reports_write(view, dir);
    if (status == MB_OK)
        status = mb_file_path(dir, WAIVERS, waivers);
    /* Someone may have approved the one that is there. */
    if (status == MB_OK && access(waivers, F_OK) != 0)
        status = mb_file_write(dir, WAIVERS, mb_waiver_draft_print, view);
    return status;
}

static void print_touches(const struct mb_column *column)
{
    size_t index;
    json_t *application;
    json_array_foreach (column->verdict != NULL ? column->applications : NULL, index, application) {
        json_t *sentence = mb_touches_sentence(&column->judgement.defects, application);
        json_t *line = mb_json_textf("%s on %s: %s", mb_field_text(application, "name"),
                                     json_string_value(column->name), json_string_value(sentence));
        mb_escape_line(stdout, json_string_value(line));
        putchar('\n');
        MB_EACH_DEFECT (defect, &column->judgement.defects) {
            const char *name = mb_field_text(application, "name");
            if (!mb_defect_is_serious(defect) || !mb_json_lists(defect->record.touches, name) ||
                mb_json_lists(defect->record.unread, name))
                continue;
            fputs("  ", stdout);
            mb_escape_line(stdout, defect->record.summary);
            putchar('\n');
        }
        json_decref(line);
        json_decref(sentence);
    }
}

static mb_status write_pages(const struct mb_view *view, const struct mb_report_request *request,
                             const char *dir)
{
    bool certifies = view->run_count == 1 && mb_stored_run_certifies(&view->runs[0]);
    mb_status status = mb_file_write(dir, "results.csv", mb_csv_print, view);
    if (status == MB_OK && certifies)
        status = write_certification(view, dir);
    if (status == MB_OK)
        status = mb_file_write(dir, "report.html", mb_page_report, view);
    if (status != MB_OK || request->quiet)
        return status;
    for (size_t i = 0; json_array_size(request->applications) > 0 && i < view->column_count; i++)
        print_touches(&view->columns[i]);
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
    status = write_pages(view, request, dir);
    if (status != MB_OK || request->quiet || view->charts.count == 0)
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
    mb_status status = mb_view_load(request, &view);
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
