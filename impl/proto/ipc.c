/* Long messages between the devices of one host. The receiver names a free slot in each ASK, the
 * sender fills it and answers SLOT, and the receiver empties it. Where the driver refuses either
 * rank, they go back to packets. */
#include "impl/proto/staging.h"
#include <stdlib.h>
#include <string.h>

/* NULL unless the link is one that maps memory, and the rest of the buffer is one run. */
static struct mb_ipc *ipc_for(mb_request *req)
{
    struct mb_peer *peer = req->slow.peer;
    if (req->slow.staging == NULL || req->slow.staging->chunks != NULL ||
        !peer->link->attr.maps_windows)
        return NULL;
    mb_staging_seek(req);
    if (req->slow.staging->place.run < req->slow.end - req->slow.offset)
        return NULL;
    if (peer->ipc == NULL && (peer->ipc = calloc(1, sizeof *peer->ipc)) != NULL)
        mb_list_init(&peer->ipc->waiting);
    return peer->ipc;
}

static char *slot_in(void *slots, const mb_request *req)
{
    return (char *)slots + (size_t)(req->slow.staging->slot - 1) * MB_IPC_SLOT_BYTES;
}

static size_t next_length(const mb_request *req)
{
    return mb_min(req->slow.end - req->slow.offset, MB_IPC_SLOT_BYTES);
}

/* ---- The sender ---- */

bool mb_ipc_can_send(struct mb_stack *stack, mb_request *req)
{
    struct mb_ipc *ipc = ipc_for(req);
    if (ipc == NULL || ipc->own != NULL || ipc->cannot_export)
        return ipc != NULL && ipc->own != NULL;
    void *slots = NULL;
    ipc->cannot_export = true;
    if (mb_gpu_alloc(stack->gpu, MB_GPU_ON_DEVICE, MB_IPC_SLOTS * MB_IPC_SLOT_BYTES, &slots) !=
        MB_OK)
        return false;
    if (mb_gpu_export(stack->gpu, slots, &ipc->handle) == MB_OK)
        ipc->own = slots;
    else
        mb_gpu_free(stack->gpu, MB_GPU_ON_DEVICE, slots);
    return ipc->own != NULL;
}

bool mb_ipc_fill_slot(struct mb_stack *stack, mb_request *req)
{
    struct mb_ipc *ipc = req->slow.peer->ipc;
    struct mb_header header = {req->slow.theirs, mb_gpu_kinds(stack->gpu), MB_PACKET_SLOT};
    mb_status status = mb_gpu_copy(stack->gpu, slot_in(ipc->own, req), req->slow.staging->place.at,
                                   next_length(req));
    if (!mb_staging_check(stack, req, status) ||
        !mb_peer_send(stack, req->slow.peer, header, &ipc->handle, sizeof ipc->handle))
        return false;
    mb_request_move(stack, req, MB_STEP_AWAIT_RECEIVER);
    return true;
}

/* ---- The receiver ---- */

static void ask_with(struct mb_stack *stack, mb_request *req, unsigned slot)
{
    req->slow.peer->ipc->taken[slot - 1] = true;
    req->slow.staging->slot = slot;
    mb_request_move(stack, req, MB_STEP_ASKING);
}

/* Whoever holds a slot needs only the same peer's progress, so the wait adds no dependence. */
bool mb_ipc_fetch(struct mb_stack *stack, mb_request *req)
{
    struct mb_ipc *ipc = ipc_for(req);
    if (ipc == NULL || ipc->cannot_import)
        return false;
    for (unsigned slot = 1; slot <= MB_IPC_SLOTS; slot++) {
        if (!ipc->taken[slot - 1]) {
            ask_with(stack, req, slot);
            return true;
        }
    }
    mb_request_move(stack, req, MB_STEP_AWAIT_SLOT);
    mb_list_append(&ipc->waiting, &req->slow.queue);
    return true;
}

void mb_ipc_release(struct mb_stack *stack, mb_request *req)
{
    struct mb_ipc *ipc = req->slow.peer->ipc;
    unsigned slot = req->slow.staging->slot;
    if (slot == 0)
        return;
    req->slow.staging->slot = 0;
    ipc->taken[slot - 1] = false;
    if (!mb_list_empty(&ipc->waiting))
        ask_with(stack, MB_CONTAINER(ipc->waiting.next, mb_request, slow.queue), slot);
}

static bool map_slots(struct mb_stack *stack, struct mb_ipc *ipc, unsigned kinds, const void *data)
{
    struct mb_gpu_handle handle;
    void *slots = NULL;
    memcpy(&handle, data, sizeof handle);
    if (ipc->theirs == NULL && !ipc->cannot_import && kinds == mb_gpu_kinds(stack->gpu) &&
        mb_gpu_import(stack->gpu, &handle, &slots) == MB_OK)
        ipc->theirs = slots;
    ipc->cannot_import = ipc->theirs == NULL;
    return ipc->theirs != NULL;
}

mb_status mb_ipc_on_slot(struct mb_stack *stack, struct mb_peer *peer, struct mb_header header,
                         const void *data, size_t len)
{
    mb_request *req = mb_request_named(stack, peer, header.word, MB_STEP_AWAIT_SENDER);
    if (req == NULL || req->slow.staging == NULL || req->slow.staging->slot == 0 ||
        req->slow.staging->chunks != NULL || len != sizeof(struct mb_gpu_handle))
        return mb_peer_corrupt(stack, peer, "SLOT");
    if (!map_slots(stack, peer->ipc, header.context, data)) {
        mb_ipc_release(stack, req);
        mb_request_move(stack, req, MB_STEP_ASKING);
        return MB_OK;
    }
    mb_staging_seek(req);
    mb_status status = mb_gpu_copy(stack->gpu, req->slow.staging->place.at,
                                   slot_in(peer->ipc->theirs, req), next_length(req));
    if (!mb_staging_check(stack, req, status))
        return mb_peer_explain(peer);
    req->slow.offset += next_length(req);
    if (req->slow.offset == req->slow.end)
        mb_assemble_continue(stack, req, 0);
    else
        mb_request_move(stack, req, MB_STEP_ASKING);
    return MB_OK;
}

/* Both vendors forbid freeing what another process has mapped. So unless the peer has gone, our
 * slots stay until this process ends. */
void mb_ipc_close(struct mb_stack *stack, struct mb_peer *peer)
{
    struct mb_ipc *ipc = peer->ipc;
    if (ipc != NULL && ipc->theirs != NULL)
        mb_gpu_unmap(stack->gpu, ipc->theirs);
    if (ipc != NULL && ipc->own != NULL && peer->lost)
        mb_gpu_free(stack->gpu, MB_GPU_ON_DEVICE, ipc->own);
    free(ipc);
}
