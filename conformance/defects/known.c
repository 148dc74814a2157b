/* Reading the known-defects files, and matching failures against them.
 * An entry is an object with its "name", and for each key the array of its lines. */
#include "conformance/defects/known.h"
#include "conformance/variant.h"
#include "impl/util/text.h"
#include "support/file.h"
#include "support/globs.h"
#include "support/json.h"
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <ini.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES (1 << 20)
#define MAX_LINE 190

static const struct key {
    const char *name;
    bool optional;
    bool inherited;
} keys[] = {
    {"summary", false, true},    {"library", false, true}, {"versions", false, true},
    {"target", false, true},     {"case", false, false},   {"variants", true, false},
    {"cause", false, false},     {"rule", true, false},    {"check", true, false},
    {"frame", true, false},      {"symptom", true, false}, {"intermittent", true, true},
    {"reproducer", false, true},
};

struct parser {
    const char *at;
    const char *end;
    int line;
    int bad_line; /* the first line with an error, or 0 */
    char error[256];
    json_t *sections;
};

MB_PRINTF(2, 3) static int refuse(struct parser *parser, const char *format, ...)
{
    if (parser->bad_line == 0) {
        va_list args;
        va_start(args, format);
        vsnprintf(parser->error, sizeof parser->error, format, args);
        va_end(args);
        parser->bad_line = parser->line;
    }
    return 0;
}

/* inih would cut a long line short without a word, so lines are handed to it from here. */
static char *read_line(char *into, int room, void *context)
{
    struct parser *parser = context;
    if (parser->at == parser->end)
        return NULL;
    const char *newline = memchr(parser->at, '\n', parser->end - parser->at);
    size_t len = (newline == NULL ? parser->end : newline) - parser->at;
    parser->line++;
    if (len > MAX_LINE || len + 2 > (size_t)room || memchr(parser->at, '\0', len) != NULL) {
        refuse(parser, "a line must be text of at most %d characters", MAX_LINE);
        return NULL;
    }
    snprintf(into, room, "%.*s\n", (int)len, parser->at);
    parser->at += len + (newline != NULL);
    return into;
}

static bool causes_valid(const char *list)
{
    char copy[MAX_LINE + 1];
    snprintf(copy, sizeof copy, "%s", list);
    char *rest;
    for (char *word = strtok_r(copy, ", ", &rest); word != NULL; word = strtok_r(NULL, ", ", &rest))
        if (!mb_globs_fit("mismatch, timeout, crash", word))
            return false;
    return true;
}

static int check_key(struct parser *parser, const char *key)
{
    for (size_t i = 0; i < MB_COUNT(keys); i++)
        if (strcmp(keys[i].name, key) == 0)
            return 1;
    struct mb_nearest nearest = {.typed = key};
    for (size_t i = 0; i < MB_COUNT(keys); i++)
        mb_nearest_offer(&nearest, keys[i].name);
    return refuse(parser, "unknown key '%s'%s", key, mb_nearest_hint(&nearest).text);
}

static int check_value(struct parser *parser, const char *key, const char *value)
{
    if (*value == '\0')
        return refuse(parser, "'%s' has no value", key);
    if (strcmp(key, "variants") == 0 && !mb_variant_pattern_valid(value))
        return refuse(parser, "variants must be terms such as size=1..4K or arrival=expected");
    if (strcmp(key, "cause") == 0 && !causes_valid(value))
        return refuse(parser, "a cause is mismatch, timeout or crash");
    if (strcmp(key, "intermittent") == 0 && !mb_globs_fit("yes, no", value))
        return refuse(parser, "intermittent is yes or no");
    if (strcmp(key, "reproducer") == 0 && (*value == '/' || strstr(value, "..") != NULL))
        return refuse(parser, "a reproducer is a file in this folder or below it");
    return 1;
}

static const char *first_line(const json_t *entry, const char *key)
{
    const char *text = json_string_value(json_array_get(json_object_get(entry, key), 0));
    return text == NULL ? "" : text;
}

static int take_value(void *context, const char *section, const char *key, const char *value)
{
    struct parser *parser = context;
    if (*section == '\0')
        return refuse(parser, "'%s' stands before any [section]", key);
    if (!check_key(parser, key) || !check_value(parser, key, value))
        return 0;
    json_t *entry = json_object_get(parser->sections, section);
    if (entry == NULL) {
        entry =
            json_pack("{s:o}", "name", mb_json_textf("%.*s", (int)strcspn(section, "."), section));
        if (json_object_set_new(parser->sections, section, entry) != 0)
            return refuse(parser, "the section's name is not UTF-8");
    }
    json_t *lines = json_object_get(entry, key);
    if (lines == NULL)
        json_object_set_new(entry, key, json_pack("[o]", mb_json_text(value)));
    else if (strcmp(key, "summary") == 0)
        json_array_set_new(lines, 0, mb_json_textf("%s %s", first_line(entry, key), value));
    else
        json_array_append_new(lines, mb_json_text(value));
    return 1;
}

