/* Reading a stored run. */
#include "results/record/reader.h"
#include "impl/util/text.h"
#include "results/record/figure.h"
#include "results/record/round_record.h"
#include "results/record/writer.h"
#include "results/verdict/verdict.h"
#include "support/escape.h"
#include "support/file.h"
#include "support/lines.h"
#include "support/memory.h"
#include <errno.h>
#include <libgen.h>
#include <matchbench/transport.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_DAMAGE_NAMED 20

struct reader {
    struct mb_stored_run *run;
    const char *origin;
    struct mb_reader_choice choice;
    bool head_only;
    size_t line;
    size_t line_bytes;
    size_t kept_bytes;
    bool skipped_rounds;
    json_t *places;       /* by target and figure: its index in run->measures */
    json_t *last_measure; /* borrowed */
};

/* The line is left out, and the reading goes on. */
static mb_status damaged(struct reader *reader, const char *cause)
{
    if (json_array_size(reader->run->damage) < MAX_DAMAGE_NAMED)
        json_array_append_new(
            reader->run->damage,
            mb_json_textf("%s, line %zu is damaged: %s", reader->origin, reader->line, cause));
    return MB_OK;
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
    if (json_object_get(record, "accepts") != NULL)
        return mb_fail(MB_ERR_ARG,
                       "%s is a run of accept; 'matchbench accept --resume' writes its pages again",
                       reader->origin);
    reader->run->head = json_incref(record);
    return MB_OK;
}

