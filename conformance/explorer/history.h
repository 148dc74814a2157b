/* What happened in one run of a program, and whether the rules allow it. */
#ifndef MB_CONFORMANCE_EXPLORER_HISTORY_H
#define MB_CONFORMANCE_EXPLORER_HISTORY_H

#include "conformance/explorer/finding.h"
#include "conformance/explorer/program.h"
#include "support/buffers.h"

/* A history has one of these for each action. */
typedef uint16_t mb_outcome;

enum {
    MB_OUTCOME_NONE,      /* passed over; a probe or claim missed; a test found no end */
    MB_OUTCOME_DONE,      /* a send, discard or cancel was called; a test or wait saw the end */
    MB_OUTCOME_CANCELLED, /* of a receive */
    /* Plus the number of a send: a receive, probe or claim got a message that it could not tell
     * from that send's. */
    MB_OUTCOME_MESSAGE,
};

/* The bytes that a send carries. */
struct mb_payload mb_history_payload(const struct mb_program *program, int send);

/* Whether each outcome is one that its action can have, as the two calls below assume. */
bool mb_history_well_formed(const struct mb_program *program, const mb_outcome *history);

/* Set *finding to the first breach of the rules, or to MB_SYMPTOM_NONE. False with no memory. */
bool mb_history_check(const struct mb_program *program, const mb_outcome *history,
                      struct mb_finding *finding);

/* How many sends, receives, probes, claims, discards and cancels were called. Tests and waits
 * are not counted, and a repeated probe is counted once. */
uint64_t mb_history_operations(const struct mb_program *program, const mb_outcome *history);

#endif
