/* The names of variants, such as "size=4097 arrival=unexpected", and patterns for them. */
#ifndef MB_CONFORMANCE_VARIANT_H
#define MB_CONFORMANCE_VARIANT_H

#include <jansson.h>
#include <matchbench.h>
#include <stdbool.h>

#define MB_VARIANT_MAX 256

/* A new object, in which values that are whole numbers are integers. */
json_t *mb_variant_object(const char *variant);

/* Copy the value that a variant has for a key. False if it has none. This and mb_variant_fits()
 * serve any "key=value key=value", such as the notes of struct mb_attr. */
bool mb_variant_value(const char *variant, const char *key, char value[MB_VARIANT_MAX]);

/* The terms that two variants both have, which make a pattern. */
void mb_variant_shared(const char *one, const char *other, char shared[MB_VARIANT_MAX]);

/* A pattern is terms with spaces or commas between, all of which must hold. A term is "key=" and
 * alternatives with | between, each a glob, a size such as 1M, or a range such as 4K..64K, 1.. or
 * ..8. */
bool mb_variant_pattern_valid(const char *pattern);
bool mb_variant_fits(const char *variant, const char *pattern);

/* The same for the "variant" of a record. */
bool mb_variant_object_fits(const json_t *variant, const char *pattern);

/* Whether a variant has buffers that are not in the host's memory, pinned or not. */
bool mb_variant_is_on_device(const char *variant);
bool mb_variant_object_is_on_device(const json_t *variant);

/* MB_ERR_ARG if a pattern is not valid, or has a key or value that no variant has. */
mb_status mb_variant_pattern_check(const char *pattern);

#endif
