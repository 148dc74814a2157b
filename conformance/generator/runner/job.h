/* Running random MPI programs from the supervisor. */
#ifndef MB_CONFORMANCE_GENERATOR_RUNNER_JOB_H
#define MB_CONFORMANCE_GENERATOR_RUNNER_JOB_H

#include "conformance/generator/script.h"
#include "conformance/generator/task.h"
#include "conformance/runner/supervisor_case.h"
#include "support/paths.h"

struct mb_generator {
    struct mb_case_result *r;
    struct mb_path object; /* the interpreter */
    struct mb_job *job;
    uint32_t ranks;
    bool spoilt;     /* a program has failed on these ranks */
    json_t *lacking; /* an object with the functions that the library lacks */
    json_t *avoided; /* patterns of variants */
    uint64_t checks;
};

/* A program, and what came of it. */
struct mb_mpi_trial {
    struct mb_mpi_program program;
    bool failed; /* the rest is about that */
    enum mb_cause cause;
    int rank;
    uint32_t step;
    struct mb_mpi_complaint complaint;
    struct mb_job_outcome outcome;
    unsigned runs; /* that it took to fail again on fresh ranks; 0 if it did not */
};

/* See to it that so many ranks are running. */
mb_status mb_generator_start(struct mb_generator *g, uint32_t ranks);

/* End the ranks, and judge how they end unless they are spoilt. */
void mb_generator_stop(struct mb_generator *g);

/* The number of a step that is not sound, needs a function that the library lacks, or is to be
 * avoided; or -1. */
int mb_generator_objection(const struct mb_generator *g, const struct mb_mpi_program *program);

/* Run the trial's program once. patience is as in struct mb_mpi_order. An error means that nothing
 * could be told. */
mb_status mb_generator_run(struct mb_generator *g, uint64_t patience, struct mb_mpi_trial *trial);

/* Replace a failed trial by as small a one as can be found in about so many nanoseconds. */
mb_status mb_generator_shrink(struct mb_generator *g, uint64_t ns, struct mb_mpi_trial *trial);

/* Print a failed trial as a program in plain C. */
void mb_generator_print(FILE *to, const struct mb_mpi_trial *trial, const char *library);

#endif
