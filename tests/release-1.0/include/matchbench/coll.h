/* Collectives over groups of ranks.
 *
 * Every member of a group starts the same collectives in the same order, with the same root,
 * lengths and reduction. Several may be in flight, and they may finish in any order. Their traffic
 * never matches a caller's receive or probe. One thread at a time may start collectives on a group
 * or use one mb_coll; with MB_OPEN_THREADS, nothing else needs the caller's locking. */
#ifndef MATCHBENCH_COLL_H
#define MATCHBENCH_COLL_H

#include <matchbench.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mb_group mb_group; /* an ordered subset of an endpoint's ranks */
typedef struct mb_coll mb_coll;   /* a non-blocking or persistent collective */

/* ---- Reductions ---- */

enum mb_type {
    MB_TYPE_INT8,
    MB_TYPE_UINT8,
    MB_TYPE_INT16,
    MB_TYPE_UINT16,
    MB_TYPE_INT32,
    MB_TYPE_UINT32,
    MB_TYPE_INT64,
    MB_TYPE_UINT64,
    MB_TYPE_FLOAT,
    MB_TYPE_DOUBLE,
};

/* Integer sums and products wrap. The bitwise and logical operators take integers only. */
enum mb_op {
    MB_OP_SUM,
    MB_OP_PROD,
    MB_OP_MIN,
    MB_OP_MAX,
    MB_OP_BAND,
    MB_OP_BOR,
    MB_OP_BXOR,
    MB_OP_LAND,
    MB_OP_LOR,
    MB_OP_LXOR,
    MB_OP_USER,
};

/* Set inout[i] = in[i] OP inout[i] for count elements. OP is associative. It is called on any whole
 * number of elements, from whichever thread runs the collective, and must not call the library. */
typedef void mb_user_fn(void *context, const void *in, void *inout, size_t count);

struct mb_reduction {
    enum mb_op op;
    enum mb_type type; /* not for MB_OP_USER */
    /* The rest is for MB_OP_USER only. context must last as long as the collective. */
    mb_user_fn *function;
    void *context;
    size_t element_size;
    bool commutative; /* if false, operands are combined in the order of the group's ranks */
};

/* Set inout[i] = in[i] OP inout[i] over bytes, here and now. The buffers do not overlap. */
MB_API mb_status mb_reduce_local(const struct mb_reduction *reduction, const void *in, void *inout,
                                 size_t bytes);

/* The size of a type, or 0 if there is no such type. */
MB_API size_t mb_type_size(enum mb_type type);

/* ---- Groups ---- */

/* What runs a group's collectives. */
enum mb_engine {
    MB_ENGINE_HOST,    /* the caller's progress: any test, wait or mb_progress() on the endpoint */
    MB_ENGINE_THREAD,  /* a helper thread; needs MB_OPEN_THREADS */
    MB_ENGINE_CHAIN,   /* as host, with each ready run of sends as one list; needs MB_CAP_CHAIN */
    MB_ENGINE_TRIGGER, /* the target's deferred operations, all posted ahead on counters */
    MB_ENGINE_NATIVE,  /* the target's own collectives; all members must use the same form */
};

/* Start from MB_GROUP_CONFIG_INIT. */
struct mb_group_config {
    size_t size;      /* sizeof(struct mb_group_config) */
    const int *ranks; /* the members' endpoint ranks, in group order; NULL for all. It is copied */
    int count;        /* entries in ranks */
    uint32_t context; /* at most max_context. Groups that share two members need different ones */
    enum mb_engine engine;
};
#define MB_GROUP_CONFIG_INIT                                                                       \
    {                                                                                              \
        sizeof(struct mb_group_config), NULL, 0, 0, MB_ENGINE_HOST                                 \
    }

/* Whether this endpoint has an engine. MB_ERR_UNSUPPORTED leaves the reason in mb_last_error(). */
MB_API mb_status mb_engine_check(mb_ep *ep, enum mb_engine engine);

/* Open a group of which the caller is a member. config may be NULL. The call is local, except that
 * for the trigger and native engines it waits for all the members. Traffic goes in a reserved
 * context that shadows config->context, which stays free for the caller's own messages. */
MB_API mb_status mb_group_open(mb_ep *ep, const struct mb_group_config *config, mb_group **group);

/* Close a group. Its collectives stay usable, and it goes when the last of them is freed.
 * mb_close() frees every group and collective that is left. group may be NULL. */
MB_API void mb_group_close(mb_group *group);

MB_API int mb_group_rank(const mb_group *group);
MB_API int mb_group_size(const mb_group *group);

/* ---- Collectives ---- */

