/* Running a case's body on ranks, and resuming it in new ones after a hang or a crash. */
#include "conformance/profile/profile.h"
#include "conformance/rank/task.h"
#include "conformance/runner/state.h"
#include "support/globs.h"
#include "support/json.h"
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

#define PASSING_CASE "progress/passes_unreceived_messages"
#define TRIES_WHEN_PAUSED 5

struct attempts {
    struct mb_case_result *r;
    json_t *args;
    json_t *omit;      /* in args: see struct mb_case */
    json_t *skipped;   /* the numbers of variants that the body skipped */
    json_t *timed;     /* this attempt's missed deadlines: each an event, with its "rank" */
    size_t from;       /* the next variant to run */
    size_t broken_off; /* variants that an advisory failure ended before their required checks */
    unsigned stops;
    unsigned pauses;
    bool has_variants;
    bool required_only; /* see struct mb_case */

    long failed;               /* the variant of this attempt's latest failure, or -1 */
    struct mb_recorded weight; /* of its failures, the worst */
};

/* A label that MB_LABEL_FORMAT made. */
struct place {
    size_t number;
    bool required_done;
    const char *rule;
    const char *check;
    const char *variant;
    const char *doing;
};

enum { LABEL_FIELDS = 5 }; /* before the last */

static void record(struct attempts *a, size_t number, const struct mb_failure *failure)
{
    struct mb_recorded weight = mb_case_result_record(a->r, failure);
    if (a->failed != (long)number || !a->weight.rejects)
        a->weight = weight;
    a->failed = (long)number;
}

static size_t count_in(const json_t *object, const char *key)
{
    return (size_t)json_integer_value(json_object_get(object, key));
}

static void record_event(struct attempts *a, int rank, const json_t *event)
{
    struct mb_failure failure = {
        .signature = {.rule = mb_field_text(event, "rule"), .check = mb_field_text(event, "check")},
        .variant = mb_field_text(event, "variant"),
        .expected = mb_field_text(event, "expected"),
        .seen = mb_field_text(event, "seen"),
        .rank = rank,
    };
    record(a, count_in(event, "failed"), &failure);
    mb_case_result_count(a->r, 1);
}

static bool is_skipped(const struct attempts *a, size_t number)
{
    size_t i;
    json_t *skipped;
    json_array_foreach (a->skipped, i, skipped)
        if ((size_t)json_integer_value(skipped) == number)
            return true;
    return false;
}

static void note_skipped(struct attempts *a, size_t number)
{
    if (!is_skipped(a, number))
        json_array_append_new(a->skipped, json_integer((json_int_t)number));
}

/* The deadline may be the case's, or the one after which the target gives a peer up. */
static bool rests_on_a_deadline(const char *check)
{
    return mb_globs_fit(MB_CHECK_TIMED "*, *.peer_lost, *.error", check);
}

static void take_event(void *context, int rank, json_t *event)
{
    struct attempts *a = context;
    if (json_object_get(event, "skip") != NULL) {
        mb_case_result_skip(a->r, "%s", mb_field_text(event, "skip"));
        note_skipped(a, count_in(event, "number"));
    } else if (json_object_get(event, "note") != NULL) {
        mb_case_result_note(a->r, mb_field_text(event, "note"),
                            json_incref(json_object_get(event, "value")));
    } else if (json_object_get(event, "gave_up") != NULL) {
        mb_fail(MB_ERR_NOMEM, "%s", mb_field_text(event, "gave_up"));
        mb_case_result_give_up(a->r);
    } else if (rests_on_a_deadline(mb_field_text(event, "check"))) {
        json_object_set_new(event, "rank", json_integer(rank));
        json_array_append(a->timed, event);
    } else {
        record_event(a, rank, event);
    }
}

/* A deadline means nothing if ranks were stopped meanwhile. True if its variant is to run again. */
static bool settle_deadlines(struct attempts *a)
{
    bool again = json_array_size(a->timed) > 0 && mb_job_was_paused(a->r->run->job);
    size_t i;
    json_t *event;
    json_array_foreach (a->timed, i, event)
        if (!again)
            record_event(a, (int)count_in(event, "rank"), event);
    if (again)
        a->from = mb_max(a->from, count_in(json_array_get(a->timed, 0), "failed"));
    if (again && ++a->pauses == TRIES_WHEN_PAUSED) {
        mb_fail(MB_ERR_SYSTEM, "its ranks were stopped each time that it was timed");
        mb_case_result_give_up(a->r);
    }
    json_array_clear(a->timed);
    return again;
}

/* It cuts the label up. A rank that has not labelled this case yet is before its first variant. */
static struct place read_label(const struct attempts *a, char *label)
{
    const char *fields[LABEL_FIELDS];
    for (size_t i = 0; i < LABEL_FIELDS; i++)
        fields[i] = strsep(&label, "|");
    if (label == NULL || fields[0][0] != '#' || mb_rule_find(fields[2]) == NULL)
        return (struct place){0, false, a->r->def->rule, "", a->r->run->keys, ""};
    return (struct place){strtoul(fields[0] + 1, NULL, 10),
                          fields[1][0] == '1',
                          fields[2],
                          fields[3],
                          fields[4],
                          label};
}

