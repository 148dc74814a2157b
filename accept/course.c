#include "accept/course.h"
#include "accept/report/report.h"
#include "support/file.h"
#include "support/ini.h"
#include "support/secret.h"
#include <errno.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

/* The writer would hold every record in memory. */
static mb_status write_record(struct mb_course *course, json_t *record)
{
    mb_status status = mb_writer_write(course->log, record);
    json_array_clear(mb_writer_records(course->log));
    return status;
}

/* Two sittings at once would spoil the records. A file system may have no locks. */
static mb_status lock(struct mb_course *course, const char *dir)
{
    course->lock = opendir(dir);
    if (course->lock != NULL && flock(dirfd(course->lock), LOCK_EX | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK)
        return mb_fail(MB_ERR_ARG, "the run in %s is still going on", dir);
    return MB_OK;
}

mb_status mb_course_begin(struct mb_course *course, const char *dir, int argc, char **argv,
                          json_t *accepts)
{
    mb_status status = mb_writer_open(dir, "accept", &course->log);
    if (status == MB_OK)
        status = lock(course, mb_writer_dir(course->log));
    if (status == MB_OK)
        status = mb_writer_begin(course->log, argc, argv, course->cluster.terms.seed,
                                 json_pack("{sO}", "accepts", accepts));
    if (status == MB_OK)
        course->head = json_incref(json_array_get(mb_writer_records(course->log), 0));
    return status;
}

static mb_status open_records(const char *dir, char path[PATH_MAX], FILE **file)
{
    mb_status status = mb_file_path(dir, MB_RECORD_FILE, path);
    if (status == MB_OK && (*file = fopen(path, "re")) == NULL)
        return mb_fail(errno == ENOENT ? MB_ERR_UNAVAILABLE : MB_ERR_ARG, "cannot read %s: %s",
                       path, strerror(errno));
    return status;
}

mb_status mb_course_peek(const char *dir, json_t **head)
{
    char path[PATH_MAX];
    FILE *file;
    mb_status status = open_records(dir, path, &file);
    if (status != MB_OK)
        return status;
    json_t *first = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL);
    fclose(file);
    if (json_is_object(json_object_get(first, "accepts")) &&
        mb_field_integer(first, "format") == MB_RECORD_FORMAT) {
        *head = first;
        return MB_OK;
    }
    json_decref(first);
    return mb_fail(MB_ERR_ARG, "%s holds no run of accept that this release can resume", path);
}

/* The length of the records that stand. Left out are the verdict, a line that was cut short, and
 * the trials at the end that did not start, unless most hosts were judged all the same: the
 * launcher may have gone, as at a time limit. */
static mb_status measure_records(FILE *file, const char *path, size_t *length)
{
    char *line = NULL;
    size_t room = 0, at = 0, after_trials = 0;
    long judged = 0; /* hosts, less those that were not */
    mb_status status = MB_OK;
    ssize_t len;
    for (int number = 1; status == MB_OK && (len = getline(&line, &room, file)) > 0; number++) {
        if (line[len - 1] != '\n')
            break;
        json_t *record = json_loadb(line, (size_t)len, 0, NULL);
        enum mb_record_type type = mb_record_from_json(record).type;
        at += (size_t)len;
        if (record == NULL)
            status = mb_fail(MB_ERR_ARG, "%s, line %d is damaged", path, number);
        else if (number == 1 || type == MB_RECORD_RETEST ||
                 (type == MB_RECORD_TRIAL && !mb_field_is(record, "outcome", "no start") &&
                  !mb_field_is(record, "outcome", "void")))
            *length = at;
        after_trials = type == MB_RECORD_TRIAL ? at : after_trials;
        if (type == MB_RECORD_HOST)
            judged += mb_field_is(record, "verdict", "unjudged") ? -1 : 1;
        json_decref(record);
    }
    *length = judged > 0 ? mb_max(*length, after_trials) : *length;
    free(line);
    return status;
}

static mb_status take_records(struct mb_course *course, FILE *file, const char *path, size_t length)
{
    char *line = NULL;
    size_t room = 0, at = 0;
    mb_status status = MB_OK;
    ssize_t len;
    for (int number = 1; status == MB_OK && at < length && (len = getline(&line, &room, file)) > 0;
         number++) {
        json_t *record = json_loadb(line, (size_t)len, 0, NULL);
        enum mb_record_type type = mb_record_from_json(record).type;
        at += (size_t)len;
        if (number == 1)
            course->head = json_incref(record);
        else if ((type == MB_RECORD_TRIAL || type == MB_RECORD_RETEST) &&
                 mb_cluster_take(&course->cluster, record) != MB_OK)
            status = mb_ini_blame(path, number);
        json_decref(record);
    }
    free(line);
    return status;
}

mb_status mb_course_resume(struct mb_course *course, const char *dir)
{
    char path[PATH_MAX];
    FILE *file;
    size_t length = 0;
    mb_status status = open_records(dir, path, &file);
    if (status != MB_OK)
        return status;
    status = lock(course, dir);
    if (status == MB_OK)
        status = measure_records(file, path, &length);
    if (status == MB_OK && fseek(file, 0, SEEK_SET) != 0)
        status = mb_fail(MB_ERR_ARG, "cannot read %s again: %s", path, strerror(errno));
    if (status == MB_OK)
        status = take_records(course, file, path, length);
    fclose(file);
    return status == MB_OK ? mb_writer_reopen(dir, length, &course->log) : status;
}

/* It is taken in as it is stored, with its secrets withheld, so that a resumed run sees the same.
 */
static mb_status take_and_write(struct mb_course *course, json_t *record)
{
    mb_secret_filter_record(record);
    mb_status status = mb_cluster_take(&course->cluster, record);
    if (status == MB_OK)
        return write_record(course, record);
    json_decref(record);
    return status;
}

mb_status mb_course_retest(struct mb_course *course, json_t *hosts)
{
    json_t *names = json_array(), *value;
    const char *name;
    json_object_foreach (hosts, name, value)
        json_array_append_new(names, json_string(name));
    return take_and_write(course, json_pack("{ss so}", "type", "retest", "hosts", names));
}

mb_status mb_course_record(struct mb_course *course, const struct mb_trial *trial, json_t *result)
{
    return take_and_write(course, mb_trial_record(&course->cluster, trial, result));
}

mb_status mb_course_run(struct mb_course *course, mb_round_fn *run, void *context)
{
    mb_status status = MB_OK;
    for (struct mb_round round; status == MB_OK && mb_plan_round(&course->cluster, &round);) {
        course->rounds++;
        status = run(context, course, &round);
        mb_round_free(&round);
    }
    return status;
}

mb_status mb_course_end(struct mb_course *course, const struct mb_acceptance *acceptance,
                        bool finished)
{
    mb_status status = mb_accept_report(acceptance, course->head, mb_writer_dir(course->log));
    for (int i = 0; i < course->cluster.host_count && status == MB_OK; i++)
        status = write_record(course, mb_accept_host_record(acceptance, i));
    if (status == MB_OK)
        status = write_record(course, mb_accept_fabric_record(acceptance));
    return status == MB_OK && finished ? mb_writer_end(course->log) : status;
}

void mb_course_free(struct mb_course *course)
{
    mb_writer_close(course->log);
    if (course->lock != NULL)
        closedir(course->lock);
    json_decref(course->head);
    mb_cluster_free(&course->cluster);
}