/* With n members, and blocks of `bytes` unless a list gives their lengths:
 *
 *                     send            recv            with send == MB_IN_PLACE
 *   BARRIER           -               -
 *   BCAST             -               1 block, which is the root's input
 *   REDUCE            1 block         root: 1 block   root only: its input is in recv
 *   ALLREDUCE, SCAN   1 block         1 block         the input is in recv
 *   EXSCAN            1 block         1 block         the same; rank 0's recv is never written
 *   GATHER            1 block         root: n blocks  root only: its block is in place in recv
 *   SCATTER           root: n blocks  1 block         (the root gives recv == MB_IN_PLACE instead)
 *   ALLGATHER         1 block         n blocks        each block is in place in its owner's recv
 *   ALLTOALL          n blocks        n blocks        recv's blocks are sent, and replaced
 *   REDUCE_SCATTER    n blocks        1 block         recv holds n blocks; the result is its start
 *
 *   GATHERV           the root reads recv_bytes and recv_offsets; `bytes` is what the caller sends
 *   SCATTERV          the root reads send_bytes and send_offsets; `bytes` is what the caller gets
 *   ALLGATHERV        recv_bytes and recv_offsets; the caller sends recv_bytes[its rank]
 *   ALLTOALLV         all four lists; in place, only those of recv
 *   REDUCE_SCATTERV   recv_bytes; the input blocks lie end to end */
enum mb_coll_kind {
    MB_COLL_BARRIER,
    MB_COLL_BCAST,
    MB_COLL_REDUCE,
    MB_COLL_ALLREDUCE,
    MB_COLL_GATHER,
    MB_COLL_SCATTER,
    MB_COLL_ALLGATHER,
    MB_COLL_ALLTOALL,
    MB_COLL_REDUCE_SCATTER,
    MB_COLL_SCAN,
    MB_COLL_EXSCAN,
    MB_COLL_GATHERV,
    MB_COLL_SCATTERV,
    MB_COLL_ALLGATHERV,
    MB_COLL_ALLTOALLV,
    MB_COLL_REDUCE_SCATTERV,
};

#define MB_IN_PLACE ((void *)1)

/* One collective. Fields that its kind does not use are ignored. The descriptor and its lists are
 * read only during the call that takes them; the buffers are in use until the collective ends.
 * Lengths and offsets are in bytes, and a reduction's lengths are whole numbers of elements. */
struct mb_coll_desc {
    size_t size; /* sizeof(struct mb_coll_desc) */
    enum mb_coll_kind kind;
    int root; /* a rank of the group */
    const void *send;
    void *recv;
    size_t bytes;
    struct mb_reduction reduction;
    const size_t *send_bytes; /* each list has an entry for each member */
    const ptrdiff_t *send_offsets;
    const size_t *recv_bytes;
    const ptrdiff_t *recv_offsets;
};

/* Whether the group's engine can run this collective: MB_OK, MB_ERR_ARG or MB_ERR_UNSUPPORTED.
 * Nothing is sent, and the buffers are not touched. */
MB_API mb_status mb_coll_check(mb_group *group, const struct mb_coll_desc *desc);

/* Run a collective to its end. Floating-point results are the same on every member.
 *   MB_ERR_ARG, MB_ERR_UNSUPPORTED  nothing was started
 *   MB_ERR_PEER       a member on which this rank's part depends is gone, or has failed
 *   MB_ERR_TRUNCATED  members gave different lengths
 * After the last two, the contents of recv are undefined. */
MB_API mb_status mb_coll_run(mb_group *group, const struct mb_coll_desc *desc);

/* Start a collective. MB_PENDING sets *coll, which may be complete already. */
MB_API mb_status mb_coll_post(mb_group *group, const struct mb_coll_desc *desc, mb_coll **coll);

/* Prepare a persistent collective, locally. It is idle until mb_coll_start(), and again once a test
 * or wait has seen it finish. */
MB_API mb_status mb_coll_create(mb_group *group, const struct mb_coll_desc *desc, mb_coll **coll);

/* Start an idle persistent collective. MB_PENDING, or MB_ERR_ARG if it is not idle. */
MB_API mb_status mb_coll_start(mb_coll *coll);

/* Make progress once and look. Every result but MB_PENDING is as from mb_coll_run(), and frees a
 * collective from mb_coll_post() or makes a persistent one idle. An idle one answers MB_OK. */
MB_API mb_status mb_coll_test(mb_coll *coll);

/* As mb_coll_test(), but it makes no progress and changes nothing. */
MB_API mb_status mb_coll_inspect(const mb_coll *coll);

/* As mb_coll_test(), but it returns only when the collective has finished. */
MB_API mb_status mb_coll_wait(mb_coll *coll);

/* Free a collective of either form; one that is in flight is waited for first. coll may be NULL. */
MB_API void mb_coll_free(mb_coll *coll);

/* The words used in records and on the command line, or NULL past the last value. */
MB_API const char *mb_engine_name(enum mb_engine engine);
MB_API const char *mb_coll_kind_name(enum mb_coll_kind kind);
MB_API const char *mb_type_name(enum mb_type type);
MB_API const char *mb_op_name(enum mb_op op);

#ifdef __cplusplus
}
#endif
#endif
