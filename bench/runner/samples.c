#include "bench/runner/samples.h"

void mb_samples_add(struct mb_samples *series, json_t *reply)
{
    if (series->replies == NULL)
        series->replies = json_array();
    json_array_append(series->replies, reply);
    json_t *skip = json_object_get(reply, "skip");
    if (skip != NULL)
        mb_samples_drop(series, json_incref(skip));
}

void mb_samples_drop(struct mb_samples *series, json_t *why)
{
    if (series->why_not == NULL)
        series->why_not = why;
    else
        json_decref(why);
}

struct mb_measured mb_samples_measured(const struct mb_samples *series,
                                       const struct mb_planned *item, const char *target)
{
    return (struct mb_measured){
        .target = target,
        .bench = item->bench->name,
        .what = item->bench->summary,
        .unit = item->point.unit,
        .params = item->point.params,
        .replies = series->replies,
        .why_not = series->why_not,
    };
}

void mb_samples_free(struct mb_samples *series)
{
    json_decref(series->replies);
    json_decref(series->why_not);
}
