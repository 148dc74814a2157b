/* Finding the runs of a trend, and putting them in the order of their recorded times. */
#include "results/record/writer.h"
#include "results/trend/trend_parts.h"
#include "support/globs.h"
#include "support/memory.h"
#include <ctype.h>
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool mb_trend_is_time(const char *text)
{
    static const char shape[] = "0000-00-00T00:00:00Z";
    size_t length = strlen(text);
    if (length != strlen(shape) && length != strcspn(shape, "T"))
        return false;
    for (size_t i = 0; i < length; i++)
        if (shape[i] == '0' ? !isdigit((unsigned char)text[i]) : text[i] != shape[i])
            return false;
    struct tm parts;
    return strptime(text, length == strlen(shape) ? "%Y-%m-%dT%H:%M:%SZ" : "%Y-%m-%d", &parts) !=
           NULL;
}

static void note_undated(struct mb_trend *trend, const char *path, const char *why)
{
    json_array_append_new(trend->warnings, mb_json_textf("%s is left out: %s", path, why));
    trend->newest_unread = true;
}

static void add_run(struct mb_trend *trend, const char *path)
{
    struct stat about;
    json_t *head;
    if (stat(path, &about) == 0 && !S_ISDIR(about.st_mode) && !S_ISREG(about.st_mode)) {
        note_undated(trend, path, "it is not a file, which could be read twice");
        return;
    }
    if (mb_reader_head(path, &head) != MB_OK) {
        note_undated(trend, path, mb_last_error());
        return;
    }
    const char *started = mb_field_text(head, "started"), *since = trend->request->since;
    if (!mb_trend_is_time(started)) {
        note_undated(trend, path, "its \"run\" record has no valid \"started\"");
    } else if (since == NULL || strcmp(started, since) >= 0) {
        trend->runs =
            mb_memory_or_exit(reallocarray(trend->runs, trend->run_count + 1, sizeof *trend->runs));
        struct mb_trend_run *run = &trend->runs[trend->run_count];
        *run = (struct mb_trend_run){
            .path = mb_memory_or_exit(strdup(path)),
            .identity = json_pack("[O?O?]", json_object_get(head, "seed"),
                                  json_object_get(head, "command")),
            .judged = json_string(mb_field_text(json_object_get(head, "judged"), "started")),
            .place = trend->run_count++,
            .named = !json_is_false(json_object_get(head, "named"))};
        snprintf(run->started, sizeof run->started, "%s", started);
    }
    json_decref(head);
}

static bool holds_records(const char *dir)
{
    char path[PATH_MAX];
    return mb_file_path(dir, MB_RECORD_FILE, path) == MB_OK && access(path, F_OK) == 0;
}

/* A directory with no records of its own stands for the runs in it. */
static void add_path(struct mb_trend *trend, const char *path)
{
    struct dirent **names = NULL;
    int count = holds_records(path) ? 0 : scandir(path, &names, NULL, alphasort);
    bool any = false;
    for (int i = 0; i < count; i++) {
        char inside[PATH_MAX];
        const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
        if (names[i]->d_name[0] != '.' &&
            snprintf(inside, sizeof inside, "%s%s%s", path, slash, names[i]->d_name) < PATH_MAX &&
            holds_records(inside)) {
            add_run(trend, inside);
            any = true;
        }
        free(names[i]);
    }
    free(names);
    if (!any)
        add_run(trend, path);
}

static int by_time(const void *left, const void *right)
{
    const struct mb_trend_run *a = left, *b = right;
    int order = strcmp(a->started, b->started);
    if (order == 0)
        order = strcmp(json_string_value(a->judged), json_string_value(b->judged));
    return order != 0 ? order : (a->place > b->place) - (a->place < b->place);
}

/* A copy would pass for a run with no noise. Of a run that was judged again, the latest counts. */
static const struct mb_trend_run *later_copy(const struct mb_trend *trend, size_t index)
{
    const struct mb_trend_run *run = &trend->runs[index];
    for (const struct mb_trend_run *other = run + 1;
         other < trend->runs + trend->run_count && strcmp(other->started, run->started) == 0;
         other++)
        if (json_equal(other->identity, run->identity))
            return other;
    return NULL;
}

void mb_trend_find_runs(struct mb_trend *trend)
{
    for (size_t i = 0; i < trend->request->path_count; i++)
        add_path(trend, trend->request->paths[i]);
    if (trend->run_count > 0)
        qsort(trend->runs, trend->run_count, sizeof *trend->runs, by_time);
    size_t kept = 0;
    for (size_t i = 0; i < trend->run_count; i++) {
        const struct mb_trend_run *copy = later_copy(trend, i);
        if (copy == NULL) {
            trend->runs[kept++] = trend->runs[i];
            continue;
        }
        json_array_append_new(trend->warnings,
                              mb_json_textf("%s is left out: it is the same run as %s",
                                            trend->runs[i].path, copy->path));
        mb_trend_run_free(&trend->runs[i]);
    }
    trend->run_count = kept;
}

void mb_trend_run_free(struct mb_trend_run *run)
{
    free(run->path);
    json_decref(run->identity);
    json_decref(run->judged);
}

static bool is_followed(const json_t *measure, const void *only)
{
    return only == NULL || mb_globs_fit(only, mb_field_text(measure, "bench"));
}

mb_status mb_trend_load(const struct mb_trend *trend, size_t run, struct mb_stored_run *stored)
{
    struct mb_reader_choice choice = {.wants = is_followed, .context = trend->request->only};
    return mb_reader_select(trend->runs[run].path, &choice, stored);
}

bool mb_trend_is_newest(const struct mb_trend *trend, size_t run)
{
    for (size_t later = run + 1; later < trend->run_count; later++)
        if (trend->runs[later].certifies == trend->runs[run].certifies)
            return false;
    return true;
}
