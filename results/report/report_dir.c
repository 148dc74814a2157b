/* Where a report goes. It never replaces the files of another run. */
#include "results/report/report_dir.h"
#include "results/record/writer.h"
#include "results/report/html/page.h"
#include "results/report/plot/plot.h"
#include <matchbench/transport.h>
#include <sys/stat.h>
#include <unistd.h>

#define ADVICE "name another directory with --out"

enum owner { NOBODY, THIS_RUN, ANOTHER_RUN };

/* Several runs laid over one another own no directory of records, not even one of theirs. */
static enum owner owner_of_records(const struct mb_view *view, const char *dir)
{
    char path[PATH_MAX];
    struct stat there, ours;
    if (mb_file_path(dir, MB_RECORD_FILE, path) != MB_OK || lstat(path, &there) != 0)
        return NOBODY;
    bool same = view->run_count == 1 && stat(path, &there) == 0 &&
                stat(view->runs[0].file, &ours) == 0 && there.st_dev == ours.st_dev &&
                there.st_ino == ours.st_ino;
    return same ? THIS_RUN : ANOTHER_RUN;
}

static enum owner owner_of_page(const struct mb_view *view, const char *dir, const char *name)
{
    char path[PATH_MAX];
    char *page;
    size_t length;
    if (mb_file_path(dir, name, path) != MB_OK || access(path, F_OK) != 0)
        return NOBODY;
    if (mb_file_read(path, MB_READER_MAX_BYTES, &page, &length) != MB_OK)
        return ANOTHER_RUN;
    bool shown = false;
    for (size_t i = 0; i < view->run_count; i++)
        shown |= mb_page_shows(page, &view->runs[i]);
    free(page);
    return shown ? THIS_RUN : ANOTHER_RUN;
}

static mb_status check_free(const struct mb_view *view, const char *dir)
{
    static const char *const pages[] = {"certificate.html", "report.html"};
    enum owner owner = owner_of_records(view, dir);
    if (owner == ANOTHER_RUN)
        return mb_fail(MB_ERR_ARG, "%s holds the records of %s; " ADVICE, dir,
                       view->run_count == 1 ? "another run" : "a run, and its own report");
    for (size_t i = 0; owner == NOBODY && i < MB_COUNT(pages); i++) {
        if (owner_of_page(view, dir, pages[i]) == ANOTHER_RUN)
            return mb_fail(MB_ERR_ARG, "%s/%s is not about this run; remove it, or " ADVICE, dir,
                           pages[i]);
    }
    return MB_OK;
}

/* Records that have lost their cases and verdicts must not keep the certificate that they had. */
static void withdraw_certificate(const struct mb_view *view, const char *dir)
{
    static const char *const names[] = {"certificate.html", "junit.xml"};
    if (view->run_count != 1 || mb_stored_run_certifies(&view->runs[0]) ||
        owner_of_page(view, dir, names[0]) != THIS_RUN)
        return;
    for (size_t i = 0; i < MB_COUNT(names); i++) {
        char path[PATH_MAX];
        if (mb_file_path(dir, names[i], path) == MB_OK)
            unlink(path);
    }
}

mb_status mb_report_dir_prepare(const struct mb_view *view, const char *out, char dir[PATH_MAX])
{
    if (out == NULL && view->run_count > 1)
        return mb_file_make_new_dir("report", dir);
    struct stat about;
    if (out == NULL && (stat(view->runs[0].file, &about) != 0 || !S_ISREG(about.st_mode)))
        return mb_fail(MB_ERR_ARG, "%s is not a file in a directory, so name one with --out",
                       view->runs[0].file);
    const char *chosen = out != NULL ? out : view->runs[0].dir;
    mb_status status = mb_file_make_dir(chosen);
    snprintf(dir, PATH_MAX, "%s", chosen);
    if (status == MB_OK)
        status = check_free(view, dir);
    /* The directory of plots may be a link into another run. */
    char above_plots[PATH_MAX];
    if (status == MB_OK)
        status = mb_file_path(dir, MB_PLOT_DIR "/..", above_plots);
    if (status == MB_OK)
        status = check_free(view, above_plots);
    if (status == MB_OK)
        withdraw_certificate(view, dir);
    return status;
}
