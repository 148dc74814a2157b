#include "results/verdict/condition.h"
#include "impl/util/text.h"
#include "results/verdict/topic.h"
#include "support/globs.h"
#include "support/json.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_CONDITION 240 /* so that a label never cuts it */
#define FEW_VALUES 3          /* a key that took more is no condition */

/* Keys whose values all showed, when there are so many; and keys that only count things. */
static const struct {
    const char *key;
    size_t values;
} axes[] = {{"arrival", 2},     {"mode", 2},    {"in_place", 2}, {"source", 2},
            {"commutative", 2}, {"room", 3},    {"route", 3},    {"form", 3},
            {"size", 0},        {"actions", 0}, {"polls", 0},    {"count", 0}};

static const char *const phrases[][2] = {
    {"arrival=unexpected", "a message that arrives before its receive"},
    {"arrival=expected", "a receive that is posted first"},
    {"room=none", "a receive of 0 bytes"},
    {"room=all_but_one", "a receive that is one byte short"},
    {"room=all_but_one|part", "a receive of more than 0 bytes"},
    {"wildcard=none", "no wildcard"},
    {"wildcard=both|source", "a wildcard source"},
    {"wildcard=both|tag", "a wildcard tag"},
    {"wildcard=none|tag", "a named source"},
    {"mode=synchronous", "a synchronous send"},
    {"in_place=yes", "MPI_IN_PLACE"},
};

static void add_once(json_t *list, json_t *text)
{
    size_t at = 0;
    while (at < json_array_size(list) &&
           strcmp(json_string_value(json_array_get(list, at)), json_string_value(text)) < 0)
        at++;
    if (!json_equal(json_array_get(list, at), text))
        json_array_insert(list, at, text);
    json_decref(text);
}

/* A new array with each of a failure's variants, as an object of texts. */
static json_t *variants_of(const struct mb_case_record *failure)
{
    json_t *all = json_pack("[{}]"), *value;
    const char *key;
    json_object_foreach (failure->variant, key, value)
        json_object_set_new(
            json_array_get(all, 0), key,
            json_is_integer(value)
                ? mb_json_textf("%" JSON_INTEGER_FORMAT, json_integer_value(value))
                : mb_json_text(json_is_string(value) ? json_string_value(value) : ""));
    size_t index;
    json_array_foreach (failure->also, index, value) {
        json_t *variant = json_object();
        const char *terms = json_is_string(value) ? json_string_value(value) : "";
        for (struct mb_name term; mb_names_next(&terms, " ", &term);) {
            char *equals = strchr(term.text, '=');
            if (equals == NULL)
                continue;
            *equals = '\0';
            json_object_set_new(variant, term.text, mb_json_text(equals + 1));
        }
        json_array_append_new(all, variant);
    }
    return all;
}

/* The portable cases name a collective as "reduce_scatter". */
static void add_collective(json_t *calls, const char *op)
{
    const char *rest = strcmp(op, "reduce_scatter") == 0 ? "_block" : "";
    add_once(calls, mb_json_textf("MPI_%c%s%s", toupper((unsigned char)*op), op + 1, rest));
    add_once(calls, mb_json_textf("MPI_I%s%s", op, rest));
}

json_t *mb_condition_calls(const struct mb_case_record *failure)
{
    json_t *calls = json_array();
    if (mb_target_family(failure->target) != MB_FAMILY_MPI)
        return calls;
    const struct mb_topic *topic = mb_topic_of(failure->rule);
    json_t *variants = variants_of(failure), *variant;
    size_t index;
    json_array_foreach (variants, index, variant) {
        const char *call = mb_field_text(variant, "call"), *op = mb_field_text(variant, "op");
        if (strncmp(call, "MPI_", strlen("MPI_")) == 0)
            add_once(calls, mb_json_text(call));
        else if (*op != '\0' && topic->area == MB_AREA_COLLECTIVES)
            add_collective(calls, op);
    }
    json_decref(variants);
    const char *usual = json_array_size(calls) == 0 ? topic->calls : "";
    for (struct mb_name call; mb_names_next(&usual, " ", &call);)
        add_once(calls, mb_json_text(call.text));
    return calls;
}

