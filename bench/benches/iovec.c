/* The benchmark "iovec": a ping-pong whose buffers are cut into segments, with gaps between. */
#include "bench/rank/messages.h"

#define GAP 64

struct lists {
    struct mb_block *block;
    struct mb_key peer;
    struct iovec *out;
    struct iovec *in;
    size_t count;
};

static void plan(struct mb_plan *plan)
{
    struct mb_values sizes = mb_plan_bytes(plan, MB_VALUES(4 << 10, 256 << 10), MB_VALUES(4 << 10));
    struct mb_values segments = MB_VALUES(1, 4, 16, 256);
    for (size_t i = 0; i < sizes.count; i++) {
        for (size_t k = 0; k < segments.count && segments.at[k] <= sizes.at[i]; k++) {
            json_t *params = json_pack("{s:I, s:I}", "segments", (json_int_t)segments.at[k],
                                       "bytes", (json_int_t)sizes.at[i]);
            mb_plan_add(plan, (struct mb_point){params, "ns", .needs = MB_CAP_IOVEC});
        }
    }
}

static struct iovec *make_list(struct mb_block *block, size_t bytes, size_t count)
{
    struct iovec *list = mb_block_memory(block, count * sizeof *list);
    char *at = mb_block_buffer(block, bytes + count * GAP);
    for (size_t i = 0; i < count; i++) {
        list[i] = (struct iovec){at, bytes / count + (i < bytes % count)};
        at += list[i].iov_len + GAP;
    }
    return list;
}

static void transfer(const struct lists *lists, bool sends)
{
    struct mb_block *block = lists->block;
    mb_request *req = NULL;
    unsigned polls = 0;
    mb_status status;
    do {
        status = sends ? mb_sendv(block->ep, lists->peer, lists->out, lists->count, &req)
                       : mb_recvv(block->ep, lists->peer, lists->in, lists->count, &req);
    } while (status < 0 && mb_messages_retry(block, status, &polls));
    if (status == MB_PENDING)
        mb_block_must(block, mb_wait(block->ep, req, NULL));
}

static void loop(void *context, uint64_t count)
{
    const struct lists *lists = context;
    bool leads = lists->block->rank == 0;
    for (uint64_t i = 0; i < count; i++) {
        transfer(lists, leads);
        transfer(lists, !leads);
    }
}

static uint64_t seed_of(int pass, int rank, size_t segment)
{
    return segment * 4 + (uint64_t)(pass * 2 + rank);
}

static void fill(const struct lists *lists, int pass)
{
    for (size_t i = 0; i < lists->count; i++)
        mb_block_fill(lists->block, lists->out[i].iov_base, 0, lists->out[i].iov_len,
                      seed_of(pass, lists->block->rank, i));
}

static void check(const struct lists *lists, int pass)
{
    for (size_t i = 0; i < lists->count; i++)
        mb_block_check(lists->block, lists->in[i].iov_base, 0, lists->in[i].iov_len,
                       seed_of(pass, lists->peer.rank, i));
}

static void run(struct mb_block *block)
{
    size_t bytes = mb_block_number(block, "bytes");
    size_t count = mb_block_number(block, "segments");
    size_t most = mb_ep_attr(block->ep)->max_iov;
    if (!mb_messages_fits(block, bytes))
        return;
    if (count > most) {
        mb_block_skip(block, "the target takes at most %zu segments", most);
        return;
    }
    struct lists lists = {block, mb_messages_key(1 - block->rank, MB_TAG_DATA),
                          make_list(block, bytes, count), make_list(block, bytes, count), count};
    fill(&lists, 0);
    double trip = mb_block_time(block, loop, &lists);
    check(&lists, 0);
    fill(&lists, 1);
    loop(&lists, 1);
    check(&lists, 1);
    mb_block_figure(block, trip / 2);
    mb_block_method(block, "buffers", json_sprintf("reused, with %d bytes between segments", GAP));
}

MB_BENCH(iovec, .summary = "half the round trip of a message that is gathered and scattered",
         .order = 50, .plan = plan, .run = run, .on_device = true)
