/* Copying a reproducer and its headers into one folder. */
#include "conformance/defects/reproducer.h"
#include "support/file.h"
#include <stdlib.h>
#include <string.h>

#define MAX_FILE_BYTES (1 << 20)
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
