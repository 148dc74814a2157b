/* Making, describing and closing a stack. */
#include "impl/proto/stack.h"
#include "impl/base/backoff.h"
#include "impl/base/sized.h"
#include "impl/proto/staging.h"
#include "impl/transport/self/self.h"
#include "impl/util/clock.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How long closing waits for a link to take the answers that are still owed to peers. */
#define LINGER (5 * MB_SECOND)

enum { SHORTEST_MAX_PACKET = 1024, MAX_IOV = 1 << 16 };

const struct mb_setting mb_proto_settings[] = {
    {"MB_UNEXPECTED_LIMIT", "1G", "memory for messages that await a receive, before senders pause"},
    {NULL, NULL, NULL},
};

static void on_lost(void *self, int peer, const char *cause)
{
    struct mb_stack *stack = self;
    mb_peer_lose(stack, &stack->peers[peer], cause);
}

/* Stands in for the send of a link that has only sendv; its first argument is the mb_link. */
static mb_status send_as_list(void *self, int peer, struct mb_header header, const void *data,
                              size_t len)
{
    const struct mb_link *link = self;
    struct iovec iov = {(void *)data, len};
    return link->ops.sendv(link->self, peer, header, &iov, len > 0, len);
}

/* The self link is polled only after it has been given something. */
static mb_status send_to_self(void *self, int peer, struct mb_header header, const void *data,
                              size_t len)
{
    struct mb_stack *stack = self;
    stack->self_used = stack->attention = true;
    return send_as_list(&stack->links[0], peer, header, data, len);
}

static void route(struct mb_peer *peer, struct mb_link *link)
{
    peer->link = link;
    peer->send = link->ops.send != NULL ? link->ops.send : send_as_list;
    peer->send_self = link->ops.send != NULL ? link->self : link;
}

static mb_status check_link(const struct mb_link *link)
{
    const struct mb_link_ops *ops = &link->ops;
    if (link->attr.max_packet < SHORTEST_MAX_PACKET || link->attr.eager_limit > MB_MAX_EAGER)
        return mb_fail(MB_ERR_ARG, "%s: max_packet must be at least %d, and eager_limit at most %d",
                       link->name, SHORTEST_MAX_PACKET, MB_MAX_EAGER);
    if ((link->attr.free_expose && ops->expose == NULL) ||
        (!link->attr.free_expose && ops->expose != NULL && ops->conceal == NULL))
        return mb_fail(MB_ERR_ARG, "%s: expose goes with either conceal or free_expose",
                       link->name);
    return MB_OK;
}

static mb_status open_link(struct mb_stack *stack, const struct mb_transport *transport,
                           struct mb_link *link)
{
    *link = (struct mb_link){
        .name = transport->name, .origin = transport->link, .beside_gpu = stack->gpu != NULL};
    mb_sized_copy(transport->link, sizeof link->ops, &link->ops);
    if (!link->ops.open || !link->ops.close || !link->ops.sendv || !link->ops.progress)
        return mb_fail(MB_ERR_ARG, "%s: a link needs open, close, sendv and progress", link->name);
    mb_status status = link->ops.open(stack->setup, &stack->sink, &link->attr, &link->self);
    if (status != MB_OK)
        return status;
    status = check_link(link);
    if (status != MB_OK)
        link->ops.close(link->self);
    return status;
}

mb_status mb_proto_add_link(struct mb_stack *stack, const struct mb_transport *transport,
                            enum mb_reach reach)
{
    const struct mb_setup *setup = stack->setup;
    struct mb_link *link = &stack->links[stack->link_count];
    mb_status mine = open_link(stack, transport, link);
    mb_status status = mb_setup_agree(setup, mine);
    if (status != MB_OK) {
        if (mine == MB_OK)
            link->ops.close(link->self);
        return status;
    }
    for (int rank = 0; rank < setup->ranks; rank++) {
        bool here = setup->host[rank] == setup->host[setup->rank];
        if (rank != setup->rank && (reach == MB_REACH_ALL || here == (reach == MB_REACH_THIS_HOST)))
            route(&stack->peers[rank], link);
    }
    if (stack->links[1].attr.lull != NULL)
        stack->lull = stack->links[1].attr.lull;
    if (stack->links[1].attr.lull_also != NULL)
        stack->lull_also = stack->links[1].attr.lull_also;
    stack->poll = stack->links[1].ops.progress;
    stack->poll_self = stack->links[1].self;
    stack->attention = ++stack->link_count > 2;
    return MB_OK;
}

