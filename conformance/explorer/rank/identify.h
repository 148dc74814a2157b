/* Telling which message a rank has been given, from its envelope and its bytes. */
#ifndef MB_CONFORMANCE_EXPLORER_RANK_IDENTIFY_H
#define MB_CONFORMANCE_EXPLORER_RANK_IDENTIFY_H

#include "conformance/explorer/finding.h"
#include "conformance/explorer/history.h"

/* What a receive, probe or claim came back with. */
struct mb_delivery {
    const struct mb_program *program;
    int action;
    struct mb_envelope envelope;
    struct mb_buffer_list buffer; /* of a receive */
};

/* The earliest send to this rank and context that agrees with all of it. If there is none, or
 * other bytes have changed, the answer is MB_NO_ACTION and *finding says what is wrong. */
int mb_delivery_identify(const struct mb_delivery *delivery, struct mb_finding *finding);

#endif
