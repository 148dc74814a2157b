/* standings RUN...: print how the reference stack stands to each of its goals.
 * Figures are compared only within one run. Exits 1 unless every goal is met. */
#include "bench/tools/goals.h"
#include "results/record/reader.h"
#include <math.h>
#include <stdio.h>

#define MOST_RUNS 16

struct verdict {
    size_t judged;
    struct mb_goal_standing worst;
    json_t *misses; /* a line for each figure that misses the goal */
};

static bool holds(const json_t *params, json_t *wanted)
{
    const char *name;
    json_t *value;
    json_object_foreach (wanted, name, value) {
        double number = mb_field_number(params, name);
        bool in_range = number >= mb_json_as_number(json_array_get(value, 0)) &&
                        number <= mb_json_as_number(json_array_get(value, 1));
        if (!in_range && !json_equal(json_object_get(params, name), value))
            return false;
    }
    return true;
}

static bool concerns(const struct mb_goal *goal, json_t *wanted, const json_t *measure)
{
    for (const char *const *bench = goal->benches; *bench != NULL; bench++) {
        if (mb_field_is(measure, "bench", *bench))
            return mb_field_is(measure, "target", goal->target) &&
                   holds(json_object_get(measure, "params"), wanted);
    }
    return false;
}

static struct mb_label estimate_text(const struct mb_goal *goal, struct mb_estimate estimate)
{
    struct mb_label label = {"-"};
    if (!isnan(estimate.value) && isnan(estimate.low))
        snprintf(label.text, sizeof label.text, "%.3g%s (no interval)", estimate.value, goal->unit);
    else if (!isnan(estimate.value))
        snprintf(label.text, sizeof label.text, "%.3g%s (%.3g to %.3g)", estimate.value, goal->unit,
                 estimate.low, estimate.high);
    return label;
}

static bool meets(const struct mb_goal *goal, double value)
{
    return !isnan(value) && !mb_goal_is_worse(goal, value, goal->limit);
}

/* A miss is worse than a figure that is undecided, and that is worse than one that is met. */
static bool displaces(const struct mb_goal *goal, double value, double worst)
{
    if (isnan(value))
        return meets(goal, worst);
    return isnan(worst) ? !meets(goal, value) : mb_goal_is_worse(goal, value, worst);
}

static void judge_run(const struct mb_goal *goal, json_t *measures, struct verdict *verdict)
{
    json_t *wanted = json_loads(goal->params, 0, NULL);
    for (size_t i = 0; i < json_array_size(measures); i++) {
        json_t *ours = json_array_get(measures, i);
        if (!concerns(goal, wanted, ours))
            continue;
        struct mb_goal_standing standing = {{NAN, NAN, NAN}, mb_figure_name(ours)};
        if (isnan(mb_field_number(ours, "median")))
            mb_label_add(&standing.where, ": ", mb_field_text(ours, "detail"));
        else if (!goal->judge(goal, measures, ours, &standing))
            continue;
        double value = standing.estimate.value;
        if (!meets(goal, value))
            json_array_append_new(verdict->misses,
                                  mb_json_textf("%s: %s: %s", goal->title, standing.where.text,
                                                estimate_text(goal, standing.estimate).text));
        if (verdict->judged++ == 0 || displaces(goal, value, verdict->worst.estimate.value))
            verdict->worst = standing;
    }
    json_decref(wanted);
}

static const char *word_for(const struct mb_goal *goal, struct mb_estimate estimate)
{
    if (isnan(estimate.value))
        return "NOT MEASURED";
    bool met = meets(goal, estimate.value);
    bool sure = !isnan(estimate.low) && meets(goal, estimate.low) == meets(goal, estimate.high);
    if (met)
        return sure ? "met" : "met, within noise";
    return sure ? "MISSED" : "MISSED, within noise";
}

static bool print_goal(const struct mb_goal *goal, const struct mb_stored_run *runs, size_t count,
                       json_t *misses)
{
    struct verdict verdict = {0, {{NAN, NAN, NAN}, {"no such figure or peer"}}, misses};
    for (size_t i = 0; i < count; i++)
        judge_run(goal, runs[i].measures, &verdict);
    printf("| %s | at %s %g%s | %s | %s | %s |\n", goal->title, goal->at_least ? "least" : "most",
           goal->limit, goal->unit, estimate_text(goal, verdict.worst.estimate).text,
           word_for(goal, verdict.worst.estimate), verdict.worst.where.text);
    return meets(goal, verdict.worst.estimate.value);
}

static void print_targets(const struct mb_stored_run *runs, size_t count)
{
    json_t *targets = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_update_missing(targets, runs[i].targets);
    puts("Targets:");
    const char *name;
    json_t *record;
    json_object_foreach (targets, name, record) {
        const json_t *library = json_object_get(record, "library");
        if (library == NULL)
            printf("- %s: could not run\n", name);
        else
            printf("- %s: %s %s\n", name, mb_field_text(library, "name"),
                   mb_field_text(library, "version"));
    }
    json_decref(targets);
}

static bool print_table(const struct mb_stored_run *runs, size_t count)
{
    json_t *misses = json_array();
    bool all_met = true;
    print_targets(runs, count);
    puts("\n| Figure | Goal | Worst case (95% interval) | Result | Where |\n|---|---|---|---|---|");
    for (const struct mb_goal *goal = mb_goals; goal->title != NULL; goal++)
        all_met &= print_goal(goal, runs, count, misses);
    if (json_array_size(misses) > 0)
        puts("\nEvery figure that misses its goal, or could not be judged:");
    for (size_t i = 0; i < json_array_size(misses); i++)
        printf("- %s\n", json_string_value(json_array_get(misses, i)));
    json_decref(misses);
    return all_met;
}

int main(int argc, char **argv)
{
    struct mb_stored_run runs[MOST_RUNS] = {{0}};
    size_t count = (size_t)argc - 1;
    if (count == 0 || count > MOST_RUNS) {
        fprintf(stderr, "usage: standings RUN... (at most %d)\n", MOST_RUNS);
        return 2;
    }
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        if (mb_reader_load(argv[i + 1], &runs[i]) != MB_OK) {
            fprintf(stderr, "standings: %s\n", mb_last_error());
            status = 2;
        }
    }
    if (status == 0)
        status = !print_table(runs, count);
    for (size_t i = 0; i < count; i++)
        mb_stored_run_free(&runs[i]);
    return status;
}
