/* What changed between two runs. */
#include "results/compare.h"
#include "results/outcome.h"
#include "results/unit.h"
#include <matchbench/transport.h>
#include <math.h>
#include <string.h>

struct pairing {
    const struct mb_run *old;
    const struct mb_run *new;
    struct mb_comparison *out;
    bool failed; /* something was dropped for lack of memory */
};

static void say(struct pairing *pairing, json_t *list, json_t *sentence)
{
    pairing->failed |= json_array_append_new(list, sentence) != 0;
}

/* An array as an object: items go by their names, or else by their places. */
static json_t *as_object(const json_t *value)
{
    if (json_is_object(value))
        return json_incref((json_t *)value);
    json_t *object = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (value, index, item) {
        char place[32];
        snprintf(place, sizeof place, "%zu", index);
        json_object_set(object, mb_field_is(item, "name", "") ? place : mb_field_text(item, "name"),
                        item);
    }
    return object;
}

static struct mb_label brief(const json_t *value)
{
    if (value == NULL || json_is_object(value) || json_is_array(value))
        return value == NULL ? (struct mb_label){"(absent)"} : (struct mb_label){"(present)"};
    return mb_param_text("", value);
}

static void list_differences(struct pairing *pairing, const char *path, const json_t *old,
                             const json_t *new)
{
    if (old == new || json_equal((json_t *)old, (json_t *)new))
        return;
    if (!(json_is_object(old) && json_is_object(new)) &&
        !(json_is_array(old) && json_is_array(new))) {
        say(pairing, pairing->out->differences,
            mb_value_textf("%s: %s -> %s", path, brief(old).text, brief(new).text));
        return;
    }
    json_t *sides[] = {as_object(old), as_object(new)};
    for (int side = 0; side < 2; side++) {
        const char *name;
        json_t *value;
        json_object_foreach (sides[side], name, value) {
            struct mb_label deeper = {""};
            mb_label_add(&deeper, "", path);
            mb_label_add(&deeper, " ", name);
            if (side == 0 || json_object_get(sides[0], name) == NULL)
                list_differences(pairing, deeper.text, json_object_get(sides[0], name),
                                 json_object_get(sides[1], name));
        }
    }
    json_decref(sides[0]);
    json_decref(sides[1]);
}

static void compare_machines(struct pairing *pairing)
{
    const json_t *old = json_object_get(pairing->old->head, "hosts");
    const json_t *new = json_object_get(pairing->new->head, "hosts");
    list_differences(pairing, "matchbench", json_object_get(pairing->old->head, "version"),
                     json_object_get(pairing->new->head, "version"));
    if (json_array_size(old) == 1 && json_array_size(new) == 1)
        list_differences(pairing, "host", json_array_get(old, 0), json_array_get(new, 0));
    else
        list_differences(pairing, "host", old, new);
}

static void list_absent(struct pairing *pairing, const char *target, const json_t *from,
                        const json_t *in, json_t *list, const char *verb)
{
    size_t index;
    json_t *name;
    json_array_foreach (json_object_get(from, "capabilities"), index, name) {
        if (json_is_string(name) &&
            !mb_value_lists(json_object_get(in, "capabilities"), json_string_value(name)))
            say(pairing, list,
                mb_value_textf("%s %s the capability %s", target, verb, json_string_value(name)));
    }
}

static int rank_of(const char *verdict)
{
    return strcmp(verdict, "certified") == 0 ? 2 : strcmp(verdict, "incomplete") == 0;
}

static void compare_target(struct pairing *pairing, const char *target, const json_t *old,
                           const json_t *new)
{
    static const char *const fields[] = {"library", "device", "settings", "limits", "planted"};
    struct mb_comparison *out = pairing->out;
    for (size_t i = 0; i < MB_COUNT(fields); i++) {
        struct mb_label path = {""};
        mb_label_add(&path, "", target);
        mb_label_add(&path, " ", fields[i]);
        list_differences(pairing, path.text, json_object_get(old, fields[i]),
                         json_object_get(new, fields[i]));
    }
    list_absent(pairing, target, old, new, out->lost, "lost");
    list_absent(pairing, target, new, old, out->changed, "gained");
    const json_t *old_verdict = json_object_get(pairing->old->verdicts, target);
    const json_t *new_verdict = json_object_get(pairing->new->verdicts, target);
    if (old_verdict == NULL)
        return;
    const char *before = mb_field_text(old_verdict, "verdict");
    const char *after = new_verdict != NULL ? mb_field_text(new_verdict, "verdict") : "incomplete";
    if (strcmp(before, after) != 0)
        say(pairing, rank_of(after) < rank_of(before) ? out->worse : out->changed,
            mb_value_textf("%s was %s, and is %s", target, before, after));
    list_differences(pairing, "profile", json_object_get(old_verdict, "profile"),
                     json_object_get(new_verdict, "profile"));
}

