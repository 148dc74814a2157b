/* Threads that call MPI, and leave what they find for the main thread to report. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_THREAD_TEAM_H
#define MB_CONFORMANCE_CASES_MPI_SITE_THREAD_TEAM_H

#include "conformance/cases/mpi/site/site.h"
#include <pthread.h>
#include <stdatomic.h>

#define THREADS 4

struct worker {
    struct team *team;
    int index;
    int rank, peer;
    MPI_Comm comm; /* the thread's own, or the same for all */
    void *shared;
    uint64_t seed; /* the same for every thread of both ranks */
};

typedef void work_fn(struct worker *w);

/* Run THREADS threads to their ends. own_comms gives each a communicator of its own. */
void run_team(struct mb_case *c, work_fn *work, void *shared, bool own_comms);

/* How many rounds to run, given the number for a default run. */
int scaled(struct mb_case *c, int rounds);
int rounds_of(const struct worker *w, int rounds);

/* Wait for the other threads of this rank. */
void meet(struct worker *w);

/* As CALL() and POLL(). An error ends the thread and the variant. */
#define DO(function, ...) (step(w), check_code(w, #function ".error", function(__VA_ARGS__)))
#define ASK(function, ...) check_code(w, #function ".error", function(__VA_ARGS__))
void step(struct worker *w);
void check_code(struct worker *w, const char *check, int code);

/* As mb_case_expect_equal(). The strings must be literals. */
bool expect(struct worker *w, const char *check, const char *what, int64_t seen, int64_t expected);

/* End the thread and the variant, after a failed check that leaves the threads out of step. */
void require(struct worker *w, bool holds);

/* Poll a request, giving way to other threads. */
void await(struct worker *w, MPI_Request *request, MPI_Status *status);

/* A message that its number names. Most are short, and one in eight is long. */
#define LONGEST 100000
struct mb_payload message(const struct worker *w, int number);
void expect_message(struct worker *w, const void *buf, const MPI_Status *status, int number);

/* Memory that lasts until the threads have ended. */
void *buffer_of(struct worker *w, size_t len);

#endif