/* What is wrong with a record about a target, or NULL. */
static const char *find_flaw(const json_t *record, enum mb_record_type type)
{
    const json_t *median = json_object_get(record, "median");
    if (mb_field_is(record, "target", ""))
        return "it names no target";
    if (type == MB_RECORD_CASE &&
        (mb_field_is(record, "case", "") ||
         mb_word_find(mb_outcome_words, mb_field_text(record, "outcome")) < 0))
        return "it lacks a valid \"case\" or \"outcome\"";
    if (type == MB_RECORD_MEASURE &&
        (mb_field_is(record, "bench", "") || !(json_is_number(median) || json_is_null(median))))
        return "it lacks a valid \"bench\" or \"median\"";
    if (type == MB_RECORD_VERDICT &&
        mb_word_find(mb_verdict_words, mb_field_text(record, "verdict")) < 0)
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

/* The figures of one point, of which pairs has one for each two hosts, differ in few fields. */
static void share_values(json_t *record, const json_t *previous)
{
    const char *name;
    json_t *value;
    json_object_foreach (record, name, value) {
        json_t *earlier = json_object_get(previous, name);
        if (json_equal(value, earlier))
            json_object_set(record, name, earlier);
    }
}

static void keep_measure(struct reader *reader, json_t *record)
{
    share_values(record, reader->last_measure);
    reader->last_measure = record;
    json_t *measures = reader->run->measures;
    json_t *places = mb_json_table(reader->places, mb_field_text(record, "target"));
    char *key = mb_figure_key(record, json_object_get(record, "params"));
    if (json_object_get(places, key) == NULL) {
        json_object_set_new(places, key, json_integer((json_int_t)json_array_size(measures)));
        json_array_append(measures, record);
    }
    json_array_set(measures, (size_t)json_integer_value(json_object_get(places, key)), record);
    free(key);
}

/* A second verdict on a target cannot take back a worse one. */
static void keep_verdict(struct mb_stored_run *run, const char *target,
                         const struct mb_record *record)
{
    const json_t *earlier = json_object_get(run->stored, target);
    if (earlier == NULL || (mb_record_from_json(earlier).verdict.verdict != MB_VERDICT_REJECTED &&
                            record->verdict.verdict != MB_VERDICT_CERTIFIED))
        json_object_set(run->stored, target, record->json);
}

static bool is_wanted(const struct reader *reader, const json_t *measure)
{
    return reader->choice.wants == NULL || reader->choice.wants(measure, reader->choice.context);
}

static mb_status count_kept(struct reader *reader)
{
    reader->kept_bytes += reader->line_bytes;
    if (reader->kept_bytes <= MB_READER_MAX_BYTES)
        return MB_OK;
    return mb_fail(MB_ERR_ARG, "%s, line %zu: the records to keep pass the limit of %s",
                   reader->origin, reader->line, mb_text_size(MB_READER_MAX_BYTES).text);
}

static mb_status keep_about_target(struct reader *reader, const struct mb_record *record)
{
    struct mb_stored_run *run = reader->run;
    json_t *json = record->json;
    const char *flaw = find_flaw(json, record->type);
    if (flaw != NULL)
        return damaged(reader, flaw);
    const char *target = mb_field_text(json, "target");
    if (json_object_get(run->targets, target) == NULL)
        json_object_set(run->targets, target, json_null());
    if (json_object_size(run->targets) > MB_READER_MAX_TARGETS)
        return mb_fail(MB_ERR_ARG, "%s, line %zu: more than the limit of %d targets",
                       reader->origin, reader->line, MB_READER_MAX_TARGETS);
    json_t *records = mb_json_group(run->records, target);
    bool skipped = record->type == MB_RECORD_ROUND && !reader->choice.rounds;
    reader->skipped_rounds |= skipped;
    if (skipped || (record->type == MB_RECORD_MEASURE && !is_wanted(reader, json)))
        return MB_OK;
    json_array_append(records, json);
    switch (record->type) {
    case MB_RECORD_TARGET: json_object_set(run->targets, target, json); break;
    case MB_RECORD_COVERAGE: json_object_set(run->coverage, target, json); break;
    case MB_RECORD_CASE: json_array_append(run->cases, json); break;
    case MB_RECORD_ROUND: json_array_append(run->rounds, json); break;
    case MB_RECORD_VERDICT: keep_verdict(run, target, record); break;
    case MB_RECORD_MEASURE: keep_measure(reader, json); break;
    default: break;
    }
    return count_kept(reader);
}

static mb_status keep(struct reader *reader, json_t *json)
{
    struct mb_record record = mb_record_from_json(json);
    if (mb_field_is(json, "type", ""))
        return damaged(reader, "it has no \"type\"");
    if (record.type != MB_RECORD_RUN && reader->run->end != NULL)
        return damaged(reader, "it comes after the \"end\" record");
    switch (record.type) {
    case MB_RECORD_RUN: return keep_head(reader, json);
    case MB_RECORD_WARNING:
    case MB_RECORD_FINDING:
        json_array_append(reader->run->remarks, json);
        return count_kept(reader);
    case MB_RECORD_END: reader->run->end = json_incref(json); return MB_OK;
    case MB_RECORD_OTHER: return MB_OK;
    default: return keep_about_target(reader, &record);
    }
}

static mb_status read_line(struct reader *reader, const char *line, size_t length)
{
    size_t blanks = 0;
    while (blanks < length && line[blanks] != '\0' && strchr(" \t\r\n", line[blanks]) != NULL)
        blanks++;
    if (blanks == length)
        return MB_OK;
    json_error_t error;
    json_t *record = decode(line, length - (line[length - 1] == '\n'), &error);
    if (record == NULL && line[length - 1] != '\n' && reader->run->end == NULL) {
        reader->run->torn_line = reader->line;
        return MB_OK;
    }
    mb_status status = record != NULL ? keep(reader, record) : damaged(reader, error.text);
    json_decref(record);
    return status;
}

static mb_status read_lines(struct reader *reader, FILE *in)
{
    struct mb_lines lines = {in, reader->origin, MB_READER_MAX_LINE};
    mb_status status = MB_OK;
    while (status == MB_OK && !(reader->head_only && reader->run->head != NULL)) {
        const char *line;
        status = mb_lines_next(&lines, &line, &reader->line_bytes);
        if (status != MB_OK || reader->line_bytes == 0)
            break;
        reader->line = lines.number;
        status = read_line(reader, line, reader->line_bytes);
    }
    mb_lines_free(&lines);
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

static bool passed_in_part(const struct mb_verdict_record *record)
{
    return record->verdict == MB_VERDICT_INCOMPLETE && record->passed;
}

static void check_stored_verdict(struct mb_stored_run *run, const char *origin, const char *target,
                                 const json_t *earned)
{
    const json_t *stored = json_object_get(run->stored, target);
    struct mb_verdict_record said = mb_record_as(MB_RECORD_VERDICT, stored).verdict;
    struct mb_verdict_record is = mb_record_as(MB_RECORD_VERDICT, earned).verdict;
    const char *reason = json_string_value(json_array_get(is.reasons, 0));
    if (stored != NULL &&
        (said.verdict != is.verdict || passed_in_part(&said) != passed_in_part(&is)))
        json_array_append_new(
            run->overruled,
            mb_json_textf("%s says that %s is %s, but its records make it %s: %s", origin, target,
                          passed_in_part(&said) ? "passed in part" : mb_verdict_words[said.verdict],
                          mb_verdict_words[is.verdict],
                          reason != NULL ? reason : "no reason is given"));
}

static void judge_targets(struct mb_stored_run *run, const char *origin)
{
    const char *target;
    json_t *records;
    json_object_foreach (run->records, target, records) {
        const json_t *stored = json_object_get(run->stored, target);
        /* That a run was cut short later contradicts no verdict, so first it is taken as whole. */
        json_t *earned = mb_verdict_review(target, records, stored, true);
        check_stored_verdict(run, origin, target, earned);
        json_object_set_new(run->verdicts, target,
                            mb_stored_run_is_whole(run)
                                ? json_incref(earned)
                                : mb_verdict_review(target, records, stored, false));
        json_decref(earned);
    }
}

static mb_status read_once(struct reader *reader, FILE *in)
{
    *reader->run = (struct mb_stored_run){.targets = json_object(),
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
    reader->places = json_object();
    reader->last_measure = NULL;
    reader->kept_bytes = 0;
    mb_status status = read_lines(reader, in);
    json_decref(reader->places);
    return status == MB_OK && reader->run->head == NULL ? not_a_run(reader) : status;
}

/* Only its end shows that a run's rounds are not needed. Without one the file is read again, which
 * a pipe cannot be. */
static mb_status read_run(struct reader reader, FILE *in, struct mb_stored_run *out)
{
    struct mb_stored_run run;
    reader.run = &run;
    reader.choice.rounds |= ftell(in) != 0;
    mb_status status = read_once(&reader, in);
    if (status == MB_OK && run.end == NULL && reader.skipped_rounds && !reader.head_only &&
        fseek(in, 0, SEEK_SET) == 0) {
        mb_stored_run_free(&run);
        reader.choice.rounds = true;
        status = read_once(&reader, in);
    }
    fclose(in);
    if (status != MB_OK) {
        mb_stored_run_free(&run);
        return status;
    }
    size_t written = json_array_size(run.measures);
    mb_round_record_recover(&run);
    for (size_t i = json_array_size(run.measures); i-- > written;)
        if (!is_wanted(&reader, json_array_get(run.measures, i)))
            json_array_remove(run.measures, i);
    if (mb_stored_run_certifies(&run))
        judge_targets(&run, reader.origin);
    *out = run;
    return MB_OK;
}

mb_status mb_reader_parse(const char *text, size_t length, const char *origin,
                          struct mb_stored_run *run)
{
    FILE *in = mb_memory_or_exit(fmemopen((char *)text, length, "r"));
    return read_run((struct reader){.origin = origin}, in, run);
}

static mb_status read_path(const char *path, struct reader reader, struct mb_stored_run *run)
{
    char inside[PATH_MAX];
    mb_status status = mb_file_path(path, MB_RECORD_FILE, inside);
    if (status != MB_OK)
        return status;
    struct stat about;
    reader.origin = stat(path, &about) == 0 && !S_ISDIR(about.st_mode) ? path : inside;
    FILE *in = fopen(reader.origin, "re");
    if (in == NULL)
        return mb_fail(MB_ERR_ARG, "cannot open %s: %s", reader.origin, strerror(errno));
    status = read_run(reader, in, run);
    if (status == MB_OK) {
        run->file = mb_memory_or_exit(strdup(reader.origin));
        snprintf(inside, sizeof inside, "%s", run->file);
        run->dir = mb_memory_or_exit(strdup(dirname(inside)));
    }
    return status;
}

mb_status mb_reader_load(const char *path, struct mb_stored_run *run)
{
    return read_path(path, (struct reader){0}, run);
}

mb_status mb_reader_select(const char *path, const struct mb_reader_choice *choice,
                           struct mb_stored_run *run)
{
    return read_path(path, (struct reader){.choice = *choice}, run);
}

mb_status mb_reader_head(const char *path, json_t **head)
{
    struct mb_stored_run run = {0};
    mb_status status = read_path(path, (struct reader){.head_only = true}, &run);
    if (status == MB_OK)
        *head = json_incref(run.head);
    mb_stored_run_free(&run);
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
    const json_t *earned = json_object_get(run->verdicts, target);
    return mb_verdict_words[mb_record_as(MB_RECORD_VERDICT, earned).verdict.verdict];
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
