/* Text that comes from other processes and from the system, made fit for messages and records. */
#include "harness/supervisor/output_tail.h"
#include "harness/control/protocol.h"
#include "support/secret.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void mb_text_clean(char *text)
{
    while (*text != '\0') {
        size_t len = mb_utf8_length(text);
        if (len == 0)
            *text = '?';
        else if (iscntrl((unsigned char)*text))
            *text = ' ';
        text += mb_max(len, 1);
    }
}

json_t *mb_json_text_or_null(const char *text)
{
    return mb_json_text(text != NULL && text[0] != '\0' ? text : NULL);
}

json_int_t mb_field_integer(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? json_integer_value(value) : -1;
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
        size_t len = strcspn(at, "\n");
        if (strspn(at, " \t\r-=*") < len &&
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
    mb_text_clean(line.text);
    return line;
}
