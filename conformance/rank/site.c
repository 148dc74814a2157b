/* Loading the code that the site's compiler has built for a case. It stays loaded, since the
 * library may still hold its callbacks. */
#include "conformance/rank/task.h"
#include "harness/mpi/cache.h"
#include <dlfcn.h>
#include <matchbench/transport.h>

mb_site_fn *mb_case_site_function(struct mb_case *c, const char *name)
{
    struct mb_path sent;
    bool was_sent = json_is_string(c->args.object_bytes);
    if (was_sent && mb_mpi_cache_unpack(c->args.object_bytes, &sent) != MB_OK)
        mb_case_give_up(c);
    void *object = dlopen(was_sent ? sent.text : c->args.object, RTLD_NOW | RTLD_LOCAL);
    mb_site_fn *function = object != NULL ? dlsym(object, name) : NULL;
    if (function != NULL)
        return function;
    mb_fail(MB_ERR_SYSTEM, "cannot load the MPI cases: %s", dlerror());
    mb_case_give_up(c);
}
