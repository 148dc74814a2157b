/* Libraries that are loaded only when wanted, so that the program starts on a host without them. */
#ifndef MB_HARNESS_HOST_OPTIONAL_H
#define MB_HARNESS_HOST_OPTIONAL_H

#include <stdbool.h>

/* For a list of functions, as in "#define CALLS(F) F(one) F(two)": a struct's members, and the
 * names that fill it. */
#define MB_OPTIONAL_MEMBER(name) __typeof__(name) *(name);
#define MB_OPTIONAL_NAME(name) #name,

/* Fill a struct of function pointers, one for each name up to NULL. False if any is missing. */
bool mb_optional_load(const char *library, const char *const *names, void *functions);

#endif
