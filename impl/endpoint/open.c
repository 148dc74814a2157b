/* Opening and closing an endpoint, and asking what it is. */
#include "impl/base/sized.h"
#include "impl/endpoint/endpoint.h"
#include "impl/endpoint/matcher_ops.h"
#include "impl/endpoint/target.h"
#include "impl/proto/proto.h"
#include "impl/runtime/runtime.h"
#include "impl/runtime/setup.h"
#include "impl/transport/shm/shm.h"
#include "impl/util/compiler.h"
#include <stdlib.h>
#include <string.h>

enum { SETTING_TARGET, SETTING_DEVICE, SETTING_GPU };

const struct mb_setting mb_ep_settings[] = {
    [SETTING_TARGET] = {"MB_TARGET", "auto", "the target that an application opens"},
    [SETTING_DEVICE] = {"MB_DEVICE", "", "the interface or RDMA device that an application uses"},
    [SETTING_GPU] = {"MB_GPU", "auto",
                     "whose device memory an application passes: cuda, rocm, none, or auto for "
                     "the driver that it has loaded by then"},
    {NULL, NULL, NULL},
};

struct mb_wrapped {
    struct mb_matcher_ops ops;
    void *self;
    struct mb_wrapped *next;
};

/* Add the first network link that opens on every rank. */
static mb_status add_network(const mb_ep *ep, struct mb_stack *stack)
{
    static const char *const best_first[] = {"verbs", "tcp"};
    mb_status status = MB_ERR_UNAVAILABLE;
    for (size_t i = 0; status != MB_OK && i < MB_COUNT(best_first); i++) {
        struct mb_transport transport = {0};
        status = mb_setup_agree(&ep->setup, mb_target_find(best_first[i], &transport));
        if (status == MB_OK)
            status = mb_proto_add_link(stack, &transport, MB_REACH_OTHER_HOSTS);
    }
    return status;
}

/* With no link, open "auto". */
static mb_status open_stack(mb_ep *ep, const struct mb_transport *link)
{
    if (link != NULL && link->link == mb_shm_transport.link && ep->setup.hosts > 1)
        return mb_fail(MB_ERR_UNAVAILABLE, "shm: the ranks are on %d hosts; use 'auto' or 'tcp'",
                       ep->setup.hosts);
    struct mb_stack *stack = NULL;
    mb_status status = mb_setup_agree(&ep->setup, mb_proto_create(&ep->setup, &stack));
    if (status == MB_OK)
        status = link != NULL ? mb_proto_add_link(stack, link, MB_REACH_ALL)
                              : mb_proto_add_link(stack, &mb_shm_transport, MB_REACH_THIS_HOST);
    if (status == MB_OK && link == NULL && ep->setup.hosts > 1)
        status = add_network(ep, stack);
    if (status != MB_OK) {
        mb_proto_destroy(stack);
        return status;
    }
    mb_proto_describe(stack, &ep->attr);
    ep->self = stack;
    struct mb_matcher_ops ops = mb_proto_ops_for(&ep->setup);
    return mb_matcher_ops_adopt(ep->target, &ops, &ep->ops);
}

static mb_status open_matcher(mb_ep *ep, const struct mb_transport *transport)
{
    mb_status status = mb_matcher_ops_adopt(transport->name, transport->matcher, &ep->ops);
    if (status != MB_OK)
        return status;
    if (ep->ops.open == NULL)
        return mb_fail(MB_ERR_ARG, "%s: a matcher needs open", transport->name);
    status = ep->ops.open(&ep->setup, &ep->attr, &ep->self);
    if (status != MB_OK)
        return status;
    if (ep->attr.max_context == 0)
        status = mb_fail(MB_ERR_UNAVAILABLE, "%s: it has only one context", ep->target);
    else if ((ep->setup.flags & MB_OPEN_THREADS) && !(ep->attr.capabilities & MB_CAP_THREADS))
        status = mb_fail(MB_ERR_UNSUPPORTED, "%s: it does not offer thread safety", ep->target);
    if (status != MB_OK) {
        ep->ops.close(ep->self);
        return status;
    }
    /* Only the reference stack may claim its family: a verdict depends on it. */
    if (ep->attr.family == MB_FAMILY_REFERENCE)
        ep->attr.family = MB_FAMILY_OTHER;
    mb_matcher_ops_restrict(&ep->ops, ep->attr.capabilities);
    return MB_OK;
}

static mb_status open_target(mb_ep *ep)
{
    if (strcmp(ep->target, "auto") == 0)
        return open_stack(ep, NULL);
    struct mb_transport transport = {0};
    mb_status status = mb_setup_agree(&ep->setup, mb_target_find(ep->target, &transport));
    if (status != MB_OK)
        return status;
    return transport.link != NULL ? open_stack(ep, &transport) : open_matcher(ep, &transport);
}

static mb_status join_job(mb_ep *ep, const struct mb_runtime *runtime)
{
    if (runtime == NULL) {
        mb_status status = mb_runtime_open(&ep->own_runtime);
        if (status != MB_OK)
            return status;
        runtime = ep->own_runtime;
    }
    if (runtime->allgather == NULL || runtime->rank < 0 || runtime->rank >= runtime->ranks ||
        runtime->ranks > MB_MAX_RANKS)
        return mb_fail(MB_ERR_ARG, "rank %d of %d is no valid job; the most is %d ranks",
                       runtime->rank, runtime->ranks, MB_MAX_RANKS);
    ep->setup.runtime = runtime;
    ep->setup.rank = runtime->rank;
    ep->setup.ranks = runtime->ranks;
    return mb_setup_meet(&ep->setup, &ep->host);
}

