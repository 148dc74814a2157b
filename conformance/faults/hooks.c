/* The sound behaviour and the tools that planted faults are made of. */
#include "conformance/faults/fault.h"
#include "impl/util/cursor.h"
#include <stdio.h>
#include <stdlib.h>

void *mb_fault_alloc(size_t size)
{
    void *memory = calloc(1, mb_max(size, 1));
    if (memory == NULL) {
        fputs("matchbench: no memory for a planted fault\n", stderr);
        abort();
    }
    return memory;
}

bool mb_fault_strikes(struct mb_fault_layer *layer, enum mb_fault_call call, size_t len)
{
    const struct mb_fault_when *when = &layer->fault->when;
    if (when->calls != 0 && (when->calls & call) == 0)
        return false;
    if (len < when->from || (when->to != 0 && len > when->to))
        return false;
    layer->calls++;
    return when->every == 0 || layer->calls % when->every == 0;
}

bool mb_fault_fits(struct mb_key key, const struct mb_fault_message *message)
{
    return key.context == message->context &&
           (key.rank == MB_ANY_SOURCE || key.rank == message->envelope.source) &&
           (key.tag == MB_ANY_TAG || key.tag == message->envelope.tag);
}

static struct mb_fault_message *find_stashed(struct mb_fault_layer *layer, struct mb_key key)
{
    MB_LIST_EACH (node, &layer->stash) {
        struct mb_fault_message *message = MB_CONTAINER(node, struct mb_fault_message, node);
        if (mb_fault_fits(key, message))
            return message;
    }
    return NULL;
}

static mb_status start_below(const struct mb_layer *below, struct mb_fault_op *op)
{
    const struct mb_matcher_ops *ops = below->ops;
    bool listed = op->iov != &op->whole;
    void *buf = op->whole.iov_base;
    if (op->claimed != NULL)
        return listed ? ops->message_recvv(below->self, op->claimed, op->iov, op->count, &op->inner)
                      : ops->message_recv(below->self, op->claimed, buf, op->len, &op->inner);
    if (op->call == MB_CALL_SEND)
        return listed ? ops->sendv(below->self, op->key, op->iov, op->count, &op->inner)
                      : ops->send(below->self, op->key, buf, op->len, &op->inner);
    if (op->call == MB_CALL_SSEND)
        return listed ? ops->ssendv(below->self, op->key, op->iov, op->count, &op->inner)
                      : ops->ssend(below->self, op->key, buf, op->len, &op->inner);
    return listed ? ops->recvv(below->self, op->key, op->iov, op->count, &op->inner)
                  : ops->recv(below->self, op->key, buf, op->len, &op->inner);
}

mb_status mb_fault_start(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    struct mb_fault_message *stashed =
        op->call == MB_CALL_RECV ? find_stashed(layer, op->key) : NULL;
    if (stashed != NULL)
        op->claimed = stashed->inner;
    mb_status status = start_below(&layer->below, op);
    if (stashed != NULL && status != MB_ERR_AGAIN) {
        mb_list_remove(&stashed->node);
        free(stashed);
    }
    if (status != MB_PENDING && status != MB_ERR_AGAIN) {
        op->done = true;
        op->envelope.error = status;
    }
    return status;
}

static void move(struct mb_list *node, struct mb_list *list)
{
    mb_list_remove(node);
    mb_list_append(list, node);
}

mb_status mb_fault_hold(struct mb_fault_layer *layer, struct mb_fault_op *op, uint64_t polls)
{
    op->due = layer->polls + polls;
    move(&op->node, &layer->held);
    return MB_PENDING;
}

void mb_fault_end(struct mb_fault_layer *layer, struct mb_fault_op *op, mb_status result)
{
    op->due = 0;
    op->done = true;
    op->envelope = (struct mb_envelope){.error = result};
    move(&op->node, &layer->ops);
}

mb_status mb_fault_cancel(struct mb_fault_layer *layer, struct mb_fault_op *op)
{
    if (op->due != 0)
        mb_fault_end(layer, op, MB_ERR_CANCELLED);
    return op->inner != NULL ? layer->below.ops->cancel(layer->below.self, op->inner) : MB_OK;
}

void mb_fault_op_free(struct mb_fault_op *op)
{
    mb_list_remove(&op->node);
    free(op->copy);
    free(op);
}

