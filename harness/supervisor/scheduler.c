/* The batch scheduler's allocation that this process runs in. */
#include "harness/supervisor/scheduler.h"
#include "harness/host/system.h"
#include "harness/job.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n"

static size_t count_in_number(const char *text)
{
    long count = strtol(text, NULL, 10);
    return count > 0 ? (size_t)count : 0;
}

/* Add every stride'th word of text to a set. */
static void add_words(json_t *set, const char *text, size_t stride)
{
    for (size_t index = 0; *(text += strspn(text, BLANKS)) != '\0'; index++) {
        char word[256];
        size_t len = strcspn(text, BLANKS);
        snprintf(word, sizeof word, "%.*s", (int)len, text);
        if (index % stride == 0)
            json_object_set_new_nocheck(set, word, json_true());
        text += len;
    }
}

static size_t count_words(const char *text, size_t stride)
{
    json_t *hosts = json_object();
    add_words(hosts, text, stride);
    size_t count = json_object_size(hosts);
    json_decref(hosts);
    return count;
}

static size_t count_in_names(const char *text)
{
    return count_words(text, 1);
}

static size_t count_in_names_and_slots(const char *text)
{
    return count_words(text, 2);
}

/* Each line starts with a host's name, and a host may have many lines. */
static size_t count_in_file(const char *path)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return 0;
    json_t *hosts = json_object();
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;)
        add_words(hosts, line, SIZE_MAX);
    free(line);
    fclose(file);
    size_t count = json_object_size(hosts);
    json_decref(hosts);
    return count;
}

/* A Flux allocation is an instance of its own, with a broker on each host. */
static size_t count_in_flux(const char *uri)
{
    (void)uri;
    FILE *flux = popen("flux getattr size 2>/dev/null", "re"); /* NOLINT(cert-env33-c) */
    if (flux == NULL)
        return 0;
    char text[32];
    size_t count = fgets(text, sizeof text, flux) != NULL ? count_in_number(text) : 0;
    pclose(flux);
    return count;
}

#define MPI_LAUNCHERS "'mpirun --map-by node -n {n}' (Open MPI) or 'mpiexec -ppn 1 -n {n}' (MPICH)"
#define SLURM_LAUNCHER "'srun --overcommit --distribution=cyclic -n {n}'"
#define FLUX_LAUNCHER "'flux run -N 2 -n {n} --taskmap=cyclic'"

/* The first of these variables that is set names the scheduler. */
static const struct {
    const char *scheduler;
    const char *variable;
    size_t (*count_hosts)(const char *value); /* NULL if it only shows that there is one */
    const char *launchers;
} signs[] = {
    {"Slurm", "SLURM_JOB_ID", NULL, SLURM_LAUNCHER},
    {"Slurm", "SLURM_JOB_NUM_NODES", count_in_number, SLURM_LAUNCHER},
    {"PBS", "PBS_NODEFILE", count_in_file, MPI_LAUNCHERS},
    {"LSF", "LSB_MCPU_HOSTS", count_in_names_and_slots, MPI_LAUNCHERS},
    {"LSF", "LSB_HOSTS", count_in_names, MPI_LAUNCHERS},
    {"LSF", "LSB_DJOB_HOSTFILE", count_in_file, MPI_LAUNCHERS},
    {"SGE", "PE_HOSTFILE", count_in_file, MPI_LAUNCHERS},
    {"Flux", "FLUX_JOB_NNODES", count_in_number, FLUX_LAUNCHER},
    {"Flux", "FLUX_URI", count_in_flux, FLUX_LAUNCHER},
};

static struct mb_allocation read_allocation(void)
{
    struct mb_allocation found = {.scheduler = NULL};
    size_t hosts = 0;
    for (size_t i = 0; i < MB_COUNT(signs); i++) {
        const char *value = getenv(signs[i].variable);
        if (value == NULL || *value == '\0' ||
            (found.scheduler != NULL && strcmp(found.scheduler, signs[i].scheduler) != 0))
            continue;
        found.scheduler = signs[i].scheduler;
        found.launchers = signs[i].launchers;
        if (signs[i].count_hosts == NULL)
            continue;
        hosts = hosts != 0 ? hosts : signs[i].count_hosts(value);
        size_t used = strlen(found.variables.text);
        snprintf(found.variables.text + used, sizeof found.variables.text - used, " -u %s",
                 signs[i].variable);
    }
    struct mb_path srun;
    found.has_srun = getenv("SLURM_JOB_ID") != NULL && mb_program_find("srun", &srun);
    if (found.scheduler != NULL)
        found.hosts = (int)mb_min(mb_max(hosts, 1), MB_JOB_MAX_RANKS);
    return found;
}

const struct mb_allocation *mb_allocation(void)
{
    static struct mb_allocation allocation;
    static bool is_read;
    if (!is_read)
        allocation = read_allocation();
    is_read = true;
    return &allocation;
}