/* The supervisor quotes other ranks' labels, of which only the last part is for people. */
static void shorten_labels(char *detail)
{
    for (char *start = detail; (start = strstr(start, "(#")) != NULL;) {
        char *doing = ++start;
        for (int bars = 0; bars < LABEL_FIELDS && doing != NULL; bars++)
            doing = strchr(doing + 1, '|');
        if (doing != NULL)
            memmove(start, doing + 1, strlen(doing + 1) + 1);
    }
}

/* Whether the target may lawfully hold up what follows an unreceived message, and a trial shows
 * that it does. Any other target has no such excuse for a hang. */
static bool may_hold_up(struct mb_certify_state *run)
{
    const struct mb_case_def *def = mb_case_find(PASSING_CASE);
    if (mb_budget_requires(run, def->rule))
        return false;
    if (!run->passing_tried) {
        struct mb_case_result trial;
        mb_case_result_begin(&trial, run, def);
        mb_resume_case(&trial, def->ranks);
        run->holds_up = json_object_size(trial.failures) > 0;
        run->passing_tried = true;
        mb_case_result_drop(&trial);
    }
    return run->holds_up;
}

static void omit(struct attempts *a, enum mb_fate fate, const char *pattern)
{
    json_array_append_new(a->omit, json_pack("{si so sI}", "fate", fate, "pattern",
                                             mb_json_text(pattern), "from", (json_int_t)a->from));
}

/* What holds up the messages behind one of some size does so behind a longer one too. */
static void omit_held_up(struct attempts *a, const struct place *place)
{
    json_t *variant = mb_variant_object(place->variant);
    char pattern[64];
    snprintf(pattern, sizeof pattern, "size=%zu..", count_in(variant, "size"));
    if (json_object_get(variant, "size") != NULL)
        omit(a, MB_FATE_LAWFUL, pattern);
    json_decref(variant);
    note_skipped(a, place->number);
    mb_case_result_skip(a->r, "not run: variants in which the target lawfully holds up a message");
}

/* Whether the ranks stopped because of a failure that is on record, or as they were told to. */
static bool is_explained(const struct attempts *a, const struct place *place,
                         enum mb_job_state state)
{
    if (state == MB_JOB_CRASHED)
        return false;
    if (state == MB_JOB_ABANDONED)
        return a->failed == (long)place->number || (a->required_only && place->required_done);
    return a->failed == (long)place->number &&
           (a->weight.rejects || !mb_budget_requires(a->r->run, place->rule));
}

static void record_stop(struct attempts *a, const struct place *place,
                        struct mb_job_outcome *outcome)
{
    shorten_labels(outcome->detail);
    char seen[sizeof outcome->detail + sizeof outcome->label];
    snprintf(seen, sizeof seen, *place->doing != '\0' ? "%s (%s)" : "%s%s", outcome->detail,
             place->doing);
    struct mb_failure failure = {
        .signature = {.rule = place->rule, .check = *place->check != '\0' ? place->check : "call"},
        .variant = place->variant,
        .seen = seen,
    };
    mb_failure_from_outcome(&failure, outcome);
    record(a, place->number, &failure);
}

/* Choose what to leave out of the rest of the case. */
static void plan_rest(struct attempts *a, const struct place *place)
{
    struct mb_case_result *r = a->r;
    if (a->failed != (long)place->number)
        return;
    bool enough = mb_budget_stops_enough(++a->stops);
    if (a->weight.known != NULL && (a->weight.rejects || mb_budget_may_cut(r))) {
        omit(a, a->weight.rejects ? MB_FATE_PRESUMED : MB_FATE_CUT, a->weight.known);
        mb_case_result_skip(r,
                            "not run: later variants of a known defect that stops the ranks (%s)",
                            *a->weight.known != '\0' ? a->weight.known : "all");
    }
    if (enough && mb_budget_may_cut(r)) {
        omit(a, MB_FATE_CUT, "");
        mb_case_result_skip(r, "not run: any variants after the last failure, to save time");
    } else if (enough && place->required_done && !a->required_only) {
        a->required_only = true;
        mb_case_result_skip(r, "not run: the advisory checks of later variants, to save time");
    }
}

