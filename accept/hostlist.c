#include "accept/hostlist.h"
#include "support/file.h"
#include "support/ini.h"
#include "support/memory.h"
#include <ctype.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_NAME 253
#define MOST_DIGITS 9
#define MOST_FILE_BYTES (64 << 20)
#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

struct expansion {
    json_t *set;
    const char *item; /* its start and its end in the list */
    const char *end;
    size_t made; /* names, repeated ones included */
    char name[LONGEST_NAME + MOST_DIGITS + 1];
};

static mb_status refuse(const struct expansion *e, const char *why)
{
    int len = (int)(e->end - e->item);
    return mb_fail(MB_ERR_ARG, "'%.*s' %s", len < 100 ? len : 100, e->item, why);
}

static bool read_number(const char **at, long *number, int *digits)
{
    *digits = (int)strspn(*at, DIGITS);
    *number = strtol(*at, NULL, 10);
    *at += *digits;
    return *digits > 0 && *digits <= MOST_DIGITS;
}

static mb_status expand(struct expansion *e, const char *at, size_t len);

/* at is just after the opening bracket. */
static mb_status expand_ranges(struct expansion *e, const char *at, size_t len)
{
    const char *close = memchr(at, ']', (size_t)(e->end - at));
    if (close == NULL)
        return refuse(e, "lacks a ]");
    mb_status status = MB_OK;
    for (; status == MB_OK && at <= close; at++) {
        long first, last;
        int width, digits;
        bool valid = read_number(&at, &first, &width);
        last = first;
        if (valid && *at == '-') {
            at++;
            valid = read_number(&at, &last, &digits);
        }
        if (!valid || last < first || (*at != ',' && at != close))
            return refuse(e, "is not a list of hosts such as node[01-16,20]");
        for (long number = first; status == MB_OK && number <= last; number++) {
            int added = snprintf(e->name + len, sizeof e->name - len, "%0*ld", width, number);
            status = expand(e, close + 1, len + (size_t)added);
        }
    }
    return status;
}

static mb_status expand(struct expansion *e, const char *at, size_t len)
{
    for (; at < e->end && *at != '[' && len <= LONGEST_NAME; at++) {
        if (!isalnum((unsigned char)*at) && (len == 0 || strchr("._-", *at) == NULL))
            return refuse(e, "is not a host's name");
        e->name[len++] = *at;
    }
    if (len > LONGEST_NAME)
        return refuse(e, "is too long for a host's name");
    if (at < e->end)
        return expand_ranges(e, at + 1, len);
    e->name[len] = '\0';
    json_object_set_new(e->set, e->name, json_true());
    if (++e->made > MB_MAX_HOSTS || json_object_size(e->set) > MB_MAX_HOSTS)
        return mb_fail(MB_ERR_ARG, "there may be at most %d hosts", MB_MAX_HOSTS);
    return MB_OK;
}

mb_status mb_hostlist_expand(const char *list, json_t *set)
{
    mb_status status = MB_OK;
    while (status == MB_OK && *(list += strspn(list, "," BLANKS)) != '\0') {
        struct expansion e = {.set = set, .item = list};
        for (bool inside = false; *list != '\0' && (inside || !strchr("," BLANKS, *list)); list++)
            inside = *list == '[' || (inside && *list != ']');
        e.end = list;
        status = expand(&e, e.item, 0);
    }
    return status;
}

mb_status mb_hostlist_each_line(const char *path, mb_status (*take)(void *context, char *line),
                                void *context)
{
    char *text;
    size_t length;
    if (mb_file_read(path, MOST_FILE_BYTES, &text, &length) != MB_OK)
        return MB_ERR_ARG;
    mb_status status = MB_OK;
    char *rest = text;
    for (int number = 1; status == MB_OK && rest != NULL; number++) {
        char *line = strsep(&rest, "\n");
        line[strcspn(line, "#")] = '\0';
        line += strspn(line, BLANKS);
        if (*line != '\0' && take(context, line) != MB_OK)
            status = mb_ini_blame(path, number);
    }
    free(text);
    return status;
}

/* MPICH's host files have "name:slots". */
static mb_status take_first_word(void *set, char *line)
{
    line[strcspn(line, ":" BLANKS)] = '\0';
    return mb_hostlist_expand(line, set);
}

mb_status mb_hostlist_read(const char *path, json_t *set)
{
    return mb_hostlist_each_line(path, take_first_word, set);
}

mb_status mb_hostlist_load(const char *list_or_file, json_t *set)
{
    bool is_file = strchr(list_or_file, '/') != NULL || access(list_or_file, F_OK) == 0;
    return is_file ? mb_hostlist_read(list_or_file, set) : mb_hostlist_expand(list_or_file, set);
}

mb_status mb_hostlist_allocated(json_t *set)
{
    static const char *const files[] = {"PBS_NODEFILE", "LSB_DJOB_HOSTFILE", "PE_HOSTFILE", NULL};
    const char *list = getenv("SLURM_JOB_NODELIST");
    if (list != NULL)
        return mb_hostlist_expand(list, set);
    for (const char *const *variable = files; *variable != NULL; variable++) {
        const char *path = getenv(*variable);
        if (path != NULL && *path != '\0')
            return mb_hostlist_read(path, set);
    }
    return MB_OK;
}

/* The length of a name without the number that ends it. */
static size_t stem_of(const char *name)
{
    size_t len = strlen(name), stem = len;
    while (stem > 0 && isdigit((unsigned char)name[stem - 1]) && len - stem < MOST_DIGITS)
        stem--;
    return stem;
}

static int by_stem(const char *a, const char *b)
{
    size_t stem_a = stem_of(a), stem_b = stem_of(b);
    int order = strncmp(a, b, stem_a < stem_b ? stem_a : stem_b);
    return order != 0 ? order : (int)stem_a - (int)stem_b;
}

static int by_stem_and_number(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    return by_stem(a, b) ?: (int)strlen(a) - (int)strlen(b) ?: strcmp(a, b);
}

/* Whether a range that starts with the digits of first has those of next so many places on. */
static bool continues(const char *first, const char *next, size_t places)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%0*ld", (int)strlen(first),
             strtol(first, NULL, 10) + (long)places);
    return strcmp(digits, next) == 0;
}

static void print_ranges(FILE *to, const char *const *names, size_t count)
{
    size_t stem = stem_of(names[0]);
    fprintf(to, "%.*s[", (int)stem, names[0]);
    for (size_t i = 0, end; i < count; i = end) {
        for (end = i + 1; end < count && continues(names[i] + stem, names[end] + stem, end - i);)
            end++;
        fprintf(to, "%s%s", i > 0 ? "," : "", names[i] + stem);
        if (end - i > 1)
            fprintf(to, "-%s", names[end - 1] + stem);
    }
    fputc(']', to);
}

json_t *mb_hostlist_compress(const char **names, size_t count)
{
    if (count == 0)
        return json_string("");
    char *text;
    size_t length;
    FILE *to = mb_memory_or_exit(open_memstream(&text, &length));
    qsort(names, count, sizeof *names, by_stem_and_number);
    for (size_t i = 0, end; i < count; i = end) {
        bool has_number = names[i][stem_of(names[i])] != '\0';
        for (end = i + 1; has_number && end < count && by_stem(names[i], names[end]) == 0;)
            end++;
        fputs(i > 0 ? "," : "", to);
        if (end - i > 1)
            print_ranges(to, names + i, end - i);
        else
            fputs(names[i], to);
    }
    if (fclose(to) != 0)
        mb_memory_exhausted();
    json_t *list = json_string(text);
    free(text);
    return list;
}
