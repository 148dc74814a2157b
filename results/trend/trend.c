/* Following figures and verdicts over many stored runs. */
#include "results/trend/trend_parts.h"
#include <matchbench/transport.h>
#include <stdlib.h>

const char *const mb_trend_verdict_words[] = {"", "rejected", "incomplete", "passed in part",
                                              "certified"};

mb_status mb_trend_make(const struct mb_trend_request *request, struct mb_trend *trend)
{
    *trend = (struct mb_trend){.request = request,
                               .texts = json_object(),
                               .intermittent = json_object(),
                               .layouts = json_object(),
                               .events = json_array(),
                               .regressions = json_array(),
                               .doubts = json_array(),
                               .noisy = json_array(),
                               .warnings = json_array()};
    mb_trend_find_runs(trend);
    mb_status status = mb_trend_gather(trend);
    if (status == MB_OK && trend->run_count == 0)
        status = mb_fail(MB_ERR_ARG, "there is no run to follow%s%s",
                         request->since != NULL ? " since " : "",
                         request->since != NULL ? request->since : "");
    if (status == MB_OK && request->only != NULL && trend->point_count == 0)
        status = mb_fail(MB_ERR_ARG, "no run has a figure of '%.100s'", request->only);
    if (status == MB_OK)
        status = mb_trend_join(trend);
    if (status != MB_OK)
        return status;
    mb_trend_judge_verdicts(trend);
    mb_trend_judge_figures(trend);
    for (size_t run = 0; run < trend->run_count; run++)
        if (mb_trend_is_newest(trend, run))
            mb_trend_judge_newest(trend, run);
    mb_trend_explain(trend);
    return MB_OK;
}

void mb_trend_free(struct mb_trend *trend)
{
    for (size_t i = 0; i < trend->run_count; i++)
        mb_trend_run_free(&trend->runs[i]);
    MB_EACH_TREND_TARGET (target, trend)
        mb_trend_target_free(target);
    free(trend->runs);
    free(trend->targets);
    json_t *const parts[] = {trend->texts,       trend->intermittent, trend->layouts,
                             trend->events,      trend->doubts,       trend->noisy,
                             trend->regressions, trend->warnings};
    for (size_t i = 0; i < MB_COUNT(parts); i++)
        json_decref(parts[i]);
}

enum mb_exit mb_trend_exit(const struct mb_trend *trend)
{
    if (trend->newest_unread && json_array_size(trend->regressions) == 0)
        return MB_EXIT_USAGE;
    return mb_exit_of_comparison(&(struct mb_exit_comparison){
        .worse = json_array_size(trend->regressions),
        .unfinished = json_array_size(trend->doubts) > 0,
    });
}

const char *mb_trend_conclusion(const struct mb_trend *trend)
{
    switch (mb_trend_exit(trend)) {
    case MB_EXIT_REJECTED:
        return "The newest run has regressed. To accept a change, leave out the runs before it "
               "with --since.";
    case MB_EXIT_USAGE: return "Cannot tell: a run that could not be read may be the newest.";
    case MB_EXIT_INCOMPLETE: return "Cannot tell whether the newest run has regressed.";
    default:
        return json_array_size(trend->noisy) > 0 ? "No regression found in the newest run, but "
                                                   "noise may hide one: further runs will tell."
                                                 : "No regression found in the newest run.";
    }
}

const char *mb_trend_name(const struct mb_trend_target *target)
{
    return target->entries[target->entry_count - 1].name;
}
