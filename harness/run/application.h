/* Running an application's ranks on this host, with the built-in runtime. */
#ifndef MB_HARNESS_RUN_APPLICATION_H
#define MB_HARNESS_RUN_APPLICATION_H

#include <matchbench.h>

/* Run the ranks until all have exited or one has failed, which is reported on stderr.
 * *exit_status is 0, the failed rank's status, or 128 plus the signal that ended the job. */
mb_status mb_application_run(const char *program, const char *const *argv, int ranks,
                             int *exit_status);

#endif
