/* The supervisor's side of a job: start ranks on a target, give them tasks, and own every
 * deadline. Nothing here calls the target, so no fault in one can hurt the supervisor. */
#ifndef MB_HARNESS_JOB_H
#define MB_HARNESS_JOB_H

#include "harness/place.h"
#include "harness/rank/crash.h"
#include "support/pairing.h"
#include <jansson.h>
#include <matchbench.h>
#include <stdbool.h>

#define MB_JOB_MAX_RANKS 4096
#define MB_DEFAULT_TIMEOUT 3 /* seconds, unless MB_TIMEOUT is set */

struct mb_agents;

/* How ranks are started here, from the command line. NULL and 0 mean the default. */
struct mb_site {
    const char *launcher; /* --launcher */
    const char *mpicc;    /* --mpicc */
    const char *device;   /* --device */
    unsigned memory;      /* --memory, as a set of kinds */
    double timeout;       /* --timeout: seconds with no step on any rank that count as a hang */
    json_t *settings;     /* --with: the variables that launchers and ranks get, by name */

    /* For jobs on chosen hosts, each of which gets the same number of ranks. */
    const char
        *hosts; /* names with commas between, for {hosts}; a shell needs no quotes for them */
    int host_count;
    struct mb_agents *agents; /* that start the ranks in place of the launcher */
    uint64_t patience;        /* seconds for MB_LAUNCH_TIMEOUT, and for opening the target */
};

/* The timeout in seconds that jobs on this site get. */
double mb_site_timeout(const struct mb_site *site);

struct mb_job_spec {
    const struct mb_site *site;
    const char *target; /* as the user typed it; NULL for ranks with no endpoint */
    int ranks;
    bool threads;           /* open the endpoint with MB_OPEN_THREADS */
    bool unconnected;       /* its tasks make its connections, so they get as long as opening */
    const char *const *env; /* extra NAME=VALUE for the ranks, ending with NULL; may be NULL */
    const char *layer;      /* handed to the rank program's wrap function; may be NULL */
    /* The kinds of the test buffers of even and of odd ranks. Unless both are the host's, each rank
     * takes a GPU. A target that does not claim both kinds counts as having refused to open. */
    enum mb_memory_kind memory[2];
};

enum mb_job_state {
    MB_JOB_DONE,        /* every rank returned, or died as it had announced */
    MB_JOB_ABANDONED,   /* a rank called mb_rank_abandon() */
    MB_JOB_HUNG,        /* no step on any rank for the timeout */
    MB_JOB_CRASHED,     /* a rank died unannounced */
    MB_JOB_INTERRUPTED, /* the user asked to stop */
    MB_JOB_SUSPENDED,   /* a rank stayed stopped or its host silent: no fault of the target */
};

/* Where each rank was: the one at fault, and then as many of the others as fit. */
struct mb_job_stacks {
    size_t count, used;
    struct mb_job_stack {
        int rank;
        size_t at; /* in text, where it has a line for each frame, and then a 0 */
    } of[64];
    char text[48 << 10];
};

struct mb_job_outcome {
    enum mb_job_state state;
    int rank;           /* the rank at fault, or -1 */
    char detail[1024];  /* a sentence: which rank, the signal or the time, and its last output */
    const char *ending; /* of a crash: the signal, as "SIGSEGV", or "exit" or "lost" */
    struct mb_rank_place place; /* of that rank */
    struct mb_crash_site crash;
    struct mb_job_stacks stacks; /* of a crash or hang */
    json_t *results; /* after MB_JOB_DONE, one value for each rank; the caller's to free */
};

/* Told of each mb_rank_emit() as it arrives. event is borrowed. */
typedef void mb_job_event_fn(void *context, int rank, json_t *event);

struct mb_job;

/* Start the ranks and have them open the target. A launch that fails is tried again. On an error
 * nothing is left running, and mb_last_error() has the cause. MB_ERR_CANCELLED if the user asked
 * to stop. */
mb_status mb_job_start(const struct mb_job_spec *spec, struct mb_job **job);

/* Whether that error is the target's own clean refusal to open, as for want of a device. A failed
 * launch, a crash or a hang never is. */
bool mb_job_was_refused(mb_status status);

/* Have each pair of ranks exchange a message, with as much time as opening gets, so that making
 * connections is not taken for a hang later. The outcome has no results. */
void mb_job_connect(struct mb_job *job, struct mb_job_outcome *outcome);

/* Rank 0's attributes. */
const struct mb_attr *mb_job_attr(const struct mb_job *job);

/* A new object with the name of each of the ranks' hosts, under a key that no other host has. Ranks
 * 0 and 1 are on different ones if there are several. */
json_t *mb_job_host_names(const struct mb_job *job);

/* A new "target" record for this job. Beyond the record format's fields it has "notes",
 * "limits", "hosts" (a count) and "ranks": each rank's host, device and processor. */
json_t *mb_target_record(const struct mb_job *job);

/* For a job that has GPUs, a new object: the "driver", whether that is a "stand_in", the library's
 * words on its "support", and each rank's "host", "name" and "bus" in "gpus". */
json_t *mb_job_gpus(const struct mb_job *job);

/* A file of the MPI cache as a new value, for mb_mpi_cache_unpack(). NULL if path is, or if every
 * rank is sure to see the file. */
json_t *mb_job_pack_file(const struct mb_job *job, const char *path);

/* Run a task on every rank. args is borrowed, and on_event may be NULL. After any state but
 * MB_JOB_DONE the ranks have been ended. */
void mb_job_run(struct mb_job *job, const char *task, json_t *args, mb_job_event_fn *on_event,
                void *context, struct mb_job_outcome *outcome);

/* Whether a rank or the supervisor was stopped for a time during the latest task. */
bool mb_job_was_paused(struct mb_job *job);

/* Whether the job can take another task: all its ranks live, and its endpoints are open. */
bool mb_job_usable(const struct mb_job *job);

/* End the ranks, politely if they answer, and remove what they leave. The outcome says whether
 * they closed the target cleanly; it has no results. */
void mb_job_finish(struct mb_job *job, struct mb_job_outcome *outcome);

/* Finish the job if need be, with a warning if it closes badly, and free it. job may be NULL. */
void mb_job_stop(struct mb_job *job);

/* Free it without closing the target, as when the ranks are in no defined state. It may be NULL. */
void mb_job_kill(struct mb_job *job);

/* Catch SIGINT, SIGTERM and SIGHUP from now on, and ask whether one has come. */
void mb_interrupt_catch(void);
bool mb_interrupted(void);

#endif