static void compare_case(struct pairing *pairing, const char *target, const char *name,
                         const json_t *old, const json_t *new)
{
    struct mb_comparison *out = pairing->out;
    enum mb_outcome before = mb_outcome_worst(old);
    enum mb_outcome after = mb_outcome_worst(new);
    out->cases += old != NULL && new != NULL;
    if (before == after)
        return;
    const json_t *worst = NULL;
    for (size_t i = 0; worst == NULL && i < json_array_size(new); i++)
        worst = mb_outcome_of(json_array_get(new, i)) == after ? json_array_get(new, i) : NULL;
    bool worse = after > MB_OUTCOME_PASS && after > before &&
                 !(after == MB_OUTCOME_ADVISORY && before == MB_OUTCOME_WAIVED);
    const char *detail = mb_field_text(worst, "detail");
    say(pairing,
        after == MB_OUTCOME_SKIP ? out->lost
        : worse                  ? out->worse
                                 : out->changed,
        mb_value_textf("%s %s: %s -> %s%s%s%s", target, name,
                       old != NULL ? mb_outcome_name(before) : "not run",
                       new != NULL ? mb_outcome_name(after) : "not run",
                       json_is_true(json_object_get(worst, "intermittent"))
                           ? ", by a known defect that comes and goes"
                           : "",
                       *detail != '\0' ? ": " : "", detail));
}

static void compare_cases(struct pairing *pairing, const char *target, const json_t *old_records,
                          const json_t *new_records)
{
    json_t *old = mb_value_group_by(old_records, "case");
    json_t *new = mb_value_group_by(new_records, "case");
    const char *name;
    json_t *records;
    json_object_foreach (old, name, records)
        compare_case(pairing, target, name, records, json_object_get(new, name));
    json_object_foreach (new, name, records) {
        if (json_object_get(old, name) == NULL && json_object_size(old) > 0)
            compare_case(pairing, target, name, NULL, records);
    }
    json_decref(old);
    json_decref(new);
}

static json_t *index_figures(struct pairing *pairing, const json_t *measures)
{
    json_t *figures = json_object();
    size_t index;
    json_t *measure;
    json_array_foreach (measures, index, measure) {
        char *key = mb_figure_key(measure, json_object_get(measure, "params"));
        pairing->failed |= json_object_set(figures, key, measure) != 0;
        free(key);
    }
    return figures;
}

static bool has_value(const json_t *measure)
{
    return !isnan(mb_field_number(measure, "median"));
}

static void pair_figures(struct pairing *pairing, const char *target, const json_t *old_records,
                         const json_t *new_records)
{
    struct mb_comparison *out = pairing->out;
    json_t *old = index_figures(pairing, old_records);
    json_t *new = index_figures(pairing, new_records);
    const char *key;
    json_t *measure;
    json_object_foreach (old, key, measure) {
        const json_t *later = json_object_get(new, key);
        if (has_value(measure) && has_value(later))
            out->shifts[out->shift_count++] = (struct mb_shift){.old = measure, .new = later};
        else if (has_value(measure))
            say(pairing,
                later != NULL && mb_figure_direction(measure) == 0 ? out->changed : out->lost,
                mb_value_textf("%s %s: %s", target, mb_figure_name(measure).text,
                               mb_figure_text(later).text));
    }
    size_t gained = 0;
    json_object_foreach (new, key, measure)
        gained += has_value(measure) && !has_value(json_object_get(old, key));
    if (gained > 0)
        say(pairing, out->changed,
            mb_value_textf("%s has %zu new figure%s", target, gained, gained == 1 ? "" : "s"));
    json_decref(old);
    json_decref(new);
}

static double floor_of(const json_t *measure)
{
    return mb_field_number(measure, "floor");
}

