#include "bench/rank/copy_floor.h"
#include "bench/rank/block.h"
#include "bench/rank/flow.h"
#include "harness/rank/gpu.h"
#include "support/json.h"
#include <string.h>

/* What rank 1 tells rank 0 of its buffer. */
struct card {
    enum mb_memory_kind kind;
    bool exported;
    struct mb_gpu_handle handle;
};

struct copies {
    struct mb_block *block;
    void *to, *from;
    size_t bytes, window;
};

static void copy_windows(void *context, uint64_t count)
{
    const struct copies *c = context;
    for (uint64_t i = 0; c->block->rank == 0 && i < count; i++) {
        for (size_t k = 0; k < c->window; k++)
            mb_block_must(c->block, mb_gpu_begin_copy(mb_rank_gpu(), c->to, c->from, c->bytes));
        mb_block_must(c->block, mb_gpu_finish(mb_rank_gpu()));
    }
}

/* The benchmark's own timing stays in the method. */
static double time_copies(struct copies *copies)
{
    struct mb_block_state *state = copies->block->state, before = *state;
    state->method = json_object();
    double ns = mb_block_time(copies->block, copy_windows, copies);
    json_decref(state->method);
    state->method = before.method;
    state->timed = before.timed;
    return ns / (double)copies->window;
}

static struct card swap_cards(struct mb_block *block, void *buf)
{
    struct card mine, *all = mb_block_memory(block, (size_t)block->ranks * sizeof *all);
    memset(&mine, 0, sizeof mine);
    mine.kind = mb_rank_memory();
    mine.exported = block->rank == 1 && mb_ep_host(block->ep, 0) == mb_ep_host(block->ep, 1) &&
                    (mine.kind == MB_MEMORY_CUDA || mine.kind == MB_MEMORY_ROCM) &&
                    mb_gpu_export(mb_rank_gpu(), buf, &mine.handle) == MB_OK;
    mb_rank_allgather(block->harness, &mine, sizeof mine, all);
    return all[1];
}

/* Rank 0 copies to rank 1's own buffer where it can map that, and else to one of that kind. */
static double time_one_copy(struct mb_block *block, size_t bytes, size_t window)
{
    struct mb_gpu *gpu = mb_rank_gpu();
    struct copies copies = {block, NULL, mb_block_buffer(block, bytes), bytes, window};
    struct card peer = swap_cards(block, copies.from);
    enum mb_gpu_place place = mb_gpu_place_of(peer.kind);
    bool leads = block->rank == 0;
    bool mapped = leads && peer.exported && mb_gpu_import(gpu, &peer.handle, &copies.to) == MB_OK;
    bool allocates = leads && !mapped && peer.kind != MB_MEMORY_HOST;
    if (allocates)
        mb_block_must(block, mb_gpu_alloc(gpu, place, bytes, &copies.to));
    else if (leads && !mapped)
        copies.to = mb_block_memory(block, bytes);
    double ns = time_copies(&copies);
    mb_block_method(block, "copy",
                    json_string(mapped ? "into the receiver's own buffer, by IPC"
                                       : "within the sender's process"));
    if (mapped)
        mb_gpu_unmap(gpu, copies.to);
    if (allocates)
        mb_gpu_free(gpu, place, copies.to);
    mb_rank_barrier(block->harness);
    return ns;
}

void mb_copy_floor_measure(struct mb_block *block, const char *unit)
{
    const struct mb_rank_gpu *info = mb_rank_gpu_info();
    json_t *reply = block->state->reply;
    size_t bytes = mb_block_number(block, "bytes");
    if (mb_rank_gpu() == NULL)
        return;
    mb_block_method(block, "gpu", mb_json_textf("%s, %s", info->device.name, info->driver.name));
    if (info->driver.is_stand_in)
        json_array_append_new(
            json_object_get(reply, "warnings"),
            json_string("the GPU is a stand-in, so this says nothing of a real one"));
    bool is_time = strcmp(unit, "ns") == 0, is_rate = strcmp(unit, "msg/s") == 0;
    if (bytes == 0 || json_object_get(reply, "skip") != NULL ||
        !(is_time || is_rate || strcmp(unit, "B/s") == 0))
        return;
    double ns = time_one_copy(block, bytes, is_time ? 1 : mb_flow_window(bytes));
    mb_block_figure_of(block, json_pack("{s:s}", "floor", "copy"), unit,
                       is_time ? ns : 1e9 * (is_rate ? 1 : (double)bytes) / ns);
    mb_block_better(block, "none");
}
