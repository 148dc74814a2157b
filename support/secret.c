/* The one filter that keeps secrets out of records, pages and messages. */
#include "support/secret.h"
#include "support/json.h"
#include "support/memory.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SPACES " \t\r\n"
#define NAME_BYTES 256
#define SHORTEST_KNOWN 6 /* a shorter value, such as 1 or true, turns up in any text */

struct span {
    const char *at;
    size_t len;
};

bool mb_secret_is_name(const char *name)
{
    static const char *const parts[] = {"AUTH",   "BEARER", "COOKIE", "CREDENTIAL",   "JWT",
                                        "KEY",    "PASSW",  "PHRASE", "PRECONDITION", "PRIVATE",
                                        "SECRET", "TICKET", "TOKEN",  "UUID"};
    /* These count only at the end of a word, and PASS not in BYPASS. */
    static const char *const endings[] = {"CRED", "CREDS", "PASS", "PSK", "_PAT", "_PW", "_PWD"};
    for (size_t i = 0; i < MB_COUNT(parts); i++)
        for (const char *at = name; (at = strcasestr(at, parts[i])) != NULL; at++)
            if (strncasecmp(at, "AUTHOR_", strlen("AUTHOR_")) != 0)
                return true;
    for (size_t i = 0; i < MB_COUNT(endings); i++)
        for (const char *at = name; (at = strcasestr(at, endings[i])) != NULL; at++)
            if (!isalpha((unsigned char)at[strlen(endings[i])]) &&
                (at - name < 2 || strncasecmp(at - 2, "BYPASS", strlen("BYPASS")) != 0))
                return true;
    return false;
}

static size_t name_length(const char *text)
{
    size_t len = 0;
    while (isalnum((unsigned char)text[len]) || text[len] == '_' || text[len] == '-')
        len++;
    return len;
}

static bool names_secret(struct span name)
{
    char text[NAME_BYTES];
    size_t len = mb_min(name.len, sizeof text - 1);
    snprintf(text, sizeof text, "%.*s", (int)len, name.at + name.len - len);
    return mb_secret_is_name(text);
}

/* Options of launchers that take a name and a value as two words. */
static bool takes_pair(struct span option)
{
    static const char *const endings[] = {"mca", "-env", "-genv", "-setenv"};
    for (size_t i = 0; option.len > 0 && option.at[0] == '-' && i < MB_COUNT(endings); i++) {
        size_t len = strlen(endings[i]);
        if (option.len >= len && memcmp(option.at + option.len - len, endings[i], len) == 0)
            return true;
    }
    return false;
}

/* The rest of a shell word, with whatever it holds in quotes or brackets. inside is the quote that
 * stands just before the name, as in 'NAME=a b', or any other character. */
static size_t word_length(const char *word, char inside)
{
    static const char opening[] = "'\"`({", closing[] = "'\"`)}";
    const char *at = word;
    if ((inside == '\'' || inside == '"') && strchr(at, inside) != NULL) {
        at = strchr(at, inside);
        if (strchr(SPACES, at[1]) != NULL)
            return (size_t)(at - word);
        at++;
    }
    for (; *at != '\0' && strchr(SPACES, *at) == NULL; at++) {
        const char *kind = strchr(opening, *at);
        const char *end = kind != NULL ? strchr(at + 1, closing[kind - opening]) : NULL;
        if (*at == '\\' && at[1] != '\0')
            at++;
        else if (end != NULL)
            at = end;
    }
    return (size_t)(at - word);
}

static bool hides_nothing(struct span name, const char *value)
{
    return strncmp(value, MB_WITHHELD, strlen(MB_WITHHELD)) == 0 ||
           (value[0] == '\'' && strncmp(value + 1, MB_WITHHELD, strlen(MB_WITHHELD)) == 0) ||
           (strncmp(value, "\"$", 2) == 0 && strncmp(value + 2, name.at, name.len) == 0 &&
            value[2 + name.len] == '"');
}

