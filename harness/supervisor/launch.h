/* The command and the environment that start a job's processes. */
#ifndef MB_HARNESS_SUPERVISOR_LAUNCH_H
#define MB_HARNESS_SUPERVISOR_LAUNCH_H

#include "harness/control/listener.h"
#include "harness/job.h"
#include "harness/supervisor/launcher_guard.h"

struct mb_launch {
    char *target;        /* what the ranks open: for an MPI library, its adapter as a plug-in */
    char *launcher;      /* a shell command with {n} filled in; NULL to start the ranks directly */
    const char *command; /* of matchbench, which it starts: "rank" unless the caller changes it */
    char *device;        /* what --device asked for, or NULL */
    json_t *parameters;  /* for an MPI target, as from mb_open_mpi_parameters(); borrowed */
    bool is_mpi;         /* the launcher's rank numbers are binding */
    bool may_leave_host; /* it may start ranks on other hosts */
    bool may_be_killed;  /* it leaves nothing outside its TMPDIR if it is killed */
};

/* Whether this site's jobs go through a launcher: its own, or srun in a Slurm allocation. */
bool mb_launch_is_remote(const struct mb_site *site);

/* Choose the launcher, and build an MPI target's adapter. Free it after an error too. */
mb_status mb_launch_prepare(struct mb_launch *launch, const struct mb_job_spec *spec);
void mb_launch_free(struct mb_launch *launch);

mb_status mb_launch_start(const struct mb_launch *launch, const struct mb_job_spec *spec,
                          const struct mb_ticket *ticket, struct mb_launcher_guard *guard);

/* Run a shell command. If spec has ranks, `launch PROGRAM...` in it starts them as a job's would be
 * started; with no launcher there is one. MB_PENDING if it had to be ended after so long. */
mb_status mb_launch_shell(const struct mb_job_spec *spec, const char *command, double seconds,
                          int *wait_status);

/* A new object of the variables that every rank gets. An MPI rank adds some: see steer.h. */
json_t *mb_launch_rank_environment(const struct mb_job_spec *spec);

#endif
