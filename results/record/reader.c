/* Reading a stored run. */
#include "results/record/reader.h"
#include "results/record/figure.h"
#include "results/record/round_record.h"
#include "results/record/writer.h"
#include "results/verdict/verdict.h"
#include "support/escape.h"
#include "support/file.h"
#include <matchbench/transport.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_DAMAGE_NAMED 20

struct reader {
    struct mb_stored_run *run;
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
    return kept(json_array_append_new(
        damage, mb_json_textf("%s, line %zu is damaged: %s", reader->origin, reader->line, cause)));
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

/* A tool whose numbers are doubles may save 8 as 8.0, which must remain the same figure, and it
 * rounds the largest integer up to 2^63. */
static void restore_integers(json_t *container);

/* A new reference to the value that is to stand in its place. */
static json_t *restored(json_t *value)
{
    double number = json_real_value(value);
    if (json_is_real(value) && fabs(number) <= 0x1p63 && number == trunc(number))
        return json_integer(number == 0x1p63 ? INT64_MAX : (json_int_t)number);
    restore_integers(value);
    return json_incref(value);
}

static void restore_integers(json_t *container)
{
    const char *name;
    size_t index;
    json_t *value;
    json_object_foreach (container, name, value)
        json_object_set_new(container, name, restored(value));
    json_array_foreach (container, index, value)
        json_array_set_new(container, index, restored(value));
}

static json_t *decode(const char *text, size_t length, json_error_t *error)
{
    json_t *record = json_loadb(text, length, 0, error);
    if (record == NULL && json_error_code(error) == json_error_numeric_overflow)
        record = json_loadb(text, length, JSON_DECODE_INT_AS_REAL, error);
    restore_integers(record);
    return record;
}

static mb_status keep_measure(struct reader *reader, json_t *record)
{
    json_t *measures = reader->run->measures;
    json_t *places = mb_json_table(reader->places, mb_field_text(record, "target"));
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

/* A second verdict on a target cannot take back a worse one. */
static mb_status keep_verdict(struct mb_stored_run *run, const char *target, json_t *record)
{
    const json_t *earlier = json_object_get(run->stored, target);
    if (mb_field_is(earlier, "verdict", "rejected") ||
        (earlier != NULL && mb_field_is(record, "verdict", "certified")))
        return MB_OK;
    return kept(json_object_set(run->stored, target, record));
}

static mb_status keep_about_target(struct reader *reader, json_t *record, const char *type)
{
    struct mb_stored_run *run = reader->run;
    const char *flaw = find_flaw(record, type);
    if (flaw != NULL)
        return damaged(reader, flaw);
    const char *target = mb_field_text(record, "target");
    if (json_object_get(run->targets, target) == NULL &&
        json_object_set(run->targets, target, json_null()) != 0)
        return kept(-1);
    if (json_object_size(run->targets) > MB_READER_MAX_TARGETS)
        return mb_fail(MB_ERR_ARG, "%s, line %zu: more than the limit of %d targets",
                       reader->origin, reader->line, MB_READER_MAX_TARGETS);
    if (json_array_append(mb_json_group(run->records, target), record) != 0)
        return kept(-1);
    if (strcmp(type, "target") == 0)
        return kept(json_object_set(run->targets, target, record));
    if (strcmp(type, "traffic") == 0)
        return MB_OK;
    if (strcmp(type, "coverage") == 0)
        return kept(json_object_set(run->coverage, target, record));
    if (strcmp(type, "verdict") == 0)
        return keep_verdict(run, target, record);
    if (strcmp(type, "measure") == 0)
        return keep_measure(reader, record);
    return kept(json_array_append(strcmp(type, "case") == 0 ? run->cases : run->rounds, record));
}

static mb_status keep(struct reader *reader, json_t *record)
{
    static const char *const about_target[] = {"target",  "case",     "measure", "round",
                                               "traffic", "coverage", "verdict", NULL};
    const char *type = mb_field_text(record, "type");
    if (*type == '\0')
        return damaged(reader, "it has no \"type\"");
    if (strcmp(type, "run") == 0)
        return keep_head(reader, record);
    if (reader->run->end != NULL)
        return damaged(reader, "it comes after the \"end\" record");
    if (is_one_of(type, about_target))
        return keep_about_target(reader, record, type);
    if (strcmp(type, "warning") == 0 || strcmp(type, "finding") == 0)
        return kept(json_array_append(reader->run->remarks, record));
    if (strcmp(type, "end") == 0)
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
    json_t *record = decode(start, (size_t)(stop - start), &error);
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

static const char *in_words(const json_t *verdict)
{
    bool narrowed = mb_field_is(verdict, "verdict", "incomplete") &&
                    json_is_true(json_object_get(verdict, "passed"));
    return narrowed ? "passed in part" : mb_field_text(verdict, "verdict");
}

/* That a run was cut short later does not contradict a verdict, so it is taken as whole here. */
static void check_stored_verdict(struct mb_stored_run *run, const char *origin, const char *target)
{
    const json_t *stored = json_object_get(run->stored, target);
    json_t *earned = mb_verdict_review(target, json_object_get(run->records, target), stored, true);
    const char *reason = json_string_value(json_array_get(json_object_get(earned, "reasons"), 0));
    if (stored != NULL && strcmp(in_words(stored), in_words(earned)) != 0)
        json_array_append_new(run->overruled,
                              mb_json_textf("%s says that %s is %s, but its records make it %s: %s",
                                            origin, target, in_words(stored),
                                            mb_field_text(earned, "verdict"),
                                            reason != NULL ? reason : "no reason is given"));
    json_decref(earned);
}

static void judge_targets(struct mb_stored_run *run, const char *origin)
{
    const char *target;
    json_t *records;
    json_object_foreach (run->records, target, records) {
        check_stored_verdict(run, origin, target);
        json_object_set_new(run->verdicts, target,
                            mb_verdict_review(target, records, json_object_get(run->stored, target),
                                              mb_stored_run_is_whole(run)));
    }
}

mb_status mb_reader_parse(const char *text, size_t length, const char *origin,
                          struct mb_stored_run *out)
{
    if (memchr(text, '\0', mb_min(length, 4)) != NULL)
        return mb_fail(MB_ERR_ARG, "%s is not UTF-8 text; save it as UTF-8", origin);
    struct mb_stored_run run = {.targets = json_object(),
                                .verdicts = json_object(),
                                .records = json_object(),
                                .stored = json_object(),
                                .coverage = json_object(),
                                .overruled = json_array(),
                                .cases = json_array(),
                                .measures = json_array(),
                                .rounds = json_array(),
                                .remarks = json_array(),
                                .damage = json_array()};
    struct reader reader = {.run = &run, .origin = origin, .places = json_object()};
    mb_status status = read_lines(&reader, text, text + length);
    json_decref(reader.places);
    mb_round_record_recover(&run);
    if (status == MB_OK && run.head == NULL)
        status = not_a_run(&reader);
    if (status == MB_OK && mb_stored_run_certifies(&run))
        judge_targets(&run, origin);
    if (status == MB_OK)
        *out = run;
    else
        mb_stored_run_free(&run);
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

mb_status mb_reader_load(const char *path, struct mb_stored_run *run)
{
    char inside[PATH_MAX];
    mb_status status = mb_file_path(path, MB_RECORD_FILE, inside);
    struct stat about;
    const char *file = stat(path, &about) == 0 && !S_ISDIR(about.st_mode) ? path : inside;
    char *text;
    size_t length;
    if (status == MB_OK)
        status = mb_file_read(file, MB_READER_MAX_BYTES, &text, &length);
    if (status != MB_OK)
        return status;
    status = mb_reader_parse(text, length, file, run);
    free(text);
    if (status == MB_OK &&
        ((run->file = strdup(file)) == NULL || (run->dir = dir_of(file)) == NULL)) {
        mb_stored_run_free(run);
        return kept(-1);
    }
    return status;
}

void mb_stored_run_free(struct mb_stored_run *run)
{
    json_t *const parts[] = {run->head,     run->targets,  run->verdicts,  run->records,
                             run->stored,   run->coverage, run->overruled, run->cases,
                             run->measures, run->rounds,   run->remarks,   run->damage,
                             run->end};
    for (size_t i = 0; i < MB_COUNT(parts); i++)
        json_decref(parts[i]);
    free(run->file);
    free(run->dir);
    *run = (struct mb_stored_run){0};
}

bool mb_stored_run_is_whole(const struct mb_stored_run *run)
{
    return run->end != NULL && json_array_size(run->damage) == 0;
}

const char *mb_stored_run_verdict(const struct mb_stored_run *run, const char *target)
{
    const char *verdict = mb_field_text(json_object_get(run->verdicts, target), "verdict");
    return *verdict != '\0' ? verdict : mb_verdict_words[MB_VERDICT_INCOMPLETE];
}

bool mb_stored_run_certifies(const struct mb_stored_run *run)
{
    return json_array_size(run->cases) + json_object_size(run->stored) +
               json_object_size(run->coverage) >
           0;
}

static void add_host(json_t *names, json_t *name)
{
    if (json_is_string(name) && !mb_json_lists(names, json_string_value(name)))
        json_array_append(names, name);
}

json_t *mb_stored_run_hosts(const struct mb_stored_run *run, const char *target)
{
    const json_t *coverage = json_object_get(run->coverage, target);
    const json_t *described = coverage == NULL ? json_object_get(run->targets, target) : NULL;
    json_t *names = json_array();
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(coverage, "hosts"), index, item)
        add_host(names, item);
    json_array_foreach (json_object_get(described, "ranks"), index, item)
        add_host(names, json_object_get(item, "host"));
    return names;
}

static void warn_of(const json_t *sentences)
{
    size_t index;
    json_t *sentence;
    json_array_foreach (sentences, index, sentence) {
        fputs("matchbench: ", stderr);
        mb_escape_line(stderr, json_string_value(sentence));
        fputc('\n', stderr);
    }
}

void mb_stored_run_warn(const struct mb_stored_run *run)
{
    warn_of(run->damage);
    warn_of(run->overruled);
    if (run->torn_line != 0)
        fprintf(stderr, "matchbench: %s: line %zu stops in mid-record, and is left out\n", run->dir,
                run->torn_line);
    if (run->end == NULL)
        fprintf(stderr, "matchbench: %s: the run is incomplete; it has no \"end\" record\n",
                run->dir);
}
