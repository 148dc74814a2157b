#include "bench/mpi/load.h"
#include "harness/mpi/cache.h"
#include "support/json.h"
#include <dlfcn.h>

const void *mb_bench_site_symbol(struct mb_block *block, const char *name)
{
    if (block->site == NULL)
        return NULL;
    if (json_object_get(block->site, "error") != NULL)
        mb_block_fail(block, "%s", mb_field_text(block->site, "error"));
    const json_t *bytes = json_object_get(block->site, "bytes");
    struct mb_path sent;
    if (json_is_string(bytes))
        mb_block_must(block, mb_mpi_cache_unpack(bytes, &sent));
    /* It stays loaded for later blocks. */
    void *object = dlopen(json_is_string(bytes) ? sent.text : mb_field_text(block->site, "object"),
                          RTLD_NOW | RTLD_LOCAL);
    const void *address = object != NULL ? dlsym(object, name) : NULL;
    if (address == NULL)
        mb_block_fail(block, "cannot load the MPI benchmark: %s", dlerror());
    return address;
}