/* The first secret value in text; its length is 0 if there is none. */
static struct span find_value(const char *text)
{
    struct span before = {text, 0};
    for (const char *at = text; *at != '\0';) {
        struct span name = {at, name_length(at)};
        at += mb_max(name.len, 1);
        if (name.len == 0)
            continue;
        const char *value = NULL;
        char inside = '\0';
        if (*at == '=') {
            value = at + 1;
            inside = (char)(name.at > text ? name.at[-1] : '\0');
        } else if (*at == ' ' || *at == '\t') {
            const char *next = at + strspn(at, " \t");
            value = takes_pair(before) || (name.at[0] == '-' && *next != '-') ? next : NULL;
        }
        before = name;
        if (value != NULL && names_secret(name) && !hides_nothing(name, value) &&
            word_length(value, inside) != 0)
            return (struct span){value, word_length(value, inside)};
    }
    return (struct span){NULL, 0};
}

/* A new copy of text, which is freed, with a part of it withheld. */
static char *withhold(char *text, struct span part)
{
    char *copy;
    if (asprintf(&copy, "%.*s" MB_WITHHELD "%s", (int)(part.at - text), text, part.at + part.len) <
        0)
        mb_memory_exhausted();
    free(text);
    return copy;
}

char *mb_secret_filter(const char *text)
{
    char *copy = mb_memory_or_exit(strdup(text));
    size_t done = 0;
    for (struct span value; (value = find_value(copy + done)).len != 0;) {
        done = (size_t)(value.at - copy) + strlen(MB_WITHHELD);
        copy = withhold(copy, value);
    }
    return copy;
}

static char *withhold_everywhere(char *text, struct span value)
{
    if (value.len >= 2 && strchr("'\"", value.at[0]) && value.at[value.len - 1] == value.at[0])
        value = (struct span){value.at + 1, value.len - 2};
    for (size_t done = 0; value.len >= SHORTEST_KNOWN;) {
        const char *found = memmem(text + done, strlen(text + done), value.at, value.len);
        if (found == NULL)
            break;
        done = (size_t)(found - text) + strlen(MB_WITHHELD);
        text = withhold(text, (struct span){found, value.len});
    }
    return text;
}

static char *withhold_arguments(char *text)
{
    FILE *arguments = fopen("/proc/self/cmdline", "re");
    if (arguments == NULL)
        return text;
    char *word = NULL;
    for (size_t room = 0; getdelim(&word, &room, '\0', arguments) > 0;)
        for (struct span value = {word, 0}; (value = find_value(value.at + value.len)).len != 0;)
            text = withhold_everywhere(text, value);
    free(word);
    fclose(arguments);
    return text;
}

char *mb_secret_filter_output(const char *text)
{
    char *copy = withhold_arguments(mb_memory_or_exit(strdup(text)));
    for (char **variable = environ; *variable != NULL; variable++) {
        const char *equals = strchr(*variable, '=');
        if (equals != NULL && names_secret((struct span){*variable, (size_t)(equals - *variable)}))
            copy = withhold_everywhere(copy, (struct span){equals + 1, strlen(equals + 1)});
    }
    char *filtered = mb_secret_filter(copy);
    free(copy);
    return filtered;
}

/* These hold our own NAME=VALUE pairs, such as tokens=64, and no outside text. */
static bool is_our_own(const char *field)
{
    static const char *const fields[] = {"notes", "signature", "variant", "variants"};
    for (size_t i = 0; i < MB_COUNT(fields); i++)
        if (strcmp(field, fields[i]) == 0)
            return true;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): records are only a few levels deep. */
static void filter_value(json_t *value, bool is_settings)
{
    size_t index;
    const char *field;
    json_t *part;
    if (json_is_string(value) && find_value(json_string_value(value)).len != 0) {
        char *text = mb_secret_filter(json_string_value(value));
        if (json_string_set(value, text) != 0)
            mb_memory_exhausted();
        free(text);
    }
    json_array_foreach (value, index, part)
        filter_value(part, false);
    json_object_foreach (value, field, part) {
        if (is_settings && mb_secret_is_name(field))
            json_object_set_new(value, field, json_string(MB_WITHHELD));
        else if (!is_our_own(field))
            filter_value(part, strcmp(field, "settings") == 0);
    }
}

void mb_secret_filter_record(json_t *record)
{
    filter_value(record, false);
}
