/* The steps of a run, each of which adds the trials that it still needs. A round is that of the
 * first step that adds any. So the count of rounds does not grow with the count of hosts. */
#include "accept/planner.h"
#include "accept/blame.h"
#include "impl/util/random.h"
#include <stdlib.h>
#include <string.h>

#define COVER_TRIALS 3
#define MOST_RETESTS 8
#define MOST_REPEATS 7
#define MOST_CROSSINGS 10
#define MOST_LOADED_PAIRS 3

/* How far down a list the search for a partner goes, once it has one that will do. */
#define SEARCH 16

/* Retests leave most of the fabric idle: one runs for this many hosts. */
#define HOSTS_FOR_A_RETEST 8

/* Hosts that share processors are loaded this many at a time, or their ranks would starve. */
#define GROUP_ON_ONE_MACHINE 24

struct planner {
    const struct mb_cluster *cluster;
    struct mb_round *round;
    struct mb_blame blame;
    int *order;  /* the hosts by switch, and at random within one */
    int *starts; /* where each switch's begin in order, and where the last one's end */
    bool *busy;
    bool *uplink_busy;
    uint64_t random;
};

static void shuffle(struct planner *p, int *items, int count)
{
    for (int i = 1; i < count; i++) {
        int j = (int)mb_random_below(&p->random, (uint64_t)i + 1), item = items[i];
        items[i] = items[j];
        items[j] = item;
    }
}

static int leaf_of(const struct planner *p, int host)
{
    return p->cluster->hosts[host].leaf;
}

static void order_hosts(struct planner *p)
{
    const struct mb_cluster *cluster = p->cluster;
    for (int i = 0; i < cluster->host_count; i++)
        p->starts[leaf_of(p, i)]++;
    for (int s = 1; s <= cluster->switch_count; s++)
        p->starts[s] += p->starts[s - 1];
    for (int i = 0; i < cluster->host_count; i++)
        p->order[--p->starts[leaf_of(p, i)]] = i;
    for (int s = 0; s < cluster->switch_count; s++)
        shuffle(p, p->order + p->starts[s], p->starts[s + 1] - p->starts[s]);
}

static struct mb_trial *add_trial(struct planner *p, enum mb_trial_kind kind,
                                  enum mb_trial_purpose purpose, const int *hosts, int count)
{
    struct mb_trial *trial = &p->round->trials[p->round->count++];
    *trial = (struct mb_trial){.kind = kind,
                               .purpose = purpose,
                               .adapter = p->blame.adapter,
                               .hosts = mb_cluster_alloc((size_t)count, sizeof *hosts),
                               .count = count};
    for (int i = 0; i < count; i++)
        p->busy[trial->hosts[i] = hosts[i]] = true;
    return trial;
}

/* A pair runs the cases until both of its hosts have passed them, and whatever either failed at. */
static struct mb_trial *add_pair(struct planner *p, enum mb_trial_purpose purpose, int a, int b)
{
    const struct mb_host_evidence *one = &p->blame.hosts[a], *other = &p->blame.hosts[b];
    struct mb_trial *trial = add_trial(p, MB_TRIAL_PAIR, purpose, (int[]){a, b}, 2);
    trial->extras = (~(one->passed & other->passed) & MB_EXTRA_CASES) | one->failed_in |
                    (purpose == MB_PURPOSE_REPEAT ? other->failed_in : 0);
    if (leaf_of(p, a) != leaf_of(p, b))
        p->uplink_busy[leaf_of(p, a)] = p->uplink_busy[leaf_of(p, b)] = true;
    return trial;
}

static bool is_free(const struct planner *p, int host)
{
    const struct mb_host *own = &p->cluster->hosts[host];
    return !p->busy[host] && !own->absent && mb_host_is_up(own) &&
           p->blame.hosts[host].guilt == NULL;
}

static bool is_free_witness(const struct planner *p, int host)
{
    return is_free(p, host) && mb_blame_is_witness(&p->blame, host);
}

static bool path_is_free(const struct planner *p, int a, int b)
{
    return leaf_of(p, a) == leaf_of(p, b) ||
           (!p->uplink_busy[leaf_of(p, a)] && !p->uplink_busy[leaf_of(p, b)]);
}

/* What makes a partner unfit. They add up. */
enum { HAS_MET = 1, HAS_TROUBLES = 3, HAS_TESTIFIED = 8, HAS_FAILED_WITH = 64 };

