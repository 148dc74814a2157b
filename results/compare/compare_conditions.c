/* How the machines, libraries and settings of two runs differ. */
#include "results/compare/compare_parts.h"
#include "results/record/figure.h"

/* An array as an object: items go by their names, or else by their places. */
static json_t *as_object(const json_t *value)
{
    if (json_is_object(value))
        return json_incref((json_t *)value);
    json_t *object = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (value, index, item) {
        char place[32];
        snprintf(place, sizeof place, "%zu", index);
        json_object_set(object, mb_field_is(item, "name", "") ? place : mb_field_text(item, "name"),
                        item);
    }
    return object;
}

static struct mb_label brief(const json_t *value)
{
    if (value == NULL || json_is_object(value) || json_is_array(value))
        return value == NULL ? (struct mb_label){"(absent)"} : (struct mb_label){"(present)"};
    return mb_param_text("", value);
}

static void list_differences(json_t *sentences, const char *path, const json_t *old,
                             const json_t *new)
{
    /* One of the runs may have passed through a tool whose numbers are doubles. */
    if (old == new || json_equal((json_t *)old, (json_t *)new) ||
        mb_json_as_number(old) == mb_json_as_number(new))
        return;
    if (!(json_is_object(old) && json_is_object(new)) &&
        !(json_is_array(old) && json_is_array(new))) {
        json_array_append_new(
            sentences, mb_json_textf("%s: %s -> %s", path, brief(old).text, brief(new).text));
        return;
    }
    json_t *sides[] = {as_object(old), as_object(new)};
    for (int side = 0; side < 2; side++) {
        const char *name;
        json_t *value;
        json_object_foreach (sides[side], name, value) {
            struct mb_label deeper = {""};
            mb_label_add(&deeper, "", path);
            mb_label_add(&deeper, " ", name);
            if (side == 0 || json_object_get(sides[0], name) == NULL)
                list_differences(sentences, deeper.text, json_object_get(sides[0], name),
                                 json_object_get(sides[1], name));
        }
    }
    json_decref(sides[0]);
    json_decref(sides[1]);
}

/* Put a host's name under each way in which it differs from an old one. */
static void note_host(json_t *hosts_by_change, const char *name, json_t *old, json_t *new)
{
    json_t *changes = json_array(), *change, *renamed = json_copy(old);
    json_object_set(renamed, "name", json_object_get(new, "name"));
    list_differences(changes, "", renamed, new);
    size_t index;
    json_array_foreach (changes, index, change)
        json_array_append_new(mb_json_group(hosts_by_change, json_string_value(change)),
                              json_string(name));
    json_decref(renamed);
    json_decref(changes);
}

/* A new array of the names that one side has and the other lacks. */
static json_t *names_only_in(json_t *hosts, const json_t *others)
{
    json_t *names = json_array(), *host;
    const char *name;
    json_object_foreach (hosts, name, host)
        if (json_object_get(others, name) == NULL)
            json_array_append_new(names, json_string(name));
    return names;
}

static struct mb_label some_hosts(const json_t *names)
{
    struct mb_label label = {""};
    size_t count = json_array_size(names);
    mb_label_add(&label, "", count > 0 ? json_string_value(json_array_get(names, 0)) : "(none)");
    char more[32];
    snprintf(more, sizeof more, "%zu more", count - 1);
    mb_label_add(&label, " and ", count > 1 ? more : "");
    return label;
}

/* A scheduler gives each run other hosts, so a new one is held against one that it replaces. A
 * change on many hosts is said once. */
static void compare_many_hosts(json_t *sentences, json_t *old, json_t *new)
{
    json_t *gone = names_only_in(old, new), *come = names_only_in(new, old);
    json_t *hosts_by_change = json_object(), *value;
    if (json_array_size(gone) + json_array_size(come) > 0)
        json_array_append_new(sentences, mb_json_textf("hosts: %s -> %s", some_hosts(gone).text,
                                                       some_hosts(come).text));
    size_t replaced = 0;
    const char *key;
    json_object_foreach (new, key, value) {
        json_t *before = json_object_get(old, key);
        if (before == NULL && replaced < json_array_size(gone))
            before = json_object_get(old, json_string_value(json_array_get(gone, replaced++)));
        if (before != NULL)
            note_host(hosts_by_change, key, before, value);
    }
    json_object_foreach (hosts_by_change, key, value)
        json_array_append_new(sentences, mb_json_textf("host %s%s %s", some_hosts(value).text,
                                                       json_array_size(value) > 1 ? "," : "", key));
    json_decref(hosts_by_change);
    json_decref(gone);
    json_decref(come);
}

void mb_compare_machines(struct mb_pairing *pairing)
{
    json_t *sentences = pairing->out->differences;
    const json_t *old = json_object_get(pairing->old->head, "hosts");
    const json_t *new = json_object_get(pairing->new->head, "hosts");
    list_differences(sentences, "matchbench", json_object_get(pairing->old->head, "version"),
                     json_object_get(pairing->new->head, "version"));
    if (json_array_size(old) == 1 && json_array_size(new) == 1) {
        list_differences(sentences, "host", json_array_get(old, 0), json_array_get(new, 0));
        return;
    }
    json_t *sides[] = {as_object(old), as_object(new)};
    compare_many_hosts(sentences, sides[0], sides[1]);
    json_decref(sides[0]);
    json_decref(sides[1]);
}

void mb_compare_libraries(struct mb_pairing *pairing)
{
    static const char *const fields[] = {"library",  "path",   "device",
                                         "settings", "limits", "planted"};
    json_t *sentences = pairing->out->differences;
    const json_t *old = json_object_get(pairing->old->targets, pairing->old_target);
    const json_t *new = json_object_get(pairing->new->targets, pairing->new_target);
    for (size_t i = 0; i < MB_COUNT(fields); i++) {
        struct mb_label path = {""};
        mb_label_add(&path, "", pairing->name);
        mb_label_add(&path, " ", fields[i]);
        list_differences(sentences, path.text, json_object_get(old, fields[i]),
                         json_object_get(new, fields[i]));
    }
    old = json_object_get(pairing->old->stored, pairing->old_target);
    new = json_object_get(pairing->new->stored, pairing->new_target);
    if (old != NULL && new != NULL)
        list_differences(sentences, "profile", json_object_get(old, "profile"),
                         json_object_get(new, "profile"));
}

json_t *mb_compare_conditions(const struct mb_stored_run *old, const char *old_target,
                              const struct mb_stored_run *new, const char *new_target)
{
    struct mb_comparison out = {.differences = json_array()};
    struct mb_pairing pairing = {old, new, 0, &out, old_target, new_target, ""};
    mb_compare_libraries(&pairing);
    mb_compare_machines(&pairing);
    return out.differences;
}
