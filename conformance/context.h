/* A rank's state while it runs a case, and how it reports to the supervisor. Not for cases. */
#ifndef MB_CONFORMANCE_CONTEXT_H
#define MB_CONFORMANCE_CONTEXT_H

#include "conformance/traffic.h"
#include "conformance/variant.h"

/* A rank's label: the variant's number, the rule in force, the variant, and what it is doing. */
#define MB_LABEL_FORMAT "#%zu|%s|%s|%s"

/* Variants are numbered from 1. Number 0 is the body before its first mb_case_variant(). */
struct mb_case {
    struct mb_case_view view;
    const struct mb_case_def *def;
    uint64_t seed;

    const char *keys;    /* to add to each variant's name */
    const char *pattern; /* that a variant must fit */
    const json_t *avoid; /* patterns that it must not fit */
    size_t from;         /* the first variant to run */
    bool stop;           /* run no variant after one has broken a required rule */
    bool stopped;
    size_t left_at; /* in a fresh case, the variant for the next ranks; or 0 */
    size_t ran;     /* variants that ran and were not skipped */
    uint64_t checks;
    unsigned vain_awaits;

    size_t number;
    char variant[MB_VARIANT_MAX];
    bool open; /* the variant has begun, and has not been finished */
    bool skipped;
    bool afterwards; /* ordinary messages are being exchanged after it */
    bool muted;      /* it has failed, so what goes wrong now tells nothing new */
    const char *rule;
    const char *failed_rule; /* of its latest failure on this rank, or NULL */
    uint64_t random;
    uint64_t skews; /* as random, for choices that ranks need not agree on */
    uint64_t first_payload;
    uint64_t first_tag;
    uint32_t context;
    struct mb_list ops;
    struct mb_list buffers;
    struct mb_list lasting; /* buffers from before the first variant */
};

/* Fail the variant. way tells this failure from others. */
void mb_case_report(struct mb_case *c, const char *cause, const char *way, const char *expected,
                    const char *seen);

/* Check the guards of a list of mb_case_buffer(), and free them. */
void mb_case_free_buffers(struct mb_case *c, struct mb_list *buffers);

/* Run the body for each variant on the axes that the case names. */
void mb_case_run_axes(struct mb_case *c);

#endif
