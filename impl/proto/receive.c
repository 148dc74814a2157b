/* Posting receives, probing, and giving a receive a message that has waited for it. */
#include "impl/proto/stack.h"
#include "impl/util/copy.h"

static mb_message *find_waiting(struct mb_stack *stack, struct mb_key from)
{
    struct mb_unexpected *item = mb_unexpected_find(&stack->unexpected, from);
    return item != NULL ? MB_CONTAINER(item, mb_message, item) : NULL;
}

static struct mb_envelope envelope_of(const mb_message *message)
{
    return (struct mb_envelope){message->item.key.tag, message->length, message->length,
                                message->item.key.rank, MB_OK};
}

static MB_NOINLINE void take_in_steps(struct mb_stack *stack, mb_request *req,
                                      const mb_message *message)
{
    enum mb_storage storage = message->item.spare;
    const struct mb_body *body = storage != MB_STORED_INLINE ? message->body : NULL;
    struct mb_wire_start start = {message->length, body != NULL ? body->send : 0};
    size_t arrived = body != NULL ? body->arrived : message->length;
    mb_assemble_begin(stack, req, message->item.key, start);
    if (req->slow.peer->lost && (storage == MB_STORED_AT_SENDER || arrived < message->length)) {
        mb_request_finish(stack, req, MB_ERR_PEER);
    } else if (storage == MB_STORED_AT_SENDER) {
        mb_rendezvous_fetch(stack, req, &body->region);
    } else {
        mb_assemble_add(stack, req, body != NULL ? body->bytes : message->bytes, arrived);
        mb_assemble_continue(stack, req, message->length - arrived);
    }
}

/* The message is in no list any more. */
static void take(struct mb_stack *stack, mb_request *req, mb_message *message)
{
    if (message->item.spare == MB_STORED_INLINE && message->length <= req->cursor.run &&
        !req->slow.internal) {
        mb_copy_short(req->cursor.at, message->bytes, mb_min(message->length, MB_INLINE_BYTES));
        req->envelope = envelope_of(message);
        req->step = MB_STEP_FINISHED;
    } else {
        take_in_steps(stack, req, message);
    }
    mb_message_free(stack, message);
    if (stack->attention)
        mb_stack_flush(stack);
}

static MB_INLINE mb_request *new_receive(struct mb_stack *stack, struct mb_cursor cursor,
                                         size_t len)
{
    mb_request *req = mb_pool_get(&stack->requests);
    if (MB_LIKELY(req != NULL)) {
        req->envelope.error = MB_PENDING;
        /* Member by member: a compiler would build the struct on the stack, and stall to load it.
         */
        req->cursor.at = cursor.at;
        req->cursor.run = cursor.run;
        req->cursor.rest = cursor.rest;
        req->cursor.rest_count = cursor.rest_count;
        req->cursor.vector = cursor.vector;
        req->length = len;
        req->step = MB_STEP_POSTED;
        req->role = MB_ROLE_RECEIVE;
    }
    return req;
}

static mb_status no_memory(void)
{
    return mb_fail(MB_ERR_NOMEM, "no memory for a receive");
}

static MB_INLINE bool needs_touch(const struct mb_stack *stack, struct mb_key from)
{
    return from.rank != MB_ANY_SOURCE && MB_UNLIKELY(!stack->peers[from.rank].in_touch);
}

static MB_NOINLINE void match_or_post(struct mb_stack *stack, mb_request *req, struct mb_key from)
{
    mb_message *message = find_waiting(stack, from);
    if (message != NULL) {
        mb_unexpected_remove(&stack->unexpected, &message->item);
        take(stack, req, message);
    } else if (needs_touch(stack, from) && mb_peer_touch(&stack->peers[from.rank]) != MB_OK) {
        req->slow.peer = &stack->peers[from.rank];
        mb_request_finish(stack, req, MB_ERR_PEER);
    } else {
        mb_posted_add(&stack->posted, &req->posted);
    }
}

