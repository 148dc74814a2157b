/* Pairing the figures of two runs, and judging the floors under them. */
#include "results/compare/compare_parts.h"
#include "results/record/figure.h"
#include "results/record/unit.h"
#include "support/memory.h"
#include <math.h>
#include <string.h>

static json_t *index_figures(const json_t *measures)
{
    json_t *figures = json_object();
    size_t index;
    json_t *measure;
    json_array_foreach (measures, index, measure) {
        char *key = mb_figure_key(measure, json_object_get(measure, "params"));
        json_object_set(figures, key, measure);
        free(key);
    }
    return figures;
}

static bool has_value(const json_t *measure)
{
    return !isnan(mb_field_number(measure, "median"));
}

const char *mb_compare_layout(const json_t *measure)
{
    return mb_field_is(json_object_get(measure, "params"), "buffers", "rotated")
               ? ""
               : mb_field_text(json_object_get(measure, "method"), "buffers");
}

static bool both_differ(const char *a, const char *b)
{
    return *a != '\0' && *b != '\0' && strcmp(a, b) != 0;
}

/* What a figure's floor measures, such as a cache line or a socket; "" if no record says. */
static const char *floor_kind(const json_t *measure)
{
    return mb_field_text(json_object_get(measure, "method"), "floor");
}

/* Floors of two kinds never agree, so there the figures are compared as they are. */
static void add_shift(struct mb_comparison *out, json_t *old, const json_t *new)
{
    if (both_differ(floor_kind(old), floor_kind(new))) {
        old = json_copy(old);
        json_object_del(old, "floor");
        json_array_append_new(out->held, old);
    }
    out->shifts[out->shift_count++] = (struct mb_shift){.old = old, .new = new};
}

static void pair_figure(struct mb_pairing *pairing, json_t *old, const json_t *new)
{
    struct mb_comparison *out = pairing->out;
    if (has_value(new) && both_differ(mb_compare_layout(old), mb_compare_layout(new)))
        json_array_append_new(
            out->differences,
            mb_json_textf("%s %s is not compared: its buffers are laid out in another way",
                          pairing->name, mb_figure_name(old).text));
    else if (has_value(new))
        add_shift(out, old, new);
    else
        json_array_append_new(new != NULL &&mb_figure_direction(old) == 0 ? out->changed
                                                                          : out->lost,
                              mb_json_textf("%s %s: %s", pairing->name, mb_figure_name(old).text,
                                            mb_figure_text(new).text));
}

static void pair_figures(struct mb_pairing *pairing, const json_t *old_records,
                         const json_t *new_records)
{
    struct mb_comparison *out = pairing->out;
    const char *target = pairing->name;
    json_t *old = index_figures(old_records);
    json_t *new = index_figures(new_records);
    out->shifts = mb_memory_or_exit(reallocarray(
        out->shifts, out->shift_count + json_object_size(old) + 1, sizeof *out->shifts));
    const char *key;
    json_t *measure;
    json_object_foreach (old, key, measure)
        if (has_value(measure))
            pair_figure(pairing, measure, json_object_get(new, key));
    size_t gained = 0;
    json_object_foreach (new, key, measure)
        gained += has_value(measure) && !has_value(json_object_get(old, key));
    if (gained > 0)
        json_array_append_new(out->changed, mb_json_textf("%s has %zu new figure%s", target, gained,
                                                          gained == 1 ? "" : "s"));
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
    return fmax(mb_json_as_number(json_array_get(paces, 0)),
                mb_json_as_number(json_array_get(paces, 1)));
}

static double usual(const json_t *measures, double (*of)(const json_t *))
{
    double *values = mb_memory_or_exit(calloc(json_array_size(measures) + 1, sizeof *values));
    for (size_t i = 0; i < json_array_size(measures); i++)
        values[i] = of(json_array_get(measures, i));
    double median = mb_stats_median(values, json_array_size(measures));
    free(values);
    return median;
}

static void list_change(struct mb_pairing *pairing, const char *what, const char *target,
                        double before, double after)
{
    if (mb_floors_differ(before, after))
        json_array_append_new(pairing->out->differences,
                              mb_json_textf("%s under %s: %s -> %s", what, target,
                                            mb_unit_text(before, "ns").text,
                                            mb_unit_text(after, "ns").text));
}

/* A target's floor as a figure of its own. */
struct floor {
    struct mb_estimate estimate;
    double best; /* its lowest round */
    double upper_quartile;
};

/* A record with only one floor has it in its first round. */
static double floor_in_round(const json_t *measure, size_t round)
{
    const json_t *floors = json_object_get(measure, "floors");
    if (floors == NULL)
        return round == 0 ? floor_of(measure) : NAN;
    const json_t *ends = json_array_get(floors, round);
    return fmin(mb_json_as_number(json_array_get(ends, 0)),
                mb_json_as_number(json_array_get(ends, 1)));
}

