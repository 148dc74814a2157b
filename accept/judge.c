/* The verdict as a whole, and on hosts that do not answer. */
#include "accept/judge.h"
#include "accept/planner.h"
#include "support/json.h"
#include <stdlib.h>

const char *const mb_host_verdict_words[] = {"cleared", "unjudged", "drain", NULL};

void mb_acceptance_mark(struct mb_acceptance *acceptance, int host, enum mb_host_verdict verdict,
                        json_t *reason)
{
    struct mb_host_finding *finding = &acceptance->hosts[host];
    if (verdict > finding->verdict) {
        finding->verdict = verdict;
        json_array_clear(finding->reasons);
    }
    if (verdict == finding->verdict)
        json_array_append(finding->reasons, reason);
    json_decref(reason);
}

void mb_acceptance_fault(struct mb_acceptance *acceptance, const char *kind, const char *name,
                         json_t *text)
{
    json_array_append_new(acceptance->faults, json_pack("{ss so so}", "kind", kind, "name",
                                                        mb_json_text(name), "text", text));
}

/* Where most hosts start nothing, the launcher is the likelier cause. */
static void judge_answers(struct mb_acceptance *acceptance)
{
    const struct mb_cluster *cluster = acceptance->cluster;
    int up = 0, silent = 0;
    for (int i = 0; i < cluster->host_count; i++) {
        up += mb_host_is_up(&cluster->hosts[i]);
        silent += cluster->hosts[i].unanswered > 0;
    }
    for (int i = 0; i < cluster->host_count; i++) {
        const struct mb_host *host = &cluster->hosts[i];
        const char *why = json_string_value(host->silence) ?: "";
        enum mb_host_verdict verdict = MB_HOST_UNJUDGED;
        json_t *reason;
        if (host->has_twin) {
            reason = mb_json_textf("the launcher does not keep to the hosts that it is given: "
                                   "%s answered for this one, and for another",
                                   json_string_value(host->own_name));
        } else if (host->unanswered >= MB_SURVEY_TRIES && up >= silent) {
            verdict = MB_HOST_DRAIN;
            reason =
                mb_json_textf("%s: %s", host->own_name ? "stopped answering" : "never starts", why);
        } else if (host->unanswered >= MB_SURVEY_TRIES) {
            reason = mb_json_textf("most hosts start nothing, so check the launcher: %s", why);
        } else if (host->unanswered + host->void_surveys > 0) {
            reason = mb_json_text(why);
        } else if (host->own_name == NULL || host->owes_survey) {
            reason = json_string("its tests did not finish");
        } else {
            continue;
        }
        mb_acceptance_mark(acceptance, i, verdict, reason);
    }
}

static void judge_count(struct mb_acceptance *acceptance)
{
    size_t wanted = (size_t)acceptance->cluster->terms.min_hosts;
    size_t cleared = acceptance->counts[MB_HOST_CLEARED];
    if (wanted > 1 && cleared < wanted)
        json_array_append_new(
            acceptance->doubts,
            mb_json_textf("the profile requires %zu hosts, and %zu are cleared", wanted, cleared));
}

void mb_acceptance_judge(struct mb_acceptance *acceptance, const struct mb_cluster *cluster,
                         bool finished)
{
    *acceptance = (struct mb_acceptance){
        .cluster = cluster,
        .hosts = mb_cluster_alloc((size_t)cluster->host_count, sizeof *acceptance->hosts),
        .faults = json_array(),
        .doubts = json_array(),
        .notes = json_array(),
        .figures = json_array(),
        .loads = json_array(),
    };
    for (int i = 0; i < cluster->host_count; i++)
        acceptance->hosts[i] =
            (struct mb_host_finding){MB_HOST_CLEARED, json_array(), json_array(), json_array()};
    judge_answers(acceptance);
    for (size_t i = 0; i < json_array_size(cluster->adapters); i++)
        mb_acceptance_judge_adapter(acceptance, (int)i);
    mb_acceptance_judge_facts(acceptance);
    for (int i = 0; i < cluster->host_count; i++)
        acceptance->counts[acceptance->hosts[i].verdict]++;
    judge_count(acceptance);
    if (!finished)
        json_array_append_new(acceptance->doubts,
                              json_string("the run was stopped; --resume goes on with it"));
    if (cluster->share_machine)
        json_array_append_new(acceptance->notes,
                              json_string("some hosts share processors, so latency is not judged"));
    if (cluster->terms.group_size == 0)
        json_array_append_new(acceptance->notes, json_string("no test ran under load"));
}

void mb_acceptance_free(struct mb_acceptance *acceptance)
{
    for (int i = 0; i < acceptance->cluster->host_count; i++) {
        json_decref(acceptance->hosts[i].reasons);
        json_decref(acceptance->hosts[i].notes);
        json_decref(acceptance->hosts[i].adapters);
    }
    free(acceptance->hosts);
    json_t *const lists[] = {acceptance->faults, acceptance->doubts, acceptance->notes,
                             acceptance->figures, acceptance->loads};
    for (size_t i = 0; i < MB_COUNT(lists); i++)
        json_decref(lists[i]);
}

enum mb_exit mb_acceptance_exit(const struct mb_acceptance *acceptance)
{
    if (acceptance->counts[MB_HOST_DRAIN] + json_array_size(acceptance->faults) > 0)
        return MB_EXIT_REJECTED;
    return acceptance->counts[MB_HOST_UNJUDGED] + json_array_size(acceptance->doubts) > 0
               ? MB_EXIT_INCOMPLETE
               : MB_EXIT_OK;
}

json_t *mb_acceptance_list(const struct mb_acceptance *acceptance, enum mb_host_verdict verdict)
{
    const struct mb_cluster *cluster = acceptance->cluster;
    int *hosts = mb_cluster_alloc((size_t)cluster->host_count, sizeof *hosts);
    size_t count = 0;
    for (int i = 0; i < cluster->host_count; i++)
        if (acceptance->hosts[i].verdict == verdict)
            hosts[count++] = i;
    json_t *list = mb_cluster_list(cluster, hosts, count);
    free(hosts);
    return list;
}
