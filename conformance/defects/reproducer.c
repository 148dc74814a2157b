/* Copying a reproducer and its headers into one folder, and reading its heading. */
#include "conformance/defects/reproducer.h"
#include "support/file.h"
#include "support/globs.h"
#include "support/json.h"
#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

#define MAX_FILE_BYTES (1 << 20)
#define MAX_RANKS 4096
#define MAX_NESTING 3 /* headers may include each other */
#define INCLUDE "#include \""
#define UP "../"

static void print_flattened(FILE *out, const void *subject)
{
    const char *text = subject;
    for (const char *at; (at = strstr(text, INCLUDE UP)) != NULL; text = at + strlen(INCLUDE UP))
        fprintf(out, "%.*s" INCLUDE, (int)(at - text), text);
    fputs(text, out);
}

static bool copy(const char *dir, const char *name, const char *to, int nesting)
{
    char path[PATH_MAX], above[PATH_MAX];
    char *text;
    size_t len;
    if (mb_file_path(dir, name, path) != MB_OK || mb_file_path(dir, "..", above) != MB_OK ||
        mb_file_read(path, MAX_FILE_BYTES, &text, &len) != MB_OK)
        return false;
    bool copied = mb_file_write(to, name, print_flattened, text) == MB_OK;
    for (const char *at = text; nesting < MAX_NESTING && (at = strstr(at, INCLUDE)) != NULL;) {
        bool up = strncmp(at, INCLUDE UP, strlen(INCLUDE UP)) == 0;
        at += strlen(up ? INCLUDE UP : INCLUDE);
        snprintf(path, sizeof path, "%.*s", (int)strcspn(at, "\"/\n"), at);
        copy(up ? above : dir, path, to, nesting + 1);
    }
    free(text);
    return copied;
}

bool mb_reproducer_copy(const char *dir, const char *name, const char *to)
{
    return copy(dir, name, to, 0);
}

static bool is_tool(const char *word, const char *globs)
{
    return mb_globs_fit(globs, basename(word));
}

static void read_build(char **words, struct mb_reproducer_header *header)
{
    header->is_mpi = is_tool(*words, "mpicc*");
    header->flags = json_array();
    for (words++; *words != NULL; words++)
        if (strcmp(*words, "-o") == 0 && words[1] != NULL)
            words++;
        else if (!mb_globs_fit("*.c", *words))
            json_array_append_new(header->flags, mb_json_text(*words));
}

static void read_run(char **words, struct mb_reproducer_header *header)
{
    char **at = words;
    while (*at != NULL && strchr(*at, '=') != NULL)
        at++;
    char **variables_end = at;
    long ranks = 1;
    if (*at != NULL && is_tool(*at, "mpiexec*, mpirun*"))
        for (at++; *at != NULL && **at == '-'; at++) {
            if (mb_globs_fit("-n, -np", *at) && at[1] != NULL)
                ranks = strtol(*++at, NULL, 10);
            else if (strcmp(*at, "--oversubscribe") != 0)
                return;
        }
    if (*at == NULL || strncmp(*at, "./", 2) != 0 || ranks < 1 || ranks > MAX_RANKS)
        return;
    header->ranks = (int)ranks;
    header->variables = json_array();
    header->arguments = json_array();
    for (; words < variables_end; words++)
        json_array_append_new(header->variables, mb_json_text(*words));
    for (at++; *at != NULL; at++)
        json_array_append_new(header->arguments, mb_json_text(*at));
}

static void read_command(const char *command, struct mb_reproducer_header *header)
{
    wordexp_t words;
    if (strpbrk(command, "$`") != NULL || wordexp(command, &words, WRDE_NOCMD) != 0)
        return;
    if (words.we_wordc > 0 && header->flags == NULL &&
        is_tool(words.we_wordv[0], "cc, gcc, mpicc*"))
        read_build(words.we_wordv, header);
    else if (header->flags != NULL && header->ranks == 0)
        read_run(words.we_wordv, header);
    wordfree(&words);
}

bool mb_reproducer_read_header(const char *path, struct mb_reproducer_header *header)
{
    *header = (struct mb_reproducer_header){0};
    char *text, *rest;
    size_t len;
    if (mb_file_read(path, MAX_FILE_BYTES, &text, &len) != MB_OK)
        return false;
    header->takes_seconds = strstr(text, "#ifndef HANG_SECONDS") != NULL;
    *(strstr(text, "*/") ?: text) = '\0';
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        char *command = line + strspn(line, " *");
        if (strncmp(command, "Build:", 6) == 0 || strncmp(command, "Run:", 4) == 0)
            command = strchr(command, ':') + 1;
        else if (strncmp(line, " *  ", 4) != 0)
            continue;
        for (char *next; (next = strstr(command, " && ")) != NULL; command = next + 4) {
            *next = '\0';
            read_command(command, header);
        }
        read_command(command, header);
    }
    free(text);
    return header->ranks > 0;
}

void mb_reproducer_free_header(struct mb_reproducer_header *header)
{
    json_decref(header->flags);
    json_decref(header->variables);
    json_decref(header->arguments);
}
