/* Reading the known-defects files, and matching failures against them.
 * An entry is an object with its "name", and for each key the array of its lines. */
#include "conformance/defects/known.h"
#include "conformance/variant.h"
#include "impl/util/text.h"
#include "support/file.h"
#include "support/globs.h"
#include "support/ini.h"
#include "support/json.h"
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES (1 << 20)

static const struct key {
    const char *name;
    bool optional;
    bool inherited;
} keys[] = {
    {"summary", false, true},    {"library", false, true},   {"versions", false, true},
    {"target", false, true},     {"case", false, false},     {"variants", true, false},
    {"cause", false, false},     {"rule", true, false},      {"check", true, false},
    {"frame", true, false},      {"symptom", true, false},   {"intermittent", true, true},
    {"reproducer", false, true}, {"workaround", true, true},
};

static bool causes_valid(const char *list)
{
    for (struct mb_name word; mb_names_next(&list, MB_BY_WORDS, &word);)
        if (!mb_globs_fit("mismatch, timeout, crash", word.text))
            return false;
    return true;
}

static mb_status check_key(const char *key)
{
    struct mb_nearest nearest = {.typed = key};
    for (size_t i = 0; i < MB_COUNT(keys); i++) {
        if (strcmp(keys[i].name, key) == 0)
            return MB_OK;
        mb_nearest_offer(&nearest, keys[i].name);
    }
    return mb_fail(MB_ERR_ARG, "unknown key '%.100s'%s", key, mb_nearest_hint(&nearest).text);
}

static mb_status check_value(const char *key, const char *value)
{
    if (*value == '\0')
        return mb_fail(MB_ERR_ARG, "'%s' has no value", key);
    if (strcmp(key, "variants") == 0 && !mb_variant_pattern_valid(value))
        return mb_fail(MB_ERR_ARG, "variants must be terms such as size=1..4K or arrival=expected");
    if (strcmp(key, "cause") == 0 && !causes_valid(value))
        return mb_fail(MB_ERR_ARG, "a cause is mismatch, timeout or crash");
    if (strcmp(key, "intermittent") == 0 && !mb_globs_fit("yes, no", value))
        return mb_fail(MB_ERR_ARG, "intermittent is yes or no");
    if (strcmp(key, "reproducer") == 0 && (*value == '/' || strstr(value, "..") != NULL))
        return mb_fail(MB_ERR_ARG, "a reproducer is a file in this folder or below it");
    return MB_OK;
}

static const char *first_line(const json_t *entry, const char *key)
{
    const char *text = json_string_value(json_array_get(json_object_get(entry, key), 0));
    return text == NULL ? "" : text;
}

static void add_line(json_t *by_section, const char *section, const char *key, const char *value)
{
    json_t *entry = json_object_get(by_section, section);
    if (entry == NULL) {
        entry =
            json_pack("{s:o}", "name", mb_json_textf("%.*s", (int)strcspn(section, "."), section));
        json_object_set_new(by_section, section, entry);
    }
    json_t *lines = mb_json_group(entry, key);
    if (json_array_size(lines) > 0 && strcmp(key, "summary") == 0)
        json_array_set_new(lines, 0, mb_json_textf("%s %s", first_line(entry, key), value));
    else
        json_array_append_new(lines, mb_json_text(value));
}

/* A sentence keeps what looks like a comment, as in "bug #12". So does a line with nothing else,
 * whose alternatives may follow it. */
static const char *value_of(const json_t *line)
{
    bool whole = mb_globs_fit("summary, symptom", mb_field_text(line, "key")) ||
                 mb_field_is(line, "value", "");
    return mb_field_text(line, whole ? "prose" : "value");
}

/* Sections with one name make one entry. */
static mb_status gather(const json_t *sections, const char *origin, json_t *by_section)
{
    size_t i, j;
    json_t *section, *line;
    json_array_foreach (sections, i, section) {
        json_array_foreach (json_object_get(section, "entries"), j, line) {
            const char *key = mb_field_text(line, "key"), *value = value_of(line);
            if (check_key(key) != MB_OK || check_value(key, value) != MB_OK)
                return mb_ini_blame(origin, (int)mb_field_number(line, "line"));
            add_line(by_section, mb_field_text(section, "name"), key, value);
        }
        if (mb_field_is(section, "name", "") && j > 0) {
            mb_fail(MB_ERR_ARG, "the section has no name");
            return mb_ini_blame(origin, (int)mb_field_number(section, "line"));
        }
    }
    return MB_OK;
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
    json_t *sections;
    mb_status status = mb_ini_parse(text, len, origin, MB_INI_LITERAL, &sections);
    if (status != MB_OK)
        return status;
    json_t *by_section = json_object();
    status = gather(sections, origin, by_section);
    if (status == MB_OK)
        status = complete(by_section, origin);
    const char *section;
    json_t *entry;
    json_object_foreach (by_section, section, entry)
        if (status == MB_OK)
            json_array_append(entries, entry);
    json_decref(by_section);
    json_decref(sections);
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

/* A library that is derived from another numbers its own versions, so there the signature decides.
 */
static bool library_fits(const json_t *entry, const struct mb_symptom *symptom)
{
    static const char *const origins[][2] = {
        {"MVAPICH*, Intel* MPI*, *Cray MPICH*, ParaStation*", "MPICH"},
        {"*Spectrum MPI*, HPC-X*", "Open MPI"},
    };
    if (fitting_line(entry, "library", symptom->library, mb_globs_fit))
        return fitting_line(entry, "versions", symptom->version, mb_globs_fit);
    for (size_t i = 0; i < MB_COUNT(origins); i++)
        if (mb_globs_fit(origins[i][0], symptom->library) &&
            fitting_line(entry, "library", origins[i][1], mb_globs_fit))
            return json_object_get(entry, "check") != NULL ||
                   json_object_get(entry, "frame") != NULL;
    return false;
}

bool mb_known_lists_case(const json_t *entry, const char *case_name)
{
    return fitting_line(entry, "case", case_name, mb_globs_fit) != NULL;
}

bool mb_known_match(const json_t *entries, const struct mb_symptom *symptom, struct mb_known *known)
{
    const struct mb_signature *signature = &symptom->signature;
    size_t i;
    json_t *entry;
    json_array_foreach (entries, i, entry) {
        const char *variants = fitting_line(entry, "variants", symptom->variant, pattern_fits);
        if (variants == NULL || !library_fits(entry, symptom) ||
            !fitting_line(entry, "target", symptom->target, mb_globs_fit) ||
            !mb_known_lists_case(entry, symptom->case_name) ||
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
            .workaround = first_line(entry, "workaround"),
            .variants = variants,
            .intermittent = strcasecmp(first_line(entry, "intermittent"), "yes") == 0,
            .entry = entry,
        };
        return true;
    }
    return false;
}
