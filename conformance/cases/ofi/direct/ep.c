/* Endpoints: closing and reopening them, and those that share or scale. */
#include "conformance/cases/ofi/rig/rig.h"

MB_RULES(MB_FI_RULE("ofi_ep.reopen", "fi_endpoint(3), fi_close; fi_domain(3), Resource Management",
                    "When an endpoint closes, its peers go on with others, and with the one that "
                    "takes its place."),
         MB_FI_RULE("ofi_ep.close_discards", "fi_endpoint(3), fi_close",
                    "Closing an endpoint drops its receives with no completion, and leaves their "
                    "buffers alone."),
         {.id = "ofi_ep.erroneous_close",
          .text = "Closing a queue, counter, vector or domain that an endpoint uses returns "
                  "FI_EBUSY, and does no harm.",
          .cites = "fi_cq(3), fi_cntr(3), fi_av(3) and fi_domain(3), fi_close"},
         MB_FI_RULE("ofi_ep.neighbours", "fi_endpoint(3), fi_ep_bind",
                    "Endpoints that share a domain, and a queue or a vector, each get their own "
                    "messages."),
         MB_FI_RULE("ofi_ep.shared_contexts", "fi_endpoint(3), SHARED CONTEXTS",
                    "Endpoints send through a shared transmit context, and fill the buffers of a "
                    "shared receive context, with completions in their own queues."),
         MB_FI_RULE("ofi_ep.scalable", "fi_endpoint(3), SCALABLE ENDPOINTS",
                    "Each transmit context of a scalable endpoint reaches the receive context that "
                    "it names, up to the advertised number of each."),
         MB_FI_RULE("ofi_ep.options", "fi_endpoint(3), fi_control, fi_ep_alias and fi_setopt",
                    "An option or default flag that was set is read back and applies, and an "
                    "alias has flags of its own."),
         MB_FI_RULE("ofi_ep.auto_progress", "fi_domain(3), FI_PROGRESS_AUTO",
                    "With automatic progress, a message reaches its buffer while nobody calls the "
                    "provider at either end."))

#define MOST_CONTEXTS 16

/* A peer that speaks first may not have learnt yet that the address has changed hands. */
static bool is_stale(const struct mb_fi *t)
{
    return mb_fi_is(t, "shape=same_name by=receiver");
}

/* The shape is what the endpoint was doing. With same_name, its successor takes its address. by is
 * what the successor is in its first message. */
MB_FI_CASE(ofi_ep, reopen, .leaves_out = is_stale,
           .axes = {"shape: idle in_flight / receiving same_name", "by: sender / receiver"})
{
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG});
    struct mb_fi_ep *stays = t->a, *goes = t->b, *third = mb_fi_open(t);
    mb_fi_introduce(stays, third);
    for (int round = 0; round < 2; round++) {
        mb_fi_pass(stays, goes, 8);
        mb_fi_pass(goes, stays, 8);
        mb_fi_settle(t);
        if (mb_fi_is(t, "shape=receiving|in_flight"))
            MB_FI_POST(goes, "fi_recv", .len = 8);
        /* It may end in any way, or never. */
        struct mb_fi_op *doomed =
            mb_fi_is(t, "shape=in_flight") ? MB_FI_POST(stays, "fi_send", goes, 8) : NULL;
        mb_fi_close_endpoint(goes);
        mb_fi_settle(t);
        mb_fi_pass(stays, third, 8);
        mb_fi_pass(third, stays, 20000);
        if (doomed == NULL || doomed->done)
            mb_fi_remove(stays, goes);
        struct mb_fi_ep *next = mb_fi_begin(t, goes);
        if (mb_fi_is(t, "shape=same_name")) {
            if (t->info->src_addrlen != goes->name_len || t->info->addr_format == FI_ADDR_STR)
                mb_fi_skip(t, "an endpoint cannot ask for the address of an earlier one");
            next->info = mb_fi_keep_info(t, t->library->dupinfo(t->info));
            memcpy(next->info->src_addr, goes->name, goes->name_len);
        }
        mb_fi_introduce(stays, goes = mb_fi_enable(next));
        if (mb_fi_is(t, "by=sender"))
            mb_fi_pass(goes, stays, 8);
    }
    mb_fi_pass(stays, goes, 20000);
}

