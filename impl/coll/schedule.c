/* From a caller's descriptor to a schedule: check it, and hand it to its algorithm. */
#include "impl/coll/algorithms/algorithm.h"
#include "impl/util/compiler.h"
#include <matchbench/transport.h>
#include <stdlib.h>

/* Past any real buffer, and low enough that sums of lengths and offsets cannot overflow. */
#define MAX_BYTES ((size_t)PTRDIFF_MAX / 1024)

static const struct mb_place send_area = {MB_AREA_SEND, 0};
static const struct mb_place recv_area = {MB_AREA_RECV, 0};

enum trait {
    ROOTED = 1 << 0,
    REDUCES = 1 << 1,
    LENGTH = 1 << 2,     /* uses the descriptor's bytes */
    SEND_LISTS = 1 << 3, /* on the root, if there is one */
    RECV_LISTS = 1 << 4,
};

static const unsigned traits[] = {
    [MB_COLL_BARRIER] = 0,
    [MB_COLL_BCAST] = ROOTED | LENGTH,
    [MB_COLL_REDUCE] = ROOTED | REDUCES | LENGTH,
    [MB_COLL_ALLREDUCE] = REDUCES | LENGTH,
    [MB_COLL_GATHER] = ROOTED | LENGTH,
    [MB_COLL_SCATTER] = ROOTED | LENGTH,
    [MB_COLL_ALLGATHER] = LENGTH,
    [MB_COLL_ALLTOALL] = LENGTH,
    [MB_COLL_REDUCE_SCATTER] = REDUCES | LENGTH,
    [MB_COLL_SCAN] = REDUCES | LENGTH,
    [MB_COLL_EXSCAN] = REDUCES | LENGTH,
    [MB_COLL_GATHERV] = ROOTED | LENGTH | RECV_LISTS,
    [MB_COLL_SCATTERV] = ROOTED | LENGTH | SEND_LISTS,
    [MB_COLL_ALLGATHERV] = RECV_LISTS,
    [MB_COLL_ALLTOALLV] = SEND_LISTS | RECV_LISTS,
    [MB_COLL_REDUCE_SCATTERV] = REDUCES | RECV_LISTS,
};

bool mb_kind_reduces(enum mb_coll_kind kind)
{
    return (size_t)kind < MB_COUNT(traits) && (traits[kind] & REDUCES) != 0;
}

/* A descriptor, as it applies to the calling rank. */
struct call {
    const struct mb_coll_desc *desc;
    const char *name;
    bool leads; /* the caller is the root, or there is none */
    bool in_place;
    struct mb_blocks send;
    struct mb_blocks recv;
};

static mb_status check_length(const struct mb_builder *b, const struct call *call, size_t bytes)
{
    if (bytes > MAX_BYTES / (size_t)b->shape->size)
        return mb_fail(MB_ERR_ARG, "%s: a block of %zu bytes is too long", call->name, bytes);
    if (b->element != 1 && bytes % b->element != 0)
        return mb_fail(MB_ERR_ARG, "%s: %zu bytes are not a whole number of %zu-byte elements",
                       call->name, bytes, b->element);
    return MB_OK;
}

static mb_status take_lists(const struct mb_builder *b, const struct call *call,
                            const size_t *lengths, const ptrdiff_t *offsets,
                            struct mb_blocks *blocks)
{
    bool packed = call->desc->kind == MB_COLL_REDUCE_SCATTERV;
    if (lengths == NULL || (offsets == NULL && !packed))
        return mb_fail(MB_ERR_ARG, "%s: a list of lengths or offsets is missing", call->name);
    for (int rank = 0; rank < b->shape->size; rank++) {
        mb_status status = check_length(b, call, lengths[rank]);
        if (status != MB_OK)
            return status;
        if (!packed &&
            (offsets[rank] > (ptrdiff_t)MAX_BYTES || offsets[rank] < -(ptrdiff_t)MAX_BYTES))
            return mb_fail(MB_ERR_ARG, "%s: the offset %td is too far", call->name, offsets[rank]);
    }
    blocks->lengths = lengths;
    blocks->offsets = packed ? NULL : offsets;
    return MB_OK;
}

static mb_status read_call(const struct mb_builder *b, const struct mb_coll_desc *desc,
                           struct call *call)
{
    unsigned trait = traits[desc->kind];
    if ((trait & ROOTED) && (desc->root < 0 || desc->root >= b->shape->size))
        return mb_fail(MB_ERR_ARG, "%s: there is no root %d in a group of %d", call->name,
                       desc->root, b->shape->size);
    bool scatters = desc->kind == MB_COLL_SCATTER || desc->kind == MB_COLL_SCATTERV;
    call->leads = !(trait & ROOTED) || desc->root == b->shape->rank;
    call->in_place = call->leads && (scatters ? desc->recv : desc->send) == MB_IN_PLACE;
    call->send = (struct mb_blocks){.base = send_area, .bytes = desc->bytes};
    call->recv = (struct mb_blocks){.base = recv_area, .bytes = desc->bytes};
    mb_status status = MB_OK;
    if ((trait & LENGTH) && !(call->in_place && mb_kind_has_lists(desc->kind)))
        status = check_length(b, call, desc->bytes);
    if (status == MB_OK && call->leads && (trait & RECV_LISTS))
        status = take_lists(b, call, desc->recv_bytes, desc->recv_offsets, &call->recv);
    if (call->in_place && !scatters)
        call->send = call->recv;
    else if (status == MB_OK && call->leads && (trait & SEND_LISTS))
        status = take_lists(b, call, desc->send_bytes, desc->send_offsets, &call->send);
    return status;
}

