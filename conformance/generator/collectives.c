/* Collectives that only move data. Side 0 of a rank sends, and side 1 receives. */
#include "conformance/generator/writer.h"

struct side {
    int blocks; /* 0 if the rank has no such buffer */
    int64_t type[MB_MPI_MOST_RANKS], count[MB_MPI_MOST_RANKS];
    int64_t displ[MB_MPI_MOST_RANKS], at[MB_MPI_MOST_RANKS]; /* for MPI, and in bytes */
    struct mb_write_buffer *buffer;
};

static bool has(const struct mb_write_step *step, unsigned traits)
{
    return (step->verb->traits & traits) != 0;
}

static int peer_count(const struct mb_write_step *step)
{
    return has(step, MB_MPI_NEIGHBORS) ? mb_write_degree(&step->comm) : step->comm.size;
}

static int peer_of(const struct mb_write_step *step, int member, int side, int block)
{
    int size = step->comm.size;
    if (!has(step, MB_MPI_NEIGHBORS))
        return block;
    return (member + (side == 0 ? 1 + block : 2 * size - 1 - block)) % size;
}

/* How many times the step's amount goes from one member to another. */
static int times(const struct mb_script_writer *w, int from, int to)
{
    const enum mb_mpi_blocks *blocks = w->step->verb->blocks;
    if (blocks[0] < MB_BLOCKS_V && blocks[1] < MB_BLOCKS_V)
        return 1;
    int salt = blocks[0] == MB_BLOCKS_ONE   ? from
               : blocks[1] == MB_BLOCKS_ONE ? to
               : w->step->is.in_place       ? (1 << from) + (1 << to)
                                            : MB_MPI_MOST_RANKS * from + to;
    return (mb_write_choice(w, salt, 5) + 1) / 2;
}

static bool takes_part(const struct mb_write_step *step, int member, int side)
{
    return member == step->root || !has(step, side == 0 ? MB_MPI_FROM_ROOT : MB_MPI_TO_ROOT);
}

static bool is_in_place(const struct mb_write_step *step, int member, int side)
{
    return step->is.in_place && side == has(step, MB_MPI_FROM_ROOT) &&
           (member == step->root || !has(step, MB_MPI_FROM_ROOT | MB_MPI_TO_ROOT));
}

/* Blocks that have displacements lie out of order, and some have gaps between them. */
static struct mb_typemap_span lay_out(const struct mb_script_writer *w, int member, int which,
                                      struct side *side)
{
    const struct mb_write_step *step = w->step;
    enum mb_mpi_blocks shape = step->verb->blocks[which];
    struct mb_typemap_span whole = {0};
    int64_t next = 0;
    for (int i = 0; i < side->blocks; i++) {
        int k = shape < MB_BLOCKS_V ? i : (i + mb_write_choice(w, 200, 8)) % side->blocks;
        int peer = peer_of(step, member, which, k);
        side->type[k] = which ^ (member & step->is.swapped) ^ (shape == MB_BLOCKS_W && k & 1);
        const struct mb_write_type *type = &step->types[side->type[k]];
        side->count[k] =
            type->items * (which == 0 ? times(w, member, peer) : times(w, peer, member));
        struct mb_typemap_span span = mb_typemap_span(&type->map, side->count[k]);
        next += shape >= MB_BLOCKS_V ? mb_write_choice(w, 201 + i, 2) : 0;
        if (shape == MB_BLOCKS_W) {
            int64_t least = whole.high - (span.low < 0 ? span.low : 0);
            side->displ[k] = side->at[k] = (least + 15) / 16 * 16;
        } else {
            side->displ[k] = next;
            side->at[k] = next * type->shape.extent;
        }
        next += side->count[k];
        whole.low = side->at[k] + span.low < whole.low ? side->at[k] + span.low : whole.low;
        whole.high = side->at[k] + span.high > whole.high ? side->at[k] + span.high : whole.high;
    }
    return whole;
}

static void prepare(struct mb_script_writer *w, int member, int which, struct side *side)
{
    const struct mb_write_step *step = w->step;
    *side = (struct side){0};
    if (!takes_part(step, member, which) || is_in_place(step, member, which))
        return;
    side->blocks = step->verb->blocks[which] == MB_BLOCKS_ONE ? 1 : peer_count(step);
    side->buffer =
        mb_write_buffer(w, step->comm.members[member], which, lay_out(w, member, which, side),
                        which ? "data" : "data.send_buffer");
    mb_write_fill(w, side->buffer);
}

