/* The files are split into items: directives, declarations and definitions. An item is kept if a
 * kept one mentions a name that it declares. One that declares nothing is kept with its file. */
#include "conformance/defects/extract.h"
#include "support/file.h"
#include "support/json.h"
#include "support/memory.h"
#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES (1 << 20)
#define MAX_FILES 256
#define INCLUDE "#include \""
#define BODY_MACRO "MB_MPI_BODY"
#define BODY_PREFIX "mb_mpi_body_"

struct source {
    char *name, *text;
    bool is_header, is_live;
    json_t *own; /* the names that only it sees: true for a macro */
};

struct item {
    const char *start, *end;
    int file;
    int includes; /* a file, or -1 */
    bool goes_with_file, is_kept;
};

struct tree {
    const char *top;
    struct source files[MAX_FILES];
    int file_count;
    struct item *items;
    size_t count;
    json_t *declarers; /* under each name, the numbers of items */
    json_t *users;     /* under each name that a kept item mentions, its file; -1 for several */
};

/* ---- Tokens ---- */

struct token {
    const char *at;
    size_t len; /* 0 at the end */
};

static bool is(struct token token, const char *text)
{
    return token.len == strlen(text) && strncmp(token.at, text, token.len) == 0;
}

static bool is_mark(struct token token, const char *marks)
{
    return token.len == 1 && strchr(marks, *token.at) != NULL;
}

static bool is_name(struct token token)
{
    return token.len > 0 && (isalpha((unsigned char)*token.at) || *token.at == '_');
}

