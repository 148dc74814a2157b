/* Cutting one C file out of many: what a program needs of them, and no more. It knows C only as
 * this project lays it out. */
#ifndef MB_CONFORMANCE_DEFECTS_EXTRACT_H
#define MB_CONFORMANCE_DEFECTS_EXTRACT_H

#include <stdbool.h>
#include <stdio.h>

/* Write what the names in needed depend on, out of the files that fit the globs and one more
 * whose text is last. Both lists end with NULL. The globs, and includes in quotes, are relative to
 * top. Names that are one file's own get a number if they would clash. False, with nothing written,
 * if a needed one is absent. */
bool mb_extract(FILE *to, const char *top, const char *const *globs, const char *last,
                const char *const *needed);

#endif
