/* Which of its paths the MPI library has chosen, and which files it takes settings from.
 *
 * MPI_T is not used. It cannot tell a setting from a default, and in Open MPI starting it loads
 * every component that MPI_Init has turned down into the process under test. */
#include "adapter.h"
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIST_BYTES 256
#define DUMP_PARSABLE 1 /* Open MPI's MCA_BASE_VAR_DUMP_PARSABLE */

struct open_mpi {
    char pml[LIST_BYTES];
    char mtl[LIST_BYTES];
    char btl[LIST_BYTES];
    char override_file[PATH_MAX];
    char files[4 * PATH_MAX];
};

/* How libfabric's struct fi_fabric_attr starts, in every release. */
struct fabric_attr {
    void *fabric;
    char *name;
    char *provider;
};

static char providers[LIST_BYTES];
static pthread_mutex_t providers_lock = PTHREAD_MUTEX_INITIALIZER;

static bool lists(const char *list, const char *item)
{
    size_t len = strlen(item);
    for (const char *at = list; len != 0 && (at = strstr(at, item)) != NULL; at++)
        if ((at == list || at[-1] == ',') && (at[len] == ',' || at[len] == '\0'))
            return true;
    return false;
}

static void add_item(char list[LIST_BYTES], const char *item)
{
    size_t len = strlen(list);
    if (!lists(list, item))
        snprintf(list + len, LIST_BYTES - len, "%s%s", len != 0 ? "," : "", item);
}

/* No MPI call names the libfabric provider. The adapter is loaded ahead of libfabric, so the
 * library's call comes here, and is passed on unchanged. */
int fi_fabric(struct fabric_attr *attr, void **fabric, void *context);
int fi_fabric(struct fabric_attr *attr, void **fabric, void *context)
{
    static _Thread_local int depth; /* a layered provider opens the one below it */
    int (*real)(struct fabric_attr *, void **, void *) = dlsym(RTLD_NEXT, "fi_fabric");
    if (real == NULL) /* it came with a component of the library */
        real = dlsym(dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD), "fi_fabric");
    depth++;
    int result = real(attr, fabric, context);
    if (--depth == 0 && result == 0 && attr->provider != NULL) {
        pthread_mutex_lock(&providers_lock);
        add_item(providers, attr->provider);
        pthread_mutex_unlock(&providers_lock);
    }
    return result;
}

/* line is "mca:FRAMEWORK:COMPONENT:param:NAME:value:VALUE". Only a component that is still open
 * has variables, and each has one for its version. */
static void read_variable(const char *line, struct open_mpi *found)
{
    char framework[32], component[64], name[128];
    int at = 0;
    if (sscanf(line, "mca:%31[^:]:%63[^:]:param:%127[^:]:value:%n", framework, component, name,
               &at) != 3 ||
        at == 0)
        return;
    const char *value = line + at + (line[at] == '"');
    int len = (int)strcspn(value, "\"");
    if (strcmp(name, "mca_base_override_param_file") == 0)
        snprintf(found->override_file, sizeof found->override_file, "%.*s", len, value);
    else if (strcmp(name, "mca_base_param_files") == 0)
        snprintf(found->files, sizeof found->files, "%.*s", len, value);
    else if (strstr(name, "_major_version") == NULL)
        return;
    else if (strcmp(framework, "pml") == 0)
        add_item(found->pml, component);
    else if (strcmp(framework, "mtl") == 0)
        add_item(found->mtl, component);
    else if (strcmp(framework, "btl") == 0)
        add_item(found->btl, component);
}

/* These are the calls behind ompi_info, and only read. Another library has neither. */
static void ask_open_mpi(struct open_mpi *found)
{
    int (*count)(void) = dlsym(RTLD_DEFAULT, "mca_base_var_get_count");
    int (*dump)(int, char ***, int) = dlsym(RTLD_DEFAULT, "mca_base_var_dump");
    for (int i = 0; count != NULL && dump != NULL && i < count(); i++) {
        char **lines = NULL;
        if (dump(i, &lines, DUMP_PARSABLE) != 0)
            continue;
        bool is_synonym = false;
        for (char **line = lines; *line != NULL; line++)
            is_synonym |= strstr(*line, ":synonym_of:") != NULL;
        for (char **line = lines; *line != NULL; line++) {
            if (!is_synonym)
                read_variable(*line, found);
            free(*line);
        }
        free((void *)lines);
    }
}

static void write_part(FILE *to, const char *name, const char *value)
{
    if (value[0] != '\0')
        fprintf(to, "%s%s=%s", ftell(to) != 0 ? " " : "", name, value);
}

/* Components stay open that the PML does not send through. */
static void write_open_mpi(FILE *to, const struct open_mpi *found)
{
    const char *mtl = lists(found->pml, "cm") ? found->mtl : "";
    const char *btl = lists(found->pml, "ob1") ? found->btl : "";
    write_part(to, "pml", found->pml);
    write_part(to, "mtl", mtl);
    write_part(to, "btl", btl);
    write_part(to, "provider", lists(mtl, "ofi") || lists(btl, "ofi") ? providers : "");
}

/* MPICH and its heirs list what they were built with, as in "Device: ch4:ucx ofi". The first is
 * the default, and only ofi opens a fabric. */
static void write_mpich(FILE *to)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(text, &length);
    const char *line = strstr(text, "Device:");
    char device[32] = "";
    char first[32] = "";
    if (line != NULL)
        sscanf(line, "Device: %31[^: \n]:%31[^:, \n]", device, first);
    bool is_ch4 = strcmp(device, "ch4") == 0;
    const char *asked = getenv("MPIR_CVAR_CH4_NETMOD");
    const char *netmod = is_ch4 && asked != NULL && asked[0] != '\0' ? asked : first;
    write_part(to, "device", device);
    write_part(to, is_ch4 ? "netmod" : "channel", is_ch4 && providers[0] != '\0' ? "ofi" : netmod);
    write_part(to, "provider", providers);
}

const char *mb_mpi_describe(const char *name)
{
    static struct open_mpi open_mpi;
    static char path[4 * LIST_BYTES];
    if (strcmp(name, "mpi.override_file") == 0)
        return open_mpi.override_file;
    if (strcmp(name, "mpi.parameter_files") == 0)
        return open_mpi.files;
    FILE *to = strcmp(name, "mpi.path") == 0 ? fmemopen(path, sizeof path, "w") : NULL;
    if (to == NULL)
        return NULL;
    ask_open_mpi(&open_mpi);
    if (open_mpi.pml[0] != '\0')
        write_open_mpi(to, &open_mpi);
    else
        write_mpich(to);
    fclose(to);
    return path;
}
