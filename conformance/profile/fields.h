/* What a profile holds, for the files that read one and judge by it. */
#ifndef MB_CONFORMANCE_PROFILE_FIELDS_H
#define MB_CONFORMANCE_PROFILE_FIELDS_H

#include "conformance/profile/profile.h"
#include "support/pairing.h"

struct mb_profile {
    uint64_t capabilities;
    int hosts;
    /* "name", "origin", and if given "description", "device", "memory", "areas" and "settings" */
    json_t *about;
    json_t *of_hosts; /* the keys of [hosts] */
    json_t *rules;    /* names */
    /* Each "bench", "params", "unit", "at_most" or "at_least", and "line". Perhaps "target", and
     * "own_engine" for a collective whose engine is not given. */
    json_t *limits;
    /* Each "reason" and "expires". Perhaps the arrays "cases", "rules", "defects", "causes" and
     * "variants"; the texts "check", "library", "target" and "approved_by". Worked out from those:
     * "overruns", "cause_bits", and the "grounds" that a waived case records. */
    json_t *waivers;
    json_t *warnings; /* sentences */
};

/* Whether a limit or a waiver is for this target. */
bool mb_profile_is_for(const json_t *item, const char *target);

/* Whether a limit binds one of a target's "measure" records, among all of them. */
bool mb_limit_binds(const json_t *limit, const json_t *measure, const json_t *measures);

/* Add "ranks" to parameters that call for a larger job. */
void mb_limit_size_job(json_t *params);

/* A waiver holds to the end of its last day, in UTC. */
bool mb_waiver_expired(const json_t *waiver);

/* Whether it has neither expired nor been left as a draft, with an empty "approved_by". */
bool mb_waiver_in_force(const json_t *waiver);

/* Whether it is for this target and library. described is the "target" record, or NULL. */
bool mb_waiver_binds(const json_t *waiver, const char *target, const json_t *described);

/* Each of these asks more than the one before: that a record is of the waiver's cases and rules;
 * that its failure fits all the waiver's keys; and that the failure, if grave, is known or named.
 */
bool mb_waiver_concerns(const json_t *waiver, const struct mb_case_record *record);
bool mb_waiver_fits(const json_t *waiver, const struct mb_case_record *record);
bool mb_waiver_covers(const json_t *waiver, const struct mb_case_record *record);

/* The value of a waiver's "cause" that names this failure. */
const char *mb_waiver_cause_of(const struct mb_case_record *record);

/* A new entry for the "waivers" of a verdict. */
json_t *mb_waiver_entry(json_t *waiver, enum mb_waiver_state state);

#endif
