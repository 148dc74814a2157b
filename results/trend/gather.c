/* What a trend keeps of each run. */
#include "results/trend/trend_parts.h"
#include "results/verdict/signature.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <math.h>
#include <string.h>

/* A borrowed string, which lasts as long as the trend. */
static json_t *kept_text(struct mb_trend *trend, const char *text)
{
    json_t *made = mb_json_text(text);
    const char *key = json_string_value(made);
    if (json_object_get(trend->texts, key) == NULL)
        json_object_set(trend->texts, key, made);
    json_t *kept = json_object_get(trend->texts, key);
    json_decref(made);
    return kept;
}

static struct mb_trend_target *find_target(struct mb_trend *trend, const char *name)
{
    MB_EACH_TREND_TARGET (target, trend)
        if (strcmp(mb_trend_name(target), name) == 0)
            return target;
    trend->targets = mb_memory_or_exit(
        reallocarray(trend->targets, trend->target_count + 1, sizeof *trend->targets));
    trend->targets[trend->target_count] = (struct mb_trend_target){
        .record = json_null(),
        .places = json_object(),
        .floor.about = json_pack("{ss ss ss}", "bench", "floor", "unit", "ns", "better", "lower")};
    return &trend->targets[trend->target_count++];
}

struct mb_trend_figure *mb_trend_figure_of(const struct mb_trend_target *target,
                                           const json_t *measure)
{
    char *key = mb_figure_key(measure, json_object_get(measure, "params"));
    json_int_t place = mb_field_integer(target->places, key);
    free(key);
    return place >= 0 ? &target->figures[place] : NULL;
}

static struct mb_trend_figure *find_figure(struct mb_trend_target *target, const json_t *measure)
{
    struct mb_trend_figure *figure = mb_trend_figure_of(target, measure);
    if (figure != NULL)
        return figure;
    char *key = mb_figure_key(measure, json_object_get(measure, "params"));
    json_object_set_new(target->places, key, json_integer((json_int_t)target->figure_count));
    free(key);
    target->figures = mb_memory_or_exit(
        reallocarray(target->figures, target->figure_count + 1, sizeof *target->figures));
    figure = &target->figures[target->figure_count++];
    *figure = (struct mb_trend_figure){
        json_pack("{ss sO* ss sO*}", "bench", mb_field_text(measure, "bench"), "params",
                  json_object_get(measure, "params"), "unit", mb_field_text(measure, "unit"),
                  "better", json_object_get(measure, "better"))};
    return figure;
}

static void add_point(struct mb_trend_figure *figure, struct mb_trend_point point)
{
    if (figure->count == figure->room) {
        figure->room += figure->room / 8 + 4;
        figure->points =
            mb_memory_or_exit(reallocarray(figure->points, figure->room, sizeof point));
    }
    figure->points[figure->count++] = point;
}

static struct mb_trend_point point_of(struct mb_estimate estimate, size_t run)
{
    return (struct mb_trend_point){
        (float)estimate.value, (float)estimate.low, (float)estimate.high, NAN, NAN, (uint32_t)run};
}

/* Returns whether there was any. */
static bool add_figures(struct mb_trend *trend, struct mb_trend_target *target, size_t run,
                        const json_t *measures)
{
    double *floors = mb_memory_or_exit(calloc(json_array_size(measures) + 1, sizeof *floors));
    size_t count = 0, index;
    json_t *measure;
    json_array_foreach (measures, index, measure) {
        struct mb_trend_point point = point_of(mb_figure_estimate(measure), run);
        if (!isfinite(point.value) || mb_figure_is_unknown(measure))
            continue;
        const char *layout = mb_compare_layout(measure);
        if (json_object_get(trend->layouts, layout) == NULL)
            json_object_set_new(trend->layouts, layout,
                                json_integer((json_int_t)json_object_size(trend->layouts)));
        point.layout = (uint16_t)mb_field_integer(trend->layouts, layout);
        point.slowed = mb_figure_is_slowed(measure);
        point.floor = (float)mb_field_number(measure, "floor");
        floors[count++] = point.floor;
        add_point(find_figure(target, measure), point);
    }
    struct mb_trend_point floor =
        point_of((struct mb_estimate){mb_stats_median(floors, count), NAN, NAN}, run);
    if (floor.value > 0 && isfinite(floor.value))
        add_point(&target->floor, floor);
    free(floors);
    trend->point_count += count;
    return count > 0;
}

/* A failure goes by its known defect, or else by its signature, so that another seed that shows it
 * in another case brings nothing new. */
static json_t *name_failures(struct mb_trend *trend, const json_t *records)
{
    json_t *names = json_array(), *json;
    size_t index;
    json_array_foreach (records, index, json) {
        struct mb_record record = mb_record_from_json(json);
        const struct mb_case_record *c = &record.of_case;
        if (record.type != MB_RECORD_CASE || c->outcome <= MB_OUTCOME_PASS)
            continue;
        json_t *name =
            kept_text(trend, *c->defect != '\0' ? c->defect : mb_signature_label(c).text);
        if (!mb_json_lists(names, json_string_value(name)))
            json_array_append(names, name);
        if (c->intermittent == MB_ANSWER_YES)
            json_object_set(trend->intermittent, json_string_value(name), json_true());
    }
    return names;
}

/* Records do not say which variants were chosen, but they list the cases of --only. */
static const char *scope_of(struct mb_trend *trend, const char *narrowed, const json_t *coverage)
{
    char *cases = strcmp(narrowed, "--only") == 0
                      ? json_dumps(json_object_get(coverage, "cases"), JSON_COMPACT)
                      : NULL;
    const char *scope = json_string_value(kept_text(trend, cases != NULL ? cases : narrowed));
    free(cases);
    return scope;
}

