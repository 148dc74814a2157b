/* What the body of a case can ask for: its place, seeded values, buffers, and waiting. */
#include "conformance/rank/task.h"
#include "harness/rank/gpu.h"
#include "impl/util/clock.h"
#include "impl/util/random.h"
#include "support/json.h"
#include <stdlib.h>

/* A wait that lasts this long is named in the label. After a failure, it ends the variant. */
#define LONG_WAIT (300 * MB_MS)

struct buffer {
    struct mb_list node;
    void *bytes; /* the test buffer, or NULL if this is scratch memory */
    size_t len;
    max_align_t scratch[];
};

const struct mb_case_view *mb_case_view(const struct mb_case *c)
{
    return &c->view;
}

int mb_case_rank(const struct mb_case *c)
{
    return c->view.rank;
}

int mb_case_ranks(const struct mb_case *c)
{
    return c->view.ranks;
}

mb_ep *mb_case_ep(const struct mb_case *c)
{
    return mb_rank_ep(c->harness);
}

enum mb_memory_kind mb_case_memory(const struct mb_case *c)
{
    (void)c;
    return mb_rank_memory();
}

size_t mb_case_device_unused(struct mb_case *c)
{
    size_t unused = 0;
    if (mb_gpu_unused(mb_rank_gpu(), &unused) != MB_OK)
        mb_case_give_up(c);
    return unused;
}

size_t mb_case_size(const struct mb_case *c)
{
    return c->view.size;
}

bool mb_case_has(const struct mb_case *c, uint64_t capabilities)
{
    return (c->view.capabilities & capabilities) == capabilities;
}

bool mb_case_owes(const struct mb_case *c, const char *rule)
{
    return mb_rule_promised(rule, 1U << c->view.attr->family,
                            mb_variant_is_on_device(c->args.keys)) ||
           mb_json_lists(c->args.asked, rule);
}

uint64_t mb_case_random(struct mb_case *c)
{
    return mb_random_next(&c->random);
}

uint64_t mb_case_spread(struct mb_case *c, uint64_t low, uint64_t high)
{
    return mb_spread(&c->random, low, high);
}

struct mb_payload mb_case_payload(const struct mb_case *c, uint64_t number, size_t len)
{
    return (struct mb_payload){c->first_payload + number, len};
}

static struct buffer *add_buffer(struct mb_case *c, size_t scratch_len)
{
    struct buffer *buffer = calloc(1, sizeof *buffer + scratch_len);
    if (buffer == NULL)
        mb_case_out_of_memory(c, sizeof *buffer + scratch_len);
    mb_list_append(&c->buffers, &buffer->node);
    return buffer;
}

void *mb_case_buffer(struct mb_case *c, size_t len)
{
    struct buffer *buffer = add_buffer(c, 0);
    buffer->len = len;
    buffer->bytes = mb_buffer_alloc(len, 0);
    if (buffer->bytes == NULL)
        mb_case_out_of_memory(c, len);
    return buffer->bytes;
}

void *mb_case_scratch(struct mb_case *c, size_t len)
{
    return add_buffer(c, len)->scratch;
}

void mb_case_free_buffers(struct mb_case *c, struct mb_list *buffers)
{
    MB_LIST_EACH (node, buffers) {
        struct buffer *buffer = MB_CONTAINER(node, struct buffer, node);
        if (buffer->bytes != NULL)
            mb_case_expect(c, MB_CHECK_OVERRUN, mb_buffer_guards_intact(buffer->bytes, buffer->len),
                           "intact guard bytes", "a write outside a buffer of %zu bytes",
                           buffer->len);
        mb_buffer_free(buffer->bytes);
        free(buffer);
    }
    mb_list_init(buffers);
}

void mb_case_barrier(struct mb_case *c)
{
    mb_rank_barrier(c->harness);
}

void mb_case_barrier_still(struct mb_case *c)
{
    mb_rank_barrier_still(c->harness);
}

void mb_case_allgather(struct mb_case *c, const void *mine, size_t len, void *all)
{
    mb_rank_allgather(c->harness, mine, len, all);
}

uint64_t mb_case_greatest(struct mb_case *c, uint64_t mine)
{
    uint64_t *all = calloc(c->view.ranks, sizeof *all);
    if (all == NULL)
        mb_case_out_of_memory(c, c->view.ranks * sizeof *all);
    mb_case_allgather(c, &mine, sizeof mine, all);
    for (int rank = 0; rank < c->view.ranks; rank++)
        if (all[rank] > mine)
            mine = all[rank];
    free(all);
    return mine;
}

uint64_t mb_case_least(struct mb_case *c, uint64_t mine)
{
    return ~mb_case_greatest(c, ~mine);
}

void mb_case_linger(struct mb_case *c, uint64_t ns)
{
    mb_ep *ep = mb_case_ep(c);
    unsigned polls = 0;
    uint64_t end = mb_clock_ns() + ns;
    do {
        if (mb_progress(ep) == 0)
            mb_relax(ep, &polls);
        mb_case_step(c);
    } while (mb_clock_ns() < end);
}

void mb_case_spin(struct mb_case *c, struct mb_spin *spin)
{
    mb_relax(mb_case_ep(c), &spin->polls);
    if (spin->told)
        return;
    uint64_t now = mb_clock_coarse_ns();
    if (spin->since == 0)
        spin->since = now;
    if (now - spin->since < LONG_WAIT)
        return;
    mb_case_require(c, !mb_case_is_spoilt(c));
    char doing[128];
    snprintf(doing, sizeof doing, "%swaiting for %s", c->afterwards ? "afterwards, " : "",
             spin->what);
    mb_case_label_wait(c, spin->check, doing);
    spin->told = true;
}

bool mb_case_retry(struct mb_case *c, mb_status status, struct mb_spin *spin)
{
    if (status != MB_ERR_AGAIN)
        return false;
    mb_progress(mb_case_ep(c));
    mb_case_spin(c, spin);
    return true;
}

void mb_case_step(struct mb_case *c)
{
    mb_rank_step(c->harness);
}

void mb_case_close(struct mb_case *c)
{
    mb_rank_close(c->harness);
}

void mb_case_die(struct mb_case *c)
{
    mb_rank_die(c->harness);
}
