/* From graded pairs to hosts, switches and links, in that order: each explains bad pairs that would
 * otherwise be laid to the next. */
#include "accept/blame.h"
#include <math.h>
#include <stdlib.h>

/* Bad retests that blame a host: by failures, for slowness if it was never fast, and if it was. */
#define FAILED_RETESTS 2
#define SLOW_RETESTS 3
#define SLOW_RETESTS_IN_A_ROW 4

/* Bad pairs that blame a link or a switch. Among thousands, noise makes three slow in a row. */
static const int to_blame[] = {[MB_GRADE_SLOW] = 5, [MB_GRADE_FAILED] = 3, [MB_GRADE_CORRUPT] = 2};

/* NOLINTBEGIN(bugprone-macro-parentheses): name is declared here. */
#define EACH_PAIR(name, blame, host)                                                               \
    for (const size_t *name = (blame)->hosts[host].trials;                                         \
         (name) < (blame)->hosts[host].trials + (blame)->hosts[host].tried; (name)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static int leaf_of(const struct mb_blame *blame, int host)
{
    return blame->cluster->hosts[host].leaf;
}

static bool crosses(const struct mb_blame *blame, const struct mb_trial *trial)
{
    return leaf_of(blame, trial->hosts[0]) != leaf_of(blame, trial->hosts[1]);
}

static bool is_pair(const struct mb_blame *blame, const struct mb_trial *trial)
{
    return trial->kind == MB_TRIAL_PAIR && trial->adapter == blame->adapter;
}

static void index_trials(struct mb_blame *blame)
{
    const struct mb_cluster *cluster = blame->cluster;
    const struct mb_trial *end = cluster->trials + cluster->trial_count;
    for (const struct mb_trial *trial = cluster->trials; trial < end; trial++) {
        for (int i = 0; i < trial->count && trial->adapter == blame->adapter; i++) {
            struct mb_host_evidence *host = &blame->hosts[trial->hosts[i]];
            (is_pair(blame, trial) ? &host->tried : &host->loads)[0]++;
            host->passed_group |= trial->kind == MB_TRIAL_LOAD && trial->outcome == MB_TRIAL_DONE;
        }
    }
    size_t *next = blame->index;
    for (int i = 0; i < cluster->host_count; i++) {
        blame->hosts[i].trials = next;
        next += blame->hosts[i].tried;
        blame->hosts[i].tried = 0;
    }
    for (const struct mb_trial *trial = cluster->trials; trial < end; trial++) {
        for (int i = 0; i < 2 && is_pair(blame, trial); i++) {
            struct mb_host_evidence *host = &blame->hosts[trial->hosts[i]];
            blame->index[host->trials - blame->index + host->tried++] =
                (size_t)(trial - cluster->trials);
        }
    }
}

static bool works_in_its_switch(const struct mb_blame *blame, int host)
{
    EACH_PAIR (at, blame, host)
        if (blame->grades[*at] == MB_GRADE_GOOD && !crosses(blame, &blame->cluster->trials[*at]))
            return mb_host_is_up(&blame->cluster->hosts[host]);
    return false;
}

static bool speaks_of(const struct mb_blame *blame, const struct mb_trial *trial, int host)
{
    return !blame->hosts[host].is_local || !crosses(blame, trial);
}

static void count_trials(struct mb_blame *blame, int host)
{
    struct mb_host_evidence *e = &blame->hosts[host];
    struct mb_switch_evidence *leaf = &blame->switches[leaf_of(blame, host)];
    e->is_local = leaf->working > works_in_its_switch(blame, host);
    e->sent = e->received = e->latency = NAN;
    EACH_PAIR (at, blame, host) {
        const struct mb_trial *trial = &blame->cluster->trials[*at];
        enum mb_grade grade = blame->grades[*at];
        bool is_first = trial->hosts[0] == host;
        e->good += grade == MB_GRADE_GOOD && speaks_of(blame, trial, host);
        e->retests += trial->purpose == MB_PURPOSE_RETEST && is_first;
        e->loaded_tries += (trial->extras & MB_EXTRA_LOAD) != 0;
        e->was_slow |= grade == MB_GRADE_SLOW;
        e->failed_in |= grade > MB_GRADE_SLOW ? trial->failed_in : 0;
        if (crosses(blame, trial) && !trial->contended) {
            leaf->tried++;
            leaf->good += grade == MB_GRADE_GOOD;
        }
        if (trial->outcome != MB_TRIAL_DONE)
            continue;
        e->passed |= trial->extras;
        e->sent = fmax(e->sent, trial->bandwidth[!is_first]);
        e->received = fmax(e->received, trial->bandwidth[is_first]);
        e->latency = fmin(e->latency, trial->latency);
    }
    e->passed_load = e->passed_group || (e->passed & MB_EXTRA_LOAD) != 0;
}

bool mb_blame_is_witness(const struct mb_blame *blame, int host)
{
    return blame->hosts[host].good > 0 && blame->hosts[host].guilt == NULL &&
           mb_host_is_up(&blame->cluster->hosts[host]);
}

/* Counts trials, and tells whether they had more than one partner. */
struct tally {
    int count, first;
    bool several;
    const struct mb_trial *latest;
};

static void tally_add(struct tally *tally, const struct mb_trial *trial, int partner)
{
    tally->first = tally->count++ == 0 ? partner : tally->first;
    tally->several |= partner != tally->first;
    tally->latest = trial;
}

/* Only a partner that works, over a path that works, can testify. */
static bool testifies(const struct mb_blame *blame, const struct mb_trial *trial, int host)
{
    int partner = mb_trial_partner(trial, host);
    return speaks_of(blame, trial, host) && mb_blame_is_witness(blame, partner) &&
           (!crosses(blame, trial) || blame->switches[leaf_of(blame, partner)].good > 0 ||
            blame->switches[leaf_of(blame, host)].working == 0);
}

/* latest_good is the cluster's, which shows that the fabric could still do better at the time. */
static const struct mb_trial *find_guilt(struct mb_blame *blame, int host, size_t latest_good)
{
    struct mb_host_evidence *e = &blame->hosts[host];
    struct tally corrupt = {0}, failed = {0}, in_a_row = {0};
    bool corrupt_retest = false;
    size_t row_start = 0;
    e->good_retests = 0;
    EACH_PAIR (at, blame, host) {
        const struct mb_trial *trial = &blame->cluster->trials[*at];
        enum mb_grade grade = blame->grades[*at];
        int partner = mb_trial_partner(trial, host);
        if (grade == MB_GRADE_VOID || !testifies(blame, trial, host))
            continue;
        if (grade == MB_GRADE_CORRUPT)
            tally_add(&corrupt, trial, partner);
        if (grade == MB_GRADE_GOOD)
            in_a_row = (struct tally){0};
        if (trial->purpose != MB_PURPOSE_RETEST || trial->hosts[0] != host)
            continue;
        corrupt_retest |= grade == MB_GRADE_CORRUPT;
        e->good_retests += grade == MB_GRADE_GOOD && (e->failed_in & ~trial->extras) == 0;
        if (grade > MB_GRADE_SLOW)
            tally_add(&failed, trial, partner);
        row_start = in_a_row.count == 0 ? *at : row_start;
        if (grade > MB_GRADE_GOOD)
            tally_add(&in_a_row, trial, partner);
    }
    if (corrupt_retest && corrupt.several)
        return corrupt.latest;
    if (failed.count >= FAILED_RETESTS && failed.several && failed.count > e->good_retests)
        return corrupt.count > 0 ? corrupt.latest : failed.latest;
    bool stays_bad = e->good == 0
                         ? in_a_row.count >= SLOW_RETESTS
                         : in_a_row.count >= SLOW_RETESTS_IN_A_ROW && latest_good > row_start;
    return stays_bad && in_a_row.several ? in_a_row.latest : NULL;
}

/* The second pass leaves out the word of witnesses that the first has found at fault. */
static void blame_hosts(struct mb_blame *blame)
{
    const struct mb_cluster *cluster = blame->cluster;
    size_t latest_good = 0;
    for (size_t i = 0; i < cluster->trial_count; i++)
        latest_good = blame->grades[i] == MB_GRADE_GOOD ? i : latest_good;
    const struct mb_trial **guilts =
        mb_cluster_alloc((size_t)cluster->host_count, sizeof(const struct mb_trial *));
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < cluster->host_count; i++)
            guilts[i] = find_guilt(blame, i, latest_good);
        for (int i = 0; i < cluster->host_count; i++)
            blame->hosts[i].guilt = guilts[i];
    }
    free(guilts);
}

