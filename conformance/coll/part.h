/* One rank's part in a trial collective: its descriptor, its guarded buffers, and what they must
 * hold afterwards. */
#ifndef MB_CONFORMANCE_COLL_PART_H
#define MB_CONFORMANCE_COLL_PART_H

#include "conformance/coll/serial.h"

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
struct mb_part_buffer {
    unsigned char *bytes; /* NULL if this rank has none */
    size_t len;
    size_t origin; /* where the descriptor points, so that some offsets are negative */
    size_t *lengths;
    ptrdiff_t *offsets;
};

struct mb_part {
    struct mb_coll_trial trial;
    int rank;
    struct mb_coll_desc desc;
    struct mb_part_buffer send;
    struct mb_part_buffer recv;
    unsigned char *expected;
    size_t judged; /* how much of recv is defined afterwards */
    uint64_t send_digest;
};

bool mb_coll_trial_reduces(enum mb_coll_kind kind);
bool mb_coll_trial_has_root(enum mb_coll_kind kind);

/* Make the buffers and the descriptor. It aborts with no memory. */
void mb_part_open(struct mb_part *part, const struct mb_coll_trial *trial, int rank);

/* Write the inputs of one round, poison the rest, and work out the result. */
void mb_part_fill(struct mb_part *part, uint64_t round);

/* Free the lists early. The part cannot be filled again. */
void mb_part_drop_lists(struct mb_part *part);

/* The id of a check that failed, and a phrase for what it expected. */
struct mb_part_flaw {
    const char *check;
    const char *expected;
};

/* NULL if all is well. Otherwise seen says what was wrong. */
const struct mb_part_flaw *mb_part_check(const struct mb_part *part, char *seen, size_t room);

uint64_t mb_part_digest(const struct mb_part_buffer *buffer);

void mb_part_close(struct mb_part *part);

#endif
