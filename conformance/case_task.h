/* The task "run_case": what the supervisor asks of the ranks, what they tell it on the way, and
 * what they return. The control channel carries JSON, and only case_task.c converts. */
#ifndef MB_CONFORMANCE_CASE_TASK_H
#define MB_CONFORMANCE_CASE_TASK_H

#include "conformance/variant.h"

#define MB_MAX_THRESHOLDS 10

/* What becomes of a variant that fits the user's pattern. */
enum mb_fate {
    MB_FATE_REACHED,  /* it runs, in these ranks or in others */
    MB_FATE_PRESUMED, /* it is left out, since a known defect would stop the ranks again */
    MB_FATE_LAWFUL,   /* it is left out, since the target need not do what it takes */
    MB_FATE_CUT,      /* it is left out to save time */
    MB_FATE_COUNT,
};

/* The fate of the variants that fit a pattern, from a number on. */
struct mb_omission {
    enum mb_fate fate;
    size_t from;
    char *pattern;
};

/* Variants are numbered from 1. Number 0 is the body before its first mb_case_variant(). */
struct mb_case_args {
    const char *name;
    uint64_t seed;
    uint64_t capabilities; /* these five are for struct mb_case_view */
    bool quick;
    bool thorough;
    double soak;
    double timeout;
    const char *keys;                         /* to add to each variant's name */
    const char *pattern;                      /* that a variant must fit */
    const json_t *asked;                      /* the rules that the profile requires, or NULL */
    size_t thresholds[MB_MAX_THRESHOLDS + 1]; /* 0 ends them */
    const char *planted;                      /* the name of the planted fault, or NULL */
    const char *object;            /* the case's .site folder as a shared object, or NULL */
    const json_t *object_bytes;    /* for hosts that may not see that file; or NULL */
    size_t from;                   /* the first variant to run */
    bool stop_at_failure;          /* run no variant after one has broken a required rule */
    bool may_be_waived;            /* so a required failure does not excuse what follows it */
    bool required_only;            /* end the ranks at mb_case_required_checks_done() */
    struct mb_omission *omissions; /* the first that fits a variant counts */
    size_t omission_count;
};

void mb_case_args_omit(struct mb_case_args *args, enum mb_fate fate, size_t from,
                       const char *pattern);

/* Free the omissions. All else is borrowed. */
void mb_case_args_free(struct mb_case_args *args);

enum mb_case_event_kind {
    MB_EVENT_FAILURE,
    MB_EVENT_SKIP,
    MB_EVENT_GAVE_UP,
    MB_EVENT_NOTE_NUMBER,
    MB_EVENT_NOTE_FLAG,
};

struct mb_case_event {
    enum mb_case_event_kind kind;
    size_t number;  /* of the variant */
    char name[128]; /* a failure's check, or a note's name */
    char text[512]; /* what was seen, or why it skipped or gave up */
    int64_t value;  /* a note's number or flag */
    char rule[96];  /* the rest is a failure's */
    char variant[MB_VARIANT_MAX];
    char expected[576];
};

/* What a rank returns. */
struct mb_case_counts {
    uint64_t checks;
    uint64_t gpu_buffers;        /* that the body made */
    size_t fates[MB_FATE_COUNT]; /* how many variants met each */
    size_t left_at;              /* with .fresh_ranks, the variant for the next ranks; or 0 */
};

json_t *mb_case_args_pack(const struct mb_case_args *args);
struct mb_case_args mb_case_args_unpack(const json_t *value);
json_t *mb_case_event_pack(const struct mb_case_event *event);
struct mb_case_event mb_case_event_unpack(const json_t *value);
json_t *mb_case_counts_pack(const struct mb_case_counts *counts);
struct mb_case_counts mb_case_counts_unpack(const json_t *value);

#endif
