#include "impl/base/sized.h"
#include "impl/util/compiler.h"
#include <string.h>

void mb_sized_copy(const void *theirs, size_t our_size, void *ours)
{
    memset(ours, 0, our_size);
    memcpy(ours, theirs, mb_min(*(const size_t *)theirs, our_size));
}
