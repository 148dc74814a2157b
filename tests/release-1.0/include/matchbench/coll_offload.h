/* For authors of matchers: the two extension tables behind the native and trigger engines. A
 * matcher offers one by returning it from its extension operation under the table's name. Calls on
 * one group never overlap, except for run, and arguments have been checked. */
#ifndef MATCHBENCH_COLL_OFFLOAD_H
#define MATCHBENCH_COLL_OFFLOAD_H

#include <matchbench/coll.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MB_NATIVE_EXTENSION "coll.native"
#define MB_TRIGGER_EXTENSION "coll.trigger"

/* The members of a group that is being opened. It is valid during open only. */
struct mb_members {
    size_t size;
    const int *ranks; /* their endpoint ranks, in group order */
    uint32_t context;
    struct mb_runtime runtime; /* the caller's rank in the group, its size, and an allgather */
};

/* How both tables start. */
struct mb_offload_ops {
    size_t size; /* of the whole table */
    /* MB_OK, or MB_ERR_UNSUPPORTED with the reason, for the matcher self. It is local. */
    mb_status (*available)(void *self);
    /* Every member calls this, and all get an error if any does. */
    mb_status (*open)(void *self, const struct mb_members *members, void **group);
    /* Operations still in flight are abandoned. */
    void (*close)(void *group);
};

/* The target's own collectives, up to MB_COLL_REDUCE_SCATTER and with built-in operators. */
struct mb_native_ops {
    struct mb_offload_ops base;
    /* MB_OK, or MB_ERR_UNSUPPORTED with the reason. Only what has passed is run or posted. */
    mb_status (*check)(void *group, const struct mb_coll_desc *desc);
    /* MB_PENDING with *request set, MB_ERR_AGAIN, or another error. desc stays as it
     * is until the request ends. */
    mb_status (*post)(void *group, const struct mb_coll_desc *desc, void **request);
    /* Make progress once. Every result but MB_PENDING frees the request. */
    mb_status (*test)(void *group, void *request);
    /* The library's blocking call; NULL if it has none. */
    mb_status (*run)(void *group, const struct mb_coll_desc *desc);
};

typedef struct mb_trigger_counter mb_trigger_counter;

enum mb_deferred_kind {
    MB_DEFERRED_SEND, /* len bytes at in, to peer */
    MB_DEFERRED_RECV, /* len bytes to out, from peer; messages of one tag match in order */
    MB_DEFERRED_COPY, /* out = in; they do not overlap */
    MB_DEFERRED_CALC, /* out = out OP in */
    MB_DEFERRED_ADD,  /* nothing but the rise of done */
};

/* An operation that starts when a counter reaches a threshold, or at once if it already has. Those
 * on one counter start in the order of their thresholds, and then in the order of queueing. */
struct mb_deferred {
    enum mb_deferred_kind kind;
    int peer; /* a rank of the group */
    uint16_t tag;
    enum mb_op op;
    enum mb_type type;
    const void *in;
    void *out;
    size_t len;
    mb_trigger_counter *trigger;
    uint64_t threshold;
    mb_trigger_counter *done; /* rises by one when the operation has finished */
};

/* Deferred operations on counters. */
struct mb_trigger_ops {
    struct mb_offload_ops base;
    /* The longest len for this kind, operator and type; MB_ERR_UNSUPPORTED if there is none. */
    mb_status (*limit)(void *group, const struct mb_deferred *work, size_t *len);
    /* A new counter is at zero. */
    mb_status (*counter_open)(void *group, mb_trigger_counter **counter);
    /* Also frees what is kept for the operations that it triggered, which have finished. */
    void (*counter_close)(void *group, mb_trigger_counter *counter);
    mb_status (*counter_add)(void *group, mb_trigger_counter *counter, uint64_t amount);
    /* Make progress once and read. An error if an operation of the group has failed. */
    mb_status (*counter_read)(void *group, mb_trigger_counter *counter, uint64_t *value);
    /* work is read only during the call. MB_OK, MB_ERR_AGAIN or another error. */
    mb_status (*queue)(void *group, const struct mb_deferred *work);
};

#ifdef __cplusplus
}
#endif
#endif
