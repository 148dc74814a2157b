#include "bench/tally.h"

void mb_tally_add(struct mb_tally *tally, json_t *reply)
{
    if (tally->replies == NULL)
        tally->replies = json_array();
    json_array_append(tally->replies, reply);
    json_t *skip = json_object_get(reply, "skip");
    if (skip != NULL)
        mb_tally_drop(tally, json_incref(skip));
}

void mb_tally_drop(struct mb_tally *tally, json_t *why)
{
    if (tally->why_not == NULL)
        tally->why_not = why;
    else
        json_decref(why);
}

struct mb_measured mb_tally_measured(const struct mb_tally *tally, const struct mb_planned *item,
                                     const char *target)
{
    return (struct mb_measured){
        .target = target,
        .bench = item->bench->name,
        .what = item->bench->summary,
        .unit = item->point.unit,
        .params = item->point.params,
        .replies = tally->replies,
        .why_not = tally->why_not,
    };
}

void mb_tally_free(struct mb_tally *tally)
{
    json_decref(tally->replies);
    json_decref(tally->why_not);
}
