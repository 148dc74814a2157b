/* The folder that compiled MPI adapters are loaded from. */
#ifndef MB_HARNESS_MPI_CACHE_H
#define MB_HARNESS_MPI_CACHE_H

#include "support/paths.h"
#include <jansson.h>

/* Make the folder if need be. */
mb_status mb_mpi_cache_find(struct mb_path *cache);

/* A name in it that no other process uses. */
mb_status mb_mpi_cache_draft(const struct mb_path *cache, struct mb_path *draft);

/* Put bytes in it, in a file that is named by their hash. */
mb_status mb_mpi_cache_add(const struct mb_path *cache, const char *bytes, size_t len,
                           struct mb_path *adapter);

/* A file's bytes as a new value, for a rank on a host that may not see the cache. NULL if it is too
 * large to send, as when a static library is linked in. */
json_t *mb_mpi_cache_pack(const char *path);

/* In that rank: see that its own host's cache holds them, and say where. */
mb_status mb_mpi_cache_unpack(const json_t *packed, struct mb_path *path);

#endif