static bool is_capitals(struct token token)
{
    return is_name(token) && strspn(token.at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") >= token.len;
}

static bool begins_tag(struct token token)
{
    return is(token, "struct") || is(token, "union") || is(token, "enum");
}

static struct token token_at(const char *at)
{
    while (isspace((unsigned char)*at) || strncmp(at, "/*", 2) == 0)
        at = *at != '/' ? at + 1 : strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : strchr(at, 0);
    const char *end = at;
    if (*at == '"' || *at == '\'') {
        for (end++; *end != '\0' && *end != *at; end++)
            end += end[0] == '\\' && end[1] != '\0';
        end += *end != '\0';
    } else if (strncmp(at, "->", 2) == 0 || strncmp(at, "##", 2) == 0) {
        end += 2;
    } else {
        while (isalnum((unsigned char)*end) || *end == '_')
            end++;
        end += end == at && *at != '\0';
    }
    return (struct token){at, (size_t)(end - at)};
}

static struct token after(struct token token)
{
    return token_at(token.at + token.len);
}

struct word {
    char text[128];
};

static struct word word(const char *prefix, struct token token)
{
    struct word result;
    snprintf(result.text, sizeof result.text, "%s%.*s", prefix, (int)token.len, token.at);
    return result;
}

/* Tags have names of their own. */
static struct word name_of(struct token before, struct token token)
{
    return word(begins_tag(before) ? "tag " : "", token);
}

/* Past the line that at is in, with the lines that a backslash or a comment joins to it. */
static const char *end_of_line(const char *at)
{
    for (; *at != '\0' && *at != '\n'; at++)
        if (strncmp(at, "/*", 2) == 0 && strstr(at, "*/") != NULL)
            at = strstr(at, "*/");
        else if (*at == '"' || *at == '\'')
            at += token_at(at).len - 1;
        else
            at += at[0] == '\\' && at[1] == '\n';
    return at + (*at != '\0');
}

/* ---- Reading ---- */

static void declare(struct tree *tree, struct word name, bool is_own, bool is_macro)
{
    struct item *item = &tree->items[tree->count - 1];
    json_array_append_new(mb_json_group(tree->declarers, name.text),
                          json_integer((json_int_t)tree->count - 1));
    item->goes_with_file = false;
    if (is_own && !tree->files[item->file].is_header)
        json_object_set_new(tree->files[item->file].own, name.text, json_boolean(is_macro));
}

/* A place in a declaration. */
struct cursor {
    struct token two_before, before, token;
    int braces, brackets;
    bool is_own, in_value, in_enum, in_function;
};

static void declare_at(struct tree *tree, const struct cursor *at)
{
    struct token next = after(at->token);
    if (!is_name(at->token) || at->in_function)
        return;
    bool is_own = true, declares;
    if (begins_tag(at->before)) {
        declares = is(next, "{");
    } else if (at->in_enum) {
        declares = at->brackets == 0 && is_mark(at->before, "{,");
    } else {
        bool is_macro = is(next, "(") && (is_capitals(at->token) || *at->token.at == '_');
        bool is_pointer = at->brackets == 1 && is(at->two_before, "(") && is(at->before, "*");
        declares = at->braces == 0 && !at->in_value &&
                   (is_pointer || (at->brackets == 0 && is_mark(next, "([=;,") && !is_macro));
        is_own = at->is_own;
    }
    if (declares)
        declare(tree, name_of(at->before, at->token), is_own, false);
}

/* Returns its last token. */
static struct token read_declaration(struct tree *tree, struct token first)
{
    struct cursor at = {{"", 0}, {"", 0}, first};
    for (;; at.two_before = at.before, at.before = at.token, at.token = after(at.token)) {
        struct token token = at.token, next = after(token);
        if (at.braces == 0 && at.brackets == 0) {
            at.is_own |= is(token, "static") || is(token, "typedef");
            at.in_value = is_mark(token, "=,") ? is(token, "=") : at.in_value;
            at.in_function = is(token, "{") && is(at.before, ")") && !at.in_value;
        }
        if (is_mark(token, "{}"))
            at.in_enum = is(token, "{") && (is(at.before, "enum") || is(at.two_before, "enum"));
        at.braces += is(token, "{") - is(token, "}");
        at.brackets += is_mark(token, "([") - is_mark(token, ")]");
        declare_at(tree, &at);
        /* A macro that stands for whole definitions has no semicolon. */
        bool ends_macro = is_capitals(first) && is(after(first), "(") && is(token, ")") &&
                          !is_mark(next, "{;") && next.at >= end_of_line(token.at);
        if (next.len == 0 || (at.braces == 0 && at.brackets == 0 &&
                              (is(token, ";") || (is(token, "}") && at.in_function) || ends_macro)))
            return token;
    }
}

static int read_file(struct tree *tree, const char *name, const char *text);

static void read_directive(struct tree *tree, struct token hash)
{
    size_t number = tree->count - 1;
    struct token verb = after(hash), subject = after(verb);
    const struct source *file = &tree->files[tree->items[number].file];
    if (is(verb, "define"))
        declare(tree, word("", subject), true, true);
    /* Include guards, and what is said to the compiler of a header or a library. */
    bool guards = (is(verb, "ifndef") && hash.at == token_at(file->text).at) ||
                  (is(verb, "endif") && subject.len == 0);
    if ((file->is_header && guards) || is(verb, "pragma"))
        tree->items[number].goes_with_file = false;
    if (is(verb, "include") && subject.len > 2 && *subject.at == '"') {
        int header =
            read_file(tree, word("", (struct token){subject.at + 1, subject.len - 2}).text, NULL);
        tree->items[number].includes = header;
    }
}

/* Returns where the next item may start. A comment goes with the item that is right below it. */
static const char *read_item(struct tree *tree, int file, const char *at)
{
    struct token first = token_at(at);
    for (const char *line = at; line < first.at; line = end_of_line(line))
        if (*line == '\n')
            at = line + 1;
    tree->items =
        mb_memory_or_exit(reallocarray(tree->items, tree->count + 1, sizeof *tree->items));
    size_t number = tree->count++;
    tree->items[number] = (struct item){at, NULL, file, -1, true, false};
    const char *end = end_of_line(first.at);
    if (is(first, "#")) {
        read_directive(tree, first);
    } else {
        struct token last = read_declaration(tree, first);
        end = end_of_line(last.at + last.len);
        if (is(first, BODY_MACRO))
            declare(tree, word(BODY_PREFIX, after(after(first))), false, false);
    }
    tree->items[number].end = end;
    return end;
}

/* A list such as functions.def is included anew each time, even in mid-item. */
static char *load(const struct tree *tree, const char *name, bool with_lists)
{
    char path[PATH_MAX], *text, *whole;
    size_t len;
    if (mb_file_path(tree->top, name, path) != MB_OK ||
        mb_file_read(path, MAX_FILE_BYTES, &text, &len) != MB_OK)
        return NULL;
    FILE *to = mb_memory_or_exit(open_memstream(&whole, &len));
    for (const char *line = text, *end; *line != '\0'; line = end) {
        end = end_of_line(line);
        char *list = NULL;
        if (with_lists && strncmp(line, INCLUDE, strlen(INCLUDE)) == 0 &&
            strncmp(end - 6, ".def\"\n", 6) == 0) {
            const char *file = line + strlen(INCLUDE);
            list = load(tree, word("", (struct token){file, (size_t)(end - 2 - file)}).text, false);
        }
        fwrite(list ?: line, 1, list != NULL ? strlen(list) : (size_t)(end - line), to);
        free(list);
    }
    free(text);
    return mb_memory_or_exit(fclose(to) == 0 ? whole : NULL);
}

/* Returns the file's number, or -1. With no text, it is loaded. */
static int read_file(struct tree *tree, const char *name, const char *text)
{
    int number = 0;
    while (number < tree->file_count && strcmp(tree->files[number].name, name) != 0)
        number++;
    if (number < tree->file_count)
        return number;
    char *copy = number == MAX_FILES ? NULL : text ? strdup(text) : load(tree, name, true);
    if (copy == NULL)
        return -1;
    tree->files[tree->file_count++] = (struct source){
        mb_memory_or_exit(strdup(name)), copy, strstr(name, ".h") != NULL, false, json_object()};
    for (const char *at = copy; token_at(at).len > 0;)
        at = read_item(tree, number, at);
    return number;
}

/* ---- Choosing ---- */

static void keep(struct tree *tree, struct item *item);

static void keep_file(struct tree *tree, int file)
{
    if (file < 0 || tree->files[file].is_live)
        return;
    tree->files[file].is_live = true;
    for (size_t i = 0; i < tree->count; i++)
        if (tree->items[i].file == file && tree->items[i].goes_with_file)
            keep(tree, &tree->items[i]);
}

static bool owns(const struct tree *tree, int file, const char *name)
{
    return file >= 0 && json_object_get(tree->files[file].own, name) != NULL;
}

static void keep_name(struct tree *tree, int user, const char *name)
{
    const json_t *declarers = json_object_get(tree->declarers, name), *number;
    if (declarers == NULL || tree->items == NULL)
        return;
    const json_t *first = json_object_get(tree->users, name);
    json_object_set_new(tree->users, name,
                        json_integer(first && json_integer_value(first) != user ? -1 : user));
    size_t i;
    json_array_foreach (declarers, i, number) {
        struct item *item = &tree->items[json_integer_value(number)];
        if (item->file == user || !(owns(tree, user, name) || owns(tree, item->file, name)))
            keep(tree, item);
    }
}

/* Pasting may make any name that starts or ends with the piece. */
static void keep_pasted(struct tree *tree, int user, struct token piece, bool is_start)
{
    const char *name;
    json_t *declarers;
    json_object_foreach (tree->declarers, name, declarers)
        if (strlen(name) > piece.len && strncmp(name, BODY_PREFIX, strlen(BODY_PREFIX)) != 0 &&
            strncmp(is_start ? name : name + strlen(name) - piece.len, piece.at, piece.len) == 0)
            keep_name(tree, user, name);
}

static void keep(struct tree *tree, struct item *item)
{
    if (item->is_kept)
        return;
    item->is_kept = true;
    keep_file(tree, item->file);
    keep_file(tree, item->includes);
    for (struct token before = {"", 0}, token = token_at(item->start);
         token.len > 0 && token.at < item->end; before = token, token = after(token)) {
        if (is_name(token))
            keep_name(tree, item->file, name_of(before, token).text);
        /* A fixed piece has an underscore where it joins, and a macro's parameter has none. */
        if (is(after(token), "##") && token.at[token.len - 1] == '_' && !is(token, "MPI_"))
            keep_pasted(tree, item->file, token, true);
        if (is(token, "##") && *after(token).at == '_')
            keep_pasted(tree, item->file, after(token), false);
    }
}

/* ---- Writing ---- */

static bool clashes(const struct tree *tree, int file, const char *name)
{
    const json_t *own = json_object_get(tree->files[file].own, name), *number;
    if (own == NULL || json_is_true(own))
        return own != NULL && json_integer_value(json_object_get(tree->users, name)) < 0;
    size_t i;
    json_array_foreach (json_object_get(tree->declarers, name), i, number) {
        const struct item *item = &tree->items[json_integer_value(number)];
        if (item->is_kept && item->file != file)
            return true;
    }
    return false;
}

static void write_item(FILE *to, const struct tree *tree, const struct item *item)
{
    const char *written = item->start;
    uint64_t in_struct = 0; /* a bit for each open brace or bracket */
    struct token before = {"", 0}, two_before = before;
    for (struct token token = token_at(item->start); token.len > 0 && token.at < item->end;
         two_before = before, before = token, token = after(token)) {
        if (is_mark(token, "{["))
            in_struct = in_struct << 1 |
                        (is(token, "{") && (is(before, "struct") || is(before, "union") ||
                                            is(two_before, "struct") || is(two_before, "union")));
        if (is_mark(token, "}]"))
            in_struct >>= 1;
        bool is_member = is(before, ".") || is(before, "->") ||
                         ((in_struct & 1) != 0 && is_mark(after(token), ";,[:)"));
        bool is_id = is(two_before, BODY_MACRO) || is(two_before, "PLANTED");
        if (!is_name(token) || is_member || is_id ||
            !clashes(tree, item->file, name_of(before, token).text))
            continue;
        fprintf(to, "%.*s_%d", (int)(token.at + token.len - written), written, item->file);
        written = token.at + token.len;
    }
    fwrite(written, 1, (size_t)(item->end - written), to);
}

static void write_items(FILE *to, const struct tree *tree)
{
    json_t *included = json_object();
    int file = -1;
    bool was_long = false;
    for (size_t i = 0; i < tree->count; i++) {
        const struct item *item = &tree->items[i];
        struct token first = token_at(item->start);
        if (!item->is_kept || item->includes >= 0)
            continue;
        if (is(first, "#") && is(after(first), "include")) {
            struct word line = word("", (struct token){first.at, (size_t)(item->end - first.at)});
            if (json_object_get(included, line.text) == NULL)
                fputs(line.text, to);
            json_object_set_new(included, line.text, json_true());
            continue;
        }
        bool is_long = strchr(item->start, '\n') + 1 < item->end;
        if (item->file != file)
            fprintf(to, "\n/* ---- %s ---- */\n\n", tree->files[item->file].name);
        else if (is_long || was_long)
            fputc('\n', to);
        write_item(to, tree, item);
        file = item->file;
        was_long = is_long;
    }
    json_decref(included);
}

bool mb_extract(FILE *to, const char *top, const char *const *globs, const char *last,
                const char *const *needed)
{
    struct tree tree = {.top = top, .declarers = json_object(), .users = json_object()};
    for (; *globs != NULL; globs++) {
        char *pattern;
        size_t len;
        FILE *out = mb_memory_or_exit(open_memstream(&pattern, &len));
        for (const char *at = top; *at != '\0'; at++)
            fprintf(out, "%s%c", strchr("*?[\\", *at) != NULL ? "\\" : "", *at);
        fprintf(out, "/%s", *globs);
        glob_t found = {0};
        glob(mb_memory_or_exit(fclose(out) == 0 ? pattern : NULL), 0, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (strstr(found.gl_pathv[i] + strlen(top), "_test.c") == NULL)
                read_file(&tree, found.gl_pathv[i] + strlen(top) + 1, NULL);
        globfree(&found);
        free(pattern);
    }
    read_file(&tree, "the failure", last);
    bool is_whole = true;
    for (; *needed != NULL; needed++) {
        is_whole &= json_object_get(tree.declarers, *needed) != NULL;
        keep_name(&tree, -1, *needed);
    }
    if (is_whole)
        write_items(to, &tree);
    for (int i = 0; i < tree.file_count; i++) {
        free(tree.files[i].name);
        free(tree.files[i].text);
        json_decref(tree.files[i].own);
    }
    free(tree.items);
    json_decref(tree.declarers);
    json_decref(tree.users);
    return is_whole;
}
