/* Where a report goes. It never replaces the files of another run. */
#ifndef MB_RESULTS_REPORT_REPORT_DIR_H
#define MB_RESULTS_REPORT_REPORT_DIR_H

#include "results/report/view.h"

/* Make the directory, and put its name in dir. Without out, it is that of the records, or a new one
 * for several runs. MB_ERR_ARG if it holds the records or the pages of another run. */
mb_status mb_report_dir_prepare(const struct mb_view *view, const char *out, char dir[PATH_MAX]);

#endif
