/* What must be known of an Open MPI installation before one of its parameters is set. */
#include "harness/mpi/open_mpi.h"
#include "harness/host/system.h"
#include "harness/supervisor/quote.h"
#include "support/memory.h"
#include <stdlib.h>
#include <string.h>

static bool find_ompi_info(const char *program, struct mb_path *ompi_info)
{
    struct mb_path found;
    struct mb_path beside;
    if (!mb_program_find(program, &found))
        return false;
    int len = (int)(strrchr(found.text, '/') - found.text);
    return mb_path_format(&beside, "%.*s/ompi_info", len, found.text) == MB_OK &&
           mb_program_find(beside.text, ompi_info);
}

bool mb_open_mpi_is_launcher(const char *program)
{
    struct mb_path found;
    struct mb_path real;
    if (!mb_program_find(program, &found) || realpath(found.text, real.text) == NULL)
        return false;
    const char *name = strrchr(real.text, '/') + 1;
    return strcmp(name, "orterun") == 0 ||
           (strcmp(name, "mpirun") == 0 && find_ompi_info(real.text, &found));
}

static bool chooses_path(const char *name)
{
    static const char *const names[] = {"btl",
                                        "mtl",
                                        "btl_tcp_if_include",
                                        "btl_tcp_if_exclude",
                                        "btl_openib_if_exclude",
                                        "oob_tcp_if_include",
                                        "oob_tcp_if_exclude",
                                        "mca_base_env_list"};
    for (size_t i = 0; i < MB_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* A parameter has the lines "mca:btl:tcp:param:NAME:value:TEXT" and then "...:source:WHENCE". */
static void read_parameters(FILE *from, json_t *parameters)
{
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, from) > 0;) {
        char name[64];
        char field[16];
        int start = 0;
        line[strcspn(line, "\n")] = '\0';
        if (sscanf(line, "mca:%*[^:]:%*[^:]:param:%63[^:]:%15[^:]:%n", name, field, &start) != 2 ||
            start == 0 || !chooses_path(name))
            continue;
        char variable[sizeof "OMPI_MCA_" + sizeof name];
        snprintf(variable, sizeof variable, "OMPI_MCA_%s", name);
        char *text = line + start + (line[start] == '"'); /* one that has a colon is in quotes */
        text[strcspn(text, "\"")] = '\0';
        if (strcmp(field, "value") == 0)
            json_object_set_new(parameters, variable, json_string(text));
        else if (strcmp(field, "source") == 0 && strcmp(text, "default") == 0)
            json_object_set_new(parameters, variable, json_null());
    }
    free(line);
}

static void ask(const char *ompi_info, json_t *parameters)
{
    char *command;
    size_t size;
    FILE *to = mb_memory_or_exit(open_memstream(&command, &size));
    fputs("IPATH_NO_BACKTRACE=1 HFI_NO_BACKTRACE=1", to);
    mb_quote_word(to, ompi_info);
    fputs(" --all --parsable 2>/dev/null </dev/null", to);
    if (fclose(to) != 0)
        mb_memory_exhausted();
    FILE *from = popen(command, "re"); /* NOLINT(cert-env33-c) */
    free(command);
    if (from == NULL)
        return;
    read_parameters(from, parameters);
    pclose(from);
}

json_t *mb_open_mpi_parameters(const char *program)
{
    static json_t *answers; /* under the path of each ompi_info, since it takes a while */
    answers = answers != NULL ? answers : json_object();
    struct mb_path ompi_info;
    bool exists = find_ompi_info(program, &ompi_info);
    const char *key = exists ? ompi_info.text : "";
    json_t *parameters = json_object_get(answers, key);
    if (parameters == NULL) {
        parameters = json_object();
        json_object_set_new_nocheck(answers, key, parameters);
        if (exists)
            ask(ompi_info.text, parameters);
    }
    return parameters;
}
