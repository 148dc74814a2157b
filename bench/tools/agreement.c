/* agreement RUN...: whether a target's figures are within 10% of the target "plain", and at 8 B
 * are not shown to be 3% worse. The runs are rounds of the two, taken in turn. Exits 1 if not. */
#include "results/record/figure.h"
#include "results/record/reader.h"
#include "results/record/unit.h"
#include <math.h>
#include <stdio.h>

#define TOLERANCE 0.10
#define SMALL_BYTES 8
#define SMALL_COST 0.03

/* Add a record's blocks to the first record of the same figure. */
static void pool(json_t *figures, json_t *measure)
{
    struct mb_label name = mb_figure_name(measure);
    json_t *first = json_object_get(figures, name.text);
    if (first == NULL) {
        json_object_set(figures, name.text, measure);
        return;
    }
    static const char *const lists[] = {"samples", "floors", "paces", "disturbed"};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        json_array_extend(json_object_get(first, lists[i]), json_object_get(measure, lists[i]));
}

static struct mb_unit_text median_text(const json_t *measure)
{
    const json_t *samples = json_object_get(measure, "samples");
    size_t count = json_array_size(samples);
    double *values = calloc(count + 1, sizeof *values);
    for (size_t i = 0; values != NULL && i < count; i++)
        values[i] = mb_json_as_number(json_array_get(samples, i));
    double median = values != NULL ? mb_stats_median(values, count) : NAN;
    free(values);
    return mb_unit_text(median, mb_field_text(measure, "unit"));
}

/* Launches differ by more than this cost, so the whole interval must lie beyond it. */
static bool costs_a_small_message(const json_t *plain, struct mb_estimate ratio)
{
    if (mb_field_number(json_object_get(plain, "params"), "bytes") > SMALL_BYTES)
        return false;
    return mb_figure_direction(plain) < 0 ? ratio.low > 1 + SMALL_COST
                                          : ratio.high < 1 - SMALL_COST;
}

static bool judge(const char *name, const json_t *ours, const json_t *plain)
{
    struct mb_estimate ratio = mb_stats_ratio(ours, plain, 0.05);
    bool agrees = fabs(ratio.value - 1) <= TOLERANCE && !costs_a_small_message(plain, ratio);
    printf("%-36s %12s %12s  ", name, median_text(ours).text, median_text(plain).text);
    if (isnan(ratio.value))
        puts("TOO FEW undisturbed blocks with like floors and paces");
    else
        printf("%.3f (%.3f to %.3f)  %s\n", ratio.value, ratio.low, ratio.high,
               agrees ? "agrees" : "DIFFERS");
    return agrees;
}

int main(int argc, char **argv)
{
    json_t *ours = json_object();
    json_t *plain = json_object();
    int status = 0;
    for (int i = 1; i < argc && status == 0; i++) {
        struct mb_stored_run run = {0};
        if (mb_reader_load(argv[i], &run) != MB_OK) {
            fprintf(stderr, "agreement: %s\n", mb_last_error());
            status = 2;
        }
        for (size_t k = 0; k < json_array_size(run.measures); k++) {
            json_t *measure = json_array_get(run.measures, k);
            pool(mb_field_is(measure, "target", "plain") ? plain : ours, measure);
        }
        mb_stored_run_free(&run);
    }
    if (status == 0 && json_object_size(plain) == 0) {
        fprintf(stderr, "agreement: no run holds figures of the target 'plain'\n");
        status = 2;
    }
    if (status == 0) {
        printf("%-36s %12s %12s  %s\n", "figure", "matchbench", "plain loop",
               "ratio at like floors and paces");
        const char *name;
        json_t *measure;
        json_object_foreach (plain, name, measure)
            status |= !judge(name, json_object_get(ours, name), measure);
    }
    json_decref(ours);
    json_decref(plain);
    return status;
}
