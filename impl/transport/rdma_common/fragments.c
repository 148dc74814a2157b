/* Sizing and making the pools of packet buffers. Of the memory that a link may pin, a quarter is
 * for receiving and about an eighth for sending; pins.c has half, and queues take the rest. */
#include "impl/transport/rdma_common/fragments.h"
#include "impl/transport/rdma_common/tokens.h"
#include "impl/util/compiler.h"
#include <stdlib.h>
#include <sys/mman.h>

enum {
    FEW_TOKENS = 16,
    MIN_TOKENS = 4,
    MIN_BYTES = 2 << 10,
    AMPLE_RECEIVE_BYTES = 32 << 20,
    MAX_SEND_FRAGMENTS = 512,
    READ_FROM = 64 << 10, /* below this, two copies cost less than two registrations */
};

static bool shrink(struct mb_packet_plan *plan)
{
    if (plan->tokens <= FEW_TOKENS && plan->bytes > MIN_BYTES)
        plan->bytes /= 2;
    else if (plan->tokens > MIN_TOKENS)
        plan->tokens /= 2;
    else
        return false;
    return true;
}

static size_t receive_bytes(const struct mb_packet_plan *plan, size_t peers)
{
    return peers * (plan->tokens + MB_SPARE_FRAGMENTS) * plan->bytes;
}

mb_status mb_packet_plan_make(const char *name, size_t pinned, size_t peers, size_t most_tokens,
                              struct mb_packet_plan *plan)
{
    *plan = (struct mb_packet_plan){MB_FRAGMENT_MAX_BYTES, MB_MAX_TOKENS};
    while (plan->tokens > MIN_TOKENS && peers * plan->tokens > most_tokens)
        plan->tokens /= 2;
    while (receive_bytes(plan, peers) > mb_min(pinned / 4, AMPLE_RECEIVE_BYTES) && shrink(plan))
        continue;
    if (receive_bytes(plan, peers) <= pinned / 4)
        return MB_OK;
    return mb_fail(MB_ERR_UNAVAILABLE,
                   "%s: %zu ranks need %zu KiB of locked memory each, and the limit is %zu KiB; "
                   "raise ulimit -l or MB_PINNED",
                   name, peers + 1, 4 * receive_bytes(plan, peers) >> 10, pinned >> 10);
}

mb_status mb_packet_plan_agree(const struct mb_setup *setup, mb_status so_far,
                               struct mb_packet_plan *plan)
{
    struct mb_packet_plan *all = calloc(setup->ranks, sizeof *all);
    if (all == NULL)
        return mb_setup_agree(setup, mb_fail(MB_ERR_NOMEM, "no memory for the ranks' limits"));
    mb_status status = mb_setup_agree(setup, so_far);
    if (status == MB_OK)
        status = mb_setup_allgather(setup, plan, sizeof *plan, all);
    for (int rank = 0; status == MB_OK && rank < setup->ranks; rank++) {
        plan->bytes = mb_min(plan->bytes, all[rank].bytes);
        plan->tokens = mb_min(plan->tokens, all[rank].tokens);
    }
    free(all);
    return status;
}

void mb_packet_plan_declare(const struct mb_packet_plan *plan, struct mb_link_attr *attr)
{
    attr->max_packet = plan->bytes - MB_FRAGMENT_HEAD;
    attr->eager_limit = MB_FRAGMENT_MAX_BYTES - MB_FRAGMENT_HEAD;
    attr->read_from = READ_FROM;
}

mb_status mb_fragments_init(struct mb_fragments *fragments, const struct mb_packet_plan *plan,
                            size_t pinned, size_t peers, size_t receives)
{
    const size_t sizes[] = {MB_FRAGMENT_EAGER_BYTES, plan->bytes, plan->bytes};
    size_t sends = mb_min(peers * (plan->tokens + MB_SPARE_FRAGMENTS), MAX_SEND_FRAGMENTS);
    const size_t counts[] = {mb_min(sends, pinned / 32 / sizes[MB_POOL_EAGER]),
                             mb_max(mb_min(sends, pinned / 8 / sizes[MB_POOL_MAX]), 1), receives};
    size_t bytes = 0;
    for (int pool = 0; pool < MB_POOL_COUNT; pool++)
        bytes += counts[pool] * sizes[pool];
    fragments->count = counts[MB_POOL_EAGER] + counts[MB_POOL_MAX] + counts[MB_POOL_RECEIVE];
    fragments->all = calloc(fragments->count, sizeof *fragments->all);
    char *at = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fragments->area = at != MAP_FAILED ? at : NULL;
    fragments->area_bytes = bytes;
    if (fragments->all == NULL || fragments->area == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for %zu KiB of packet buffers", bytes >> 10);
    madvise(at, bytes, MADV_DONTFORK);
    struct mb_fragment *fragment = fragments->all;
    for (int pool = 0; pool < MB_POOL_COUNT; pool++) {
        for (size_t i = 0; i < counts[pool]; i++, fragment++, at += sizes[pool]) {
            fragment->bytes = at;
            fragment->pool = pool;
            mb_fragments_put(fragments, fragment);
        }
    }
    return MB_OK;
}

void mb_fragments_fini(struct mb_fragments *fragments)
{
    if (fragments->area != NULL)
        munmap(fragments->area, fragments->area_bytes);
    free(fragments->all);
}
