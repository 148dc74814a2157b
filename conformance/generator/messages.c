/* Steps that send one message, or shift messages round a communicator. */
#include "conformance/generator/writer.h"

/* Every round of every step, with room to spare for the library's own use. */
#define ATTACHED (4 * MB_MPI_MOST_STEPS * MB_MPI_MOST_BUFFERED)

static struct mb_write_buffer *filled(struct mb_script_writer *w, int member, int memory,
                                      const struct mb_write_type *type, const char *check)
{
    struct mb_write_buffer *buffer = mb_write_buffer(
        w, w->step->comm.members[member], memory, mb_typemap_span(&type->map, type->items), check);
    mb_write_fill(w, buffer);
    return buffer;
}

static struct mb_script_arg source_of(const struct mb_write_step *step, int source)
{
    return step->is.any_source ? NAME("MPI_ANY_SOURCE") : NUMBER(source);
}

static void expect_status(struct mb_script_writer *w, int member, int source,
                          const struct mb_write_type *type)
{
    const struct mb_write_step *step = w->step;
    unsigned ranks = 1U << step->comm.members[member];
    int var = step->status.var;
    mb_write_expect(w, ranks, "status", (struct mb_script_arg){MB_ARG_SOURCE, var}, source);
    mb_write_expect(w, ranks, "status", (struct mb_script_arg){MB_ARG_TAG, var}, step->number);
    if (step->is.frees_types)
        return;
    CALL(ranks, MPI_Get_count, OUT(step->status), type->handle, OUT(w->flag));
    mb_write_expect(w, ranks, "status", w->flag, type->items);
}

/* Side 0 sends, and side 1 receives. */
static struct mb_script_line *transfer(struct mb_script_writer *w, const char *function, int side,
                                       int partitions)
{
    const struct mb_write_step *step = w->step;
    const struct mb_write_buffer *buffer = &step->buffers[side];
    struct mb_script_line *line =
        mb_write_call(w, 1U << buffer->rank, function, ARGS(buffer->address));
    if (step->is.form == MB_MPI_PARTITIONED)
        APPEND(line, NUMBER(partitions));
    APPEND(line, NUMBER(step->types[side].items / partitions), step->types[side].handle,
           side == 0 ? NUMBER(step->peer) : source_of(step, step->root), NUMBER(step->number),
           step->comm.handle);
    return line;
}

static void attach(struct mb_script_writer *w)
{
    w->attacher = w->step;
    w->attached = mb_write_var(w, MB_VAR_MEMORY);
    w->script->vars[w->attached.var].len = ATTACHED;
    w->script->vars[w->attached.var].on_host = true;
    CALL(w->everyone, MPI_Buffer_attach, w->attached, NUMBER(ATTACHED));
}

void mb_write_message(struct mb_script_writer *w)
{
    struct mb_write_step *step = w->step;
    enum mb_step_form form = step->is.form;
    if (step->verb->traits & MB_MPI_BUFFERED && w->attacher == NULL)
        attach(w);
    struct mb_write_buffer *from = filled(w, step->root, 0, &step->types[0], "data.send_buffer");
    struct mb_write_buffer *to = filled(w, step->peer, 1, &step->types[1], "data");
    mb_write_scatter(&step->types[1], 1, mb_write_gather(w, &step->types[0], 1, from->base),
                     to->base);
    if (step->is.via == MB_VIA_POSTED) {
        const char *function =
            mb_write_function(w, "Recv", form == MB_MPI_BLOCKING ? MB_MPI_NONBLOCKING : form);
        mb_write_issue(w, transfer(w, function, 1, mb_write_choice(w, 1, 2) ? step->partitions : 1),
                       0);
        mb_write_start(w, 0);
    }
    if (step->verb->traits & MB_MPI_READY)
        CALL(step->comm.ranks, MPI_Barrier, step->comm.handle);
    mb_write_issue(w, transfer(w, step->function, 0, step->partitions), 1);
    mb_write_start(w, 1);
    for (int i = 0; form == MB_MPI_PARTITIONED && i < step->partitions; i++)
        CALL(step->requesting[1], MPI_Pready,
             NUMBER((mb_write_choice(w, 2, 4) + step->partitions - i) % step->partitions),
             step->requests[1]);
}

