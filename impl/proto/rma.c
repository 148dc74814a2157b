/* Put and get on a link. They travel as packets, and the window's owner checks every access. */
#include "impl/proto/stack.h"
#include <stdlib.h>
#include <string.h>

struct key {
    uint64_t window;
    int64_t owner;
};

mb_status mb_stack_window_open(void *self, void *base, size_t len, struct mb_window_key *key,
                               mb_window **out)
{
    struct mb_stack *stack = self;
    mb_window *window = malloc(sizeof *window);
    uint64_t handle = window != NULL ? mb_handles_add(&stack->windows, window) : 0;
    if (handle == 0) {
        free(window);
        return mb_fail(MB_ERR_NOMEM, "no memory for a window");
    }
    *window = (mb_window){base, len, handle};
    memcpy(key->bytes, &(struct key){handle, stack->setup->rank}, sizeof(struct key));
    *out = window;
    return MB_OK;
}

/* Have a peer's access touch nothing more, and end as refused. */
static void refuse(mb_request *req)
{
    req->slow.window = NULL;
    req->slow.end = req->slow.offset;
    req->slow.failure = MB_ERR_RANGE;
    if (req->step == MB_STEP_STREAMING)
        req->step = MB_STEP_ANSWERING;
}

void mb_stack_window_close(void *self, mb_window *window)
{
    struct mb_stack *stack = self;
    for (int rank = 0; rank < stack->setup->ranks; rank++) {
        struct mb_peer *peer = &stack->peers[rank];
        if (peer->incoming_request != NULL && peer->incoming_request->slow.window == window)
            refuse(peer->incoming_request);
        MB_LIST_EACH (node, &peer->replies) {
            mb_request *req = MB_CONTAINER(node, mb_request, slow.queue);
            if (req->slow.window == window)
                refuse(req);
        }
    }
    mb_handles_release(&stack->windows, window->handle);
    free(window);
}

mb_status mb_stack_remote_open(void *self, int rank, const struct mb_window_key *key,
                               mb_remote **out)
{
    struct mb_stack *stack = self;
    struct key named;
    memcpy(&named, key->bytes, sizeof named);
    if (named.window == 0 || named.owner != rank)
        return mb_fail(MB_ERR_ARG, "this is not the key of a window of rank %d", rank);
    mb_remote *remote = mb_pool_get(&stack->remotes);
    if (remote == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for a remote window");
    *remote = (mb_remote){named.window, rank};
    *out = remote;
    return MB_OK;
}

void mb_stack_remote_close(void *self, mb_remote *remote)
{
    mb_pool_put(&((struct mb_stack *)self)->remotes, remote);
}

static mb_status access_remote(struct mb_stack *stack, enum mb_role role, const mb_remote *remote,
                               size_t offset, struct iovec buffer, mb_counter *counter)
{
    struct mb_peer *peer = &stack->peers[remote->rank];
    mb_status status = mb_peer_touch(peer);
    if (status != MB_OK)
        return status;
    mb_request *req = mb_request_new(
        stack, peer, role, mb_cursor_of_buffer(buffer.iov_base, buffer.iov_len), buffer.iov_len);
    if (req == NULL)
        return mb_fail(MB_ERR_NOMEM, "no memory for a put or get");
    req->slow.internal = true;
    if (!mb_request_name(stack, req)) {
        mb_request_finish(stack, req, MB_ERR_NOMEM);
        return mb_fail(MB_ERR_NOMEM, "no memory for a put or get");
    }
    req->slow.counter = counter;
    req->slow.theirs = remote->window;
    req->slow.window_offset = offset;
    mb_send_submit(stack, req);
    return MB_OK;
}

mb_status mb_stack_put(void *self, mb_remote *remote, size_t offset, const void *buf, size_t len,
                       mb_counter *counter)
{
    return access_remote(self, MB_ROLE_PUT, remote, offset, (struct iovec){(void *)buf, len},
                         counter);
}

mb_status mb_stack_get(void *self, mb_remote *remote, size_t offset, void *buf, size_t len,
                       mb_counter *counter)
{
    return access_remote(self, MB_ROLE_GET, remote, offset, (struct iovec){buf, len}, counter);
}

bool mb_rma_start(struct mb_stack *stack, mb_request *req)
{
    struct mb_wire_access access = {req->slow.handle, req->slow.window_offset, req->length};
    struct mb_header header = {req->slow.theirs, 0, MB_PACKET_PUT};
    if (req->role == MB_ROLE_PUT)
        return mb_peer_send_next(stack, req, header, &access, sizeof access);
    header.kind = MB_PACKET_GET;
    return mb_peer_send(stack, req->slow.peer, header, &access, sizeof access);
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

    mb_window *window = mb_handles_find(&stack->windows, header.word);
    bool inside = window != NULL && !stack->closing && access.offset <= window->length &&
                  access.length <= window->length - access.offset;
    size_t length = inside ? access.length : 0;
    struct mb_cursor cursor =
        mb_cursor_of_buffer(length > 0 ? window->base + access.offset : NULL, length);
    mb_request *req =
        mb_request_new(stack, peer, put ? MB_ROLE_RECEIVE : MB_ROLE_SEND, cursor, length);
    if (req == NULL)
        return mb_peer_starved(stack, peer);
    req->step = MB_STEP_ASSEMBLING;
    req->slow.internal = true;
    req->slow.theirs = access.origin;
    req->slow.window = window;
    if (!inside)
        refuse(req);
    if (put) {
        mb_assemble_add(req, (const char *)data + sizeof access, len);
        mb_assemble_continue(stack, req, access.length - len);
    } else {
        mb_request_move(stack, req, length > 0 ? MB_STEP_STREAMING : MB_STEP_ANSWERING);
    }
    return MB_OK;
}
