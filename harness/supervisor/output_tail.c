/* Text that comes from other processes and from the system, made fit for messages and records. */
#include "harness/supervisor/output_tail.h"
#include "harness/control/protocol.h"
#include "impl/util/compiler.h"
#include "support/escape.h"
#include "support/memory.h"
#include "support/secret.h"
#include <stdlib.h>
#include <string.h>

void mb_text_clean(char *text, size_t size)
{
    char *raw = mb_memory_or_exit(strndup(text, size - 1));
    memset(text, 0, size);
    FILE *to = mb_memory_or_exit(fmemopen(text, size, "w"));
    mb_escape_line(to, raw);
    fclose(to);
    text[size - 1] = '\0';
    free(raw);
}

void mb_output_tail_add(struct mb_output_tail *tail, const char *data, size_t len)
{
    size_t added = mb_min(len, sizeof tail->text - 1);
    size_t kept = mb_min(tail->len, sizeof tail->text - 1 - added);
    memmove(tail->text, tail->text + tail->len - kept, kept);
    memcpy(tail->text + kept, data + len - added, added);
    tail->len = kept + added;
    tail->text[tail->len] = '\0';
}

struct mb_output_tail mb_output_tail_line(const struct mb_output_tail *tail)
{
    struct mb_output_tail line = {.len = 0};
    /* The first word of a full tail may be the end of a secret whose name is gone. */
    size_t cut = tail->len == sizeof tail->text - 1 ? strcspn(tail->text, " \n") : 0;
    for (const char *at = tail->text + cut; at < tail->text + tail->len;) {
        size_t len = strcspn(at, "\r\n");
        if (strspn(at, " \t-=*") < len &&
            memmem(at, len, MB_PORT_REQUEST, strlen(MB_PORT_REQUEST)) == NULL) {
            mb_output_tail_add(&line, " | ", line.len != 0 ? 3 : 0);
            struct mb_output_tail one = {.len = 0};
            mb_output_tail_add(&one, at, len);
            char *filtered = mb_secret_filter_output(one.text);
            mb_output_tail_add(&line, filtered, strlen(filtered));
            free(filtered);
        }
        at += len + 1;
    }
    mb_text_clean(line.text, sizeof line.text);
    line.len = strlen(line.text);
    return line;
}
