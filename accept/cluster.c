/* The cluster, and its trials to and from records. */
#include "accept/cluster.h"
#include "accept/hostlist.h"
#include "impl/util/gpu/gpu.h"
#include "results/record/schema.h"
#include "support/json.h"
#include "support/memory.h"
#include <matchbench/transport.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char *const kinds[] = {"survey", "pair", "load", NULL};
static const char *const purposes[] = {"cover", "retest", "repeat", NULL};
static const char *const outcomes[] = {"void", "done", "no start", "failed", "corrupt", NULL};

void *mb_cluster_alloc(size_t count, size_t size)
{
    return mb_memory_or_exit(calloc(count + 1, size));
}

void mb_cluster_init(struct mb_cluster *cluster, json_t *hosts, json_t *adapters,
                     struct mb_accept_terms terms)
{
    *cluster = (struct mb_cluster){
        .terms = terms,
        .hosts = mb_cluster_alloc(json_object_size(hosts), sizeof *cluster->hosts),
        .switches = mb_cluster_alloc(1, sizeof *cluster->switches),
        .switch_count = 1,
        .adapters = json_copy(adapters),
        .places = json_object(),
        .own_names = json_object(),
        .machines = json_object(),
    };
    cluster->switches[0] = (struct mb_switch){mb_memory_or_exit(strdup("(unknown)")), -1};
    const char *name;
    json_t *value;
    json_object_foreach (hosts, name, value) {
        json_object_set_new(cluster->places, name, json_integer(cluster->host_count));
        cluster->hosts[cluster->host_count++].name = mb_memory_or_exit(strdup(name));
    }
}

static void forget_surveys(struct mb_host *host)
{
    json_t *const held[] = {host->own_name, host->machine,       host->silence, host->facts,
                            host->changes,  host->errors_before, host->errors,  host->ports};
    for (size_t i = 0; i < MB_COUNT(held); i++)
        json_decref(held[i]);
    *host = (struct mb_host){.name = host->name, .leaf = host->leaf, .absent = host->absent};
}

static void free_trial(struct mb_trial *trial)
{
    free(trial->hosts);
    json_decref(trial->detail);
    json_decref(trial->load);
}

void mb_cluster_free(struct mb_cluster *cluster)
{
    for (int i = 0; i < cluster->host_count; i++) {
        forget_surveys(&cluster->hosts[i]);
        free(cluster->hosts[i].name);
    }
    for (int i = 0; i < cluster->switch_count; i++)
        free(cluster->switches[i].name);
    for (size_t i = 0; i < cluster->trial_count; i++)
        free_trial(&cluster->trials[i]);
    free(cluster->hosts);
    free(cluster->switches);
    free(cluster->trials);
    json_decref(cluster->adapters);
    json_decref(cluster->places);
    json_decref(cluster->own_names);
    json_decref(cluster->machines);
    *cluster = (struct mb_cluster){0};
}

json_t *mb_adapter_name(const char *device, enum mb_memory_kind kind)
{
    return kind == MB_MEMORY_HOST
               ? mb_json_text(device)
               : mb_json_textf("%s%s(%s)", device, *device ? " " : "", mb_memory_kind_words[kind]);
}

enum mb_memory_kind mb_adapter_memory(const char *name)
{
    char word[32] = "";
    const char *bracket = strrchr(name, '(');
    if (bracket != NULL)
        snprintf(word, sizeof word, "%.*s", (int)strcspn(bracket + 1, ")"), bracket + 1);
    int kind = mb_word_find(mb_memory_kind_words, word);
    return kind > 0 ? (enum mb_memory_kind)kind : MB_MEMORY_HOST;
}

const char *mb_cluster_adapter(const struct mb_cluster *cluster, int adapter)
{
    return json_string_value(json_array_get(cluster->adapters, (size_t)adapter));
}