/* Each round gives one sample: the median over the figures. */
static struct floor measure_floor(const json_t *measures)
{
    size_t count = json_array_size(measures);
    size_t rounds = 1;
    for (size_t i = 0; i < count; i++)
        rounds =
            mb_max(rounds, json_array_size(json_object_get(json_array_get(measures, i), "floors")));
    double *samples = mb_memory_or_exit(calloc(rounds + count, sizeof *samples));
    double *of_round = samples + rounds;
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < count; i++)
            of_round[i] = floor_in_round(json_array_get(measures, i), round);
        samples[round] = mb_stats_median(of_round, count);
    }
    struct floor floor = {.estimate = mb_stats_estimate(samples, rounds)};
    floor.best = samples[0];
    floor.upper_quartile = mb_stats_percentile(samples, mb_stats_sort(samples, rounds), 0.75);
    free(samples);
    return floor;
}

/* A floor may be near or far by turns. So the best round must have moved too, and a floor that the
 * old run often met is no worse. */
static bool got_worse(struct floor old, struct floor new, double tolerance)
{
    bool has_intervals = !isnan(old.estimate.high) && !isnan(new.estimate.low);
    double factor = has_intervals ? 1 + tolerance : fmax(1 + tolerance, MB_FLOORS_AGREE);
    return new.estimate.value > factor *old.upper_quartile &&new.best > factor *old.best &&
           (!has_intervals || new.estimate.low > old.estimate.high ||
            new.best > MB_FLOORS_AGREE *old.estimate.value);
}

static const char *first_floor_kind(const json_t *measures)
{
    const char *kind = "";
    for (size_t i = 0; i < json_array_size(measures) && *kind == '\0'; i++)
        kind = floor_kind(json_array_get(measures, i));
    return kind;
}

/* Figures are compared at like floors and paces, so a slower network or machine shows only here. */
static void compare_floors(struct mb_pairing *pairing, const json_t *old, const json_t *new)
{
    const char *target = pairing->name;
    const char *kinds[] = {first_floor_kind(old), first_floor_kind(new)};
    if (both_differ(kinds[0], kinds[1])) {
        json_array_append_new(
            pairing->out->differences,
            mb_json_textf("the floor under %s: %s -> %s, so its rounds are compared at any floor",
                          target, kinds[0], kinds[1]));
        return;
    }
    list_change(pairing, "the floor", target, usual(old, floor_of), usual(new, floor_of));
    list_change(pairing, "the cores' time for fixed work", target, usual(old, pace_of),
                usual(new, pace_of));
    struct floor before = measure_floor(old);
    struct floor after = measure_floor(new);
    if (!got_worse(before, after, pairing->tolerance))
        return;
    pairing->out->found.floor_worse = true;
    json_array_append_new(
        pairing->out->doubts,
        mb_json_textf(
            "the floor under %s got worse, from %s to %s: the network or machine itself is slower",
            target, mb_unit_text(before.estimate.value, "ns").text,
            mb_unit_text(after.estimate.value, "ns").text));
}

void mb_compare_figures(struct mb_pairing *pairing, const json_t *old, const json_t *new)
{
    compare_floors(pairing, old, new);
    pair_figures(pairing, old, new);
}

bool mb_compare_same_pair(const struct mb_shift *a, const struct mb_shift *b)
{
    return mb_field_is(a->old, "target", mb_field_text(b->old, "target")) &&
           mb_field_is(a->new, "target", mb_field_text(b->new, "target"));
}

static void doubt_figure(struct mb_comparison *out, const struct mb_shift *shift)
{
    const char *why = shift->by_load ? "while other work kept the host busier: measure again"
                                     : "in most rounds, but a busy machine could do that";
    out->found.unconfirmed = true;
    json_array_append_new(out->doubts,
                          mb_json_textf("%s %s was worse %s", mb_field_text(shift->new, "target"),
                                        mb_figure_name(shift->new).text, why));
}

/* One target's figures say nothing of another's, so a target of which few were compared decides. */
void mb_compare_count_figures(struct mb_pairing *pairing)
{
    struct mb_comparison *out = pairing->out;
    for (size_t next = 0; next < out->shift_count;) {
        const struct mb_shift *first = &out->shifts[next];
        const char *target = mb_field_text(first->new, "target");
        struct mb_exit_comparison own = {0};
        for (; next < out->shift_count && mb_compare_same_pair(first, &out->shifts[next]); next++) {
            const struct mb_shift *shift = &out->shifts[next];
            out->kinds[shift->kind]++;
            if (shift->kind == MB_SHIFT_UNJUDGED)
                continue;
            own.figures++;
            own.compared += mb_shift_was_compared(shift, pairing->tolerance);
            if (mb_shift_is_unconfirmed(shift, pairing->tolerance))
                doubt_figure(out, shift);
        }
        if (mb_exit_compared_few(&own))
            json_array_append_new(
                out->doubts,
                mb_json_textf("only %zu of the %zu figures of %s could be compared: the others "
                              "have too few like rounds, or look worse and are too noisy to tell",
                              own.compared, own.figures, target));
        if (!mb_exit_compared_few(&out->found)) {
            out->found.figures = own.figures;
            out->found.compared = own.compared;
        }
    }
}
