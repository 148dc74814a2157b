/* The records of one target at the end of a run: its figures, what they show, and warnings. */
#include "bench/runner/state.h"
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

mb_status mb_summary_write(struct mb_rounds *runner, struct mb_target_state *tested)
{
    struct mb_measure_warnings warnings = {0};
    size_t figures = 0;
    mb_status status = MB_OK;
    for (size_t i = 0; i < runner->plan.count; i++) {
        struct mb_measured *point = &tested->points[i];
        if (tested->ruled_out != NULL) {
            /* The target's reason outweighs the point's. */
            free(point->why_not);
            point->why_not = NULL;
            mb_measured_drop(point, tested->ruled_out);
        }
        mb_measured_finish(point);
        for (size_t k = 0; k < point->count && status == MB_OK; k++, figures++) {
            const struct mb_measure *figure = &point->figures[k];
            for (size_t n = 0; n < figure->warnings.count; n++)
                mb_measure_warn(&warnings, figure->warnings.texts[n]);
            status = mb_writer_write(runner->log, mb_measure_record(point, figure));
        }
    }
    for (size_t i = 0; i < runner->plan.count && status == MB_OK; i++) {
        const struct mb_bench *bench = runner->plan.items[i].bench;
        if (bench->conclude != NULL)
            status = write_findings(runner->log, bench, &tested->points[i]);
    }
    const char *target = tested->target->name;
    for (size_t i = 0; i < warnings.count && status == MB_OK; i++) {
        json_t *text = mb_json_textf("%s, %zu of %zu figures: %s", target, warnings.times[i],
                                     figures, warnings.texts[i]);
        status =
            mb_writer_write(runner->log, json_pack("{s:s, s:o, s:o}", "type", "warning", "target",
                                                   mb_json_text(target), "text", text));
    }
    return status;
}
