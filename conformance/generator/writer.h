/* Writing a script, and working out its answers, with no call to MPI. Not for other folders. */
#ifndef MB_CONFORMANCE_GENERATOR_WRITER_H
#define MB_CONFORMANCE_GENERATOR_WRITER_H

#include "conformance/generator/script.h"
#include "impl/util/compiler.h"

#define NUMBER(n) ((struct mb_script_arg){MB_ARG_NUMBER, .value = (int64_t)(n)})
#define NAME(text) ((struct mb_script_arg){MB_ARG_NAME, .name = (text)})
#define BASIC(basic) ((struct mb_script_arg){MB_ARG_BASIC, .value = (basic)})
#define OUT(arg) ((struct mb_script_arg){MB_ARG_ADDRESS, .var = (arg).var})
#define ARGS(...) ((const struct mb_script_arg[]){__VA_ARGS__, {MB_ARG_END}})
#define CALL(ranks, function, ...) mb_write_call(w, ranks, #function, ARGS(__VA_ARGS__))
#define APPEND(line, ...) mb_write_append(line, ARGS(__VA_ARGS__))

struct mb_write_comm {
    int size;
    int members[MB_MPI_MOST_RANKS];
    unsigned ranks;
    struct mb_script_arg handle; /* MB_ARG_END while it does not exist */
};

struct mb_write_type {
    struct mb_typemap map;
    struct mb_typemap_shape shape;
    int64_t items; /* that make up the step's amount of data */
    bool derived;
    unsigned kinds; /* a bit for each constructor in it */
    struct mb_script_arg handle;
};

/* One rank's buffer, with an image of what it will hold when it is checked. */
struct mb_write_buffer {
    int rank;
    struct mb_script_arg start;   /* of the margin */
    struct mb_script_arg address; /* for MPI */
    int64_t len;
    unsigned char *image; /* NULL without answers */
    unsigned char *base;  /* where address is in it */
    const char *check;    /* or NULL, if MPI leaves its contents open */
    bool cut;
};

/* A step on its way. */
struct mb_write_step {
    struct mb_mpi_step is;
    const struct mb_mpi_verb *verb;
    int number;
    int round;
    bool pending;
    const char *function;
    struct mb_write_comm comm;
    int root, peer; /* in comm */
    struct mb_write_type types[2];
    int partitions;
    struct mb_script_arg op, status;
    struct mb_script_arg memory[9];
    struct mb_script_arg requests[2]; /* of receives and of the rest */
    unsigned requesting[2];
    struct mb_write_buffer buffers[2 * MB_MPI_MOST_RANKS];
    int buffer_count;
    struct mb_write_buffer regions[MB_MPI_MOST_RANKS]; /* of the window */
};

struct mb_script_writer {
    const struct mb_mpi_program *program;
    struct mb_script *script;
    bool answers;
    unsigned everyone;
    struct mb_write_step steps[MB_MPI_MOST_STEPS];
    struct mb_write_step *step; /* whose lines are being written */
    struct mb_write_comm comms[MB_MPI_COMMS];
    struct mb_script_arg attached, flag;
    struct mb_write_step *attacher;
    struct mb_script_arg window, window_memory, addresses, window_group;
    struct mb_write_step *epoch; /* the step that opened the one that is open, or NULL */
    struct mb_write_step *last_access;
    bool was_active; /* the latest epoch */
};

/* ---- lines.c. A line lasts until the next is added. ---- */

void *mb_write_alloc(struct mb_script_writer *w, size_t len);
const char *mb_write_text(struct mb_script_writer *w, const char *format, ...) MB_PRINTF(2, 3);
struct mb_script_arg mb_write_var(struct mb_script_writer *w, enum mb_var_kind kind);
struct mb_script_arg mb_write_array(struct mb_script_writer *w, enum mb_arg_kind kind,
                                    int64_t count, const int64_t *values);
struct mb_script_line *mb_write_call(struct mb_script_writer *w, unsigned ranks,
                                     const char *function, const struct mb_script_arg *args);
void mb_write_append(struct mb_script_line *line, const struct mb_script_arg *args);
void mb_write_expect(struct mb_script_writer *w, unsigned ranks, const char *check,
                     struct mb_script_arg seen, int64_t expected);

/* The step's own seeded choice, from 0 to bound - 1. */
int mb_write_choice(const struct mb_script_writer *w, int salt, int bound);

/* Room for span at offset at of some memory, with margins. */
struct mb_write_buffer mb_write_place(struct mb_script_writer *w, int rank,
                                      struct mb_script_arg memory, int64_t at,
                                      struct mb_typemap_span span);

/* A buffer in the step's memory of that number, which mb_write_checks() will check. */
struct mb_write_buffer *mb_write_buffer(struct mb_script_writer *w, int rank, int memory,
                                        struct mb_typemap_span span, const char *check);

/* Fill it with seeded bytes, with a contributor's operands, or with copies of some elements. */
void mb_write_fill(struct mb_script_writer *w, const struct mb_write_buffer *buffer);
void mb_write_operands(struct mb_script_writer *w, const struct mb_write_buffer *buffer,
                       int contributor, int contributors);
void mb_write_repeat(struct mb_script_writer *w, const struct mb_write_buffer *buffer,
                     const void *elements, size_t count);

void mb_write_check(struct mb_script_writer *w, const struct mb_write_buffer *buffer);
void mb_write_checks(struct mb_script_writer *w);

/* ---- datatypes.c ---- */

/* Work out the step's types and counts. False if they make no correct program. */
bool mb_write_plan_types(struct mb_write_step *step);
void mb_write_types(struct mb_script_writer *w);
void mb_write_free_types(struct mb_script_writer *w);

/* The elements of so many times the step's amount, out of an image or into one. */
void *mb_write_gather(struct mb_script_writer *w, const struct mb_write_type *type, int times,
                      const unsigned char *base);
void mb_write_scatter(const struct mb_write_type *type, int times, const void *flat,
                      unsigned char *base);

/* ---- comms.c ---- */

void mb_write_plan_comms(struct mb_script_writer *w);

/* One of the program's communicators, which is made if need be. */
struct mb_write_comm mb_write_comm(struct mb_script_writer *w, uint32_t number);
void mb_write_free_comm(struct mb_script_writer *w, uint32_t number);

/* Give the step a graph in which each rank sends to the next mb_write_degree() ranks. */
void mb_write_graph(struct mb_script_writer *w);
int mb_write_degree(const struct mb_write_comm *comm);

/* ---- requests.c ---- */

/* The name of a verb in the step's form. */
const char *mb_write_function(struct mb_script_writer *w, const char *verb, enum mb_step_form form);

/* Add a call that lacks only its request and what its form adds. The request is number which. */
void mb_write_issue(struct mb_script_writer *w, struct mb_script_line *line, int which);
void mb_write_start(struct mb_script_writer *w, int which);
void mb_write_wait(struct mb_script_writer *w, int which);

/* ---- messages.c, collectives.c, reductions.c and windows.c: one round of the step ---- */

void mb_write_message(struct mb_script_writer *w);
void mb_write_message_end(struct mb_script_writer *w);
void mb_write_shift(struct mb_script_writer *w);
void mb_write_shift_end(struct mb_script_writer *w);
void mb_write_move(struct mb_script_writer *w);
void mb_write_reduction(struct mb_script_writer *w);
void mb_write_access(struct mb_script_writer *w);

void mb_write_close_epoch(struct mb_script_writer *w);
void mb_write_free_window(struct mb_script_writer *w);

#endif
