/* The failure that a reproducer of an MPI case is to show. */
#ifndef MB_CONFORMANCE_RANK_STANDALONE_SUBJECT_H
#define MB_CONFORMANCE_RANK_STANDALONE_SUBJECT_H

#include "conformance/rank/case.h"

struct mb_subject {
    void (*body)(struct mb_case *c);
    const char *name, *variant;
    const char *check; /* the id of the one that fails; "" for a crash or a hang */
    bool hangs, threads;
    uint64_t seed;
    struct mb_case_view view;
};

extern const struct mb_subject mb_subject;

#endif