MB_FI_CASE(ofi_ep, close_discards, .axes = {"call: fi_recv / fi_trecv"})
{
    const char *call = mb_fi_value(t, "call");
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG | mb_fi_call(call)->cap});
    /* A queue may be read only while an endpoint is bound to it. */
    struct mb_fi_ep *goes = mb_fi_begin(t, t->b);
    goes->cq = t->b->cq;
    mb_fi_introduce(t->a, mb_fi_enable(goes));
    mb_fi_pass(t->a, goes, 8);
    struct mb_fi_op *dropped = MB_FI_POST(goes, call, .len = 8);
    mb_fi_close_endpoint(goes);
    mb_fi_pass(t->a, t->b, 8);
    MB_FI_EXPECT(t, "stray_completion", !dropped->done, "no completion after fi_close",
                 "one with '%s'", mb_fi_error(t, dropped->event.entry.err));
    mb_fi_expect_bytes(t, dropped->result, (struct mb_payload){0});
}

MB_FI_SLOW_CASE(ofi_ep, erroneous_close, .keeps_pair = true,
                .axes = {"shape: cq av domain counter"})
{
    mb_fi_pair(t,
               (struct mb_fi_needs){FI_MSG, .counted = mb_fi_is(t, "shape=counter") ? FI_RECV : 0});
    struct fid *busy = mb_fi_is(t, "shape=cq")       ? &t->b->cq->fid
                       : mb_fi_is(t, "shape=av")     ? &t->b->av->fid
                       : mb_fi_is(t, "shape=domain") ? &t->b->domain->fid
                                                     : &mb_fi_counter(t->b, FI_RECV)->fid;
    int result = fi_close(busy);
    /* If it is gone, nothing that refers to it can be closed. */
    mb_case_require(t->c, mb_case_expect(t->c, "not_busy", result == -FI_EBUSY, "FI_EBUSY", "'%s'",
                                         mb_fi_error(t, result)));
    mb_fi_pass(t->a, t->b, 8);
}

/* Three endpoints of one domain, and for each a peer in another. */
struct neighbours {
    struct mb_fi_ep *near[3], *far[3];
};

static struct neighbours open_neighbours(struct mb_fi *t,
                                         void (*share)(struct mb_fi_ep *e, void *with), void *with,
                                         struct mb_fi_ep *home)
{
    struct neighbours n;
    struct mb_fi_ep *peer = t->type == FI_EP_MSG ? NULL : mb_fi_open(t);
    if (peer == NULL)
        mb_fi_listen(home);
    for (size_t i = 0; i < MB_COUNT(n.near); i++) {
        n.near[i] = mb_fi_begin(t, home);
        n.far[i] = peer != NULL ? peer : mb_fi_begin(t, NULL);
        if (peer == NULL)
            mb_fi_request(n.far[i], home, n.near[i]);
        share(n.near[i], with);
        if (peer == NULL) {
            mb_fi_accept(n.far[i], n.near[i]);
            continue;
        }
        mb_fi_insert(peer, mb_fi_enable(n.near[i]));
        if (i > 0 && n.near[i]->av == n.near[0]->av)
            *mb_fi_address(n.near[i], peer) = *mb_fi_address(n.near[0], peer);
        else
            mb_fi_insert(n.near[i], peer);
    }
    return n;
}

