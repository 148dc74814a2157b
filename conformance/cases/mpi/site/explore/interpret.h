/* The interpreter of random programs. */
#ifndef MB_CONFORMANCE_CASES_MPI_SITE_EXPLORE_INTERPRET_H
#define MB_CONFORMANCE_CASES_MPI_SITE_EXPLORE_INTERPRET_H

#include "conformance/generator/script.h"

mb_script_interpret_fn mb_mpi_interpret;

/* As PLANTED(), which serves only the bodies of cases. */
#define PLANTED_HERE(id) mb_mpi_explore_planted("mpi_explore/" #id)
bool mb_mpi_explore_planted(const char *name);

#endif
