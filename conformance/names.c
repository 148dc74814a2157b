/* Lists of names. */
#include "conformance/names.h"
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

bool mb_globs_fit(const char *globs, const char *text)
{
    while (*(globs += strspn(globs, ", ")) != '\0') {
        size_t len = strcspn(globs, ",");
        while (globs[len - 1] == ' ')
            len--;
        char glob[256];
        snprintf(glob, sizeof glob, "%.*s", (int)len, globs);
        if (fnmatch(glob, text, 0) == 0)
            return true;
        globs += len;
    }
    return false;
}

json_t *mb_capability_names(uint64_t capabilities)
{
    json_t *names = json_array();
    for (uint64_t bit = 1; mb_capability_name(bit) != NULL; bit <<= 1)
        if ((capabilities & bit) != 0)
            json_array_append_new(names, json_string(mb_capability_name(bit)));
    return names;
}
