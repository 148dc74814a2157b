/* Bytes travel as two letters each. */
#include "conformance/explorer/bytes.h"
#include <stdlib.h>

json_t *mb_bytes_encode(const void *bytes, size_t len)
{
    char *text = malloc(2 * len + 1);
    if (text == NULL)
        return NULL;
    for (size_t i = 0; i < len; i++) {
        text[2 * i] = (char)('a' + (((const unsigned char *)bytes)[i] >> 4));
        text[2 * i + 1] = (char)('a' + (((const unsigned char *)bytes)[i] & 15));
    }
    json_t *value = json_stringn_nocheck(text, 2 * len);
    free(text);
    return value;
}

bool mb_bytes_decode(const json_t *value, void *bytes, size_t len)
{
    const char *text = json_string_value(value);
    if (text == NULL || json_string_length(value) != 2 * len)
        return false;
    for (size_t i = 0; i < len; i++)
        ((unsigned char *)bytes)[i] =
            (unsigned char)((unsigned)(text[2 * i] - 'a') << 4 | ((text[2 * i + 1] - 'a') & 15));
    return true;
}
