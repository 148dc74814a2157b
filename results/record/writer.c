/* Writing results.jsonl: one record a line, on disk as soon as it is known. */
#include "results/record/writer.h"
#include "results/record/label.h"
#include "support/escape.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/secret.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <matchbench/transport.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct mb_writer {
    int fd;
    int error; /* errno of the first write that failed */
    json_t *records;
    json_t *labels;
    char dir[PATH_MAX];
    char path[PATH_MAX];
};

/* Open DIR/results.jsonl with these flags too, and keep its first length bytes. */
static mb_status open_writer(const char *dir, int flags, size_t length, struct mb_writer **out)
{
    struct mb_writer *log = mb_memory_or_exit(calloc(1, sizeof *log));
    log->records = json_array();
    snprintf(log->dir, sizeof log->dir, "%s", dir);
    mb_status status = mb_file_path(dir, MB_RECORD_FILE, log->path);
    log->fd = status == MB_OK ? open(log->path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666) : -1;
    if (log->fd >= 0 && ftruncate(log->fd, (off_t)length) == 0) {
        *out = log;
        return MB_OK;
    }
    if (status == MB_OK && errno == EEXIST)
        status =
            mb_fail(MB_ERR_ARG, "%s holds a run already; name another directory with --out", dir);
    else if (status == MB_OK)
        status = mb_fail(MB_ERR_SYSTEM, "cannot write %s: %s%s", log->path, strerror(errno),
                         flags != 0 ? "; name another directory with --out" : "");
    mb_writer_close(log);
    return status;
}

mb_status mb_writer_open(const char *dir, const char *command, struct mb_writer **out)
{
    char made[PATH_MAX];
    mb_status status = dir != NULL ? mb_file_make_dir(dir) : mb_file_make_new_dir(command, made);
    return status == MB_OK ? open_writer(dir != NULL ? dir : made, O_CREAT | O_EXCL, 0, out)
                           : status;
}

mb_status mb_writer_reopen(const char *dir, size_t length, struct mb_writer **out)
{
    return open_writer(dir, 0, length, out);
}

const char *mb_writer_dir(const struct mb_writer *log)
{
    return log->dir;
}

json_t *mb_writer_records(const struct mb_writer *log)
{
    return log->records;
}

/* Returns an errno value, or 0. */
static int append_line(struct mb_writer *log, const json_t *record)
{
    char *line = json_dumps(record, JSON_COMPACT | JSON_REAL_PRECISION(10));
    size_t length = strlen(line);
    line[length++] = '\n';
    int error = 0;
    for (size_t done = 0; done < length && error == 0;) {
        ssize_t count = write(log->fd, line + done, length - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            error = errno;
    }
    free(line);
    return error;
}

mb_status mb_writer_write(struct mb_writer *log, json_t *record)
{
    if (mb_field_is(record, "type", "target")) {
        const char *target = mb_field_text(record, "target");
        json_object_set(record, "label", json_object_get(log->labels, target));
        json_object_set_new(record, "label", mb_json_text(mb_target_label(target, record).text));
    }
    mb_secret_filter_record(record);
    if (log->error == 0)
        log->error = record == NULL ? EINVAL : append_line(log, record);
    if (log->error == 0)
        json_array_append(log->records, record);
    json_decref(record);
    if (log->error != 0)
        return mb_fail(MB_ERR_SYSTEM, "cannot write %s: %s", log->path, strerror(log->error));
    return MB_OK;
}

static json_t *time_now(void)
{
    char text[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
    return json_string(text);
}

/* The words as one line for a shell, with no directory before the program. */
static json_t *command_line(int argc, const char *const *argv)
{
    char *text = NULL;
    size_t length;
    FILE *out = mb_memory_or_exit(open_memstream(&text, &length));
    for (int i = 0; i < argc; i++) {
        fputs(i > 0 ? " " : "", out);
        char *word = mb_secret_filter(i == 0 ? basename(argv[i]) : argv[i]);
        mb_escape_shell(out, word);
        free(word);
    }
    json_t *command = fclose(out) == 0 ? mb_json_text(text) : NULL;
    free(text);
    return command;
}

json_t *mb_writer_stamp(int argc, char *const *argv)
{
    return json_pack("{ss so so}", "version", PACKAGE_VERSION, "command",
                     command_line(argc, (const char *const *)argv), "started", time_now());
}

mb_status mb_writer_begin(struct mb_writer *log, int argc, char *const *argv, uint64_t seed,
                          json_t *more)
{
    json_t *record = json_pack("{ss si}", "type", "run", "format", MB_RECORD_FORMAT);
    json_t *stamp = mb_writer_stamp(argc, argv);
    json_object_update(record, stamp);
    /* A JSON integer here is signed, so the largest seeds go as text. */
    json_object_set_new(record, "seed",
                        seed < UINT64_C(1) << 53 ? json_integer((json_int_t)seed)
                                                 : mb_json_textf("%" PRIu64, seed));
    json_object_update(record, more);
    json_decref(stamp);
    json_decref(more);
    return mb_writer_write(log, record);
}

void mb_writer_set_labels(struct mb_writer *log, json_t *labels)
{
    log->labels = json_incref(labels);
}

mb_status mb_writer_end(struct mb_writer *log)
{
    mb_status status =
        mb_writer_write(log, json_pack("{ss so}", "type", "end", "finished", time_now()));
    /* A network file system may report a full disk or quota only now. */
    if (status == MB_OK && fsync(log->fd) != 0 && errno != EINVAL)
        return mb_fail(MB_ERR_SYSTEM, "cannot write %s: %s", log->path, strerror(errno));
    return status;
}

void mb_writer_close(struct mb_writer *log)
{
    if (log == NULL)
        return;
    if (log->fd >= 0)
        close(log->fd);
    json_decref(log->records);
    json_decref(log->labels);
    free(log);
}
