/* Spelling a program out: which of its steps are sound, what they are called, and when each begins
 * and ends. */
#include "conformance/generator/writer.h"
#include "support/memory.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void wait_for_collective(struct mb_script_writer *w)
{
    mb_write_wait(w, 1);
}

static const struct area {
    void (*begin)(struct mb_script_writer *w);
    void (*end)(struct mb_script_writer *w);
} areas[] = {
    [MB_MPI_MESSAGE] = {mb_write_message, mb_write_message_end},
    [MB_MPI_SHIFT] = {mb_write_shift, mb_write_shift_end},
    [MB_MPI_MOVE] = {mb_write_move, wait_for_collective},
    [MB_MPI_REDUCTION] = {mb_write_reduction, wait_for_collective},
    [MB_MPI_ACCESS] = {mb_write_access},
};

static bool operator_suits(const struct mb_write_step *step)
{
    enum mb_reduce_op op = mb_mpi_step_op(&step->is);
    enum mb_basic basic = mb_mpi_step_basic(&step->is);
    bool access = step->verb->area == MB_MPI_ACCESS;
    if (step->verb->traits & MB_MPI_COMPARES)
        return mb_reduce_allows(MB_REDUCE_BAND, basic);
    if (!(step->verb->traits & MB_MPI_COMBINES))
        return true;
    if (op == MB_MPI_USER_OP)
        return !access;
    if ((op == MB_REDUCE_REPLACE && !access) ||
        (op == MB_REDUCE_NO_OP && !(step->verb->traits & MB_MPI_READS)))
        return false;
    /* The sign of a zero in a complex product depends on the order of the factors. */
    if (op == MB_REDUCE_PROD && mb_basic_info(basic)->class == MB_CLASS_COMPLEX)
        return false;
    return mb_reduce_allows(op, basic);
}

static int64_t bytes_of(const struct mb_write_step *step)
{
    return step->types[0].items * step->types[0].shape.size;
}

static bool plan(struct mb_script_writer *w, int number)
{
    struct mb_write_step *step = w->step = &w->steps[number];
    step->is = w->program->steps[number];
    mb_mpi_step_settle(&step->is);
    step->number = number;
    step->verb = mb_mpi_step_verb(&step->is);
    if (step->verb->area == MB_MPI_ACCESS)
        step->is.comm = w->program->window.comm;
    step->comm = w->comms[step->is.comm];
    step->root = (int)step->is.root % step->comm.size;
    step->peer = (step->root + 1 + (int)step->is.peer) % step->comm.size;
    /* A blocking send to oneself needs its receive first. */
    if (step->root == step->peer && step->is.form == MB_MPI_BLOCKING)
        step->is.via = MB_VIA_POSTED;
    step->partitions = step->is.form == MB_MPI_PARTITIONED ? 1 + mb_write_choice(w, 0, 4) : 1;
    step->function = mb_write_function(w, step->verb->name, step->is.form);
    return mb_write_plan_types(step) && operator_suits(step) &&
           !(step->verb->traits & MB_MPI_BUFFERED && bytes_of(step) > MB_MPI_MOST_BUFFERED);
}

/* ---- Names ---- */

static bool is_derived(const struct mb_write_step *step)
{
    return step->types[0].derived || step->types[1].derived;
}

static void name_uses(const struct mb_script_writer *w, FILE *to)
{
    const struct mb_write_step *step = w->step;
    enum mb_mpi_area area = step->verb->area;
    const struct {
        const char *name;
        bool used;
    } uses[] = {
        {"freed", step->is.frees_types},
        {"again", step->is.repeats > 0},
        {"self", (area <= MB_MPI_SHIFT || area == MB_MPI_ACCESS) && step->root == step->peer},
        {"swap", step->is.swapped},
        {"odd", area == MB_MPI_ACCESS && w->program->window.skew % 16 != 0},
    };
    bool any = false;
    fputs(" uses=", to);
    for (size_t i = 0; i < MB_COUNT(uses); i++) {
        if (uses[i].used)
            fprintf(to, "%s%s", any ? "+" : "", uses[i].name);
        any |= uses[i].used;
    }
    fputs(any ? "" : "none", to);
}

static void name_constructors(const struct mb_write_step *step, FILE *to)
{
    const char *before = " shape=";
    for (int kind = MB_TYPEMAP_BASIC + 1; kind < MB_TYPEMAP_KINDS; kind++) {
        if ((step->types[0].kinds | step->types[1].kinds) >> kind & 1) {
            fprintf(to, "%s%s", before, mb_typemap_kind_name(kind));
            before = "+";
        }
    }
}

