/* The command and the environment that start a job's processes. */
#include "harness/supervisor/launch.h"
#include "harness/host/tuning.h"
#include "harness/mpi/find.h"
#include "harness/mpi/open_mpi.h"
#include "harness/supervisor/agents.h"
#include "harness/supervisor/quote.h"
#include "harness/supervisor/scheduler.h"
#include "impl/util/clock.h"
#include "support/memory.h"
#include <inttypes.h>
#include <matchbench/transport.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct variable {
    const char *name;
    const char *value;
};

/* Some libraries catch a crash as soon as they load, and leave a .btr file. */
static const struct variable for_every_job[] = {
    {"IPATH_NO_BACKTRACE", "1"}, {"HFI_NO_BACKTRACE", "1"}, {NULL, NULL}};

/* Launchers should deal ranks over the hosts, take any number of them, and not bind them. */
static const struct variable for_launchers[] = {
    {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
    {"OMPI_MCA_rmaps_base_mapping_policy", "node"},
    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
    {"PRTE_MCA_rmaps_default_mapping_policy", "node:oversubscribe"},
    {"PRTE_MCA_hwloc_default_binding_policy", "none"},
    {"I_MPI_JOB_RESPECT_PROCESS_PLACEMENT", "0"},
    {"SLURM_CPU_BIND", "none"},
    {"SLURM_OVERLAP", "1"},
    {"SRUN_EXPORT_ENV", "ALL"}, /* or the ticket is lost under sbatch --export=NONE */
    {NULL, NULL},
};

/* The user's own value of a variable always wins. */
static void set_default(json_t *environment, const char *name, const char *value)
{
    if (getenv(name) == NULL)
        json_object_set_new(environment, name, json_string(value));
}

static void set_defaults(json_t *environment, const struct variable *variables)
{
    for (; variables->name != NULL; variables++)
        set_default(environment, variables->name, variables->value);
}

static void set_assignments(json_t *environment, const char *const *assignments)
{
    for (; assignments != NULL && *assignments != NULL; assignments++)
        mb_environment_add(environment, *assignments);
}

bool mb_launch_is_remote(const struct mb_site *site)
{
    return site->launcher != NULL || site->hosts != NULL || mb_allocation()->has_srun;
}

/* Open MPI's launcher does not pass the library path on, and it is needed before a rank can be
 * told. Returns where in the command the option for that goes, or NULL. The option cannot be mixed
 * with a site's own list of variables, which then has the say. */
static const char *place_for_library_path(const char *command)
{
    for (size_t len; getenv("LD_LIBRARY_PATH") != NULL && *command != '\0'; command += len) {
        command += strspn(command, " ");
        len = strcspn(command, " ");
        struct mb_path word;
        if (mb_path_format(&word, "%.*s", (int)len, command) != MB_OK ||
            !mb_open_mpi_is_launcher(word.text))
            continue;
        json_t *list =
            json_object_get(mb_open_mpi_parameters(word.text), "OMPI_MCA_mca_base_env_list");
        bool has_list = json_is_string(list) || strstr(command, "mca_base_env_list") != NULL;
        return has_list ? NULL : command + len;
    }
    return NULL;
}

#define LIBRARY_PATH_OPTION " -x LD_LIBRARY_PATH"

static void write_launcher(FILE *to, const struct mb_site *site, int ranks)
{
    const char *pattern = site->launcher;
    const char *place = place_for_library_path(pattern);
    while (*pattern != '\0') {
        if (strncmp(pattern, "{n}", strlen("{n}")) == 0) {
            fprintf(to, "%d", ranks);
            pattern += strlen("{n}");
        } else if (site->hosts != NULL && strncmp(pattern, "{hosts}", strlen("{hosts}")) == 0) {
            fputs(site->hosts, to);
            pattern += strlen("{hosts}");
        } else {
            fputc(*pattern++, to);
        }
        if (pattern == place)
            fputs(LIBRARY_PATH_OPTION, to);
    }
}

static void choose_launcher(struct mb_launch *launch, const struct mb_job_spec *spec,
                            const struct mb_mpi_library *mpi)
{
    size_t size;
    FILE *to = mb_memory_or_exit(open_memstream(&launch->launcher, &size));
    const char *chosen = spec->site->hosts;
    int hosts = chosen != NULL ? spec->site->host_count : mb_allocation()->hosts;
    if (spec->site->launcher != NULL) {
        write_launcher(to, spec->site, spec->ranks);
    } else if (launch->is_mpi) {
        mb_quote_word(to, mpi->mpiexec.text);
        if (launch->may_leave_host && place_for_library_path(mpi->mpiexec.text) != NULL)
            fputs(LIBRARY_PATH_OPTION, to);
        if (chosen != NULL)
            fprintf(to, " %s %s", mpi->is_hydra ? "-hosts" : "--host", chosen);
        fprintf(to, "%s -n %d", mpi->is_hydra && hosts > 1 ? " -ppn 1" : "", spec->ranks);
    } else {
        fprintf(to, "srun --mpi=none --overcommit --export=ALL --cpu-bind=none -N %d -n %d",
                hosts < spec->ranks ? hosts : spec->ranks, spec->ranks);
        if (chosen != NULL)
            fprintf(to, " -w %s", chosen);
    }
    fputs(" \"$@\"", to);
    if (fclose(to) != 0)
        mb_memory_exhausted();
}

mb_status mb_launch_prepare(struct mb_launch *launch, const struct mb_job_spec *spec)
{
    struct mb_mpi_library mpi = {.is_hydra = false};
    struct mb_path adapter = {""};
    launch->command = "rank";
    launch->is_mpi = spec->target != NULL && mb_mpi_is_target(spec->target);
    launch->may_leave_host = mb_launch_is_remote(spec->site);
    if (spec->site->device != NULL)
        launch->device = mb_memory_or_exit(strdup(spec->site->device));
    if (launch->is_mpi) {
        mb_status status = mb_mpi_find(spec->target, spec->site, &mpi);
        if (status == MB_OK)
            status = mb_mpi_compile_adapter(&mpi, spec->site, &adapter);
        if (status != MB_OK)
            return status;
        /* Under other schedulers too, mpiexec spreads the ranks by itself. */
        launch->may_leave_host |= mb_allocation()->scheduler != NULL;
        const char *beside = mpi.mpiexec.text[0] != '\0' ? mpi.mpiexec.text : mpi.mpicc.text;
        launch->parameters = mb_open_mpi_parameters(mpi.is_hydra ? "" : beside);
        launch->may_be_killed = !launch->may_leave_host && !mpi.is_hydra;
    }
    if (spec->target != NULL && asprintf(&launch->target, "%s%s", launch->is_mpi ? "plugin:" : "",
                                         launch->is_mpi ? adapter.text : spec->target) < 0)
        mb_memory_exhausted();
    if (spec->site->agents == NULL && (launch->is_mpi || launch->may_leave_host))
        choose_launcher(launch, spec, &mpi);
    return MB_OK;
}

void mb_launch_free(struct mb_launch *launch)
{
    free(launch->device);
    free(launch->target);
    free(launch->launcher);
}

/* Open MPI loses its only channel if a site's file excludes interfaces and we include one. From 5.0
 * on, ompi_info does not show whether one does. */
static void keep_launcher_to_loopback(json_t *environment, const struct mb_launch *launch)
{
    set_default(environment, "HYDRA_IFACE", "lo");
    if (json_is_null(json_object_get(launch->parameters, "OMPI_MCA_oob_tcp_if_exclude")) &&
        json_is_null(json_object_get(launch->parameters, "OMPI_MCA_oob_tcp_if_include")))
        set_default(environment, "OMPI_MCA_oob_tcp_if_include", "lo");
}

/* Slurm describes an allocation, and a step such as `srun --pty bash`, in the same variables that
 * srun reads as options. */
static void override_slurm(json_t *environment, const struct mb_site *site)
{
    if (site->hosts != NULL && site->launcher != NULL && getenv("SLURM_JOB_ID") != NULL) {
        json_object_set_new(environment, "SLURM_NNODES", json_sprintf("%d", site->host_count));
        json_object_set(environment, "SLURM_JOB_NUM_NODES",
                        json_object_get(environment, "SLURM_NNODES"));
    }
    mb_environment_add(environment, "SLURM_DISTRIBUTION=cyclic");
    if (getenv("SLURM_STEP_ID") != NULL)
        mb_environment_add(environment, "SLURM_CPU_BIND=none");
}

static json_t *launcher_environment(const struct mb_launch *launch, const struct mb_job_spec *spec)
{
    json_t *environment = json_object();
    set_defaults(environment, for_every_job);
    if (launch->launcher != NULL) {
        set_defaults(environment, for_launchers);
        override_slurm(environment, spec->site);
    }
    if (launch->launcher != NULL && !launch->may_leave_host)
        keep_launcher_to_loopback(environment, launch);
    json_object_update(environment, spec->site->settings);
    set_assignments(environment, spec->env);
    return environment;
}

mb_status mb_launch_start(const struct mb_launch *launch, const struct mb_job_spec *spec,
                          const struct mb_ticket *ticket, struct mb_launcher_guard *guard)
{
    struct mb_path program;
    struct mb_path scratch;
    mb_status status = mb_path_program(&program);
    if (status == MB_OK)
        status = mb_path_format(&scratch, "%s/matchbench-%s", mb_temporary_folder(), ticket->id);
    if (status != MB_OK)
        return status;
    const char *const argv[] = {"/bin/sh",       "-c", launch->launcher, "sh", program.text,
                                launch->command, NULL};
    struct mb_launcher_guard_plan plan = {argv + 4, spec->ranks, launcher_environment(launch, spec),
                                          NULL};
    if (launch->launcher != NULL) {
        plan.argv = argv;
        plan.copies = 1;
        /* Session files go where the launcher guard can remove them. Other hosts would be told of
         * this folder too, and either lack it or make one that stays. */
        if (!launch->may_leave_host)
            plan.scratch = scratch.text;
    }
    json_object_set_new(plan.environment, MB_TICKET_VARIABLE,
                        json_string(mb_ticket_format(ticket).text));
    status = spec->site->agents != NULL ? mb_agents_order(spec->site, spec->ranks, plan.environment)
                                        : mb_launcher_guard_start(&plan, guard);
    json_decref(plan.environment);
    return status;
}

static mb_status run_shell(const struct mb_launcher_guard_plan *plan, double seconds,
                           int *wait_status)
{
    struct mb_launcher_guard guard;
    mb_status status = mb_launcher_guard_start(plan, &guard);
    if (status != MB_OK)
        return status;
    mb_launcher_guard_await(&guard, (uint64_t)(seconds * MB_SECOND));
    /* A launcher that is asked to stop removes what its ranks leave. */
    if (guard.exits == 0)
        kill(-guard.pid, SIGTERM);
    mb_launcher_guard_stop(&guard, guard.exits > 0);
    *wait_status = guard.wait_status;
    if (mb_interrupted())
        return mb_fail(MB_ERR_CANCELLED, "interrupted");
    if (guard.exits == 0 && guard.output.len > 0)
        return mb_fail(MB_ERR_SYSTEM, "%s", mb_output_tail_line(&guard.output).text);
    return guard.exits > 0 ? MB_OK : MB_PENDING;
}

mb_status mb_launch_shell(const struct mb_job_spec *spec, const char *command, double seconds,
                          int *wait_status)
{
    struct mb_launch launch = {0};
    struct mb_path scratch;
    mb_status status = spec->ranks > 0 ? mb_launch_prepare(&launch, spec) : MB_OK;
    if (status == MB_OK)
        status = mb_path_format(&scratch, "%s/matchbench-%d-%" PRIx64, mb_temporary_folder(),
                                (int)getpid(), mb_clock_ns());
    if (status == MB_OK) {
        char *script;
        if (asprintf(&script, "ulimit -c 0; launch() {\n%s\n}; %s", launch.launcher ?: "\"$@\"",
                     command) < 0)
            mb_memory_exhausted();
        struct mb_launcher_guard_plan plan = {
            (const char *const[]){"/bin/sh", "-c", script, NULL}, 1,
            spec->ranks > 0 ? launcher_environment(&launch, spec) : NULL,
            spec->ranks > 0 && !launch.may_leave_host ? scratch.text : NULL};
        /* Open MPI would wait a second or two before it ends the ranks of a job that has failed. */
        if (launch.is_mpi)
            set_default(plan.environment, "OMPI_MCA_odls_base_sigkill_timeout", "0");
        status = run_shell(&plan, seconds, wait_status);
        json_decref(plan.environment);
        free(script);
    }
    mb_launch_free(&launch);
    return status;
}

json_t *mb_launch_rank_environment(const struct mb_job_spec *spec)
{
    json_t *environment = mb_tuning_variables(false);
    json_object_update(environment, spec->site->settings);
    set_assignments(environment, spec->env);
    return environment;
}
