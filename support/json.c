/* Making and reading the JSON values of records. */
#include "support/json.h"
#include "support/memory.h"
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

size_t mb_utf8_length(const char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

json_t *mb_json_text(const char *text)
{
    static const char replacement[] = {'\xef', '\xbf', '\xbd'};
    if (text == NULL)
        return json_null();
    char *mended = mb_memory_or_exit(malloc(sizeof replacement * strlen(text) + 1));
    size_t used = 0;
    while (*text != '\0') {
        size_t length = mb_utf8_length(text);
        size_t put = length > 0 ? length : sizeof replacement;
        memcpy(mended + used, length > 0 ? text : replacement, put);
        used += put;
        text += mb_max(length, 1);
    }
    json_t *value = json_stringn_nocheck(mended, used);
    free(mended);
    return value;
}

json_t *mb_json_textf(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        mb_memory_exhausted();
    json_t *value = mb_json_text(text);
    free(text);
    return value;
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

json_t *mb_json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

const char *mb_field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

double mb_json_as_number(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double mb_field_number(const json_t *object, const char *key)
{
    return mb_json_as_number(json_object_get(object, key));
}

bool mb_field_is(const json_t *object, const char *key, const char *text)
{
    return strcmp(mb_field_text(object, key), text) == 0;
}

bool mb_json_lists(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *item = json_string_value(json_array_get(array, i));
        if (item != NULL && strcmp(item, text) == 0)
            return true;
    }
    return false;
}

static json_t *find_or_add(json_t *object, const char *key, json_t *(*make)(void))
{
    if (json_object_get(object, key) == NULL)
        json_object_set_new_nocheck(object, key, make());
    return json_object_get(object, key);
}

json_t *mb_json_group(json_t *groups, const char *key)
{
    return find_or_add(groups, key, json_array);
}

json_t *mb_json_table(json_t *tables, const char *key)
{
    return find_or_add(tables, key, json_object);
}

json_t *mb_json_group_by(const json_t *records, const char *field)
{
    json_t *groups = json_object();
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record)
        json_array_append(mb_json_group(groups, mb_field_text(record, field)), record);
    return groups;
}

size_t mb_json_count_true(const json_t *flags)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(flags); i++)
        count += json_is_true(json_array_get(flags, i));
    return count;
}
