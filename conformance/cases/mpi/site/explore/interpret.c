/* Making the calls of a script, which conformance/generator has written. */
#include "conformance/cases/mpi/site/explore/interpret.h"
#include "conformance/cases/mpi/site/basic.h"
#include <string.h>

/* Every argument of these functions is an integer or a pointer, and Linux's calling conventions
 * give each a register or a stack slot of its own. So one type of call serves for all. */
typedef int function(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t,
                     intptr_t, intptr_t, intptr_t, intptr_t, intptr_t);

union slot {
    char *memory;
    MPI_Aint addresses[MB_MPI_MOST_RANKS];
    int number;
    MPI_Status status;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Comm comm;
    MPI_Group group;
    MPI_Request request;
    MPI_Message message;
#ifdef MPI_WIN_NULL
    MPI_Win win;
#endif
};

struct state {
    const struct mb_script *script;
    struct mb_script_host *host;
    union slot *slots;
};

static const char *planted = "";

bool mb_mpi_explore_planted(const char *name)
{
    return strcmp(planted, name) == 0;
}

static void compose(void *in, void *inout, int *len, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *len; i++)
        ((uint64_t *)inout)[i] = mb_script_compose(((uint64_t *)in)[i], ((uint64_t *)inout)[i]);
}

static intptr_t constant(int rank, const char *name)
{
#define NAMED(constant)                                                                            \
    {                                                                                              \
#constant, (intptr_t)(constant)                                                            \
    }
    const struct {
        const char *name;
        intptr_t value;
    } constants[] = {
        NAMED(NULL),
        NAMED(rank),
        NAMED(compose),
        NAMED(MPI_COMM_WORLD),
        NAMED(MPI_STATUS_IGNORE),
        NAMED(MPI_INFO_NULL),
        NAMED(MPI_IN_PLACE),
        NAMED(MPI_ANY_SOURCE),
        NAMED(MPI_UNDEFINED),
        NAMED(MPI_ORDER_C),
        NAMED(MPI_ORDER_FORTRAN),
        NAMED(MPI_DISTRIBUTE_NONE),
        NAMED(MPI_DISTRIBUTE_BLOCK),
        NAMED(MPI_DISTRIBUTE_CYCLIC),
        NAMED(MPI_DISTRIBUTE_DFLT_DARG),
#ifdef MPI_WIN_NULL
        NAMED(MPI_LOCK_SHARED),
        NAMED(MPI_LOCK_EXCLUSIVE),
        NAMED(MPI_MODE_NOSUCCEED),
#endif
    };
    size_t i = 0;
    while (strcmp(constants[i].name, name) != 0)
        i++;
    return constants[i].value;
}

static intptr_t content(enum mb_var_kind kind, const union slot *slot)
{
    switch (kind) {
    case MB_VAR_ADDRESSES: return (intptr_t)slot->addresses;
    case MB_VAR_INT: return slot->number;
    case MB_VAR_TYPE: return (intptr_t)slot->type;
    case MB_VAR_OP: return (intptr_t)slot->op;
    case MB_VAR_COMM: return (intptr_t)slot->comm;
    case MB_VAR_GROUP: return (intptr_t)slot->group;
    case MB_VAR_REQUEST: return (intptr_t)slot->request;
#ifdef MPI_WIN_NULL
    case MB_VAR_WIN: return (intptr_t)slot->win;
#endif
    default: return (intptr_t)slot->memory;
    }
}

static intptr_t evaluate(const struct state *s, const struct mb_script_arg *arg);

static void *array(const struct state *s, const struct mb_script_arg *arg)
{
    void *items = s->host->allocate(s->host, (size_t)arg->value * sizeof(MPI_Count));
    for (int64_t i = 0; i < arg->value; i++) {
        intptr_t item = evaluate(s, &arg->items[i]);
        if (arg->kind == MB_ARG_INTS)
            ((int *)items)[i] = (int)item;
        else if (arg->kind == MB_ARG_AINTS)
            ((MPI_Aint *)items)[i] = item;
        else if (arg->kind == MB_ARG_COUNTS)
            ((MPI_Count *)items)[i] = item;
        else
            ((MPI_Datatype *)items)[i] = (MPI_Datatype)item;
    }
    return items;
}

static intptr_t evaluate(const struct state *s, const struct mb_script_arg *arg)
{
    union slot *slot = &s->slots[arg->var];
    switch (arg->kind) {
    case MB_ARG_END:
    case MB_ARG_NUMBER: return arg->value;
    case MB_ARG_NAME: return constant(s->host->rank, arg->name);
    case MB_ARG_BASIC: return (intptr_t)mb_mpi_basic(arg->value);
    case MB_ARG_OP: return (intptr_t)mb_mpi_op(arg->value);
    case MB_ARG_VAR: return content(s->script->vars[arg->var].kind, slot) + arg->value;
    case MB_ARG_ADDRESS: return (intptr_t)slot;
    case MB_ARG_REMOTE: return slot->addresses[arg->index] + arg->value;
    case MB_ARG_SOURCE: return slot->status.MPI_SOURCE;
    case MB_ARG_TAG: return slot->status.MPI_TAG;
    default: return (intptr_t)array(s, arg);
    }
}

static void call(const struct state *s, const struct mb_script_line *line, const intptr_t *a)
{
    struct mb_script_host *host = s->host;
    function *found = (function *)host->find(host, line->name);
    host->enter(host, line);
    int code;
    while ((code = found(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11],
                         a[12])) == MPI_SUCCESS &&
           line->kind == MB_LINE_POLL && !s->slots[line->args[1].var].number)
        host->relax(host);
    if (code == MPI_SUCCESS)
        return;
    char text[MPI_MAX_ERROR_STRING] = "";
    int kind = MPI_ERR_UNKNOWN, len;
    MPI_Error_class(code, &kind);
    MPI_Error_string(kind, text, &len);
    host->refused(host, line, text);
}

void mb_mpi_interpret(const struct mb_script *script, struct mb_script_host *host)
{
    struct state s = {script, host, host->allocate(host, script->var_count * sizeof *s.slots)};
    planted = host->planted;
    memset(s.slots, 0, script->var_count * sizeof *s.slots); /* as a reproducer's variables are */
    for (size_t i = 0; i < script->var_count; i++)
        if (script->vars[i].kind == MB_VAR_MEMORY)
            s.slots[i].memory = (script->vars[i].on_host ? host->allocate : host->allocate_buffer)(
                host, (size_t)script->vars[i].len);
    for (const struct mb_script_line *line = script->lines;
         line < script->lines + script->line_count; line++) {
        if (!(line->ranks >> host->rank & 1))
            continue;
        intptr_t args[MB_SCRIPT_ARGS];
        for (int i = 0; i < MB_SCRIPT_ARGS; i++)
            args[i] = evaluate(&s, &line->args[i]);
        if (line->kind == MB_LINE_CALL || line->kind == MB_LINE_POLL)
            call(&s, line, args);
        else
            host->act(host, line, args[0], args[1]);
    }
}
