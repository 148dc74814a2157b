/* The matcher that sits over a target and hands each call to a planted fault's hooks. */
#include "conformance/faults/fault.h"
#include "impl/util/cursor.h"
#include <stdlib.h>

static struct mb_fault_layer *enter(void *self)
{
    struct mb_fault_layer *layer = self;
    pthread_mutex_lock(&layer->lock);
    return layer;
}

static mb_status leave(struct mb_fault_layer *layer, mb_status status)
{
    pthread_mutex_unlock(&layer->lock);
    return status;
}

static struct mb_fault_op *op_of_list(const struct iovec *iov, size_t count)
{
    struct mb_fault_op *op = mb_fault_alloc(sizeof *op);
    op->iov = iov;
    op->count = count;
    mb_iov_total(iov, count, &op->len);
    return op;
}

static struct mb_fault_op *op_of_buffer(const void *buf, size_t len)
{
    struct mb_fault_op *op = mb_fault_alloc(sizeof *op);
    op->whole = (struct iovec){(void *)buf, len};
    op->iov = &op->whole;
    op->count = 1;
    op->len = len;
    return op;
}

static mb_status start(void *self, enum mb_fault_call call, struct mb_key key,
                       struct mb_fault_op *op, mb_request **req)
{
    struct mb_fault_layer *layer = enter(self);
    const struct mb_fault_hooks *hooks = &layer->fault->hooks;
    op->call = call;
    op->key = key;
    mb_list_append(&layer->ops, &op->node);
    mb_status status = hooks->start != NULL && mb_fault_strikes(layer, call, op->len)
                           ? hooks->start(layer, op)
                           : mb_fault_start(layer, op);
    if (status == MB_PENDING)
        *req = (mb_request *)op;
    else
        mb_fault_op_free(op);
    return leave(layer, status);
}

static mb_status layer_send(void *self, struct mb_key to, const void *buf, size_t len,
                            mb_request **req)
{
    return start(self, MB_CALL_SEND, to, op_of_buffer(buf, len), req);
}

static mb_status layer_ssend(void *self, struct mb_key to, const void *buf, size_t len,
                             mb_request **req)
{
    return start(self, MB_CALL_SSEND, to, op_of_buffer(buf, len), req);
}

static mb_status layer_sendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                             mb_request **req)
{
    return start(self, MB_CALL_SEND, to, op_of_list(iov, count), req);
}

static mb_status layer_ssendv(void *self, struct mb_key to, const struct iovec *iov, size_t count,
                              mb_request **req)
{
    return start(self, MB_CALL_SSEND, to, op_of_list(iov, count), req);
}

static mb_status layer_recv(void *self, struct mb_key from, void *buf, size_t len, mb_request **req)
{
    return start(self, MB_CALL_RECV, from, op_of_buffer(buf, len), req);
}

static mb_status layer_recvv(void *self, struct mb_key from, const struct iovec *iov, size_t count,
                             mb_request **req)
{
    return start(self, MB_CALL_RECV, from, op_of_list(iov, count), req);
}

static mb_status take(void *self, mb_message *handle, struct mb_fault_op *op, mb_request **req)
{
    struct mb_fault_message *message = (struct mb_fault_message *)handle;
    struct mb_key key =
        mb_key_of(message->context, message->envelope.source, message->envelope.tag);
    op->claimed = message->inner;
    mb_status status = start(self, MB_CALL_TAKE, key, op, req);
    if (status == MB_ERR_AGAIN)
        return status;
    struct mb_fault_layer *layer = enter(self);
    mb_list_remove(&message->node);
    free(message);
    return leave(layer, status);
}

static mb_status layer_message_recv(void *self, mb_message *message, void *buf, size_t len,
                                    mb_request **req)
{
    return take(self, message, op_of_buffer(buf, len), req);
}

static mb_status layer_message_recvv(void *self, mb_message *message, const struct iovec *iov,
                                     size_t count, mb_request **req)
{
    return take(self, message, op_of_list(iov, count), req);
}

static mb_status layer_message_discard(void *self, mb_message *handle)
{
    struct mb_fault_layer *layer = enter(self);
    struct mb_fault_message *message = (struct mb_fault_message *)handle;
    const struct mb_fault_hooks *hooks = &layer->fault->hooks;
    return leave(layer, hooks->discard != NULL ? hooks->discard(layer, message)
                                               : mb_fault_discard(layer, message));
}