static MB_INLINE mb_status post(struct mb_stack *stack, struct mb_key from, struct mb_cursor cursor,
                                size_t len, mb_request **out)
{
    mb_request *req = new_receive(stack, cursor, len);
    if (MB_UNLIKELY(req == NULL))
        return no_memory();
    req->posted.key = from;
    *out = req;
    if (MB_LIKELY(mb_list_empty(&stack->unexpected.order)) && !needs_touch(stack, from))
        mb_posted_add(&stack->posted, &req->posted);
    else
        match_or_post(stack, req, from);
    return MB_PENDING;
}

/* No path that copies with the processor takes a receive whose run is empty. */
static void hide_if_on_device(const struct mb_stack *stack, mb_request *req)
{
    if (stack->gpu == NULL || !mb_gpu_holds_any(stack->gpu, &req->cursor))
        return;
    req->role = MB_ROLE_DEVICE_RECEIVE;
    req->envelope.length = req->cursor.run;
    req->cursor.run = 0;
}

mb_status mb_stack_recv_anywhere(struct mb_stack *stack, struct mb_key from,
                                 struct mb_cursor cursor, size_t len, mb_request **out)
{
    mb_request *req = *out = new_receive(stack, cursor, len);
    if (req == NULL)
        return no_memory();
    req->posted.key = from;
    hide_if_on_device(stack, req);
    match_or_post(stack, req, from);
    return MB_PENDING;
}

static MB_NOINLINE mb_status post_buffer(struct mb_stack *stack, struct mb_key from, void *buf,
                                         size_t len, mb_request **req)
{
    return post(stack, from, mb_cursor_of_buffer(buf, len), len, req);
}

/* What would need a call is ruled out first, so that the common case has no stack frame. */
mb_status mb_stack_recv(void *self, struct mb_key from, void *buf, size_t len, mb_request **out)
{
    struct mb_stack *stack = self;
    if (MB_UNLIKELY(stack->requests.free == NULL || !mb_list_empty(&stack->unexpected.order) ||
                    needs_touch(stack, from)))
        return post_buffer(stack, from, buf, len, out);
    mb_request *req = new_receive(stack, mb_cursor_of_buffer(buf, len), len);
    req->posted.key = from;
    mb_posted_add(&stack->posted, &req->posted);
    *out = req;
    return MB_PENDING;
}

mb_status mb_stack_recvv(void *self, struct mb_key from, const struct iovec *iov, size_t count,
                         mb_request **req)
{
    return post(self, from, mb_cursor_of_list(iov, count), mb_iov_length(iov, count), req);
}

mb_status mb_stack_recv_vector(void *self, struct mb_key from, const struct mb_vector *vector,
                               mb_request **req)
{
    return post(self, from, mb_cursor_of_vector(vector), vector->block * vector->count, req);
}

static MB_NOINLINE mb_status post_and_wait(void *self, struct mb_key from, void *buf, size_t len,
                                           struct mb_envelope *envelope)
{
    mb_request *req = NULL;
    mb_status status = post(self, from, mb_cursor_of_buffer(buf, len), len, &req);
    if (MB_LIKELY(req != NULL))
        return mb_stack_wait(self, req, envelope);
    if (envelope != NULL)
        envelope->error = status;
    return status;
}

/* With both queues empty, the source's next packet can match this receive alone. So the link may
 * copy it straight to the buffer, with no request. */
mb_status mb_stack_recv_wait(void *self, struct mb_key from, void *buf, size_t len,
                             struct mb_envelope *envelope)
{
    struct mb_stack *stack = self;
    if (from.rank == MB_ANY_SOURCE || from.tag == MB_ANY_TAG || stack->attention ||
        !mb_list_empty(&stack->posted.order) || !mb_list_empty(&stack->unexpected.order))
        return post_and_wait(stack, from, buf, len, envelope);
    const struct mb_peer *peer = &stack->peers[from.rank];
    const struct mb_link *link = peer->link;
    struct mb_header wanted = {from.tag, from.context, MB_PACKET_EAGER};
    size_t got = link->ops.take != NULL && peer->in_touch && len <= link->attr.max_packet
                     ? link->ops.take(link->self, from.rank, wanted, buf, len)
                     : MB_NOT_TAKEN;
    if (got == MB_NOT_TAKEN)
        return post_and_wait(stack, from, buf, len, envelope);
    if (envelope != NULL)
        *envelope = (struct mb_envelope){from.tag, got, got, from.rank, MB_OK};
    return MB_OK;
}