static bool narrows(const char *key, size_t values)
{
    for (size_t i = 0; i < MB_COUNT(axes); i++)
        if (strcmp(axes[i].key, key) == 0)
            return values < axes[i].values;
    return values <= FEW_VALUES;
}

/* "a|b", if every variant has the key and few values served. */
static struct mb_label values_of(const json_t *variants, const char *key)
{
    json_t *values = json_array(), *item;
    bool always = true;
    size_t index;
    json_array_foreach (variants, index, item) {
        always &= json_object_get(item, key) != NULL;
        add_once(values, mb_json_text(mb_field_text(item, key)));
    }
    struct mb_label text = {""};
    json_array_foreach (values, index, item)
        if (always && narrows(key, json_array_size(values)))
            mb_label_add(&text, "|", json_string_value(item));
    json_decref(values);
    return text;
}

static const char *in_words(const char *term)
{
    for (size_t i = 0; i < MB_COUNT(phrases); i++)
        if (strcmp(phrases[i][0], term) == 0)
            return phrases[i][1];
    return term;
}

/* A new array of the least and the greatest size, or NULL if no variant has one. */
static json_t *sizes_of(const json_t *variants)
{
    json_int_t least = INT64_MAX, most = -1;
    size_t index;
    json_t *variant;
    json_array_foreach (variants, index, variant) {
        uint64_t size;
        if (!mb_text_parse_size(mb_field_text(variant, "size"), &size) || size > INT64_MAX)
            continue;
        least = (json_int_t)size < least ? (json_int_t)size : least;
        most = (json_int_t)size > most ? (json_int_t)size : most;
    }
    return most < 0 ? NULL : json_pack("[II]", least, most);
}

static void add_sizes(struct mb_label *when, const json_t *sizes)
{
    json_int_t least = json_integer_value(json_array_get(sizes, 0));
    json_int_t most = json_integer_value(json_array_get(sizes, 1));
    char text[96];
    snprintf(text, sizeof text, least == most ? "%lld bytes" : "%lld to %lld bytes",
             (long long)least, (long long)most);
    mb_label_add(when, ", ", sizes != NULL ? text : "");
}

void mb_condition_describe(struct mb_defects *defects, struct mb_defect *defect)
{
    struct mb_defect_record *record = &defect->record;
    json_t *variants = json_array(), *value;
    mb_defects_hold(defects, record->calls = json_array());
    for (size_t i = 0, k; i < defect->count; i++) {
        json_t *own = variants_of(defect->failures[i]);
        json_t *calls = mb_condition_calls(defect->failures[i]);
        json_array_extend(variants, own);
        json_array_foreach (calls, k, value)
            add_once(record->calls, json_incref(value));
        json_decref(calls);
        json_decref(own);
    }
    struct mb_label condition = {""}, when = {""};
    const char *key;
    json_object_foreach (json_array_get(variants, 0), key, value) {
        struct mb_label values = values_of(variants, key), term = {""};
        if (*values.text == '\0')
            continue;
        mb_label_add(&term, "", key);
        mb_label_add(&term, "=", values.text);
        if (strlen(condition.text) + strlen(term.text) < LONGEST_CONDITION)
            mb_label_add(&condition, " ", term.text);
        if (strcmp(key, "call") != 0 || json_array_size(record->calls) == 0)
            mb_label_add(&when, ", ", in_words(term.text));
    }
    mb_defects_hold(defects, record->sizes = sizes_of(variants));
    add_sizes(&when, record->sizes);
    record->condition = mb_defects_hold(defects, mb_json_text(condition.text));
    record->when = mb_defects_hold(defects, mb_json_text(when.text));
    json_decref(variants);
}
