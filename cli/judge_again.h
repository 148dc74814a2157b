/* `matchbench report --profile`: a new folder of results, from stored records and another profile.
 */
#ifndef MB_CLI_JUDGE_AGAIN_H
#define MB_CLI_JUDGE_AGAIN_H

#include "cli/certify_setup.h"
#include "results/report/report.h"

/* The request names one directory. Returns the mb_exit that certify would. */
int mb_judge_again(const struct mb_certify_setup *setup, const struct mb_report_request *request,
                   int argc, char **argv);

#endif
