/* Following a library across its names: an upgrade usually has a new prefix. */
#include "results/compare/pairs.h"
#include "results/trend/trend_parts.h"
#include <matchbench/transport.h>
#include <string.h>

static uint32_t first_run(const struct mb_trend_target *target)
{
    return target->entries[0].run;
}

static uint32_t last_run(const struct mb_trend_target *target)
{
    return target->entries[target->entry_count - 1].run;
}

static void join(struct mb_trend *trend, struct mb_trend_target *into, struct mb_trend_target *from)
{
    mb_trend_merge(into, from);
    trend->target_count--;
    memmove(from, from + 1, (size_t)(trend->targets + trend->target_count - from) * sizeof *from);
}

static struct mb_trend_target *once_called(const struct mb_trend *trend, const char *name)
{
    MB_EACH_TREND_TARGET (target, trend)
        for (size_t i = 0; i < target->entry_count; i++)
            if (strcmp(target->entries[i].name, name) == 0)
                return target;
    return NULL;
}

static mb_status join_pair(struct mb_trend *trend, const json_t *pair)
{
    struct mb_trend_target *old = once_called(trend, mb_pair_name(pair, 0));
    struct mb_trend_target *new = once_called(trend, mb_pair_name(pair, 1));
    if (old == new || old == NULL || new == NULL)
        return MB_OK;
    for (size_t i = 0; i < new->entry_count; i++)
        if (mb_trend_entry_at(old, new->entries[i].run) != NULL)
            return mb_fail(MB_ERR_ARG, "%.100s and %.100s cannot be one target: %.200s has both",
                           mb_pair_name(pair, 0), mb_pair_name(pair, 1),
                           trend->runs[new->entries[i].run].path);
    join(trend, old < new ? old : new, old < new ? new : old);
    return MB_OK;
}

static mb_status join_pairs(struct mb_trend *trend)
{
    json_t *names = json_object(), *pairs = json_array();
    MB_EACH_TREND_TARGET (target, trend)
        json_object_set(names, mb_trend_name(target), target->record);
    mb_status status = MB_OK;
    for (size_t i = 0; status == MB_OK && i < trend->request->pair_count; i++)
        status = mb_pairs_read(trend->request->pairs[i], names, names, pairs);
    for (size_t i = 0; status == MB_OK && i < json_array_size(pairs); i++)
        status = join_pair(trend, json_array_get(pairs, i));
    json_decref(names);
    json_decref(pairs);
    return status;
}

static const char *library_of(const struct mb_trend_target *target)
{
    return mb_field_text(json_object_get(target->record, "library"), "name");
}

/* 0 unless new may be an upgrade of old. Only a path names an installation: ofi:tcp and ofi:verbs
 * have one library too. A build with the same name but for its numbers fits best, and then the one
 * that was in use last. */
static uint64_t fit(const struct mb_trend_target *old, const struct mb_trend_target *new)
{
    const char *before = mb_trend_name(old), *after = new->entries[0].name;
    size_t kind = strcspn(before, ":");
    if (last_run(old) >= first_run(new) || *library_of(old) == '\0' ||
        strcmp(library_of(old), library_of(new)) != 0 || strcspn(after, ":") != kind ||
        strncmp(before, after, kind) != 0 ||
        (strchr(before, '/') == NULL && strchr(after, '/') == NULL))
        return 0;
    return ((uint64_t)mb_compare_same_but_for_numbers(before, after) << 32) + last_run(old) + 1;
}

/* The one target that it best follows, unless another that came with it fits that as well. */
static struct mb_trend_target *predecessor(const struct mb_trend *trend,
                                           const struct mb_trend_target *new)
{
    struct mb_trend_target *found = NULL;
    uint64_t best = 0;
    MB_EACH_TREND_TARGET (old, trend) {
        if (fit(old, new) >= best)
            found = fit(old, new) > best ? old : NULL;
        best = mb_max(best, fit(old, new));
    }
    uint32_t second_run = new->entries[new->entry_count > 1].run;
    MB_EACH_TREND_TARGET (rival, trend)
        if (found != NULL &&
            rival != new &&first_run(rival) <= second_run &&fit(found, rival) >= best)
            return NULL;
    return found;
}

mb_status mb_trend_join(struct mb_trend *trend)
{
    mb_status status = join_pairs(trend);
    for (size_t i = 0; status == MB_OK && i < trend->target_count;) {
        struct mb_trend_target *old = predecessor(trend, &trend->targets[i]);
        if (old != NULL)
            join(trend, old, &trend->targets[i]);
        else
            i++;
    }
    return status;
}
