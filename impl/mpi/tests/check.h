/* The frame of an MPI test program. These programs use nothing but the standard, so they run on
 * any MPI 4 library, on two or more ranks. */
#ifndef MB_MPI_TESTS_CHECK_H
#define MB_MPI_TESTS_CHECK_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int rank, size, left, right;

static inline _Noreturn void fail(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: rank %d: not true: %s\n", file, line, rank, what);
    MPI_Abort(WORLD, 1);
    exit(1);
}

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

/* count numbers that rise from first. */
static inline int *series(int count, int first)
{
    int *numbers = malloc((size_t)(count + 1) * sizeof *numbers);
    CHECK(numbers != NULL);
    for (int i = 0; i < count; i++)
        numbers[i] = first + i;
    return numbers;
}

static inline int is_series(const int *numbers, int count, int first)
{
    for (int i = 0; i < count; i++) {
        if (numbers[i] != first + i)
            return 0;
    }
    return 1;
}

static inline int run_tests(int thread_level, void (*const *tests)(void))
{
    int provided = 0;
    int ran = 0;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(size >= 2 && provided >= thread_level);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    for (; tests[ran] != NULL; ran++) {
        tests[ran]();
        MPI_Barrier(WORLD);
    }
    if (rank == 0)
        printf("ok: %d tests\n", ran);
    MPI_Finalize();
    return 0;
}

#define MB_UNIT_MAIN(thread_level, ...)                                                            \
    int main(void)                                                                                 \
    {                                                                                              \
        void (*const tests[])(void) = {__VA_ARGS__, NULL};                                         \
        return run_tests(thread_level, tests);                                                     \
    }

#endif
