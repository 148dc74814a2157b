/* Adding variables, lines and buffers to a script. */
#include "conformance/generator/writer.h"
#include "impl/util/random.h"
#include "support/memory.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PERIOD 7 /* operands, so that a reproducer can list them */

static void *with_room(void *items, size_t count, size_t size)
{
    if ((count & (count - 1)) != 0)
        return items;
    return mb_memory_or_exit(reallocarray(items, 2 * count + 1, size));
}

void *mb_write_alloc(struct mb_script_writer *w, size_t len)
{
    struct mb_script *script = w->script;
    script->owned = with_room(script->owned, script->owned_count, sizeof(void *));
    return script->owned[script->owned_count++] = mb_memory_or_exit(malloc(len + 1));
}

const char *mb_write_text(struct mb_script_writer *w, const char *format, ...)
{
    char *text = mb_write_alloc(w, MB_SCRIPT_NAME);
    va_list args;
    va_start(args, format);
    vsnprintf(text, MB_SCRIPT_NAME, format, args);
    va_end(args);
    return text;
}

struct mb_script_arg mb_write_var(struct mb_script_writer *w, enum mb_var_kind kind)
{
    struct mb_script *script = w->script;
    script->vars = with_room(script->vars, script->var_count, sizeof *script->vars);
    script->vars[script->var_count] = (struct mb_script_var){kind};
    return (struct mb_script_arg){MB_ARG_VAR, .var = (int)script->var_count++};
}