/* The first endpoint opens what the others share. */
static void share_objects(struct mb_fi_ep *e, void *first)
{
    struct mb_fi_ep **with = first;
    if (*with == NULL)
        *with = e;
    e->cq = mb_fi_is(e->t, "shape=cq|both") ? (*with)->cq : NULL;
    e->av = mb_fi_is(e->t, "shape=av|both") ? (*with)->av : NULL;
}

static bool has_no_av(const struct mb_fi *t)
{
    return mb_fi_is(t, "endpoint=msg shape=av|both");
}

MB_FI_CASE(ofi_ep, neighbours, .leaves_out = has_no_av,
           .axes = {"endpoint: rdm / msg", "shape: both / domain cq av"})
{
    mb_fi_select(t, (struct mb_fi_needs){FI_MSG});
    struct mb_fi_ep *first = NULL;
    struct neighbours n = open_neighbours(t, share_objects, &first, mb_fi_begin(t, NULL));
    struct mb_fi_op *in[MB_COUNT(n.near)];
    for (size_t size = 8; size <= 80000; size *= 10000) {
        for (size_t i = 0; i < MB_COUNT(in); i++)
            in[i] = MB_FI_POST(n.near[i], "fi_recv", .len = size);
        for (size_t i = MB_COUNT(in); i-- > 0;) {
            mb_fi_expect_message(in[i], MB_FI_POST(n.far[i], "fi_send", n.near[i], size));
            mb_fi_pass(n.near[i], n.far[i], size);
        }
    }
}

struct contexts {
    struct fid_stx *tx;
    struct fid_ep *rx;
    struct mb_fi_ep *first;
};

static void share_contexts(struct mb_fi_ep *e, void *argument)
{
    struct contexts *shared = argument;
    shared->first = shared->first != NULL ? shared->first : e;
    e->av = shared->first->av;
    if (e->info == e->t->info)
        e->info = mb_fi_keep_info(e->t, e->t->library->dupinfo(e->info));
    e->info->ep_attr->tx_ctx_cnt = shared->tx != NULL ? FI_SHARED_CONTEXT : 1;
    e->info->ep_attr->rx_ctx_cnt = shared->rx != NULL ? FI_SHARED_CONTEXT : 1;
    mb_fi_create(e);
    MB_FI_MUST(e->t,
               fi_ep_bind(e->ep, shared->tx != NULL ? &shared->tx->fid : &shared->rx->fid, 0));
    e->rx = shared->rx;
}

MB_FI_CASE(ofi_ep, shared_contexts,
           .axes = {"endpoint: rdm msg / dgram", "shape: transmit receive"})
{
    bool receives = mb_fi_is(t, "shape=receive");
    const struct fi_domain_attr *domain =
        mb_fi_select(t, (struct mb_fi_needs){FI_MSG})->domain_attr;
    if ((receives ? domain->max_ep_srx_ctx : domain->max_ep_stx_ctx) < 3)
        mb_fi_skip(t, "the provider advertises no shared context for some variants");
    struct contexts shared = {0};
    struct mb_fi_ep *home = mb_fi_begin(t, NULL);
    if (receives)
        MB_FI_MAY(t, fi_srx_context(home->domain, t->info->rx_attr, &shared.rx, NULL));
    else
        MB_FI_MAY(t, fi_stx_context(home->domain, t->info->tx_attr, &shared.tx, NULL));
    mb_fi_keep(t, receives ? &shared.rx->fid : &shared.tx->fid, MB_FI_LASTING);
    struct neighbours n = open_neighbours(t, share_contexts, &shared, home);
    struct mb_fi_op *in[MB_COUNT(n.near)];
    for (size_t size = 8; size <= mb_min(80000, t->info->ep_attr->max_msg_size); size *= 10000) {
        for (size_t i = 0; i < MB_COUNT(in); i++)
            in[i] = MB_FI_POST(n.near[receives ? 0 : i], "fi_recv", .len = size);
        for (size_t i = 0; i < MB_COUNT(in); i++) {
            struct mb_fi_op *back = MB_FI_POST(n.far[i], "fi_recv", .len = size);
            struct mb_fi_op *out = MB_FI_POST(n.near[i], "fi_send", n.far[i], size);
            mb_fi_expect_message(back, out);
            mb_fi_expect_message(in[i], MB_FI_POST(n.far[i], "fi_send", n.near[i], size));
            MB_FI_EXPECT(t, "queue",
                         in[i]->event.cq == n.near[i]->cq && out->event.cq == n.near[i]->cq,
                         "completions in the endpoint's own queue", "one in another");
        }
    }
}