static MB_INLINE mb_status look(struct mb_stack *stack, struct mb_key from,
                                struct mb_envelope *envelope, mb_message **found)
{
    mb_stack_progress(stack);
    *found = find_waiting(stack, from);
    if (*found != NULL) {
        *envelope = envelope_of(*found);
        return MB_OK;
    }
    if (needs_touch(stack, from) && mb_peer_touch(&stack->peers[from.rank]) != MB_OK)
        return MB_ERR_PEER;
    return MB_NO_MATCH;
}

static MB_NOINLINE mb_status poll_and_probe(struct mb_stack *stack, struct mb_key from,
                                            struct mb_envelope *envelope)
{
    mb_message *found = NULL;
    return look(stack, from, envelope, &found);
}

static MB_NOINLINE mb_status probe_queue(struct mb_stack *stack, struct mb_key from,
                                         struct mb_envelope *envelope)
{
    struct mb_unexpected *found;
    if (!mb_unexpected_look_up(&stack->unexpected, from, &found))
        return poll_and_probe(stack, from, envelope);
    if (found == NULL)
        return MB_NO_MATCH;
    *envelope = envelope_of(MB_CONTAINER(found, mb_message, item));
    return MB_OK;
}

/* Applications probe in loops, so on an idle link a probe makes only tail calls. */
mb_status mb_stack_probe(void *self, struct mb_key from, struct mb_envelope *envelope)
{
    struct mb_stack *stack = self;
    if (stack->attention || needs_touch(stack, from) || !mb_stack_lulled(stack))
        return poll_and_probe(stack, from, envelope);
    return mb_list_empty(&stack->unexpected.order) ? MB_NO_MATCH
                                                   : probe_queue(stack, from, envelope);
}

mb_status mb_stack_claim(void *self, struct mb_key from, struct mb_envelope *envelope,
                         mb_message **message)
{
    struct mb_stack *stack = self;
    mb_message *found = NULL;
    mb_status status = look(stack, from, envelope, &found);
    if (found != NULL) {
        mb_unexpected_remove(&stack->unexpected, &found->item);
        mb_list_append(&stack->claimed, &found->item.order);
        *message = found;
    }
    return status;
}

/* With no place for the request, the message is dropped. */
static mb_status take_claimed(struct mb_stack *stack, mb_message *message, struct mb_cursor cursor,
                              size_t len, mb_request **out)
{
    mb_request *req = new_receive(stack, cursor, len);
    if (req == NULL)
        return no_memory();
    req->slow.internal = out == NULL;
    hide_if_on_device(stack, req);
    if (out != NULL)
        *out = req;
    mb_list_remove(&message->item.order);
    take(stack, req, message);
    return out != NULL ? MB_PENDING : MB_OK;
}

mb_status mb_stack_message_recv(void *self, mb_message *message, void *buf, size_t len,
                                mb_request **req)
{
    return take_claimed(self, message, mb_cursor_of_buffer(buf, len), len, req);
}

mb_status mb_stack_message_recvv(void *self, mb_message *message, const struct iovec *iov,
                                 size_t count, mb_request **req)
{
    return take_claimed(self, message, mb_cursor_of_list(iov, count), mb_iov_length(iov, count),
                        req);
}

mb_status mb_stack_message_discard(void *self, mb_message *message)
{
    return take_claimed(self, message, mb_cursor_of_buffer(NULL, 0), 0, NULL);
}
