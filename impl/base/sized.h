/* Public structs that start with their size, so that they can grow from one release to the next. */
#ifndef MB_BASE_SIZED_H
#define MB_BASE_SIZED_H

#include <stddef.h>

/* mb_attr and mb_link_attr have no size, and transports write them. Each is given this many zeroed
 * bytes, which leaves room for the fields that a newer plug-in or program knows. */
#define MB_ATTR_ROOM 4096

/* What theirs lacks is zeroed, and what ours lacks is left out. */
void mb_sized_copy(const void *theirs, size_t our_size, void *ours);

#endif
