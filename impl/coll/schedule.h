/* One rank's part of a collective, as a chain of tasks.
 *
 * Tasks start in chain order. Two counters rise as the chain's sends and its receives finish, each
 * in the order in which they started, and a wait holds back the rest of the chain until both reach
 * its thresholds. Messages between two ranks therefore match in order, on one tag. No message is
 * empty, and none relies on being buffered. A schedule names no address, so it can be used again.
 */
#ifndef MB_COLL_SCHEDULE_H
#define MB_COLL_SCHEDULE_H

#include "impl/coll/shape.h"
#include <matchbench/coll.h>

/* The most sends, and the most receives, that a chain leaves unfinished. A power of two. */
#define MB_SCHEDULE_WINDOW 32

enum mb_coll_area { MB_AREA_SEND, MB_AREA_RECV, MB_AREA_SCRATCH, MB_AREA_COUNT };

struct mb_place {
    enum mb_coll_area area;
    ptrdiff_t offset;
};

enum mb_step_kind {
    MB_STEP_SEND,   /* len bytes at in, to peer */
    MB_STEP_GATHER, /* the same, from runs that start stride apart, as one iovec */
    MB_STEP_RECV,   /* len bytes to out, from peer */
    MB_STEP_WAIT,   /* until the counters reach sends and recvs */
    MB_STEP_CALC,   /* out = in OP right; for a user's operator, out is right */
    MB_STEP_COPY,   /* len bytes at in, to runs that start stride apart at out; never overlapping */
};

/* A task. */
struct mb_schedule_step {
    enum mb_step_kind kind;
    int peer;
    size_t len;
    struct mb_place out;
    struct mb_place in;
    union {
        struct mb_place right;
        struct {
            size_t run; /* the last run may be shorter */
            ptrdiff_t stride;
        };
        struct {
            size_t sends;
            size_t recvs;
        };
    };
};

/* A descriptor's lists, whose entries are all of one size. */
enum mb_coll_list { MB_SEND_BYTES, MB_SEND_OFFSETS, MB_RECV_BYTES, MB_RECV_OFFSETS, MB_LIST_COUNT };

struct mb_schedule {
    struct mb_schedule_step
        *steps; /* the last is a wait for everything, unless nothing is unfinished */
    size_t count;
    size_t room;
    size_t scratch;            /* bytes of the scratch area */
    size_t runs;               /* iovec entries of all the gathers */
    size_t peak;               /* the most sends and receives that are unfinished at once */
    bool uses[MB_AREA_COUNT];  /* whether any task names the area */
    bool reads[MB_LIST_COUNT]; /* whether it was built from the list */
};

/* What bounds a schedule. They are alike on all the members. */
struct mb_limits {
    size_t fragment;
    size_t long_block; /* from this many bytes for each rank, bandwidth matters more than steps */
    size_t max_message;
    size_t max_iov; /* at least 1 */
};

/* Check desc's root, lengths and lists, and build its schedule. element is the size of an element
 * of its reduction. *schedule is zeroed or has been built before, and keeps its memory. */
mb_status mb_schedule_build(const struct mb_shape *shape, const struct mb_limits *limits,
                            const struct mb_coll_desc *desc, size_t element,
                            struct mb_schedule *schedule);

void mb_schedule_fini(struct mb_schedule *schedule);

bool mb_kind_reduces(enum mb_coll_kind kind);

static inline bool mb_kind_has_lists(enum mb_coll_kind kind)
{
    return kind >= MB_COLL_GATHERV;
}

#endif