static const char *const flavors[] = {"create", "allocate", "dynamic"};
static const char *const makers[] = {"dup", "idup", "cart", "split", "create", "create_group"};

static void name_comm(const struct mb_mpi_program *program, uint32_t comm, FILE *to)
{
    if (comm == 0) {
        fputs(" comm=world", to);
        return;
    }
    name_comm(program, program->comms[comm].parent, to);
    fprintf(to, "+%s", makers[program->comms[comm].maker]);
}

static const char *op_name(const struct mb_mpi_step *step)
{
    return mb_mpi_step_op(step) == MB_MPI_USER_OP ? "user" : mb_reduce_name(mb_mpi_step_op(step));
}

static void name_variant(const struct mb_script_writer *w, FILE *to)
{
    static const char *const forms[] = {"blocking", "nonblocking", "persistent", "partitioned"};
    static const char *const vias[] = {"posted", "recv", "probe", "mprobe"};
    static const char *const syncs[] = {"fence", "pscw", "lock", "lock_all"};
    const struct mb_write_step *step = w->step;
    const struct mb_mpi_step *is = &step->is;
    enum mb_mpi_area area = step->verb->area;
    fprintf(to, "call=%s form=%s type=%s", step->function,
            area == MB_MPI_ACCESS && is->form != MB_MPI_BLOCKING ? "request" : forms[is->form],
            mb_basic_info(mb_mpi_step_basic(is))->name);
    if (step->verb->traits & MB_MPI_COMBINES)
        fprintf(to, " op=%s", op_name(is));
    fprintf(to, " size=%" PRId64 " ranks=%d", bytes_of(step), step->comm.size);
    if (area != MB_MPI_REDUCTION)
        fprintf(to, " layout=%s", is_derived(step) ? "derived" : "none");
    if (area == MB_MPI_ACCESS)
        fprintf(to, " flavor=%s sync=%s", flavors[w->program->window.flavor], syncs[is->sync]);
    else if (area >= MB_MPI_MOVE)
        fprintf(to, " in_place=%s", is->in_place ? "yes" : "no");
    else
        fprintf(to, " via=%s wildcard=%s", vias[is->via], is->any_source ? "source" : "none");
    name_comm(w->program, is->comm, to);
    name_uses(w, to);
    name_constructors(step, to);
}

/* A shrunken step has only what its failure needs, so the rarest of that is what to avoid. */
static void name_kind(const struct mb_script_writer *w, FILE *to)
{
    const struct mb_write_step *step = w->step;
    const struct mb_mpi_step *is = &step->is;
    bool by_type = is->basic != 0 && (step->verb->traits & (MB_MPI_COMBINES | MB_MPI_COMPARES));
    if (is->comm != 0 && w->program->comms[is->comm].maker != MB_MAKER_DUP && !is_derived(step) &&
        is->basic == 0) {
        fprintf(to, "comm=*+%s* ", makers[w->program->comms[is->comm].maker]);
        return;
    }
    if (by_type)
        fprintf(to, "type=%s ", mb_basic_info(mb_mpi_step_basic(is))->name);
    if (is->op != 0)
        fprintf(to, "op=%s ", op_name(is));
    if (is->any_source)
        fputs("wildcard=source ", to);
    if (by_type || is->op != 0 || is->any_source)
        return;
    if (step->verb->area == MB_MPI_ACCESS && w->program->window.flavor != MB_FLAVOR_CREATE) {
        fprintf(to, "flavor=%s", flavors[w->program->window.flavor]);
        return;
    }
    /* MPI_Send is the simplest call, so a failure that is left with it does not need it. */
    if (is->verb != 0 || is->form != MB_MPI_BLOCKING || (!is_derived(step) && is->elements == 0))
        fprintf(to, "call=%s|%s_c ", step->function, step->function);
    if (is->frees_types)
        fputs("uses=*freed* ", to);
    else if (is_derived(step))
        fputs("layout=derived ", to);
    else if (is->empty)
        fputs("size=0 ", to);
    else if (is->elements > 0)
        fprintf(to, "size=%" PRId64 ".. ", bytes_of(step) / 2);
}

static void name(const struct mb_script_writer *w, char text[MB_SCRIPT_NAME],
                 void (*print)(const struct mb_script_writer *, FILE *))
{
    FILE *to = mb_memory_or_exit(fmemopen(text, MB_SCRIPT_NAME - 1, "w"));
    print(w, to);
    fclose(to);
    if (text[strlen(text) - 1] == ' ')
        text[strlen(text) - 1] = '\0';
}

