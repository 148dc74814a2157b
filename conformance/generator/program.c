/* The calls that programs are made of, and drawing a program. */
#include "conformance/generator/program.h"
#include "impl/util/compiler.h"
#include "impl/util/random.h"
#include <string.h>

/* clang-format off */
#define MOVE(name, traits, sent, received) \
    {name, MB_MPI_MOVE, MB_MPI_PERSISTENT, traits, {MB_BLOCKS_##sent, MB_BLOCKS_##received}}
#define REDUCTION(name, traits, sent) \
    {name, MB_MPI_REDUCTION, MB_MPI_PERSISTENT, MB_MPI_COMBINES | (traits), {MB_BLOCKS_##sent}}
#define UPDATES (MB_MPI_READS | MB_MPI_WRITES)
/* clang-format on */

static const struct mb_mpi_verb verbs[] = {
    {"Send", MB_MPI_MESSAGE, MB_MPI_PARTITIONED},
    {"Ssend", MB_MPI_MESSAGE, MB_MPI_PERSISTENT},
    {"Bsend", MB_MPI_MESSAGE, MB_MPI_PERSISTENT, MB_MPI_BUFFERED},
    {"Rsend", MB_MPI_MESSAGE, MB_MPI_PERSISTENT, MB_MPI_READY},
    {"Sendrecv", MB_MPI_SHIFT, MB_MPI_NONBLOCKING},
    {"Sendrecv_replace", MB_MPI_SHIFT, MB_MPI_NONBLOCKING, MB_MPI_ONE_BUFFER},
    MOVE("Barrier", MB_MPI_NO_DATA, ONE, ONE),
    MOVE("Bcast", MB_MPI_FROM_ROOT | MB_MPI_ONE_BUFFER, ONE, ONE),
    MOVE("Gather", MB_MPI_TO_ROOT, ONE, EQUAL),
    MOVE("Gatherv", MB_MPI_TO_ROOT, ONE, V),
    MOVE("Scatter", MB_MPI_FROM_ROOT, EQUAL, ONE),
    MOVE("Scatterv", MB_MPI_FROM_ROOT, V, ONE),
    MOVE("Allgather", 0, ONE, EQUAL),
    MOVE("Allgatherv", 0, ONE, V),
    MOVE("Alltoall", 0, EQUAL, EQUAL),
    MOVE("Alltoallv", 0, V, V),
    MOVE("Alltoallw", 0, W, W),
    MOVE("Neighbor_allgather", MB_MPI_NEIGHBORS, ONE, EQUAL),
    MOVE("Neighbor_allgatherv", MB_MPI_NEIGHBORS, ONE, V),
    MOVE("Neighbor_alltoall", MB_MPI_NEIGHBORS, EQUAL, EQUAL),
    MOVE("Neighbor_alltoallv", MB_MPI_NEIGHBORS, V, V),
    MOVE("Neighbor_alltoallw", MB_MPI_NEIGHBORS, W, W),
    REDUCTION("Reduce", MB_MPI_TO_ROOT, ONE),
    REDUCTION("Allreduce", 0, ONE),
    REDUCTION("Scan", MB_MPI_PREFIX, ONE),
    REDUCTION("Exscan", MB_MPI_PREFIX | MB_MPI_EXCLUSIVE, ONE),
    REDUCTION("Reduce_scatter_block", 0, EQUAL),
    REDUCTION("Reduce_scatter", 0, V),
    {"Put", MB_MPI_ACCESS, MB_MPI_NONBLOCKING, MB_MPI_WRITES},
    {"Get", MB_MPI_ACCESS, MB_MPI_NONBLOCKING, MB_MPI_READS},
    {"Accumulate", MB_MPI_ACCESS, MB_MPI_NONBLOCKING, MB_MPI_WRITES | MB_MPI_COMBINES},
    {"Get_accumulate", MB_MPI_ACCESS, MB_MPI_NONBLOCKING, UPDATES | MB_MPI_COMBINES},
    {"Fetch_and_op", MB_MPI_ACCESS, MB_MPI_BLOCKING,
     UPDATES | MB_MPI_COMBINES | MB_MPI_ONE_ELEMENT},
    {"Compare_and_swap", MB_MPI_ACCESS, MB_MPI_BLOCKING,
     UPDATES | MB_MPI_COMPARES | MB_MPI_ONE_ELEMENT},
};

/* clang-format off */
static const enum mb_basic basics[] = {
    MB_BASIC_INT, MB_BASIC_DOUBLE, MB_BASIC_BYTE, MB_BASIC_FLOAT, MB_BASIC_CHAR,
    MB_BASIC_SIGNED_CHAR, MB_BASIC_UNSIGNED_CHAR, MB_BASIC_SHORT, MB_BASIC_UNSIGNED_SHORT,
    MB_BASIC_UNSIGNED, MB_BASIC_LONG, MB_BASIC_UNSIGNED_LONG, MB_BASIC_LONG_LONG,
    MB_BASIC_UNSIGNED_LONG_LONG, MB_BASIC_INT8_T, MB_BASIC_INT16_T, MB_BASIC_INT32_T,
    MB_BASIC_INT64_T, MB_BASIC_UINT8_T, MB_BASIC_UINT16_T, MB_BASIC_UINT32_T, MB_BASIC_UINT64_T,
    MB_BASIC_AINT, MB_BASIC_C_FLOAT_COMPLEX, MB_BASIC_C_DOUBLE_COMPLEX, MB_BASIC_2INT,
};
/* clang-format on */

enum { OPS = MB_MPI_USER_OP + 1, COMMON_BASICS = 3 };

const struct mb_mpi_verb *mb_mpi_step_verb(const struct mb_mpi_step *step)
{
    return &verbs[step->verb];
}

enum mb_reduce_op mb_mpi_step_op(const struct mb_mpi_step *step)
{
    return (MB_REDUCE_SUM + step->op) % OPS;
}

enum mb_basic mb_mpi_step_basic(const struct mb_mpi_step *step)
{
    return mb_mpi_step_op(step) == MB_MPI_USER_OP ? MB_BASIC_UINT64_T : basics[step->basic];
}

bool mb_mpi_program_uses(enum mb_basic basic)
{
    for (size_t i = 0; i < MB_COUNT(basics); i++)
        if (basics[i] == basic)
            return true;
    return false;
}

static void settle_data(struct mb_mpi_step *step, const struct mb_mpi_verb *verb)
{
    bool counted = !(verb->traits & (MB_MPI_NO_DATA | MB_MPI_ONE_ELEMENT));
    step->op *= (verb->traits & MB_MPI_COMBINES) != 0;
    step->basic *= !(verb->traits & MB_MPI_NO_DATA) && mb_mpi_step_op(step) != MB_MPI_USER_OP;
    step->large *= counted && step->form != MB_MPI_PARTITIONED;
    step->empty *= counted;
    step->elements *= counted && !step->empty;
    for (struct mb_mpi_layout *layout = step->layouts; layout < step->layouts + 2; layout++) {
        if (!counted || verb->area == MB_MPI_REDUCTION || layout->elements == 0)
            *layout = (struct mb_mpi_layout){0};
        if (verb->traits & MB_MPI_COMBINES)
            layout->features &= ~(uint32_t)MB_TYPEMAP_MIXED;
    }
    bool derived = step->layouts[0].elements != 0 || step->layouts[1].elements != 0;
    step->swapped *= derived && (verb->area == MB_MPI_MOVE || verb->area == MB_MPI_SHIFT);
    step->frees_types *= derived && step->via == MB_VIA_POSTED;
}

void mb_mpi_step_settle(struct mb_mpi_step *step)
{
    const struct mb_mpi_verb *verb = mb_mpi_step_verb(step);
    bool access = verb->area == MB_MPI_ACCESS;
    bool collective = verb->area == MB_MPI_MOVE || verb->area == MB_MPI_REDUCTION;
    step->sync *= access;
    step->joins *= access;
    step->form %= verb->last_form + 1;
    if (access && step->sync < MB_SYNC_LOCK)
        step->form = MB_MPI_BLOCKING;
    bool whole = step->form != MB_MPI_PARTITIONED;
    step->via *= verb->area == MB_MPI_MESSAGE && whole && !(verb->traits & MB_MPI_READY);
    step->any_source *= verb->area <= MB_MPI_SHIFT && whole;
    step->in_place *=
        collective && !(verb->traits & (MB_MPI_NEIGHBORS | MB_MPI_ONE_BUFFER | MB_MPI_NO_DATA));
    step->root *= !collective || (verb->traits & (MB_MPI_TO_ROOT | MB_MPI_FROM_ROOT)) != 0;
    step->peer *= !collective;
    bool waits = step->form != MB_MPI_BLOCKING ||
                 (verb->area == MB_MPI_MESSAGE && step->via == MB_VIA_POSTED);
    step->polled *= waits;
    step->delay *= waits && !access;
    step->repeats *= access ? (verb->traits & (MB_MPI_COMBINES | MB_MPI_COMPARES)) != 0
                            : step->form >= MB_MPI_PERSISTENT;
    step->comm *= !access;
    step->frees_comm *= step->comm != 0;
    settle_data(step, verb);
}

static uint32_t below(uint64_t *state, uint64_t bound)
{
    return (uint32_t)mb_random_below(state, bound);
}

static uint32_t one_in(uint64_t *state, uint64_t odds)
{
    return below(state, odds) == 0;
}

/* A number of up to so many binary digits. A quarter of them lie next to a power of two. */
static uint32_t spread(uint64_t *state, unsigned digits)
{
    uint32_t power = 1U << below(state, digits + 1);
    return one_in(state, 4) && power > 2 ? power - below(state, 3) : below(state, power);
}

static void draw_layouts(uint64_t *state, struct mb_mpi_layout layouts[2])
{
    uint32_t shared = one_in(state, 3) ? 1 + spread(state, 10) : 0;
    for (int i = 0; i < 2; i++) {
        layouts[i].elements = one_in(state, 3) ? 0 : shared != 0 ? shared : 1 + below(state, 12);
        layouts[i].features = below(state, 4) | (one_in(state, 8) ? MB_TYPEMAP_LARGE : 0);
        layouts[i].seed = below(state, UINT32_MAX);
    }
    layouts[0].features |= one_in(state, 5) ? MB_TYPEMAP_MIXED : 0;
}

static uint32_t draw_verb(uint64_t *state, unsigned areas)
{
    enum mb_mpi_area area;
    uint32_t verb;
    do
        area = below(state, MB_MPI_ACCESS + 1);
    while (!(areas >> area & 1));
    do
        verb = below(state, MB_COUNT(verbs));
    while (verbs[verb].area != area);
    return verb;
}

/* Statements, since the order in which an initialiser is evaluated depends on the compiler. */
static void draw_step(uint64_t *state, unsigned areas, int ranks, struct mb_mpi_step *step)
{
    step->verb = draw_verb(state, areas);
    step->form = below(state, mb_mpi_step_verb(step)->last_form + 1);
    step->large = one_in(state, 6);
    step->basic = below(state, one_in(state, 3) ? COMMON_BASICS : MB_COUNT(basics));
    for (int tries = 0; tries < OPS; tries++) {
        step->op = below(state, OPS);
        if (mb_mpi_step_op(step) == MB_MPI_USER_OP ||
            mb_reduce_allows(mb_mpi_step_op(step), basics[step->basic]))
            break;
    }
    step->elements = spread(state, one_in(state, 2) ? 5 : one_in(state, 6) ? 17 : 13);
    step->empty = one_in(state, 24);
    step->comm = one_in(state, 2) ? 0 : below(state, MB_MPI_COMMS);
    step->root = below(state, ranks);
    step->peer = one_in(state, 2) ? 0 : below(state, ranks);
    step->in_place = one_in(state, 3);
    step->swapped = one_in(state, 3);
    step->via = one_in(state, 2) ? 0 : below(state, MB_VIAS);
    step->any_source = one_in(state, 4);
    step->delay = spread(state, 3);
    step->repeats = below(state, 3);
    step->polled = one_in(state, 3);
    step->frees_types = one_in(state, 3);
    step->frees_comm = one_in(state, 3);
    step->sync = below(state, MB_SYNCS);
    step->joins = one_in(state, 2);
    if (!one_in(state, 3))
        draw_layouts(state, step->layouts);
    step->seed = below(state, UINT32_MAX);
    mb_mpi_step_settle(step);
}

struct mb_mpi_program mb_mpi_program_draw(uint64_t seed, int ranks)
{
    uint64_t *state = &seed;
    struct mb_mpi_program program = {.ranks = (uint32_t)ranks};
    program.count = 2 + below(state, MB_MPI_MOST_STEPS - 1);
    for (uint32_t i = 1; i < MB_MPI_COMMS; i++) {
        program.comms[i].maker = below(state, MB_MAKERS);
        program.comms[i].parent = below(state, i);
        program.comms[i].seed = below(state, UINT32_MAX);
    }
    program.window.flavor = below(state, MB_FLAVORS);
    program.window.comm = one_in(state, 2) ? 0 : below(state, MB_MPI_COMMS);
    program.window.unit = below(state, 5);
    program.window.skew = spread(state, 8);
    /* Steps of few kinds meet each other more often than steps of all kinds do. */
    unsigned areas = 1 + below(state, (2U << MB_MPI_ACCESS) - 1);
    for (struct mb_mpi_step *step = program.steps; step < program.steps + program.count; step++) {
        draw_step(state, areas, ranks, step);
        if (step->joins && step > program.steps)
            step->sync = step[-1].sync;
        mb_mpi_step_settle(step);
    }
    return program;
}

void mb_mpi_program_drop(struct mb_mpi_program *program, uint32_t step)
{
    memmove(&program->steps[step], &program->steps[step + 1],
            (--program->count - step) * sizeof *program->steps);
    program->steps[program->count] = (struct mb_mpi_step){0};
}