static mb_status read_gpu_setting(unsigned *chosen)
{
    static const char *const words[] = {"auto", "none", "cuda", "rocm", NULL};
    return mb_setting_choice(&mb_ep_settings[SETTING_GPU], words, chosen);
}

static mb_status find_gpu(mb_ep *ep, unsigned in_use)
{
    const unsigned kinds[] = {in_use, 0, MB_CUDA_KINDS, MB_ROCM_KINDS};
    unsigned chosen = 0;
    mb_status status = read_gpu_setting(&chosen);
    if (status == MB_OK && kinds[chosen] != 0)
        status = mb_gpu_open(kinds[chosen], &ep->gpu);
    ep->setup.memory_kinds = ep->gpu != NULL ? kinds[chosen] : 0;
    /* A program may have a driver that is too old for us, and pass none of its memory. */
    return status == MB_ERR_UNAVAILABLE && chosen == 0 ? MB_OK : status;
}

static void free_endpoint(mb_ep *ep)
{
    mb_gpu_close(ep->gpu);
    while (ep->wrapped != NULL) {
        struct mb_wrapped *layer = ep->wrapped;
        ep->wrapped = layer->next;
        free(layer);
    }
    if (ep->own_runtime != NULL)
        mb_runtime_close(ep->own_runtime);
    free(ep->host);
    free(ep->device);
    free(ep->target);
    free(ep);
}

static mb_status start(mb_ep *ep, const struct mb_config *config)
{
    ep->target = strdup(config->target != NULL ? config->target
                                               : mb_setting_text(&mb_ep_settings[SETTING_TARGET]));
    ep->device = strdup(config->device != NULL ? config->device
                                               : mb_setting_text(&mb_ep_settings[SETTING_DEVICE]));
    if (ep->target == NULL || ep->device == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for an endpoint");
    ep->setup = (struct mb_setup){.size = sizeof ep->setup,
                                  .argument = mb_target_argument(ep->target),
                                  .device = ep->device,
                                  .flags = config->flags,
                                  .attr_room = MB_ATTR_ROOM};
    /* Before PMIx or a target can load a driver. */
    unsigned chosen = 0;
    unsigned in_use = read_gpu_setting(&chosen) == MB_OK && chosen == 0 ? mb_gpu_kinds_in_use() : 0;
    mb_status status = join_job(ep, config->runtime);
    if (status == MB_OK)
        status = mb_setup_agree(&ep->setup, find_gpu(ep, in_use));
    return status == MB_OK ? open_target(ep) : status;
}

mb_status mb_open(const struct mb_config *config, mb_ep **out)
{
    struct mb_config whole = MB_CONFIG_INIT;
    if (config != NULL)
        mb_sized_copy(config, sizeof whole, &whole);
    if (out == NULL || whole.size == 0 || (whole.flags & ~(uint64_t)MB_OPEN_THREADS) != 0)
        return mb_fail(MB_ERR_ARG, "mb_open: start the config from MB_CONFIG_INIT, use only "
                                   "known flags, and give a place for the endpoint");
    mb_ep *ep = calloc(1, sizeof *ep);
    if (ep == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for an endpoint");
    mb_status status = start(ep, &whole);
    if (status != MB_OK) {
        free_endpoint(ep);
        return status;
    }
    ep->attr.max_context = (ep->attr.max_context - 1) / 2;
    ep->attr.max_tag = mb_min(ep->attr.max_tag, MB_ANY_TAG - 1);
    ep->attr.memory_kinds |= MB_KIND(MB_MEMORY_HOST) | MB_KIND(MB_MEMORY_CUDA_PINNED);
    *out = ep;
    return MB_OK;
}

void mb_close(mb_ep *ep)
{
    if (ep == NULL)
        return;
    if (ep->progress_hook.close != NULL)
        ep->progress_hook.close(ep->progress_hook.context);
    ep->ops.close(ep->self);
    if (ep->progress_hook.release != NULL)
        ep->progress_hook.release(ep->progress_hook.context);
    free_endpoint(ep);
}

mb_status mb_ep_wrap(mb_ep *ep, const struct mb_matcher_ops *ops, void *self,
                     struct mb_layer *below)
{
    struct mb_matcher_ops adopted;
    mb_status status = mb_matcher_ops_adopt("a layer", ops, &adopted);
    if (status != MB_OK)
        return status;
    struct mb_wrapped *covered = malloc(sizeof *covered);
    if (covered == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for a layer");
    *covered = (struct mb_wrapped){ep->ops, ep->self, ep->wrapped};
    *below = (struct mb_layer){&covered->ops, ep->self};
    mb_matcher_ops_restrict(&adopted, ep->attr.capabilities);
    ep->wrapped = covered;
    ep->ops = adopted;
    ep->self = self;
    return MB_OK;
}

const void *mb_ep_extension(mb_ep *ep, const char *name, void **self)
{
    *self = ep->self;
    const void *table = ep->ops.extension(ep->self, name);
    for (struct mb_wrapped *at = ep->wrapped; table == NULL && at != NULL; at = at->next) {
        *self = at->self;
        table = at->ops.extension(at->self, name);
    }
    return table;
}

int mb_ep_rank(const mb_ep *ep)
{
    return ep->setup.rank;
}

int mb_ep_ranks(const mb_ep *ep)
{
    return ep->setup.ranks;
}

int mb_ep_host(const mb_ep *ep, int rank)
{
    return rank >= 0 && rank < ep->setup.ranks ? ep->host[rank] : -1;
}

const struct mb_attr *mb_ep_attr(const mb_ep *ep)
{
    return &ep->attr;
}