static void append_side(struct mb_script_writer *w, struct mb_script_line *line, int member,
                        int which, const struct side *side)
{
    const struct mb_write_step *step = w->step;
    enum mb_mpi_blocks shape = step->verb->blocks[which];
    struct mb_script_arg type = step->types[side->type[0]].handle, null = NAME("NULL");
    bool wide = step->is.large || (shape == MB_BLOCKS_W && has(step, MB_MPI_NEIGHBORS));
    APPEND(line, side->buffer != NULL               ? side->buffer->address
                 : is_in_place(step, member, which) ? NAME("MPI_IN_PLACE")
                                                    : null);
    if (shape < MB_BLOCKS_V)
        APPEND(line, NUMBER(side->count[0]), type);
    else if (side->buffer == NULL)
        APPEND(line, null, null, shape == MB_BLOCKS_W ? null : type);
    else
        APPEND(line,
               mb_write_array(w, step->is.large ? MB_ARG_COUNTS : MB_ARG_INTS, side->blocks,
                              side->count),
               mb_write_array(w, wide ? MB_ARG_AINTS : MB_ARG_INTS, side->blocks, side->displ),
               shape == MB_BLOCKS_W ? mb_write_array(w, MB_ARG_TYPES, side->blocks, side->type)
                                    : type);
}

static void predict(struct mb_script_writer *w, struct side sides[][2])
{
    const struct mb_write_step *step = w->step;
    const enum mb_mpi_blocks *shapes = step->verb->blocks;
    const void *sent[MB_MPI_MOST_RANKS][MB_MPI_MOST_RANKS] = {0};
    for (int from = 0; from < step->comm.size; from++) {
        bool in_place = is_in_place(step, from, 0);
        const struct side *side = &sides[from][in_place];
        for (int k = 0; k < peer_count(step) && side->buffer != NULL; k++) {
            int to = peer_of(step, from, 0, k);
            int block = shapes[0] != MB_BLOCKS_ONE ? k : in_place ? from : 0;
            if (sides[to][1].buffer != NULL)
                sent[from][to] =
                    mb_write_gather(w, &step->types[side->type[block]], times(w, from, to),
                                    side->buffer->base + side->at[block]);
        }
    }
    for (int to = 0; to < step->comm.size; to++) {
        const struct side *side = &sides[to][1];
        for (int k = 0; k < side->blocks; k++) {
            int from = shapes[1] == MB_BLOCKS_ONE ? step->root : peer_of(step, to, 1, k);
            mb_write_scatter(&step->types[side->type[k]], times(w, from, to), sent[from][to],
                             side->buffer->base + side->at[k]);
        }
    }
}

static void exchange(struct mb_script_writer *w)
{
    const struct mb_write_step *step = w->step;
    struct side sides[MB_MPI_MOST_RANKS][2];
    for (int which = 0; which < 2; which++)
        for (int i = 0; i < step->comm.size; i++)
            prepare(w, i, which, &sides[i][which]);
    if (w->answers)
        predict(w, sides);
    for (int i = 0; i < step->comm.size; i++) {
        struct mb_script_line *line =
            mb_write_call(w, 1U << step->comm.members[i], step->function, ARGS({0}));
        append_side(w, line, i, 0, &sides[i][0]);
        append_side(w, line, i, 1, &sides[i][1]);
        if (has(step, MB_MPI_FROM_ROOT | MB_MPI_TO_ROOT))
            APPEND(line, NUMBER(step->root));
        APPEND(line, step->comm.handle);
        mb_write_issue(w, line, 1);
    }
}

static void broadcast(struct mb_script_writer *w)
{
    const struct mb_write_step *step = w->step;
    const struct mb_write_type *types[MB_MPI_MOST_RANKS] = {0};
    const void *sent = NULL;
    for (int i = 0; i < step->comm.size; i++) {
        types[i] = &step->types[step->is.swapped && i & 1];
        mb_write_fill(w, mb_write_buffer(w, step->comm.members[i], 0,
                                         mb_typemap_span(&types[i]->map, types[i]->items), "data"));
        if (i == step->root)
            sent = mb_write_gather(w, types[i], 1, step->buffers[i].base);
    }
    for (int i = 0; i < step->comm.size; i++) {
        mb_write_scatter(types[i], 1, sent, step->buffers[i].base);
        mb_write_issue(w,
                       mb_write_call(w, 1U << step->comm.members[i], step->function,
                                     ARGS(step->buffers[i].address, NUMBER(types[i]->items),
                                          types[i]->handle, NUMBER(step->root), step->comm.handle)),
                       1);
    }
}

void mb_write_move(struct mb_script_writer *w)
{
    const struct mb_write_step *step = w->step;
    if (has(step, MB_MPI_NEIGHBORS) && step->round == 0)
        mb_write_graph(w);
    if (has(step, MB_MPI_NO_DATA))
        mb_write_issue(
            w, mb_write_call(w, step->comm.ranks, step->function, ARGS(step->comm.handle)), 1);
    else if (has(step, MB_MPI_ONE_BUFFER))
        broadcast(w);
    else
        exchange(w);
    mb_write_start(w, 1);
}
