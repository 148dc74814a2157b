/* Public structs that start with their size, so that they can grow from one release to the next. */
#ifndef MB_BASE_SIZED_H
#define MB_BASE_SIZED_H

#include <stddef.h>

/* What theirs lacks is zeroed, and what ours lacks is left out. */
void mb_sized_copy(const void *theirs, size_t our_size, void *ours);

#endif
