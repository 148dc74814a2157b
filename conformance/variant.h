/* The names of variants, such as "size=4097 arrival=unexpected", and patterns for them. */
#ifndef MB_CONFORMANCE_VARIANT_H
#define MB_CONFORMANCE_VARIANT_H

#include <jansson.h>
#include <stdbool.h>

#define MB_VARIANT_MAX 160

/* A new object, in which values that are whole numbers are integers. */
json_t *mb_variant_object(const char *variant);

/* A pattern is terms with spaces between, all of which must hold. A term is "key=" and
 * alternatives with | between, each a glob or a range such as 4K..64K, 1.. or ..8. */
bool mb_variant_pattern_valid(const char *pattern);
bool mb_variant_fits(const char *variant, const char *pattern);

#endif
