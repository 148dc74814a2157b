/* Running a case's body on ranks, and resuming it in new ones after a hang or a crash. */
#include "conformance/run.h"
#include "conformance/variant.h"
#include "impl/util/clock.h"
#include "results/value.h"
#include <matchbench/transport.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What one case may lose to hangs and restarts before it is left unfinished, in timeouts. */
#define CASE_ALLOWANCE 2

/* The same for all of a target's advisory failures, which must never cost it its certificate. */
#define ADVISORY_ALLOWANCE 5

struct attempts {
    struct mb_drive *d;
    json_t *args;
    json_t *avoid;     /* in args: the variants of known defects that cost a restart */
    size_t from;       /* the next variant to run */
    size_t stride;     /* how far to jump after the next restart for a new failure */
    double lost;       /* seconds */
    long failed;       /* the variant of this attempt's latest mismatch, or -1 */
    const char *known; /* the variants of the known defect that it was, or NULL */
    bool advisory;     /* the rule that it broke is not required */
};

/* A label that MB_LABEL_FORMAT made. */
struct place {
    size_t number;
    const char *rule;
    const char *variant;
    const char *doing;
};

static void record(struct attempts *a, const struct mb_failure *failure)
{
    const struct mb_rule *rule = mb_rule_find(failure->rule);
    a->advisory = rule != NULL && !mb_rule_required(rule, a->d->run->attr.family);
    a->known = mb_drive_record(a->d, failure);
}

static void take_event(void *context, int rank, json_t *event)
{
    struct attempts *a = context;
    if (json_object_get(event, "skip") != NULL) {
        mb_drive_skip(a->d, "%s", mb_field_text(event, "skip"));
    } else if (json_object_get(event, "note") != NULL) {
        mb_drive_note(a->d, mb_field_text(event, "note"),
                      json_incref(json_object_get(event, "value")));
    } else if (json_object_get(event, "gave_up") != NULL) {
        mb_fail(MB_ERR_NOMEM, "%s", mb_field_text(event, "gave_up"));
        mb_drive_give_up(a->d);
    } else {
        struct mb_failure failure = {
            .rule = mb_field_text(event, "rule"),
            .cause = mb_field_text(event, "cause"),
            .variant = mb_field_text(event, "variant"),
            .way = mb_field_text(event, "way"),
            .expected = mb_field_text(event, "expected"),
            .seen = mb_field_text(event, "seen"),
            .rank = rank,
        };
        a->failed = (long)json_integer_value(json_object_get(event, "failed"));
        record(a, &failure);
        mb_drive_count(a->d, 1);
    }
}

/* It cuts the label up. A rank that has not labelled this case yet is before its first variant. */
static struct place read_label(const struct attempts *a, char *label)
{
    char *rest = label;
    const char *number = strsep(&rest, "|");
    const char *rule = strsep(&rest, "|");
    const char *variant = strsep(&rest, "|");
    if (rest == NULL || number[0] != '#' || mb_rule_find(rule) == NULL)
        return (struct place){0, a->d->def->rule, mb_field_text(a->args, "keys"), ""};
    return (struct place){strtoul(number + 1, NULL, 10), rule, variant, rest};
}

/* The supervisor quotes other ranks' labels, of which only the last part is for people. */
static void shorten_labels(char *detail)
{
    for (char *start = detail; (start = strstr(start, "(#")) != NULL;) {
        char *doing = ++start;
        for (int bars = 0; bars < 3 && doing != NULL; bars++)
            doing = strchr(doing + 1, '|');
        if (doing != NULL)
            memmove(start, doing + 1, strlen(doing + 1) + 1);
    }
}

/* Whether the target may lawfully hold up what follows an unreceived message, and a trial shows
 * that it does. Any other target has no such excuse for a hang. */
static bool may_hold_up(struct mb_run *run)
{
    const struct mb_case_def *def = mb_case_find("progress/passes_unreceived_messages");
    if (mb_rule_required(mb_rule_find(def->rule), run->attr.family))
        return false;
    if (!run->passing_tried) {
        struct mb_drive trial;
        mb_drive_begin(&trial, run, def);
        mb_drive_body(&trial, def->ranks);
        run->holds_up = trial.unfinished || json_object_size(trial.failures) > 0;
        run->passing_tried = true;
        mb_drive_drop(&trial);
    }
    return run->holds_up;
}

/* Record why the ranks stopped, unless a mismatch explains it. Returns the variant's number. */
static size_t record_stop(struct attempts *a, struct mb_job_outcome *outcome)
{
    struct place place = read_label(a, outcome->label);
    bool hung = outcome->state == MB_JOB_HUNG;
    bool crashed = outcome->state == MB_JOB_CRASHED;
    if (!crashed && a->failed == (long)place.number)
        return place.number;
    if (hung && a->d->def->passes && may_hold_up(a->d->run))
        place.rule = "progress.passes";
    shorten_labels(outcome->detail);
    char seen[sizeof outcome->detail + sizeof outcome->label];
    snprintf(seen, sizeof seen, *place.doing != '\0' ? "%s (%s)" : "%s%s", outcome->detail,
             place.doing);
    struct mb_failure failure = {
        .rule = place.rule,
        .cause = hung      ? "timeout"
                 : crashed ? "crash"
                           : "mismatch",
        .variant = place.variant,
        .expected = crashed ? "every rank to live" : "every rank to finish",
        .seen = seen,
        .rank = outcome->rank,
    };
    record(a, &failure);
    return place.number;
}

