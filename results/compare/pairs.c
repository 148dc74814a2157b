/* Which target of one run is compared with which of another. */
#include "results/compare/pairs.h"
#include "results/record/label.h"
#include "support/json.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <string.h>

/* The target of this name, or else the only one with this label, or else NULL. */
static const char *find_target(const json_t *targets, const char *typed)
{
    const char *name, *labelled = NULL;
    size_t count = 0;
    json_t *record;
    json_object_foreach ((json_t *)targets, name, record) {
        if (strcmp(name, typed) == 0)
            return name;
        if (strcmp(mb_target_label(name, record).text, typed) == 0 && count++ == 0)
            labelled = name;
    }
    return count == 1 ? labelled : NULL;
}

static struct mb_label list_targets(const json_t *targets)
{
    struct mb_label list = {""};
    const char *name;
    json_t *record;
    json_object_foreach ((json_t *)targets, name, record)
        mb_label_add(&list, ", ", name);
    return *list.text != '\0' ? list : (struct mb_label){"none"};
}

static void add_pair(json_t *pairs, const char *old, const char *new)
{
    json_t *pair = json_pack("[ss]", old, new);
    bool is_new = true;
    for (size_t i = 0; i < json_array_size(pairs); i++)
        is_new &= !json_equal(json_array_get(pairs, i), pair);
    if (is_new)
        json_array_append(pairs, pair);
    json_decref(pair);
}

mb_status mb_pairs_read(const char *text, const json_t *old, const json_t *new, json_t *pairs)
{
    const char *names[2] = {NULL, NULL};
    size_t readings = 0;
    char *copy = mb_memory_or_exit(strdup(text));
    for (char *at = strchr(copy, '='); at != NULL; at = strchr(at + 1, '=')) {
        *at = '\0';
        const char *left = find_target(old, copy), *right = find_target(new, at + 1);
        *at = '=';
        if (left == NULL || right == NULL)
            continue;
        names[0] = left;
        names[1] = right;
        readings++;
    }
    free(copy);
    if (readings > 1)
        return mb_fail(MB_ERR_ARG, "--pair '%.200s' can be split into two targets in %zu ways",
                       text, readings);
    if (readings == 0 && old == new)
        return mb_fail(MB_ERR_ARG, "--pair '%.100s' is not OLD=NEW with two of the targets: %s",
                       text, list_targets(old).text);
    if (readings == 0)
        return mb_fail(MB_ERR_ARG,
                       "--pair '%.100s' is not OLD=NEW with an old target (%s) and a new one (%s)",
                       text, list_targets(old).text, list_targets(new).text);
    add_pair(pairs, names[0], names[1]);
    return MB_OK;
}

void mb_pairs_complete(const json_t *old, const json_t *new, json_t *pairs)
{
    const char *name;
    json_t *record;
    json_object_foreach ((json_t *)old, name, record) {
        if (json_object_size(old) == 1 && json_object_size(new) == 1)
            add_pair(pairs, name, json_object_iter_key(json_object_iter((json_t *)new)));
        else if (!mb_pairs_have(pairs, 0, name) && json_object_get(new, name) != NULL)
            add_pair(pairs, name, name);
    }
}

const char *mb_pair_name(const json_t *pair, size_t side)
{
    return json_string_value(json_array_get(pair, side));
}

bool mb_pairs_have(const json_t *pairs, size_t side, const char *target)
{
    for (size_t i = 0; i < json_array_size(pairs); i++)
        if (strcmp(mb_pair_name(json_array_get(pairs, i), side), target) == 0)
            return true;
    return false;
}
