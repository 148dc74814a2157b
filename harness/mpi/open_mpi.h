/* What must be known of an Open MPI installation before one of its parameters is set. */
#ifndef MB_HARNESS_MPI_OPEN_MPI_H
#define MB_HARNESS_MPI_OPEN_MPI_H

#include <jansson.h>
#include <stdbool.h>

/* Whether this program, a path or a name on the PATH, is Open MPI's launcher. */
bool mb_open_mpi_is_launcher(const char *program);

/* The parameters that choose a path, as the ompi_info beside this program has them: a borrowed
 * object under their variables' names, such as "OMPI_MCA_btl". Each is the value that the site has
 * set, in a file or in the environment, or else null. It is empty with no such ompi_info. */
json_t *mb_open_mpi_parameters(const char *program);

#endif
