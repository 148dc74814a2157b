/* The path that a target's library has chosen, and the settings in force, as a rank finds them. */
#include "harness/host/tuning.h"
#include "harness/host/system.h"
#include "support/memory.h"
#include "support/paths.h"
#include <ctype.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <matchbench/transport.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPEN_MPI "OMPI_MCA_"

/* How a file's lines stand to the environment, and to the files that were read before it. */
enum standing {
    OVERRIDES,
    FILLS_IN,
    IS_EXPORTED, /* whatever reads it sets variables, so a line counts if its variable agrees */
};

static char *trim(char *text)
{
    size_t len = strlen(text);
    while (len > 0 && isspace((unsigned char)text[len - 1]))
        text[--len] = '\0';
    return text + strspn(text, " \t");
}

/* A new object of a file's "NAME = VALUE" lines. A section of ucx.conf with a condition, such as
 * "CPU model=Grace", is for other machines. */
static json_t *read_file(const char *path, const char *prefix)
{
    json_t *lines = json_object();
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return lines;
    char *line = NULL;
    bool in_section = false;
    bool has_condition = false;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        char *value = trim(line);
        if (value[0] == '[') {
            in_section = true;
            has_condition = false;
        }
        char *name = trim(strsep(&value, "="));
        if (value == NULL || !isalpha((unsigned char)name[0]))
            continue;
        has_condition |= in_section && strchr(name, ' ') != NULL;
        name[strcspn(name, ":")] = '\0'; /* mpich.conf has NAME:force */
        struct mb_line variable;
        snprintf(variable.text, sizeof variable.text, "%s%s", prefix, name);
        if (!has_condition && strchr(name, ' ') == NULL)
            json_object_set_new(lines, variable.text, mb_json_text(trim(value)));
    }
    free(line);
    fclose(file);
    return lines;
}

static void add_file(json_t *found, const char *path, const char *prefix, enum standing standing)
{
    json_t *settings = json_object_get(found, "settings");
    json_t *files = json_object_get(found, "files");
    json_t *lines = read_file(path, prefix);
    struct mb_path whole;
    const char *name;
    json_t *value;
    json_object_foreach (lines, name, value) {
        const char *exported = getenv(name);
        bool agrees = exported != NULL && strcmp(exported, json_string_value(value)) == 0;
        bool is_unset = json_object_get(settings, name) == NULL;
        if (json_object_get(files, name) != NULL ||
            !(standing == OVERRIDES || agrees || (standing == FILLS_IN && is_unset)))
            continue;
        json_object_set(settings, name, value);
        json_object_set_new(files, name,
                            mb_json_text(realpath(path, whole.text) != NULL ? whole.text : path));
    }
    json_decref(lines);
}

static void add_file_in(json_t *found, const char *folder, const char *name, const char *prefix,
                        enum standing standing)
{
    struct mb_path path;
    if (folder != NULL && mb_path_format(&path, "%s/%s", folder, name) == MB_OK)
        add_file(found, path.text, prefix, standing);
}

/* The MPI adapter's extensions are texts. */
static const char *ask(mb_ep *ep, const char *name)
{
    void *self;
    const char *text = mb_ep_extension(ep, name, &self);
    return text != NULL ? text : "";
}

static void add_mpi_files(json_t *found, mb_ep *ep)
{
    add_file(found, ask(ep, "mpi.override_file"), OPEN_MPI, OVERRIDES);
    /* From Open MPI 5 on, the launcher reads the user's file. */
    add_file_in(found, getenv("HOME"), ".openmpi/mca-params.conf", OPEN_MPI, IS_EXPORTED);
    char *list = mb_memory_or_exit(strdup(ask(ep, "mpi.parameter_files")));
    for (char *rest = list; rest != NULL;)
        add_file(found, strsep(&rest, ",:"), OPEN_MPI, FILLS_IN);
    free(list);
    add_file(found, "/etc/mpich.conf", "", IS_EXPORTED);
}

static void add_ucx_files(json_t *found)
{
    void *library = dlopen("libucs.so.0", RTLD_LAZY | RTLD_NOLOAD);
    if (library == NULL)
        return;
    const char *const folders[] = {".", getenv("UCX_CONFIG_DIR"), getenv("HOME")};
    for (size_t i = 0; i < MB_COUNT(folders); i++)
        add_file_in(found, folders[i], "ucx.conf", "", FILLS_IN);
    struct mb_path home;
    if (dlinfo(library, RTLD_DI_ORIGIN, home.text) == 0) {
        bool is_the_systems = strncmp(home.text, "/usr/lib", strlen("/usr/lib")) == 0 ||
                              strncmp(home.text, "/lib", strlen("/lib")) == 0;
        add_file_in(found, is_the_systems ? "/" : home.text, "../etc/ucx/ucx.conf", "", FILLS_IN);
    }
    dlclose(library);
}

static bool has_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes != NULL; prefixes++)
        if (strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

json_t *mb_tuning_variables(bool launchers_too)
{
    static const char *const of_libraries[] = {"MB_",        "FI_",    "UCX_", "UCC_",  "MPICH_",
                                               "MPIR_CVAR_", "MV2_",   "MVP_", "PSM2_", "PSM3_",
                                               "HCOLL_",     "SHARP_", NULL};
    static const char *const of_launchers[] = {"OMPI_",  "PRTE_MCA_",       "PMIX_MCA_",
                                               "I_MPI_", "SLURM_MPI_TYPE=", NULL};
    json_t *tuning = json_object();
    for (char **variable = environ; *variable != NULL; variable++)
        if (has_prefix(*variable, of_libraries) ||
            (launchers_too && has_prefix(*variable, of_launchers)))
            mb_environment_add(tuning, *variable);
    return tuning;
}

json_t *mb_tuning_describe(mb_ep *ep, json_t *variables)
{
    const char *path = ask(ep, "mpi.path");
    json_t *found = json_pack("{so so s{}}", "path", mb_json_text_or_null(path), "settings",
                              variables, "files");
    if (mb_ep_attr(ep)->family == MB_FAMILY_MPI)
        add_mpi_files(found, ep);
    if (strstr(path, "=ucx") != NULL || strcmp(mb_ep_attr(ep)->library, "UCX") == 0)
        add_ucx_files(found);
    return found;
}

bool mb_tuning_is_setting(const char *name)
{
    static const char *const of_the_job[] = {
        "OMPI_!(MCA_*)",
        OPEN_MPI "@(orte|ess|pmix|oob|plm|ras|rmaps|routed|hwloc|shmem_RUNTIME|schizo)*",
        OPEN_MPI "@(PREFIXES|cpu_type|initial_wdir|num_procs|mpi_oversubscribe)",
        "@(PMIX|PRTE|SLURM)_*",
        "@(MV2|MVP)_@(COMM_WORLD|NUM_NODES|NODE_ID)*",
        "I_MPI_@(INFO|PIN|HYDRA|JOB)_*",
        "MPI*_@(INTERFACE_HOSTNAME|NETWORK_IFACE)",
    };
    for (size_t i = 0; i < MB_COUNT(of_the_job); i++)
        if (fnmatch(of_the_job[i], name, FNM_EXTMATCH) == 0)
            return false;
    return true;
}
