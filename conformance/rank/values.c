/* Poisoned envelopes. */
#include "conformance/rank/values.h"
#include <string.h>

struct mb_envelope mb_poison_envelope(void)
{
    struct mb_envelope envelope;
    memset(&envelope, MB_POISON, sizeof envelope);
    return envelope;
}