static int unfitness(const struct planner *p, int a, int b)
{
    const struct mb_host_evidence *e = &p->blame.hosts[a];
    int score = p->blame.hosts[b].troubles > 0 ? HAS_TROUBLES : 0;
    for (int i = 0; i < e->tried; i++) {
        const struct mb_trial *trial = &p->cluster->trials[e->trials[i]];
        if (mb_trial_partner(trial, a) != b)
            continue;
        score += trial->purpose == MB_PURPOSE_RETEST ? HAS_TESTIFIED : HAS_MET;
        score += e->good > 0 && p->blame.grades[e->trials[i]] > MB_GRADE_GOOD ? HAS_FAILED_WITH : 0;
    }
    return score;
}

typedef bool fits_fn(const struct planner *p, int host);

/* The fittest partner among count places of order, round from first; or -1. */
static int find_partner(const struct planner *p, int host, fits_fn *fits, int first, int count,
                        bool needs_quiet)
{
    int best = -1, best_score = 0;
    for (int i = 0, seen = 0; i < count && seen < SEARCH && (best < 0 || best_score > 0); i++) {
        int other = p->order[(first + i) % p->cluster->host_count];
        if (other == host || !fits(p, other) || (needs_quiet && !path_is_free(p, host, other)) ||
            mb_blame_parts(&p->blame, host, other))
            continue;
        int score = unfitness(p, host, other);
        if (seen++ == 0 || score < best_score) {
            best = other;
            best_score = score;
        }
    }
    return best;
}

static int find_neighbour(const struct planner *p, int host, fits_fn *fits)
{
    const int *start = &p->starts[leaf_of(p, host)];
    return find_partner(p, host, fits, start[0], start[1] - start[0], false);
}

static int find_anywhere(struct planner *p, int host, fits_fn *fits, bool needs_quiet)
{
    int count = p->cluster->host_count;
    if (needs_quiet && p->uplink_busy[leaf_of(p, host)])
        return -1;
    int first = (int)mb_random_below(&p->random, (uint64_t)count);
    return find_partner(p, host, fits, first, count, needs_quiet);
}

static void be_quiet(struct planner *p)
{
    p->round->most_at_once = mb_max(2, (size_t)p->cluster->host_count / HOSTS_FOR_A_RETEST);
}

static void plan_surveys(struct planner *p, bool closing)
{
    for (int i = 0; i < p->cluster->host_count; i++) {
        const struct mb_host *host = &p->cluster->hosts[i];
        int tries = host->unanswered + host->void_surveys;
        if (!host->absent && !host->has_twin && tries < MB_SURVEY_TRIES &&
            (host->own_name == NULL || tries > 0 || (closing && host->owes_survey)))
            add_trial(p, MB_TRIAL_SURVEY, tries > 0 ? MB_PURPOSE_REPEAT : MB_PURPOSE_COVER, &i, 1);
    }
}

/* Pair the hosts that want it with one another, within each switch. One that is left over takes
 * any host there, and one that is alone there takes any at all. */
static void pair_up(struct planner *p, fits_fn *wants, fits_fn *serves, unsigned extras)
{
    int count = p->cluster->host_count;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < count; i++) {
            int host = p->order[i], partner;
            if (!wants(p, host))
                continue;
            const int *start = &p->starts[leaf_of(p, host)];
            if (pass == 0)
                partner = find_partner(p, host, wants, i + 1, start[1] - i - 1, false);
            else if ((partner = find_neighbour(p, host, serves)) < 0 && p->round->count == 0)
                partner = find_anywhere(p, host, serves, true);
            if (partner < 0 && pass == 1 && start[1] - start[0] == 1)
                partner = find_anywhere(p, host, serves, true);
            if (partner >= 0 && (pass == 1 || unfitness(p, host, partner) < HAS_FAILED_WITH))
                add_pair(p, MB_PURPOSE_COVER, host, partner)->extras |= extras;
        }
    }
}

static bool lacks_cover(const struct planner *p, int host)
{
    return is_free(p, host) && p->blame.hosts[host].tried < COVER_TRIALS;
}

static void plan_cover(struct planner *p)
{
    pair_up(p, lacks_cover, is_free, 0);
}

static bool wants_retest(const struct planner *p, int host)
{
    const struct mb_host_evidence *e = &p->blame.hosts[host];
    return is_free(p, host) && e->retests < MOST_RETESTS &&
           (e->good < MB_GOOD_TRIALS || e->wants_retest || (e->passed & MB_EXTRA_CASES) == 0);
}

static bool is_spare_witness(const struct planner *p, int host)
{
    return is_free_witness(p, host) && !wants_retest(p, host);
}

/* Hosts that have never passed come first, since they explain their partners' failures. One that
 * has only ever failed outright needs no quiet path to fail again. */
