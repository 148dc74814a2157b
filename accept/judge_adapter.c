/* The verdict that one adapter's evidence gives, and its words. */
#include "accept/blame.h"
#include "accept/judge.h"
#include "results/record/figure.h"
#include "results/record/unit.h"
#include "support/json.h"
#include <math.h>
#include <stdlib.h>

/* So many slow links, with no topology, are more likely a tapered tree than so many faults. */
#define UNEVEN_LINKS 3
#define HOSTS_FOR_AN_UNEVEN_LINK 32

struct judge {
    struct mb_acceptance *acceptance;
    const struct mb_cluster *cluster;
    struct mb_blame blame;
    struct mb_label lead; /* "on eth0, ", or "" */
    double slowest_link;  /* in an uneven fabric; else INFINITY */
};

static const char *name_of(const struct judge *j, int host)
{
    return j->cluster->hosts[host].name;
}

static enum mb_grade grade_of(const struct judge *j, const struct mb_trial *trial)
{
    return j->blame.grades[trial - j->cluster->trials];
}

struct sentence {
    char text[1400];
};

static struct sentence describe_slowness(const struct judge *j, const struct mb_trial *trial)
{
    int a = trial->hosts[0], b = trial->hosts[1];
    const struct mb_usual *usual = &j->blame.usual[mb_cluster_distance(j->cluster, a, b)];
    int from = trial->bandwidth[1] < trial->bandwidth[0];
    struct sentence s;
    if (trial->bandwidth[from] < usual->least)
        snprintf(s.text, sizeof s.text, "slow: %s from %s to %s, where %s is usual and %s passes",
                 mb_unit_text(trial->bandwidth[from], "B/s").text, name_of(j, trial->hosts[from]),
                 name_of(j, trial->hosts[!from]), mb_unit_text(usual->bandwidth, "B/s").text,
                 mb_unit_text(usual->least, "B/s").text);
    else
        snprintf(s.text, sizeof s.text,
                 "slow: %s between %s and %s, where %s is usual and %s passes",
                 mb_unit_text(trial->latency, "ns").text, name_of(j, a), name_of(j, b),
                 mb_unit_text(usual->latency, "ns").text, mb_unit_text(usual->most, "ns").text);
    return s;
}

/* What was wrong with a pair. Its first words name the kind of fault. */
static struct sentence describe(const struct judge *j, const struct mb_trial *trial)
{
    if (trial->outcome == MB_TRIAL_DONE)
        return describe_slowness(j, trial);
    const char *kind = trial->outcome == MB_TRIAL_CORRUPT    ? "corrupts data"
                       : trial->outcome == MB_TRIAL_VOID     ? "not tested"
                       : trial->failed_in == MB_EXTRA_CASES  ? "fails a case"
                       : trial->failed_in == MB_EXTRA_LOAD   ? "fails under load"
                       : trial->outcome == MB_TRIAL_NO_START ? "cannot start a job"
                                                             : "cannot exchange messages";
    struct sentence s;
    snprintf(s.text, sizeof s.text, "%s: %s with %s: %s", kind, name_of(j, trial->hosts[0]),
             name_of(j, trial->hosts[1]), json_string_value(trial->detail) ?: "");
    return s;
}

static void mark(struct judge *j, int host, enum mb_host_verdict verdict, const char *lead,
                 const char *text)
{
    mb_acceptance_mark(j->acceptance, host, verdict,
                       mb_json_textf("%s%s%s", j->lead.text, lead, text));
}

static void judge_unblamed(struct judge *j, int host)
{
    const struct mb_host_evidence *e = &j->blame.hosts[host];
    const struct mb_trial *latest =
        e->tried > 0 ? &j->cluster->trials[e->trials[e->tried - 1]] : NULL;
    const char *lack = e->good < MB_GOOD_TRIALS            ? "too few of its pairs passed"
                       : (e->passed & MB_EXTRA_CASES) == 0 ? "it has not passed the cases"
                       : j->cluster->terms.group_size > 0 && !e->passed_load
                           ? "it has not passed under load"
                           : NULL;
    if (e->doubt != NULL)
        mark(j, host, MB_HOST_UNJUDGED, "no retest tells which end is at fault; ",
             describe(j, e->doubt).text);
    else if (lack != NULL && latest != NULL && latest->outcome != MB_TRIAL_DONE)
        mark(j, host, MB_HOST_UNJUDGED, "", describe(j, latest).text);
    else if (lack != NULL)
        mark(j, host, MB_HOST_UNJUDGED, "", latest != NULL ? lack : "it has had no partner");
}