static void receive(struct mb_script_writer *w)
{
    const struct mb_write_step *step = w->step;
    const struct mb_write_type *type = &step->types[1];
    unsigned ranks = 1U << step->buffers[1].rank;
    struct mb_script_arg source = source_of(step, step->root), tag = NUMBER(step->number);
    if (step->is.via == MB_VIA_MPROBE) {
        struct mb_script_arg message = mb_write_var(w, MB_VAR_MESSAGE);
        CALL(ranks, MPI_Mprobe, source, tag, step->comm.handle, OUT(message), OUT(step->status));
        expect_status(w, step->peer, step->root, type);
        mb_write_call(w, ranks, mb_write_function(w, "Mrecv", MB_MPI_BLOCKING),
                      ARGS(step->buffers[1].address, NUMBER(type->items), type->handle,
                           OUT(message), OUT(step->status)));
        return;
    }
    if (step->is.via == MB_VIA_PROBE) {
        CALL(ranks, MPI_Probe, source, tag, step->comm.handle, OUT(step->status));
        expect_status(w, step->peer, step->root, type);
    }
    APPEND(transfer(w, mb_write_function(w, "Recv", MB_MPI_BLOCKING), 1, 1), OUT(step->status));
}

void mb_write_message_end(struct mb_script_writer *w)
{
    const struct mb_write_step *step = w->step;
    if (step->is.via != MB_VIA_POSTED)
        receive(w);
    mb_write_wait(w, 0);
    mb_write_wait(w, 1);
    if (step->is.form != MB_MPI_PARTITIONED)
        expect_status(w, step->peer, step->root, &step->types[1]);
}

static const struct mb_write_type *shift_type(const struct mb_write_step *step, int member,
                                              int side)
{
    side *= !(step->verb->traits & MB_MPI_ONE_BUFFER);
    return &step->types[side ^ (member & step->is.swapped)];
}

static int shift_source(const struct mb_write_step *step, int member)
{
    return (member + step->comm.size + step->root - step->peer) % step->comm.size;
}

void mb_write_shift(struct mb_script_writer *w)
{
    struct mb_write_step *step = w->step;
    int size = step->comm.size;
    bool replaces = step->verb->traits & MB_MPI_ONE_BUFFER;
    struct mb_write_buffer *from[MB_MPI_MOST_RANKS], *to[MB_MPI_MOST_RANKS];
    const void *sent[MB_MPI_MOST_RANKS];
    for (int i = 0; i < size; i++) {
        from[i] = filled(w, i, 0, shift_type(step, i, 0), replaces ? "data" : "data.send_buffer");
        sent[i] = mb_write_gather(w, shift_type(step, i, 0), 1, from[i]->base);
    }
    for (int i = 0; i < size; i++)
        to[i] = replaces ? from[i] : filled(w, i, 1, shift_type(step, i, 1), "data");
    for (int i = 0; i < size; i++) {
        const struct mb_write_type *out = shift_type(step, i, 0), *in = shift_type(step, i, 1);
        mb_write_scatter(in, 1, sent[shift_source(step, i)], to[i]->base);
        struct mb_script_line *line = mb_write_call(
            w, 1U << from[i]->rank, step->function,
            ARGS(from[i]->address, NUMBER(out->items), out->handle,
                 NUMBER((i + size + step->peer - step->root) % size), NUMBER(step->number)));
        if (!replaces)
            APPEND(line, to[i]->address, NUMBER(in->items), in->handle);
        APPEND(line, source_of(step, shift_source(step, i)), NUMBER(step->number),
               step->comm.handle);
        if (step->is.form == MB_MPI_BLOCKING)
            APPEND(line, OUT(step->status));
        mb_write_issue(w, line, 1);
    }
}

void mb_write_shift_end(struct mb_script_writer *w)
{
    mb_write_wait(w, 1);
    for (int i = 0; i < w->step->comm.size; i++)
        expect_status(w, i, shift_source(w->step, i), shift_type(w->step, i, 1));
}
