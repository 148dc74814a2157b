/* The runs at which something changed, and what else changed then. */
#include "results/trend/trend_parts.h"
#include <string.h>

#define MOST_DIFFERENCES 40

struct mb_label mb_trend_run_label(const struct mb_trend *trend, size_t run)
{
    struct mb_label label = {""};
    mb_label_add(&label, "", trend->runs[run].started);
    mb_label_add(&label, " in ", trend->runs[run].path);
    return label;
}

static json_t *describe_run(const struct mb_trend *trend, size_t run)
{
    return json_pack("{sI so ss}", "number", (json_int_t)run + 1, "path",
                     mb_json_text(trend->runs[run].path), "started", trend->runs[run].started);
}

static size_t run_of(const json_t *event, const char *which)
{
    return (size_t)mb_field_integer(json_object_get(event, which), "number") - 1;
}

/* The events stay in the order of their runs. */
static json_t *find_event(struct mb_trend *trend, const char *target, size_t run)
{
    size_t place = json_array_size(trend->events);
    while (place > 0 && run_of(json_array_get(trend->events, place - 1), "run") > run)
        place--;
    for (size_t i = place; i-- > 0 && run_of(json_array_get(trend->events, i), "run") == run;)
        if (mb_field_is(json_array_get(trend->events, i), "target", target))
            return json_array_get(trend->events, i);
    json_t *event =
        json_pack("{ss so so s[] s[]}", "target", target, "run", describe_run(trend, run),
                  "previous", describe_run(trend, run), "changes", "differences");
    json_array_insert_new(trend->events, place, event);
    return event;
}

json_t *mb_trend_note(struct mb_trend *trend, const struct mb_trend_target *target, size_t previous,
                      size_t run, const char *result, json_t *text)
{
    json_t *event = find_event(trend, mb_trend_name(target), run);
    if (previous < run_of(event, "previous"))
        json_object_set_new(event, "previous", describe_run(trend, previous));
    json_t *change = json_pack("{so ss}", "text", text, "result", result);
    json_array_append_new(json_object_get(event, "changes"), change);
    return change;
}

static bool wants_none(const json_t *measure, const void *context)
{
    (void)measure;
    (void)context;
    return false;
}

/* A run that was read for one event often serves the next. */
struct cached_run {
    struct mb_stored_run stored;
    size_t run;
};

static bool load(const struct mb_trend *trend, size_t run, struct cached_run *cached)
{
    if (cached->stored.head != NULL && cached->run == run)
        return true;
    mb_stored_run_free(&cached->stored);
    cached->run = run;
    return mb_reader_select(trend->runs[run].path, &(struct mb_reader_choice){.wants = wants_none},
                            &cached->stored) == MB_OK;
}

static void explain(const struct mb_trend *trend, const struct mb_trend_target *target,
                    json_t *event, struct cached_run runs[2])
{
    json_t *sentences = json_object_get(event, "differences");
    size_t previous = run_of(event, "previous"), run = run_of(event, "run");
    if (!load(trend, previous, &runs[0]) || !load(trend, run, &runs[1])) {
        json_array_append_new(sentences, mb_json_textf("cannot tell: %s", mb_last_error()));
        return;
    }
    const char *old = mb_trend_entry_at(target, previous)->name;
    const char *new = mb_trend_entry_at(target, run)->name;
    if (strcmp(old, new) != 0)
        json_array_append_new(sentences, mb_json_textf("target: %s -> %s", old, new));
    json_t *differences = mb_compare_conditions(&runs[0].stored, old, &runs[1].stored, new);
    size_t count = json_array_size(differences);
    for (size_t i = 0; i < mb_min(count, MOST_DIFFERENCES); i++)
        json_array_append(sentences, json_array_get(differences, i));
    if (count > MOST_DIFFERENCES)
        json_array_append_new(sentences, mb_json_textf("and %zu more, which compare lists",
                                                       count - MOST_DIFFERENCES));
    json_decref(differences);
}

void mb_trend_explain(struct mb_trend *trend)
{
    struct cached_run runs[2] = {0};
    size_t index;
    json_t *event;
    json_array_foreach (trend->events, index, event)
        MB_EACH_TREND_TARGET (target, trend)
            if (mb_field_is(event, "target", mb_trend_name(target)))
                explain(trend, target, event, runs);
    mb_stored_run_free(&runs[0].stored);
    mb_stored_run_free(&runs[1].stored);
}