static void init(struct mb_stack *stack, const struct mb_setup *setup)
{
    stack->no_lull.seen[0] = MB_LULL_NEVER;
    stack->lull = &stack->no_lull;
    static const _Atomic uint32_t zero;
    stack->no_lull_also = (struct mb_link_word){&zero, 0};
    stack->lull_also = &stack->no_lull_also;
    stack->setup = setup;
    stack->sink = (struct mb_link_sink){sizeof stack->sink, stack,         mb_stack_deliver,
                                        mb_stack_place,     mb_stack_done, on_lost};
    mb_posted_init(&stack->posted);
    mb_unexpected_init(&stack->unexpected);
    mb_list_init(&stack->busy);
    mb_list_init(&stack->reading);
    mb_list_init(&stack->spent);
    mb_list_init(&stack->claimed);
    mb_list_init(&stack->remotes);
    mb_pool_init(&stack->requests, mb_round_up(sizeof(mb_request), MB_CACHE_LINE),
                 MB_POOL_UNLIMITED);
    mb_pool_init(&stack->messages, sizeof(mb_message), MB_POOL_UNLIMITED);
    mb_pool_init(&stack->bodies, MB_SMALL_BODY, MB_POOL_UNLIMITED);
    mb_pool_init(&stack->offers, sizeof(struct mb_offer), MB_POOL_UNLIMITED);
    mb_pool_init(&stack->stagings, sizeof(struct mb_staging), MB_POOL_UNLIMITED);
    pthread_mutex_init(&stack->lock, NULL);
    for (int rank = 0; rank < setup->ranks; rank++) {
        stack->peers[rank].rank = rank;
        mb_list_init(&stack->peers[rank].ordered);
        mb_list_init(&stack->peers[rank].parked);
        mb_list_init(&stack->peers[rank].replies);
    }
}

