/* What the supervisor does for cases that the site's mpicc builds. */
#include "conformance/faults/fault.h"
#include "conformance/runner/state.h"
#include "harness/mpi/find.h"
#include <string.h>

#define LEAST_THRESHOLD 64
#define GREATEST_THRESHOLD (4 << 20)

bool mb_site_cases_are_planted(const struct mb_certify *options, const char *folder)
{
    const struct mb_fault *fault = NULL;
    if (options->layer != NULL)
        mb_fault_find(options->layer, &fault);
    return fault != NULL && fault->site != NULL && strcmp(fault->site, folder) == 0;
}

mb_status mb_site_cases_build(const struct mb_certify_state *run, const char *folder,
                              struct mb_path *object)
{
    const struct mb_certify *options = run->options;
    bool planted = mb_site_cases_are_planted(options, folder);
    return mb_mpi_compile_cases(options->target, options->site, folder, planted, object);
}

void mb_site_cases_try(struct mb_case_result *trial, struct mb_certify_state *run,
                       const struct mb_case_def *def)
{
    mb_jobs_close(run, NULL);
    struct mb_certify_state own = *run;
    struct mb_records records = {0};
    own.records = &records;
    own.rejected = true; /* so that it may be cut short */
    own.hangs = 0;
    own.hosts = json_copy(run->hosts);
    own.closing = trial;
    mb_case_result_begin(trial, &own, def);
    mb_resume_case(trial, def->ranks);
    mb_jobs_kill(&own);
    mb_records_free(&records);
    json_decref(own.hosts);
    trial->run = run;
}

/* MPI_T makes some libraries load components that they had rejected, so no case runs in these
 * ranks. A library that cannot answer has nothing to tell. */
const json_t *mb_site_cases_variables(struct mb_certify_state *run)
{
    if (run->variables == NULL) {
        struct mb_case_result trial;
        mb_site_cases_try(&trial, run, mb_case_in_role(MB_CASE_READS_VARIABLES));
        run->variables = json_incref(trial.notes);
        mb_case_result_drop(&trial);
    }
    return run->variables;
}

void mb_site_cases_thresholds(struct mb_certify_state *run, size_t *thresholds, size_t most)
{
    json_t *variables = (json_t *)mb_site_cases_variables(run), *value;
    json_int_t last = LEAST_THRESHOLD - 1;
    for (size_t i = 0; i < most; i++) {
        json_int_t next = GREATEST_THRESHOLD + 1;
        const char *name;
        json_object_foreach (variables, name, value)
            if (json_integer_value(value) > last)
                next = mb_min(next, json_integer_value(value));
        if (next > GREATEST_THRESHOLD)
            return;
        thresholds[i] = last = next;
    }
}
