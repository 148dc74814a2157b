/* The syntax of a profile. inih reads it; this feeds it lines and keeps their numbers. */
#include "support/ini.h"
#include "support/json.h"
#include <ctype.h>
#include <ini.h>
#include <matchbench/transport.h>
#include <string.h>

#define MAX_LINE 4096

struct reader {
    const char *next;
    const char *end;
    int number;
    char line[MAX_LINE + 1];
    bool continues; /* the line adds to the value before it */
    bool cut;       /* inih had room only for the start of the line */
    json_t *sections;
    json_t *entries; /* of the latest section */
    int failed_line;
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

static char *drop_comment(char *text)
{
    for (char *at = text; *at != '\0'; at++) {
        if ((*at == '#' || *at == ';') && (at == text || isblank((unsigned char)at[-1]))) {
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

/* Byte-order marks are dropped, and no-break spaces become spaces. */
static mb_status read_line(struct reader *reader)
{
    size_t used = 0;
    reader->number++;
    while (reader->next < reader->end && !take(reader, "\r\n") && !take(reader, "\n") &&
           !take(reader, "\r")) {
        if (take(reader, "\xef\xbb\xbf"))
            continue;
        if (*reader->next == '\0')
            return mb_fail(MB_ERR_ARG, "this is not UTF-8 text; save the file as UTF-8");
        if (used == MAX_LINE)
            return mb_fail(MB_ERR_ARG, "the line is longer than %d bytes", MAX_LINE);
        /* inih would take a form feed or a vertical tab for an indent of its own. */
        bool space = take(reader, "\xc2\xa0") || take(reader, "\xe2\x80\xaf") ||
                     take(reader, "\f") || take(reader, "\v");
        reader->line[used++] = (char)(space ? ' ' : *reader->next++);
    }
    reader->line[used] = '\0';
    return MB_OK;
}

/* inih does not tell of a section that is empty or has the name of the one before. */
static mb_status begin_section(struct reader *reader, char *line)
{
    char *close = strchr(line, ']');
    if (close == NULL || *drop_comment(close + 1) != '\0')
        return mb_fail(MB_ERR_ARG, "a section starts with a line such as [require], and no more");
    *close = '\0';
    mb_ini_fold(line + 1);
    reader->entries = json_array();
    json_t *section = json_pack("{so si so}", "name", mb_json_text(line + 1), "line",
                                reader->number, "entries", reader->entries);
    if (json_array_append_new(reader->sections, section) != 0)
        return mb_fail(MB_ERR_NOMEM, "no memory");
    return MB_OK;
}

static char *feed(char *buffer, int room, void *context)
{
    struct reader *reader = context;
    if (reader->failed_line != 0 || reader->next == reader->end)
        return NULL;
    mb_status status = read_line(reader);
    char *line = status == MB_OK ? trim(reader->line) : reader->line;
    if (status == MB_OK && *line == '[') {
        status = begin_section(reader, line);
        *line = '\0';
    }
    if (status != MB_OK) {
        reader->failed_line = reader->number;
        return NULL;
    }
    /* People indent keys too, so an indented line continues a value only if it names no key. */
    size_t key_length = strcspn(line, "=:");
    bool has_key =
        line[key_length] == '=' || (line[key_length] == ':' && line[key_length + 1] == ' ');
    reader->continues = line > reader->line && !has_key && json_array_size(reader->entries) > 0 &&
                        strchr("#;", *line) == NULL;
    reader->cut = snprintf(buffer, (size_t)room - 2, "%s%s", reader->continues ? "more=" : "",
                           line) >= room - 2;
    return buffer;
}

static int extend(json_t *entry, const char *field, const char *more)
{
    const char *before = mb_field_text(entry, field);
    return json_object_set_new(entry, field,
                               mb_json_textf("%s%s%s", before, *before != '\0' ? " " : "", more));
}

static mb_status add_entry(struct reader *reader, const char *key, const char *value)
{
    char folded[MAX_LINE + 1];
    char plain[MAX_LINE + 1];
    char *prose = reader->continues ? reader->line : strpbrk(reader->line, "=:") + 1;
    snprintf(folded, sizeof folded, "%s", key);
    snprintf(plain, sizeof plain, "%s", reader->cut ? prose : value);
    mb_ini_fold(folded);
    if (reader->entries == NULL)
        return mb_fail(MB_ERR_ARG, "'%.60s' stands before any section, such as [require]", key);
    int failed = 0;
    if (!reader->continues)
        failed =
            json_array_append_new(reader->entries, json_pack("{so si}", "key", mb_json_text(folded),
                                                             "line", reader->number));
    json_t *entry = json_array_get(reader->entries, json_array_size(reader->entries) - 1);
    if (strlen(mb_field_text(entry, "prose")) > MAX_LINE)
        return mb_fail(MB_ERR_ARG, "the value is longer than %d bytes", MAX_LINE);
    if (failed || extend(entry, "value", unquote(drop_comment(plain))) != 0 ||
        extend(entry, "prose", unquote(trim(prose))) != 0)
        return mb_fail(MB_ERR_NOMEM, "no memory");
    return MB_OK;
}

static int on_entry(void *context, const char *section, const char *key, const char *value)
{
    struct reader *reader = context;
    (void)section;
    if (add_entry(reader, key, value) != MB_OK)
        reader->failed_line = reader->number;
    return 1;
}

mb_status mb_ini_parse(const char *text, size_t length, const char *origin, json_t **sections)
{
    struct reader reader = {.next = text, .end = text + length, .sections = json_array()};
    int bad_line = ini_parse_stream(feed, &reader, on_entry, &reader);
    if (bad_line == 0 && reader.failed_line == 0) {
        *sections = reader.sections;
        return MB_OK;
    }
    json_decref(reader.sections);
    if (bad_line < 0)
        return mb_fail(MB_ERR_NOMEM, "no memory to read %s", origin);
    if (bad_line > 0)
        mb_fail(MB_ERR_ARG, "expected 'key = value', a [section] or a # comment");
    return mb_ini_blame(origin, bad_line > 0 ? bad_line : reader.failed_line);
}