struct mb_script_arg mb_write_array(struct mb_script_writer *w, enum mb_arg_kind kind,
                                    int64_t count, const int64_t *values)
{
    struct mb_script_arg *items = mb_write_alloc(w, count * sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = kind == MB_ARG_TYPES ? w->step->types[values[i]].handle : NUMBER(values[i]);
    return (struct mb_script_arg){kind, .value = count, .items = items};
}

void mb_write_append(struct mb_script_line *line, const struct mb_script_arg *args)
{
    struct mb_script_arg *end = line->args;
    while (end->kind != MB_ARG_END)
        end++;
    while (args->kind != MB_ARG_END)
        *end++ = *args++;
}

struct mb_script_line *mb_write_call(struct mb_script_writer *w, unsigned ranks,
                                     const char *function, const struct mb_script_arg *args)
{
    struct mb_script *script = w->script;
    script->lines = with_room(script->lines, script->line_count, sizeof *script->lines);
    struct mb_script_line *line = &script->lines[script->line_count++];
    *line = (struct mb_script_line){MB_LINE_CALL, ranks, w->step->number, function};
    mb_write_append(line, args);
    return line;
}

void mb_write_expect(struct mb_script_writer *w, unsigned ranks, const char *check,
                     struct mb_script_arg seen, int64_t expected)
{
    mb_write_call(w, ranks, check, ARGS(seen, NUMBER(expected)))->kind = MB_LINE_EXPECT;
}

int mb_write_choice(const struct mb_script_writer *w, int salt, int bound)
{
    return (int)(mb_random_mix((uint64_t)w->step->is.seed << 32 | (uint32_t)salt) % bound);
}

/* ---- Buffers ---- */

static int64_t aligned(int64_t len)
{
    return (len + 15) / 16 * 16;
}

struct mb_write_buffer mb_write_place(struct mb_script_writer *w, int rank,
                                      struct mb_script_arg memory, int64_t at,
                                      struct mb_typemap_span span)
{
    int64_t before = MB_SCRIPT_MARGIN + aligned(span.low < 0 ? -span.low : 0);
    struct mb_write_buffer buffer = {rank, memory, memory};
    buffer.start.value = at;
    buffer.address.value = at + before;
    buffer.len = before + aligned(span.high > 0 ? span.high : 0) + MB_SCRIPT_MARGIN;
    struct mb_script_var *var = &w->script->vars[memory.var];
    var->len = var->len > at + buffer.len ? var->len : at + buffer.len;
    if (w->answers) {
        buffer.image = mb_write_alloc(w, buffer.len);
        buffer.base = buffer.image + before;
    }
    return buffer;
}

struct mb_write_buffer *mb_write_buffer(struct mb_script_writer *w, int rank, int memory,
                                        struct mb_typemap_span span, const char *check)
{
    struct mb_write_step *step = w->step;
    if (step->memory[memory].kind == MB_ARG_END)
        step->memory[memory] = mb_write_var(w, MB_VAR_MEMORY);
    struct mb_write_buffer *buffer = &step->buffers[step->buffer_count++];
    *buffer = mb_write_place(w, rank, step->memory[memory], 0, span);
    buffer->check = check;
    return buffer;
}

void mb_script_fill(const struct mb_script_line *line, int rank, unsigned char *bytes)
{
    size_t len = (size_t)line->args[1].value;
    if (line->kind == MB_LINE_REPEAT) {
        for (size_t at = 0; at < len; at += line->period)
            memcpy(bytes + at, line->bytes, mb_min(line->period, len - at));
        return;
    }
    uint32_t factor = (uint32_t)(16 * line->args[2].value + 2 * (int64_t)rank + 1) * 2654435761U;
    for (size_t i = 0; i < len; i++)
        bytes[i] = (unsigned char)((uint32_t)(i + 1) * factor >> 24);
}

static struct mb_script_line *buffer_line(struct mb_script_writer *w, enum mb_line_kind kind,
                                          const char *name, const struct mb_write_buffer *buffer)
{
    struct mb_script_line *line =
        mb_write_call(w, 1U << buffer->rank, name, ARGS(buffer->start, NUMBER(buffer->len)));
    line->kind = kind;
    return line;
}

void mb_write_fill(struct mb_script_writer *w, const struct mb_write_buffer *buffer)
{
    struct mb_script_line *line = buffer_line(w, MB_LINE_FILL, "fill", buffer);
    APPEND(line, NUMBER(4 * buffer->start.var + 1000 * w->step->number + w->step->round));
    if (w->answers)
        mb_script_fill(line, buffer->rank, buffer->image);
}

void mb_write_repeat(struct mb_script_writer *w, const struct mb_write_buffer *buffer,
                     const void *elements, size_t count)
{
    struct mb_script_line *line = buffer_line(w, MB_LINE_REPEAT, "repeat", buffer);
    line->basic = mb_mpi_step_basic(&w->step->is);
    line->period = count * mb_basic_info(line->basic)->extent;
    unsigned char *bytes = mb_write_alloc(w, line->period);
    /* Turned, so that the first of them falls at the buffer's address. */
    size_t before = (size_t)(buffer->address.value - buffer->start.value);
    for (size_t i = 0; i < line->period; i++)
        bytes[(before + i) % line->period] = ((const unsigned char *)elements)[i];
    line->bytes = bytes;
    if (w->answers)
        mb_script_fill(line, buffer->rank, buffer->image);
}

void mb_write_operands(struct mb_script_writer *w, const struct mb_write_buffer *buffer,
                       int contributor, int contributors)
{
    const struct mb_write_step *step = w->step;
    struct mb_reduce_operands operands = {mb_mpi_step_op(&step->is), mb_mpi_step_basic(&step->is),
                                          contributors, step->is.seed};
    operands.seed += step->verb->area == MB_MPI_ACCESS ? 0 : step->round;
    if (operands.op == MB_MPI_USER_OP) {
        mb_write_fill(w, buffer);
        return;
    }
    unsigned char elements[PERIOD * MB_BASIC_MOST_EXTENT];
    size_t count = mb_min(PERIOD, step->is.elements + 1);
    mb_reduce_fill(&operands, contributor, 0, count, elements);
    /* Between two layouts any operand may meet any other, so none may be an extreme. */
    for (size_t i = 0; i < count && (step->types[0].derived || step->types[1].derived); i++) {
        int small = mb_write_choice(w, PERIOD * contributor + (int)i, 4);
        mb_basic_write(operands.type,
                       (struct mb_basic_value){.bits = (uint64_t)small, .real = small},
                       elements + i * mb_basic_info(operands.type)->extent);
    }
    mb_write_repeat(w, buffer, elements, count);
}

void mb_write_check(struct mb_script_writer *w, const struct mb_write_buffer *buffer)
{
    if (buffer->check == NULL)
        return;
    struct mb_script_line *line = buffer_line(w, MB_LINE_CHECK, buffer->check, buffer);
    line->bytes = buffer->image;
    line->cut = buffer->cut;
}

void mb_write_checks(struct mb_script_writer *w)
{
    for (int i = 0; i < w->step->buffer_count; i++)
        mb_write_check(w, &w->step->buffers[i]);
    w->step->buffer_count = 0;
}