static void judge_host(struct judge *j, int host)
{
    const struct mb_host_evidence *e = &j->blame.hosts[host];
    const char *adapter = mb_cluster_adapter(j->cluster, j->blame.adapter);
    json_array_append_new(j->acceptance->hosts[host].adapters,
                          json_pack("{ss sO? so so so si}", "adapter", adapter, "port",
                                    json_object_get(j->cluster->hosts[host].ports, adapter), "sent",
                                    mb_json_number(e->sent), "received",
                                    mb_json_number(e->received), "latency",
                                    mb_json_number(e->latency), "pairs", e->tried));
    if (!mb_host_is_up(&j->cluster->hosts[host]))
        return;
    if (e->guilt == NULL)
        judge_unblamed(j, host);
    else if (grade_of(j, e->guilt) == MB_GRADE_SLOW &&
             fmin(e->sent, e->received) >= j->slowest_link * (1 - j->cluster->terms.tolerance))
        mark(j, host, MB_HOST_UNJUDGED, "as slow as many links are, so give --topology; ",
             describe(j, e->guilt).text);
    else
        mark(j, host, MB_HOST_DRAIN, "", describe(j, e->guilt).text);
}

static void fault(struct judge *j, const char *kind, const char *name, const char *lead,
                  const char *text)
{
    mb_acceptance_fault(j->acceptance, kind, name,
                        mb_json_textf("%s%s%s", j->lead.text, lead, text));
}

static double find_slowest_link(const struct judge *j)
{
    double slowest = INFINITY;
    int count = 0;
    for (size_t i = 0; i < j->blame.link_count; i++) {
        const struct mb_link_evidence *link = &j->blame.links[i];
        if (link->grade != MB_GRADE_SLOW || link->state == MB_LINK_RECOVERED ||
            link->bad < MB_GOOD_TRIALS || !mb_blame_is_witness(&j->blame, link->worst->hosts[0]) ||
            !mb_blame_is_witness(&j->blame, link->worst->hosts[1]))
            continue;
        count++;
        slowest = fmin(slowest, fmin(link->worst->bandwidth[0], link->worst->bandwidth[1]));
    }
    /* A host that was fast with one partner, and slow with the next four, is as telling. */
    for (int i = 0; i < j->cluster->host_count; i++) {
        const struct mb_host_evidence *e = &j->blame.hosts[i];
        if (e->good > 0 && e->guilt != NULL && grade_of(j, e->guilt) == MB_GRADE_SLOW) {
            count++;
            slowest = fmin(slowest, fmin(e->guilt->bandwidth[0], e->guilt->bandwidth[1]));
        }
    }
    bool is_uneven =
        count >= UNEVEN_LINKS && count * HOSTS_FOR_AN_UNEVEN_LINK >= j->cluster->host_count;
    return j->cluster->switch_count == 1 && is_uneven ? slowest : INFINITY;
}

static void judge_links(struct judge *j)
{
    for (size_t i = 0; i < j->blame.link_count; i++) {
        const struct mb_link_evidence *link = &j->blame.links[i];
        const int *ends = link->worst->hosts;
        if (link->state == MB_LINK_BAD) {
            json_t *name = mb_json_textf("%s,%s", name_of(j, ends[ends[1] < ends[0]]),
                                         name_of(j, ends[ends[1] > ends[0]]));
            fault(j, "link", json_string_value(name), "", describe(j, link->worst).text);
            json_decref(name);
        }
        for (int end = 0; end < 2; end++)
            if (link->state == MB_LINK_RECOVERED && link->grade > MB_GRADE_SLOW)
                json_array_append_new(j->acceptance->hosts[ends[end]].notes,
                                      mb_json_textf("%sfailed, and then passed twice; %s",
                                                    j->lead.text, describe(j, link->worst).text));
    }
    if (isfinite(j->slowest_link))
        json_array_append_new(j->acceptance->notes,
                              mb_json_textf("%smany links are slow: if the fabric is a tapered "
                                            "tree, give --topology",
                                            j->lead.text));
}

static void judge_switches(struct judge *j)
{
    const struct mb_cluster *cluster = j->cluster;
    struct {
        int up, blamed, witnesses;
    } *counts = mb_cluster_alloc((size_t)cluster->switch_count, sizeof *counts);
    int used = 0;
    for (int i = 0; i < cluster->host_count; i++) {
        int leaf = cluster->hosts[i].leaf;
        counts[leaf].up += mb_host_is_up(&cluster->hosts[i]);
        counts[leaf].blamed += j->blame.hosts[i].guilt != NULL;
        used += mb_blame_is_witness(&j->blame, i) && counts[leaf].witnesses++ == 0;
    }
    if (j->blame.partition != NULL)
        fault(j, "fabric", "switches", "no pair passes between two switches; ",
              describe(j, j->blame.partition).text);
    for (int s = 0; s < cluster->switch_count && j->blame.partition == NULL; s++) {
        const struct mb_switch_evidence *e = &j->blame.switches[s];
        const char *name = cluster->switches[s].name;
        if (e->guilt != NULL)
            fault(j, "switch", name, "its hosts pass with one another, and with no other; ",
                  describe(j, e->guilt).text);
        else if (s > 0 && counts[s].blamed > 2 && counts[s].blamed == counts[s].up)
            fault(j, "switch", name, "", "every host on it fails");
        else if (used > 1 && counts[s].witnesses > 0 && e->good == 0)
            json_array_append_new(
                j->acceptance->doubts,
                mb_json_textf("%sno pair has passed over the uplinks of %s", j->lead.text, name));
    }
    free(counts);
}

