/* Loading the library's own modules, which hold everything that needs an optional library. */
#ifndef MB_BASE_MODULE_H
#define MB_BASE_MODULE_H

#include <matchbench.h>

/* Load the module mb_NAME.so from beside libmatchbench, or from matchbench/ there, and find a
 * symbol in it. It stays loaded. MB_ERR_UNAVAILABLE if it is absent or cannot load. */
mb_status mb_module_symbol(const char *name, const char *symbol, const void **address);

#endif