static void plan_retests(struct planner *p)
{
    be_quiet(p);
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < p->cluster->host_count; i++) {
            int host = p->order[i];
            const struct mb_host_evidence *e = &p->blame.hosts[host];
            if (!wants_retest(p, host) || (e->good > 0) != pass)
                continue;
            int witness = find_neighbour(p, host, is_spare_witness);
            if (witness < 0 || unfitness(p, host, witness) >= HAS_TESTIFIED)
                witness = find_neighbour(p, host, is_free_witness);
            if (witness < 0 && !e->is_local)
                witness = find_anywhere(p, host, is_free_witness, e->was_slow || e->good > 0);
            if (witness >= 0)
                add_pair(p, MB_PURPOSE_RETEST, host, witness);
        }
    }
}

static int witness_of(const struct planner *p, int leaf)
{
    for (int i = p->starts[leaf]; i < p->starts[leaf + 1]; i++)
        if (is_free_witness(p, p->order[i]))
            return p->order[i];
    return -1;
}

static bool lacks_crossings(const struct planner *p, int leaf)
{
    const struct mb_switch_evidence *e = &p->blame.switches[leaf];
    return e->guilt == NULL &&
           (e->tried < COVER_TRIALS || (e->good < MB_GOOD_TRIALS && e->tried < MOST_CROSSINGS));
}

/* The switch in leaves that suits best for a pair with this one, or -1. */
static int find_other_switch(const struct planner *p, int leaf, const int *leaves, int count)
{
    const struct mb_switch_evidence *all = p->blame.switches;
    int best = -1, best_score = 0;
    for (int i = 0; i < count && (best < 0 || best_score > 0); i++) {
        int other = leaves[i];
        if (other == leaf || p->uplink_busy[other] || all[other].guilt != NULL)
            continue;
        /* Two switches that have both failed so far would tell nothing about each other. */
        bool both_failed = all[leaf].tried > 0 && all[leaf].good == 0 && all[other].tried > 0 &&
                           all[other].good == 0;
        int score = 2 * both_failed + !lacks_crossings(p, other);
        if (best < 0 || score < best_score) {
            best = other;
            best_score = score;
        }
    }
    return best;
}

/* Each switch has one pair at a time on its uplinks, so that a tapered tree does not slow it. */
static void plan_crossings(struct planner *p)
{
    int *leaves = mb_cluster_alloc((size_t)p->cluster->switch_count, sizeof *leaves), count = 0;
    for (int s = 0; s < p->cluster->switch_count; s++)
        if (witness_of(p, s) >= 0)
            leaves[count++] = s;
    shuffle(p, leaves, count);
    for (int i = 0; i < count; i++) {
        int leaf = leaves[i];
        int other = p->uplink_busy[leaf] || !lacks_crossings(p, leaf)
                        ? -1
                        : find_other_switch(p, leaf, leaves, count);
        if (other >= 0)
            add_pair(p, MB_PURPOSE_COVER, witness_of(p, leaf), witness_of(p, other));
    }
    free(leaves);
}

static void plan_repeats(struct planner *p)
{
    be_quiet(p);
    for (size_t i = 0; i < p->blame.link_count; i++) {
        const struct mb_link_evidence *link = &p->blame.links[i];
        int a = link->worst->hosts[0], b = link->worst->hosts[1];
        if (link->state == MB_LINK_TO_REPEAT && link->tried < MOST_REPEATS && is_free(p, a) &&
            is_free(p, b) && path_is_free(p, a, b))
            add_pair(p, MB_PURPOSE_REPEAT, a, b);
    }
}

/* In turn t of a tournament, the hosts whose numbers add up to t meet. Starting each search there
 * keeps the rounds full. */
static void plan_all_pairs(struct planner *p)
{
    const struct mb_cluster *cluster = p->cluster;
    if (!cluster->terms.all_pairs)
        return;
    int count = cluster->host_count, turn = (int)mb_random_below(&p->random, (uint64_t)count);
    int *met = mb_cluster_alloc((size_t)count, sizeof *met);
    for (int i = 0; i < count; i++) {
        int a = p->order[i];
        const struct mb_host_evidence *e = &p->blame.hosts[a];
        for (int j = 0; j < e->tried; j++)
            met[mb_trial_partner(&cluster->trials[e->trials[j]], a)] = a + 1;
        for (int j = 0; j < count && is_free_witness(p, a); j++) {
            int b = (turn + count - a + j) % count;
            if (b != a && met[b] != a + 1 && is_free_witness(p, b) &&
                !mb_blame_parts(&p->blame, a, b))
                add_pair(p, MB_PURPOSE_COVER, a, b)->contended = leaf_of(p, a) != leaf_of(p, b);
        }
    }
    free(met);
}