static void miss(struct judge *j, const char *what, double usual, double limit, const char *unit)
{
    mb_acceptance_fault(j->acceptance, "fabric", what,
                        mb_json_textf("%sthe usual %s is %s, and the profile's limit is %s",
                                      j->lead.text, what, mb_unit_text(usual, unit).text,
                                      mb_unit_text(limit, unit).text));
}

static void judge_figures(struct judge *j)
{
    const struct mb_accept_terms *terms = &j->cluster->terms;
    double bandwidth = NAN, latency = NAN;
    for (int distance = 0; distance <= MB_MAX_DISTANCE; distance++) {
        const struct mb_usual *usual = &j->blame.usual[distance];
        if (usual->pairs == 0)
            continue;
        bandwidth = fmin(bandwidth, usual->bandwidth);
        latency = fmax(latency, usual->latency);
        json_array_append_new(j->acceptance->figures,
                              json_pack("{ss si sI sf sf}", "adapter",
                                        mb_cluster_adapter(j->cluster, j->blame.adapter),
                                        "distance", distance, "pairs", (json_int_t)usual->pairs,
                                        "bandwidth", usual->bandwidth, "latency", usual->latency));
    }
    if (bandwidth < mb_blame_required_bandwidth(&j->blame))
        miss(j, "bandwidth", bandwidth, mb_blame_required_bandwidth(&j->blame), "B/s");
    if (j->blame.max_latency > 0 && j->cluster->share_machine)
        json_array_append_new(j->acceptance->doubts,
                              mb_json_textf("%sthe profile's limit on latency cannot be judged on "
                                            "hosts that share processors",
                                            j->lead.text));
    else if (j->blame.max_latency > 0 && latency > j->blame.max_latency)
        miss(j, "latency", latency, j->blame.max_latency, "ns");
    if (json_object_get(terms->required, "line_rate") != NULL && isnan(j->blame.line_rate))
        json_array_append_new(j->acceptance->doubts,
                              mb_json_textf("%sthe profile requires a share of the line rate, and "
                                            "no port tells its rate",
                                            j->lead.text));
}

/* Whether something that is named elsewhere would have made a group fail. */
static bool is_explained(const struct judge *j, const struct mb_trial *group)
{
    for (int i = 0; i < group->count; i++)
        if (!mb_blame_is_witness(&j->blame, group->hosts[i]) ||
            j->blame.hosts[group->hosts[i]].troubles > 0)
            return true;
    return false;
}

static void judge_load(struct judge *j, const struct mb_trial *group)
{
    json_t *hosts = mb_cluster_list(j->cluster, group->hosts, (size_t)group->count);
    const char *list = json_string_value(hosts), *detail = json_string_value(group->detail) ?: "";
    bool is_last = group->purpose == MB_PURPOSE_REPEAT;
    if (group->outcome == MB_TRIAL_DONE) {
        json_t *figures = json_pack("{ss sO}", "adapter",
                                    mb_cluster_adapter(j->cluster, group->adapter), "hosts", hosts);
        json_object_update(figures, group->load);
        json_array_append_new(j->acceptance->loads, figures);
    } else if (is_last && group->outcome > MB_TRIAL_NO_START && !is_explained(j, group)) {
        mb_acceptance_fault(j->acceptance, "fabric", "load",
                            mb_json_textf("%s%.200s pass in pairs, and fail together: %s",
                                          j->lead.text, list, detail));
    } else if (!is_explained(j, group)) {
        bool is_doubt = is_last || group->outcome == MB_TRIAL_CORRUPT;
        json_array_append_new(
            is_doubt ? j->acceptance->doubts : j->acceptance->notes,
            mb_json_textf("%sa load on %.200s did not pass: %s", j->lead.text, list, detail));
    }
    json_decref(hosts);
}

void mb_acceptance_judge_adapter(struct mb_acceptance *acceptance, int adapter)
{
    const struct mb_cluster *cluster = acceptance->cluster;
    struct judge j = {.acceptance = acceptance, .cluster = cluster};
    if (json_array_size(cluster->adapters) > 1)
        snprintf(j.lead.text, sizeof j.lead.text, "on %s, ", mb_cluster_adapter(cluster, adapter));
    mb_blame_find(&j.blame, cluster, adapter);
    j.slowest_link = find_slowest_link(&j);
    for (int i = 0; i < cluster->host_count; i++)
        judge_host(&j, i);
    judge_links(&j);
    judge_switches(&j);
    judge_figures(&j);
    for (size_t i = 0; i < cluster->trial_count; i++)
        if (cluster->trials[i].kind == MB_TRIAL_LOAD && cluster->trials[i].adapter == adapter)
            judge_load(&j, &cluster->trials[i]);
    mb_blame_free(&j.blame);
}
