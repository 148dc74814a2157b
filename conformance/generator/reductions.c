/* Collectives that combine data. */
#include "conformance/generator/writer.h"
#include <string.h>

/* The part of the operands that each member gets, in elements. */
struct shares {
    int64_t first[MB_MPI_MOST_RANKS], count[MB_MPI_MOST_RANKS];
    int64_t total;
};

static struct shares share_out(const struct mb_script_writer *w)
{
    const struct mb_write_step *step = w->step;
    enum mb_mpi_blocks shape = step->verb->blocks[0];
    struct shares shares = {0};
    for (int i = 0; i < step->comm.size; i++) {
        shares.first[i] = shape == MB_BLOCKS_ONE ? 0 : shares.total;
        shares.count[i] =
            step->types[0].items * (shape == MB_BLOCKS_V ? (mb_write_choice(w, i, 5) + 1) / 2 : 1);
        shares.total = shares.first[i] + shares.count[i];
    }
    return shares;
}

/* Combine the operands of the first so many members, in rank order. */
static const void *combine(struct mb_script_writer *w, struct mb_write_buffer *const *operands,
                           int members, int64_t first, int64_t count)
{
    const struct mb_mpi_step *step = &w->step->is;
    int64_t extent = w->step->types[0].shape.extent;
    void *result = mb_write_alloc(w, count * extent);
    memcpy(result, operands[members - 1]->base + first * extent, count * extent);
    for (int i = members - 2; i >= 0; i--) {
        const void *in = operands[i]->base + first * extent;
        if (mb_mpi_step_op(step) != MB_MPI_USER_OP) {
            mb_reduce_apply(mb_mpi_step_op(step), mb_mpi_step_basic(step), in, result, count);
            continue;
        }
        uint64_t *words = result;
        for (int64_t k = 0; k < count; k++)
            words[k] = mb_script_compose(((const uint64_t *)in)[k], words[k]);
    }
    return result;
}

static void predict(struct mb_script_writer *w, const struct shares *shares,
                    struct mb_write_buffer *const *in, struct mb_write_buffer *const *out)
{
    const struct mb_write_step *step = w->step;
    unsigned traits = step->verb->traits;
    const void *results[MB_MPI_MOST_RANKS] = {0};
    for (int i = 0; i < step->comm.size; i++) {
        int members = traits & MB_MPI_PREFIX ? i + !(traits & MB_MPI_EXCLUSIVE) : step->comm.size;
        if (out[i] != NULL && members > 0)
            results[i] = combine(w, in, members, shares->first[i], shares->count[i]);
    }
    for (int i = 0; i < step->comm.size; i++)
        if (results[i] != NULL)
            memcpy(out[i]->base, results[i], shares->count[i] * step->types[0].shape.extent);
}

static struct mb_write_buffer *result_buffer(struct mb_script_writer *w,
                                             const struct shares *shares, int member,
                                             struct mb_write_buffer *operands)
{
    const struct mb_write_step *step = w->step;
    int64_t len = shares->count[member] * step->types[0].shape.extent;
    if (step->verb->traits & MB_MPI_TO_ROOT && member != step->root)
        return NULL;
    struct mb_write_buffer *buffer = operands;
    if (!step->is.in_place) {
        buffer = mb_write_buffer(w, operands->rank, 1, (struct mb_typemap_span){0, len}, NULL);
        mb_write_fill(w, buffer);
    } else if (step->verb->blocks[0] != MB_BLOCKS_ONE) {
        buffer->len = MB_SCRIPT_MARGIN + len; /* what follows a member's share is left open */
        buffer->cut = true;
    }
    buffer->check = step->verb->traits & MB_MPI_EXCLUSIVE && member == 0 ? NULL : "data";
    return buffer;
}

void mb_write_reduction(struct mb_script_writer *w)
{
    const struct mb_write_step *step = w->step;
    int size = step->comm.size;
    struct shares shares = share_out(w);
    struct mb_typemap_span span = mb_typemap_span(&step->types[0].map, shares.total);
    struct mb_write_buffer *in[MB_MPI_MOST_RANKS] = {0}, *out[MB_MPI_MOST_RANKS] = {0};
    for (int i = 0; i < size; i++) {
        in[i] = mb_write_buffer(w, step->comm.members[i], 0, span, "data.send_buffer");
        mb_write_operands(w, in[i], i, size);
    }
    for (int i = 0; i < size; i++)
        out[i] = result_buffer(w, &shares, i, in[i]);
    if (w->answers)
        predict(w, &shares, in, out);
    struct mb_script_arg count =
        step->verb->blocks[0] == MB_BLOCKS_V
            ? mb_write_array(w, step->is.large ? MB_ARG_COUNTS : MB_ARG_INTS, size, shares.count)
            : NUMBER(shares.count[0]);
    for (int i = 0; i < size; i++) {
        struct mb_script_line *line =
            mb_write_call(w, 1U << in[i]->rank, step->function,
                          ARGS(in[i] == out[i] ? NAME("MPI_IN_PLACE") : in[i]->address,
                               out[i] != NULL ? out[i]->address : NAME("NULL"), count,
                               step->types[0].handle, step->op));
        if (step->verb->traits & MB_MPI_TO_ROOT)
            APPEND(line, NUMBER(step->root));
        APPEND(line, step->comm.handle);
        mb_write_issue(w, line, 1);
    }
    mb_write_start(w, 1);
}
