/* Running a case's body on ranks, and resuming it in new ones after a hang or a crash. */
#include "conformance/case_task.h"
#include "conformance/profile/profile.h"
#include "conformance/runner/state.h"
#include "support/globs.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

#define TRIES_WHEN_PAUSED 5

/* A failure that stands only if no rank was stopped meanwhile. */
struct missed_deadline {
    int rank;
    struct mb_case_event event;
};

struct attempts {
    struct mb_case_result *r;
    struct mb_case_args args; /* of the next attempt */
    size_t *skipped;          /* the numbers of variants that the body skipped */
    size_t skipped_count;
    struct missed_deadline *missed; /* in this attempt */
    size_t missed_count;
    size_t broken_off; /* variants that an advisory failure ended before their required checks */
    unsigned stops;
    unsigned pauses;
    bool has_variants;
    bool made_gpu_buffer;
    char last_stop[MB_VARIANT_MAX]; /* the variant that stopped the ranks last */

    long failed;               /* the variant of this attempt's latest failure, or -1 */
    struct mb_recorded weight; /* of its failures, the worst */
};

static void record(struct attempts *a, size_t number, const struct mb_failure *failure)
{
    struct mb_recorded weight = mb_case_result_record(a->r, failure);
    if (a->failed != (long)number || !a->weight.rejects)
        a->weight = weight;
    a->failed = (long)number;
}

static void record_event(struct attempts *a, int rank, const struct mb_case_event *event)
{
    struct mb_failure failure = {
        .signature = {.rule = event->rule, .check = event->name},
        .variant = event->variant,
        .expected = event->expected,
        .seen = event->text,
        .rank = rank,
    };
    record(a, event->number, &failure);
    mb_case_result_count(a->r, 1);
}

static bool is_skipped(const struct attempts *a, size_t number)
{
    for (size_t i = 0; i < a->skipped_count; i++)
        if (a->skipped[i] == number)
            return true;
    return false;
}

static void note_skipped(struct attempts *a, size_t number)
{
    if (is_skipped(a, number))
        return;
    a->skipped = mb_memory_or_exit(reallocarray(a->skipped, a->skipped_count + 1, sizeof number));
    a->skipped[a->skipped_count++] = number;
}

/* The deadline may be the case's, or the one after which the target gives a peer up. */
static bool rests_on_a_deadline(const char *check)
{
    return mb_globs_fit(MB_CHECK_TIMED "*, *.peer_lost, *.error", check);
}

static void take_failure(struct attempts *a, int rank, const struct mb_case_event *event)
{
    if (!rests_on_a_deadline(event->name)) {
        record_event(a, rank, event);
        return;
    }
    a->missed = mb_memory_or_exit(reallocarray(a->missed, a->missed_count + 1, sizeof *a->missed));
    a->missed[a->missed_count++] = (struct missed_deadline){rank, *event};
}

static void take_event(void *context, int rank, json_t *packed)
{
    struct attempts *a = context;
    struct mb_case_event event = mb_case_event_unpack(packed);
    switch (event.kind) {
    case MB_EVENT_SKIP:
        mb_case_result_skip(a->r, "%s", event.text);
        note_skipped(a, event.number);
        break;
    case MB_EVENT_GAVE_UP:
        mb_fail(MB_ERR_NOMEM, "%s", event.text);
        mb_case_result_give_up(a->r);
        break;
    case MB_EVENT_NOTE_NUMBER: mb_case_result_note_number(a->r, event.name, event.value); break;
    case MB_EVENT_NOTE_FLAG: mb_case_result_note_flag(a->r, event.name, event.value); break;
    default: take_failure(a, rank, &event);
    }
}

