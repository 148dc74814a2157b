/* Reading a stored run. */
#include "results/run.h"
#include "results/escape.h"
#include "results/figure.h"
#include "results/file.h"
#include "results/log.h"
#include "results/rounds.h"
#include <matchbench/transport.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_DAMAGE_NAMED 20

struct reader {
    struct mb_run *run;
    const char *origin;
    size_t line;
    json_t *places; /* by target and figure: its index in run->measures */
};

static mb_status kept(int failed)
{
    return failed ? mb_fail(MB_ERR_NOMEM, "no memory for the records") : MB_OK;
}

static mb_status damaged(struct reader *reader, const char *cause)
{
    json_t *damage = reader->run->damage;
    if (json_array_size(damage) >= MAX_DAMAGE_NAMED)
        return MB_OK;
    return kept(json_array_append_new(damage, mb_value_textf("%s, line %zu is damaged: %s",
                                                             reader->origin, reader->line, cause)));
}

static mb_status keep_head(struct reader *reader, json_t *record)
{
    double format = mb_field_number(record, "format");
    if (format > MB_RECORD_FORMAT)
        return mb_fail(MB_ERR_ARG,
                       "%s has record format %g, from matchbench %.40s; this is matchbench %s, "
                       "which reads format %d",
                       reader->origin, format, mb_field_text(record, "version"), PACKAGE_VERSION,
                       MB_RECORD_FORMAT);
    if (reader->run->head != NULL)
        return mb_fail(
            MB_ERR_ARG,
            "%s, line %zu: a second run starts here; keep each run in a directory of its own",
            reader->origin, reader->line);
    if (format != MB_RECORD_FORMAT)
        return mb_fail(MB_ERR_ARG, "%s, line %zu: the \"run\" record has no valid \"format\"",
                       reader->origin, reader->line);
    reader->run->head = json_incref(record);
    return MB_OK;
}

static bool is_one_of(const char *word, const char *const *words)
{
    for (; *words != NULL; words++) {
        if (strcmp(word, *words) == 0)
            return true;
    }
    return false;
}

static bool is_number_or_null(const json_t *value)
{
    return json_is_number(value) || json_is_null(value);
}

/* What is wrong with a record about a target, or NULL. */
static const char *find_flaw(const json_t *record, const char *type)
{
    static const char *const outcomes[] = {"pass", "fail", "skip", "waived", NULL};
    static const char *const verdicts[] = {"certified", "rejected", "incomplete", NULL};
    if (mb_field_is(record, "target", ""))
        return "it names no target";
    if (strcmp(type, "case") == 0 &&
        (mb_field_is(record, "case", "") || !is_one_of(mb_field_text(record, "outcome"), outcomes)))
        return "it lacks a valid \"case\" or \"outcome\"";
    if (strcmp(type, "measure") == 0 &&
        (mb_field_is(record, "bench", "") || !is_number_or_null(json_object_get(record, "median"))))
        return "it lacks a valid \"bench\" or \"median\"";
    if (strcmp(type, "verdict") == 0 && !is_one_of(mb_field_text(record, "verdict"), verdicts))
        return "it lacks a valid \"verdict\"";
    return NULL;
}

/* Some tools save 8 as 8.0, which must remain the same figure. */
static void restore_integers(json_t *params)
{
    const char *name;
    json_t *value;
    json_object_foreach (params, name, value) {
        double number = json_real_value(value);
        if (json_is_real(value) && fabs(number) < 0x1p53 && number == trunc(number))
            json_object_set_new(params, name, json_integer((json_int_t)number));
    }
}

static mb_status keep_measure(struct reader *reader, json_t *record)
{
    json_t *measures = reader->run->measures;
    json_t *places = mb_value_table(reader->places, mb_field_text(record, "target"));
    char *key = mb_figure_key(record, json_object_get(record, "params"));
    const json_t *place = json_object_get(places, key);
    int failed;
    if (place != NULL)
        failed = json_array_set(measures, (size_t)json_integer_value(place), record);
    else
        failed =
            json_object_set_new(places, key, json_integer((json_int_t)json_array_size(measures))) ||
            json_array_append(measures, record);
    free(key);
    return kept(failed);
}

static mb_status keep_about_target(struct reader *reader, json_t *record, const char *type)
{
    struct mb_run *run = reader->run;
    const char *flaw = find_flaw(record, type);
    if (flaw != NULL)
        return damaged(reader, flaw);
    restore_integers(json_object_get(record, "params"));
    const char *target = mb_field_text(record, "target");
    if (json_object_get(run->targets, target) == NULL &&
        json_object_set(run->targets, target, json_null()) != 0)
        return kept(-1);
    if (json_object_size(run->targets) > MB_RUN_MAX_TARGETS)
        return mb_fail(MB_ERR_ARG, "%s, line %zu: more than the limit of %d targets",
                       reader->origin, reader->line, MB_RUN_MAX_TARGETS);
    if (strcmp(type, "target") == 0)
        return kept(json_object_set(run->targets, target, record));
    if (strcmp(type, "traffic") == 0)
        return kept(json_object_set(run->traffic, target, record));
    if (strcmp(type, "verdict") == 0)
        return kept(json_object_set(run->verdicts, target, record));
    if (strcmp(type, "measure") == 0)
        return keep_measure(reader, record);
    return kept(json_array_append(strcmp(type, "case") == 0 ? run->cases : run->rounds, record));
}