/* What a rank sends itself is copied, so its two lengths must agree. */
static mb_status check_own_block(const struct mb_builder *b, const struct call *call)
{
    enum mb_coll_kind kind = call->desc->kind;
    if (!call->leads || call->in_place ||
        (kind != MB_COLL_GATHERV && kind != MB_COLL_SCATTERV && kind != MB_COLL_ALLTOALLV))
        return MB_OK;
    size_t sent = mb_block_of(&call->send, b->shape->rank).len;
    size_t received = mb_block_of(&call->recv, b->shape->rank).len;
    if (sent != received)
        return mb_fail(MB_ERR_ARG, "%s: this rank sends itself %zu bytes, but expects %zu",
                       call->name, sent, received);
    return MB_OK;
}

static void plan_uneven_reduce_scatter(struct mb_builder *b, const struct call *call)
{
    ptrdiff_t *offsets = calloc((size_t)b->shape->size, sizeof *offsets);
    if (offsets == NULL) {
        b->failed = true;
        return;
    }
    const size_t *lengths = call->desc->recv_bytes;
    for (int rank = 1; rank < b->shape->size; rank++)
        offsets[rank] = offsets[rank - 1] + (ptrdiff_t)lengths[rank - 1];
    mb_plan_reduce_scatter(b, &(struct mb_blocks){call->send.base, 0, lengths, offsets}, recv_area);
    free(offsets);
}

static void plan(struct mb_builder *b, const struct call *call)
{
    enum mb_coll_kind kind = call->desc->kind;
    int root = call->desc->root;
    int rank = b->shape->rank;
    struct mb_span in = {call->send.base, call->desc->bytes};
    struct mb_span out = {recv_area, call->desc->bytes};
    switch (kind) {
    case MB_COLL_BARRIER: mb_plan_barrier(b); break;
    case MB_COLL_BCAST: mb_plan_bcast(b, root, out); break;
    case MB_COLL_REDUCE: mb_plan_reduce(b, root, in, recv_area); break;
    case MB_COLL_ALLREDUCE: mb_plan_allreduce(b, in, recv_area); break;
    case MB_COLL_SCAN:
    case MB_COLL_EXSCAN: mb_plan_scan(b, kind == MB_COLL_EXSCAN, in, recv_area); break;
    case MB_COLL_GATHER:
    case MB_COLL_GATHERV:
        mb_plan_gather(b, root, call->in_place ? mb_block_of(&call->recv, rank) : in, &call->recv,
                       kind == MB_COLL_GATHER);
        break;
    case MB_COLL_SCATTER:
    case MB_COLL_SCATTERV:
        mb_plan_scatter(b, root, &call->send, call->in_place ? mb_block_of(&call->send, rank) : out,
                        kind == MB_COLL_SCATTER);
        break;
    case MB_COLL_ALLGATHER:
    case MB_COLL_ALLGATHERV:
        mb_plan_allgather(b, call->in_place ? mb_block_of(&call->recv, rank).start : send_area,
                          &call->recv);
        break;
    case MB_COLL_ALLTOALL:
    case MB_COLL_ALLTOALLV: mb_plan_alltoall(b, &call->send, &call->recv); break;
    case MB_COLL_REDUCE_SCATTER: mb_plan_reduce_scatter(b, &call->send, recv_area); break;
    case MB_COLL_REDUCE_SCATTERV: plan_uneven_reduce_scatter(b, call); break;
    }
    mb_build_await_all(b);
}

mb_status mb_schedule_build(const struct mb_shape *shape, const struct mb_limits *limits,
                            const struct mb_coll_desc *desc, size_t element,
                            struct mb_schedule *schedule)
{
    struct call call = {.desc = desc, .name = mb_coll_kind_name(desc->kind)};
    if (call.name == NULL)
        return mb_fail(MB_ERR_ARG, "there is no collective %d", (int)desc->kind);
    struct mb_builder b = {.shape = shape, .limits = *limits, .schedule = schedule};
    b.element = element;
    b.limits.fragment =
        mb_max(mb_min(limits->fragment, limits->max_message) / element, 1) * element;
    b.user = mb_kind_reduces(desc->kind) && desc->reduction.op == MB_OP_USER;
    b.ordered = b.user && !desc->reduction.commutative;
    mb_status status = read_call(&b, desc, &call);
    if (status == MB_OK)
        status = check_own_block(&b, &call);
    if (status != MB_OK)
        return status;
    *schedule = (struct mb_schedule){.steps = schedule->steps, .room = schedule->room};
    schedule->reads[MB_RECV_BYTES] = call.recv.lengths != NULL;
    schedule->reads[MB_RECV_OFFSETS] = call.recv.offsets != NULL;
    schedule->reads[MB_SEND_BYTES] = schedule->reads[MB_SEND_OFFSETS] =
        call.send.lengths != NULL && call.send.base.area == MB_AREA_SEND;
    plan(&b, &call);
    return b.failed ? mb_fail(MB_ERR_NOMEM, "%s: no memory for the schedule", call.name) : MB_OK;
}

void mb_schedule_fini(struct mb_schedule *schedule)
{
    free(schedule->steps);
}
