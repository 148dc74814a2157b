/* The life of a request: its queues, its end, and handing it back to the caller. */
#include "impl/base/backoff.h"
#include "impl/proto/staging.h"
#include "impl/util/clock.h"
#include <string.h>

mb_request *mb_request_new(struct mb_stack *stack, struct mb_peer *peer, enum mb_role role,
                           struct mb_cursor cursor, size_t length)
{
    mb_request *req = mb_pool_get(&stack->requests);
    if (req == NULL)
        return NULL;
    req->envelope = (struct mb_envelope){.source = peer->rank, .error = MB_PENDING};
    req->cursor = cursor;
    req->length = length;
    req->role = role;
    req->slow.peer = peer;
    req->slow.end = length;
    return req;
}

bool mb_request_name(struct mb_stack *stack, mb_request *req)
{
    if (req->slow.handle == 0)
        req->slow.handle = mb_handles_add(&stack->handles, req);
    return req->slow.handle != 0;
}

mb_request *mb_request_named(const struct mb_stack *stack, const struct mb_peer *peer,
                             uint64_t handle, enum mb_step step)
{
    mb_request *req = mb_handles_find(&stack->handles, handle);
    return req != NULL && req->slow.peer == peer && req->step == step ? req : NULL;
}

void mb_request_move(struct mb_stack *stack, mb_request *req, enum mb_step step)
{
    struct mb_list *node = &req->slow.queue;
    struct mb_peer *peer = req->slow.peer;
    if (node->next != NULL)
        mb_list_remove(node);
    node->next = NULL;
    req->step = step;
    switch (step) {
    case MB_STEP_QUEUED:
        mb_list_append(&peer->ordered, node);
        peer->direct_below = 0;
        mb_peer_wake(stack, peer);
        break;
    case MB_STEP_OFFERING:
    case MB_STEP_STREAMING:
    case MB_STEP_FILLING_SLOT:
    case MB_STEP_ASKING:
    case MB_STEP_ANSWERING:
    case MB_STEP_RECALLING:
    case MB_STEP_ACCESSING:
        mb_list_append(&peer->replies, node);
        mb_peer_wake(stack, peer);
        break;
    case MB_STEP_READING:
        mb_list_append(&stack->reading, node);
        stack->attention = true;
        break;
    default: break;
    }
}

void mb_request_note(struct mb_stack *stack, struct mb_peer *peer, enum mb_step step,
                     uint64_t handle, mb_status result)
{
    if (peer->lost)
        return;
    mb_request *note =
        mb_request_new(stack, peer, MB_ROLE_RECEIVE, mb_cursor_of_buffer(NULL, 0), 0);
    if (note == NULL) {
        mb_peer_starved(stack, peer);
        return;
    }
    note->slow.internal = true;
    note->slow.theirs = handle;
    note->slow.failure = result;
    mb_request_move(stack, note, step);
}

void mb_request_drop_offer(struct mb_stack *stack, mb_request *req)
{
    struct mb_offer *offer = req->slow.offer;
    if (offer == NULL)
        return;
    req->slow.offer = NULL;
    if (offer->exposed_on == NULL) {
        mb_pool_put(&stack->offers, offer);
        return;
    }
    mb_list_append(&stack->spent, &offer->spent);
    stack->attention = true;
}

static MB_NOINLINE void explain(const struct mb_stack *stack, const mb_request *req)
{
    const struct mb_envelope *envelope = &req->envelope;
    switch (envelope->error) {
    case MB_ERR_PEER: mb_peer_explain(&stack->peers[envelope->source]); break;
    case MB_ERR_TRUNCATED:
        mb_fail(envelope->error, "a message of %zu bytes from rank %d met a buffer of %zu",
                envelope->full_length, envelope->source, envelope->length);
        break;
    case MB_ERR_RANGE:
        mb_fail(envelope->error, "an access of %zu bytes is outside rank %d's open windows",
                req->length, envelope->source);
        break;
    default: mb_fail(envelope->error, "%s", mb_status_name(envelope->error)); break;
    }
}

