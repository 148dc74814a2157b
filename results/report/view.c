/* Gathering runs for a report. */
#include "results/report/view.h"
#include "results/record/label.h"
#include "results/verdict/topic.h"
#include "results/verdict/touches.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <string.h>

#define MAX_ATTACHMENT_BYTES (256 << 10)

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL && slash[1] != '\0' ? slash + 1 : path;
}

static struct mb_label label_of(const struct mb_stored_run *run, const char *target)
{
    return mb_target_label(target, json_object_get(run->targets, target));
}

/* A label, with the target if another in its run has the same. */
static struct mb_label name_in_run(const struct mb_stored_run *run, const char *target)
{
    struct mb_label label = label_of(run, target);
    const char *other;
    json_t *record;
    json_object_foreach (run->targets, other, record) {
        if (strcmp(other, target) == 0 || strcmp(label_of(run, other).text, label.text) != 0)
            continue;
        mb_label_add(&label, ", ", target);
        break;
    }
    return label;
}

/* A run of certify and one of bench give one library its verdict and its figures. */
static bool overlaps(const struct mb_stored_run *run, const struct mb_stored_run *other)
{
    return mb_stored_run_certifies(run) == mb_stored_run_certifies(other) ||
           (json_array_size(run->measures) > 0 && json_array_size(other->measures) > 0);
}

static bool has_name(const struct mb_stored_run *run, const char *name)
{
    const char *target;
    json_t *record;
    json_object_foreach (run->targets, target, record)
        if (strcmp(name_in_run(run, target).text, name) == 0)
            return true;
    return false;
}

/* The shortest name that tells a target from the others. */
static json_t *column_name(const struct mb_view *view, size_t index, const char *target)
{
    const struct mb_stored_run *run = &view->runs[index];
    struct mb_label label = name_in_run(run, target);
    const char *name = NULL;
    for (const struct mb_stored_run *other = view->runs; other < view->runs + view->run_count;
         other++) {
        if (other < run && strcmp(other->dir, run->dir) == 0)
            return mb_json_textf("%s (%s, run %zu)", label.text, last_part(run->dir), index + 1);
        if (other == run || !overlaps(run, other) || !has_name(other, label.text))
            continue;
        if (strcmp(last_part(other->dir), last_part(run->dir)) == 0)
            name = run->dir;
        else if (name == NULL)
            name = last_part(run->dir);
    }
    return name != NULL ? mb_json_textf("%s (%s)", label.text, name) : mb_json_text(label.text);
}

static void find_defects(struct mb_column *column, json_t *applications)
{
    struct mb_judgement *judgement = &column->judgement;
    judgement->target = column->target;
    judgement->areas =
        mb_areas_named(json_object_get(json_object_get(column->verdict, "requires"), "areas"));
    mb_records_read(&judgement->records, json_object_get(column->run->records, column->target), 0);
    mb_judgement_begin(judgement);
    column->applications = json_array_size(applications) > 0
                               ? applications
                               : json_object_get(column->run->head, "applications");
    mb_touches_find(&judgement->defects, column->applications);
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

mb_status mb_view_load(const struct mb_report_request *request, struct mb_view *view)
{
    size_t count = request->count;
    if (count > MB_REPORT_MAX_RUNS)
        return mb_fail(MB_ERR_ARG, "a report takes at most %d directories", MB_REPORT_MAX_RUNS);
    size_t targets = 0;
    for (; view->run_count < count; view->run_count++) {
        mb_status status =
            mb_reader_load(request->dirs[view->run_count], &view->runs[view->run_count]);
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
    for (size_t i = 0; i < view->column_count; i++)
        find_defects(&view->columns[i], request->applications);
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
        mb_judgement_free(&view->columns[i].judgement);
    }
    free(view->columns);
    for (size_t i = 0; i < view->run_count; i++)
        mb_stored_run_free(&view->runs[i]);
}

static bool is_inside(const char *path, const char *dir)
{
    char real_path[PATH_MAX];
    char real_dir[PATH_MAX];
    if (realpath(path, real_path) == NULL || realpath(dir, real_dir) == NULL)
        return false;
    size_t length = strlen(real_dir);
    return strncmp(real_path, real_dir, length) == 0 && real_path[length] == '/';
}

char *mb_view_attachment(const struct mb_stored_run *run, const char *name)
{
    char path[PATH_MAX];
    bool joined = snprintf(path, sizeof path, "%s/%s", run->dir, name) < (int)sizeof path;
    const char *found = joined && is_inside(path, run->dir) ? path
                        : is_inside(name, run->dir)         ? name
                                                            : NULL;
    char *text;
    size_t length;
    return found != NULL && mb_file_read(found, MAX_ATTACHMENT_BYTES, &text, &length) == MB_OK
               ? text
               : NULL;
}
