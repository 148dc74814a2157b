/* A cluster under acceptance: its hosts and switches, what is asked of it, and the trials so far.
 * The planner and the judge read nothing else, so a run can go on from its records. */
#ifndef MB_ACCEPT_CLUSTER_H
#define MB_ACCEPT_CLUSTER_H

#include "impl/util/compiler.h"
#include <jansson.h>
#include <matchbench.h>
#include <stdbool.h>

#define MB_MAX_DISTANCE 7

/* Of a trial. A survey describes one host, a pair is two, and a load is a group. */
enum mb_trial_kind { MB_TRIAL_SURVEY, MB_TRIAL_PAIR, MB_TRIAL_LOAD };
enum mb_trial_purpose {
    MB_PURPOSE_COVER,
    MB_PURPOSE_RETEST, /* of its first host, against one that has passed */
    MB_PURPOSE_REPEAT, /* of the same hosts */
};
enum mb_trial_outcome {
    MB_TRIAL_VOID, /* it says nothing about its hosts */
    MB_TRIAL_DONE,
    MB_TRIAL_NO_START,
    MB_TRIAL_FAILED,
    MB_TRIAL_CORRUPT,
};

/* What a pair runs after its measurements. */
enum mb_trial_extra { MB_EXTRA_CASES = 1, MB_EXTRA_LOAD = 2 };

struct mb_trial {
    enum mb_trial_kind kind;
    enum mb_trial_purpose purpose;
    int adapter;
    int *hosts; /* its own */
    int count;
    unsigned extras;
    bool contended; /* it shares the uplinks of its switches with other trials */

    enum mb_trial_outcome outcome;
    unsigned failed_in;  /* the extra, or 0 */
    double latency;      /* ns; NAN if not measured */
    double bandwidth[2]; /* B/s that each host of a pair sent */
    json_t *detail;      /* a sentence, or NULL */
    json_t *load;        /* the figures of a load, or NULL */
};

struct mb_host {
    char *name;
    int leaf;    /* its switch; 0 with no topology */
    bool absent; /* from this sitting of the run, so it takes no trial */

    /* From its surveys. */
    json_t *own_name, *machine;
    int unanswered; /* surveys that failed since the last one that did not */
    int void_surveys;
    json_t *silence;  /* why the latest of those failed */
    bool has_twin;    /* another name leads to the same host */
    bool owes_survey; /* it has run a trial since its last one */
    json_t *facts;    /* texts, as under "kernel" and "mtu of eth0" */
    json_t *changes;  /* the facts that a later survey found otherwise, as they were */
    json_t *errors_before, *errors;
    json_t *ports; /* under each adapter's name, the port that carried its traffic */
};

struct mb_switch {
    char *name;
    int parent; /* -1 at the top */
};

struct mb_accept_terms {
    uint64_t seed;
    double tolerance; /* the share of the usual bandwidth that a pair may lack */
    bool all_pairs;
    int group_size;                    /* the most hosts in a load; 0 for no load */
    double min_bandwidth, max_latency; /* the profile's limits, or 0 */
    int min_hosts;
    json_t *required; /* as from mb_profile_of_hosts(); borrowed, and may be NULL */
};

struct mb_cluster {
    struct mb_accept_terms terms;
    struct mb_host *hosts;
    int host_count;
    struct mb_switch *switches; /* the first stands for hosts whose switch is not known */
    int switch_count;
    json_t *adapters; /* names; "" is the target's own choice */
    struct mb_trial *trials;
    size_t trial_count, trial_room;
    json_t *places;     /* under each host's name, its index */
    json_t *own_names;  /* the same by the names that they give themselves */
    json_t *machines;   /* under each running kernel's id, a host of it */
    bool share_machine; /* some hosts run on the same processors */
};

/* Zeroed memory, for a count that may be 0. */
void *mb_cluster_alloc(size_t count, size_t size);

/* hosts is a set of names. Both it and the array of adapters are borrowed for the call. */
void mb_cluster_init(struct mb_cluster *cluster, json_t *hosts, json_t *adapters,
                     struct mb_accept_terms terms);
void mb_cluster_free(struct mb_cluster *cluster);

/* Put the hosts on switches, from Slurm's topology.conf or from lines of "HOSTS SWITCH". Hosts that
 * are not the cluster's are passed over. */
mb_status mb_cluster_read_topology(struct mb_cluster *cluster, const char *path);

/* The levels of switches above the hosts' own that a message between them has to climb. */
int mb_cluster_distance(const struct mb_cluster *cluster, int a, int b);

const char *mb_cluster_adapter(const struct mb_cluster *cluster, int adapter);

/* An adapter is tested once more for each kind of device memory, as "mlx5_0 (cuda)". The first
 * gives such a name as a new text, and the second the kind in one. */
json_t *mb_adapter_name(const char *device, enum mb_memory_kind kind);
enum mb_memory_kind mb_adapter_memory(const char *name);

/* A new text with some hosts as a list in Slurm's notation. */
json_t *mb_cluster_list(const struct mb_cluster *cluster, const int *hosts, size_t count);

/* Whether it answered its latest survey, as itself alone. */
bool mb_host_is_up(const struct mb_host *host);

/* A new "trial" record: what was planned, with the fields of result. Takes that reference. */
json_t *mb_trial_record(const struct mb_cluster *cluster, const struct mb_trial *planned,
                        json_t *result);

/* A new result that has no figures. */
json_t *mb_trial_result(enum mb_trial_outcome outcome, const char *format, ...) MB_PRINTF(2, 3);

/* Give a result the fields of another. Takes the reference to more. */
void mb_trial_merge(json_t *result, json_t *more);

/* Take in a "trial" record, or a "retest" record, which forgets all that is known of some hosts.
 * MB_ERR_ARG if it does not fit the cluster. */
mb_status mb_cluster_take(struct mb_cluster *cluster, json_t *record);

#endif
