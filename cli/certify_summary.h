/* What the terminal says of a target at the end: its verdict, its defects, and what to do. */
#ifndef MB_CLI_CERTIFY_SUMMARY_H
#define MB_CLI_CERTIFY_SUMMARY_H

#include "results/verdict/verdict.h"

/* It takes under 30 lines, unless verbose. applications may be NULL. */
void mb_certify_summary_print(const struct mb_judgement *judgement, const json_t *applications,
                              bool verbose);

#endif
