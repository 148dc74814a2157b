/* A library may run out of resources in a flood, and refuse to start an operation. */
#ifndef MB_CONFORMANCE_RANK_FLOOD_H
#define MB_CONFORMANCE_RANK_FLOOD_H

#include "conformance/rank/scene.h"

/* What a library said when it refused to start an operation for want of resources, or "". */
struct mb_refusal {
    char text[160];
    uint64_t since; /* when the latest run of refusals began; 0 once a start has succeeded */
};

static inline bool mb_refused(const struct mb_refusal *refusal)
{
    return refusal->text[0] != '\0';
}

/* Start an operation of a flood, while in_flight others are pending on this rank. NULL if the
 * target pushes back, or lawfully refuses it, which fills *refusal. Any other error is a failure,
 * and so is a refusal that does not end. */
struct mb_case_op *mb_flood_start(struct mb_case *c, struct mb_case_op_spec spec, size_t in_flight,
                                  struct mb_refusal *refusal);

/* Every rank calls this once all messages have been checked. If any has met a refusal, the variant
 * is a skip that quotes it. */
void mb_flood_end(struct mb_case *c, const struct mb_refusal *refusal);

#endif
