/* Where a host differs from the majority or from the profile, and its ports' errors. A fact is
 * named "PROPERTY" or "PROPERTY of THING", as in "mtu of eth0". */
#include "accept/judge.h"
#include "support/globs.h"
#include "support/json.h"
#include <string.h>

#define ABSENT "absent"

struct property {
    char name[32];
    const char *thing; /* or NULL */
};

static struct property property_of(const char *key)
{
    struct property property = {.thing = strstr(key, " of ")};
    snprintf(property.name, sizeof property.name, "%.*s", (int)strcspn(key, " "), key);
    property.thing = property.thing != NULL ? property.thing + strlen(" of ") : NULL;
    return property;
}

static const char *fact_of(const struct mb_host *host, const char *key)
{
    return json_string_value(json_object_get(host->facts, key)) ?: ABSENT;
}

/* A library and its settings are known only of hosts that have opened it. */
static bool is_of_library(const char *property)
{
    return strcmp(property, "library") == 0 || strcmp(property, "settings") == 0;
}

static bool could_have(const struct mb_host *host, const char *property)
{
    return mb_host_is_up(host) &&
           (!is_of_library(property) || json_object_get(host->facts, "library") != NULL);
}

/* What the profile requires is a reason to drain, and anything else a note. */
static void remark(struct mb_acceptance *acceptance, int host, bool is_required, json_t *text)
{
    if (is_required)
        mb_acceptance_mark(acceptance, host, MB_HOST_DRAIN, text);
    else
        json_array_append_new(acceptance->hosts[host].notes, text);
}

static bool must_be_alike(const struct mb_cluster *cluster, const char *property)
{
    return mb_json_lists(json_object_get(cluster->terms.required, "alike"), property);
}

static void count_in(json_t *counts, const char *value)
{
    json_t *count = json_object_get(counts, value);
    if (count == NULL)
        json_object_set_new(counts, value, json_integer(1));
    else
        json_integer_set(count, json_integer_value(count) + 1);
}

/* counts has how many hosts have each value, and voters how many could have one. A port that most
 * hosts lack is no part of the cluster, but a setting that few have is a difference. */
static void compare_fact(struct mb_acceptance *acceptance, const char *key, json_t *counts,
                         json_int_t voters)
{
    const struct mb_cluster *cluster = acceptance->cluster;
    struct property property = property_of(key);
    const char *value, *usual = NULL;
    json_t *count;
    json_int_t absent = voters;
    json_object_foreach (counts, value, count) {
        absent -= json_integer_value(count);
        usual = 2 * json_integer_value(count) > voters ? value : usual;
    }
    if (2 * absent > voters && property.thing != NULL && strcmp(property.name, "settings") != 0)
        return;
    usual = 2 * absent > voters ? ABSENT : usual;
    bool is_required = must_be_alike(cluster, property.name);
    if (usual == NULL) {
        json_t *text = mb_json_textf("the hosts differ in %s, and no value is that of most", key);
        if (is_required)
            mb_acceptance_fault(acceptance, "fabric", key, text);
        else
            json_array_append_new(acceptance->notes, text);
        return;
    }
    for (int i = 0; i < cluster->host_count; i++) {
        const struct mb_host *host = &cluster->hosts[i];
        if (could_have(host, property.name) && strcmp(fact_of(host, key), usual) != 0)
            remark(acceptance, i, is_required,
                   mb_json_textf("differs: %s is %s, and on most hosts %s", key, fact_of(host, key),
                                 usual));
    }
}

static void compare_facts(struct mb_acceptance *acceptance)
{
    const struct mb_cluster *cluster = acceptance->cluster;
    json_t *all = json_object(), *value;
    const char *key;
    json_int_t up = 0, opened = 0;
    for (int i = 0; i < cluster->host_count; i++) {
        if (!mb_host_is_up(&cluster->hosts[i]))
            continue;
        up++;
        opened += could_have(&cluster->hosts[i], "library");
        json_object_foreach (cluster->hosts[i].facts, key, value)
            count_in(mb_json_table(all, key), json_string_value(value));
    }
    json_object_foreach (all, key, value)
        compare_fact(acceptance, key, value, is_of_library(property_of(key).name) ? opened : up);
    json_decref(all);
}