/* Each pair of contexts stands for an endpoint. */
static void open_scalable(struct mb_fi *t, size_t count, struct mb_fi_ep **contexts)
{
    struct mb_fi_ep *home = mb_fi_begin(t, NULL);
    struct fid_ep *scalable = NULL;
    struct fi_av_attr attr = {.type = FI_AV_TABLE, .count = 8, .rx_ctx_bits = 4};
    MB_FI_MAY(t, fi_av_open(home->domain, &attr, &home->av, NULL));
    mb_fi_keep(t, &home->av->fid, MB_FI_LASTING);
    for (size_t i = 0; i < count; i++) {
        contexts[i] = mb_fi_begin(t, home);
        contexts[i]->av = home->av;
        contexts[i]->cq = contexts[i]->rx_cq = mb_fi_open_cq(home);
    }
    MB_FI_MAY(t, fi_scalable_ep(home->domain, t->info, &scalable, NULL));
    mb_fi_keep(t, &scalable->fid, MB_FI_LASTING);
    MB_FI_MUST(t, fi_scalable_ep_bind(scalable, &home->av->fid, 0));
    for (size_t i = 0; i < count; i++) {
        struct mb_fi_ep *e = contexts[i];
        MB_FI_MUST(t, fi_tx_context(scalable, (int)i, NULL, &e->ep, NULL));
        mb_fi_keep(t, &e->ep->fid, MB_FI_LASTING);
        MB_FI_MUST(t, fi_rx_context(scalable, (int)i, NULL, &e->rx, NULL));
        mb_fi_keep(t, &e->rx->fid, MB_FI_LASTING);
        MB_FI_MUST(t, fi_ep_bind(e->ep, &e->cq->fid, FI_TRANSMIT));
        MB_FI_MUST(t, fi_ep_bind(e->rx, &e->cq->fid, FI_RECV));
        MB_FI_MUST(t, fi_enable(e->ep));
        MB_FI_MUST(t, fi_enable(e->rx));
    }
    MB_FI_MUST(t, fi_enable(scalable));
    MB_FI_MUST(t, fi_getname(&scalable->fid, home->name, &(size_t){sizeof home->name}));
    for (size_t i = 0; i < count; i++) {
        memcpy(contexts[i]->name, home->name, sizeof home->name);
        contexts[i]->driven = MB_FI_READ;
    }
}

MB_FI_CASE(ofi_ep, scalable, .axes = {"shape: two / most"})
{
    struct mb_fi_needs needs = {FI_MSG | FI_NAMED_RX_CTX, .tx_contexts = 2, .rx_contexts = 2,
                                .mr_modes_refused = FI_MR_ENDPOINT};
    const struct fi_domain_attr *domain = mb_fi_select(t, needs)->domain_attr;
    size_t count = mb_min(mb_min(domain->max_ep_tx_ctx, domain->max_ep_rx_ctx), MOST_CONTEXTS);
    if (count < 2)
        mb_fi_skip(t, "the provider advertises fewer than two contexts");
    needs.tx_contexts = needs.rx_contexts = count = mb_fi_is(t, "shape=two") ? 2 : count;
    mb_fi_select(t, needs);
    struct mb_fi_ep *from[MOST_CONTEXTS] = {0}, *to[MOST_CONTEXTS] = {0};
    struct mb_fi_op *in[MOST_CONTEXTS];
    open_scalable(t, count, from);
    open_scalable(t, count, to);
    mb_fi_introduce(from[0], to[0]);
    fi_addr_t base = *mb_fi_address(from[0], to[0]);
    for (size_t shift = 0; shift < 2; shift++) {
        for (size_t i = 0; i < count; i++)
            in[i] = MB_FI_POST(to[i], "fi_recv", .len = 60);
        for (size_t i = 0; i < count; i++) {
            size_t k = (i + shift) % count;
            *mb_fi_address(from[i], to[k]) = fi_rx_addr(base, (int)k, 4);
            mb_fi_expect_message(in[k], MB_FI_POST(from[i], "fi_send", to[k], 60));
        }
    }
}