/* A deadline means nothing if ranks were stopped meanwhile. True if its variant is to run again. */
static bool settle_deadlines(struct attempts *a)
{
    bool again = a->missed_count > 0 && mb_job_was_paused(a->r->run->job);
    for (size_t i = 0; i < a->missed_count && !again; i++)
        record_event(a, a->missed[i].rank, &a->missed[i].event);
    if (again)
        a->args.from = mb_max(a->args.from, a->missed[0].event.number);
    if (again && ++a->pauses == TRIES_WHEN_PAUSED) {
        mb_fail(MB_ERR_SYSTEM, "its ranks were stopped each time that it was timed");
        mb_case_result_give_up(a->r);
    }
    a->missed_count = 0;
    return again;
}

static void set_rule(struct mb_rank_place *place, const char *rule)
{
    snprintf(place->rule, sizeof place->rule, "%s", rule);
}

/* A rank that has set no place in this case yet is before its first variant. */
static struct mb_rank_place place_of(const struct attempts *a, const struct mb_job_outcome *outcome)
{
    if (mb_rule_find(outcome->place.rule) != NULL)
        return outcome->place;
    struct mb_rank_place first = {0};
    set_rule(&first, a->r->def->rule);
    snprintf(first.variant, sizeof first.variant, "%s", a->args.keys);
    return first;
}

/* Whether the target may lawfully hold up what follows an unreceived message, and a trial shows
 * that it does. Any other target has no such excuse for a hang. */
static bool may_hold_up(struct mb_certify_state *run)
{
    const struct mb_case_def *def = mb_case_in_role(MB_CASE_TRIES_PASSING);
    if (mb_budget_requires(run, def->rule))
        return false;
    if (!run->passing_tried) {
        struct mb_case_result trial;
        mb_case_result_begin(&trial, run, def);
        mb_resume_case(&trial, def->ranks);
        run->holds_up = trial.failures.count > 0;
        run->passing_tried = true;
        mb_case_result_drop(&trial);
    }
    return run->holds_up;
}

/* What holds up the messages behind one of some size does so behind a longer one too. */
static void omit_held_up(struct attempts *a, const struct mb_rank_place *place)
{
    char size[MB_VARIANT_MAX], pattern[MB_VARIANT_MAX + 8];
    if (mb_variant_value(place->variant, "size", size)) {
        snprintf(pattern, sizeof pattern, "size=%s..", size);
        mb_case_args_omit(&a->args, MB_FATE_LAWFUL, a->args.from, pattern);
    }
    note_skipped(a, place->number);
    mb_case_result_skip(a->r, "not run: variants in which the target lawfully holds up a message");
}

/* Whether the ranks stopped because of a failure that is on record, or as they were told to. */
static bool is_explained(const struct attempts *a, const struct mb_rank_place *place,
                         enum mb_job_state state)
{
    if (state == MB_JOB_CRASHED)
        return false;
    if (state == MB_JOB_ABANDONED)
        return a->failed == (long)place->number || (a->args.required_only && place->required_done);
    return a->failed == (long)place->number &&
           (a->weight.rejects || !mb_budget_requires(a->r->run, place->rule));
}

static void record_stop(struct attempts *a, const struct mb_rank_place *place,
                        const struct mb_job_outcome *outcome)
{
    char seen[sizeof outcome->detail + sizeof place->activity + 3];
    snprintf(seen, sizeof seen, *place->activity != '\0' ? "%s (%s)" : "%s%s", outcome->detail,
             place->activity);
    struct mb_failure failure = {
        .signature = {.rule = place->rule, .check = *place->check != '\0' ? place->check : "call"},
        .variant = place->variant,
        .seen = seen,
    };
    mb_failure_from_outcome(&failure, outcome);
    record(a, place->number, &failure);
}

/* Of the many calls and types that a case may try, one that stops the ranks must not cost the
 * others their turn. So only variants that have all that the last two stops share are left out. */
static void omit_alike(struct attempts *a, const struct mb_rank_place *place)
{
    char shared[MB_VARIANT_MAX];
    mb_variant_shared(a->last_stop, place->variant, shared);
    bool same_call = mb_variant_value(shared, "call", (char[MB_VARIANT_MAX]){0});
    snprintf(a->last_stop, sizeof a->last_stop, "%s", place->variant);
    if (!same_call || !mb_budget_may_cut(a->r))
        return;
    mb_case_args_omit(&a->args, MB_FATE_CUT, a->args.from, shared);
    mb_case_result_skip(a->r, "not run: later variants with %s, to save time", shared);
}