static void add_verdict(struct mb_trend *trend, struct mb_trend_entry *entry,
                        const struct mb_stored_run *stored)
{
    const json_t *earned = json_object_get(stored->verdicts, entry->name);
    const json_t *coverage = json_object_get(stored->coverage, entry->name);
    if (earned == NULL)
        return;
    struct mb_verdict_record verdict = mb_record_as(MB_RECORD_VERDICT, earned).verdict;
    entry->verdict = verdict.verdict == MB_VERDICT_CERTIFIED  ? MB_TREND_CERTIFIED
                     : verdict.verdict == MB_VERDICT_REJECTED ? MB_TREND_REJECTED
                     : verdict.passed                         ? MB_TREND_PASSED
                                                              : MB_TREND_INCOMPLETE;
    entry->scope = scope_of(trend, verdict.narrowed, coverage);
    /* Release 1.0 wrote neither coverage nor whole signatures. */
    if (coverage != NULL && *mb_field_text(coverage, "unfinished") == '\0')
        entry->failures = name_failures(trend, json_object_get(stored->records, entry->name));
}

static void add_run(struct mb_trend *trend, size_t run, const struct mb_stored_run *stored)
{
    trend->runs[run].certifies = mb_stored_run_certifies(stored);
    trend->runs[run].whole = mb_stored_run_is_whole(stored);
    json_array_extend(trend->warnings, stored->overruled);
    json_t *measures = mb_json_group_by(stored->measures, "target"), *record;
    const char *name;
    json_object_foreach (stored->targets, name, record) {
        struct mb_trend_target *target = find_target(trend, name);
        struct mb_trend_entry entry = {(uint32_t)run, json_string_value(kept_text(trend, name))};
        entry.has_figures = add_figures(trend, target, run, json_object_get(measures, name));
        add_verdict(trend, &entry, stored);
        target->entries =
            mb_memory_or_exit(reallocarray(target->entries, target->entry_count + 1, sizeof entry));
        target->entries[target->entry_count++] = entry;
        if (json_is_object(record)) {
            json_decref(target->record);
            target->record = json_pack("{sO* sO*}", "label", json_object_get(record, "label"),
                                       "library", json_object_get(record, "library"));
        }
    }
    json_decref(measures);
}

mb_status mb_trend_gather(struct mb_trend *trend)
{
    size_t kept = 0;
    bool last_unread = false;
    for (size_t i = 0; i < trend->run_count; i++) {
        struct mb_stored_run stored = {0};
        trend->runs[kept] = trend->runs[i];
        if (trend->point_count > MB_TREND_MAX_POINTS) {
            kept++;
            continue;
        }
        const char *flaw = mb_trend_load(trend, kept, &stored) != MB_OK
                               ? mb_last_error()
                               : json_string_value(json_array_get(stored.damage, 0));
        last_unread = flaw != NULL;
        if (flaw == NULL) {
            add_run(trend, kept++, &stored);
        } else {
            json_array_append_new(
                trend->warnings, mb_json_textf("%s is left out: %s", trend->runs[kept].path, flaw));
            mb_trend_run_free(&trend->runs[kept]);
        }
        mb_stored_run_free(&stored);
    }
    trend->run_count = kept;
    trend->newest_unread |= last_unread;
    if (trend->point_count <= MB_TREND_MAX_POINTS)
        return MB_OK;
    return mb_fail(MB_ERR_ARG, "the runs hold over %d figures; choose some with --only or --since",
                   MB_TREND_MAX_POINTS);
}

static int points_by_run(const void *left, const void *right)
{
    const struct mb_trend_point *a = left, *b = right;
    return (a->run > b->run) - (a->run < b->run);
}

static int entries_by_run(const void *left, const void *right)
{
    const struct mb_trend_entry *a = left, *b = right;
    return (a->run > b->run) - (a->run < b->run);
}

static void merge_points(struct mb_trend_figure *into, const struct mb_trend_figure *from)
{
    for (size_t i = 0; i < from->count; i++)
        add_point(into, from->points[i]);
    if (from->count > 0)
        qsort(into->points, into->count, sizeof *into->points, points_by_run);
}

void mb_trend_merge(struct mb_trend_target *into, struct mb_trend_target *from)
{
    if (from->entries[from->entry_count - 1].run > into->entries[into->entry_count - 1].run &&
        json_is_object(from->record)) {
        json_decref(into->record);
        into->record = json_incref(from->record);
    }
    MB_EACH_TREND_FIGURE (figure, from)
        merge_points(find_figure(into, figure->about), figure);
    merge_points(&into->floor, &from->floor);
    into->entries = mb_memory_or_exit(
        reallocarray(into->entries, into->entry_count + from->entry_count, sizeof *into->entries));
    memcpy(into->entries + into->entry_count, from->entries,
           from->entry_count * sizeof *into->entries);
    into->entry_count += from->entry_count;
    qsort(into->entries, into->entry_count, sizeof *into->entries, entries_by_run);
    from->entry_count = 0;
    mb_trend_target_free(from);
}

const struct mb_trend_entry *mb_trend_entry_at(const struct mb_trend_target *target, size_t run)
{
    return bsearch(&(struct mb_trend_entry){(uint32_t)run}, target->entries, target->entry_count,
                   sizeof *target->entries, entries_by_run);
}

void mb_trend_target_free(struct mb_trend_target *target)
{
    for (size_t i = 0; i < target->entry_count; i++)
        json_decref(target->entries[i].failures);
    MB_EACH_TREND_FIGURE (figure, target) {
        json_decref(figure->about);
        free(figure->points);
    }
    json_decref(target->floor.about);
    json_decref(target->record);
    json_decref(target->places);
    free(target->floor.points);
    free(target->figures);
    free(target->entries);
}
