/* The pipeline between device memory and packets. */
#include "impl/proto/staging.h"
#include <string.h>

void mb_staging_begin(struct mb_stack *stack, mb_request *req)
{
    struct mb_staging *staging = req->slow.staging = mb_pool_get(&stack->stagings);
    if (staging != NULL) {
        *staging = (struct mb_staging){.place = req->cursor};
    } else {
        mb_peer_starved(stack, req->slow.peer);
        req->slow.failure = MB_ERR_PEER;
    }
    req->cursor = mb_cursor_of_buffer(NULL, 0);
}

bool mb_staging_check(struct mb_stack *stack, mb_request *req, mb_status status)
{
    if (status == MB_OK)
        return true;
    mb_peer_lose(stack, req->slow.peer, mb_last_error());
    req->slow.failure = MB_ERR_PEER;
    return false;
}

void mb_staging_seek(mb_request *req)
{
    struct mb_staging *staging = req->slow.staging;
    mb_cursor_skip(&staging->place, req->slow.offset - staging->placed);
    staging->placed = staging->start = staging->end = req->slow.offset;
}

/* Only the first of a peer's queue holds any, so few are ever pinned. */
static bool take_chunks(struct mb_stack *stack, mb_request *req)
{
    void *chunks = stack->spare_chunks;
    if (chunks != NULL)
        memcpy(&stack->spare_chunks, chunks, sizeof chunks);
    else if (!mb_staging_check(
                 stack, req, mb_gpu_alloc(stack->gpu, MB_GPU_PINNED, 2 * MB_CHUNK_BYTES, &chunks)))
        return false;
    req->slow.staging->chunks = chunks;
    mb_staging_seek(req);
    return true;
}

static char *chunk(const struct mb_staging *staging, unsigned turn)
{
    return staging->chunks + (size_t)(turn % 2) * MB_CHUNK_BYTES;
}

static bool begin_copy(struct mb_stack *stack, mb_request *req, unsigned turn, size_t len, bool out)
{
    struct mb_staging *staging = req->slow.staging;
    staging->placed += len;
    return mb_staging_check(
        stack, req, mb_gpu_begin_pack(stack->gpu, &staging->place, chunk(staging, turn), len, out));
}

static bool fetch_ahead(struct mb_stack *stack, mb_request *req)
{
    const struct mb_staging *staging = req->slow.staging;
    return begin_copy(stack, req, staging->turn + 1,
                      mb_min(req->slow.end - staging->placed, MB_CHUNK_BYTES), true);
}

struct iovec mb_staging_next(struct mb_stack *stack, mb_request *req)
{
    struct mb_staging *staging = req->slow.staging;
    if (req->slow.failure != MB_OK ||
        (staging->chunks == NULL && !(take_chunks(stack, req) && fetch_ahead(stack, req))))
        return (struct iovec){NULL, 0};
    if (req->slow.offset == staging->end) {
        staging->turn++;
        staging->start = staging->end;
        staging->end = staging->placed;
        if (!mb_staging_check(stack, req, mb_gpu_finish(stack->gpu)) || !fetch_ahead(stack, req))
            return (struct iovec){NULL, 0};
    }
    return (struct iovec){chunk(staging, staging->turn) + (req->slow.offset - staging->start),
                          staging->end - req->slow.offset};
}

/* The wait is for the other chunk, which is filled next. */
static void deliver_chunk(struct mb_stack *stack, mb_request *req)
{
    struct mb_staging *staging = req->slow.staging;
    if (mb_staging_check(stack, req, mb_gpu_finish(stack->gpu)))
        begin_copy(stack, req, staging->turn++, staging->end - staging->start, false);
    staging->start = staging->end;
}

void mb_staging_write(struct mb_stack *stack, mb_request *req, const char *data, size_t len)
{
    struct mb_staging *staging = req->slow.staging;
    if (len == 0 || (staging->chunks == NULL && !take_chunks(stack, req)))
        return;
    for (size_t done = 0; done < len;) {
        size_t held = staging->end - staging->start;
        size_t run = mb_min(len - done, MB_CHUNK_BYTES - held);
        memcpy(chunk(staging, staging->turn) + held, data + done, run);
        staging->end += run;
        done += run;
        if (held + run == MB_CHUNK_BYTES)
            deliver_chunk(stack, req);
    }
}

void mb_staging_end(struct mb_stack *stack, mb_request *req)
{
    struct mb_staging *staging = req->slow.staging;
    bool receives = req->role == MB_ROLE_RECEIVE || req->role == MB_ROLE_GET;
    if (receives)
        mb_ipc_release(stack, req);
    if (staging->chunks != NULL) {
        if (receives)
            begin_copy(stack, req, staging->turn, staging->end - staging->start, false);
        mb_staging_check(stack, req, mb_gpu_finish(stack->gpu));
        memcpy(staging->chunks, &stack->spare_chunks, sizeof stack->spare_chunks);
        stack->spare_chunks = staging->chunks;
    }
    mb_pool_put(&stack->stagings, staging);
    req->slow.staging = NULL;
}

void mb_staging_close(struct mb_stack *stack)
{
    for (int rank = 0; rank < stack->setup->ranks; rank++) {
        struct mb_peer *peer = &stack->peers[rank];
        if (peer->incoming_request != NULL && peer->incoming_request->slow.staging != NULL)
            mb_staging_end(stack, peer->incoming_request);
        mb_ipc_close(stack, peer);
    }
    for (void *chunks; (chunks = stack->spare_chunks) != NULL;) {
        memcpy(&stack->spare_chunks, chunks, sizeof chunks);
        mb_gpu_free(stack->gpu, MB_GPU_PINNED, chunks);
    }
    mb_pool_fini(&stack->stagings);
    mb_gpu_close(stack->gpu);
}