static bool is_enough(const struct mb_blame *blame, const struct tally *tally)
{
    return tally->several &&
           tally->count >= to_blame[blame->grades[tally->latest - blame->cluster->trials]];
}

/* A switch is blamed if hosts that work within it fail with every host outside it. */
static void blame_switches(struct mb_blame *blame)
{
    const struct mb_cluster *cluster = blame->cluster;
    struct tally *tallies = mb_cluster_alloc((size_t)cluster->switch_count, sizeof *tallies);
    struct tally all = {0};
    bool any_good = false;
    for (size_t i = 0; i < cluster->trial_count; i++) {
        const struct mb_trial *trial = &cluster->trials[i];
        if (blame->grades[i] == MB_GRADE_VOID || !crosses(blame, trial) || trial->contended)
            continue;
        any_good |= blame->grades[i] == MB_GRADE_GOOD;
        if (blame->grades[i] == MB_GRADE_GOOD || !mb_blame_is_witness(blame, trial->hosts[0]) ||
            !mb_blame_is_witness(blame, trial->hosts[1]))
            continue;
        tally_add(&all, trial, trial->hosts[0] + trial->hosts[1]);
        for (int end = 0; end < 2; end++)
            if (blame->switches[leaf_of(blame, trial->hosts[!end])].good > 0)
                tally_add(&tallies[leaf_of(blame, trial->hosts[end])], trial, trial->hosts[end]);
    }
    for (int i = 0; i < cluster->switch_count; i++)
        if (blame->switches[i].good == 0 && is_enough(blame, &tallies[i]))
            blame->switches[i].guilt = tallies[i].latest;
    if (!any_good && is_enough(blame, &all))
        blame->partition = all.latest;
    free(tallies);
}