static mb_status keep(struct reader *reader, json_t *record)
{
    static const char *const about_target[] = {"target",  "case",    "measure", "round",
                                               "traffic", "verdict", NULL};
    const char *type = mb_field_text(record, "type");
    if (*type == '\0')
        return damaged(reader, "it has no \"type\"");
    if (strcmp(type, "run") == 0)
        return keep_head(reader, record);
    if (is_one_of(type, about_target))
        return keep_about_target(reader, record, type);
    if (strcmp(type, "warning") == 0 || strcmp(type, "finding") == 0)
        return kept(json_array_append(reader->run->remarks, record));
    if (strcmp(type, "end") == 0 && reader->run->end == NULL)
        reader->run->end = json_incref(record);
    return MB_OK;
}

static mb_status read_line(struct reader *reader, const char *start, const char *stop, bool last)
{
    if (stop - start >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0)
        start += 3;
    while (start < stop && (*start == ' ' || *start == '\t'))
        start++;
    if (start == stop)
        return MB_OK;
    json_error_t error;
    json_t *record = json_loadb(start, (size_t)(stop - start), 0, &error);
    if (record == NULL && last && reader->run->end == NULL) {
        reader->run->torn_line = reader->line;
        return MB_OK;
    }
    if (record == NULL)
        return damaged(reader, error.text);
    mb_status status = keep(reader, record);
    json_decref(record);
    return status;
}

static mb_status read_lines(struct reader *reader, const char *text, const char *end)
{
    mb_status status = MB_OK;
    while (status == MB_OK && text < end) {
        const char *stop = text;
        while (stop < end && *stop != '\n' && *stop != '\r')
            stop++;
        reader->line++;
        status = read_line(reader, text, stop, stop == end);
        if (stop == end)
            break;
        text = stop + (end - stop >= 2 && memcmp(stop, "\r\n", 2) == 0 ? 2 : 1);
    }
    return status;
}

static mb_status not_a_run(const struct reader *reader)
{
    const char *first = json_string_value(json_array_get(reader->run->damage, 0));
    if (first != NULL)
        return mb_fail(MB_ERR_ARG, "no \"run\" record could be read: %s", first);
    return mb_fail(MB_ERR_ARG,
                   "%s has no whole \"run\" record, so it holds no results of matchbench",
                   reader->origin);
}

mb_status mb_run_parse(const char *text, size_t length, const char *origin, struct mb_run *out)
{
    if (memchr(text, '\0', mb_min(length, 4)) != NULL)
        return mb_fail(MB_ERR_ARG, "%s is not UTF-8 text; save it as UTF-8", origin);
    struct mb_run run = {.targets = json_object(),
                         .verdicts = json_object(),
                         .traffic = json_object(),
                         .cases = json_array(),
                         .measures = json_array(),
                         .rounds = json_array(),
                         .remarks = json_array(),
                         .damage = json_array()};
    struct reader reader = {.run = &run, .origin = origin, .places = json_object()};
    mb_status status = read_lines(&reader, text, text + length);
    json_decref(reader.places);
    mb_rounds_recover(&run);
    if (status == MB_OK && run.head == NULL)
        status = not_a_run(&reader);
    if (status == MB_OK)
        *out = run;
    else
        mb_run_free(&run);
    return status;
}

static char *dir_of(const char *file)
{
    const char *slash = strrchr(file, '/');
    if (slash == NULL)
        return strdup(".");
    while (slash > file && slash[-1] == '/')
        slash--;
    return strndup(file, mb_max((size_t)(slash - file), 1));
}

mb_status mb_run_load(const char *path, struct mb_run *run)
{
    char inside[PATH_MAX];
    mb_status status = mb_file_path(path, MB_RECORD_FILE, inside);
    struct stat about;
    const char *file = stat(path, &about) == 0 && !S_ISDIR(about.st_mode) ? path : inside;
    char *text;
    size_t length;
    if (status == MB_OK)
        status = mb_file_read(file, MB_RUN_MAX_BYTES, &text, &length);
    if (status != MB_OK)
        return status;
    status = mb_run_parse(text, length, file, run);
    free(text);
    if (status == MB_OK && (run->dir = dir_of(file)) == NULL) {
        mb_run_free(run);
        return kept(-1);
    }
    return status;
}

void mb_run_free(struct mb_run *run)
{
    json_t *const parts[] = {run->head,     run->targets, run->verdicts, run->traffic, run->cases,
                             run->measures, run->rounds,  run->remarks,  run->damage,  run->end};
    for (size_t i = 0; i < MB_COUNT(parts); i++)
        json_decref(parts[i]);
    free(run->dir);
    *run = (struct mb_run){0};
}

bool mb_run_is_whole(const struct mb_run *run)
{
    return run->end != NULL && json_array_size(run->damage) == 0;
}

const char *mb_run_verdict(const struct mb_run *run, const char *target)
{
    const char *verdict = mb_field_text(json_object_get(run->verdicts, target), "verdict");
    bool stands = strcmp(verdict, "rejected") == 0 || (*verdict != '\0' && mb_run_is_whole(run));
    return stands ? verdict : "incomplete";
}

bool mb_run_certifies(const struct mb_run *run)
{
    return json_array_size(run->cases) > 0 || json_object_size(run->verdicts) > 0;
}

void mb_run_warn(const struct mb_run *run)
{
    size_t index;
    json_t *sentence;
    json_array_foreach (run->damage, index, sentence) {
        fputs("matchbench: ", stderr);
        mb_escape_line(stderr, json_string_value(sentence));
        fputc('\n', stderr);
    }
    if (run->torn_line != 0)
        fprintf(stderr, "matchbench: %s: line %zu stops in mid-record, and is left out\n", run->dir,
                run->torn_line);
    if (run->end == NULL)
        fprintf(stderr, "matchbench: %s: the run is incomplete; it has no \"end\" record\n",
                run->dir);
}
