/* Gathering runs for a report. */
#include "results/report/view.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <string.h>

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL && slash[1] != '\0' ? slash + 1 : path;
}

/* The shortest name that tells a run from the others. */
static json_t *column_name(const struct mb_view *view, size_t index, const char *target)
{
    const char *dir = view->runs[index].dir;
    const char *name = last_part(dir);
    for (size_t other = 0; other < view->run_count; other++) {
        if (other < index && strcmp(view->runs[other].dir, dir) == 0)
            return mb_json_textf("%s (%s, run %zu)", target, last_part(dir), index + 1);
        if (other != index && strcmp(last_part(view->runs[other].dir), last_part(dir)) == 0)
            name = dir;
    }
    return view->run_count > 1 ? mb_json_textf("%s (%s)", target, name) : mb_json_text(target);
}

static void add_run(struct mb_view *view, size_t index, json_t *colours)
{
    const struct mb_stored_run *run = &view->runs[index];
    json_t *numbers = json_object();
    const char *target;
    json_t *record;
    json_object_foreach (run->targets, target, record) {
        json_object_set_new(numbers, target, json_integer((json_int_t)view->column_count));
        struct mb_column *column = &view->columns[view->column_count++];
        *column = (struct mb_column){run,
                                     target,
                                     record,
                                     json_object_get(run->verdicts, target),
                                     column_name(view, index, target),
                                     json_array()};
    }
    size_t cases = json_array_size(run->cases);
    for (size_t i = 0; i < cases + json_array_size(run->measures); i++) {
        record =
            i < cases ? json_array_get(run->cases, i) : json_array_get(run->measures, i - cases);
        target = mb_field_text(record, "target");
        struct mb_column *column =
            &view->columns[json_integer_value(json_object_get(numbers, target))];
        if (json_object_get(colours, target) == NULL)
            json_object_set_new(colours, target,
                                json_integer((json_int_t)json_object_size(colours)));
        json_object_set(record, "series", column->name);
        json_object_set(record, "colour", json_object_get(colours, target));
        json_array_append(i < cases ? column->cases : view->measures, record);
    }
    json_decref(numbers);
}

mb_status mb_view_load(const char *const *dirs, size_t count, struct mb_view *view)
{
    if (count > MB_REPORT_MAX_RUNS)
        return mb_fail(MB_ERR_ARG, "a report takes at most %d directories", MB_REPORT_MAX_RUNS);
    size_t targets = 0;
    for (; view->run_count < count; view->run_count++) {
        mb_status status = mb_reader_load(dirs[view->run_count], &view->runs[view->run_count]);
        if (status != MB_OK)
            return status;
        targets += json_object_size(view->runs[view->run_count].targets);
    }
    view->columns = mb_memory_or_exit(calloc(targets + 1, sizeof *view->columns));
    view->measures = json_array();
    json_t *colours = json_object();
    for (size_t i = 0; i < count; i++)
        add_run(view, i, colours);
    json_decref(colours);
    mb_charts_make(view->measures, &view->charts);
    return MB_OK;
}

void mb_view_free(struct mb_view *view)
{
    mb_charts_free(&view->charts);
    json_decref(view->measures);
    for (size_t i = 0; i < view->column_count; i++) {
        json_decref(view->columns[i].name);
        json_decref(view->columns[i].cases);
    }
    free(view->columns);
    for (size_t i = 0; i < view->run_count; i++)
        mb_stored_run_free(&view->runs[i]);
}