bool mb_blame_parts(const struct mb_blame *blame, int a, int b)
{
    int here = leaf_of(blame, a), there = leaf_of(blame, b);
    return here != there && (blame->partition != NULL || blame->switches[here].guilt != NULL ||
                             blame->switches[there].guilt != NULL);
}

/* Returns how often the pair has passed since it last failed, in what it failed at. */
static int count_link(const struct mb_blame *blame, int a, int b, struct mb_link_evidence *link)
{
    int good = 0;
    EACH_PAIR (at, blame, a) {
        const struct mb_trial *trial = &blame->cluster->trials[*at];
        enum mb_grade grade = blame->grades[*at];
        if (mb_trial_partner(trial, a) != b)
            continue;
        link->tried++;
        link->bad += grade > MB_GRADE_GOOD;
        if (grade > MB_GRADE_GOOD && grade >= link->grade) {
            link->grade = grade;
            link->worst = trial;
        }
        if (grade > MB_GRADE_SLOW)
            good = 0;
        else if (grade == MB_GRADE_GOOD)
            good += link->worst == NULL || (link->worst->failed_in & ~trial->extras) == 0;
    }
    return good;
}

/* Wrong bytes may be rare, so they get one retest more. */
static bool is_exonerated(struct mb_blame *blame, const struct mb_link_evidence *link, int host)
{
    struct mb_host_evidence *e = &blame->hosts[host];
    bool is = e->good_retests >= MB_GOOD_TRIALS + (link->grade == MB_GRADE_CORRUPT);
    e->wants_retest |= !is;
    return is;
}

