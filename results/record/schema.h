/* The fields of every record, which docs/records.md explains. Those that decide a verdict are
 * structs, and become JSON only in a file. */
#ifndef MB_RESULTS_RECORD_SCHEMA_H
#define MB_RESULTS_RECORD_SCHEMA_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define MB_RECORD_FORMAT 1

enum mb_record_type {
    MB_RECORD_OTHER, /* of a later release */
    MB_RECORD_RUN,
    MB_RECORD_TARGET,
    MB_RECORD_CASE,
    MB_RECORD_TRAFFIC,
    MB_RECORD_COVERAGE,
    MB_RECORD_ROUND,
    MB_RECORD_MEASURE,
    MB_RECORD_FINDING,
    MB_RECORD_WARNING,
    MB_RECORD_DEFECT,
    MB_RECORD_VERDICT,
    MB_RECORD_TRIAL,
    MB_RECORD_RETEST,
    MB_RECORD_HOST,
    MB_RECORD_FABRIC,
    MB_RECORD_END,
};

/* The records that have no struct here, and their fields. */
#define MB_RUN_FIELDS                                                                              \
    "format version command started seed hosts named site operator applications judged accepts"
#define MB_TARGET_FIELDS                                                                           \
    "target label library device path settings settings_from capabilities advertised untested "    \
    "defective limits notes hosts ranks planted engines_left_out"
#define MB_ROUND_FIELDS "target round blocks dropped ruled_out"
#define MB_MEASURE_FIELDS                                                                          \
    "target bench params unit median ci95 detail samples floors paces disturbed floor p99 better " \
    "method warnings counted states kernel unknown baseline"
#define MB_FINDING_FIELDS "target bench text kind params"
#define MB_WARNING_FIELDS "target text failure"
#define MB_TRIAL_FIELDS                                                                            \
    "kind purpose adapter hosts cases loaded contended outcome stage detail latency bandwidth "    \
    "ports facts errors name machine load"
#define MB_RETEST_FIELDS "hosts"
#define MB_HOST_FIELDS "name switch verdict reasons notes adapters facts errors"
#define MB_FABRIC_FIELDS "faults doubts notes figures load"
#define MB_END_FIELDS "finished"

/* A later one outweighs an earlier one, where a case has several records. */
enum mb_outcome {
    MB_OUTCOME_SKIP,
    MB_OUTCOME_PASS,
    MB_OUTCOME_WAIVED,
    MB_OUTCOME_ADVISORY, /* only from mb_record_outcome(): it failed, and is not required */
    MB_OUTCOME_FAIL,
    MB_OUTCOME_COUNT,
};
enum mb_cause { MB_CAUSE_MISMATCH, MB_CAUSE_TIMEOUT, MB_CAUSE_CRASH, MB_CAUSE_COUNT };
enum mb_verdict {
    MB_VERDICT_CERTIFIED,
    MB_VERDICT_INCOMPLETE,
    MB_VERDICT_REJECTED,
    MB_VERDICT_ABSENT, /* only of an area: the target has nothing there */
};
enum mb_area {
    MB_AREA_MESSAGES,
    MB_AREA_DATATYPES,
    MB_AREA_REQUESTS,
    MB_AREA_COLLECTIVES,
    MB_AREA_COMMUNICATORS,
    MB_AREA_TOPOLOGIES,
    MB_AREA_WINDOWS,
    MB_AREA_THREADS,
    MB_AREA_UNTAGGED, /* from here on, only libfabric or UCX has them */
    MB_AREA_MULTI_RECEIVE,
    MB_AREA_ACTIVE_MESSAGES,
    MB_AREA_STREAMS,
    MB_AREA_ATOMICS,
    MB_AREA_REGISTRATIONS,
    MB_AREA_COMPLETIONS,
    MB_AREA_COUNTERS,
    MB_AREA_ADDRESSES,
    MB_AREA_ENDPOINTS,
    MB_AREA_LIMITS,
    MB_AREA_COUNT,
};
enum mb_affects { MB_AFFECTS_CORRECT, MB_AFFECTS_ERRONEOUS };
enum mb_effect { MB_EFFECT_WRONG_DATA, MB_EFFECT_CRASH, MB_EFFECT_HANG, MB_EFFECT_WRONG_STATUS };
enum mb_limit_outcome { MB_LIMIT_MET, MB_LIMIT_MISSED, MB_LIMIT_NOISY, MB_LIMIT_UNMEASURED };
enum mb_waiver_state {
    MB_WAIVER_USED,
    MB_WAIVER_EXPIRED,
    MB_WAIVER_UNNEEDED,
    MB_WAIVER_UNTESTED,
    MB_WAIVER_DRAFT
};
enum mb_answer { MB_ANSWER_NONE, MB_ANSWER_NO, MB_ANSWER_YES };

/* The words that records have for those, each list in its enum's order and with NULL last. */
extern const char *const mb_outcome_words[];
extern const char *const mb_cause_words[];
extern const char *const mb_verdict_words[];
extern const char *const mb_area_verdict_words[];
extern const char *const mb_area_words[];
extern const char *const mb_affects_words[];
extern const char *const mb_effect_words[];
extern const char *const mb_limit_words[];
extern const char *const mb_waiver_words[];

/* The last place of a word in such a list, or -1. So "fail" is MB_OUTCOME_FAIL. */
int mb_word_find(const char *const *words, const char *word);

