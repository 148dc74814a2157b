/* What a library's control variables tell of its protocols and algorithms. Each answer is a note:
 * a threshold under its variable's name, and a choice as the flag "VARIABLE=VALUE". */
#include "conformance/cases/mpi/site/site.h"
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static const char *const thresholds[] = {"btl_*_eager_limit",           "btl_*_max_inline_send",
                                         "btl_*_max_send_size",         "MPIR_CVAR_*_EAGER_MAX_*",
                                         "MPIR_CVAR_*_EAGER_THRESHOLD", "MPIR_CVAR_*_P2P_THRESHOLD",
                                         "MPIR_CVAR_*_CELL_SIZE"};

struct variable {
    int index;
    char name[128], description[4096];
    MPI_Datatype type;
    MPI_T_enum choices;
};

static bool describe(struct variable *v)
{
    int name_len = sizeof v->name, len = sizeof v->description, verbosity, binding, scope;
    return MPI_T_cvar_get_info(v->index, v->name, &name_len, &verbosity, &v->type, &v->choices,
                               v->description, &len, &binding, &scope) == MPI_SUCCESS &&
           binding == MPI_T_BIND_NO_OBJECT;
}

static void tell_threshold(struct mb_case *c, const struct variable *v)
{
    MPI_T_cvar_handle handle;
    int count, size = 0;
    union {
        int narrow;
        int64_t wide;
    } value = {0};
    MPI_Type_size(v->type, &size);
    if (MPI_T_cvar_handle_alloc(v->index, NULL, &handle, &count) != MPI_SUCCESS)
        return;
    if (count == 1 && size <= (int)sizeof value && MPI_T_cvar_read(handle, &value) == MPI_SUCCESS)
        mb_case_note_number(c, v->name, size == sizeof(int) ? value.narrow : value.wide);
    MPI_T_cvar_handle_free(&handle);
}

static void tell_choice(struct mb_case *c, const struct variable *v, const char *choice)
{
    char setting[256];
    snprintf(setting, sizeof setting, "%s=%s", v->name, choice);
    mb_case_note_flag(c, setting, true);
}

/* Open MPI's variables have enumerations. */
static void tell_enumerated(struct mb_case *c, const struct variable *v)
{
    char name[64];
    int count = 0, value, len = sizeof name;
    MPI_T_enum_get_info(v->choices, &count, name, &len);
    for (int i = 0; i < count; i++) {
        len = sizeof name;
        if (MPI_T_enum_get_item(v->choices, i, &value, name, &len) == MPI_SUCCESS && value != 0)
            tell_choice(c, v, name);
    }
}

/* MPICH's have a line of "VALUE - meaning" for each in their description. */
static void tell_described(struct mb_case *c, const struct variable *v)
{
    char choice[64], dash;
    for (const char *line = v->description; (line = strchr(line, '\n')) != NULL; line++)
        if (sscanf(line, "%63s %c", choice, &dash) == 2 && dash == '-' &&
            strcmp(choice, "auto") != 0)
            tell_choice(c, v, choice);
}

MB_MPI_BODY(variables)
{
    int level, count = 0;
    if (mb_case_rank(c) != 0 || MPI_T_init_thread(MPI_THREAD_SINGLE, &level) != MPI_SUCCESS)
        return;
    MPI_T_cvar_get_num(&count);
    for (struct variable v = {0}; v.index < count; v.index++) {
        mb_case_step(c);
        if (!describe(&v))
            continue;
        for (size_t i = 0; i < COUNT(thresholds); i++)
            if (fnmatch(thresholds[i], v.name, 0) == 0)
                tell_threshold(c, &v);
        if (fnmatch("coll_tuned_*_algorithm", v.name, 0) == 0 && v.choices != MPI_T_ENUM_NULL)
            tell_enumerated(c, &v);
        if (fnmatch("MPIR_CVAR_*_INTRA_ALGORITHM", v.name, 0) == 0)
            tell_described(c, &v);
    }
}
