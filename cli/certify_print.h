/* What `matchbench certify` shows on standard output. */
#ifndef MB_CLI_CERTIFY_PRINT_H
#define MB_CLI_CERTIFY_PRINT_H

#include "conformance/runner/certify.h"

/* A "target" or "case" record. On a terminal, a case that passes shows nothing. */
void mb_certify_print_record(const json_t *record);

/* A "verdict" record, with the counts of its target's cases among records. */
void mb_certify_print_verdict(const json_t *verdict, const json_t *records);

/* The cases that these options choose, each with its rule. */
void mb_certify_print_list(const struct mb_certify *options);

/* Every rule, with its source and its cases, as the page docs/rules.md. */
void mb_certify_print_rules(void);

/* Name on standard error each failure among a target's records that rejects it, and is not known.
 */
void mb_certify_print_new_failures(const json_t *records);

#endif