/* Choose where to go on after the ranks stopped in a variant. False if the case is over. */
static bool plan_resumption(struct attempts *a, size_t number, double cost)
{
    struct mb_run *run = a->d->run;
    mb_run_lose(run, cost, a->advisory);
    a->lost += cost;
    if (number == 0 || number < a->from)
        return false;
    a->from = number + 1;
    if (a->known != NULL && !mb_value_lists(a->avoid, a->known)) {
        json_array_append_new(a->avoid, mb_value_text(a->known));
        mb_drive_skip(a->d, "not run: later variants of a known defect that stops the ranks (%s)",
                      *a->known != '\0' ? a->known : "all");
        a->lost -= cost;
        return *a->known != '\0';
    }
    bool hurried = a->advisory ? run->lost_to_advisories > ADVISORY_ALLOWANCE * run->patience
                               : mb_drive_hurried(a->d);
    if (a->lost > CASE_ALLOWANCE * run->site.timeout || hurried) {
        mb_drive_skip(a->d, "not run: any variants after the last failure, to save time");
        return false;
    }
    if (a->stride > 0)
        mb_drive_skip(a->d, "not run: some variants next to those that stopped the ranks");
    a->from += a->stride;
    a->stride = 2 * a->stride + 1;
    return true;
}

/* Add up what the ranks returned. False unless a fresh case has variants left. */
static bool take_results(struct attempts *a, json_t *results)
{
    size_t ran = 0, left_at = 0, i;
    json_t *result;
    json_array_foreach (results, i, result) {
        mb_drive_count(a->d, json_integer_value(json_object_get(result, "checks")));
        ran = mb_max(ran, json_integer_value(json_object_get(result, "ran")));
        left_at = mb_max(left_at, json_integer_value(json_object_get(result, "left_at")));
    }
    json_decref(results);
    a->d->variants += ran;
    a->from = left_at;
    return left_at != 0;
}

/* Returns whether another attempt is to follow. */
static bool attempt(struct attempts *a, int ranks)
{
    struct mb_run *run = a->d->run;
    uint64_t before = mb_clock_ns();
    if (mb_run_start_job(a->d, ranks) != MB_OK) {
        mb_drive_give_up(a->d);
        mb_run_lose(run, (double)(mb_clock_ns() - before) / 1e9, false);
        return false;
    }
    uint64_t started = mb_clock_ns();
    double start_cost = (double)(started - before) / 1e9;
    json_object_set_new(a->args, "from", json_integer((json_int_t)a->from));
    a->failed = -1;
    struct mb_job_outcome outcome;
    mb_job_run(run->job, "run_case", a->args, take_event, a, &outcome);
    /* Ranks that have failed may hold stray messages, and ranks that have met an error may be in
     * no defined state. Neither must fail another case. */
    if (outcome.state != MB_JOB_DONE || a->failed >= 0 || a->d->def->fresh ||
        a->d->def->aftermath != NULL)
        mb_run_stop_job(run);
    if (outcome.state == MB_JOB_DONE)
        return take_results(a, outcome.results);
    a->d->unfinished |= outcome.state == MB_JOB_INTERRUPTED;
    if (a->d->unfinished)
        return false;
    double waited =
        outcome.state == MB_JOB_HUNG ? run->site.timeout : (double)(mb_clock_ns() - started) / 1e9;
    double cost = start_cost + fmin(waited, run->site.timeout);
    return plan_resumption(a, record_stop(a, &outcome), cost);
}

void mb_drive_body(struct mb_drive *d, int ranks)
{
    const struct mb_run *run = d->run;
    const struct mb_certify *options = run->options;
    const char *pattern = d->def->proves == 0 ? options->variants : NULL;
    struct attempts a = {.d = d, .avoid = json_array()};
    a.args = json_pack("{s:s, s:I, s:I, s:b, s:b, s:b, s:f, s:f, s:o, s:s, s:o, s:o}", "case",
                       d->def->name, "seed", (json_int_t)options->seed, "capabilities",
                       (json_int_t)run->attr.capabilities, "quick", options->quick, "thorough",
                       options->thorough, "stop", options->stop_at_failure, "soak", options->soak,
                       "timeout", run->site.timeout, "engines", mb_value_text(options->engines),
                       "keys", run->keys, "pattern", mb_value_text(pattern), "avoid", a.avoid);
    while (!mb_run_over(run) && attempt(&a, ranks))
        continue;
    d->unfinished |= mb_interrupted();
    json_decref(a.args);
}
