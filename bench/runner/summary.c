/* The records of one target at the end of a run: its figures, what they show, and warnings. */
#include "bench/runner/state.h"
#include "support/json.h"

static mb_status write_all(struct mb_writer *log, json_t *records)
{
    mb_status status = MB_OK;
    for (size_t i = 0; i < json_array_size(records) && status == MB_OK; i++)
        status = mb_writer_write(log, json_incref(json_array_get(records, i)));
    return status;
}

static void add_findings(const struct mb_bench *bench, const char *target, json_t *measures,
                         json_t *notes)
{
    json_t *own = json_array();
    json_t *findings = json_array();
    for (size_t i = 0; i < json_array_size(measures); i++) {
        if (mb_field_is(json_array_get(measures, i), "bench", bench->name))
            json_array_append(own, json_array_get(measures, i));
    }
    bench->conclude(own, findings);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *record = json_pack("{s:s, s:o, s:s}", "type", "finding", "target",
                                   mb_json_text(target), "bench", bench->name);
        json_object_update(record, json_array_get(findings, i));
        json_array_append_new(notes, record);
    }
    json_decref(findings);
    json_decref(own);
}

/* One record for each kind of warning, with the number of figures that carry it. */
static void add_warnings(const char *target, json_t *measures, json_t *notes)
{
    json_t *counts = json_object();
    for (size_t i = 0; i < json_array_size(measures); i++) {
        json_t *warnings = json_object_get(json_array_get(measures, i), "warnings");
        for (size_t k = 0; k < json_array_size(warnings); k++) {
            const char *text = json_string_value(json_array_get(warnings, k));
            json_int_t count = json_integer_value(json_object_get(counts, text));
            json_object_set_new(counts, text, json_integer(count + 1));
        }
    }
    const char *text;
    json_t *count;
    json_object_foreach (counts, text, count) {
        json_t *sentence =
            mb_json_textf("%s, %d of %zu figures: %s", target, (int)json_integer_value(count),
                          json_array_size(measures), text);
        json_array_append_new(notes, json_pack("{s:s, s:o, s:o}", "type", "warning", "target",
                                               mb_json_text(target), "text", sentence));
    }
    json_decref(counts);
}

mb_status mb_summary_write(struct mb_rounds *runner, struct mb_target_state *tested)
{
    const char *target = tested->target->name;
    json_t *measures = json_array();
    json_t *notes = json_array();
    struct mb_samples none = {.why_not = tested->ruled_out};
    for (size_t i = 0; i < runner->plan.count; i++) {
        struct mb_measured point = mb_samples_measured(
            tested->ruled_out != NULL ? &none : &tested->series[i], &runner->plan.items[i], target);
        mb_measure_records(&point, measures);
    }
    for (const struct mb_bench *bench = mb_bench_first(); bench != NULL; bench = bench->next) {
        if (bench->conclude != NULL)
            add_findings(bench, target, measures, notes);
    }
    add_warnings(target, measures, notes);
    mb_status status = write_all(runner->log, measures);
    if (status == MB_OK)
        status = write_all(runner->log, notes);
    json_decref(measures);
    json_decref(notes);
    return status;
}
