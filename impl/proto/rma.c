/* Put, get and atomics. An access to a direct window is a load or store where the window is mapped,
 * and else the link's own operation where it has one. The rest travel as packets, and the window's
 * owner checks each. */
#include "impl/proto/staging.h"
#include <string.h>

static bool is_atomic(enum mb_access_kind kind)
{
    return kind == MB_ACCESS_FETCH_ADD || kind == MB_ACCESS_COMPARE_SWAP;
}

static bool fits(uintptr_t base, size_t size, uint64_t offset, uint64_t length,
                 enum mb_access_kind kind)
{
    return offset <= size && length <= size - offset &&
           (!is_atomic(kind) || (base + offset) % sizeof(uint64_t) == 0);
}

static void carry_out(const struct mb_access *access, uintptr_t address)
{
    _Atomic uint64_t *word = (_Atomic uint64_t *)address;
    uint64_t before = access->expected;
    switch (access->kind) {
    case MB_ACCESS_PUT: memmove((void *)address, access->local, access->length); return;
    case MB_ACCESS_GET: memmove(access->local, (void *)address, access->length); return;
    case MB_ACCESS_FETCH_ADD: before = atomic_fetch_add(word, access->operand); break;
    case MB_ACCESS_COMPARE_SWAP: atomic_compare_exchange_strong(word, &before, access->operand);
    }
    memcpy(access->local, &before, sizeof before);
}

static mb_status copy_with_gpu(struct mb_gpu *gpu, const struct mb_access *access, void *address)
{
    return access->kind == MB_ACCESS_PUT ? mb_gpu_copy(gpu, address, access->local, access->length)
                                         : mb_gpu_copy(gpu, access->local, address, access->length);
}

/* No peer reaches a window in device memory but through its owner, so nothing comes between. */
static mb_status carry_out_on_device(struct mb_gpu *gpu, const struct mb_access *access,
                                     void *address)
{
    _Atomic uint64_t word = 0;
    mb_status status = mb_gpu_copy(gpu, (void *)&word, address, sizeof word);
    if (status != MB_OK)
        return status;
    carry_out(access, (uintptr_t)&word);
    return mb_gpu_copy(gpu, address, (void *)&word, sizeof word);
}

/* ---- The origin ---- */