json_t *mb_cluster_list(const struct mb_cluster *cluster, const int *hosts, size_t count)
{
    const char **names = mb_cluster_alloc(count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = cluster->hosts[hosts[i]].name;
    json_t *list = mb_hostlist_compress(names, count);
    free(names);
    return list;
}

bool mb_host_is_up(const struct mb_host *host)
{
    return host->own_name != NULL && host->unanswered + host->void_surveys == 0 && !host->has_twin;
}

json_t *mb_trial_result(enum mb_trial_outcome outcome, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return json_pack("{ss so}", "outcome", outcomes[outcome], "detail", mb_json_text_or_null(text));
}

void mb_trial_merge(json_t *result, json_t *more)
{
    json_object_update(result, more);
    json_decref(more);
}

json_t *mb_trial_record(const struct mb_cluster *cluster, const struct mb_trial *planned,
                        json_t *result)
{
    json_t *hosts = json_array();
    for (int i = 0; i < planned->count; i++)
        json_array_append_new(hosts, json_string(cluster->hosts[planned->hosts[i]].name));
    json_t *record = json_pack("{ss ss ss so}", "type", "trial", "kind", kinds[planned->kind],
                               "purpose", purposes[planned->purpose], "hosts", hosts);
    if (planned->kind != MB_TRIAL_SURVEY)
        json_object_set(record, "adapter",
                        json_array_get(cluster->adapters, (size_t)planned->adapter));
    if (planned->kind == MB_TRIAL_PAIR)
        mb_trial_merge(record,
                       json_pack("{sb sb sb}", "cases", (planned->extras & MB_EXTRA_CASES) != 0,
                                 "loaded", (planned->extras & MB_EXTRA_LOAD) != 0, "contended",
                                 planned->contended));
    mb_trial_merge(record, result);
    return record;
}

static void replace(json_t **field, json_t *value)
{
    json_incref(value);
    json_decref(*field);
    *field = value;
}

static void take_facts(struct mb_host *host, json_t *facts)
{
    const char *key;
    json_t *value;
    json_object_foreach (facts, key, value) {
        json_t *before = json_object_get(host->facts, key);
        if (!json_is_string(value))
            continue;
        if (before != NULL && !json_equal(before, value) && !json_object_get(host->changes, key))
            json_object_set(host->changes, key, before);
        json_object_set(host->facts, key, value);
    }
}

/* The host that was listed under a key before, or -1. */
static int claim(json_t *table, const json_t *key, int host)
{
    int earlier = (int)mb_field_integer(table, json_string_value(key));
    json_object_set_new(table, json_string_value(key), json_integer(host));
    return earlier != host ? earlier : -1;
}

static void take_survey(struct mb_cluster *cluster, const struct mb_trial *trial, json_t *record)
{
    struct mb_host *host = &cluster->hosts[trial->hosts[0]];
    json_t *name = json_object_get(record, "name"), *machine = json_object_get(record, "machine");
    if (trial->outcome != MB_TRIAL_DONE || !json_is_string(name) || !json_is_string(machine)) {
        (trial->outcome > MB_TRIAL_DONE ? &host->unanswered : &host->void_surveys)[0]++;
        replace(&host->silence, trial->detail);
        return;
    }
    if (host->own_name == NULL) {
        host->facts = json_object();
        host->changes = json_object();
        host->ports = json_object();
        replace(&host->errors_before, json_object_get(record, "errors"));
    }
    host->has_twin |= host->own_name != NULL && !json_equal(host->own_name, name);
    host->unanswered = host->void_surveys = 0;
    host->owes_survey = false;
    replace(&host->own_name, name);
    replace(&host->machine, machine);
    replace(&host->errors, json_object_get(record, "errors"));
    take_facts(host, json_array_get(json_object_get(record, "facts"), 0));
    int twin = claim(cluster->own_names, name, trial->hosts[0]);
    if (twin >= 0)
        host->has_twin = cluster->hosts[twin].has_twin = true;
    cluster->share_machine |= claim(cluster->machines, machine, trial->hosts[0]) >= 0;
}

static void keep_trial(struct mb_cluster *cluster, const struct mb_trial *trial, json_t *record)
{
    for (size_t i = 0; i < (size_t)trial->count; i++) {
        struct mb_host *host = &cluster->hosts[trial->hosts[i]];
        json_t *port = json_array_get(json_object_get(record, "ports"), i);
        host->owes_survey = true;
        take_facts(host, json_array_get(json_object_get(record, "facts"), i));
        if (json_is_string(port))
            json_object_set(host->ports, mb_cluster_adapter(cluster, trial->adapter), port);
    }
    if (cluster->trial_count == cluster->trial_room) {
        cluster->trial_room = 2 * cluster->trial_room + 64;
        cluster->trials =
            mb_memory_or_exit(reallocarray(cluster->trials, cluster->trial_room, sizeof *trial));
    }
    cluster->trials[cluster->trial_count++] = *trial;
}

/* A load that passed still speaks for its other hosts, and one that failed no longer does. */
static void forget_hosts(struct mb_cluster *cluster, const struct mb_trial *repaired)
{
    bool *gone = mb_cluster_alloc((size_t)cluster->host_count, sizeof *gone);
    for (int i = 0; i < repaired->count; i++) {
        struct mb_host *host = &cluster->hosts[repaired->hosts[i]];
        gone[repaired->hosts[i]] = true;
        if (host->own_name != NULL)
            json_object_del(cluster->own_names, json_string_value(host->own_name));
        forget_surveys(host);
    }
    size_t kept = 0;
    for (size_t i = 0; i < cluster->trial_count; i++) {
        struct mb_trial *trial = &cluster->trials[i];
        int left = 0;
        for (int j = 0; j < trial->count; j++)
            if (!gone[trial->hosts[j]])
                trial->hosts[left++] = trial->hosts[j];
        bool stays = left == trial->count ||
                     (left > 0 && trial->kind == MB_TRIAL_LOAD && trial->outcome == MB_TRIAL_DONE);
        trial->count = left;
        if (stays)
            cluster->trials[kept++] = *trial;
        else
            free_trial(trial);
    }
    cluster->trial_count = kept;
    free(gone);
}

static bool read_hosts(const struct mb_cluster *cluster, json_t *record, struct mb_trial *trial)
{
    json_t *names = json_object_get(record, "hosts"), *name;
    size_t index;
    trial->count = (int)json_array_size(names);
    trial->hosts = mb_cluster_alloc(json_array_size(names), sizeof *trial->hosts);
    json_array_foreach (names, index, name) {
        trial->hosts[index] = (int)mb_field_integer(cluster->places, json_string_value(name) ?: "");
        if (trial->hosts[index] < 0)
            return false;
    }
    return trial->count > 0;
}

static bool is_set(const json_t *record, const char *flag)
{
    return json_is_true(json_object_get(record, flag));
}

static bool read_trial(const struct mb_cluster *cluster, json_t *record, struct mb_trial *trial)
{
    int kind = mb_word_find(kinds, mb_field_text(record, "kind"));
    int purpose = mb_word_find(purposes, mb_field_text(record, "purpose"));
    int outcome = mb_word_find(outcomes, mb_field_text(record, "outcome"));
    if (kind < 0 || purpose < 0 || outcome < 0)
        return false;
    trial->kind = kind;
    trial->purpose = purpose;
    trial->outcome = outcome;
    trial->extras =
        is_set(record, "cases") * MB_EXTRA_CASES | is_set(record, "loaded") * MB_EXTRA_LOAD;
    trial->failed_in = mb_field_is(record, "stage", "cases") * MB_EXTRA_CASES |
                       mb_field_is(record, "stage", "load") * MB_EXTRA_LOAD;
    trial->contended = is_set(record, "contended");
    trial->latency = mb_field_number(record, "latency");
    for (size_t i = 0; i < 2; i++)
        trial->bandwidth[i] =
            mb_json_as_number(json_array_get(json_object_get(record, "bandwidth"), i));
    trial->detail = json_incref(json_object_get(record, "detail"));
    trial->load = json_incref(json_object_get(record, "load"));
    if (kind == MB_TRIAL_SURVEY)
        return trial->count == 1;
    while (trial->adapter < (int)json_array_size(cluster->adapters) &&
           !mb_field_is(record, "adapter", mb_cluster_adapter(cluster, trial->adapter)))
        trial->adapter++;
    if (trial->adapter == (int)json_array_size(cluster->adapters))
        return false;
    return kind == MB_TRIAL_LOAD ||
           (trial->count == 2 && trial->hosts[0] != trial->hosts[1] &&
            (outcome != MB_TRIAL_DONE ||
             (trial->latency > 0 && trial->bandwidth[0] > 0 && trial->bandwidth[1] > 0)));
}

mb_status mb_cluster_take(struct mb_cluster *cluster, json_t *record)
{
    struct mb_trial trial = {0};
    bool is_retest = mb_field_is(record, "type", "retest");
    bool fits =
        read_hosts(cluster, record, &trial) && (is_retest || read_trial(cluster, record, &trial));
    if (fits && !is_retest && trial.kind != MB_TRIAL_SURVEY) {
        keep_trial(cluster, &trial, record);
        return MB_OK;
    }
    if (fits && is_retest)
        forget_hosts(cluster, &trial);
    else if (fits)
        take_survey(cluster, &trial, record);
    free_trial(&trial);
    return fits ? MB_OK
                : mb_fail(MB_ERR_ARG, "the record lacks a field, or names a host or adapter that "
                                      "is not the run's");
}
