/* Reading the keys of a profile's sections, and the names in their values. */
#include "conformance/profile/parser.h"
#include "results/record/figure.h"
#include "support/globs.h"
#include "support/ini.h"
#include "support/json.h"
#include <matchbench/transport.h>
#include <string.h>

#define MOST_LISTED 8

mb_status mb_parser_store(json_t *object, const char *key, json_t *value)
{
    if (json_object_get(object, key) != NULL) {
        json_decref(value);
        return mb_fail(MB_ERR_ARG, "'%s' is given twice", key);
    }
    json_object_set_new(object, key, value);
    return MB_OK;
}

bool mb_parser_means(const char *glob, const char *word)
{
    char folded[2][256];
    snprintf(folded[0], sizeof folded[0], "%.255s", glob);
    snprintf(folded[1], sizeof folded[1], "%s", word);
    mb_ini_fold(folded[0]);
    mb_ini_fold(folded[1]);
    return mb_glob_selects(glob, word) || mb_glob_selects(folded[0], folded[1]);
}

static mb_status unknown(const char *kind, const char *typed, const char *const *words)
{
    json_t *groups = json_array();
    struct mb_nearest nearest = {.typed = typed};
    struct mb_label all = {""};
    size_t count = 0;
    for (; words[count] != NULL; count++) {
        json_t *group = json_stringn_nocheck(words[count], strcspn(words[count], "/"));
        json_array_append_new(groups, group);
        mb_nearest_offer(&nearest, json_string_value(group));
        mb_nearest_offer(&nearest, words[count]);
        mb_label_add(&all, ", ", words[count]);
    }
    if (nearest.near == NULL && count > 0 && count <= MOST_LISTED)
        mb_fail(MB_ERR_ARG, "unknown %s '%.100s': it is one of %s", kind, typed, all.text);
    else
        mb_fail(MB_ERR_ARG, "unknown %s '%.100s'%s", kind, typed, mb_nearest_hint(&nearest).text);
    json_decref(groups);
    return MB_ERR_ARG;
}

mb_status mb_parser_choose(const char *kind, const char *list, const char *const *words,
                           json_t *found)
{
    bool any = false;
    for (struct mb_name typed; mb_names_next(&list, MB_BY_WORDS ";\"'", &typed);) {
        any = false;
        for (const char *const *word = words; *word != NULL; word++) {
            if (!mb_parser_means(typed.text, *word))
                continue;
            any = true;
            if (!mb_json_lists(found, *word))
                json_array_append_new(found, mb_json_text(*word));
        }
        if (!any)
            return unknown(kind, typed.text, words);
    }
    return any ? MB_OK : mb_fail(MB_ERR_ARG, "this names no %s", kind);
}

mb_status mb_parser_text(struct mb_parser *parser, const char *key, const char *value)
{
    return mb_parser_store(parser->item, key, mb_json_text(value));
}

mb_status mb_parser_targets(struct mb_parser *parser, const char *key, const char *value)
{
    mb_status status = mb_target_list_check(value);
    return status == MB_OK ? mb_parser_text(parser, key, value) : status;
}

const struct mb_profile_key *mb_parser_find_key(const struct mb_profile_key *keys,
                                                struct mb_nearest *nearest)
{
    for (const struct mb_profile_key *key = keys; key->name != NULL; key++) {
        if (strcmp(key->name, nearest->typed) == 0 ||
            (key->alias != NULL && strcmp(key->alias, nearest->typed) == 0))
            return key;
        mb_nearest_offer(nearest, key->name);
        if (key->alias != NULL)
            mb_nearest_offer(nearest, key->alias);
    }
    return NULL;
}

mb_status mb_parser_entry(struct mb_parser *parser, const struct mb_profile_key *keys,
                          const json_t *entry)
{
    struct mb_nearest nearest = {.typed = mb_field_text(entry, "key")};
    const struct mb_profile_key *key = mb_parser_find_key(keys, &nearest);
    parser->line = (int)mb_field_number(entry, "line");
    if (key == NULL) {
        struct mb_label all = {""};
        for (key = keys; key->name != NULL; key++)
            mb_label_add(&all, ", ", key->name);
        return nearest.near != NULL
                   ? mb_fail(MB_ERR_ARG, "unknown key '%.100s'%s", nearest.typed,
                             mb_nearest_hint(&nearest).text)
                   : mb_fail(MB_ERR_ARG, "unknown key '%.100s': this section takes %s",
                             nearest.typed, all.text);
    }
    /* A sentence keeps what looks like a comment, as in "ticket #12". */
    bool sentence = mb_globs_fit("reason, description, approved_by", key->name);
    const char *value = mb_field_text(entry, sentence ? "prose" : "value");
    if (*value == '\0' && !key->may_be_empty)
        return mb_fail(MB_ERR_ARG, "'%s' has no value", key->name);
    return key->read(parser, key->name, value);
}

mb_status mb_parser_entries(struct mb_parser *parser, const struct mb_profile_key *keys,
                            const json_t *section)
{
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(section, "entries"), index, entry) {
        mb_status status = mb_parser_entry(parser, keys, entry);
        if (status != MB_OK)
            return status;
    }
    parser->line = (int)mb_field_number(section, "line");
    return MB_OK;
}