/* The slower of its two cores, in the first round. */
static double pace_of(const json_t *measure)
{
    const json_t *paces = json_array_get(json_object_get(measure, "paces"), 0);
    return fmax(mb_value_as_number(json_array_get(paces, 0)),
                mb_value_as_number(json_array_get(paces, 1)));
}

static double usual(struct pairing *pairing, const json_t *measures, double (*of)(const json_t *))
{
    double *values = calloc(json_array_size(measures) + 1, sizeof *values);
    if (values == NULL) {
        pairing->failed = true;
        return NAN;
    }
    for (size_t i = 0; i < json_array_size(measures); i++)
        values[i] = of(json_array_get(measures, i));
    double median = mb_stats_median(values, json_array_size(measures));
    free(values);
    return median;
}

/* Figures are compared at like floors and paces, so a slower machine shows only here. */
static void compare_floors(struct pairing *pairing, const char *target, const json_t *old,
                           const json_t *new)
{
    static const struct {
        const char *name;
        double (*of)(const json_t *measure);
    } conditions[] = {{"the floor", floor_of}, {"the cores' time for fixed work", pace_of}};
    for (size_t i = 0; i < MB_COUNT(conditions); i++) {
        double before = usual(pairing, old, conditions[i].of);
        double after = usual(pairing, new, conditions[i].of);
        if (before > MB_FLOORS_AGREE * after || after > MB_FLOORS_AGREE * before)
            say(pairing, pairing->out->differences,
                mb_value_textf("%s under %s: %s -> %s", conditions[i].name, target,
                               mb_unit_text(before, "ns").text, mb_unit_text(after, "ns").text));
    }
}

static void compare_targets(struct pairing *pairing)
{
    const struct mb_run *old = pairing->old;
    const struct mb_run *new = pairing->new;
    json_t *groups[] = {
        mb_value_group_by(old->cases, "target"), mb_value_group_by(new->cases, "target"),
        mb_value_group_by(old->measures, "target"), mb_value_group_by(new->measures, "target")};
    const char *target;
    json_t *record;
    json_object_foreach (old->targets, target, record) {
        const json_t *later = json_object_get(new->targets, target);
        if (later == NULL) {
            say(pairing, pairing->out->lost, mb_value_textf("the target %s is missing", target));
            continue;
        }
        compare_target(pairing, target, record, later);
        compare_cases(pairing, target, json_object_get(groups[0], target),
                      json_object_get(groups[1], target));
        const json_t *old_measures = json_object_get(groups[2], target);
        const json_t *new_measures = json_object_get(groups[3], target);
        compare_floors(pairing, target, old_measures, new_measures);
        pair_figures(pairing, target, old_measures, new_measures);
    }
    json_object_foreach (new->targets, target, record) {
        if (json_object_get(old->targets, target) == NULL)
            say(pairing, pairing->out->changed, mb_value_textf("the target %s is new", target));
    }
    for (size_t i = 0; i < MB_COUNT(groups); i++)
        json_decref(groups[i]);
}

mb_status mb_compare(const struct mb_run *old, const struct mb_run *new, double tolerance,
                     struct mb_comparison *out)
{
    *out = (struct mb_comparison){
        .shifts = calloc(json_array_size(old->measures) + 1, sizeof *out->shifts),
        .lost = json_array(),
        .worse = json_array(),
        .changed = json_array(),
        .differences = json_array()};
    struct pairing pairing = {old, new, out, out->shifts == NULL};
    if (!pairing.failed) {
        compare_machines(&pairing);
        compare_targets(&pairing);
    }
    if (pairing.failed)
        return mb_fail(MB_ERR_NOMEM, "no memory to compare the runs");
    mb_status status = mb_shifts_judge(out->shifts, out->shift_count, tolerance);
    for (size_t i = 0; status == MB_OK && i < out->shift_count; i++)
        out->kinds[out->shifts[i].kind]++;
    return status;
}

void mb_compare_free(struct mb_comparison *comparison)
{
    free(comparison->shifts);
    json_decref(comparison->lost);
    json_decref(comparison->worse);
    json_decref(comparison->changed);
    json_decref(comparison->differences);
}

bool mb_compare_regressed(const struct mb_comparison *comparison)
{
    return comparison->kinds[MB_SHIFT_SLOWER] + json_array_size(comparison->lost) +
               json_array_size(comparison->worse) >
           0;
}
