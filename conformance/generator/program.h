/* A random MPI program as plain data. Every rank takes the steps in the same order, and each step
 * has buffers and a tag of its own, so a program cannot deadlock and has one answer. That stays
 * true if a step is dropped. In every field but a seed, 0 is the simplest choice. */
#ifndef MB_CONFORMANCE_GENERATOR_PROGRAM_H
#define MB_CONFORMANCE_GENERATOR_PROGRAM_H

#include "conformance/cases/mpi/model/reduce.h"
#include "conformance/cases/mpi/model/typemap.h"

enum {
    MB_MPI_MOST_RANKS = 7,
    MB_MPI_MOST_STEPS = 16,
    MB_MPI_COMMS = 4,
    MB_MPI_MOST_BUFFERED = 1 << 16, /* bytes in a buffered send */
};

enum mb_mpi_area { MB_MPI_MESSAGE, MB_MPI_SHIFT, MB_MPI_MOVE, MB_MPI_REDUCTION, MB_MPI_ACCESS };
enum mb_step_form { MB_MPI_BLOCKING, MB_MPI_NONBLOCKING, MB_MPI_PERSISTENT, MB_MPI_PARTITIONED };
enum mb_mpi_via { MB_VIA_POSTED, MB_VIA_RECV, MB_VIA_PROBE, MB_VIA_MPROBE, MB_VIAS };
enum mb_mpi_sync { MB_SYNC_FENCE, MB_SYNC_PSCW, MB_SYNC_LOCK, MB_SYNC_LOCK_ALL, MB_SYNCS };
enum mb_mpi_flavor { MB_FLAVOR_CREATE, MB_FLAVOR_ALLOCATE, MB_FLAVOR_DYNAMIC, MB_FLAVORS };

enum mb_mpi_maker {
    MB_MAKER_DUP,
    MB_MAKER_IDUP,
    MB_MAKER_CART,
    MB_MAKER_SPLIT, /* this and those after it reorder the ranks, and may leave one out */
    MB_MAKER_CREATE,
    MB_MAKER_CREATE_GROUP,
    MB_MAKERS,
};

/* How a buffer of a collective is divided among the peers. */
enum mb_mpi_blocks { MB_BLOCKS_ONE, MB_BLOCKS_EQUAL, MB_BLOCKS_V, MB_BLOCKS_W };

enum mb_mpi_trait {
    MB_MPI_TO_ROOT = 1 << 0,
    MB_MPI_FROM_ROOT = 1 << 1,
    MB_MPI_NEIGHBORS = 1 << 2,
    MB_MPI_ONE_BUFFER = 1 << 3,
    MB_MPI_NO_DATA = 1 << 4,
    MB_MPI_BUFFERED = 1 << 5,
    MB_MPI_READY = 1 << 6,
    MB_MPI_PREFIX = 1 << 7,
    MB_MPI_EXCLUSIVE = 1 << 8,
    MB_MPI_WRITES = 1 << 9, /* a window */
    MB_MPI_READS = 1 << 10,
    MB_MPI_COMBINES = 1 << 11, /* it has an operator */
    MB_MPI_ONE_ELEMENT = 1 << 12,
    MB_MPI_COMPARES = 1 << 13,
};

struct mb_mpi_verb {
    const char *name; /* of the blocking form, without "MPI_" */
    enum mb_mpi_area area;
    enum mb_step_form last_form;
    unsigned traits;
    enum mb_mpi_blocks blocks[2]; /* sent and received */
};

/* The arguments of mb_typemap_random_exact(). With no elements it is the predefined type. */
struct mb_mpi_layout {
    uint32_t elements;
    uint32_t features;
    uint32_t bypassed; /* a bit for each node that gives way to its first old type */
    uint32_t seed;
};

struct mb_mpi_step {
    uint32_t verb;
    uint32_t form;
    uint32_t large; /* the _c form */
    uint32_t basic;
    uint32_t op;
    uint32_t elements; /* beyond the first, before they are rounded up to whole items */
    uint32_t empty;    /* no elements at all */
    uint32_t comm;
    uint32_t root; /* or sender, or origin; modulo the communicator's size */
    uint32_t peer; /* how many ranks lie between that and the receiver or target */
    uint32_t in_place;
    uint32_t swapped; /* odd ranks of a collective use the layouts the other way round */
    uint32_t via;
    uint32_t any_source;
    uint32_t delay;   /* how many later steps begin before it is completed */
    uint32_t repeats; /* restarts, or further accesses to the same place */
    uint32_t polled;
    uint32_t frees_types; /* while they are in use */
    uint32_t frees_comm;  /* afterwards, so that the next step to use it makes it again */
    uint32_t sync;
    uint32_t joins; /* the epoch of the step before */
    struct mb_mpi_layout layouts[2];
    uint32_t seed;
};

struct mb_program_comm {
    uint32_t maker;
    uint32_t parent;
    uint32_t seed;
};

struct mb_mpi_program {
    uint32_t ranks;
    uint32_t count;
    struct mb_program_comm comms[MB_MPI_COMMS]; /* the first is MPI_COMM_WORLD */
    struct {
        uint32_t flavor, comm;
        uint32_t unit; /* as a power of two */
        uint32_t skew; /* of its address and its size */
    } window;
    struct mb_mpi_step steps[MB_MPI_MOST_STEPS];
};

/* An operator that does not commute: see mb_script_compose(). */
#define MB_MPI_USER_OP MB_REDUCE_OPS

const struct mb_mpi_verb *mb_mpi_step_verb(const struct mb_mpi_step *step);
enum mb_basic mb_mpi_step_basic(const struct mb_mpi_step *step);
enum mb_reduce_op mb_mpi_step_op(const struct mb_mpi_step *step);

/* Whether programs use a type. Every byte of those is significant, so buffers compare as bytes. */
bool mb_mpi_program_uses(enum mb_basic basic);

/* Clear the choices that the step's verb and form do not have. */
void mb_mpi_step_settle(struct mb_mpi_step *step);

/* Some of its steps may not be sound: see mb_script_of(). */
struct mb_mpi_program mb_mpi_program_draw(uint64_t seed, int ranks);

void mb_mpi_program_drop(struct mb_mpi_program *program, uint32_t step);

#endif