/* The ranks stopped in mid-case. Returns whether it goes on. */
static bool take_stop(struct attempts *a, struct mb_job_outcome *outcome)
{
    struct mb_case_result *r = a->r;
    struct place place = read_label(a, outcome->label);
    bool declined = outcome->state == MB_JOB_ABANDONED && is_skipped(a, place.number);
    bool explained = declined || is_explained(a, &place, outcome->state);
    bool held_up =
        !explained && outcome->state == MB_JOB_HUNG && r->def->passes && may_hold_up(r->run);
    if (held_up)
        place.rule = mb_case_find(PASSING_CASE)->rule;
    if (!explained)
        record_stop(a, &place, outcome);
    bool advisory = !mb_budget_requires(r->run, place.rule) && !a->weight.rejects;
    bool lawful = held_up || declined;
    if (advisory && !lawful && !place.required_done && mb_budget_must_finish(r->run, r->def)) {
        a->broken_off++;
        mb_case_result_skip(r, "an advisory failure ended a variant before its required checks");
    }
    if (place.number == 0 || place.number < a->from) {
        /* Outside any variant. Those that were still to come cannot be counted, nor run. */
        r->planned = lawful && !a->has_variants ? 0 : mb_max(a->from, 1);
        r->ran = a->has_variants || lawful ? 0 : 1 - a->broken_off;
        r->presumed = r->has_known_defect ? r->planned - r->ran : 0;
        return false;
    }
    a->has_variants = true;
    a->from = place.number + 1;
    if (held_up)
        omit_held_up(a, &place);
    else
        plan_rest(a, &place);
    return true;
}

/* Add up what the ranks returned. False unless a fresh case has variants left. */
static bool take_results(struct attempts *a, json_t *results)
{
    struct mb_case_result *r = a->r;
    size_t fates[MB_FATE_COUNT] = {0}, left_at = 0, i;
    json_t *result;
    json_array_foreach (results, i, result) {
        mb_case_result_count(r, count_in(result, "checks"));
        left_at = mb_max(left_at, count_in(result, "left_at"));
        for (size_t fate = 0; fate < MB_FATE_COUNT; fate++)
            fates[fate] =
                mb_max(fates[fate],
                       json_integer_value(json_array_get(json_object_get(result, "fates"), fate)));
    }
    size_t reached = fates[MB_FATE_REACHED];
    reached -= mb_min(reached, json_array_size(a->skipped));
    r->planned = reached + fates[MB_FATE_PRESUMED] + fates[MB_FATE_CUT];
    r->presumed = fates[MB_FATE_PRESUMED];
    r->ran = left_at != 0 ? 0 : reached - mb_min(reached, a->broken_off);
    a->from = left_at;
    a->has_variants |= left_at != 0;
    return left_at != 0;
}

/* Ranks that have failed may hold stray messages, and ranks that have met an error may be in no
 * defined state. Neither must fail another case. */
static void release_ranks(struct attempts *a, bool done)
{
    struct mb_case_result *r = a->r;
    if (!done || (a->failed >= 0 && a->weight.rejects))
        mb_jobs_kill(r->run);
    else if (a->failed >= 0 || r->def->fresh || r->def->aftermath != NULL)
        mb_jobs_close(r->run, r);
}

/* Returns whether another attempt is to follow. */
static bool attempt(struct attempts *a, int ranks)
{
    struct mb_case_result *r = a->r;
    if (mb_jobs_start(r, ranks) != MB_OK) {
        mb_case_result_give_up(r);
        return false;
    }
    json_object_set_new(a->args, "from", json_integer((json_int_t)a->from));
    json_object_set_new(a->args, "required_only", json_boolean(a->required_only));
    a->failed = -1;
    a->weight = (struct mb_recorded){0};
    struct mb_job_outcome outcome;
    mb_job_run(r->run->job, "run_case", a->args, take_event, a, &outcome);
    bool again = settle_deadlines(a);
    bool done = outcome.state == MB_JOB_DONE && !again;
    release_ranks(a, done);
    if (outcome.state == MB_JOB_INTERRUPTED || outcome.state == MB_JOB_SUSPENDED) {
        shorten_labels(outcome.detail);
        mb_fail(MB_ERR_SYSTEM, "%s", outcome.detail);
        mb_case_result_give_up(r);
    }
    bool more = !r->unfinished &&
                (again || (done ? take_results(a, outcome.results) : take_stop(a, &outcome)));
    json_decref(outcome.results);
    return more;
}

void mb_resume_case(struct mb_case_result *r, int ranks)
{
    const struct mb_certify_state *run = r->run;
    const struct mb_certify *options = run->options;
    const char *pattern = r->def->proves == 0 ? options->variants : NULL;
    bool may_be_waived =
        options->profile != NULL && mb_profile_may_waive(options->profile, options->target);
    struct attempts a = {
        .r = r, .omit = json_array(), .skipped = json_array(), .timed = json_array()};
    a.args = json_pack("{s:s, s:I, s:I, s:b, s:b, s:b, s:f, s:f, s:o, s:s, s:o, s:o, s:O?, s:b}",
                       "case", r->def->name, "seed", (json_int_t)options->seed, "capabilities",
                       (json_int_t)run->attr.capabilities, "quick", options->quick, "thorough",
                       options->thorough, "stop", options->stop_at_failure, "soak", options->soak,
                       "timeout", mb_site_timeout(options->site), "engines",
                       mb_json_text(options->engines), "keys", run->keys, "pattern",
                       mb_json_text(pattern), "omit", a.omit, "asked", run->asked, "may_be_waived",
                       may_be_waived);
    while (!mb_budget_over(run) && attempt(&a, ranks))
        continue;
    r->unfinished |= mb_interrupted();
    json_decref(a.args);
    json_decref(a.skipped);
    json_decref(a.timed);
}
