/* A program spelt out as MPI calls and checks. The ranks interpret a script and the supervisor
 * prints it as C, so a reproducer makes the very calls that failed. */
#ifndef MB_CONFORMANCE_GENERATOR_SCRIPT_H
#define MB_CONFORMANCE_GENERATOR_SCRIPT_H

#include "conformance/generator/program.h"

#define MB_SCRIPT_ARGS 13
#define MB_SCRIPT_NAME 352
#define MB_SCRIPT_MARGIN 32 /* bytes at both ends of a buffer, which must not change */

enum mb_var_kind {
    MB_VAR_MEMORY,
    MB_VAR_POINTER,   /* to memory that MPI allocates */
    MB_VAR_ADDRESSES, /* an MPI_Aint for each rank */
    MB_VAR_INT,
    MB_VAR_STATUS,
    MB_VAR_TYPE,
    MB_VAR_OP,
    MB_VAR_COMM,
    MB_VAR_GROUP,
    MB_VAR_REQUEST,
    MB_VAR_MESSAGE,
    MB_VAR_WIN,
};

struct mb_script_var {
    enum mb_var_kind kind;
    int64_t len;  /* of memory */
    bool on_host; /* it is lent to the library, and so is no test buffer */
};

enum mb_arg_kind {
    MB_ARG_END,
    MB_ARG_NUMBER,
    MB_ARG_NAME, /* of one of MPI's constants, or "NULL", "rank" or "compose" */
    MB_ARG_BASIC,
    MB_ARG_OP,
    MB_ARG_VAR,     /* plus value, if it is memory */
    MB_ARG_ADDRESS, /* of var */
    MB_ARG_REMOTE,  /* var[index] + value */
    MB_ARG_SOURCE,  /* of the status var */
    MB_ARG_TAG,
    MB_ARG_INTS, /* this and the rest are arrays of value items */
    MB_ARG_AINTS,
    MB_ARG_COUNTS,
    MB_ARG_TYPES,
};

struct mb_script_arg {
    enum mb_arg_kind kind;
    int var;
    int64_t value;
    int index;
    const char *name;
    const struct mb_script_arg *items;
};

enum mb_line_kind {
    MB_LINE_CALL,
    MB_LINE_POLL,   /* call MPI_Test until its flag is set */
    MB_LINE_EXPECT, /* that two ints are equal */
    MB_LINE_FILL,   /* these three have an address and a length; see mb_script_fill() */
    MB_LINE_REPEAT, /* fill with copies of bytes */
    MB_LINE_CHECK,  /* against bytes */
};

struct mb_script_line {
    enum mb_line_kind kind;
    unsigned ranks; /* a bit for each that runs it */
    int step;
    const char *name; /* of the function or the check */
    struct mb_script_arg args[MB_SCRIPT_ARGS + 1];
    const unsigned char *bytes;
    size_t period; /* of a repeat, in bytes */
    enum mb_basic basic;
    bool cut; /* a check that ends with the data, and not with a margin */
};

/* What came of a step. */
struct mb_script_step {
    bool sound;                   /* if not, it was left out */
    char variant[MB_SCRIPT_NAME]; /* as a failure is named */
    char kind[MB_SCRIPT_NAME];    /* a pattern for steps that would probably fail as it does */
};

struct mb_script {
    int ranks;
    struct mb_script_step steps[MB_MPI_MOST_STEPS];
    struct mb_script_line *lines;
    size_t line_count;
    struct mb_script_var *vars;
    size_t var_count;
    void **owned;
    size_t owned_count;
};

/* Without answers, which cost the most, its checks have no bytes. */
struct mb_script *mb_script_of(const struct mb_mpi_program *program, bool answers);
void mb_script_free(struct mb_script *script);

/* Carry out a fill or a repeat. */
void mb_script_fill(const struct mb_script_line *line, int rank, unsigned char *bytes);

/* The user's operator. Each word is a map x -> high * x + low, modulo 2^32. */
static inline uint64_t mb_script_compose(uint64_t in, uint64_t inout)
{
    return (in >> 32) * (inout >> 32) << 32 | (uint32_t)((in >> 32) * inout + in);
}

/* What the interpreter in conformance/cases/mpi/site/explore needs of a rank. */
struct mb_script_host {
    int rank;
    const char *planted; /* the name of the planted fault, or "" */
    void *(*allocate)(struct mb_script_host *host, size_t len); /* aligned to 16 bytes */
    void *(*allocate_buffer)(struct mb_script_host *host,
                             size_t len); /* the same, of test memory */
    void (*(*find)(struct mb_script_host *host, const char *function))(void);
    void (*enter)(struct mb_script_host *host, const struct mb_script_line *line);
    void (*relax)(struct mb_script_host *host);
    /* Carry out a line that is no call, given the values of its first two arguments. */
    void (*act)(struct mb_script_host *host, const struct mb_script_line *line, intptr_t first,
                intptr_t second);
    void (*refused)(struct mb_script_host *host, const struct mb_script_line *line,
                    const char *error); /* does not return */
};

typedef void mb_script_interpret_fn(const struct mb_script *script, struct mb_script_host *host);

#endif
