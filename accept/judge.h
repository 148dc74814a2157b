/* The verdict on a cluster. A host is cleared or drained only on evidence, and is otherwise
 * unjudged. */
#ifndef MB_ACCEPT_JUDGE_H
#define MB_ACCEPT_JUDGE_H

#include "accept/cluster.h"
#include "results/verdict/exit_status.h"

/* A later one outweighs an earlier one. */
enum mb_host_verdict { MB_HOST_CLEARED, MB_HOST_UNJUDGED, MB_HOST_DRAIN, MB_HOST_VERDICTS };

extern const char *const mb_host_verdict_words[];

struct mb_host_finding {
    enum mb_host_verdict verdict;
    json_t *reasons; /* sentences, for that verdict */
    json_t *notes;
    json_t *adapters; /* each "adapter", "port", "sent", "received", "latency" and "pairs" */
};

struct mb_acceptance {
    const struct mb_cluster *cluster;
    struct mb_host_finding *hosts;
    size_t counts[MB_HOST_VERDICTS];
    /* What is no single host's. A fault has a "kind" ("link", "switch" or "fabric"), a "name" and
     * a "text". The other two are sentences. */
    json_t *faults, *doubts, *notes;
    json_t *figures; /* each "adapter", "distance", "pairs", "bandwidth" and "latency" */
    json_t *loads;   /* the figures of each group, with its "adapter" and "hosts" */
};

/* finished says that the planner has no more to try. */
void mb_acceptance_judge(struct mb_acceptance *acceptance, const struct mb_cluster *cluster,
                         bool finished);
void mb_acceptance_free(struct mb_acceptance *acceptance);

enum mb_exit mb_acceptance_exit(const struct mb_acceptance *acceptance);

/* A new text with the hosts that have a verdict, in Slurm's notation. */
json_t *mb_acceptance_list(const struct mb_acceptance *acceptance, enum mb_host_verdict verdict);

/* For the judge's own files. Each takes the reference to its sentence. */
void mb_acceptance_mark(struct mb_acceptance *acceptance, int host, enum mb_host_verdict verdict,
                        json_t *reason);
void mb_acceptance_fault(struct mb_acceptance *acceptance, const char *kind, const char *name,
                         json_t *text);
void mb_acceptance_judge_adapter(struct mb_acceptance *acceptance, int adapter);
void mb_acceptance_judge_facts(struct mb_acceptance *acceptance);

#endif
