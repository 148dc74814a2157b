/* A rank's state while it runs a case, and how it reports to the supervisor. Not for cases. */
#ifndef MB_CONFORMANCE_RANK_TASK_H
#define MB_CONFORMANCE_RANK_TASK_H

#include "conformance/rank/messages.h"
#include "conformance/variant.h"

/* A rank's label: the variant's number, whether its required checks are done, the rule in force,
 * the id of what the rank waits for, the variant, and what it is doing. */
#define MB_LABEL_FORMAT "#%zu|%d|%s|%s|%s|%s"

/* What becomes of a variant that fits the user's pattern. */
enum mb_fate {
    MB_FATE_REACHED,  /* it runs, in these ranks or in others */
    MB_FATE_PRESUMED, /* it is left out, since a known defect would stop the ranks again */
    MB_FATE_LAWFUL,   /* it is left out, since the target need not do what it takes */
    MB_FATE_CUT,      /* it is left out to save time */
    MB_FATE_COUNT,
};

enum mb_worst { MB_WORST_NONE, MB_WORST_ADVISORY, MB_WORST_REQUIRED };

/* Variants are numbered from 1. Number 0 is the body before its first mb_case_variant(). */
struct mb_case {
    struct mb_case_view view;
    const struct mb_case_def *def;
    uint64_t seed;

    const char *keys;    /* to add to each variant's name */
    const char *pattern; /* that a variant must fit */
    const json_t *omit;  /* each "fate", for the variants that fit "pattern" from number "from" */
    const json_t *asked; /* the rules that the profile requires */
    size_t from;         /* the first variant to run */
    bool stop;           /* run no variant after one has broken a required rule */
    bool stopped;
    bool may_be_waived; /* so a required failure does not excuse what follows it */
    bool required_only; /* end the ranks at mb_case_required_checks_done() */
    size_t left_at;     /* in a fresh case, the variant for the next ranks; or 0 */
    size_t fates[MB_FATE_COUNT];
    uint64_t checks;
    unsigned vain_awaits;

    size_t number;
    char variant[MB_VARIANT_MAX];
    bool open; /* the variant has begun, and has not been finished */
    bool skipped;
    bool afterwards; /* ordinary messages are being exchanged after it */
    bool required_done;
    enum mb_worst worst; /* of its failures on this rank, and afterwards on any */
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

/* Fail the variant. */
void mb_case_report(struct mb_case *c, const char *check, const char *expected, const char *seen);

/* Whether the variant has failed already, so that what goes wrong now tells nothing new. */
bool mb_case_is_spoilt(const struct mb_case *c);

/* Check the guards of a list of mb_case_buffer(), and free them. */
void mb_case_free_buffers(struct mb_case *c, struct mb_list *buffers);

/* Run the body for each variant on the axes that the case names. */
void mb_case_run_axes(struct mb_case *c);

#endif
