/* One rank's part in a trial collective: its descriptor, its guarded buffers, and what they must
 * hold afterwards. */
#ifndef MB_CONFORMANCE_CASES_COLL_BUFFERS_H
#define MB_CONFORMANCE_CASES_COLL_BUFFERS_H

#include "conformance/cases/coll/serial.h"

/* The same on every rank. */
struct mb_coll_trial {
    enum mb_coll_kind kind;
    int ranks;
    int root;
    size_t bytes; /* in a block, rounded up to whole elements; lists draw up to twice as many */
    bool in_place;
    struct mb_reduction reduction;
    enum mb_flavour flavour;
    uint64_t seed;
};

/* A buffer, as one block or as one for each rank. */
struct mb_coll_buffer {
    unsigned char *bytes; /* NULL if this rank has none */
    size_t len;
    size_t origin; /* where the descriptor points, so that some offsets are negative */
    size_t *lengths;
    ptrdiff_t *offsets;
};

struct mb_coll_buffers {
    struct mb_coll_trial trial;
    int rank;
    struct mb_coll_desc desc;
    struct mb_coll_buffer send;
    struct mb_coll_buffer recv;
    unsigned char *expected;
    unsigned char *copy; /* of either buffer, where elements are written and read */
    size_t judged;       /* how much of recv is defined afterwards */
    uint64_t send_digest;
};

bool mb_coll_trial_reduces(enum mb_coll_kind kind);
bool mb_coll_trial_has_root(enum mb_coll_kind kind);

/* Make the buffers and the descriptor. */
void mb_coll_buffers_open(struct mb_coll_buffers *part, const struct mb_coll_trial *trial,
                          int rank);

/* Write the inputs of one round, poison the rest, and work out the result. */
void mb_coll_buffers_fill(struct mb_coll_buffers *part, uint64_t round);

/* Free the lists early. The part cannot be filled again. */
void mb_coll_buffers_drop_lists(struct mb_coll_buffers *part);

/* The id of a check that failed, and a phrase for what it expected. */
struct mb_coll_buffers_flaw {
    const char *check;
    const char *expected;
};

/* NULL if all is well. Otherwise seen says what was wrong. */
const struct mb_coll_buffers_flaw *mb_coll_buffers_check(const struct mb_coll_buffers *part,
                                                         char *seen, size_t room);

uint64_t mb_coll_buffers_digest(const struct mb_coll_buffer *buffer);

void mb_coll_buffers_close(struct mb_coll_buffers *part);

#endif