mb_status mb_proto_create(const struct mb_setup *setup, struct mb_stack **out)
{
    uint64_t limit = 0;
    mb_status status = mb_setting_number(&mb_proto_settings[0], 64 << 10, PTRDIFF_MAX, &limit);
    if (status != MB_OK)
        return status;
    struct mb_stack *stack = calloc(1, sizeof *stack + setup->ranks * sizeof stack->peers[0]);
    if (stack == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for the state of %d peers", setup->ranks);
    init(stack, setup);
    stack->held_limit = limit;
    if (setup->memory_kinds != 0)
        status = mb_gpu_open((unsigned)setup->memory_kinds, &stack->gpu);
    if (status == MB_OK)
        status = mb_pool_grow(&stack->requests) && mb_pool_grow(&stack->messages)
                     ? open_link(stack, &mb_self_transport, &stack->links[0])
                     : mb_fail(MB_ERR_NOMEM, "no memory for the first requests");
    if (status != MB_OK) {
        mb_proto_destroy(stack);
        return status;
    }
    stack->link_count = 1;
    struct mb_peer *self = &stack->peers[setup->rank];
    self->link = &stack->links[0];
    self->send = send_to_self;
    self->send_self = stack;
    *out = stack;
    return MB_OK;
}

static void add_edge(struct mb_attr *attr, size_t edge)
{
    for (size_t i = 0; edge != 0 && i < MB_MAX_EDGES; i++) {
        if (attr->edges[i] == edge)
            return;
        if (attr->edges[i] == 0 || attr->edges[i] > edge) {
            size_t larger = attr->edges[i];
            attr->edges[i] = edge;
            edge = larger;
        }
    }
}

static void describe_link(const struct mb_link *link, struct mb_attr *attr)
{
    add_edge(attr, link->attr.inline_size);
    add_edge(attr, mb_min(link->attr.max_packet, link->attr.eager_limit));
    add_edge(attr, link->attr.eager_limit);
    if (link->ops.read != NULL && link->attr.read_from > link->attr.eager_limit + 1)
        add_edge(attr, link->attr.read_from - 1);
    if (link->attr.chains && link->ops.batch != NULL)
        attr->capabilities |= MB_CAP_CHAIN;
    snprintf(attr->device, sizeof attr->device, "%s", link->attr.device);
    mb_attr_set_file(attr, link->origin);
    size_t used = strlen(attr->notes);
    snprintf(attr->notes + used, sizeof attr->notes - used, "%slink=%s%s%s", used > 0 ? " " : "",
             link->name, link->attr.notes[0] != '\0' ? " " : "", link->attr.notes);
}

void mb_proto_describe(const struct mb_stack *stack, struct mb_attr *attr)
{
    *attr = (struct mb_attr){
        .capabilities = MB_CAP_ORDER | MB_CAP_ANY_SOURCE | MB_CAP_ANY_TAG | MB_CAP_PROBE |
                        MB_CAP_CLAIM | MB_CAP_DISCARD | MB_CAP_CANCEL | MB_CAP_SSEND |
                        MB_CAP_IOVEC | MB_CAP_SELF | MB_CAP_THREADS | MB_CAP_RMA,
        .max_tag = INT64_MAX,
        .max_context = UINT32_MAX,
        .family = MB_FAMILY_REFERENCE,
        .max_message = MB_MAX_MESSAGE,
        .max_iov = MAX_IOV,
        .library = "matchbench",
        .version = PACKAGE_VERSION,
        .memory_kinds = stack->setup->memory_kinds,
        .gpu_support = "it stages device memory through pinned memory, or by IPC over shm",
    };
    for (size_t i = 1; i < stack->link_count; i++)
        describe_link(&stack->links[i], attr);
}

/* Keep only the DONEs that peers wait for. Returns whether any are left. */
static bool abandon_all_but_answers(struct mb_stack *stack)
{
    bool owing = false;
    MB_LIST_EACH (node, &stack->posted.order)
        mb_stack_cancel(stack, MB_CONTAINER(node, mb_request, posted.order));
    MB_LIST_EACH (busy, &stack->busy) {
        struct mb_peer *peer = MB_CONTAINER(busy, struct mb_peer, busy);
        MB_LIST_EACH (node, &peer->parked)
            mb_request_finish(stack, MB_CONTAINER(node, mb_request, slow.queue), MB_ERR_CANCELLED);
        MB_LIST_EACH (node, &peer->ordered)
            mb_request_finish(stack, MB_CONTAINER(node, mb_request, slow.queue), MB_ERR_CANCELLED);
        MB_LIST_EACH (node, &peer->replies) {
            mb_request *req = MB_CONTAINER(node, mb_request, slow.queue);
            if (req->step == MB_STEP_ANSWERING)
                owing = true;
            else
                mb_request_finish(stack, req, MB_ERR_CANCELLED);
        }
    }
    return owing;
}

static void linger(struct mb_stack *stack)
{
    uint64_t deadline = mb_clock_ns() + LINGER;
    unsigned polls = 0;
    while (abandon_all_but_answers(stack) && mb_clock_ns() < deadline) {
        mb_stack_progress(stack);
        mb_backoff(true, &polls);
    }
    /* What is still exposed is concealed while its link is open. */
    for (uint32_t i = 0; i < stack->handles.count; i++) {
        mb_request *req = stack->handles.slots[i].object;
        if (req != NULL)
            mb_request_finish(stack, req, MB_ERR_CANCELLED);
    }
    mb_stack_flush(stack);
}

static void free_messages(struct mb_stack *stack, struct mb_list *list)
{
    MB_LIST_EACH (node, list)
        mb_message_free(stack, MB_CONTAINER(node, mb_message, item.order));
}

void mb_proto_destroy(struct mb_stack *stack)
{
    if (stack == NULL)
        return;
    stack->closing = true;
    if (stack->link_count > 1)
        linger(stack);
    mb_windows_close_all(stack);
    mb_staging_close(stack);
    while (stack->link_count-- > 0)
        stack->links[stack->link_count].ops.close(stack->links[stack->link_count].self);
    free_messages(stack, &stack->unexpected.order);
    free_messages(stack, &stack->claimed);
    for (int rank = 0; rank < stack->setup->ranks; rank++) {
        free(stack->peers[rank].races);
        free(stack->peers[rank].cause);
    }
    mb_handles_fini(&stack->windows);
    mb_handles_fini(&stack->handles);
    mb_pool_fini(&stack->requests);
    mb_pool_fini(&stack->messages);
    mb_pool_fini(&stack->bodies);
    mb_pool_fini(&stack->offers);
    mb_unexpected_fini(&stack->unexpected);
    mb_posted_fini(&stack->posted);
    pthread_mutex_destroy(&stack->lock);
    free(stack);
}
