/* The task that runs a case on a rank: beginning and finishing its variants. */
#include "conformance/rank/task.h"
#include "harness/rank/gpu.h"
#include "impl/util/random.h"
#include <stdarg.h>
#include <string.h>

#define ORDINARY_BYTES 24
#define ORDINARY_PAYLOAD 100
#define TAG_ROOM (UINT64_C(1) << 20)

void mb_case_label_wait(struct mb_case *c, const char *check, const char *doing)
{
    mb_rank_set_place(c->harness, c->number, c->required_done, c->rule, check, c->variant);
    mb_rank_label(c->harness, "%s", doing);
}

void mb_case_label(struct mb_case *c, const char *doing)
{
    mb_case_label_wait(c, "", doing);
}

void mb_case_required_checks_done(struct mb_case *c)
{
    c->required_done = true;
    mb_case_label(c, "");
    mb_case_require(c, !c->args.required_only);
}

void mb_case_rule(struct mb_case *c, const char *id)
{
    c->rule = id;
    mb_case_label(c, "");
}

static void begin(struct mb_case *c)
{
    const struct mb_attr *attr = c->view.attr;
    c->open = true;
    c->skipped = c->afterwards = c->required_done = false;
    c->view.after_failure = c->worst != MB_WORST_NONE;
    c->worst = MB_WORST_NONE;
    c->failed_rule = NULL;
    c->random = mb_random_fold(c->seed, c->variant);
    c->first_payload = mb_case_random(c);
    c->skews = mb_case_random(c) + c->view.rank;
    uint64_t room = mb_min(attr->max_tag / 2, TAG_ROOM);
    c->first_tag = mb_case_spread(c, attr->max_tag > 0, attr->max_tag - room);
    c->context = mb_case_random(c) % 4 == 0 ? 0 : mb_case_spread(c, 0, attr->max_context);
    mb_case_rule(c, c->def->rule);
}

static void finish_ops(struct mb_case *c)
{
    while (!mb_list_empty(&c->ops))
        mb_case_op_free(c, MB_CONTAINER(c->ops.next, struct mb_case_op, node));
}

/* Show that ordinary messages still flow. A stray message or receive gets in their way. */
static void exchange(struct mb_case *c)
{
    c->afterwards = true;
    c->view.synchronous = false;
    c->rule = c->def->aftermath != NULL ? c->def->aftermath : c->def->rule;
    c->required_done = !mb_case_owes(c, c->rule);
    mb_case_label(c, "exchanging ordinary messages afterwards");
    for (int step = 1; step < c->view.ranks; step++) {
        int to = (c->view.rank + step) % c->view.ranks;
        int source = (c->view.rank + c->view.ranks - step) % c->view.ranks;
        struct mb_key from = mb_case_key(c, source, 0);
        if (mb_case_has(c, MB_CAP_ANY_TAG))
            from.tag = MB_ANY_TAG;
        struct mb_case_op *op = mb_case_irecv(c, from, ORDINARY_BYTES);
        mb_case_isend(c, mb_case_key(c, to, 0),
                      mb_case_payload(c, ORDINARY_PAYLOAD + c->view.rank, ORDINARY_BYTES));
        mb_expect_message(c, op,
                          mb_case_sent(c, source, 0, ORDINARY_PAYLOAD + source, ORDINARY_BYTES));
    }
    finish_ops(c);
}

static void finish(struct mb_case *c)
{
    if (!c->open)
        return;
    finish_ops(c);
    c->worst = mb_case_greatest(c, c->worst);
    c->stopped = c->args.stop_at_failure && c->worst == MB_WORST_REQUIRED;
    if (!c->def->no_exchange_after && !c->skipped) {
        uint64_t before = mb_rank_gpu_buffers();
        exchange(c);
        c->other_gpu_buffers += mb_rank_gpu_buffers() - before;
        mb_case_barrier(c);
    }
    mb_case_free_buffers(c, &c->buffers);
    c->open = false;
}

static enum mb_fate fate_of(const struct mb_case *c)
{
    for (size_t i = 0; i < c->args.omission_count; i++) {
        const struct mb_omission *omission = &c->args.omissions[i];
        if (c->number >= omission->from && mb_variant_fits(c->variant, omission->pattern))
            return omission->fate;
    }
    return MB_FATE_REACHED;
}

void mb_case_renew_ranks(struct mb_case *c)
{
    if (c->counts.left_at == 0)
        c->counts.left_at = c->number + 1;
}

bool mb_case_variant(struct mb_case *c, const char *format, ...)
{
    bool used = c->number > 0 && c->open;
    if (c->number == 0) {
        MB_LIST_EACH (node, &c->buffers) {
            mb_list_remove(node);
            mb_list_append(&c->lasting, node);
        }
        c->open = false;
    }
    finish(c);
    c->number++;
    if (used && c->def->fresh_ranks)
        c->counts.left_at = c->number;
    va_list args;
    va_start(args, format);
    vsnprintf(c->variant, sizeof c->variant, format, args);
    va_end(args);
    size_t len = strlen(c->variant);
    if (*c->args.keys != '\0')
        snprintf(c->variant + len, sizeof c->variant - len, " %s", c->args.keys);
    if (!mb_variant_fits(c->variant, c->args.pattern))
        return false;
    enum mb_fate fate = fate_of(c);
    c->counts.fates[fate]++;
    if (fate != MB_FATE_REACHED || c->number < c->args.from || c->stopped || c->counts.left_at != 0)
        return false;
    begin(c);
    return true;
}

MB_TASK(run_case)
{
    struct mb_case c = {.harness = rank, .args = mb_case_args_unpack(args)};
    c.def = mb_case_find(c.args.name);
    c.seed = mb_random_fold(c.args.seed, c.args.name);
    if (c.def == NULL || c.def->body == NULL)
        mb_rank_abandon(rank);
    struct mb_attr attr = *mb_ep_attr(mb_rank_ep(rank)); /* a case may close the endpoint */
    c.view = (struct mb_case_view){
        .rank = mb_rank_id(rank),
        .ranks = mb_rank_count(rank),
        .attr = &attr,
        .capabilities = c.args.capabilities,
        .quick = c.args.quick,
        .thorough = c.args.thorough,
        .soak = c.args.soak,
        .timeout = c.args.timeout,
        .thresholds = c.args.thresholds,
        .planted = c.args.planted,
        .size = 8,
        .unexpected = c.def->unexpected,
        .synchronous = c.def->synchronous,
    };
    mb_list_init(&c.ops);
    mb_list_init(&c.buffers);
    mb_list_init(&c.lasting);
    snprintf(c.variant, sizeof c.variant, "%s", c.args.keys);
    c.other_gpu_buffers = mb_rank_gpu_buffers();
    begin(&c);
    if (c.def->vary != 0)
        mb_case_run_axes(&c);
    else
        c.def->body(&c);
    finish(&c);
    mb_case_free_buffers(&c, &c.lasting);
    mb_case_args_free(&c.args);
    c.counts.fates[MB_FATE_REACHED] += c.number == 0; /* a case with no variants is one */
    c.counts.gpu_buffers = mb_rank_gpu_buffers() - c.other_gpu_buffers;
    return mb_case_counts_pack(&c.counts);
}