void mb_request_finish(struct mb_stack *stack, mb_request *req, mb_status result)
{
    if (req->slow.failure == MB_OK)
        req->slow.failure = result;
    if (req->slow.handle != 0)
        mb_handles_release(&stack->handles, req->slow.handle);
    req->slow.handle = 0;
    mb_request_move(stack, req, req->slow.pending > 0 ? MB_STEP_DRAINING : MB_STEP_FINISHED);
    if (req->slow.pending > 0)
        return;
    mb_request_drop_offer(stack, req);
    if (MB_UNLIKELY(req->slow.staging != NULL))
        mb_staging_end(stack, req);
    if (req->slow.announced)
        req->slow.peer->announced--;
    if (req->slow.race != NULL)
        mb_race_end(req->slow.race, req->length, mb_clock_ns);

    struct mb_envelope *envelope = &req->envelope;
    envelope->error = req->slow.failure;
    if (envelope->error == MB_ERR_PEER)
        envelope->source = req->slow.peer->rank;
    else if (envelope->error == MB_OK && envelope->length < envelope->full_length)
        envelope->error = MB_ERR_TRUNCATED;
    if (req->slow.counter != NULL && !stack->closing) {
        if (envelope->error != MB_OK)
            explain(stack, req);
        mb_counter_add(req->slow.counter, envelope->error);
    }
    bool internal = req->slow.internal;
    memset(&req->slow, 0, sizeof req->slow);
    if (internal)
        mb_pool_put(&stack->requests, req);
}

static MB_INLINE mb_status report(const struct mb_stack *stack, const mb_request *req,
                                  struct mb_envelope *envelope)
{
    mb_status status = req->envelope.error;
    if (MB_UNLIKELY(status != MB_OK))
        explain(stack, req);
    if (envelope != NULL)
        *envelope = req->envelope;
    return status;
}

static MB_INLINE mb_status hand_back(struct mb_stack *stack, mb_request *req,
                                     struct mb_envelope *envelope)
{
    mb_status status = report(stack, req, envelope);
    mb_pool_put(&stack->requests, req);
    return status;
}

mb_status mb_stack_inspect(void *self, mb_request *req, struct mb_envelope *envelope)
{
    return req->envelope.error == MB_PENDING ? MB_PENDING : report(self, req, envelope);
}

mb_status mb_stack_test(void *self, mb_request *req, struct mb_envelope *envelope)
{
    if (req->envelope.error == MB_PENDING)
        mb_stack_progress(self);
    return req->envelope.error == MB_PENDING ? MB_PENDING : hand_back(self, req, envelope);
}

static MB_INLINE mb_status wait_for(struct mb_stack *stack, mb_request *req,
                                    struct mb_envelope *envelope)
{
    for (unsigned polls = 0; req->envelope.error == MB_PENDING;) {
        if (mb_stack_progress(stack) != 0)
            polls = 0;
        else
            mb_backoff(false, &polls);
    }
    return hand_back(stack, req, envelope);
}

mb_status mb_stack_wait(void *self, mb_request *req, struct mb_envelope *envelope)
{
    return wait_for(self, req, envelope);
}

/* Hand back the requests from the ith on that have ended well. Returns where it stopped. */
static size_t hand_back_run(struct mb_stack *stack, mb_request *const *reqs, size_t i, size_t count,
                            struct mb_envelope *envelopes)
{
    struct mb_pool pool = {.free = stack->requests.free};
    for (; i < count; i++) {
        mb_request *req = reqs[i];
        if (req == NULL)
            continue;
        if (req->envelope.error != MB_OK)
            break;
        if (envelopes != NULL)
            envelopes[i] = req->envelope;
        mb_pool_put(&pool, req);
    }
    stack->requests.free = pool.free;
    return i;
}

mb_status mb_stack_wait_all(void *self, mb_request *const *reqs, size_t count,
                            struct mb_envelope *envelopes)
{
    mb_status first = MB_OK;
    for (size_t i = 0; (i = hand_back_run(self, reqs, i, count, envelopes)) < count; i++) {
        mb_status status = mb_stack_wait(self, reqs[i], envelopes != NULL ? &envelopes[i] : NULL);
        first = first == MB_OK ? status : first;
    }
    return first;
}

mb_status mb_stack_cancel(void *self, mb_request *req)
{
    struct mb_stack *stack = self;
    if (req->step == MB_STEP_AWAIT_RECEIVER) {
        mb_request_note(stack, req->slow.peer, MB_STEP_RECALLING, req->slow.handle, MB_OK);
        mb_stack_flush(stack);
        return MB_OK;
    }
    if (req->step == MB_STEP_CONTINUING)
        req->slow.recalled = true;
    if (req->step == MB_STEP_POSTED)
        mb_posted_remove(&stack->posted, &req->posted);
    else if (req->step != MB_STEP_QUEUED)
        return MB_OK;
    req->envelope = (struct mb_envelope){.source = MB_ANY_SOURCE, .error = MB_PENDING};
    mb_request_finish(stack, req, MB_ERR_CANCELLED);
    return MB_OK;
}
