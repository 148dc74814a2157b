/* The MPI calls that a program and its libraries import. Nothing is run. */
#ifndef MB_HARNESS_HOST_IMPORTS_H
#define MB_HARNESS_HOST_IMPORTS_H

#include <jansson.h>
#include <matchbench.h>

/* A new object with "name", the path as given; "calls", sorted and in C's spelling, so that a
 * large-count form ends in _c; and, only if that list may be incomplete, "unread", which says why,
 * as in "it is linked statically". MB_ERR_ARG if there is no such file. */
mb_status mb_imports_read(const char *path, json_t **application);

#endif