/* Choose what to leave out of the rest of the case. */
static void plan_rest(struct attempts *a, const struct mb_rank_place *place)
{
    struct mb_case_result *r = a->r;
    if (a->failed != (long)place->number)
        return;
    bool enough = mb_budget_stops_enough(r->def, ++a->stops);
    if (r->def->many_calls && a->weight.known == NULL)
        omit_alike(a, place);
    if (a->weight.known != NULL && (a->weight.rejects || mb_budget_may_cut(r))) {
        mb_case_args_omit(&a->args, a->weight.rejects ? MB_FATE_PRESUMED : MB_FATE_CUT,
                          a->args.from, a->weight.known);
        mb_case_result_skip(r,
                            "not run: later variants of a known defect that stops the ranks (%s)",
                            *a->weight.known != '\0' ? a->weight.known : "all");
    }
    if (enough && mb_budget_may_cut(r)) {
        mb_case_args_omit(&a->args, MB_FATE_CUT, a->args.from, "");
        mb_case_result_skip(r, "not run: any variants after the last failure, to save time");
    } else if (enough && place->required_done && !a->args.required_only) {
        a->args.required_only = true;
        mb_case_result_skip(r, "not run: the advisory checks of later variants, to save time");
    }
}

/* The ranks stopped in mid-case. Returns whether it goes on. */
static bool take_stop(struct attempts *a, const struct mb_job_outcome *outcome)
{
    struct mb_case_result *r = a->r;
    struct mb_rank_place place = place_of(a, outcome);
    bool declined = outcome->state == MB_JOB_ABANDONED && is_skipped(a, place.number);
    bool explained = declined || is_explained(a, &place, outcome->state);
    bool held_up = !explained && outcome->state == MB_JOB_HUNG && r->def->waits_behind_unreceived &&
                   may_hold_up(r->run);
    if (held_up)
        set_rule(&place, mb_case_in_role(MB_CASE_TRIES_PASSING)->rule);
    if (!explained)
        record_stop(a, &place, outcome);
    bool advisory = !mb_budget_requires(r->run, place.rule) && !a->weight.rejects;
    bool lawful = held_up || declined;
    if (advisory && !lawful && !place.required_done && mb_budget_must_finish(r->run, r->def)) {
        a->broken_off++;
        mb_case_result_skip(r, "an advisory failure ended a variant before its required checks");
    }
    if (place.number == 0 || place.number < a->args.from) {
        /* Outside any variant. Those that were still to come cannot be counted, nor run. */
        r->planned = lawful && !a->has_variants ? 0 : mb_max(a->args.from, 1);
        r->ran = a->has_variants || lawful ? 0 : 1 - a->broken_off;
        r->presumed = r->has_known_defect ? r->planned - r->ran : 0;
        return false;
    }
    a->has_variants = true;
    a->args.from = place.number + 1;
    if (held_up)
        omit_held_up(a, &place);
    else
        plan_rest(a, &place);
    return true;
}

