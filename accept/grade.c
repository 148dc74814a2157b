/* What is usual in the cluster, and whether each pair comes up to that.
 *
 * Noise only makes a figure worse, and so does a bad partner. So each host, or each switch for
 * pairs that leave it, is represented by its best figure, and the median of those is the usual. */
#include "accept/blame.h"
#include "results/stats/stats.h"
#include "support/json.h"
#include <math.h>
#include <stdlib.h>

/* How many times the usual latency a pair may have. With no topology, hops are not counted. */
#define LATENCY_FACTOR 1.5
#define LATENCY_FACTOR_UNMAPPED 2.5

/* Pairs that share uplinks are held to the slower of their kind. */
#define CONTENDED_QUANTILE 0.1

static bool is_measured(const struct mb_blame *blame, const struct mb_trial *trial)
{
    return trial->kind == MB_TRIAL_PAIR && trial->adapter == blame->adapter &&
           trial->outcome == MB_TRIAL_DONE;
}

static int distance_of(const struct mb_blame *blame, const struct mb_trial *trial)
{
    return mb_cluster_distance(blame->cluster, trial->hosts[0], trial->hosts[1]);
}

static double bandwidth_of(const struct mb_trial *trial)
{
    return fmin(trial->bandwidth[0], trial->bandwidth[1]);
}

/* Of an even count it is the better of the middle two. It reorders values. */
static double middle(double *values, size_t count, bool higher_is_better)
{
    count = mb_stats_sort(values, count);
    return count == 0 ? NAN : values[higher_is_better ? count / 2 : (count - 1) / 2];
}

static struct mb_usual find_usual(const struct mb_blame *blame, int distance)
{
    const struct mb_cluster *cluster = blame->cluster;
    size_t units = (size_t)(distance == 0 ? cluster->host_count : cluster->switch_count);
    double *bandwidths = mb_cluster_alloc(2 * units, sizeof *bandwidths);
    double *latencies = bandwidths + units;
    for (size_t i = 0; i < 2 * units; i++)
        bandwidths[i] = NAN;
    struct mb_usual usual = {0};
    for (size_t i = 0; i < cluster->trial_count; i++) {
        const struct mb_trial *trial = &cluster->trials[i];
        if (!is_measured(blame, trial) || trial->contended || distance_of(blame, trial) != distance)
            continue;
        usual.pairs++;
        for (int end = 0; end < 2; end++) {
            int unit = distance == 0 ? trial->hosts[end] : cluster->hosts[trial->hosts[end]].leaf;
            bandwidths[unit] = fmax(bandwidths[unit], bandwidth_of(trial));
            latencies[unit] = fmin(latencies[unit], trial->latency);
        }
    }
    usual.bandwidth = middle(bandwidths, units, true);
    usual.latency = middle(latencies, units, false);
    free(bandwidths);
    return usual;
}

/* A port's rate reads "100 Gb/sec", perhaps with more after it. */
static double find_line_rate(const struct mb_blame *blame)
{
    const struct mb_cluster *cluster = blame->cluster;
    double *rates = mb_cluster_alloc((size_t)cluster->host_count, sizeof *rates);
    for (int i = 0; i < cluster->host_count; i++) {
        const struct mb_host *host = &cluster->hosts[i];
        char key[256];
        snprintf(key, sizeof key, "rate of %s",
                 mb_field_text(host->ports, mb_cluster_adapter(cluster, blame->adapter)));
        double gigabits = strtod(mb_field_text(host->facts, key), NULL);
        rates[i] = gigabits > 0 ? gigabits * 1e9 / 8 : NAN;
    }
    double rate = middle(rates, (size_t)cluster->host_count, true);
    free(rates);
    return rate;
}

double mb_blame_required_bandwidth(const struct mb_blame *blame)
{
    const struct mb_accept_terms *terms = &blame->cluster->terms;
    return fmax(blame->min_bandwidth,
                blame->line_rate * mb_field_number(terms->required, "line_rate") / 100);
}

/* A nearer pair has no reason to be worse than a farther one. A limit of the profile binds a pair
 * only where the usual pair meets it: otherwise it is the fabric that fails. */
static void set_bounds(struct mb_blame *blame)
{
    const struct mb_cluster *cluster = blame->cluster;
    const struct mb_accept_terms *terms = &cluster->terms;
    double factor = cluster->switch_count > 1 ? LATENCY_FACTOR : LATENCY_FACTOR_UNMAPPED;
    double required = mb_blame_required_bandwidth(blame), bandwidth = NAN, latency = NAN;
    for (int distance = MB_MAX_DISTANCE; distance >= 0; distance--) {
        struct mb_usual *usual = &blame->usual[distance];
        *usual = find_usual(blame, distance);
        bandwidth = fmax(bandwidth, usual->bandwidth);
        latency = fmin(latency, usual->latency);
        usual->least =
            fmax(bandwidth * (1 - terms->tolerance), bandwidth >= required ? required : 0);
        usual->most = latency * factor;
        if (latency <= blame->max_latency)
            usual->most = fmin(usual->most, blame->max_latency);
        /* Hosts on the same processors would be timing one another's turns there. */
        if (cluster->share_machine)
            usual->most = INFINITY;
    }
}

static double find_least_contended(const struct mb_blame *blame)
{
    const struct mb_cluster *cluster = blame->cluster;
    double *values = mb_cluster_alloc(cluster->trial_count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < cluster->trial_count; i++)
        if (is_measured(blame, &cluster->trials[i]) && cluster->trials[i].contended)
            values[count++] = bandwidth_of(&cluster->trials[i]);
    count = mb_stats_sort(values, count);
    double low = count > 0 ? mb_stats_percentile(values, count, CONTENDED_QUANTILE) : NAN;
    free(values);
    return low * (1 - cluster->terms.tolerance);
}

static enum mb_grade grade_of(const struct mb_blame *blame, const struct mb_trial *trial)
{
    const struct mb_host *hosts = blame->cluster->hosts;
    if (trial->kind != MB_TRIAL_PAIR || trial->adapter != blame->adapter ||
        trial->outcome == MB_TRIAL_VOID)
        return MB_GRADE_VOID;
    enum mb_grade grade = trial->outcome == MB_TRIAL_CORRUPT ? MB_GRADE_CORRUPT : MB_GRADE_FAILED;
    if (trial->outcome == MB_TRIAL_DONE) {
        const struct mb_usual *usual = &blame->usual[distance_of(blame, trial)];
        bool is_slow = trial->contended
                           ? bandwidth_of(trial) < fmin(usual->least, blame->least_contended)
                           : bandwidth_of(trial) < usual->least || trial->latency > usual->most;
        grade = is_slow ? MB_GRADE_SLOW : MB_GRADE_GOOD;
    }
    /* A host that has gone since explains whatever went wrong. */
    bool are_up = mb_host_is_up(&hosts[trial->hosts[0]]) && mb_host_is_up(&hosts[trial->hosts[1]]);
    return are_up || grade == MB_GRADE_GOOD ? grade : MB_GRADE_VOID;
}

void mb_blame_grade(struct mb_blame *blame)
{
    const struct mb_cluster *cluster = blame->cluster;
    blame->line_rate = find_line_rate(blame);
    set_bounds(blame);
    blame->least_contended = find_least_contended(blame);
    for (size_t i = 0; i < cluster->trial_count; i++)
        blame->grades[i] = grade_of(blame, &cluster->trials[i]);
}
