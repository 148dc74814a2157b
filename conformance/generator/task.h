/* What the supervisor and the ranks tell each other about a program. Both travel as bytes. */
#ifndef MB_CONFORMANCE_GENERATOR_TASK_H
#define MB_CONFORMANCE_GENERATOR_TASK_H

#include "conformance/generator/program.h"

struct mb_mpi_order {
    struct mb_mpi_program program;
    uint64_t patience; /* nanoseconds in one call after which SIGALRM ends the rank; or 0 */
};

/* The first line of the script that failed on a rank. */
struct mb_mpi_complaint {
    size_t line;
    char check[96];
    char expected[128];
    char seen[256];
};

#endif