static bool lacks_load(const struct planner *p, int host)
{
    const struct mb_host_evidence *e = &p->blame.hosts[host];
    return p->cluster->terms.group_size > 0 && is_free_witness(p, host) && !e->passed_load &&
           e->loaded_tries < MOST_LOADED_PAIRS;
}

/* Hosts are dealt to the groups, so that each spans the switches. A group would fail on a bad link
 * or switch that is known already, so it leaves those hosts out. */
static void plan_groups(struct planner *p, int earlier)
{
    const struct mb_cluster *cluster = p->cluster;
    int size = cluster->terms.group_size, count = 0;
    if (size == 0 || p->blame.partition != NULL)
        return;
    if (cluster->share_machine) {
        size = size < GROUP_ON_ONE_MACHINE ? size : GROUP_ON_ONE_MACHINE;
        p->round->most_at_once = 1;
    }
    int *hosts = mb_cluster_alloc(2 * (size_t)cluster->host_count, sizeof *hosts);
    int *group = hosts + cluster->host_count;
    for (int i = 0; i < cluster->host_count; i++) {
        int host = p->order[i];
        const struct mb_host_evidence *e = &p->blame.hosts[host];
        if (is_free_witness(p, host) && e->loads == earlier && !e->passed_group &&
            e->troubles == 0 && (earlier > 0 || !e->passed_load) &&
            p->blame.switches[leaf_of(p, host)].guilt == NULL)
            hosts[count++] = host;
    }
    for (int groups = (count + size - 1) / size, g = 0; g < groups; g++) {
        int members = 0;
        for (int i = g; i < count; i += groups)
            group[members++] = hosts[i];
        if (members > 1)
            add_trial(p, MB_TRIAL_LOAD, earlier > 0 ? MB_PURPOSE_REPEAT : MB_PURPOSE_COVER, group,
                      members);
    }
    free(hosts);
}

static void plan_load(struct planner *p)
{
    plan_groups(p, 0);
}

/* For the hosts of a group that failed, and those that were in none. */
static void plan_loaded_pairs(struct planner *p)
{
    pair_up(p, lacks_load, is_free_witness, MB_EXTRA_LOAD);
}

static void plan_load_again(struct planner *p)
{
    plan_groups(p, 1);
}

static void plan_adapter(struct planner *p, int adapter)
{
    static const struct {
        const char *title;
        void (*plan)(struct planner *p);
    } steps[] = {
        {"pairs", plan_cover},
        {"retests", plan_retests},
        {"pairs between switches", plan_crossings},
        {"repeats", plan_repeats},
        {"all pairs", plan_all_pairs},
        {"load", plan_load},
        {"pairs under load", plan_loaded_pairs},
        {"load again", plan_load_again},
    };
    mb_blame_find(&p->blame, p->cluster, adapter);
    for (size_t i = 0; i < MB_COUNT(steps) && p->round->count == 0; i++) {
        p->round->title = steps[i].title;
        p->round->most_at_once = SIZE_MAX;
        steps[i].plan(p);
    }
    mb_blame_free(&p->blame);
}

bool mb_plan_round(const struct mb_cluster *cluster, struct mb_round *round)
{
    size_t hosts = (size_t)cluster->host_count, switches = (size_t)cluster->switch_count;
    *round =
        (struct mb_round){"survey", mb_cluster_alloc(hosts, sizeof *round->trials), 0, SIZE_MAX};
    struct planner p = {
        .cluster = cluster,
        .round = round,
        .order = mb_cluster_alloc(hosts, sizeof *p.order),
        .starts = mb_cluster_alloc(switches + 1, sizeof *p.starts),
        .busy = mb_cluster_alloc(hosts, sizeof *p.busy),
        .uplink_busy = mb_cluster_alloc(switches, sizeof *p.uplink_busy),
        .random = mb_random_mix(cluster->terms.seed) + cluster->trial_count,
    };
    order_hosts(&p);
    plan_surveys(&p, false);
    for (size_t i = 0; i < json_array_size(cluster->adapters) && round->count == 0; i++)
        plan_adapter(&p, (int)i);
    if (round->count == 0) {
        *round = (struct mb_round){"closing survey", round->trials, 0, SIZE_MAX};
        plan_surveys(&p, true);
    }
    free(p.order);
    free(p.starts);
    free(p.busy);
    free(p.uplink_busy);
    if (round->count == 0)
        mb_round_free(round);
    return round->count > 0;
}

void mb_round_free(struct mb_round *round)
{
    for (size_t i = 0; i < round->count; i++)
        free(round->trials[i].hosts);
    free(round->trials);
    *round = (struct mb_round){0};
}
