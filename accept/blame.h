/* What the trials on one adapter show: which hosts, switches and links are at fault, and which
 * questions are still open. A bad pair accuses nobody by itself. */
#ifndef MB_ACCEPT_BLAME_H
#define MB_ACCEPT_BLAME_H

#include "accept/cluster.h"

#define MB_GOOD_TRIALS 2 /* that clear a host or a switch */

/* A later one is worse. */
enum mb_grade { MB_GRADE_VOID, MB_GRADE_GOOD, MB_GRADE_SLOW, MB_GRADE_FAILED, MB_GRADE_CORRUPT };

struct mb_host_evidence {
    const size_t *trials; /* its pairs, in order, as indexes into the cluster's trials */
    int tried;
    bool is_local; /* its switch has other hosts that work, so only pairs there speak of it */
    int good;      /* pairs that speak of it, and passed */
    int retests, good_retests;
    int loaded_tries;
    unsigned passed, failed_in; /* sets of mb_trial_extra */
    bool was_slow;
    int troubles;      /* bad pairs with hosts that work */
    bool wants_retest; /* to tell it from a link */
    int loads;         /* groups that it was in */
    bool passed_group;
    bool passed_load;               /* in a group or a pair */
    const struct mb_trial *guilt;   /* the trial that shows its fault, if it is blamed */
    const struct mb_trial *doubt;   /* a bad one that is not explained */
    double sent, received, latency; /* its best figures, or NAN */
};

struct mb_switch_evidence {
    int working;     /* hosts that passed a pair within it */
    int tried, good; /* pairs that left it, each with the uplinks to itself */
    const struct mb_trial *guilt;
};

enum mb_link_state {
    MB_LINK_WAITING, /* for the retests of its ends */
    MB_LINK_TO_REPEAT,
    MB_LINK_BAD,
    MB_LINK_RECOVERED,
};

/* Two hosts that have had a bad trial, which no blamed host or switch explains. */
struct mb_link_evidence {
    const struct mb_trial *worst;
    enum mb_grade grade;
    enum mb_link_state state;
    int tried, bad;
};

/* What is usual for pairs at one distance. */
struct mb_usual {
    size_t pairs;
    double bandwidth, latency; /* NAN with no pairs */
    double least, most;        /* the bandwidth and the latency that a pair may have */
};

struct mb_blame {
    const struct mb_cluster *cluster;
    int adapter;
    struct mb_usual usual[MB_MAX_DISTANCE + 1];
    double least_contended;            /* as least, where pairs share uplinks */
    double min_bandwidth, max_latency; /* the profile's limits, which bind host memory; or 0 */
    double line_rate;                  /* B/s of most hosts' ports, or NAN */
    enum mb_grade *grades;             /* for each of the cluster's trials */
    struct mb_host_evidence *hosts;
    struct mb_switch_evidence *switches;
    struct mb_link_evidence *links;
    size_t link_count;
    const struct mb_trial *partition; /* a bad one, if no two switches can pass a pair */
    size_t *index;
};

void mb_blame_find(struct mb_blame *blame, const struct mb_cluster *cluster, int adapter);
void mb_blame_free(struct mb_blame *blame);

/* Whether a host is up, has passed a pair, and is not blamed. */
bool mb_blame_is_witness(const struct mb_blame *blame, int host);

/* Whether a blamed switch lies between two hosts. */
bool mb_blame_parts(const struct mb_blame *blame, int a, int b);

/* The bandwidth that the profile asks of every pair, or 0. */
double mb_blame_required_bandwidth(const struct mb_blame *blame);

static inline int mb_trial_partner(const struct mb_trial *trial, int host)
{
    return trial->hosts[trial->hosts[0] == host];
}

/* For blame.c: fill in the usual figures, and grade each trial against them. */
void mb_blame_grade(struct mb_blame *blame);

#endif
