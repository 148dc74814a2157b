#include "cli/advise_cost.h"
#include "bench/runner/rounds.h"
#include "cli/terminal.h"
#include "results/record/figure.h"
#include "results/record/unit.h"
#include "results/report/report.h"
#include "support/settings.h"
#include <math.h>
#include <string.h>

#define SAME 1.1

static json_t *wanted_figures(bool has_collectives)
{
    static const struct {
        const char *bench, *op;
        int bytes;
    } figures[] = {{"latency", NULL, 8},        {"latency", NULL, 64 << 10},
                   {"rate", NULL, 8},           {"bandwidth", NULL, 1 << 20},
                   {"coll", "allreduce", 8},    {"coll", "allreduce", 1 << 20},
                   {"coll", "reduce", 1 << 20}, {"coll", "alltoall", 4 << 10}};
    json_t *wanted = json_array();
    for (size_t i = 0; i < MB_COUNT(figures); i++) {
        json_t *params =
            figures[i].op != NULL
                ? json_pack("{ss ss}", "op", figures[i].op, "engine", "native")
                : json_pack("{ss si si}", "buffers", "reused", "pairs", 1, "threads", 1);
        json_object_set_new(params, "bytes", json_integer(figures[i].bytes));
        if (figures[i].op == NULL || has_collectives)
            json_array_append_new(
                wanted, json_pack("{ss sO}", "bench", figures[i].bench, "params", params));
        json_decref(params);
    }
    return wanted;
}

static json_t *sentence_of(const json_t *before, const json_t *after)
{
    const json_t *params = json_object_get(before, "params");
    const char *unit = mb_field_text(before, "unit"), *op = mb_field_text(params, "op");
    struct mb_estimate old = mb_figure_estimate(before), new = mb_figure_estimate(after);
    struct mb_label name = {""};
    mb_label_add(&name, "", *op != '\0' ? op : mb_field_text(before, "bench"));
    mb_label_add(&name, ", ", mb_param_text("bytes", json_object_get(params, "bytes")).text);
    if (isnan(old.value) || isnan(new.value))
        return mb_json_textf("%s: %s", name.text,
                             mb_figure_text(isnan(old.value) ? before : after).text);
    char change[48];
    snprintf(change, sizeof change,
             fabs(log(new.value / old.value)) < log(SAME) ? "about the same" : "too noisy to tell");
    if (new.low > old.high || new.high < old.low)
        snprintf(change, sizeof change, "%.2f times as %s",
                 fmax(new.value / old.value, old.value / new.value),
                 (new.value > old.value) == (mb_figure_direction(before) > 0) ? "fast" : "slow");
    return mb_json_textf("%s: from %s to %s, %s", name.text, mb_unit_text(old.value, unit).text,
                         mb_unit_text(new.value, unit).text, change);
}

static json_t *sentences_of(const json_t *records, const char *plain)
{
    json_t *sentences = json_array(), *before, *after;
    size_t i, k;
    json_array_foreach (records, i, before) {
        if (!mb_field_is(before, "type", "measure") || !mb_field_is(before, "target", plain))
            continue;
        json_array_foreach (records, k, after)
            if (mb_field_is(after, "type", "measure") && !mb_field_is(after, "target", plain) &&
                mb_field_is(after, "bench", mb_field_text(before, "bench")) &&
                mb_field_is(after, "unit", mb_field_text(before, "unit")) &&
                json_equal(json_object_get(before, "params"), json_object_get(after, "params")))
                json_array_append_new(sentences, sentence_of(before, after));
    }
    return sentences;
}

json_t *mb_advise_cost(struct mb_shared shared, const json_t *change, const char *const labels[2],
                       int argc, char **argv)
{
    static struct mb_words env;
    const char *target = shared.targets.items[0], *name;
    json_t *value, *line = mb_settings_text(change);
    json_t *changed = mb_json_textf("%s %s", json_string_value(line), target);
    json_object_foreach ((json_t *)change, name, value) {
        json_t *setting = mb_json_textf("%s=%s", name, json_string_value(value));
        mb_words_add(&env, json_string_value(setting), json_string_length(setting));
        json_decref(setting);
    }
    const struct mb_bench_target targets[] = {{target, target, NULL},
                                              {json_string_value(changed), target, env.items}};
    shared.labels = json_object();
    for (size_t i = 0; i < MB_COUNT(targets); i++)
        json_object_set_new_nocheck(shared.labels, targets[i].name, mb_json_text(labels[i]));
    struct mb_bench_request request = {
        .site = &shared.site,
        .targets = targets,
        .target_count = MB_COUNT(targets),
        .wanted = wanted_figures(strncmp(target, "mpi", strlen("mpi")) == 0),
        .choices = {.ranks = shared.ranks, .quick = shared.quick},
        .seed = shared.seed,
        .describe_targets = true,
        .progress = mb_terminal_round,
    };
    struct mb_writer *log;
    json_t *sentences = json_array();
    if (mb_shared_begin(&shared, argc, argv, &log) == MB_EXIT_OK) {
        const char *dir = mb_writer_dir(log);
        if (mb_bench_run(&request, log) != MB_OK || mb_writer_end(log) != MB_OK ||
            mb_report_make(&(struct mb_report_request){.dirs = &dir, .count = 1, .quiet = true}) !=
                MB_OK)
            json_array_append_new(sentences,
                                  mb_json_textf("not all was measured: %s", mb_last_error()));
        json_t *figures = sentences_of(mb_writer_records(log), target);
        json_array_extend(sentences, figures);
        json_decref(figures);
        mb_writer_close(log);
    } else {
        json_array_append_new(sentences, json_string("nothing could be measured"));
    }
    json_decref(request.wanted);
    json_decref(shared.labels);
    json_decref(changed);
    json_decref(line);
    return sentences;
}
