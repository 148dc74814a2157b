#include "support/pairing.h"
#include "support/json.h"
#include <matchbench/transport.h>

enum { KINDS = MB_MEMORY_ROCM + 1 };

bool mb_pairing_next(unsigned kinds, struct mb_memory_pairing *pairing)
{
    for (unsigned at = pairing->sender * KINDS + pairing->receiver + 1; at < KINDS * KINDS; at++) {
        *pairing = (struct mb_memory_pairing){at / KINDS, at % KINDS};
        if ((kinds & MB_KIND(pairing->sender)) != 0 && (kinds & MB_KIND(pairing->receiver)) != 0)
            return true;
    }
    return false;
}

unsigned mb_memory_kinds_named(const json_t *names)
{
    unsigned kinds = 0;
    for (unsigned kind = 0; kind < KINDS; kind++)
        kinds |= mb_json_lists(names, mb_memory_kind_words[kind]) ? MB_KIND(kind) : 0;
    return kinds;
}

json_t *mb_memory_kind_names(unsigned kinds)
{
    json_t *names = json_array();
    for (unsigned kind = 0; kind < KINDS; kind++)
        if ((kinds & MB_KIND(kind)) != 0)
            json_array_append_new(names, json_string(mb_memory_kind_words[kind]));
    return names;
}

mb_status mb_memory_kinds_check(unsigned kinds)
{
    if ((kinds & MB_CUDA_KINDS) != 0 && (kinds & MB_ROCM_KINDS) != 0)
        return mb_fail(MB_ERR_ARG, "one run takes CUDA's kinds of memory or ROCm's, not both");
    return MB_OK;
}
