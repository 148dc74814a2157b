#include "support/settings.h"
#include "support/escape.h"
#include "support/file.h"
#include "support/json.h"
#include "support/lines.h"
#include "support/memory.h"
#include <ctype.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

#define MAX_FILE_BYTES (1 << 20)

size_t mb_setting_name_length(const char *text)
{
    size_t length = 0;
    while (text[length] == '_' || isalpha((unsigned char)text[length]) ||
           (length > 0 && isdigit((unsigned char)text[length])))
        length++;
    return length;
}

bool mb_setting_is_assignment(const char *text)
{
    size_t length = mb_setting_name_length(text);
    return length > 0 && text[length] == '=';
}

static void assign(json_t *settings, const char *text, size_t length)
{
    size_t name = mb_setting_name_length(text);
    char *key = mb_memory_or_exit(strndup(text, name));
    json_object_set_new(settings, key,
                        mb_json_textf("%.*s", (int)(length - name - 1), text + name + 1));
    free(key);
}

/* Cut off a comment, which starts a word outside quotes. */
static void drop_comment(char *line)
{
    char quote = '\0';
    for (char *at = line; *at != '\0'; at++) {
        if (quote == '\0' && *at == '#' && (at == line || isblank((unsigned char)at[-1]))) {
            *at = '\0';
            return;
        }
        if (*at == '\\' && quote != '\'' && at[1] != '\0')
            at++;
        else if (*at == quote)
            quote = '\0';
        else if (quote == '\0' && (*at == '"' || *at == '\''))
            quote = *at;
    }
}

static bool add_line(json_t *settings, char *line)
{
    wordexp_t words;
    line[strcspn(line, "\r")] = '\0';
    drop_comment(line);
    if (wordexp(line, &words, WRDE_NOCMD) != 0)
        return false;
    bool valid = true;
    for (size_t i = 0; i < words.we_wordc; i++) {
        const char *word = words.we_wordv[i];
        if (mb_setting_is_assignment(word))
            assign(settings, word, strlen(word));
        else
            valid &= i == 0 && strcmp(word, "export") == 0;
    }
    wordfree(&words);
    return valid;
}

static mb_status add_file(json_t *settings, const char *path)
{
    char *text;
    size_t length;
    if (mb_file_read(path, MAX_FILE_BYTES, &text, &length) != MB_OK)
        return mb_fail(MB_ERR_ARG, "this is neither NAME=VALUE nor a file of settings: %s",
                       mb_last_error());
    mb_status status =
        strlen(text) == length ? MB_OK : mb_fail(MB_ERR_ARG, "%s is not text in UTF-8", path);
    char *rest = text + mb_byte_order_mark(text, length);
    for (int number = 1; rest != NULL && status == MB_OK; number++)
        if (!add_line(settings, strsep(&rest, "\n")))
            status = mb_fail(MB_ERR_ARG,
                             "%s, line %d: expected NAME=VALUE, quoted as for a shell and with no "
                             "spaces round the =",
                             path, number);
    free(text);
    return status;
}

mb_status mb_settings_add(json_t *settings, const char *text)
{
    if (!mb_setting_is_assignment(text))
        return add_file(settings, text);
    while (*text != '\0') {
        const char *end = text + strcspn(text, " ");
        while (*end != '\0' && end[strspn(end, " ")] != '\0' &&
               !mb_setting_is_assignment(end + strspn(end, " ")))
            end += 1 + strcspn(end + 1, " ");
        assign(settings, text, (size_t)(end - text));
        text = end + strspn(end, " ");
    }
    return MB_OK;
}

static void print_all(FILE *out, const json_t *settings, const char *first, const char *between)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)settings, name, value) {
        fprintf(out, "%s%s=", first, name);
        mb_escape_shell(out, json_string_value(value));
        first = between;
    }
}

void mb_settings_print(FILE *out, const json_t *settings)
{
    print_all(out, settings, "export ", "\nexport ");
    fputs(json_object_size(settings) > 0 ? "\n" : "", out);
}

json_t *mb_settings_text(const json_t *settings)
{
    char *line;
    size_t length;
    FILE *out = mb_memory_or_exit(open_memstream(&line, &length));
    print_all(out, settings, "", " ");
    json_t *text = mb_json_text(mb_memory_or_exit(fclose(out) == 0 ? line : NULL));
    free(line);
    return text;
}
