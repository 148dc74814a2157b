/* Filling a matched receive, or a window, from the packets of one message. */
#include "impl/proto/staging.h"

void mb_assemble_begin(struct mb_stack *stack, mb_request *req, struct mb_key message,
                       struct mb_wire_start start)
{
    size_t fits = mb_min(start.length, req->length);
    size_t run = req->envelope.length;
    req->envelope = (struct mb_envelope){message.tag, fits, start.length, message.rank, MB_PENDING};
    req->step = MB_STEP_ASSEMBLING;
    req->slow.peer = &stack->peers[message.rank];
    req->slow.theirs = start.send;
    req->slow.end = fits;
    if (MB_UNLIKELY(req->role == MB_ROLE_DEVICE_RECEIVE)) {
        req->role = MB_ROLE_RECEIVE;
        req->cursor.run = run;
        mb_staging_begin(stack, req);
    }
}

void mb_assemble_add(struct mb_stack *stack, mb_request *req, const void *data, size_t len)
{
    size_t fits = mb_min(len, req->slow.end - req->slow.offset);
    if (MB_UNLIKELY(req->slow.staging != NULL))
        mb_staging_write(stack, req, data, fits);
    else
        mb_cursor_write(&req->cursor, data, fits);
    req->slow.offset += fits;
}

void mb_assemble_continue(struct mb_stack *stack, mb_request *req, size_t left)
{
    struct mb_peer *peer = req->slow.peer;
    if (left > 0) {
        peer->incoming_left = left;
        peer->incoming_request = req;
        peer->incoming_message = NULL;
        return;
    }
    if (req->slow.theirs != 0)
        mb_request_note(stack, peer, MB_STEP_ANSWERING, req->slow.theirs, req->slow.failure);
    mb_request_finish(stack, req, MB_OK);
}
