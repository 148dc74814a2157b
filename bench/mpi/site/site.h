/* What the MPI benchmarks are written with. MPI has been started, and errors return. */
#ifndef MB_BENCH_MPI_SITE_SITE_H
#define MB_BENCH_MPI_SITE_SITE_H

#include "bench/mpi/site/optional.h"
#include "bench/mpi/site/trial.h"

static __attribute__((cold, noinline, unused)) const char *error_text(int code, char *text)
{
    int kind = MPI_ERR_OTHER;
    int length = 0;
    text[0] = '\0';
    MPI_Error_class(code, &kind);
    MPI_Error_string(kind, text, &length);
    return text;
}

static __attribute__((cold, noinline, unused)) _Noreturn void
fail_call(struct mb_block *block, const char *function, int code)
{
    char text[MPI_MAX_ERROR_STRING];
    mb_block_fail(block, "%s: %s", function, error_text(code, text));
}

static inline void must(struct mb_block *block, const char *function, int code)
{
    if (MB_UNLIKELY(code != MPI_SUCCESS))
        fail_call(block, function, code);
}

/* Call a function that must succeed, or else fail the block. */
#define CALL(block, function, ...) must(block, #function, function(__VA_ARGS__))

/* The place among count words of the one that a parameter is, or 0 if the point lacks it. */
static inline size_t choice(const struct mb_block *block, const char *name,
                            const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (mb_block_is(block, name, words[i]))
            return i;
    }
    return 0;
}

#define CHOICE(block, name, words) choice(block, name, words, MB_COUNT(words))

/* A new communicator in which this rank sends to and receives from each of count different ranks.
 * Libraries disagree about a neighbour that is listed twice, as in a small periodic grid. */
static inline MPI_Comm connect_neighbours(struct mb_block *block, const int *ranks, int count)
{
    MPI_Comm graph;
    CALL(block, MPI_Dist_graph_create_adjacent, MPI_COMM_WORLD, count, ranks, MPI_UNWEIGHTED, count,
         ranks, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
    return graph;
}

#endif
