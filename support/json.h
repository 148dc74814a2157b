/* Making and reading the JSON values of records. */
#ifndef MB_SUPPORT_JSON_H
#define MB_SUPPORT_JSON_H

#include "impl/util/compiler.h"
#include <jansson.h>
#include <stdbool.h>

/* A string from any bytes: what is not UTF-8 becomes U+FFFD, where json_string() and the "s" of
 * json_pack() would fail. NULL gives null. Use it for all text from users and libraries. */
json_t *mb_json_text(const char *text);
json_t *mb_json_textf(const char *format, ...) MB_PRINTF(1, 2);

/* The same, but null for "" too. */
json_t *mb_json_text_or_null(const char *text);

/* A number, or null for NAN and the infinities. */
json_t *mb_json_number(double number);

/* An object's field as text: "" if it is absent or not a string. object may be NULL. */
const char *mb_field_text(const json_t *object, const char *key);

/* An object's field as a number: NAN if it is absent or not a number. */
double mb_field_number(const json_t *object, const char *key);

/* An object's field as a whole number; -1 if it is not one. */
json_int_t mb_field_integer(const json_t *object, const char *key);

bool mb_field_is(const json_t *object, const char *key, const char *text);

/* A value as a number, or NAN. */
double mb_json_as_number(const json_t *value);

/* Whether an array of strings holds text. */
bool mb_json_lists(const json_t *array, const char *text);

size_t mb_json_count_true(const json_t *flags);

/* The array under key in groups, which is added if it is new. */
json_t *mb_json_group(json_t *groups, const char *key);

/* The same, with an object for each key. */
json_t *mb_json_table(json_t *tables, const char *key);

/* A new object with an array of records for each text that they have in a field. */
json_t *mb_json_group_by(const json_t *records, const char *field);

/* The bytes in the UTF-8 character that starts text, or 0 if it is not a valid one. */
size_t mb_utf8_length(const char *text);

#endif
