/* Groups and collectives, as the engines see them. */
#ifndef MB_COLL_GROUP_H
#define MB_COLL_GROUP_H

#include "impl/coll/kernel.h"
#include "impl/coll/progress.h"
#include "impl/coll/schedule.h"
#include "impl/endpoint/endpoint.h"
#include <matchbench/coll_offload.h>

/* An engine. begin and advance are called with the group's progress queue locked. */
struct mb_engine_ops {
    const char *extension; /* the matcher's table that it needs, or NULL */
    /* Adjust a group that has just been opened. May be NULL. */
    void (*adopt)(mb_group *group);
    /* Check that it can run coll, which is built and has its buffers. May be NULL. */
    mb_status (*prepare)(mb_coll *coll);
    /* MB_OK, an error, or MB_ERR_AGAIN, which also holds back the group's later collectives. */
    mb_status (*begin)(mb_coll *coll);
    /* MB_PENDING or the result. Adds to *moved if anything happened. */
    mb_status (*advance)(mb_coll *coll, unsigned *moved);
    /* Begin and finish a collective outside the progress queue. May be NULL. */
    mb_status (*run)(mb_coll *coll);
    /* Free what it keeps in coll->engine_state. May be NULL. */
    void (*forget)(mb_coll *coll);
};

extern const struct mb_engine_ops mb_host_engine;
extern const struct mb_engine_ops mb_thread_engine;
extern const struct mb_engine_ops mb_chain_engine;
extern const struct mb_engine_ops mb_trigger_engine;
extern const struct mb_engine_ops mb_native_engine;

/* A copy of a matcher's table, filled out to this release's length. */
union mb_offload {
    struct mb_offload_ops base;
    struct mb_native_ops native;
    struct mb_trigger_ops trigger;
};

struct mb_group {
    mb_ep *ep;
    const struct mb_engine_ops *engine;
    mb_status (*run)(mb_coll *coll); /* the engine's, if this target lets it have one */
    struct mb_progress_queue *progress;
    int *ranks;       /* the members' endpoint ranks */
    uint32_t context; /* the shadow */
    uint32_t callers_context;
    /* Ordered collectives take the tags up to tag_mask in turn, and unordered ones the rest. */
    uint64_t tag_mask;
    uint64_t max_tag;
    uint64_t started;    /* ordered collectives so far */
    uint64_t tags_tried; /* for unordered ones */
    struct mb_shape shape;
    struct mb_limits limits;
    union mb_offload offload; /* all zeros unless offload_group is open */
    void *offload_group;
    atomic_uint queued; /* the length of queue */
    /* The progress queue's lock guards the rest. */
    struct mb_list in_progress;
    struct mb_list in_busy;
    struct mb_list queue; /* the ordered collectives in flight, oldest first */
    size_t tasks;         /* how many sends and receives they may have posted */
    size_t tasks_out;
    struct mb_list unordered; /* the others in flight, none of which waits for another */
    struct mb_list held;      /* the collectives that callers have */
    struct mb_list spares;    /* the others, latest first */
    size_t spare;
    bool closed;
    bool broken; /* the target may still hold operations of a collective that failed */
};

/* A send or receive that the host has posted. */
struct mb_transfer {
    mb_request *request; /* NULL if it finished at once */
    const struct mb_schedule_step *step;
};

/* A counter of a schedule, with the transfers that it has yet to count. */
struct mb_transfers {
    size_t started;
    size_t finished;
    struct mb_transfer ring[MB_SCHEDULE_WINDOW];
};

enum mb_coll_state { MB_COLL_IDLE, MB_COLL_RUNNING, MB_COLL_FINISHED };

struct mb_coll {
    mb_group *group;
    struct mb_list in_group;
    bool persistent;
    bool unordered; /* it is from mb_coll_init() */
    bool reusable;  /* the schedule suits any descriptor that is like desc */
    bool begun;
    _Atomic enum mb_coll_state state;
    mb_status result;
    struct mb_coll_desc desc; /* its lists are not valid */
    size_t *lists;            /* room for a copy of each, if its kind has any */
    struct mb_schedule schedule;
    char *areas[MB_AREA_COUNT];
    mb_kernel_fn *kernel;
    uint64_t number; /* its place in the order */
    uint64_t tag;
    size_t done; /* tasks that have started */
    struct iovec *next_iov;
    struct mb_transfers recvs;
    struct mb_transfers sends;
    struct mb_list in_queue;
    size_t scratch_room;
    struct iovec *iov;
    size_t iov_room;
    void *engine_state;
    void *offload_group; /* of an unordered one on the native engine */
    char cause[256];     /* of result, for the thread that asks */
};

static inline char *mb_coll_at(const mb_coll *coll, struct mb_place place)
{
    return coll->areas[place.area] + place.offset;
}

/* The work of MB_STEP_CALC, in host memory. */
static inline void mb_coll_calc(const mb_coll *coll, char *out, const char *in, const char *right,
                                size_t len)
{
    const struct mb_reduction *reduction = &coll->desc.reduction;
    if (coll->kernel != NULL)
        coll->kernel(out, in, right, len);
    else
        reduction->function(reduction->context, in, out, len / reduction->element_size);
}

/* For a copy or a calculation. A failure becomes the collective's result. */
bool mb_coll_touches_device(const mb_coll *coll, const struct mb_schedule_step *step);
void mb_coll_perform_with_gpu(mb_coll *coll, const struct mb_schedule_step *step);

/* Give a collective the next place in its group's order. */
static inline void mb_coll_take_turn(mb_coll *coll)
{
    coll->number = coll->group->started++;
    coll->tag = coll->number & coll->group->tag_mask;
}

/* Give back what mb_coll_init() has added to a collective, with the progress queue locked. */
void mb_coll_end_unordered(mb_coll *coll);

/* Take a collective that is built for desc and has its buffers, from the group's pool. */
mb_status mb_coll_take(mb_group *group, const struct mb_coll_desc *desc, mb_coll **coll);

/* Run desc to its end on one of the latest spares, which stays in the pool, so only one thread may
 * be using that. MB_NO_MATCH if none suits. */
mb_status mb_coll_run_spare(mb_group *group, const struct mb_coll_desc *desc);

/* Return one that is not running. A closed group goes with its last collective. */
void mb_coll_give_back(mb_coll *coll);

void mb_coll_destroy(mb_coll *coll);

/* Open the target's side of a group, by running a collective on it. */
mb_status mb_group_open_offload(mb_group *group, const struct mb_engine_ops *engine, void **opened);

/* Close the target's side of a group, if it has one. */
void mb_group_end_offload(mb_group *group);

/* Free a group that has left its progress queue, and all its collectives. */
void mb_group_destroy(mb_group *group);

#endif
