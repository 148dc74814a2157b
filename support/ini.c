/* The INI reader. */
#include "support/ini.h"
#include "support/json.h"
#include "support/lines.h"
#include <ctype.h>
#include <matchbench/transport.h>
#include <string.h>

#define MAX_LINE 4096

struct reader {
    const char *next;
    const char *end;
    int number;
    char line[MAX_LINE + 1];
    enum mb_ini_dialect dialect;
    json_t *sections;
    json_t *entries; /* of the latest section */
};

mb_status mb_ini_blame(const char *origin, int line)
{
    return mb_fail(MB_ERR_ARG, "%s, line %d: %s", origin, line, mb_last_error());
}

void mb_ini_fold(char *word)
{
    char *to = word;
    for (const char *from = word; *from != '\0'; from++) {
        if (strchr(" \t-_", *from) == NULL)
            *to++ = (char)tolower((unsigned char)*from);
        else if (to > word && to[-1] != '_')
            *to++ = '_';
    }
    to[to > word && to[-1] == '_' ? -1 : 0] = '\0';
}

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

static char *drop_comment(char *text, const char *marks)
{
    for (char *at = text; *at != '\0'; at++) {
        if (strchr(marks, *at) != NULL && (at == text || isblank((unsigned char)at[-1]))) {
            *at = '\0';
            break;
        }
    }
    return trim(text);
}

/* Only a pair that encloses the whole text counts. */
static char *unquote(char *text)
{
    if ((*text != '"' && *text != '\'') || strchr(text + 1, *text) != text + strlen(text) - 1)
        return text;
    text[strlen(text) - 1] = '\0';
    return text + 1;
}

static bool take(struct reader *reader, const char *bytes)
{
    size_t length = strlen(bytes);
    if ((size_t)(reader->end - reader->next) < length || memcmp(reader->next, bytes, length) != 0)
        return false;
    reader->next += length;
    return true;
}

/* Byte-order marks are dropped, and no-break spaces and page breaks become spaces. */
static mb_status read_line(struct reader *reader)
{
    size_t used = 0;
    reader->number++;
    while (reader->next < reader->end && !take(reader, "\r\n") && !take(reader, "\n") &&
           !take(reader, "\r")) {
        size_t mark = mb_byte_order_mark(reader->next, (size_t)(reader->end - reader->next));
        reader->next += mark;
        if (mark > 0)
            continue;
        if (*reader->next == '\0')
            return mb_fail(MB_ERR_ARG, "this is not UTF-8 text; save the file as UTF-8");
        if (used == MAX_LINE)
            return mb_fail(MB_ERR_ARG, "the line is longer than %d bytes", MAX_LINE);
        bool space = take(reader, "\xc2\xa0") || take(reader, "\xe2\x80\xaf") ||
                     take(reader, "\f") || take(reader, "\v");
        reader->line[used++] = (char)(space ? ' ' : *reader->next++);
    }
    reader->line[used] = '\0';
    return MB_OK;
}

static mb_status begin_section(struct reader *reader, char *line)
{
    bool loose = reader->dialect == MB_INI_LOOSE;
    char *close = strchr(line, ']');
    if (close == NULL || (loose && *drop_comment(close + 1, "#;") != '\0'))
        return mb_fail(MB_ERR_ARG, "a section starts with a line such as [name], and no more");
    *close = '\0';
    if (loose)
        mb_ini_fold(line + 1);
    reader->entries = json_array();
    json_array_append_new(reader->sections,
                          json_pack("{so si so}", "name", mb_json_text(line + 1), "line",
                                    reader->number, "entries", reader->entries));
    return MB_OK;
}

static json_t *begin_entry(struct reader *reader, const char *key)
{
    json_t *entry = json_pack("{so si}", "key", mb_json_text(key), "line", reader->number);
    json_array_append_new(reader->entries, entry);
    return entry;
}

static void extend(json_t *entry, const char *field, const char *more)
{
    const char *before = mb_field_text(entry, field);
    json_object_set_new(entry, field,
                        mb_json_textf("%s%s%s", before, *before != '\0' ? " " : "", more));
}

static mb_status add_value(const struct reader *reader, json_t *entry, char *text)
{
    if (strlen(mb_field_text(entry, "prose")) > MAX_LINE)
        return mb_fail(MB_ERR_ARG, "the value is longer than %d bytes", MAX_LINE);
    char copy[MAX_LINE + 1];
    snprintf(copy, sizeof copy, "%s", text);
    char *value = drop_comment(copy, "#;"), *prose = trim(text);
    bool loose = reader->dialect == MB_INI_LOOSE;
    extend(entry, "value", loose ? unquote(value) : value);
    extend(entry, "prose", loose ? unquote(prose) : prose);
    return MB_OK;
}

static mb_status parse_line(struct reader *reader)
{
    bool loose = reader->dialect == MB_INI_LOOSE;
    char *line = loose ? trim(reader->line) : drop_comment(reader->line, ";");
    if (*line == '\0' || *line == '#' || *line == ';')
        return MB_OK;
    char *mark = line + strcspn(line, "=:");
    json_t *last = json_array_get(reader->entries, json_array_size(reader->entries) - 1);
    if (line > reader->line && last != NULL) {
        if (!loose)
            return add_value(reader, begin_entry(reader, mb_field_text(last, "key")), line);
        /* The colon of ofi:tcp follows no key. */
        if (*line != '[' && *mark != '=' && (*mark != ':' || mark[1] != ' '))
            return add_value(reader, last, line);
    }
    if (*line == '[')
        return begin_section(reader, line);
    if (*mark == '\0')
        return mb_fail(MB_ERR_ARG, "expected 'key = value', a [section] or a # comment");
    *mark = '\0';
    if (reader->entries == NULL)
        return mb_fail(MB_ERR_ARG,
                       "'%.60s' stands before any section, such as [require] in a profile",
                       trim(line));
    json_t *typed = mb_json_text(trim(line));
    mb_ini_fold(line);
    json_t *entry = begin_entry(reader, line);
    json_object_set_new(entry, "typed", typed);
    return add_value(reader, entry, mark + 1);
}

mb_status mb_ini_parse(const char *text, size_t length, const char *origin,
                       enum mb_ini_dialect dialect, json_t **sections)
{
    struct reader reader = {
        .next = text, .end = text + length, .dialect = dialect, .sections = json_array()};
    while (reader.next < reader.end) {
        if (read_line(&reader) != MB_OK || parse_line(&reader) != MB_OK) {
            json_decref(reader.sections);
            return mb_ini_blame(origin, reader.number);
        }
    }
    *sections = reader.sections;
    return MB_OK;
}
