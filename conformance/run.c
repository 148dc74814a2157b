/* The jobs and the time of one target's run. */
#include "conformance/run.h"
#include <string.h>

/* Time lost, in timeouts. After the first mark a hang is given less time, and after the second a
 * case that hangs is not resumed. */
#define IMPATIENT_AFTER 3
#define HURRIED_AFTER 22
#define SHORT_TIMEOUT_SHARE (1.0 / 3)

const struct mb_certify *mb_drive_options(const struct mb_drive *d)
{
    return d->run->options;
}

const struct mb_attr *mb_drive_attr(const struct mb_drive *d)
{
    return &d->run->attr;
}

void mb_run_list_env(const struct mb_run *run, const struct mb_case_def *def,
                     const char *env[MB_MAX_ENV])
{
    size_t count = 0;
    if (run->setting != NULL)
        env[count++] = run->setting;
    for (size_t i = 0; def->env != NULL && def->env[i] != NULL && count < MB_MAX_ENV - 1; i++)
        env[count++] = def->env[i];
    env[count] = NULL;
}

struct mb_job_spec mb_drive_spec(const struct mb_drive *d, int ranks)
{
    return (struct mb_job_spec){
        .site = &d->run->site,
        .target = d->run->options->target,
        .ranks = ranks,
        .threads = d->def->threads,
        .env = d->env,
        .layer = d->run->options->layer,
    };
}

static bool job_suits(const struct mb_run *run, const struct mb_case_def *def, int ranks)
{
    return run->job != NULL && mb_job_usable(run->job) && run->job_ranks == ranks && !def->fresh &&
           run->job_def->threads == def->threads && run->job_def->env == def->env;
}

mb_status mb_run_start_job(struct mb_drive *d, int ranks)
{
    struct mb_run *run = d->run;
    const struct mb_case_def *def = d->def;
    if (job_suits(run, def, ranks))
        return MB_OK;
    mb_run_stop_job(run);
    mb_run_list_env(run, def, run->job_env);
    struct mb_job_spec spec = mb_drive_spec(d, ranks);
    spec.env = run->job_env;
    run->job_def = def;
    run->job_ranks = ranks;
    return mb_job_start(&spec, &run->job);
}

void mb_run_stop_job(struct mb_run *run)
{
    mb_job_stop(run->job);
    run->job = NULL;
}

void mb_run_spoil(struct mb_run *run, mb_status status)
{
    if (run->status != MB_OK)
        return;
    run->status = status;
    snprintf(run->cause, sizeof run->cause, "%s", mb_last_error());
}

void mb_run_lose(struct mb_run *run, double seconds, bool advisory)
{
    *(advisory ? &run->lost_to_advisories : &run->lost) += seconds;
    if (run->lost + run->lost_to_advisories > IMPATIENT_AFTER * run->patience &&
        run->patience == MB_DEFAULT_TIMEOUT)
        run->site.timeout = SHORT_TIMEOUT_SHARE * run->patience;
}

bool mb_drive_hurried(const struct mb_drive *d)
{
    return d->run->lost > HURRIED_AFTER * d->run->patience;
}

bool mb_run_over(const struct mb_run *run)
{
    return mb_interrupted() || (run->failed && run->options->stop_at_failure);
}
