/* Finding the program's own files, in the build tree and in an install that may have moved. */
#ifndef MB_SUPPORT_PATHS_H
#define MB_SUPPORT_PATHS_H

#include <limits.h>
#include <matchbench.h>

struct mb_path {
    char text[PATH_MAX];
};

/* Find a data file or folder: installed is its name under $(pkgdatadir), and source its name in
 * the source tree. MB_ERR_UNAVAILABLE if it is not there. */
mb_status mb_path_data(const char *installed, const char *source, struct mb_path *path);

/* The folder that holds <matchbench.h>. */
mb_status mb_path_headers(struct mb_path *path);

/* The folder that holds libmpi_abi.so.1. */
mb_status mb_path_mpi_library(struct mb_path *path);

/* The prefix of our MPI library. */
mb_status mb_path_mpi_prefix(struct mb_path *path);

/* The program that ranks run. */
mb_status mb_path_rank_program(struct mb_path *path);

/* The running executable. */
mb_status mb_path_program(struct mb_path *path);

/* Format a path. MB_ERR_ARG if it is too long. path may not be one of the arguments. */
mb_status mb_path_format(struct mb_path *path, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
