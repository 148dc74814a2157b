#include "impl/base/module.h"
#include "impl/util/compiler.h"
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <matchbench/transport.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void mb_attr_set_file(struct mb_attr *attr, const void *address)
{
    Dl_info info;
    char real[PATH_MAX];
    if (dladdr(address, &info) != 0 && info.dli_fname != NULL)
        snprintf(attr->file, sizeof attr->file, "%.*s", (int)sizeof attr->file - 1,
                 realpath(info.dli_fname, real) != NULL ? real : info.dli_fname);
}

mb_status mb_module_symbol(const char *name, const char *symbol, const void **address)
{
    static const char *const folders[] = {"matchbench/", ""};
    Dl_info info;
    if (dladdr(folders, &info) == 0 || info.dli_fname == NULL)
        return mb_fail(MB_ERR_UNAVAILABLE, "%s: cannot find the folder of libmatchbench", name);
    const char *slash = strrchr(info.dli_fname, '/');
    int home = slash != NULL ? (int)(slash + 1 - info.dli_fname) : 0;
    for (size_t i = 0; i < MB_COUNT(folders); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%smb_%s.so", home, info.dli_fname, folders[i], name);
        if (access(path, F_OK) != 0) {
            if (errno == ENOENT || errno == ENOTDIR)
                continue;
            return mb_fail(MB_ERR_UNAVAILABLE, "%s: cannot reach %s: %s", name, path,
                           strerror(errno));
        }
        void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        const void *found = module != NULL ? dlsym(module, symbol) : NULL;
        if (found == NULL)
            return mb_fail(MB_ERR_UNAVAILABLE, "%s: the module cannot load: %s", name, dlerror());
        *address = found;
        return MB_OK;
    }
    return mb_fail(MB_ERR_UNAVAILABLE,
                   "%s: matchbench was built without it; install its library and configure again",
                   name);
}
