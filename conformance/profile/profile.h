/* Profiles: what a site requires of a target, and the verdict that follows. */
#ifndef MB_CONFORMANCE_PROFILE_PROFILE_H
#define MB_CONFORMANCE_PROFILE_PROFILE_H

#include "results/verdict/verdict.h"
#include <jansson.h>
#include <matchbench.h>
#include <stdbool.h>

#define MB_PROFILE_DEFAULT "mpi"
#define MB_PROFILE_MAX_BYTES (1 << 20)

/* The names that a profile may use. Each list ends with NULL. */
struct mb_profile_words {
    const char *const *cases; /* as "group/name" */
    const char *const *rules;
    const char *const *benches;
    const char *const *defects;
    /* A new array of the figures that a benchmark gives, on every engine and operation, at the
     * "bytes", "depth" and "ranks" of params, which may be NULL. Each is as much of a "measure"
     * record as "params", "unit" and "better". A parameter that is null may have any value. */
    json_t *(*figures)(const char *bench, const json_t *params);
};

struct mb_profile;

/* Load a shipped profile by its name, or else a file. NULL is the default. words is needed only
 * during the call. MB_ERR_ARG names the line at fault and a valid word if one is near. */
mb_status mb_profile_load(const char *name_or_file, const struct mb_profile_words *words,
                          struct mb_profile **profile);

/* The same for a text in memory. origin names it in errors and records. */
mb_status mb_profile_parse(const char *text, size_t length, const char *origin,
                           const struct mb_profile_words *words, struct mb_profile **profile);

/* profile may be NULL. */
void mb_profile_free(struct mb_profile *profile);

const char *mb_profile_name(const struct mb_profile *profile);

/* The set of mb_capability that it requires. */
uint64_t mb_profile_capabilities(const struct mb_profile *profile);

/* Whether it requires a rule even of a target for which that rule is advisory. */
bool mb_profile_requires_rule(const struct mb_profile *profile, const char *rule);

/* The set of areas that it requires: see mb_topic_counts(). */
unsigned mb_profile_areas(const struct mb_profile *profile);

/* The variables that it has the ranks run with, as a borrowed object, or NULL. */
json_t *mb_profile_settings(const struct mb_profile *profile);

/* The device that it requires, or NULL. */
const char *mb_profile_device(const struct mb_profile *profile);

/* The set of kinds of memory that it requires. */
unsigned mb_profile_memory(const struct mb_profile *profile);

/* The fewest hosts that it accepts: 1 or more. */
int mb_profile_hosts(const struct mb_profile *profile);

/* What `accept` requires of each host, as a borrowed object: the names in "alike", the numbers
 * "line_rate" and "port_errors", and globs under the name of any other property. */
json_t *mb_profile_of_hosts(const struct mb_profile *profile);

/* What is allowed and is probably not meant, as a borrowed array of sentences. */
const json_t *mb_profile_warnings(const struct mb_profile *profile);

/* What its limits need measured on a target, as a new array for a mb_bench_request. The caller
 * writes those "measure" records before it asks for the verdict. */
json_t *mb_profile_wanted(const struct mb_profile *profile, const char *target);

/* The rules that it requires even of a target for which they are advisory, as a borrowed array. */
const json_t *mb_profile_rules(const struct mb_profile *profile);

/* Whether it has a waiver in force for the target. */
bool mb_profile_may_waive(const struct mb_profile *profile, const char *target);

/* Call this on each failure, with the target's record. If a waiver in force covers it, the outcome
 * becomes MB_OUTCOME_WAIVED, and the record borrows "waiver" from the profile. */
void mb_profile_waive(const struct mb_profile *profile, const json_t *target_record,
                      struct mb_case_record *record);

/* A new array of one target's stored records, as a run under this profile would have made them.
 * What was left out under the old one stays left out. target is its "target" record. */
json_t *mb_profile_reweigh(const struct mb_profile *profile, const json_t *target,
                           const json_t *stored);

/* Add what the profile finds to a judgement, and conclude it. */
void mb_profile_judge(const struct mb_profile *profile, struct mb_judgement *judgement);

#endif
