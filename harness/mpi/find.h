/* MPI targets: finding a library's programs, and compiling the adapter for it. */
#ifndef MB_HARNESS_MPI_FIND_H
#define MB_HARNESS_MPI_FIND_H

#include "harness/job.h"
#include "support/paths.h"
#include <stdio.h>

struct mb_mpi_library {
    struct mb_path mpicc;   /* with --mpicc, the program that is its first word, if any */
    struct mb_path mpiexec; /* may be "" with --launcher */
    bool is_hydra;          /* mpiexec is MPICH's */
};

/* Whether the name is "mpi", or starts with "mpi:". */
bool mb_mpi_is_target(const char *target);

/* MB_ERR_ARG for a mistyped name, MB_ERR_UNAVAILABLE if the library is not installed. */
mb_status mb_mpi_find(const char *target, const struct mb_site *site, struct mb_mpi_library *mpi);

/* Whether two targets are the same installation. */
bool mb_mpi_is_same(const struct mb_mpi_library *a, const struct mb_mpi_library *b);

/* Write the start of a shell command that compiles with the library. */
void mb_mpi_quote_compiler(FILE *to, const struct mb_mpi_library *mpi, const struct mb_site *site);

/* The library's adapter, as a file in the cache. A run's first call for a library compiles it. */
mb_status mb_mpi_compile_adapter(const struct mb_mpi_library *mpi, const struct mb_site *site,
                                 struct mb_path *adapter);

/* The same for a folder of conformance/cases/mpi/site, with its planted faults or without. */
mb_status mb_mpi_compile_cases(const char *target, const struct mb_site *site, const char *folder,
                               bool with_faults, struct mb_path *object);

/* The same for the file NAME.c of bench/mpi/site. */
mb_status mb_mpi_compile_bench(const char *target, const struct mb_site *site, const char *name,
                               struct mb_path *object);

#endif
