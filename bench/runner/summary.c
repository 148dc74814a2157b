/* The records at the end of a run: its figures, what they show, and warnings. */
#include "bench/runner/state.h"
#include "results/compare/anomaly.h"
#include "results/record/figure.h"
#include "results/stats/kernel_cause.h"
#include "support/json.h"
#include <stdlib.h>

static mb_status write_findings(struct mb_writer *log, const struct mb_bench *bench,
                                const struct mb_measured *point)
{
    json_t *findings = json_array();
    bench->conclude(point, findings);
    mb_status status = MB_OK;
    for (size_t i = 0; i < json_array_size(findings) && status == MB_OK; i++) {
        json_t *record = json_pack("{s:s, s:o, s:s}", "type", "finding", "target",
                                   mb_json_text(point->target), "bench", bench->name);
        json_object_update(record, json_array_get(findings, i));
        status = mb_writer_write(log, record);
    }
    json_decref(findings);
    return status;
}

static void finish_points(const struct mb_rounds *runner, struct mb_target_state *tested)
{
    for (size_t i = 0; i < runner->plan.count; i++) {
        struct mb_measured *point = &tested->points[i];
        if (tested->ruled_out != NULL) {
            /* The target's reason outweighs the point's. */
            free(point->why_not);
            point->why_not = NULL;
            mb_measured_drop(point, tested->ruled_out);
        }
        mb_measured_finish(point);
    }
}

/* Appends each "measure" record to measures too. */
static mb_status write_target(struct mb_rounds *runner, const struct mb_target_state *tested,
                              json_t *measures)
{
    mb_status status = MB_OK;
    for (size_t i = 0; i < runner->plan.count; i++) {
        const struct mb_measured *point = &tested->points[i];
        for (size_t k = 0; k < point->count && status == MB_OK; k++) {
            json_t *record = mb_measure_record(point, &point->figures[k]);
            if (runner->baseline != NULL && runner->baseline != tested)
                mb_measure_record_ratio(&point->figures[k], &runner->baseline->points[i], record);
            json_array_append(measures, record);
            status = mb_writer_write(runner->log, record);
        }
    }
    for (size_t i = 0; i < runner->plan.count && status == MB_OK; i++) {
        const struct mb_bench *bench = runner->plan.items[i].bench;
        if (bench->conclude != NULL)
            status = write_findings(runner->log, bench, &tested->points[i]);
    }
    return status;
}

/* Takes the reference. */
static mb_status write_each(struct mb_writer *log, json_t *records)
{
    mb_status status = MB_OK;
    for (size_t i = 0; i < json_array_size(records) && status == MB_OK; i++)
        status = mb_writer_write(log, json_incref(json_array_get(records, i)));
    json_decref(records);
    return status;
}

/* The findings that need several figures. */
static mb_status write_causes(struct mb_writer *log, const json_t *measures)
{
    mb_status status = write_each(log, mb_kernel_causes(measures));
    return status == MB_OK ? write_each(log, mb_anomalies(measures)) : status;
}

/* A new array with one record for each kind of warning that the figures have. */
static json_t *sum_warnings(const json_t *measures)
{
    json_t *by_text = json_object(), *records = json_array(), *measure, *warning;
    size_t i, k;
    json_array_foreach (measures, i, measure)
        json_array_foreach (json_object_get(measure, "warnings"), k, warning)
            json_array_append(mb_json_group(by_text, json_string_value(warning)), measure);
    const char *text, *target;
    json_t *warned, *own;
    json_object_foreach (by_text, text, warned) {
        json_t *by_target = mb_json_group_by(warned, "target");
        struct mb_label targets = {""};
        json_object_foreach (by_target, target, own)
            mb_label_add(&targets, ", ", target);
        json_array_append_new(
            records,
            json_pack("{s:s, s:O*, s:o}", "type", "warning", "target",
                      json_object_size(by_target) == 1
                          ? json_object_get(json_array_get(warned, 0), "target")
                          : NULL,
                      "text",
                      mb_json_textf("%zu of %zu figures, on %s: %s", json_array_size(warned),
                                    json_array_size(measures), targets.text, text)));
        json_decref(by_target);
    }
    json_decref(by_text);
    return records;
}

mb_status mb_summary_write(struct mb_rounds *runner)
{
    size_t targets = runner->request->target_count;
    mb_targets_find_states(runner);
    for (size_t i = 0; i < targets; i++)
        finish_points(runner, &runner->tested[i]);
    json_t *measures = json_array();
    mb_status status = MB_OK;
    for (size_t i = 0; i < targets && status == MB_OK; i++)
        status = write_target(runner, &runner->tested[i], measures);
    if (status == MB_OK)
        status = write_causes(runner->log, measures);
    if (status == MB_OK)
        status = write_each(runner->log, sum_warnings(measures));
    json_decref(measures);
    return status;
}