static void count_poll(struct mb_fault_layer *layer)
{
    layer->polls++;
    mb_fault_do_chores(layer, false);
}

static unsigned layer_progress(void *self)
{
    struct mb_fault_layer *layer = enter(self);
    count_poll(layer);
    unsigned events = layer->below.ops->progress(layer->below.self);
    leave(layer, MB_OK);
    return events;
}

static void advance(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    count_poll(layer);
    if (op->inner == NULL) {
        layer->below.ops->progress(layer->below.self);
        return;
    }
    if (layer->below.ops->test(layer->below.self, op->inner, &op->envelope) == MB_PENDING)
        return;
    op->inner = NULL;
    op->done = true;
    bool received = (op->call & MB_CALL_RECVS) != 0;
    size_t len = received && op->envelope.error == MB_OK ? op->envelope.length : op->len;
    if (layer->fault->hooks.finish != NULL && mb_fault_strikes(layer, op->call, len))
        layer->fault->hooks.finish(layer, op);
}

static mb_status examine(void *self, mb_request *req, bool release, struct mb_envelope *envelope)
{
    struct mb_fault_layer *layer = enter(self);
    struct mb_fault_op *op = (struct mb_fault_op *)req;
    advance(layer, op);
    if (!op->done)
        return leave(layer, MB_PENDING);
    mb_status status = op->envelope.error;
    if (envelope != NULL)
        *envelope = op->envelope;
    if (release)
        mb_fault_op_free(op);
    return leave(layer, status);
}

static mb_status layer_test(void *self, mb_request *req, struct mb_envelope *envelope)
{
    return examine(self, req, true, envelope);
}

static mb_status layer_inspect(void *self, mb_request *req, struct mb_envelope *envelope)
{
    return examine(self, req, false, envelope);
}

static mb_status layer_cancel(void *self, mb_request *req)
{
    struct mb_fault_layer *layer = enter(self);
    struct mb_fault_op *op = (struct mb_fault_op *)req;
    const struct mb_fault_hooks *hooks = &layer->fault->hooks;
    return leave(layer, hooks->cancel != NULL && op->call == MB_CALL_RECV
                            ? hooks->cancel(layer, op)
                            : mb_fault_cancel(layer, op));
}

static mb_status seek(void *self, struct mb_fault_look *look, struct mb_envelope *envelope)
{
    struct mb_fault_layer *layer = enter(self);
    const struct mb_fault_hooks *hooks = &layer->fault->hooks;
    mb_fault_do_chores(layer, true);
    mb_status status = hooks->look != NULL ? hooks->look(layer, look) : mb_fault_look(layer, look);
    if (status != MB_OK)
        return leave(layer, status);
    if (hooks->sight != NULL && mb_fault_strikes(layer, look->call, look->envelope.length))
        hooks->sight(layer, look);
    if (envelope != NULL)
        *envelope = look->envelope;
    return leave(layer, MB_OK);
}

static mb_status layer_probe(void *self, struct mb_key from, struct mb_envelope *envelope)
{
    struct mb_fault_look look = {.call = MB_CALL_PROBE, .key = from};
    return seek(self, &look, envelope);
}

static mb_status layer_claim(void *self, struct mb_key from, struct mb_envelope *envelope,
                             mb_message **message)
{
    struct mb_fault_look look = {.call = MB_CALL_CLAIM, .key = from};
    mb_status status = seek(self, &look, envelope);
    if (status == MB_OK)
        *message = (mb_message *)look.message;
    return status;
}

static mb_status reach(void *self, struct mb_fault_access access)
{
    struct mb_fault_layer *layer = enter(self);
    const struct mb_fault_hooks *hooks = &layer->fault->hooks;
    return leave(layer, hooks->access != NULL && mb_fault_strikes(layer, access.call, access.len)
                            ? hooks->access(layer, &access)
                            : mb_fault_access(layer, &access));
}

static mb_status layer_put(void *self, mb_remote *remote, size_t offset, const void *buf,
                           size_t len, mb_counter *counter)
{
    return reach(self,
                 (struct mb_fault_access){MB_CALL_PUT, remote, offset, (void *)buf, len, counter});
}