static mb_status queue(struct mb_stack *stack, const mb_remote *remote, size_t offset,
                       const struct mb_access *access, mb_counter *counter)
{
    struct mb_peer *peer = &stack->peers[remote->card.owner];
    mb_status status = mb_peer_touch(peer);
    if (status != MB_OK)
        return status;
    mb_request *req =
        mb_request_new(stack, peer, access->kind == MB_ACCESS_PUT ? MB_ROLE_PUT : MB_ROLE_GET,
                       mb_cursor_of_buffer(access->local, access->length), access->length);
    if (req == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for a put or get");
    req->slow.internal = true;
    if (!mb_request_name(stack, req)) {
        mb_request_finish(stack, req, MB_ERR_NOMEM);
        return mb_fail(MB_ERR_NOMEM, "no memory for a put or get");
    }
    req->slow.counter = counter;
    req->slow.remote = remote;
    req->slow.theirs = remote->card.window;
    req->slow.window_offset = offset;
    req->slow.access = access->kind;
    req->slow.operand = access->operand;
    req->slow.expected = access->expected;
    bool staged = access->length > 0 && mb_gpu_holds(stack->gpu, access->local);
    if (staged)
        mb_staging_begin(stack, req);
    if (staged || !(is_atomic(access->kind) ? remote->card.atomics_link != 0 : remote->by_link)) {
        mb_send_submit(stack, req);
    } else if (!mb_list_empty(&peer->replies) || !mb_rma_hand_to_link(stack, req)) {
        mb_request_move(stack, req, MB_STEP_ACCESSING);
    }
    return MB_OK;
}

static mb_status start(struct mb_stack *stack, mb_remote *remote, size_t offset,
                       const struct mb_access *access, mb_counter *counter)
{
    const struct mb_window_card *card = &remote->card;
    if (!card->direct)
        return queue(stack, remote, offset, access, counter);
    if (!fits(card->address, card->length, offset, access->length, access->kind)) {
        mb_counter_add(counter,
                       mb_fail(MB_ERR_RANGE, "an access of %zu bytes is outside rank %d's window",
                               access->length, card->owner));
        return MB_OK;
    }
    /* A window that cannot be mapped is still reached in the other ways. */
    if (MB_UNLIKELY(remote->to_map))
        mb_stack_remote_map(stack, remote, &(void *){NULL});
    mb_status result = MB_OK;
    if (access->length > 0) {
        if (!remote->at_hand || (card->atomics_link != 0 && is_atomic(access->kind)))
            return queue(stack, remote, offset, access, counter);
        if (MB_UNLIKELY(mb_gpu_holds(stack->gpu, access->local)))
            result = copy_with_gpu(stack->gpu, access, (void *)(remote->base + offset));
        else
            carry_out(access, remote->base + offset);
    }
    mb_counter_add(counter, result);
    return MB_OK;
}

mb_status mb_stack_put(void *self, mb_remote *remote, size_t offset, const void *buf, size_t len,
                       mb_counter *counter)
{
    struct mb_access access = {.kind = MB_ACCESS_PUT, .local = (void *)buf, .length = len};
    return start(self, remote, offset, &access, counter);
}

mb_status mb_stack_get(void *self, mb_remote *remote, size_t offset, void *buf, size_t len,
                       mb_counter *counter)
{
    struct mb_access access = {.kind = MB_ACCESS_GET, .local = buf, .length = len};
    return start(self, remote, offset, &access, counter);
}

/* How many of the first runs the link has carried out in one go. */
static size_t offer_runs(const struct mb_stack *stack, const mb_remote *remote, bool put,
                         const struct mb_run *runs, size_t count)
{
    const struct mb_window_card *card = &remote->card;
    const struct mb_peer *peer = &stack->peers[card->owner];
    const struct mb_link *link = peer->link;
    if (!remote->by_link || remote->at_hand || remote->to_map || peer->lost ||
        link->ops.access_runs == NULL || stack->gpu != NULL)
        return 0;
    size_t inside = 0;
    while (inside < count &&
           fits(0, card->length, runs[inside].offset, runs[inside].len, MB_ACCESS_GET))
        inside++;
    return link->ops.access_runs(link->self, peer->rank, &card->regions[link - stack->links], put,
                                 runs, inside);
}

mb_status mb_stack_access_runs(void *self, mb_remote *remote, bool put, const struct mb_run *runs,
                               size_t count, mb_counter *counter)
{
    size_t done = offer_runs(self, remote, put, runs, count);
    for (size_t i = 0; i < count; i++) {
        struct mb_access access = {.kind = put ? MB_ACCESS_PUT : MB_ACCESS_GET,
                                   .local = runs[i].buf,
                                   .length = runs[i].len};
        mb_status status = i < done ? MB_OK : start(self, remote, runs[i].offset, &access, counter);
        if (i < done || status != MB_OK)
            mb_counter_add(counter, status);
    }
    return MB_OK;
}

mb_status mb_stack_atomic(void *self, mb_remote *remote, size_t offset,
                          const struct mb_access *access, mb_counter *counter)
{
    return start(self, remote, offset, access, counter);
}

bool mb_rma_start(struct mb_stack *stack, mb_request *req)
{
    struct mb_wire_atomic wire = {{req->slow.handle, req->slow.window_offset, req->length},
                                  req->slow.operand,
                                  req->slow.expected};
    struct mb_header header = {req->slow.theirs, req->slow.access, MB_PACKET_PUT};
    if (req->role == MB_ROLE_PUT)
        return mb_peer_send_next(stack, req, header, &wire.access, sizeof wire.access);
    bool atomic = is_atomic(req->slow.access);
    header.kind = atomic ? MB_PACKET_ATOMIC : MB_PACKET_GET;
    return mb_peer_send(stack, req->slow.peer, header, &wire,
                        atomic ? sizeof wire : sizeof wire.access);
}

bool mb_rma_hand_to_link(struct mb_stack *stack, mb_request *req)
{
    const struct mb_peer *peer = req->slow.peer;
    const struct mb_window_card *card = &req->slow.remote->card;
    const struct mb_link *link =
        is_atomic(req->slow.access) ? &stack->links[card->atomics_link] : peer->link;
    struct mb_region at = card->regions[link - stack->links];
    at.address += req->slow.window_offset;
    at.length = req->length;
    struct mb_access access = {req->slow.access, req->cursor.at, req->length, req->slow.operand,
                               req->slow.expected};
    mb_status status = link->ops.access(link->self, peer->rank, &at, &access, req);
    if (status == MB_ERR_AGAIN)
        return false;
    mb_request_move(stack, req, MB_STEP_AWAIT_ACCESS);
    req->slow.pending = 1;
    if (status != MB_PENDING)
        mb_rma_done(stack, req, status);
    return true;
}

void mb_rma_done(struct mb_stack *stack, mb_request *req, mb_status result)
{
    req->slow.pending = 0;
    if (result == MB_ERR_UNSUPPORTED && req->step == MB_STEP_AWAIT_ACCESS &&
        !is_atomic(req->slow.access))
        mb_request_move(stack, req, MB_STEP_QUEUED);
    else
        mb_request_finish(stack, req, result);
}

/* ---- The owner ---- */

static void refuse(struct mb_stack *stack, mb_request *req)
{
    if (req->slow.staging != NULL)
        mb_staging_end(stack, req);
    req->slow.window = NULL;
    req->slow.end = req->slow.offset;
    req->slow.failure = MB_ERR_RANGE;
    if (req->step == MB_STEP_STREAMING)
        req->step = MB_STEP_ANSWERING;
}

void mb_rma_refuse_all(struct mb_stack *stack, const mb_window *window)
{
    for (int rank = 0; rank < stack->setup->ranks; rank++) {
        struct mb_peer *peer = &stack->peers[rank];
        if (peer->incoming_request != NULL && peer->incoming_request->slow.window == window)
            refuse(stack, peer->incoming_request);
        MB_LIST_EACH (node, &peer->replies) {
            mb_request *req = MB_CONTAINER(node, mb_request, slow.queue);
            if (req->slow.window == window)
                refuse(stack, req);
        }
    }
}

/* A request for a peer's access, which is refused unless it fits. NULL with no memory. */
static mb_request *admit(struct mb_stack *stack, struct mb_peer *peer, uint64_t handle,
                         struct mb_wire_access access, enum mb_access_kind kind)
{
    mb_window *window = mb_handles_find(&stack->windows, handle);
    uintptr_t base = window != NULL ? (uintptr_t)window->base : 0;
    bool inside = window != NULL && !stack->closing &&
                  fits(base, window->length, access.offset, access.length, kind);
    size_t length = inside ? access.length : 0;
    struct mb_cursor cursor =
        mb_cursor_of_buffer(length > 0 ? (void *)(base + access.offset) : NULL, length);
    mb_request *req = mb_request_new(
        stack, peer, kind == MB_ACCESS_PUT ? MB_ROLE_RECEIVE : MB_ROLE_SEND, cursor, length);
    if (req == NULL)
        return NULL;
    req->step = MB_STEP_ASSEMBLING;
    req->slow.internal = true;
    req->slow.theirs = access.origin;
    req->slow.window = window;
    if (!inside)
        refuse(stack, req);
    else if (!is_atomic(kind) && mb_gpu_holds(stack->gpu, cursor.at))
        mb_staging_begin(stack, req);
    return req;
}

mb_status mb_rma_on_access(struct mb_stack *stack, struct mb_peer *peer, struct mb_header header,
                           const void *data, size_t len)
{
    struct mb_wire_access access;
    bool put = header.kind == MB_PACKET_PUT;
    if (len < sizeof access || peer->incoming_left != 0)
        return mb_peer_corrupt(stack, peer, "PUT or GET");
    memcpy(&access, data, sizeof access);
    len -= sizeof access;
    if (access.origin == 0 || len > (put ? access.length : 0))
        return mb_peer_corrupt(stack, peer, "PUT or GET");
    mb_request *req = admit(stack, peer, header.word, access, put ? MB_ACCESS_PUT : MB_ACCESS_GET);
    if (req == NULL)
        return mb_peer_starved(stack, peer);
    if (put) {
        mb_assemble_add(stack, req, (const char *)data + sizeof access, len);
        mb_assemble_continue(stack, req, access.length - len);
    } else {
        mb_request_move(stack, req, req->length > 0 ? MB_STEP_STREAMING : MB_STEP_ANSWERING);
    }
    return MB_OK;
}

mb_status mb_rma_on_atomic(struct mb_stack *stack, struct mb_peer *peer, struct mb_header header,
                           const void *data, size_t len)
{
    struct mb_wire_atomic wire;
    if (len != sizeof wire || !is_atomic(header.context))
        return mb_peer_corrupt(stack, peer, "ATOMIC");
    memcpy(&wire, data, sizeof wire);
    if (wire.access.origin == 0 || wire.access.length != sizeof(uint64_t))
        return mb_peer_corrupt(stack, peer, "ATOMIC");
    mb_request *req = admit(stack, peer, header.word, wire.access, header.context);
    if (req == NULL)
        return mb_peer_starved(stack, peer);
    if (req->length > 0) {
        struct mb_access access = {header.context, &req->slow.operand, req->length, wire.operand,
                                   wire.expected};
        if (mb_gpu_holds(stack->gpu, req->cursor.at))
            mb_staging_check(stack, req, carry_out_on_device(stack->gpu, &access, req->cursor.at));
        else
            carry_out(&access, (uintptr_t)req->cursor.at);
        /* It has taken effect, so closing the window no longer refuses it. */
        req->slow.window = NULL;
        req->cursor = mb_cursor_of_buffer(access.local, access.length);
    }
    mb_request_move(stack, req, req->length > 0 ? MB_STEP_STREAMING : MB_STEP_ANSWERING);
    return MB_OK;
}