/* ---- The order of events ---- */

static void begin(struct mb_script_writer *w, struct mb_write_step *step)
{
    w->step = step;
    step->comm = mb_write_comm(w, step->is.comm);
    step->status = mb_write_var(w, MB_VAR_STATUS);
    step->op = (struct mb_script_arg){MB_ARG_OP, .value = mb_mpi_step_op(&step->is)};
    if (step->op.value == MB_MPI_USER_OP) {
        step->op = mb_write_var(w, MB_VAR_OP);
        CALL(step->comm.ranks, MPI_Op_create, NAME("compose"), NUMBER(0), OUT(step->op));
    }
    mb_write_types(w);
    areas[step->verb->area].begin(w);
    if (step->is.frees_types)
        mb_write_free_types(w);
    step->pending = areas[step->verb->area].end != NULL;
}

static bool comm_is_in_use(const struct mb_script_writer *w, uint32_t comm)
{
    for (uint32_t i = 0; i < w->program->count; i++)
        if (w->steps[i].pending && w->steps[i].is.comm == comm)
            return true;
    return false;
}

static void end(struct mb_script_writer *w, struct mb_write_step *step)
{
    const struct area *area = &areas[step->verb->area];
    w->step = step;
    for (;; area->begin(w)) {
        area->end(w);
        mb_write_checks(w);
        if (step->round++ == (int)step->is.repeats)
            break;
    }
    step->pending = false;
    for (int i = 0; i < 2; i++)
        if (step->is.form >= MB_MPI_PERSISTENT && step->requesting[i] != 0)
            CALL(step->requesting[i], MPI_Request_free, OUT(step->requests[i]));
    if (!step->is.frees_types)
        mb_write_free_types(w);
    if (step->op.kind == MB_ARG_VAR)
        CALL(step->comm.ranks, MPI_Op_free, OUT(step->op));
    if (step->verb->traits & MB_MPI_NEIGHBORS)
        CALL(step->comm.ranks, MPI_Comm_free, OUT(step->comm.handle));
    if (step->is.frees_comm && !comm_is_in_use(w, step->is.comm))
        mb_write_free_comm(w, step->is.comm);
}

/* The latest first, since a blocking send that has just begun may be waiting for its receive. */
static void end_those_due(struct mb_script_writer *w, int next)
{
    mb_write_close_epoch(w);
    for (int i = (int)w->program->count - 1; i >= 0; i--)
        if (w->steps[i].pending && i + (int)w->steps[i].is.delay < next)
            end(w, &w->steps[i]);
}

static void write_steps(struct mb_script_writer *w)
{
    for (struct mb_write_step *step = w->steps; step < w->steps + w->program->count; step++) {
        if (!w->script->steps[step->number].sound)
            continue;
        if (w->epoch == NULL || !step->is.joins || step->is.sync != w->epoch->is.sync)
            end_those_due(w, step->number);
        begin(w, step);
    }
    end_those_due(w, INT32_MAX);
    for (uint32_t i = 1; i < MB_MPI_COMMS; i++)
        mb_write_free_comm(w, i);
    mb_write_free_window(w);
    if (w->attacher != NULL) {
        w->step = w->attacher;
        CALL(w->everyone, MPI_Buffer_detach, OUT(mb_write_var(w, MB_VAR_POINTER)), OUT(w->flag));
    }
}

struct mb_script *mb_script_of(const struct mb_mpi_program *program, bool answers)
{
    struct mb_script *script = mb_memory_or_exit(calloc(1, sizeof *script));
    struct mb_script_writer *w = mb_memory_or_exit(calloc(1, sizeof *w));
    w->program = program;
    w->script = script;
    w->answers = answers;
    w->everyone = (1U << program->ranks) - 1;
    w->flag = mb_write_var(w, MB_VAR_INT);
    script->ranks = (int)program->ranks;
    mb_write_plan_comms(w);
    for (int i = 0; i < (int)program->count; i++) {
        script->steps[i].sound = plan(w, i);
        if (script->steps[i].sound) {
            name(w, script->steps[i].variant, name_variant);
            name(w, script->steps[i].kind, name_kind);
        }
    }
    write_steps(w);
    free(w);
    return script;
}

void mb_script_free(struct mb_script *script)
{
    for (size_t i = 0; i < script->owned_count; i++)
        free(script->owned[i]);
    free(script->owned);
    free(script->lines);
    free(script->vars);
    free(script);
}