/* Add up what the ranks returned. False unless a case with .fresh_ranks has variants left. */
static bool take_results(struct attempts *a, json_t *results)
{
    struct mb_case_result *r = a->r;
    size_t fates[MB_FATE_COUNT] = {0}, left_at = 0, i;
    json_t *result;
    json_array_foreach (results, i, result) {
        struct mb_case_counts counts = mb_case_counts_unpack(result);
        mb_case_result_count(r, counts.checks);
        a->made_gpu_buffer |= counts.gpu_buffers > 0;
        left_at = mb_max(left_at, counts.left_at);
        for (size_t fate = 0; fate < MB_FATE_COUNT; fate++)
            fates[fate] = mb_max(fates[fate], counts.fates[fate]);
    }
    size_t reached = fates[MB_FATE_REACHED];
    reached -= mb_min(reached, a->skipped_count);
    r->planned = reached + fates[MB_FATE_PRESUMED] + fates[MB_FATE_CUT];
    r->presumed = fates[MB_FATE_PRESUMED];
    r->ran = left_at != 0 ? 0 : reached - mb_min(reached, a->broken_off);
    a->args.from = left_at;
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
    else if (a->failed >= 0 || r->def->fresh_ranks || r->def->aftermath != NULL)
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
    a->failed = -1;
    a->weight = (struct mb_recorded){0};
    struct mb_job_outcome outcome;
    json_t *bytes = mb_job_pack_file(r->run->job, a->args.object);
    a->args.object_bytes = bytes;
    json_t *args = mb_case_args_pack(&a->args);
    json_decref(bytes);
    mb_job_run(r->run->job, "run_case", args, take_event, a, &outcome);
    json_decref(args);
    bool again = settle_deadlines(a);
    bool done = outcome.state == MB_JOB_DONE && !again;
    release_ranks(a, done);
    if (outcome.state == MB_JOB_INTERRUPTED || outcome.state == MB_JOB_SUSPENDED) {
        mb_fail(MB_ERR_SYSTEM, "%s", outcome.detail);
        mb_case_result_give_up(r);
    }
    bool more = !r->unfinished &&
                (again || (done ? take_results(a, outcome.results) : take_stop(a, &outcome)));
    if (more && done) /* the next variant is for new ranks */
        mb_jobs_kill(r->run);
    json_decref(outcome.results);
    return more;
}

/* Sizes are drawn round them, so a reproducer needs them too. */
static void note_thresholds(struct mb_case_result *r, const size_t *thresholds)
{
    char text[MB_MAX_THRESHOLDS * 24] = "";
    for (size_t i = 0; i < MB_MAX_THRESHOLDS && thresholds[i] != 0; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%zu", i > 0 ? ", " : "",
                 thresholds[i]);
    if (*text != '\0')
        mb_case_result_note_text(r, MB_NOTE_THRESHOLDS, text);
}

void mb_resume_case(struct mb_case_result *r, int ranks)
{
    const struct mb_certify_state *run = r->run;
    const struct mb_certify *options = run->options;
    struct attempts a = {.r = r};
    a.args = (struct mb_case_args){
        .name = r->def->name,
        .seed = options->seed,
        .capabilities = run->attr.capabilities,
        .quick = options->quick,
        .thorough = options->thorough,
        .soak = options->soak,
        .timeout = mb_site_timeout(options->site),
        .keys = run->keys,
        .pattern = r->def->proves == 0 ? options->variants : NULL,
        .asked = run->asked,
        .planted = options->layer,
        .stop_at_failure = options->stop_at_failure,
        .may_be_waived =
            options->profile != NULL && mb_profile_may_waive(options->profile, options->target),
    };
    if (r->def->site != NULL && r->def->role != MB_CASE_READS_VARIABLES)
        mb_site_cases_thresholds(r->run, a.args.thresholds, MB_MAX_THRESHOLDS);
    mb_budget_omit_known_hangs(r, &a.args);
    struct mb_path object;
    if (r->def->site != NULL && mb_site_cases_build(run, r->def->site, &object) != MB_OK)
        mb_case_result_give_up(r);
    else if (r->def->site != NULL)
        a.args.object = object.text;
    while (!r->unfinished && !mb_budget_over(run) && attempt(&a, ranks))
        continue;
    r->unfinished |= mb_interrupted();
    if (mb_pairing_kinds(run->pairing) != 0 && !a.made_gpu_buffer && r->failures.count == 0 &&
        r->ran > 0 && r->ran == r->planned && r->def->proves == 0) {
        mb_case_result_progress(r, 0, 0);
        mb_case_result_skip(r, "it has no buffer in that memory");
    }
    if (r->failures.count > 0)
        note_thresholds(r, a.args.thresholds);
    mb_case_args_free(&a.args);
    free(a.skipped);
    free(a.missed);
}