static mb_status layer_get(void *self, mb_remote *remote, size_t offset, void *buf, size_t len,
                           mb_counter *counter)
{
    return reach(self, (struct mb_fault_access){MB_CALL_GET, remote, offset, buf, len, counter});
}

static const struct mb_layer *below_of(void *self)
{
    return &((struct mb_fault_layer *)self)->below;
}

static mb_status layer_window_open(void *self, void *base, size_t len, struct mb_window_key *key,
                                   mb_window **window)
{
    return below_of(self)->ops->window_open(below_of(self)->self, base, len, key, window);
}

static void layer_window_close(void *self, mb_window *window)
{
    below_of(self)->ops->window_close(below_of(self)->self, window);
}

static mb_status layer_remote_open(void *self, int rank, const struct mb_window_key *key,
                                   mb_remote **remote)
{
    return below_of(self)->ops->remote_open(below_of(self)->self, rank, key, remote);
}

static void layer_remote_close(void *self, mb_remote *remote)
{
    below_of(self)->ops->remote_close(below_of(self)->self, remote);
}

static void layer_batch(void *self, bool begin)
{
    below_of(self)->ops->batch(below_of(self)->self, begin);
}

static void free_ops(struct mb_list *list)
{
    MB_LIST_EACH (node, list)
        mb_fault_op_free(MB_CONTAINER(node, struct mb_fault_op, node));
}

static void free_messages(struct mb_list *list)
{
    MB_LIST_EACH (node, list)
        free(MB_CONTAINER(node, struct mb_fault_message, node));
}

static void layer_close(void *self)
{
    struct mb_fault_layer *layer = self;
    if (layer->fault->hooks.close != NULL)
        layer->fault->hooks.close(layer);
    layer->below.ops->close(layer->below.self);
    free_ops(&layer->ops);
    free_ops(&layer->held);
    free_ops(&layer->orphans);
    free_messages(&layer->claimed);
    free_messages(&layer->stash);
    free(layer->kept.iov_base);
    pthread_mutex_destroy(&layer->lock);
    free(layer);
}

static const struct mb_matcher_ops layer_ops = {
    .size = sizeof layer_ops,
    .close = layer_close,
    .progress = layer_progress,
    .send = layer_send,
    .ssend = layer_ssend,
    .sendv = layer_sendv,
    .ssendv = layer_ssendv,
    .recv = layer_recv,
    .recvv = layer_recvv,
    .test = layer_test,
    .inspect = layer_inspect,
    .cancel = layer_cancel,
    .probe = layer_probe,
    .claim = layer_claim,
    .message_recv = layer_message_recv,
    .message_recvv = layer_message_recvv,
    .message_discard = layer_message_discard,
    .window_open = layer_window_open,
    .window_close = layer_window_close,
    .remote_open = layer_remote_open,
    .remote_close = layer_remote_close,
    .put = layer_put,
    .get = layer_get,
    .batch = layer_batch,
};

mb_status mb_fault_layer_plant(mb_ep *ep, const struct mb_fault *fault)
{
    struct mb_fault_layer *layer = mb_fault_alloc(sizeof *layer);
    layer->fault = fault;
    layer->attr = mb_ep_attr(ep);
    layer->rank = mb_ep_rank(ep);
    pthread_mutex_init(&layer->lock, NULL);
    mb_list_init(&layer->ops);
    mb_list_init(&layer->held);
    mb_list_init(&layer->orphans);
    mb_list_init(&layer->claimed);
    mb_list_init(&layer->stash);
    mb_status status = mb_ep_wrap(ep, &layer_ops, layer, &layer->below);
    if (status != MB_OK)
        free(layer);
    return status;
}

mb_status mb_fault_alter(mb_ep *ep, struct mb_matcher_ops *sound,
                         void (*alter)(struct mb_matcher_ops *ops))
{
    /* Wrapping is the only way to learn what is below. The first layer is never called. */
    struct mb_layer below;
    mb_status status = mb_ep_wrap(ep, &layer_ops, NULL, &below);
    if (status != MB_OK)
        return status;
    struct mb_matcher_ops altered = *sound = *below.ops;
    alter(&altered);
    return mb_ep_wrap(ep, &altered, below.self, &(struct mb_layer){0});
}
