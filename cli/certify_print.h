/* The listings of `matchbench certify`: records as they come, cases and rules. */
#ifndef MB_CLI_CERTIFY_PRINT_H
#define MB_CLI_CERTIFY_PRINT_H

#include "conformance/runner/certify.h"
#include "results/verdict/verdict.h"

/* A "target" or "case" record. */
void mb_certify_print_record(const struct mb_record *record);

/* The cases that these options choose, each with its rule. */
void mb_certify_print_list(const struct mb_certify *options);

/* Every rule, with its source and its cases, as the page docs/rules.md. */
void mb_certify_print_rules(void);

/* Name on standard error each failure that rejects the target, and is not known. */
void mb_certify_print_new_failures(const struct mb_judgement *judgement);

#endif