/* The structs borrow all that they point to. A value that is absent is NULL, a count -1, and a text
 * "", for which whoever makes a record may leave NULL. */
struct mb_case_record {
    const char *target;
    const char *name; /* "case" */
    const char *rule, *statement, *source, *case_rule, *second_rule, *engine;
    bool required;
    enum mb_outcome outcome;
    json_t *variant; /* an object */
    const char *detail;
    int64_t checks, variants, planned, ran;
    int64_t presumed; /* 0 if absent */
    bool must_finish;
    double seconds;
    json_t *missing, *skipped; /* arrays of texts */
    json_t *notes;             /* an object */

    /* Of a failure, waived or not. */
    enum mb_cause cause;
    const char *check, *frame; /* "signature", with the rule and the cause */
    const char *expected, *seen;
    int64_t rank;
    json_t *also, *after; /* arrays of texts */
    json_t *stacks;       /* each "rank" and "frames" */
    const char *rerun, *trace, *reproducer;
    enum mb_answer recurs;
    const char *known, *defect, *workaround;
    enum mb_answer intermittent;
    json_t *waiver; /* "reason", "expires" and perhaps "approved_by" */
};

struct mb_traffic_record {
    const char *target, *device, *detail;
    int64_t bytes;
    json_t *ports;
    enum mb_answer crossed;
};

struct mb_coverage_record {
    const char *target, *narrowed, *unfinished;
    json_t *cases, *hosts; /* arrays of names */
    json_t *memory; /* the kinds "asked", "tested" and "unclaimed", and what mb_job_gpus() gives */
    bool thorough, absent, cut_short;
};

struct mb_defect_record {
    const char *target, *name, *summary;
    enum mb_area area;
    enum mb_affects affects;
    enum mb_effect effect;
    bool rejects, known, waived;
    json_t *calls, *cases; /* arrays of names */
    json_t *sizes;         /* the least and the greatest */
    const char *condition; /* a pattern that all its variants fit */
    const char *when;      /* the same in words, with the sizes */
    const char *reproducer;
    enum mb_answer reproduced; /* it was run, and failed */
    const char *workaround;    /* settings, as a shell would take them */
    json_t *touches;           /* the applications that make its calls; NULL if none was given */
    json_t *unread;            /* those of them that are there because it cannot be told */
};

struct mb_verdict_record {
    const char *target, *profile, *narrowed;
    enum mb_verdict verdict;
    json_t *reasons, *notes; /* arrays of sentences */
    json_t *defects;         /* the names of those that reject, which give the first reasons */
    json_t *areas;           /* under each area's name, one of mb_area_verdict_words */
    bool passed;
    int64_t hosts;
    json_t *requirements; /* "requires" */
    json_t *limits;       /* each "figure", "limit", "measured", and an "outcome" */
    json_t *waivers;      /* each with its keys in the profile, and a "state" */
};

struct mb_record {
    enum mb_record_type type;
    json_t *json; /* what it was read from; all there is of a type that has no struct */
    union {
        struct mb_case_record of_case;
        struct mb_traffic_record traffic;
        struct mb_coverage_record coverage;
        struct mb_defect_record defect;
        struct mb_verdict_record verdict;
    };
};

/* The record borrows from json, which may be NULL. A field of the wrong kind counts as absent. */
struct mb_record mb_record_from_json(const json_t *json);

/* The same, whatever its "type" says. */
struct mb_record mb_record_as(enum mb_record_type type, const json_t *json);

/* A new reference, for mb_writer_write(). */
json_t *mb_record_to_json(const struct mb_record *record);

/* A case's outcome, in which a failure under a rule that is not required is advisory. */
enum mb_outcome mb_record_outcome(const struct mb_case_record *record);

/* Whether variants that had to run did not. Those that a known defect is presumed to fail stand or
 * fall with that defect. */
bool mb_record_fell_short(const struct mb_case_record *record);

/* A list, which starts all zero and keeps alive what its records point to. Its owner may reorder
 * and drop items. */
struct mb_records {
    struct mb_record *items;
    size_t count, room;
    json_t *held;
};

/* Append a copy, with texts of its own and new references to the values. The next may move it. */
struct mb_record *mb_records_add(struct mb_records *list, const struct mb_record *record);

/* Append those of an array, from an index on. */
void mb_records_read(struct mb_records *list, const json_t *array, size_t first);

void mb_records_free(struct mb_records *list);

/* What a case of such a list was read from. */
json_t *mb_records_json_of(const struct mb_case_record *record);

/* The worst mb_record_outcome() of its cases. With none it is a skip. */
enum mb_outcome mb_records_worst(const struct mb_records *list);

/* Run a statement for each record of a type in a list, or for each case. */
/* NOLINTBEGIN(bugprone-macro-parentheses): name is declared here. */
#define MB_EACH_RECORD(name, of_type, list)                                                        \
    for (const struct mb_record *name = (list)->items;                                             \
         name && name < (list)->items + (list)->count; name++)                                     \
        if ((name)->type == (of_type))
#define MB_EACH_CASE(name, list)                                                                   \
    for (const struct mb_case_record *name = NULL; ((name) = mb_records_next_case(list, name));)
/* NOLINTEND(bugprone-macro-parentheses) */
const struct mb_case_record *mb_records_next_case(const struct mb_records *list,
                                                  const struct mb_case_record *previous);

#endif
