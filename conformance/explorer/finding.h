/* The ways in which a run of a program can be wrong. */
#ifndef MB_CONFORMANCE_EXPLORER_FINDING_H
#define MB_CONFORMANCE_EXPLORER_FINDING_H

#include "impl/util/compiler.h"
#include "results/verdict/signature.h"

enum mb_explorer_symptom {
    MB_SYMPTOM_NONE,
    /* Seen by a rank. */
    MB_SYMPTOM_ERROR,
    MB_SYMPTOM_CONTEXT,
    MB_SYMPTOM_ENVELOPE,
    MB_SYMPTOM_PROBE_ENVELOPE,
    MB_SYMPTOM_TRUNCATION,
    MB_SYMPTOM_DATA,
    MB_SYMPTOM_BOUNDS,
    MB_SYMPTOM_CANCEL,
    /* Seen in the history. */
    MB_SYMPTOM_MISFIT,
    MB_SYMPTOM_DUPLICATE,
    MB_SYMPTOM_SEND_ORDER,
    MB_SYMPTOM_RECEIVE_ORDER,
    MB_SYMPTOM_PROBE_ORDER,
    MB_SYMPTOM_VANISHED,
    MB_SYMPTOM_CLAIM,
    MB_SYMPTOM_EARLY_SSEND,
    MB_SYMPTOM_UNSENT,
    /* Seen by the supervisor. */
    MB_SYMPTOM_HANG,
    MB_SYMPTOM_BLOCKED, /* a hang that lawful back-pressure would explain */
    MB_SYMPTOM_CRASH,
    MB_SYMPTOM_COUNT,
};

struct mb_symptom_text {
    const char *name;
    const char *rule;
    enum mb_cause cause;
    const char *expected;
};

const struct mb_symptom_text *mb_symptom_text(enum mb_explorer_symptom symptom);

struct mb_finding {
    enum mb_explorer_symptom symptom;
    int rank; /* or -1 */
    char seen[1024];
};

void mb_finding_set(struct mb_finding *finding, enum mb_explorer_symptom symptom, int rank,
                    const char *format, ...) MB_PRINTF(4, 5);

#endif
