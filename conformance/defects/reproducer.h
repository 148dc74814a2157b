/* Handing a known defect's reproducer to the user. */
#ifndef MB_CONFORMANCE_DEFECTS_REPRODUCER_H
#define MB_CONFORMANCE_DEFECTS_REPRODUCER_H

#include <stdbool.h>

/* Copy DIR/NAME to the folder to, so that it builds there: the headers that it includes from its
 * own folder or the one above go beside it, and so do theirs. False if NAME was not copied. */
bool mb_reproducer_copy(const char *dir, const char *name, const char *to);

#endif
