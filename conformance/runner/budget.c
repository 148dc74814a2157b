/* What a run may leave out to save time. The timeout is the same from start to end, and nothing
 * that could change the verdict is left out: only the rest of a case whose rules are advisory, or
 * of a target that is rejected already. */
#include "conformance/runner/state.h"
#include "support/json.h"

#define STOPS_IN_A_CASE 2
#define STOPS_AMONG_MANY_CALLS 24
#define HANGS_AFTER_REJECTION 40
#define FAILED_STARTS 3

bool mb_budget_requires(const struct mb_certify_state *run, const char *rule)
{
    return mb_rule_promised(rule, 1U << run->attr.family, mb_variant_is_on_device(run->keys)) ||
           mb_json_lists(run->asked, rule);
}

bool mb_budget_must_finish(const struct mb_certify_state *run, const struct mb_case_def *def)
{
    return mb_budget_requires(run, def->rule) ||
           (def->also != NULL && mb_budget_requires(run, def->also));
}

bool mb_budget_may_cut(const struct mb_case_result *r)
{
    return r->run->rejected || !mb_budget_must_finish(r->run, r->def);
}

bool mb_budget_stops_enough(const struct mb_case_def *def, unsigned stops)
{
    return stops >= (def->many_calls ? STOPS_AMONG_MANY_CALLS : STOPS_IN_A_CASE);
}

void mb_budget_note_hang(struct mb_certify_state *run, const struct mb_known *known)
{
    if (known->name == NULL || known->intermittent || *known->variants == '\0')
        return;
    json_t *hang =
        json_pack("{sO so}", "entry", known->entry, "variants", mb_json_text(known->variants));
    size_t i;
    json_t *seen;
    bool is_new = true;
    json_array_foreach (run->known_hangs, i, seen)
        is_new &= !json_equal(seen, hang);
    if (is_new)
        json_array_append(run->known_hangs, hang);
    json_decref(hang);
}

void mb_budget_omit_known_hangs(struct mb_case_result *r, struct mb_case_args *args)
{
    /* What is cut leaves the run incomplete if its defects are waived later. The entries of MPI
     * libraries name calls, in which one hang may hide other defects. */
    bool cut = r->run->rejected && r->def->site == NULL;
    if (!cut && !(r->run->options->quick && r->run->options->expect_known))
        return;
    size_t i;
    json_t *hang;
    json_array_foreach (r->run->known_hangs, i, hang) {
        if (r->def->proves != 0 ||
            !mb_known_lists_case(json_object_get(hang, "entry"), r->def->name))
            continue;
        mb_case_args_omit(args, cut ? MB_FATE_CUT : MB_FATE_PRESUMED, 0,
                          mb_field_text(hang, "variants"));
        mb_case_result_skip(r, "not run: variants of a known hang that has been seen (%s)",
                            mb_field_text(hang, "variants"));
    }
}

const char *mb_budget_why_abandoned(const struct mb_certify_state *run)
{
    if (run->unreachable)
        return "the ranks cannot exchange a message";
    if (run->failed_starts >= FAILED_STARTS)
        return "the ranks no longer start";
    return run->hangs >= HANGS_AFTER_REJECTION ? "the target is rejected, and keeps hanging" : NULL;
}

bool mb_budget_over(const struct mb_certify_state *run)
{
    return mb_interrupted() || (run->failed && run->options->stop_at_failure);
}
