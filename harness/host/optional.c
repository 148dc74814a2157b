/* Libraries that are loaded only when wanted, so that the program starts on a host without them. */
#include "harness/host/optional.h"
#include <dlfcn.h>
#include <string.h>

bool mb_optional_load(const char *library, const char *const *names, void *functions)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; handle != NULL && names[i] != NULL; i++) {
        void *function = dlsym(handle, names[i]);
        if (function == NULL)
            return false;
        memcpy((char *)functions + i * sizeof function, &function, sizeof function);
    }
    return handle != NULL;
}