static mb_status complete(json_t *sections, const char *origin)
{
    const char *section;
    json_t *entry;
    json_object_foreach (sections, section, entry) {
        const json_t *first = json_object_get(sections, mb_field_text(entry, "name"));
        for (const struct key *key = keys; key < keys + MB_COUNT(keys); key++) {
            if (json_object_get(entry, key->name) != NULL)
                continue;
            json_t *inherited = key->inherited ? json_object_get(first, key->name) : NULL;
            if (inherited != NULL)
                json_object_set(entry, key->name, inherited);
            else if (!key->optional)
                return mb_fail(MB_ERR_ARG, "%s: [%s] has no '%s'", origin, section, key->name);
        }
    }
    return MB_OK;
}

mb_status mb_known_parse(const char *text, size_t len, const char *origin, json_t *entries)
{
    struct parser parser = {.at = text, .end = text + len, .sections = json_object()};
    int line = ini_parse_stream(read_line, &parser, take_value, &parser);
    mb_status status;
    if (line != 0 && (parser.bad_line == 0 || line < parser.bad_line))
        status = mb_fail(MB_ERR_ARG, "%s:%d: neither a [section] nor key = value", origin, line);
    else if (parser.bad_line != 0)
        status = mb_fail(MB_ERR_ARG, "%s:%d: %s", origin, parser.bad_line, parser.error);
    else
        status = complete(parser.sections, origin);
    const char *section;
    json_t *entry;
    json_object_foreach (parser.sections, section, entry)
        if (status == MB_OK)
            json_array_append(entries, entry);
    json_decref(parser.sections);
    return status;
}

static mb_status load_file(const char *dir, const char *name, json_t *entries)
{
    char path[PATH_MAX];
    char *text;
    size_t len;
    mb_status status = mb_file_path(dir, name, path);
    if (status == MB_OK)
        status = mb_file_read(path, MAX_FILE_BYTES, &text, &len);
    if (status != MB_OK)
        return status;
    status = mb_known_parse(text, len, path, entries);
    free(text);
    return status;
}

static int is_ini(const struct dirent *file)
{
    return fnmatch("*.ini", file->d_name, FNM_PERIOD) == 0;
}

mb_status mb_known_load(const char *dir, json_t *entries)
{
    struct dirent **files;
    int count = scandir(dir, &files, is_ini, alphasort);
    if (count < 0)
        return mb_fail(MB_ERR_ARG, "cannot read known defects in %s: %s", dir, strerror(errno));
    mb_status status = MB_OK;
    for (int i = 0; i < count; i++) {
        if (status == MB_OK)
            status = load_file(dir, files[i]->d_name, entries);
        free(files[i]);
    }
    free(files);
    return status;
}

static bool glob_fits(const char *glob, const char *text)
{
    return fnmatch(glob, text, 0) == 0;
}

static bool pattern_fits(const char *pattern, const char *variant)
{
    return mb_variant_fits(variant, pattern);
}

/* The first of a key's lines that text fits, or NULL. An absent key fits all, as "". */
static const char *fitting_line(const json_t *entry, const char *key, const char *text,
                                bool (*fits)(const char *line, const char *text))
{
    const json_t *lines = json_object_get(entry, key);
    size_t i;
    json_t *line;
    json_array_foreach (lines, i, line)
        if (fits(json_string_value(line), text))
            return json_string_value(line);
    return lines == NULL ? "" : NULL;
}

bool mb_known_match(const json_t *entries, const struct mb_symptom *symptom, struct mb_known *known)
{
    const struct mb_signature *signature = &symptom->signature;
    size_t i;
    json_t *entry;
    json_array_foreach (entries, i, entry) {
        const char *variants = fitting_line(entry, "variants", symptom->variant, pattern_fits);
        if (variants == NULL || !fitting_line(entry, "library", symptom->library, mb_globs_fit) ||
            !fitting_line(entry, "versions", symptom->version, mb_globs_fit) ||
            !fitting_line(entry, "target", symptom->target, mb_globs_fit) ||
            !fitting_line(entry, "case", symptom->case_name, mb_globs_fit) ||
            !fitting_line(entry, "cause", mb_cause_name(signature->cause), mb_globs_fit) ||
            !fitting_line(entry, "rule", signature->rule, mb_globs_fit) ||
            !fitting_line(entry, "check", signature->check, mb_globs_fit) ||
            !fitting_line(entry, "frame", signature->frame, mb_globs_fit) ||
            !fitting_line(entry, "symptom", symptom->detail, glob_fits))
            continue;
        *known = (struct mb_known){
            .name = mb_field_text(entry, "name"),
            .summary = first_line(entry, "summary"),
            .reproducer = first_line(entry, "reproducer"),
            .variants = variants,
            .intermittent = strcasecmp(first_line(entry, "intermittent"), "yes") == 0,
        };
        return true;
    }
    return false;
}