void mb_fault_do_chores(struct mb_fault_layer *layer, bool all)
{
    MB_LIST_EACH (node, &layer->held) {
        struct mb_fault_op *op = MB_CONTAINER(node, struct mb_fault_op, node);
        if ((!all && op->due > layer->polls) || mb_fault_start(layer, op) == MB_ERR_AGAIN)
            break;
        op->due = 0;
        move(node, op->orphan ? &layer->orphans : &layer->ops);
    }
    MB_LIST_EACH (node, &layer->orphans) {
        struct mb_fault_op *op = MB_CONTAINER(node, struct mb_fault_op, node);
        if (op->inner != NULL &&
            layer->below.ops->test(layer->below.self, op->inner, &op->envelope) == MB_PENDING)
            break;
        mb_fault_op_free(op);
    }
}

unsigned char *mb_fault_copy(struct mb_fault_op *op)
{
    op->copy = mb_fault_alloc(op->len);
    if (op->len != 0)
        mb_iov_gather(op->iov, op->count, op->copy);
    op->whole = (struct iovec){op->copy, op->len};
    op->iov = &op->whole;
    op->count = 1;
    return op->copy;
}

struct mb_fault_op *mb_fault_orphan(struct mb_fault_layer *layer, struct mb_fault_op *op,
                                    bool own_bytes)
{
    struct mb_fault_op *orphan = mb_fault_alloc(sizeof *orphan);
    *orphan = *op;
    orphan->orphan = true;
    orphan->copy = NULL;
    if (op->iov == &op->whole)
        orphan->iov = &orphan->whole;
    if (own_bytes)
        mb_fault_copy(orphan);
    op->inner = NULL;
    mb_list_append(&layer->orphans, &orphan->node);
    return orphan;
}

unsigned char *mb_fault_byte(const struct mb_fault_op *op, size_t offset)
{
    struct mb_cursor cursor = mb_cursor_of_list(op->iov, op->count);
    mb_cursor_skip(&cursor, offset);
    return (unsigned char *)cursor.at;
}

static mb_status claim_below(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    mb_message *inner = NULL;
    mb_status status =
        layer->below.ops->claim(layer->below.self, look->key, &look->envelope, &inner);
    if (status != MB_OK)
        return status;
    look->message = mb_fault_alloc(sizeof *look->message);
    *look->message = (struct mb_fault_message){
        .inner = inner, .context = look->key.context, .envelope = look->envelope};
    mb_list_append(&layer->claimed, &look->message->node);
    return MB_OK;
}

mb_status mb_fault_look(struct mb_fault_layer *layer, struct mb_fault_look *look)
{
    struct mb_fault_message *stashed = find_stashed(layer, look->key);
    if (stashed == NULL && look->call == MB_CALL_CLAIM)
        return claim_below(layer, look);
    if (stashed == NULL)
        return layer->below.ops->probe(layer->below.self, look->key, &look->envelope);
    look->envelope = stashed->envelope;
    if (look->call == MB_CALL_CLAIM) {
        look->message = stashed;
        move(&stashed->node, &layer->claimed);
    }
    return MB_OK;
}

struct mb_fault_message *mb_fault_stash_all(struct mb_fault_layer *layer, struct mb_key key)
{
    struct mb_fault_look look = {.call = MB_CALL_CLAIM, .key = key};
    while (claim_below(layer, &look) == MB_OK)
        move(&look.message->node, &layer->stash);
    for (struct mb_list *node = layer->stash.prev; node != &layer->stash; node = node->prev) {
        struct mb_fault_message *message = MB_CONTAINER(node, struct mb_fault_message, node);
        if (mb_fault_fits(key, message))
            return message;
    }
    return NULL;
}

void mb_fault_promote_newest(struct mb_fault_layer *layer, struct mb_key key)
{
    struct mb_fault_message *newest = mb_fault_stash_all(layer, key);
    if (newest == NULL)
        return;
    mb_list_remove(&newest->node);
    mb_list_append(layer->stash.next, &newest->node);
}

bool mb_fault_longer_than(const struct mb_list *list, size_t count)
{
    for (const struct mb_list *node = list->next; node != list; node = node->next)
        if (count-- == 0)
            return true;
    return false;
}

mb_status mb_fault_discard(struct mb_fault_layer *layer, struct mb_fault_message *message)
{
    mb_status status = layer->below.ops->message_discard(layer->below.self, message->inner);
    if (status != MB_ERR_AGAIN) {
        mb_list_remove(&message->node);
        free(message);
    }
    return status;
}

mb_status mb_fault_access(struct mb_fault_layer *layer, struct mb_fault_access *access)
{
    const struct mb_layer *below = &layer->below;
    if (access->call == MB_CALL_PUT)
        return below->ops->put(below->self, access->remote, access->offset, access->buf,
                               access->len, access->counter);
    return below->ops->get(below->self, access->remote, access->offset, access->buf, access->len,
                           access->counter);
}