static void expect_default_completion(struct mb_fi *t, bool has)
{
    uint64_t flags = FI_TRANSMIT;
    MB_FI_MAY(t, fi_control(&t->a->ep->fid, FI_GETOPSFLAG, &flags));
    mb_fi_expect_equal(t, "option", "FI_COMPLETION among the flags:", (flags & FI_COMPLETION) != 0,
                       has);
    mb_fi_expect_transfer(
        mb_fi_transfer(t, (struct mb_fi_args){"fi_send", .len = 8, .silent = !has}));
    mb_fi_pass(t->a, t->b, 1);
}

MB_FI_CASE(ofi_ep, options, .axes = {"call: fi_setopt fi_control fi_ep_alias"})
{
    if (mb_fi_is(t, "call=fi_setopt")) {
        size_t least = 0, len = sizeof least;
        mb_fi_select(t, (struct mb_fi_needs){FI_MSG | FI_MULTI_RECV, .min_multi_recv = 192});
        struct fid *ep = &mb_fi_open(t)->ep->fid;
        MB_FI_MAY(t, fi_getopt(ep, FI_OPT_ENDPOINT, FI_OPT_MIN_MULTI_RECV, &least, &len));
        mb_fi_expect_equal(t, "option", "FI_OPT_MIN_MULTI_RECV", least, 192);
        return;
    }
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG, .selective = FI_TRANSMIT});
    uint64_t flags = FI_TRANSMIT | FI_COMPLETION;
    struct fid_ep *parent = t->a->ep;
    if (mb_fi_is(t, "call=fi_control")) {
        MB_FI_MAY(t, fi_control(&parent->fid, FI_SETOPSFLAG, &flags));
        expect_default_completion(t, true);
        flags = FI_TRANSMIT;
        MB_FI_MUST(t, fi_control(&parent->fid, FI_SETOPSFLAG, &flags));
    } else {
        MB_FI_MAY(t, fi_ep_alias(parent, &t->a->ep, flags));
        mb_fi_keep(t, &t->a->ep->fid, MB_FI_LASTING);
        expect_default_completion(t, true);
        t->a->ep = parent;
    }
    expect_default_completion(t, false);
}

MB_FI_SLOW_CASE(ofi_ep, auto_progress, .axes = {"size: 8 / 300000"})
{
    mb_fi_pair(t, (struct mb_fi_needs){FI_MSG, .auto_progress = true});
    mb_fi_pass(t->a, t->b, 1);
    struct mb_fi_transfer transfer =
        mb_fi_transfer(t, (struct mb_fi_args){"fi_send", .len = mb_fi_size(t)});
    struct mb_payload sent = transfer.op->payload;
    t->a->driven = t->b->driven = MB_FI_STILL;
    t->has_traffic =
        false; /* the provider's own thread may be slow, so it gets the whole timeout */
    MB_FI_UNTIL(t, mb_buffer_list_check(transfer.receive->result, sent, sent.len) == sent.len,
                "never_lands", "a message to arrive with no call");
    t->a->driven = t->b->driven = MB_FI_READ;
    mb_fi_expect_transfer(transfer);
}