static enum mb_link_state judge_link(struct mb_blame *blame, const struct mb_link_evidence *link,
                                     int good)
{
    int a = link->worst->hosts[0], b = link->worst->hosts[1];
    bool is_corrupt = link->grade == MB_GRADE_CORRUPT;
    bool persists = link->bad >= to_blame[link->grade];
    /* Where no host has passed, noise may be all that keeps these two from being witnesses. */
    if (blame->hosts[a].good + blame->hosts[b].good == 0 && link->grade == MB_GRADE_SLOW &&
        link->tried < to_blame[MB_GRADE_FAILED])
        return MB_LINK_TO_REPEAT;
    if (blame->hosts[a].good == 0 || blame->hosts[b].good == 0)
        return MB_LINK_WAITING;
    if (link->grade == MB_GRADE_SLOW ? good > 0
                                     : !is_corrupt && !persists && good >= MB_GOOD_TRIALS)
        return MB_LINK_RECOVERED;
    if (link->bad < 2 && !is_corrupt)
        return MB_LINK_TO_REPEAT;
    bool first = is_exonerated(blame, link, a), second = is_exonerated(blame, link, b);
    if (!first || !second)
        return MB_LINK_WAITING;
    return persists ? MB_LINK_BAD : MB_LINK_TO_REPEAT;
}

/* A host that has passed elsewhere is not in doubt for failing with one that never has. */
static void add_link(struct mb_blame *blame, int a, int b)
{
    struct mb_link_evidence *link = &blame->links[blame->link_count++];
    link->state = judge_link(blame, link, count_link(blame, a, b, link));
    for (int end = 0; end < 2 && link->state != MB_LINK_RECOVERED; end++) {
        struct mb_host_evidence *own = &blame->hosts[end == 0 ? a : b];
        if (own->good > 0 && blame->hosts[end == 0 ? b : a].good == 0)
            continue;
        own->troubles++;
        if (link->state != MB_LINK_BAD)
            own->doubt = link->worst;
    }
}

static void find_links(struct mb_blame *blame)
{
    const struct mb_cluster *cluster = blame->cluster;
    int *seen_by = mb_cluster_alloc((size_t)cluster->host_count, sizeof *seen_by);
    for (int a = 0; a < cluster->host_count; a++) {
        EACH_PAIR (at, blame, a) {
            int b = mb_trial_partner(&cluster->trials[*at], a);
            if (blame->grades[*at] <= MB_GRADE_GOOD || b < a || seen_by[b] == a + 1 ||
                blame->hosts[a].guilt != NULL || blame->hosts[b].guilt != NULL ||
                mb_blame_parts(blame, a, b))
                continue;
            seen_by[b] = a + 1;
            add_link(blame, a, b);
        }
    }
    free(seen_by);
}

void mb_blame_find(struct mb_blame *blame, const struct mb_cluster *cluster, int adapter)
{
    bool on_host = mb_adapter_memory(mb_cluster_adapter(cluster, adapter)) == MB_MEMORY_HOST;
    *blame = (struct mb_blame){
        .cluster = cluster,
        .adapter = adapter,
        .min_bandwidth = on_host ? cluster->terms.min_bandwidth : 0,
        .max_latency = on_host ? cluster->terms.max_latency : 0,
        .grades = mb_cluster_alloc(cluster->trial_count, sizeof *blame->grades),
        .hosts = mb_cluster_alloc((size_t)cluster->host_count, sizeof *blame->hosts),
        .switches = mb_cluster_alloc((size_t)cluster->switch_count, sizeof *blame->switches),
        .links = mb_cluster_alloc(cluster->trial_count, sizeof *blame->links),
        .index = mb_cluster_alloc(2 * cluster->trial_count, sizeof *blame->index),
    };
    mb_blame_grade(blame);
    index_trials(blame);
    for (int i = 0; i < cluster->host_count; i++)
        blame->switches[leaf_of(blame, i)].working += works_in_its_switch(blame, i);
    for (int i = 0; i < cluster->host_count; i++)
        count_trials(blame, i);
    blame_hosts(blame);
    blame_switches(blame);
    find_links(blame);
}

void mb_blame_free(struct mb_blame *blame)
{
    free(blame->grades);
    free(blame->hosts);
    free(blame->switches);
    free(blame->links);
    free(blame->index);
}
