/* The command and the environment that start a job's processes. */
#include "harness/launch.h"
#include "harness/mpi_library.h"
#include "harness/quote.h"
#include "results/memory.h"
#include <matchbench/transport.h>
#include <net/if.h>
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
    {"SLURM_CPU_BIND", "none"},
    {"SLURM_DISTRIBUTION", "cyclic"},
    {"SLURM_OVERLAP", "1"},
    {NULL, NULL},
};

static const struct variable for_local_launchers[] = {
    {"OMPI_MCA_oob_tcp_if_include", "lo"},
    {"HYDRA_IFACE", "lo"},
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

static void set_assignment(json_t *environment, const char *assignment)
{
    size_t len = strcspn(assignment, "=");
    char *name = mb_memory_or_exit(strndup(assignment, len));
    if (assignment[len] == '=')
        json_object_set_new(environment, name, json_string(assignment + len + 1));
    free(name);
}

static void set_assignments(json_t *environment, const char *const *assignments)
{
    for (; assignments != NULL && *assignments != NULL; assignments++)
        set_assignment(environment, *assignments);
}

int mb_launch_slurm_hosts(void)
{
    const char *nodes = getenv("SLURM_JOB_NUM_NODES");
    struct mb_path srun;
    if (getenv("SLURM_JOB_ID") == NULL || !mb_program_find("srun", &srun))
        return 0;
    long count = nodes != NULL ? strtol(nodes, NULL, 10) : 1;
    return (int)mb_min(count > 1 ? (size_t)count : 1, MB_JOB_MAX_RANKS);
}

bool mb_launch_is_remote(const struct mb_site *site)
{
    return site->launcher != NULL || mb_launch_slurm_hosts() > 0;
}

static void write_launcher(FILE *to, const char *pattern, int ranks)
{
    for (const char *mark; (mark = strstr(pattern, "{n}")) != NULL; pattern = mark + strlen("{n}"))
        fprintf(to, "%.*s%d", (int)(mark - pattern), pattern, ranks);
    fputs(pattern, to);
}

static mb_status choose_launcher(struct mb_launch *launch, const struct mb_job_spec *spec,
                                 const struct mb_mpi *mpi)
{
    size_t size;
    FILE *to = open_memstream(&launch->launcher, &size);
    if (to == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for the launcher's command");
    int slurm_hosts = mb_launch_slurm_hosts();
    if (spec->site->launcher != NULL) {
        write_launcher(to, spec->site->launcher, spec->ranks);
    } else if (launch->is_mpi) {
        mb_quote_word(to, mpi->mpiexec.text);
        fprintf(to, "%s -n %d", mpi->is_hydra && slurm_hosts > 1 ? " -ppn 1" : "", spec->ranks);
    } else {
        fprintf(to, "srun --mpi=none --overcommit -N %d -n %d",
                slurm_hosts < spec->ranks ? slurm_hosts : spec->ranks, spec->ranks);
    }
    /* Open MPI's launcher does not pass this on, and it is needed before a rank can be told. */
    const char *given = spec->site->launcher;
    if (given != NULL && strstr(given, "mpi") != NULL && getenv("LD_LIBRARY_PATH") != NULL)
        fputs(" env \"LD_LIBRARY_PATH=$LD_LIBRARY_PATH\"", to);
    fputs(" \"$@\"", to);
    if (fclose(to) != 0)
        return mb_fail(MB_ERR_NOMEM, "no memory for the launcher's command");
    return MB_OK;
}

mb_status mb_launch_prepare(struct mb_launch *launch, const struct mb_job_spec *spec)
{
    struct mb_mpi mpi = {.is_hydra = false};
    struct mb_path adapter = {""};
    launch->is_mpi = spec->target != NULL && mb_mpi_is_target(spec->target);
    launch->may_leave_host = mb_launch_is_remote(spec->site);
    if (spec->site->device != NULL)
        launch->device = mb_memory_or_exit(strdup(spec->site->device));
    if (launch->is_mpi) {
        mb_status status = mb_mpi_find(spec->target, spec->site, &mpi);
        if (status == MB_OK)
            status = mb_mpi_adapter(&mpi, spec->site, &adapter);
        if (status != MB_OK)
            return status;
        /* Under other schedulers too, mpiexec spreads the ranks by itself. */
        launch->may_leave_host |= getenv("PBS_NODEFILE") || getenv("LSB_HOSTS");
        launch->may_be_killed = !launch->may_leave_host && !mpi.is_hydra;
    }
    if (spec->target != NULL && asprintf(&launch->target, "%s%s", launch->is_mpi ? "plugin:" : "",
                                         launch->is_mpi ? adapter.text : spec->target) < 0) {
        launch->target = NULL;
        return mb_fail(MB_ERR_NOMEM, "no memory for the target's name");
    }
    return launch->is_mpi || launch->may_leave_host ? choose_launcher(launch, spec, &mpi) : MB_OK;
}

void mb_launch_free(struct mb_launch *launch)
{
    free(launch->device);
    free(launch->target);
    free(launch->launcher);
}

static json_t *launcher_environment(const struct mb_launch *launch, const struct mb_job_spec *spec)
{
    json_t *environment = json_object();
    set_defaults(environment, for_every_job);
    if (launch->launcher != NULL)
        set_defaults(environment, for_launchers);
    if (launch->launcher != NULL && !launch->may_leave_host)
        set_defaults(environment, for_local_launchers);
    set_assignments(environment, spec->env);
    return environment;
}

mb_status mb_launch_start(const struct mb_launch *launch, const struct mb_job_spec *spec,
                          const struct mb_ticket *ticket, struct mb_warden *warden)
{
    struct mb_path program;
    struct mb_path scratch;
    mb_status status = mb_path_program(&program);
    if (status == MB_OK)
        status = mb_path_format(&scratch, "%s/matchbench-%s", mb_temporary_folder(), ticket->id);
    if (status != MB_OK)
        return status;
    const char *const argv[] = {"/bin/sh", "-c", launch->launcher, "sh", program.text,
                                "rank",    NULL};
    struct mb_warden_plan plan = {argv + 4, spec->ranks, launcher_environment(launch, spec), NULL};
    if (launch->launcher != NULL) {
        plan.argv = argv;
        plan.copies = 1;
        /* Session files go where the warden can remove them. Slurm would make this folder on
         * every host, and cleans up after a job by itself. */
        if (getenv("SLURM_JOB_ID") == NULL && strstr(launch->launcher, "srun") == NULL)
            plan.scratch = scratch.text;
    }
    if (json_object_set_new(plan.environment, MB_TICKET_VARIABLE,
                            json_string(mb_ticket_format(ticket).text)) != 0)
        status = mb_fail(MB_ERR_NOMEM, "no memory for the ranks' environment");
    else
        status = mb_warden_start(&plan, warden);
    json_decref(plan.environment);
    return status;
}

static bool has_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes != NULL; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

json_t *mb_launch_tuning(bool launchers_too)
{
    static const char *const of_libraries[] = {"MB_",        "FI_",   "UCX_",  "MPICH_",
                                               "MPIR_CVAR_", "PSM2_", "PSM3_", NULL};
    static const char *const of_launchers[] = {"OMPI_", "PRTE_MCA_", "I_MPI_", NULL};
    json_t *tuning = json_object();
    for (char **variable = environ; *variable != NULL; variable++)
        if (has_prefix(*variable, of_libraries) ||
            (launchers_too && has_prefix(*variable, of_launchers)))
            set_assignment(tuning, *variable);
    return tuning;
}

/* An MPI library has no call for choosing a device, only the variables of what lies below it. */
static void steer_mpi(json_t *environment, const char *device)
{
    set_default(environment, "UCX_NET_DEVICES", device);
    if (if_nametoindex(device) == 0)
        return;
    set_default(environment, "FI_TCP_IFACE", device);
    set_default(environment, "FI_SOCKETS_IFACE", device);
    if (getenv("OMPI_MCA_btl_tcp_if_exclude") == NULL)
        set_default(environment, "OMPI_MCA_btl_tcp_if_include", device);
}

json_t *mb_launch_rank_environment(const struct mb_launch *launch, const struct mb_job_spec *spec,
                                   int hosts)
{
    json_t *environment = mb_launch_tuning(false);
    const char *device = spec->site->device;
    if (launch->is_mpi && (device != NULL || hosts == 1))
        steer_mpi(environment, device != NULL ? device : "lo");
    set_assignments(environment, spec->env);
    return environment;
}
