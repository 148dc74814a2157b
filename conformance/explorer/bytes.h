/* Structs as JSON strings, between the supervisor and ranks of the same build. */
#ifndef MB_CONFORMANCE_EXPLORER_BYTES_H
#define MB_CONFORMANCE_EXPLORER_BYTES_H

#include <jansson.h>
#include <stdbool.h>

json_t *mb_bytes_encode(const void *bytes, size_t len);

/* False unless value holds exactly len bytes. */
bool mb_bytes_decode(const json_t *value, void *bytes, size_t len);

#endif