/* A new sentence if a host is known to lack what the profile names, and else NULL. A property of
 * ports is required of those that carried the traffic. */
static json_t *find_lack(const struct mb_host *host, const char *property, const char *globs)
{
    bool of_ports = mb_globs_fit("rate, mtu, firmware", property);
    json_t *keys = json_array(), *item, *lack = NULL;
    const char *adapter;
    size_t index;
    if (!of_ports && could_have(host, property))
        json_array_append_new(keys, json_string(property));
    json_object_foreach (of_ports &&mb_host_is_up(host) ? host->ports : NULL, adapter, item)
        json_array_append_new(keys, mb_json_textf("%s of %s", property, json_string_value(item)));
    if (of_ports && json_object_size(host->ports) == 0 && json_object_get(host->facts, "library"))
        json_array_append_new(keys, mb_json_textf("%s of its port", property));
    json_array_foreach (keys, index, item) {
        const char *key = json_string_value(item);
        if (lack == NULL && !mb_globs_fit(globs, fact_of(host, key)))
            lack = mb_json_textf("differs: %s is %s, and the profile requires %s", key,
                                 fact_of(host, key), globs);
    }
    json_decref(keys);
    return lack;
}

/* What most hosts lack is the cluster's fault, and no reason to drain them all. */
static void require_fact(struct mb_acceptance *acceptance, const char *property, const char *globs)
{
    const struct mb_cluster *cluster = acceptance->cluster;
    json_t *lacks = json_array(), *first = NULL;
    int up = 0, lacking = 0;
    for (int i = 0; i < cluster->host_count; i++) {
        json_t *lack = find_lack(&cluster->hosts[i], property, globs);
        up += mb_host_is_up(&cluster->hosts[i]);
        lacking += lack != NULL;
        first = first ?: lack;
        json_array_append_new(lacks, lack ?: json_null());
    }
    if (2 * lacking > up)
        mb_acceptance_fault(acceptance, "fabric", property,
                            mb_json_textf("%d of %d hosts miss the profile; the first %s", lacking,
                                          up, json_string_value(first)));
    for (int i = 0; i < cluster->host_count; i++) {
        json_t *lack = json_array_get(lacks, (size_t)i);
        if (json_is_string(lack))
            remark(acceptance, i, 2 * lacking <= up, json_incref(lack));
    }
    json_decref(lacks);
}

static bool carried_traffic(const struct mb_host *host, const char *port)
{
    const char *adapter;
    json_t *name;
    json_object_foreach (host->ports, adapter, name)
        if (port != NULL && strcmp(json_string_value(name), port) == 0)
            return true;
    return false;
}

static void judge_changes(struct mb_acceptance *acceptance, int index)
{
    const struct mb_host *host = &acceptance->cluster->hosts[index];
    json_int_t allowed = mb_field_integer(acceptance->cluster->terms.required, "port_errors");
    bool is_counted = false;
    const char *key;
    json_t *value;
    json_object_foreach (host->changes, key, value)
        remark(acceptance, index, false,
               mb_json_textf("%s changed from %s to %s during the run", key,
                             json_string_value(value), fact_of(host, key)));
    json_object_foreach (host->errors, key, value) {
        json_int_t before = mb_field_integer(host->errors_before, key);
        json_int_t rise = json_integer_value(value) - before;
        bool is_tested = carried_traffic(host, property_of(key).thing);
        is_counted |= is_tested;
        if (before >= 0 && rise > 0)
            remark(acceptance, index, is_tested && allowed >= 0 && rise > allowed,
                   mb_json_textf("port errors: %s rose by %lld during the run", key, rise));
    }
    if (allowed >= 0 && !is_counted && acceptance->hosts[index].verdict == MB_HOST_CLEARED)
        mb_acceptance_mark(acceptance, index, MB_HOST_UNJUDGED,
                           json_string("the profile limits port errors, and its port counts none"));
}

void mb_acceptance_judge_facts(struct mb_acceptance *acceptance)
{
    const char *property;
    json_t *globs;
    compare_facts(acceptance);
    json_object_foreach (acceptance->cluster->terms.required, property, globs)
        if (json_is_string(globs))
            require_fact(acceptance, property, json_string_value(globs));
    for (int i = 0; i < acceptance->cluster->host_count; i++)
        judge_changes(acceptance, i);
}
